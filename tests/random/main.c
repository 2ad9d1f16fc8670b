/* Tries random programs, and shrinks those that fail:
 *
 *     random_programs FIRST END [CC]
 *
 * Each seed in [FIRST, END) is compiled in all three fusion modes, each with its own instruction set, thread
 * count and limits. Given CC, one mode is built with that compiler instead. Programs run in child processes,
 * so a crash or a hang is a failure like any other. A failure leaves random-SEED.* in the current
 * folder. */
#include "runtime/cpu.h"
#include "tests/random/verdict.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MODE_COUNT = 3,
    SECONDS_LIMIT = 30,
    HEAP_JUNK = 0x80,
    KEPT_HEAP = 32 << 20,
    BATCH_SIZE = 20,
    PROGRESS_INTERVAL = 100
};

typedef struct Attempt {
    uint64_t seed;
    Sample *sample; /* NULL until it is generated */
    Setting settings[MODE_COUNT];
    int setting_count;
} Attempt;

typedef void Work(Context *cx, void *argument);

static const char *any_target(uint64_t *state)
{
    static const char *const names[] = {"native", "native", "x86-64-v3", "x86-64"};
    const char *name = names[random_below(state, COUNT_OF(names))];
    return cpu_supports(name) ? name : "native";
}

static Attempt attempt_of(uint64_t seed, const char *cc)
{
    Attempt attempt = {seed, .setting_count = cc ? 1 : MODE_COUNT};
    uint64_t state = ~seed;
    for (int i = 0; i < attempt.setting_count; i++) {
        ingot_options *options = &attempt.settings[i].options;
        options->fuse = (ingot_fuse)(cc && seed % 4 == 0 ? 1 + random_below(&state, 2) : i);
        options->target = any_target(&state);
        options->threads = random_below(&state, 3) ? 1 : 2 + (int)random_below(&state, 3);
        options->max_args = random_below(&state, 5) ? 0 : 3 + (int)random_below(&state, 10);
        options->max_depth = random_below(&state, 10) ? 0 : 1 + (int)random_below(&state, 6);
        options->optimize = cc != NULL;
        options->cc = cc;
        attempt.settings[i].placement =
            (Placement)(random_below(&state, PLACEMENT_COUNT + 1) % PLACEMENT_COUNT);
    }
    return attempt;
}

static bool succeeds(Work *work, void *argument, bool is_quiet)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){SECONDS_LIMIT, SECONDS_LIMIT});
        Context *cx = context_create();
        bool has_passed = context_try(cx, work, argument);
        if (!has_passed && !is_quiet)
            printf("%s\n", cx->error.message);
        fflush(stdout);
        _exit(!has_passed);
    }
    int status = -1;
    waitpid(child, &status, 0);
    if (WIFSIGNALED(status) && !is_quiet)
        printf("%s\n", strsignal(WTERMSIG(status)));
    return status == 0;
}

static void run(Context *cx, void *argument)
{
    const Attempt *attempt = argument;
    sample_try(cx, attempt->sample ? attempt->sample : sample_generate(cx, attempt->seed), attempt->settings,
               attempt->setting_count);
}

/* ---- Shrinking ---- */

/* Keeps the candidate if it still fails. */
static bool adopt(Attempt *attempt, Attempt candidate)
{
    if (succeeds(run, &candidate, true))
        return false;
    *attempt = candidate;
    return true;
}

static void shrink_settings(Attempt *attempt)
{
    for (int i = 0; i < attempt->setting_count; i++)
        adopt(attempt, (Attempt){attempt->seed, attempt->sample, {attempt->settings[i]}, 1});
    Attempt candidate = *attempt;
    candidate.settings[0].options.max_args = candidate.settings[0].options.max_depth = 0;
    adopt(attempt, candidate);
    candidate = *attempt;
    candidate.settings[0].options.threads = 1;
    adopt(attempt, candidate);
}

/* Keeps a change to one item if it alters the program and the program still fails. */
static void try_item(Context *cx, Attempt *attempt, Item changed)
{
    Item *item = &attempt->sample->items[changed.number], before = *item;
    const char *old_text = sample_script(cx, attempt->sample).text;
    *item = changed;
    Script script = sample_script(cx, attempt->sample);
    if (!script.outputs.count || !strcmp(script.text, old_text) || succeeds(run, attempt, true))
        *item = before;
}

/* Makes the earliest step that fails alone the only output. */
static void shrink_to_one_output(Attempt *attempt)
{
    Sample whole = *attempt->sample;
    for (int i = 0; i < whole.count; i++) {
        if (whole.items[i].kind != ITEM_STEP || !whole.items[i].tensor)
            continue;
        for (int k = 0; k < whole.count; k++)
            attempt->sample->items[k].is_output = k == i;
        if (!succeeds(run, attempt, true))
            return;
    }
    *attempt->sample = whole;
}

static void shrink_items(Context *cx, Attempt *attempt)
{
    for (int i = attempt->sample->count - 1; i >= 0; i--) {
        const Item *item = &attempt->sample->items[i];
        Item changed = *item;
        changed.is_output = false;
        try_item(cx, attempt, changed);
        changed = *item;
        changed.kind = item->tensor ? ITEM_INPUT : item->kind;
        try_item(cx, attempt, changed);
        changed = *item;
        changed.named_axes = changed.unknown_axes = 0;
        try_item(cx, attempt, changed);
    }
}

/* ---- Reports ---- */

static void save_tensors(Context *cx, NamedTensors named, const char *path)
{
    if (named.count && ingot_tensors_write(tensors_publish(cx, named), path, &cx->error))
        fail_again(cx);
}

static void report(Context *cx, const Attempt *attempt)
{
    static const char *const modes[MODE_COUNT] = {"full", "relay", "none"};
    Script script = sample_script(cx, attempt->sample);
    const char *stem = arena_format(cx, "random-%" PRIu64, attempt->seed);
    FILE *file = fopen(arena_format(cx, "%s.relay", stem), "w");
    if (!file || fputs(script.text, file) < 0 || fclose(file))
        fail(cx, "cannot write %s.relay", stem);
    save_tensors(cx, script.inputs, arena_format(cx, "%s.npz", stem));
    save_tensors(cx, script.resized_inputs, arena_format(cx, "%s-resized.npz", stem));
    save_tensors(cx, script.weights, arena_format(cx, "%s-weights.npz", stem));

    const ingot_options *options = &attempt->settings[0].options;
    printf("%singot check %s.relay --fuse=%s --target %s --threads %d", script.text, stem,
           modes[options->fuse], options->target, options->threads);
    if (script.inputs.count)
        printf(" -i %s.npz", stem);
    if (script.weights.count)
        printf(" --params %s-weights.npz", stem);
    if (options->max_args)
        printf(" --max-args %d", options->max_args);
    if (options->max_depth)
        printf(" --max-depth %d", options->max_depth);
    printf("%s\n", options->optimize ? " -O" : "");
}

static void explain(Context *cx, void *argument)
{
    Attempt *attempt = argument;
    attempt->sample = sample_generate(cx, attempt->seed);
    shrink_settings(attempt);
    shrink_to_one_output(attempt);
    shrink_items(cx, attempt);
    shrink_items(cx, attempt);
    report(cx, attempt);
    succeeds(run, attempt, false);
}

/* ---- Ranges of seeds ---- */

typedef struct Batch {
    uint64_t first, end;
    const char *cc;
} Batch;

/* Programs share a process until one fails, since fresh pages cost a third of the time. */
static void run_batch(Context *cx, void *argument)
{
    const Batch *batch = argument;
    for (uint64_t seed = batch->first; seed < batch->end; seed++) {
        Attempt attempt = attempt_of(seed, batch->cc);
        Context *own = context_create();
        if (!context_try(own, run, &attempt))
            fail(cx, "%s", own->error.message);
        context_destroy(own);
    }
}

static int count_failures(Batch batch)
{
    if (succeeds(run_batch, &batch, false))
        return 0;
    int failures = 0;
    for (uint64_t seed = batch.first; seed < batch.end; seed++) {
        Attempt attempt = attempt_of(seed, batch.cc);
        if (succeeds(run, &attempt, false))
            continue;
        printf("seed %" PRIu64 " fails, and shrinks to:\n", seed);
        succeeds(explain, &attempt, false);
        printf("\n");
        failures++;
    }
    if (!failures)
        printf("seeds from %" PRIu64 " to %" PRIu64 " fail together, but none alone\n", batch.first,
               batch.end);
    return failures ? failures : 1;
}

int main(int count, char **arguments)
{
    if (count < 3 || count > 4) {
        fprintf(stderr, "usage: %s FIRST END [CC]\n", arguments[0]);
        return 2;
    }
    /* Memory that a model reads before writing it then holds huge numbers. */
    mallopt(M_PERTURB, HEAP_JUNK);
    mallopt(M_MMAP_THRESHOLD, KEPT_HEAP);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP);
    uint64_t first = strtoull(arguments[1], NULL, 10), end = strtoull(arguments[2], NULL, 10);
    int failures = 0;
    for (Batch batch = {.end = first, .cc = arguments[3]}; batch.end < end;) {
        batch.first = batch.end;
        batch.end += batch.cc || end - batch.first < BATCH_SIZE ? 1 : BATCH_SIZE;
        failures += count_failures(batch);
        if ((batch.end - first) % PROGRESS_INTERVAL == 0 || batch.end == end)
            printf("%d of %" PRIu64 " programs failed\n", failures, batch.end - first);
    }
    return failures > 0;
}
