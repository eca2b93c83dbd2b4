"""Walls that move and turn in a fluid. Most scenes are in cells and steps."""

import launching
import numpy as np
import pytest
from flows import apart, ball, block, fields, last_row, refusal, resumes_to_the_bit, run, scene_file
from meshing import cube, write_binary

ROWS = {"thermo": "thermo.csv"}
FIELDS = {"fields": "f.pvd"}
CLOSED = {"periodic": False}


def fluid(viscosity=0.05, **keys):
    return {"spacing": 1, "kinematic_viscosity": viscosity, "dt": 1} | keys


@pytest.mark.parametrize("overhang", [0, 3])
@pytest.mark.parametrize("d", [2, 3])
def test_a_piston_pushes_out_its_own_volume(carom, d, overhang):
    speed, width = 0.004, 8
    piston = block([-40] + [-overhang] * (d - 1), [3.3] + [width + overhang] * (d - 1))
    scene = {
        "box": CLOSED | {"size": [40] + [width] * (d - 1)},
        "walls": {"x_max": {"pressure": 0}, "piston": piston | {"displacement": [f"{speed}*t", 0, 0][:d]}},
        "fluid": fluid(0.1),
        "run": [{"steps": 4000}],
        "output": [ROWS | {"every": 7}],
    }
    thermo = run(carom, scene).thermo()
    late = thermo["time"] > 1500
    assert thermo["x_max.flow_rate"][late] == pytest.approx(speed * width ** (d - 1), rel=0.01)
    assert thermo["piston.force_x"][late].mean() == pytest.approx(
        -sum(values[late].mean() for name, values in thermo.items() if name.endswith(("min.force_x", "max.force_x"))),
        rel=0.02,
    )


@pytest.mark.parametrize("stroke", ["1e-3*t", "1e-3*sin(2*t)/2"])
def test_a_piston_meets_the_pressure_of_a_liquid_at_the_step_that_is_chosen(carom, stroke):
    piston = {"plane": {"point": [1e-3, 0], "normal": [1, 0]}, "displacement": [stroke, 0]}
    scene = {
        "box": CLOSED | {"size": [8e-3, 4e-4]},
        "walls": {"piston": piston, "x_max": {"pressure": 0}},
        "fluid": {"spacing": 4e-5, "density": 1000, "kinematic_viscosity": 1e-6, "speed": 2e-3},
        "run": [{"time": np.pi}],
    }
    row = last_row(run(carom, scene))
    drop = 12 * 1e-3 * 1e-3 * (7e-3 - (np.pi * 1e-3 if stroke == "1e-3*t" else 0)) / 4e-4**2
    assert row["x_max.pressure"] / drop == pytest.approx(0, abs=0.01)
    assert row["x_max.flow_rate"] == pytest.approx(4e-7, rel=0.01)
    # The flow turns into its profile within about a width of the piston, which is a twentieth of the way.
    assert -row["piston.force_x"] / 4e-4 == pytest.approx(drop, rel=0.05)


@pytest.mark.slow
def test_a_swaying_rod_has_its_added_mass_at_the_step_that_is_chosen(carom):
    """Stokes's solution for a rod of radius 1 in a cup of radius 4, to first order in the boundary layers."""
    rate, sway = 20 * np.pi, 0.1
    rod = ball([0, 0], 1) | {"displacement": [f"-{sway}*cos({rate}*t)", 0]}
    scene = {
        "box": CLOSED | {"size": [8.4, 8.4], "origin": [-4.2, -4.2]},
        "walls": {"cup": ball([0, 0], 4) | {"hollow": True}, "rod": rod},
        "fluid": {"spacing": 1 / 15, "kinematic_viscosity": 1, "speed": 2 * rate * sway},
        "run": [{"time": 0.4}],
        "output": [ROWS | {"interval": 0.001}],
    }
    thermo = run(carom, scene).thermo()
    late = thermo["time"] > 0.2005
    force = 2 * np.mean(thermo["rod.force_x"][late] * np.cos(rate * thermo["time"][late]))
    want = 17 / 15 + np.sqrt(8 / rate) * (1 + 4**-3) / (1 - 4**-2) ** 2
    assert -force / (np.pi * sway * rate**2) == pytest.approx(want, rel=0.04)


def test_a_piston_in_a_round_bore_pushes_out_its_own_volume(carom):
    bore = {"cylinder": {"center": [0, 9.2, 8.9], "axis": [1, 0, 0], "radius": 8}, "hollow": True}
    piston = {"plane": {"point": [2, 0, 0], "normal": [1, 0, 0]}, "displacement": ["0.004*t", 0, 0]}
    scene = {
        "box": CLOSED | {"size": [30, 18, 18]},
        "walls": {"x_max": {"pressure": 0}, "bore": bore, "piston": piston},
        "fluid": fluid(0.1),
        "run": [{"steps": 2500}],
        "output": [ROWS | {"every": 7}],
    }
    thermo = run(carom, scene).thermo()
    assert thermo["x_max.flow_rate"][thermo["time"] > 1000].mean() == pytest.approx(0.004 * np.pi * 64, rel=0.01)


@pytest.mark.parametrize(("radius", "speed", "viscosity"), [(10, 0.04, 0.04), (6.3, 0.01, 0.1)])
def test_a_towed_cylinder_has_the_drag_of_one_in_a_stream(carom, radius, speed, viscosity):
    """The channel's walls are at rest in the frame of the towed one. Both start gently, and settle."""

    def drag(cylinder, sides):
        scene = {
            "box": {"size": [160, 64], "periodic": [True, False]},
            "walls": {"y_min": sides, "y_max": sides, "rod": ball([30.2, 32.3], radius) | cylinder},
            "fluid": fluid(viscosity),
            "run": [{"steps": 30000}, {"steps": 400}],
            "output": [ROWS | {"every": 3}],
        }
        thermo = run(carom, scene).thermo()
        return thermo["rod.force_x"][thermo["time"] > 30000]

    towed = drag({"displacement": [f"{speed}*(t - 1000*tanh(t/1000))", 0]}, {"slip": False})
    held = drag({}, {"velocity": [f"-{speed}*tanh(t/1000)^2", 0]})
    assert towed.mean() == pytest.approx(held.mean(), rel=0.03)
    assert np.abs(towed / towed.mean() - 1).max() == pytest.approx(0, abs=0.05)


def stirred_tank(**keys):
    dye = {"diffusivity": 1e-5, "initial": "y > 0.5"}
    return {
        "box": CLOSED | {"size": [1, 1]},
        "walls": {
            "tank": ball([0.5, 0.5], 0.48) | {"hollow": True},
            "paddle": block([0.2, 0.45], [0.8, 0.55]) | {"angular_velocity": 1},
        },
        "fluid": {"spacing": 1 / 96, "kinematic_viscosity": 0.003, "speed": 0.6, "scalars": {"dye": dye}} | keys,
        "run": [{"time": 20 * np.pi}],
        "output": [ROWS | {"every": 37}, FIELDS],
    }


@pytest.mark.parametrize(
    "keys",
    [pytest.param({}, marks=pytest.mark.slow)]
    + [pytest.param(keys, marks=pytest.mark.long) for keys in [{"layout": "sparse"}, {"storage": "half"}]],
    ids=str,
)
def test_a_paddle_keeps_the_mass_and_the_dye_for_ten_turns(carom, keys):
    results = run(carom, stirred_tank(**keys))
    thermo, found = results.thermo(), fields(results)
    assert thermo["fluid_mass"] == pytest.approx(thermo["fluid_mass"][0], rel=1e-4)
    assert thermo["dye.total"] == pytest.approx(thermo["dye.total"][0], rel=1e-3)
    assert thermo["dye.total"][0] == pytest.approx((np.pi * 0.48**2 - 0.06) / 2, rel=0.02)
    assert 0 <= thermo["dye.min"].min() <= thermo["dye.max"].max() <= 1
    late = thermo["time"] > 50
    assert thermo["paddle.torque_z"][late].mean() == pytest.approx(-thermo["tank.torque_z"][late].mean(), rel=0.01)
    assert found["pressure"][found["solid"] == 0].mean() / 0.6**2 == pytest.approx(0, abs=0.01)


def flow_of(carom, wall, d=2, steps=400, **keys):
    scene = {
        "box": CLOSED | {"size": [36, 34, 12][:d]},
        "walls": {"part": wall},
        "fluid": fluid(0.1, **keys),
        "run": [{"steps": steps}],
    }
    results = run(carom, scene, warns=True)
    return fields(results), last_row(results)


def test_a_mesh_and_a_polygon_turn_as_the_block_that_they_are(carom):
    write_binary(carom.folder / "bar.stl", (cube() - cube().min()) / np.ptp(cube()) * [22, 6, 6] + [7, 14, 3])
    turning = {"angular_velocity": [0, 0, 0.003]}
    outline = [[7, 14], [12, 14], [12.4, 14], [13, 14], [29, 14], [29, 20], [17.7, 20], [7, 20]]
    want, loads = flow_of(carom, block([7, 14, 3], [29, 20, 9]) | turning, 3)
    for shape in [{"mesh": {"file": "bar.stl"}}, {"extrude": {"polygon": outline, "from": 3, "to": 9}}]:
        got, row = flow_of(carom, shape | turning, 3)
        both = got["solid"] + want["solid"] == 0
        assert np.sum(got["solid"] != want["solid"]) < 20
        assert apart(got["velocity"][both], want["velocity"][both]) == pytest.approx(0, abs=0.01)
        assert row["part.torque_z"] == pytest.approx(loads["part.torque_z"], rel=0.02)


def test_a_wall_is_solid_where_it_has_moved_and_turned_to(carom):
    wall = block([10, 15], [28, 19]) | {"pivot": [12, 17], "angular_velocity": "t/1e5", "displacement": ["t/200", 0]}
    y, x = np.indices((34, 36)) + 0.5
    along, across = (np.exp(-0.8j) * (x - 14 + 1j * (y - 17))).view(float).reshape(34, 36, 2).transpose(2, 0, 1)
    outside = np.maximum(np.abs(along - 7) - 9, np.abs(across) - 2)
    clear = np.abs(outside) > 0.15
    assert np.array_equal(flow_of(carom, wall)[0]["solid"][clear] > 0, outside[clear] < 0)


def test_a_turning_eccentric_has_the_torque_of_couette_flow(carom):
    """With a pivot it moves through the cells, though its surface only slides."""
    inner, outer, spin = 9.3, 19.6, 0.002
    walls = {
        "cup": ball([21, 21], outer) | {"hollow": True},
        "bob": ball([21, 21], inner) | {"pivot": [21, 21], "angular_velocity": spin},
    }
    scene = {"box": CLOSED | {"size": [42, 42]}, "walls": walls, "fluid": fluid(0.1), "run": [{"steps": 3000}]}
    want = -4 * np.pi * 0.1 * spin / (inner**-2 - outer**-2)
    assert last_row(run(carom, scene))["bob.torque_z"] == pytest.approx(want, rel=0.02)


@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_no_dye_passes_a_plate_that_is_thinner_than_a_cell(carom, layout):
    plate = block([-20, 19.9], [60, 20.1]) | {"angular_velocity": 0.002}
    scene = {
        "box": CLOSED | {"size": [40, 40]},
        "walls": {"tank": ball([20, 20], 19) | {"hollow": True}, "plate": plate},
        "fluid": fluid(layout=layout, scalars={"dye": {"diffusivity": 0.02, "initial": "y > 20"}}),
        "run": [{"time": np.pi / 2 / 0.002}],
    }
    found = fields(run(carom, scene, warns=True))
    is_fluid = found["solid"] == 0
    assert found["dye"][:, :20][is_fluid[:, :20]] == pytest.approx(1, abs=1e-3)
    assert found["dye"][:, 20:][is_fluid[:, 20:]] == pytest.approx(0, abs=1e-3)


def test_tracers_are_stirred_and_stay_out_of_the_paddle(carom):
    scene = stirred_tank(spacing=1 / 48, coupling={"method": "tracer"}) | {
        "particles": [{"random": 300, "diameter": 0, "region": ball([0.5, 0.5], 0.45)}],
        "run": [{"time": 2}],
        "output": [{"trajectory": "out.xyz"}],
    }
    first, *_, last = (
        frame.positions[:, :2] @ [1, 1j] - (0.5 + 0.5j) for frame in run(carom, scene, warns=True).frames()
    )
    in_paddle = last * np.exp(-2j)
    assert not np.any((np.abs(in_paddle.real) < 0.299) & (np.abs(in_paddle.imag) < 0.049))
    assert np.median(np.angle(last / first)[np.abs(first) < 0.2]) > 1


@pytest.mark.parametrize(
    "coupling", [{"method": "point", "drag": 0.5}, {"method": "resolved"}], ids=["point", "resolved"]
)
def test_a_piston_drives_a_particle_with_the_fluid_before_it(carom, coupling):
    diameter = 1 if "drag" in coupling else 5
    piston = {"plane": {"point": [2, 0, 0], "normal": [1, 0, 0]}, "displacement": ["t/200", 0, 0]}
    scene = {
        "box": {"size": [30, 12, 12], "periodic": [False, True, True]},
        "walls": {"x_max": {"pressure": 0}, "piston": piston},
        "particles": [{"positions": [[8, 6, 6]], "diameter": diameter, "masses": [diameter**3]}],
        "dynamics": {"method": "verlet", "dt": 1},
        "fluid": fluid(0.1, coupling=coupling),
        "run": [{"steps": 1600}],
        "output": [{"trajectory": "out.xyz"}],
    }
    assert run(carom, scene, warns=True).frames()[-1].positions[0] == pytest.approx([16, 6, 6], abs=0.3)


def random_machine(seed):
    rng = np.random.default_rng(seed)
    d = 3 if seed % 5 == 4 else 2
    size = rng.integers(*((30, 50) if d == 2 else (20, 26)), d)
    periodic = [bool(each) for each in rng.random(d) < 0.3]
    walls = {"post": ball(rng.uniform(0, size), rng.uniform(2, 6))}
    for name in ["a", "b"]:
        center, half = rng.uniform(0.3, 0.7, d) * size, rng.uniform(0.1, 5 if d == 3 else 9, d)
        spin = rng.uniform(-0.03, 0.03, 3) / np.linalg.norm(half + 1)
        sways = [f"{amount}*sin(t/200)" for amount in rng.uniform(-4, 4, d)]
        walls[name] = block(center - half, center + half) | {
            "angular_velocity": list(spin) if d == 3 else spin[0],
            "displacement": sways,
        }
    keys = {"layout": ["dense", "sparse"][seed % 2], "scalars": {"c": {"diffusivity": 1e-3, "initial": "x > 10"}}}
    return {
        "box": {"size": size.tolist(), "periodic": periodic},
        "walls": walls,
        "fluid": fluid(10 ** rng.uniform(-2.3, -1), **keys),
        "run": [{"steps": 1500 if d == 2 else 400}],
        "output": [ROWS | {"every": 50}],
    }


@pytest.mark.parametrize("seed", [*range(10), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(10, 100))])
def test_parts_that_run_through_each_other_keep_the_mass_and_stay_stable(carom, seed):
    thermo = run(carom, random_machine(seed), warns=True).thermo()
    assert thermo["fluid_max_speed"].max() < 0.4
    # A pocket that the parts crush is lost for the few steps in which it is repaid.
    assert np.median(np.abs(thermo["fluid_mass"] / thermo["fluid_mass"][0] - 1)) < 2e-4
    assert 0 <= thermo["c.min"].min() <= thermo["c.max"].max() <= 1


@pytest.mark.parametrize("seed", [1, 2, 4])
def test_moving_walls_resume_to_the_bit(carom, seed):
    scene = random_machine(seed)
    scene["run"] = [{"steps": 151}, {"steps": 200, "set": {"walls.a.displacement": None, "fluid.dt": 0.5}}]
    assert resumes_to_the_bit(carom, scene, 0, 77)
    (carom.folder / "legs").rename(carom.folder / "first_legs")
    assert resumes_to_the_bit(carom, scene, 1, 33)


@pytest.mark.parametrize(("seed", "ranks"), [(0, 2), (1, 3), (3, 2), (4, 2)])
def test_ranks_give_the_same_bits(carom, seed, ranks):
    scene = random_machine(seed) | {"run": [{"steps": 200}]}
    (carom.folder / scene_file(carom, scene)).rename(carom.folder / "scene.yaml")
    alone, shared = (launching.run(carom, count) for count in [1, ranks])
    assert shared.summary["state_hash"] == alone.summary["state_hash"]
    assert last_row(shared) == pytest.approx(last_row(alone), rel=1e-6, abs=1e-9)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["fluid.speed=null", "fluid.dt=0.02"], "would cross 0.5"),
        (["fluid.speed=null", "fluid.dt=0.02"], "give `speed: 0.30"),
        (["walls.paddle.displacement=[0.1*(t > 1), 0]"], "would jump by 0.1"),
        (["walls.x_min.displacement=[t/100, 0]"], "a face of a fluid's box stays in place"),
        (["walls.paddle.scalars={dye: 1}"], "lets no scalar through"),
        (["fluid.kT=1e-9"], "a scene with `kT`"),
        (["output=[{surface: s.vtp}]"], "'paddle' moves"),
    ],
)
def test_what_a_moving_wall_cannot_do_is_refused(carom, settings, words):
    assert words in refusal(carom, stirred_tank(), *settings)


def test_a_wall_that_outruns_speed_shortens_the_step(carom):
    results = run(
        carom, stirred_tank(speed=0.01) | {"run": [{"steps": 10}]}, "fluid.kinematic_viscosity=3e-4", warns=True
    )
    assert last_row(results)["time"] / 10 * 0.305 * 96 == pytest.approx(0.1, rel=0.1)
