"""Making and running grids and photons."""

import csv

import numpy as np
from conftest import ROOT

import carom


def grid(device, size, cells, fields, run=1, *, periodic=True, origin=0, walls=None, parameters=None, **keys):
    """A number for `run` is the time of one stage."""
    scene = {
        "carom": 1,
        "box": {"size": size, "periodic": periodic, "origin": origin},
        "walls": walls,
        "parameters": parameters,
        "grid": {"cells": cells, "fields": fields} | keys,
        "run": run if isinstance(run, list) else [{"time": run}],
    }
    return carom.Simulation(scene, device)


def finished(sim):
    sim.run(progress=False)
    return sim


def order(errors):
    """From the first and the last of grids that are each twice as fine."""
    return np.log2(errors[0] / errors[-1]) / (len(errors) - 1)


def reference(name):
    with (ROOT / "tests/reference" / name).open() as file:
        return list(csv.DictReader(line for line in file if not line.startswith("#")))


def random_shape(rng, dimensions, size):
    """Of a width of some tenths of the size."""

    def point():
        return rng.uniform(0.2 * size, 0.8 * size, dimensions).tolist()

    def primitive():
        center, radius = np.array(point()), rng.uniform(0.08, 0.2) * size
        axis = rng.normal(size=dimensions).tolist()
        half = rng.uniform(0.05, 0.2, dimensions) * size
        turn = rng.uniform(0, 90) if dimensions == 2 else {"axis": axis, "angle": rng.uniform(0, 90)}
        return [
            {"sphere": {"center": center, "radius": radius}},
            {"block": {"min": center - half, "max": center + half}, "rotate": turn},
            {"capsule": {"from": center, "to": point(), "radius": radius / 2}},
            {"cone": {"center": center, "axis": axis, "radii": [radius, radius / 3], "length": 2 * radius}},
        ][rng.integers(4)]

    return {"union": [primitive() for _ in range(3)], "minus": [primitive()]}
