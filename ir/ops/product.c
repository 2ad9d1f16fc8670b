/* Matrix products, and the operators that are made of them. */
#include "ir/ops/product.h"

#include "ir/ops/tables.h"
#include "ir/routine.h"

#include <math.h>

DType call_contraction_dtype(Context *cx, const Call *call)
{
    require_number(cx, call, call->inputs[0]);
    require_number(cx, call, call->inputs[1]);
    if (!attr_is_set(cx, call, "out_dtype"))
        require_dtype(cx, call, call->inputs[1], call->inputs[0]->dtype);
    DType dtype = attr_dtype(cx, call, "out_dtype", call->inputs[0]->dtype);
    if (dtype == DTYPE_BOOL)
        call_fail(cx, call, "out_dtype must be a numeric type");
    return dtype;
}

/* A stack of matrices with other batch sizes, to which its own broadcast. */
static const Stage *with_batch(Context *cx, const Stage *matrices, Shape batch)
{
    Shape own = matrices->shape;
    return stage_broadcast(cx, matrices, indices_join(cx, batch, indices_range(own, own.rank - 2, own.rank)));
}

static Shape batch_of(const Stage *matrices)
{
    return indices_range(matrices->shape, 0, matrices->shape.rank - 2);
}

static const Stage *multiply_matrices(Context *cx, Call *call, const Stage *a, const Stage *b, DType dtype)
{
    Shape matrix = indices_range(b->shape, b->shape.rank - 2, b->shape.rank);
    call_same_size(cx, call, a->shape.at[a->shape.rank - 1], matrix.at[0], "the sizes that are summed over");
    Shape batch = call_broadcast(cx, call, batch_of(a), batch_of(b));
    bool is_shared = index_is(shape_count(cx, batch_of(b)), 1);
    b = is_shared ? stage_reshape(cx, b, matrix) : with_batch(cx, b, batch);
    DType wide = dtype_widened(dtype);
    const Stage *sums =
        stage_product(cx, stage_cast(cx, wide, with_batch(cx, a, batch)), stage_cast(cx, wide, b), wide);
    return stage_cast(cx, dtype, sums);
}

/* NumPy's matmul: a vector is a matrix of one row on the left, and of one column on the right. */
static const Stage *multiply(Context *cx, Call *call, const Stage *a, const Stage *b, DType dtype)
{
    require_least_rank(cx, call, a, 1);
    require_least_rank(cx, call, b, 1);
    bool is_row = a->shape.rank == 1;
    bool is_column = b->shape.rank == 1;
    if (is_row)
        a = stage_reshape(cx, a, INDICES(index_int(cx, 1), a->shape.at[0]));
    if (is_column)
        b = stage_reshape(cx, b, INDICES(b->shape.at[0], index_int(cx, 1)));
    const Stage *product = multiply_matrices(cx, call, a, b, dtype);
    Shape shape = product->shape;
    if (is_row)
        shape = indices_remove(shape, shape.rank - 2);
    if (is_column)
        shape.rank--;
    return stage_reshape(cx, product, shape);
}

static void output_product(Context *cx, Call *call, const Stage *a, const Stage *b)
{
    call_output(cx, call, multiply(cx, call, a, b, call_contraction_dtype(cx, call)));
}

static void define_numpy_matmul(Context *cx, Call *call)
{
    output_product(cx, call, call->inputs[0], call->inputs[1]);
}

static void require_units(Context *cx, Call *call, const Stage *weight)
{
    require_least_rank(cx, call, weight, 2);
    if (attr_is_set(cx, call, "units"))
        call_same_size(cx, call, attr_size(cx, call, "units"), weight->shape.at[weight->shape.rank - 1],
                       "units and the number of outputs in the weight");
}

static void define_dense(Context *cx, Call *call)
{
    const Stage *weight = stage_swap_last_axes(cx, call_input(cx, call, 1, 2));
    require_units(cx, call, weight);
    output_product(cx, call, call->inputs[0], weight);
}

static const Stage *transposed_if(Context *cx, const Call *call, const Stage *operand, const char *name)
{
    if (!attr_bool(cx, call, name))
        return operand;
    require_least_rank(cx, call, operand, 2);
    return stage_swap_last_axes(cx, operand);
}

static void define_matmul(Context *cx, Call *call)
{
    const Stage *weight = transposed_if(cx, call, call->inputs[1], "transpose_b");
    require_units(cx, call, weight);
    output_product(cx, call, transposed_if(cx, call, call->inputs[0], "transpose_a"), weight);
}

static void define_batch_matmul(Context *cx, Call *call)
{
    const Stage *a = transposed_if(cx, call, call_input(cx, call, 0, 3), "transpose_a");
    const Stage *b = transposed_if(cx, call, call_input(cx, call, 1, 3), "transpose_b");
    output_product(cx, call, a, b);
}

static void define_attention(Context *cx, Call *call)
{
    enum { RANK = 4, LENGTH = 2, WIDTH = 3, MASK = 3 };
    const Stage *query = call_input(cx, call, 0, RANK);
    const Stage *key = call_input(cx, call, 1, RANK);
    const Stage *value = call_input(cx, call, 2, RANK);
    require_float(cx, call, query);
    for (int i = 1; i < call->input_count; i++)
        require_dtype(cx, call, call->inputs[i], query->dtype);
    call_same_size(cx, call, query->shape.at[WIDTH], key->shape.at[WIDTH], "the widths of queries and keys");
    const Index *length = call_same_size(cx, call, key->shape.at[LENGTH], value->shape.at[LENGTH],
                                         "the numbers of keys and values");
    Shape batch =
        call_broadcast(cx, call, call_broadcast(cx, call, batch_of(query), batch_of(key)), batch_of(value));

    const Stage *mask = NULL;
    if (call->input_count > MASK) {
        Shape scores = indices_join(cx, batch, INDICES(query->shape.at[LENGTH], length));
        require_broadcasts_to(cx, call, call->inputs[MASK]->shape, scores);
        mask = stage_broadcast(cx, call->inputs[MASK], scores);
    }
    call_output(cx, call,
                stage_attention(cx, with_batch(cx, query, batch), with_batch(cx, key, batch),
                                with_batch(cx, value, batch), mask, attr_float(cx, call, "scale"),
                                attr_float(cx, call, "cutoff")));
}

/* The matrix of wave(turn * j * k / n) / divisor. Its n distinct values are computed once, in float64. */
static const Stage *twiddles(Context *cx, DType dtype, const Index *n, Operation wave, bool is_inverse)
{
    const Scalar *size = scalar_of_size(cx, DTYPE_FLOAT64, n);
    Stage *circle = map_begin(cx, INDICES(n));
    const Scalar *part = scalar_div(cx, scalar_of_size(cx, DTYPE_FLOAT64, circle->axes.at[0]), size);
    const Scalar *value =
        scalar_unary(cx, wave, scalar_with(cx, OP_MULTIPLY, part, is_inverse ? 2 * M_PI : -2 * M_PI));
    const Stage *values =
        map_end(cx, circle, scalar_cast(cx, dtype, is_inverse ? scalar_div(cx, value, size) : value));

    Stage *matrix = map_begin(cx, INDICES(n, n));
    const Index *step = index_mod(cx, index_mul(cx, matrix->axes.at[0], matrix->axes.at[1]), n);
    return map_end(cx, matrix, scalar_load(cx, values, INDICES(step)));
}

static void define_dft(Context *cx, Call *call)
{
    const Stage *real = call->inputs[0];
    const Stage *imaginary = call->inputs[1];
    DType dtype = real->dtype;
    require_float(cx, call, real);
    require_dtype(cx, call, imaginary, dtype);
    require_least_rank(cx, call, real, 1);
    Shape shape = call_same_shape(cx, call, real->shape, imaginary->shape, "the real and imaginary parts");
    bool is_inverse = attr_bool(cx, call, "inverse");
    const Stage *cosines = twiddles(cx, dtype, shape.at[shape.rank - 1], OP_COS, is_inverse);
    const Stage *sines = twiddles(cx, dtype, shape.at[shape.rank - 1], OP_SIN, is_inverse);
    call_output(cx, call,
                stage_combine(cx, OP_SUBTRACT, multiply(cx, call, real, cosines, dtype),
                              multiply(cx, call, imaginary, sines, dtype)));
    call_output(cx, call,
                stage_combine(cx, OP_ADD, multiply(cx, call, real, sines, dtype),
                              multiply(cx, call, imaginary, cosines, dtype)));
}

#define PRODUCT(op, function, ...) \
    ROW(op, ANCHOR, 2, function, .flags = OP_SEES_HALF, .attrs = ATTR_SPECS(__VA_ARGS__))

const OpDef product_ops[] = {
    PRODUCT("nn.dense", define_dense, DENSE_ATTRS),
    PRODUCT("nn.matmul", define_matmul, DENSE_ATTRS, TRANSPOSE_ATTRS),
    PRODUCT("nn.batch_matmul", define_batch_matmul, OPTIONAL("out_dtype"), TRANSPOSE_ATTRS),
    PRODUCT("ingot.matmul", define_numpy_matmul, OPTIONAL("out_dtype")),
    ROW("ingot.attention", ANCHOR, 3, define_attention, .optional_inputs = 1,
        .attrs = ATTR_SPECS(DEFAULT_FLOAT("scale", 1), DEFAULT_FLOAT("cutoff", 0))),
    ROW("dft", OPAQUE, 2, define_dft, .flags = OP_GIVES_TUPLE,
        .attrs = ATTR_SPECS(DEFAULT_INT("inverse", 0))),
    {0},
};
