/* A small thread pool. The calling thread works too, as thread 0. */
#ifndef RUNTIME_POOL_H
#define RUNTIME_POOL_H

typedef struct Pool Pool;

/* NULL on failure. */
Pool *pool_open(int threads);
/* Calls run once for each part, and returns when all have finished. It allocates nothing. */
void pool_share(Pool *pool, void (*run)(void *argument, int part, int thread), void *argument, int parts);
void pool_close(Pool *pool);

#endif
