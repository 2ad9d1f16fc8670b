"""InferenceSession beside ONNX Runtime's, and the backend under the onnx package's own runner."""

import unittest

import numpy as np
import onnx.backend.test
import onnx.parser
import onnxruntime
from numpy.testing import assert_array_equal
from onnx import helper

import ingot
import ingot.backend

MODEL = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["" : 20]>
    net (float[batch, 3] "input.1", double[3] self)
    => (float[batch, 3] scaled, int64[batch] best, double[3] negated)
    <float[3] factors = {1, 2, 3}> {
        scaled = Mul("input.1", factors)
        best = ArgMax<axis = 1, keepdims = 0>(scaled)
        negated = Neg(self)
    }""")
FEED = {"input.1": np.float32([[9, 1, 1], [1, 1, 1]]), "self": np.ones(3)}


def use(runtime):
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 2
    session = runtime.InferenceSession(MODEL.SerializeToString(), options, providers=["CPUExecutionProvider"])
    ports = [(port.name, port.type, port.shape) for port in session.get_inputs() + session.get_outputs()]
    outputs = session.run(None, FEED) + session.run(["best", "scaled"], FEED)
    return ports, [(output.dtype, output.tolist()) for output in outputs], session.get_providers()


class Session(unittest.TestCase):
    def test_is_a_change_of_one_import(self):
        self.assertEqual(use(ingot), use(onnxruntime))

    def test_names_an_unknown_output(self):
        session = ingot.InferenceSession(MODEL.SerializeToString())
        self.assertRaisesRegex(ingot.UsageError, "no output 'worst'", session.run, ["worst"], FEED)


class Backend(unittest.TestCase):
    def test_takes_a_list_or_a_mapping(self):
        for inputs in FEED, list(FEED.values()):
            assert_array_equal(ingot.backend.run_model(MODEL, inputs)["best"], [0, 2])
        self.assertRaisesRegex(ingot.UsageError, "CUDA", ingot.backend.prepare, MODEL, "CUDA")

    def test_runs_a_node_whose_rank_is_data(self):
        node = helper.make_node("ReduceSum", ["x", "axes"], ["y"], keepdims=0)
        (total,) = ingot.backend.run_node(node, [FEED["input.1"], np.int64([1])])
        assert_array_equal(total, np.float32([11, 3]), strict=True)

    def test_passes_under_the_onnx_runner(self):
        """tests/onnx/ runs every case. These differ in how they pass and return tensors."""
        runner = onnx.backend.test.BackendTest(ingot.backend)
        runner.include(
            r"^test_(add|constant|range_int32_type_negative_delta|reduce_sum_keepdims_example|top_k)_cpu$"
        )
        runner.include(r"^test_(Conv1d|nonzero_example|unsqueeze_two_axes)_cpu$")
        result = runner.test_suite.run(unittest.TestResult())
        self.assertEqual(result.errors + result.failures, [])
        self.assertEqual(result.testsRun - len(result.skipped), 8)


if __name__ == "__main__":
    unittest.main()
