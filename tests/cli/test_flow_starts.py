"""A flow that starts from another run's, and one that is frozen."""

import numpy as np
import pytest
from flows import apart, ball, fields, last_row, refusal, resumes_to_the_bit, run, scene_file


def past_a_post(dimensions=2, spacing=1, **fluid):
    walls = {
        "x_min": {"flow_rate": 0.02 * 12 ** (dimensions - 2), "scalars": {"c": "300 + y/20"}},
        "x_max": {"pressure": 0},
        "post": ball([15.2, 10.3, 6.1][:dimensions], 4.2),
    }
    scalars = {"c": {"diffusivity": 0.01}}
    fluid = {"spacing": spacing, "density": 2, "kinematic_viscosity": 0.1, "speed": 0.005, "scalars": scalars} | fluid
    return {"box": {"size": [40, 20, 12][:dimensions], "periodic": False}, "walls": walls, "fluid": fluid}


AT_ONCE = {"run": [{"steps": 0}]}


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("earlier", [{}, {"layout": "sparse"}, {"storage": "half"}], ids=["dense", "sparse", "half"])
def test_a_flow_starts_as_another_ended(carom, dimensions, earlier):
    first = run(carom, past_a_post(dimensions, **earlier) | {"run": [{"steps": 301}]}, warns=True)
    want = fields(first)
    scene = past_a_post(dimensions, **{"from": str(first.folder / "checkpoint.h5")}, speed=0.2)
    got = fields(run(carom, scene | AT_ONCE, warns=True))
    for name in ["velocity", "pressure", "c"]:
        assert apart(got[name], want[name]) < 1e-5


@pytest.mark.parametrize("spacing", [0.5, 0.8])
def test_a_finer_flow_starts_near_its_steady_state(carom, spacing):
    (carom.folder / "coarse.h5").write_bytes((run(carom, past_a_post()).folder / "checkpoint.h5").read_bytes())
    scene = past_a_post(spacing=spacing, **{"from": "coarse.h5"})
    start, end = fields(run(carom, scene | AT_ONCE, warns=True)), fields(run(carom, scene))
    is_fluid = end["solid"] == 0
    # Within half a coarse cell of a wall, it starts at the speed of that cell.
    assert apart(start["velocity"], end["velocity"]) < 0.05
    assert apart(start["pressure"], end["pressure"]) < 0.03
    assert abs(start["c"] - end["c"])[is_fluid].mean() < 0.005
    assert apart(end["velocity"], fields(run(carom, past_a_post(spacing=spacing)))["velocity"]) < 2e-5


def test_a_start_that_does_not_fit_gets_a_clear_message(carom):
    stored = str(run(carom, past_a_post() | {"run": [{"steps": 1}]}, warns=True).folder / "checkpoint.h5")
    assert "give this scene the same box" in refusal(carom, past_a_post(**{"from": stored}), "box.size=[50, 20]")
    assert "has 2 dimensions" in refusal(carom, past_a_post(3, **{"from": stored}))
    (carom.folder / "text.h5").write_text("no checkpoint")
    assert "text.h5" in refusal(carom, past_a_post(**{"from": "text.h5"}))


def released(is_frozen):
    pulse = {"walls.x_min.scalars.c": 310, "fluid.frozen": is_frozen}
    return past_a_post() | {"run": [{"steps": 100000, "until": {"steady": 1e-5}}, {"time": 8000, "set": pulse}]}


def test_a_frozen_flow_carries_a_scalar_as_a_live_one_does_in_fewer_steps(carom):
    frozen, live = (run(carom, released(is_frozen)) for is_frozen in (True, False))
    assert np.abs(fields(frozen)["c"] - fields(live)["c"]).max() < 0.01
    assert frozen.summary["stages"][1]["steps"] < live.summary["stages"][1]["steps"] / 5


def test_a_frozen_flow_resumes_to_the_bit(carom):
    scene = released(True)
    scene["run"][1] = {"steps": 500, "set": scene["run"][1]["set"]}
    assert resumes_to_the_bit(carom, scene, 1, 123)


@pytest.mark.parametrize(
    "change",
    [{"walls.x_min.flow_rate": 0.01}, {"fluid.kinematic_viscosity": 0.2}, {"fluid.scalars.c.buoyancy": [1e-9, 0]}],
)
def test_what_would_change_a_frozen_flow_is_refused(carom, change):
    scene = released(True)
    scene["run"][1]["set"] |= change
    assert "would change the flow, which is frozen" in refusal(carom, scene)


def test_a_flow_that_is_not_there_or_does_not_balance_cannot_be_frozen(carom):
    assert "no flow to freeze" in refusal(carom, past_a_post(frozen=True) | AT_ONCE)
    scene = past_a_post(frozen=True, **{"from": str(run(carom, past_a_post()).folder / "checkpoint.h5")})
    scene["run"] = [{"steps": 10}]
    assert last_row(run(carom, scene))["x_max.flow_rate"] == pytest.approx(0.02, rel=1e-3)
    process = carom("run", scene_file(carom, scene), "-o", "twice", "--set=walls.x_min.flow_rate=0.04", status=1)
    assert "0.04 flows in and 0.02 out" in process.stderr


def test_a_product_that_has_diffused_back_to_an_inflow_starts_another_run(carom):
    scene = past_a_post()
    scene["fluid"]["scalars"]["made"] = {"diffusivity": 0.01, "source": "1e-6*c"}
    first = run(carom, scene)
    scene["fluid"]["from"] = str(first.folder / "checkpoint.h5")
    assert apart(fields(run(carom, scene))["made"], fields(first)["made"]) < 1e-4
