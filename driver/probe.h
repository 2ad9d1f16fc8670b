/* Loops that go as fast as a core can, in each instruction set. */
#ifndef DRIVER_PROBE_H
#define DRIVER_PROBE_H

#include <stdint.h>

enum { PROBE_BLOCK = 1024 };

/* Each function returns the work that it did. */
typedef struct Probe {
    /* Counts floating-point operations. It reads the first block, which must be zeros, and writes zeros. */
    int64_t (*compute)(float *data, int64_t size);
    /* Counts bytes. The size is in bytes, and a multiple of the block. */
    int64_t (*read)(float *data, int64_t size);
} Probe;

extern const Probe probe_x86_64, probe_x86_64_v3, probe_x86_64_v4, probe_aarch64;

#endif
