/* Calls a compiled model, and times it.
 *
 *     ingot compile convnet.relay -o convnet.so
 *     cc -I. classify.c ./convnet.so -o classify
 */
#include "convnet.h"

#include <stdio.h>
#include <time.h>

enum { PIXELS = 3 * 32 * 32, CLASSES = 10, RUNS = 1000 };

int main(void)
{
    convnet_context *context = convnet_create(1);
    if (!context) {
        fprintf(stderr, "%s\n", convnet_error(NULL));
        return 1;
    }

    float image[PIXELS];
    float scores[CLASSES];
    for (int i = 0; i < PIXELS; i++)
        image[i] = (float)(i % 32) / 32;

    int status = 0;
    clock_t start = clock();
    for (int run = 0; run < RUNS && !status; run++)
        status = convnet_call(context, image, scores);
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;

    if (status) {
        fprintf(stderr, "%s\n", convnet_error(context));
    } else {
        for (int i = 0; i < CLASSES; i++)
            printf("class %d: %.4f\n", i, scores[i]);
        printf("%.1f microseconds a run\n", 1e6 * seconds / RUNS);
    }
    convnet_destroy(context);
    return status;
}
