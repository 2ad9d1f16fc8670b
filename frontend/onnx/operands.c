/* A node's inputs, outputs and attributes, as its row reads them. */
#include "frontend/onnx/importer.h"

#include <string.h>

void onnx_refuse(Translation *t, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(t->cx, format, arguments);
    va_end(arguments);
    importer_refuse(t->importer, "%s", message);
}

Node *onnx_optional(Translation *t, int i)
{
    return i < t->inputs.count ? t->inputs.at[i] : NULL;
}

Node *onnx_input(Translation *t, int i)
{
    Node *input = onnx_optional(t, i);
    if (!input)
        fail(t->cx, "input %d is missing", i);
    return input;
}

Node *onnx_input_of_rank(Translation *t, int i, int rank)
{
    Node *input = onnx_input(t, i);
    if (input->type->shape.rank != rank)
        fail(t->cx, "input %d has rank %d, but must have rank %d", i, input->type->shape.rank, rank);
    return input;
}

bool onnx_wants(const Translation *t, int i)
{
    return i < t->outputs.count && t->node->outputs.at[i].len;
}

void onnx_output(Translation *t, int i, Node *value)
{
    if (i < t->outputs.count)
        t->outputs.at[i] = value;
}

bool onnx_has(const Translation *t, const char *name)
{
    return onnx_attributes_find(t->attributes, name);
}

static const OnnxAttribute *read_attribute(Translation *t, const char *name)
{
    const OnnxAttribute *attribute = onnx_attributes_find(t->attributes, name);
    if (attribute)
        t->attribute_was_read[attribute - t->attributes.at] = true;
    return attribute;
}

const OnnxAttribute *onnx_attribute(Translation *t, const char *name, OnnxAttributeType type)
{
    static const char *const type_names[] = {[ONNX_FLOAT] = "a float",
                                             [ONNX_INT] = "an integer",
                                             [ONNX_STRING] = "a string",
                                             [ONNX_TENSOR] = "a tensor",
                                             [ONNX_GRAPH] = "a graph",
                                             [ONNX_FLOATS] = "a list of floats",
                                             [ONNX_INTS] = "a list of integers",
                                             [ONNX_STRINGS] = "a list of strings",
                                             [ONNX_SPARSE_TENSOR] = "a sparse tensor"};
    const OnnxAttribute *attribute = read_attribute(t, name);
    if (attribute && attribute->type != type)
        onnx_refuse(t, "the attribute \"%s\" must be %s", name, type_names[type]);
    return attribute;
}

static const OnnxAttribute *required(Translation *t, const char *name, OnnxAttributeType type)
{
    const OnnxAttribute *attribute = onnx_attribute(t, name, type);
    if (!attribute)
        onnx_refuse(t, "the attribute \"%s\" is missing", name);
    return attribute;
}

int64_t onnx_required_int(Translation *t, const char *name)
{
    return required(t, name, ONNX_INT)->fields->i;
}

int64_t onnx_int(Translation *t, const char *name, int64_t fallback)
{
    return onnx_has(t, name) ? onnx_required_int(t, name) : fallback;
}

int64_t onnx_positive_int(Translation *t, const char *name)
{
    int64_t value = onnx_required_int(t, name);
    if (value < 1 || value > INT_MAX)
        fail(t->cx, "%s must be from 1 to %d, not %" PRId64, name, INT_MAX, value);
    return value;
}

int64_t onnx_positive_int_or(Translation *t, const char *name, int64_t fallback)
{
    return onnx_has(t, name) ? onnx_positive_int(t, name) : fallback;
}

bool onnx_flag(Translation *t, const char *name, bool fallback)
{
    return onnx_int(t, name, fallback) != 0;
}

double onnx_float(Translation *t, const char *name, double fallback)
{
    const OnnxAttribute *attribute = onnx_attribute(t, name, ONNX_FLOAT);
    return attribute ? attribute->fields->f : (float)fallback;
}

const char *onnx_text(Translation *t, const char *name, const char *fallback)
{
    return fallback && !onnx_has(t, name) ? fallback
                                          : wire_text(t->cx, required(t, name, ONNX_STRING)->fields->s);
}

int onnx_choice(Translation *t, const char *name, const char *const *choices)
{
    const char *text = onnx_text(t, name, choices[0]);
    for (int i = 0; choices[i]; i++)
        if (strcmp(text, choices[i]) == 0)
            return i;
    onnx_refuse(t, "%s=\"%s\" is not supported", name, text);
}

IntList onnx_ints(Translation *t, const char *name)
{
    const OnnxAttribute *attribute = onnx_attribute(t, name, ONNX_INTS);
    IntList values = {0};
    for (size_t i = 0; attribute && i < attribute->fields->n_ints; i++)
        list_push(t->cx, &values, attribute->fields->ints[i]);
    return values;
}

IntList onnx_ints_or(Translation *t, const char *name, int count, int64_t fallback)
{
    IntList values = onnx_ints(t, name);
    if (values.count && values.count != count)
        fail(t->cx, "the attribute \"%s\" has %d values, but must have %d", name, values.count, count);
    while (values.count < count)
        list_push(t->cx, &values, fallback);
    return values;
}

IntList onnx_positive_ints(Translation *t, const char *name, int count)
{
    IntList values = onnx_ints_or(t, name, count, 1);
    for (int i = 0; i < count; i++)
        if (values.at[i] < 1 || values.at[i] > ELEMENT_LIMIT)
            fail(t->cx, "%s cannot hold %" PRId64, name, values.at[i]);
    return values;
}

static const Tensor *tensor_of_numbers(Context *cx, DType dtype, int rank, size_t count, const void *numbers)
{
    Tensor *tensor = tensor_create(cx, dtype, rank, &(int64_t){(int64_t)count});
    if (count)
        memcpy(tensor->data, numbers, tensor_bytes(tensor));
    return tensor;
}

static const Tensor *stored_tensor(Translation *t, const OnnxAttribute *attribute)
{
    Weights *weights = &t->importer->weights;
    const Wire__Attribute *fields = attribute->fields;
    t->importer->is_beyond_ingot = true; /* a weight that cannot be read is never left to run time */
    const Tensor *tensor =
        attribute->type == ONNX_TENSOR
            ? weights_dense(weights, wire_unpack(t->cx, &wire__tensor__descriptor, fields->t))
            : weights_sparse(weights,
                             wire_unpack(t->cx, &wire__sparse_tensor__descriptor, fields->sparse_tensor));
    t->importer->is_beyond_ingot = false;
    return tensor;
}

const Tensor *onnx_tensor(Translation *t, const char *name)
{
    const OnnxAttribute *attribute = read_attribute(t, name);
    if (!attribute)
        return NULL;
    const Wire__Attribute *fields = attribute->fields;
    switch (attribute->type) {
    case ONNX_TENSOR:
    case ONNX_SPARSE_TENSOR:
        return stored_tensor(t, attribute);
    case ONNX_FLOAT:
        return tensor_of_numbers(t->cx, DTYPE_FLOAT32, 0, 1, &fields->f);
    case ONNX_INT:
        return tensor_of_numbers(t->cx, DTYPE_INT64, 0, 1, &fields->i);
    case ONNX_FLOATS:
        return tensor_of_numbers(t->cx, DTYPE_FLOAT32, 1, fields->n_floats, fields->floats);
    case ONNX_INTS:
        return tensor_of_numbers(t->cx, DTYPE_INT64, 1, fields->n_ints, fields->ints);
    default:
        onnx_refuse(t, "the attribute \"%s\" must hold numbers", name);
    }
}

DType onnx_dtype(Translation *t, const char *name, DType fallback)
{
    if (fallback != DTYPE_COUNT && !onnx_has(t, name))
        return fallback;
    int64_t code = onnx_required_int(t, name);
    DType dtype = onnx_dtype_of(code);
    if (dtype == DTYPE_COUNT)
        onnx_refuse(t, "the element type %s is not supported", onnx_dtype_name(t->cx, code));
    return dtype;
}

const OnnxGraph *onnx_graph(Translation *t, const char *name)
{
    return required(t, name, ONNX_GRAPH)->graph;
}

int onnx_wrap_axis(Translation *t, int64_t axis, int rank)
{
    if (axis < -rank || axis >= rank)
        fail(t->cx, "axis %" PRId64 " is outside rank %d", axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

int onnx_axis(Translation *t, const char *name, int64_t fallback, int rank)
{
    return onnx_wrap_axis(t, onnx_int(t, name, fallback), rank);
}

IntList onnx_wrap_axes(Translation *t, IntList axes, int rank)
{
    if (rank > RANK_LIMIT)
        onnx_refuse(t, "rank %d is over the limit of %d", rank, RANK_LIMIT);
    bool seen[RANK_LIMIT] = {0};
    IntList wrapped = {0};
    for (int i = 0; i < axes.count; i++) {
        int axis = onnx_wrap_axis(t, axes.at[i], rank);
        if (seen[axis])
            fail(t->cx, "axis %d is repeated", axis);
        seen[axis] = true;
        list_push(t->cx, &wrapped, axis);
    }
    return wrapped;
}

Node *onnx_moved(Translation *t, const char *name, int i, int opset)
{
    if (t->opset >= opset)
        return onnx_optional(t, i);
    if (onnx_optional(t, i))
        fail(t->cx, "\"%s\" is an attribute, not an input, before opset %d", name, opset);
    const Tensor *tensor = onnx_tensor(t, name);
    return tensor ? node_constant(t->b, tensor) : NULL;
}
