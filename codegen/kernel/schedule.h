/* A kernel's schedule: phases of loop nests over flat buffers. The passes that make it run in this order:
 *
 *   placement.c  decides which stages are stored and which are inlined, and gives each stored one a phase
 *   epilogue.c   moves the nest that follows a routine into the routine's phase
 *   loops.c      splits and collapses each nest's axes, and lanes.c picks the one to vectorise
 *   rows.c       joins phases that can run row block by row block, and cuts them into tasks
 *   bands.c      runs chains of convolutions together, a few lines at a time
 *   refine.c     merges the nests of a task, and shapes each for the printer
 *   caches.c     tiles transpositions, and adds prefetches and streaming stores */
#ifndef CODEGEN_KERNEL_SCHEDULE_H
#define CODEGEN_KERNEL_SCHEDULE_H

#include "codegen/kernel/kernel.h"
#include "codegen/kernel/nest.h"
#include "codegen/routine/routine_call.h"

typedef enum PhaseKind { PHASE_NESTS, PHASE_ROUTINE, PHASE_SORT, PHASE_CHECK } PhaseKind;

/* A variable that each task sets before its nests run. */
typedef struct Local {
    const Index *variable;
    const Index *value; /* in terms of Phase.task; NULL if the name is C that already has the value */
    const char *name;
} Local;

typedef LIST(Local) LocalList;

/* Tasks that several phases share: each task runs all of them, whole, on a part of their results. */
typedef struct Band {
    const Index *task;
    LocalList locals;
    const Index *scratch_size;
} Band;

/* Sorts one row of keys for each task. */
typedef struct Sort {
    Buffer *keys, *positions;
    const Index *length;
    const Index *wanted; /* how many of the first positions anything reads */
} Sort;

typedef struct Phase {
    PhaseKind kind;
    const Index *task; /* an axis over the tasks, or NULL for one task or those of a routine */
    LocalList locals;
    Band *band; /* NULL unless its tasks run inside those */
    NestList nests;
    RoutineRequest *request;
    RoutineCall call;
    Sort sort;
    const Scalar *condition; /* PHASE_CHECK */
    int check;
} Phase;

typedef LIST(Phase *) PhaseList;

typedef struct Schedule {
    Context *cx;
    const Target *target;
    Kernel *kernel;
    BufferList buffers; /* the inputs, then the outputs, then the rest */
    PhaseList phases;
} Schedule;

Buffer *schedule_add_buffer(Schedule *s, BufferKind kind, DType dtype, const Index *count);
Phase *phase_of_nest(Context *cx, Nest *nest);
/* A variable for the value, unless that is a constant. */
const Index *locals_add(Context *cx, LocalList *locals, const char *name, const Index *value);
/* The position of the one phase after the writer that touches the buffer, or -1. */
int schedule_sole_reader(const Schedule *s, int writer, const Buffer *buffer);
/* Whether a phase starts new tasks, as opposed to going on with a band. */
bool schedule_starts_tasks(const Schedule *s, int phase);
/* Every buffer that a phase reads or writes. */
BufferList phase_buffers(Context *cx, const Phase *phase);
/* The most steps that these axes take in any task, provided that they have not been cut at conditions. */
const Index *phase_most_steps(Context *cx, const Phase *phase, IndexList axes);
/* Whether any value in a refined nest may be computed for the whole task first, into a private buffer. */
bool nest_may_compute_ahead(Context *cx, const Phase *phase, const Nest *nest);
/* The tensor at this offset in a buffer, as a view over the axes. Its buffer is NULL if the offset is not
 * affine. */
View view_of(Context *cx, const Buffer *buffer, const Index *offset, Shape shape, Indices axes);

void schedule_place_stages(Schedule *s, const Instance *instance, const Tensor *const *constants,
                           const bool *offered);
void schedule_fuse_epilogues(Schedule *s);
void schedule_prepare_nests(Schedule *s);
void schedule_share_rows(Schedule *s);
void schedule_run_in_bands(Schedule *s);
void schedule_refine_nests(Schedule *s);
void schedule_shorten_chains(Schedule *s);
void schedule_steer_caches(Schedule *s);

#endif
