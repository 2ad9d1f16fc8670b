/* Rules for boxes: the parts of static tensors that slices take and that assignments to slices replace.
 *
 * Streaming models keep their state in one tensor, which each layer reads a box of and assigns a box to.
 * These rules turn the assignments into one concatenation, and send each read to where its box came from. */
#include "ir/passes/match.h"
#include "ir/passes/rule.h"

#include <string.h>

/* How many slices and concatenations a box is followed through. */
enum { STEP_LIMIT = 16 };
/* A concatenation of more parts is not copied into another, which keeps a long chain of them linear. */
enum { PART_LIMIT = 16 };

typedef struct Box {
    int rank;
    int64_t begin[RANK_LIMIT], length[RANK_LIMIT];
} Box;

static int64_t size_of(const Node *node, int axis)
{
    return node->type->shape.at[axis]->constant;
}

static Box whole_of(const Node *node)
{
    Box box = {.rank = node->type->shape.rank};
    for (int axis = 0; axis < box.rank; axis++)
        box.length[axis] = size_of(node, axis);
    return box;
}

static Shape box_shape(Context *cx, const Box *box)
{
    Shape shape = {.rank = box->rank};
    for (int axis = 0; axis < box->rank; axis++)
        shape.at[axis] = index_int(cx, box->length[axis]);
    return shape;
}

static bool is_static_and_filled(Context *cx, const Node *node)
{
    return type_is_static(node->type) && !index_is(shape_count(cx, node->type->shape), 0);
}

static bool may_be_box(const Node *node)
{
    return node_is(node, "strided_slice") || node_is(node, "take") || match_reshape(node);
}

/* Whether the node is a box of its first operand, give or take axes of size 1. */
static bool match_box(Context *cx, const Node *node, Box *box)
{
    if (!may_be_box(node) || !is_static_and_filled(cx, node) || !type_is_static(node->inputs.at[0]->type))
        return false;
    Instance instance = node_instance(cx, node);
    const Stage *out = instance.outputs.at[0];
    if (instance.checks.count || out->kind != STAGE_MAP || out->value->kind != SCALAR_LOAD ||
        out->value->stage != instance.inputs.at[0])
        return false;
    *box = (Box){.rank = out->value->position->rank};
    int next = 0;
    int64_t count = 1;
    for (int axis = 0; axis < box->rank; axis++) {
        const Index *subscript = out->value->position->at[axis];
        box->begin[axis] = subscript->constant;
        box->length[axis] = 1;
        if (index_is_constant(subscript))
            continue;
        while (next < out->shape.rank && index_is(out->shape.at[next], 1))
            next++;
        if (next == out->shape.rank ||
            subscript != index_add_int(cx, out->axes.at[next], subscript->constant))
            return false;
        box->length[axis] = out->shape.at[next++]->constant;
        count *= box->length[axis];
    }
    return index_is(shape_count(cx, out->shape), count);
}

/* A box of a node that is itself the box `outer`, as a box of that node's operand. */
static Box compose(const Box *outer, const Node *node, const Box *inner)
{
    Box box = *outer;
    for (int axis = 0, own = 0; axis < box.rank; axis++) {
        if (outer->length[axis] == 1)
            continue;
        while (size_of(node, own) == 1)
            own++;
        box.begin[axis] += inner->begin[own];
        box.length[axis] = inner->length[own++];
    }
    return box;
}

/* The axis of a concatenation whose parts are written out, or -1. */
static int joined_axis(Context *cx, const Node *node)
{
    if (!node_is(node, "concatenate") || node->inputs.at[0]->kind != NODE_TUPLE ||
        !type_is_static(node->inputs.at[0]->type))
        return -1;
    const Call call = node_as_call(node);
    return attr_axis(cx, &call, "axis", node->type->shape.rank);
}

static Node *slice_box(Builder *b, Node *x, const Box *box)
{
    for (int axis = 0; axis < box->rank; axis++)
        x = node_slice(b, x, axis, index_int(b->cx, box->begin[axis]), index_int(b->cx, box->length[axis]));
    return x;
}

static Node *join(Builder *b, NodeList parts, int axis)
{
    return parts.count == 1 ? parts.at[0] : node_concatenate(b, parts, axis);
}

typedef struct Piece {
    Node *source;
    Box box;
} Piece;

typedef LIST(Piece) PieceList;

static PieceList pieces_within(Context *cx, const Node *concatenation, int axis, const Box *box)
{
    PieceList pieces = {0};
    NodeList parts = concatenation->inputs.at[0]->inputs;
    int64_t begin = box->begin[axis];
    for (int i = 0; i < parts.count && begin + box->length[axis] > 0; begin -= size_of(parts.at[i++], axis)) {
        int64_t end = begin + box->length[axis];
        Piece piece = {parts.at[i], *box};
        piece.box.begin[axis] = begin > 0 ? begin : 0;
        piece.box.length[axis] =
            (end < size_of(piece.source, axis) ? end : size_of(piece.source, axis)) - piece.box.begin[axis];
        if (piece.box.length[axis] > 0)
            list_push(cx, &pieces, piece);
    }
    return pieces;
}

/* Follows a box back through other boxes, and into the one part of a concatenation that holds it. Returns the
 * last place that it reached inside such a part, or where it started. */
static Piece trace(Context *cx, Piece start)
{
    Piece best = start;
    Piece at = start;
    for (int steps = 0; steps < STEP_LIMIT; steps++) {
        Box outer;
        int axis = joined_axis(cx, at.source);
        if (axis >= 0) {
            PieceList pieces = pieces_within(cx, at.source, axis, &at.box);
            if (pieces.count != 1)
                break;
            best = at = pieces.at[0];
        } else if (match_box(cx, at.source, &outer)) {
            at = (Piece){at.source->inputs.at[0], compose(&outer, at.source, &at.box)};
        } else {
            break;
        }
    }
    return best;
}

/* The box, put together from the parts of any concatenations that it spans. */
static Node *gather_box(Builder *b, Piece piece, int steps)
{
    Shape shape = box_shape(b->cx, &piece.box);
    piece = trace(b->cx, piece);
    int axis = joined_axis(b->cx, piece.source);
    if (axis < 0 || steps == STEP_LIMIT || indices_equal(shape, piece.source->type->shape))
        return node_reshape(b, slice_box(b, piece.source, &piece.box), shape);
    PieceList pieces = pieces_within(b->cx, piece.source, axis, &piece.box);
    NodeList parts = {0};
    for (int i = 0; i < pieces.count; i++)
        list_push(b->cx, &parts, gather_box(b, pieces.at[i], steps + 1));
    return node_reshape(b, join(b, parts, axis), shape);
}

/* Cheap to tell, so that other slices cost nothing here. */
static bool may_come_from_concatenation(const Node *node)
{
    for (int steps = 0; steps < STEP_LIMIT && may_be_box(node); steps++)
        node = node->inputs.at[0];
    return node_is(node, "concatenate");
}

/* concatenate(a, b)[box] = a[box], if the box lies in a */
static Node *read_from_part(Builder *b, Node *node)
{
    Piece piece = {node->inputs.at[0]};
    if (!may_come_from_concatenation(node) || !match_box(b->cx, node, &piece.box))
        return NULL;
    piece = trace(b->cx, piece);
    if (piece.source == node->inputs.at[0])
        return NULL;
    return node_reshape(b, slice_box(b, piece.source, &piece.box), node->type->shape);
}

/* Whether the coordinates of a scatter_nd walk through a box of the target in row-major order. */
static bool match_coordinates(const Tensor *coordinates, const Node *target, Box *box)
{
    int axis_count = (int)coordinates->shape[0];
    int64_t count = tensor_count(coordinates) / axis_count;
    *box = whole_of(target);
    int64_t period = 1;
    for (int axis = axis_count - 1; axis >= 0; period *= box->length[axis--]) {
        int64_t first = value_load(coordinates->dtype, coordinates->data, axis * count).integer;
        int64_t last = value_load(coordinates->dtype, coordinates->data, axis * count + count - 1).integer;
        if (first < 0 || last < first || last >= box->length[axis])
            return false;
        box->begin[axis] = first;
        box->length[axis] = last - first + 1;
        for (int64_t i = 0; i < count; i++)
            if (value_load(coordinates->dtype, coordinates->data, axis * count + i).integer !=
                first + i / period % box->length[axis])
                return false;
    }
    return period == count;
}

/* x with a box replaced = the new box, with what lies before and after it joined on, one axis at a time */
static Node *assignment_as_concatenation(Builder *b, Node *scatter)
{
    Context *cx = b->cx;
    Node *target = scatter->inputs.at[0];
    Node *coordinates = scatter->inputs.at[1];
    Node *updates = scatter->inputs.at[2];
    const Call call = node_as_call(scatter);
    Box box;
    if (strcmp(attr_text(cx, &call, "mode"), "update") != 0 || !node_has_values(coordinates) ||
        !is_static_and_filled(cx, coordinates) || !is_static_and_filled(cx, target) ||
        !match_coordinates(coordinates->constant, target, &box) ||
        shape_count(cx, updates->type->shape) != shape_count(cx, box_shape(cx, &box)))
        return NULL;

    Node *result = node_reshape(b, updates, box_shape(cx, &box));
    for (int axis = box.rank - 1; axis >= 0; axis--) {
        Piece before = {target, box};
        before.box.begin[axis] = 0;
        before.box.length[axis] = box.begin[axis];
        Piece after = {target, box};
        after.box.begin[axis] += box.length[axis];
        after.box.length[axis] = size_of(target, axis) - after.box.begin[axis];

        NodeList parts = {0};
        if (before.box.length[axis])
            list_push(cx, &parts, gather_box(b, before, 0));
        list_push(cx, &parts, result);
        if (after.box.length[axis])
            list_push(cx, &parts, gather_box(b, after, 0));
        result = join(b, parts, axis);
        box.begin[axis] = 0;
        box.length[axis] = size_of(target, axis);
    }
    return result;
}

/* concatenate(concatenate(a, b), c) = concatenate(a, b, c), along one axis */
static Node *flatten_concatenation(Builder *b, Node *node)
{
    int axis = joined_axis(b->cx, node);
    if (axis < 0)
        return NULL;
    NodeList outer = node->inputs.at[0]->inputs;
    NodeList parts = {0};
    for (int i = 0; i < outer.count; i++) {
        bool opens = outer.at[i]->uses == 1 && joined_axis(b->cx, outer.at[i]) == axis &&
                     outer.at[i]->inputs.at[0]->inputs.count <= PART_LIMIT;
        NodeList inner =
            opens ? outer.at[i]->inputs.at[0]->inputs : (NodeList){.at = &outer.at[i], .count = 1};
        for (int k = 0; k < inner.count; k++)
            list_push(b->cx, &parts, inner.at[k]);
    }
    return parts.count > outer.count ? node_concatenate(b, parts, axis) : NULL;
}

const Rule box_rules[] = {
    {.name = "read-from-part", .root = "strided_slice", .apply = read_from_part},
    {.name = "read-from-part", .root = "take", .apply = read_from_part},
    {.name = "assignment-as-concatenation", .root = "scatter_nd", .apply = assignment_as_concatenation},
    {.name = "flatten-concatenation", .root = "concatenate", .apply = flatten_concatenation},
    {0},
};
