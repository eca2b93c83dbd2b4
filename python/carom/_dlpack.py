"""Between carom_tensor and the arrays of other libraries, through DLPack (dmlc.github.io/dlpack)."""

import ctypes
import math
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._handle import Handle
from ._library import ffi, lib

DL_CUDA, DL_CUDA_MANAGED = 2, 13
DL_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
DL_BOOL = 6

NUMBER_TYPES: dict[str, int] = {
    name.removeprefix("CAROM_").lower(): number for name, number in ffi.typeof("carom_number_type").relements.items()
}
DTYPES = {number: np.dtype(name) for name, number in NUMBER_TYPES.items()}
OF_DTYPE = {dtype: number for number, dtype in DTYPES.items()}


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_size_t),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def tensor_in(capsule: object) -> DLTensor:
    return DLTensor.from_address(capsule_pointer(capsule, b"dltensor"))


class DeviceArray:
    """An array of its own on the GPU, for `from_dlpack` of CuPy, PyTorch or JAX. It is complete, and so ready on any
    stream. Its memory lasts as long as any of them uses it, after the simulation has been closed too."""

    __module__ = "carom"

    def __init__(self, handle: Handle, tensor: Any) -> None:
        self.shape = shape_of(tensor)
        self.dtype = DTYPES[tensor.type]
        self._gpu = gpu = handle.gpu or 0
        cell = ffi.new("void **")
        handle.call(lib.carom_gpu_memory_create, math.prod(self.shape) * self.dtype.itemsize, cell)
        destroy = lib.carom_gpu_memory_destroy
        self._memory = tensor.data = ffi.gc(cell[0], lambda data: destroy(gpu, data))
        tensor.is_on_gpu = True

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        address = int(ffi.cast("uintptr_t", self._memory))
        return {"shape": self.shape, "typestr": self.dtype.str, "data": (address, False), "version": 3}

    def __dlpack_device__(self) -> tuple[int, int]:
        return DL_CUDA, self._gpu

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a DeviceArray cannot copy itself; take it as it is, and copy that")
        # NumPy makes the capsule, whose deleters are safe on any thread, and never reads the memory.
        owner: Any = SimpleNamespace(__array_interface__=self.__cuda_array_interface__, memory=self._memory)
        capsule = np.asarray(owner).__dlpack__()
        tensor = tensor_in(capsule)
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        return capsule

    def __array__(self, *_arguments: object, **_options: object) -> NDArray[Any]:
        raise TypeError("a DeviceArray is on the GPU; for NumPy, read it as particles[name], without .device")

    def __repr__(self) -> str:
        return f"<carom.DeviceArray {self.shape} of {self.dtype} on gpu:{self._gpu}>"


def shape_of(tensor: Any) -> tuple[int, ...]:
    return tuple(tensor.shape[0 : tensor.axes])


def tensor_of(address: int, number_type: int, shape: list[int], strides: list[int] | None, name: str) -> Any:
    if len(shape) > lib.CAROM_MAX_AXES:
        raise ValueError(f"the array for '{name}' has {len(shape)} axes; give one of up to {lib.CAROM_MAX_AXES}")
    members = {"data": ffi.cast("void *", address), "type": number_type, "axes": len(shape), "shape": shape}
    tensor = ffi.new("carom_tensor *", members)
    if strides is None:
        lib.carom_tensor_pack(tensor)
    else:
        tensor.strides[0 : len(strides)] = strides
    return tensor


def on_host(value: Any) -> NDArray[Any]:
    return (
        np.asarray(value) if hasattr(value, "__array__") or not hasattr(value, "__dlpack__") else np.from_dlpack(value)
    )


def borrow_from_host(value: object, name: str) -> tuple[Any, object]:
    """A carom_tensor, and what must be kept while it is used."""
    array = on_host(value)
    if array.dtype.kind not in "biuf":
        what = array.dtype if isinstance(value, np.ndarray) else type(value).__name__
        raise TypeError(f"'{name}' is given {what}; give an array of real numbers")
    if array.dtype not in OF_DTYPE or not array.flags.aligned:
        array = array.astype(np.float64)
    strides = [stride // array.itemsize for stride in array.strides]
    return tensor_of(array.ctypes.data, OF_DTYPE[array.dtype], list(array.shape), strides, name), array


def borrow(value: Any, name: str, handle: Handle) -> tuple[Any, object]:
    """The same from any array. One on the GPU is made ready on the simulation's stream."""
    kind, gpu = value.__dlpack_device__() if hasattr(value, "__dlpack_device__") else (None, None)
    if kind not in (DL_CUDA, DL_CUDA_MANAGED):
        return borrow_from_host(value, name)
    if gpu != handle.gpu:
        place = "the CPU" if handle.gpu is None else f"gpu:{handle.gpu}"
        raise ValueError(f"the array for '{name}' is on gpu:{gpu}, and the run on {place}; move it there")
    capsule = value.__dlpack__(stream=handle.stream)
    given = tensor_in(capsule)
    number = "bool" if given.code == DL_BOOL else f"{DL_KINDS.get(given.code, 'float')}{given.bits}"
    if number not in NUMBER_TYPES or given.lanes != 1:
        raise TypeError(f"'{name}' is given {number}; give an array of float32 or float64")
    strides = given.strides[: given.ndim] if given.strides else None
    tensor = tensor_of(given.data + given.byte_offset, NUMBER_TYPES[number], given.shape[: given.ndim], strides, name)
    tensor.is_on_gpu = True
    return tensor, capsule
