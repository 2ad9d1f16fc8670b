/* Interval arithmetic, in which INT64_MIN as a low bound and INT64_MAX as a high one mean that there is none.
 */
#ifndef IR_RANGE_H
#define IR_RANGE_H

#include <stdint.h>

typedef struct Range {
    int64_t low, high;
} Range;

#define RANGE_OF(expression) ((Range){(expression)->low, (expression)->high})
#define WHOLE_RANGE ((Range){INT64_MIN, INT64_MAX})

static inline int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t saturate(__int128 wide)
{
    return wide < INT64_MIN ? INT64_MIN : wide > INT64_MAX ? INT64_MAX : (int64_t)wide;
}

static inline Range range_add(Range a, Range b)
{
    return (Range){a.low == INT64_MIN || b.low == INT64_MIN ? INT64_MIN : saturate((__int128)a.low + b.low),
                   a.high == INT64_MAX || b.high == INT64_MAX ? INT64_MAX
                                                              : saturate((__int128)a.high + b.high)};
}

static inline Range range_join(Range a, Range b)
{
    return (Range){lesser(a.low, b.low), greater(a.high, b.high)};
}

static inline Range range_scale(Range a, int64_t factor)
{
    /* A missing bound is moved out by one, so that it is still missing once negated. */
    int64_t x = saturate(((__int128)a.low - (a.low == INT64_MIN)) * factor);
    int64_t y = saturate(((__int128)a.high + (a.high == INT64_MAX)) * factor);
    return (Range){lesser(x, y), greater(x, y)};
}

static inline Range range_multiply(Range a, Range b)
{
    Range low = range_scale(a, b.low);
    return range_join(low, b.high == INT64_MAX && a.low < 0 ? WHOLE_RANGE : range_scale(a, b.high));
}

#endif
