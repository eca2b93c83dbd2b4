"""From a path or a dict to a carom_scene. What its keys mean is left to the library."""

import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from . import _frames
from ._dlpack import borrow_from_host, on_host
from ._errors import SceneError
from ._library import call, encode, ffi, lib

Scene = str | os.PathLike[str] | Mapping[str, Any]

# A smaller array is written out, and so serves wherever a list does.
LARGEST_LISTED = 4096


class Writer:
    """Writes values as JSON, which is YAML too. Large arrays and frames become files, if it may have those."""

    def __init__(self, *, has_files: bool) -> None:
        self.has_files = has_files
        self.files: dict[str, Any] = {}

    def text(self, value: object, path: str) -> bytes:
        try:
            return json.dumps(self._plain(value, path), ensure_ascii=False).encode(errors="surrogateescape")
        except RecursionError:
            raise SceneError(f"{path or 'the scene'} holds itself; write it out") from None

    def assignment(self, key: str, value: object) -> bytes:
        if not isinstance(key, str) or "=" in key:
            raise SceneError(f"{key!r} cannot be set; give a parameter, or a path such as 'dynamics.dt'")
        return encode(key) + b"=" + self.text(value, key)

    def _hold(self, path: str, ending: str, content: object) -> str:
        stem = "input." + re.sub(r"[^\w.-]", "_", path, flags=re.ASCII)[:150]
        while f"{stem}.{ending}" in self.files:
            stem += "_"
        self.files[f"{stem}.{ending}"] = content
        return f"{stem}.{ending}"

    def _plain(self, value: Any, path: str) -> object:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        within = f"{path}." if path else ""
        if isinstance(value, Mapping):
            return {str(key): self._plain(item, f"{within}{key}") for key, item in value.items()}
        if isinstance(value, list | tuple | range):
            return [self._plain(item, f"{within}{index}") for index, item in enumerate(value)]
        if self.has_files and (file := _frames.file_of(value)):
            return self._hold(path, *file)
        if not hasattr(value, "__array__") and not hasattr(value, "__dlpack__"):
            raise SceneError(f"{path} is {type(value).__name__}; give a number, a text, a list, a dict or an array")
        array = on_host(value)
        if array.dtype.kind == "f" and np.isnan(array).any():
            raise SceneError(f"{path} holds NaN; keep its numbers finite")
        if self.has_files and array.size > LARGEST_LISTED and array.dtype.kind in "biuf":
            return {"file": self._hold(path, "npy", array)}
        return self._plain(array.tolist(), path)


@contextlib.contextmanager
def opened(scene: Scene, changes: Mapping[str, object]) -> Iterator[Any]:
    writer = Writer(has_files=True)
    cell = ffi.new("carom_scene **")
    try:
        if isinstance(scene, Mapping):
            text = writer.text(scene, "")
            call(lib.carom_scene_parse, text, len(text), ffi.NULL, cell, bad_input=SceneError)
        else:
            call(lib.carom_scene_open, encode(scene), cell, bad_input=SceneError)
        for key, value in changes.items():
            call(lib.carom_scene_set, cell[0], writer.assignment(key, value), bad_input=SceneError)
        for name, content in writer.files.items():
            if isinstance(content, bytes):
                call(lib.carom_scene_add_file, cell[0], name.encode(), content, len(content), bad_input=SceneError)
            else:
                tensor, _owner = borrow_from_host(content, name)
                call(lib.carom_scene_add_array, cell[0], name.encode(), tensor, bad_input=SceneError)
        yield cell[0]
    finally:
        lib.carom_scene_destroy(cell[0])
