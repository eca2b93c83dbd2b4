"""The scalars of a fluid in its files and messages."""

import numpy as np
import pytest
from test_fluid import array, centres, frames, write

SLAB = """carom: 1
box: {size: [3, 2], periodic: [true, false]}
walls:
  y_min: {scalars: {T: 1}}
  y_max: {scalars: {T: 0}}
fluid:
  spacing: 0.25
  kinematic_viscosity: 0.1
  dt: 0.05
  scalars:
    T: {diffusivity: 0.5}
run: [{steps: 20}]
"""


def run(carom, *settings):
    return carom.run_file(write(carom, SLAB), *(f"--set={s}" for s in settings))


@pytest.mark.parametrize("dimensions", [2, 3])
def test_vtk_and_probes_find_each_scalar_at_its_place(carom, dimensions):
    def vector(*entries):
        return list(entries[:dimensions])

    results = run(
        carom,
        f"box={{size: {vector(3, 2, 1.5)}, origin: {vector(-1, 2, 5)}}}",
        f"walls={{ball: {{sphere: {{center: {vector(1.2, 3, 5.7)}, radius: 0.6}}}}}}",
        "fluid.scalars={T: {diffusivity: 0.5, initial: 300 + x + 2*y}, salt: {diffusivity: 0, initial: 1e-9*(y + z)}}",
        f"output=[{{fields: a.pvd}}, {{probe: p.csv, points: [{vector(-0.3, 2.6, 5.5)}]}}]",
    )
    first, last = (image for _, image in frames(results.folder / "a.pvd"))
    fluid = array(first, "solid") == 0
    x, y, z = centres(first)[fluid].T * np.array([[1], [1], [dimensions == 3]])
    assert not fluid.all()
    assert array(first, "T")[fluid] == pytest.approx(300 + x + 2 * y, rel=1e-6)
    assert array(last, "salt")[fluid] == pytest.approx(1e-9 * (y + z), rel=1e-6, abs=0)
    assert array(last, "T")[fluid].std() < 0.5 * array(first, "T")[fluid].std()
    assert array(last, "T")[fluid].mean(dtype=float) == pytest.approx((300 + x + 2 * y).mean(), rel=1e-6)
    probe = results.thermo("p.csv")
    assert list(probe)[7:] == ["pressure", "T", "salt"]
    assert probe["T"][0] == pytest.approx(304.9, rel=1e-6)


def test_the_flux_through_a_slab_follows_its_walls_from_stage_to_stage(carom):
    changes = ["{}", "{walls.y_min.scalars.T: 3, fluid.dt: 0.025}", "{fluid.scalars.T.diffusivity: 1}"]
    stages = [f"{{time: 20, set: {change}}}" for change in [*changes, "{walls.y_min.scalars.T: null}"]]
    thermo = run(carom, f"run=[{', '.join(stages)}]", "output=[{thermo: thermo.csv, interval: 20}]").thermo()
    # Fourier's law: diffusivity * difference * width / height.
    assert thermo["y_max.T_flux"][1:] == pytest.approx([0.75, 2.25, 4.5, 0], abs=1e-3)
    assert thermo["y_min.T_flux"][1:] == pytest.approx([-0.75, -2.25, -4.5, 0], abs=1e-3)


def test_a_channel_carries_out_what_comes_in(carom):
    thermo = run(
        carom,
        "box.periodic=false",
        "walls={x_min: {inflow: [0.2, 0], scalars: {dye: y, old: 0}}, x_max: {pressure: 0}}",
        "fluid.scalars={dye: {diffusivity: 0.001}, old: {diffusivity: 0.05, initial: 1}}",
        "run.0.steps=8000",
    ).thermo()
    fluxes = {name: values[-1] for name, values in thermo.items() if name.endswith("_flux")}
    expected = {"x_min.dye_flux": -0.4, "x_min.old_flux": 0, "x_max.dye_flux": 0.4, "x_max.old_flux": 0}
    assert fluxes == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("base", [0, 300])
def test_steady_waits_for_a_scalar_in_a_fluid_at_rest_whatever_its_zero(carom, base):
    walls = f"walls={{y_min: {{scalars: {{T: {base + 1}}}}}, y_max: {{scalars: {{T: {base}}}}}}}"
    scalar = f"fluid.scalars.T={{diffusivity: 0.005, initial: {base}}}"
    thermo = run(carom, walls, scalar, "run=[{steps: 50000, until: {steady: 1e-4}}]").thermo()
    assert thermo["step"][-1] < 50000
    assert thermo["y_max.T_flux"][-1] == pytest.approx(0.0075, rel=0.02)


@pytest.mark.parametrize("initial", [1, -300, 1e-6])
def test_a_scalar_that_drains_away_comes_to_be_steady(carom, initial):
    walls = "walls={y_min: {scalars: {T: 0}}, y_max: {scalars: {T: 0}}}"
    scalar = f"fluid.scalars.T={{diffusivity: 0.005, initial: {initial}}}"
    thermo = run(carom, walls, scalar, "run=[{steps: 90000, until: {steady: 1e-4, accelerate: false}}]").thermo()
    # The slowest mode begins with an RMS of 0.9, and must fall below 1e-4 of what a float resolves of its range.
    least = np.log(0.9 / (1e-4 * 2**-23)) / (0.005 * (np.pi / 2) ** 2)
    assert least < thermo["time"][-1] < 1.5 * least


def test_check_gives_the_range_and_the_passes(carom):
    process = carom("check", write(carom, SLAB))
    assert "T, from 0 to 1: Peclet number of a cell 0; 5 passes in a step" in process.stdout
    assert process.stderr == ""


@pytest.mark.parametrize(
    ("old", "new", "place", "words"),
    [
        ("{diffusivity: 0.5}", "{initial: 1}", "11:8", "lacks 'diffusivity'"),
        ("0.5}", "-1}", "11:22", "cannot be negative"),
        ("0.5}", "1e6}", "11:22", "passes in each step"),
        ("0.5}", "0.5, initial: t}", "11:36", "cannot depend on 't'"),
        ("0.5}", "0.5, initial: log(x - 1)}", "11:36", "keep it finite"),
        ("0.5}", "0.5, buoyancy: [0, 0, 1]}", "11:37", "needs 2 entries"),
        ("0.5}", "0.5, bouyancy: [0, 1]}", "11:27", "did you mean 'buoyancy'"),
        ("0.5}", "0.5, reference: 1}", "11:27", "give that too"),
        ("    T:", "    pressure:", "11:5", "call the scalar something else"),
        ("    T:", "    a,b:", "11:5", "heads columns"),
        ("  scalars:\n    T: {diffusivity: 0.5}\n", "", "4:11", "declare one under `fluid.scalars`"),
        ("{T: 1}", "{U: 1}", "4:21", "no scalar 'U'; use T"),
        ("{T: 1}", "{T: log(x - 1)}", "4:24", "keep it finite"),
        ("steps: 20", "steps: 20, set: {fluid.scalars.T.initial: 1}", "12:25", "initial state"),
        ("steps: 20", "steps: 20, set: {fluid.scalars.U: {diffusivity: 1}}", "12:25", "initial state"),
    ],
)
def test_a_fault_in_a_scene_with_scalars(carom, old, new, place, words):
    assert old in SLAB
    message = carom("check", write(carom, SLAB.replace(old, new)), status=2).stderr
    assert message.startswith(f"s.yaml:{place}: ")
    assert words in message


SLOT = """carom: 1
box: {size: [1, 0.125], periodic: [false, true]}
walls: {x_min: {scalars: {T: 21}}, x_max: {scalars: {T: 19}}}
fluid:
  spacing: 1/32
  kinematic_viscosity: 0.1
  speed: 0.5
  scalars: {T: {diffusivity: 0.1, initial: 20, buoyancy: [0, 0.01]}}
run: [{time: 20}]
"""


@pytest.mark.parametrize("initial", ["20", "19 + 3*x^2"])
def test_buoyancy_counts_from_the_initial_mean(carom, initial):
    thermo = carom.run_file(write(carom, SLOT), f"--set=fluid.scalars.T.initial={initial}").thermo()
    # Between a hot and a cold plate, the top speed is g beta dT L^2 / (72 sqrt(3) viscosity).
    assert thermo["fluid_max_speed"][-1] == pytest.approx(0.02 / (72 * np.sqrt(3) * 0.1), rel=0.01)


def test_a_reference_that_is_given_is_kept(carom):
    thermo = carom.run_file(write(carom, SLOT), "--set=fluid.scalars.T.reference=0").thermo()
    assert thermo["fluid_max_speed"][-1] == pytest.approx(20 * 0.01 / (8 * 0.1), rel=0.01)


HEATED = """carom: 1
box: {size: [4, 1], periodic: false}
walls:
  x_min: {inflow: ["6*y*(1-y)", 0]}
  x_max: {pressure: 0}
fluid: {spacing: 1/16, kinematic_viscosity: 0.05, speed: 2, scalars: {T: {diffusivity: 0.01, initial: 293}}}
run: [{time: 20}]
"""


@pytest.mark.parametrize(
    ("settings", "is_refused"),
    [
        ([], True),
        (["fluid.scalars.T.initial=-(y > 0.8)"], True),
        (["walls.x_min={}", "run=[{steps: 1}, {steps: 1, set: {walls.x_min.inflow: [1, 0]}}]"], True),
        (["walls.x_min.scalars={T: 0}"], False),
        (["fluid.scalars.T.initial=exp(-10*(x - 2)^2)"], False),
        (["walls.x_min.inflow=[-1, 0]"], False),
        (["walls.x_min.ramp=-1"], False),
    ],
)
def test_an_inflow_needs_a_value_unless_the_scalar_starts_at_0_there(carom, settings, is_refused):
    process = carom("check", write(carom, HEATED), *(f"--set={s}" for s in settings), status=2 * is_refused)
    assert ("beside the inflow 'x_min'" in process.stderr) == is_refused


def test_an_inflow_that_sucks_from_the_first_step_settles(carom):
    scene = """carom: 1
box: {size: [4, 1], periodic: [false, true]}
walls:
  x_min: {pressure: 0, scalars: {c: 1}}
  x_max: {inflow: [1, 0]}
fluid: {spacing: 1/16, kinematic_viscosity: 0.05, speed: 1, scalars: {c: {diffusivity: 0.01, initial: 1}}}
run: [{steps: 20000}, {steps: 4, set: {output.0.every: 1}}]
output: [{thermo: thermo.csv, every: 1000}]
"""
    assert carom.run_file(write(carom, scene)).thermo()["x_max.c_flux"][-4:] == pytest.approx(1, abs=1e-3)
