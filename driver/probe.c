/* It is compiled once for each instruction set, with PROBE set to the name to define. */
#include "driver/probe.h"

#include "runtime/simd/simd.h"

/* Enough independent chains to hide the latency of each unit, and few enough to stay in registers. */
enum { CHAINS = VECTOR_REGISTERS * 3 / 4, STREAMS = 8 };

static int64_t compute(float *data, int64_t size)
{
    vector factor = vector_load(data);
    vector chains[CHAINS];
    VECTOR_UNROLL
    for (int i = 0; i < CHAINS; i++)
        chains[i] = vector_load(data + i);
    for (int64_t step = 0; step < size; step++) {
        VECTOR_UNROLL
        for (int i = 0; i < CHAINS; i++)
            chains[i] = vector_fma(chains[i], factor, factor);
    }
    VECTOR_UNROLL
    for (int i = 0; i < CHAINS; i++)
        vector_store(data + i, chains[i]);
    return size * CHAINS * VECTOR_LANES * 2;
}

static int64_t read_all(float *data, int64_t size)
{
    for (const float *at = data; at < data + size / (int64_t)sizeof *data; at += STREAMS * VECTOR_LANES) {
        VECTOR_UNROLL
        for (int i = 0; i < STREAMS; i++)
            (void)*(const volatile unaligned_vector *)(at + i * VECTOR_LANES);
    }
    return size;
}

const Probe PROBE = {compute, read_all};
