/* The thread pool. */
#include "runtime/pool.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, MOST_PARTS = 70000 };

static void count_part(void *counts, int part, int thread)
{
    ((char *)counts)[part] += thread >= 0 && thread < THREADS;
}

static bool runs_each_part_once(Pool *pool, int parts)
{
    char *counts = calloc((size_t)parts + 1, 1);
    pool_share(pool, count_part, counts, parts);
    bool is_right = true;
    for (int part = 0; part <= parts; part++)
        is_right &= counts[part] == (part < parts);
    free(counts);
    return is_right;
}

Test(pool, runs_each_part_once)
{
    for (int threads = 1; threads <= THREADS; threads++) {
        Pool *pool = pool_open(threads);
        for (int call = 0; call < 3000; call++)
            cr_assert(runs_each_part_once(pool, call % 9));
        cr_expect(runs_each_part_once(pool, MOST_PARTS));
        pool_close(pool);
    }
    cr_expect_null(pool_open(0));
}

/* It ends only if every part is running at once. */
static void meet(void *arrived, int part, int thread)
{
    (void)part, (void)thread;
    atomic_fetch_add((atomic_int *)arrived, 1);
    while (atomic_load((atomic_int *)arrived) < THREADS)
        sched_yield();
}

Test(pool, wakes_workers_that_sleep)
{
    Pool *pool = pool_open(THREADS);
    for (int call = 0; call < 5; call++) {
        atomic_int arrived = 0;
        usleep(20000);
        pool_share(pool, meet, &arrived, THREADS);
        cr_expect_eq(arrived, THREADS);
    }
    pool_close(pool);
}

Test(pool, works_after_a_fork)
{
    Pool *pool = pool_open(THREADS);
    pid_t child = fork();
    if (child == 0) {
        bool is_right = runs_each_part_once(pool, 100);
        pool_close(pool);
        _exit(!is_right);
    }
    int status;
    cr_expect(waitpid(child, &status, 0) == child && status == 0);
    pool_close(pool);
}
