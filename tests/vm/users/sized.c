/* A user of a model with a dynamic size, and of its own parallel-for. It exits with the line that went wrong.
 */
#include "net.h"

#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) \
    if (!(condition))      \
    exit(__LINE__)

enum { ROWS = 300, COLUMNS = 64, THREADS = 3 };

static float x[ROWS * COLUMNS], alone[ROWS * ROWS], shared[ROWS * ROWS];

static void run_backwards(void *user, void (*task)(void *argument, int part), void *argument, int parts)
{
    REQUIRE(parts <= THREADS);
    ++*(int *)user;
    while (parts--)
        task(argument, parts);
}

static void expect_same_result(net_context *context)
{
    memset(shared, 0, sizeof shared);
    REQUIRE(context && net_call(context, x, shared, ROWS) == net_OK);
    for (int i = 0; i < ROWS * ROWS; i++)
        REQUIRE(shared[i] == alone[i]);
}

int main(void)
{
    for (int i = 0; i < ROWS * COLUMNS; i++)
        x[i] = (float)(i % 17) / 16;
    REQUIRE(!net_create(0) && !net_create_parallel(NULL));
    net_context *context = net_create(1);
    REQUIRE(context && net_call(context, x, alone, ROWS) == net_OK);
    net_destroy(context);
    context = net_create(THREADS);
    expect_same_result(context);
    net_destroy(context);

    int launches = 0;
    const net_parallel parallel = {THREADS, run_backwards, &launches};
    REQUIRE(net_workspace_size(10) < net_workspace_size(ROWS) && net_context_size(1, -1) == 0);
    size_t size = net_context_size(THREADS, ROWS);
    void *memory = malloc(size);
    context = net_create_in(memory, size, &parallel, ROWS);
    REQUIRE(context && net_call(context, x, shared, 2) == net_OK && launches == 0);
    expect_same_result(context);
    REQUIRE(launches > 0);
    REQUIRE(net_call(context, x, shared, 4 * ROWS) == net_NO_MEMORY &&
            strstr(net_error(context), "smaller sizes"));
    expect_same_result(context);
    free(memory);
    return 0;
}
