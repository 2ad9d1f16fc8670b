/* The element operations on Values: a switch for each type over the functions of runtime/scalar.h. */
#include "ir/arithmetic.h"

#include "runtime/scalar.h"

#define DTYPE_OF_bool DTYPE_BOOL
#define DTYPE_OF_i8 DTYPE_INT8
#define DTYPE_OF_i16 DTYPE_INT16
#define DTYPE_OF_i32 DTYPE_INT32
#define DTYPE_OF_i64 DTYPE_INT64
#define DTYPE_OF_u8 DTYPE_UINT8
#define DTYPE_OF_u16 DTYPE_UINT16
#define DTYPE_OF_u32 DTYPE_UINT32
#define DTYPE_OF_u64 DTYPE_UINT64
#define DTYPE_OF_f16 DTYPE_FLOAT16
#define DTYPE_OF_bf16 DTYPE_BFLOAT16
#define DTYPE_OF_f32 DTYPE_FLOAT32
#define DTYPE_OF_f64 DTYPE_FLOAT64

/* get_T takes an element out of a Value, and put_T makes a Value of one. */
#define DEFINE_ACCESS(get, put, Type, read, member, written) \
    static inline Type get(Value value)                      \
    {                                                        \
        return (Type)(read);                                 \
    }                                                        \
    static inline Value put(Type element)                    \
    {                                                        \
        return (Value){.member = (written)};                 \
    }
#define INTEGER_ACCESS(T) \
    DEFINE_ACCESS(get_##T, put_##T, element_##T, value.integer, integer, (int64_t)element)

INTEGER_ACCESS(bool)
INTEGER_TYPES(INTEGER_ACCESS)
DEFINE_ACCESS(get_f32, put_f32, float, value.real, real, element)
DEFINE_ACCESS(get_f64, put_f64, double, value.real, real, element)
DEFINE_ACCESS(get_f16, put_f16, uint16_t, f32_to_f16((float)value.real), real, f16_to_f32(element))
DEFINE_ACCESS(get_bf16, put_bf16, uint16_t, f32_to_bf16((float)value.real), real, bf16_to_f32(element))

#define LABEL(CONSTANT, name, operand_count) case OP_##CONSTANT:

bool operation_compares(Operation operation)
{
    switch (operation) {
        COMPARISONS(LABEL)
        return true;
    default:
        return false;
    }
}

bool operation_accepts(Operation operation, DType dtype)
{
    switch (operation) {
        FLOAT_OPERATIONS(LABEL)
        return dtypes[dtype].is_float;
        NUMBER_OPERATIONS(LABEL)
        return dtype != DTYPE_BOOL;
        BIT_OPERATIONS(LABEL)
        return !dtypes[dtype].is_float;
        SHIFT_OPERATIONS(LABEL)
        return dtype != DTYPE_BOOL && !dtypes[dtype].is_float;
    default:
        return true;
    }
}

/* The lists of operations pass no type, so each use of APPLY is preceded by a definition of TYPED, which adds
 * the type's suffix to a name. */
#define OPERANDS_1 TYPED(get)(operands[0][i])
#define OPERANDS_2 OPERANDS_1, TYPED(get)(operands[1][i])
#define OPERANDS_3 OPERANDS_2, TYPED(get)(operands[2][i])
#define EACH(value)                 \
    for (int i = 0; i < count; i++) \
        result[i] = (value);        \
    return;
#define COMPUTE(CONSTANT, name, arity) \
    case OP_##CONSTANT:                \
        EACH(TYPED(put)(TYPED(name)(OPERANDS_##arity)))
#define COMPARE(CONSTANT, name, arity) \
    case OP_##CONSTANT:                \
        EACH(put_bool(TYPED(name)(OPERANDS_##arity)))
#define ON_INTEGERS(X) NUMBER_OPERATIONS(X) BIT_OPERATIONS(X) SHIFT_OPERATIONS(X)
#define ON_FLOATS(X) FLOAT_OPERATIONS(X) NUMBER_OPERATIONS(X)
#define APPLY(OPERATIONS)                                                                                 \
    static void TYPED(apply)(Operation operation, const Value *const *operands, Value *result, int count) \
    {                                                                                                     \
        switch (operation) {                                                                              \
            OPERATIONS(COMPUTE) COMPARISONS(COMPARE) default : return;                                    \
        }                                                                                                 \
    }

#define TYPED(name) name##_bool
APPLY(BIT_OPERATIONS)
#undef TYPED
#define TYPED(name) name##_i8
APPLY(ON_INTEGERS)
#undef TYPED
#define TYPED(name) name##_i16
APPLY(ON_INTEGERS)
#undef TYPED
#define TYPED(name) name##_i32
APPLY(ON_INTEGERS)
#undef TYPED
#define TYPED(name) name##_i64
APPLY(ON_INTEGERS)
#undef TYPED
#define TYPED(name) name##_u8
APPLY(ON_INTEGERS)
#undef TYPED
#define TYPED(name) name##_u16
APPLY(ON_INTEGERS)
#undef TYPED
#define TYPED(name) name##_u32
APPLY(ON_INTEGERS)
#undef TYPED
#define TYPED(name) name##_u64
APPLY(ON_INTEGERS)
#undef TYPED
#define TYPED(name) name##_f32
APPLY(ON_FLOATS)
#undef TYPED
#define TYPED(name) name##_f64
APPLY(ON_FLOATS)
#undef TYPED

void values_apply(Operation operation, DType dtype, const Value *const *operands, Value *result, int count)
{
#define APPLY_ROW(T) [DTYPE_OF_##T] = apply_##T,
    static void (*const appliers[DTYPE_COUNT])(Operation, const Value *const *, Value *,
                                               int) = {APPLY_ROW(bool) NUMBER_TYPES(APPLY_ROW)};
    appliers[dtype](operation, operands, result, count);
}

#define PAIR(from, to) ((from)*DTYPE_COUNT + (to))
#define CAST(F, T)                         \
    case PAIR(DTYPE_OF_##F, DTYPE_OF_##T): \
        EACH(put_##T(F##_to_##T(get_##F(operand[i]))))
#define CASTS_TO(T) INTEGER_CASTS_TO(CAST, T)
#define REINTERPRET(F, T)                  \
    case PAIR(DTYPE_OF_##F, DTYPE_OF_##T): \
        return put_##T(F##_as_##T(get_##F(value)));

void values_cast(DType to, DType from, const Value *operand, Value *result, int count)
{
    switch (PAIR(from, to)) {
        NUMBER_TYPES(CASTS_TO)
        FLOAT_CASTS(CAST)
    default:
        EACH(operand[i])
    }
}

Value value_reinterpret(DType to, DType from, Value value)
{
    switch (PAIR(from, to)) {
        REINTERPRETATIONS(REINTERPRET)
        REINTERPRET(i8, bool)
        REINTERPRET(u8, bool)
    default:
        return value;
    }
}
