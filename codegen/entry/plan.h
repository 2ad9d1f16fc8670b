/* The plan of an entry point: the steps that it takes, and the memory that they use.
 *
 * plan_steps reads a vm program, plan_memory gives every storage its place, and the C is printed from the
 * result. A size is early if it follows from the inputs' shapes, and late if it depends on data or on control
 * flow. Work on early sizes is done only when the inputs' shapes change. */
#ifndef CODEGEN_ENTRY_PLAN_H
#define CODEGEN_ENTRY_PLAN_H

#include "codegen/entry/kernels.h"
#include "codegen/entry/offsets.h"

typedef struct Step Step;
typedef LIST(Step *) StepList;
typedef LIST(const char *) TextList;

typedef enum StorageKind {
    STORAGE_INPUT,
    STORAGE_OUTPUT,
    STORAGE_WEIGHT,
    STORAGE_ALLOCATED, /* by the program, or for a kernel's own use */
    STORAGE_RESULT,    /* of a branch or a loop */
    STORAGE_CARRIED    /* one of the two that a loop's parameter alternates between */
} StorageKind;

typedef struct Storage {
    StorageKind kind;
    int id;
    const Index *size; /* in bytes */
    bool is_late;      /* it then lies in a side buffer, which grows when it must */
    const char *label;
    TextList aliases;
    const StepList *scope; /* the steps among which it was made */
    int born;              /* the last moment before that */
    bool is_written;
    int copies_in;           /* how many steps copy a value into it */
    struct Storage *partner; /* of a carried storage */
    const Step *loop;        /* of a carried storage */

    struct Storage *host; /* the storage that it would be copied to, and lies in instead */
    int first, last;      /* the moments between which it is live; 0 if it is never used */
    /* Its position in Model.buffers if it is a port or late, else in Plan.workspace. */
    int number;
    int64_t offset; /* in the weights, or in the workspace at the sample sizes */
    int64_t sample_size;
} Storage;

typedef LIST(Storage *) StorageList;

/* Bytes of a storage. There is no storage for an operand that a kernel does not read. */
typedef struct Place {
    Storage *storage;
    const Index *offset, *size;
} Place;

typedef enum StepKind {
    STEP_NOTHING,
    STEP_DEFINE,  /* gives the variables the values, all at once */
    STEP_CHECK,   /* fails unless check holds */
    STEP_RESERVE, /* makes room for places[0], if its storage is late */
    STEP_ALIAS,   /* notes that places[0] has another shape; it runs no code */
    STEP_AGAIN,   /* asks for another turn of the loop */

    /* These use memory, and each has a moment of its own. */
    STEP_READ,  /* reads variables[0] from places[0], an integer of type's dtype */
    STEP_STORE, /* writes the known elements of type to places[0] */
    STEP_COPY,  /* from places[0] to places[1] */
    STEP_CALL,  /* with places for the inputs, the outputs and Work.shared, and values for the sizes */
    STEP_IF,    /* on check.holds, or else on the bool in places[0] */
    STEP_LOOP   /* places are the carried storages that a turn reads */
} StepKind;

struct Step {
    StepKind kind;
    int moment;
    int end;    /* of a loop: its last moment */
    int weight; /* how many steps it is, with those nested in it */
    const Node *node;
    LIST(Place) places;
    IndexList variables, values;
    Check check;
    const Type *type;
    int call; /* a position in Generated.calls */
    KernelCode *code;
    bool is_origin; /* of a copy: whether it makes a value that a kernel then updates */
    bool swaps;     /* whether such a copy is made by exchanging a carried value's two buffers */
    StepList bodies[2];
    const Step *loop; /* of STEP_AGAIN */
};

typedef struct Port {
    const char *name;
    const Type *type;
    Shape sizes; /* the shape, in constants and variables */
    Storage *storage;
} Port;

typedef LIST(Port) PortList;

typedef struct Plan {
    Context *cx;
    PortList inputs, outputs;
    IndexList input_sizes; /* in order of first appearance */
    StepList on_resize;    /* definitions and checks of early sizes */
    StepList steps;
    StorageList storages;
    Map timings; /* by atom; see size_is_early */
    Map labels;  /* by atom: what messages call a size */

    StorageList workspace;
    bool is_static;         /* whether the workspace's sizes and offsets are constants */
    int64_t workspace_size; /* this and the next are at the sample sizes */
    int64_t largest_live_set;
    LIST(PairList) stackings; /* if it is not static; see ModelStacking in runtime/model.h */
    int side_count;
} Plan;

/* What dynamic sizes are taken to be when a plan is shown. */
enum { SAMPLE_SIZE = 64 };

Plan *plan_steps(Context *cx, const Program *program, Kernels *kernels);
void plan_memory(Plan *plan);

/* Variables that have no value yet count as late. */
bool size_is_early(const Plan *plan, const Variables *variables);
/* The storage in which this one's bytes really lie. */
Storage *storage_root(Storage *storage);

#endif
