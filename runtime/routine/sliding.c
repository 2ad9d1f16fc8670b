/* The microkernel for common depthwise filters. It holds a few adjacent pixels of one vector of channels, and
 * uses each input for every tap of the line that meets it.
 *
 * A last tile of pixels or vector of channels that would be partial steps back to overlap the one before. */
#include "runtime/routine/block.h"

enum { SLIDING_MOST_PIXELS = 8, SLIDING_MOST_TAPS = 7 };

/* Where a tile of pixels starts in each tensor, and which of the inputs under it exist: only its ends can
 * lack any. */
typedef struct SlidingTile {
    int64_t left, result, residual;
    int64_t begin, end;
} SlidingTile;

VECTOR_INLINE void sliding_accumulate(const MatrixBlock *block, const float *left, const float *right,
                                      SlidingTile tile, vector *sums, int pixels, int taps, int stride)
{
    const int span = (pixels - 1) * stride + taps;
    vector weights[SLIDING_MOST_TAPS];
    VECTOR_UNROLL
    for (int t = 0; t < taps; t++)
        weights[t] = vector_load(right + t * block->right_step);
    /* Inputs that are `taps` apart feed different sums, so this order never waits for an addition. */
    VECTOR_UNROLL
    for (int first = 0; first < taps; first++, left += block->left_row_step) {
        const float *at = left;
        VECTOR_UNROLL
        for (int x = first; x < span; x += taps, at += taps * block->left_row_step) {
            if ((x < taps - 1 && x < tile.begin) || (x > span - taps && x >= tile.end))
                continue;
            const vector input = vector_load(at);
            VECTOR_UNROLL
            for (int i = 0; i < pixels; i++)
                if (x >= i * stride && x < i * stride + taps)
                    sums[i] = vector_fma(input, weights[x - i * stride], sums[i]);
        }
    }
}

VECTOR_INLINE void sliding_tile(const MatrixBlock *block, SlidingTile tile, int pixels, int taps, int stride)
{
    const Segment *end = block->segments + block->segment_count;
    for (int64_t next = 0; next < block->columns; next += VECTOR_LANES) {
        const int64_t column = size_min(next, block->columns - VECTOR_LANES);
        const vector bias = finish_bias(&block->finish, column, VECTOR_LANES);
        vector sums[SLIDING_MOST_PIXELS];
        VECTOR_UNROLL
        for (int i = 0; i < pixels; i++)
            sums[i] = bias;
        const float *left = block->left + (tile.left + column), *right = block->right + column;
        for (const Segment *line = block->segments; line < end; line++)
            sliding_accumulate(block, left + line->left, right + line->right, tile, sums, pixels, taps,
                               stride);
        block_store(block, sums, pixels, 1, VECTOR_LANES, tile.result + column, tile.residual + column);
    }
}

/* Works on a copy of the block, which the compiler can see that no store changes. */
VECTOR_INLINE void sliding_lines(const MatrixBlock *original, const SlidingLines *lines, int pixels, int taps,
                                 int stride)
{
    const MatrixBlock block = *original;
    for (int64_t line = 0; line < lines->count; line++) {
        for (int64_t next = 0; next < block.rows; next += pixels) {
            const int64_t row = size_min(next, block.rows - pixels);
            const int64_t input = (lines->first + row) * stride - lines->axis->before;
            const SlidingTile tile = {line * lines->left_step + input * block.left_row_step,
                                      line * lines->result_step + row * block.result_step,
                                      line * lines->residual_step + row * block.residual_step, -input,
                                      lines->axis->size - input};
            if (tile.begin <= 0 && tile.end >= (pixels - 1) * stride + taps)
                sliding_tile(&block, (SlidingTile){tile.left, tile.result, tile.residual, 0, INT64_MAX},
                             pixels, taps, stride);
            else
                sliding_tile(&block, tile, pixels, taps, stride);
        }
    }
}

#define SLIDING_WIDTHS(X, taps, stride) \
    X(8, taps, stride) X(7, taps, stride) X(5, taps, stride) X(4, taps, stride)

#define SLIDING_FUNCTION(pixels, taps, stride)                                                            \
    static __attribute__((noinline)) void sliding_##pixels##_##taps##_##stride(const MatrixBlock *block,  \
                                                                               const SlidingLines *lines) \
    {                                                                                                     \
        sliding_lines(block, lines, pixels, taps, stride);                                                \
    }
#define SLIDING_FUNCTIONS(taps, stride) SLIDING_WIDTHS(SLIDING_FUNCTION, taps, stride)
SLIDING_FILTERS(SLIDING_FUNCTIONS)

/* The width that computes the fewest pixels, counting one more for the overhead of each tile. */
static int sliding_width(int64_t rows)
{
    int best = 0;
    int64_t least = INT64_MAX;
#define SLIDING_TRY(pixels, taps, stride)                                    \
    if (rows >= pixels && size_parts(rows, pixels) * (pixels + 1) < least) { \
        least = size_parts(rows, pixels) * (pixels + 1);                     \
        best = pixels;                                                       \
    }
    SLIDING_WIDTHS(SLIDING_TRY, 0, 0)
    return best;
}

void block_slide(const MatrixBlock *block, const SlidingLines *lines)
{
    const int width = sliding_width(block->rows);
#define SLIDING_CALL(p, t, s)                                             \
    if (lines->axis->taps == t && lines->axis->stride == s && width == p) \
        sliding_##p##_##t##_##s(block, lines);
#define SLIDING_CALLS(taps, stride) SLIDING_WIDTHS(SLIDING_CALL, taps, stride)
    SLIDING_FILTERS(SLIDING_CALLS)
}
