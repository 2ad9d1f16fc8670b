"""Quantised models stay in integers, narrow weights stay narrow, and both agree with ONNX Runtime."""

import itertools
import unittest

import numpy as np
from harness import ModelTest, floats, ingot, parse, reference
from onnx import TensorProto, helper, numpy_helper


def whole(dtype, *shape):
    limits = np.iinfo(dtype)
    return np.random.default_rng([1, *shape]).integers(limits.min, limits.max, shape, dtype, endpoint=True)


def with_weights(text, **weights):
    model = parse(text, 21)
    for name, value in weights.items():
        tensor = value if isinstance(value, TensorProto) else numpy_helper.from_array(np.asarray(value))
        tensor.name = name
        model.graph.initializer.append(tensor)
    return model


class Case(ModelTest):
    def stage(self, model, stage):
        return ingot("show", self.save(model), "--stage", stage)


class Patterns(Case):
    def expect_steps(self, model, x, *parts):
        """Float sums may fall on the other side of a half, but seldom."""
        c = self.stage(model, "c")
        for part in parts:
            self.assertIn(part, c)
        (got,), (want,) = self.run_model(model, {"x": x}), reference(model, {"x": x})
        difference = np.abs(got.astype(int) - want)
        self.assertGreater(len(np.unique(want)), 10)
        self.assertLessEqual(difference.max(), 1)
        self.assertLess(difference.mean(), 0.002)

    def layer(self, op, weights, axis, bias_scale=1, after="Identity (c)"):
        outputs = weights.shape[axis]
        scales = np.linspace(0.002, 0.004, outputs, dtype=np.float32)
        return with_weights(
            f"""g (uint8[{",".join("?" * weights.ndim)}] x) => (y)
                <float sx = {{0.03}}, uint8 zx = {{119}}, float sy = {{0.043}}, uint8 zy = {{77}},
                 float low = {{-1}}, float high = {{2.5}}> {{
                a = DequantizeLinear (x, sx, zx)  w = DequantizeLinear <axis = {axis}> (qw, sw, zw)
                b = DequantizeLinear <axis = 0> (qb, sb)
                c = {op} (a, w, b)  d = {after}  y = QuantizeLinear (d, sy, zy) }}""",
            qw=weights,
            sw=scales,
            zw=whole(np.int8, outputs) // 16,
            qb=whole(np.int16, outputs).astype(np.int32) // 4,
            sb=scales * np.float32(0.03 * bias_scale),
        )

    def test_convolutions(self):
        for groups, outputs in ((1, 37), (2, 34), (18, 18), (18, 36)):
            op = f"Conv <group = {groups}, pads = [1, 1, 1, 1], strides = [1, 2]>"
            model = self.layer(op, whole(np.int8, outputs, 18 // groups, 3, 3), 0)
            self.expect_steps(model, whole(np.uint8, 2, 18, 9, 11), ".finish.bias", ".finish.zero = 77")

    def test_products(self):
        for axis in (0, 1):
            model = self.layer(f"Gemm <transB = {1 - axis}>", whole(np.int8, 45, 45), axis)
            self.expect_steps(model, whole(np.uint8, 150, 45), ".packed", ".finish.bias", ".finish.zero = 77")

    def test_a_bias_of_another_scale_stays_float(self):
        model = self.layer("Conv", whole(np.int8, 20, 6, 3), 0, bias_scale=1.3)
        self.expect_steps(model, whole(np.uint8, 2, 6, 90), ".finish.offsets", ".finish.zero = 77")

    def test_clamps(self):
        for after, part in (("Relu (c)", ".finish.low = 77"), ("Clip (c, low, high)", ".finish.high = 135")):
            model = self.layer("Conv", whole(np.int8, 20, 6, 3), 0, after=after)
            self.expect_steps(model, whole(np.uint8, 2, 6, 90), part)

    def test_pools_and_movement_stay_in_bytes(self):
        model = parse(
            """g (int8[1, 3, 8, 8] x) => (y) <float s = {0.03}, int8 z = {-9}> {
                a = DequantizeLinear (x, s, z)  t = Transpose <perm = [0, 1, 3, 2]> (a)
                p = MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (t)
                y = QuantizeLinear (p, s, z) }"""
        )
        self.assertNotIn("quantize", self.stage(model, "simplified"))
        self.expect_steps(model, whole(np.int8, 1, 3, 8, 8))

    def test_dynamic_quantisation(self):
        model = with_weights(
            """g (float[n, 50] x) => (y) { q, s, z = DynamicQuantizeLinear (x)  m = MatMulInteger (q, w, z)
                f = Cast <to = 1> (m)  y = Mul (f, s) }""",
            w=whole(np.int8, 50, 19) // 2,
        )
        self.assertIn(".finish.scales", self.stage(model, "c"))
        self.expect(model, {"x": floats(13, 50)}, *reference(model, {"x": floats(13, 50)}))


class NarrowWeights(Case):
    def expect_product(self, model, x, weights, part):
        self.assertIn(part, self.stage(model, "c"))
        self.expect(model, {"x": x}, (x.astype(np.float32) @ weights).astype(x.dtype))

    def test_blocks(self):
        types = ((TensorProto.INT4, -8, 1), (TensorProto.UINT4, 0, 1), (TensorProto.INT8, -128, 16))
        shapes = ((1, 203, 70, 32), (7, 33, 17, 5), (30, 801, 25, 16))
        for (code, low, spread), (rows, depth, columns, block) in itertools.product(types, shapes):
            blocks = -(-depth // block)
            steps, zeros = (
                whole(np.uint8, n, columns).astype(int) % (16 * spread) + low for n in (depth, blocks)
            )
            scales = floats(blocks, columns)
            model = with_weights(
                f"""g (float[{rows}, {depth}] x) => (y) {{
                    w = DequantizeLinear <axis = 0, block_size = {block}> (q, s, z)  y = MatMul (x, w) }}""",
                q=helper.make_tensor("", code, steps.shape, steps.flatten()),
                s=scales,
                z=helper.make_tensor("", code, zeros.shape, zeros.flatten()),
            )
            which = np.arange(depth) // block
            part = f".narrow.type = {2 if spread == 1 else 1}"
            self.expect_product(model, floats(rows, depth), (steps - zeros[which]) * scales[which], part)

    def test_channels(self):
        steps, scales = whole(np.uint8, 90, 70), floats(90)
        model = with_weights(
            """g (float[n, 70] x) => (y) {
                w = DequantizeLinear <axis = 0> (q, s)  y = Gemm <transB = 1> (x, w) }""",
            q=steps,
            s=scales,
        )
        self.expect_product(model, floats(5, 70), steps.T * scales, ".narrow.in_panels")

    def test_bit_packed_product(self):
        packed, scales = whole(np.uint8, 21, 3, 16), floats(21, 3)
        model = with_weights(
            """g (float[2, 3, 90] x) => (y) {
                y = com.microsoft.MatMulNBits <K = 90, N = 21, bits = 4, block_size = 32> (x, q, s) }""",
            q=packed,
            s=scales,
        )
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
        steps = np.stack([packed % 16, packed // 16], -1).reshape(21, 3, 32).astype(int) - 8
        weights = (steps * scales[..., None]).reshape(21, 96)[:, :90].T
        self.expect_product(model, floats(2, 3, 90), weights, ".narrow.type = 2")

    def test_halves(self):
        weights = floats(77, 43).astype(np.float16)
        model = with_weights("g (float16[n, 77] x) => (y) { y = MatMul (x, w) }", w=weights)
        for rows in (1, 9):
            self.expect_product(model, floats(rows, 77).astype(np.float16), weights, ".narrow.in_panels")

    def test_one_row_with_a_bias_and_a_clamp(self):
        steps, scales, bias = whole(np.int8, 500, 75), floats(75) / 100, floats(75)
        model = with_weights(
            """g (float[1, 500] x) => (y) {
                w = DequantizeLinear (q, s)  p = Gemm (x, w, b)  y = Relu (p) }""",
            q=steps,
            s=scales,
            b=bias,
        )
        x = floats(1, 500)
        self.assertIn(".narrow.in_panels", self.stage(model, "c"))
        self.expect(model, {"x": x}, np.maximum(x @ (steps * scales) + bias, 0))


if __name__ == "__main__":
    unittest.main()
