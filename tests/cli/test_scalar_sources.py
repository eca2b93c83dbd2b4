"""Reactions, given fluxes, and solids that conduct."""

import numpy as np
import pytest
from flows import apart, ball, block, fields, last_row, refusal, resumes_to_the_bit, run, scene_file
from scipy.integrate import solve_ivp


@pytest.mark.parametrize("seed", range(4))
def test_a_first_order_reaction_has_its_decay_length(carom, seed):
    speed, diffusivity, length = np.random.default_rng(seed).uniform([0.005, 0.005, 12], [0.02, 0.1, 30])
    rate = speed / length + diffusivity / length**2
    walls = {"x_min": {"inflow": [speed, 0], "scalars": {"c": 1}}, "x_max": {"pressure": 0}}
    scalars = {"c": {"diffusivity": diffusivity, "source": f"-{rate}*c"}}
    fluid = {"spacing": 1, "kinematic_viscosity": 1, "speed": speed, "scalars": scalars}
    results = run(carom, {"box": {"size": [120, 2], "periodic": [False, True]}, "walls": walls, "fluid": fluid})
    profile, row = fields(results)["c"][0], last_row(results)
    assert 40 / np.log(profile[5] / profile[45]) == pytest.approx(length, rel=0.01)
    assert row["x_min.c_flux"] + row["x_max.c_flux"] == pytest.approx(-rate * row["c.total"], rel=1e-3)


def stirred(rate):
    reaction = f"{rate}*(A*B - 0.1*C)"
    starts = {"A": 1, "B": 0.6, "C": 0}
    scalars = {
        name: {"diffusivity": 0.01, "initial": start, "source": ("" if name == "C" else "-") + reaction}
        for name, start in starts.items()
    }
    fluid = {"spacing": 1, "kinematic_viscosity": 0.1, "dt": 1, "velocity": [0.02, 0], "scalars": scalars}
    return {
        "box": {"size": [5, 4]},
        "fluid": fluid,
        "run": [{"steps": 100}],
        "output": [{"thermo": "thermo.csv", "every": 5}],
    }


@pytest.mark.parametrize("rate", [0.02, 3])
def test_a_reversible_reaction_follows_its_rate_equation(carom, rate):
    thermo = run(carom, stirred(rate)).thermo()
    want = solve_ivp(
        lambda t, c: rate * ((1 - c) * (0.6 - c) - 0.1 * c), (0, 100), [0], t_eval=thermo["time"], rtol=1e-9
    )
    assert thermo["C.max"] == pytest.approx(want.y[0], abs=1e-3)
    assert thermo["A.total"] + thermo["C.total"] == pytest.approx(20, rel=1e-6)


def test_a_source_of_place_and_time_adds_its_integral(carom):
    scalars = {"c": {"diffusivity": 0.1, "source": "x*cos(t/40)"}}
    fluid = {"spacing": 1, "kinematic_viscosity": 0.1, "dt": 1, "scalars": scalars}
    thermo = run(carom, {"box": {"size": [10, 4], "periodic": False}, "fluid": fluid, "run": [{"steps": 200}]}).thermo()
    assert thermo["c.total"] == pytest.approx(200 * 40 * np.sin(thermo["time"] / 40), abs=8)


def layers(split, solid, dimensions=2):
    ends = [3] * (dimensions - 1)
    wall = block([-1] * dimensions, [split, *(end + 1 for end in ends)]) | {"diffusivity": solid}
    return {
        "box": {"size": [30, *ends], "periodic": [False] + [True] * len(ends)},
        "walls": {"x_min": {"scalars": {"T": 350}}, "x_max": {"scalars": {"T": 300}}, "plate": wall},
        "fluid": {
            "spacing": 1,
            "kinematic_viscosity": 1,
            "speed": 0.01,
            "scalars": {"T": {"diffusivity": 0.1, "initial": 300}},
        },
    }


@pytest.mark.parametrize("seed", range(6))
def test_two_layers_pass_the_flux_of_their_resistances(carom, seed):
    random = np.random.default_rng(seed)
    split, solid, dimensions = random.uniform(8, 20), 0.1 * 10 ** random.uniform(-1.5, 2), 2 + seed % 2
    row = last_row(run(carom, layers(split, solid, dimensions), warns=True))
    want = 3 ** (dimensions - 1) * 50 / (split / solid + (30 - split) / 0.1)
    assert [-row["x_min.T_flux"], row["x_max.T_flux"]] == pytest.approx([want, want], rel=1e-3)


def test_a_given_flux_passes_a_solid_and_the_fluid(carom):
    results = run(carom, layers(10, 0.5), "walls.x_min.scalars.T={flux: 0.2}", warns=True)
    assert last_row(results)["x_max.T_flux"] == pytest.approx(0.6, rel=1e-3)
    assert fields(results)["T"][0, 0] == pytest.approx(300 + 0.2 * (20 / 0.1 + 9.5 / 0.5), abs=0.02)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_a_flux_through_a_round_wall_is_for_its_true_area(carom, dimensions, layout):
    heater = ball([10.2, 9.9, 10.3][:dimensions], 6.3) | {"scalars": {"T": {"flux": "0.01*(1 + t/100)"}}}
    fluid = {
        "spacing": 1,
        "kinematic_viscosity": 0.1,
        "dt": 1,
        "layout": layout,
        "scalars": {"T": {"diffusivity": 0.05}},
    }
    scene = {"box": {"size": [20] * dimensions}, "walls": {"heater": heater}, "fluid": fluid, "run": [{"steps": 100}]}
    row, area = last_row(run(carom, scene)), 2 * np.pi * 6.3 * (12.6 if dimensions == 3 else 1)
    assert [row["T.total"], row["heater.T_flux"]] == pytest.approx([1.5 * area, -0.02 * area], rel=0.02)


def test_a_wall_value_of_time_sends_the_exact_wave(carom):
    fluid = {"spacing": 1, "kinematic_viscosity": 0.1, "dt": 1, "scalars": {"T": {"diffusivity": 0.5}}}
    scene = {"box": {"size": [80, 2], "periodic": [False, True]}, "fluid": fluid, "run": [{"steps": 6000}]}
    walls = {"x_min": {"scalars": {"T": "cos(t/100)"}}, "x_max": {"scalars": {"T": 0}}}
    got = fields(run(carom, scene | {"walls": walls}))["T"][0]
    depth = (np.arange(80) + 0.5) / 10
    assert apart(got, np.exp(-depth) * np.cos(60 - depth)) < 0.02


def test_reactions_and_conduction_resume_to_the_bit(carom):
    scene = layers(10.3, 0.5) | {"run": [{"steps": 300}]}
    scene["fluid"]["scalars"]["T"]["source"] = "-1e-3*(T - 300)*sin(t)^2"
    scene["fluid"]["acceleration"] = [0, "1e-5*x"]
    assert resumes_to_the_bit(carom, scene, 0, 133)


def test_a_reaction_that_runs_away_stops_the_run(carom):
    scene = scene_file(carom, stirred(0.02))
    assert "'A' has grown without bound" in carom("run", scene, "--set=fluid.scalars.A.source=A^2", status=1).stderr


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("walls.plate.scalars={T: 1}", "cannot both conduct"),
        ("walls.x_max.diffusivity=1", "only a wall with a shape can conduct"),
        ("walls.plate.diffusivity={t: 1}", "has no scalar 't'"),
        ("walls.x_min.scalars.T={flow: 1}", "a value or a flux"),
        ("fluid.scalars.c={diffusivity: 1}", "say which the wall conducts"),
        ("fluid.scalars.T.source=-1e9*T", "reacts so fast"),
        ("fluid.scalars.T.source=shear_rate", "cannot depend on 'shear_rate'"),
        ("fluid.kT=1e-9", "a fluctuating fluid cannot have"),
    ],
)
def test_bad_sources_and_solids_get_a_clear_message(carom, setting, words):
    assert words in refusal(carom, layers(10, 0.5), setting)


def test_the_balance_of_a_steady_scalar_closes_at_second_order(carom):
    pins = ball([1.25, 0.51], 0.25) | {"repeat": {"count": [2, 2], "step": [2, 1]}, "scalars": {"T": {"flux": 1}}}
    scene = {
        "box": {"size": [6, 2], "periodic": [False, True]},
        "walls": {"x_min": {"inflow": [1, 0]}, "x_max": {"pressure": 0}, "pins": pins},
        "fluid": {"spacing": 1, "kinematic_viscosity": 1 / 30, "speed": 3, "scalars": {"T": {"diffusivity": 1 / 210}}},
    }
    rows = [last_row(run(carom, scene, f"fluid.spacing=1/{cells}", "run.0.until.steady=1e-4")) for cells in (20, 40)]
    coarse, fine = (abs(row["x_max.T_flux"] / row["pins.T_flux"] + 1) for row in rows)
    assert fine < min(0.015, coarse / 3)


def test_a_probe_reads_a_solid_that_conducts_up_to_its_faces(carom):
    scene = layers(10, 0.5) | {"output": [{"probe": "p.csv", "line": {"from": [0, 1], "to": [30, 1], "count": 9}}]}
    probed = run(carom, scene).thermo("p.csv")
    assert probed["T"][-9:] == pytest.approx(
        np.interp(probed["x"][-9:], [0, 10, 30], [350, 350 - 50 / 11, 300]), abs=0.01
    )


def test_acceleration_does_not_jump_the_pole_of_a_saturating_reaction(carom):
    rate = "2e-3*A/(0.01 + A)"
    scalars = {
        "A": {"diffusivity": 0.02, "source": f"-{rate}"},
        "B": {"diffusivity": 0.02, "source": f"{rate} - 1e-3*B"},
    }
    scene = {
        "box": {"size": [60, 8], "periodic": False},
        "walls": {"x_min": {"flow_rate": 0.2, "scalars": {"A": 1}}, "x_max": {"pressure": 0}},
        "fluid": {"spacing": 1, "kinematic_viscosity": 1, "speed": 0.05, "scalars": scalars},
        "output": [{"fields": "f.pvd"}, {"thermo": "thermo.csv", "every": 100}],
    }
    fast, plain = (run(carom, scene, f"run.0.until.accelerate={each}") for each in ("true", "false"))
    assert fast.thermo()["A.min"].min() > -1e-4
    assert apart(fields(fast)["B"], fields(plain)["B"]) < 1e-4
