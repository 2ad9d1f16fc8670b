"""Builds random ONNX graphs. ONNX Runtime runs each node as it is added, so recipes see concrete values.

As in the Relay generator, floats start on a coarse grid and only exact values reach a discontinuous operator.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, TypeVar

import numpy as np
import onnx
import onnxruntime
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]
Types = Sequence[DTypeLike]
Choice = TypeVar("Choice")

SINGLES: Types = [np.float32]
FLOATS: Types = [np.float32, np.float64]
SIGNED: Types = [*FLOATS, np.int32, np.int64]
INTEGERS: Types = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
NUMBERS: Types = [*FLOATS, *INTEGERS]
ALL_TYPES: Types = [*NUMBERS, np.float16, np.bool_]

IR_VERSION = 10
OPSETS = [11, 12, 13, 14, 17, 18, 19, 20, 21, 22]
ELEMENT_LIMIT = 6000
LARGEST_FLOAT = 8
LARGEST_INTEGER = 1 << 20  # ONNX Runtime sums some integers as floats
GRID = 512

onnxruntime.set_default_logger_severity(4)


class Abandoned(Exception):
    """ONNX Runtime refused a node, or its result is of no use."""


class Effect(Enum):
    """What an operator does to rounding errors."""

    MOVES = auto()
    COMBINES = auto()
    ROUNDS = auto()
    DECIDES = auto()


@dataclass(eq=False)
class Value:
    name: str
    array: Array
    is_exact: bool = True
    is_weight: bool = False
    dims: Sequence[int | str | None] | None = None  # of an input, if some are dynamic
    node: onnx.NodeProto | None = None
    operands: list["Value"] = field(default_factory=list)

    @property
    def shape(self) -> list[int]:
        return list(self.array.shape)

    def describe(self) -> onnx.ValueInfoProto:
        element = helper.np_dtype_to_tensor_dtype(self.array.dtype)
        return helper.make_tensor_value_info(self.name, element, self.dims or self.shape)


def build_model(
    outputs: Sequence[Value], opset: int, cuts: Sequence[Value] = ()
) -> tuple[onnx.ModelProto, dict[str, Array]]:
    """The graph behind the outputs, with the cuts as further inputs, and the data of its inputs."""
    needed: dict[str, Value] = {}
    pending = list(outputs)
    while pending:
        value = pending.pop()
        if value.name not in needed and value not in cuts:
            pending += value.operands
        needed[value.name] = value
    values = sorted(needed.values(), key=lambda value: int(value.name[1:]))
    nodes = {id(value.node): value.node for value in values if value.node and value not in cuts}
    given = [value for value in values if value.node is None or value in cuts]
    graph = helper.make_graph(
        list(nodes.values()),
        "random",
        [value.describe() for value in given if not value.is_weight],
        [helper.make_empty_tensor_value_info(value.name) for value in outputs],
        [numpy_helper.from_array(value.array, value.name) for value in given if value.is_weight],
    )
    model = helper.make_model(graph, ir_version=IR_VERSION, opset_imports=[helper.make_opsetid("", opset)])
    return model, {value.name: value.array for value in given if not value.is_weight}


def run_onnxruntime(model: onnx.ModelProto, inputs: dict[str, Array]) -> list[Array]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return list(onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs))


class Author:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.opset = self.choose(*OPSETS)
        self.dynamic_share = self.choose(0.0, 0.0, 0.4, 1.0)
        self.results: list[Value] = []
        self.count = 0

    def choose(self, *choices: Choice) -> Choice:
        return self.random.choice(choices)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def between(self, low: int, high: int) -> int:
        return self.random.randint(low, max(low, high))

    def sometimes(self, **attributes: Any) -> dict[str, Any]:
        """Leaves some attributes to their defaults."""
        return {name: value for name, value in attributes.items() if self.chance(0.65)}

    def axis(self, x: Value) -> int:
        return self.between(-x.array.ndim, x.array.ndim - 1)

    def axes(self, rank: int) -> list[int]:
        chosen = self.random.sample(range(rank), self.between(1, rank))
        return [axis - self.choose(0, rank) for axis in chosen]

    def name(self) -> str:
        self.count += 1
        return f"v{self.count}"

    def constant(self, values: Any, dtype: DTypeLike = np.int64) -> Value:
        return Value(self.name(), np.array(values, dtype), is_weight=True)

    def setting(self, values: Any, dtype: DTypeLike = np.int64) -> Value:
        """An operand that is usually a constant, but may arrive at run time."""
        return Value(self.name(), np.array(values, dtype), is_weight=self.chance(0.85))

    def integers(self, shape: Sequence[int], low: int, high: int, dtype: DTypeLike = np.int64) -> Value:
        return Value(
            self.name(), self.numbers.integers(low, high + 1, shape).astype(dtype), True, self.chance(0.5)
        )

    def fresh(self, dtype: DTypeLike, shape: Sequence[int], weight_share: float = 0.5) -> Value:
        kind = np.dtype(dtype).kind
        low, high = {"f": (-16, 16), "i": (-9, 9), "u": (0, 9), "b": (0, 1)}[kind]
        array = np.asarray(self.numbers.integers(low, high + 1, shape) / (8 if kind == "f" else 1), dtype)
        value = Value(self.name(), array, is_weight=self.chance(weight_share))
        value.dims = [
            self.choose(f"n{size}", f"n{size}", None) if self.chance(self.dynamic_share) else size
            for size in shape
        ]
        return value

    def pick(
        self, effect: Effect, types: Types = ALL_TYPES, ranks: range = range(1, 5), may_be_empty: bool = False
    ) -> Value:
        """A recent result that suits, or else a new input."""
        for value in reversed(self.results):
            suits = value.array.dtype in types and value.array.ndim in ranks
            suits &= (value.is_exact or effect != Effect.DECIDES) and (may_be_empty or value.array.size > 0)
            if suits and self.chance(0.7):
                return value
        shape = [self.between(1, 6) for _ in range(self.choose(*ranks))]
        if shape and self.chance(0.3):
            shape[self.between(0, len(shape) - 1)] = self.choose(8, 9, 16, 17, 0 if may_be_empty else 7)
        return self.fresh(types[0] if self.chance(0.6) else self.choose(*types), shape, weight_share=0.1)

    def partner(self, x: Value, broadcasts: bool = True) -> Value:
        for value in self.results:
            is_alike = value.array.dtype == x.array.dtype and value.shape == x.shape
            if is_alike and value.is_exact >= x.is_exact and self.chance(0.4):
                return value
        shape = x.shape
        if broadcasts and self.chance(0.5):
            shape = [self.choose(1, size) for size in shape[self.between(0, len(shape)) :]]
        return self.fresh(x.array.dtype, shape)

    def add(
        self,
        effect: Effect,
        op: str,
        *operands: Value | None,
        outputs: int = 1,
        captures: Sequence[Value] = (),
        **attributes: Any,
    ) -> Value:
        """Adds a node, and returns its first result."""
        names = [self.name() for _ in range(outputs)]
        inputs = [operand.name if operand else "" for operand in operands]
        node = helper.make_node(op, inputs, names, **attributes)
        read = [*filter(None, operands), *captures]
        values = [Value(name, np.empty(0), node=node, operands=read) for name in names]
        try:
            arrays = run_onnxruntime(*build_model(values, self.opset, cuts=read))
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise Abandoned(f"{op}: {error}") from error
        for value, array in zip(values, arrays, strict=True):
            value.array = array
        return [self.offer(value, effect) for value in values][0]

    def offer(self, value: Value, effect: Effect) -> Value:
        array = value.array
        is_float = array.dtype.kind == "f"
        largest = float(np.abs(array.astype(np.float64)).max(initial=0))
        if array.size > ELEMENT_LIMIT or not largest <= LARGEST_INTEGER:
            raise Abandoned("a result is too large")
        if is_float:
            is_on_grid = effect != Effect.ROUNDS and bool(np.all(array.astype(np.float64) * GRID % 1 == 0))
            value.is_exact = all(x.is_exact for x in value.operands) and (
                effect == Effect.MOVES or is_on_grid
            )
        if is_float and largest > LARGEST_FLOAT:
            scale = self.constant(2.0 ** -math.floor(math.log2(largest)), array.dtype)
            return self.add(Effect.COMBINES, "Mul", value, scale)
        self.results.append(value)
        return value
