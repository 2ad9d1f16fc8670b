"""All that a model was compiled from, kept so that it can be compiled again into a file."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from . import _native
from .errors import ModelError, UsageError

Path = str | os.PathLike[str]
Source = Path | bytes
FUSE_MODES = ("full", "relay", "none")


class BuildOptions(TypedDict, total=False):
    """The command's options of the same names."""

    optimize: bool
    cc: str
    target: str
    fuse: Literal["full", "relay", "none"]
    max_args: int
    max_depth: int


def encode_path(path: Path) -> bytes:
    """It is absolute, since the current folder may change before it is used again."""
    return os.fsencode(os.path.join(os.getcwd(), path))


def file_stamp(path: bytes) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None  # The compiler says what is wrong with the file.
    return status.st_mtime_ns, status.st_size


def classify(source: Source) -> tuple[Literal["file", "relay", "onnx"], bytes]:
    if isinstance(source, bytes):
        return "onnx", source
    if not isinstance(source, str) or ("{" not in source and "\n" not in source):
        return "file", encode_path(source)
    if "\0" in source:
        raise ModelError("Relay text cannot hold a null character")
    return "relay", source.encode()


class Recipe:
    """Tensors are copied, and files are watched, so that every build is of the same model."""

    def __init__(
        self,
        source: Source,
        params: Mapping[str, object] | Path,
        samples: Mapping[str, object],
        dims: Mapping[str, int],
        shapes: Mapping[str, Sequence[int]],
        options: BuildOptions,
    ) -> None:
        self.kind, self.source = classify(source)
        self.options: dict[str, Any] = dict(options)
        files = [self.source] if self.kind == "file" else []
        if not isinstance(params, Mapping):
            self.options["params_file"] = encode_path(params)
            files.append(self.options["params_file"])
            params = {}
        self.stamps = {path: file_stamp(path) for path in files}
        self.params = tuple((name, _native.copy(tensor)) for name, tensor in params.items())
        self.samples = tuple((name, _native.copy(tensor)) for name, tensor in samples.items())
        self.dims = tuple(dims.items())
        self.shapes = tuple((name, np.array(shape, np.int64)) for name, shape in shapes.items())

    def build(self, **changes: object) -> Any:
        for path, stamp in self.stamps.items():
            if file_stamp(path) != stamp:
                raise ModelError(f"{os.fsdecode(path)} has changed since the model was compiled")
        options: dict[str, Any] = self.options | changes
        fuse = options.pop("fuse", "full")
        if fuse not in FUSE_MODES:
            raise UsageError(f"there is no fusion mode {fuse!r}; choose from {FUSE_MODES}")
        inputs = self.params, self.samples, self.dims, self.shapes
        return _native.build(self.kind, self.source, *inputs, fuse=FUSE_MODES.index(fuse), **options)
