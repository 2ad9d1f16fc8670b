/* Says whether a small and a large batch use the caller's threads, and whether that changes the result. */
#include "net.h"

#include <stdio.h>
#include <string.h>

enum { THREADS = 3, FEW_ROWS = 64, MANY_ROWS = 1001, COLUMNS = 64 };

static float input[MANY_ROWS * COLUMNS], alone[MANY_ROWS * COLUMNS], shared[MANY_ROWS * COLUMNS];

static void run_backwards(void *waits, void (*run)(void *argument, int part), void *argument, int parts)
{
    ++*(int *)waits;
    while (parts--)
        run(argument, parts);
}

static void compare(int64_t rows)
{
    int waits = 0;
    net_context *one = net_create(1);
    net_context *several =
        net_create_parallel(&(net_parallel){.threads = THREADS, .run = run_backwards, .user = &waits});
    int agrees = !net_call(one, input, alone, rows) && !net_call(several, input, shared, rows) &&
                 memcmp(alone, shared, sizeof alone) == 0;
    printf("%s %s; ", waits ? "shared" : "alone", agrees ? "agrees" : "differs");
    net_destroy(one);
    net_destroy(several);
}

int main(void)
{
    for (int i = 0; i < MANY_ROWS * COLUMNS; i++)
        input[i] = (float)(i % 37) / 37;
    compare(FEW_ROWS);
    compare(MANY_ROWS);
    return 0;
}
