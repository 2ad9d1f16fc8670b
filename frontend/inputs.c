/* The inputs of a model. All pins are gathered first, since one input's shape may fix a size of another. */
#include "frontend/inputs.h"

#include "ir/support/writer.h"
#include "ir/text.h"

struct Inputs {
    Context *cx;
    Map sizes;                   /* from names to Index */
    Map params, shapes, samples; /* from names to Tensor */
    Node **nodes;
};

const char *input_original_name(const char *name)
{
    if (name[0] != 'v' || !name[1])
        return NULL;
    bool is_letter = (name[1] >= 'a' && name[1] <= 'z') || (name[1] >= 'A' && name[1] <= 'Z');
    return is_letter ? NULL : name + 1;
}

static Map index_by_name(Context *cx, NamedTensors tensors)
{
    Map map = {0};
    for (int i = 0; i < tensors.count; i++)
        map_put_text(cx, &map, tensors.at[i].name, tensors.at[i].tensor);
    return map;
}

/* A tensor goes to the input of its exact name if there is one, and otherwise to the one with a v in front.
 */
static Map assign_to_inputs(Context *cx, NamedTensors tensors, const DeclaredInput *declared, int count)
{
    Map given = index_by_name(cx, tensors);
    Map inputs = {0};
    for (int i = 0; i < count; i++)
        map_put_text(cx, &inputs, declared[i].name, &declared[i]);

    Map assigned = {0};
    for (int i = 0; i < count; i++) {
        const char *original = input_original_name(declared[i].name);
        const Tensor *tensor = map_get_text(&given, declared[i].name);
        if (!tensor && original && !map_get_text(&inputs, original))
            tensor = map_get_text(&given, original);
        if (tensor)
            map_put_text(cx, &assigned, declared[i].name, tensor);
    }
    return assigned;
}

static const char *declared_shape_text(Context *cx, const DeclaredInput *input)
{
    Writer w = {.cx = cx};
    for (int axis = 0; axis < input->rank; axis++) {
        DeclaredSize size = input->sizes[axis];
        const char *unknown = size.name ? size.name : "?";
        writer_add(&w, "%s%s", axis ? ", " : "",
                   size.value == UNDECLARED ? unknown : arena_format(cx, "%" PRId64, size.value));
    }
    return arena_format(cx, "(%s)", writer_text(&w));
}

static void pin_size(Inputs *inputs, const char *name, int64_t value)
{
    Context *cx = inputs->cx;
    if (value < 0 || value > ELEMENT_LIMIT)
        fail(cx, "size %s cannot be %" PRId64, name, value);
    const Index *earlier = map_get_text(&inputs->sizes, name);
    if (earlier && !index_is(earlier, value))
        fail(cx, "size %s is given as both %" PRId64 " and %" PRId64, name, earlier->constant, value);
    map_put_text(cx, &inputs->sizes, name, index_int(cx, value));
}

/* what says where the tensor came from. */
static void pin_shape(Inputs *inputs, const DeclaredInput *input, const Tensor *tensor, const char *what)
{
    Context *cx = inputs->cx;
    bool fits = input->rank == UNDECLARED || input->rank == tensor->rank;
    for (int axis = 0; fits && axis < input->rank; axis++)
        fits = input->sizes[axis].value == UNDECLARED || input->sizes[axis].value == tensor->shape[axis];
    if (!fits)
        fail(cx, "input %s has shape %s, but %s has %s", input->name, declared_shape_text(cx, input), what,
             shape_text(cx, shape_of_tensor(cx, tensor), NULL));
    for (int axis = 0; axis < input->rank; axis++)
        if (input->sizes[axis].value == UNDECLARED && input->sizes[axis].name)
            pin_size(inputs, input->sizes[axis].name, tensor->shape[axis]);
}

static void pin_input(Inputs *inputs, const DeclaredInput *input)
{
    const Tensor *weight = map_get_text(&inputs->params, input->name);
    const Tensor *shape = map_get_text(&inputs->shapes, input->name);
    if (weight && input->dtype != DTYPE_COUNT && input->dtype != weight->dtype)
        fail(inputs->cx, "input %s is %s, but its weight is %s", input->name, dtypes[input->dtype].name,
             dtypes[weight->dtype].name);
    if (weight)
        pin_shape(inputs, input, weight, "its weight");
    if (shape)
        pin_shape(inputs, input, shape, "its pinned shape");
}

static void offer_name(Writer *choices, Map *known, const char *name)
{
    if (!name || map_get_text(known, name))
        return;
    writer_add(choices, "%s%s", choices->length ? ", " : "", name);
    map_put_text(choices->cx, known, name, name);
}

static void check_size_names(Context *cx, const ReadOptions *options, const DeclaredInput *declared,
                             int count)
{
    Writer choices = {.cx = cx};
    Map known = {0};
    for (int i = 0; i < count; i++)
        for (int axis = 0; axis < declared[i].rank; axis++)
            if (declared[i].sizes[axis].value == UNDECLARED)
                offer_name(&choices, &known, declared[i].sizes[axis].name);
    for (int i = 0; i < options->sizes.count; i++) {
        const char *name = options->sizes.at[i].name;
        if (!choices.length)
            fail(cx, "no input has a size named %s, or any named size; pin a whole shape with --shape", name);
        if (!map_get_text(&known, name))
            fail(cx, "no input has a size named %s; the names are %s", name, writer_text(&choices));
    }
}

static void check_input_names(Context *cx, const ReadOptions *options, const DeclaredInput *declared,
                              int count)
{
    Writer choices = {.cx = cx};
    Map known = {0};
    for (int i = 0; i < count; i++)
        offer_name(&choices, &known, declared[i].name);
    for (int i = 0; i < options->shapes.count; i++) {
        const char *name = options->shapes.at[i].name;
        const char *printed = arena_format(cx, "v%s", name);
        if (!map_get_text(&known, name) && !(input_original_name(printed) && map_get_text(&known, printed)))
            fail(cx, "no input is named %s; the inputs are %s", name, count ? writer_text(&choices) : "none");
    }
}

static const Index *declare_size(Inputs *inputs, DeclaredSize size)
{
    Context *cx = inputs->cx;
    if (size.value != UNDECLARED && (size.value < 0 || size.value > ELEMENT_LIMIT))
        fail(cx, "an input cannot have a size of %" PRId64, size.value);
    if (size.value != UNDECLARED)
        return index_int(cx, size.value);
    if (!size.name)
        return index_size(cx, NULL);
    if (!map_get_text(&inputs->sizes, size.name))
        map_put_text(cx, &inputs->sizes, size.name, index_size(cx, size.name));
    return map_get_text(&inputs->sizes, size.name);
}

static Shape declare_shape(Inputs *inputs, const DeclaredInput *input)
{
    Context *cx = inputs->cx;
    const Tensor *pinned = map_get_text(&inputs->shapes, input->name);
    if (pinned)
        return shape_of_tensor(cx, pinned);

    const Tensor *sample = map_get_text(&inputs->samples, input->name);
    if (input->rank == UNDECLARED && !sample)
        fail(cx, "the model gives no shape for input %s; give one with --shape", input->name);
    Shape shape = {.rank = input->rank == UNDECLARED ? sample->rank : input->rank};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.at[axis] =
            input->rank == UNDECLARED ? index_size(cx, NULL) : declare_size(inputs, input->sizes[axis]);
    return shape;
}

static Node *declare_input(Inputs *inputs, Builder *b, const DeclaredInput *input)
{
    Context *cx = inputs->cx;
    const Tensor *weight = map_get_text(&inputs->params, input->name);
    if (weight) {
        Node *constant = node_constant(b, weight);
        constant->name = input->name;
        return constant;
    }
    const Tensor *sample = map_get_text(&inputs->samples, input->name);
    if (input->dtype == DTYPE_COUNT && !sample)
        fail(cx, "input %s has no type; annotate it, or give its value with --params", input->name);
    DType dtype = input->dtype == DTYPE_COUNT ? sample->dtype : input->dtype;
    return node_parameter(b, input->name, type_tensor(cx, dtype, declare_shape(inputs, input)));
}

Inputs *inputs_declare(Builder *b, const ReadOptions *options, const DeclaredInput *declared, int count)
{
    Context *cx = b->cx;
    check_size_names(cx, options, declared, count);
    check_input_names(cx, options, declared, count);

    Inputs *inputs = NEW(cx, Inputs);
    *inputs = (Inputs){.cx = cx,
                       .params = assign_to_inputs(cx, options->params, declared, count),
                       .shapes = assign_to_inputs(cx, options->shapes, declared, count),
                       .samples = assign_to_inputs(cx, options->samples, declared, count),
                       .nodes = NEW_ARRAY(cx, Node *, count)};
    for (int i = 0; i < options->sizes.count; i++)
        pin_size(inputs, options->sizes.at[i].name, options->sizes.at[i].size);
    for (int i = 0; i < count; i++)
        pin_input(inputs, &declared[i]);
    for (int i = 0; i < count; i++)
        inputs->nodes[i] = declare_input(inputs, b, &declared[i]);
    return inputs;
}

Node *inputs_node(const Inputs *inputs, int position)
{
    return inputs->nodes[position];
}

const Index *inputs_size(const Inputs *inputs, const char *name)
{
    return map_get_text(&inputs->sizes, name);
}
