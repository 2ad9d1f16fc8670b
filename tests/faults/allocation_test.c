/* Fails each allocation in turn: ours, libtcc's and Jansson's. The outcome must be a message about memory, or
 * else the right result, with no block, descriptor or file left behind. */
#include "tests/support/scratch.h"
#include "tests/support/trial.h"

#include <errno.h>
#include <jansson.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Under AddressSanitizer every block of an arena is an allocation. They all fail in one place, so a sample of
 * them does. */
#ifdef __SANITIZE_ADDRESS__
enum { STRIDE = 41 };
#else
enum { STRIDE = 1 };
#endif
enum { DESCRIPTORS_WATCHED = 64 };

static atomic_long countdown = -1; /* the allocation that finds it zero fails */
static atomic_long live_blocks;

static bool fails(void)
{
    if (countdown-- != 0)
        return false;
    errno = ENOMEM;
    return true;
}

static void *counted(void *block)
{
    live_blocks += block != NULL;
    return block;
}

#define WRAP(Result, name, parameters, outcome) \
    Result __real_##name parameters;            \
    Result __wrap_##name parameters             \
    {                                           \
        return outcome;                         \
    }
WRAP(void *, malloc, (size_t size), fails() ? NULL : counted(__real_malloc(size)))
WRAP(void *, calloc, (size_t count, size_t size), fails() ? NULL : counted(__real_calloc(count, size)))
WRAP(void *, aligned_alloc, (size_t unit, size_t size),
     fails() ? NULL : counted(__real_aligned_alloc(unit, size)))
WRAP(char *, strdup, (const char *text), fails() ? NULL : counted(__real_strdup(text)))
WRAP(void *, realloc, (void *old, size_t size),
     !old      ? __wrap_malloc(size)
     : fails() ? NULL
               : __real_realloc(old, size))
WRAP(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset),
     fails() ? MAP_FAILED : __real_mmap(at, size, access, flags, file, offset))

void __real_free(void *block);
void __wrap_free(void *block)
{
    live_blocks -= block != NULL;
    __real_free(block);
}

/* Jansson 2.14 overruns a buffer if it cannot grow it for a token, so its reader is only ever starved whole.
 */
static bool is_reading;

static void *allocate_for_jansson(size_t size)
{
    return is_reading ? counted(__real_malloc(size)) : malloc(size);
}

static void *starve(size_t size)
{
    countdown = 0;
    return malloc(size);
}

static int count_descriptors(void)
{
    int count = 0;
    for (int number = 0; number < DESCRIPTORS_WATCHED; number++)
        count += lseek(number, 0, SEEK_CUR) >= 0 || errno != EBADF;
    return count;
}

typedef ingot_status Work(const ingot_module *module, ingot_error *error);

static ingot_status read_and(Work *work, ingot_error *error)
{
    static const char text[] =
        "def @main(%x: Tensor[(n), float32]) { %x + meta[relay.Constant][0] }\n#[metadata]\n"
        "{\"root\": 1, \"nodes\": [{\"type_key\": \"\"},"
        " {\"type_key\": \"Map\", \"keys\": [\"relay.Constant\"], \"data\": [2]},"
        " {\"type_key\": \"Array\", \"data\": [3]},"
        " {\"type_key\": \"relay.Constant\", \"attrs\": {\"data\": \"0\"}}],"
        " \"b64ndarrays\": [\"P6G0lvBAXt0AAAAAAAAAAAEAAAAAAAAAAAAAAAIgAQAEAAAAAAAAAAAAAEA=\"]}"; /* 2.0 */
    ingot_module *module;
    is_reading = true;
    ingot_status status = ingot_parse_relay(text, NULL, &module, error);
    is_reading = false;
    status = status ? status : work(module, error);
    ingot_module_destroy(module);
    return status;
}

static void fail_each_allocation(Work *work)
{
    json_set_alloc_funcs(allocate_for_jansson, free);
    int descriptors = count_descriptors();
    for (long turn = 0;; turn += STRIDE) {
        ingot_error error;
        long blocks = live_blocks;
        countdown = turn;
        ingot_status status = read_and(work, &error);
        bool has_failed = atomic_exchange(&countdown, -1) < 0;
        cr_assert(status == INGOT_OK ||
                      (has_failed && status == INGOT_ERROR_MODEL && strstr(error.message, "memory")),
                  "allocation %ld: status %d: %s", turn, status, error.message);
        cr_assert_eq(live_blocks, blocks, "allocation %ld leaks: %s", turn, error.message);
        cr_assert_eq(count_descriptors(), descriptors, "allocation %ld leaves a file open", turn);
        if (!has_failed)
            return;
    }
}

TestSuite(allocation, .init = scratch_enter, .fini = scratch_leave);

static ingot_status run(const ingot_module *module, ingot_error *error)
{
    ingot_model *model = NULL;
    ingot_context *context = NULL;
    ingot_tensor output = {0};
    if (!ingot_jit(module, NULL, &model, error) && !ingot_context_create(model, 2, &context, error) &&
        !ingot_run(context, &F32(SHAPE(2), 1, 5), &output, error) && ingot_tensor_element(&output, 1) != 7)
        *error = (ingot_error){INGOT_ERROR_INTERNAL, "the result is wrong"};
    ingot_context_destroy(context);
    ingot_model_destroy(model);
    return error->status;
}

Test(allocation, in_a_run)
{
    fail_each_allocation(run);
}

static ingot_status compile(const ingot_module *module, ingot_error *error)
{
    return ingot_write(module, NULL, "net.so", error);
}

Test(allocation, in_writing_a_shared_object)
{
    EXPECT_SUCCESS("mkdir out");
    ingot_error error;
    cr_assert(chdir("out") == 0 && read_and(compile, &error) == INGOT_OK);
    EXPECT_SUCCESS("cp -r . ../expected");
    fail_each_allocation(compile);
    EXPECT_SUCCESS("diff -r . ../expected");
}

static ingot_status report(const ingot_module *module, ingot_error *error)
{
    char *text;
    ingot_status status = ingot_show(module, NULL, INGOT_STAGE_PLAN, INGOT_FORMAT_JSON, &text, error);
    free(text);
    return status;
}

Test(allocation, in_a_report)
{
    fail_each_allocation(report);
}

Test(allocation, in_reading_json)
{
    json_set_alloc_funcs(starve, free);
    ingot_error error;
    cr_expect_eq(read_and(report, &error), INGOT_ERROR_MODEL);
    cr_expect(strstr(error.message, "out of memory"), "%s", error.message);
}
