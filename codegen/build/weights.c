/* Each weight is one part of a call to the thread pool. */
#include "codegen/build/weights.h"

#include "codegen/build/image.h"
#include "runtime/pool.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

/* Packing is bound by memory, which a few threads saturate. */
enum { THREAD_LIMIT = 8, BYTES_PER_THREAD = 2 << 20 };
enum { LEAST_BETWEEN_EVICTIONS = 2 << 20, MOST_EVICTIONS = 8 };

typedef struct Packer {
    const Generated *generated;
    char *memory;
    atomic_size_t packed;

    /* A file's page faults are slow, so a weight goes through a buffer of the thread that packs it. */
    Output *output;
    size_t start;
    Pages buffers[THREAD_LIMIT];
    atomic_int error_number;
    bool is_hashed;
    _Atomic uint64_t hash;
} Packer;

static int thread_count(const Generated *generated)
{
    cpu_set_t cpus;
    size_t wanted = generated->weights_size / BYTES_PER_THREAD;
    if (wanted < 2 || sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return 1;
    int available = CPU_COUNT(&cpus) < THREAD_LIMIT ? CPU_COUNT(&cpus) : THREAD_LIMIT;
    return wanted < (size_t)available ? (int)wanted : available;
}

static void for_each_weight(Context *cx, Packer *packer, void (*pack)(void *packer, int part, int thread))
{
    Pool *pool = pool_open(thread_count(packer->generated));
    if (!pool)
        fail(cx, "out of memory for the threads that pack the weights");
    pool_share(pool, pack, packer, packer->generated->weights.count);
    pool_close(pool);
}

/* The model's file is evicted as packing goes on, so that the process never holds all of both forms. */
static void pack_weight(Packer *packer, const Packing *packing, char *destination)
{
    packing->fill(packing->recipe, destination);
    size_t step = LEAST_BETWEEN_EVICTIONS + packer->generated->weights_size / MOST_EVICTIONS;
    size_t before = atomic_fetch_add(&packer->packed, packing->size);
    if (before / step != (before + packing->size) / step)
        bytes_evict(packer->generated->model_file);
}

static void pack_in_place(void *argument, int part, int thread)
{
    (void)thread;
    Packer *packer = argument;
    PlacedWeight weight = packer->generated->weights.at[part];
    pack_weight(packer, weight.packing, packer->memory + weight.offset);
}

void weights_fill(Context *cx, const Generated *generated, char *memory)
{
    for_each_weight(cx, &(Packer){.generated = generated, .memory = memory}, pack_in_place);
}

static char *zeroed_buffer(Pages *buffer, size_t size)
{
    if (buffer->at && size <= buffer->size)
        return memset(buffer->at, 0, size);
    pages_unmap(*buffer);
    *buffer = pages_map(size);
    return buffer->at;
}

static void pack_and_write(void *argument, int part, int thread)
{
    Packer *packer = argument;
    PlacedWeight weight = packer->generated->weights.at[part];
    if (packer->error_number)
        return;
    char *buffer = zeroed_buffer(&packer->buffers[thread], weight.packing->size);
    if (buffer)
        pack_weight(packer, weight.packing, buffer);
    if (buffer && packer->is_hashed)
        packer->hash += hash_bytes(buffer, weight.packing->size) * (2 * (uint64_t)part + 1);
    if (!buffer ||
        !output_write_at(packer->output, packer->start + weight.offset, buffer, weight.packing->size))
        packer->error_number = errno;
}

void weights_write(Context *cx, const Generated *generated, Output *output, uint64_t *fingerprint)
{
    Packer packer = {.generated = generated,
                     .output = output,
                     .is_hashed = fingerprint != NULL,
                     .start = output_extend(output, generated->weights_size)};
    for_each_weight(cx, &packer, pack_and_write);
    for (int thread = 0; thread < THREAD_LIMIT; thread++)
        pages_unmap(packer.buffers[thread]);
    errno = packer.error_number;
    if (errno)
        fail_on_output(output);
    if (fingerprint)
        *fingerprint += packer.hash;
}
