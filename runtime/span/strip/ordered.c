/* Scatters and scans of strips: stores that take effect one element after another. */
#include "runtime/scalar.h"
#include "runtime/span/strip/layout.h"

enum { STRIP_ABREAST = 8 };

/* to[j] = join(earlier[j], from[j]), where no run of STRIP_ABREAST elements depends on itself. */
#define STRIP_JOIN_ABREAST(Element, join, to, earlier, from, lanes)                                 \
    do {                                                                                            \
        int64_t j = 0;                                                                              \
        for (; j + STRIP_ABREAST <= (lanes); j += STRIP_ABREAST) {                                  \
            Element joined[STRIP_ABREAST];                                                          \
            _Pragma("GCC unroll 8") for (int k = 0; k < STRIP_ABREAST; k++) joined[k] =             \
                join((earlier)[j + k], (from)[j + k]);                                              \
            _Pragma("GCC unroll 8") for (int k = 0; k < STRIP_ABREAST; k++)(to)[j + k] = joined[k]; \
        }                                                                                           \
        for (; j < (lanes); j++)                                                                    \
            (to)[j] = join((earlier)[j], (from)[j]);                                                \
    } while (0)

#define STRIP_SCATTER(function, Element, join)                                                   \
    void function(const StripExtent *extent, void *address, int64_t row_step, int64_t lane_step, \
                  const Strip *offsets, int by_rows, const Strip *a)                             \
    {                                                                                            \
        const int64_t rows = extent->rows, lanes = extent->lanes;                                \
        const Strip places = *offsets, values = *a;                                              \
        for (int64_t i = 0; i < rows; i++) {                                                     \
            Element *row = (Element *)address + i * row_step;                                    \
            const int64_t *offset = (const int64_t *)places.address + i * places.row_step;       \
            const Element *from = (const Element *)values.address + i * values.row_step;         \
            if (by_rows && lane_step == 1 && values.lane_step == 1) {                            \
                row += *offset;                                                                  \
                STRIP_JOIN_ABREAST(Element, join, row, row, from, lanes);                        \
                continue;                                                                        \
            }                                                                                    \
            for (int64_t j = 0; j < lanes; j++) {                                                \
                Element *to = row + (j * lane_step + offset[j * places.lane_step]);              \
                *to = join(*to, from[j * values.lane_step]);                                     \
            }                                                                                    \
        }                                                                                        \
    }

#define STRIP_SCAN(function, Element, join)                                                                \
    void function(const StripExtent *extent, void *address, int64_t row_step, int64_t gap, const Strip *a) \
    {                                                                                                      \
        const int64_t rows = extent->rows, lanes = extent->lanes;                                          \
        const Strip values = *a;                                                                           \
        for (int64_t i = 0; i < rows; i++) {                                                               \
            Element *row = (Element *)address + i * row_step;                                              \
            const Element *from = (const Element *)values.address + i * values.row_step;                   \
            if (gap == 1) {                                                                                \
                Element so_far = row[-1];                                                                  \
                for (int64_t j = 0; j < lanes; j++)                                                        \
                    row[j] = so_far = join(so_far, from[j * values.lane_step]);                            \
            } else if (gap >= STRIP_ABREAST && values.lane_step == 1) {                                    \
                STRIP_JOIN_ABREAST(Element, join, row, row - gap, from, lanes);                            \
            } else {                                                                                       \
                for (int64_t j = 0; j < lanes; j++)                                                        \
                    row[j] = join(row[j - gap], from[j * values.lane_step]);                               \
            }                                                                                              \
        }                                                                                                  \
    }

#define STRIP_LATER(earlier, later) (later)
#define STRIP_OVERWRITE(T) STRIP_SCATTER(span_scatter_##T, element_##T, STRIP_LATER)
#define STRIP_ORDERED(name, T, identity)                              \
    STRIP_SCATTER(span_scatter_##name##_##T, element_##T, name##_##T) \
    STRIP_SCAN(span_scan_##name##_##T, element_##T, name##_##T)

ELEMENT_TYPES(STRIP_OVERWRITE)
EVERY_TOTAL(STRIP_ORDERED)
