"""Runs ONNX models through the ingot command, and compares with ONNX Runtime.

INGOT names the command. INGOT_FLAGS adds options to every run, such as -O or --interpret.
INGOT_SEEDS names a folder in which the models are kept for the fuzzer.
"""

import os
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

INGOT = os.environ.get("INGOT", str(Path(__file__).parents[2] / "build/ingot"))
FLAGS = os.environ.get("INGOT_FLAGS", "").split()
SEEDS = os.environ.get("INGOT_SEEDS")
IR_VERSION = 10
OPSETS = {"com.microsoft": 1, "ai.onnx.ml": 5}

onnxruntime.set_default_logger_severity(4)


class Refused(Exception):
    """The command ended with status 1, for a bad model or input."""


def ingot(*arguments):
    done = subprocess.run([INGOT, *map(str, arguments)], capture_output=True, timeout=300, check=False)
    message = done.stderr.decode(errors="replace")
    if done.returncode == 1:
        raise Refused(message)
    assert done.returncode == 0, f"status {done.returncode}: {message}"
    return done.stdout.decode(errors="replace")


def run_file(path, inputs, *flags):
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/in.npz", **inputs)
        given = ["-i", f"{folder}/in.npz"] if inputs else []
        ingot("run", path, *given, "-o", f"{folder}/out.npz", *FLAGS, *flags)
        with np.load(f"{folder}/out.npz") as outputs:
            return list(outputs.values())


def assert_close(got, want):
    """Integers must be equal, and floats agree to about their type's precision after a short sum."""
    assert len(got) == len(want), f"{len(got)} outputs, expected {len(want)}"
    for a, b in zip(got, map(np.asarray, want), strict=True):
        assert (a.dtype, a.shape) == (b.dtype, b.shape), f"{a.dtype}{a.shape}, expected {b.dtype}{b.shape}"
        if b.dtype.kind != "f":
            np.testing.assert_array_equal(a, b)
            continue
        relative, floor = (1e-2, 2e-3) if b.dtype == np.float16 else (1e-3, 1e-5)
        largest = np.abs(b[np.isfinite(b)].astype(np.float64)).max(initial=0)
        np.testing.assert_allclose(a, b, rtol=relative, atol=floor * largest)


def parse(text, opset=20):
    """A model from ONNX's text form, without the header. Its graph and functions may use the domain `own`."""
    return onnx.parser.parse_model(
        f'<ir_version: {IR_VERSION}, opset_import: ["": {opset}, "own": 1]> {text}'
    )


def reference(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)


def floats(*shape):
    return np.random.default_rng([len(shape), *shape]).standard_normal(shape).astype(np.float32)


def ints(values):
    return np.array(values, np.int64)


class ModelTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def save(self, model):
        path = self.folder / "model.onnx"
        data = (parse(model) if isinstance(model, str) else model).SerializeToString()
        path.write_bytes(data)
        if SEEDS:
            Path(SEEDS, "onnx", f"{zlib.crc32(data)}.onnx").write_bytes(data)
        return path

    def run_model(self, model, inputs, *flags):
        return run_file(self.save(model), inputs, *flags)

    def show(self, model, *flags):
        return ingot("show", self.save(model), "--stage", "parsed", *flags)

    def expect(self, model, inputs, *outputs):
        assert_close(self.run_model(model, inputs), outputs)

    def agree(self, text, *input_sets, opset=20, needs_inputs=False):
        """Unless it needs_inputs, the model must also import with none at hand."""
        model = parse(text, opset)
        if not needs_inputs:
            self.show(model)
        for inputs in input_sets:
            self.expect(model, inputs, *reference(model, inputs))

    def refuse(self, model, pattern, inputs=None):
        """With inputs, the refusal may come when the model runs."""
        with self.assertRaisesRegex(Refused, pattern):
            self.show(model) if inputs is None else self.run_model(model, inputs)


class OperatorTest(ModelTest):
    def check(self, op, *operands, opset=20, outputs=1, dynamic=None, **attributes):
        """The first operand is an input, with static and then dynamic sizes. The rest are weights.

        dynamic lists the axes that become dynamic, if not all do.
        """
        x, *weights = operands
        names = ["" if weight is None else f"w{i}" for i, weight in enumerate(weights)]
        results = [f"y{i}" for i in range(outputs)]
        loose = [None if dynamic is None or axis in dynamic else size for axis, size in enumerate(x.shape)]
        for shape in (x.shape, loose):
            model = parse("g () => () {}", opset)
            if "domain" in attributes:
                model.opset_import.add(domain=attributes["domain"], version=OPSETS[attributes["domain"]])
            graph = model.graph
            graph.node.append(helper.make_node(op, ["x", *names], results, **attributes))
            graph.input.append(
                helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(x.dtype), shape)
            )
            graph.output.extend(map(helper.make_empty_tensor_value_info, results))
            graph.initializer.extend(
                numpy_helper.from_array(w, n) for w, n in zip(weights, names, strict=True) if n
            )
            with self.subTest(op, shape=shape, opset=opset, **attributes):
                self.show(model)
                self.expect(model, {"x": x}, *reference(model, {"x": x}))
