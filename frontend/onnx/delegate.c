/* Translating one ONNX operator by way of another's row. */
#include "frontend/onnx/delegate.h"

#include "frontend/onnx/emit.h"
#include "frontend/onnx/importer.h"

#include <strings.h>

Node *onnx_translate_as(Translation *t, const char *type, int opset, NodeList inputs)
{
    OnnxNode node = {.domain = "", .type = type, .opset = opset ? opset : onnx_newest_opset("")};
    Translation other = *t;
    other.row = importer_row(t->importer, &node);
    if (!other.row)
        onnx_refuse(t, "%s is not supported at opset %d", type, opset);
    other.opset = (int)node.opset;
    other.inputs = inputs;
    other.outputs = NO_NODES;
    return other.row->translate(&other);
}

static Node *affine(Translation *t, Node *x, double alpha, double beta)
{
    return onnx_with(t, "add", onnx_scale(t, x, alpha), beta);
}

static Node *scaled_tanh(Translation *t, Node *x, double alpha, double beta)
{
    return onnx_scale(t, APPLY(t, "tanh", onnx_scale(t, x, beta)), alpha);
}

typedef struct Function {
    const char *name;
    const char *attributes[2];
    /* For those that are no operator, or no longer take attributes. They have no defaults. */
    Node *(*formula)(Translation *t, Node *x, double first, double second);
} Function;

static const Function functions[] = {
    {"Affine", {"alpha", "beta"}, affine},
    {"Clip", {"min", "max"}, onnx_clip},
    {"Elu", {"alpha"}},
    {"HardSigmoid", {"alpha", "beta"}},
    {"LeakyRelu", {"alpha"}},
    {"Relu"},
    {"ScaledTanh", {"alpha", "beta"}, scaled_tanh},
    {"Selu", {"alpha", "gamma"}},
    {"Sigmoid"},
    {"Softplus"},
    {"Softsign"},
    {"Tanh"},
    {"ThresholdedRelu", {"alpha"}},
};

static const Function *find_function(Translation *t, const char *name)
{
    for (int i = 0; i < COUNT_OF(functions); i++)
        if (strcasecmp(functions[i].name, name) == 0)
            return &functions[i];
    onnx_refuse(t, "the activation \"%s\" is not supported", name);
}

Activation onnx_activation(Translation *t, const char *name)
{
    const Function *function = find_function(t, name);
    return (Activation){.name = function->name,
                        .parameter_count = !!function->attributes[0] + !!function->attributes[1]};
}

Node *onnx_activate(Translation *t, const Activation *activation, Node *x)
{
    const Function *function = find_function(t, activation->name);
    if (function->formula) {
        if (activation->given < activation->parameter_count)
            fail(t->cx, "the activation %s needs two parameters", function->name);
        return function->formula(t, x, activation->parameters[0], activation->parameters[1]);
    }
    Translation other = *t;
    other.attributes = (OnnxAttributes){0};
    other.attribute_was_read = NEW_ARRAY(t->cx, bool, COUNT_OF(function->attributes));
    for (int i = 0; i < activation->given; i++) {
        Wire__Attribute *fields = NEW(t->cx, Wire__Attribute);
        fields->f = (float)activation->parameters[i];
        list_push(t->cx, &other.attributes, (OnnxAttribute){function->attributes[i], ONNX_FLOAT, fields});
    }
    return onnx_translate_as(&other, function->name, 0, NODES(x));
}
