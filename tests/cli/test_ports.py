"""Ports, flow rates, and drives of place and time."""

import numpy as np
import pytest
from flows import apart, ball, block, fields, last_row, reference, refusal, run


def duct_resistance(width, height):
    """Pressure gradient over viscosity and flow rate, by the Fourier series for a rectangle."""
    odd = np.arange(1, 200, 2)
    series = np.sum(np.tanh(odd * np.pi * width / (2 * height)) / odd**5)
    return 12 / (width * height**3 * (1 - 192 * height / (np.pi**5 * width) * series))


@pytest.mark.parametrize("seed", range(3))
def test_a_duct_with_a_flow_rate_has_the_gradient_of_the_series(carom, seed):
    random = np.random.default_rng(seed)
    height, width = random.uniform(13, 16), random.uniform(14, 24)
    rate, low = 1e-3 * width * height, random.uniform(1, 2, 2)
    scene = {
        "box": {"size": [24, 27, 19], "periodic": False},
        "walls": {
            "x_min": {"flow_rate": rate},
            "x_max": {"pressure": 0},
            "duct": block([-1, *low], [25, low[0] + width, low[1] + height]) | {"hollow": True},
        },
        "fluid": {"spacing": 1, "density": 3, "kinematic_viscosity": 0.5, "speed": 0.01},
    }
    results = run(carom, scene)
    row, pressure = last_row(results), fields(results)["pressure"][8, 8]
    assert [-row["x_min.flow_rate"], row["x_max.flow_rate"]] == pytest.approx([rate, rate], rel=2e-5)
    gradient = 1.5 * rate * duct_resistance(width, height)
    assert (pressure[6] - pressure[18]) / 12 == pytest.approx(gradient, rel=0.01)
    # The profile is developed from the first cell on.
    velocity = fields(results)["velocity"][..., 0]
    assert apart(velocity[..., 0], velocity[..., 12]) < 0.02


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in (1, 2))])
def test_a_network_splits_as_its_resistances_say_and_its_ports_balance(carom, seed):
    """Three long branches leave a chamber that is wide enough to be at one pressure."""
    random = np.random.default_rng(seed)
    widths, backs = random.uniform(8, 12, 3), random.uniform(0, 0.2, 3)
    branches = [block([55, 10 + 40 * k], [1061, 10 + 40 * k + widths[k]]) for k in range(3)]
    walls = {"chip": {"hollow": True, "union": [block([-1, -1], [60, 121]), *branches]}}
    for k in range(2):
        walls[f"in{k}"] = {"face": "x_min", "within": ball([0, 30 + 60 * k], 15), "flow_rate": 0.01 * (k + 1)}
    for k in range(3):
        walls[f"out{k}"] = {"face": "x_max", "within": ball([1060, 15 + 40 * k], 15), "pressure": backs[k] / 10}
    fluid = {"spacing": 1, "density": 1, "kinematic_viscosity": 1, "speed": 0.01}
    row = last_row(run(carom, {"box": {"size": [1060, 120], "periodic": False}, "walls": walls, "fluid": fluid}))
    conductances = widths**3 / 12000
    chamber = (0.03 + conductances @ backs / 10) / conductances.sum()
    rates = np.array([row[f"out{k}.flow_rate"] for k in range(3)])
    assert rates == pytest.approx(conductances * (chamber - backs / 10), rel=0.02)
    assert [row["in0.flow_rate"], row["in1.flow_rate"]] == pytest.approx([-0.01, -0.02], rel=1e-5)
    assert rates.sum() == pytest.approx(0.03, rel=1e-4)
    assert [row[f"out{k}.pressure"] for k in range(3)] == pytest.approx(backs / 10, abs=0.002 * chamber)


LID = {
    "box": {"size": [40, 16, 8], "periodic": False},
    "walls": {
        "water": {"face": "z_max", "within": ball([6, 8, 8], 4), "flow_rate": 0.03, "scalars": {"c": 0}},
        "dye": {"face": "z_min", "within": block([12, 4, -1], [18, 12, 0]), "flow_rate": 0.01, "scalars": {"c": 1}},
        "drain": {"face": "z_max", "within": ball([33, 8, 8], 5), "pressure": 0},
    },
    "fluid": {"spacing": 1, "kinematic_viscosity": 1, "speed": 0.01, "scalars": {"c": {"diffusivity": 0.002}}},
}


def test_holes_in_a_lid_pass_their_own_fluid_and_scalars(carom):
    row = last_row(run(carom, LID))
    assert [row[f"{port}.flow_rate"] for port in LID["walls"]] == pytest.approx([-0.03, -0.01, 0.04], rel=1e-4)
    assert sum(row[f"{port}.c_flux"] for port in LID["walls"]) == pytest.approx(0, abs=1e-5)
    assert row["drain.c_flux"] > 0.01
    assert row["water.pressure"] > row["dye.pressure"] > row["drain.pressure"] == 0


def test_a_uniform_scalar_passes_each_port_at_its_flow_rate(carom):
    row = last_row(run(carom, LID, "fluid.scalars.c.initial=3", "walls.water.scalars.c=3", "walls.dye.scalars.c=3"))
    assert [row[f"{port}.c_flux"] for port in LID["walls"]] == pytest.approx([-0.09, -0.03, 0.12], rel=1e-4)


def test_a_flow_rate_may_change_with_time_and_draw_fluid_out(carom):
    walls = {"x_min": {"flow_rate": "-0.01*(1 - exp(-t/500))"}, "x_max": {"pressure": 0}}
    fluid = {"spacing": 1, "kinematic_viscosity": 1, "speed": 0.01}
    scene = {"box": {"size": [20, 10], "periodic": False}, "walls": walls, "fluid": fluid, "run": [{"time": 1000}]}
    thermo = run(carom, scene).thermo()
    assert thermo["x_min.flow_rate"] == pytest.approx(0.01 * (1 - np.exp(-thermo["time"] / 500)), abs=1e-5)


def test_tracers_leave_by_a_port_and_not_by_its_lid(carom):
    scene = LID | {"particles": [{"positions": [[6, 8, 7], [15, 8, 1], [20, 5, 4]], "diameter": 0.1}]}
    scene["walls"] = {name: {k: v for k, v in port.items() if k != "scalars"} for name, port in LID["walls"].items()}
    scene["fluid"] = {"spacing": 1, "kinematic_viscosity": 1, "speed": 0.002, "coupling": {"method": "tracer"}}
    scene["run"] = [{"steps": 100000, "until": {"steady": 1e-4}}, {"time": 4e5, "set": {"fluid.frozen": True}}]
    results = run(carom, scene)
    assert last_row(results)["drain.absorbed"] == 3
    assert results.summary["stages"][1]["steps"] == 8000


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("walls.drain.within.sphere.center=[33, 8, 20]", "the port 'drain' touches no fluid"),
        ("walls.plug={block: {min: [26, 0, 6], max: [40, 16, 9]}}", "the port 'drain' touches no fluid"),
        ("walls.drain.within=null", "a port has a `face` and a shape"),
        ("walls.drain.velocity=[1, 0, 0]", "a port cannot have 'velocity'"),
        ("walls.z_max={face: z_max, within: {sphere: {center: [1, 1, 8], radius: 2}}}", "a name of its own"),
        ("box.periodic=[false, false, true]", "the box has no face 'z_max'"),
        ("walls.drain.pressure=null", "nowhere to go"),
        ("walls.dye.scalars.c={flux: 1}", "goes with the fluid"),
        ("run.0.set={walls.dye.face: z_max}", "not which walls there are, their shapes"),
    ],
)
def test_a_bad_port_gets_a_clear_message(carom, setting, words):
    assert words in refusal(carom, LID, setting)


def test_a_backward_step_reattaches_where_erturk_found(carom):
    want = float(reference("backward-step.csv")[0]["x_r"])
    walls = {"x_min": {"flow_rate": 1}, "x_max": {"pressure": 0}, "step": block([-5, -1], [0, 1])}
    fluid = {"spacing": 1 / 16, "kinematic_viscosity": 2 / 100, "speed": 1.5}
    box = {"size": [20, 2], "origin": [-4, 0], "periodic": False}
    along = fields(run(carom, {"box": box, "walls": walls, "fluid": fluid}))["velocity"][:2, 80:, 0]
    # The shear at the wall, from a parabola through it and the first two cells.
    shear = 9 * along[0] - along[1]
    last = np.flatnonzero(shear < 0)[-1]
    assert 1 + (last + 0.5 + shear[last] / (shear[last] - shear[last + 1])) / 16 == pytest.approx(want, rel=0.03)


@pytest.mark.parametrize("size", [[32, 4], [32, 3, 3]], ids=["2d", "3d"])
def test_a_force_of_place_and_time_drives_the_exact_shear_wave(carom, size):
    k, pace, viscosity = 2 * np.pi / 32, 0.004, 0.1
    pull = [0, f"1e-5*sin({k}*x - {pace}*t)", 0][: len(size)]
    fluid = {"spacing": 1, "kinematic_viscosity": viscosity, "dt": 1, "acceleration": pull}
    got = fields(run(carom, {"box": {"size": size}, "fluid": fluid, "run": [{"time": 3000}]}))["velocity"][..., 1]
    want = (1e-5 * np.exp(1j * (k * (np.arange(32) + 0.5) - pace * 3000)) / (viscosity * k * k - 1j * pace)).imag
    assert apart(got.reshape(-1, 32)[1], want) < 0.01


def test_an_inflow_of_place_and_time_equals_its_profile_with_a_ramp(carom):
    fluid = {"spacing": 1, "kinematic_viscosity": 0.1, "dt": 1}
    scene = {"box": {"size": [20, 12], "periodic": False}, "fluid": fluid, "run": [{"steps": 700}]}
    profile, ramp = "1e-3*y*(12 - y)", "sin(t/2000)"
    inflows = [{"inflow": [profile, 0], "ramp": ramp}, {"inflow": [f"{profile}*{ramp}", 0]}]
    flows = [run(carom, scene | {"walls": {"x_min": each, "x_max": {"pressure": 0}}}, warns=True) for each in inflows]
    # Only a profile that is fixed is integrated adaptively over each square of the face.
    assert apart(fields(flows[1])["velocity"], fields(flows[0])["velocity"]) < 1e-4
    assert last_row(flows[1])["x_min.flow_rate"] == pytest.approx(-0.288 * np.sin(0.35), rel=1e-4)


@pytest.mark.parametrize("pace", [{"dt": 1}, {"sound_speed": 3**-0.5}], ids=["flow", "sound"])
def test_openings_act_alike_beside_a_periodic_axis_of_any_order(carom, pace):
    def row_with(order):
        def turned(vector):
            return [vector[order.index(axis)] for axis in "xyz"]

        along, across = order[0], order[1]
        walls = {
            f"{along}_min": {"pressure": 1e-3},
            "drain": {"face": f"{along}_max", "within": block(turned([0, 0, -1]), turned([17, 7, 5])), "pressure": 0},
            f"{across}_max": {"slip": True},
            "step": block(turned([0, 0, -1]), turned([9, 2.3, 5])),
        }
        box = {"size": turned([16, 10, 4]), "periodic": turned([False, False, True])}
        fluid = {"spacing": 1, "density": 1, "kinematic_viscosity": 0.1} | pace
        row = last_row(run(carom, {"box": box, "walls": walls, "fluid": fluid, "run": [{"steps": 90}]}, warns=True))
        return [row["drain.flow_rate"], row[f"step.force_{along}"], row[f"{along}_min.force_{along}"]]

    for order in ["yzx", "zxy", "zyx"]:
        assert row_with(order) == pytest.approx(row_with("xyz"), rel=1e-4)
