"""Frames of gsd and ASE. Neither is imported until it is needed."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def read_gsd(path: str) -> Any:
    import gsd.hoomd

    with gsd.hoomd.open(path) as trajectory:
        return trajectory[0]


def gsd_file_of(frame: Any) -> bytes:
    import gsd.hoomd

    with tempfile.TemporaryDirectory() as folder:
        with gsd.hoomd.open(path := os.path.join(folder, "frame.gsd"), "w") as trajectory:
            trajectory.append(frame)
        return Path(path).read_bytes()


def in_space(vectors: NDArray[Any]) -> NDArray[Any]:
    """With a last axis of three."""
    return np.pad(vectors, [(0, 0)] * (vectors.ndim - 1) + [(0, 3 - vectors.shape[-1])])


def atoms_of(particles: Mapping[str, NDArray[Any]], type_names: list[str], box: Mapping[str, NDArray[Any]]) -> Any:
    import ase
    import ase.data

    types, edges = particles["type"], box["edges"]
    cell = np.eye(3)
    cell[: len(edges)] = in_space(edges)
    atoms: Any = ase.Atoms(
        numbers=np.array([ase.data.atomic_numbers.get(name, 0) for name in type_names])[types],
        positions=in_space(particles["position"]),
        masses=particles["mass"],
        cell=cell,
        celldisp=in_space(box["origin"]),
        pbc=in_space(box["periodic"]),
        info={"Dimensions": len(edges)},
    )
    atoms.set_velocities(in_space(particles["velocity"]))
    atoms.new_array("species", np.array(type_names)[types])
    atoms.new_array("radius", particles["diameter"] / 2)
    crossings = (particles["unwrapped_position"] - particles["position"]) @ np.linalg.inv(edges)
    atoms.new_array("map_shift", in_space(np.rint(crossings).astype(int)))
    if (charges := particles["charge"]).any():
        atoms.set_initial_charges(charges)
    return atoms


def xyz_file_of(atoms: Any) -> bytes:
    """ASE's own writer keeps eight decimals, which is nothing of a length in metres."""

    def words(values: Any) -> str:
        return " ".join(map(str, np.ravel(values).tolist()))

    columns = {"pos": atoms.positions, "masses": atoms.get_masses()}
    if atoms.has("momenta"):
        columns["velo"] = atoms.get_velocities()
    columns |= {name: atoms.arrays[name] for name in ["radius", "initial_charges"] if atoms.has(name)}
    properties = "".join(f":{name}:R:{3 if values.ndim == 2 else 1}" for name, values in columns.items())
    images = atoms.arrays["map_shift"].tolist() if atoms.has("map_shift") else [[]] * len(atoms)
    properties += ":map_shift:I:3" * atoms.has("map_shift")
    heading = f"Properties=species:S:1{properties} Dimensions={atoms.info.get('Dimensions', 3)}"
    if atoms.cell.rank > 0:
        periodic = words(np.where(atoms.pbc, "T", "F"))
        heading += f' Lattice="{words(atoms.cell)}" Origin="{words(atoms.get_celldisp())}" pbc="{periodic}"'
    species = atoms.arrays["species"] if atoms.has("species") else atoms.get_chemical_symbols()
    table = np.column_stack(list(columns.values())).tolist()
    rows = (" ".join(map(str, [name, *row, *image])) for name, row, image in zip(species, table, images, strict=True))
    return "\n".join([str(len(atoms)), heading, *rows, ""]).encode()


def file_of(value: object) -> tuple[str, bytes] | None:
    """The ending and the content of a file that holds a frame; None for anything else."""
    kinds = {f"{kind.__module__}.{kind.__name__}" for kind in type(value).__mro__}
    if "gsd.hoomd.Frame" in kinds:
        return "gsd", gsd_file_of(value)
    if "ase.atoms.Atoms" in kinds:
        return "xyz", xyz_file_of(value)
    return None
