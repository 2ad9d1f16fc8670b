/* Finds the concatenations that can be written in place.
 *
 * Every piece must be contiguous in the result, and must come from a kernel, or another such concatenation,
 * in the same block. The whole is allocated before its first piece, so its sizes must be known on entry. */
#include "codegen/vm/alias.h"

#include "codegen/vm/lower.h"
#include "ir/ops/vm.h"

int alias_reshaped_parameter(Context *cx, const Block *function)
{
    const Node *source = function->result;
    while (source->kind == NODE_CALL && (source->op->flags & OP_IS_RESHAPE))
        source = source->inputs.at[0];
    for (int i = 0, position = 0; i < function->parameters.count; i++) {
        if (function->parameters.at[i] == source && source->type->kind == TYPE_TENSOR)
            return position;
        position += type_tensors(cx, function->parameters.at[i]->type).count;
    }
    return -1;
}

typedef struct Finder {
    Context *cx;
    bool marks;
    Map input_sizes;
    Map blocks; /* of the calls seen so far */
    Joins joins;
} Finder;

static Node *argument_for(const Node *call, const Node *parameter)
{
    NodeList parameters = call->blocks[0]->parameters;
    for (int i = 0; i < parameters.count; i++)
        if (parameters.at[i] == parameter)
            return call->inputs.at[i];
    return NULL;
}

/* The values that a call does nothing but concatenate. It is empty for any other call. */
static NodeList concatenated_values(Context *cx, const Node *call)
{
    const Block *function = call->blocks[0];
    if (!node_is(function->result, "concatenate"))
        return NO_NODES;
    const Node *tuple = function->result->inputs.at[0];
    const Node *whole = argument_for(call, tuple);
    if (whole)
        return whole->kind == NODE_TUPLE ? whole->inputs : NO_NODES;

    NodeList values = {0};
    for (int i = 0; tuple->kind == NODE_TUPLE && i < tuple->inputs.count; i++) {
        Node *value = argument_for(call, tuple->inputs.at[i]);
        if (!value)
            return NO_NODES;
        list_push(cx, &values, value);
    }
    return values;
}

static bool has_only_input_sizes(const Finder *f, const Type *type)
{
    const Variables *variables = type_variables(f->cx, type);
    for (int i = 0; i < variables->count; i++)
        if (!map_get(&f->input_sizes, variables->at[i]))
            return false;
    return true;
}

/* Sizes must agree without a check, since no kernel is left to make one. */
static bool is_contiguous_piece(const Finder *f, const Type *piece, const Type *whole, int axis)
{
    if (piece->kind != TYPE_TENSOR || piece->dtype != whole->dtype || !has_only_input_sizes(f, piece))
        return false;
    for (int i = 0; i < whole->shape.rank; i++)
        if ((i != axis && piece->shape.at[i] != whole->shape.at[i]) ||
            (i < axis && !index_is(whole->shape.at[i], 1)))
            return false;
    return true;
}

static Home *homes_of(Finder *f, const Node *call)
{
    Home *homes = map_get(&f->joins.homes, call);
    if (!homes) {
        homes = NEW_ARRAY(f->cx, Home, type_tensors(f->cx, call->type).count);
        map_put(f->cx, &f->joins.homes, call, homes);
    }
    return homes;
}

static bool is_plain_reshape(Context *cx, const Node *node)
{
    return node->kind == NODE_PRIMITIVE && node->blocks[0]->reshape_only && node->inputs.count == 1 &&
           alias_reshaped_parameter(cx, node->blocks[0]) == 0 &&
           shape_count(cx, node->type->shape) == shape_count(cx, node->inputs.at[0]->type->shape);
}

/* The home of the kernel output that a value is, perhaps reshaped, if that is still to be chosen. */
static Home *vacant_home(Finder *f, const Block *block, const Node *value)
{
    while (!value->type->known && is_plain_reshape(f->cx, value))
        value = value->inputs.at[0];
    const Node *call = value->kind == NODE_FIELD ? value->inputs.at[0] : value;
    if (value->type->known || map_get(&f->blocks, call) != block || call->blocks[0]->reshape_only)
        return NULL;
    int position = 0;
    for (int i = 0; value != call && i < value->field; i++)
        position += type_tensors(f->cx, call->type->fields.at[i]).count;
    Home *home = &homes_of(f, call)[position];
    return home->join ? NULL : home;
}

static bool try_join(Finder *f, const Block *block, const Node *call)
{
    Context *cx = f->cx;
    NodeList values = concatenated_values(cx, call);
    if (!values.count || call->type->known || call->blocks[0]->reshape_only)
        return false;
    Call concatenate = node_as_call(call->blocks[0]->result);
    int axis = attr_axis(cx, &concatenate, "axis", call->type->shape.rank);

    Map taken = {0};
    Home **pieces = NEW_ARRAY(cx, Home *, values.count);
    for (int i = 0; i < values.count; i++) {
        if (is_contiguous_piece(f, values.at[i]->type, call->type, axis))
            pieces[i] = vacant_home(f, block, values.at[i]);
        if (!pieces[i] || map_get(&taken, pieces[i]))
            return false;
        map_put(cx, &taken, pieces[i], pieces[i]);
    }

    Home *whole = homes_of(f, call);
    if (!whole->join) {
        *whole = (Home){NEW(cx, Join), index_int(cx, 0)};
        whole->join->size = vm_tensor_bytes(cx, call->type);
    }
    const Index *offset = whole->offset;
    for (int i = 0; i < values.count; i++) {
        *pieces[i] = (Home){whole->join, offset};
        offset = index_add(cx, offset, vm_tensor_bytes(cx, values.at[i]->type));
    }
    map_put(cx, &f->joins.joined, call, call);
    return true;
}

/* It goes backwards, so that a concatenation has its own home before its pieces get theirs. */
static void find_in_block(Finder *f, const Block *block)
{
    for (int i = 0; i < block->nodes.count; i++)
        if (block->nodes.at[i]->kind == NODE_PRIMITIVE)
            map_put(f->cx, &f->blocks, block->nodes.at[i], block);
    for (int i = block->nodes.count - 1; i >= 0; i--) {
        const Node *node = block->nodes.at[i];
        if (node->kind == NODE_PRIMITIVE && (f->marks || node->blocks[0]->joins_in_place))
            node->blocks[0]->joins_in_place = try_join(f, block, node);
        if (node->kind == NODE_IF || node->kind == NODE_LOOP)
            find_in_block(f, node->blocks[0]);
        if (node->kind == NODE_IF)
            find_in_block(f, node->blocks[1]);
    }
}

static Joins find_joins(Context *cx, const Program *program, bool marks)
{
    Finder f = {.cx = cx, .marks = marks};
    for (int i = 0; i < program->main->parameters.count; i++) {
        const Variables *variables = type_variables(cx, program->main->parameters.at[i]->type);
        for (int k = 0; k < variables->count; k++)
            map_put(cx, &f.input_sizes, variables->at[k], variables->at[k]);
    }
    find_in_block(&f, program->main);
    return f.joins;
}

void program_mark_joins(Context *cx, Program *program)
{
    find_joins(cx, program, true);
}

Joins joins_find(Context *cx, const Program *program)
{
    return find_joins(cx, program, false);
}
