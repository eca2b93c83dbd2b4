"""A simulation's arrays, by their names."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _frames
from ._dlpack import DTYPES, DeviceArray, borrow, on_host, shape_of
from ._handle import Handle
from ._library import encode, ffi, lib


class MissingArray(KeyError):
    """A KeyError would show its message in quotes."""

    def __str__(self) -> str:
        return str(self.args[0])


class Arrays(Mapping[str, NDArray[Any]]):
    """Reading a name gives a NumPy copy of its present values. Assigning to it changes the simulation."""

    __module__ = "carom"

    def __init__(self, handle: Handle, kind: int) -> None:
        self._handle = handle
        self._kind = kind

    def _names(self) -> list[str]:
        return self._handle.names(lib.carom_simulation_array_name, self._kind)

    def _key(self, name: str) -> bytes:
        if not isinstance(name, str):
            raise TypeError(f"arrays have names, and {name!r} is none; use one of {', '.join(self)}")
        return encode(name)

    def _shape(self, name: str) -> Any:
        tensor = ffi.new("carom_tensor *")
        self._handle.call(lib.carom_simulation_array_shape, self._kind, self._key(name), tensor, bad_input=MissingArray)
        return tensor

    def __getitem__(self, name: str) -> NDArray[Any]:
        with self._handle.turn():
            tensor = self._shape(name)
            array = np.empty(shape_of(tensor), DTYPES[tensor.type])
            tensor.data = ffi.cast("void *", array.ctypes.data)
            self._handle.call(lib.carom_simulation_read_array, self._kind, encode(name), tensor)
        return array

    def device(self, name: str) -> DeviceArray | NDArray[Any]:
        """A copy that stays on the simulation's device, for `from_dlpack`. On the CPU it is a NumPy array."""
        if self._handle.gpu is None:
            return self[name]
        with self._handle.turn():
            tensor = self._shape(name)
            array = DeviceArray(self._handle, tensor)
            self._handle.call(lib.carom_simulation_read_array, self._kind, encode(name), tensor)
        return array

    def __setitem__(self, name: str, values: object) -> None:
        with self._handle.turn():
            self._shape(name)
            tensor, _owner = borrow(values, name, self._handle)
            self._handle.call(lib.carom_simulation_write_array, self._kind, encode(name), tensor)

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"{name!r} is no attribute; assign an array by its name, as in [{name!r}] = values")
        super().__setattr__(name, value)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def __contains__(self, name: object) -> bool:
        return name in self._names()

    def __repr__(self) -> str:
        return f"<carom.{type(self).__name__}: {', '.join(self) if self._handle.is_open else 'closed'}>"


class Particles(Arrays):
    """Each array has a row for each particle, in the order of the scene's sources. The absorbed are left out."""

    __module__ = "carom"

    def __init__(self, handle: Handle) -> None:
        super().__init__(handle, lib.CAROM_PARTICLES)

    @property
    def count(self) -> int:
        return shape_of(self._shape("type"))[0] if self else 0

    @property
    def type_names(self) -> list[str]:
        """What the numbers of `type` stand for."""
        return self._handle.names(lib.carom_simulation_type_name)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .gsd, .xyz, .lammpstrj or .data file, and replaces any that is there."""
        self._handle.call(lib.carom_simulation_save_particles, encode(path))

    def to_gsd(self) -> Any:
        """A `gsd.hoomd.Frame`, as a trajectory would hold it."""
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := os.path.join(folder, "frame.gsd"))
            return _frames.read_gsd(path)

    def to_ase(self) -> Any:
        """An `ase.Atoms`, in the scene's units."""
        with self._handle.turn():
            return _frames.atoms_of(self, self.type_names, Arrays(self._handle, lib.CAROM_BOX))


class Fields(Arrays):
    """Each array is indexed [z, y, x], or in a plane [y, x]. A vector has one more axis, for its components.

    The name of a wave function gives and takes its two parts as one complex array.
    """

    __module__ = "carom"

    def __init__(self, handle: Handle) -> None:
        super().__init__(handle, lib.CAROM_FIELDS)

    def __getitem__(self, name: str) -> NDArray[Any]:
        with self._handle.turn():
            if f"{name}.imag" not in self:
                return super().__getitem__(name)
            return np.asarray(self[f"{name}.real"] + 1j * self[f"{name}.imag"])

    def __setitem__(self, name: str, values: object) -> None:
        with self._handle.turn():
            if f"{name}.imag" not in self:
                super().__setitem__(name, values)
                return
            array = on_host(values)
            if not np.isfinite(array).all():
                raise ValueError(f"the array for {name!r} holds NaN or an infinity; keep its numbers finite")
            self[f"{name}.real"], self[f"{name}.imag"] = array.real, array.imag

    def coordinates(self) -> tuple[NDArray[np.float64], ...]:
        """x, y and in three dimensions z of the cells' centres, each in the shape of a scalar field."""
        box = Arrays(self._handle, lib.CAROM_BOX)
        cells = shape_of(self._shape("solid"))
        along = [
            low + size * (np.arange(count) + 0.5) / count
            for low, size, count in zip(box["origin"][::-1], box["size"][::-1], cells, strict=True)
        ]
        return tuple(np.meshgrid(*along, indexing="ij"))[::-1]
