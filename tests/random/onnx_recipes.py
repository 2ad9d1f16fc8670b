"""Recipes that add ONNX operators to a random graph, in the form that its opset gives them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import GraphProto, TensorProto, helper
from onnx_author import ALL_TYPES, FLOATS, INTEGERS, NUMBERS, SIGNED, SINGLES, Author, Effect, Value

MOVES, COMBINES, ROUNDS, DECIDES = Effect
IMAGES = range(3, 6)
RECIPES: list[Callable[[Author], object]] = []
recipe = RECIPES.append


def add_with_list(
    a: Author, effect: Effect, op: str, x: Value, since: int, name: str, values: list[int], **attributes: Any
) -> Value:
    """For a list that was an attribute until it became an operand."""
    if a.opset < since:
        return a.add(effect, op, x, **{name: values}, **attributes)
    return a.add(effect, op, x, a.constant(values), **attributes)


@recipe
def smooth_function(a: Author) -> None:
    x = a.pick(ROUNDS, FLOATS, range(5), may_be_empty=True)
    if a.chance(0.3):
        positive = a.add(COMBINES, "Add", a.add(COMBINES, "Abs", x), a.constant(1, x.array.dtype))
        op = a.choose("Log", "Sqrt", "Reciprocal", "Pow", "Div")
        exponent = a.constant(a.choose(2, 3, -1), a.choose(np.int64, x.array.dtype))
        a.add(ROUNDS, op, *{"Pow": (positive, exponent), "Div": (x, positive)}.get(op, (positive,)))
    elif a.chance(0.4):
        a.add(
            ROUNDS, a.choose("Elu", "Selu", "Celu", "LeakyRelu", "HardSigmoid"), x, **a.sometimes(alpha=0.75)
        )
    else:
        plain = "Tanh Sigmoid Erf Sin Cos Atan Asinh Softplus Softsign HardSwish Mish Gelu Relu Neg Identity"
        a.add(ROUNDS, a.choose(*plain.split()), x)


@recipe
def arithmetic(a: Author) -> None:
    x = a.pick(COMBINES, NUMBERS, range(5), may_be_empty=True)
    op = a.choose("Add", "Sub", "Mul", "Max", "Min", "Sum", "Mean", "PRelu", "Clip")
    if op == "Clip":
        a.add(COMBINES, op, x, *(a.choose(None, a.setting(a.between(0, 2), x.array.dtype)) for _ in range(2)))
    else:
        count = a.between(0, 2) if op in ("Max", "Min", "Sum", "Mean") else 1
        a.add(ROUNDS if op == "Mean" else COMBINES, op, x, *(a.partner(x) for _ in range(count)))


@recipe
def integer_arithmetic(a: Author) -> None:
    x = a.pick(DECIDES, INTEGERS)
    op = a.choose("Div", "Mod", "BitShift", "BitwiseAnd", "BitwiseOr", "BitwiseXor")
    y = a.integers(x.shape[1:], 1, 5, x.array.dtype)
    if op != "BitShift" and x.array.dtype.kind == "i" and a.chance(0.5):
        y = a.add(MOVES, "Neg", y)
    attributes = {"Mod": {"fmod": a.between(0, 1)}, "BitShift": {"direction": a.choose("LEFT", "RIGHT")}}
    a.add(DECIDES, op, x, y, **attributes.get(op, {}))


@recipe
def decision(a: Author) -> None:
    x = a.pick(DECIDES, NUMBERS, range(5), may_be_empty=True)
    if a.chance(0.3):
        a.add(DECIDES, a.choose("Floor", "Ceil", "Round", "Sign", "Shrink", "ThresholdedRelu"), x)
        return
    truth = a.add(DECIDES, a.choose("Less", "Greater", "Equal", "LessOrEqual"), x, a.partner(x))
    if a.chance(0.4):
        truth = a.add(DECIDES, a.choose("And", "Or", "Xor"), truth, a.partner(truth))
    a.add(MOVES, "Where", truth, a.partner(x), x)


@recipe
def cast(a: Author) -> None:
    x = a.pick(DECIDES, ranks=range(5), may_be_empty=True)
    dtype = np.dtype(a.choose(*ALL_TYPES))
    if dtype.kind == "u" and x.array.dtype.kind == "f":
        x = a.add(MOVES, "Abs", x)
    a.add(DECIDES, "Cast", x, to=helper.np_dtype_to_tensor_dtype(dtype))


@recipe
def rearrangement(a: Author) -> None:
    x = a.pick(MOVES, may_be_empty=True)
    rank = x.array.ndim
    ones = [axis - a.choose(0, rank) for axis, size in enumerate(x.shape) if size == 1]
    if ones and a.chance(0.4):
        add_with_list(a, MOVES, "Squeeze", x, 13, "axes", ones[: a.between(1, 2)])
    elif a.chance(0.25):
        add_with_list(a, MOVES, "Unsqueeze", x, 13, "axes", a.axes(rank + 1)[:2])
    elif a.chance(0.25):
        a.add(MOVES, "Flatten", x, axis=a.between(-rank, rank))
    else:
        a.add(MOVES, "Transpose", x, **a.sometimes(perm=a.random.sample(range(rank), rank)))


@recipe
def reshape(a: Author) -> None:
    x = a.pick(MOVES)
    if a.chance(0.4):
        shape = a.random.sample(x.shape, x.array.ndim)
        a.add(
            MOVES,
            "Reshape",
            x,
            a.setting(
                [a.choose(0, size) if size == old else size for size, old in zip(shape, x.shape, strict=True)]
            ),
        )
        return
    # The way exporters spell it.
    kept = a.add(DECIDES, "Gather", a.add(DECIDES, "Shape", x), a.constant(a.axes(x.array.ndim)[:2]))
    pieces = a.random.sample([kept, a.constant([-1]), a.constant([1])], 3)
    a.add(MOVES, "Reshape", x, a.add(DECIDES, "Concat", *pieces, axis=0))


@recipe
def from_sizes(a: Author) -> None:
    x = a.pick(MOVES, may_be_empty=True)
    shape = a.add(
        DECIDES, "Shape", x, **(a.sometimes(start=a.axis(x), end=a.between(-1, 5)) if a.opset > 14 else {})
    )
    if a.chance(0.4):
        a.add(DECIDES, "ConstantOfShape", shape, value=helper.make_tensor("", TensorProto.FLOAT, [1], [1.5]))
        return
    size = a.add(DECIDES, "Gather", shape, a.constant(-1))
    size = a.add(
        DECIDES, a.choose("Sub", "Div", "Mod", "Mul", "Min"), size, a.constant(a.choose(2, 3, 7, -2))
    )
    a.add(
        DECIDES,
        "Range",
        *a.random.sample([a.constant(a.between(-2, 4)), size], 2),
        a.constant(a.choose(1, 2, -1)),
    )


@recipe
def repetition(a: Author) -> None:
    x = a.pick(MOVES, may_be_empty=True)
    if a.chance(0.5):
        a.add(MOVES, "Tile", x, a.setting([a.choose(1, 1, 2, 3) for _ in x.shape]))
    else:
        shape = [a.between(1, 3) if size == 1 else a.choose(1, size) for size in [1, *x.shape]]
        a.add(MOVES, "Expand", x, a.setting(shape[a.between(0, 2) :]))


@recipe
def slicing(a: Author) -> None:
    x = a.pick(MOVES, may_be_empty=True)
    axes = a.axes(x.array.ndim)
    steps = [a.choose(1, 1, 1, 2, 3, -1, -2) for _ in axes]
    starts = [
        a.choose(a.between(-x.shape[axis] - 2, x.shape[axis] + 2), min(step, 0))
        for axis, step in zip(axes, steps, strict=True)
    ]
    ends = [a.choose(a.between(-8, 8), (2**63 - 1) * (1 if step > 0 else -1)) for step in steps]
    a.add(MOVES, "Slice", x, a.setting(starts), a.setting(ends), a.constant(axes), a.setting(steps))


@recipe
def split(a: Author) -> None:
    x = a.pick(MOVES)
    axis = a.axis(x)
    first = a.between(0, x.shape[axis])
    if a.opset >= 18 and a.chance(0.5):
        a.add(MOVES, "Split", x, outputs=3, axis=axis, num_outputs=3)
    else:
        add_with_list(a, MOVES, "Split", x, 13, "split", [first, x.shape[axis] - first], outputs=2, axis=axis)


@recipe
def concatenation(a: Author) -> None:
    x = a.pick(MOVES, may_be_empty=True)
    axis, shape = a.axis(x), x.shape
    shape[axis] = a.between(0, 4)
    pieces = [x, a.partner(x, broadcasts=False), a.fresh(x.array.dtype, shape)]
    a.add(MOVES, "Concat", *a.random.sample(pieces, a.between(1, 3)), axis=axis)


@recipe
def pad(a: Author) -> None:
    x = a.pick(MOVES, NUMBERS)
    mode = a.choose("constant", "constant", "edge", "reflect", "wrap" if a.opset >= 19 else "edge")
    least = -1 if mode == "constant" else 0
    pads = [a.choose(0, a.between(least if size > 2 else 0, min(size - 1, 2))) for size in x.shape * 2]
    a.add(MOVES, "Pad", x, a.setting(pads), a.choose(None, a.setting(1, x.array.dtype)), mode=mode)


@recipe
def blocks(a: Author) -> None:
    x = a.pick(MOVES, SIGNED, range(4, 5))
    if x.shape[1] % 4 == 0:
        a.add(MOVES, "DepthToSpace", x, blocksize=2, mode=a.choose("DCR", "CRD"))
    elif x.shape[2] % 2 == x.shape[3] % 2 == 0:
        a.add(MOVES, "SpaceToDepth", x, blocksize=2)
    else:
        a.add(MOVES, "Trilu", x, a.setting(a.between(-3, 3)), upper=a.between(0, 1))


@recipe
def gather(a: Author) -> None:
    x = a.pick(MOVES)
    axis = a.axis(x)
    size, dtype = x.shape[axis], a.choose(np.int32, np.int64)
    if a.chance(0.5):
        a.add(
            MOVES, "Gather", x, a.integers(a.choose([], [3], [2, 2], [0]), -size, size - 1, dtype), axis=axis
        )
    elif a.chance(0.5):
        shape = [a.between(1, other) for other in x.shape]
        a.add(MOVES, "GatherElements", x, a.integers(shape, -size, size - 1, dtype), axis=axis)
    else:
        batch = a.between(0, x.array.ndim - 1) if a.opset >= 12 else 0
        indices = a.integers(
            [*x.shape[:batch], 3, a.between(1, x.array.ndim - batch)], -min(x.shape), min(x.shape) - 1
        )
        a.add(MOVES, "GatherND", x, indices, **({"batch_dims": batch} if batch else {}))


@recipe
def scatter(a: Author) -> None:
    x = a.pick(COMBINES, SIGNED)
    by_rows = a.chance(0.5)
    axis = 0 if by_rows else a.between(0, x.array.ndim - 1)
    shape = x.shape
    places = a.numbers.permutation(shape[axis])[: a.between(1, shape[axis])] - a.choose(0, shape[axis])
    shape[axis] = len(places)
    attributes = a.sometimes(reduction=a.choose("add", "mul", "max", "min")) if a.opset >= 18 else {}
    updates = a.fresh(x.array.dtype, shape)
    if by_rows:
        a.add(COMBINES, "ScatterND", x, a.setting(places[:, None]), updates, **attributes)
    else:
        indices = np.broadcast_to(places.reshape([-1] + [1] * (len(shape) - 1 - axis)), shape)
        a.add(COMBINES, "ScatterElements", x, a.setting(indices), updates, axis=axis, **attributes)


@recipe
def search(a: Author) -> None:
    x = a.pick(DECIDES, SIGNED)
    axis = a.axis(x)
    flag, other = a.between(0, 1), a.between(0, 1)
    op = a.choose("ArgMax", "ArgMin", "TopK", "NonZero", "Compress", "Unique", "CumSum", "Hardmax", "OneHot")
    if op.startswith("Arg"):
        a.add(
            DECIDES, op, x, axis=axis, keepdims=flag, **({"select_last_index": other} if a.opset > 11 else {})
        )
    elif op == "TopK":
        a.add(DECIDES, op, x, a.setting([a.between(1, x.shape[axis])]), outputs=2, axis=axis, largest=flag)
    elif op == "Compress":
        a.add(DECIDES, op, x, a.fresh(np.bool_, [a.between(1, x.shape[axis])]), **a.sometimes(axis=axis))
    elif op == "CumSum":
        a.add(DECIDES, op, x, a.constant(axis), exclusive=flag, reverse=other)
    elif op == "OneHot":
        a.add(DECIDES, op, a.integers(x.shape, -4, 4), a.setting(3), a.setting([1, 2], np.float32), axis=axis)
    elif op == "Unique":
        a.add(DECIDES, op, x, outputs=4, sorted=flag, **a.sometimes(axis=axis))
    else:
        a.add(DECIDES, op, x, **({"axis": axis} if op == "Hardmax" else {}))


@recipe
def reduction(a: Author) -> None:
    kind = a.choose("Sum", "Mean", "Max", "Min", "L1", "L2", "SumSquare", "LogSumExp")
    x = a.pick(
        ROUNDS, FLOATS if kind in ("L2", "LogSumExp", "Mean") else SIGNED, may_be_empty=kind in ("Sum", "L1")
    )
    keepdims = a.sometimes(keepdims=a.between(0, 1))
    if a.chance(0.15):
        a.add(ROUNDS, f"Reduce{kind}", x, **keepdims)
    else:
        since = 13 if kind == "Sum" else 18
        add_with_list(a, ROUNDS, f"Reduce{kind}", x, since, "axes", a.axes(x.array.ndim), **keepdims)


@recipe
def normalisation(a: Author) -> None:
    x = a.pick(ROUNDS, FLOATS, range(2, 5))
    axis, dtype, channels = a.axis(x), x.array.dtype, [x.shape[1]]
    op = a.choose("Softmax", "LogSoftmax", "Layer", "Batch", "Instance", "LRN")
    if op == "Layer":
        scale, bias = (a.fresh(dtype, x.shape[axis:]) for _ in range(2))
        a.add(ROUNDS, "LayerNormalization", x, scale, a.choose(None, bias), axis=axis, epsilon=0.25)
    elif op in ("Batch", "Instance"):
        operands = [a.fresh(dtype, channels, 0.8) for _ in range(3 if op == "Batch" else 2)]
        variance = [a.integers(channels, 0, 3, dtype)] if op == "Batch" else []
        a.add(ROUNDS, f"{op}Normalization", x, *operands, *variance, epsilon=0.25)
    elif op == "LRN":
        a.add(ROUNDS, op, x, size=a.choose(1, 3, 5), alpha=0.5)
    else:
        a.add(ROUNDS, op, x, **a.sometimes(axis=axis))


@recipe
def product(a: Author) -> None:
    x = a.pick(COMBINES, SIGNED, may_be_empty=True)
    dtype, width = x.array.dtype, a.choose(1, 3, 8, 17)
    if x.array.ndim == 2 and a.chance(0.7):
        turns_x, turns_w = a.between(0, 1), a.between(0, 1)
        w = a.fresh(dtype, [x.shape[1 - turns_x], width][:: -1 if turns_w else 1])
        bias = a.choose(None, a.fresh(dtype, a.choose([], [width], [x.shape[turns_x], 1])))
        a.add(
            COMBINES, "Gemm", x, w, bias, transA=turns_x, transB=turns_w, **a.sometimes(alpha=0.5, beta=-2.0)
        )
    elif a.chance(0.25):
        equation = a.choose("...k,kl->...l", "...k,kl", "...k,kl->l...", "...k,kl->...k")
        a.add(COMBINES, "Einsum", x, a.fresh(dtype, [x.shape[-1], width]), equation=equation)
    else:
        batch = [a.choose(1, size) for size in x.shape[a.between(0, 2) : -2]]
        a.add(
            COMBINES,
            "MatMul",
            x,
            a.fresh(dtype, a.choose([x.shape[-1]], *[[*batch, x.shape[-1], width]] * 3)),
        )


def any_window(a: Author, x: Value) -> dict[str, Any]:
    kernel = [a.between(1, min(size, 3)) for size in x.shape[2:]]
    window = {"kernel_shape": kernel, **a.sometimes(strides=[a.between(1, 3) for _ in kernel])}
    if a.chance(0.3):
        return window | {"auto_pad": a.choose("SAME_UPPER", "SAME_LOWER", "VALID")}
    dilations = [
        a.between(1, 2) if 2 * side <= size else 1 for side, size in zip(kernel, x.shape[2:], strict=True)
    ]
    return window | a.sometimes(pads=[a.between(0, side // 2) for side in kernel * 2], dilations=dilations)


@recipe
def convolution(a: Author) -> None:
    x = a.pick(ROUNDS, SINGLES, IMAGES)
    window, channels, width = any_window(a, x), x.shape[1], a.choose(1, 2, 3, 8)
    group = a.choose(1, 1, channels, 2 - channels % 2)
    bias = a.choose(None, a.fresh(np.float32, [group * width], 0.8))
    op, shape = (
        ("Conv", [group * width, channels // group])
        if a.chance(0.7)
        else ("ConvTranspose", [channels, width])
    )
    if op == "ConvTranspose" and "auto_pad" in window:
        # With a stride beyond the window, ONNX Runtime's result is smaller than the specification's.
        window["strides"] = [a.between(1, side) for side in window["kernel_shape"]]
    if op == "ConvTranspose" and "strides" in window and "auto_pad" not in window:
        window |= a.sometimes(output_padding=[a.between(0, stride - 1) for stride in window["strides"]])
    a.add(
        ROUNDS, op, x, a.fresh(np.float32, shape + window["kernel_shape"], 0.8), bias, group=group, **window
    )


@recipe
def pool(a: Author) -> None:
    x = a.pick(ROUNDS, SINGLES, IMAGES)
    op = a.choose("MaxPool", "AveragePool", "LpPool")
    if a.chance(0.15):
        a.add(ROUNDS, f"Global{op}", x)
        return
    window = any_window(a, x)
    if "auto_pad" in window:
        # With longer strides ONNX Runtime pads by a negative amount.
        window["strides"] = [a.between(1, side + 1) for side in window["kernel_shape"]]
    else:
        window |= a.sometimes(ceil_mode=1)
    if op == "AveragePool":
        window |= a.sometimes(count_include_pad=1)
    a.add(ROUNDS, op, x, outputs=2 if op == "MaxPool" and x.is_exact and a.chance(0.3) else 1, **window)


@recipe
def resize(a: Author) -> None:
    """Scales are powers of two, or a sample could fall on either side of a pixel's edge."""
    x = a.pick(ROUNDS, SINGLES, range(4, 5))
    mode = a.choose("nearest", "linear", "cubic")
    transforms = ["half_pixel", "asymmetric", "pytorch_half_pixel"] + ["align_corners"] * (mode != "nearest")
    attributes = a.sometimes(
        coordinate_transformation_mode=a.choose(*transforms),
        nearest_mode=a.choose("floor", "ceil", "round_prefer_ceil"),
        cubic_coeff_a=-0.5,
    )
    scales = [1, 1, *(a.choose(1, 2, 4, 0.5 if size > 1 else 2) for size in x.shape[2:])]
    nothing = a.constant([], np.float32) if a.opset < 13 else None
    if mode == "nearest" or a.chance(0.5):
        a.add(ROUNDS, "Resize", x, nothing, a.setting(scales, np.float32), mode=mode, **attributes)
    else:
        sizes = a.setting([*x.shape[:2], a.between(1, 9), a.between(1, 9)])
        a.add(ROUNDS, "Resize", x, nothing, nothing, sizes, mode=mode, **attributes)


@recipe
def quantisation(a: Author) -> None:
    x = a.pick(DECIDES, SINGLES, range(2, 5))
    dtype, axis = a.choose(np.int8, np.uint8), a.axis(x)
    shape, attributes = ([x.shape[axis]], {"axis": axis}) if a.opset >= 13 and a.chance(0.4) else ([], {})
    scale, zero = (
        a.setting(np.full(shape, a.choose(0.25, 1 / 64)), np.float32),
        a.integers(shape, 0, 9, dtype),
    )
    q = a.add(DECIDES, "QuantizeLinear", x, scale, zero, **attributes)
    if shape or a.chance(0.5):
        a.add(DECIDES, "DequantizeLinear", q, scale, zero, **attributes)
    else:
        a.add(
            DECIDES, "MatMulInteger", q, a.fresh(dtype, [x.shape[-1], 5]), zero, a.integers([], 0, 3, dtype)
        )


@recipe
def recurrence(a: Author) -> None:
    x = a.pick(ROUNDS, SINGLES, range(3, 4))
    op, gates = a.choose(("RNN", 1), ("GRU", 3), ("LSTM", 4))
    direction, width = a.choose("forward", "reverse", "bidirectional"), a.choose(1, 3, 8)
    ways = 2 if direction == "bidirectional" else 1
    w, r = (a.fresh(np.float32, [ways, gates * width, depth], 0.8) for depth in (x.shape[2], width))
    r.array /= 8
    bias = a.choose(None, a.fresh(np.float32, [ways, 2 * gates * width]))
    lengths = a.choose(None, None, a.integers([x.shape[1]], 1, x.shape[0], np.int32))
    initial = a.choose(None, a.fresh(np.float32, [ways, x.shape[1], width]))
    attributes = a.sometimes(linear_before_reset=1) if op == "GRU" else {}
    a.add(
        ROUNDS,
        op,
        x,
        w,
        r,
        bias,
        lengths,
        initial,
        outputs=2,
        hidden_size=width,
        direction=direction,
        **attributes,
    )


def combining_graph(a: Author, first: str, second: str, like: Value) -> GraphProto:
    result = Value(a.name(), like.array)
    node = helper.make_node(a.choose("Add", "Sub", "Max"), [first, second], [result.name])
    return helper.make_graph([node], result.name, [], [result.describe()])


@recipe
def control(a: Author) -> None:
    x = a.pick(COMBINES, SIGNED)
    y, truth = a.partner(x), a.fresh(np.bool_, [], 0.2)
    if a.chance(0.5):
        then, otherwise = (combining_graph(a, x.name, y.name, x) for _ in range(2))
        a.add(COMBINES, "If", truth, captures=[x, y], then_branch=then, else_branch=otherwise)
        return
    turn, going = Value(a.name(), np.array(0, np.int64)), Value(a.name(), truth.array)
    carried, still, scanned = Value(a.name(), x.array), Value(a.name(), truth.array), Value(a.name(), x.array)
    body = combining_graph(a, carried.name, y.name, x)
    body.input.extend(value.describe() for value in (turn, going, carried))
    body.node.append(helper.make_node("Identity", [going.name], [still.name]))
    body.node.append(helper.make_node("Neg", [carried.name], [scanned.name]))
    body.output.insert(0, still.describe())
    body.output.append(scanned.describe())
    a.add(
        COMBINES,
        "Loop",
        a.integers([], 1, 3),
        a.setting(True, np.bool_),
        x,
        outputs=2,
        captures=[y],
        body=body,
    )
