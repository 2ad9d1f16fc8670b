/* The legality of a merge: the limits on arguments and depth, and no cycle among the groups.
 *
 * Groups keep a topological order as they merge, in the manner of Pearce and Kelly, so the search for a cycle
 * looks only at what lies between the two. It has a budget, which keeps the time linear. */
#include "fuse/group.h"

#include <stdlib.h>

enum { SEARCH_BUDGET = 2048 };

static const char REFUSAL_ARGS[] = "the kernel would pass --max-args";
const char REFUSAL_DEPTH[] = "the group would pass --max-depth";

bool group_has(const Group *group, Role role)
{
    return group->roles & 1U << role;
}

bool group_fits(const Network *net, const Group *group)
{
    return group->most_args <= net->options.max_args && group->size <= net->options.max_depth;
}

/* An operator that stands alone keeps all its results, since its effect or its new sizes may need them. */
static bool is_always_stored(const Wire *wire)
{
    return wire->is_result || wire->producer->role == ROLE_ALONE;
}

bool wire_leaves_group(const Wire *wire)
{
    for (int i = 0; i < wire->readers.count; i++)
        if (wire->readers.at[i]->reader->group != wire->producer->group)
            return true;
    return is_always_stored(wire);
}

static int count_new_sizes(Network *net, const Variables *variables)
{
    int count = 0;
    for (int i = 0; i < variables->count; i++) {
        int *mark = map_get(&net->size_marks, variables->at[i]);
        if (!mark) {
            mark = NEW(net->cx, int);
            map_put(net->cx, &net->size_marks, variables->at[i], mark);
        }
        count += *mark != net->mark;
        *mark = net->mark;
    }
    return count;
}

static bool is_marked(const Network *net, const Unit *unit)
{
    return unit && unit->group && unit->group->mark == net->mark;
}

/* What a unit adds to the parameters of the marked groups together, apart from its results. */
static int count_new_operands(Network *net, const Unit *unit)
{
    int count = count_new_sizes(net, unit->variables);
    for (int i = 0; i < unit->carried.count; i++)
        count += count_new_sizes(net, unit->carried.at[i]->variables);
    for (int i = 0; i < unit->links.count; i++) {
        Wire *wire = unit->links.at[i]->wire;
        count += wire->mark != net->mark && !is_marked(net, wire->producer);
        wire->mark = net->mark;
    }
    return count;
}

static int count_results(const Network *net, const Unit *unit)
{
    int count = 0;
    for (int i = 0; i < unit->outputs.count; i++) {
        const Wire *wire = unit->outputs.at[i];
        bool leaves = is_always_stored(wire);
        for (int k = 0; !leaves && k < wire->readers.count; k++)
            leaves = !is_marked(net, wire->readers.at[k]->reader);
        count += leaves;
    }
    return count;
}

static int count_args(Network *net, GroupList groups)
{
    net->mark++;
    for (int i = 0; i < groups.count; i++)
        groups.at[i]->mark = net->mark;
    int count = 0;
    for (int i = 0; i < groups.count; i++)
        for (int k = 0; k < groups.at[i]->members.count; k++) {
            const Unit *unit = groups.at[i]->members.at[k];
            count += count_new_operands(net, unit) + count_results(net, unit);
        }
    return count;
}

Group *group_create(Network *net, Unit *unit)
{
    Group *group = NEW(net->cx, Group);
    *group = (Group){.roles = 1U << unit->role, .rank = unit->position, .size = 1 + unit->carried.count};
    list_push(net->cx, &group->members, unit);
    net->mark++;
    group->most_args = count_new_operands(net, unit) + unit->outputs.count;
    return group;
}

/* Sets most_args for the merged group. The sum of the parts' bounds usually saves counting. */
static const char *check_limits(Network *net, GroupList groups, int *most_args)
{
    int size = 0;
    *most_args = 0;
    for (int i = 0; i < groups.count; i++) {
        const Unit *member = groups.at[i]->members.at[0];
        if (!unit_can_fuse(member))
            return member->node->introduced.count ? "a size depends on data" : "one of the two is opaque";
        if (member->segment != groups.at[0]->members.at[0]->segment)
            return "an effect, or a size that depends on data, comes between them";
        /* A merge could make it narrower, but then the least limit that does would be hard to tell. */
        if (groups.at[i]->most_args > net->options.max_args)
            return REFUSAL_ARGS;
        size += groups.at[i]->size;
        *most_args += groups.at[i]->most_args;
    }
    if (size > net->options.max_depth)
        return REFUSAL_DEPTH;
    if (*most_args > net->options.max_args)
        *most_args = count_args(net, groups);
    return *most_args > net->options.max_args ? REFUSAL_ARGS : NULL;
}

static void unite(Network *net, GroupList groups, int rank, int most_args)
{
    Group *largest = groups.at[0];
    for (int i = 1; i < groups.count; i++)
        largest = groups.at[i]->members.count > largest->members.count ? groups.at[i] : largest;
    for (int i = 0; i < groups.count; i++) {
        const Group *part = groups.at[i];
        if (part == largest)
            continue;
        for (int k = 0; k < part->members.count; k++) {
            part->members.at[k]->group = largest;
            list_push(net->cx, &largest->members, part->members.at[k]);
        }
        largest->roles |= part->roles;
        largest->size += part->size;
    }
    largest->rank = rank;
    largest->most_args = most_args;
}

const char *groups_merge_region(Network *net, GroupList groups)
{
    int most_args;
    const char *refusal = check_limits(net, groups, &most_args);
    if (refusal)
        return refusal;
    int rank = 0;
    for (int i = 0; i < groups.count; i++)
        rank = groups.at[i]->rank > rank ? groups.at[i]->rank : rank;
    unite(net, groups, rank, most_args);
    return NULL;
}

/* A search from one of two groups towards the other, among the groups whose ranks lie between theirs. */
typedef struct Search {
    Network *net;
    Group *early, *late;
    int budget;
    bool found_cycle;
    GroupList found;
} Search;

static void search_reach(Search *s, const Group *from, Group *to)
{
    s->budget--;
    s->found_cycle |= to == s->late && from != s->early && from != s->late;
    if (to->rank > s->early->rank && to->rank < s->late->rank && to->mark != s->net->mark) {
        to->mark = s->net->mark;
        s->found.at[s->found.count++] = to;
    }
}

static void search_readers(Search *s, const Unit *unit)
{
    for (int i = 0; i < unit->outputs.count; i++) {
        LinkList readers = unit->outputs.at[i]->readers;
        for (int k = 0; k < readers.count && s->budget > 0; k++)
            search_reach(s, unit->group, readers.at[k]->reader->group);
    }
}

static void search_producers(Search *s, const Unit *unit)
{
    for (int i = 0; i < unit->links.count && s->budget > 0; i++)
        if (unit->links.at[i]->wire->producer)
            search_reach(s, unit->group, unit->links.at[i]->wire->producer->group);
}

static void search_from(Search *s, const Group *start, void (*step)(Search *, const Unit *))
{
    int next = s->found.count;
    for (const Group *group = start; group && s->budget > 0 && !s->found_cycle;) {
        for (int i = 0; i < group->members.count; i++)
            step(s, group->members.at[i]);
        group = next < s->found.count ? s->found.at[next++] : NULL;
    }
}

static int compare_ranks(const void *a, const void *b)
{
    return (*(Group *const *)a)->rank - (*(Group *const *)b)->rank;
}

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* Deals out the ranks again: what the late group needs, then the merged group, then what needs the early one.
 * Those are the found groups from followers on, and up to there. Returns the merged group's rank. */
static int reorder(const Search *s, int followers)
{
    Group **found = s->found.at;
    int count = s->found.count;
    int leaders = count - followers;
    int ranks[SEARCH_BUDGET + 2] = {s->early->rank, s->late->rank};
    for (int i = 0; i < count; i++)
        ranks[i + 2] = found[i]->rank;
    qsort(ranks, (size_t)count + 2, sizeof *ranks, compare_ints);
    qsort(found, (size_t)followers, sizeof(Group *), compare_ranks);
    qsort(found + followers, (size_t)leaders, sizeof(Group *), compare_ranks);
    for (int i = 0; i < leaders; i++)
        found[followers + i]->rank = ranks[i];
    for (int i = 0; i < followers; i++)
        found[i]->rank = ranks[leaders + 2 + i];
    return ranks[leaders];
}

const char *groups_merge(Network *net, Group *a, Group *b)
{
    if (a == b)
        return NULL;
    GroupList both = {.at = (Group *[]){a, b}, .count = 2};
    int most_args;
    const char *refusal = check_limits(net, both, &most_args);
    if (refusal)
        return refusal;

    Group *found[SEARCH_BUDGET];
    Search s = {net, a->rank < b->rank ? a : b, a->rank < b->rank ? b : a, SEARCH_BUDGET, .found.at = found};
    net->mark++;
    search_from(&s, s.early, search_readers);
    int followers = s.found.count;
    if (followers)
        search_from(&s, s.late, search_producers);
    if (s.found_cycle)
        return "another kernel has to run between them";
    if (s.budget <= 0)
        return "they lie too far apart";
    unite(net, both, followers ? reorder(&s, followers) : s.late->rank, most_args);
    return NULL;
}

GroupList groups_in_order(const Network *net)
{
    GroupList groups = {0};
    for (int i = 0; i < net->units.count; i++) {
        Unit *unit = net->units.at[i];
        if (unit->group && unit->group->members.at[0] == unit)
            list_push(net->cx, &groups, unit->group);
    }
    if (groups.count)
        qsort(groups.at, (size_t)groups.count, sizeof(Group *), compare_ranks);
    return groups;
}
