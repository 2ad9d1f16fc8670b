/* A module's kernels, one by one. Their signatures differ, so they are called through libffi. */
#include "driver/kernels.h"

#include "driver/guard.h"
#include "driver/tensors.h"
#include "ir/evaluate.h"
#include "ir/text.h"
#include "runtime/model.h"
#include <string.h>

typedef struct Callable {
    const Kernel *kernel;
    Function function;
    const void **packed; /* for each of the kernel's inputs: the constant that it is bound to, or NULL */
    ffi_cif signature;
} Callable;

struct ingot_kernels {
    Context *cx;
    LIST(ingot_kernel) descriptions;
    LIST(Callable) callables;
};

typedef struct Request {
    const Callable *callable;
    const ingot_tensor *inputs, *outputs;
    const int64_t *sizes;
} Request;

/* Kernels are static, so the model gets one more function, which hands out their addresses. */
static void add_directory(Context *cx, Generated *generated)
{
    Writer w = {.cx = cx};
    writer_line(&w, "%s", generated->source);
    writer_open(&w, "void %s(void (**functions)(void))", entry_name(cx, generated->name, ENTRY_KERNELS));
    for (int i = 0; i < generated->calls.count; i++)
        writer_line(&w, "functions[%d] = (void (*)(void))%s;", i, generated->calls.at[i].name);
    writer_close(&w);
    generated->source = writer_text(&w);
}

KernelImage job_build_kernels(Job *job)
{
    job_advance(job, INGOT_STAGE_C);
    add_directory(job->cx, job->generated);
    const Image *image = *job_build_image(job);
    Function *functions = NEW_ARRAY(job->cx, Function, job->generated->calls.count);
    ((void (*)(Function *))image->entries[ENTRY_KERNELS])(functions);
    return (KernelImage){image, functions};
}

static ingot_kernel describe(Context *cx, const KernelCall *call)
{
    const Kernel *kernel = call->kernel;
    Ports inputs = {0};
    Ports outputs = {0};
    for (int i = 0; i < kernel->inputs.count; i++)
        if (!kernel->packings[i])
            list_push(cx, &inputs, port_describe(cx, arena_format(cx, "input_%d", i), kernel->inputs.at[i]));
    for (int i = 0; i < kernel->outputs.count; i++)
        list_push(cx, &outputs, port_describe(cx, arena_format(cx, "output_%d", i), kernel->outputs.at[i]));
    const char **sizes = NEW_ARRAY(cx, const char *, kernel->sizes.count);
    for (int i = 0; i < kernel->sizes.count; i++)
        sizes[i] = index_text(cx, kernel->sizes.at[i], NULL);
    return (ingot_kernel){call->name,          kernel->operators, inputs.count, outputs.count,
                          kernel->sizes.count, inputs.at,         outputs.at,   sizes};
}

ffi_cif kernel_signature(Context *cx, const Kernel *kernel)
{
    int pointers = kernel->inputs.count + kernel->outputs.count;
    int count = pointers + kernel->sizes.count + 1;
    ffi_type **types = NEW_ARRAY(cx, ffi_type *, count);
    for (int i = 0; i < count; i++)
        types[i] = i < pointers || i == count - 1 ? &ffi_type_pointer : &ffi_type_sint64;
    ffi_cif signature;
    if (ffi_prep_cif(&signature, FFI_DEFAULT_ABI, (unsigned)count, &ffi_type_sint, types) != FFI_OK)
        fail_internal(cx, "libffi refused the signature of a kernel");
    return signature;
}

static Callable prepare(Context *cx, const Kernel *kernel, Function function)
{
    Callable callable = {kernel, function, NEW_ARRAY(cx, const void *, kernel->inputs.count)};
    for (int i = 0; i < kernel->inputs.count; i++) {
        const Packing *packing = kernel->packings[i];
        if (!packing)
            continue;
        void *packed = arena_allocate(cx, 1, packing->size + MODEL_ALIGNMENT);
        packing->fill(packing->recipe, packed);
        callable.packed[i] = packed;
    }
    callable.signature = kernel_signature(cx, kernel);
    return callable;
}

static void create(Job *job, void *result)
{
    Context *cx = job->cx;
    job_advance(job, INGOT_STAGE_C);
    Generated *generated = job->generated;
    generated->weights.count = 0; /* only the entry point reads them */
    generated->weights_size = 0;
    const Function *functions = job_build_kernels(job).functions;

    ingot_kernels *kernels = NEW(cx, ingot_kernels);
    kernels->cx = cx;
    for (int i = 0; i < generated->calls.count; i++) {
        list_push(cx, &kernels->descriptions, describe(cx, &generated->calls.at[i]));
        list_push(cx, &kernels->callables, prepare(cx, generated->calls.at[i].kernel, functions[i]));
    }
    job->keeps_context = true;
    *(ingot_kernels **)result = kernels;
}

ingot_status ingot_kernels_create(const ingot_module *module, const ingot_options *options,
                                  ingot_kernels **kernels, ingot_error *error)
{
    *kernels = NULL;
    return job_run(module, options, create, kernels, error);
}

void ingot_kernels_destroy(ingot_kernels *kernels)
{
    if (kernels)
        context_destroy(kernels->cx);
}

const ingot_kernel *ingot_kernels_list(const ingot_kernels *kernels, int *count)
{
    *count = kernels->descriptions.count;
    return kernels->descriptions.at;
}

static void *checked_data(Evaluator *e, const Type *type, const ingot_tensor *view, const char *role,
                          int position)
{
    Context *cx = e->cx;
    const Tensor *given = tensor_of_view(cx, view);
    const Tensor *wanted = evaluate_shape(e, type->dtype, type->shape);
    if (!tensors_have_one_type(given, wanted))
        fail(cx, "%s %d is %s, but must be %s", role, position, tensor_type_text(cx, given),
             tensor_type_text(cx, wanted));
    if (tensor_count(given) == 0)
        return NEW(cx, Value); /* a kernel may touch one element all the same */
    if (given->data != (char *)view->data + view->byte_offset ||
        (uintptr_t)given->data % dtypes[type->dtype].size)
        fail(cx, "%s %d must be row-major and aligned", role, position);
    return given->data;
}

static char *allocate_scratch(Evaluator *e, const Index *size)
{
    return arena_allocate(e->cx, 1, (size_t)evaluate_index(e, size) + MODEL_ALIGNMENT);
}

static void take_sizes(Evaluator *e, const Kernel *kernel, const int64_t *sizes)
{
    for (int i = 0; i < kernel->sizes.count; i++) {
        const Index *size = kernel->sizes.at[i];
        if (sizes[i] < size->low || sizes[i] > size->high)
            fail(e->cx, "size %d cannot be %" PRId64, i, sizes[i]);
        evaluator_set_size(e, size, sizes[i]);
    }
    for (int i = 0; i < kernel->size_checks.count; i++)
        if (!evaluate_scalar(e, kernel->size_checks.at[i].holds).integer)
            fail(e->cx, "%s", kernel->size_checks.at[i].message);
}

static void call(Context *cx, void *argument)
{
    const Request *request = argument;
    const Callable *callable = request->callable;
    const Kernel *kernel = callable->kernel;
    Evaluator e = {.cx = cx};
    take_sizes(&e, kernel, request->sizes);

    LIST(ModelArgument) values = {0};
    for (int i = 0, given = 0; i < kernel->inputs.count; i++) {
        void *data = (void *)callable->packed[i];
        if (!data) {
            data = checked_data(&e, kernel->inputs.at[i], &request->inputs[given], "input", given);
            given++;
        }
        list_push(cx, &values, (ModelArgument){data});
    }
    for (int i = 0; i < kernel->outputs.count; i++)
        list_push(
            cx, &values,
            (ModelArgument){checked_data(&e, kernel->outputs.at[i], &request->outputs[i], "output", i)});
    for (int i = 0; i < kernel->outputs.count; i++) {
        const Type *type = kernel->outputs.at[i];
        if (kernel->origins[i] >= 0)
            memcpy(values.at[kernel->inputs.count + i].pointer, values.at[kernel->origins[i]].pointer,
                   tensor_bytes(evaluate_shape(&e, type->dtype, type->shape)));
    }
    for (int i = 0; i < kernel->sizes.count; i++)
        list_push(cx, &values, (ModelArgument){.size = request->sizes[i]});
    Work work = {.phase = EVERY_PHASE,
                 .parts = 1,
                 .shared = allocate_scratch(&e, kernel->shared_size),
                 .scratch = allocate_scratch(&e, kernel->scratch_size)};
    list_push(cx, &values, (ModelArgument){&work});

    void **addresses = NEW_ARRAY(cx, void *, values.count);
    for (int i = 0; i < values.count; i++)
        addresses[i] = &values.at[i];
    ffi_sarg failed_check;
    ffi_call((ffi_cif *)&callable->signature, callable->function, &failed_check, addresses);
    if (failed_check)
        fail(cx, "%s", kernel->data_checks.at[failed_check - 1].message);
}

ingot_status ingot_kernel_call(const ingot_kernels *kernels, int position, const ingot_tensor *inputs,
                               const ingot_tensor *outputs, const int64_t *sizes, ingot_error *error)
{
    if (position < 0 || position >= kernels->callables.count)
        return report(error, INGOT_ERROR_USAGE, "there is no kernel at that position");
    return guard_briefly(call, &(Request){&kernels->callables.at[position], inputs, outputs, sizes}, error);
}
