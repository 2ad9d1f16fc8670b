/* Spans against runtime/scalar.h. A test file chooses a form of span, defines SUITE, Slot and Lanes, and then
 * includes this. */
#include "runtime/scalar.h"
#include "runtime/simd/simd.h"
#include "runtime/span/catalogue.h"

#include <criterion/criterion.h>

#define SPAN_TEST(name) SPAN_TEST_IN(SUITE, name)
#define SPAN_TEST_IN(suite, name) Test(suite, name)
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { ROOM = 16384, UNTOUCHED = 0x5a };

typedef struct Steps {
    int64_t row, lane;
} Steps;

typedef struct Layout {
    int64_t rows, lanes;
    Steps operands[3], result;
} Layout;

static const int64_t sizes[][2] = {{1, 0},   {0, 5},  {1, 1},   {3, 3},   {2, 4},   {5, 7},
                                   {8, 8},   {9, 9},  {2, 15},  {16, 16}, {35, 17}, {3, 31},
                                   {33, 33}, {2, 64}, {17, 67}, {300, 2}, {3, 512}, {2, 1025}};
enum { STEP_KINDS = 9, WRITABLE_STEP_KINDS = 6, LAYOUT_COUNT = COUNT(sizes) * STEP_KINDS };

/* Dense, padded, transposed, strided two ways and reversed; then the same along rows, along lanes and both.
 */
static Steps steps_of(int kind, int64_t rows, int64_t lanes)
{
    const Steps steps[STEP_KINDS] = {{lanes, 1},   {lanes + 3, 1}, {1, rows}, {2 * lanes, 2}, {3 * lanes, 3},
                                     {-lanes, -1}, {0, 1},         {1, 0},    {0, 0}};
    return steps[kind];
}

static Layout layout_of(int number)
{
    int size = number / STEP_KINDS, kind = number % STEP_KINDS;
    Layout layout = {.rows = sizes[size][0], .lanes = sizes[size][1]};
    for (int k = 0; k < 3; k++)
        layout.operands[k] = steps_of((kind + k * size / 2) % STEP_KINDS, layout.rows, layout.lanes);
    layout.result = steps_of(size % 2 ? kind % WRITABLE_STEP_KINDS : 0, layout.rows, layout.lanes);
    return layout;
}

static int64_t at(Steps steps, int64_t i, int64_t j)
{
    return ROOM / 2 + i * steps.row + j * steps.lane;
}

static uint64_t scramble(uint64_t x)
{
    x = (x + 1) * 0x9e3779b97f4a7c15u;
    x = (x ^ x >> 31) * 0xbf58476d1ce4e5b9u;
    return x ^ x >> 29;
}

/* Small numbers, the edges of every width, and any bits. */
static uint64_t integer_sample(uint64_t random)
{
    uint64_t rest = random >> 8;
    return random % 4 < 2    ? rest % 7 - 3
           : random % 4 == 2 ? (UINT64_C(1) << rest % 64) - (rest >> 8) % 2
                             : scramble(rest);
}

/* Set by a test, which has a process of its own, for reals whose sums and products are exact in any order. */
static int order_matters;

static double real_sample(uint64_t random)
{
    if (order_matters)
        return random % 997 == 0    ? NAN
               : random % 101 == 0  ? 2
               : random % 1009 == 0 ? -0.5
               : random % 3         ? 1
                                    : -1;
    const double special[] = {0,      -0.0,    1,      -1,   2.5,   -0.5,     65520,     1e-7,
                              0x1p31, -0x1p31, 0x1p63, 1e30, 1e-40, INFINITY, -INFINITY, NAN};
    return random % 4 ? (double)(random >> 40) * 0x1p-22 - 2 : special[(random >> 8) % COUNT(special)];
}

/* NaNs are all alike. Approximations are held to their bounds by accuracy_test.c. */
static int reals_agree(double a, double b, double tolerance)
{
    return a == b || (isnan(a) && isnan(b)) || fabs(a - b) <= tolerance * fmax(1, fmin(fabs(a), fabs(b)));
}

/* The catalogue names types as element_T, so the helpers for T are named after that. */
#define TYPE_HELPERS(Element, Span, load, write, sample, agreement)                                        \
    typedef Span span_of_##Element;                                                                        \
    static const Element *samples_##Element(int operand)                                                   \
    {                                                                                                      \
        static Element samples[3][ROOM];                                                                   \
        static int made;                                                                                   \
        for (; made < 3 * ROOM; made++) {                                                                  \
            uint64_t random = scramble((uint64_t)made);                                                    \
            samples[made / ROOM][made % ROOM] = (Element)(sample);                                         \
        }                                                                                                  \
        return samples[operand];                                                                           \
    }                                                                                                      \
    static int agree_##Element(Element a, Element b, __attribute__((unused)) double tolerance)             \
    {                                                                                                      \
        return agreement;                                                                                  \
    }                                                                                                      \
    static __attribute__((noinline))                                                                       \
    Span load_##Element(Slot slot, const Layout *layout, int k, int64_t i, int64_t j)                      \
    {                                                                                                      \
        Steps steps = layout->operands[k];                                                                 \
        return load(slot, samples_##Element(k) + at(steps, i, j), steps.row, steps.lane);                  \
    }                                                                                                      \
    static                                                                                                 \
        __attribute__((noinline)) void store_##Element(Lanes lanes, Element *address, Steps steps, Span a) \
    {                                                                                                      \
        write(lanes, address, steps.row, steps.lane, a);                                                   \
    }
#define HELPERS_OF(T, sample, agreement) \
    TYPE_HELPERS(element_##T, span_##T, span_load_##T, span_store_##T, sample, agreement)
#define INTEGER_HELPERS(T) HELPERS_OF(T, integer_sample(random), a == b)

HELPERS_OF(bool, random % 2, a == b)
INTEGER_TYPES(INTEGER_HELPERS)
HELPERS_OF(f16, random, reals_agree(f16_to_f32(a), f16_to_f32(b), 0))
HELPERS_OF(bf16, random, reals_agree(bf16_to_f32(a), bf16_to_f32(b), 0))
HELPERS_OF(f32, real_sample(random), reals_agree(a, b, tolerance))
HELPERS_OF(f64, real_sample(random), reals_agree(a, b, tolerance * 0x1p-29))

typedef struct Check {
    const char *name;
    size_t size;
    void (*compute)(const Layout *layout, void *result);
    int (*is_right)(const Layout *layout, int64_t i, int64_t j, const void *element);
} Check;

#define LOADED(k, Element) load_##Element(SLOT(k), layout, k, i, j)
#define SAMPLE(k, Element) samples_##Element(k)[at(layout->operands[k], i, j)]
#define OPERANDS_1(get, Element) get(0, Element)
#define OPERANDS_2(get, Element) get(0, Element), get(1, Element)
#define OPERANDS_3(get, Element) get(0, Element), get(1, Element), get(2, Element)

/* The result goes INTO its place, or takes the slot of the first operand. */
#define DEFINE_CHECK(name, Result, function, expected, ...)                                     \
    static void compute_##name(const Layout *layout, void *result)                              \
    {                                                                                           \
        SPAN_SLOTS(4);                                                                          \
        const Steps steps = layout->result;                                                     \
        FOR_ROWS (i, layout->rows, layout->lanes)                                               \
            FOR_LANES (j, layout->lanes) {                                                      \
                Result *place = (Result *)result + at(steps, i, j);                             \
                store_##Result(SPAN_LANES, place, steps, APPLY(function, __VA_ARGS__));         \
            }                                                                                   \
    }                                                                                           \
    static int is_right_##name(const Layout *layout, int64_t i, int64_t j, const void *element) \
    {                                                                                           \
        (void)layout;                                                                           \
        return agree_##Result(*(const Result *)element, expected, 1e-6);                        \
    }
#define APPLY(function, ...) \
    function(layout->rows % 2 ? INTO(3, place, steps.row, steps.lane) : SLOT(0), __VA_ARGS__)
#define CHECK_ROW(name, Result) {#name, sizeof(Result), compute_##name, is_right_##name},

/* A limit that is NaN is outside the contract of at_least and at_most, so any result will do. */
static float limited(float (*function)(float, float), float a, float limit, const void *actual)
{
    return isnan(limit) ? *(const float *)actual : function(a, limit);
}
#define at_least_f32(...) limited(at_least_f32, __VA_ARGS__, element)
#define at_most_f32(...) limited(at_most_f32, __VA_ARGS__, element)

/* It may round once or twice, and the vector form rounds once where it can. */
#define multiply_add_f32(...) (VECTOR_FUSES ? fmaf(__VA_ARGS__) : multiply_add_f32(__VA_ARGS__))

#define CATALOGUE_ENTRY(function, arity, Operand, Result)                                        \
    DEFINE_CHECK(function, Result, span_##function, function(OPERANDS_##arity(SAMPLE, Operand)), \
                 OPERANDS_##arity(LOADED, Operand))
EVERY_FUNCTION
#undef CATALOGUE_ENTRY

#define MOVEMENT_CHECKS(Element, copy, select, gather)                                                       \
    DEFINE_CHECK(copy, Element, span_##copy, SAMPLE(0, Element), LOADED(0, Element))                         \
    DEFINE_CHECK(select, Element, span_##select,                                                             \
                 SAMPLE(1, element_bool) ? SAMPLE(0, Element) : SAMPLE(2, Element), LOADED(1, element_bool), \
                 LOADED(0, Element), LOADED(2, Element))                                                     \
    DEFINE_CHECK(gather, Element, span_##gather, SAMPLE(0, Element), samples_##Element(0), 0, 0,             \
                 span_count_i64(SLOT(0), at(layout->operands[0], i, j), layout->operands[0].row,             \
                                layout->operands[0].lane),                                                   \
                 0)
#define DEFINE_MOVEMENT_CHECKS(T) MOVEMENT_CHECKS(element_##T, copy_##T, select_##T, gather_##T)
#define MOVEMENT_ROWS(T) \
    CHECK_ROW(copy_##T, element_##T) CHECK_ROW(select_##T, element_##T) CHECK_ROW(gather_##T, element_##T)
ELEMENT_TYPES(DEFINE_MOVEMENT_CHECKS)

static void run_check(const Check *check, int number)
{
    static uint64_t result[ROOM], untouched[ROOM];
    const Layout layout = layout_of(number);
    if (!untouched[0]) {
        memset(untouched, UNTOUCHED, sizeof untouched);
        memset(result, UNTOUCHED, sizeof result);
    }
    check->compute(&layout, result);
    for (int64_t i = 0; i < layout.rows; i++)
        for (int64_t j = 0; j < layout.lanes; j++) {
            char *element = (char *)result + (size_t)at(layout.result, i, j) * check->size;
            if (!check->is_right(&layout, i, j, element))
                cr_assert_fail("%s is wrong at [%ld, %ld] in layout %d", check->name, i, j, number);
            memset(element, UNTOUCHED, check->size);
        }
    if (memcmp(result, untouched, ROOM * check->size) != 0)
        cr_assert_fail("%s wrote outside its result in layout %d", check->name, number);
}

SPAN_TEST(every_function_agrees_with_its_scalar_in_every_layout)
{
#define CATALOGUE_ENTRY(function, arity, Operand, Result) CHECK_ROW(function, Result)
    static const Check checks[] = {EVERY_FUNCTION ELEMENT_TYPES(MOVEMENT_ROWS)};
#undef CATALOGUE_ENTRY
    for (size_t c = 0; c < COUNT(checks); c++)
        for (int number = 0; number < LAYOUT_COUNT; number++)
            run_check(&checks[c], number);
}

/* Each row is taken in two loops. */
#define DEFINE_TOTAL_CHECK(name, T, identity)                                                                \
    static void check_total_##name##_##T(const Layout *layout)                                               \
    {                                                                                                        \
        static element_##T totals[ROOM];                                                                     \
        const int64_t split = layout->lanes / 3;                                                             \
        SPAN_SLOTS(1);                                                                                       \
        FOR_ROWS (i, layout->rows, layout->lanes) {                                                          \
            total_##T total;                                                                                 \
            total_##name##_begin_##T(&total);                                                                \
            for (int64_t first = 0, part = 0; part < 2; part++, first = split)                               \
                FOR_LANES (j, part ? layout->lanes - split : split)                                          \
                    total_##name##_##T(SPAN_LANES, &total,                                                   \
                                       load_element_##T(SLOT(0), layout, 0, i, first + j));                  \
            total_##name##_store_##T(SPAN_ROWS, &total, totals + 2 * i, 2);                                  \
        }                                                                                                    \
        for (int64_t i = 0; i < layout->rows; i++) {                                                         \
            element_##T expected = identity;                                                                 \
            for (int64_t j = 0; j < layout->lanes; j++)                                                      \
                expected = name##_##T(expected, SAMPLE(0, element_##T));                                     \
            if (!agree_element_##T(totals[2 * i], expected, 0))                                              \
                cr_assert_fail("total_" #name "_" #T " is wrong in row %ld of %ld lanes", i, layout->lanes); \
        }                                                                                                    \
    }
#define TOTAL_CHECK_ROW(name, T, identity) check_total_##name##_##T,
EVERY_TOTAL(DEFINE_TOTAL_CHECK)

SPAN_TEST(every_total_agrees_with_a_plain_loop)
{
    void (*const checks[])(const Layout *) = {EVERY_TOTAL(TOTAL_CHECK_ROW)};
    order_matters = 1;
    for (size_t c = 0; c < COUNT(checks); c++)
        for (int number = 0; number < LAYOUT_COUNT; number++) {
            Layout layout = layout_of(number);
            checks[c](&layout);
        }
}

SPAN_TEST(a_long_sum_stays_accurate)
{
    const int64_t count = 100000003;
    float sum;
    SPAN_SLOTS(0);
    SPAN_UNIFORM(f32, tenth, 0.1f);
    total_f32 total;
    total_add_begin_f32(&total);
    FOR_LANES (j, count) {
        (void)j;
        total_add_long_f32(SPAN_LANES, &total, tenth);
    }
    total_add_store_f32(SPAN_ROWS, &total, &sum, 0);
    cr_expect_float_eq(sum / ((double)count * 0.1f), 1, 1e-6);
}

SPAN_TEST(accumulators_and_results_may_replace_their_operands)
{
    enum { ROWS = 5, LANES = 48, TURNS = 3 };
    float data[ROWS * LANES];
    for (int k = 0; k < ROWS * LANES; k++)
        data[k] = (float)k;
    SPAN_SLOTS(2);
    SPAN_UNIFORM(f32, one, 1);
    FOR_ROWS (i, ROWS, LANES)
        FOR_WHOLE_LANES (j, LANES) {
            float *place = data + i * LANES + j;
            span_f32 x = span_load_f32(SLOT(0), place, LANES, 1), sum = span_add_f32(SLOT(1), one, one);
            for (int turn = 0; turn < TURNS; turn++)
                sum = span_add_f32(SLOT(1), sum, x);
            span_store_f32(SPAN_LANES, place, LANES, 1, span_subtract_f32(INTO(0, place, LANES, 1), sum, x));
        }
    for (int k = 0; k < ROWS * LANES; k++)
        cr_assert_eq(data[k], 2 + (TURNS - 1) * k);
}
