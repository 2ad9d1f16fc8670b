/* Measures the peak rate of one core's arithmetic, and of its reads from each cache and from memory. */
#include "driver/guard.h"
#include "driver/job.h"
#include "driver/probe.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The best of many short trials is what the core does when nothing disturbs it. */
#define MEASURING_SECONDS 0.025
enum { LEAST_TRIALS = 3, TRIAL_WORK = 1 << 24, COMPUTE_STEPS = 1 << 12 };
enum { LEAST_MEMORY = 64 << 20, MOST_MEMORY = 1 << 30, PAST_THE_CACHES = 4 };

typedef struct Request {
    const char *target;
    ingot_roofline *roofline;
} Request;

static const Probe *probe_for(const Target *target)
{
#ifdef __x86_64__
    return target->simd == SIMD_AVX512 ? &probe_x86_64_v4
           : target->simd == SIMD_AVX2 ? &probe_x86_64_v3
                                       : &probe_x86_64;
#else
    (void)target;
    return &probe_aarch64;
#endif
}

/* It stands still while another process has the core. In a virtual machine it may also stand still for a
 * whole trial, so it only decides how many there are. */
static double thread_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static double best_rate(int64_t (*loop)(float *data, int64_t size), float *data, int64_t size)
{
    double best = 0;
    double end = thread_seconds() + MEASURING_SECONDS;
    for (int trial = 0; trial < LEAST_TRIALS || thread_seconds() < end; trial++) {
        double start = seconds_now();
        int64_t work = 0;
        while (work < TRIAL_WORK)
            work += loop(data, size);
        best = fmax(best, (double)work / (seconds_now() - start));
    }
    return best;
}

/* Empty if Linux does not say. */
static const char *cache_fact(Context *cx, int index, const char *fact)
{
    char line[32] = "";
    FILE *file = fopen(arena_format(cx, "/sys/devices/system/cpu/cpu0/cache/index%d/%s", index, fact), "re");
    bool is_read = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    return arena_text(cx, line, is_read ? strcspn(line, "\n") : 0);
}

static void list_levels(Context *cx, ingot_roofline *roofline)
{
    for (int index = 0; roofline->level_count < INGOT_LEVEL_LIMIT - 1; index++) {
        int64_t size = strtoll(cache_fact(cx, index, "size"), NULL, 10) << 10;
        if (size < 2 * PROBE_BLOCK)
            break;
        if (strcmp(cache_fact(cx, index, "type"), "Instruction") == 0)
            continue;
        ingot_level *level = &roofline->levels[roofline->level_count++];
        *level = (ingot_level){{'L', (char)('0' + roofline->level_count)}, size};
    }
    roofline->levels[roofline->level_count++] = (ingot_level){"memory"};
}

/* Too much for the level before, and well within this one, which other cores may share. */
static int64_t size_to_read(const ingot_roofline *roofline, int position)
{
    double size = (double)roofline->levels[position].size;
    double past_nearer = position ? PAST_THE_CACHES * (double)roofline->levels[position - 1].size : size;
    double chosen = size ? fmin(past_nearer, size / 2) : fmin(fmax(past_nearer, LEAST_MEMORY), MOST_MEMORY);
    return (int64_t)chosen / PROBE_BLOCK * PROBE_BLOCK;
}

static void measure(Context *cx, void *argument)
{
    const Request *request = argument;
    const Target *target = target_of_option(cx, request->target);
    require_runnable(cx, target);
    const Probe *probe = probe_for(target);
    ingot_roofline *roofline = request->roofline;
    *roofline = (ingot_roofline){.target = target->name};
    list_levels(cx, roofline);

    roofline->flops_per_second = best_rate(probe->compute, arena_allocate(cx, 1, PROBE_BLOCK), COMPUTE_STEPS);
    for (int i = 0; i < roofline->level_count; i++) {
        int64_t size = size_to_read(roofline, i);
        Pages pages = pages_map((size_t)size);
        if (!pages.at)
            fail(cx, "out of memory for measuring its speed");
        memset(pages.at, 1, (size_t)size); /* pages that were never written are all one page */
        roofline->levels[i].bytes_per_second = best_rate(probe->read, (float *)pages.at, size);
        pages_unmap(pages);
    }
}

ingot_status ingot_measure_roofline(const char *target, ingot_roofline *roofline, ingot_error *error)
{
    return guard_briefly(measure, &(Request){target, roofline}, error);
}
