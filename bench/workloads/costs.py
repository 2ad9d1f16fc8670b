"""Graphs for the cost of compiling: a tiny one, and pairs that differ tenfold in nodes or in bytes."""

from pathlib import Path

import onnx
from onnx import helper, numpy_helper
from torch import Tensor, nn

from bench.workloads.workload import Function, Workload, normal, perceptron

WIDTH = 64
NODES_PER_BLOCK = 5
HEAVY_WIDTH = 1600  # a square layer of this width holds 10 MB


def twenty_operators(first: nn.Module, second: nn.Module, x: Tensor, scale: Tensor) -> Tensor:
    x = first(x).relu() + x
    centred = x - x.mean(-1, keepdim=True)
    x = centred / ((centred * centred).mean(-1, keepdim=True) + 1e-5).sqrt() * scale + scale
    x = second(x * x.sigmoid()).tanh() * 3 - 1
    return (-x).reshape(16, 16).softmax(-1)


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        return (self.layer(x).relu() - x).exp().softmax(-1)


class Chain(Workload):
    """It writes its own file, because PyTorch's exporter takes minutes over so many nodes."""

    def write_model(self, module: nn.Module, inputs: dict[str, Tensor], path: Path) -> None:
        nodes = []
        for i, _ in enumerate(module.children()):
            nodes += [
                helper.make_node(
                    "Gemm", [f"x{i}", f"{i}.layer.weight", f"{i}.layer.bias"], [f"a{i}"], transB=1
                ),
                helper.make_node("Relu", [f"a{i}"], [f"b{i}"]),
                helper.make_node("Sub", [f"b{i}", f"x{i}"], [f"c{i}"]),
                helper.make_node("Exp", [f"c{i}"], [f"d{i}"]),
                helper.make_node("Softmax", [f"d{i}"], [f"x{i + 1}"]),
            ]
        first, last = (
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, inputs["x0"].shape)
            for name in ("x0", nodes[-1].output[0])
        )
        weights = [numpy_helper.from_array(x.numpy(), name) for name, x in module.state_dict().items()]
        graph = helper.make_graph(nodes, "chain", [first], [last], weights)
        onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)


def chain(nodes: int) -> Workload:
    return Chain(
        lambda: nn.Sequential(*[Block() for _ in range(nodes // NODES_PER_BLOCK)]), normal((8, WIDTH))
    )


def heavy(layers: int) -> Workload:
    return Workload(lambda: perceptron(nn.ReLU, *[HEAVY_WIDTH] * (layers + 1)), normal((1, HEAVY_WIDTH)))


WORKLOADS = {
    "operators_20": Workload(
        lambda: Function(twenty_operators, nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 32)),
        normal((8, WIDTH), (WIDTH,)),
    ),
    "nodes_1000": chain(1000),
    "nodes_10000": chain(10000),
    "megabytes_100": heavy(10),
    "megabytes_1000": heavy(100),
}
