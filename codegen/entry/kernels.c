/* Names and shares kernels, and lays out the weights. */
#include "codegen/entry/kernels.h"

#include "codegen/c_text.h"
#include "ir/text.h"
#include "runtime/model.h"

#include <string.h>

enum { NAME_LENGTH_LIMIT = 60 };

/* Floats are small, so that deep networks stay finite. A vector may be a variance, so it is positive.
 * Integers may be subscripts, so they are 0 or 1. */
static const Tensor *invent_tensor(Context *cx, const Tensor *like, uint64_t seed)
{
    const double scale = 0x1p-4;
    Tensor *tensor = tensor_create(cx, like->dtype, like->rank, like->shape);
    uint64_t state = seed;
    for (int64_t i = 0, count = tensor_count(tensor); i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        double unit = (double)((state >> 40) + 1) * 0x1p-24;
        Value value = {.integer = (int64_t)(state >> 63)};
        if (dtypes[tensor->dtype].is_float)
            value.real = scale * (tensor->rank > 1 ? 2 * unit - 1 : unit);
        value_store(tensor->dtype, tensor->data, i, value);
    }
    return tensor;
}

const Tensor *kernels_constant(Kernels *kernels, const Node *constant)
{
    Context *cx = kernels->cx;
    const Tensor *tensor = constant->constant;
    if (tensor->data || !tensor_count(tensor))
        return tensor;
    if (!kernels->options.invents_constants)
        fail_at(cx, constant->origin, INGOT_ERROR_MODEL,
                "the constant %s%s%s has no data: printed without its metadata, the model can be "
                "shown and timed but not run",
                constant->name ? constant->name : "", constant->name ? ": " : "",
                type_text(cx, constant->type, NULL));
    if (!map_get(&kernels->tensors, tensor))
        map_put(cx, &kernels->tensors, tensor, invent_tensor(cx, tensor, kernels->tensors.count));
    return map_get(&kernels->tensors, tensor);
}

static void fill_plainly(const void *recipe, void *destination)
{
    const Tensor *tensor = recipe;
    if (tensor_bytes(tensor))
        memcpy(destination, tensor->data, tensor_bytes(tensor));
}

size_t kernels_weight(Kernels *kernels, const Tensor *constant, const Packing *packing)
{
    Context *cx = kernels->cx;
    Map *forms = map_get(&kernels->weights, constant);
    if (!forms) {
        forms = NEW(cx, Map);
        map_put(cx, &kernels->weights, constant, forms);
    }
    const size_t *known = map_get_text(forms, packing ? packing->form : "");
    if (known)
        return *known;

    if (!packing)
        packing =
            arena_copy(cx, &(Packing){tensor_bytes(constant), fill_plainly, constant, ""}, sizeof *packing);
    Generated *generated = kernels->generated;
    size_t offset = generated->weights_size;
    generated->weights_size += (size_t)MODEL_ROOM((int64_t)(packing->size ? packing->size - 1 : 0));
    list_push(cx, &generated->weights, (PlacedWeight){offset, packing});
    map_put_text(cx, forms, packing->form, arena_copy(cx, &offset, sizeof offset));
    return offset;
}

/* As in fused_nn_dense_add_3. The number keeps it apart from every other name. */
static const char *kernel_name(Context *cx, const char *prefix, const char *operators, size_t number)
{
    char name[NAME_LENGTH_LIMIT + 1] = "_";
    size_t length = 1;
    for (const char *c = operators; *c && length < NAME_LENGTH_LIMIT; c++) {
        if ((*c >= 'a' && *c <= 'z') || (*c >= 'A' && *c <= 'Z') || (*c >= '0' && *c <= '9'))
            name[length++] = *c;
        else if (name[length - 1] != '_')
            name[length++] = '_';
    }
    return arena_format(cx, "%s%s%s%zu", prefix, name, name[length - 1] == '_' ? "" : "_", number);
}

static KernelCode *share_code(Kernels *kernels, const Kernel *kernel, bool finds_sizes)
{
    Context *cx = kernels->cx;
    Writer body = {.cx = cx};
    kernel_print(&body, kernel);
    KernelCode *code = map_get_text(&kernels->codes, writer_text(&body));
    if (code)
        return code;

    code = NEW(cx, KernelCode);
    code->name = kernel_name(cx, finds_sizes ? "sizes" : "fused", kernel->operators, kernels->codes.count);
    map_put_text(cx, &kernels->codes, writer_text(&body), code);
    writer_line(&kernels->text, "/* %s%s */", finds_sizes ? "The sizes of: " : "",
                c_comment(cx, kernel->operators));
    writer_add(&kernels->text, "MODEL_APART int %s", code->name);
    writer_bytes(&kernels->text, body.text, body.length);
    writer_end_line(&kernels->text);
    const char *brace = strchr(body.text, '{');
    const char *head = arena_format(cx, "int %s%.*s", code->name, (int)(brace - body.text), body.text);
    list_push(cx, &kernels->generated->kernel_texts, (KernelText){head, brace});
    return code;
}

KernelCode *kernels_add_call(Kernels *kernels, const Node *node, bool finds_sizes,
                             const Tensor *const *constants, const bool *offered)
{
    Context *cx = kernels->cx;
    const Block *function = node->blocks[0];
    for (int i = 0; i < function->nodes.count; i++)
        if (function->nodes.at[i]->kind == NODE_CONSTANT)
            function->nodes.at[i]->constant = kernels_constant(kernels, function->nodes.at[i]);

    const Target *target = kernels->generated->target;
    const Kernel *kernel = finds_sizes ? kernel_schedule_sizes(cx, target, function, constants)
                                       : kernel_schedule(cx, target, function, constants, offered);
    KernelCode *code = share_code(kernels, kernel, finds_sizes);
    list_push(cx, &kernels->generated->calls, (KernelCall){code->name, kernel, node, finds_sizes});
    return code;
}
