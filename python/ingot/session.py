"""ONNX Runtime's way of running a model, so that `import ingot as onnxruntime` is the only change."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ._recipe import Source
from .errors import UsageError
from .model import Port, compile

ONNX_TYPE_NAMES = {"float32": "float", "float64": "double"}


class NodeArg(NamedTuple):
    """An input or output, with a type such as "tensor(float)"."""

    name: str
    type: str
    shape: list[int | str | None]


@dataclass
class SessionOptions:
    """0 threads means one for each CPU. Other attributes may be set, and have no effect."""

    intra_op_num_threads: int = 0


def _describe(ports: Sequence[Port]) -> list[NodeArg]:
    return [
        NodeArg(name, f"tensor({ONNX_TYPE_NAMES.get(dtype, dtype)})", list(shape))
        for name, dtype, shape in ports
    ]


class InferenceSession:
    """It runs on the CPU, whatever the providers. Further options are those of `ingot.compile`."""

    def __init__(
        self,
        path_or_bytes: Source,
        sess_options: SessionOptions | None = None,
        providers: object = None,
        provider_options: object = None,
        **options: Any,
    ) -> None:
        threads = sess_options.intra_op_num_threads if sess_options else 0
        options.setdefault("threads", threads or len(os.sched_getaffinity(0)))
        self.model = compile(path_or_bytes, **options)
        self._positions = {port.name: position for position, port in enumerate(self.model.outputs)}

    def get_inputs(self) -> list[NodeArg]:
        return _describe(self.model.inputs)

    def get_outputs(self) -> list[NodeArg]:
        return _describe(self.model.outputs)

    def get_providers(self) -> list[str]:
        return ["CPUExecutionProvider"]

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, object], run_options: object = None
    ) -> list[NDArray[Any]]:
        """Gives the outputs of these names, or all of them."""
        result = self.model(**input_feed)
        outputs = list(result) if type(result) is tuple else [result]
        if not output_names:
            return outputs
        try:
            return [outputs[self._positions[name]] for name in output_names]
        except KeyError as error:
            raise UsageError(f"there is no output {error}; the outputs are {(*self._positions,)}") from None
