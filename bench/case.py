"""A case is a folder with model.onnx, inputs.npz by name, and expected.npz in the outputs' order."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ALIGNMENT = 64
TOLERANCE = 2e-5  # unless the folder's slack.txt gives another


def cache_folder() -> Path:
    return Path(os.environ["INGOT_RACE_CACHE"])


def as_arrays(results: Any) -> list[Array]:
    return [np.asarray(result) for result in (results if isinstance(results, tuple) else (results,))]


def aligned_copy(array: Array) -> Array:
    room = np.empty(array.nbytes + ALIGNMENT, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, room, -room.ctypes.data % ALIGNMENT)
    copy[...] = array
    return copy


def relative_error(found: Array, expected: Array) -> float:
    """The largest difference, as a share of the largest expected value. A NaN counts as infinite."""
    if found.shape != expected.shape:
        return np.inf
    wide = expected.astype(np.float64)
    error = np.abs(found - wide).max(initial=0) / (np.abs(wide).max(initial=0) or 1)
    return np.inf if np.isnan(error) else float(error)


@dataclass(frozen=True)
class Case:
    folder: Path

    @property
    def model(self) -> Path:
        return self.folder / "model.onnx"

    def is_complete(self) -> bool:
        return all((self.folder / name).exists() for name in ("model.onnx", "inputs.npz", "expected.npz"))

    def inputs(self) -> dict[str, Array]:
        return {name: aligned_copy(x) for name, x in np.load(self.folder / "inputs.npz").items()}

    def expected(self) -> list[Array]:
        return list(np.load(self.folder / "expected.npz").values())

    def tolerance(self) -> float:
        slack = self.folder / "slack.txt"
        return float(slack.read_text()) if slack.exists() else TOLERANCE
