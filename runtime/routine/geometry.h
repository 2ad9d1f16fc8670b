/* The shapes of register tiles and of packed weights, shared by the microkernels and by the compiler, which
 * plans and packs for an instruction set that need not be its own.
 *
 * A packed matrix is a sequence of panels. A panel holds a few adjacent columns, row after row, with each row
 * padded by zeros to whole vectors. All panels but the last have the same number of columns. */
#ifndef RUNTIME_ROUTINE_GEOMETRY_H
#define RUNTIME_ROUTINE_GEOMETRY_H

#include <stdint.h>

enum {
    CACHE_LINE_BYTES = 64,
    TILE_HEIGHT_LIMIT = 8,     /* each row takes a general register */
    TILE_WIDTH_LIMIT = 8,      /* in vectors, for a tile of one row */
    TASK_ROW_GRAIN = 12,       /* whole tiles at the heights that matter */
    WINOGRAD_GROUP_LIMIT = 64, /* in tiles */
    DOT_WIDTH_LIMIT = 4,
    WIDEN_VECTORS = 4, /* of narrow weights, at a time */

    STRASSEN_PARTS = 4,
    SLIDING_LEAST_PIXELS = 4
};

/* Where a stretch of a sum starts in each of the two operands. */
typedef struct Segment {
    int64_t left, right;
} Segment;

/* The most vectors across a tile of several rows. */
static inline int tile_width(int registers)
{
    return registers >= 32 ? 4 : 3;
}

/* Besides the sums, the registers hold one row of the panel and one element of the left operand. */
static inline int tile_height(int registers, int vectors)
{
    if (vectors > tile_width(registers))
        return 1;
    int rows = (registers - 1 - vectors) / vectors;
    return rows < TILE_HEIGHT_LIMIT ? rows : TILE_HEIGHT_LIMIT;
}

/* With fewer rows, reading the sums of the weights takes longer than the products that they save. */
static inline int strassen_least_rows(int lanes)
{
    return 6 * (lanes > 8 ? lanes : 8);
}

/* The filters, as taps and stride along a line, for which there is a sliding microkernel. */
#define SLIDING_FILTERS(X) X(3, 1) X(3, 2) X(5, 1) X(5, 2) X(7, 1)

static inline int64_t size_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t size_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* How many parts of b it takes to cover a: none if a is not positive. Tiny layers skip the division. */
static inline int64_t size_parts(int64_t a, int64_t b)
{
    return a <= b ? a > 0 : (a + b - 1) / b;
}

static inline int64_t size_round_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b * b;
}

/* The size of the fewest nearly equal parts of at most limit, which is a multiple of grain like the result.
 */
static inline int64_t size_share(int64_t total, int64_t limit, int64_t grain)
{
    return total <= limit ? limit : size_round_up(size_parts(total, size_parts(total, limit)), grain);
}

/* Room for some floats: an odd number of cache lines, so that a series of them does not compete for sets. */
static inline int64_t scratch_plane(int64_t floats)
{
    const int64_t line = CACHE_LINE_BYTES / sizeof(float);
    return (size_parts(floats, line) | 1) * line;
}

/* The bytes at the start of a convolution's scratch that list its taps. */
static inline int64_t segments_size(int64_t taps)
{
    return size_round_up((taps + 1) * (int64_t)sizeof(Segment), CACHE_LINE_BYTES);
}

/* The sizes of a transformed Winograd tile along one axis. 1 leaves the axis as it is. */
#define WINOGRAD_SIZES(X) X(1) X(4) X(6) X(7) X(8)

/* The tiles along an axis. Those of a dilated filter interleave. */
static inline int64_t winograd_tiles(int64_t extent, int64_t outputs, int64_t dilation)
{
    const int64_t band = outputs * dilation;
    return extent / band * dilation + size_min(extent % band, dilation);
}

/* Where the parts of a Winograd convolution's scratch start, in floats. Each has a plane for each point. */
typedef struct WinogradScratch {
    int64_t input_plane, weight_plane, sum_plane;
    int64_t inputs, weights, sums, patch, halfway, size;
} WinogradScratch;

static inline WinogradScratch winograd_scratch(int64_t taps, const int points[2], int64_t tiles,
                                               int64_t depth, int64_t chunk, int64_t columns)
{
    const int64_t planes = points[0] * points[1];
    WinogradScratch s = {scratch_plane(tiles * chunk), scratch_plane(chunk * columns),
                         scratch_plane(tiles * columns)};
    s.inputs = segments_size(taps) / (int64_t)sizeof(float);
    s.weights = s.inputs + size_parts(depth, chunk) * planes * s.input_plane;
    s.sums = s.weights + points[0] * s.weight_plane;
    s.patch = s.sums + planes * s.sum_plane;
    s.halfway = s.patch + planes * chunk;
    s.size = s.halfway + planes * chunk;
    return s;
}

#endif
