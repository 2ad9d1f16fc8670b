"""The onnx package's backend tests: every one on tensors of NumPy's types must give the right answer.

Arguments, if any, are parts of the names of the cases to run.
"""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnx
from harness import Refused, assert_close, run_file
from onnx import TensorProto, numpy_helper

DATA = Path(onnx.__file__).parent / "backend/test/data"
NUMPY_TYPES = {TensorProto.BOOL, TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE} | {
    getattr(TensorProto, f"{sign}INT{bits}") for sign in ("", "U") for bits in (8, 16, 32, 64)
}
# Random numbers cannot be compared, and training and image decoding are not inference on tensors.
OUT_OF_SCOPE = re.compile("bernoulli|training_dropout|adagrad|adam|momentum|gradient|image_decoder")
STATED_COUNT = re.compile(r"all ([\d,]+) of the backend tests")


def is_in_scope(case):
    graph = onnx.load(case / "model.onnx").graph
    types = {value.type.tensor_type.elem_type for value in (*graph.input, *graph.output)}
    return types <= NUMPY_TYPES and not OUT_OF_SCOPE.search(case.name)


def load_tensors(case, kind):
    paths = sorted(case.glob(f"test_data_set_0/{kind}_*.pb"), key=lambda path: int(path.stem.split("_")[1]))
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def find_fault(case):
    graph = onnx.load(case / "model.onnx").graph
    weights = {tensor.name for tensor in graph.initializer}
    names = [value.name for value in graph.input if value.name not in weights]
    inputs = dict(zip(names, load_tensors(case, "input"), strict=False))
    try:
        assert_close(run_file(case / "model.onnx", inputs), load_tensors(case, "output"))
    except (Refused, AssertionError) as error:
        return f"{case.name}: {type(error).__name__}: {' '.join(str(error).split())[-300:]}"
    return None


def main(parts):
    cases = [path.parent for path in sorted(DATA.glob("*/test_*/model.onnx"))]
    cases = [
        case
        for case in cases
        if (not parts or any(part in case.name for part in parts)) and is_in_scope(case)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = [fault for fault in pool.map(find_fault, cases) if fault]
    print(*faults, f"{len(cases) - len(faults)} of {len(cases)} right", sep="\n")

    stated = STATED_COUNT.search((Path(__file__).parents[2] / "docs/onnx.md").read_text())
    assert parts or (stated and stated[1] == f"{len(cases):,}"), "docs/onnx.md states another count"
    return 1 if faults or not cases else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
