"""The life of one carom_simulation, and the way that every call to it takes."""

import atexit
import contextlib
import itertools
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from ._errors import SceneError, SceneWarning
from ._library import PACKAGE, check, decode, ffi, in_our_words, lib


def warn(message: str) -> None:
    """Warns at the first line that is not Carom's."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and os.path.dirname(frame.f_code.co_filename) == str(PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SceneWarning, stacklevel=level)


class Handle:
    """Threads take turns. A callback's thread has the turn already."""

    def __init__(self) -> None:
        self._cell = ffi.new("carom_simulation **")
        self._lock = threading.RLock()
        self._process = os.getpid()
        self._depth = 0
        self._warnings_told = 0
        self._raised: list[BaseException] = []
        self.forces: list[object] = []
        self.folder: str | None = None
        self.gpu: int | None = None
        self.stream = 0

    def open(self, scene: Any, options: Any) -> None:
        error = ffi.new("carom_error *")
        check(lib.carom_simulation_open(scene, options, self._cell, error), error, SceneError)
        info = self.info()
        self.folder = decode(info.folder) if info.folder else None
        self.gpu = info.gpu if info.gpu >= 0 else None
        self.stream = int(ffi.cast("uintptr_t", info.stream))
        OPEN.add(self)
        self._tell_warnings()

    @property
    def is_open(self) -> bool:
        return bool(self._cell[0])

    @contextlib.contextmanager
    def turn(self) -> Iterator[Any]:
        """Gives the pointer, which no other thread uses or closes meanwhile."""
        if self._process != os.getpid():
            raise ValueError("the simulation belongs to the process that made it; make another in this one")
        with self._lock:
            if not self.is_open:
                raise ValueError("the simulation has been closed; make another")
            self._depth += 1
            try:
                yield self._cell[0]
            finally:
                self._depth -= 1

    def call(self, function: Any, *arguments: Any, bad_input: type[Exception] = ValueError) -> None:
        """Calls a function whose first parameter is the simulation, and whose last is a carom_error."""
        error = ffi.new("carom_error *")
        with self.turn() as pointer:
            status = function(pointer, *arguments, error)
            if self._raised:
                raise self._raised.pop()
            check(status, error, bad_input)
            self._tell_warnings()

    def callback(self, signature: str, function: Callable[..., int], failure: int) -> Any:
        """What the function raises, the call that led to it raises."""
        raised = self._raised

        def keep(_kind: object, exception: BaseException, traceback: Any) -> None:
            raised[:] = [exception.with_traceback(traceback)]

        return ffi.callback(signature, function, error=failure, onerror=keep)

    def info(self) -> Any:
        with self.turn() as pointer:
            return lib.carom_simulation_info(pointer)

    def names(self, function: Any, *arguments: Any) -> list[str]:
        """From a function that gives one for each index, and then NULL."""
        with self.turn() as pointer:
            texts = (function(pointer, *arguments, index) for index in itertools.count())
            return [decode(text) for text in itertools.takewhile(bool, texts)]

    def _tell_warnings(self) -> None:
        while text := lib.carom_simulation_warning(self._cell[0], self._warnings_told):
            self._warnings_told += 1
            warn(in_our_words(text).replace("warning: ", "", 1))

    def close(self) -> None:
        if self._process != os.getpid():
            return
        with self._lock:
            if self._depth > 0:
                raise ValueError("a simulation cannot be closed from within its own step; raise an exception instead")
            if not self.is_open:
                return
            try:
                # A resumed run that still lacks its forces has nothing new to save.
                if self.folder and not lib.carom_simulation_ended(self._cell[0]):
                    with contextlib.suppress(SceneError):
                        self.call(lib.carom_simulation_stop, bad_input=SceneError)
            finally:
                pointer, self._cell[0] = self._cell[0], ffi.NULL
                lib.carom_simulation_destroy(pointer)
                self.forces.clear()

    def close_if_idle(self) -> None:
        if self._lock.acquire(blocking=False):
            try:
                if self._depth == 0:
                    self.close()
            finally:
                self._lock.release()

    def __del__(self) -> None:
        if self.is_open:
            self.close()


OPEN: weakref.WeakSet[Handle] = weakref.WeakSet()


@atexit.register
def close_all() -> None:
    """So that a script which never closes its runs leaves their summaries and checkpoints."""
    with contextlib.ExitStack() as each:
        for handle in list(OPEN):
            each.callback(handle.close_if_idle)
