"""A workload is a seeded PyTorch module with its inputs.

PyTorch's exporter writes the ONNX file, so the graph has the reshapes and the shape arithmetic that
users' files have. The expected outputs come from the same module in float64.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from bench.case import as_arrays

Shape = tuple[int, ...]
Inputs = Callable[[], list[Tensor]]


@dataclass(frozen=True)
class Workload:
    build: Callable[[], nn.Module]
    inputs: Inputs
    dynamic_axes: Mapping[int, str] = field(default_factory=dict)  # of every input
    races_inductor: bool = False
    for_jax: Callable[..., Any] | None = None  # the same function, taking the jax module first

    def instantiate(self) -> tuple[nn.Module, list[Tensor]]:
        torch.manual_seed(0)
        return self.build().eval(), self.inputs()

    def write_model(self, module: nn.Module, inputs: dict[str, Tensor], path: Path) -> None:
        torch.onnx.export(
            module,
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            dynamic_axes=dict.fromkeys(inputs, self.dynamic_axes),
            opset_version=17,
            dynamo=False,
        )

    def export(self, folder: Path) -> None:
        """Writes model.onnx, inputs.npz and, last, expected.npz."""
        module, inputs = self.instantiate()
        named = {f"x{i}": x.numpy() for i, x in enumerate(inputs)}
        folder.mkdir(parents=True, exist_ok=True)
        with torch.no_grad():
            self.write_model(module, dict(zip(named, inputs, strict=True)), folder / "model.onnx")
            expected = module.eval().double()(*[x.double() if x.is_floating_point() else x for x in inputs])
        np.savez(folder / "inputs.npz", **named)
        np.savez(folder / "expected.npz", *as_arrays(expected))


class Function(nn.Module):
    """Calls a function with the layers that it was given, and then the inputs."""

    def __init__(self, function: Callable[..., Any], *layers: nn.Module) -> None:
        super().__init__()
        self.function = function
        self.layers = nn.ModuleList(layers)

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(*self.layers, *inputs)


def formula(
    function: Callable[..., Any], inputs: Inputs, for_jax: Callable[..., Any] | None = None
) -> Workload:
    """A workload with no weights."""
    return Workload(lambda: Function(function), inputs, races_inductor=True, for_jax=for_jax)


def normal(*shapes: Shape) -> Inputs:
    return lambda: [torch.randn(shape) for shape in shapes]


def near_one(*shapes: Shape) -> Inputs:
    return lambda: [0.5 + torch.rand(shape) for shape in shapes]


def calibrated(module: nn.Module, shape: Shape) -> nn.Module:
    """Gives each batch norm the statistics of its real input, so activations keep a trained size."""
    for norm in module.modules():
        if isinstance(norm, nn.BatchNorm2d):
            norm.momentum = 1.0
            nn.init.uniform_(norm.weight, 0.3, 0.7)
            nn.init.uniform_(norm.bias, 0.0, 0.5)
    with torch.no_grad():
        module.train()(torch.randn(4, *shape[1:]))
    return module


def image_network(build: Callable[[], nn.Module], shape: Shape) -> Workload:
    return Workload(lambda: calibrated(build(), shape), normal(shape))


def conv_norm_relu(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def perceptron(activation: Callable[[], nn.Module], *widths: int) -> nn.Module:
    layers = [nn.Linear(widths[0], widths[1])]
    for inputs, outputs in zip(widths[1:-1], widths[2:], strict=True):
        layers += [activation(), nn.Linear(inputs, outputs)]
    return nn.Sequential(*layers)
