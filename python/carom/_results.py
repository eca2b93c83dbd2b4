"""The folder that a run or a sweep has written."""

import csv
import itertools
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _scene
from ._arrays import MissingArray
from ._library import decode, lib

if TYPE_CHECKING:
    import pandas


class Table(dict[str, NDArray[Any]]):
    """Columns by their names."""

    __module__ = "carom"

    def __missing__(self, name: str) -> NDArray[Any]:
        raise MissingArray(f"there is no column {name!r}; use one of {', '.join(self)}")

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self)


def column_of(cells: list[str]) -> NDArray[Any]:
    try:
        return np.array([cell or "nan" for cell in cells], dtype=float)
    except ValueError:
        # Carom guards text from spreadsheets with a leading quote.
        return np.array([cell.removeprefix("'") for cell in cells])


class Results:
    """Each attribute reads its file anew, so a run that is going on can be followed."""

    __module__ = "carom"

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def table(self, name: str | os.PathLike[str]) -> Table:
        """Any CSV file of the folder, such as "rdf.csv" or "sweep.csv"."""
        with (self.folder / name).open(newline="", encoding="utf-8-sig") as file:
            names, *rows = filter(None, csv.reader(file))
        return Table({name: column_of([row[index] for row in rows]) for index, name in enumerate(names)})

    @property
    def thermo(self) -> Table:
        """The table of the scene's first `thermo` output."""
        with _scene.opened(self.folder / "scene.yaml", {}) as scene:
            for index in itertools.count():
                if name := lib.carom_scene_get(scene, f"output.{index}.thermo".encode()):
                    return self.table(decode(name))
                if not lib.carom_scene_get(scene, f"output.{index}".encode()):
                    break
        return self.table("thermo.csv")

    @property
    def summary(self) -> dict[str, Any]:
        """summary.json, which is there once the run has finished, been stopped or failed."""
        return dict(json.loads((self.folder / "summary.json").read_bytes()))

    def __repr__(self) -> str:
        return f"<carom.Results in {self.folder}>"


def load(folder: str | os.PathLike[str]) -> Results:
    """The results of a run or a sweep, whether Python or the program made them."""
    path = Path(folder).absolute()
    if not any((path / name).exists() for name in ["scene.yaml", "sweep.csv"]):
        raise FileNotFoundError(f"{folder} holds no results of Carom's; give the folder that was a run's `output`")
    return Results(path)
