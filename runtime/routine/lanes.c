/* The microkernel for depthwise convolutions of any form, and for groups too small to fill a vector. */
#include "runtime/routine/block.h"

enum { LANE_ROWS = 8, LANE_FEW_ROWS = 3 };

/* One vector of columns, and the inputs that it reads. */
typedef struct LaneColumns {
    int64_t column, count;
    int64_t input, input_count;
    ivector sources; /* for each lane, relative to input */
} LaneColumns;

VECTOR_INLINE vector lane_load(const float *left, const LaneColumns *part, int spreads)
{
    vector elements = vector_load_up_to(left, part->input_count);
    if (!spreads)
        return elements;
    float table[VECTOR_TABLE_SIZE] = {0};
    vector_store(table, elements);
    return vector_lookup(table, part->sources);
}

VECTOR_INLINE void lane_tile(const MatrixBlock *block, const LaneColumns *part, int64_t row, int rows,
                             int spreads)
{
    vector sums[LANE_ROWS];
    const vector bias = finish_bias(&block->finish, part->column, part->count);
    VECTOR_UNROLL
    for (int i = 0; i < rows; i++)
        sums[i] = bias;
    const int64_t depth = spreads ? block->depth : 1, row_step = block->left_row_step;
    for (int64_t s = 0; s < block->segment_count; s++) {
        const float *left = block->left + row * row_step + block->segments[s].left + part->input;
        const float *right = block->right + block->segments[s].right + part->column;
        for (int64_t k = 0; k < depth; k++) {
            vector weights = vector_load_up_to(right + k * block->right_step, part->count);
            VECTOR_UNROLL
            for (int i = 0; i < rows; i++)
                sums[i] = vector_fma(lane_load(left + i * row_step + k, part, spreads), weights, sums[i]);
        }
    }
    block_store(block, sums, rows, 1, part->count, row * block->result_step + part->column,
                row * block->residual_step + part->column);
}

VECTOR_INLINE void lane_rows(const MatrixBlock *block, LaneColumns part, int spreads)
{
    int64_t row = 0;
    for (; row + LANE_ROWS <= block->rows; row += LANE_ROWS)
        lane_tile(block, &part, row, LANE_ROWS, spreads);
    for (; row + LANE_FEW_ROWS <= block->rows; row += LANE_FEW_ROWS)
        lane_tile(block, &part, row, LANE_FEW_ROWS, spreads);
    for (; row < block->rows; row++)
        lane_tile(block, &part, row, 1, spreads);
}

static void lane_spread(const MatrixBlock *block, int64_t fan, int64_t first_column)
{
    int64_t place = first_column, input = 0;
    for (int64_t column = 0; column < block->columns; column += VECTOR_LANES) {
        LaneColumns part = {column, size_min(VECTOR_LANES, block->columns - column), input};
        for (int lane = 0; lane < part.count; lane++) {
            part.sources[lane] = (int32_t)(input - part.input);
            part.input_count = input - part.input + 1;
            if (++place == fan) {
                place = 0;
                input += block->depth;
            }
        }
        lane_rows(block, part, 1);
    }
}

void block_multiply_lanes(const MatrixBlock *block, int64_t fan, int64_t first_column)
{
    if (fan > 1 || block->depth != 1) {
        lane_spread(block, fan, first_column);
        return;
    }
    const int64_t whole = block->columns & -VECTOR_LANES, rest = block->columns & (VECTOR_LANES - 1);
    for (int64_t column = 0; column < whole; column += VECTOR_LANES)
        lane_rows(block, (LaneColumns){column, VECTOR_LANES, column, VECTOR_LANES}, 0);
    if (rest)
        lane_rows(block, (LaneColumns){whole, rest, whole, rest}, 0);
}
