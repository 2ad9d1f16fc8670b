/* Expressions for one element of a tensor. Like indices they are interned, and simplified as they are built.
 *
 * The operands of an operation have one type, or building it fails with a message for the user. Arithmetic on
 * float16 and bfloat16 is done in float32 and rounded back. */
#ifndef IR_SCALAR_H
#define IR_SCALAR_H

#include "ir/index.h"
#include "runtime/operations.h"

typedef struct Stage Stage;

#define OPERATION_CONSTANT(CONSTANT, name, operand_count) OP_##CONSTANT,
typedef enum Operation { ALL_OPERATIONS(OPERATION_CONSTANT) OPERATION_COUNT } Operation;
#undef OPERATION_CONSTANT

typedef struct OperationInfo {
    const char *name;
    int operand_count;
} OperationInfo;

extern const OperationInfo operations[OPERATION_COUNT];

typedef enum ScalarKind {
    SCALAR_CONSTANT,
    SCALAR_INDEX,       /* index, as an int64 */
    SCALAR_LOAD,        /* stage[position] */
    SCALAR_OPERATION,   /* never on the half types */
    SCALAR_CAST,        /* see scalar_cast for the pairs of types that occur */
    SCALAR_REINTERPRET, /* the same bits, in a type of the same size */
    SCALAR_SELECT,      /* operands[0] ? operands[1] : operands[2], where both sides are safe to evaluate */
    SCALAR_GUARD,       /* the same, but only the chosen side may be evaluated */
    SCALAR_REDUCE       /* operation over operands[0], for every value of the axes in position */
} ScalarKind;

struct Scalar {
    /* These fields are its identity. */
    ScalarKind kind;
    DType dtype;
    Operation operation;
    int operand_count;
    const Scalar *operands[3];
    Value constant;
    const Index *index;
    const Stage *stage;
    const Indices *position;

    int id;
    const Variables *variables; /* without the axes that a reduction binds */
    bool reads_data;
    bool reduces; /* whether a reduction occurs in it */
};

typedef LIST(const Scalar *) ScalarList;

const Scalar *scalar_constant(Context *cx, DType dtype, Value value);
/* A number converted to dtype, as by a cast that saturates. */
const Scalar *scalar_number(Context *cx, DType dtype, double number);
const Scalar *scalar_int(Context *cx, DType dtype, int64_t number);
const Scalar *scalar_bool(Context *cx, bool truth);
const Scalar *scalar_index(Context *cx, const Index *index);
/* The position must lie inside the stage whenever the load is evaluated. */
const Scalar *scalar_load(Context *cx, const Stage *stage, Indices position);

const Scalar *scalar_apply(Context *cx, Operation operation, const Scalar *const *operands);
const Scalar *scalar_unary(Context *cx, Operation operation, const Scalar *a);
const Scalar *scalar_binary(Context *cx, Operation operation, const Scalar *a, const Scalar *b);
/* The second operand is a number of a's type. */
const Scalar *scalar_with(Context *cx, Operation operation, const Scalar *a, double number);
const Scalar *scalar_add(Context *cx, const Scalar *a, const Scalar *b);
const Scalar *scalar_sub(Context *cx, const Scalar *a, const Scalar *b);
const Scalar *scalar_mul(Context *cx, const Scalar *a, const Scalar *b);
const Scalar *scalar_div(Context *cx, const Scalar *a, const Scalar *b);
const Scalar *scalar_and(Context *cx, const Scalar *a, const Scalar *b);
const Scalar *scalar_or(Context *cx, const Scalar *a, const Scalar *b);
const Scalar *scalar_not(Context *cx, const Scalar *a);

/* Any pair of types. It is built from: C's conversions from bool and integers to integers, float32 and
 * float64, and between those two; float32 to and from the half types; and float32 or float64 to int32, int64
 * and uint64, which truncate and saturate, with 0 for NaN. A cast to bool is a comparison with 0. */
const Scalar *scalar_cast(Context *cx, DType dtype, const Scalar *a);
const Scalar *scalar_reinterpret(Context *cx, DType dtype, const Scalar *a);
const Scalar *scalar_select(Context *cx, const Scalar *condition, const Scalar *a, const Scalar *b);
const Scalar *scalar_guard(Context *cx, const Scalar *condition, const Scalar *a, const Scalar *b);

/* operation is OP_ADD, OP_MULTIPLY, OP_MINIMUM, OP_MAXIMUM, OP_AND or OP_OR. The axes come from index_axis or
 * shape_axes, and an extent may depend on axes further out. The order of evaluation is unspecified. */
const Scalar *scalar_reduce(Context *cx, Operation operation, Indices axes, const Scalar *body);
/* What a reduction over nothing gives. */
const Scalar *scalar_identity(Context *cx, Operation operation, DType dtype);

/* Conditions on indices. They are constants where bounds decide them. */
const Scalar *index_less(Context *cx, const Index *a, const Index *b);
const Scalar *index_at_most(Context *cx, const Index *a, const Index *b);
const Scalar *index_equal(Context *cx, const Index *a, const Index *b);
/* 0 <= a < extent */
const Scalar *index_within(Context *cx, const Index *a, const Index *extent);
const Index *index_select(Context *cx, const Scalar *condition, const Index *a, const Index *b);

/* Whether it is that constant. A zero's sign counts. */
bool scalar_is(const Scalar *scalar, double number);
bool scalar_is_operation(const Scalar *scalar, Operation operation);
/* Whether it is an int64 that index_of_scalar has no need to saturate. */
bool scalar_is_subscript(const Scalar *scalar);
/* Whether it is an operation that costs as much as many additions. */
bool scalar_is_transcendental(const Scalar *scalar);

#endif
