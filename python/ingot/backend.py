"""Ingot as an `onnx.backend`. The module itself can be given to `onnx.backend.test.BackendTest`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from .errors import ModelError, UsageError
from .session import InferenceSession


class BackendRep(base.BackendRep):
    """A model that cannot be compiled without values, as when an input decides a rank, is compiled in each
    run. So is a faulty one, and the run reports the fault."""

    def __init__(self, model: onnx.ModelProto, options: dict[str, Any]) -> None:
        weights = {tensor.name for tensor in model.graph.initializer}
        self._names = [value.name for value in model.graph.input if value.name not in weights]
        self._results = base.namedtupledict("Outputs", [value.name for value in model.graph.output])
        self._source = model.SerializeToString()
        self._options: dict[str, Any] = {"threads": 1} | options
        try:
            self._session: InferenceSession | None = InferenceSession(self._source, **self._options)
        except ModelError:
            self._session = None

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a mapping, a list in the graph's order, or the only input."""
        if not isinstance(inputs, Mapping):
            listed = inputs if isinstance(inputs, list | tuple) else [inputs]
            if len(listed) != len(self._names):
                raise UsageError(f"got {len(listed)} inputs, but the inputs are {self._names}")
            inputs = dict(zip(self._names, listed, strict=True))
        session = self._session or InferenceSession(self._source, samples=inputs, **self._options)
        return self._results(*session.run(None, inputs))


class Backend(base.Backend):
    """Further options are those of `ingot.compile`."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        if not cls.supports_device(device):
            raise UsageError(f"Ingot runs on the CPU, not on {device}")
        # The test runner passes its tolerances along.
        return BackendRep(model, {key: value for key, value in kwargs.items() if key not in ("rtol", "atol")})

    @classmethod
    def run_node(
        cls, node: onnx.NodeProto, inputs: Any, device: str = "CPU", outputs_info: Any = None, **kwargs: Any
    ) -> tuple[Any, ...]:
        if not isinstance(inputs, Mapping):
            inputs = dict(zip(filter(None, node.input), inputs, strict=True))
        arrays = {name: np.asarray(value) for name, value in inputs.items()}
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for name, array in arrays.items()
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
        opset = helper.make_opsetid(node.domain, kwargs.pop("opset_version", onnx.defs.onnx_opset_version()))
        model = helper.make_model(helper.make_graph([node], "node", declared, results), opset_imports=[opset])
        return cls.prepare(model, device, **kwargs).run(arrays)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
