/* Matrix products against plain loops. */
#include "tests/routines/harness.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

typedef struct ProductCase {
    int64_t rows, depth, columns;
    bool constant, dynamic, left_transposed, right_transposed;
} ProductCase;

static double product_sum(const Trial *trial, const int64_t *position)
{
    const View *left = &trial->request.operands[0], *right = &trial->request.operands[1];
    const int rank = left->shape.rank;
    int64_t in_left[RANK_LIMIT], in_right[RANK_LIMIT];
    memcpy(in_left, position, sizeof in_left);
    memcpy(in_right, position, sizeof in_right);
    in_left[rank - 1] = in_right[rank - 2] = 0;
    const float *a = trial_element(trial, left, in_left);
    const float *b = trial_element(trial, right, in_right + rank - right->shape.rank);
    const int64_t a_step = trial_value(trial, left->steps.at[rank - 1]);
    const int64_t b_step = trial_value(trial, right->steps.at[right->shape.rank - 2]);
    double sum = 0;
    for (int64_t k = trial_value(trial, left->shape.at[rank - 1]) - 1; k >= 0; k--)
        sum += (double)a[k * a_step] * b[k * b_step];
    return sum;
}

static Trial *make_product(ProductCase c, uint64_t seed)
{
    static const int swapped[] = {1, 0};
    Trial *trial = trial_begin(ROUTINE_PRODUCT, seed);
    const Index *rows = trial_size(trial, c.rows, c.dynamic);
    const Index *depth = trial_size(trial, c.depth, c.dynamic && !c.constant);
    const Index *columns = trial_size(trial, c.columns, c.dynamic && !c.constant);
    View *operands = trial->request.operands;
    operands[0] = trial_tensor(trial, INDICES(rows, depth), c.left_transposed ? swapped : NULL, 1);
    operands[1] = trial_tensor(trial, INDICES(depth, columns), c.right_transposed ? swapped : NULL, 1);
    operands[1].packable = c.constant;
    trial_result(trial, INDICES(rows, columns));
    return trial;
}

static void check_and_end(Trial *trial, uint64_t seed)
{
    trial_check(trial, product_sum, arena_format(trial->cx, "seed %" PRIu64, seed));
    trial_end(trial);
}

/* Each form is a choice of the four flags. */
static void check_form(int64_t rows, int64_t depth, int64_t columns, unsigned form)
{
    const uint64_t seed = (uint64_t)(((rows * 10000 + depth) * 10000 + columns) * 100 + form);
    check_and_end(
        make_product((ProductCase){rows, depth, columns, form & 1, form & 2, form & 4, form & 8}, seed),
        seed);
}

Test(product, is_right_around_every_tile_edge)
{
    unsigned form = 0;
    for (int rows = 1; rows <= 17; rows++)
        for (int columns = 1; columns <= 131; columns += columns < 66 ? 1 : 7)
            check_form(rows, 5, columns, form++ % 16);
}

Test(product, is_right_for_few_columns_at_any_depth)
{
    for (int depth = 30; depth <= 200; depth += 17)
        for (int columns = 1; columns <= 9; columns++)
            for (unsigned form = 8; form < 12; form++)
                check_form((depth + columns) % 19 + 1, depth, columns, form);
}

Test(product, of_one_row_is_right_in_every_form)
{
    for (int columns = 1; columns <= 2100; columns += columns < 18 ? 1 : 347)
        for (unsigned form = 0; form < 16; form++)
            check_form(1, columns % 2 ? 203 : 0, columns, form);
}

Test(product, is_right_across_tasks_and_chunks)
{
    for (unsigned form = 0; form < 16; form++) {
        check_form(1, 801, 333, form);
        check_form(13, 769, 150, form);
        check_form(253, 20, 70, form);
    }
    check_form(245, 400, 131, 1);
}

Test(product, accepts_sizes_of_zero)
{
    for (unsigned form = 0; form < 16; form++) {
        check_form(0, 4, 5, form);
        check_form(3, 0, 5, form);
        check_form(3, 4, 0, form);
    }
}

Test(product, follows_broadcast_and_permuted_batches)
{
    static const int permuted[] = {0, 1, 2, 4, 3, 5};
    for (uint64_t seed = 0; seed < 200; seed++) {
        Trial *trial = trial_begin(ROUTINE_PRODUCT, seed);
        Context *cx = trial->cx;
        Shape batch = {0};
        for (int axis = 0; axis < 4; axis++)
            indices_push(cx, &batch, trial_size(trial, trial_random(trial, 1, 2), seed % 4 == 0));
        const Index *rows = index_int(cx, trial_random(trial, 1, 3));
        const Index *depth = index_int(cx, 7), *columns = index_int(cx, 19);
        View *operands = trial->request.operands;
        operands[0] =
            trial_tensor(trial, indices_join(cx, batch, INDICES(rows, depth)), seed % 3 ? NULL : permuted, 0);
        operands[1] = trial_tensor(
            trial, indices_join(cx, seed % 5 ? batch : (Shape){0}, INDICES(depth, columns)), NULL, 0);
        operands[1].packable = seed % 2;
        for (int axis = 2; axis < operands[1].shape.rank - 2; axis++)
            if (trial_random(trial, 0, 1))
                operands[trial_random(trial, 0, 1)].steps.at[axis] = index_int(cx, 0);
        trial_result(trial, indices_join(cx, batch, INDICES(rows, columns)));
        check_and_end(trial, seed);
    }
}

Test(product, keeps_nan_and_infinity_in_their_rows_through_a_clamp)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        Trial *trial = make_product((ProductCase){9, 64, seed % 2 ? 2 : 37, .constant = true}, seed);
        *trial_element(trial, &trial->request.operands[0], (int64_t[]){2, 63}) = NAN;
        *trial_element(trial, &trial->request.operands[0], (int64_t[]){5, 0}) = INFINITY;
        trial->request.low = 0;
        check_and_end(trial, seed);
    }
}

static void check_halved(Trial *trial, uint64_t seed)
{
    trial_check(trial, product_sum, arena_format(trial->cx, "seed %" PRIu64, seed));
    cr_expect_str_eq(trial->call.function, "strassen");
    trial_end(trial);
}

Test(strassen, is_right_at_odd_sizes_and_for_few_rows)
{
    static const ProductCase cases[] = {{97, 130, 517},
                                        {209, 258, 256},
                                        {101, 790, 131},
                                        {100, 256, 256, .dynamic = true},
                                        {5, 256, 256, .dynamic = true}};
    for (uint64_t seed = 0; seed < 2 * COUNT_OF(cases); seed++) {
        ProductCase c = cases[seed / 2];
        c.constant = true;
        c.right_transposed = seed % 2;
        check_halved(make_product(c, seed), seed);
    }
}

Test(strassen, does_not_spread_nan_or_infinity)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        Trial *trial = make_product((ProductCase){98, 256, 256, .constant = true}, seed);
        const int64_t position[] = {trial_random(trial, 0, 97), trial_random(trial, 0, 255)};
        *trial_element(trial, &trial->request.operands[seed % 2], position) = seed & 2 ? NAN : -INFINITY;
        check_halved(trial, seed);
    }
}

Test(strassen, does_not_overflow_where_the_plain_product_would_not)
{
    Trial *trial = make_product((ProductCase){98, 256, 256, .constant = true}, 1);
    *trial_element(trial, &trial->request.operands[0], (int64_t[]){1, 0}) = 0x1.8p127f;
    *trial_element(trial, &trial->request.operands[0], (int64_t[]){50, 0}) = -0x1.8p127f;
    check_halved(trial, 1);
}

/* The huge element meets only zeros, so every result is small. */
Test(strassen, keeps_a_huge_row_from_swamping_another)
{
    Trial *trial = make_product((ProductCase){98, 256, 256, .constant = true}, 1);
    *trial_element(trial, &trial->request.operands[0], (int64_t[]){3, 0}) = 1e9f;
    for (int64_t column = 0; column < 256; column++)
        *trial_element(trial, &trial->request.operands[1], (int64_t[]){0, column}) = 0;
    check_halved(trial, 1);
}
