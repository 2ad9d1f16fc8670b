/* A first walk finds the sizes that attributes and loops refer to. Printing then names them as it meets them.
 */
#include "ir/print/sizes.h"

#include "ir/print/spelling.h"
#include "ir/text.h"

static const Atom *size_variable(const Index *size)
{
    const Atom *atom = index_atom(size);
    return atom && atom->kind == ATOM_SIZE ? atom : NULL;
}

static IndexList whole_sizes(Context *cx, const Type *type)
{
    IndexList sizes = {0};
    TypeList tensors = type_tensors(cx, type);
    for (int i = 0; i < tensors.count; i++)
        for (int axis = 0; axis < tensors.at[i]->shape.rank; axis++)
            list_push(cx, &sizes, tensors.at[i]->shape.at[axis]);
    return sizes;
}

static void need_variables(SizeNames *names, const Variables *variables)
{
    LIST(const Variables *) pending = {0};
    if (variables->count)
        list_push(names->cx, &pending, variables);
    while (pending.count) {
        const Variables *next = pending.at[--pending.count];
        for (int i = 0; i < next->count; i++) {
            const Atom *atom = next->at[i];
            if (atom->kind == ATOM_BROADCAST && !map_get(&names->needed, atom)) {
                list_push(names->cx, &pending, atom->left->variables);
                list_push(names->cx, &pending, atom->right->variables);
            }
            map_put(names->cx, &names->needed, atom, atom);
        }
    }
}

static void survey_attributes(SizeNames *names, const Attr *attrs, int count)
{
    for (int i = 0; i < count; i++)
        if (attrs[i].kind == ATTR_SCALAR)
            need_variables(names, attrs[i].scalar->variables);
        else if (attrs[i].kind == ATTR_LIST)
            survey_attributes(names, attrs[i].items, attrs[i].count);
}

/* The parameters of @main or of a loop: a variable is defined where it first stands alone. */
static void survey_parameters(SizeNames *names, const Block *block)
{
    for (int i = 0; i < block->parameters.count; i++) {
        IndexList sizes = whole_sizes(names->cx, block->parameters.at[i]->type);
        for (int k = 0; k < sizes.count; k++) {
            const Atom *variable = size_variable(sizes.at[k]);
            if (variable && !map_get(&names->defined, variable))
                map_put(names->cx, &names->defined, variable, variable);
            else
                need_variables(names, sizes.at[k]->variables);
        }
    }
}

/* It recurses as deep as blocks nest. */
static void survey_block(SizeNames *names, const Block *block)
{
    for (int i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.at[i];
        survey_attributes(names, node->attrs.at, node->attrs.count);
        if (node->kind == NODE_LOOP)
            survey_parameters(names, node->blocks[0]);
        for (int k = 0; k < COUNT_OF(node->blocks) && node->blocks[k]; k++)
            survey_block(names, node->blocks[k]);
        for (int k = 0; k < node->introduced.count; k++)
            map_put(names->cx, &names->defined, index_atom(node->introduced.at[k]), node);
    }
}

SizeNames size_names_create(Context *cx, const Block *main)
{
    SizeNames names = {.cx = cx, .nameless = index_size(cx, NULL)};
    survey_parameters(&names, main);
    survey_block(&names, main);
    for (int i = 0; i < main->parameters.count; i++) {
        Shape shape = main->parameters.at[i]->type->shape;
        for (int axis = 0; axis < shape.rank; axis++) {
            const Atom *variable = size_variable(shape.at[axis]);
            if (variable && variable->name)
                map_put(cx, &names.spellings, variable, spell_size_name(cx, variable->name));
        }
    }
    return names;
}

bool size_names_bind(SizeNames *names, const Type *type)
{
    int count = names->in_scope.count;
    IndexList sizes = names->needed.count ? whole_sizes(names->cx, type) : (IndexList){0};
    for (int i = 0; i < sizes.count; i++) {
        const Atom *variable = size_variable(sizes.at[i]);
        if (!variable || !map_get(&names->needed, variable) || map_get(&names->spellings, variable))
            continue;
        map_put(names->cx, &names->spellings, variable, arena_format(names->cx, "?%d", ++names->numbered));
        list_push(names->cx, &names->in_scope, variable);
    }
    return names->in_scope.count > count;
}

void size_names_hide(SizeNames *names, const Block *function)
{
    names->hidden = (Map){0};
    for (int i = 0; function && i < function->nodes.count; i++)
        for (int k = 0; k < function->nodes.at[i]->introduced.count; k++) {
            const Atom *variable = index_atom(function->nodes.at[i]->introduced.at[k]);
            map_put(names->cx, &names->hidden, variable, map_get(&names->spellings, variable));
        }
}

void size_names_unwind(SizeNames *names, int count)
{
    while (names->in_scope.count > count)
        map_put(names->cx, &names->spellings, names->in_scope.at[--names->in_scope.count], NULL);
}

/* The type with a nameless variable in place of every size that is an expression, or hidden. */
static const Type *without_expressions(SizeNames *names, const Type *type)
{
    Context *cx = names->cx;
    if (type->kind == TYPE_TUPLE) {
        TypeList fields = {0};
        for (int i = 0; i < type->fields.count; i++)
            list_push(cx, &fields, without_expressions(names, type->fields.at[i]));
        return type_tuple(cx, fields);
    }
    if (type->kind != TYPE_TENSOR || shape_is_static(type->shape))
        return type;
    Shape shape = type->shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        const Atom *variable = size_variable(shape.at[axis]);
        if (variable ? map_get(&names->hidden, variable) != NULL : !index_is_constant(shape.at[axis]))
            shape.at[axis] = names->nameless;
    }
    return type_tensor(cx, type->dtype, shape);
}

const char *outline_type(SizeNames *names, const Type *type)
{
    return exact_type(names, without_expressions(names, type));
}

const char *exact_type(SizeNames *names, const Type *type)
{
    return type_text(names->cx, type, &names->spellings);
}
