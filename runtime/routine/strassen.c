/* One level of Strassen's method, in Winograd's form: seven products of halves in place of eight.
 *
 * A task's rows, columns and depth are halved. The four sums of quarters of the weights were packed after the
 * plain panels, and the four sums of quarters of the left operand are kept in scratch from task to task.
 * Those sums mix rows, so the plain product takes any task in which they could meet a NaN or an infinity. */
#include "runtime/routine/product.h"

#include <stdbool.h>

enum { A11, A12, A22, S1, S2, S3, S4 };
enum { B11, B21, B22, T1, T2, T3, T4 };
/* Partial sums in scratch, then quarters of the result. */
enum { CHAIN, BELOW, BESIDE, SPARE, TOP_LEFT, TOP_RIGHT, BOTTOM_LEFT, BOTTOM_RIGHT, NO_ADDEND };

_Static_assert((int)TOP_LEFT == (int)STRASSEN_PARTS, "scratch holds every partial sum");

/* sum = addend + left * right. The quarter that this leaves is BELOW + BESIDE - CHAIN. */
typedef struct HalfProduct {
    int sum, addend, left, right;
} HalfProduct;

static const HalfProduct half_products[] = {
    {CHAIN, NO_ADDEND, A11, B11}, {TOP_LEFT, CHAIN, A12, B21},   {CHAIN, CHAIN, S2, T2},
    {BELOW, CHAIN, S3, T3},       {BOTTOM_LEFT, BELOW, A22, T4}, {BESIDE, CHAIN, S1, T1},
    {TOP_RIGHT, BESIDE, S4, B22},
};

enum { HALF_PRODUCT_COUNT = sizeof half_products / sizeof *half_products };

/* For the norm of the left operand, and the sum of the sizes of the weights, which follows them. */
static const float size_limit = 0x1p56f;
static const float least_square_ratio = 0x1p-8f;

typedef struct Halves {
    const MatrixProduct *call;
    ProductTask task;
    int64_t rows, columns, depth; /* of a half */
    int64_t bottom;               /* its first row: an odd number of rows makes the halves overlap */
    float *parts, *sums;
    int64_t sum_step;
} Halves;

/* Returns whether the elements are small enough that nothing can overflow, which a NaN or an infinity is not,
 * and whether the rows that are mixed are alike in size. Otherwise one's rounding errors would swamp the
 * other. */
static bool strassen_sum_left(const Halves *h)
{
    const int64_t depth = h->depth, plane = h->rows * h->sum_step;
    for (int64_t row = 0; row < h->rows; row++) {
        const float *top = h->task.left + row * h->call->left_row_step;
        const float *bottom = top + h->bottom * h->call->left_row_step;
        float *sums = h->sums + row * h->sum_step;
        vector top_squares = vector_zero(), bottom_squares = vector_zero();
        for (int64_t k = 0; k < depth; k += VECTOR_LANES) {
            const vector a11 = vector_load_up_to(top + k, depth - k);
            const vector a12 = vector_load_up_to(top + depth + k, depth - k);
            const vector a21 = vector_load_up_to(bottom + k, depth - k);
            const vector a22 = vector_load_up_to(bottom + depth + k, depth - k);
            const vector s1 = a21 + a22, s2 = s1 - a11;
            vector_store(sums + k, s1);
            vector_store(sums + plane + k, s2);
            vector_store(sums + 2 * plane + k, a11 - a21);
            vector_store(sums + 3 * plane + k, a12 - s2);
            top_squares += vector_fma(a11, a11, a12 * a12);
            bottom_squares += vector_fma(a21, a21, a22 * a22);
        }
        const float upper = vector_reduce_add(top_squares), lower = vector_reduce_add(bottom_squares);
        if (!(upper + lower < size_limit * size_limit && upper > lower * least_square_ratio &&
              lower > upper * least_square_ratio))
            return false;
    }
    const float weight_size = h->call->right[2 * panel_step(h->call->columns) * h->call->depth];
    return weight_size < size_limit;
}

static void strassen_aim_left(const Halves *h, int left, int64_t k, MatrixBlock *block)
{
    if (left >= S1) {
        block->left_row_step = h->sum_step;
        block->left = h->sums + (left - S1) * h->rows * h->sum_step + k;
    } else {
        block->left_row_step = h->call->left_row_step;
        block->left =
            h->task.left + (left == A22) * h->bottom * block->left_row_step + (left != A11) * h->depth + k;
    }
}

/* A panel of one quarter of the weights. The column counts from the start of the task. */
static const float *strassen_right(const Halves *h, int right, int64_t column, int64_t k)
{
    const MatrixProduct *call = h->call;
    const float *task = call->right + h->task.region.column * call->depth + k * call->panel_columns;
    if (right >= T1)
        return task + panel_step(call->columns) * call->depth +
               ((right - T1) * h->columns + column) * h->depth;
    return task + (column + (right == B22) * h->columns) * call->depth +
           (right != B11) * h->depth * call->panel_columns;
}

/* Panels go by within a chunk of the depth, chunks within a product, and products within a task. */
typedef struct HalfStep {
    int product;
    int64_t k, column;
} HalfStep;

static HalfStep strassen_next(const Halves *h, HalfStep step)
{
    if (step.column + h->call->panel_columns < h->columns)
        return (HalfStep){step.product, step.k, step.column + h->call->panel_columns};
    if (step.k + h->call->depth_chunk < h->depth)
        return (HalfStep){step.product, step.k + h->call->depth_chunk, 0};
    return (HalfStep){step.product + 1, 0, 0};
}

/* Partial sums are stored a panel at a time. */
static float *strassen_part(const Halves *h, int part, int64_t column)
{
    return h->parts + (part * h->columns + column) * h->rows;
}

static void strassen_aim_sum(const Halves *h, int sum, int64_t column, MatrixBlock *block)
{
    const MatrixProduct *call = h->call;
    if (sum < TOP_LEFT) {
        block->result = strassen_part(h, sum, column);
        block->result_step = call->panel_columns;
        block->finish = (Finish){0};
        return;
    }
    const int64_t row = sum >= BOTTOM_LEFT ? h->bottom : 0;
    column += h->task.region.column + (sum == TOP_RIGHT || sum == BOTTOM_RIGHT ? h->columns : 0);
    block->result = h->task.result + row * call->result_step + column;
    block->result_step = call->result_step;
    block->finish = finish_from(&call->finish, column, h->task.residual_offset + row * call->residual_step);
}

static void strassen_last_quarter(const Halves *h, MatrixBlock *block)
{
    block->segment_count = block->ahead_count = 0;
    for (int64_t column = 0; column < h->columns; column += block->columns) {
        const float *below = strassen_part(h, BELOW, column), *beside = strassen_part(h, BESIDE, column);
        float *chain = strassen_part(h, CHAIN, column);
        for (int64_t i = 0; i < h->rows * block->columns; i += VECTOR_LANES)
            vector_store(chain + i,
                         vector_load(below + i) + (vector_load(beside + i) - vector_load(chain + i)));
        block->start = chain;
        strassen_aim_sum(h, BOTTOM_RIGHT, column, block);
        block_multiply_tiles(block);
    }
}
static void strassen_multiply(const Halves *h)
{
    const int64_t width = h->call->panel_columns, chunk = h->call->depth_chunk;
    const Segment whole = {0, 0};
    MatrixBlock block = {.rows = h->rows,
                         .columns = width,
                         .left_depth_step = 1,
                         .right_step = width,
                         .residual_step = h->call->residual_step,
                         .segments = &whole,
                         .segment_count = 1};
    for (HalfStep step = {0}, next; step.product < HALF_PRODUCT_COUNT; step = next) {
        const HalfProduct *product = &half_products[step.product];
        const int unfinished = product->sum < TOP_LEFT ? product->sum : SPARE;
        const int addend = step.k ? unfinished : product->addend;
        strassen_aim_left(h, product->left, step.k, &block);
        block.right = strassen_right(h, product->right, step.column, step.k);
        block.depth = size_min(chunk, h->depth - step.k);
        block.start = addend == NO_ADDEND ? NULL : strassen_part(h, addend, step.column);
        strassen_aim_sum(h, step.k + chunk < h->depth ? unfinished : product->sum, step.column, &block);

        next = strassen_next(h, step);
        block.ahead = next.product < HALF_PRODUCT_COUNT
                          ? strassen_right(h, half_products[next.product].right, next.column, next.k)
                          : strassen_right(h, B11, 2 * h->columns, 0);
        block.ahead_count = width * size_min(chunk, h->depth - next.k);
        block_multiply_tiles(&block);
    }
    strassen_last_quarter(h, &block);
}

int64_t strassen_tasks(const Strassen *call)
{
    return product_tasks(&call->plain);
}

Region strassen_task(Strassen *call, int64_t number, char *scratch)
{
    const MatrixProduct *plain = &call->plain;
    Halves h = {plain, product_locate(plain, number)};
    const Region region = h.task.region;
    if (region.rows < strassen_least_rows(VECTOR_LANES) || region.columns < plain->task_columns)
        return product_task(plain, number, scratch);

    h.rows = (region.rows + 1) / 2;
    h.columns = region.columns / 2;
    h.depth = plain->depth / 2;
    h.bottom = region.rows - h.rows;
    h.sum_step = scratch_plane(h.depth);
    h.parts = (float *)(void *)scratch;
    h.sums = h.parts + STRASSEN_PARTS * h.rows * h.columns;
    const int64_t mark = region.row + 1;
    if (call->prepared != mark && call->prepared != -mark)
        call->prepared = strassen_sum_left(&h) ? mark : -mark;
    if (call->prepared < 0)
        return product_task(plain, number, scratch);
    strassen_multiply(&h);
    return region;
}
