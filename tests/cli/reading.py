"""Reading what a run has written for ParaView, with VTK's own readers."""

from xml.etree import ElementTree

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader, vtkXMLPolyDataReader


def load(reader, path):
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def arrays(data):
    return {data.GetArrayName(k): vtk_to_numpy(data.GetArray(k)).astype(float) for k in range(data.GetNumberOfArrays())}


def listed(collection):
    """The files of a series, by their times."""
    entries = ElementTree.parse(collection).iter("DataSet")
    return [(float(entry.get("timestep")), collection.parent / entry.get("file")) for entry in entries]


def images(collection):
    return [(time, arrays(load(vtkXMLImageDataReader(), path).GetCellData())) for time, path in listed(collection)]


class Surface:
    def __init__(self, path):
        mesh = load(vtkXMLPolyDataReader(), path)
        cells = mesh.GetPolys() if mesh.GetNumberOfPolys() else mesh.GetLines()
        names = mesh.GetFieldData().GetAbstractArray("wall_names")
        values = arrays(mesh.GetPointData())
        self.time = mesh.GetFieldData().GetArray("TimeValue").GetValue(0)
        self.points = vtk_to_numpy(mesh.GetPoints().GetData())
        self.cells = vtk_to_numpy(cells.GetConnectivityArray()).reshape(cells.GetNumberOfCells(), -1)
        self.walls = np.array([names.GetValue(int(wall)) for wall in values["wall"]])
        self.pressure, self.normal = values["pressure"], values["normal"]
        self.shear, self.magnitude = values["shear_stress"], values["shear_stress.magnitude"]

    @property
    def vector_areas(self):
        corners = self.points[self.cells]
        if self.cells.shape[1] == 2:
            return np.cross([0, 0, 1], corners[:, 1] - corners[:, 0])
        return np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]) / 2

    @property
    def areas(self):
        return np.linalg.norm(self.vector_areas, axis=1)

    def forces(self):
        """Of the pressure, and of the shear."""
        pressure, shear = self.pressure[self.cells].mean(axis=1), self.shear[self.cells].mean(axis=1)
        return -pressure @ self.vector_areas, self.areas @ shear
