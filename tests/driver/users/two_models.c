/* Two models in one program. */
#include "net.h"
#include "pool.h"

#include <stdio.h>

int main(void)
{
    float x[] = {1, -2, 3, -4};
    float y[2];
    float z[2];
    net_context *first = net_create(1);
    pool_context *second = pool_create(2);
    if (net_call(first, x, y) || pool_call(second, x, z))
        return 1;
    printf("%g %g, %g %g\n", y[0], y[1], z[0], z[1]);
    net_destroy(first);
    pool_destroy(second);
}
