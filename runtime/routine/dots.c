/* The microkernel whose vectors run along the depth, for results too narrow to fill a vector. */
#include "runtime/routine/dot.h"

VECTOR_INLINE void dot_columns(const MatrixBlock *block, int64_t column, int rows, int columns)
{
    int64_t row = 0;
    for (; row + rows <= block->rows; row += rows)
        dot_tile(block, row, column, rows, columns);
    for (; row < block->rows; row++)
        dot_tile(block, row, column, 1, columns);
}

void block_multiply_dots(const MatrixBlock *block)
{
    for (int64_t column = 0; column < block->columns; column += DOT_WIDTH_LIMIT) {
        switch (block->columns - column) {
        case 1:
            dot_columns(block, column, 8, 1);
            break;
        case 2:
            dot_columns(block, column, 5, 2);
            break;
        case 3:
            dot_columns(block, column, 4, 3);
            break;
        default:
            dot_columns(block, column, VECTOR_REGISTERS >= 32 ? 3 : 2, DOT_WIDTH_LIMIT);
        }
    }
}
