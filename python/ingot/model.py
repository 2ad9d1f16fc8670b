"""Compiling, loading, saving and pickling a model. Calling one is the work of the extension."""

import json
import mmap
import pathlib
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self, Unpack

import numpy as np

from . import _native
from ._recipe import BuildOptions, Path, Recipe, Source, encode_path
from .errors import UsageError


class Port(NamedTuple):
    """An input or output. A dynamic size is a name or an expression, or None if it depends on data."""

    name: str
    dtype: str
    shape: tuple[int | str | None, ...]

    def __str__(self) -> str:
        sizes = ", ".join("?" if size is None else str(size) for size in self.shape)
        return f"{self.name}: {self.dtype}[{sizes}]"


class Model(_native.Runner):
    """Native code and its weights, from `compile` or `load`. Any number of threads may call it.

    A call takes inputs by position or by name, and gives a NumPy array, or a tuple if there are several.
    """

    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    name: str
    target: str
    threads: int
    _recipe: Recipe | None = None
    # The shared object, and its weights if they lie apart. A mapping outlasts the file's name.
    _files: dict[str, mmap.mmap] | None = None
    _folder: tempfile.TemporaryDirectory[str]

    def __new__(cls, capsule: object, signature: str, threads: int) -> Self:
        described = json.loads(signature)
        inputs, outputs = (
            tuple(Port(port["name"], port["dtype"], tuple(port["shape"])) for port in described[side])
            for side in ("inputs", "outputs")
        )
        names = tuple(port.name for port in inputs)
        types = tuple(None if port.dtype == "bfloat16" else np.dtype(port.dtype) for port in inputs)
        self = super().__new__(cls, capsule, names, types, len(outputs), threads)
        self.inputs, self.outputs, self.threads = inputs, outputs, threads
        self.name, self.target = described["name"], described["target"]
        return self

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(map(str, ports)) for ports in (self.inputs, self.outputs))
        return f"<ingot.Model ({inputs}) -> ({outputs})>"

    def save(
        self,
        path: Path,
        *,
        name: str | None = None,
        separate_weights: bool = False,
        **options: Unpack[BuildOptions],
    ) -> None:
        """Writes a .so, .a or .c file and a header, as `ingot compile` does. Options replace the model's."""
        if not self._recipe:
            raise UsageError("a model that was loaded or unpickled has no source to compile; copy its file")
        self._recipe.build(output=encode_path(path), name=name, separate_weights=separate_weights, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._files:
            with tempfile.TemporaryDirectory() as folder:
                path = pathlib.Path(folder, "model.so")
                self.save(path, name=self.name)
                self._files = _map_files(path)
        return _unpickle, ({name: file[:] for name, file in self._files.items()}, self.name, self.threads)


def compile(
    source: Source,
    *,
    params: Mapping[str, object] | Path | None = None,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    samples: Mapping[str, object] | None = None,
    threads: int = 1,
    **options: Unpack[BuildOptions],
) -> Model:
    """Compiles a file, ONNX bytes, or Relay text, which is any string that holds a brace or a newline.

    `params` turns inputs into constants, from tensors or a file of them. `dims` pins sizes by name, and
    `shapes` pins whole inputs. `samples` are inputs to look at where a value decides a rank.
    """
    recipe = Recipe(source, params or {}, samples or {}, dims or {}, shapes or {}, options)
    capsule, signature = recipe.build()
    model = Model(capsule, signature, threads)
    model._recipe = recipe
    return model


def load(path: Path, *, name: str | None = None, threads: int = 1) -> Model:
    """Loads a shared object that Ingot wrote. `name` is the model's, if that is not the file's stem."""
    model = Model(*_native.load(encode_path(path), name), threads)
    model._files = _map_files(pathlib.Path(path))
    return model


def _map_files(code: pathlib.Path) -> dict[str, mmap.mmap]:
    files = {}
    for path in filter(pathlib.Path.exists, (code, code.with_suffix(".weights"))):
        with path.open("rb") as file:
            files[path.name] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return files


def _unpickle(files: dict[str, bytes], name: str, threads: int) -> Model:
    folder = tempfile.TemporaryDirectory()
    code, *weights = paths = [pathlib.Path(folder.name, file) for file in files]
    for path in paths:
        path.write_bytes(files[path.name])
    model = load(code, name=name, threads=threads)
    if weights:
        model._folder = folder  # Each new context opens the weights by name.
    else:
        folder.cleanup()
    return model
