"""Pictures from the front, in which a length of 1 is 20 pixels and the point 0 is in the middle."""

import numpy as np

import carom

WIDTH, HEIGHT, SCALE = 240, 200, 20
FLAT = {"center": [0, 0], "height": 10}
FRONT = {"center": [0, 0, 0], "height": 10, "azimuth": 0, "elevation": 0, "projection": "orthographic"}
RIGHT, UP = np.meshgrid((np.arange(WIDTH) + 0.5 - WIDTH / 2) / SCALE, (HEIGHT / 2 - np.arange(HEIGHT) - 0.5) / SCALE)


def simulate(device, dimensions=3, side=14, periodic=True, **keys):
    """With the usual side, the box's edges lie outside the picture."""
    box = {"size": [side] * dimensions, "origin": -side / 2, "periodic": periodic}
    view = {"camera": FRONT if dimensions == 3 else FLAT, "labels": False}
    if "particles" in keys:
        keys = {"dynamics": {"method": "verlet", "dt": 0.001}} | keys
    return carom.Simulation({"carom": 1, "box": box, "run": [{"time": 1}], "view": view} | keys, device=device)


def still_fields(spacing=0.25, **initial):
    return {"spacing": spacing, "dt": 1, "fields": {name: {"initial": u, "rate": 0} for name, u in initial.items()}}


def draw(simulation, **view):
    return np.asarray(simulation.image((WIDTH, HEIGHT), **view), float)


def cover(simulation, **view):
    """What a picture on black lacks of the same on white is the background's share of each pixel."""
    white, black = (draw(simulation, **view, background=color) for color in ("white", "black"))
    return 1 - (white - black).mean(axis=2) / 255


def at(pixels, right, up):
    return pixels[int(HEIGHT / 2 - up * SCALE), int(WIDTH / 2 + right * SCALE)]


def value_at(simulation, places, low, high, **view):
    """Of a plane or a disk, whose colours no light changes."""
    pixels = draw(simulation, **view, colormap="gray", range=[low, high])
    return [low + (high - low) * at(pixels, *place)[0] / 255 for place in places]


def circle_of(weights):
    """Its centre, and its radius in pixels."""
    return (weights * RIGHT).sum() / weights.sum(), (weights * UP).sum() / weights.sum(), (weights.sum() / np.pi) ** 0.5
