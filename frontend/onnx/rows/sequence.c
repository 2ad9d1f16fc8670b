/* Rows for sequences and optionals. */
#include "frontend/onnx/container.h"
#include "frontend/onnx/emit.h"
#include "frontend/onnx/importer.h"
#include "frontend/onnx/loop.h"

static Node *tensor_input(Translation *t, int i)
{
    Node *input = onnx_input(t, i);
    if (input->type->kind != TYPE_TENSOR)
        fail(t->cx, "input %d is not a tensor", i);
    return input;
}

static NodeList sequence_input(Translation *t, int i)
{
    if (!is_sequence(onnx_input(t, i)))
        fail(t->cx, "input %d is not a sequence", i);
    return onnx_sequence_items(t, onnx_input(t, i));
}

/* NULL unless the first input is a stacked sequence. */
static Node *stack_input(Translation *t)
{
    return is_stacked_sequence(onnx_input(t, 0)) ? onnx_sequence_stack(t, onnx_input(t, 0)) : NULL;
}

/* A position from -length to last. */
static int position_input(Translation *t, int i, int length, int last)
{
    int64_t position = onnx_optional(t, i) ? onnx_fixed_int(t, tensor_input(t, i), "the position") : last;
    if (position < -length || position > last)
        fail(t->cx, "position %" PRId64 " is outside a sequence of length %d", position, length);
    return (int)(position < 0 ? position + length : position);
}

static Node *translate_construct(Translation *t)
{
    for (int i = 0; i < t->inputs.count; i++)
        tensor_input(t, i);
    return node_tuple(t->b, t->inputs);
}

static Node *translate_length(Translation *t)
{
    Node *stack = stack_input(t);
    return onnx_size(t, stack ? size_of(stack, 0) : index_int(t->cx, sequence_input(t, 0).count));
}

/* items[position] among [first, end), by bisection. */
static Node *choose_item(Builder *b, NodeList items, int first, int end, Node *position)
{
    if (end - first == 1)
        return items.at[first];
    int middle = first + (end - first) / 2;
    Builder lower = builder_nested(b);
    Builder upper = builder_nested(b);
    lower.block->result = choose_item(&lower, items, first, middle, position);
    upper.block->result = choose_item(&upper, items, middle, end, position);
    Node *is_lower = node_call(b, "less", NODES(position, node_number(b, DTYPE_INT64, middle)), NO_ATTRS);
    return node_if(b, is_lower, lower.block, upper.block);
}

static Node *translate_at(Translation *t)
{
    Node *position = onnx_only_element(t, tensor_input(t, 1));
    Node *stack = stack_input(t);
    if (stack)
        return onnx_gather(t, stack, 0, position);

    NodeList items = sequence_input(t, 0);
    bool are_alike = items.count > 0;
    for (int i = 1; i < items.count; i++)
        are_alike &= types_are_alike(items.at[0]->type, items.at[i]->type);
    if (!are_alike || onnx_fold(t, position))
        return items.at[position_input(t, 1, items.count, items.count - 1)];
    position = onnx_gather(t, onnx_vector(t, onnx_range(t, 0, items.count)), 0, position);
    return choose_item(t->b, items, 0, items.count, position);
}

static Node *translate_insert(Translation *t)
{
    Context *cx = t->cx;
    Node *stack = stack_input(t);
    if (stack && !onnx_optional(t, 2))
        return onnx_stacked_sequence(t, onnx_push(t, stack, tensor_input(t, 1)));

    NodeList items = sequence_input(t, 0);
    int position = position_input(t, 2, items.count, items.count);
    NodeList head = nodes_range(cx, items, 0, position);
    list_push(cx, &head, tensor_input(t, 1));
    return node_tuple(t->b, nodes_join(cx, head, nodes_range(cx, items, position, items.count)));
}

static Node *translate_erase(Translation *t)
{
    Context *cx = t->cx;
    NodeList items = sequence_input(t, 0);
    if (!items.count)
        fail(cx, "the sequence is empty");
    int position = position_input(t, 1, items.count, items.count - 1);
    return node_tuple(t->b, nodes_join(cx, nodes_range(cx, items, 0, position),
                                       nodes_range(cx, items, position + 1, items.count)));
}

static Node *translate_concat(Translation *t)
{
    bool adds_axis = onnx_flag(t, "new_axis", false);
    int64_t given = onnx_required_int(t, "axis");
    Node *stack = stack_input(t);
    if (stack) {
        int axis = onnx_wrap_axis(t, given, rank_of(stack) - !adds_axis);
        stack = onnx_move_axis(t, stack, 0, axis);
        return adds_axis ? stack : onnx_merge_axes(t, stack, axis, axis + 2);
    }
    NodeList items = sequence_input(t, 0);
    if (!items.count)
        fail(t->cx, "the sequence is empty");
    int axis = onnx_wrap_axis(t, given, rank_of(items.at[0]) + adds_axis);
    return adds_axis ? onnx_stack(t, items, axis) : onnx_concatenate(t, items, axis);
}

static IndexList equal_parts(Translation *t, const Index *total, int64_t size)
{
    Context *cx = t->cx;
    if (size < 1)
        fail(cx, "the size of a part must be positive");
    const Index *chunk = index_int(cx, size);
    int64_t count = onnx_fixed_size(t, index_ceil_div(cx, total, chunk), "the length of the sequence");
    if (count > SEQUENCE_LIMIT)
        onnx_refuse(t, "the length of the sequence is over the limit of %d", SEQUENCE_LIMIT);
    return onnx_chunks(t, total, chunk, (int)count);
}

static Node *translate_split(Translation *t)
{
    Node *x = onnx_input(t, 0);
    Node *split = onnx_optional(t, 1);
    int axis = onnx_axis(t, "axis", 0, rank_of(x));
    /* The standard ignores keepdims beside a split, but PyTorch writes unbind with both, and a size of 1. */
    bool keeps_axis = onnx_flag(t, "keepdims", true);
    if (split && rank_of(split))
        return node_tuple(t->b, onnx_split(t, x, axis, onnx_as_sizes(t, split, "the list of sizes")));
    int64_t size = split ? onnx_fixed_int(t, split, "the size of a part") : 1;
    if (size != 1)
        return node_tuple(t->b, onnx_split(t, x, axis, equal_parts(t, size_of(x, axis), size)));
    Node *stack = onnx_move_axis(t, x, axis, 0);
    return onnx_stacked_sequence(t, keeps_axis ? onnx_unsqueeze(t, stack, axis + 1) : stack);
}

static NodeList map_arguments(Translation *t, const NodeList *sequences, int item)
{
    NodeList arguments = {0};
    for (int i = 0; i < t->inputs.count; i++)
        list_push(t->cx, &arguments, sequences[i].count ? sequences[i].at[item] : t->inputs.at[i]);
    return arguments;
}

static Node *translate_map(Translation *t)
{
    Context *cx = t->cx;
    const OnnxGraph *body = onnx_graph(t, "body");
    NodeList *sequences = NEW_ARRAY(cx, NodeList, t->inputs.count);
    for (int i = 0; i < t->inputs.count; i++) {
        if (i > 0 && onnx_input(t, i)->type->kind == TYPE_TENSOR)
            continue;
        sequences[i] = sequence_input(t, i);
        if (sequences[i].count != sequences[0].count)
            fail(cx, "the sequences differ in length");
    }
    NodeList *mapped = NEW_ARRAY(cx, NodeList, body->outputs.count);
    for (int item = 0; item < sequences[0].count; item++) {
        NodeList results = onnx_run_body(t, body, map_arguments(t, sequences, item));
        for (int i = 0; i < results.count; i++) {
            if (results.at[i]->type->kind != TYPE_TENSOR)
                fail(cx, "output %d of its body is not a tensor", i);
            list_push(cx, &mapped[i], results.at[i]);
        }
    }
    for (int i = 0; i < body->outputs.count; i++)
        onnx_output(t, i, node_tuple(t->b, mapped[i]));
    return t->outputs.at[0];
}

static Node *translate_optional(Translation *t)
{
    return onnx_optional(t, 0) ? onnx_input(t, 0) : onnx_empty_optional(t);
}

static Node *translate_has_element(Translation *t)
{
    return node_number(t->b, DTYPE_BOOL, onnx_optional(t, 0) && !is_empty_optional(onnx_input(t, 0)));
}

static Node *translate_get_element(Translation *t)
{
    if (is_empty_optional(onnx_input(t, 0)))
        fail(t->cx, "the optional is empty");
    return onnx_input(t, 0);
}

/* clang-format off */
const OnnxRow onnx_sequence_rows[] = {
    {"ConcatFromSequence", 11, {1, 1}, translate_concat, "axis new_axis", .flags = ROW_TAKES_CONTAINERS},
    {"Optional", 15, {0, 1}, translate_optional, .inert = "type", .flags = ROW_TAKES_CONTAINERS},
    {"OptionalGetElement", 15, {1, 1}, translate_get_element, .flags = ROW_TAKES_CONTAINERS},
    {"OptionalHasElement", 15, {0, 1}, translate_has_element, .flags = ROW_TAKES_CONTAINERS},
    {"SequenceAt", 11, {2, 2}, translate_at, .flags = ROW_TAKES_CONTAINERS},
    {"SequenceConstruct", 11, {1, MANY}, translate_construct},
    {"SequenceEmpty", 11, {0, 0}, translate_construct, .inert = "dtype"},
    {"SequenceErase", 11, {1, 2}, translate_erase, .flags = ROW_TAKES_CONTAINERS},
    {"SequenceInsert", 11, {2, 3}, translate_insert, .flags = ROW_TAKES_CONTAINERS},
    {"SequenceLength", 11, {1, 1}, translate_length, .flags = ROW_TAKES_CONTAINERS},
    {"SequenceMap", 17, {1, MANY}, translate_map, "body", .optional_outputs = MANY,
     .flags = ROW_TAKES_CONTAINERS},
    {"SplitToSequence", 11, {1, 2}, translate_split, "axis keepdims"},
    {0},
};
/* clang-format on */
