"""Small scenes for every engine, and a Lennard-Jones force for any library of arrays."""

import copy

import numpy as np

LJ = {"pair": "lj", "epsilon": 1, "sigma": 1, "cutoff": 2.5}
VERLET = {"method": "verlet", "dt": 0.005}
CHANNEL = {
    "box": {"size": [24, 12], "periodic": [True, False]},
    "fluid": {"spacing": 1, "kinematic_viscosity": 0.1, "dt": 1, "acceleration": [1e-4, 0]},
}
SCENES = {
    "liquid": {
        "particles": [{"lattice": "fcc", "cells": [4, 4, 4], "density": 0.8442, "temperature": 1.44}],
        "forces": [LJ],
        "dynamics": VERLET,
        "run": [{"steps": 60}, {"steps": 140}],
    },
    "grains": {
        "box": {"size": [8.008, 8], "periodic": [True, False]},
        "particles": [{"lattice": "hex", "spacing": 1.001, "temperature": 0.01}],
        "forces": [{"gravity": [0.3, -1]}, {"contact": "hooke", "stiffness": 2e3, "restitution": 0.5, "friction": 0.5}],
        "dynamics": {"method": "verlet", "dt": 0.001},
        "run": [{"steps": 200}],
    },
    "events": {
        "particles": [{"lattice": "fcc", "cells": [3, 3, 3], "packing": 0.3, "temperature": 1}],
        "dynamics": {"method": "events"},
        "run": [{"time": 2}, {"time": 2}],
    },
    "fluid": {
        "box": CHANNEL["box"],
        "fluid": CHANNEL["fluid"] | {"scalars": {"dye": {"diffusivity": 0.01, "initial": "x < 12"}}},
        "run": [{"steps": 200}],
    },
    "coupled": {
        "box": {"size": [12, 12, 12]},
        "fluid": {"spacing": 1, "kinematic_viscosity": 0.1, "dt": 1, "coupling": {"method": "point", "drag": 0.5}},
        "types": {"A": {"mass": 10}},
        "particles": [{"random": 20, "temperature": 0.01}],
        "dynamics": {"method": "verlet", "dt": 0.25},
        "run": [{"steps": 200}],
    },
    "ensemble": {
        "parameters": {"g": 1},
        "ensemble": {
            "rates": {"x": "v", "v": "-g*k*sin(x)"},
            "variables": {"x": 1, "v": 0},
            "vary": {"k": {"from": 1, "to": 2, "count": 300}},
        },
        "run": [{"time": 2}, {"time": 2}],
    },
}


def scene(name, **keys):
    return copy.deepcopy({"carom": 1} | SCENES[name] | keys)


def hash_of(sim):
    return sim.summary["state_hash"]


def everything(sim):
    return {
        (k, name): values
        for k, arrays in enumerate([sim.particles, sim.fields, sim.members, sim.box])
        for name, values in arrays.items()
    }


def assert_same(first, second):
    assert first.keys() == second.keys()
    for key, values in first.items():
        np.testing.assert_array_equal(values, second[key], err_msg=str(key))


def pair_terms(separation):
    """The force on the first of each pair, and the energy and the virial of all, which are listed twice."""
    square = (separation**2).sum(1)
    sixth = square**-3
    force = -(24 * sixth * (2 * sixth - 1) / square)[:, None] * separation
    return force, 2 * (sixth * (sixth - 1)).sum(), -(separation.T @ force) / 2


def lj_from_numpy(state):
    force, energy, virial = pair_terms(state.pairs["separation"])
    forces = np.zeros((state.particles.count, force.shape[1]))
    np.add.at(forces, state.pairs["i"], force)
    return forces, energy, virial
