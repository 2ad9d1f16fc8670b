"""Files as they really come, and files that are wrong."""

import unittest

import numpy as np
import onnx
from harness import ModelTest, Refused, assert_close, floats, ingot, ints, parse, run_file
from onnx import TensorProto, helper, numpy_helper

ADD_WEIGHT = "g (float[3] x) => (float[3] y) { y = Add(x, w) }"


def with_weight(tensor):
    model = parse(ADD_WEIGHT)
    model.graph.initializer.append(tensor)
    return model


def with_external_weight(**entries):
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[3], data_location=TensorProto.EXTERNAL)
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    return with_weight(tensor)


class ExternalData(ModelTest):
    def test_data_may_lie_unaligned_past_four_gigabytes(self):
        offset = 2**32 + 1
        (self.folder / "sub").mkdir()
        with open(self.folder / "sub/w.bin", "wb") as file:
            file.seek(offset)
            file.write(floats(3).tobytes())
        model = with_external_weight(location="sub/w.bin", offset=offset, length=12)
        self.expect(model, {"x": floats(3)}, 2 * floats(3))

    def test_data_outside_the_folder_is_refused(self):
        outside = self.folder / "outside.bin"
        outside.write_bytes(floats(3).tobytes())
        self.folder /= "out"
        self.folder.mkdir()
        (self.folder / "link.bin").symlink_to(outside)
        for location in ("../outside.bin", outside, "link.bin"):
            with self.subTest(location):
                self.refuse(with_external_weight(location=location), "outside the model's folder")

    def test_a_model_and_its_data_may_both_be_links_into_one_store(self):
        (self.folder / "data").write_bytes(floats(3).tobytes())
        stored = self.save(with_external_weight(location="w.bin"))
        view = self.folder / "view"
        view.mkdir()
        (view / "model.onnx").symlink_to(stored)
        (view / "w.bin").symlink_to("../data")
        assert_close(run_file(view / "model.onnx", {"x": floats(3)}), [2 * floats(3)])

    def test_missing_or_short_data_is_named(self):
        (self.folder / "w.bin").write_bytes(bytes(12))
        self.refuse(with_external_weight(location="lost.bin"), "lost.bin")
        self.refuse(with_external_weight(location="w.bin", offset=1), "needs 12 bytes at offset 1")
        self.refuse(with_external_weight(location="w.bin", length=8), "holds 8 bytes")
        self.refuse(with_external_weight(location="w.bin", offset=-1), "not a count of bytes")


class Tensors(ModelTest):
    def test_every_type_may_be_raw_or_listed(self):
        names = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"
        values = [np.array([0, 1, -2]).astype(name) for name in names.split()]
        tensors = [numpy_helper.from_array(value, f"raw{i}") for i, value in enumerate(values)]
        tensors += [
            helper.make_tensor(f"listed{i}", tensors[i].data_type, [3], v) for i, v in enumerate(values)
        ]
        outputs = [helper.make_empty_tensor_value_info(tensor.name) for tensor in tensors]
        self.expect(helper.make_model(helper.make_graph([], "g", [], outputs, tensors)), {}, *values, *values)

    def test_a_sparse_initializer_has_offsets_or_coordinates(self):
        values = numpy_helper.from_array(np.array([5, 7], np.float32), "w")
        for indices in ([1, 5], [[0, 1], [1, 2]]):
            model = parse(ADD_WEIGHT)
            sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(ints(indices)), [2, 3])
            model.graph.sparse_initializer.append(sparse)
            self.expect(model, {"x": floats(3)}, floats(3) + np.array([[0, 5, 0], [0, 0, 7]], np.float32))

    def test_an_initializer_that_is_also_an_input_is_a_weight_that_can_be_replaced(self):
        text = "g (float[3] w, float[3] x) => (float[3] y) <float[3] w = {1,1,1}> { y = Add(x, w) }"
        self.expect(text, {"x": floats(3)}, floats(3) + 1)
        np.savez(self.folder / "w.npz", w=floats(3))
        assert_close(
            self.run_model(text, {"x": floats(3)}, "--params", self.folder / "w.npz"), [2 * floats(3)]
        )

    def test_an_unsupported_type_matters_only_where_it_is_used(self):
        model = with_weight(helper.make_tensor("w", TensorProto.STRING, [1], [b"text"]))
        self.refuse(model, 'tensor "w" has the element type string')
        model.graph.node[0].input[1] = "x"
        self.expect(model, {"x": floats(3)}, 2 * floats(3))

    def test_data_must_fit_the_shape(self):
        for dims, pattern in (([4], "holds 12 bytes"), ([-3], "negative"), ([2**40, 2**40], "elements")):
            tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=dims, raw_data=bytes(12))
            self.refuse(with_weight(tensor), pattern)


class Declarations(ModelTest):
    @staticmethod
    def pair(first, second):
        model = parse("g (a, b) => (y) { y = Concat<axis = 0>(a, b) }")
        for value, shape in zip(model.graph.input, (first, second), strict=True):
            value.CopyFrom(helper.make_tensor_value_info(value.name, TensorProto.FLOAT, shape))
        return model

    def test_unknown_sizes_have_many_spellings_and_are_independent(self):
        for size in (-1, None, "?", "", "None", "-1"):
            with self.subTest(size):
                inputs = {"a": floats(2), "b": floats(3)}
                self.expect(self.pair([size], [size]), inputs, np.concatenate([floats(2), floats(3)]))

    def test_sizes_of_one_name_are_one_size_however_odd_the_name(self):
        model = self.pair(["past + 2*(n // 3)"], ["past + 2*(n // 3)"])
        self.expect(model, {"a": floats(2), "b": floats(2)}, np.tile(floats(2), 2))
        self.refuse(model, "past", {"a": floats(2), "b": floats(3)})

    def test_an_input_with_no_shape_needs_one_from_the_user(self):
        model = self.pair(None, [2])
        self.refuse(model, r"\ba\b")
        self.assertIn("Tensor[(7), float32]", self.show(model, "--shape", "a=5"))
        self.expect(model, {"a": floats(2), "b": floats(2)}, np.tile(floats(2), 2))

    def test_declared_types_of_other_values_are_not_trusted(self):
        self.expect(
            "g (float[3] x) => (int64[9,9] y) <double[1] t> { t = Neg(x) y = Abs(t) }",
            {"x": floats(3)},
            abs(floats(3)),
        )

    def test_names_may_hold_any_bytes(self):
        text = "g (float[3] x) => (y) { AAAA = Neg(x) BBBB = Abs(x) CCCC = Sub(AAAA, BBBB) y = Neg(CCCC) }"
        data = parse(text).SerializeToString()
        data = data.replace(b"AAAA", b"\xff\0a\n").replace(b"BBBB", b"\xff\0b\n").replace(b"CCCC", b'*/"\\')
        (self.folder / "odd.onnx").write_bytes(data)
        assert_close(run_file(self.folder / "odd.onnx", {"x": floats(3)}), [floats(3) + abs(floats(3))])

    def test_optional_inputs_and_outputs_may_be_empty_names(self):
        self.agree(
            """g (float[4] x) => (float[4] y, int64[?] counts) <float top = {0}> {
                y = Clip(x, "", top)
                values, "", "", counts = Unique(y)
            }""",
            {"x": floats(4)},
        )

    def test_the_default_domain_has_two_names(self):
        model = parse("g (float[3] x) => (y) { y = Neg(x) }")
        model.opset_import[0].domain = "ai.onnx"
        self.expect(model, {"x": floats(3)}, -floats(3))


class Refusals(ModelTest):
    def test_one_run_lists_every_unsupported_node(self):
        model = parse(
            """g (float[3] x, bool c) => (y) {
                [first] a = Frobnicate(x)
                [second] b = Relu<slope = 2.0>(a)
                y = If(c) <then_branch = p () => (r) { [third] r = own.Thing(b) },
                           else_branch = q () => (b) {}>
            }"""
        )
        self.refuse(
            model,
            r'(?s)3 nodes.*"first" \(Frobnicate, opset 20\).*"second" \(Relu, opset 20\).*attribute "slope"'
            r'.*"third" \(own.Thing, opset 1\)',
        )

    def test_a_long_list_still_shows_every_kind(self):
        nodes = " ".join(f"t{i} = Common(x)" for i in range(1000))
        self.refuse(f"g (float x) => (y) {{ {nodes} y = Rare(x) }}", r"(?s)1001 nodes.*Rare.*and \d+ more")

    def test_an_attribute_is_never_ignored_or_guessed(self):
        for node, pattern in (
            ("Squeeze<axes = [0]>(x)", 'attribute "axes" is not supported'),
            ("Softmax<axis = 1.0>(x)", '"axis" must be an integer'),
            ('Gelu<approximate = "fast">(x)', 'approximate="fast"'),
            ("Cast(x)", '"to" is missing'),
        ):
            self.refuse(f"g (float[1,3] x) => (y) {{ y = {node} }}", pattern)

    def test_integers_are_refused_where_onnx_takes_only_floats(self):
        for node in ("Conv(x, x)", "HardSigmoid(x)", "GlobalAveragePool(x)"):
            self.refuse(f"g (uint8[1,1,3] x) => (y) {{ y = {node} }}", "floating-point type, not uint8")

    def test_an_opset_from_the_future_is_refused(self):
        self.refuse(parse("g (float x) => (y) { y = Neg(x) }", opset=999), "newest supported opset")

    def test_a_malformed_graph_names_the_node(self):
        for nodes, pattern in (
            ("y = Add(x, later) later = Neg(x)", 'Add.*"later" is not an input'),
            ("y = Add(x)", "Add.*input 1 is missing"),
            ("y = Neg(x, x)", "Neg.*2 inputs"),
            ("y, z = Neg(x)", "Neg.*2 outputs"),
            ("s = SequenceConstruct(x) y = Neg(s)", "Neg.*not a tensor"),
            ("y = SequenceConstruct(x)", 'output "y" is a sequence'),
        ):
            self.refuse(f"g (float[3] x) => (y) {{ {nodes} }}", pattern)

    def test_a_value_that_decides_a_rank_must_be_at_hand(self):
        text = "g (float[3] x, int64[1] axes) => (y) { y = Unsqueeze(x, axes) }"
        self.refuse(text, "Unsqueeze.*must be known when compiling")
        self.expect(text, {"x": floats(3), "axes": ints([1])}, floats(3)[:, None])

    def test_every_truncation_is_refused(self):
        model = with_weight(numpy_helper.from_array(floats(3), "w"))
        del model.opset_import[1]
        data = model.SerializeToString()
        for size in range(len(data)):
            (self.folder / "cut.onnx").write_bytes(data[:size])
            with self.assertRaises(Refused):
                ingot("show", self.folder / "cut.onnx", "--stage", "parsed")

    def test_deep_nesting_is_refused(self):
        def field(number, payload):
            size, prefix = len(payload), bytearray([number << 3 | 2])
            while size >= 128:
                prefix.append(size & 127 | 128)
                size >>= 7
            return bytes([*prefix, size]) + payload

        graph = b""
        for _ in range(5000):
            graph = field(1, field(5, field(6, graph)))
        header = onnx.ModelProto(
            ir_version=10, opset_import=[helper.make_opsetid("", 20)]
        ).SerializeToString()
        (self.folder / "deep.onnx").write_bytes(header + field(7, graph))
        with self.assertRaisesRegex(Refused, "nested over"):
            ingot("show", self.folder / "deep.onnx")


if __name__ == "__main__":
    unittest.main()
