from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

version: str

class Runner:
    def __new__(
        cls,
        capsule: object,
        input_names: tuple[str, ...],
        input_types: tuple[np.dtype[Any] | None, ...],
        output_count: int,
        threads: int,
        /,
    ) -> Self: ...
    def __call__(self, /, *inputs: object, **named_inputs: object) -> Any: ...
    def run_into(self, outputs: object, /, *inputs: object, **named_inputs: object) -> None: ...

# Arrays are row-major and in native byte order. Without an output it gives what load does.
def build(
    kind: Literal["file", "relay", "onnx"],
    source: bytes,
    params: tuple[tuple[str, NDArray[Any]], ...],
    samples: tuple[tuple[str, NDArray[Any]], ...],
    dims: tuple[tuple[str, int], ...],
    shapes: tuple[tuple[str, NDArray[np.int64]], ...],
    *,
    output: bytes = ...,
    params_file: bytes = ...,
    fuse: int = ...,
    max_args: int = ...,
    max_depth: int = ...,
    optimize: bool = ...,
    cc: str | None = ...,
    target: str | None = ...,
    name: str | None = ...,
    separate_weights: bool = ...,
) -> Any: ...

# Gives a capsule that owns the model, and its signature.
def load(path: bytes, name: str | None, /) -> tuple[object, str]: ...

# A row-major copy of anything that a model takes as an input.
def copy(tensor: object, /) -> NDArray[Any]: ...
