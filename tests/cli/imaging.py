"""Images and polygons, and the cells that a scene makes solid."""

import xml.etree.ElementTree as ElementTree

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader


def fluid(size, wall, spacing=1, periodic="true", steps=0):
    """The keys of a scene with one wall, in which the fluid is set moving askew."""
    start = [0.02 * spacing, 0.007 * spacing, 0.003 * spacing][: len(size)]
    return {
        "box": f"{{size: {list(size)}, periodic: {periodic}}}",
        "walls": f"{{rock: {{{wall}}}}}",
        "fluid": f"{{spacing: {spacing}, kinematic_viscosity: {0.1 * spacing**2}, dt: 1, velocity: {start}}}",
        "dynamics": None,
        "run": f"[{{steps: {steps}}}]",
        "output": f"[{{fields: flow.pvd, every: {max(steps, 1)}}}]",
    }


def last_field(results, name):
    """Indexed [z, y, x], or [y, x]."""
    *_, entry = ElementTree.parse(results.folder / "flow.pvd").iter("DataSet")
    reader = vtkXMLImageDataReader()
    reader.SetFileName(str(results.folder / entry.get("file")))
    reader.Update()
    values = vtk_to_numpy(reader.GetOutput().GetCellData().GetArray(name))
    shape = [max(1, corners - 1) for corners in reader.GetOutput().GetDimensions()[::-1]]
    values = values.reshape(*shape, *values.shape[1:])
    return values[0] if shape[0] == 1 else values


def solid_cells(carom, size, wall, **options):
    return last_field(carom.run(**fluid(size, wall, **options)), "solid") == 1


def centres(size, spacing=1):
    """Of the cells, indexed as their fields are, and then by x, y and z."""
    along = [(np.arange(round(side / spacing)) + 0.5) * spacing for side in size[::-1]]
    return np.stack(np.meshgrid(*along, indexing="ij")[::-1], axis=-1)


def in_image(mask, points, spacing=1, origin=0):
    voxels = np.floor((points - origin) / spacing).astype(int)[..., ::-1]
    within = ((voxels >= 0) & (voxels < mask.shape)).all(axis=-1)
    return within & mask[tuple(np.moveaxis(voxels.clip(0, np.array(mask.shape) - 1), -1, 0))]


def as_blocks(mask):
    corners = np.argwhere(mask)[:, ::-1]
    return "union: [" + ", ".join(f"{{block: {{min: {c.tolist()}, max: {(c + 1).tolist()}}}}}" for c in corners) + "]"


def star(rng, corners, center, radius):
    """A polygon that is far from convex."""
    angles = 2 * np.pi * (np.arange(corners) + rng.uniform(0, 0.9, corners)) / corners
    return center + radius * rng.uniform(0.3, 1, (corners, 1)) * np.c_[np.cos(angles), np.sin(angles)]


def in_polygon(polygon, points):
    """By the angle that it sweeps out about each."""
    to_corners = polygon @ [1, 1j] - (points[..., :2] @ [1, 1j])[..., None]
    return abs(np.angle(np.roll(to_corners, -1, axis=-1) / to_corners).sum(axis=-1)) > np.pi


def from_outline(polygon, points):
    """The distance in x and y."""
    edges = np.roll(polygon, -1, axis=0) - polygon
    offsets = points[..., None, :2] - polygon
    along = ((offsets * edges).sum(axis=-1) / (edges**2).sum(axis=-1)).clip(0, 1)
    return np.linalg.norm(offsets - along[..., None] * edges, axis=-1).min(axis=-1)
