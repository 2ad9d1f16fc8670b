/* Random index expressions, built through the simplifier, against the same arithmetic on numbers. */
#include "ir/evaluate.h"
#include "ir/substitute.h"
#include "ir/text.h"
#include "runtime/scalar.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { ROUNDS = 1500, SIZES = 2, AXES = 3, VARIABLES = SIZES + AXES, SAMPLES = 12, STEPS = 9 };

/* An expression, and its value for each sample of the variables. */
typedef struct Sampled {
    const Index *index;
    int64_t values[SAMPLES];
} Sampled;

typedef struct Round {
    Context *cx;
    unsigned seed;
    Sampled pool[VARIABLES + STEPS];
    int count;
} Round;

static int below(Round *r, int64_t limit)
{
    return (int)(rand_r(&r->seed) % limit);
}

static Sampled constant(Round *r, int64_t value)
{
    Sampled sampled = {index_int(r->cx, value)};
    for (int i = 0; i < SAMPLES; i++)
        sampled.values[i] = value;
    return sampled;
}

static Sampled apply(Round *r, int operation, Sampled a, Sampled b)
{
    static const Index *(*const builders[])(Context *, const Index *, const Index *) = {
        index_add, index_sub, index_mul, index_div, index_mod, index_min, index_max};
    static int64_t (*const functions[])(int64_t, int64_t) = {
        add_i64, subtract_i64, multiply_i64, floor_divide_i64, floor_mod_i64, minimum_i64, maximum_i64};
    Sampled result = {builders[operation](r->cx, a.index, b.index)};
    for (int i = 0; i < SAMPLES; i++)
        result.values[i] = functions[operation](a.values[i], b.values[i]);
    return result;
}

enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, MODULO, OPERATIONS = 7 };

/* A positive size, as the shapes of tensors have them. */
static Sampled random_size(Round *r)
{
    Sampled size = constant(r, 1 + below(r, 6));
    for (int i = 0; i < SIZES; i++)
        if (below(r, 4) == 0)
            size = apply(r, MULTIPLY, size, r->pool[i]);
    return below(r, 8) ? size : apply(r, ADD, size, r->pool[below(r, SIZES)]);
}

static void declare_variables(Round *r)
{
    for (; r->count < VARIABLES; r->count++) {
        bool is_size = r->count < SIZES;
        Sampled extent = is_size ? constant(r, 5) : random_size(r);
        Sampled *variable = &r->pool[r->count];
        variable->index = is_size ? index_size(r->cx, "n") : index_axis(r->cx, extent.index);
        for (int i = 0; i < SAMPLES; i++)
            variable->values[i] = is_size + (i % 3 ? below(r, extent.values[i]) : extent.values[i] - 1);
    }
}

static Sampled random_expression(Round *r)
{
    Sampled a = r->pool[below(r, r->count)];
    Sampled b = below(r, 3) ? r->pool[below(r, r->count)] : constant(r, below(r, 13) - 6);
    int operation = below(r, OPERATIONS + 2);
    if (operation >= OPERATIONS)
        return apply(r, ADD, apply(r, MULTIPLY, a, random_size(r)), b);
    return apply(r, operation, a, operation >= MULTIPLY && operation <= MODULO ? random_size(r) : b);
}

static int64_t value_in_sample(const Round *r, const Index *index, int sample)
{
    Evaluator e = {.cx = r->cx};
    for (int i = 0; i < SIZES; i++)
        evaluator_set_size(&e, r->pool[i].index, r->pool[i].values[sample]);
    Substitution s = {.cx = r->cx};
    for (int i = SIZES; i < VARIABLES; i++)
        substitution_bind(&s, r->pool[i].index, index_int(r->cx, r->pool[i].values[sample]));
    return evaluate_index(&e, substitute_index(&s, index));
}

static void check_expression(Round *r, const Sampled *made)
{
    const Sampled *other = &r->pool[below(r, r->count)];
    bool is_at_most = index_proves_at_most(r->cx, made->index, other->index);
    const Index *greatest = index_greatest(r->cx, made->index);
    const Index *least = index_least(r->cx, made->index);
    for (int i = 0; i < SAMPLES; i++) {
        int64_t value = made->values[i];
        bool is_right = value_in_sample(r, made->index, i) == value && made->index->low <= value &&
                        value <= made->index->high && (!is_at_most || value <= other->values[i]) &&
                        (!greatest || value <= value_in_sample(r, greatest, i)) &&
                        (!least || value >= value_in_sample(r, least, i));
        if (!is_right)
            cr_assert_fail("%s should be %" PRId64, index_text(r->cx, made->index, NULL), value);
    }
}

static void run_round(Context *cx, void *seed)
{
    Round r = {cx, *(unsigned *)seed};
    declare_variables(&r);
    for (; r.count < COUNT_OF(r.pool); r.count++) {
        r.pool[r.count] = random_expression(&r);
        r.pool[r.count].index = substitute_index(&(Substitution){.cx = cx}, r.pool[r.count].index);
        check_expression(&r, &r.pool[r.count]);
    }
}

static void in_context(void (*body)(Context *cx, void *argument), void *argument)
{
    Context *cx = context_create();
    cr_assert(context_try(cx, body, argument), "%s", cx->error.message);
    context_destroy(cx);
}

Test(index, keeps_values_and_bounds_while_simplifying)
{
    for (unsigned seed = 1; seed <= ROUNDS; seed++)
        in_context(run_round, &seed);
}

static void cancel_reshapes(Context *cx, void *unused)
{
    (void)unused;
    const Index *batch = index_size(cx, "batch");
    const Index *length = index_size(cx, "length");
    Shape shapes[] = {INDICES(index_int(cx, 6), index_int(cx, 5), index_int(cx, 4)),
                      INDICES(batch, length, index_int(cx, 12), index_int(cx, 32)),
                      INDICES(index_int(cx, 3), index_add_int(cx, length, 1), batch)};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        const Index *offset = index_axis(cx, shape_count(cx, shapes[i]));
        cr_expect_eq(shape_flatten(cx, shapes[i], shape_unflatten(cx, shapes[i], offset)), offset, "shape %d",
                     i);
        Indices axes = shape_axes(cx, shapes[i]);
        cr_expect(indices_equal(shape_unflatten(cx, shapes[i], shape_flatten(cx, shapes[i], axes)), axes),
                  "shape %d", i);
    }
}

Test(index, cancels_flattening_with_unflattening)
{
    in_context(cancel_reshapes, NULL);
}
