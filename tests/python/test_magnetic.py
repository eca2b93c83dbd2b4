"""Electric and magnetic fields, against exact fields and orbits."""

import numpy as np
import pytest
from molecular import history
from scipy.spatial.transform import Rotation

import carom

pytestmark = pytest.mark.filterwarnings("ignore::carom.SceneWarning")

BOX = {"size": [8, 8, 8], "origin": -4}
MU = 4e-7 * np.pi


def coil(current=1, permeability=1, **shape):
    return {"coil": shape | {"current": current, "permeability": permeability}}


def loop(center=(0, 0, 0), axis=(0, 0, 1), radius=1, **keys):
    return coil(loop={"center": list(center), "axis": list(axis), "radius": radius}, **keys)


def circle(count, radius=1):
    angles = 2 * np.pi * np.arange(count) / count
    return radius * np.c_[np.cos(angles), np.sin(angles), 0 * angles]


def probe(device, tmp_path, forces, points, **keys):
    scene = {
        "carom": 1,
        "box": BOX,
        "forces": forces,
        "run": [{"steps": 0}],
        "output": [{"probe": "b.csv", "points": np.asarray(points).tolist()}],
    }
    folder = tmp_path / str(len(list(tmp_path.iterdir())))
    with carom.Simulation(scene | keys, device, output=folder) as sim:
        sim.run()
    table = np.genfromtxt(folder / "b.csv", delimiter=",", names=True)
    return np.c_[table["magnetic_x"], table["magnetic_y"], table["magnetic_z"]][-len(points) :]


def biot_savart(wire, points):
    """By the midpoint rule, on a closed wire of many points."""
    steps = np.roll(wire, -1, 0) - wire
    r = points[:, None] - (wire + steps / 2)
    return (np.cross(steps, r) / np.linalg.norm(r, axis=2)[..., None] ** 3).sum(1) / (4 * np.pi)


@pytest.mark.parametrize("shape", ["loop", "points"])
def test_a_loop_has_its_field_on_its_axis(device, tmp_path, shape):
    z, keys = np.linspace(-4, 4, 33), {"current": 3e5, "permeability": MU}
    wire = loop(radius=0.7, **keys) if shape == "loop" else coil(points=circle(1000, 0.7), closed=True, **keys)
    field = probe(device, tmp_path, [wire], np.c_[0 * z, 0 * z, z])
    np.testing.assert_allclose(field[:, 2], MU * 3e5 * 0.49 / (2 * (0.49 + z**2) ** 1.5), rtol=2e-5)
    assert abs(field[:, :2]).max() < 1e-6 * field.max()


@pytest.mark.parametrize("seed", range(4))
def test_any_loop_has_the_field_of_its_integral_near_and_far(device, tmp_path, seed):
    rng = np.random.default_rng(seed)
    turn, radius, center = Rotation.random(random_state=seed), 10 ** rng.uniform(-2, 0.3), rng.uniform(-1, 1, 3)
    around = np.r_[circle(20, 1.05 * radius), [[1e-5 * radius, 0, radius]]]
    points = np.r_[rng.uniform(-4, 4, (50, 3)), turn.apply(around) + center]
    expected = biot_savart(turn.apply(circle(20000, radius)) + center, points)
    field = probe(device, tmp_path, [loop(center.tolist(), (3 * turn.apply([0, 0, 1])).tolist(), radius)], points)
    # Single precision places a point to 1e-7 of the box.
    allowed = 2e-6 + 3e-7 / np.linalg.norm(points[:, None] - turn.apply(circle(200, radius)) - center, axis=2).min(1)
    assert (np.linalg.norm(field - expected, axis=1) < allowed * np.linalg.norm(expected, axis=1)).all()


@pytest.mark.parametrize(("radius", "enclosed"), [(0.01, 2.5), (0.5, 2.5), (3.2, 0)])
@pytest.mark.parametrize("shape", ["loop", "square"])
def test_amperes_law_holds(device, tmp_path, shape, radius, enclosed):
    square = [[1, -1, 0], [1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]]
    wire = loop(current=2.5) if shape == "loop" else coil(2.5, points=square)
    spokes = circle(400, radius)[:, [1, 2, 0]]
    field = probe(device, tmp_path, [wire], spokes + [min(1, 4 - radius), 0, 0])
    assert (field * np.cross([0, 1, 0], spokes)).sum() * 2 * np.pi / 400 == pytest.approx(enclosed, abs=1e-4)


def test_a_long_wire_is_exact_close_by(device, tmp_path):
    distances = np.array([0.01, 0.1, 1, 0])
    field = probe(
        device, tmp_path, [coil(points=[[0, 0, -1e4], [0, 0, 1e4]], closed=False)], np.outer(distances, [1, 0, 0])
    )
    np.testing.assert_allclose(field[:, 1], [*(1 / (2 * np.pi * distances[:3])), 0], rtol=1e-5)


def test_the_map_adds_coils_and_formulas_at_the_present_time(device, tmp_path):
    forces = [loop(radius=3, current="1 + t"), {"magnetic": [0.5, 0, "t"]}, {"magnetic": ["y", "x", 0]}]
    scene = {"carom": 1, "box": BOX, "field_map": {"spacing": 2}, "forces": forces, "run": [{"time": 2}]}
    with carom.Simulation(scene, device) as sim:
        sim.run()
        field = sim.fields["magnetic"]
    centres = np.array(list(np.ndindex(4, 4, 4)))[:, ::-1] * 2.0 - 3
    expected = 3 * biot_savart(circle(5000, 3), centres) + [0.5, 0, 2] + centres[:, [1, 0, 2]] * [1, 1, 0]
    np.testing.assert_allclose(field.reshape(-1, 3), expected, atol=1e-5)
    np.testing.assert_allclose(probe(device, tmp_path, forces, centres, run=scene["run"]), expected, atol=1e-5)


def orbits(forces, positions, velocities, dt, **keys):
    source = {"positions": np.array(positions, float), "velocities": np.array(velocities, float)}
    return {
        "carom": 1,
        "box": BOX,
        "types": {"ion": {"charge": -3, "mass": 2, "diameter": 0}},
        "particles": [source],
        "forces": forces,
        "dynamics": {"method": "verlet", "dt": dt},
        "run": [{"steps": 10**7}],
    } | keys


@pytest.mark.parametrize("field", [[0, 0, 2], [0, 0, "2 + 0*x"]])
@pytest.mark.parametrize(("method", "dt"), [("verlet", 0.001), ("symplectic4", 0.01)])
def test_a_charge_gyrates_at_its_frequency(device, field, method, dt):
    scene = orbits([{"magnetic": field}], [[0, 0, 0]], [[1.5, 0, 0.2]], dt, dynamics={"method": method, "dt": dt})
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=round(5 / dt))
        np.testing.assert_allclose(
            sim.particles["position"][0], [0.5 * np.sin(15), 0.5 * (1 - np.cos(15)), 1], atol=2e-5
        )
        np.testing.assert_allclose(sim.particles["velocity"][0], [1.5 * np.cos(15), 1.5 * np.sin(15), 0.2], atol=5e-5)


def test_a_charge_in_a_plane_gyrates_too(device):
    scene = orbits([{"magnetic": 2}], [[0, 0]], [[1.5, 0]], 0.001, box={"size": [8, 8], "origin": -4})
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=5000)
        np.testing.assert_allclose(sim.particles["position"][0], [0.5 * np.sin(15), 0.5 * (1 - np.cos(15))], atol=2e-5)


@pytest.mark.parametrize("electric", [[0, 0.3, 0], [0, "0.3 + 0*x", 0]])
def test_charges_of_either_sign_drift_at_e_cross_b_even_with_a_long_step(device, electric):
    scene = orbits([{"magnetic": [0, 0, 2]}, {"electric": electric}], [[0, 0, 0]] * 2, [[0.1, 0.2, 0]] * 2, 0.15)
    scene["particles"][0]["charges"] = [-3, 1]
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=100000)
        np.testing.assert_allclose(sim.particles["unwrapped_position"] / 15000, [[0.15, 0, 0]] * 2, atol=5e-5)


def test_an_electric_field_does_the_work_that_its_energy_shows(device):
    with carom.Simulation(orbits([{"electric": [0.1, 0, 0]}], [[1, 0, 0]], [[0, 0, 0]], 0.01), device) as sim:
        sim.advance(steps=1000)
        assert sim.particles["velocity"][0, 0] == pytest.approx(-1.5, rel=1e-4)
        assert sim.thermo["total_energy"] == pytest.approx(0.3, abs=2e-4)


def test_a_mirror_holds_what_lies_outside_its_loss_cone_and_does_no_work(device):
    def on_axis(z):
        return sum(1 / (2 * (1 + (z - end) ** 2) ** 1.5) for end in (-1.5, 1.5))

    critical = np.arcsin(np.sqrt(on_axis(0) / on_axis(np.linspace(0, 2, 2001)).max()))
    pitches = critical + np.radians([-10, -1, 1, 10])
    coils = [loop((0, 0, z), current=100) for z in (-1.5, 1.5)]
    scene = orbits(coils, np.zeros((4, 3)), 0.2 * np.c_[np.sin(pitches), 0 * pitches, np.cos(pitches)], 0.004)
    with carom.Simulation(scene, device) as sim:
        furthest = np.zeros(4)
        for _ in range(100):
            sim.advance(steps=300)
            furthest = np.maximum(furthest, abs(sim.particles["position"][:, 2]))
        np.testing.assert_allclose(np.linalg.norm(sim.particles["velocity"], axis=1), 0.2, rtol=2e-5)
    assert list(furthest < 1.5) == [False, False, True, True]


@pytest.mark.parametrize("accuracy", [1e-3, 1e-5])
def test_a_table_of_the_field_is_as_accurate_as_asked_even_beside_the_wire(device, accuracy):
    rng, dt = np.random.default_rng(3), 1e-6
    turns = np.linspace(0, 8 * np.pi, 300)
    helix = np.c_[2 * np.cos(turns), 2 * np.sin(turns), turns / 5 - 2.5]
    positions, velocities = rng.uniform(-4, 4, (5000, 3)), np.eye(3)[rng.integers(0, 3, 5000)]

    def kicks(asked):
        with carom.Simulation(
            orbits([coil(points=helix, closed=True, accuracy=asked)], positions, velocities, dt), device
        ) as sim:
            sim.advance(steps=1)
            return sim.particles["velocity"] * (1 - velocities)

    exact, tabulated = kicks(0), kicks(accuracy)
    fine = np.concatenate(
        [np.linspace(a, b, 4, endpoint=False) for a, b in zip(helix, helix[1:], strict=False)]
        + [np.linspace(helix[-1], helix[0], 200, endpoint=False)]
    )
    errors = np.linalg.norm(tabulated - exact, axis=1) / (
        1.5 * dt * np.linalg.norm(biot_savart(fine, positions), axis=1)
    )
    assert errors.max() < accuracy
    assert (errors > 0).mean() > 0.3


def test_a_plasma_in_a_magnetic_field_keeps_its_energy(device):
    scene = {
        "carom": 1,
        "particles": [{"lattice": "bcc", "cells": [4, 4, 4], "density": 0.3, "charge": 1, "temperature": 0.1}],
        "forces": [{"pair": "coulomb", "strength": 1}, {"magnetic": [1, 2, "3 + sin(x)"]}],
        "dynamics": {"method": "verlet", "dt": 0.02},
        "run": [{"steps": 10**4}],
    }
    with carom.Simulation(scene, device) as sim:
        energy, kinetic = history(sim, ["total_energy", "kinetic_energy"], 30, 100)
    assert np.ptp(energy) < 2e-3 * kinetic.mean()
