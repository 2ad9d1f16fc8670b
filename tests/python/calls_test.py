"""Calling a model: what may be passed, what comes back, and from which threads."""

import array
import importlib.util
import sys
import threading
import tracemalloc
import unittest
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
from numpy.testing import assert_array_equal

import ingot

DIFFERENCE = "def @main(%a: Tensor[(n, 3), float32], %b: Tensor[(n, 3), float32]) { %a - %b }"
A = np.arange(6, dtype=np.float32).reshape(2, 3)
B = np.ones((2, 3), np.float32)


def doubler(dtype="float32", shape="n"):
    return ingot.compile(f"def @main(%x: Tensor[({shape}), {dtype}]) {{ %x + %x }}")


class Exported:
    """A tensor that has nothing but DLPack."""

    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)


class ExportedLongAgo(Exported):
    def __dlpack__(self, stream=None):
        return self.values.__dlpack__()


class Arguments(unittest.TestCase):
    model = ingot.compile(DIFFERENCE)

    def test_go_by_position_or_by_name(self):
        for result in self.model(A, B), self.model(A, b=B), self.model(b=B, a=A):
            assert_array_equal(result, A - B, strict=True)

    def test_are_described(self):
        self.assertEqual(self.model.inputs[1], ("b", "float32", ("n", 3)))
        self.assertIn("(a: float32[n, 3], b: float32[n, 3]) -> (", repr(self.model))

    def test_that_are_wrong_are_named(self):
        for error, message, call in [
            (ingot.UsageError, "input 'b' is missing", lambda: self.model(A)),
            (ingot.UsageError, "3 inputs are too many", lambda: self.model(A, B, B)),
            (ingot.UsageError, "input 'a' is given twice", lambda: self.model(A, a=B)),
            (ingot.UsageError, r"no input 'c'.*\('a', 'b'\)", lambda: self.model(A, c=B)),
            (ingot.ModelError, r"b.* float64\[2, 3\]", lambda: self.model(A, B.astype(float))),
            (ingot.ModelError, r"b.* float32\[1, 3\]", lambda: self.model(A, B[:1])),
            (ingot.ModelError, "no tensors of complex64", lambda: self.model(A, B * 1j)),
            (ingot.ModelError, "no tensors of object", lambda: self.model(A, None)),
            (ingot.ModelError, "40 axes", lambda: self.model(A, np.ones((1,) * 40, np.float32))),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                call()
        assert_array_equal(self.model(A, B), A - B)

    def test_may_lie_in_memory_in_any_way(self):
        wide = np.arange(24, dtype=np.float32).reshape(4, 6)
        records = np.zeros((2, 3), [("tag", "u1"), ("value", "f4")])
        records["value"] = A
        unaligned = np.frombuffer(b"." + A.tobytes(), np.float32, offset=1).reshape(2, 3)
        strided = wide[::2, 1::2], wide[:3, :2].T, A[::-1, ::-1], np.broadcast_to(A[0], (2, 3))
        for a in *strided, records["value"], unaligned, A.astype(">f4"):
            assert_array_equal(self.model(a, B), a - B)
        assert_array_equal(self.model(A[:0], B[:0]), A[:0], strict=True)

    def test_may_be_buffers_or_dlpack(self):
        for a in memoryview(A), Exported(A), ExportedLongAgo(A), Exported(np.asfortranarray(A)):
            assert_array_equal(self.model(a, B), A - B)
        assert_array_equal(doubler()(array.array("f", [1, 2])), [2, 4])

    def test_that_are_literals_take_the_inputs_type(self):
        assert_array_equal(self.model(A.tolist(), [[1, 1, 1]] * 2), A - B, strict=True)
        self.assertEqual(doubler(shape="")(1.5), 3)
        assert_array_equal(doubler("uint8")([1, 100]), np.uint8([2, 200]), strict=True)
        self.assertRaisesRegex(ingot.ModelError, "float64", doubler("int32"), [1.5])
        self.assertRaises(OverflowError, doubler("uint8"), [256])

    def test_may_have_any_type(self):
        integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
        for dtype in map(np.dtype, [*integers, "float16", "float32", "float64", ml_dtypes.bfloat16]):
            assert_array_equal(doubler(dtype.name)(A[1].astype(dtype)), (2 * A[1]).astype(dtype), strict=True)
        negate = ingot.compile("def @main(%x: Tensor[(2), bool]) { logical_not(%x) }")
        assert_array_equal(negate(np.array([True, False])), np.array([False, True]), strict=True)

    def test_are_let_go_also_after_a_failure(self):
        a = A.copy()
        before = sys.getrefcount(a)
        for given in a, Exported(a), ExportedLongAgo(a), memoryview(a):
            self.model(given, B)
            self.model.run_into(given, B, B)
            self.assertRaises(ingot.ModelError, self.model, given, B[:1])
        del given
        self.assertEqual(sys.getrefcount(a), before)


class Outputs(unittest.TestCase):
    def test_are_the_callers_to_keep(self):
        model = ingot.compile("def @main(%x: Tensor[(n), float32]) { (concatenate((%x, %x)), argwhere(%x)) }")
        inputs = [np.float32(values) for values in ([1, 0, 2], [0, 3, 0], [0], [], range(9000))]
        results = [model(x) for x in inputs]
        del model
        for x, (twice, places) in zip(inputs, results, strict=True):
            assert_array_equal(twice, np.tile(x, 2), strict=True)
            assert_array_equal(places, np.argwhere(x))
            self.assertTrue(twice.flags.writeable and places.flags.writeable)

    def test_may_be_given_and_fed_back(self):
        model = ingot.compile(
            "def @main(%x: Tensor[(3), float32], %s: Tensor[(3), float32]) { (%s, %s + %x) }"
        )
        columns, state = np.zeros((3, 2), np.float32), np.zeros(3, np.float32)
        for _ in range(3):
            model.run_into((columns[:, 1], Exported(state)), A[1], s=state)
        assert_array_equal(columns.T, [[0, 0, 0], 2 * A[1]])
        assert_array_equal(state, 3 * A[1])
        self.assertRaisesRegex(ingot.UsageError, "2 outputs", model.run_into, state, A[1], state)

    def test_that_are_given_must_be_writable_and_fit(self):
        model = doubler()
        frozen = np.frombuffer(bytes(12), np.float32)
        for output in frozen, Exported(frozen), memoryview(frozen), [0.0] * 3, np.zeros(3, ">f4"):
            self.assertRaisesRegex(ingot.ModelError, "can be written", model.run_into, output, A[0])
        self.assertRaisesRegex(ingot.ModelError, r"float32\[0\]", model.run_into, A[0, :0], A[0])

    def test_cost_no_copy_and_no_leak(self):
        model, x = doubler(), np.ones(1 << 20, np.float32)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        for given in [x, Exported(x), memoryview(x), *[x[:9]] * 10000]:
            model(given)
        held, peak = tracemalloc.get_traced_memory()
        self.assertLess(peak, 1.1 * x.nbytes)
        self.assertLess(held, 10000)


class Threads(unittest.TestCase):
    PRODUCT = "def @main(%x: Tensor[(n, 64), float32]) { nn.dense(%x, %x) }"

    def test_share_a_model(self):
        model = ingot.compile(self.PRODUCT, threads=2)

        def is_right(number):
            rows = 1 + number * 37 % 300
            result = model(np.full((rows, 64), number, np.float32))
            return result.shape == (rows, rows) and (result == 64 * number**2).all()

        with ThreadPoolExecutor(8) as pool:
            self.assertTrue(all(pool.map(is_right, range(400))))

    def test_run_while_another_is_in_a_long_call(self):
        """Python never takes the GIL from the caller here, so only the model can give it to the waiter."""
        model, x = ingot.compile(self.PRODUCT), np.ones((1500, 64), np.float32)
        for _ in range(10):
            model(x[:1])
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        go, seen = threading.Event(), []
        waiter = threading.Thread(target=lambda: seen.append(go.wait()))
        waiter.start()
        go.set()
        self.assertTrue(any(model(x) is not None and seen for _ in range(500)))
        waiter.join()


@unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
class PyTorch(unittest.TestCase):
    def test_tensors_pass_in_and_out(self):
        import torch

        x = torch.arange(6.0).reshape(3, 2)
        assert_array_equal(doubler(shape="2, 3")(x.T), 2 * x.T.numpy())
        assert_array_equal(doubler("bfloat16")(x[1].bfloat16()).astype(float), [4, 6])
        doubler().run_into(x[:, 0], x[:, 1])
        self.assertEqual(x[:, 0].tolist(), [2, 6, 10])
        doubler().run_into(torch.empty(0), torch.empty(0))
        self.assertRaises(ingot.ModelError, doubler().run_into, torch.empty(0), x[0])

    def test_a_state_dict_gives_params(self):
        import torch

        layer = torch.nn.Linear(3, 2, bias=False)
        text = "def @main(%x: Tensor[(2, 3), float32], %weight) { nn.dense(%x, %weight) }"
        wanted = layer(torch.from_numpy(A)).detach()
        np.testing.assert_allclose(ingot.compile(text, params=layer.state_dict())(A), wanted, atol=1e-5)


if __name__ == "__main__":
    unittest.main()
