"""Ingot's three entries: compiled in memory, and as a shared object from libtcc or from the C compiler."""

import ctypes
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from bench.case import Array
from bench.engine import Call, Engine

KINDS = {0: "i", 1: "u", 2: "f", 6: "b"}  # NumPy's letter for each of DLPack's type codes
CODES = {kind: code for code, kind in KINDS.items()}
CPU = 1


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
    )

    @classmethod
    def of(cls, x: Array) -> "Tensor":
        shape = (ctypes.c_int64 * x.ndim)(*x.shape)
        return cls(x.ctypes.data, (CPU, 0), x.ndim, CODES[x.dtype.kind], 8 * x.itemsize, 1, shape)

    def array(self) -> Array:
        shape, dtype = self.shape[: self.ndim], np.dtype(f"{KINDS[self.code]}{self.bits // 8}")
        memory = (ctypes.c_char * (int(np.prod(shape)) * dtype.itemsize)).from_address(self.data or 0)
        return np.ndarray(shape, dtype, memoryview(memory))


class Error(ctypes.Structure):
    _fields_ = (("status", ctypes.c_int), ("message", ctypes.c_char * 8192))


def tensors(arrays: list[Array]) -> Any:
    return (Tensor * len(arrays))(*map(Tensor.of, arrays))


def build_folder() -> Path:
    return Path(os.environ["INGOT_BUILD"]).resolve()


class Ingot(Engine):
    def load_library(self) -> None:
        self.library = ctypes.CDLL(str(build_folder() / "libingot.so"))
        self.library.ingot_version.restype = ctypes.c_char_p
        self.version = self.library.ingot_version().decode()

    def bind(self, signature: bytes) -> Any:
        """Orders the inputs as the model does, and gives outputs for it to fill in."""
        ports = json.loads(signature)
        self.given = tensors([self.inputs[port["name"]] for port in ports["inputs"]])
        return (Tensor * len(ports["outputs"]))()


class Jit(Ingot):
    def call(self, function: str, *arguments: Any) -> None:
        error = Error()
        if self.library[function](*arguments, ctypes.byref(error)):
            raise RuntimeError(error.message.decode())

    def first_result(self) -> list[Array]:
        module, model, self.context = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
        self.call("ingot_parse_file", bytes(self.case.model), None, ctypes.byref(module))
        self.call("ingot_jit", module, None, ctypes.byref(model))
        self.library.ingot_module_destroy(module)
        self.call("ingot_context_create", model, self.threads, ctypes.byref(self.context))
        self.library.ingot_model_signature.restype = ctypes.c_char_p
        taken = self.bind(self.library.ingot_model_signature(model))
        self.call("ingot_run", self.context, self.given, taken)
        return [tensor.array() for tensor in taken]

    def fastest_call(self, outputs: list[Array]) -> Call:
        run, context, given, taken = self.library.ingot_run, self.context, self.given, tensors(outputs)
        self.call("ingot_run", context, given, taken)
        return lambda: run(context, given, taken, None)


class SharedObject(Ingot):
    flags: tuple[str, ...] = ()

    def run(self, taken: Any) -> None:
        if not self.context or self.model.model_run(self.context, self.given, taken):
            self.model.model_error.restype = ctypes.c_char_p
            raise RuntimeError(self.model.model_error(self.context).decode())

    def first_result(self) -> list[Array]:
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "model.so"))
            command = [
                str(build_folder() / "ingot"),
                "compile",
                *self.flags,
                str(self.case.model),
                "-o",
                path,
            ]
            subprocess.run(command, check=True)
            start = time.perf_counter()
            self.model = ctypes.CDLL(path)
            self.model.model_create.restype = ctypes.c_void_p
            self.model.model_signature.restype = ctypes.c_char_p
            self.context = ctypes.c_void_p(self.model.model_create(self.threads))
            taken = self.bind(self.model.model_signature())
            self.run(taken)
            self.load_seconds = time.perf_counter() - start
        return [tensor.array() for tensor in taken]

    def fastest_call(self, outputs: list[Array]) -> Call:
        run, context, given, taken = self.model.model_run, self.context, self.given, tensors(outputs)
        self.run(taken)
        return lambda: run(context, given, taken)


class OptimisedSharedObject(SharedObject):
    flags = ("-O",)
