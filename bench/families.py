"""One small ONNX model for each family of operators.

A family's inputs are written as `T[N,C] x, int64[N] i<C, const T[C] w`: T is the type under test, `<C` bounds
random subscripts, and `const` makes a weight. Work grows in proportion to N. Its nodes are in ONNX's text
syntax and end in y, with `#1` or `#[1.0, 2.0]` for a constant.
"""

import ast
import re
from dataclasses import dataclass

import numpy as np
import onnx

from bench.case import Array

SIZES = {"C": 256, "K": 16, "H": 32, "W": 32}
TYPES = {"float32": "float", "float64": "double", "int32": "int32", "int64": "int64"}
OPSET = 20
PORT = re.compile(r"(const )?(\w+)\[([\w,]*)\] (\w+)(?:<(\w+))?")
CONSTANT = re.compile(r"#(\[[^]]*\]|[-\d.]+)")


def random_array(random: np.random.Generator, dtype: str, shape: list[int], bound: int | None) -> Array:
    if dtype == "bool":
        return np.asarray(random.random(shape) < 0.5)
    if bound:
        return random.integers(0, bound, shape).astype(dtype)
    if dtype.startswith("float"):
        return np.asarray(random.uniform(-1, 1, shape)).astype(dtype)
    return np.asarray(random.integers(1, 100, shape) * random.choice([-1, 1], shape), dtype)


@dataclass(frozen=True)
class Family:
    name: str
    inputs: str
    nodes: str
    large: int = 1000  # the greatest N

    def build(self, dtype: str, n: int, dynamic: bool) -> tuple[onnx.ModelProto, dict[str, Array]]:
        """The model and its inputs. Sizes that have a name are left open if it is to be dynamic."""
        sizes, random = SIZES | {"N": n}, np.random.default_rng(0)
        weights: dict[str, Array] = {}

        def name_constant(match: re.Match[str]) -> str:
            value, name = np.array(ast.literal_eval(match[1])), f"constant{len(weights)}"
            weights[name] = value.astype(np.float32) if value.dtype.kind == "f" else value
            return name

        nodes = CONSTANT.sub(name_constant, re.sub(r"\bT\b", TYPES[dtype], self.nodes))
        header = f'<ir_version: 9, opset_import: ["": {OPSET}]>'
        model = onnx.parser.parse_model(f"{header} family () => (y) {{ {nodes} }}")
        inputs = {}
        for is_weight, kind, axes, name, bound in PORT.findall(self.inputs):
            names = axes.split(",") if axes else []
            shape = [sizes.get(axis) or int(axis) for axis in names]
            x = random_array(random, kind.replace("T", dtype), shape, sizes.get(bound) or int(bound or 0))
            if is_weight:
                weights[name] = x
                continue
            inputs[name] = x
            declared = [axis if dynamic and axis in sizes else shape[i] for i, axis in enumerate(names)]
            element = onnx.helper.np_dtype_to_tensor_dtype(x.dtype)
            model.graph.input.append(onnx.helper.make_tensor_value_info(name, element, declared))
        model.graph.initializer.extend(onnx.numpy_helper.from_array(x, name) for name, x in weights.items())
        return model, inputs


MATRIX = "T[N,C] x"
PAIR = "T[N,C] x, T[N,C] z"
NARROW = "T[N,C,3] x"
IMAGE = "T[N,K,H,W] x"
IMAGES = 20


def on_images(name: str, nodes: str, others: str = "") -> Family:
    return Family(name, f"{IMAGE}, {others}", nodes, IMAGES)


def reductions(name: str, operator: str) -> list[Family]:
    return [
        Family(f"{name}_rows", MATRIX, f"y = {operator}(x, #[1])"),
        Family(f"{name}_columns", MATRIX, f"y = {operator}(x, #[0])"),
        Family(f"{name}_triples", NARROW, f"y = {operator}(x, #[2])"),
        Family(f"{name}_all", MATRIX, f"y = {operator}(x)"),
    ]


def resizes(mode: str) -> list[Family]:
    def resize(name: str, scale: float, options: str = "") -> Family:
        nodes = f'y = Resize<mode="{mode}"{options}>(x, "", #[1.0, 1.0, {scale}, {scale}])'
        return on_images(f"resize_{mode}_{name}", nodes)

    plain = [resize("double", 2.0), resize("up", 1.5), resize("down", 0.6)]
    return plain if mode == "nearest" else [*plain, resize("antialiased", 0.4, ", antialias=1")]


ELEMENTWISE = [
    *(
        Family(name.lower(), MATRIX, f"y = {name}(x)")
        for name in ("Abs", "Relu", "Sign", "Round", "Exp", "Tanh", "Sigmoid", "Sin", "Erf", "Softplus")
    ),
    *(
        Family(name.lower(), PAIR, f"y = {name}(x, z)")
        for name in ("Add", "Mul", "Div", "Max", "Less", "Equal")
    ),
    Family("log", MATRIX, "a = Abs(x) y = Log(a)"),
    Family("pow", "T[N,C] x<9, T[N,C] z<4", "y = Pow(x, z)"),
    Family("mod", PAIR, "y = Mod(x, z)"),
    Family("fmod", PAIR, "y = Mod<fmod=1>(x, z)"),
    Family("div_constant", MATRIX, "d = CastLike(#7, x) y = Div(x, d)"),
    Family("add_row", "T[N,C] x, T[C] z", "y = Add(x, z)"),
    Family("add_triple", "T[N,C,3] x, T[3] z", "y = Add(x, z)"),
    Family("where", f"bool[N,C] c, {PAIR}", "y = Where(c, x, z)"),
    *(
        Family(f"cast_{name}", MATRIX, f"y = Cast<to={code}>(x)")
        for name, code in {"float32": 1, "int8": 3, "int32": 6, "int64": 7, "bool": 9, "float64": 11}.items()
    ),
]

REDUCTIONS = [
    *reductions("sum", "ReduceSum"),
    *reductions("max", "ReduceMax"),
    Family("mean_rows", MATRIX, "y = ReduceMean(x, #[1])"),
    Family("argmax_rows", MATRIX, "y = ArgMax<axis=1>(x)"),
    Family("argmax_columns", MATRIX, "y = ArgMax<axis=0>(x)"),
    Family("argmax_triples", NARROW, "y = ArgMax<axis=2>(x)"),
    Family("softmax_rows", MATRIX, "y = Softmax(x)"),
    Family("softmax_columns", MATRIX, "y = Softmax<axis=0>(x)"),
    Family("softmax_triples", NARROW, "y = Softmax(x)"),
    Family("layer_norm", "T[N,C] x, T[C] g, T[C] b", "y = LayerNormalization(x, g, b)"),
    on_images("instance_norm", "y = InstanceNormalization(x, g, b)", "T[K] g, T[K] b"),
    on_images("batch_norm", "y = BatchNormalization(x, g, g, g, v)", "T[K] g, T[K] v<9"),
    on_images("lrn", "y = LRN<size=5>(x)"),
]

SEQUENCES = [
    Family("cumsum_rows", MATRIX, "y = CumSum(x, #1)"),
    Family("cumsum_columns", MATRIX, "y = CumSum(x, #0)"),
    Family("cumsum_vector", "T[N] x", "y = CumSum(x, #0)", 100_000),
    Family("top_1", MATRIX, "v, y = TopK(x, #[1])"),
    Family("top_10", MATRIX, "v, y = TopK(x, #[10])"),
    Family("top_columns", "T[C,N] x", "v, y = TopK<axis=0>(x, #[4])"),
    Family("top_vector", "T[N] x", "v, y = TopK(x, #[100])", 100_000),
    Family("sort_rows", MATRIX, "v, y = TopK(x, #[256])", 200),
    Family("unique", "T[N] x<1000", "y = Unique(x)", 20_000),
    Family("unique_rows", "T[N,4] x<5", "y = Unique<axis=0>(x)", 2000),
    Family("nonzero", "T[N,C] x<2", "y = NonZero(x)"),
    Family("compress_rows", "T[N,C] x, bool[N] c", "y = Compress<axis=0>(x, c)"),
    Family("compress_vector", "T[N] x, bool[N] c", "y = Compress(x, c)", 100_000),
    Family(
        "suppression", "T[1,N,4] b, T[1,2,N] s", "y = NonMaxSuppression(b, s, #[50], #[0.5], #[0.0])", 2000
    ),
]

INDEXING = [
    Family("gather_rows", "T[N,C] x, int64[N] i<N", "y = Gather(x, i)"),
    Family("gather_short_rows", "T[N,K] x, int64[N] i<N", "y = Gather(x, i)", 10_000),
    Family("gather_triples", "T[N,3] x, int64[N] i<N", "y = Gather(x, i)", 50_000),
    Family("gather_columns", "T[N,C] x, int64[C] i<C", "y = Gather<axis=1>(x, i)"),
    Family("gather_elements", "T[N,C] x, int64[N,C] i<C", "y = GatherElements<axis=1>(x, i)"),
    Family("gather_points", "T[C,C] x, int64[N,2] i<C", "y = GatherND(x, i)", 50_000),
    Family("scatter_elements", f"{PAIR}, int64[N,C] i<C", "y = ScatterElements<axis=1>(x, i, z)"),
    Family("scatter_sums", f"{PAIR}, int64[N,C] i<N", 'y = ScatterElements<reduction="add">(x, i, z)'),
    Family("scatter_rows", f"{PAIR}, int64[N,1] i<N", "y = ScatterND(x, i, z)"),
    Family(
        "scatter_short_rows",
        "T[N,K] x, T[N,K] z, int64[N,1] i<N",
        'y = ScatterND<reduction="add">(x, i, z)',
        10_000,
    ),
    Family("one_hot", "int64[N] i<C, T[2] v", "y = OneHot(i, #256, v)"),
]

MOVEMENT = [
    Family("tile", "T[N,K] x", "y = Tile(x, #[2, 8])"),
    Family("expand_rows", "T[N,1,K] x", "y = Expand(x, #[1, 16, 1])"),
    Family("expand_columns", "T[N,1] x", "y = Expand(x, #[1, 256])"),
    *(
        on_images(f"pad_{mode}", f'y = Pad<mode="{mode}">(x, #[0, 0, 2, 2, 0, 0, 2, 2])')
        for mode in ("constant", "reflect", "edge", "wrap")
    ),
    Family("concat_rows", PAIR, "y = Concat<axis=0>(x, z)"),
    Family("concat_columns", PAIR, "y = Concat<axis=1>(x, z)"),
    Family("concat_triples", "T[N,C,3] x, T[N,C,1] z", "y = Concat<axis=2>(x, z)"),
    Family("split", MATRIX, "a, y = Split<axis=1, num_outputs=2>(x)"),
    Family("slice", MATRIX, "y = Slice(x, #[3], #[-3], #[1])"),
    Family("slice_strided", MATRIX, "y = Slice(x, #[0], #[999], #[1], #[3])"),
    Family("reverse", MATRIX, "y = Slice(x, #[-1], #[-999], #[1], #[-1])"),
    Family("triangle", MATRIX, "y = Trilu(x)"),
    Family("transpose", MATRIX, "y = Transpose(x)"),
    Family("transpose_triples", NARROW, "y = Transpose<perm=[2, 0, 1]>(x)"),
    Family("interleave_triples", "T[3,N,C] x", "y = Transpose<perm=[1, 2, 0]>(x)"),
    on_images("transpose_channels", "y = Transpose<perm=[0, 2, 3, 1]>(x)"),
    on_images("transpose_heads", "y = Transpose<perm=[0, 2, 1, 3]>(x)"),
    on_images("depth_to_space", 'y = DepthToSpace<blocksize=2, mode="CRD">(x)'),
    on_images("space_to_depth", "y = SpaceToDepth<blocksize=2>(x)"),
]

WINDOWS = [
    *(family for mode in ("nearest", "linear", "cubic") for family in resizes(mode)),
    *(
        on_images(f"grid_sample_{mode}", f'y = GridSample<mode="{mode}">(x, g)', "T[N,H,W,2] g")
        for mode in ("nearest", "linear", "cubic")
    ),
    on_images("max_pool_2", "y = MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(x)"),
    on_images("max_pool_3", "y = MaxPool<kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1]>(x)"),
    on_images("max_pool_places", "v, y = MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(x)"),
    on_images("average_pool", "y = AveragePool<kernel_shape=[3, 3], pads=[1, 1, 1, 1]>(x)"),
    on_images("global_pool", "y = GlobalAveragePool(x)"),
]

PRODUCTS = [
    Family("matmul", "T[N,C] x, T[C,C] z", "y = MatMul(x, z)", 200),
    Family("matmul_vector", "T[N,C] x, T[C] z", "y = MatMul(x, z)"),
    Family("matmul_tiny", "T[N,4,4] x, T[N,4,4] z", "y = MatMul(x, z)", 5000),
    Family("gemm", "T[N,256] x, const T[C,C] w, const T[C] b", "y = Gemm<transB=1>(x, w, b)", 200),
    Family("einsum_batched", "T[N,H,K] x, T[N,W,K] z", 'y = Einsum<equation="bik,bjk->bij">(x, z)', 200),
    Family("einsum_dots", PAIR, 'y = Einsum<equation="ij,ij->i">(x, z)'),
    Family("einsum_outer", "T[N] x, T[C] z", 'y = Einsum<equation="i,j->ij">(x, z)'),
    *(
        Family(name, f"T[N,16,{axes}] x, const T[{weights}] w", f"y = {operator}(x, w)", IMAGES)
        for name, axes, weights, operator in (
            ("conv_1d", "C", "32,16,5", "Conv"),
            ("conv_2d", "H,W", "32,16,3,3", "Conv<pads=[1, 1, 1, 1]>"),
            ("conv_3d", "4,K,K", "16,16,3,3,3", "Conv<pads=[1, 1, 1, 1, 1, 1]>"),
            ("conv_grouped", "H,W", "16,4,3,3", "Conv<group=4, pads=[1, 1, 1, 1]>"),
            ("conv_depthwise", "H,W", "16,1,3,3", "Conv<group=16, pads=[1, 1, 1, 1]>"),
            ("conv_transposed", "K,K", "16,16,4,4", "ConvTranspose<strides=[2, 2], pads=[1, 1, 1, 1]>"),
        )
    ),
    Family("dft_rows", "T[N,C,2] x", "y = DFT(x)", 100),
    Family("dft_long", "T[1,N,2] x", "y = DFT(x)", 2560),
]

CONTROL = [
    Family(
        "scan",
        "T[K] s, T[N,K] x",
        """z, y = Scan<num_scan_inputs=1, body = step (T[?] a, T[?] b) => (T[?] c, T[?] d) {
               c = Add(a, b) d = Identity(c) }>(s, x)""",
    ),
    Family(
        "loop_until",
        "T[C] s, T[N] x",
        """n = Size(x) yes = Less(#0, n)
           z, y = Loop<body = step (int64 i, bool on, T[?] a) => (bool more, T[?] c, T[?] d) {
               next = Add(i, #1) more = Less(next, n) c = Neg(a) d = Identity(c) }>("", yes, s)""",
    ),
]

FAMILIES = ELEMENTWISE + REDUCTIONS + SEQUENCES + INDEXING + MOVEMENT + WINDOWS + PRODUCTS + CONTROL
