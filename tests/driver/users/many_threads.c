/* Many threads, each with a context of its own. Half of the contexts have threads too. */
#include "net.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { THREADS = 8, ROUNDS = 3, ROWS = 384, COLUMNS = 64 };

static float input[ROWS * COLUMNS], outputs[THREADS][ROWS * COLUMNS];
static int numbers[THREADS];

static void *work(void *argument)
{
    int number = *(int *)argument;
    net_context *context = net_create(number % 2 ? 3 : 1);
    int status = net_OK;
    for (int round = 0; round < ROUNDS && status == net_OK; round++)
        status = net_call(context, input, outputs[number], ROWS);
    net_destroy(context);
    return status == net_OK ? argument : NULL;
}

int main(void)
{
    for (int i = 0; i < ROWS * COLUMNS; i++)
        input[i] = (float)(i % 7);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        if (pthread_create(&threads[i], NULL, work, &numbers[i]))
            return 1;
    }
    int agreeing = 0;
    for (int i = 0; i < THREADS; i++) {
        void *result;
        pthread_join(threads[i], &result);
        agreeing += result && memcmp(outputs[i], outputs[0], sizeof outputs[0]) == 0;
    }
    printf("%d threads agree\n", agreeing);
}
