"""The Coulomb force, against lattice sums, published values and a plain Ewald sum."""

import os
from pathlib import Path

import numpy as np
import pytest
from molecular import (
    COULOMB_CONSTANT,
    OXYGENS,
    WATER_TYPES,
    all_pairs,
    at_rest,
    edges_of,
    ewald,
    history,
    reference,
    slab_ewald,
)
from scipy.spatial import cKDTree

import carom

pytestmark = pytest.mark.filterwarnings("ignore::carom.SceneWarning")

FCC = np.array([[0, 0, 0], [0, 0.5, 0.5], [0.5, 0, 0.5], [0.5, 0.5, 0]])
ORIGIN = np.zeros((1, 3))
# Sites and their charge; and for a salt, the nearest distance and the formula units in a cell.
CRYSTALS = {
    "NaCl": ([(FCC, 1), (FCC + [0.5, 0, 0], -1)], 0.5, 4),
    "CsCl": ([(ORIGIN, 1), (ORIGIN + 0.5, -1)], 3**0.5 / 2, 1),
    "zincblende": ([(FCC, 2), (FCC + 0.25, -2)], 3**0.5 / 4, 4),
    "fluorite": ([(FCC, 2), (FCC + 0.25, -1), (FCC + 0.75, -1)], 3**0.5 / 4, 4),
    "sc": ([(ORIGIN, 1)],),
    "bcc": ([(ORIGIN, 1), (ORIGIN + 0.5, 1)],),
    "fcc": ([(FCC, 1)],),
    "cube": ([(ORIGIN, 1)],),
}


def coulomb(accuracy=1e-4, **keys):
    return {"pair": "coulomb", "strength": 1, "accuracy": accuracy} | keys


def charged(device, box, positions, charges, accuracy):
    return at_rest(device, box, {"positions": positions, "charges": charges}, [coulomb(accuracy)])


@pytest.mark.parametrize("cells", [1, 4])
@pytest.mark.parametrize("row", reference("madelung.csv"), ids=lambda row: row["lattice"])
def test_a_crystal_has_its_madelung_energy(device, row, cells):
    sites, *salt = CRYSTALS[row["lattice"]]
    cells = 1 if row["kind"] == "self" else cells
    corners = np.array(list(np.ndindex(cells, cells, cells)))
    positions = np.concatenate([(corners[:, None] + basis).reshape(-1, 3) for basis, _ in sites]) + 0.123
    charges = np.concatenate([np.full(len(basis) * cells**3, float(charge)) for basis, charge in sites])
    energy = charged(device, {"size": [cells] * 3}, positions, charges, 1e-6)[0]
    if salt:
        unit = abs(sites[0][1] * sites[1][1]) / salt[0] * salt[1] * cells**3
    else:
        unit = 0.5 if row["kind"] == "self" else len(charges) * (4 * np.pi * len(charges) / (3 * cells**3)) ** (1 / 3)
    assert -energy / unit == pytest.approx(float(row["M"]), rel=1e-5)


def random_system(kind, seed, periodic=True):
    """No two charges are so close that rounding their force would matter."""
    rng = np.random.default_rng([seed, len(kind)])
    count = 2 * int(rng.integers(100, 250))
    scale = 10 ** rng.uniform(-2, 2)
    box = {"size": (scale * rng.uniform(6, 9, 3)).tolist(), "periodic": periodic}
    if seed % 2:
        box["tilt"] = rng.uniform(-0.4, 0.4, 3).tolist()
    fractions = rng.uniform(0.02, 0.98, (count, 3))
    charges = rng.uniform(0.3, 2, count // 2).repeat(2) * np.tile([1, -1], count // 2)
    if kind in ("clustered", "like clusters"):
        cluster = rng.integers(0, 4, count) if kind == "clustered" else (charges > 0).astype(int)
        fractions = (rng.uniform(0.3, 0.7, (4, 3))[cluster] + rng.normal(0, 0.07, (count, 3))).clip(0.01, 0.99)
    if kind == "layered":
        fractions[:, 2] = np.where(charges > 0, 0.3, 0.6) + rng.normal(0, 0.01, count)
    if kind == "mostly neutral":
        charges[20:] = 0
    if kind == "colloids":
        charges = np.where(np.arange(count) < 2, 1 - count / 2, 1.0)
    if kind == "net charge":
        charges = abs(charges)
    positions = fractions @ edges_of(box)
    close = cKDTree(positions).query_pairs(0.25 * scale, output_type="ndarray").max(1) // 2
    kept = ~np.isin(np.arange(count) // 2, close) | (kind == "colloids")
    return box, positions[kept], charges[kept] * 10 ** rng.uniform(-2, 2)


def relative_error(forces, expected, box, charges):
    spacing = (np.prod(box["size"]) / len(charges)) ** (1 / len(box["size"]))
    return np.sqrt(((forces - expected) ** 2).sum(1).mean()) * spacing**2 / (charges**2).mean()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "kind", ["uniform", "clustered", "like clusters", "layered", "mostly neutral", "colloids", "net charge"]
)
def test_the_forces_are_as_accurate_as_asked(device, kind, seed):
    box, positions, charges = random_system(kind, seed)
    energy, forces = ewald(edges_of(box), positions, charges)
    for accuracy in [1e-3, 1e-4, 1e-5]:
        got = charged(device, box, positions, charges, accuracy)
        assert relative_error(got[2], forces, box, charges) <= 2 * accuracy
        scale = (charges**2).sum() * (len(charges) / np.prod(box["size"])) ** (1 / 3)
        assert got[0] == pytest.approx(energy, abs=3 * accuracy * scale)
        assert abs(got[2].sum(0)).max() <= 1e-6 * abs(forces).sum()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["uniform", "layered"])
def test_a_slab_feels_no_image_across_its_faces(device, kind, seed):
    axis = (seed + 2) % 3
    box, positions, charges = random_system(kind, seed, [k != axis for k in range(3)])
    energy, forces = slab_ewald(edges_of(box), axis, positions, charges)
    for accuracy in [1e-3, 1e-5]:
        got = charged(device, box, positions, charges, accuracy)
        assert relative_error(got[2], forces, box, charges) <= 2 * accuracy
        assert got[0] == pytest.approx(energy, rel=10 * accuracy)


def test_charges_in_a_plane_are_a_slab_with_no_thickness(device):
    rng = np.random.default_rng(5)
    box, charges = {"size": [9e-9, 7e-9]}, np.tile([1.0, -1.0], 30)
    positions = (np.array(list(np.ndindex(10, 6))) + rng.uniform(0, 0.6, (60, 2))) / [10, 6] * box["size"]
    energy, forces = slab_ewald(np.diag([*box["size"], 1e-9]), 2, np.c_[positions, np.zeros(60)], charges)
    source = {"positions": positions, "charges": charges * 1e-14}
    got = at_rest(device, box, source, [coulomb(1e-5)])
    assert relative_error(got[2] * 1e28, forces[:, :2], box, charges) <= 2e-5
    assert got[0] * 1e28 == pytest.approx(energy, rel=1e-4)


@pytest.mark.parametrize("seed", range(2))
def test_a_closed_box_sums_all_pairs(device, seed):
    box, positions, charges = random_system("net charge", seed, False)
    energy, forces = all_pairs(positions, charges)
    got = charged(device, box, positions, charges, 1e-3)
    assert got[0] == pytest.approx(energy, rel=1e-6)
    np.testing.assert_allclose(got[2], forces, atol=2e-6 * abs(forces).max())
    np.testing.assert_allclose(
        got[1], (positions.T @ forces)[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]], atol=1e-6 * energy
    )


@pytest.mark.parametrize(("kind", "closed"), [("uniform", None), ("net charge", None), ("layered", 2), ("uniform", 0)])
def test_the_virial_is_the_energys_derivative_by_strain(device, kind, closed):
    box, positions, charges = random_system(kind, 1, [k != closed for k in range(3)])
    edges, step = edges_of(box), 1e-5

    def energy_at(strain):
        factor = np.eye(3) + strain
        if closed is None:
            return ewald(edges @ factor, positions @ factor, charges)[0]
        return slab_ewald(edges @ factor, closed, positions @ factor, charges)[0]

    strains = [step * np.outer(np.eye(3)[a], np.eye(3)[b]) for a, b in [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]]
    expected = np.array([(energy_at(-strain) - energy_at(strain)) / (2 * step) for strain in strains])
    np.testing.assert_allclose(
        charged(device, box, positions, charges, 1e-6)[1], expected, atol=3e-5 * abs(expected).max()
    )


@pytest.mark.parametrize("periodic", [True, False])
def test_excluded_pairs_lose_their_whole_force_however_close_or_far(device, periodic):
    box, positions, charges = random_system("uniform", 2, periodic)
    side = min(box["size"])
    positions[0] = side * 0.5
    positions[1], positions[2] = positions[0] + side * np.array([[1e-2, 0, 0], [0, 0.45, 0]])
    source = {"positions": positions, "charges": charges, "bonds": [[0, 1], [0, 2]]}
    energy, forces = ewald(edges_of(box), positions, charges) if periodic else all_pairs(positions, charges)
    for pair in source["bonds"]:
        own, pushes = all_pairs(positions[pair], charges[pair])
        energy, forces[pair] = energy - own, forces[pair] - pushes
    got = at_rest(device, box, source, [coulomb(1e-5, exclude=["bonds"])])
    assert relative_error(got[2], forces, box, charges) <= 2e-5
    assert got[0] == pytest.approx(energy, rel=1e-4)


@pytest.mark.skipif("CAROM_NIST_DIR" not in os.environ, reason="NIST's configurations are not ours to ship")
@pytest.mark.parametrize("rigid", [False, True])
@pytest.mark.parametrize("row", reference("nist-spce-energies.csv"), ids=lambda row: row["config"])
def test_nists_water_has_its_converged_energy(device, row, rigid):
    path = Path(os.environ["CAROM_NIST_DIR"]) / f"nist-spce-{row['config']}.xyz"
    positions = np.loadtxt(path, skiprows=2, usecols=(1, 2, 3))
    oxygens = np.arange(0, len(positions), 3)
    source = {
        "positions": positions,
        "types": np.tile([0, 1, 1], len(oxygens)),
        "bonds": np.r_[np.c_[oxygens, oxygens + 1], np.c_[oxygens, oxygens + 2]],
        "angles": np.c_[oxygens + 1, oxygens, oxygens + 2],
        "rigid": rigid,
    }
    box, between = {"size": [float(row["L"])] * 3}, {} if rigid else {"exclude": ["bonds", "angles"]}
    forces = [{"pair": "coulomb", "strength": COULOMB_CONSTANT} | between, OXYGENS | {"cutoff": 10}]
    energy = at_rest(device, box, source, forces, types=WATER_TYPES)[0]
    assert energy - float(row["disp"]) == pytest.approx(float(row["coulomb_converged"]), rel=1e-4)


def salt(**keys):
    return {
        "carom": 1,
        "types": {"plus": {"charge": 1}, "minus": {"charge": -1, "mass": 1.5}},
        "particles": [
            {"lattice": "sc", "cells": [8, 8, 8], "density": 0.6, "type": {"plus": 1, "minus": 1}, "temperature": 1}
        ],
        "forces": [{"pair": "wca", "epsilon": 1, "sigma": 1}, coulomb(strength=5)],
        "dynamics": {"method": "verlet", "dt": 0.002},
        "run": [{"steps": 100000}],
    } | keys


@pytest.mark.parametrize("periodic", [True, [True, True, False], False])
def test_a_salt_keeps_its_energy_and_its_momentum(device, periodic):
    with carom.Simulation(salt(box={"periodic": periodic}), device) as sim:
        energy, kinetic, momentum = history(sim, ["total_energy", "kinetic_energy", "momentum_x"], 20, 100)
    # That of velocity Verlet at this step, with WCA alone.
    assert np.ptp(energy) < 5e-4 * kinetic.mean()
    assert periodic is False or abs(momentum).max() < 1e-3


def test_the_accuracy_holds_after_the_box_has_shrunk(device):
    dynamics = {
        "method": "verlet",
        "dt": 0.002,
        "scale_box": "1 - 0.3*t",
        "thermostat": {"method": "langevin", "temperature": 1, "tau": 0.1},
    }
    scene = salt(
        dynamics=dynamics,
        forces=[coulomb(1e-5), {"pair": "dpd", "a": 0, "gamma": 0, "temperature": 0, "cutoff": 1}],
        types={"plus": {"charge": 1}, "minus": {"charge": 2}},
        run=[{"steps": 1000}],
    )
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=1000)
        expected = ewald(np.diag(sim.box["size"]), sim.particles["position"], sim.particles["charge"])[0]
        assert sim.thermo["potential_energy"] == pytest.approx(expected, rel=2e-5)


def test_a_barostat_holds_a_salt_at_its_pressure(device):
    bath = {"method": "bussi", "temperature": 1.5, "tau": 0.2}
    dynamics = {"method": "verlet", "dt": 0.005, "thermostat": bath, "barostat": {"pressure": 4, "tau": 1}}
    with carom.Simulation(salt(dynamics=dynamics), device) as sim:
        sim.advance(steps=1500)
        assert history(sim, ["pressure"], 300, 10).mean() == pytest.approx(4, abs=0.06)


@pytest.mark.slow
@pytest.mark.parametrize(
    "row",
    [
        pytest.param(row, marks=[] if row["Gamma"] == "40" else pytest.mark.long)
        for row in reference("one-component-plasma.csv")
    ],
    ids=lambda row: row["Gamma"],
)
def test_the_one_component_plasma_has_its_energy(device, row):
    """In units of the Wigner-Seitz radius, with a plasma frequency of sqrt(3). It starts molten."""
    gamma, count = float(row["Gamma"]), 1000
    rows, dt = (3000, 0.01) if gamma < 3 else (1000, 0.04) if gamma < 20 else (200, 0.1)
    bath = {"method": "langevin", "temperature": 1 / gamma, "tau": 2}
    scene = {
        "carom": 1,
        "box": {"size": [(4 * np.pi * count / 3) ** (1 / 3)] * 3},
        "particles": [{"random": count, "charge": 1, "diameter": 1, "temperature": 1 / gamma}],
        "forces": [coulomb()],
        "dynamics": {"method": "verlet", "dt": dt, "thermostat": bath},
        "run": [{"steps": 10**6}],
    }
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=int(40 / dt))
        energy = history(sim, ["potential_energy"], rows, 20).mean()
    assert energy * gamma / count == pytest.approx(float(row["u"]), rel=0.003)


def test_a_heap_of_weak_charges_feels_the_others_and_repeats(device):
    """On a GPU the heap overflows its bins."""
    rng = np.random.default_rng(1)
    box, heap = {"size": [40.0] * 3, "periodic": True}, 3000
    positions = np.concatenate([rng.uniform(20, 20.2, (heap, 3)), rng.uniform(0, 40, (9000, 3))])
    charges = np.tile([1.0, -1], len(positions) // 2) * np.where(np.arange(len(positions)) < heap, 2**-20, 1)
    coarse, again, fine = (charged(device, box, positions, charges, accuracy)[2] for accuracy in [1e-3, 1e-3, 1e-5])
    assert np.array_equal(coarse, again)
    assert np.linalg.norm((coarse - fine)[:heap]) < 0.01 * np.linalg.norm(fine[:heap])
