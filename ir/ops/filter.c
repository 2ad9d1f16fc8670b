/* Interpolation filters. */
#include "ir/ops/filter.h"

FilterKind attr_filter_kind(Context *cx, const Call *call)
{
    enum { SPELLINGS = 3 };
    int choice = attr_choice(
        cx, call, "method", CHOICES("nearest_neighbor", "linear", "cubic", "nearest", "bilinear", "bicubic"));
    return (FilterKind)(choice % SPELLINGS);
}

DType filter_dtype(DType dtype)
{
    return dtype == DTYPE_FLOAT64 ? DTYPE_FLOAT64 : DTYPE_FLOAT32;
}

/* The coefficients run from that of x^3 down. */
static const Scalar *cubic(Context *cx, const Scalar *x, const double coefficients[4])
{
    const Scalar *sum = scalar_number(cx, x->dtype, coefficients[0]);
    for (int i = 1; i < 4; i++)
        sum = scalar_with(cx, OP_ADD, scalar_mul(cx, sum, x), coefficients[i]);
    return sum;
}

const Scalar *filter_weight(Context *cx, Filter filter, const Scalar *distance)
{
    const Scalar *x = scalar_unary(cx, OP_ABS, distance);
    const Scalar *one = scalar_int(cx, x->dtype, 1);
    if (filter.kind == FILTER_NEAREST)
        return one;
    if (filter.kind == FILTER_LINEAR)
        return scalar_with(cx, OP_MAXIMUM, scalar_sub(cx, one, x), 0);
    /* Keys' kernel. Its outer piece is written in x - 1, so that it is exactly 0 at both ends. */
    double alpha = filter.cubic_alpha;
    const Scalar *inner = cubic(cx, x, (const double[]){alpha + 2, -(alpha + 3), 0, 1});
    const Scalar *beyond = scalar_binary(cx, OP_MINIMUM, scalar_sub(cx, x, one), one);
    const Scalar *outer = cubic(cx, beyond, (const double[]){alpha, -2 * alpha, alpha, 0});
    return scalar_select(cx, scalar_binary(cx, OP_LESS, x, one), inner, outer);
}

const Scalar *filter_tap(Context *cx, const Scalar *coordinate, const Index *radius, const Index *tap)
{
    const Index *offset = index_add_int(cx, index_sub(cx, tap, radius), 1);
    return scalar_add(cx, scalar_unary(cx, OP_FLOOR, coordinate),
                      scalar_of_size(cx, coordinate->dtype, offset));
}

const Scalar *coordinate_is_inside(Context *cx, const Scalar *coordinate, const Index *size)
{
    const Scalar *first = scalar_int(cx, coordinate->dtype, 0);
    const Scalar *last = scalar_of_size(cx, coordinate->dtype, index_add_int(cx, size, -1));
    return scalar_and(cx, scalar_binary(cx, OP_LESS_EQUAL, first, coordinate),
                      scalar_binary(cx, OP_LESS_EQUAL, coordinate, last));
}

const Scalar *coordinate_subscript(Context *cx, const Scalar *coordinate, const Index *size)
{
    return scalar_clamp(cx, scalar_cast(cx, DTYPE_INT64, coordinate), scalar_int(cx, DTYPE_INT64, 0),
                        scalar_index(cx, index_add_int(cx, size, -1)));
}
