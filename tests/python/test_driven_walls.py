"""Walls that turn, against geometry and the balance of energy; and servos, against their loads."""

import itertools

import numpy as np
import pytest
from molecular import history
from scipy.spatial.transform import Rotation

import carom

pytestmark = pytest.mark.filterwarnings("ignore::carom.SceneWarning")

ENDLESS = [{"steps": 10**8}]
ELASTIC = {"contact": "hooke", "stiffness": 2e3}
RUBBING = {"contact": "hertz", "young": 2e4, "restitution": 0.3, "friction": 0.5}


def write_mesh(path, facets):
    lines = ["solid part"]
    for facet in facets:
        lines += [
            "facet normal 0 0 0",
            "outer loop",
            *(f"vertex {x} {y} {z}" for x, y, z in facet),
            "endloop",
            "endfacet",
        ]
    path.write_text("\n".join([*lines, "endsolid"]) + "\n")
    return {"mesh": {"file": str(path)}}


def write_block(path, half, centre):
    faces = [[[side, -1, -side], [side, 1, -side], [side, 1, side], [side, -1, side]] for side in (-1, 1)]
    corners = np.concatenate([np.roll(faces, axis, axis=2) for axis in range(3)]) * half + centre
    return write_mesh(path, corners[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3))


def block(half, centre):
    return {"block": {"min": list(centre - half), "max": list(centre + half)}}


def stirred(wall, forces, count=250, periodic=False, dt=5e-4, **source):
    return {
        "carom": 1,
        "box": {"size": [12, 12, 12], "origin": [-6, -6, -6], "periodic": periodic},
        "walls": {"blade": wall},
        "particles": [{"random": count} | source],
        "forces": forces,
        "dynamics": {"method": "verlet", "dt": dt},
        "run": ENDLESS,
    }


def distances(points, half):
    beyond = np.abs(points) - half
    return np.linalg.norm(np.maximum(beyond, 0), axis=1) + np.minimum(beyond.max(axis=1), 0)


@pytest.mark.parametrize("seed", range(8))
def test_a_block_is_felt_just_where_its_turn_and_displacement_have_put_it(device, tmp_path, seed):
    """The grains pass through each other, so all their energy is that of their overlaps with the block."""
    rng = np.random.default_rng(seed)
    half, centre, pivot = rng.uniform(0.5, [2.5, 1, 2]), rng.uniform(-1, 1, 3), rng.uniform(-0.7, 0.7, 3)
    spin, drift = rng.normal(0, 0.7, 3) * [seed % 4 < 3, seed % 4 < 3, 1], rng.normal(0, 0.7, 3)
    wall = write_block(tmp_path / "block.stl", half, centre) if seed % 2 else block(half, centre)
    wall |= {"angular_velocity": [f"{w}*(1 + t)" for w in spin], "displacement": [f"{v}*t" for v in drift]}
    wall |= {"pivot": list(pivot)} if seed < 6 else {}
    pivot = pivot if seed < 6 else centre
    scene = stirred(wall, [ELASTIC | {"between": ["A", "blade"], "stiffness": 1e3}], 500, True, 1e-3, temperature=1)
    with carom.Simulation(scene, device) as sim:
        touched = 0
        for _ in range(40):
            sim.advance(steps=50)
            t = sim.thermo["time"]
            arms = (sim.particles["position"] - pivot - drift * t + 6) % 12 - 6
            own = Rotation.from_rotvec(-spin * (t + t * t / 2)).apply(arms) + pivot - centre
            overlaps = np.maximum(0.5 - distances(own, half), 0)
            assert sim.thermo["potential_energy"] == pytest.approx(500 * (overlaps**2).sum(), rel=1e-3, abs=1e-5)
            touched += np.count_nonzero(overlaps)
        assert touched > 15


def test_without_a_pivot_each_copy_turns_about_its_own_centre(device):
    half = np.array([1.8, 0.3, 1])
    wall = block(half, np.array([-3, 0, 0])) | {"repeat": {"count": [2], "step": [6]}, "angular_velocity": [0, 0, 2]}
    scene = stirred(wall, [ELASTIC | {"between": ["A", "blade"]}], 500, True, temperature=1)
    with carom.Simulation(scene, device) as sim:
        energies = []
        for _ in range(30):
            sim.advance(steps=100)
            turn = Rotation.from_rotvec([0, 0, -2 * sim.thermo["time"]])
            gaps = [distances(turn.apply(sim.particles["position"] - [x, 0, 0]), half) for x in (-3, 3)]
            energies.append(1000 * (np.maximum(0.5 - np.array(gaps), 0) ** 2).sum())
            assert sim.thermo["potential_energy"] == pytest.approx(energies[-1], rel=1e-3, abs=1e-5)
    assert np.count_nonzero(energies) > 15


@pytest.mark.parametrize("kind", ["block", "mesh", "potential"])
def test_a_blades_work_is_what_the_grains_gain(device, tmp_path, kind):
    half, centre, spin = np.array([2, 0.3, 3]), np.array([2.5, 0, 0]), np.array([0.2, 0, 0.8])
    wall = write_block(tmp_path / "blade.stl", half, centre) if kind == "mesh" else block(half, centre)
    force = {"wall": "wca", "epsilon": 1, "sigma": 0.45} if kind == "potential" else ELASTIC
    with carom.Simulation(stirred(wall | {"pivot": [0, 0, 0], "angular_velocity": list(spin)}, [force]), device) as sim:
        energy, *torque = history(sim, ["total_energy", *(f"blade.torque_{axis}" for axis in "xyz")], 1500, 3)
    assert energy[-1] - energy[0] > 100
    assert energy[-1] - energy[0] == pytest.approx(-np.trapezoid(spin @ torque, dx=1.5e-3), rel=0.002)


def test_a_blades_work_is_what_a_rubbing_grain_gains_and_loses(device):
    """It slides out along the blade, and friction takes its share of the normal force times the way that it slips."""
    wall = block(np.array([2.5, 0.5, 3]), np.array([3, -1, 0])) | {"pivot": [0, 0, 0], "angular_velocity": [0, 0, 1]}
    scene = stirred(wall, [{"contact": "hooke", "stiffness": 1e5, "restitution": 0.1, "friction": 0.05}], dt=1e-4)
    scene["particles"] = [{"positions": [[1.5, 0, 0]], "velocities": [[0, 1.5, 0]], "angular_velocity": [0, 0, 9]}]
    with carom.Simulation(scene, device) as sim:
        rows = []
        for _ in range(600):
            sim.advance(steps=20)
            along = np.array([np.cos(sim.thermo["time"]), np.sin(sim.thermo["time"]), 0])
            x, v, w = (sim.particles[name][0] for name in ("position", "velocity", "angular_velocity"))
            slip = (v - np.cross([0, 0, 1], x)) @ along + 0.5 * (w[2] - 1)
            normal = sim.thermo["blade.force_x"] * along[1] - sim.thermo["blade.force_y"] * along[0]
            rows.append([sim.thermo["total_energy"], -sim.thermo["blade.torque_z"], 0.05 * normal * abs(slip)])
    energy, power, heat = np.array(rows[20:]).T
    assert np.trapezoid(heat, dx=2e-3) > 0.05 * (energy[-1] - energy[0])
    assert np.trapezoid(power - heat, dx=2e-3) == pytest.approx(energy[-1] - energy[0], rel=0.003)


def test_a_turning_paddle_reflects_and_keeps_the_energy_in_its_own_frame(device):
    half, centre = np.array([1.5, 0.2, 7]), np.array([2, 0, 0])
    wall = block(half, centre) | {"pivot": [0, 0, 0], "angular_velocity": [0, 0, 1.5]}
    scene = stirred(wall, [], 200, [False, False, True], 2e-3, temperature=1, diameter=0.3)
    scene["walls"]["tank"] = {"cylinder": {"center": [0, 0, 0], "axis": [0, 0, 1], "radius": 5}, "hollow": True}

    def jacobi(particles):
        x, v = particles["position"], particles["velocity"]
        return (v * v).sum(axis=1) / 2 - 1.5 * np.cross(x, v)[:, 2]

    with carom.Simulation(scene, device) as sim:
        first, energy = jacobi(sim.particles), sim.thermo["kinetic_energy"]
        sim.advance(steps=3000)
        assert sim.thermo["kinetic_energy"] > 3 * energy
        assert jacobi(sim.particles) == pytest.approx(first, abs=0.01)
        own = Rotation.from_rotvec([0, 0, -9]).apply(sim.particles["position"]) - centre
        assert distances(own, half).min() > 0.1499


def mean_slope(device, turns_walls):
    """Of the centre of mass, from straight below the axis of a square drum. The Froude number is 0.009."""
    spin, side = 0.03, 14
    gravity = [0, -1] if turns_walls else [f"-sin({spin}*t)", f"-cos({spin}*t)"]
    drum = {"block": {"min": [-side / 2] * 2, "max": [side / 2] * 2}, "hollow": True}
    scene = {
        "carom": 1,
        "box": {"size": [22, 22], "origin": [-11, -11], "periodic": False},
        "walls": {"drum": drum | ({"angular_velocity": spin} if turns_walls else {})},
        "particles": [{"random": 260, "diameter": {"uniform": [0.45, 0.75]}}],
        "forces": [{"gravity": gravity}, {"contact": "hooke", "stiffness": 3e3, "restitution": 0.3, "friction": 0.5}],
        "dynamics": {"method": "verlet", "dt": 0.002},
        "run": ENDLESS,
    }
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=20000)
        angles = []
        for _ in range(200):
            sim.advance(steps=round(np.pi / spin / 200 / 0.002))
            x, y = sim.particles["position"].mean(axis=0)
            angles.append(np.arctan2(x, -y) + (0 if turns_walls else spin * sim.thermo["time"]))
    return np.degrees(np.angle(np.exp(1j * np.array(angles)).mean()))


def test_slowly_turning_walls_give_the_slope_of_turning_gravity(device):
    slopes = [mean_slope(device, turns_walls) for turns_walls in (True, False)]
    assert slopes[0] > 12
    assert slopes[0] == pytest.approx(slopes[1], abs=2)


def test_a_wall_stays_as_it_was_turned_in_later_stages(device):
    half = np.array([3, 0.3, 2])
    scene = stirred(block(half, np.zeros(3)), [ELASTIC | {"between": ["A", "blade"]}], 800, True, temperature=4)
    spins = [None, [0, 0, 2], None, [1, 0, 0], [0, 0, 0]]
    scene["run"] = [{"steps": 1000, "set": {"walls.blade.angular_velocity": spin}} for spin in spins]
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=4900)
        turn = Rotation.from_rotvec([0.5, 0, 0]) * Rotation.from_rotvec([0, 0, 1])
        overlaps = np.maximum(0.5 - distances(turn.inv().apply(sim.particles["position"]), half), 0)
        assert sim.thermo["potential_energy"] == pytest.approx(1000 * (overlaps**2).sum(), rel=1e-3)
        assert overlaps.any()


def cell(walls, scale=1, contact=RUBBING, **keys):
    return {
        "carom": 1,
        "box": {"size": [7 * scale] * 3, "periodic": False},
        "types": {"A": {"density": 2}},
        "walls": walls,
        "particles": [{"random": 220, "diameter": {"uniform": [0.8 * scale, 1.1 * scale]}}],
        "forces": [contact],
        "dynamics": {"method": "verlet", "dt": 0.002 * scale},
        "run": ENDLESS,
    } | keys


@pytest.mark.parametrize("seed", range(4))
def test_a_servo_holds_its_load(device, seed):
    rng = np.random.default_rng(seed)
    scale = 10 ** rng.uniform(-3, 1)
    load = 10 ** rng.uniform(2, 3.3) * scale**2
    contact = (
        RUBBING if seed % 2 else {"contact": "hooke", "stiffness": 3e3 * scale, "restitution": 0.3, "friction": 0.3}
    )
    with carom.Simulation(cell({"z_max": {"servo": {"force": [0, 0, -load]}}}, scale, contact), device) as sim:
        sim.advance(steps=60000)
        force, volume = history(sim, ["z_max.force_z", "volume"], 30, 77)
    assert force == pytest.approx(load, rel=0.01)
    assert volume[-1] < 0.7 * (7 * scale) ** 3


def test_servos_hold_the_sides_while_the_lid_is_driven_and_stay_when_they_end(device):
    walls = {f"{axis}_max": {"servo": {"force": [-800 * (axis == other) for other in "xyz"]}} for axis in "xyz"}
    press = {"walls.z_max.servo": None, "walls.z_max.displacement": [0, 0, "-0.002*t_stage"]}
    hold = {"walls.z_max.displacement": None, "walls.x_max.servo": None, "walls.y_max.servo": None}
    run = [{"steps": 30000}, {"steps": 40000, "set": press}, {"steps": 1000, "set": hold}]
    with carom.Simulation(cell(walls, run=run), device) as sim:
        sim.advance(steps=40000)
        x, y, z, volume = history(sim, ["x_max.force_x", "y_max.force_y", "z_max.force_z", "volume"], 310, 100)
    assert [x[:300].mean(), y[:300].mean()] == pytest.approx([800, 800], rel=0.01)
    assert z.mean() > 1200
    assert volume[300:] == pytest.approx(volume[299], rel=1e-12)


def test_a_servo_holds_a_liquid_at_its_mean_pressure(device):
    scene = cell({"z_max": {"servo": {"force": [0, 0, -100]}}}, types={"A": {}})
    scene["box"]["periodic"] = [True, True, False]
    scene["forces"] = [{"pair": "wca", "epsilon": 1, "sigma": 1}, {"wall": "wca", "epsilon": 1, "sigma": 0.5}]
    scene["dynamics"] = {
        "method": "verlet",
        "dt": 0.003,
        "thermostat": {"method": "langevin", "temperature": 0.5, "tau": 1},
    }
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=30000)
        assert history(sim, ["pressure_zz"], 3000, 37).mean() == pytest.approx(100 / 49, rel=0.02)


@pytest.mark.parametrize("force", [{"wall": "wca", "epsilon": 1, "sigma": 0.15}, ELASTIC])
def test_a_servo_holds_a_gas_whose_load_comes_in_spikes(device, force):
    scene = cell(
        {"z_max": {"servo": {"force": [0, 0, -30]}}},
        types={"A": {"diameter": 0.3}},
        particles=[{"random": 200, "temperature": 1}],
    )
    scene |= {"box": {"size": [9, 9, 9], "periodic": [True, True, False]}, "forces": [force]}
    scene["dynamics"]["thermostat"] = {"method": "langevin", "temperature": 1, "tau": 1}
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=200000)
        # The servo's own 12,000 weighings scatter by 2 or 3 each, and so their mean by 2.5%.
        assert history(sim, ["pressure_zz"], 6000, 100).mean() == pytest.approx(30 / 81, rel=0.06)


def test_a_finely_meshed_roller_turns_however_gentle_its_ribs(device, tmp_path):
    angles = np.linspace(0, 2 * np.pi, 401)
    rim = (3 + 0.06 * np.cos(8 * angles))[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    facets = [[[*a, -6], [*b, -6], [*b, 6]] for a, b in itertools.pairwise(rim)]
    facets += [[[*a, -6], [*b, 6], [*a, 6]] for a, b in itertools.pairwise(rim)]
    write_mesh(tmp_path / "roller.stl", facets)
    scene = stirred({"mesh": {"file": str(tmp_path / "roller.stl")}, "angular_velocity": [0, 0, 1]}, [RUBBING])
    scene["particles"] = [{"positions": [[3 * np.cos(np.pi / 8), 3 * np.sin(np.pi / 8), 0]], "diameter": 0.1}]
    scene |= {"types": {"A": {"density": 1}}, "dynamics": {"method": "verlet", "dt": 1e-4}}
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=4000)
        assert np.linalg.norm(sim.particles["position"][0]) > 3.1


@pytest.mark.parametrize("force", [[0, 0, 100], [30, 0, 0]])
def test_a_servo_that_cannot_reach_its_load_says_so(device, force):
    scene = cell({"z_max": {"servo": {"force": force, "max_speed": 1}}})
    scene["particles"][0]["random"] = 5
    with carom.Simulation(scene, device) as sim, pytest.raises(carom.RunError, match="cannot reach its load"):
        sim.advance(steps=10000)


BLADE = block(np.array([3, 0.3, 2]), np.zeros(3))


@pytest.mark.parametrize(
    ("wall", "keys", "remedy"),
    [
        (BLADE | {"pivot": [0, 0, 0]}, {}, "does nothing without an `angular_velocity`"),
        (BLADE | {"pivot": [4, 0, 0], "angular_velocity": [0, 0, 1]}, {}, "its own image"),
        (
            BLADE | {"angular_velocity": [0, 0, 1], "repeat": {"count": [70], "step": [0.01]}},
            {},
            "give the wall 'blade' a `pivot`",
        ),
        (BLADE | {"servo": {"force": [0, 1, 0]}}, {"forces": []}, "add a `contact`"),
        (
            BLADE | {"angular_velocity": [0, 0, 1]},
            {"forces": [], "dynamics": {"method": "events"}, "run": [{"time": 1}]},
            "round about that axis",
        ),
    ],
)
def test_a_wall_that_cannot_do_as_it_is_told_is_refused(wall, keys, remedy):
    with pytest.raises(carom.SceneError, match=remedy):
        carom.Simulation(stirred(wall, [ELASTIC], periodic=True) | keys)
