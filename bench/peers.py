"""The other engines, each at its fastest setting in float32."""

import ctypes
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from bench.case import Array, as_arrays, cache_folder
from bench.engine import Call, Engine


class OnnxRuntime(Engine):
    def load_library(self) -> None:
        import onnxruntime

        self.library, self.version = onnxruntime, onnxruntime.__version__

    def first_result(self) -> list[Array]:
        options = self.library.SessionOptions()
        options.intra_op_num_threads = self.threads
        self.session = self.library.InferenceSession(self.case.model, options, ["CPUExecutionProvider"])
        return list(self.session.run(None, self.inputs))

    def fastest_call(self, outputs: list[Array]) -> Call:
        binding = self.session.io_binding()
        for name, x in self.inputs.items():
            binding.bind_cpu_input(name, x)
        for port, y in zip(self.session.get_outputs(), outputs, strict=True):
            binding.bind_output(port.name, "cpu", 0, y.dtype, y.shape, y.ctypes.data)
        run = self.session.run_with_iobinding
        return lambda: run(binding)


class OpenVinoShape(ctypes.Structure):
    _fields_ = (("rank", ctypes.c_int64), ("sizes", ctypes.POINTER(ctypes.c_int64)))


class OpenVino(Engine):
    """Through its C interface, which costs less for each call than its Python one."""

    def load_library(self) -> None:
        path = max((cache_folder() / "openvino/lib").glob("libopenvino_c.so.*.*"))
        self.library, self.version = ctypes.CDLL(str(path)), path.name.removeprefix("libopenvino_c.so.")
        self.core = self.make("ov_core_create")

    def call(self, function: str, *arguments: Any) -> None:
        if status := self.library[function](*arguments):
            raise RuntimeError(f"{function} gave the status {status}")

    def make(self, function: str, *arguments: Any, properties: tuple[bytes, ...] = ()) -> ctypes.c_void_p:
        made = ctypes.c_void_p()
        self.call(function, *arguments, ctypes.byref(made), *properties)
        return made

    def elements(self, tensor: ctypes.c_void_p, like: Array) -> Array:
        """The tensor's own memory. Its type may be narrower than that of the example."""
        size = self.make("ov_tensor_get_byte_size", tensor).value
        if not size:
            return like.copy()
        memory = (ctypes.c_char * size).from_address(self.make("ov_tensor_data", tensor).value or 0)
        return np.ndarray(like.shape, f"{like.dtype.kind}{size // like.size}", memoryview(memory))

    def first_result(self) -> list[Array]:
        properties = (
            *(b"INFERENCE_PRECISION_HINT", b"f32"),
            *(b"PERFORMANCE_HINT", b"LATENCY"),
            *(b"INFERENCE_NUM_THREADS", b"%d" % self.threads),
        )
        arguments = self.core, bytes(self.case.model), b"CPU", ctypes.c_size_t(len(properties))
        model = self.make("ov_core_compile_model_from_file", *arguments, properties=properties)
        self.request = self.make("ov_compiled_model_create_infer_request", model)
        for name, x in self.inputs.items():
            tensor = self.make("ov_infer_request_get_tensor", self.request, name.encode())
            self.call(
                "ov_tensor_set_shape", tensor, OpenVinoShape(x.ndim, (ctypes.c_int64 * x.ndim)(*x.shape))
            )
            self.elements(tensor, x)[...] = x
        self.call("ov_infer_request_infer", self.request)
        getter = "ov_infer_request_get_output_tensor_by_index"
        return [
            self.elements(self.make(getter, self.request, ctypes.c_size_t(i)), like)
            for i, like in enumerate(self.expected)
        ]

    def fastest_call(self, outputs: list[Array]) -> Call:
        infer, request = self.library.ov_infer_request_infer, self.request
        return lambda: infer(request)


class Inductor(Engine):
    """It compiles the workload's module, not its file."""

    def load_library(self) -> None:
        # Unless SLEEF's symbols are global, here and in its trial compilations, it falls back to scalar code.
        sleef = os.environ["LD_PRELOAD"] = str(Path(sys.prefix, "lib/libsleef.so"))
        ctypes.CDLL(sleef, ctypes.RTLD_GLOBAL)
        import torch

        from bench.workloads import WORKLOADS

        torch.set_num_threads(self.threads)
        torch.set_grad_enabled(False)
        self.version = torch.__version__
        self.compiled = torch.compile(WORKLOADS[self.case.folder.name].instantiate()[0], dynamic=False)
        self.tensors = [torch.from_numpy(x) for x in self.inputs.values()]

    def first_result(self) -> list[Array]:
        return as_arrays(self.compiled(*self.tensors))

    def fastest_call(self, outputs: list[Array]) -> Call:
        return lambda: self.compiled(*self.tensors)


class Xla(Engine):
    """It compiles the workload's function for JAX."""

    def load_library(self) -> None:
        import jax

        from bench.workloads import WORKLOADS

        jax.config.update("jax_cpu_enable_async_dispatch", False)
        function = WORKLOADS[self.case.folder.name].for_jax
        assert function
        self.version, self.wait = jax.__version__, jax.block_until_ready
        self.traced = jax.jit(lambda *arrays: function(jax, *arrays))
        self.arrays = [jax.numpy.asarray(x) for x in self.inputs.values()]

    def first_result(self) -> list[Array]:
        self.compiled = self.traced.lower(*self.arrays).compile()
        return as_arrays(self.compiled(*self.arrays))

    def fastest_call(self, outputs: list[Array]) -> Call:
        return lambda: self.wait(self.compiled(*self.arrays))
