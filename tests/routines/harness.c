/* The harness for the routines' tests. */
#include "tests/routines/harness.h"

#include "runtime/routine/routine.h"
#include "runtime/simd/simd.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>

enum { GUARD = 64, SCRATCH_FILLER = 0xff };

/* As a share of the largest output. */
static const double tolerance = 1e-5;

static const Target target = {"test",
                              VECTOR_REGISTERS < 32 ? SIMD_AVX2
                              : VECTOR_LANES == 4   ? SIMD_NEON
                                                    : SIMD_AVX512,
                              VECTOR_LANES};

Trial *trial_begin(RoutineKind kind, uint64_t seed)
{
    Context *cx = context_create();
    Trial *trial = NEW(cx, Trial);
    *trial = (Trial){
        .cx = cx, .random = seed * 0x9e3779b97f4a7c15 + 1, .routine = {.kind = kind, .operand_count = 2}};
    trial->request =
        (RoutineRequest){.target = &target, .routine = &trial->routine, .low = -INFINITY, .high = INFINITY};
    return trial;
}

void trial_end(Trial *trial)
{
    context_destroy(trial->cx);
}

int64_t trial_random(Trial *trial, int64_t low, int64_t high)
{
    trial->random = trial->random * 6364136223846793005 + 1442695040888963407;
    return low + (int64_t)(trial->random >> 33) % (high - low + 1);
}

const Index *trial_size(Trial *trial, int64_t value, bool dynamic)
{
    if (!dynamic)
        return index_int(trial->cx, value);
    trial->values[trial->variable_count] = value;
    return trial->variables[trial->variable_count++] = index_size(trial->cx, NULL);
}

int64_t trial_value(const Trial *trial, const Index *index)
{
    int64_t sum = index->constant;
    for (const Term *term = index->terms; term && term < index->terms + index->term_count; term++) {
        int64_t product = term->factor;
        for (int i = 0; i < term->product->count; i++)
            for (int v = 0; v < trial->variable_count; v++)
                product *= trial->variables[v] == term->product->at[i]->alone ? trial->values[v] : 1;
        sum += product;
    }
    return sum;
}

float *trial_element(const Trial *trial, const View *view, const int64_t *position)
{
    float *element = view->buffer->at + view->offset->constant;
    for (int axis = 0; axis < view->shape.rank; axis++)
        element += position[axis] * trial_value(trial, view->steps.at[axis]);
    return element;
}

static void unflatten(const Trial *trial, Shape shape, int64_t number, int64_t *position)
{
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        position[axis] = number % trial_value(trial, shape.at[axis]);
        number /= trial_value(trial, shape.at[axis]);
    }
}

static float *element_number(const Trial *trial, const View *view, int64_t number)
{
    int64_t position[RANK_LIMIT];
    unflatten(trial, view->shape, number, position);
    return trial_element(trial, view, position);
}

static int64_t element_count(const Trial *trial, const View *view)
{
    return trial_value(trial, shape_count(trial->cx, view->shape));
}

View trial_tensor(Trial *trial, Shape shape, const int *order, int gap)
{
    Context *cx = trial->cx;
    Buffer *buffer = NEW(cx, Buffer);
    View view = {buffer, DTYPE_FLOAT32, shape, index_int(cx, GUARD + 1), shape};
    const Index *step = index_int(cx, 1);
    for (int i = shape.rank - 1; i >= 0; i--, gap = 0) {
        const int axis = order ? order[i] : i;
        view.steps.at[axis] = index_is(shape.at[axis], 1) ? index_int(cx, 0) : step;
        step = index_mul(cx, step, index_add_int(cx, shape.at[axis], gap));
    }
    buffer->count = trial_value(trial, step) + 2 * GUARD;
    view.data = buffer->at = NEW_ARRAY(cx, float, buffer->count);
    for (int64_t i = 0; i < buffer->count; i++)
        buffer->at[i] = NAN;
    for (int64_t i = element_count(trial, &view) - 1; i >= 0; i--)
        *element_number(trial, &view, i) = (float)trial_random(trial, -100000, 100000) / 100000;
    return view;
}

void trial_result(Trial *trial, Shape shape)
{
    RoutineRequest *request = &trial->request;
    request->result = trial_tensor(trial, shape, NULL, (int)trial_random(trial, 0, 1));
    if (trial_random(trial, 0, 1))
        request->bias = trial_tensor(trial, indices_range(shape, shape.rank - 1, shape.rank), NULL, 0);
    if (trial_random(trial, 0, 1))
        request->residual = trial_tensor(trial, shape, NULL, (int)trial_random(trial, 0, 2));
    if (trial_random(trial, 0, 1))
        request->low = -0.5f;
    if (trial_random(trial, 0, 2) == 0)
        request->high = 2;
}

#define ELEMENT(Type, array, name)                                                                          \
    {                                                                                                       \
#array "[%d]." #name, offsetof(Type, array[0].name), sizeof(int64_t), sizeof(((Type *)0)->array[0]) \
    }
#define RESULT_MEMBERS(T)                                                                            \
    MEMBER(T, result), MEMBER(T, finish.bias), MEMBER(T, finish.residual), MEMBER(T, finish.clamps), \
        MEMBER(T, finish.low), MEMBER(T, finish.high), MEMBER(T, method), MEMBER(T, panel_columns)

// clang-format off
#define T MatrixProduct
static const Member product_members[] = {
    RESULT_MEMBERS(T), MEMBER(T, left), MEMBER(T, right), MEMBER(T, rows), MEMBER(T, columns), MEMBER(T, depth),
    MEMBER(T, left_row_step), MEMBER(T, left_depth_step), MEMBER(T, right_depth_step),
    MEMBER(T, right_column_step), MEMBER(T, result_step), MEMBER(T, residual_step), MEMBER(T, task_rows),
    MEMBER(T, task_columns), MEMBER(T, depth_chunk), MEMBER(T, batch_rank),
    MEMBER(T, streams_left), ELEMENT(T, batches, count),
    ELEMENT(T, batches, left_step), ELEMENT(T, batches, right_step), ELEMENT(T, batches, result_step),
    ELEMENT(T, batches, residual_step), {0}};
#undef T
#define T Convolution
static const Member convolution_members[] = {
    RESULT_MEMBERS(T), MEMBER(T, input), MEMBER(T, weights), MEMBER(T, groups), MEMBER(T, inputs),
    MEMBER(T, outputs), MEMBER(T, group_step), MEMBER(T, channel_step), MEMBER(T, transposed),
    MEMBER(T, task_panels), MEMBER(T, task_pixels), MEMBER(T, rank), ELEMENT(T, axes, size),
    ELEMENT(T, axes, extent), ELEMENT(T, axes, taps), ELEMENT(T, axes, stride), ELEMENT(T, axes, dilation),
    ELEMENT(T, axes, before), ELEMENT(T, axes, input_step), ELEMENT(T, axes, result_step),
    ELEMENT(T, axes, residual_step), {0}};
#undef T
#define T Winograd
static const Member winograd_members[] = {
    MEMBER(T, points[0]), MEMBER(T, points[1]), MEMBER(T, group_tiles), MEMBER(T, depth_chunk),
    MEMBER(T, task_bands), MEMBER(T, task_panels), MEMBER(T, least_tiles), {0}};
#undef T
// clang-format on

typedef union Argument {
    MatrixProduct product;
    Convolution convolution;
    Winograd winograd;
    Strassen strassen;
    Attention attention;
    Recurrent recurrent;
} Argument;

static Member find_member(const Member *members, const char *name)
{
    const char *subscript = strchr(name, '[');
    const int number = subscript ? subscript[1] - '0' : 0;
    for (; members->name; members++) {
        char spelled[64];
        snprintf(spelled, sizeof spelled, members->name, number);
        if (strcmp(spelled, name) == 0)
            return (Member){name, members->offset + (size_t)number * members->array_step, members->size};
    }
    return (Member){0};
}

static bool calls(const Trial *trial, const char *function)
{
    return strcmp(trial->call.function, function) == 0;
}

/* A Winograd starts with its Convolution, and a Strassen with its MatrixProduct. */
static Member member_for(const Trial *trial, const char *name)
{
    static const char direct[] = "direct.";
    if (trial->callee)
        return find_member(trial->callee->members, name);
    if (calls(trial, "strassen"))
        return find_member(product_members, name + strlen("plain."));
    if (calls(trial, "winograd"))
        return strstr(name, direct) == name ? find_member(convolution_members, name + strlen(direct))
                                            : find_member(winograd_members, name);
    const bool is_product = calls(trial, "product") || calls(trial, "row_product");
    return find_member(is_product ? product_members : convolution_members, name);
}

static void set_field(const Trial *trial, const Field *field, Argument *argument)
{
    const Member member = member_for(trial, field->name);
    if (!member.name)
        cr_assert_fail("%s has no member %s", trial->call.structure, field->name);
    union {
        int64_t wide;
        int narrow;
        float real;
        void *address;
    } value;
    if (field->kind == FIELD_INDEX && member.size == sizeof(int)) {
        value.narrow = (int)trial_value(trial, field->index);
    } else if (field->kind == FIELD_INDEX) {
        value.wide = trial_value(trial, field->index);
    } else if (field->kind == FIELD_FLOAT) {
        value.real = field->real;
    } else if (field->kind == FIELD_VIEW) {
        value.address = field->view->buffer->at + field->view->offset->constant;
    } else {
        value.address = arena_allocate(trial->cx, field->packing->size + 1, 1);
        field->packing->fill(field->packing->recipe, value.address);
    }
    memcpy((char *)argument + member.offset, &value, member.size);
}

static int64_t count_tasks(const Trial *trial, const Argument *argument)
{
    if (trial->callee)
        return trial->callee->tasks(argument);
    if (calls(trial, "product"))
        return product_tasks(&argument->product);
    if (calls(trial, "row_product"))
        return row_product_tasks(&argument->product);
    if (calls(trial, "winograd"))
        return winograd_tasks(&argument->winograd);
    if (calls(trial, "strassen"))
        return strassen_tasks(&argument->strassen);
    return convolution_tasks(&argument->convolution);
}

static Region run_task(const Trial *trial, Argument *argument, int64_t task, char *scratch)
{
    if (trial->callee)
        return trial->callee->run(argument, task, scratch);
    if (calls(trial, "product"))
        return product_task(&argument->product, task, scratch);
    if (calls(trial, "row_product"))
        return row_product_task(&argument->product, task, scratch);
    if (calls(trial, "winograd"))
        return winograd_task(&argument->winograd, task, scratch);
    if (calls(trial, "strassen"))
        return strassen_task(&argument->strassen, task, scratch);
    return convolution_task(&argument->convolution, task, scratch);
}

/* Moves each region out as its task ends, as an epilogue might, and leaves NaN behind. */
static float *run_tasks(Trial *trial, const char *name)
{
    const View *result = &trial->request.result;
    const int64_t count = element_count(trial, result);
    const int64_t columns = trial_value(trial, result->shape.at[result->shape.rank - 1]);
    trial->call = routine_choose(trial->cx, &trial->request);
    Argument argument;
    memset(&argument, 0, sizeof argument);
    for (int i = 0; i < trial->call.fields.count; i++)
        set_field(trial, &trial->call.fields.at[i], &argument);

    const size_t scratch_size = (size_t)trial->call.scratch_size;
    char *scratch = memset(arena_allocate(trial->cx, scratch_size + GUARD, 1), SCRATCH_FILLER, scratch_size);
    float *actual = NEW_ARRAY(trial->cx, float, count + 1);
    int64_t finished = 0;
    for (int64_t task = 0; task < count_tasks(trial, &argument); task++) {
        Region region = run_task(trial, &argument, task, scratch);
        if (!routine_gives_regions(&trial->routine))
            region = (Region){0, task + 1 == count_tasks(trial, &argument) ? count / columns : 0, 0, columns};
        for (int64_t i = 0; i < region.rows * region.columns; i++, finished++) {
            const int64_t number =
                (region.row + i / region.columns) * columns + region.column + i % region.columns;
            actual[number] = *element_number(trial, result, number);
            *element_number(trial, result, number) = NAN;
        }
    }
    bool untouched = true;
    for (int64_t i = 0; i < result->buffer->count; i++)
        untouched &= isnan(result->buffer->at[i]) != 0;
    for (int i = 0; i < GUARD; i++)
        untouched &= !scratch[scratch_size + i];
    if (finished != count || !untouched)
        cr_assert_fail("%s: the regions cover %" PRId64 " of %" PRId64 ", or a guard changed", name, finished,
                       count);
    return actual;
}

void trial_check(Trial *trial, double (*sum)(const Trial *trial, const int64_t *position), const char *name)
{
    const RoutineRequest *request = &trial->request;
    const Shape shape = request->result.shape;
    const float *actual = run_tasks(trial, name);
    double largest = 1, error = 0;
    for (int64_t i = element_count(trial, &request->result) - 1; i >= 0; i--) {
        int64_t position[RANK_LIMIT];
        unflatten(trial, shape, i, position);
        double expected = sum(trial, position);
        expected +=
            request->bias.buffer ? *trial_element(trial, &request->bias, &position[shape.rank - 1]) : 0;
        expected += request->residual.buffer ? *trial_element(trial, &request->residual, position) : 0;
        largest = isfinite(expected) ? fmax(largest, fabs(expected)) : largest;
        expected = expected < request->low    ? request->low
                   : expected > request->high ? request->high
                                              : expected;
        if (isfinite(expected) && isfinite(actual[i]))
            error = fmax(error, fabs(expected - actual[i]));
        else if (isnan(expected) ? !isnan(actual[i]) : expected != actual[i])
            cr_assert_fail("%s: element %" PRId64 " is %g, not %g", name, i, actual[i], expected);
    }
    cr_assert(error <= tolerance * largest, "%s: an error of %g against %g", name, error, largest);
}
