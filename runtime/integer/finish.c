/* Turns int32 sums into the result of the integer routine, two vectors of columns at a time. */
#include "runtime/integer/parts.h"

/* Adding this to a small float rounds it, with halves to even, and leaves the integer in the low bits. */
#define REQUANTIZE_ROUNDER 0x1.8p23f

typedef struct Requantizer {
    uvector start;
    vector scale, offset;
} Requantizer;

static inline Requantizer requantizer_at(const IntegerFinish *finish, int64_t column, int64_t count,
                                         const uint32_t *column_sums, int zero)
{
    Requantizer r = {.scale = vector_broadcast(finish->scales ? *finish->scales : finish->scale),
                     .offset = vector_broadcast(-0.0f)};
    if (count <= 0)
        return r;
    if (finish->bias)
        r.start = (uvector)vector_load_up_to((const float *)(const void *)(finish->bias + column), count);
    if (column_sums)
        r.start -= uvector_load(column_sums) * (uint32_t)zero;
    if (finish->scale_step)
        r.scale = vector_load_up_to(finish->scales + column, count);
    if (finish->offsets)
        r.offset = vector_load_up_to(finish->offsets + column, count);
    return r;
}

VECTOR_INLINE vector requantizer_scale(Requantizer r, const uint32_t *sums)
{
    return vector_from_integers((ivector)(uvector_load(sums) + r.start)) * r.scale + r.offset;
}

static void finish_words(const IntegerConvolution *call, Region part, const uint32_t *sums, int64_t width,
                         Requantizer r)
{
    const int64_t step = call->result_step;
    const bool scales = call->finish.output == INTEGER_TO_FLOATS;
    float *result = (float *)call->result + part.row * step + part.column;
    for (int64_t i = 0; i < part.rows; i++, sums += width, result += step)
        vector_store_up_to(result,
                           scales ? requantizer_scale(r, sums) : (vector)(uvector_load(sums) + r.start),
                           part.columns);
}

/* The bounds are whole numbers, so clamping may come before rounding. */
static void finish_bytes(const IntegerConvolution *call, Region part, const uint32_t *sums, int64_t width,
                         Requantizer first, Requantizer second)
{
    const IntegerFinish *finish = &call->finish;
    const vector low = vector_broadcast((float)(finish->low - finish->zero));
    const vector high = vector_broadcast((float)(finish->high - finish->zero));
    const int64_t step = call->result_step, next = part.columns > VECTOR_LANES ? VECTOR_LANES : 0;
    const uint8_t zero = (uint8_t)finish->zero;
    uint8_t *result = (uint8_t *)call->result + part.row * step + part.column;
    for (int64_t i = 0; i < part.rows; i++, sums += width, result += step) {
        const vector a = vector_min(high, vector_max(low, requantizer_scale(first, sums)));
        const vector b = vector_min(high, vector_max(low, requantizer_scale(second, sums + next)));
        const narrow_bytes bytes =
            dot_narrow((uvector)(a + REQUANTIZE_ROUNDER), (uvector)(b + REQUANTIZE_ROUNDER)) + zero;
        if (part.columns >= 2 * VECTOR_LANES) {
            memcpy(result, &bytes, sizeof bytes);
        } else if (part.columns == VECTOR_LANES) {
            memcpy(result, &bytes, VECTOR_LANES);
        } else {
            const narrow_bytes some = bytes;
            memcpy(result, &some, (size_t)part.columns);
        }
    }
}

void integer_finish(const IntegerConvolution *call, Region region, const uint32_t *sums, int64_t width,
                    const uint32_t *column_sums, int zero)
{
    const bool to_bytes = call->finish.output == INTEGER_TO_BYTES;
    for (int64_t j = 0; j < region.columns; j += (to_bytes ? 2 : 1) * VECTOR_LANES) {
        const Region part = {region.row, region.rows, region.column + j, region.columns - j};
        const uint32_t *totals = column_sums ? column_sums + j : NULL;
        const Requantizer first = requantizer_at(&call->finish, part.column, part.columns, totals, zero);
        if (to_bytes)
            finish_bytes(call, part, sums + j, width, first,
                         requantizer_at(&call->finish, part.column + VECTOR_LANES,
                                        part.columns - VECTOR_LANES, totals ? totals + VECTOR_LANES : NULL,
                                        zero));
        else
            finish_words(call, part, sums + j, width, first);
    }
}
