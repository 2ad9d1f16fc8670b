/* One block as fusion sees it: units joined by wires, each wire a single tensor. Tuples and fields are gone,
 * so the wires that cross a group's border are exactly the pointers that its kernel takes. */
#ifndef FUSE_NETWORK_H
#define FUSE_NETWORK_H

#include "fuse/fuse.h"

typedef struct Group Group;
typedef struct Link Link;
typedef struct Unit Unit;
typedef struct Wire Wire;
typedef LIST(Group *) GroupList;
typedef LIST(Link *) LinkList;
typedef LIST(Unit *) UnitList;
typedef LIST(Wire *) WireList;

typedef enum Role {
    ROLE_FIXED,   /* stays as it is: control flow, fused functions, the vm dialect */
    ROLE_BARRIER, /* keeps its two sides apart, and is then dropped */
    ROLE_ALONE,   /* has an effect, or sizes that depend on data */
    /* Only --fuse=full tells the rest apart. */
    ROLE_MAP,
    ROLE_VIEW,   /* each element is one of its operand's, perhaps dequantised, at a position that no data
                    decides */
    ROLE_SOURCE, /* computes its elements from their positions alone */
    ROLE_CONCATENATION,
    ROLE_REDUCTION,
    ROLE_POOL,
    ROLE_SEQUENTIAL, /* sorts, scans and scatters */
    ROLE_HEAVY       /* calls a routine: products, convolutions, attention, recurrent layers */
} Role;

struct Wire {
    const Type *type;
    WireList fields;     /* of a tuple, which is no more than a bundle of wires */
    Unit *producer;      /* NULL for what is there when the block starts */
    const Node *literal; /* a constant of one element, which is copied into functions rather than passed */
    LinkList readers;
    bool is_result;
    int mark;

    Node *outside, *inside; /* its new node in the block, and in the function being built */
};

struct Link {
    Wire *wire;
    Unit *reader;
    const char *refusal;
};

struct Unit {
    Node *node;
    Role role;
    int position;
    int segment; /* nothing moves from one segment of a block to another */
    WireList inputs, outputs;
    const Variables *variables;

    /* A floating unit is in no group. Each group that reads it gets a copy. */
    bool floats;
    bool is_contiguous; /* a view of consecutive elements */
    UnitList carried;   /* the floating units that this one reads through, producers first */
    LinkList links;     /* to the wires behind those */

    Group *group;
    const char *refusal; /* for those of its readers' links that have none */
    Node *fused;         /* its copy in the function that was built last */
    int mark;
};

typedef struct Network {
    Context *cx;
    const struct Network *outer;
    FuseOptions options;
    Block *block;
    UnitList units;
    Map wires; /* by node */
    Map units_by_node;
    Map size_marks; /* by variable */
    int mark;       /* the latest of the numbers with which walks mark what they have seen */
} Network;

/* The units and wires, with no links yet. outer is the network of the enclosing block, or NULL. */
Network *network_create(Context *cx, const Network *outer, Block *block, FuseOptions options);
/* Links each unit that does not float, and puts it in a group of its own. */
void network_link(Network *net);

Wire *network_wire(Network *net, const Node *node);
bool unit_can_fuse(const Unit *unit);
/* Whether it becomes part of a fused function, if only on its own. */
bool unit_is_operator(const Unit *unit);

#endif
