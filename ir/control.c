/* Type rules for branches and loops. No size that is born inside one is seen outside it. */
#include "ir/graph.h"
#include "ir/text.h"

typedef struct Join {
    Builder *b;
    Map inner; /* the variables that the blocks introduce */
    IndexList introduced;
} Join;

static void note_introduced(Join *join, NodeList nodes)
{
    for (int i = 0; i < nodes.count; i++)
        for (int j = 0; j < nodes.at[i]->introduced.count; j++)
            map_put(join->b->cx, &join->inner, index_atom(nodes.at[i]->introduced.at[j]), nodes.at[i]);
}

static bool is_inner(Join *join, const Variables *variables)
{
    variables = variables_underlying(join->b->cx, variables);
    for (int i = 0; i < variables->count; i++)
        if (map_get(&join->inner, variables->at[i]))
            return true;
    return false;
}

/* Whether the types are the same apart from their sizes, or, with sizes_too, may be the same at run time. */
static bool types_agree(const Type *a, const Type *b, bool sizes_too)
{
    if (a->kind != b->kind || a->fields.count != b->fields.count || a->shape.rank != b->shape.rank)
        return false;
    for (int i = 0; i < a->fields.count; i++)
        if (!types_agree(a->fields.at[i], b->fields.at[i], sizes_too))
            return false;
    for (int i = 0; sizes_too && i < a->shape.rank; i++)
        if (a->shape.at[i]->high < b->shape.at[i]->low || b->shape.at[i]->high < a->shape.at[i]->low)
            return false;
    return a->kind != TYPE_TENSOR || a->dtype == b->dtype;
}

static const Type *join_types(Join *join, const Type *a, const Type *b)
{
    Context *cx = join->b->cx;
    if (a->kind == TYPE_TUPLE) {
        TypeList fields = {0};
        for (int i = 0; i < a->fields.count; i++)
            list_push(cx, &fields, join_types(join, a->fields.at[i], b->fields.at[i]));
        return type_tuple(cx, fields);
    }
    if (a->kind != TYPE_TENSOR)
        return a;
    Shape shape = a->shape;
    for (int i = 0; i < shape.rank; i++)
        if (shape.at[i] != b->shape.at[i] || is_inner(join, shape.at[i]->variables)) {
            shape.at[i] = index_size(cx, NULL);
            list_push(cx, &join->introduced, shape.at[i]);
        }
    return type_tensor(cx, a->dtype, shape);
}

Node *node_if(Builder *b, Node *condition, Block *then, Block *otherwise)
{
    Context *cx = b->cx;
    const Type *test = condition->type;
    if (test->kind != TYPE_TENSOR || test->dtype != DTYPE_BOOL || !index_is(shape_count(cx, test->shape), 1))
        fail_at(cx, b->origin, INGOT_ERROR_MODEL, "if: the condition is %s, but must be one bool",
                type_text(cx, test, NULL));

    const Type *left = then->result->type->kind == TYPE_NEVER ? otherwise->result->type : then->result->type;
    const Type *right = otherwise->result->type->kind == TYPE_NEVER ? left : otherwise->result->type;
    if (!types_agree(left, right, false))
        fail_at(cx, b->origin, INGOT_ERROR_MODEL, "if: the branches give %s and %s",
                type_text(cx, left, NULL), type_text(cx, right, NULL));
    Join join = {.b = b};
    note_introduced(&join, then->nodes);
    note_introduced(&join, otherwise->nodes);
    const Type *type = join_types(&join, left, right);
    return node_append(b, (Node){NODE_IF, .type = type, .inputs = NODES(condition),
                                 .blocks = {then, otherwise}, .introduced = join.introduced});
}

static void check_arguments(Builder *b, const Block *body, NodeList arguments)
{
    Context *cx = b->cx;
    if (arguments.count != body->parameters.count)
        fail_at(cx, b->origin, INGOT_ERROR_MODEL, "the loop takes %d values, but is given %d",
                body->parameters.count, arguments.count);
    for (int i = 0; i < arguments.count; i++) {
        const Type *wanted = body->parameters.at[i]->type;
        if (!types_agree(wanted, arguments.at[i]->type, true))
            fail_at(cx, b->origin, INGOT_ERROR_MODEL, "value %d of the loop is %s, but is given as %s", i + 1,
                    type_text(cx, wanted, NULL), type_text(cx, arguments.at[i]->type, NULL));
    }
}

/* A size of a parameter is the loop's own if it is a variable, and not the one that the loop starts with. */
static void introduce_sizes(Join *join, Node *parameter, const Node *initial)
{
    Context *cx = join->b->cx;
    TypeList tensors = type_tensors(cx, parameter->type);
    TypeList given = type_tensors(cx, initial->type);
    parameter->introduced = (IndexList){0};
    for (int i = 0; i < tensors.count; i++)
        for (int j = 0; j < tensors.at[i]->shape.rank; j++) {
            const Atom *size = index_atom(tensors.at[i]->shape.at[j]);
            if (size && size->kind == ATOM_SIZE && size->alone != given.at[i]->shape.at[j] &&
                !map_get(&join->inner, size)) {
                map_put(cx, &join->inner, size, parameter);
                list_push(cx, &parameter->introduced, size->alone);
            }
        }
}

Node *node_loop(Builder *b, Block *body, NodeList initial)
{
    check_arguments(b, body, initial);
    if (body->result->type->kind == TYPE_NEVER)
        fail_at(b->cx, b->origin, INGOT_ERROR_MODEL,
                "the recursion never ends: every path calls the function again");
    Join join = {.b = b};
    for (int i = 0; i < initial.count; i++)
        introduce_sizes(&join, body->parameters.at[i], initial.at[i]);
    note_introduced(&join, body->nodes);
    const Type *type = join_types(&join, body->result->type, body->result->type);
    return node_append(b, (Node){NODE_LOOP, .type = type, .inputs = initial, .blocks = {body},
                                 .introduced = join.introduced});
}

Node *node_continue(Builder *b, const Block *body, NodeList next)
{
    check_arguments(b, body, next);
    return node_append(b, (Node){NODE_CONTINUE, .type = type_plain(b->cx, TYPE_NEVER), .inputs = next});
}
