/* Keeps the items of a program as recipes add them, and runs the recipes. */
#include "tests/random/author.h"

#include "ir/support/writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    GROWTH_LIMIT = 6, /* a result may have this many times the budget */
    LARGEST_FLOAT = 8,
    FINE_GRID = 512,
    HALF_GRID = 4,
    RECENT = 3
};

/* ---- Text ---- */

Sizes sizes_of(const Item *item)
{
    Sizes sizes = {item->tensor->rank};
    memcpy(sizes.at, item->tensor->shape, sizeof sizes.at);
    return sizes;
}

int64_t sizes_count(Sizes sizes)
{
    int64_t count = 1;
    for (int i = 0; i < sizes.rank; i++)
        count *= sizes.at[i];
    return count;
}

const char *list_text(Author *a, Sizes sizes)
{
    Writer w = {.cx = a->cx};
    for (int i = 0; i < sizes.rank; i++)
        writer_add(&w, "%s%" PRId64, i ? ", " : "", sizes.at[i]);
    return TEXT(a, "[%s]", writer_text(&w));
}

const char *literal(Author *a, DType dtype, double number)
{
    if (dtype == DTYPE_BOOL)
        return number ? "True" : "False";
    if (dtypes[dtype].is_float)
        return TEXT(a, "%.9g%s", number, dtype == DTYPE_FLOAT32 ? "f" : dtypes[dtype].suffix);
    return TEXT(a, "%d%s", dtypes[dtype].is_signed ? (int)number : abs((int)number),
                dtype == DTYPE_INT32 ? "" : dtypes[dtype].suffix);
}

const char *expand(Author *a, const char *template, DType dtype, const char *x, const char *y, const char *z)
{
    Writer w = {.cx = a->cx};
    for (const char *at = template; *at; at++)
        if (*at == '<')
            writer_add(&w, "%s", literal(a, dtype, strtod(at + 1, (char **)&at)));
        else if (*at == 'X' || *at == 'Y' || *at == 'Z')
            writer_add(&w, "%s", *at == 'X' ? x : *at == 'Y' ? y : z);
        else
            writer_add(&w, "%c", *at);
    return writer_text(&w);
}

/* ---- Items ---- */

static double tolerance_of(DType dtype)
{
    static const double tolerances[DTYPE_COUNT] = {
        [DTYPE_BFLOAT16] = 3e-2, [DTYPE_FLOAT16] = 4e-3, [DTYPE_FLOAT32] = 1e-4, [DTYPE_FLOAT64] = 1e-11};
    return tolerances[dtype];
}

static bool suits(const Item *item, Effect effect)
{
    if (item->is_exact || effect == MOVES)
        return true;
    return effect != DECIDES && item->tolerance <= tolerance_of(DTYPE_FLOAT32);
}

static Item *add_item(Author *a, Item fields)
{
    if (a->sample->count == ITEM_LIMIT)
        fail(a->cx, "the sample is full");
    fields.number = a->sample->count++;
    fields.name = TEXT(a, "$%d", fields.number);
    a->sample->items[fields.number] = fields;
    return &a->sample->items[fields.number];
}

static Item *add_given(Author *a, const Tensor *tensor)
{
    Item fields = {percent(a, 40) ? ITEM_WEIGHT : ITEM_INPUT, .tensor = tensor, .is_exact = true};
    bool is_named = percent(a, 75);
    for (int axis = 0; axis < tensor->rank && fields.kind == ITEM_INPUT; axis++)
        if (percent(a, a->dynamic_percent))
            *(is_named ? &fields.named_axes : &fields.unknown_axes) |= 1u << axis;
    return add_item(a, fields);
}

static Tensor *new_tensor(Author *a, DType dtype, Sizes sizes)
{
    if (sizes_count(sizes) > 4 * GROWTH_LIMIT * a->budget)
        fail(a->cx, "an operand is too large");
    return tensor_create(a->cx, dtype, sizes.rank, sizes.at);
}

Item *fresh_integers(Author *a, DType dtype, Sizes sizes, int64_t low, int64_t high)
{
    Tensor *tensor = new_tensor(a, dtype, sizes);
    for (int64_t i = 0, count = tensor_count(tensor); i < count; i++)
        value_store(dtype, tensor->data, i, (Value){.integer = between(a, low, high)});
    return add_given(a, tensor);
}

static Value any_element(Author *a, DType dtype, bool is_wild)
{
    if (dtypes[dtype].is_float) {
        int grid = dtype_is_half(dtype) ? HALF_GRID / 2 : 8;
        return (Value){.real = (double)between(a, -2 * grid, 2 * grid) / grid};
    }
    if (dtype == DTYPE_BOOL)
        return (Value){.integer = between(a, 0, 1)};
    if (!is_wild || percent(a, 30))
        return (Value){.integer = between(a, dtypes[dtype].is_signed ? -9 : 0, 9)};
    if (percent(a, 20))
        return percent(a, 50) ? value_lowest(dtype) : value_highest(dtype);
    return (Value){.integer = (int64_t)((uint64_t)random_below(&a->state, INT64_MAX) * 3)};
}

/* The compiler reads a table that is linear in its position as arithmetic. */
static Item *fresh_ramp(Author *a, DType dtype, Sizes sizes)
{
    Tensor *tensor = new_tensor(a, dtype, sizes);
    int64_t first = between(a, -2, 3), pace = between(a, -2, 2);
    for (int64_t i = 0, count = tensor_count(tensor); i < count; i++)
        value_store(dtype, tensor->data, i, (Value){.integer = first + i * pace});
    return add_given(a, tensor);
}

Item *fresh(Author *a, DType dtype, Sizes sizes)
{
    if ((dtype == DTYPE_INT32 || dtype == DTYPE_INT64) && percent(a, 35))
        return fresh_ramp(a, dtype, sizes);
    Tensor *tensor = new_tensor(a, dtype, sizes);
    bool is_wild = percent(a, 40);
    for (int64_t i = 0, count = tensor_count(tensor); i < count; i++)
        value_store(dtype, tensor->data, i, any_element(a, dtype, is_wild));
    return add_given(a, tensor);
}

/* ---- Steps ---- */

/* Gives an item its value, and works out how far that can be trusted. Returns its largest float. */
static double settle(Author *a, Item *item, const Tensor *tensor, Effect effect)
{
    DType dtype = tensor->dtype;
    if (tensor_count(tensor) > GROWTH_LIMIT * a->budget)
        fail(a->cx, "a result is too large");
    double largest = 0, grid = dtype_is_half(dtype) ? HALF_GRID : FINE_GRID;
    bool is_on_grid = true;
    for (int64_t i = 0, count = dtypes[dtype].is_float ? tensor_count(tensor) : 0; i < count; i++) {
        double element = value_load(dtype, tensor->data, i).real;
        if (!isfinite(element))
            fail(a->cx, "a result is not finite");
        largest = fmax(largest, fabs(element));
        is_on_grid &= element * grid == rint(element * grid);
    }
    is_on_grid &= largest <= (dtype_is_half(dtype) ? 1 : 8) * LARGEST_FLOAT;
    item->tensor = tensor;
    if (dtypes[dtype].is_float && effect != MOVES) {
        item->is_exact &= effect != ROUNDS && is_on_grid;
        item->tolerance = fmax(item->tolerance, tolerance_of(dtype));
    }
    if (!dtypes[dtype].is_float)
        item->tolerance = 0;
    return largest;
}

/* Offers an item to later steps, scaled down if it is large. */
static Item *offer(Author *a, Item *item, const Tensor *tensor, Effect effect)
{
    double largest = settle(a, item, tensor, effect);
    if (largest > LARGEST_FLOAT)
        return step(a, COMBINES, "multiply(%s, %s)", item->name,
                    literal(a, tensor->dtype, ldexp(2, -ilogb(largest))));
    list_push(a->cx, &a->results, item);
    return item;
}

Item *step(Author *a, Effect effect, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Item fields = {ITEM_STEP, .expression = arena_vformat(a->cx, format, arguments), .is_exact = true};
    va_end(arguments);
    const char *cursor = fields.expression;
    for (const Item *operand; (operand = sample_next_operand(a->sample, &cursor));) {
        if (!suits(operand, effect))
            fail(a->cx, "an operand is not accurate enough");
        fields.is_exact &= operand->is_exact;
        fields.tolerance = fmax(fields.tolerance, operand->tolerance);
    }

    TensorList tensors = sample_evaluate(a->cx, a->sample, fields.expression);
    Item *whole = add_item(a, fields);
    if (tensors.count == 1)
        return offer(a, whole, tensors.at[0], effect);
    Item *field = NULL;
    for (int i = tensors.count - 1; i >= 0; i--) {
        fields.expression = TEXT(a, "%s.%d", whole->name, i);
        field = offer(a, add_item(a, fields), tensors.at[i], effect);
    }
    return field;
}

Item *apply(Author *a, Effect effect, const char *template, const Item *x, const Item *y, const Item *z)
{
    return step(a, effect, "%s",
                expand(a, template, x->tensor->dtype, x->name, y ? y->name : NULL, z ? z->name : NULL));
}

/* ---- Operands ---- */

/* Mostly recent results, which makes chains and diamonds. */
static Item *any_result(Author *a)
{
    int count = a->results.count;
    int reach = percent(a, 50) ? 1 : percent(a, 60) && count > RECENT ? RECENT : count;
    return a->results.at[count - between(a, 1, reach)];
}

static Sizes any_factors(Author *a, int64_t count, int rank)
{
    Sizes sizes = {rank};
    for (int i = 0; i < rank; i++)
        sizes.at[i] = 1;
    for (int64_t factor = 2; count > 1; factor++)
        for (; count % factor == 0; count /= factor)
            sizes.at[between(a, 0, rank - 1)] *= factor;
    return sizes;
}

Item *pick_operand(Author *a, Want want)
{
    Types types = want.types ? want.types : ALL_TYPES;
    int rank =
        want.rank ? want.rank : (int)between(a, want.least_rank + percent(a, 90), percent(a, 90) ? 4 : 5);
    for (int tries = a->results.count && percent(a, 95) ? 6 : 0; tries; tries--) {
        Item *item = any_result(a);
        int64_t count = tensor_count(item->tensor);
        bool has_type = types >> item->tensor->dtype & 1;
        bool has_rank = want.rank ? item->tensor->rank == rank : item->tensor->rank >= want.least_rank;
        if (!suits(item, want.effect) || (!count && (want.needs_elements || !has_rank)))
            continue;
        if ((!has_type && (!item->is_exact || percent(a, 50))) || (!has_rank && percent(a, 50)))
            continue;
        if (!has_type)
            item = step(a, DECIDES, "cast(%s, dtype=\"%s\")", item->name, dtypes[any_dtype(a, types)].name);
        if (!has_rank)
            item = step(a, MOVES, "reshape(%s, newshape=%s)", item->name,
                        list_text(a, any_factors(a, count, rank)));
        return item;
    }
    Sizes sizes = any_sizes(a, rank);
    while (want.needs_elements && !sizes_count(sizes))
        sizes = any_sizes(a, rank);
    Item *item = fresh(a, any_dtype(a, types), sizes);
    item->kind = percent(a, 80) ? ITEM_INPUT : item->kind;
    list_push(a->cx, &a->results, item);
    return item;
}

static bool has_type(const Item *item, DType dtype, Sizes sizes)
{
    const Tensor *tensor = item->tensor;
    return tensor->dtype == dtype && tensor->rank == sizes.rank &&
           !memcmp(tensor->shape, sizes.at, (size_t)sizes.rank * sizeof *sizes.at);
}

Item *partner(Author *a, Effect effect, DType dtype, Sizes sizes)
{
    for (int i = a->results.count - 1; i >= 0; i--)
        if (has_type(a->results.at[i], dtype, sizes) && suits(a->results.at[i], effect) && percent(a, 45))
            return a->results.at[i];
    if (sizes.rank < 2 || percent(a, 85))
        return fresh(a, dtype, sizes);
    Sizes order = any_order(a, sizes.rank), stored = sizes;
    for (int i = 0; i < sizes.rank; i++)
        stored.at[order.at[i]] = sizes.at[i];
    return step(a, MOVES, "transpose(%s, axes=%s)", fresh(a, dtype, stored)->name, list_text(a, order));
}

Item *broadcast_partner(Author *a, Effect effect, const Item *item)
{
    Sizes whole = sizes_of(item), sizes = {0};
    if (percent(a, 50))
        return partner(a, effect, item->tensor->dtype, whole);
    for (int axis = percent(a, 60) ? 0 : (int)between(a, 0, whole.rank); axis < whole.rank; axis++) {
        int64_t size = whole.at[axis] == 1 && percent(a, 20) ? between(a, 2, 5) : whole.at[axis];
        sizes.at[sizes.rank++] = percent(a, 50) ? 1 : size;
    }
    return partner(a, effect, item->tensor->dtype, sizes);
}

/* ---- Programs ---- */

static Recipe *const *const families[] = {map_recipes, movement_recipes, reduction_recipes, routine_recipes};

static void follow_any_recipe(Context *cx, void *argument)
{
    (void)cx;
    Author *a = argument;
    Recipe *const *family =
        families[percent(a, 35) ? a->favoured_family : between(a, 0, COUNT_OF(families) - 1)];
    int count = 0;
    while (family[count])
        count++;
    family[between(a, 0, count - 1)](a);
}

/* Every result that nothing reads is an output, and so are a few others. */
static void choose_outputs(Author *a)
{
    bool is_read[ITEM_LIMIT] = {0};
    for (int i = 0; i < a->sample->count; i++) {
        const char *cursor = a->sample->items[i].expression;
        for (const Item *operand; cursor && (operand = sample_next_operand(a->sample, &cursor));)
            is_read[operand->number] = true;
    }
    for (int i = 0; i < a->results.count; i++)
        a->results.at[i]->is_output = percent(a, is_read[a->results.at[i]->number] ? 5 : 85);
    a->results.at[a->results.count - 1]->is_output = true;
}

Sample *sample_generate(Context *cx, uint64_t seed)
{
    Author *a = &(Author){cx, NEW(cx, Sample), .state = seed * seed + seed};
    a->sample->seed = seed;
    a->budget = percent(a, 55) ? 500 : percent(a, 85) ? 5000 : 70000;
    a->usual_dtype = percent(a, 60)   ? DTYPE_FLOAT32
                     : percent(a, 30) ? DTYPE_INT64
                                      : (DType)between(a, 0, DTYPE_COUNT - 1);
    a->dynamic_percent = percent(a, 55) ? 0 : percent(a, 70) ? 35 : 100;
    a->favoured_family = (int)between(a, 0, COUNT_OF(families) - 1);
    for (int i = percent(a, 50) ? 1 : -1; i >= 0; i--)
        a->favoured_sizes[i] = any_size(a, a->budget > 5000 ? 66 : 18);
    for (int64_t left = between(a, 2, percent(a, 80) ? 8 : 20); left > 0;) {
        int item_count = a->sample->count, result_count = a->results.count;
        if (context_try(cx, follow_any_recipe, a)) {
            left--;
            continue;
        }
        if (cx->error.status != INGOT_ERROR_MODEL)
            fail_again(cx);
        left -= result_count > 0 && percent(a, 20);
        a->sample->count = item_count;
        a->results.count = result_count;
    }
    choose_outputs(a);
    return a->sample;
}
