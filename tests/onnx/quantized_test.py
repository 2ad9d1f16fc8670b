"""Quantised operators against ONNX Runtime. Integer results must be equal."""

import itertools
import unittest

import numpy as np
from harness import OperatorTest, floats, parse, reference
from onnx import TensorProto, helper

MICROSOFT = {"domain": "com.microsoft"}


def numbers(dtype, *shape):
    """Seven bits wide, because ONNX Runtime's sums of pairs of products saturate on AVX2."""
    low = -64 if dtype == np.int8 else 0
    return np.random.default_rng([len(shape), *shape]).integers(low, low + 128, shape).astype(dtype)


def scales(*shape):
    return np.abs(floats(*shape)) / 50 + np.float32(0.01)


def pair(scale, zero, dtype=np.uint8):
    return np.array(scale, np.float32), np.array(zero, dtype)


class Conversions(OperatorTest):
    def test_halves_go_to_even_and_the_rest_saturates(self):
        x = np.float32([-1e9, -2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 300, np.inf])
        for dtype in (np.int8, np.uint8, np.int16, np.uint16):
            self.check("QuantizeLinear", x, *pair(1, 3, dtype), opset=21)

    def test_axes_and_blocks(self):
        for shape, options in (((5,), {"axis": -2}), ((2, 3, 3), {"axis": 1, "block_size": 2})):
            parameters = scales(*shape), numbers(np.int8, *shape)
            self.check("QuantizeLinear", floats(2, 5, 3), *parameters, opset=21, **options)
            self.check("DequantizeLinear", numbers(np.int8, 2, 5, 3), *parameters, opset=21, **options)

    def test_contributed_forms(self):
        self.check("QuantizeLinear", floats(9), *pair(0.001, -5, np.int16), **MICROSOFT)
        self.check("DequantizeLinear", numbers(np.uint8, 9), *pair(0.1, 5), **MICROSOFT)

    def test_four_bits(self):
        for code, low in ((TensorProto.INT4, -8), (TensorProto.UINT4, 0)):
            model = parse(
                """g (float[15] x) => (y, v) <float s = {0.1}> {
                q = QuantizeLinear (x, s, z)  y = DequantizeLinear (q, s, z)
                v = DequantizeLinear (w, s, z) }""",
                21,
            )
            model.graph.initializer.append(helper.make_tensor("z", code, [], [low + 6]))
            model.graph.initializer.append(helper.make_tensor("w", code, [15], range(low, low + 15)))
            self.expect(model, {"x": floats(15)}, *reference(model, {"x": floats(15)}))
            model.graph.node.append(helper.make_node("Neg", ["w"], ["n"]))
            self.refuse(model, "int4 is not supported here")

    def test_dynamic_range(self):
        for x in (floats(4, 9), np.abs(floats(7)), np.zeros(3, np.float32)):
            self.check("DynamicQuantizeLinear", x, outputs=3)


class Contractions(OperatorTest):
    def test_convolutions(self):
        for rank in (1, 2, 3):
            x, w = numbers(np.uint8, 2, 4, *[5] * rank), numbers(np.int8, 6, 2, *[3] * rank)
            options = {"group": 2, "pads": [1] * (2 * rank), "strides": [2] * rank}
            operands = x, *pair(0.02, 60), w, scales(6), np.zeros(6, np.int8), *pair(0.09, 120)
            self.check("QLinearConv", *operands, np.arange(6, dtype=np.int32) * 99, **options)
            self.check("ConvInteger", x, w.view(np.uint8), np.uint8([60]), np.uint8([7]), **options)

    def test_products(self):
        a, b, zeros = numbers(np.uint8, 2, 3, 20), numbers(np.int8, 20, 5), numbers(np.int8, 5)
        self.check("MatMulInteger", a, b, np.array(9, np.uint8), zeros)
        self.check("QLinearMatMul", a, *pair(0.02, 60), b, scales(5), zeros, *pair(0.1, 120))
        operands = a, b, scales(1), scales(5), np.uint8([9]), zeros, floats(5)
        self.check("MatMulIntegerToFloat", *operands, **MICROSOFT)
        self.check(
            "DynamicQuantizeMatMul", floats(2, 3, 20), b // 2, scales(5), zeros // 2, floats(5), **MICROSOFT
        )

    def test_gemm(self):
        for transposed, result in itertools.product((0, 1), ((), pair(0.1, 120))):
            a, b = numbers(np.uint8, 6, 6), numbers(np.int8, *((5, 6) if transposed else (6, 5)))
            operands = (
                a,
                *pair(0.02, 60),
                b,
                scales(5),
                np.zeros(5, np.int8),
                np.arange(5, dtype=np.int32) * 50,
            )
            self.check(
                "QGemm", *operands, *result, alpha=0.5, transA=transposed, transB=transposed, **MICROSOFT
            )

    def test_attention(self):
        weights = numbers(np.int8, 8, 24), floats(24), scales(1), scales(24) / 4
        operands = (
            numbers(np.uint8, 2, 5, 8),
            *weights,
            np.int32([5, 3]),
            np.uint8([60]),
            numbers(np.int8, 24),
        )
        self.check("QAttention", *operands, num_heads=2, **MICROSOFT)

    def test_packed_weights(self):
        depth, columns, block, blocks = 40, 5, 16, 3
        for bits, has_zeros in itertools.product((4, 8), (False, True)):
            packed = numbers(np.uint8, columns, blocks, block * bits // 8) * 3
            zeros = numbers(np.uint8, columns, (blocks * bits + 7) // 8) if has_zeros else None
            operands = floats(2, 3, depth), packed, scales(columns, blocks), zeros, None, floats(columns)
            self.check("MatMulNBits", *operands, K=depth, N=columns, bits=bits, block_size=block, **MICROSOFT)


class ThroughFloats(OperatorTest):
    def test_one_operand(self):
        window = {"kernel_shape": [2, 3], "pads": [1, 0, 0, 1]}
        cases = [("Sigmoid", {}), ("LeakyRelu", {"alpha": 0.3})]
        cases += [("AveragePool", window | {"channels_last": last}) for last in (0, 1)]
        cases += [("GlobalAveragePool", {"channels_last": last}) for last in (0, 1)]
        for (op, options), dtype in itertools.product(cases, (np.uint8, np.int8)):
            operands = numbers(dtype, 2, 3, 4, 5), *pair(0.0313, 20, dtype), *pair(0.0171, 9, dtype)
            self.check("QLinear" + op, *operands, **options, **MICROSOFT)

    def test_embedding(self):
        ids = np.int32([[1, 5, 2, 0], [3, 3, 6, 4]])
        weights = [numbers(np.uint8, *shape) for shape in ((7, 8), (9, 8), (2, 8), (8,), (8,))]
        parameters = *scales(5, 1), *numbers(np.uint8, 5, 1)
        self.check(
            "QEmbedLayerNormalization",
            ids,
            ids % 2,
            *weights,
            np.sign(ids),
            *parameters,
            outputs=2,
            **MICROSOFT,
        )

    def test_softmax(self):
        for opset in (11, 13):
            text = f"""g (uint8[2, 3, 4] x) => (y)
                <float s = {{0.05}}, float t = {{0.00390625}}, uint8 z = {{0}}>
                {{ y = com.microsoft.QLinearSoftmax <axis = 1, opset = {opset}> (x, s, z, t, z) }}"""
            model = parse(text)
            model.opset_import.add(**MICROSOFT, version=1)
            inputs = {"x": numbers(np.uint8, 2, 3, 4)}
            self.expect(model, inputs, *reference(model, inputs))

    def test_several_operands(self):
        a = numbers(np.uint8, 2, 3, 4), *pair(0.0313, 20)
        b = numbers(np.uint8, 3, 4), *pair(0.0171, 70)
        result = pair(0.0297, 33)
        self.check("QLinearAdd", *a, *b, *result, **MICROSOFT)
        self.check("QLinearMul", *a, *b, *result, **MICROSOFT)
        self.check("QLinearWhere", floats(2, 3, 4) > 0, *a, *b, *result, **MICROSOFT)
        self.check("QLinearConcat", *result, *a, b[0][None], *b[1:], axis=0, **MICROSOFT)


if __name__ == "__main__":
    unittest.main()
