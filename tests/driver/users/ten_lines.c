/* Runs the model of artefact_test.c through its header. */
#include "net.h"

#include <stdio.h>

int main(void)
{
    float x[] = {1, -2, 3, -4};
    net_tensor input = {x, {net_CPU, 0}, 2, {net_FLOAT, 32, 1}, (int64_t[]){1, 4}, NULL, 0};
    net_tensor output = {0};
    net_context *context = net_create(1);
    if (!context || net_run(context, &input, &output) != net_OK)
        return puts(net_error(context)), 1;
    printf("%g %g\n", ((float *)output.data)[0], ((float *)output.data)[1]);
    net_destroy(context);
}
