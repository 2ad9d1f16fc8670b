/* Evaluating expressions and bodies. Statements run in a loop, so a long chain of them takes no stack. */
#include "frontend/relay/elaborator.h"

#include "ir/text.h"

#include <string.h>

Builder *point_at(Elaborator *e, Place place, size_t offset)
{
    e->cx->origin = (Origin){.source = e->scanner.source, .offset = offset};
    place.site->builder.origin = e->cx->origin;
    return &place.site->builder;
}

void refuse_at(const Elaborator *e, size_t offset, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(e->cx, format, arguments);
    va_end(arguments);
    fail_at(e->cx, (Origin){.source = e->scanner.source, .offset = offset}, INGOT_ERROR_MODEL, "%s", message);
}

void refuse_too_large(const Elaborator *e, size_t offset)
{
    refuse_at(e, offset, "with its functions inlined, the program has over %d nodes", NODE_LIMIT);
}

Place place_in_frame(Elaborator *e, Place place, const Frame *outer)
{
    Frame *frame = NEW(e->cx, Frame);
    *frame = (Frame){.outer = outer, .primitive = place.frame->primitive};
    place.frame = frame;
    return place;
}

Place place_in_block(Place place, Site *site)
{
    *site = (Site){.builder = builder_nested(&place.site->builder), .outer = place.site};
    place.site = site;
    return place;
}

void meaning_bind(Elaborator *e, Place place, const Binding *binding, Meaning meaning)
{
    map_put(e->cx, &place.frame->meanings, binding, arena_copy(e->cx, &meaning, sizeof meaning));
}

Node *meaning_node(const Elaborator *e, Meaning meaning, size_t offset)
{
    if (!meaning.node)
        refuse_at(e, offset,
                  "a function can be named, passed and called, but not used as data or chosen at run time");
    return meaning.node;
}

static Node *evaluate_node(Elaborator *e, Place place, const Expr *expr)
{
    return meaning_node(e, expr_evaluate(e, place, expr), expr->offset);
}

const Annotation *expr_commented_type(const Elaborator *e, const Expr *expr)
{
    if (!expr->type_comment)
        return NULL;
    Scanner comment = e->scanner;
    scanner_seek(&comment, expr->type_comment);
    return parse_annotation(&comment);
}

/* One node for each tensor, since Relay passes a shared constant to a fused function once. */
static Node *constant_node(Elaborator *e, Place place, const Tensor *tensor, const char *name)
{
    Node *node = NULL;
    for (const Site *site = place.site; site && !node; site = site->outer)
        node = map_get(&site->constants, tensor);
    if (!node) {
        node = node_constant(&place.site->builder, tensor);
        node->name = name;
        map_put(e->cx, &place.site->constants, tensor, node);
    }
    return node;
}

static Node *evaluate_literal(Elaborator *e, Place place, const Expr *expr)
{
    Number number = expr->number;
    /* TVM 0.8 gives the width only in the comment. */
    const Tensor *commented = number.is_sized ? NULL : annotation_tensor(e, expr_commented_type(e, expr));
    if (commented && commented->rank == 0 && commented->dtype != DTYPE_BOOL &&
        dtypes[commented->dtype].is_float == dtypes[number.dtype].is_float &&
        dtypes[commented->dtype].size >= dtypes[number.dtype].size)
        number.dtype = commented->dtype;
    if (number.dtype == DTYPE_FLOAT32)
        number.value.real = number.single;

    Tensor *tensor = tensor_create(e->cx, number.dtype, 0, NULL);
    value_store(number.dtype, tensor->data, 0, number.value);
    return node_constant(&place.site->builder, tensor);
}

static Node *evaluate_meta(Elaborator *e, Place place, const Expr *expr)
{
    const char *name = arena_format(e->cx, "meta[%s][%d]", expr->meta.key, expr->meta.position);
    if (strcmp(expr->meta.key, "relay.Constant") != 0)
        refuse_at(e, expr->offset, "%s is not a constant", name);
    if (metadata_holds(e->metadata, expr->meta))
        return constant_node(e, place, metadata_constant(e->metadata, expr->meta), name);

    const Tensor *tensor = map_get_text(&e->absent_constants, name);
    if (!tensor)
        tensor = annotation_tensor(e, expr_commented_type(e, expr));
    if (!tensor)
        refuse_at(e, expr->offset, "%s is not in the metadata section, and no ty= comment gives its type",
                  name);
    map_put_text(e->cx, &e->absent_constants, name, tensor);
    return constant_node(e, place, tensor, name);
}

/* A node that was printed in another function, or outside this fused function, is computed again here. */
static Meaning evaluate_variable(Elaborator *e, Place place, const Expr *expr)
{
    const Binding *binding = expr->binding;
    const Frame *frame = place.frame;
    const Meaning *found = NULL;
    while (frame && !(found = map_get(&frame->meanings, binding)))
        frame = frame->outer;
    if (found && (!found->node || frame->primitive == place.frame->primitive))
        return *found;
    if (found && found->node->kind == NODE_CONSTANT)
        return (Meaning){.node = constant_node(e, place, found->node->constant, found->node->name)};
    if (binding->kind != BINDING_NODE)
        refuse_at(e, expr->offset,
                  found ? "a primitive function cannot use %%%s from outside; pass it as an argument"
                        : "%%%s is not in scope where this value is used",
                  binding->name);

    place.is_tail = false;
    Meaning meaning = expr_evaluate(e, place, binding->value);
    meaning_bind(e, place, binding, meaning);
    return meaning;
}

static Meaning evaluate_global(const Elaborator *e, const Expr *expr)
{
    const Function *function = map_get_text(&e->module.globals, expr->text);
    if (!function)
        refuse_at(e, expr->offset, "%s is not defined", expr->text);
    return (Meaning){.function = function};
}

static MeaningList evaluate_operands(Elaborator *e, Place place, const Expr *expr)
{
    MeaningList operands = {.at = NEW_ARRAY(e->cx, Meaning, expr->operands.count),
                            .count = expr->operands.count};
    for (int i = 0; i < operands.count; i++)
        operands.at[i] = expr_evaluate(e, place, expr->operands.at[i]);
    return operands;
}

static Node *evaluate_tuple(Elaborator *e, Place place, const Expr *expr)
{
    NodeList fields = {0};
    for (int i = 0; i < expr->operands.count; i++)
        list_push(e->cx, &fields, evaluate_node(e, place, expr->operands.at[i]));
    return node_tuple(point_at(e, place, expr->offset), fields);
}

static Node *evaluate_field(Elaborator *e, Place place, const Expr *expr)
{
    Node *tuple = evaluate_node(e, place, expr->subject);
    return node_field(point_at(e, place, expr->offset), tuple, expr->field);
}

static Block *evaluate_branch(Elaborator *e, Place place, const Body *body)
{
    Site site;
    place = place_in_frame(e, place_in_block(place, &site), place.frame);
    site.builder.block->result = meaning_node(e, body_evaluate(e, place, body), body->result->offset);
    return site.builder.block;
}

/* The branch that shapes decide on, or NULL. The other need not even have a type: TVM checked it with ? where
 * the sizes are now known. */
static const Body *decided_branch(const Expr *expr, const Node *condition)
{
    const Type *type = condition->type;
    if (condition->kind == NODE_CONSTANT || type->kind != TYPE_TENSOR || type->dtype != DTYPE_BOOL ||
        type->shape.rank != 0 || !type->known || type->known[0]->kind != SCALAR_CONSTANT)
        return NULL;
    return expr->bodies[!type->known[0]->constant.integer];
}

static Meaning evaluate_if(Elaborator *e, Place place, Place inner, const Expr *expr)
{
    if (place.frame->primitive)
        refuse_at(e, expr->offset, "a primitive function cannot hold an if");
    Node *condition = evaluate_node(e, inner, expr->subject);
    const Body *decided = decided_branch(expr, condition);
    if (decided)
        return body_evaluate(e, place_in_frame(e, place, place.frame), decided);
    Block *then = evaluate_branch(e, place, expr->bodies[0]);
    Block *otherwise = evaluate_branch(e, place, expr->bodies[1]);
    return (Meaning){.node = node_if(point_at(e, place, expr->offset), condition, then, otherwise)};
}

static Meaning evaluate_call(Elaborator *e, Place place, Place inner, const Expr *expr)
{
    Meaning callee = expr_evaluate(e, inner, expr->subject);
    if (callee.node)
        refuse_at(e, expr->offset, "this is %s, not a function", type_text(e->cx, callee.node->type, NULL));
    return closure_call(e, place, callee, evaluate_operands(e, inner, expr), expr->offset);
}

static void count_step(Elaborator *e, Place place, const Expr *expr)
{
    if (place.depth > NESTING_LIMIT)
        refuse_at(e, expr->offset, "calls and branches are nested more than %d deep", NESTING_LIMIT);
    e->step_count += expr->kind != EXPR_VARIABLE;
    if (e->step_count > NODE_LIMIT)
        refuse_too_large(e, expr->offset);
}

Meaning expr_evaluate(Elaborator *e, Place place, const Expr *expr)
{
    place.depth++;
    count_step(e, place, expr);
    point_at(e, place, expr->offset);
    Place inner = place;
    inner.is_tail = false;

    switch (expr->kind) {
    case EXPR_NUMBER:
        return (Meaning){.node = evaluate_literal(e, inner, expr)};
    case EXPR_META:
        return (Meaning){.node = evaluate_meta(e, inner, expr)};
    case EXPR_VARIABLE:
        return evaluate_variable(e, inner, expr);
    case EXPR_GLOBAL:
        return evaluate_global(e, expr);
    case EXPR_FUNCTION:
        return (Meaning){.function = expr->function, .captured = place.frame};
    case EXPR_OPERATOR:
        return (Meaning){.node = operator_evaluate(e, inner, expr, evaluate_operands(e, inner, expr))};
    case EXPR_CALL:
        return evaluate_call(e, place, inner, expr);
    case EXPR_TUPLE:
        return (Meaning){.node = evaluate_tuple(e, inner, expr)};
    case EXPR_FIELD:
        return (Meaning){.node = evaluate_field(e, inner, expr)};
    case EXPR_IF:
        return evaluate_if(e, place, inner, expr);
    case EXPR_BODY:
        return body_evaluate(e, place, expr->bodies[0]);
    case EXPR_REFUSED:
        break;
    }
    refuse_at(e, expr->offset, "%s", expr->text);
}

/* An unused node vanishes, unless it is there to name a size or for an effect. */
static bool vanishes(const Elaborator *e, const Binding *statement)
{
    if (statement->kind != BINDING_NODE || statement->uses || statement->annotation ||
        statement->value->kind != EXPR_OPERATOR)
        return false;
    const OpDef *op = op_find(e->cx, statement->value->text);
    return !op || !(op->flags & OP_HAS_EFFECT);
}

static void evaluate_statement(Elaborator *e, Place place, const Binding *statement)
{
    Meaning value = expr_evaluate(e, place, statement->value);
    if (statement->annotation)
        annotation_check(e, place, statement->annotation, value, arena_format(e->cx, "%%%s", statement->name),
                         statement->offset);
    if (statement->kind == BINDING_LET && statement->uses) {
        point_at(e, place, statement->offset);
        value = meaning_behind_barrier(place, value);
    }
    meaning_bind(e, place, statement, value);
}

Meaning body_evaluate(Elaborator *e, Place place, const Body *body)
{
    for (int i = 0; i < body->statements.count; i++) {
        const Binding *statement = body->statements.at[i];
        Place inner = place;
        inner.is_tail &= i == body->statements.count - 1 && body->result->kind == EXPR_VARIABLE &&
                         body->result->binding == statement;
        if (!vanishes(e, statement))
            evaluate_statement(e, inner, statement);
    }
    return expr_evaluate(e, place, body->result);
}
