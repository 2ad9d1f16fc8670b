/* Groups of units, and whether they may merge. Whether they should is for the strategies to say. */
#ifndef FUSE_GROUP_H
#define FUSE_GROUP_H

#include "fuse/network.h"

struct Group {
    UnitList members;
    unsigned roles; /* a bit for each Role among the members */
    int rank;       /* sorting by it puts producers before their readers */
    int size;       /* operators, with those that are carried */
    int most_args;  /* never less than the true count */
    bool copies;    /* it is a kernel even if it only reshapes */
    int mark;
};

extern const char REFUSAL_DEPTH[];

Group *group_create(Network *net, Unit *unit);
bool group_fits(const Network *net, const Group *group);
bool group_has(const Group *group, Role role);
/* Whether the kernel that computes the wire has to store it. */
bool wire_leaves_group(const Wire *wire);

/* These two merge the groups and return NULL, or return why not. */
const char *groups_merge(Network *net, Group *a, Group *b);
/* For distinct groups whose results all flow into one of them, so that no cycle can arise. */
const char *groups_merge_region(Network *net, GroupList groups);

/* Every group, producers first. */
GroupList groups_in_order(const Network *net);

#endif
