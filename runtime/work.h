/* The share of a kernel that one call performs.
 *
 * A kernel is a sequence of phases, and a phase is a number of independent tasks. One thread runs it all in a
 * single call. Several threads call it once for each phase and part, and finish a phase before the next. Task
 * boundaries never depend on the number of parts, so neither do results. */
#ifndef RUNTIME_WORK_H
#define RUNTIME_WORK_H

#include <stdint.h>

enum { EVERY_PHASE = -1 };

typedef struct Work {
    int phase;
    int part, parts;
    char *shared;  /* scratch that carries values from phase to phase, aligned to 64 */
    char *scratch; /* scratch of this thread alone, aligned to 64 */
} Work;

/* It rounds up, so that a lone task stays with the calling thread, which takes the first part. */
static inline int64_t work_boundary(const Work *work, int phase, int64_t tasks, int part)
{
    if (work->phase == EVERY_PHASE)
        return part ? tasks : 0;
    return work->phase == phase ? (tasks * part + work->parts - 1) / work->parts : 0;
}

#define FOR_TASKS(task, phase, tasks)                                                                      \
    for (int64_t task##_count = (tasks),                                                                   \
                 task##_first = work_boundary(work, phase, task##_count, work->part), task = task##_first, \
                 task##_end = work_boundary(work, phase, task##_count, work->part + 1);                    \
         task < task##_end; task++)

/* The part of a routine's result that one task finished. Rows count over all axes but the last. */
typedef struct Region {
    int64_t row, rows, column, columns;
} Region;

#endif
