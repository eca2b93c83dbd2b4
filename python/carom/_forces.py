"""Forces that a Python function gives."""

import weakref
from collections.abc import Callable
from typing import Any

from ._arrays import Arrays, Particles
from ._dlpack import borrow
from ._handle import Handle
from ._library import ffi, lib


class State:
    """What a force's function may read. Its arrays are those of the present step, whenever they are read."""

    __module__ = "carom"

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self.particles = Particles(handle)
        self.pairs = Arrays(handle, lib.CAROM_PAIRS)
        self.box = Arrays(handle, lib.CAROM_BOX)

    @property
    def step(self) -> int:
        return int(self._handle.info().step)

    @property
    def time(self) -> float:
        return float(self._handle.info().time)


def total(energy: Any) -> float:
    return float(energy.sum() if hasattr(energy, "sum") else energy)


def give(handle: Handle, result: Any) -> None:
    is_listed = isinstance(result, list) and len(result) > 0 and getattr(result[0], "ndim", 0) == 2
    parts = result if isinstance(result, tuple) or is_listed else (result,)
    if not 1 <= len(parts) <= 3:
        raise TypeError(f"a force's function gave {len(parts)} things; give forces, and perhaps an energy and a virial")
    forces, energy, virial = (*parts, None, None)[:3]
    tensor, _owner = borrow(forces, "forces", handle)
    square, _square_owner = (ffi.NULL, None) if virial is None else borrow(virial, "virial", handle)
    handle.call(lib.carom_simulation_give_force, tensor, 0.0 if energy is None else total(energy), square)


class Force:
    """A function that has been added to a simulation."""

    __module__ = "carom"

    def __init__(self, handle: Handle, function: Callable[[State], object], cutoff: float, conserves: bool) -> None:
        # The handle keeps its forces, and should not wait for the collector of cycles. As it is dropped, its last
        # outputs use the forces that it has.
        self._handle = weak_handle = weakref.ref(handle)

        def call(*_arguments: object) -> int:
            present = weak_handle()
            if present is None:
                return int(lib.CAROM_FORCE_FAILED)
            give(present, function(State(present)))
            return int(lib.CAROM_OK)

        self._callback = handle.callback(
            "carom_status(carom_simulation *, void *, carom_error *)", call, lib.CAROM_FORCE_FAILED
        )
        self._context = ffi.new("char *")
        members = {"function": self._callback, "context": self._context}
        force = ffi.new("carom_force_callback *", members | {"cutoff": cutoff, "conserves_momentum": conserves})
        with handle.turn():
            # It is kept even if this raises, as a warning or Ctrl-C may do once the library has taken the function.
            handle.forces.append(self)
            handle.call(lib.carom_simulation_add_force, force)

    def remove(self) -> None:
        """Ends the force from the present step on."""
        handle = self._handle()
        if handle is not None:
            handle.call(lib.carom_simulation_remove_force, self._context)
            handle.forces.remove(self)
