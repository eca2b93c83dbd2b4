"""`until: {steady: ...}` ends a stage near the steady state, and never before."""

import json
import os

import numpy as np
import pytest
from flows import apart, ball, resumes_to_the_bit
from flows import run as run_scene
from test_fluid import CHANNEL, array, frames, write

THOROUGH = os.environ.get("CAROM_THOROUGH") == "1"


def run(carom, scene, *settings):
    return carom.run_file(write(carom, scene), *(f"--set={s}" for s in settings))


def steps_of(results):
    return results.summary["stages"][-1]["steps"]


def random_scene(seed):
    """In cells, at a viscosity of 1. Returns it with a tolerance."""
    random = np.random.default_rng(seed)
    kind = ["inflow", "pressure", "cavity", "array", "convection"][seed % 5]
    is_half = seed % 3 == 2
    tau = random.uniform(0.53, 0.6) if seed % 2 else random.uniform(0.6, 1.1)
    dt, height = (tau - 0.5) / 3, int(random.integers(10, 17))
    length = height * int(random.integers(2, 7) if kind in ["inflow", "pressure"] else 1)
    speed = min(random.uniform(1, 15) / height, 0.05 / dt)
    post = {"sphere": {"center": [random.uniform(0.4, 0.6) * length, random.uniform(0.4, 0.6) * height], "radius": 2}}
    fluid = {"spacing": 1, "density": 1, "kinematic_viscosity": 1, "dt": dt, "storage": "half" if is_half else "float"}
    scalar = {"diffusivity": 10 ** random.uniform(-0.7, 0.3), "initial": 300}
    cold, hot = {"scalars": {"T": 300}}, {"scalars": {"T": 301}}
    if kind == "inflow":
        inflow = {"inflow": [f"{4 * speed / height**2}*y*({height} - y)", 0]}
        walls = {"x_min": inflow | hot, "x_max": {"pressure": 0}, "y_min": cold, "post": post}
    elif kind == "pressure":
        walls = {"x_min": {"pressure": 8 * speed * length / height**2} | hot, "x_max": {"pressure": 0}, "y_min": cold}
    elif kind == "cavity":
        walls = {"y_max": {"velocity": [speed, 0]} | hot, "y_min": cold}
    elif kind == "array":
        walls = {"post": post | hot}
        fluid["acceleration"] = [8 * speed / height**2, 2 * speed / height**2]
    else:
        walls = {"x_min": hot, "x_max": cold}
        scalar |= {"initial": 300.5, "buoyancy": [0, 100 * speed / height**2]}
    if kind == "convection" or random.random() < 0.6:
        fluid["scalars"] = {"T": scalar}
    else:
        walls = {name: {key: item for key, item in wall.items() if key != "scalars"} for name, wall in walls.items()}
    box = {"size": [length, height], "periodic": kind == "array"}
    scene = {"carom": 1, "box": box, "walls": walls, "fluid": fluid, "output": [{"fields": "f.pvd"}]}
    return json.dumps(scene), float(random.choice([1e-3, 1e-2] if is_half else [1e-5, 1e-4, 1e-3]))


def last_fields(results):
    image = list(frames(results.folder / "f.pvd"))[-1][1]
    names = [name for name in ["velocity", "pressure", "T"] if image.GetCellData().HasArray(name)]
    return {name: array(image, name)[array(image, "solid") == 0].astype(float) for name in names}


@pytest.mark.parametrize("seed", range(150 if THOROUGH else 10))
def test_a_steady_state_is_that_of_a_run_ten_times_as_long(carom, seed):
    scene, tolerance = random_scene(seed)
    ended = run(carom, scene, f"run=[{{steps: 400000, until: {{steady: {tolerance}}}}}]")
    has_ended = steps_of(ended) < 400000
    longer = 10 * steps_of(ended) if has_ended else 420000
    got, want = last_fields(ended), last_fields(run(carom, scene, f"run=[{{steps: {longer}}}]"))
    distance = apart(got["velocity"], want["velocity"])
    if not has_ended:
        # Only the noise of `half` may keep a flow from the tolerance.
        assert '"half"' in scene
        assert distance > 4 * tolerance
        return
    assert distance < 10 * tolerance
    if "T" in want:
        # The file has single precision, which resolves 3e-5 at 300.
        assert np.sqrt(np.mean((got["T"] - want["T"]) ** 2)) < 10 * tolerance
    # In `half`, a pressure may be little more than its noise.
    if '"float"' in scene:
        assert np.std(got["pressure"] - want["pressure"]) < 10 * tolerance * np.std(want["pressure"])


FRONT = """carom: 1
parameters: {um: 1e-6, w: 40*um, U: 2e-6, L: 200*um, D: 1e-10}
box: {size: [L, w], periodic: false}
walls:
  x_min: {inflow: ["6*U*y*(w-y)/w^2", 0], scalars: {c: 1}}
  x_max: {pressure: 0}
fluid: {spacing: 5*um, density: 1000, kinematic_viscosity: 1e-6, speed: 1.5*U, scalars: {c: {diffusivity: D}}}
run: [{steps: 30000, until: {steady: 1e-5}}]
"""

SLAB = """carom: 1
parameters: {D: 1e-5}
box: {size: [1, 0.125], periodic: [false, true]}
walls: {x_min: {scalars: {c: 1}}, x_max: {scalars: {c: 0}}}
fluid: {spacing: 1/32, kinematic_viscosity: 0.01, speed: 1, scalars: {c: {diffusivity: D}}}
run: [{steps: 50000, until: {steady: 1e-4}}]
"""


@pytest.mark.parametrize("scene", [FRONT, SLAB], ids=["front", "slab"])
@pytest.mark.parametrize(
    "settings", [[], ["run.0.until.steady=1e-2", "fluid.scalars.c.initial=0.5"]], ids=["tight", "loose"]
)
def test_a_scalar_that_has_far_to_go_is_not_steady(carom, scene, settings):
    results = run(carom, scene, *settings, "run.0.until.accelerate=false")
    assert "before the flow was steady" in results.summary["warnings"][-1]


def test_a_slow_front_passes_at_its_own_step_once_the_flow_has_settled(carom):
    results = run(carom, FRONT)
    assert results.summary["warnings"] == []
    assert results.thermo()["x_max.c_flux"][-1] == pytest.approx(2e-6 * 40e-6, rel=1e-3)


def test_a_channel_is_steady_once_its_front_has_passed(carom):
    thermo = run(carom, FRONT, "U=2e-3", "D=1e-8", "run.0.steps=400000").thermo()
    assert thermo["step"][-1] < 400000
    assert thermo["x_max.c_flux"][-1] == pytest.approx(thermo["x_max.flow_rate"][-1], rel=1e-4)
    assert thermo["x_max.c_flux"][-1] == pytest.approx(2e-3 * 40e-6, rel=0.01)


def test_a_slab_is_steady_once_both_walls_pass_the_flux_of_fourier(carom):
    thermo = run(carom, SLAB, "D=5e-3", "run.0.steps=200000").thermo()
    assert thermo["step"][-1] < 200000
    assert [-thermo["x_min.c_flux"][-1], thermo["x_max.c_flux"][-1]] == pytest.approx([5e-3 / 8] * 2, rel=2e-4)


CHIP = """carom: 1
parameters: {um: 1e-6, w: 50*um, U: 2e-3, L: 0.01}
box: {size: [L, w], periodic: false}
walls:
  x_min: {inflow: ["6*U*y*(w-y)/w^2", 0]}
  x_max: {pressure: 0}
fluid: {spacing: w/8, density: 1000, kinematic_viscosity: 1e-6, speed: 1.5*U}
run: [{time: 20, until: {steady: 1e-5}}]
"""


@pytest.mark.parametrize("length", [0.002, *[pytest.param(0.01, marks=pytest.mark.long)] * THOROUGH])
def test_a_long_channel_is_steady_once_it_has_filled(carom, length):
    results = run(carom, CHIP, f"L={length}")
    thermo = results.thermo()
    assert results.summary["warnings"] == []
    assert thermo["x_max.flow_rate"][-1] == pytest.approx(-thermo["x_min.flow_rate"][-1], rel=1e-4)
    # Poiseuille's drop; on eight cells, the sum over a parabola is 0.8% more than its integral.
    assert thermo["x_min.pressure"][-1] == pytest.approx(9600 * length, rel=0.01)


def test_steady_ends_a_stage_or_says_that_it_did_not(carom):
    early = run(carom, CHANNEL, "run=[{steps: 9000, until: {steady: 1e-4}}]", "output=[]")
    assert steps_of(early) in range(400, 5000, 100)
    assert early.summary["warnings"] == []
    late = run(carom, CHANNEL, "run=[{steps: 450, until: {steady: 1e-7}}]", "output=[]")
    assert "before the flow was steady" in late.stderr
    assert "before the flow was steady" in late.summary["warnings"][-1]


@pytest.mark.parametrize("ramp", ["t > 1", "0.5 + 0.5*(t > 20)", "1 - exp(-t/2)"])
def test_steady_waits_for_a_drive_that_has_yet_to_change(carom, ramp):
    results = run(carom, CHANNEL, "run=[{time: 100, until: {steady: 1e-4}}]", "output=[]", f"walls.x_min.ramp={ramp}")
    assert results.summary["warnings"] == []
    assert results.thermo()["x_max.flow_rate"][-1] == pytest.approx(0.5, rel=0.001)


WAVE = """carom: 1
box: {size: [4, 24]}
fluid: {spacing: 1, kinematic_viscosity: 0.1, dt: 1, velocity: ["0.02*sin(2*pi*y/24)", 0]}
run: [{steps: 20000, until: {steady: 1e-4}}]
"""


def test_a_flow_that_dies_away_is_measured_against_its_start(carom):
    results = run(carom, WAVE)
    assert results.thermo()["fluid_max_speed"][-1] < 1e-4 * 0.02
    # It falls that far in ln(1e4) / (viscosity k^2) = 1,340 steps.
    assert steps_of(results) < 2 * 1340


@pytest.mark.parametrize("cells", [29, 58, 100])
def test_sound_is_not_steady_whatever_its_period(carom, cells):
    """At 29 and 58 cells it comes round in about the 100 steps between tests."""
    sound = f"fluid.velocity=[0.02, '0.002*sin(2*pi*y/{cells})']"
    settings = [f"box.size=[4, {cells}]", "fluid.kinematic_viscosity=0.05", sound, "output=[{fields: f.pvd}]"]
    results = run(carom, WAVE, *settings, "run.0.steps=100000")
    assert results.summary["warnings"] == []
    assert np.std(last_fields(results)["velocity"][:, 1]) < 1e-4 * 0.02


@pytest.mark.parametrize("storage", ["float", "half"])
def test_a_tank_that_comes_to_rest_is_steady(carom, storage):
    settings = ["box={size: [12, 12], periodic: false}", "fluid.velocity=null", "fluid.acceleration=[0, -1e-4]"]
    settings.append("fluid.pressure=0")
    results = run(carom, WAVE, *settings, f"fluid.storage={storage}", "run.0.until.steady=1e-3")
    assert steps_of(results) < 20000
    weight = results.thermo()["y_min.force_y"][-1] + results.thermo()["y_max.force_y"][-1]
    assert weight == pytest.approx(-144e-4, rel=0.01)


@pytest.mark.parametrize("first_leg", [300, 534])
def test_a_resumed_stage_ends_at_the_same_step(carom, first_leg):
    settings = ["run=[{steps: 9000, until: {steady: 1e-5}}]", "output=[]"]
    whole = run(carom, CHANNEL, *settings)
    assert first_leg < steps_of(whole) < 9000
    options = ["s.yaml", "-o", "legs", "--device", carom.device, *(f"--set={s}" for s in settings)]
    carom("run", *options, f"--set=run.0.steps={first_leg}")
    carom("run", *options, "--resume")
    summary = json.loads((carom.folder / "legs/summary.json").read_text())
    assert (summary["stages"][0]["steps"], summary["state_hash"]) == (steps_of(whole), whole.summary["state_hash"])


def long_channel(widths, cells=6):
    return {
        "box": {"size": [widths * cells, cells], "periodic": False},
        "walls": {"x_min": {"flow_rate": 1e-4}, "x_max": {"pressure": 0}},
        "fluid": {"spacing": 1, "density": 1, "kinematic_viscosity": 0.125, "dt": 1},
    }


def test_a_channel_of_300_widths_takes_under_a_tenth_of_the_plain_steps(carom):
    results = run_scene(carom, long_channel(300))
    error = abs(results.thermo()["x_max.flow_rate"][-1] / 1e-4 - 1)
    # Plain steps fill it by diffusion of the pressure, at a diffusivity of c^2 H^2 / (12 nu).
    slowest = (2 * 300 / np.pi) ** 2 * 3 * 12 * 0.125
    assert error < 1e-4
    assert steps_of(results) < 0.1 * slowest * np.log(1e4)


@pytest.mark.parametrize("first_leg", [700, 1234, 4321])
@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_an_accelerated_stage_resumes_to_the_bit(carom, layout, first_leg):
    scene = long_channel(20) | {"run": [{"steps": 100000, "until": {"steady": 1e-5}}]}
    scene["walls"]["x_min"]["scalars"] = {"c": "y < 3"}
    scene["fluid"] |= {"layout": layout, "scalars": {"c": {"diffusivity": 1e-5}}}
    assert resumes_to_the_bit(carom, scene, 0, first_leg)


@pytest.mark.parametrize("reynolds", [65, pytest.param(110, marks=pytest.mark.slow)])
def test_a_vortex_street_is_never_steady(carom, reynolds):
    """Even one that grows slowly, out of a flow that is all but symmetric."""
    sides = {"y_min": {"slip": True}, "y_max": {"slip": True}}
    scene = {
        "box": {"size": [160, 64], "periodic": False},
        "walls": sides | {"x_min": {"inflow": [0.08, 0]}, "x_max": {"pressure": 0}, "post": ball([40, 32.1], 5)},
        "fluid": {"spacing": 1, "kinematic_viscosity": 0.8 / reynolds, "dt": 1, "velocity": [0.08, 0]},
        "run": [{"steps": 30000, "until": {"steady": 1e-3}}],
        "output": [{"thermo": "thermo.csv", "every": 50}],
    }
    results = run_scene(carom, scene, warns=True)
    assert any("before the flow was steady" in warning for warning in results.summary["warnings"])
    plain = run_scene(carom, scene, "run.0.until=null", warns=True)
    lifts = [np.ptp(each.thermo()["post.force_y"][-40:]) for each in (results, plain)]
    assert lifts[0] == pytest.approx(lifts[1], rel=0.05)
    assert lifts[0] > 0.1 * 0.08**2 * 5
