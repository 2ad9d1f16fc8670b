"""Quantises a case with the quantiser of ONNX Runtime: python -m bench.quantise SOURCE RESULT METHOD.

The expected outputs stay those of the float model. An engine may lie a tenth further from them than
ONNX Runtime does.
"""

import sys
from pathlib import Path

import numpy as np
import onnxruntime
from onnxruntime import quantization

from bench.case import Array, Case, relative_error

ALLOWANCE = 1.1


class Calibration:
    """The case's own inputs, once."""

    def __init__(self, case: Case) -> None:
        self.batches = iter([case.inputs()])

    def get_next(self) -> dict[str, Array] | None:
        return next(self.batches, None)


def quantise(source: Case, result: Case, method: str) -> None:
    if method == "dynamic":
        quantization.quantize_dynamic(source.model, result.model)
    else:
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(
            source.model, result.model, Calibration(source), per_channel=True, activation_type=unsigned
        )
    found = onnxruntime.InferenceSession(result.model).run(None, source.inputs())
    error = max(relative_error(*pair) for pair in zip(found, source.expected(), strict=True))
    (result.folder / "slack.txt").write_text(f"{ALLOWANCE * error:.3e}\n")
    np.savez(result.folder / "inputs.npz", allow_pickle=False, **source.inputs())
    np.savez(result.folder / "expected.npz", *source.expected())


if __name__ == "__main__":
    onnxruntime.set_default_logger_severity(3)
    quantise(Case(Path(sys.argv[1])), Case(Path(sys.argv[2])), sys.argv[3])
