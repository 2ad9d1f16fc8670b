/* --fuse=full: which merges pay. Views and sources already float into their readers. What is left is decided
 * in four sweeps: epilogues of heavy operators, chains of light ones, side inputs of epilogues, and siblings.
 */
#include "fuse/group.h"
#include "fuse/role.h"
#include "fuse/strategy.h"

enum {
    /* What a size that is known only at run time counts as. */
    NOMINAL_SIZE = 64,
    /* Up to this many elements, a call costs about as much as a pass over them. */
    TINY_TENSOR = 2048,
    EPILOGUE_LIMIT = 64,
    SIBLINGS_TRIED = 4
};

static double elements(const Wire *wire)
{
    double count = 1;
    for (int i = 0; i < wire->type->shape.rank; i++) {
        const Index *size = wire->type->shape.at[i];
        count *= index_is_constant(size) ? (double)size->constant : NOMINAL_SIZE;
    }
    return count;
}

/* The tensor whose elements a unit's loops run over. */
static const Wire *domain(const Unit *unit)
{
    return unit->role == ROLE_REDUCTION ? unit->inputs.at[0] : unit->outputs.at[0];
}

/* Such a unit costs nothing on its own. */
static bool is_alias(const Unit *unit)
{
    for (int i = 0; i < unit->carried.count; i++)
        if (!unit->carried.at[i]->is_contiguous)
            return false;
    return unit->is_contiguous;
}

static bool holds_only_maps(const Group *group)
{
    return !(group->roles & ~(1U << ROLE_MAP | 1U << ROLE_VIEW | 1U << ROLE_SOURCE));
}

static void merge_along(Network *net, Link *link, const char *objection)
{
    link->refusal =
        objection ? objection : groups_merge(net, link->wire->producer->group, link->reader->group);
}

static bool crosses_groups(const Link *link)
{
    const Unit *producer = link->wire->producer;
    return producer && producer->group != link->reader->group && unit_is_operator(producer) &&
           unit_is_operator(link->reader);
}

/* Why a reader cannot go on from the results of a heavy operator's group, element by element. */
static const char *objection_to_epilogue(const Link *link)
{
    const Unit *reader = link->reader;
    if (group_has(reader->group, ROLE_HEAVY))
        return "a group has at most one product, convolution or attention";
    if (reader->role == ROLE_CONCATENATION)
        return "the producer can write its part of the concatenation in place";
    if (!holds_only_maps(reader->group) || reader->outputs.count != 1)
        return "only elementwise operators and movement follow a product or convolution";
    if (is_alias(reader))
        return "the consumer is an alias";
    if (elements(reader->outputs.at[0]) > elements(link->wire))
        return "the consumer broadcasts the result of a product or convolution";
    return NULL;
}

/* The readers that could form the epilogue of a heavy unit, in order, after the unit itself. */
typedef struct Epilogue {
    Unit *units[EPILOGUE_LIMIT];
    Link *links[EPILOGUE_LIMIT]; /* by which each was reached */
    int count;
    int mark;
} Epilogue;

/* The earliest link by which it can grow, or NULL. Also gives the elements that it would store as it is. */
static Link *survey_epilogue(const Epilogue *epilogue, double *stored)
{
    Link *next = NULL;
    *stored = 0;
    for (int i = 0; i < epilogue->count; i++)
        for (int k = 0; k < epilogue->units[i]->outputs.count; k++) {
            const Wire *wire = epilogue->units[i]->outputs.at[k];
            bool leaves = wire->is_result || wire->readers.count > EPILOGUE_LIMIT;
            for (int r = 0; r < wire->readers.count && r < EPILOGUE_LIMIT; r++) {
                Link *link = wire->readers.at[r];
                if (link->reader->mark == epilogue->mark)
                    continue;
                leaves = true;
                link->refusal = objection_to_epilogue(link);
                if (!link->refusal && (!next || link->reader->position < next->reader->position))
                    next = link;
            }
            *stored += leaves ? elements(wire) : 0;
        }
    return next;
}

/* Takes the longest run of readers that stores no more than the heavy unit would alone. Going further would
 * take from a normalisation, say, the operators that it fuses better itself. */
static void grow_epilogue(Network *net, Unit *heavy)
{
    Epilogue epilogue = {.units = {heavy}, .count = 1, .mark = ++net->mark};
    double alone;
    int best = 1;
    for (Link *next = survey_epilogue(&epilogue, &alone); next && epilogue.count < EPILOGUE_LIMIT;) {
        next->reader->mark = epilogue.mark;
        epilogue.links[epilogue.count] = next;
        epilogue.units[epilogue.count++] = next->reader;
        double stored;
        next = survey_epilogue(&epilogue, &stored);
        best = stored <= alone ? epilogue.count : best;
    }
    for (int i = 1; i < best; i++)
        if (epilogue.links[i]->wire->producer->group == heavy->group)
            merge_along(net, epilogue.links[i], NULL);
}

static bool is_read_only_by(const Wire *wire, const Group *group)
{
    for (int i = 0; i < wire->readers.count; i++) {
        const Group *reader = wire->readers.at[i]->reader->group;
        if (reader != group && reader != wire->producer->group)
            return false;
    }
    return !wire->is_result;
}

static const char *objection_to_chain(const Link *link)
{
    const Unit *producer = link->wire->producer;
    const Unit *reader = link->reader;
    if (group_has(producer->group, ROLE_HEAVY))
        return link->refusal ? link->refusal : "the product or convolution would have to store more";
    if (group_has(reader->group, ROLE_HEAVY))
        return "a product or convolution reads its operands from memory";
    if (is_alias(reader) || is_alias(producer))
        return "one of the two is an alias";
    double work = elements(domain(reader));
    if (work <= TINY_TENSOR && elements(domain(producer)) <= TINY_TENSOR)
        return NULL;
    if (producer->role == ROLE_POOL && reader->role == ROLE_CONCATENATION)
        return "the producer can write its part of the concatenation in place";
    if (is_read_only_by(link->wire, reader->group))
        return NULL;
    if (work > elements(link->wire) && !group_has(producer->group, ROLE_REDUCTION))
        return "the result is smaller than this consumer's, and others need it too";
    return NULL;
}

static void merge_chain(Network *net, Link *link)
{
    merge_along(net, link, objection_to_chain(link));
}

/* Whether all that the group stores goes to the epilogue of the other, and none to its heavy unit. */
static bool feeds_only_epilogue(const Group *group, const Group *heavy)
{
    for (int i = 0; i < group->members.count; i++)
        for (int k = 0; k < group->members.at[i]->outputs.count; k++) {
            const Wire *wire = group->members.at[i]->outputs.at[k];
            if (!is_read_only_by(wire, heavy))
                return false;
            for (int r = 0; r < wire->readers.count; r++)
                if (wire->readers.at[r]->reader->role == ROLE_HEAVY)
                    return false;
        }
    return true;
}

static void merge_side_input(Network *net, Link *link)
{
    const Unit *producer = link->wire->producer;
    const Unit *reader = link->reader;
    if (!group_has(reader->group, ROLE_HEAVY) || reader->role == ROLE_HEAVY ||
        !holds_only_maps(producer->group))
        return;
    const char *objection = NULL;
    if (elements(link->wire) < elements(domain(reader)))
        objection = "the epilogue would compute each element many times";
    else if (is_alias(producer) || !feeds_only_epilogue(producer->group, reader->group))
        objection = "the result is needed outside the epilogue too";
    merge_along(net, link, objection);
}

static void sweep_links(Network *net, void (*visit)(Network *, Link *))
{
    for (int i = 0; i < net->units.count; i++) {
        LinkList links = net->units.at[i]->links;
        for (int k = 0; k < links.count; k++)
            if (crosses_groups(links.at[k]))
                visit(net, links.at[k]);
    }
}

static bool sweeps_over(const Unit *reader, const Wire *wire)
{
    return unit_can_fuse(reader) && !is_alias(reader) && !group_has(reader->group, ROLE_HEAVY) &&
           reader->role != ROLE_SEQUENTIAL && elements(domain(reader)) == elements(wire);
}

/* Readers that run over all of one tensor, in loops of one shape, can share a pass over it. */
static void merge_siblings(Network *net, const Wire *wire)
{
    for (int i = 1; i < wire->readers.count; i++) {
        const Unit *unit = wire->readers.at[i]->reader;
        for (int k = i - 1; k >= 0 && k >= i - SIBLINGS_TRIED && sweeps_over(unit, wire); k--) {
            const Unit *sibling = wire->readers.at[k]->reader;
            if (sweeps_over(sibling, wire) &&
                indices_equal(domain(unit)->type->shape, domain(sibling)->type->shape))
                groups_merge(net, sibling->group, unit->group);
        }
    }
}

void network_group_fully(Network *net)
{
    network_assign_roles(net);
    network_link(net);

    /* Of two heavy operators that meet in a sum, the later can take it without waiting for anything. */
    for (int i = net->units.count - 1; i >= 0; i--)
        if (net->units.at[i]->role == ROLE_HEAVY)
            grow_epilogue(net, net->units.at[i]);
    /* The first round closes the diamonds that stand in the way of the second. */
    sweep_links(net, merge_chain);
    sweep_links(net, merge_chain);
    sweep_links(net, merge_side_input);
    for (int i = 0; i < net->units.count; i++) {
        LinkList links = net->units.at[i]->links;
        for (int k = 0; k < links.count; k++)
            if (links.at[k]->wire->readers.at[0] == links.at[k])
                merge_siblings(net, links.at[k]->wire);
    }
    network_chain_convolutions(net);
}
