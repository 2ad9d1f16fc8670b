/* Relay's fusion: in three phases, a node joins its post-dominator if the patterns of everything between them
 * allow it. Tuples, fields and scalar constants take part as they do in TVM, so the rules run on a graph of
 * their own, whose merges are passed on to the network. */
#include "fuse/group.h"
#include "fuse/strategy.h"

typedef struct Vertex Vertex;
typedef LIST(Vertex *) VertexList;

typedef struct Edge {
    Vertex *reader;
    Pattern kind;
} Edge;

struct Vertex {
    const Node *node;
    Unit *unit;
    LIST(Edge) edges;
    int visited_inputs;
    bool is_numbered, is_pinned;

    Vertex *dominator;
    Pattern path;
    int depth;
    const char *refusal;

    /* The union-find record. All but parent are current only in a root. */
    Vertex *parent;
    Pattern kind;
    int size;
    bool has_anchor;
    Unit *any_unit;
    int mark;
};

typedef struct Partition {
    Network *net;
    Map vertices; /* by node */
    VertexList order;
    VertexList region; /* the node whose turn it is, then all that lies between it and its post-dominator */
    GroupList groups;
} Partition;

static Pattern greater(Pattern a, Pattern b)
{
    return a > b ? a : b;
}

static bool is_simple_scalar(const Type *type)
{
    DType dtype = type->dtype;
    return type->shape.rank == 0 && (dtype == DTYPE_INT32 || dtype == DTYPE_INT64 || dtype == DTYPE_FLOAT32 ||
                                     dtype == DTYPE_FLOAT64 || dtype == DTYPE_BOOL);
}

static Pattern kind_of(const Node *node, const Unit *unit)
{
    switch (node->kind) {
    case NODE_CONSTANT:
        return is_simple_scalar(node->type) ? PATTERN_ELEMENTWISE : PATTERN_OPAQUE;
    case NODE_TUPLE:
        return PATTERN_TUPLE;
    case NODE_FIELD:
        return node->inputs.at[0]->type->depth == 1 ? PATTERN_INJECTIVE : PATTERN_OPAQUE;
    default:
        return unit_can_fuse(unit) ? node->op->pattern : PATTERN_OPAQUE;
    }
}

/* To Relay, every size that is unknown equals every other. */
static bool shapes_look_equal(const Type *a, const Type *b)
{
    if (a->kind != TYPE_TENSOR || b->kind != TYPE_TENSOR || a->shape.rank != b->shape.rank)
        return false;
    for (int i = 0; i < a->shape.rank; i++)
        if (a->shape.at[i] != b->shape.at[i] &&
            (index_is_constant(a->shape.at[i]) || index_is_constant(b->shape.at[i])))
            return false;
    return true;
}

static Pattern edge_kind(const Vertex *producer, const Vertex *reader)
{
    if (reader->kind == PATTERN_TUPLE)
        return PATTERN_INJECTIVE;
    if (reader->kind == PATTERN_BROADCAST && shapes_look_equal(producer->node->type, reader->node->type))
        return PATTERN_ELEMENTWISE;
    return reader->kind;
}

static void add_vertex(Partition *p, const Node *node)
{
    Context *cx = p->net->cx;
    Vertex *vertex = NEW(cx, Vertex);
    Unit *unit = map_get(&p->net->units_by_node, node);
    *vertex = (Vertex){.node = node, .unit = unit, .any_unit = unit, .kind = kind_of(node, unit), .size = 1};
    vertex->has_anchor = vertex->kind == PATTERN_ANCHOR;
    map_put(cx, &p->vertices, node, vertex);
    for (int i = 0; i < node->inputs.count; i++) {
        Vertex *producer = map_get(&p->vertices, node->inputs.at[i]);
        if (!producer)
            continue;
        list_push(cx, &producer->edges, (Edge){vertex, edge_kind(producer, vertex)});
        producer->is_pinned |= node->kind == NODE_TUPLE && producer->node->type->kind != TYPE_TENSOR;
    }
    /* What a branch or a loop captures has no edge to it. */
    for (int i = 0; unit && unit->role == ROLE_FIXED && i < unit->inputs.count; i++)
        if (unit->inputs.at[i]->producer) {
            Vertex *producer = map_get(&p->vertices, unit->inputs.at[i]->producer->node);
            producer->is_pinned = true;
        }
}

/* Appends to the order, operands first and from left to right. */
static void number_from(Partition *p, const Node *start)
{
    VertexList stack = {0};
    Vertex *next = map_get(&p->vertices, start);
    do {
        if (next && !next->is_numbered) {
            next->is_numbered = true;
            list_push(p->net->cx, &stack, next);
        }
        Vertex *top = stack.count ? stack.at[stack.count - 1] : NULL;
        next = NULL;
        if (top && top->visited_inputs < top->node->inputs.count) {
            next = map_get(&p->vertices, top->node->inputs.at[top->visited_inputs++]);
        } else if (top) {
            list_push(p->net->cx, &p->order, top);
            stack.count--;
        }
    } while (stack.count);
}

/* The lowest common ancestor, or NULL. One that lies further off than a group may be large is of no use. */
static Vertex *common_dominator(const Partition *p, Vertex *vertex, Vertex *a, Vertex *b)
{
    for (int steps = 0; a && b && a != b; steps++) {
        if (steps > p->net->options.max_depth) {
            vertex->refusal = REFUSAL_DEPTH;
            return NULL;
        }
        Vertex **deeper = a->depth < b->depth ? &b : &a;
        vertex->path = greater(vertex->path, (*deeper)->path);
        *deeper = (*deeper)->dominator;
    }
    return a == b ? a : NULL;
}

static void find_dominator(const Partition *p, Vertex *vertex)
{
    vertex->refusal = "the paths from the producer do not all meet again";
    if (vertex->is_pinned || !vertex->edges.count)
        return;
    Vertex *dominator = vertex->edges.at[0].reader;
    for (int i = 0; dominator && i < vertex->edges.count; i++) {
        vertex->path = greater(vertex->path, vertex->edges.at[i].kind);
        dominator = common_dominator(p, vertex, dominator, vertex->edges.at[i].reader);
    }
    vertex->dominator = dominator;
    vertex->depth = dominator ? dominator->depth + 1 : 0;
}

static Vertex *root_of(Vertex *vertex)
{
    Vertex *root = vertex;
    while (root->parent)
        root = root->parent;
    while (vertex != root) {
        Vertex *parent = vertex->parent;
        vertex->parent = root;
        vertex = parent;
    }
    return root;
}

/* The greatest kinds of group that a node may merge with. */
typedef struct Reach {
    Pattern between, dominator;
} Reach;

/* Whether this is a phase in which the node may join its post-dominator. */
static bool has_turn(Vertex *vertex, int phase, Reach *reach)
{
    Pattern kind = vertex->kind;
    *reach = (Reach){PATTERN_INJECTIVE, PATTERN_INJECTIVE};
    if (vertex->dominator->kind == PATTERN_TUPLE)
        return phase == 2 && kind <= PATTERN_INJECTIVE;
    if (kind == PATTERN_ANCHOR) {
        *reach = (Reach){PATTERN_BROADCAST, PATTERN_BROADCAST};
        return phase == 0 && vertex->path == PATTERN_ELEMENTWISE;
    }
    if (kind <= PATTERN_BROADCAST) {
        reach->dominator = PATTERN_ANCHOR;
        return phase < 2 && vertex->path <= PATTERN_REDUCTION;
    }
    return phase == 1 && (kind == PATTERN_INJECTIVE || kind == PATTERN_TUPLE);
}

/* Why a node has a turn in no phase. */
static const char *standing_refusal(const Vertex *vertex)
{
    if (vertex->kind == PATTERN_REDUCTION)
        return "a reduction takes no consumer";
    if (vertex->kind == PATTERN_ANCHOR)
        return "an anchor takes only elementwise consumers";
    if (vertex->path == PATTERN_ANCHOR)
        return "an anchor takes no producer";
    return vertex->path == PATTERN_OPAQUE ? "a consumer is opaque"
                                          : "nothing joins a tuple that stays outside";
}

static const char *refusal_by_kind(const Vertex *vertex, Pattern obstacle)
{
    switch (obstacle) {
    case PATTERN_REDUCTION:
        return vertex->kind <= PATTERN_BROADCAST ? "a reduction lies between it and its post-dominator"
                                                 : "a reduction takes only elementwise producers";
    case PATTERN_ANCHOR:
        return vertex->kind == PATTERN_ANCHOR ? "a group has at most one anchor"
                                              : "an anchor, or the group that it leads, is in the way";
    case PATTERN_INJECTIVE:
        return "an anchor takes only elementwise consumers";
    case PATTERN_TUPLE:
        return "nothing joins a tuple that stays outside";
    default:
        return "a consumer is opaque";
    }
}

static const char *collect_region(Partition *p, Vertex *vertex, Reach reach)
{
    Vertex *target = root_of(vertex->dominator);
    if (target->kind > reach.dominator)
        return refusal_by_kind(vertex, target->kind);
    int size = target->size;
    vertex->dominator->mark = ++p->net->mark;
    p->region.count = 0;
    list_push(p->net->cx, &p->region, vertex);
    for (int i = 0; i < p->region.count; i++) {
        Vertex *member = p->region.at[i];
        size += member->size;
        if (size + p->region.count - 1 - i > p->net->options.max_depth)
            return REFUSAL_DEPTH;
        if (i > 0 && root_of(member)->kind > reach.between)
            return refusal_by_kind(vertex, root_of(member)->kind);
        for (int k = 0; k < member->edges.count; k++) {
            Vertex *reader = member->edges.at[k].reader;
            if (reader->mark != p->net->mark)
                list_push(p->net->cx, &p->region, reader);
            reader->mark = p->net->mark;
        }
    }
    return NULL;
}

static const char *commit_region(Partition *p, Vertex *target)
{
    list_push(p->net->cx, &p->region, target);
    p->groups.count = 0;
    p->net->mark++;
    for (int i = 0; i < p->region.count; i++) {
        const Unit *unit = root_of(p->region.at[i])->any_unit;
        if (unit && unit->group->mark != p->net->mark) {
            unit->group->mark = p->net->mark;
            list_push(p->net->cx, &p->groups, unit->group);
        }
    }
    const char *refusal = p->groups.count > 1 ? groups_merge_region(p->net, p->groups) : NULL;
    for (int i = 0; !refusal && i < p->region.count; i++) {
        Vertex *root = root_of(p->region.at[i]);
        if (root == target)
            continue;
        root->parent = target;
        target->size += root->size;
        target->any_unit = target->any_unit ? target->any_unit : root->any_unit;
        target->has_anchor |= root->has_anchor;
        target->kind = root->has_anchor ? PATTERN_ANCHOR : target->kind;
    }
    return refusal;
}

static void take_turn(Partition *p, Vertex *vertex, int phase)
{
    if (vertex->kind == PATTERN_OPAQUE) {
        vertex->refusal = "the producer is opaque";
        return;
    }
    if (!vertex->dominator || root_of(vertex) == root_of(vertex->dominator))
        return;
    if (phase == 0)
        vertex->refusal = standing_refusal(vertex);
    Reach reach;
    if (!has_turn(vertex, phase, &reach))
        return;
    vertex->refusal = collect_region(p, vertex, reach);
    if (!vertex->refusal)
        vertex->refusal = commit_region(p, root_of(vertex->dominator));
}

/* Passes on to the network what only this graph knows. */
static void conclude(Vertex *vertex)
{
    const Vertex *root = root_of(vertex);
    if (vertex->unit)
        vertex->unit->refusal = root->refusal;
    /* TVM would hand such a group the whole tuple, and an alias has only tensors for parameters. */
    if (vertex->node->kind == NODE_FIELD && root->any_unit)
        root->any_unit->group->copies = true;
}

void network_group_as_relay(Network *net)
{
    enum { PHASE_COUNT = 3 };
    network_link(net);
    Partition p = {.net = net};
    NodeList nodes = net->block->nodes;
    for (int i = 0; i < nodes.count; i++)
        add_vertex(&p, nodes.at[i]);
    Vertex *result = map_get(&p.vertices, net->block->result);
    if (result)
        result->is_pinned = true;
    number_from(&p, net->block->result);
    for (int i = 0; i < nodes.count; i++)
        number_from(&p, nodes.at[i]);

    for (int i = p.order.count - 1; i >= 0; i--)
        find_dominator(&p, p.order.at[i]);
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        for (int i = 0; i < p.order.count; i++)
            take_turn(&p, p.order.at[i], phase);
    for (int i = 0; i < p.order.count; i++)
        conclude(p.order.at[i]);
}
