/* Compiles a sample in one way, and compares its results with the interpreter's. */
#ifndef TESTS_RANDOM_VERDICT_H
#define TESTS_RANDOM_VERDICT_H

#include "tests/random/sample.h"

/* Where the caller's tensors lie. Each has pages on both sides that cannot be touched. */
typedef enum Placement { AT_PAGE_END, AT_PAGE_START, AT_ODD_ADDRESS, PLACEMENT_COUNT } Placement;

typedef struct Setting {
    ingot_options options;
    Placement placement;
} Setting;

/* Fails with what went wrong under the first setting that does not give the interpreter's results. */
void sample_try(Context *cx, const Sample *sample, const Setting *settings, int setting_count);

/* The list lasts as long as the context. */
const ingot_tensors *tensors_publish(Context *cx, NamedTensors named);

#endif
