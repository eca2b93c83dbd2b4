"""Small runs of every kind, and direct sums over their frames, for the tests of what is measured on the device."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import factorial, lpmv

FCC = "lattice: fcc, cells: [4, 4, 4], temperature: 2, type: {A: 3, B: 1}"
LJ = "[{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5}]"
TYPES = "{A: {}, B: {mass: 2}}"
RUNS = {
    "tilted": {"box": "{tilt: [0.3, -0.15, 0.2]}", "particles": f"[{{{FCC}, density: 0.5}}]", "forces": LJ},
    "events": {"particles": f"[{{{FCC}, packing: 0.3}}]", "dynamics": "{method: events}"},
    "flat": {
        "box": "{size: [20, 18], tilt: [0.25]}",
        "particles": "[{random: 160, temperature: 2, type: {A: 3, B: 1}}]",
        "forces": LJ,
    },
    "slit": {
        "box": "{size: [8, 7, 9], periodic: [true, false, true]}",
        "particles": "[{random: 200, temperature: 2, type: {A: 3, B: 1}}]",
        "forces": LJ,
    },
    "breathing": {
        "particles": f"[{{{FCC}, density: 0.6}}]",
        "forces": LJ,
        "dynamics": "{method: verlet, dt: 0.005, thermostat: {method: nose_hoover, temperature: 2, tau: 0.5},"
        " barostat: {pressure: 3, tau: 1}}",
    },
}


def run(carom, name, outputs, samples=5, interval=0.1, trajectory="trajectory: out.xyz", **keys):
    entries = ", ".join(f"{{{output}, interval: {interval}}}" for output in [trajectory, *outputs])
    scene = {"types": TYPES, "run": f"[{{time: {interval}*{samples - 1}}}]", "output": f"[{entries}]"}
    results = carom.run(**scene | RUNS[name] | keys)
    frames = results.frames()
    assert len(frames) == samples
    return results, frames, frames[0].get_masses() == 2


def unwrapped(frame):
    return frame.positions + frame.arrays["map_shift"] @ frame.cell[:]


def separations(frame):
    """From each particle to the nearest image of each other, for those under half the box's width."""
    scaled = frame.get_scaled_positions(wrap=False)
    apart = scaled - scaled[:, None]
    return (apart - apart.round() * frame.pbc) @ frame.cell[:]


def distances(frame):
    return np.linalg.norm(separations(frame), axis=2) + np.diag(np.full(len(frame), np.inf))


def nearest(frame, count):
    """Which particles are among the nearest of each."""
    return distances(frame).argsort(axis=1).argsort(axis=1) < count


def harmonics(frame, are_neighbours, degree):
    """For each particle, the mean over its bonds, scaled so that the length of a row is q_l or psi_l."""
    first, second = np.nonzero(are_neighbours)
    x, y, z = separations(frame)[first, second].T
    azimuth = np.arctan2(y, x)[:, None]
    if frame.info.get("Dimensions") == 2:
        terms = np.exp(1j * degree * azimuth)
    else:
        polar, m = np.arctan2(np.hypot(x, y), z)[:, None], np.arange(degree + 1)
        scale = np.sqrt(factorial(degree - m) / factorial(degree + m))
        terms = scale * lpmv(m, degree, np.cos(polar)) * np.exp(1j * m * azimuth)
        terms = np.hstack([((-1) ** m * terms.conj())[:, :0:-1], terms])
    sums = np.zeros((len(frame), terms.shape[1]), complex)
    np.add.at(sums, first, terms)
    return sums / np.maximum(1, are_neighbours.sum(axis=1))[:, None]


def third_invariant(rows):
    """The normalised w_l, from the integral of the cube of the harmonics' sum, which needs no table of 3j symbols."""
    degree = rows.shape[1] // 2
    z, weights = np.polynomial.legendre.leggauss(2 * degree)
    azimuth, m = np.linspace(0, 2 * np.pi, 4 * degree, endpoint=False), np.arange(degree + 1)[:, None]
    polar = np.where(m > 0, 2, 1) * np.sqrt(factorial(degree - m) / factorial(degree + m)) * lpmv(m, degree, z)
    shapes = np.einsum("pm,mz,ma->pza", rows[:, degree:].conj(), polar, np.exp(1j * m * azimuth), optimize=True).real
    # By Gaunt's formula the mean cube is the sum that is wanted, times the 3j symbol whose m are all 0.
    symbol = (-1) ** (degree // 2) * np.sqrt(weights @ lpmv(0, degree, z) ** 3 / 2)
    lengths = np.linalg.norm(rows, axis=1)
    return (shapes**3).mean(axis=2) @ weights / 2 / symbol / np.where(lengths > 0, lengths, 1) ** 3


def overlaps(frame):
    return frame.arrays["radius"] + frame.arrays["radius"][:, None] - distances(frame)


def cluster_labels(are_linked):
    return connected_components(are_linked, directed=False)[1]
