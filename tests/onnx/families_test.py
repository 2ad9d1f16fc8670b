"""Recurrent layers, signals, vision, random numbers and trees, beyond what the backend tests try."""

import itertools
import unittest

import numpy as np
from harness import OperatorTest, assert_close, floats, ints, parse
from onnx import helper, numpy_helper

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


class Recurrent(OperatorTest):
    def layer(self, op, steps=5, lengths=None, peepholes=False, **attributes):
        directions, batch, width = 1 + (attributes.get("direction") == "bidirectional"), 3, 6
        rows = GATES[op] * width
        operands = [floats(steps, batch, 4), floats(directions, rows, 4), floats(directions, rows, width) / 3]
        operands += [floats(directions, 2 * rows), lengths, floats(directions, batch, width)]
        if op == "LSTM":
            operands += [operands[-1][..., ::-1], floats(directions, 3 * width) if peepholes else None]
        self.check(op, *operands, outputs=2 + (op == "LSTM"), hidden_size=width, **attributes)

    def test_directions(self):
        for op, direction in itertools.product(GATES, ("forward", "reverse", "bidirectional")):
            self.layer(op, direction=direction)

    def test_one_step(self):
        for op in GATES:
            self.layer(op, steps=1, direction="bidirectional")

    def test_reset_after_the_product(self):
        for steps in (1, 4):
            self.layer("GRU", steps, linear_before_reset=1, direction="bidirectional")

    def test_sequences_of_unequal_length(self):
        for op in GATES:
            self.layer(op, lengths=np.array([5, 1, 3], np.int32), direction="bidirectional")

    def test_clip(self):
        for op in GATES:
            self.layer(op, clip=0.5)

    def test_peepholes_and_coupled_gates(self):
        self.layer("LSTM", peepholes=True, direction="bidirectional")
        self.layer("LSTM", input_forget=1)

    def test_activations(self):
        names = ["HardSigmoid", "Softsign", "LeakyRelu", "Sigmoid", "ScaledTanh", "Affine"]
        alphas, betas = [0.3, 0.1, 0.9, 0.5], [0.4, 1.2, 0.1]
        self.layer(
            "LSTM",
            direction="bidirectional",
            activations=names,
            activation_alpha=alphas,
            activation_beta=betas,
        )
        self.layer("GRU", activations=["Sigmoid", "Elu"], activation_alpha=[0.7])
        self.layer("RNN", activations=["Relu"])

    def test_batch_first_is_the_transposed_layer(self):
        text = """g (float[n, t, 4] x, float[2, 12, 4] w, float[2, 12, 3] r, float[n, 2, 3] h) => (y, a, b) {{
            {} }}"""
        inputs = {"x": floats(2, 5, 4), "w": floats(2, 12, 4), "r": floats(2, 12, 3), "h": floats(2, 2, 3)}
        layer = 'LSTM <hidden_size = 3, direction = "bidirectional", layout = {}>'
        transposed = f"""u = Transpose <perm = [1, 0, 2]> (x)  g = Transpose <perm = [1, 0, 2]> (h)
            z, c, d = {layer.format(0)} (u, w, r, "", "", g, g)  y = Transpose <perm = [2, 0, 1, 3]> (z)
            a = Transpose <perm = [1, 0, 2]> (c)  b = Transpose <perm = [1, 0, 2]> (d)"""
        wanted = self.run_model(text.format(transposed), inputs)
        self.expect(text.format(f'y, a, b = {layer.format(1)} (x, w, r, "", "", h, h)'), inputs, *wanted)

    def test_usual_layer_is_no_loop(self):
        text = "g (float[t, 1, 4] x, float[1, 12, 4] w, float[1, 12, 3] r) => (y) { y = LSTM (x, w, r) }"
        self.assertEqual(self.show(text).count("ingot.recurrent"), 1)
        self.refuse(text.replace("LSTM", "GRU"), "axis 1 of input 1 .* differ: 12 and 9")
        self.refuse(text.replace("LSTM", 'LSTM <activations = ["Tanh"]>'), "too few activations")


def as_pairs(z):
    return np.stack([z.real, z.imag], -1).astype(np.float32)


class Signals(OperatorTest):
    def transform(self, x, wanted, length="", **attributes):
        listed = ", ".join(f"{name} = {value}" for name, value in attributes.items())
        text = f"""g (float[batch, {x.shape[1]}, {x.shape[2]}] x) => (y) <int64 n = {{{length or 0}}}> {{
            y = DFT {listed and f"<{listed}>"} (x{length and ", n"}) }}"""
        with self.subTest(shape=x.shape, length=length, **attributes):
            self.expect(text, {"x": x}, wanted)

    def test_lengths_of_every_kind(self):
        for n in (1, 2, 37, 74, 400, 1024, 1 << 14):
            x = floats(3, n, 2)
            z = x[..., 0].astype(np.float64) + 1j * x[..., 1]
            self.transform(x, as_pairs(np.fft.fft(z)))
            self.transform(x, as_pairs(np.fft.ifft(z)), inverse=1)
            self.transform(x[..., :1], as_pairs(np.fft.rfft(z.real)), onesided=1)

    def test_padding_cutting_and_half_spectra(self):
        x = floats(2, 9, 2)
        z = x[..., 0] + 1j * x[..., 1]
        for n in (5, 16, 17, 48):
            self.transform(x, as_pairs(np.fft.fft(z, n)), n)
            self.transform(x, as_pairs(np.fft.irfft(z, n))[..., :1], n, inverse=1, onesided=1)

    def test_dynamic_length(self):
        x = floats(2, 12, 1)
        self.expect("g (float[2, n, 1] x) => (y) { y = DFT (x) }", {"x": x}, as_pairs(np.fft.fft(x[..., 0])))

    def test_short_time_transform(self):
        window = np.hanning(256).astype(np.float32)
        self.check("STFT", floats(2, 1000, 1), ints(100), window, ints(256), dynamic=(0, 1))
        self.check("STFT", floats(1, 50, 2), ints(7), None, ints(16), onesided=0, dynamic=(0, 1))

    def test_signal_shorter_than_a_frame(self):
        text = 'g (float[1, n, 1] x) => (y) <int64 s = {2}, int64 l = {8}> { y = STFT (x, s, "", l) }'
        self.refuse(text, "a frame must have", {"x": floats(1, 7, 1)})


class Vision(OperatorTest):
    def test_suppression(self):
        rng = np.random.default_rng(0)
        boxes, scores = rng.random((2, 60, 4), np.float32), rng.random((2, 3, 60), np.float32)
        for limit, centred in itertools.product((0, 4, np.iinfo(np.int64).max), (0, 1)):
            thresholds = np.float32([0.3]), np.float32([0.2])
            self.check(
                "NonMaxSuppression", boxes, scores, ints([limit]), *thresholds, center_point_box=centred
            )

    def test_regions(self):
        regions = np.float32([[0, 0, 15, 11], [3.3, 2.1, 5, 19], [-6, -5, 30, 4], [4, 4, 4, 4]])
        for mode, ratio, opset in itertools.product(("avg", "max"), (0, 2), (10, 16)):
            options = {"mode": mode, "sampling_ratio": ratio, "output_height": 2, "output_width": 3}
            self.check(
                "RoiAlign",
                floats(2, 3, 7, 9),
                regions,
                ints([1, 0, 1, 0]),
                spatial_scale=0.5,
                opset=opset,
                **options,
            )

    def test_patches(self):
        options = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 2, 1]}
        self.check("Col2Im", floats(2, 12, 20), ints([6, 8]), ints([2, 3]), **options)
        weight, offsets, mask = floats(6, 2, 2, 3), floats(2, 24, 4, 5), floats(2, 12, 4, 5)
        operands = floats(2, 4, 6, 8), weight, offsets, floats(6), mask
        self.check("DeformConv", *operands, group=2, offset_group=2, **options)

    def test_grids(self):
        for aligned in (0, 1):
            self.check("AffineGrid", floats(2, 2, 3), ints([2, 1, 3, 4]), align_corners=aligned)
            self.check("GridSample", floats(2, 3, 4, 5), floats(2, 3, 2, 2), align_corners=aligned)


class Statistics(OperatorTest):
    def test_determinants(self):
        x = floats(4, 7, 7)
        x[1, :, 0] = 0
        x[2] = np.eye(7)[::-1]
        self.check("Det", x)

    def draw(self, node, x=0.0):
        [y] = self.run_model(f"g (float[n, k] x) => (y) {{ y = {node} }}", {"x": np.full((4, 5000), x, "f")})
        return y

    def test_distributions(self):
        uniform = self.draw("RandomUniformLike <low = 2.0, high = 4.0> (x)")
        np.testing.assert_allclose(np.quantile(uniform, [0, 0.25, 0.5, 1]), [2, 2.5, 3, 4], atol=0.03)
        normal = self.draw("RandomNormal <mean = 1.0, scale = 2.0, shape = [20000], dtype = 11> ()")
        self.assertEqual(normal.dtype, np.float64)
        np.testing.assert_allclose(np.quantile(normal, [0.0228, 0.5, 0.8413]), [-3, 1, 3], atol=0.15)
        self.assertAlmostEqual(self.draw("Bernoulli (x)", 0.3).mean(), 0.3, delta=0.015)

    def test_classes(self):
        text = "g (float[1, 3] x) => (y) { y = Multinomial <sample_size = 9000> (x) }"
        [y] = self.run_model(text, {"x": np.float32([[0, -np.inf, np.log(3)]])})
        np.testing.assert_allclose(np.bincount(y[0]) / y.size, [0.25, 0, 0.75], atol=0.02)

    def test_seeds(self):
        a, again, b = (self.draw(f"RandomUniformLike <seed = {seed}> (x)") for seed in (1.0, 1.0, 1.5))
        np.testing.assert_array_equal(a, again)
        self.assertLess(abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]), 0.03)
        text = "g (float[9] x) => (a, b) { a = RandomNormalLike (x) b = RandomNormalLike (x) }"
        self.assertTrue(np.not_equal(*self.run_model(text, {"x": floats(9)})).all())

    def test_weighted_grams(self):
        x = np.random.default_rng(0).integers(0, 3, (2, 12))
        pool = {"pool_int64s": [0, 2, 0, 1, 1, 1, 2, 0, 1], "ngram_counts": [0, 2, 6]}
        pool |= {"ngram_indexes": [4, 1, 0, 3, 2], "weights": [1.0, 2.0, 3.0, 4.0, 5.0]}
        for mode in ("TF", "IDF", "TFIDF"):
            self.check(
                "TfIdfVectorizer",
                x,
                mode=mode,
                min_gram_length=1,
                max_gram_length=3,
                max_skip_count=2,
                **pool,
            )

    def test_trees(self):
        x = np.round(floats(40, 3))
        x[::7, 1] = np.nan
        forest = {
            "tree_roots": [0, 3],
            "nodes_modes": numpy_helper.from_array(np.uint8([0, 3, 5, 2, 1])),
            "nodes_featureids": [0, 1, 2, 1, 0],
            "nodes_splits": numpy_helper.from_array(np.float32([0, 0, 1, -1, 1])),
            "nodes_missing_value_tracks_true": [0, 1, 0, 0, 0],
            "nodes_truenodeids": [1, 0, 2, 4, 5],
            "nodes_trueleafs": [0, 1, 1, 0, 1],
            "nodes_falsenodeids": [2, 1, 3, 4, 6],
            "nodes_falseleafs": [0, 1, 1, 1, 1],
            "leaf_targetids": [0, 1, 0, 1, 0, 1, 0],
            "leaf_weights": numpy_helper.from_array(floats(7)),
        }
        for function in range(4):
            self.check(
                "TreeEnsemble", x, domain="ai.onnx.ml", n_targets=2, aggregate_function=function, **forest
            )

        # ONNX Runtime has the numbers of SOFTMAX and LOGISTIC the other way round.
        results = []
        for transform in range(3):
            model = parse("g (float[n, 3] x) => (y) {}")
            model.opset_import.add(domain="ai.onnx.ml", version=5)
            options = forest | {"domain": "ai.onnx.ml", "n_targets": 2, "post_transform": transform}
            model.graph.node.append(helper.make_node("TreeEnsemble", ["x"], ["y"], **options))
            results += self.run_model(model, {"x": x})
        powers = np.exp(results[0])
        assert_close(results[1:], [powers / powers.sum(1, keepdims=True), powers / (1 + powers)])

        for fault, message in (
            ({"nodes_truenodeids": [0, 0, 2, 4, 5]}, "form a cycle"),
            ({"tree_roots": [5]}, "names no node"),
            ({"n_targets": 1}, "names no target"),
        ):
            model.graph.node[0].CopyFrom(helper.make_node("TreeEnsemble", ["x"], ["y"], **options | fault))
            self.refuse(model, message, {"x": x})


if __name__ == "__main__":
    unittest.main()
