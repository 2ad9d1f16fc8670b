/* Totals of strips of integers, bool and float64. */
#include "runtime/span/strip/totals.h"

/* A loop of constant length is one that the compiler vectorises. */
enum { STRIP_RUN = 64 };

#define STRIP_TOTAL(begin, take, write, Element, member, join, identity)                   \
    STRIP_TOTAL_ENDS(begin, write, Element, member, identity)                              \
    void take(const StripExtent *extent, StripTotal *total, const Strip *a)                \
    {                                                                                      \
        for (int64_t i = 0; i < extent->rows; i++) {                                       \
            const Element *row = (const Element *)a->address + i * a->row_step;            \
            Element result = total->started ? (Element)total->rows[i].member : (identity); \
            int64_t j = 0;                                                                 \
            for (; a->lane_step && j + STRIP_RUN <= extent->lanes; j += STRIP_RUN)         \
                for (int k = 0; k < STRIP_RUN; k++)                                        \
                    result = join(result, row[j + k]);                                     \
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
