"""Attention, and the fused operators that ONNX Runtime's optimiser writes, against ONNX Runtime."""

import itertools
import unittest

import numpy as np
from harness import OperatorTest, floats, ints, parse

MICROSOFT = {"domain": "com.microsoft"}
BATCH, LENGTH, PAST, HEADS, WIDTH = 2, 5, 3, 4, 6
HIDDEN = HEADS * WIDTH


def padding(length):
    return (np.arange(length) < [[length], [length - 2]]).astype(np.int32)


class Attention(OperatorTest):
    def test_grouped_heads_with_a_cache(self):
        key, past = floats(BATCH, LENGTH, 2 * WIDTH), floats(BATCH, 2, PAST, WIDTH)
        operands = floats(BATCH, LENGTH, HIDDEN), key, key[::-1], floats(LENGTH, PAST + LENGTH), past, -past
        options = {"q_num_heads": HEADS, "kv_num_heads": 2, "is_causal": 1}
        self.check("Attention", *operands, opset=23, outputs=3, dynamic=(0, 1), **options)

    def test_plain_options_use_the_routine(self):
        text = "g (float[b, 2, n, 8] q) => (y) {{ y = Attention <{}> (q, q, q) }}"
        self.assertIn("ingot.attention", self.show(parse(text.format("is_causal = 1"), 23)))
        self.assertNotIn("ingot.attention", self.show(parse(text.format("softcap = 2.0"), 23)))

    def test_rotation(self):
        angles, places = floats(9, 2), ints([[0, 1, 2, 3, 4], [8, 7, 3, 3, 1]])
        for interleaved in (0, 1):
            operands = floats(BATCH, LENGTH, HIDDEN), np.cos(angles), np.sin(angles), places
            options = {"interleaved": interleaved, "num_heads": HEADS, "rotary_embedding_dim": 4}
            self.check("RotaryEmbedding", *operands, opset=23, **options)

    def contributed(self, op, *operands, **attributes):
        x = floats(BATCH, LENGTH, HIDDEN)
        self.check(op, x, *operands, num_heads=HEADS, dynamic=(1,), **attributes, **MICROSOFT)

    def test_self_attention(self):
        weights = floats(HIDDEN, 3 * HIDDEN) / 5, floats(3 * HIDDEN)
        causal = np.broadcast_to(np.tri(LENGTH, dtype=np.int32), (BATCH, LENGTH, LENGTH))
        for mask in (None, np.int32([5, 2]), np.int32([5, 4, 1, 0]), padding(LENGTH), causal):
            self.contributed("Attention", *weights, mask)
        self.contributed("Attention", *weights, None, None, floats(1, HEADS, LENGTH, LENGTH), scale=0.2)
        past = floats(2, BATCH, HEADS, PAST, WIDTH)
        self.contributed("Attention", *weights, padding(PAST + LENGTH), past, unidirectional=1, outputs=2)
        self.contributed("Attention", floats(HIDDEN, 28) / 5, floats(28), qkv_hidden_sizes=[8, 8, 12])

    def test_multi_head_attention(self):
        key, apart = floats(BATCH, 7, HIDDEN), floats(BATCH, HEADS, PAST, WIDTH)
        bias = floats(3 * HIDDEN)
        self.contributed("MultiHeadAttention", key, key[::-1], bias, padding(7), floats(BATCH, 1, LENGTH, 7))
        self.contributed("MultiHeadAttention", key, -key, None, np.int32([7, 3]), mask_filter_value=-2.0)
        self.contributed("MultiHeadAttention", apart, -apart, bias)
        key = key[:, :LENGTH]
        self.contributed(
            "MultiHeadAttention", key, -key, bias, None, None, apart, -apart, unidirectional=1, outputs=3
        )


class Fused(OperatorTest):
    def fused(self, *arguments, **attributes):
        self.check(*arguments, **attributes, **MICROSOFT)

    def test_gelus(self):
        x = floats(3, 7) * 2
        self.fused("Gelu", x)
        self.fused("BiasGelu", x, floats(7))
        self.fused("FastGelu", x, floats(7))
        self.fused("QuickGelu", x, alpha=1.3)

    def test_convolution(self):
        operands = floats(2, 3, 5, 6), floats(4, 3, 3, 3), floats(4)
        self.fused("FusedConv", *operands, floats(2, 4, 3, 4), activation="Relu")
        for name, parameters in (("Clip", [-1.0, 2.0]), ("LeakyRelu", [0.2]), ("HardSigmoid", [0.1, 0.3])):
            self.fused(
                "FusedConv", *operands, pads=[1, 1, 1, 1], activation=name, activation_params=parameters
            )

    def test_products(self):
        operands = floats(3, 4), floats(5, 4), floats(5)
        self.fused("FusedGemm", *operands, transB=1, alpha=0.5, activation="Tanh")
        self.fused("FusedGemm", *operands, transB=1, activation="LeakyRelu", activation_alpha=0.2)
        for a, b, batch in itertools.product((0, 1), repeat=3):
            options = {"transA": a, "transB": b, "transBatchA": batch, "transBatchB": batch}
            self.fused("FusedMatMul", floats(3, 3, 3), floats(3, 3, 3)[::-1], alpha=0.5, **options)

    def test_normalisations(self):
        x, gamma = floats(2, 3, 8), floats(8)
        self.fused("SkipLayerNormalization", x, floats(3, 8), gamma, -gamma, gamma[::-1], epsilon=0.01)
        self.fused("SkipSimplifiedLayerNormalization", x, x[::-1], gamma, -gamma)
        self.check("SimplifiedLayerNormalization", x, gamma, epsilon=0.01)

    def test_embedding(self):
        ids = np.int32([[1, 5, 2, 0, 0], [3, 3, 6, 4, 1]])
        tables = floats(7, 8), floats(9, 8), floats(2, 8)
        norm = floats(8), -floats(8)
        self.fused("EmbedLayerNormalization", ids, ids % 2, *tables, *norm, padding(5), outputs=3)
        self.fused("EmbedLayerNormalization", ids, None, *tables[:2], None, *norm, None, ids + 1, outputs=2)


if __name__ == "__main__":
    unittest.main()
