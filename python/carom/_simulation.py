"""A scene that is being run."""

import json
import math
import operator
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from . import _scene
from ._arrays import Arrays, Fields, MissingArray, Particles
from ._errors import RunError, SceneError
from ._forces import Force, State
from ._handle import OPEN, Handle, warn
from ._library import decode, encode, ffi, lib
from ._progress import Progress

if TYPE_CHECKING:
    from PIL.Image import Image

ENDLESS = 2**63 - 1


class Row(dict[str, float]):
    def __missing__(self, name: str) -> float:
        raise MissingArray(f"there is no thermo column {name!r}; use one of {', '.join(self)}")


class Simulation:
    """A scene on a device. It can be advanced, read and changed, and is closed by `with`, or when it is dropped.

    scene: the path of a scene file, or a dict of the same keys, which may hold arrays.
    device: "auto", "cpu", "gpu" or "gpu:N".
    set: parameters and paths to change first, such as {"cells": 10, "dynamics.dt": 0.002}.
    output: the folder for the scene's outputs, its summary and its checkpoints. Without one, no file is written.
    resume, overwrite: go on from that folder's checkpoint, or replace its results.
    checkpoints: False keeps none but those that the scene names.
    threads: of the CPU. By default, one for each processor.
    """

    __module__ = "carom"
    __slots__ = ("__weakref__", "_columns", "_handle")

    def __init__(
        self,
        scene: _scene.Scene,
        device: str = "auto",
        set: Mapping[str, object] | None = None,
        output: str | os.PathLike[str] | None = None,
        *,
        resume: bool = False,
        overwrite: bool = False,
        checkpoints: bool = True,
        threads: int | None = None,
    ) -> None:
        folder = None if output is None else os.path.realpath(output)
        # A notebook's cell that is run again still holds its last simulation, and that the folder.
        for earlier in list(OPEN) if folder and (resume or overwrite) else []:
            if earlier.folder == folder:
                earlier.close_if_idle()
        texts = {key: ffi.new("char[]", encode(text)) for key, text in [("device", device), ("folder", folder)] if text}
        flags = {"resumes": resume, "overwrites": overwrite, "skips_checkpoints": not checkpoints, "resumes_forces": 1}
        options = ffi.new("carom_options *", texts | flags | {"threads": threads or 0})
        self._handle = Handle()
        with _scene.opened(scene, set or {}) as pointer:
            self._handle.open(pointer, options)
        self._columns = self._handle.names(lib.carom_simulation_column)

    def _advance(self, steps: int | None, duration: float | None, shows_progress: bool) -> None:
        handle = self._handle
        progress = Progress(handle.info(), steps, duration)

        # Each call also lets Python handle a Ctrl-C, whose exception interrupts the run between two steps.
        def watch(_simulation: object, _context: object) -> int:
            if shows_progress:
                progress.show(handle.info())
            return 0

        limits = ENDLESS if steps is None else min(steps, ENDLESS), math.inf if duration is None else duration
        try:
            watcher = handle.callback("carom_watcher", watch, 1)
            handle.call(lib.carom_simulation_advance_watched, *limits, watcher, ffi.NULL)
        finally:
            progress.close()

    def advance(self, steps: int | None = None, *, time: float | None = None, progress: bool = True) -> None:
        """Goes on through the scene's stages, by so many steps or so much simulated time, or until they end.

        Under `events` a step is a hundredth of the stage. A call that takes over a second shows its `progress`.
        """
        if (steps is None) == (time is None):
            raise TypeError("give either `steps` or `time`; run() goes to the end")
        if isinstance(steps, float) and steps.is_integer():
            steps = int(steps)
        steps = None if steps is None else operator.index(steps)
        with self._handle.turn():
            start = self._handle.info()
            if (start.has_finished or start.was_stopped) and (steps or time):
                raise RunError(f"the run has ended, at time {start.time:g}; give the scene's `run` a longer stage")
            self._advance(steps, time, progress)
            end = self._handle.info()
        taken, passed = end.step - start.step, end.time - start.time
        # Stages and earlier calls were rounded to whole steps too.
        rounding = passed / taken if taken else 1e-9 * end.time
        if end.has_finished and (0 < taken < steps if steps else passed + rounding < (time or 0)):
            warn(f"the scene's `run` has ended first, at time {end.time:g}; to go further, give it a longer stage")

    def run(self, *, progress: bool = True) -> None:
        """Goes to the end of the last stage. After Ctrl-C it can be called again."""
        self._advance(None, None, progress)

    def stop(self) -> None:
        """Ends the run where it is, with its closing outputs, checkpoint and summary. It can still be read."""
        self._handle.call(lib.carom_simulation_stop, bad_input=RunError)

    def close(self) -> None:
        """Stops a run that has an `output`, and frees its memory."""
        self._handle.close()

    def __enter__(self) -> "Simulation":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    @property
    def step(self) -> int:
        return int(self._handle.info().step)

    @property
    def time(self) -> float:
        return float(self._handle.info().time)

    @property
    def stage(self) -> str:
        """The name of the one that the next step belongs to."""
        with self._handle.turn():
            return decode(self._handle.info().stage_name)

    @property
    def ended(self) -> bool:
        """Whether it has finished, been stopped or failed."""
        with self._handle.turn() as pointer:
            return bool(lib.carom_simulation_ended(pointer))

    @property
    def device(self) -> str:
        """Either "cpu" or "gpu:N"."""
        return "cpu" if self._handle.gpu is None else f"gpu:{self._handle.gpu}"

    @property
    def thermo(self) -> dict[str, float]:
        """The present values of the thermo columns. A list of these makes a pandas DataFrame."""
        values = ffi.new("double[]", len(self._columns))
        self._handle.call(lib.carom_simulation_measure_all, values, len(values))
        return Row(zip(self._columns, values, strict=True))

    @property
    def summary(self) -> dict[str, Any]:
        """What summary.json would hold now: the stages' averages, the changes, the state's hash and so on."""
        text = ffi.new("const char **")
        with self._handle.turn():
            self._handle.call(lib.carom_simulation_describe, lib.CAROM_SUMMARY, 0, text)
            return dict(json.loads(ffi.string(text[0])))

    @property
    def particles(self) -> Particles:
        return Particles(self._handle)

    @property
    def fields(self) -> Fields:
        return Fields(self._handle)

    @property
    def members(self) -> Arrays:
        """Of an ensemble: each array has a number for each member."""
        return Arrays(self._handle, lib.CAROM_MEMBERS)

    @property
    def box(self) -> Arrays:
        """Its `size`, `origin`, `periodic` and `edges`, which has one in each row."""
        return Arrays(self._handle, lib.CAROM_BOX)

    def set(self, changes: Mapping[str, object]) -> None:
        """Changes parameters and paths from now on, as a stage's `set` would: all of them, or none."""
        writer = _scene.Writer(has_files=False)
        texts = [ffi.new("char[]", writer.assignment(key, value)) for key, value in changes.items()]
        self._handle.call(lib.carom_simulation_set, texts, len(texts), bad_input=SceneError)

    def add_force(
        self, function: Callable[[State], object], *, cutoff: float = 0, conserves_momentum: bool | None = None
    ) -> Force:
        """Adds a force from now on. `function(state)` is called at once, and then once for each step.

        It returns `forces`, `(forces, energy)` or `(forces, energy, virial)`, on the host or the run's GPU.
        cutoff: of the `state.pairs` that it reads.
        conserves_momentum: whether it acts only between particles. By default, that is one with a cutoff.
        """
        if not callable(function):
            raise TypeError(f"{function!r} cannot be called; give a function of the state")
        return Force(self._handle, function, cutoff, cutoff > 0 if conserves_momentum is None else conserves_momentum)

    def image(self, size: tuple[int, int] = (800, 600), **view: object) -> "Image":
        """A Pillow image, which shows itself in a notebook. Keywords replace those of the scene's `view`."""
        import PIL.Image

        text = _scene.Writer(has_files=False).text(view, "view") if view else ffi.NULL
        pixels = ffi.new("uint8_t[]", 3 * math.prod(min(max(side, 1), 1 << 15) for side in size))
        self._handle.call(lib.carom_simulation_draw, text, *size, pixels, bad_input=SceneError)
        return PIL.Image.frombytes("RGB", size, ffi.buffer(pixels))

    def __setattr__(self, name: str, value: object) -> None:
        if name not in self.__slots__:
            raise AttributeError(f"{name!r} cannot be assigned; change a key with set({{'dynamics.dt': 0.002}})")
        super().__setattr__(name, value)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a simulation cannot be copied or pickled; make another from its scene, or from a checkpoint")

    def __repr__(self) -> str:
        if not self._handle.is_open:
            return "<carom.Simulation: closed>"
        return f"<carom.Simulation on {self.device}: {self.stage}, at step {self.step} and time {self.time:g}>"
