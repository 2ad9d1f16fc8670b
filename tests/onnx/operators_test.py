"""What the backend tests leave out, against ONNX Runtime: dynamic sizes, constant operands and old opsets."""

import itertools
import unittest

import numpy as np
from harness import OperatorTest, floats, ints
from onnx import TensorProto


def reals(*values):
    return np.array(values, np.float32)


class Windows(OperatorTest):
    def test_convolution_padding(self):
        for pad in ("SAME_UPPER", "SAME_LOWER", "VALID"):
            self.check(
                "Conv",
                floats(2, 4, 7, 8),
                floats(6, 2, 2, 3),
                floats(6),
                group=2,
                strides=[2, 3],
                auto_pad=pad,
            )
        self.check("Conv", floats(1, 3, 9), floats(6, 1, 3), group=3, dilations=[2], pads=[3, 0])

    def test_transposed_convolution_padding(self):
        x, w = floats(1, 4, 3, 4), floats(4, 3, 3, 4)
        for pad in ("SAME_UPPER", "SAME_LOWER"):
            self.check("ConvTranspose", x, w, floats(6), group=2, strides=[2, 3], auto_pad=pad)
        self.check("ConvTranspose", x, w, strides=[2, 2], output_shape=[6, 9])
        self.check(
            "ConvTranspose", x, w, strides=[2, 2], pads=[1, 0, 2, 1], output_padding=[1, 0], dilations=[1, 2]
        )

    def test_pools_that_round_up(self):
        window = {"kernel_shape": [3, 2], "strides": [2, 3], "pads": [1, 0, 0, 1], "ceil_mode": 1}
        for x in (floats(2, 2, 7, 6), floats(1, 1, 4, 8)):
            self.check("AveragePool", x, **window)
            self.check("AveragePool", x, count_include_pad=1, **window)
            self.check("LpPool", x, p=3, **window)
            for order in (0, 1):
                self.check("MaxPool", x, outputs=2, storage_order=order, **window)

    def test_global_pools_at_any_rank(self):
        for op, x in itertools.product(("Average", "Max", "Lp"), (floats(2, 3, 5), floats(1, 2, 3, 2, 4))):
            self.check(f"Global{op}Pool", x)


class Resizing(OperatorTest):
    def test_each_transformation(self):
        x = floats(1, 2, 5, 7)
        for mode, transformation in itertools.product(
            ("nearest", "linear", "cubic"),
            ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"),
        ):
            options = {"mode": mode, "coordinate_transformation_mode": transformation}
            self.check("Resize", x, None, None, ints([1, 2, 11, 1]), **options)
            self.check("Resize", x, None, reals(1, 1, 2, 3), **options)

    def test_fractional_scales(self):
        for transformation, scales in (("align_corners", (1.5, 2.3)), ("pytorch_half_pixel", (0.3, 1.5))):
            options = {"mode": "linear", "coordinate_transformation_mode": transformation}
            self.check("Resize", floats(1, 1, 5, 7), None, reals(1, 1, *scales), **options)
        self.check("Resize", floats(1, 1, 10, 5), None, reals(1, 1, 0.7, 1.5), mode="linear")
        self.check(
            "Resize", floats(1, 1, 9, 9), None, reals(0.4, 0.5), mode="linear", antialias=1, axes=[3, 2]
        )

    def test_early_forms(self):
        x = floats(1, 2, 5, 7)
        for mode in ("nearest", "linear"):
            self.check("Upsample", x, opset=7, mode=mode, scales=[1.0, 1.0, 2.0, 1.5])
            self.check("Resize", x, reals(1, 1, 0.6, 2.5), opset=10, mode=mode)
        transformation = {"coordinate_transformation_mode": "tf_half_pixel_for_nn"}
        self.check("Resize", x, reals(), reals(1, 1, 2, 3), opset=11, nearest_mode="ceil", **transformation)


class Movement(OperatorTest):
    def test_slices(self):
        x = floats(5, 6)
        self.check("Slice", x, ints([-2, 99]), ints([99, -99]), ints([0, -1]), ints([1, -2]))
        self.check("Slice", x, ints([4]), ints([2]))
        self.check("Slice", x, opset=9, starts=[1], ends=[-1], axes=[1])

    def test_splits(self):
        self.check("Split", floats(2, 7), outputs=3, axis=-1, num_outputs=3)
        self.check("Split", floats(5, 2), ints([2, 0, 3]), outputs=3)
        self.check("Split", floats(6), opset=11, outputs=2)
        self.check("Split", floats(70), ints([1] * 70), outputs=70)

    def test_pads(self):
        for mode in ("constant", "reflect", "edge", "wrap"):
            self.check("Pad", floats(3, 4), ints([2, 1]), None, ints([-1]), mode=mode)
        self.check("Pad", floats(3, 4), ints([-1, 2, 1, -2]), np.array(9, np.float32))
        self.check("Pad", floats(3, 4), opset=7, pads=[1, 0, 0, 2], value=1.5)

    def test_others(self):
        self.check("CenterCropPad", floats(5, 4), ints([2, 7]))
        self.check("Tile", floats(2, 3), ints([2, 0]))
        self.check("Expand", floats(3, 1), ints([2, 1, 4]))
        self.check("Flatten", floats(2, 3), axis=2)
        self.check("Trilu", floats(2, 3, 4), ints(-1), upper=0)
        self.check("EyeLike", floats(3, 4), k=-1, dtype=TensorProto.INT32)
        self.check("DepthToSpace", floats(1, 8, 2, 3), blocksize=2, mode="CRD")
        self.check("OneHot", ints([[0, -1], [7, -9]]), ints(3), reals(2, 5), axis=1)


class Statistics(OperatorTest):
    def test_softmax_flattened_before_opset_13(self):
        for op in ("Softmax", "LogSoftmax", "Hardmax"):
            self.check(op, floats(2, 3, 4), opset=11)

    def test_reductions_of_integers(self):
        x = (floats(3, 4) * 9).astype(np.int32)
        for op in ("L1", "L2", "Max", "Mean", "Prod", "SumSquare"):
            self.check(f"Reduce{op}", x, ints([-1]), keepdims=0)

    def test_no_axes_still_applies_the_element_function(self):
        self.check("ReduceSumSquare", floats(3, 2), noop_with_empty_axes=1)

    def test_ranking(self):
        x = np.round(floats(4, 6))
        self.check("TopK", x, ints([3]), outputs=2, axis=0, largest=0)
        self.check("TopK", x, ints([0]), outputs=2)
        self.check("ArgMin", x, axis=1, select_last_index=1)
        self.check("Unique", np.sign(floats(2, 9, 1)), outputs=4, axis=1, sorted=0)
        for columns in (1, 2, 5):
            self.check("Unique", np.sign(floats(70, columns)), outputs=4, axis=0)
        self.check("NonZero", x)
        self.check("CumSum", x, ints(1), exclusive=1, reverse=1)

    def test_normalisations(self):
        x, c = floats(2, 4, 3), floats(4)
        self.check("LayerNormalization", x, floats(4, 3), floats(3), outputs=3, axis=1)
        self.check("GroupNormalization", x, c, c, opset=21, num_groups=2)
        self.check("BatchNormalization", x, *[abs(floats(4, 3))] * 4, opset=7, spatial=0)
        self.check("BatchNormalization", x.astype(np.float16), *[abs(c).astype(np.float16)] * 4)
        self.check("LpNormalization", x, axis=1, p=1)

    def test_an_even_local_response_window_reaches_up(self):
        x = floats(1, 3, 1, 1)
        squares = np.pad(x**2, [(0, 0), (0, 1), (0, 0), (0, 0)])
        self.expect(
            "g (float[1,3,1,1] x) => (y) { y = LRN<size = 2, alpha = 2.0, beta = 1.0>(x) }",
            {"x": x},
            x / (1 + squares[:, :-1] + squares[:, 1:]),
        )


class Arithmetic(OperatorTest):
    def test_clip_with_crossed_bounds(self):
        self.check("Clip", floats(5), np.array(1, np.float32), np.array(-1, np.float32))

    def test_products(self):
        self.check("Gemm", floats(4, 3), floats(5, 4), floats(3, 1), transA=1, transB=1, alpha=0.5, beta=2.0)
        self.check("MatMul", floats(2, 1, 3, 4), floats(5, 4, 2))
        self.check("MatMul", floats(4), floats(2, 4, 3))
        self.check("Einsum", floats(2, 3, 4), floats(4, 3), equation="... i j, j i -> ... i")


if __name__ == "__main__":
    unittest.main()
