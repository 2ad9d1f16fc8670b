"""Branches, loops, functions, sequences and optionals."""

import unittest

import numpy as np
from harness import ModelTest, floats, ints

YES, NO = np.array(True), np.array(False)

SQUEEZE_IF_ONE = """
    s = Shape<start = 1>(x)
    is_one = Equal(s, one)
    t = If(is_one) <then_branch = a () => (r) { r = Squeeze(x, one) },
                    else_branch = b () => (r) { r = Identity(x) }>
"""


class Branches(ModelTest):
    def test_branches_may_differ_in_size(self):
        self.agree(
            """g (bool c, float[n] x) => (float[?] y) {
                t = If(c) <then_branch = a () => (float[?] r) { r = Concat<axis = 0>(x, x) },
                           else_branch = b () => (float[1] r) <float[1] w = {7}> { r = Neg(w) }>
                y = Exp(t)
            }""",
            {"c": YES, "x": floats(3)},
            {"c": NO, "x": floats(3)},
        )

    def test_a_constant_condition_leaves_no_branch(self):
        text = f"g (float[n,1] x) => (y) <int64[1] one = {{1}}> {{ {SQUEEZE_IF_ONE} y = Neg(t) }}"
        self.assertNotIn("if (", self.show(text))
        self.expect(text, {"x": floats(3, 1)}, -floats(3, 1)[:, 0])

    def test_branches_of_two_ranks_join_again_later(self):
        text = f"""g (float[n,m] x) => (y) <int64[1] one = {{1}}> {{
            {SQUEEZE_IF_ONE}
            rank = Shape(t)
            length = Size(rank)
            factor = Cast<to = 1>(length)
            total = ReduceSum<keepdims = 0>(t)
            y = Mul(total, factor)
        }}"""
        self.show(text)
        self.expect(text, {"x": floats(3, 1)}, floats(3, 1).sum())
        self.expect(text, {"x": floats(3, 2)}, 2 * floats(3, 2).sum())

    def test_a_branch_whose_continuation_is_ill_typed_fails_when_taken(self):
        text = f"""g (float[n,m] x) => (y) <int64[1] one = {{1}}, float[1,2] w = {{2,3}}> {{
            {SQUEEZE_IF_ONE}
            column = Unsqueeze(t, one)
            y = Gemm(column, w)
        }}"""
        self.expect(text, {"x": floats(3, 1)}, floats(3, 1) * np.array([2, 3], np.float32))
        self.refuse(text, "branch taken cannot run.*Gemm.*m is 2", {"x": floats(3, 2)})

    def test_ranks_that_differ_are_followed_out_of_an_inner_branch(self):
        text = f"""g (bool c, float[n,m] x) => (y) <int64[1] one = {{1}}> {{
            u = If(c) <then_branch = p () => (t) {{ {SQUEEZE_IF_ONE} }},
                       else_branch = q () => (v) {{ v = Neg(x) }}>
            y = Flatten<axis = 0>(u)
        }}"""
        for c, x in ((YES, floats(3, 1)), (YES, floats(3, 2)), (NO, floats(3, 2))):
            self.expect(text, {"c": c, "x": x}, (x if c else -x).reshape(1, -1))

    def test_paths_join_as_soon_as_they_agree(self):
        steps = "".join(
            f"""t{i} = If(c) <then_branch = a () => (r) {{ r = Unsqueeze(x{i}, zero) }},
                              else_branch = b () => (r) {{ r = Neg(x{i}) }}>
                x{i + 1} = Flatten<axis = 0>(t{i})
            """
            for i in range(31)
        )
        text = f"g (bool c, float[1,3] x0) => (x31) <int64[1] zero = {{0}}> {{ {steps} }}"
        self.expect(text, {"c": YES, "x0": floats(1, 3)}, floats(1, 3))
        self.expect(text, {"c": NO, "x0": floats(1, 3)}, -floats(1, 3))

    def test_branches_may_give_shapes_of_different_ranks(self):
        text = """g (bool c, float[6] x) => (y) {
            s = If(c) <then_branch = a () => (r) { r = Constant<value_ints = [2, 3]>() },
                       else_branch = b () => (r) { r = Constant<value_ints = [1, 3, 2]>() }>
            t = Reshape(x, s)
            y = Flatten<axis = -1>(t)
        }"""
        self.show(text)
        self.expect(text, {"c": YES, "x": floats(6)}, floats(6).reshape(2, 3))
        self.expect(text, {"c": NO, "x": floats(6)}, floats(6).reshape(3, 2))

    def test_an_output_must_have_one_rank(self):
        self.refuse(f"g (float[n,m] x) => (t) <int64[1] one = {{1}}> {{ {SQUEEZE_IF_ONE} }}", "If.*ranks")

    def test_a_limit_of_ingot_is_not_left_to_run_time(self):
        self.refuse(
            """g (bool c, float[2] x) => (y) {
                y = If(c) <then_branch = a () => (r) { r = Cast<to = 8>(x) }, else_branch = b () => (x) {}>
            }""",
            "string is not supported",
        )


class Loops(ModelTest):
    def test_a_counted_loop_stacks_its_items(self):
        self.agree(
            """g (int64 count, float[n] x) => (float[n] y, float[?,n] all) {
                y, all = Loop(count, "", x) <
                body = b (int64 i, bool c, float[n] v) => (bool d, float[n] w, float[n] u) {
                    d = Identity(c)
                    k = Cast<to = 1>(i)
                    w = Add(v, k)
                    u = Mul(w, x)
                }>
            }""",
            {"count": ints(4), "x": floats(3)},
            {"count": ints(1), "x": floats(1)},
        )

    def test_a_loop_of_no_turns_gives_what_it_starts_with(self):
        text = """g (int64 count, float[2] x) => (y, all) {
            y, all = Loop(count, "", x) <body = b (i, c, v) => (c, w, v) { w = Neg(v) }>
        }"""
        for count in (0, -3):
            self.expect(text, {"count": ints(count), "x": floats(2)}, floats(2), floats(0, 2))

    def test_a_loop_that_ends_on_a_condition_outgrows_its_stacks(self):
        self.agree(
            """g (bool start, int64 last, float[n] x) => (float[n] y, float[?,n] all, int64[?] turns) {
                y, all, turns = Loop("", start, x) <
                body = b (int64 i, bool c, float[n] v) => (bool d, float[n] w, float[n] u, int64 k) {
                    d = Less(i, last)
                    w = Add(v, x)
                    u = Neg(w)
                    k = Identity(i)
                }>
            }""",
            *({"start": np.array(True), "last": ints(last), "x": floats(3)} for last in (0, 7, 8, 40)),
        )

    def test_a_carried_value_may_grow_until_a_condition_fails(self):
        self.agree(
            """g (bool start, float[2] x) => (float[?] y, int64[?] sizes) <int64 most = {9}> {
                y, sizes = Loop("", start, x) <
                body = b (int64 i, bool c, float[?] v) => (bool d, float[?] w, int64 k) {
                    w = Concat<axis = 0>(v, x)
                    k = Size(w)
                    d = Less(k, most)
                }>
            }""",
            {"start": YES, "x": floats(2)},
            {"start": NO, "x": floats(2)},
        )

    def test_carried_values_may_swap_and_loops_may_nest(self):
        self.agree(
            """g (int64 count, float[2] x, float[3] z) => (float[?] p, float[?] q) {
                p, q = Loop(count, "", x, z) <body = b (int64 i, bool c, float[?] u, float[?] v)
                                                    => (bool d, float[?] e, float[?] f) {
                    d = Identity(c)
                    e = Identity(v)
                    f = Loop(i, "", u) <body = inner (int64 j, bool k, float[?] w) => (bool l, float[?] r) {
                        l = Identity(k)
                        r = Add(w, u)
                    }>
                }>
            }""",
            {"count": ints(3), "x": floats(2), "z": floats(3)},
        )

    def test_a_scan_takes_axes_and_directions(self):
        self.agree(
            """g (float[n] s, float[n,t] x, float[t] z) => (float[n] last, float[n,t] all) {
                last, all = Scan(s, x, z) <
                    num_scan_inputs = 2, scan_input_axes = [-1, 0], scan_input_directions = [1, 0],
                    scan_output_axes = [1], scan_output_directions = [1],
                    body = b (float[n] h, float[n] a, float k) => (float[n] next, float[n] item) {
                        scaled = Mul(h, k)
                        next = Add(scaled, a)
                        item = Tanh(next)
                    }>
            }""",
            {"s": floats(3), "x": floats(3, 5), "z": floats(5)},
        )


class Sequences(ModelTest):
    COLLECT = """
        empty = SequenceEmpty()
        all = Loop(count, "", empty) <body = b (int64 i, bool c, seq(float) s) => (bool d, seq(float) t) {
            d = Identity(c)
            k = Cast<to = 1>(i)
            item = %s
            t = SequenceInsert(s, item)
        }>"""

    def test_a_loop_appends_a_dynamic_number_of_items(self):
        text = f"""g (int64 count, float[n,2] x)
        => (float[?,?] y, float[?,?,?] z, float[?,?] last, int64 length)
        <int64 end = {{-1}}> {{
            {self.COLLECT % "Add(x, k)"}
            y = ConcatFromSequence<axis = 1>(all)
            z = ConcatFromSequence<axis = -1, new_axis = 1>(all)
            last = SequenceAt(all, end)
            length = SequenceLength(all)
        }}"""
        inputs = {"count": ints(3), "x": floats(4, 2)}
        self.agree(text, inputs)
        # A condition on data keeps the loop from being unrolled for the inputs at hand.
        self.agree(text.replace("d = Identity(c)", "d = Less(i, count)"), inputs)

    def test_a_counted_loop_may_append_items_of_different_sizes(self):
        self.agree(
            f"""g (float x) => (float[?] y) <int64 count = {{4}}, float step = {{1}}> {{
                {self.COLLECT % "Range(x, k, step)"}
                y = ConcatFromSequence<axis = 0>(all)
            }}""",
            {"x": np.array(-1.5, np.float32)},
        )

    def test_a_dynamic_axis_splits_into_a_sequence(self):
        self.agree(
            """g (float[2,n] x, int64 i) => (float[2] y, float[2,1] z) <int64 one = {1}> {
                columns = SplitToSequence<axis = 1, keepdims = 0>(x, one)
                y = SequenceAt(columns, i)
                kept = SplitToSequence<axis = 1>(x)
                z = SequenceAt(kept, i)
            }""",
            {"x": floats(2, 5), "i": ints(-2)},
        )

    def test_a_position_may_be_data(self):
        text = """g (float[1] a, float[2] b, float[3] c, int64 i) => (float[?] y) {
            all = SequenceConstruct(a, b, c)
            mapped = SequenceMap(all, a) <body = f (float[?] v, float[1] w) => (float[?] r) { r = Sub(v, w) }>
            y = SequenceAt(mapped, i)
        }"""
        inputs = {"a": floats(1), "b": floats(2), "c": floats(3)}
        self.agree(text, *({**inputs, "i": ints(i)} for i in (0, 1, -1)))
        self.refuse(text, "index is outside", {**inputs, "i": ints(3)})

    def test_an_optional_may_be_empty_on_one_branch(self):
        text = """g (bool c, float[2] x) => (y) {
            o = If(c) <then_branch = a () => (r) { r = Optional(x) },
                       else_branch = b () => (r) { r = Optional() }>
            has = OptionalHasElement(o)
            y = If(has) <then_branch = p () => (r) { r = OptionalGetElement(o) },
                         else_branch = q () => (r) { r = Neg(x) }>
        }"""
        self.expect(text, {"c": YES, "x": floats(2)}, floats(2))
        self.expect(text, {"c": NO, "x": floats(2)}, -floats(2))


class Functions(ModelTest):
    HEADER = '<domain: "own", opset_import: ["": 20, "own": 1]>'

    def test_attributes_pass_through_calls_and_have_defaults(self):
        x = floats(5)
        self.expect(
            f"""g (float[5] x) => (a, b, c) <float top = {{0.25}}> {{
                a = own.Outer<slope = 0.5>(x, top)
                b = own.Outer(x)
                c = own.Inner(x)
            }}
            {self.HEADER} Outer <slope: float = 2.0> (v, most) => (r) {{
                t = own.Inner<k: float = @slope>(v)
                r = Clip(t, "", most)
            }}
            {self.HEADER} Inner <k> (v) => (r) {{ r = LeakyRelu<alpha: float = @k>(v) }}""",
            {"x": x},
            np.minimum(np.where(x < 0, x / 2, x), np.float32(0.25)),
            np.where(x < 0, 2 * x, x),
            np.where(x < 0, x / 100, x),
        )

    def test_recursion_is_refused(self):
        self.refuse(
            f"g (float x) => (y) {{ y = own.F(x) }} {self.HEADER} F (v) => (r) {{ r = own.F(v) }}",
            "nested over",
        )


if __name__ == "__main__":
    unittest.main()
