/* Every value in these programs has the shape (rows, 6), so any can be an operand of any step. Each step
 * keeps its result near [-1, 1], where rounding stays small. */
#include "tests/fuse/random_program.h"

#include "ir/support/writer.h"
#include "tests/fuse/trial.h"

enum { INPUT_COUNT = 6, STEP_LIMIT = 24, RESULT_LIMIT = 4, RECENT = 4 };

/* $ stands for an operand, and @ for the step's own temporary. */
static const struct {
    const char *temporary, *result;
} steps[] = {
    {NULL, "tanh($)"},
    {NULL, "nn.relu($)"},
    {NULL, "multiply($, $)"},
    {NULL, "multiply(add($, $), 0.5f)"},
    {NULL, "maximum($, subtract(%wb, 1f))"},
    {NULL, "sin(add(add(add($, $), add($, $)), add($, $)))"},
    {NULL, "where(less(%x0, 0f), $, $)"},
    {NULL, "nn.softmax($)"},
    {NULL, "multiply($, mean($, axis=[1], keepdims=True))"},
    {NULL, "minimum($, max($, axis=[0]))"},
    {NULL, "tanh(nn.bias_add(multiply(nn.dense($, %w), 0.125f), %wb))"},
    {NULL, "multiply(nn.matmul($, transpose(%k, axes=None)), 0.25f)"},
    {NULL, "transpose(cos(transpose($, axes=None)), axes=None)"},
    {NULL, "reshape(negative(reshape($, newshape=[-1, 2, 3])), newshape=[-1, 6])"},
    {NULL, "reverse($, axis=1)"},
    {NULL, "sort($, axis=1)"},
    {NULL, "annotation.stop_fusion($)"},
    {NULL, "mean(stack(($, $, $, $, $), axis=1), axis=[1])"},
    {NULL,
     "strided_slice(concatenate(($, $, $, $, $, $, $), axis=1), begin=[2], end=[42], strides=[7], axes=[1])"},
    {"split($, indices_or_sections=6, axis=1)", "concatenate((@.5, @.3, abs(@.1), @.0, @.2, @.4), axis=1)"},
    {"split(nn.dense($, %w), indices_or_sections=2, axis=1)",
     "tile(multiply(tanh(@.0), sigmoid(@.1)), reps=[1, 2])"},
    {NULL, "if (less(sum(%x1), 0f)) { sin($) } else { multiply($, $) }"},
};

typedef struct Author {
    Writer w;
    uint64_t state;
    int values; /* the inputs, then the steps so far */
} Author;

/* Mostly recent values, which makes chains and diamonds. */
static void write_operand(Author *a)
{
    int value = a->values - 1 - random_below(&a->state, random_below(&a->state, 3) ? RECENT : a->values);
    writer_add(&a->w, value < INPUT_COUNT ? "%%x%d" : "%%%d", value < INPUT_COUNT ? value : 2 * value);
}

static void write_line(Author *a, int number, const char *pattern)
{
    writer_add(&a->w, "%%%d = ", number);
    for (const char *at = pattern; *at; at++)
        if (*at == '$')
            write_operand(a);
        else if (*at == '@')
            writer_add(&a->w, "%%%d", number + 1);
        else
            writer_add(&a->w, "%c", *at);
    writer_line(&a->w, ";");
}

const char *random_program(Context *cx, uint64_t seed)
{
    static const char *const rows[] = {"5", "rows", "?"};
    Author a = {.w = {.cx = cx}, .state = seed, .values = INPUT_COUNT};
    writer_add(&a.w, "def @main(");
    for (int i = 0; i < INPUT_COUNT; i++)
        writer_add(&a.w, "%%x%d: Tensor[(%s, 6), float32], ", i, rows[seed % COUNT_OF(rows)]);
    writer_line(&a.w,
                "%%k: Tensor[(6, 6), float32], %%w: Tensor[(6, 6), float32], %%wb: Tensor[(6), float32]) {");
    for (int left = 1 + random_below(&a.state, STEP_LIMIT); left; left--, a.values++) {
        int kind = random_below(&a.state, COUNT_OF(steps));
        if (steps[kind].temporary)
            write_line(&a, 2 * a.values + 1, steps[kind].temporary);
        write_line(&a, 2 * a.values, steps[kind].result);
    }
    writer_add(&a.w, "(%%%d, ", 2 * (a.values - 1));
    for (int left = random_below(&a.state, RESULT_LIMIT); left; left--) {
        write_operand(&a);
        writer_add(&a.w, ", ");
    }
    writer_line(&a.w, ") }");
    return writer_text(&a.w);
}
