"""Models on which a shortcut in a compiler gives a wrong answer."""

import unittest

import numpy as np
from harness import ModelTest, floats, ints


class Shapes(ModelTest):
    def test_a_size_baked_into_a_reshape_is_checked(self):
        text = "g (float[n,5] x) => (float y) <int64[2] s = {2,5}> { y = Reshape(x, s) }"
        self.expect(text, {"x": floats(2, 5)}, floats(2, 5))
        self.refuse(text, "Reshape.*n is 3", {"x": floats(3, 5)})

    def test_zero_copies_a_size_unless_it_is_allowed(self):
        self.expect(
            """g (float[n,4,3] x) => (y, z) <int64[3] a = {0,-1,2}, int64[2] b = {7,0}> {
                y = Reshape(x, a)
                z = Reshape<allowzero = 1>(x, b)
            }""",
            {"x": floats(0, 4, 3)},
            floats(0, 6, 2),
            floats(7, 0),
        )

    def test_a_second_reshape_copies_from_the_first(self):
        self.agree(
            """g (float[2,3,4] x) => (float[?,?] y) <int64[2] a = {8,3}, int64[2] b = {0,-1}> {
                t = Reshape(x, a)
                y = Reshape(t, b)
            }""",
            {"x": floats(2, 3, 4)},
        )

    def test_slices_of_a_shape_may_be_empty_or_backwards(self):
        self.agree(
            """g (float[n,m,5] x) => (int64[?] y)
            <int64[1] a = {7}, int64[1] z = {9223372036854775807},
             int64[1] back = {-1}, int64[1] low = {-99}> {
                s = Shape(x)
                none = Slice(s, a, z)
                turned = Slice(s, back, low, "", back)
                crossed = Shape<start = 2, end = 1>(x)
                y = Concat<axis = 0>(none, turned, crossed, s)
            }""",
            {"x": floats(2, 3, 5)},
        )

    def test_a_backward_slice_from_before_the_start_takes_the_first_element(self):
        for size in ("3", "n"):
            self.agree(
                f"""g (float[{size}] x) => (float[?] y) <int64[1] a = {{-5}}, int64[1] z = {{-99}},
                    int64[1] back = {{-2}}> {{ y = Slice(x, a, z, "", back) }}""",
                {"x": floats(3)},
            )

    def test_arithmetic_on_sizes_leaves_no_dynamic_operator(self):
        text = """g (float[n,m,6] x) => (float[?,?] y)
        <int64 k = {1}, int64[1] axes = {0}, int64[1] rest = {-1}> {
            s = Shape(x)
            m = Gather(s, k)
            twice = Add(m, m)
            first = Unsqueeze(twice, axes)
            shape = Concat<axis = 0>(first, rest)
            y = Reshape(x, shape)
        }"""
        self.assertNotIn("dyn.", self.show(text))
        self.agree(text, {"x": floats(2, 5, 6)}, {"x": floats(1, 1, 6)})

    def test_a_dynamic_size_of_one_broadcasts(self):
        self.agree(
            """g (float[n,3] x, float[m,1] like) => (float[?,?] y, float[?,?] z) {
                s = Shape(like)
                y = Expand(x, s)
                z = Add(x, like)
            }""",
            {"x": floats(1, 3), "like": floats(4, 1)},
            {"x": floats(4, 3), "like": floats(1, 1)},
        )

    def test_squeezing_every_one_looks_at_dynamic_sizes(self):
        text = "g (float[n,1,3] x) => (float y) { y = Squeeze(x) }"
        self.expect(text, {"x": floats(1, 1, 3)}, floats(1, 1, 3)[0, 0])
        self.expect(text, {"x": floats(2, 1, 3)}, floats(2, 1, 3)[:, 0])
        self.assertIn("ingot.require", self.show(text))


class Numbers(ModelTest):
    def test_int64_never_passes_through_a_float(self):
        big = 2**62 + 1
        self.expect(
            """g (int64[2] x, int32[2] e) => (int64 a, int64 b, int64 c, int64 d, int64 f)
            <int64 low = {-9007199254740993}, int64 high = {9007199254740993}, int64 three = {3}> {
                a = Clip(x, low, high)
                b = ReduceMax<keepdims = 0>(x)
                c = Pow(three, e)
                d = Div(x, three)
                f = ReduceSum<keepdims = 0>(x)
            }""",
            {"x": ints([big, -big + 2]), "e": np.array([39, 0], np.int32)},
            ints([2**53 + 1, -(2**53) - 1]),
            ints(big),
            ints([3**39, 1]),
            ints([big // 3, -((big - 2) // 3)]),
            ints(2),
        )

    def test_variance_is_taken_about_the_mean(self):
        x = (30000 + np.arange(16, dtype=np.float32).reshape(1, 2, 8) % 4).astype(np.float32)
        want = ((x - 30001.5) / np.sqrt(1.25 + 1e-5)).astype(np.float32)
        self.expect(
            """g (float[1,2,8] x) => (float a, float b, float c, float d)
            <float[8] ones = {1,1,1,1,1,1,1,1}, float[2] scale = {1,1}, float[2] bias = {0,0}> {
                a = LayerNormalization(x, ones)
                b = LayerNormalization<axis = 1>(x, ones)
                c = InstanceNormalization(x, scale, bias)
                d = GroupNormalization<num_groups = 2>(x, scale, bias)
            }""",
            {"x": x},
            *[want] * 4,
        )

    def test_a_long_sum_keeps_growing_past_two_to_the_24(self):
        self.expect(
            """g (float[1] x) => (float sum, float mean) <int64[2] n = {3,6000000}> {
                many = Expand(x, n)
                sum = ReduceSum<keepdims = 0>(many)
                mean = ReduceMean<keepdims = 0>(many)
            }""",
            {"x": np.array([1], np.float32)},
            np.float32(18e6),
            np.float32(1),
        )

    def test_half_floats_are_summed_in_float32(self):
        self.expect(
            "g (float16[4096] x) => (float16 y) { y = ReduceL2<keepdims = 0>(x) }",
            {"x": np.full(4096, 300, np.float16)},
            np.float16(300 * 64),
        )

    def test_infinite_masks_give_zeros(self):
        x = np.array([[1, -np.inf, 1], [-np.inf, -np.inf, 500]], np.float32)
        self.expect(
            """g (float[2,3] x) => (float p, float l, float s) <int64[1] last = {1}> {
                p = Softmax(x)
                l = LogSoftmax(x)
                s = ReduceLogSumExp<keepdims = 0>(x, last)
            }""",
            {"x": x},
            np.array([[0.5, 0, 0.5], [0, 0, 1]], np.float32),
            np.array([[-np.log(2), -np.inf, -np.log(2)], [-np.inf, -np.inf, 0]], np.float32),
            np.array([1 + np.log(2), 500], np.float32),
        )

    def test_activations_do_not_overflow(self):
        x = np.array([-200, 200], np.float32)
        self.expect(
            """g (float[2] x) => (float a, float b, float c, float d) {
                a = Softplus(x)
                b = Mish(x)
                c = Gelu<approximate = "tanh">(x)
                d = Elu(x)
            }""",
            {"x": x},
            *[np.array([0, 200], np.float32)] * 3,
            np.array([-1, 200], np.float32),
        )

    def test_padding_with_zeros_is_not_a_pool_s_own_padding(self):
        self.agree(
            """g (float[1,1,3,3] x) => (float[?,?,?,?] a, float[?,?,?,?] b) <int64[8] p = {0,0,1,0,0,0,0,1}> {
                t = Pad(x, p)
                a = MaxPool<kernel_shape = [2,2], pads = [0,1,1,0]>(t)
                b = AveragePool<kernel_shape = [2,2], pads = [0,1,1,0]>(t)
            }""",
            {"x": -np.abs(floats(1, 1, 3, 3))},
        )


class Indices(ModelTest):
    def test_an_index_out_of_range_is_an_error(self):
        for node in ("Gather(x, i)", "GatherElements(x, i)", "ScatterElements(x, i, x)"):
            with self.subTest(node):
                text = f"g (float[2] x, int64[2] i) => (float[2] y) {{ y = {node} }}"
                self.agree(text, {"x": floats(2), "i": ints([-1, 0])})
                self.refuse(text, "index is outside", {"x": floats(2), "i": ints([0, 2])})
                self.refuse(text, "index is outside", {"x": floats(2), "i": ints([-3, 0])})


if __name__ == "__main__":
    unittest.main()
