"""Scenes from arrays, their forces as a run shows them, and a plain Ewald sum in double precision."""

import csv
import itertools
from pathlib import Path

import numpy as np
from scipy.special import erfc

import carom

AXES = ["xx", "yy", "zz", "xy", "xz", "yz"]
# Kelvin, Angstrom and atomic masses, in which a femtosecond is this long.
FEMTOSECOND = 1 / 1096.6875
COULOMB_CONSTANT = 167100.9566
BAR = 7.242971e-3
HALF_ANGLE = np.radians(109.47) / 2
WATER = {
    "types": ["O", "H", "H"],
    "positions": [[0, 0, 0], *([side * np.sin(HALF_ANGLE), np.cos(HALF_ANGLE), 0] for side in (-1, 1))],
    "bonds": [[0, 1], [0, 2]],
}
WATER_TYPES = {
    "O": {"mass": 15.9994, "charge": -0.8476, "diameter": 2.4},
    "H": {"mass": 1.008, "charge": 0.4238, "diameter": 0.8},
}
OXYGENS = {"pair": "lj", "between": ["O", "O"], "epsilon": 78.19743111, "sigma": 3.16555789}


def reference(name):
    with (Path(__file__).parents[1] / "reference" / name).open() as file:
        return list(csv.DictReader(line for line in file if not line.startswith("#")))


def edges_of(box):
    """A row for each."""
    x, y, z = box["size"]
    xy, xz, yz = box.get("tilt", [0, 0, 0])
    return np.array([[x, 0, 0], [xy * y, y, 0], [xz * z, yz * z, z]])


def at_rest(device, box, source, forces, **keys):
    """The energy, the virial and the forces. One step that is too short to move anything gives force times dt."""
    dt = 2.0**-30
    scene = {
        "carom": 1,
        "types": {"A": {"diameter": 0}},
        "box": box,
        "particles": [source],
        "forces": forces,
        "dynamics": {"method": "verlet", "dt": dt},
        "run": [{"steps": 1}],
    }
    with carom.Simulation(scene | keys, device) as sim:
        row = dict(sim.thermo)
        sim.advance(steps=1)
        momenta = sim.particles["velocity"] * sim.particles["mass"][:, None]
    return row["potential_energy"], np.array([row[f"pressure_{a}"] for a in AXES]) * row["volume"], momenta / dt


def history(sim, columns, rows, steps):
    """The columns after each of some advances."""
    table = []
    for _ in range(rows):
        sim.advance(steps=steps)
        table.append([sim.thermo[column] for column in columns])
    return np.array(table).T


def whole_numbers(reach):
    return np.array(list(itertools.product(*(range(-n, n + 1) for n in reach))))


def ewald(edges, positions, charges):
    """The energy and the forces in a periodic box, with a neutralising background. Both sums end at exp(-25)."""
    inverse, volume = np.linalg.inv(edges), abs(np.linalg.det(edges))
    widths = 1 / np.linalg.norm(inverse, axis=0)
    cutoff = 0.999 * widths.min()
    alpha = 5 / cutoff
    energy = -alpha / np.sqrt(np.pi) * (charges**2).sum() - np.pi * charges.sum() ** 2 / (2 * volume * alpha**2)
    forces = np.zeros_like(positions)
    fractions = (positions[:, None] - positions) @ inverse
    nearest, products = (fractions - np.rint(fractions)) @ edges, np.outer(charges, charges)
    for image in whole_numbers([1, 1, 1]) @ edges:
        d = nearest + image
        r = np.linalg.norm(d, axis=2)
        i, j = np.nonzero((r > 0) & (r < cutoff))
        d, r = d[i, j], r[i, j]
        screened = products[i, j] * erfc(alpha * r) / r
        energy += screened.sum() / 2
        push = (screened + products[i, j] * 2 * alpha / np.sqrt(np.pi) * np.exp(-((alpha * r) ** 2))) / r**2
        np.add.at(forces, i, d * push[:, None])
    reach = np.ceil(10 * alpha * np.linalg.norm(edges, axis=1) / (2 * np.pi)).astype(int)
    waves = 2 * np.pi * whole_numbers(reach) @ inverse.T
    waves = waves[len(waves) // 2 + 1 :]
    waves = waves[(waves**2).sum(1) < 100 * alpha**2]
    for k in np.array_split(waves, len(waves) // 2000 + 1):
        green = 4 * np.pi / volume * np.exp(-(k**2).sum(1) / (4 * alpha**2)) / (k**2).sum(1)
        phases = np.exp(1j * positions @ k.T)
        density = charges @ phases
        energy += (green * abs(density) ** 2).sum()
        forces += 2 * charges[:, None] * (((phases * density.conj()).imag * green) @ k)
    return energy, forces


def slab_ewald(edges, axis, positions, charges):
    """The same for neutral charges between two faces: with a wide gap, less the dipole's field (Yeh and Berkowitz)."""
    normal = np.cross(edges[axis - 2], edges[axis - 1])
    normal /= np.linalg.norm(normal)
    padded = edges.copy()
    padded[axis] = normal * (abs(edges[axis] @ normal) + 3 * np.linalg.norm(np.delete(edges, axis, 0), axis=1).max())
    energy, forces = ewald(padded, positions, charges)
    dipole, volume = charges @ positions @ normal, abs(np.linalg.det(padded))
    return energy + 2 * np.pi * dipole**2 / volume, forces - 4 * np.pi / volume * dipole * np.outer(charges, normal)


def all_pairs(positions, charges):
    d = positions[:, None] - positions
    r = np.linalg.norm(d, axis=2) + np.diag(np.full(len(charges), np.inf))
    energies = np.outer(charges, charges) / r
    return energies.sum() / 2, (d * (energies / r**2)[..., None]).sum(1)
