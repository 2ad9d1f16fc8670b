"""Formulas that fuse into one kernel, each for PyTorch and for JAX. xp is either's array module."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from bench.workloads.workload import Inputs, Workload, formula, near_one, normal


def rope(xp: Any, x: Any, cos: Any, sin: Any) -> Any:
    return x * cos + xp.concatenate([-x[..., 32:], x[..., :32]], -1) * sin


def adam_step(xp: Any, weight: Any, gradient: Any, mean: Any, square: Any) -> Any:
    mean = 0.9 * mean + 0.1 * gradient
    square = 0.999 * square + 0.001 * gradient * gradient
    return weight - 0.01 * mean / (xp.sqrt(square) + 1e-8), mean, square


def black_scholes(xp: Any, erf: Any, spot: Any, strike: Any, years: Any) -> Any:
    rate, volatility = 0.05, 0.3

    def below(x: Any) -> Any:
        return 0.5 + 0.5 * erf(x * 0.5**0.5)

    spread = volatility * xp.sqrt(years)
    d1 = (xp.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
    return spot * below(d1) - strike * xp.exp(-rate * years) * below(d1 - spread)


def nearest_centre(xp: Any, points: Any, centres: Any) -> Any:
    return xp.amin(((points[:, None] - centres) ** 2).sum(-1), -1)


def for_both(function: Callable[..., Any], inputs: Inputs) -> Workload:
    return formula(lambda *xs: function(torch, *xs), inputs, lambda jax, *xs: function(jax.numpy, *xs))


WORKLOADS = {
    "bias_gelu": formula(
        lambda x, bias: functional.gelu(x + bias),
        normal((128, 1536), (1536,)),
        lambda jax, x, bias: jax.nn.gelu(x + bias, approximate=False),
    ),
    "skip_layer_norm": formula(
        lambda x, skip, gain, bias: functional.layer_norm(x + skip, (768,), gain, bias),
        normal((128, 768), (128, 768), (768,), (768,)),
        lambda jax, x, skip, gain, bias: jax.nn.standardize(x + skip, epsilon=1e-5) * gain + bias,
    ),
    "masked_softmax": formula(
        lambda x, mask: torch.softmax(x * 0.125 + mask, -1),
        normal((12, 128, 128), (1, 1, 128)),
        lambda jax, x, mask: jax.nn.softmax(x * 0.125 + mask),
    ),
    "rope": for_both(rope, normal((12, 256, 64), (256, 64), (256, 64))),
    "adam_step": for_both(adam_step, near_one(*4 * [(1 << 22,)])),
    "black_scholes": formula(
        lambda *xs: black_scholes(torch, torch.erf, *xs),
        near_one(*3 * [(100_003,)]),
        lambda jax, *xs: black_scholes(jax.numpy, jax.lax.erf, *xs),
    ),
    "attention": formula(
        lambda q, k, v: torch.softmax(q @ k.transpose(-1, -2) * 0.125, -1) @ v,
        normal(*3 * [(1, 12, 512, 64)]),
        lambda jax, q, k, v: jax.nn.softmax(q @ k.mT * 0.125) @ v,
    ),
    "nearest_centre": for_both(nearest_centre, normal((4096, 16), (64, 16))),
}
