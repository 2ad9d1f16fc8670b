/* Parts are claimed one at a time, by the caller too, so a worker that wakes late or not at all only does
 * less. An idle worker spins briefly, offering its core to others as it does, and then sleeps.
 *
 * The caller takes no lock. After a fork the workers are gone, and it runs every part itself. */
#include "runtime/pool.h"

#include <stdlib.h>

#if defined(INGOT_NO_THREADS) || !defined(__linux__)

struct Pool {
    char unused;
};

Pool *pool_open(int threads)
{
    return threads > 0 ? malloc(sizeof(Pool)) : NULL;
}

void pool_share(Pool *pool, void (*run)(void *argument, int part, int thread), void *argument, int parts)
{
    (void)pool;
    for (int part = 0; part < parts; part++)
        run(argument, part, 0);
}

void pool_close(Pool *pool)
{
    free(pool);
}

#else

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A yield takes a few hundred nanoseconds when nothing else wants the core, so a worker stays awake for about
 * half a millisecond. */
enum { POOL_SPINS_PER_YIELD = 64, POOL_YIELDS_BEFORE_SLEEP = 300, POOL_LINE = 64 };

typedef struct PoolWorker {
    Pool *pool;
    pthread_t handle;
    int thread;
} PoolWorker;

struct Pool {
    /* The call in progress. These stay as they are while any part is unfinished. */
    void (*run)(void *argument, int part, int thread);
    void *argument;
    int first_part;
    atomic_int unclaimed;
    atomic_int unfinished;

    atomic_bool has_sleepers;
    atomic_int alarms; /* what sleepers wait on */
    atomic_bool stopping;
    pid_t process;
    int worker_count;
    _Alignas(POOL_LINE) PoolWorker workers[];
};

static void pool_relax(int spins)
{
    if (spins % POOL_SPINS_PER_YIELD == 0)
        sched_yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* Workers take parts from the end and the caller from the start, so that from call to call a thread tends to
 * meet the data that its cache holds. The count of parts left and the count taken from the start share one
 * word.
 */
enum { POOL_PART_BITS = 15, POOL_PART_LIMIT = (1 << POOL_PART_BITS) - 1 };

static bool pool_has_parts(Pool *pool)
{
    return (atomic_load(&pool->unclaimed) & POOL_PART_LIMIT) != 0;
}

static void pool_take_parts(Pool *pool, int thread)
{
    int state = atomic_load(&pool->unclaimed);
    while (state & POOL_PART_LIMIT) {
        int first = state >> POOL_PART_BITS;
        int last = first + (state & POOL_PART_LIMIT) - 1;
        int next = state - 1 + (thread ? 0 : 1 << POOL_PART_BITS);
        if (!atomic_compare_exchange_weak(&pool->unclaimed, &state, next))
            continue;
        pool->run(pool->argument, pool->first_part + (thread ? last : first), thread);
        atomic_fetch_sub(&pool->unfinished, 1);
        state = atomic_load(&pool->unclaimed);
    }
}

static bool pool_wants_workers(Pool *pool)
{
    return pool_has_parts(pool) || atomic_load(&pool->stopping);
}

static void pool_await_work(Pool *pool)
{
    for (int spins = 1; spins <= POOL_SPINS_PER_YIELD * POOL_YIELDS_BEFORE_SLEEP; spins++) {
        if (pool_wants_workers(pool))
            return;
        pool_relax(spins);
    }
    int alarms = atomic_load(&pool->alarms);
    atomic_store(&pool->has_sleepers, true);
    if (!pool_wants_workers(pool))
        syscall(SYS_futex, &pool->alarms, FUTEX_WAIT_PRIVATE, alarms, NULL, NULL, 0);
}

static void pool_wake(Pool *pool)
{
    if (!atomic_load(&pool->has_sleepers))
        return;
    atomic_store(&pool->has_sleepers, false);
    atomic_fetch_add(&pool->alarms, 1);
    syscall(SYS_futex, &pool->alarms, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static void *pool_work(void *argument)
{
    const PoolWorker *worker = argument;
    while (!atomic_load(&worker->pool->stopping)) {
        pool_take_parts(worker->pool, worker->thread);
        pool_await_work(worker->pool);
    }
    return NULL;
}

/* Workers block every signal, which leaves them to the application's own threads. */
static void pool_start_workers(Pool *pool, int count)
{
    sigset_t every;
    sigset_t before;
    sigfillset(&every);
    pthread_sigmask(SIG_SETMASK, &every, &before);
    for (; pool->worker_count < count; pool->worker_count++) {
        PoolWorker *worker = &pool->workers[pool->worker_count];
        *worker = (PoolWorker){.pool = pool, .thread = pool->worker_count + 1};
        if (pthread_create(&worker->handle, NULL, pool_work, worker) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

Pool *pool_open(int threads)
{
    if (threads < 1)
        return NULL;
    size_t lines = (sizeof(Pool) + (size_t)threads * sizeof(PoolWorker)) / POOL_LINE + 1;
    Pool *pool = aligned_alloc(POOL_LINE, lines * POOL_LINE);
    if (!pool)
        return NULL;
    *pool = (Pool){.process = getpid()};
    pool_start_workers(pool, threads - 1);
    if (pool->worker_count == threads - 1)
        return pool;
    pool_close(pool);
    return NULL;
}

void pool_share(Pool *pool, void (*run)(void *argument, int part, int thread), void *argument, int parts)
{
    pool->run = run;
    pool->argument = argument;
    for (int done = 0, batch; done < parts; done += batch) {
        batch = parts - done < POOL_PART_LIMIT ? parts - done : POOL_PART_LIMIT;
        pool->first_part = done;
        atomic_store_explicit(&pool->unfinished, batch, memory_order_relaxed);
        atomic_store(&pool->unclaimed, batch);
        pool_wake(pool);
        pool_take_parts(pool, 0);
        for (int spins = 0; atomic_load(&pool->unfinished); pool_relax(spins))
            spins = spins % POOL_SPINS_PER_YIELD + 1;
    }
}

void pool_close(Pool *pool)
{
    if (pool && pool->process == getpid()) {
        atomic_store(&pool->stopping, true);
        pool_wake(pool);
        for (int i = 0; i < pool->worker_count; i++)
            pthread_join(pool->workers[i].handle, NULL);
    }
    free(pool);
}

#endif
