/* Winograd's transforms. Each is written once for any size, and its coefficients fold to constants. */
#include "runtime/routine/transforms.h"

enum { PAIR_LIMIT = (WINOGRAD_POINT_LIMIT - 1) / 2, NO_PAIR = -1 };

/* Points that lie evenly about 1 on a logarithmic scale lose the least precision. */
VECTOR_INLINE double pair_point(int points, int pair)
{
    if (points <= 4)
        return 1;
    if (points <= 6)
        return pair ? 1.5 : 0.625;
    return pair == 0 ? 1 : pair == 1 ? 0.5 : 2;
}

VECTOR_INLINE int pair_count(int points)
{
    return (points - 1) / 2;
}

VECTOR_INLINE double pair_power(int points, int pair, int exponent)
{
    double power = 1;
    VECTOR_UNROLL
    for (int i = 0; i < WINOGRAD_POINT_LIMIT; i++)
        power *= i < exponent ? pair_point(points, pair) : 1;
    return power;
}

VECTOR_INLINE vector add_scaled(vector sum, double factor, vector a)
{
    return factor == 1 ? sum + a : vector_fma(vector_broadcast((float)factor), a, sum);
}

/* The product of (u - x * x) over the pairs but one, times a scale, with terms[2 * k] in place of u^k. */
VECTOR_INLINE vector apply_roots(int points, int omitted, double scale, const vector *terms)
{
    double factors[PAIR_LIMIT + 1] = {scale, 0, 0, 0};
    VECTOR_UNROLL
    for (int pair = 0; pair < pair_count(points); pair++) {
        VECTOR_UNROLL
        for (int k = PAIR_LIMIT; k >= 0; k--)
            if (pair != omitted)
                factors[k] = (k ? factors[k - 1] : 0) - pair_power(points, pair, 2) * factors[k];
    }
    const int degree = pair_count(points) - (omitted != NO_PAIR);
    vector sum = terms[2 * degree] * (float)factors[degree];
    VECTOR_UNROLL
    for (int k = 0; k < PAIR_LIMIT; k++)
        if (k < degree)
            sum = add_scaled(sum, factors[k], terms[2 * k]);
    return sum;
}

VECTOR_INLINE double roots_at(int points, int omitted, double u)
{
    double product = 1;
    VECTOR_UNROLL
    for (int pair = 0; pair < pair_count(points); pair++)
        product *= pair == omitted ? 1 : u - pair_power(points, pair, 2);
    return product;
}

/* The row for a point holds the coefficients of its Lagrange polynomial. */
VECTOR_INLINE void inputs_vector(int points, const float *from, int64_t from_step, Interval present,
                                 float *to, int64_t to_step, int64_t count)
{
    vector inputs[WINOGRAD_POINT_LIMIT];
    VECTOR_UNROLL
    for (int i = 0; i < points; i++)
        inputs[i] = i >= present.begin && i < present.end ? vector_load_up_to(from + i * from_step, count)
                                                          : vector_zero();
    vector_store(to, apply_roots(points, NO_PAIR, 1 / roots_at(points, NO_PAIR, 0), inputs));
    VECTOR_UNROLL
    for (int pair = 0; pair < pair_count(points); pair++) {
        const double x = pair_point(points, pair), scale = 1 / (2 * x * x * roots_at(points, pair, x * x));
        const vector even = apply_roots(points, pair, scale, inputs + 2);
        const vector odd = apply_roots(points, pair, scale * x, inputs + 1);
        vector_store(to + (2 * pair + 1) * to_step, even + odd);
        vector_store(to + (2 * pair + 2) * to_step, even - odd);
    }
    if (points % 2 == 0)
        vector_store(to + (points - 1) * to_step, apply_roots(points, NO_PAIR, 1, inputs + 1));
}

VECTOR_INLINE void inputs_lines(int points, const float *from, int64_t line_step, int64_t point_step,
                                Interval present, Lattice to, int64_t lines, int64_t channels)
{
    const int64_t whole = channels & -VECTOR_LANES;
    const bool inside = present.begin == 0 && present.end == points;
    for (; lines > 0; lines--, from += line_step, to.at += to.line_step) {
        for (int64_t c = 0; inside && c < whole; c += VECTOR_LANES)
            inputs_vector(points, from + c, point_step, (Interval){0, points}, to.at + c, to.point_step,
                          VECTOR_LANES);
        for (int64_t c = 0; !inside && c < whole; c += VECTOR_LANES)
            inputs_vector(points, from + c, point_step, present, to.at + c, to.point_step, VECTOR_LANES);
        if (whole < channels)
            inputs_vector(points, from + whole, point_step, present, to.at + whole, to.point_step,
                          channels & (VECTOR_LANES - 1));
    }
}

void transform_inputs(int points, const float *from, int64_t line_step, int64_t point_step, Interval present,
                      Lattice to, int64_t lines, int64_t channels)
{
#define INPUTS_CASE(n) \
    if (points == n)   \
        inputs_lines(n, from, line_step, point_step, present, to, lines, channels);
    WINOGRAD_SIZES(INPUTS_CASE)
}

/* The rows of a filter that make one row of its transform, and the point at which they are summed. */
typedef struct FilterRows {
    const float *at;
    int count;
    float point;
} FilterRows;

VECTOR_INLINE vector weights_column(const float *from, int64_t step, int rows, vector point)
{
    if (!rows)
        return vector_zero();
    vector sum = vector_load(from + (rows - 1) * step);
    for (int row = rows - 2; row >= 0; row--)
        sum = vector_fma(sum, point, vector_load(from + row * step));
    return sum;
}

VECTOR_INLINE void weights_runs(int points, int taps, int present, int rows, FilterRows source,
                                const FilterTaps *filter, float *to, int64_t to_step)
{
    const vector point = vector_broadcast(source.point);
    const int64_t count = filter->count, tap_step = filter->steps[0], row_step = filter->steps[1];
    for (int64_t i = 0; i < count; i += VECTOR_LANES) {
        vector even[PAIR_LIMIT], odd[PAIR_LIMIT];
        vector tap = weights_column(source.at + i, row_step, rows, point);
        vector_store(to + i, tap);
        VECTOR_UNROLL
        for (int pair = 0; pair < pair_count(points); pair++) {
            even[pair] = tap;
            odd[pair] = vector_zero();
        }
        VECTOR_UNROLL
        for (int t = 1; t < points - 1; t++) {
            if (t >= present)
                break;
            tap = weights_column(source.at + i + t * tap_step, row_step, rows, point);
            VECTOR_UNROLL
            for (int pair = 0; pair < pair_count(points); pair++) {
                if (t == 1)
                    odd[pair] = tap;
                else if (t % 2)
                    odd[pair] = add_scaled(odd[pair], pair_power(points, pair, t - 1), tap);
                else
                    even[pair] = add_scaled(even[pair], pair_power(points, pair, t), tap);
            }
        }
        VECTOR_UNROLL
        for (int pair = 0; pair < pair_count(points); pair++) {
            const double x = pair_point(points, pair);
            vector_store(to + i + (2 * pair + 1) * to_step, add_scaled(even[pair], x, odd[pair]));
            vector_store(to + i + (2 * pair + 2) * to_step, add_scaled(even[pair], -x, odd[pair]));
        }
        if (points % 2 == 0)
            vector_store(to + i + (points - 1) * to_step, present == taps ? tap : vector_zero());
    }
}

/* Square filters of 3 and 5 taps get unrolled copies. */
VECTOR_INLINE void weights_row(int points, FilterRows rows, const FilterTaps *filter, float *to, int64_t step)
{
    const int taps = filter->taps[0], whole = filter->present[0] == taps ? taps : 0;
    if (points > 3 && whole == 3 && rows.count == 3)
        weights_runs(points, 3, 3, 3, rows, filter, to, step);
    else if (points > 3 && whole == 3 && rows.count == 1)
        weights_runs(points, 3, 3, 1, rows, filter, to, step);
    else if (points > 5 && whole == 5 && rows.count == 5)
        weights_runs(points, 5, 5, 5, rows, filter, to, step);
    else
        weights_runs(points, taps, filter->present[0], rows.count, rows, filter, to, step);
}

void transform_weights(const int points[2], int row, const FilterTaps *filter, float *to, int64_t point_step)
{
    FilterRows rows = {filter->at, 1, 0};
    if (row > 2 * pair_count(points[1])) {
        rows.count = filter->present[1] == filter->taps[1];
        rows.at += (filter->present[1] - 1) * filter->steps[1];
    } else if (row > 0) {
        rows.count = filter->present[1];
        rows.point = (float)pair_point(points[1], (row - 1) / 2) * (row % 2 ? 1.0f : -1.0f);
    }
#define WEIGHTS_CASE(n) \
    if (points[0] == n) \
        weights_row(n, rows, filter, to, point_step);
    WINOGRAD_SIZES(WEIGHTS_CASE)
}

/* Sums at the points, with each pair replaced by its sum and its difference. */
VECTOR_INLINE void sums_load(int points, const float *from, int64_t step, vector *sums)
{
    VECTOR_UNROLL
    for (int i = 0; i < points; i++)
        sums[i] = vector_load(from + i * step);
    VECTOR_UNROLL
    for (int pair = 0; pair < pair_count(points); pair++) {
        const vector plus = sums[2 * pair + 1], minus = sums[2 * pair + 2];
        sums[2 * pair + 1] = plus + minus;
        sums[2 * pair + 2] = plus - minus;
    }
}

VECTOR_INLINE vector sums_output(int points, int outputs, int output, const vector *sums)
{
    vector sum = output ? sums[1 + output % 2] * (float)pair_power(points, 0, output) : sums[0];
    VECTOR_UNROLL
    for (int pair = output > 0; pair < pair_count(points); pair++)
        sum = add_scaled(sum, pair_power(points, pair, output), sums[2 * pair + 1 + output % 2]);
    return points % 2 == 0 && output == outputs - 1 ? sum + sums[points - 1] : sum;
}

VECTOR_INLINE void sums_lines(int points, int outputs, int wanted, Lattice at, int64_t lines,
                              int64_t channels)
{
    for (; lines > 0; lines--, at.at += at.line_step) {
        for (int64_t c = 0; c < channels; c += VECTOR_LANES) {
            vector sums[WINOGRAD_POINT_LIMIT];
            sums_load(points, at.at + c, at.point_step, sums);
            VECTOR_UNROLL
            for (int i = 0; i < points - 1; i++)
                if (i < wanted)
                    vector_store(at.at + c + i * at.point_step, sums_output(points, outputs, i, sums));
        }
    }
}

void transform_sums(int points, int outputs, int wanted, Lattice sums, int64_t lines, int64_t channels)
{
#define SUMS_CASE(n) \
    if (points == n) \
        sums_lines(n, outputs, wanted, sums, lines, channels);
    WINOGRAD_SIZES(SUMS_CASE)
}

/* One vector of channels. Returns the total of its outputs, which is finite only if each of them is. */
VECTOR_INLINE vector results_vector(int points, int outputs, int wanted, Lattice from, int64_t lines,
                                    int64_t column, int64_t count, const TileResult *to)
{
    const Finish finish = finish_from(&to->finish, column, 0);
    const vector bias = finish_bias(&finish, 0, count);
    const Lattice result = to->result;
    vector total = vector_zero();
    for (int64_t line = 0; line < lines; line++) {
        vector sums[WINOGRAD_POINT_LIMIT], line_total = vector_zero();
        sums_load(points, from.at + line * from.line_step + column, from.point_step, sums);
        VECTOR_UNROLL
        for (int i = 0; i < points - (points > 1); i++) {
            if (i >= wanted)
                break;
            vector sum = sums_output(points, outputs, i, sums);
            line_total = i ? line_total + sum : sum;
            sum += bias;
            if (finish.residual)
                sum += vector_load_up_to(
                    finish.residual + line * to->residual_line_step + i * to->residual_point_step, count);
            vector_store_up_to(result.at + line * result.line_step + i * result.point_step + column,
                               finish_clamp(&finish, sum), count);
        }
        total += line_total;
    }
    return total;
}

VECTOR_INLINE vector results_lines(int points, int outputs, int wanted, Lattice from, int64_t lines,
                                   int64_t channels, const TileResult *to)
{
    vector total = vector_zero();
    int64_t c = 0;
    for (; c + VECTOR_LANES <= channels; c += VECTOR_LANES)
        total += results_vector(points, outputs, wanted, from, lines, c, VECTOR_LANES, to);
    if (c < channels)
        total += results_vector(points, outputs, wanted, from, lines, c, channels - c, to);
    return total;
}

bool transform_results(int points, int outputs, int wanted, Lattice sums, int64_t lines, int64_t channels,
                       const TileResult *to)
{
    vector total = vector_zero();
#define RESULTS_CASE(n) \
    if (points == n)    \
        total = results_lines(n, outputs, wanted, sums, lines, channels, to);
    WINOGRAD_SIZES(RESULTS_CASE)
    return __builtin_isfinite(vector_reduce_add(total));
}
