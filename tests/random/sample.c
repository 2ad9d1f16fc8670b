/* Prints samples as Relay text. */
#include "tests/random/sample.h"

#include "frontend/read.h"
#include "ir/support/writer.h"

#include <stdlib.h>
#include <string.h>

enum { DOUBLED_SIZE = 64 };

int64_t random_below(uint64_t *state, int64_t bound)
{
    /* SplitMix64 */
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (int64_t)((bits ^ bits >> 31) % (uint64_t)bound);
}

const Item *sample_next_operand(const Sample *sample, const char **cursor)
{
    const char *mark = strchr(*cursor, '$');
    return mark ? &sample->items[strtol(mark + 1, (char **)cursor, 10)] : NULL;
}

static void mark_operands(const Sample *sample, const char *expression, bool *is_needed)
{
    for (const Item *operand; (operand = sample_next_operand(sample, &expression));)
        is_needed[operand->number] = true;
}

/* Equal sizes share a name, so that they agree at run time. */
static void write_parameter(Writer *w, const Item *item)
{
    writer_add(w, "%%x%d: Tensor[(", item->number);
    for (int axis = 0; axis < item->tensor->rank; axis++) {
        writer_add(w, "%s", axis ? ", " : "");
        if (item->unknown_axes >> axis & 1)
            writer_add(w, "?");
        else
            writer_add(w, "%s%" PRId64, item->named_axes >> axis & 1 ? "n" : "", item->tensor->shape[axis]);
    }
    writer_add(w, "), %s], ", dtypes[item->tensor->dtype].name);
}

static void write_expression(Writer *w, const Sample *sample, const char *expression, bool steps_are_given)
{
    const char *start = expression;
    for (const Item *operand; (operand = sample_next_operand(sample, &expression)); start = expression) {
        bool is_parameter = steps_are_given || operand->kind != ITEM_STEP;
        writer_add(w, "%.*s%%%s%d", (int)strcspn(start, "$"), start, is_parameter ? "x" : "",
                   operand->number);
    }
    writer_add(w, "%s", start);
}

TensorList sample_evaluate(Context *cx, const Sample *sample, const char *expression)
{
    bool is_needed[ITEM_LIMIT] = {0};
    mark_operands(sample, expression, is_needed);
    Writer w = {.cx = cx};
    TensorList operands = {0};
    writer_add(&w, "def @main(");
    for (int i = 0; i < sample->count; i++)
        if (is_needed[i]) {
            write_parameter(&w, &(Item){.number = i, .tensor = sample->items[i].tensor});
            list_push(cx, &operands, sample->items[i].tensor);
        }
    writer_add(&w, ") { ");
    write_expression(&w, sample, expression, true);
    writer_line(&w, " }");
    const char *text = writer_text(&w);
    return program_interpret(cx, relay_read(cx, NULL, text, strlen(text), &(ReadOptions){0}), operands, NULL);
}

/* Equal sizes change alike. Some stay, since they may have to match fixed ones. */
static int64_t other_size(int64_t size, uint64_t seed)
{
    const int64_t choices[] = {size, size,     size,     0,
                               1,    size + 1, size / 2, size < DOUBLED_SIZE ? 2 * size : size - 1};
    return choices[random_below(&(uint64_t){seed << 20 ^ (uint64_t)size}, COUNT_OF(choices))];
}

/* The input with other dynamic sizes, filled with its own elements over and over. */
static const Tensor *resize(Context *cx, const Item *input, uint64_t seed)
{
    Tensor shape = *input->tensor;
    for (int axis = 0; axis < shape.rank; axis++)
        if ((input->named_axes | input->unknown_axes) >> axis & 1)
            shape.shape[axis] = other_size(shape.shape[axis], seed);
    Tensor *tensor = tensor_create(cx, shape.dtype, shape.rank, shape.shape);
    size_t period = tensor_bytes(input->tensor), size = tensor_bytes(tensor);
    for (size_t done = 0; period && done < size; done += period)
        memcpy((char *)tensor->data + done, input->tensor->data, size - done < period ? size - done : period);
    return tensor;
}

Script sample_script(Context *cx, const Sample *sample)
{
    bool is_needed[ITEM_LIMIT] = {0};
    for (int i = sample->count - 1; i >= 0; i--) {
        is_needed[i] |= sample->items[i].is_output;
        if (is_needed[i] && sample->items[i].kind == ITEM_STEP)
            mark_operands(sample, sample->items[i].expression, is_needed);
    }

    Script script = {.is_exact = true};
    bool is_dynamic = false;
    Writer head = {.cx = cx}, body = {.cx = cx}, result = {.cx = cx};
    for (const Item *item = sample->items; item < sample->items + sample->count; item++) {
        if (!is_needed[item->number])
            continue;
        if (item->kind == ITEM_STEP) {
            writer_add(&body, "  %%%d = ", item->number);
            write_expression(&body, sample, item->expression, false);
            writer_line(&body, ";");
            script.is_exact &= item->is_exact;
        } else {
            write_parameter(&head, item);
            list_push(cx, item->kind == ITEM_INPUT ? &script.inputs : &script.weights,
                      (NamedTensor){arena_format(cx, "x%d", item->number), item->tensor});
        }
        if (item->kind == ITEM_INPUT) {
            is_dynamic |= item->named_axes || item->unknown_axes;
            const char *name = script.inputs.at[script.inputs.count - 1].name;
            list_push(cx, &script.resized_inputs, (NamedTensor){name, resize(cx, item, sample->seed)});
        }
        if (item->is_output) {
            write_expression(&result, sample, arena_format(cx, "%s, ", item->name), false);
            list_push(cx, &script.outputs, item);
        }
    }
    script.resized_inputs.count *= is_dynamic;
    script.text = arena_format(cx, "def @main(%s) {\n%s  (%s)\n}\n", writer_text(&head), writer_text(&body),
                               writer_text(&result));
    return script;
}
