/* Rewrites each call of a fused function into allocations, a shape function where sizes are dynamic, and a
 * vm.invoke_tvm_op. A function that only reshapes or views an argument becomes an alias, and keeps its checks
 * through its shape function. */
#include "codegen/vm/lower.h"

#include "codegen/vm/alias.h"
#include "ir/instance.h"
#include "ir/ops/vm.h"
#include "ir/rewrite.h"

typedef struct Lowering {
    Joins joins;
    Map operands; /* by OperandKey */
} Lowering;

/* One call that is being lowered. */
typedef struct Site {
    Builder *b;
    Lowering *lowering;
    const Node *call;
    Block *function;
    TypeList results;
    const Home *homes;
    NodeList shapes; /* of the results, once the shape function has been called */
} Site;

/* Pointers only, so that it has no padding. */
typedef struct OperandKey {
    const Block *block;
    const Index *length; /* NULL for a scalar */
    const Scalar *elements[RANK_LIMIT];
} OperandKey;

/* Calls in one block share their sizes and shapes, which would otherwise be most of its nodes. */
static Node *sizes_node(const Site *site, const Index *length, Indices sizes)
{
    Context *cx = site->b->cx;
    OperandKey key = {site->b->block, length};
    for (int i = 0; i < sizes.rank; i++)
        key.elements[i] = scalar_index(cx, sizes.at[i]);
    Node *node = map_get_bytes(&site->lowering->operands, &key, sizeof key);
    if (!node) {
        node = node_known(site->b, DTYPE_INT64, length ? INDICES(length) : (Shape){0}, key.elements);
        map_put_bytes(cx, &site->lowering->operands, arena_copy(cx, &key, sizeof key), sizeof key, node);
    }
    return node;
}

static Node *size_node(const Site *site, const Index *size)
{
    return sizes_node(site, NULL, INDICES(size));
}

static Node *shape_node(const Site *site, Shape shape)
{
    return sizes_node(site, index_int(site->b->cx, shape.rank), shape);
}

/* As in [?, 6]. */
static Attr static_sizes(Context *cx, const char *name, Shape shape)
{
    Attr sizes[RANK_LIMIT] = {0};
    for (int axis = 0; axis < shape.rank; axis++)
        if (index_is_constant(shape.at[axis]))
            sizes[axis] = attr_of_int(NULL, shape.at[axis]->constant);
    return attr_of_list(cx, name, sizes, shape.rank);
}

static Node *allocate_storage(const Site *site, const Index *size, DType dtype)
{
    Node *bytes = size_node(site, size);
    Node *alignment = size_node(site, index_int(site->b->cx, VM_ALIGNMENT));
    return node_call(site->b, "memory.alloc_storage", NODES(bytes, alignment),
                     ATTRS(attr_of_dtype("dtype", dtype)));
}

static Node *allocate_tensor(const Site *site, const Type *type, Node *shape, Home home)
{
    Context *cx = site->b->cx;
    Join own = {0};
    if (!home.join) {
        own.size = vm_tensor_bytes(cx, type);
        home = (Home){&own, index_int(cx, 0)};
    }
    if (!home.join->storage)
        home.join->storage = allocate_storage(site, home.join->size, type->dtype);
    return node_call(
        site->b, "memory.alloc_tensor", NODES(home.join->storage, size_node(site, home.offset), shape),
        ATTRS(attr_of_dtype("dtype", type->dtype), static_sizes(cx, "assert_shape", type->shape)));
}

/* These two recurse as deep as tuples nest. */
static void flatten(Builder *b, Node *value, NodeList *tensors)
{
    if (value->type->kind != TYPE_TUPLE)
        list_push(b->cx, tensors, value);
    for (int i = 0; value->type->kind == TYPE_TUPLE && i < value->type->fields.count; i++)
        flatten(b, value->kind == NODE_TUPLE ? value->inputs.at[i] : node_field(b, value, i), tensors);
}

/* Takes the tensors from the front of the list. */
static Node *regroup(Builder *b, const Type *type, NodeList *tensors)
{
    if (type->kind != TYPE_TUPLE) {
        tensors->count--;
        return *tensors->at++;
    }
    NodeList fields = {0};
    for (int i = 0; i < type->fields.count; i++)
        list_push(b->cx, &fields, regroup(b, type->fields.at[i], tensors));
    return node_tuple(b, fields);
}

static NodeList argument_tensors(const Site *site)
{
    NodeList tensors = {0};
    for (int i = 0; i < site->call->inputs.count; i++)
        flatten(site->b, site->call->inputs.at[i], &tensors);
    return tensors;
}

static bool reads_data_for_sizes(const Site *site)
{
    return vm_introduced_sizes(site->b->cx, site->function).count > 0;
}

static void call_shape_function(Site *site)
{
    Builder *b = site->b;
    Context *cx = b->cx;
    NodeList ins = argument_tensors(site);
    bool gives_tensors = reads_data_for_sizes(site);
    int64_t *is_input = NEW_ARRAY(cx, int64_t, ins.count);
    for (int i = 0; i < ins.count; i++) {
        is_input[i] = gives_tensors;
        if (!gives_tensors)
            ins.at[i] =
                node_call(b, "vm.shape_of", NODES(ins.at[i]), ATTRS(attr_of_dtype("dtype", DTYPE_INT64)));
    }
    for (int i = 0; i < site->results.count; i++) {
        Shape holder = INDICES(index_int(cx, site->results.at[i]->shape.rank));
        list_push(
            cx, &site->shapes,
            allocate_tensor(site, type_tensor(cx, DTYPE_INT64, holder), shape_node(site, holder), (Home){0}));
    }
    Node *given = node_tuple(b, ins);
    node_call_function(b, "vm.shape_func", site->function, NODES(given, node_tuple(b, site->shapes)),
                       ATTRS(attr_of_ints(cx, "is_input", is_input, ins.count)));
}

static Node *result_shape(const Site *site, int i)
{
    return site->shapes.count ? site->shapes.at[i] : shape_node(site, site->results.at[i]->shape);
}

static NodeList allocate_results(const Site *site)
{
    NodeList tensors = {0};
    for (int i = 0; i < site->results.count; i++) {
        Node *tensor = allocate_tensor(site, site->results.at[i], result_shape(site, i),
                                       site->homes ? site->homes[i] : (Home){0});
        list_push(site->b->cx, &tensors, tensor);
    }
    return tensors;
}

static NodeList invoke(Site *site)
{
    Builder *b = site->b;
    if (!type_is_static(site->call->type) || reads_data_for_sizes(site))
        call_shape_function(site);
    NodeList tensors = allocate_results(site);
    NodeList left = tensors;
    Node *ins = node_tuple(b, site->call->inputs);
    Node *outs =
        site->call->type->kind == TYPE_TUPLE ? regroup(b, site->call->type, &left) : node_tuple(b, tensors);
    node_call_function(b, "vm.invoke_tvm_op", site->function, NODES(ins, outs), NO_ATTRS);
    return tensors;
}

/* Where a result lies in an argument. */
typedef struct Alias {
    int argument;
    const Index *offset; /* in elements; NULL if it is all of the argument */
} Alias;

/* A result with known elements needs no source. */
static bool find_aliases(const Site *site, const Instance *instance, Alias *aliases)
{
    Context *cx = site->b->cx;
    int reshaped = alias_reshaped_parameter(cx, site->function);
    for (int i = 0; i < site->results.count; i++) {
        aliases[i].argument = reshaped;
        if (site->results.at[i]->known || reshaped >= 0)
            continue;
        aliases[i].offset = instance_view(cx, instance, i, &aliases[i].argument);
        if (!aliases[i].offset)
            return false;
        if (index_is(aliases[i].offset, 0) &&
            shape_count(cx, site->results.at[i]->shape) ==
                shape_count(cx, instance->inputs.at[aliases[i].argument]->shape))
            aliases[i].offset = NULL;
    }
    return true;
}

static Node *alias_node(const Site *site, int i, Node *source, const Index *offset)
{
    Builder *b = site->b;
    Shape shape = site->results.at[i]->shape;
    if (!offset)
        return node_call(b, "vm.reshape_tensor", NODES(source, result_shape(site, i)),
                         ATTRS(static_sizes(b->cx, "newshape", shape)));
    return node_call(b, "ingot.view", NODES(source, size_node(site, offset)),
                     ATTRS(attr_of_sizes(b->cx, "newshape", shape.at, shape.rank)));
}

static bool all_known(TypeList types)
{
    for (int i = 0; i < types.count; i++)
        if (!types.at[i]->known)
            return false;
    return true;
}

static bool checks_data(const Instance *instance)
{
    for (int i = 0; i < instance->checks.count; i++)
        if (instance->checks.at[i].holds->reads_data)
            return true;
    return false;
}

/* Gives the results without a kernel, if that can be done. Known ones are left NULL. */
static bool try_without_kernel(Site *site, NodeList *tensors)
{
    Context *cx = site->b->cx;
    if (!site->function->reshape_only && !all_known(site->results))
        return false;
    Instance instance =
        instance_of_function(cx, site->function, instance_inputs(cx, site->function->parameters));
    Alias *aliases = NEW_ARRAY(cx, Alias, site->results.count);
    if ((checks_data(&instance) && !reads_data_for_sizes(site)) || !find_aliases(site, &instance, aliases))
        return false;
    if (instance.checks.count || reads_data_for_sizes(site) ||
        (!type_is_static(site->call->type) && !all_known(site->results)))
        call_shape_function(site);
    NodeList arguments = argument_tensors(site);
    for (int i = 0; i < site->results.count; i++)
        list_push(cx, tensors,
                  site->results.at[i]->known
                      ? NULL
                      : alias_node(site, i, arguments.at[aliases[i].argument], aliases[i].offset));
    return true;
}

static Node *lower_call(Builder *b, Node *node, void *state)
{
    Lowering *lowering = state;
    if (node->kind != NODE_PRIMITIVE)
        return NULL;
    Site site = {.b = b,
                 .lowering = lowering,
                 .call = node,
                 .function = node->blocks[0],
                 .results = type_tensors(b->cx, node->type),
                 .homes = map_get(&lowering->joins.homes, node)};
    NodeList tensors = {0};
    if (map_get(&lowering->joins.joined, node))
        tensors = allocate_results(&site);
    else if (!try_without_kernel(&site, &tensors))
        tensors = invoke(&site);
    for (int i = 0; i < tensors.count; i++) {
        const Type *type = site.results.at[i];
        if (type->known)
            tensors.at[i] = node_known(b, type->dtype, type->shape, type->known);
    }
    node->introduced = (IndexList){0}; /* its shape function has taken them over */
    return regroup(b, node->type, &tensors);
}

/* Notes a use of each operand, in nested blocks too, unless it has one already. */
static void note_uses(Context *cx, Map *last_users, const Node *node, const Node *user)
{
    for (int i = 0; i < node->inputs.count; i++) {
        const Node *input = node->inputs.at[i];
        if (map_get(last_users, input))
            continue;
        map_put(cx, last_users, input, user);
        if (input->kind == NODE_TUPLE)
            note_uses(cx, last_users, input, user);
    }
    for (int k = 0; k < 2 && (node->kind == NODE_IF || node->kind == NODE_LOOP) && node->blocks[k]; k++) {
        const Block *nested = node->blocks[k];
        const Node result = {.inputs = NODES(nested->result)};
        note_uses(cx, last_users, &result, user);
        for (int i = 0; i < nested->nodes.count; i++)
            note_uses(cx, last_users, nested->nodes.at[i], user);
    }
}

static bool holds_memory(const Node *node)
{
    return node_is(node, "memory.alloc_storage") || node_is(node, "memory.alloc_tensor") ||
           node_is(node, "vm.reshape_tensor") || node_is(node, "ingot.view");
}

/* Kills each storage and tensor after its last use, unless that is the end of the block or a kill already. */
static void insert_kills(Context *cx, Block *block)
{
    NodeList nodes = block->nodes;
    Map last_users = {0};
    const Node end = {.inputs = NODES(block->result)};
    note_uses(cx, &last_users, &end, &end);
    for (int i = nodes.count - 1; i >= 0; i--)
        note_uses(cx, &last_users, nodes.at[i], nodes.at[i]);

    Map dying = {0};
    block->nodes = NO_NODES;
    for (int i = 0; i < nodes.count; i++) {
        Node *node = nodes.at[i];
        list_push(cx, &block->nodes, node);
        for (int k = 0; k < 2 && (node->kind == NODE_IF || node->kind == NODE_LOOP) && node->blocks[k]; k++)
            insert_kills(cx, node->blocks[k]);

        const Node *user = map_get(&last_users, node);
        if (holds_memory(node) && user && user != block->result && !node_is(user, "memory.kill")) {
            if (!map_get(&dying, user))
                map_put(cx, &dying, user, NEW(cx, NodeList));
            list_push(cx, (NodeList *)map_get(&dying, user), node);
        }
        const NodeList *dead = map_get(&dying, node);
        Builder b = {cx, block, node->origin};
        for (int k = 0; dead && k < dead->count; k++)
            node_call(&b, "memory.kill", NODES(dead->at[k]), NO_ATTRS);
    }
}

void program_lower(Context *cx, Program *program)
{
    Lowering lowering = {.joins = joins_find(cx, program)};
    block_rewrite(cx, program->main, lower_call, &lowering);
    insert_kills(cx, program->main);
}
