/* The messages of a compiled model. They are put together by hand, so that a model needs no stdio. */
#include "runtime/model_internal.h"

#include <string.h>

/* Inlined at every word, it would more than double this file's share of each model. */
static __attribute__((noinline)) void say_bytes(Model *model, const char *text, size_t size)
{
    size_t length = strlen(model->message);
    size_t room = MODEL_MESSAGE_SIZE - 1 - length;
    size = size < room ? size : room;
    memcpy(model->message + length, text, size);
    model->message[length + size] = '\0';
}

void model_say(Model *model, const char *text)
{
    say_bytes(model, text, strlen(text));
}

void model_say_number(Model *model, int64_t number)
{
    char digits[sizeof "-9223372036854775808"];
    char *first = digits + sizeof digits - 1;
    uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    *first = '\0';
    do {
        *--first = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (number < 0)
        *--first = '-';
    model_say(model, first);
}

void model_say_port(Model *model, int port)
{
    model_say(model, port < model->program->input_count ? "input \"" : "output \"");
    model_say(model, model->program->ports[port].name);
    model_say(model, "\"");
}

int model_refuse_port(Model *model, int port, const char *why)
{
    model_say_port(model, port);
    model_say(model, why);
    return MODEL_BAD_TENSOR;
}

static void say_element_type(Model *model, const ModelTensor *tensor)
{
    switch (tensor->code) {
    case MODEL_INT:
        model_say(model, "int");
        break;
    case MODEL_UINT:
        model_say(model, "uint");
        break;
    case MODEL_FLOAT:
        model_say(model, "float");
        break;
    case MODEL_BFLOAT:
        model_say(model, "bfloat");
        break;
    case MODEL_BOOL:
        model_say(model, "bool");
        break;
    default:
        model_say(model, "unknown");
    }
    if (tensor->code != MODEL_BOOL || tensor->bits != 8)
        model_say_number(model, tensor->bits);
    if (tensor->lanes != 1) {
        model_say(model, "x");
        model_say_number(model, tensor->lanes);
    }
}

static void say_tensor(Model *model, const ModelTensor *tensor)
{
    say_element_type(model, tensor);
    if (tensor->ndim < 0 || tensor->ndim > MODEL_RANK_LIMIT || (tensor->ndim && !tensor->shape)) {
        model_say(model, " of rank ");
        model_say_number(model, tensor->ndim);
        model_say(model, tensor->shape ? "" : " with no shape");
        return;
    }
    model_say(model, "[");
    for (int axis = 0; axis < tensor->ndim; axis++) {
        model_say(model, axis ? ", " : "");
        model_say_number(model, tensor->shape[axis]);
    }
    model_say(model, "]");
}

static bool is_known_slot(int64_t size, int known_slots)
{
    return size < 0 && MODEL_SLOT(size) < known_slots;
}

static void say_known_sizes(Model *model, const ModelPort *port, int known_slots)
{
    bool adds_something = false;
    for (int axis = 0; axis < port->rank; axis++)
        adds_something |= is_known_slot(port->shape[axis], known_slots);
    if (!adds_something)
        return;
    model_say(model, ", which here is [");
    for (int axis = 0; axis < port->rank; axis++) {
        model_say(model, axis ? ", " : "");
        if (port->shape[axis] >= 0 || is_known_slot(port->shape[axis], known_slots))
            model_say_number(model, model_port_size(model, port, axis));
        else
            model_say(model, "?");
    }
    model_say(model, "]");
}

int model_refuse_tensor(Model *model, int port, const ModelTensor *tensor, int known_slots)
{
    model_say_port(model, port);
    model_say(model, " is ");
    say_tensor(model, tensor);
    model_say(model, ", but must be ");
    model_say(model, model->program->ports[port].type);
    say_known_sizes(model, &model->program->ports[port], known_slots);
    return MODEL_BAD_TENSOR;
}

int model_fail(Model *model, const char *text, const int64_t *values)
{
    for (; *text; text++) {
        if (text[0] == '%' && text[1] != '%') {
            model_say_number(model, *values++);
            continue;
        }
        text += text[0] == '%';
        say_bytes(model, text, 1);
    }
    return MODEL_FAILED_CHECK;
}

int model_fail_too_large(Model *model)
{
    model_say(model, "these sizes make a tensor that is too large");
    return MODEL_NO_MEMORY;
}
