/* Totals of strips of integers, bool and float64. */
#include "runtime/span/strip/totals.h"

/* A loop of constant length is one that the compiler vectorises. */
enum { STRIP_RUN = 64, STRIP_PARTS = 16 };

#define STRIP_FOLD_integer(join, identity)                 \
    for (; j + STRIP_RUN <= extent->lanes; j += STRIP_RUN) \
        for (int k = 0; k < STRIP_RUN; k++)                \
            result = join(result, row[j + k]);

/* It may not reorder real numbers, so their partial results are spelled out. */
#define STRIP_FOLD_real(join, identity)                                                                      \
    double parts[STRIP_PARTS];                                                                               \
    for (int k = 0; k < STRIP_PARTS; k++)                                                                    \
        parts[k] = (identity);                                                                               \
    for (; j + STRIP_PARTS <= extent->lanes; j += STRIP_PARTS)                                               \
        _Pragma("GCC unroll 4") for (int k = 0; k < STRIP_PARTS; k++) parts[k] = join(parts[k], row[j + k]); \
    for (int k = 0; k < STRIP_PARTS / 4; k++)                                                                \
        result = join(result, join(join(parts[k], parts[k + 4]), join(parts[k + 8], parts[k + 12])));

#define STRIP_TOTAL(begin, take, write, Element, member, join, identity)                   \
    STRIP_TOTAL_ENDS(begin, write, Element, member, identity)                              \
    void take(const StripExtent *extent, StripTotal *total, const Strip *a)                \
    {                                                                                      \
        for (int64_t i = 0; i < extent->rows; i++) {                                       \
            const Element *row = (const Element *)a->address + i * a->row_step;            \
            Element result = total->started ? (Element)total->rows[i].member : (identity); \
            int64_t j = 0;                                                                 \
            if (a->lane_step && extent->lanes >= STRIP_PARTS) {                            \
                STRIP_FOLD_##member(join, identity)                                        \
            }                                                                              \
            for (; j < extent->lanes; j++)                                                 \
                result = join(result, row[j * a->lane_step]);                              \
            total->rows[i].member = result;                                                \
        }                                                                                  \
        total->started = 1;                                                                \
    }

#define STRIP_INTEGER_TOTAL(name, T, identity)                                                       \
    STRIP_TOTAL(total_##name##_begin_##T, total_##name##_##T, total_##name##_store_##T, element_##T, \
                integer, name##_##T, identity)
#define STRIP_DOUBLE_TOTAL(name, T, identity)                                                         \
    STRIP_TOTAL(total_##name##_begin_##T, total_##name##_##T, total_##name##_store_##T, double, real, \
                name##_##T, identity)

INTEGER_TOTALS(STRIP_INTEGER_TOTAL)
FLOAT_TOTALS(STRIP_DOUBLE_TOTAL, f64)
