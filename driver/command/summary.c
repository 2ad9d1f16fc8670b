/* A tensor's type and first elements, and the range of a longer one. */
#include "driver/command/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { SHOWN_ELEMENTS = 10 };

static void print_element(const ingot_tensor *tensor, int64_t position)
{
    bool is_float = tensor->dtype.code == INGOT_FLOAT || tensor->dtype.code == INGOT_BFLOAT;
    if (is_float || tensor->dtype.bits < 64)
        printf(is_float ? " %.6g" : " %.0f", ingot_tensor_element(tensor, position));
    else
        printf(tensor->dtype.code == INGOT_INT ? " %" PRId64 : " %" PRIu64,
               ((int64_t *)tensor->data)[position]);
}

static void print_range(const ingot_tensor *tensor, int64_t count)
{
    double least = INFINITY;
    double greatest = -INFINITY;
    double sum = 0;
    int64_t nans = 0;
    for (int64_t i = 0; i < count; i++) {
        double element = ingot_tensor_element(tensor, i);
        least = fmin(least, element);
        greatest = fmax(greatest, element);
        sum += isnan(element) ? 0 : element;
        nans += isnan(element) != 0;
    }
    if (nans < count)
        printf("  min %.6g  mean %.6g  max %.6g", least, sum / (double)(count - nans), greatest);
    if (nans)
        printf("  NaNs %" PRId64, nans);
}

void print_type(const char *name, const ingot_tensor *tensor)
{
    printf("%s: %s[", name, ingot_dtype_name(tensor->dtype));
    for (int axis = 0; axis < tensor->ndim; axis++)
        printf("%s%" PRId64, axis ? ", " : "", tensor->shape[axis]);
    printf("]");
}

void print_summary(const char *name, const ingot_tensor *tensor)
{
    int64_t count = 1;
    for (int axis = 0; axis < tensor->ndim; axis++)
        count *= tensor->shape[axis];
    print_type(name, tensor);
    if (count > SHOWN_ELEMENTS)
        print_range(tensor, count);
    printf("%s", count ? "\n " : "");
    for (int64_t i = 0; i < count && i < SHOWN_ELEMENTS; i++)
        print_element(tensor, i);
    printf(count > SHOWN_ELEMENTS ? " ...\n" : "\n");
}
