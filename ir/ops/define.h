/* What the definitions of several operator families share: checks of operands, attribute forms and stages. */
#ifndef IR_OPS_DEFINE_H
#define IR_OPS_DEFINE_H

#include "ir/op.h"

/* The most that a stride, a window, a block or a number of groups may be, so that their products fit. */
enum { FACTOR_LIMIT = 1 << 24 };

/* Bit i stands for axis i. */
typedef unsigned AxisSet;

typedef struct AxisList {
    int count;
    int at[RANK_LIMIT];
} AxisList;

static inline bool axis_set_has(AxisSet set, int axis)
{
    return (set >> axis & 1U) != 0;
}

static inline AxisSet axis_set_of(int axis)
{
    return 1U << axis;
}

/* Axes [first, end). */
static inline AxisSet axis_set_range(int first, int end)
{
    return axis_set_of(end) - axis_set_of(first);
}

AxisSet axis_set_of_list(AxisList axes);

/* Each of these fails unless the operand is as its name says. */
void require_float(Context *cx, const Call *call, const Stage *operand);
void require_integer(Context *cx, const Call *call, const Stage *operand);
void require_number(Context *cx, const Call *call, const Stage *operand);
void require_dtype(Context *cx, const Call *call, const Stage *operand, DType dtype);
void require_least_rank(Context *cx, const Call *call, const Stage *operand, int rank);
void require_some_inputs(Context *cx, const Call *call);
/* Requires two shapes to be equal, and returns the simpler sizes. */
Shape call_same_shape(Context *cx, Call *call, Shape a, Shape b, const char *what);
/* Requires that `from` broadcasts to exactly `to`. */
void require_broadcasts_to(Context *cx, Call *call, Shape from, Shape to);
/* Requires an axis to have elements, unless nothing is read from it because `readers` has none either. */
void require_readable(Context *cx, Call *call, const Index *size, Shape readers);

/* size / divisor, which is required to be exact. */
const Index *call_divide_size(Context *cx, Call *call, const Index *size, int64_t divisor);
/* The one element of an operand. */
const Scalar *call_single(Context *cx, Call *call, const Stage *operand);
/* The element at the position of a map of a vector that lies along its axis, and has the first input's type.
 */
const Scalar *call_load_along(Context *cx, Call *call, const Stage *vector, const Stage *map, int axis);
/* The first input and the axis that the attribute `axis` names. If it is None, the input is flattened. */
const Stage *call_input_on_axis(Context *cx, const Call *call, int *axis);
/* Ends a map and makes it the next output. */
void call_output_map(Context *cx, Call *call, Stage *map, const Scalar *value);
/* The first result of another operator on these inputs. It shares the call's attributes and checks. */
const Stage *call_delegate(Context *cx, Call *call, const char *op, const Stage *const *inputs, int count);

/* Distinct axes, in the order given. */
AxisList attr_axes(Context *cx, const Call *call, const char *name, int rank);
/* One number, which may depend on sizes or data. */
const Scalar *attr_scalar(Context *cx, const Call *call, const char *name, DType dtype);
int64_t attr_int_within(Context *cx, const Call *call, const char *name, int64_t low, int64_t high);
/* count numbers from 1 to FACTOR_LIMIT. A lone number stands for all of them. */
IntList attr_factors(Context *cx, const Call *call, const char *name, int count);
/* Sizes that may be negative, each required to lie within ELEMENT_LIMIT of zero. */
IndexList attr_offsets(Context *cx, Call *call, const char *name);

/* float32 for the half types, which no sum is kept in. */
DType dtype_widened(DType dtype);
/* On bool, sums and maxima are disjunctions, and products and minima are conjunctions. */
Operation operation_for(DType dtype, Operation operation);
const Scalar *scalar_of_size(Context *cx, DType dtype, const Index *size);
/* max(min(a, high), low) */
const Scalar *scalar_clamp(Context *cx, const Scalar *a, const Scalar *low, const Scalar *high);
/* A subscript forced into [0, size), where size is not 0. */
const Index *index_confine(Context *cx, const Index *subscript, const Index *size);
/* A negative subscript counts from the end. */
const Index *index_from_end(Context *cx, const Index *subscript, const Index *size);
Indices indices_with(Indices indices, int axis, const Index *index);

const Stage *stage_flatten(Context *cx, const Stage *source);
const Stage *stage_broadcast(Context *cx, const Stage *source, Shape shape);
const Stage *stage_swap_last_axes(Context *cx, const Stage *source);
/* An operation on the elements of two stages, of which b broadcasts to a. */
const Stage *stage_combine(Context *cx, Operation operation, const Stage *a, const Stage *b);
/* The part of a stage that starts at `first` along an axis. */
const Stage *stage_narrow(Context *cx, const Stage *source, int axis, const Index *first, const Index *size);

#endif
