/* Totals of float32 strips. Each strip is reduced in float32 and joins its total in float64, so that sums of
 * any length stay accurate. */
#include "runtime/math/basic.h"
#include "runtime/span/strip/totals.h"

typedef enum StripFold { STRIP_SUM, STRIP_PRODUCT, STRIP_LEAST, STRIP_GREATEST } StripFold;

VECTOR_INLINE vector strip_fold(StripFold fold, vector a, vector b)
{
    return fold == STRIP_SUM       ? a + b
           : fold == STRIP_PRODUCT ? a * b
           : fold == STRIP_LEAST   ? vector_min(a, b)
                                   : vector_max(a, b);
}

VECTOR_INLINE float strip_fold_row(StripFold fold, const float *row, int64_t lanes, float identity)
{
    vector result = vector_broadcast(identity);
    vector_mask unordered = {0};
    int64_t j = 0;
    for (; j + 4 * VECTOR_LANES <= lanes; j += 4 * VECTOR_LANES) {
        vector a = vector_load(row + j), b = vector_load(row + j + VECTOR_LANES);
        vector c = vector_load(row + j + 2 * VECTOR_LANES), d = vector_load(row + j + 3 * VECTOR_LANES);
        vector ab = strip_fold(fold, a, b), cd = strip_fold(fold, c, d);
        unordered |= vector_unordered(a, b) | vector_unordered(c, d);
        result = strip_fold(fold, result, strip_fold(fold, ab, cd));
    }
    for (; j < lanes; j += VECTOR_LANES) {
        vector a = vector_load_up_to(row + j, lanes - j);
        if (lanes - j < VECTOR_LANES)
            a = vector_select(vector_mask_first((int)(lanes - j)), a, vector_broadcast(identity));
        unordered |= vector_is_nan(a);
        result = strip_fold(fold, result, a);
    }
    if (fold == STRIP_SUM || fold == STRIP_PRODUCT)
        return fold == STRIP_SUM ? vector_reduce_add(result) : vector_reduce_multiply(result);
    if (vector_any(unordered))
        return NAN;
    return fold == STRIP_LEAST ? vector_reduce_min(result) : vector_reduce_max(result);
}

VECTOR_INLINE void strip_take(StripFold fold, const StripExtent *extent, StripTotal *total, const Strip *a,
                              float identity, double (*join)(double, double))
{
    float spread[STRIP_CAPACITY];
    const int64_t rows = extent->rows, lanes = extent->lanes, started = total->started;
    StripPlace place = strip_place(a);
    if (!place.lane_step) {
        StripPlace narrow = place, wide = {spread, lanes, 1};
        strip_move(extent, &wide, &narrow, sizeof(float));
        place = wide;
    }
    for (int64_t i = 0; i < rows; i++) {
        double part =
            strip_fold_row(fold, (const float *)place.address + i * place.row_step, lanes, identity);
        total->rows[i].real = started ? join(total->rows[i].real, part) : part;
    }
    total->started = 1;
}

#define STRIP_FLOAT_TOTAL(name, fold, identity)                                                 \
    STRIP_TOTAL_ENDS(total_##name##_begin_f32, total_##name##_store_f32, float, real, identity) \
    void total_##name##_f32(const StripExtent *extent, StripTotal *total, const Strip *a)       \
    {                                                                                           \
        strip_take(fold, extent, total, a, identity, name##_f64);                               \
    }

STRIP_FLOAT_TOTAL(add, STRIP_SUM, 0)
STRIP_FLOAT_TOTAL(multiply, STRIP_PRODUCT, 1)
STRIP_FLOAT_TOTAL(minimum, STRIP_LEAST, INFINITY)
STRIP_FLOAT_TOTAL(maximum, STRIP_GREATEST, -INFINITY)

void total_add_long_f32(const StripExtent *extent, StripTotal *total, const Strip *a)
{
    total_add_f32(extent, total, a);
}
