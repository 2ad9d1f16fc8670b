/* Plans a routine as a kernel would, fills in its argument, and runs its tasks between guard values. */
#ifndef TESTS_ROUTINES_HARNESS_H
#define TESTS_ROUTINES_HARNESS_H

#include "codegen/routine/routine_call.h"
#include "runtime/work.h"

struct Buffer {
    float *at;
    int64_t count;
};

/* Where a field lies in its structure. An array's members have the subscript [%d]. */
typedef struct Member {
    const char *name;
    size_t offset, size, array_step;
} Member;

#define MEMBER(Type, name)                                     \
    {                                                          \
#name, offsetof(Type, name), sizeof(((Type *)0)->name) \
    }

/* How to call a routine that the harness does not know by name. */
typedef struct Callee {
    const Member *members;
    int64_t (*tasks)(const void *argument);
    Region (*run)(const void *argument, int64_t task, char *scratch);
} Callee;

typedef struct Trial {
    const Callee *callee;
    Context *cx;
    uint64_t random;
    Routine routine;
    RoutineRequest request;
    RoutineCall call;
    /* The planner sees each dynamic size as a variable, and the runtime sees its value. */
    const Index *variables[RANK_LIMIT];
    int64_t values[RANK_LIMIT];
    int variable_count;
} Trial;

Trial *trial_begin(RoutineKind kind, uint64_t seed);
void trial_end(Trial *trial);

/* From low to high inclusive. */
int64_t trial_random(Trial *trial, int64_t low, int64_t high);
const Index *trial_size(Trial *trial, int64_t value, bool dynamic);
int64_t trial_value(const Trial *trial, const Index *index);

/* Random elements, with NaN all round and in the gap after each innermost run. order lists the axes from the
 * outermost in memory, and is NULL for row-major. */
View trial_tensor(Trial *trial, Shape shape, const int *order, int gap);
/* Makes the result, and a random choice of bias, residual and clamp. */
void trial_result(Trial *trial, Shape shape);
float *trial_element(const Trial *trial, const View *view, const int64_t *position);

/* Runs the routine, and checks each element against the finished sum, each task against its region, and that
 * nothing else was written. */
void trial_check(Trial *trial, double (*sum)(const Trial *trial, const int64_t *position), const char *name);

#endif
