"""Carom: particles, fluids and ensembles, on a GPU or the CPU. docs/python.md is the guide."""

from pathlib import Path

from ._arrays import Arrays, Fields, Particles
from ._dlpack import DeviceArray
from ._errors import RunError, SceneError, SceneWarning
from ._forces import Force, State
from ._library import decode, lib
from ._results import Results, Table, load
from ._simulation import Simulation

__all__ = [
    "Arrays",
    "DeviceArray",
    "Fields",
    "Force",
    "Particles",
    "Results",
    "RunError",
    "SceneError",
    "SceneWarning",
    "Simulation",
    "State",
    "Table",
    "load",
    "scenes",
]

__version__ = decode(lib.carom_version())

scenes = Path(__file__).parent / "scenes"
"""The folder of the shipped scenes."""
