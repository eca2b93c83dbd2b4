"""libcarom, bound from its own header. cffi releases the GIL in every call."""

import os
import re
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cffi

from ._errors import RunError

PACKAGE = Path(__file__).parent


def declarations() -> str:
    header = (PACKAGE / "include/carom.h").read_text()
    return re.sub(
        r"/\*.*?\*/|^#ifdef __cplusplus.*?^#endif|^#[^\n]*|^CAROM_API ", "", header, flags=re.MULTILINE | re.DOTALL
    )


ffi: Any = cffi.FFI()
ffi.cdef(declarations())
loaded = ffi.dlopen(str(PACKAGE / "lib/libcarom.so.1"))
# cffi takes a lock at the first use of a name, and the collector may close a simulation while that is held.
lib: Any = SimpleNamespace(**{name: getattr(loaded, name) for name in dir(loaded)})

# The library's remedies name the options of the program.
ARGUMENTS = {
    "--resume": "resume=True",
    "--overwrite": "overwrite=True",
    "--device cpu": 'device="cpu"',
    "with -o": "as `output`",
    "with --set or `set`": "with `set`",
    "--set ": "set ",
}


def decode(text: Any) -> str:
    return os.fsdecode(ffi.string(text))


def encode(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a zero byte; remove it")
    return encoded


def in_our_words(text: Any) -> str:
    return re.sub("|".join(ARGUMENTS), lambda found: ARGUMENTS[found[0]], ffi.string(text).decode(errors="replace"))


def check(status: int, error: Any, bad_input: type[Exception]) -> None:
    if status != lib.CAROM_OK:
        raise (bad_input if status == lib.CAROM_BAD_INPUT else RunError)(in_our_words(error.message))


def call(function: Any, *arguments: Any, bad_input: type[Exception]) -> None:
    """Calls a function whose last parameter is a carom_error."""
    error = ffi.new("carom_error *")
    check(function(*arguments, error), error, bad_input)
