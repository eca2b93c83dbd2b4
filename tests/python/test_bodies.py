"""Rigid bodies, against Euler's equations, equipartition and the conservation laws."""

import numpy as np
import pytest
from molecular import BAR, COULOMB_CONSTANT, FEMTOSECOND, OXYGENS, WATER, WATER_TYPES, at_rest, history
from scipy.integrate import solve_ivp
from scipy.spatial.distance import pdist

import carom

pytestmark = pytest.mark.filterwarnings("ignore::carom.SceneWarning")

WCA = {"pair": "wca", "epsilon": 1, "sigma": 1}
TRIANGLE = {"positions": [[0, 0, 0], [0.9, 0, 0], [0.2, 0.6, 0]], "masses": [1, 2, 3]}
ROD = {"positions": [[0, 0, 0], [0.6, 0, 0], [1.2, 0, 0]]}
FLAT = {"positions": [[0, 0], [0.9, 0], [0.2, 0.6]]}
VERLET = {"method": "verlet", "dt": 0.002}


def liquid(template=TRIANGLE, count=120, **keys):
    dimensions = len(template["positions"][0])
    return {
        "carom": 1,
        "box": {"size": [11 if dimensions == 3 else 30] * dimensions},
        "particles": [{"molecules": count, "template": template, "rigid": True, "temperature": 1}],
        "forces": [WCA],
        "dynamics": VERLET,
        "run": [{"steps": 10**6}],
    } | keys


@pytest.mark.parametrize("method", ["verlet", "symplectic4"])
@pytest.mark.parametrize("seed", range(3))
def test_a_free_asymmetric_top_follows_eulers_equations(device, seed, method):
    rng = np.random.default_rng(seed)
    count = [4, 7, 300][seed]
    masses, arms, spin = rng.uniform(0.5, 3, count), rng.normal(0, [1, 0.7, 0.4], (count, 3)), rng.normal(0, 1, 3)
    arms -= masses @ arms / masses.sum()

    def rates(_, state):
        r = state[3:].reshape(-1, 3)
        inertia = np.eye(3) * (masses @ (r**2).sum(1)) - (masses * r.T) @ r
        return np.r_[
            np.linalg.solve(inertia, -np.cross(state[:3], inertia @ state[:3])), np.cross(state[:3], r).ravel()
        ]

    exact = solve_ivp(rates, (0, 10), np.r_[spin, arms.ravel()], rtol=1e-11, atol=1e-11, method="DOP853").y[:, -1]
    source = {
        "positions": arms,
        "masses": masses,
        "rigid": True,
        "angular_velocity": spin.tolist(),
        "velocity": [3, 0, -1],
    }
    dt = 0.001 if method == "verlet" else 0.01
    scene = liquid(
        box={"size": [20] * 3, "tilt": [0.2, 0, -0.1]},
        particles=[source],
        forces=None,
        dynamics={"method": method, "dt": dt},
    )
    with carom.Simulation(scene, device) as sim:
        first = dict(sim.thermo)
        sim.advance(steps=round(10 / dt))
        np.testing.assert_allclose(
            sim.particles["unwrapped_position"] - [30, 0, -10], exact[3:].reshape(-1, 3), atol=5e-5
        )
        for column in ["total_energy", "angular_momentum_x", "angular_momentum_z"]:
            assert sim.thermo[column] == pytest.approx(first[column], rel=1e-5), column


@pytest.mark.parametrize(("template", "each"), [(TRIANGLE, 6), (ROD, 5), (FLAT, 3)])
def test_translation_and_rotation_come_to_one_temperature_and_energy_is_kept(device, template, each):
    scene = liquid(template)
    dimensions = len(scene["box"]["size"])
    with carom.Simulation(scene, device) as sim:
        assert sim.thermo["temperature"] == pytest.approx(1, rel=1e-5)
        assert 2 * sim.thermo["kinetic_energy"] == pytest.approx(120 * each - dimensions, rel=1e-5)
        masses, velocities = sim.particles["mass"].reshape(120, 3, 1), sim.particles["velocity"].reshape(120, 3, -1)
        sim.particles["velocity"] = ((masses * velocities).sum(1) / masses.sum(1)).repeat(3, 0) * 1.5
        assert sim.thermo["rotational_temperature"] < 1e-10
        sim.advance(steps=3000)
        columns = ["translational_temperature", "rotational_temperature", "total_energy", "momentum_x"]
        moving, turning, energy, momentum = history(sim, columns, 300, 100)
        bodies = sim.particles["unwrapped_position"].reshape(120, 3, -1)
    assert turning.mean() == pytest.approx(moving.mean(), rel=0.04)
    assert np.ptp(energy) < 1e-3 * energy.mean()
    assert abs(energy[-100:].mean() - energy[:100].mean()) < 2e-4 * energy.mean()
    assert abs(momentum).max() < 1e-3
    np.testing.assert_allclose([pdist(body) for body in bodies], [pdist(template["positions"])] * 120, atol=1e-8)


@pytest.mark.parametrize("thermostat", ["langevin", "bussi", "nose_hoover"])
@pytest.mark.parametrize("spheres", [False, True])
def test_a_thermostat_holds_bodies_and_free_particles_alike(device, thermostat, spheres):
    bath = {"method": thermostat, "temperature": 1.5, "tau": 0.2}
    scene = liquid(ROD, dynamics=VERLET | {"dt": 0.004, "thermostat": bath})
    scene["particles"].append({"random": 100, "temperature": 1})
    if spheres:
        scene["forces"] = [{"contact": "hooke", "stiffness": 500}]
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=1000)
        moving, turning = history(sim, ["translational_temperature", "rotational_temperature"], 500, 30)
    # A smooth sphere on the axis of a rod never turns it about that.
    assert (moving.mean() * 220 + turning.mean() * (120 if spheres else 80)) / (
        340 if spheres else 300
    ) == pytest.approx(1.5, rel=0.015)
    assert (spheres and thermostat != "langevin") or turning.mean() == pytest.approx(1.5, rel=0.03)


@pytest.mark.parametrize("method", ["verlet", "brownian"])
def test_an_ideal_gas_of_bodies_has_the_pressure_of_their_number(device, method):
    bath = {"method": "langevin", "temperature": 2, "tau": 0.1}
    dynamics = (
        VERLET | {"thermostat": bath}
        if method == "verlet"
        else {"method": method, "dt": 0.002, "temperature": 2, "drag": 1}
    )
    with carom.Simulation(liquid(forces=None, dynamics=dynamics), device) as sim:
        sim.advance(steps=500)
        assert history(sim, ["pressure"], 400, 50).mean() * 11**3 == pytest.approx(120 * 2, rel=0.02)


def test_a_barostat_gives_an_ideal_gas_of_bodies_its_volume(device):
    bath = {"method": "langevin", "temperature": 1, "tau": 1}
    dynamics = {"method": "verlet", "dt": 0.02, "thermostat": bath, "barostat": {"pressure": 0.005, "tau": 1}}
    with carom.Simulation(liquid(count=20, forces=None, dynamics=dynamics), device) as sim:
        sim.advance(steps=1000)
        assert history(sim, ["volume"], 1500, 50).mean() == pytest.approx(21 / 0.005, rel=0.025)


def test_the_virial_is_the_energys_derivative_as_the_centres_move_with_the_box(device):
    forces = [
        {"pair": "lj", "epsilon": 1, "sigma": 0.9, "cutoff": 2.5, "shift": "force"},
        {"pair": "coulomb", "strength": 2, "accuracy": 1e-6},
    ]
    with carom.Simulation(liquid(), device) as sim:
        bodies, masses = sim.particles["unwrapped_position"].reshape(120, 3, 3), sim.particles["mass"]
    centres = np.average(bodies, axis=1, weights=TRIANGLE["masses"])[:, None]
    bonds = np.arange(360).reshape(120, 3)[:, [0, 1, 0, 2]].reshape(-1, 2)

    def evaluate(stretch):
        positions = (bodies + centres * (stretch - 1)).reshape(-1, 3)
        source = {
            "positions": positions,
            "masses": masses,
            "charges": np.tile([1, -0.4, -0.6], 120),
            "bonds": bonds,
            "rigid": True,
        }
        return at_rest(device, {"size": (11 * stretch).tolist()}, source, forces)

    step = 2e-3
    expected = [(evaluate(1 - strain)[0] - evaluate(1 + strain)[0]) / (2 * step) for strain in step * np.eye(3)]
    np.testing.assert_allclose(evaluate(np.ones(3))[1][:3], expected, atol=0.2)
    assert np.abs(expected).min() > 20


def test_bodies_bounce_elastically_in_a_closed_box_and_press_on_its_faces(device):
    scene = liquid(forces=None, box={"size": [40] * 3, "periodic": False}, dynamics=VERLET | {"dt": 0.02})
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=10000)
        energy, moving, force = history(sim, ["total_energy", "translational_temperature", "x_max.force_x"], 100, 1000)
        assert abs(sim.particles["position"] - 20).max() < 19.51
    assert np.ptp(energy) < 1e-3 * energy.mean()
    assert force.mean() == pytest.approx(120 * moving.mean() / 38.2, rel=0.08)


def test_brownian_bodies_diffuse_with_the_drag_of_their_members(device):
    scene = liquid(
        ROD,
        4000,
        box={"size": [60] * 3},
        forces=None,
        dynamics={"method": "brownian", "dt": 0.002, "temperature": 1, "drag": 2},
    )
    with carom.Simulation(scene, device) as sim:
        before = sim.particles["unwrapped_position"].reshape(-1, 3, 3)
        sim.advance(steps=200)
        after = sim.particles["unwrapped_position"].reshape(-1, 3, 3)
    assert ((after - before)[:, 1] ** 2).sum(1).mean() == pytest.approx(6 * 0.4 / (3 * 2), rel=0.04)
    alignment = ((after[:, 2] - after[:, 0]) * (before[:, 2] - before[:, 0])).sum(1).mean() / 1.2**2
    assert alignment == pytest.approx(np.exp(-2 * 0.4 / (2 * 2 * 0.6**2)), abs=0.02)


def test_the_minimiser_parts_overlapping_bodies_and_keeps_their_shape(device):
    scene = liquid(dynamics={"method": "minimize", "tolerance": 1e-3}, run=[{"steps": 5000}])
    scene["particles"][0]["overlap"] = True
    with carom.Simulation(scene, device) as sim:
        assert sim.thermo["potential_energy"] > 1e4
        sim.run()
        assert sim.thermo["potential_energy"] < 1e-4
        bodies = sim.particles["unwrapped_position"].reshape(120, 3, 3)
    np.testing.assert_allclose([pdist(body) for body in bodies], [pdist(TRIANGLE["positions"])] * 120, atol=1e-8)


def test_a_clump_rolls_down_a_slope_with_the_inertia_of_its_solid(device):
    slope = 0.2
    scene = {
        "carom": 1,
        "box": {"size": [50, 8, 5], "periodic": [True, True, False]},
        "particles": [{"positions": [[5, 3.7, 0.4999], [5, 4.3, 0.4999]], "rigid": True}],
        "forces": [
            {"gravity": [np.sin(slope), 0, -np.cos(slope)]},
            {"contact": "hooke", "stiffness": 1e4, "restitution": 0.5, "friction": 0.8},
        ],
        "dynamics": {"method": "verlet", "dt": 5e-4},
        "run": [{"time": 5}],
    }
    with carom.Simulation(scene, device) as sim:
        sim.run()
        # Each half is a stack of disks, from the neck to a pole. These are their squared radii, over the sphere's.
        squares = 1 - np.linspace(-0.6, 1, 1000) ** 2
        inertia = np.trapezoid(squares**2) / (2 * np.trapezoid(squares))
        np.testing.assert_allclose(sim.particles["velocity"][:, 0], np.sin(slope) * 5 / (1 + inertia), rtol=2e-3)


@pytest.mark.long
def test_spce_water_has_its_density(device):
    count, step = 512, 2 * FEMTOSECOND
    bath = {"method": "bussi", "temperature": 300, "tau": 100 * step}
    scene = {
        "carom": 1,
        "box": {"size": [24.85] * 3},
        "types": WATER_TYPES,
        "particles": [{"molecules": count, "template": WATER, "rigid": True, "arrange": "lattice", "temperature": 300}],
        "forces": [OXYGENS | {"cutoff": 9, "tail": True}, {"pair": "coulomb", "strength": COULOMB_CONSTANT}],
        "dynamics": {
            "method": "verlet",
            "dt": step,
            "thermostat": bath,
            "barostat": {"pressure": BAR, "tau": 500 * step},
        },
        "run": [{"steps": 10**6}],
    }
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=10000)
        volume = history(sim, ["volume"], 1000, 80).mean()
    assert count * 18.0154 * 1.660539 / volume == pytest.approx(0.998, rel=0.005)
