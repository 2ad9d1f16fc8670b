/* Prints a compiled model's header, for C and C++. In the fixed text, @ stands for the model's name. */
#include "codegen/entry/printer.h"
#include "runtime/model.h"

#include <string.h>

static const char types_text[] =
    "#ifndef @_INGOT_MODEL_H\n"
    "#define @_INGOT_MODEL_H\n"
    "\n"
    "#include <stddef.h>\n"
    "#include <stdint.h>\n"
    "\n"
    "#ifdef __cplusplus\n"
    "extern \"C\" {\n"
    "#endif\n"
    "\n"
    "/* One thread at a time may use a context. Contexts are independent, and share the weights. */\n"
    "typedef struct @_context @_context;\n"
    "\n"
    "/* It has the layout of DLPack's DLTensor. */\n"
    "typedef struct @_tensor {\n"
    "    void *data;\n"
    "    struct {\n"
    "        int32_t device_type; /* @_CPU */\n"
    "        int32_t device_id;\n"
    "    } device;\n"
    "    int32_t ndim;\n"
    "    struct {\n"
    "        uint8_t code, bits;\n"
    "        uint16_t lanes; /* 1 */\n"
    "    } dtype;\n"
    "    int64_t *shape;\n"
    "    int64_t *strides; /* in elements; NULL for dense row-major order */\n"
    "    uint64_t byte_offset;\n"
    "} @_tensor;\n"
    "\n"
    "/* A replacement for the built-in threads. run must call task once for each part from 0 to parts - 1, "
    "on\n"
    " * any threads, and return when all have finished. parts is at most threads. */\n"
    "typedef struct @_parallel {\n"
    "    int threads;\n"
    "    void (*run)(void *user, void (*task)(void *argument, int part), void *argument, int parts);\n"
    "    void *user;\n"
    "} @_parallel;\n"
    "\n";

static const char functions_text[] =
    "/* They give NULL on failure, and @_error(NULL) says why. */\n"
    "@_context *@_create(int threads);\n"
    "@_context *@_create_parallel(const @_parallel *parallel);\n"
    "void @_destroy(@_context *context);\n"
    "\n"
    "/* Gives @_OK, or an error code. An output whose data is set is checked and written. One whose data is\n"
    " * NULL is filled in with memory that the context owns until its next run. An output may share memory "
    "with\n"
    " * an input, but not with another output. */\n"
    "int @_run(@_context *context, const @_tensor *inputs, @_tensor *outputs);\n"
    "/* Describes the outputs that these inputs would give, and reads no data. Each has NULL data, and a "
    "shape\n"
    " * that lasts until the context's next run, or is NULL if it depends on data. */\n"
    "int @_shapes(@_context *context, const @_tensor *inputs, @_tensor *outputs);\n"
    "\n"
    "/* Why the last call failed. */\n"
    "const char *@_error(const @_context *context);\n"
    "/* JSON: the ABI version, the target, and the names, types and shapes of the inputs and outputs. */\n"
    "const char *@_signature(void);\n"
    "\n";

static const char end_text[] = "#ifdef __cplusplus\n"
                               "}\n"
                               "#endif\n"
                               "\n"
                               "#endif\n";

PRINTF_LIKE(3, 4) static void add_named(const Printer *p, Writer *w, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(p->cx, format, arguments);
    va_end(arguments);
    const char *name = p->generated->name;
    for (; *text; text++)
        writer_bytes(w, *text == '@' ? name : text, *text == '@' ? strlen(name) : 1);
}

static void describe_ports(const Printer *p, Writer *w, const char *title, PortList ports)
{
    Context *cx = p->cx;
    writer_line(w, " *");
    writer_line(w, " * %s:%s", title, ports.count ? "" : " none");
    for (int i = 0; i < ports.count; i++) {
        const Port *port = &ports.at[i];
        const char *text = arena_format(cx, "\"%s\": %s", port->name, port_type_text(p->plan, port));
        writer_line(w, " *   %s is %s%s", port_parameter(p, port->storage->number), c_comment(cx, text),
                    port->storage->is_late ? ", where ? depends on the data" : "");
    }
}

static void describe_model(const Printer *p, Writer *w)
{
    writer_line(w, "/* The model %s, compiled by Ingot for %s.", p->generated->name,
                p->generated->target->name);
    describe_ports(p, w, "Inputs", p->plan->inputs);
    describe_ports(p, w, "Outputs", p->plan->outputs);
    if (p->plan->input_sizes.count) {
        writer_line(w, " *");
        writer_line(w, " * Sizes that may change from call to call:");
    }
    for (int i = 0; i < p->plan->input_sizes.count; i++)
        writer_line(w, " *   %s is %s", p->slots.at[i]->name, c_comment(p->cx, p->slots.at[i]->comment));
    writer_line(w, " */");
}

static void print_constants(const Printer *p, Writer *w)
{
    add_named(p, w, "enum { @_INPUT_COUNT = %d, @_OUTPUT_COUNT = %d };\n", p->plan->inputs.count,
              p->plan->outputs.count);
    add_named(p, w, "enum { @_CPU = %d };\n", MODEL_CPU);
    add_named(p, w, "enum { @_INT = %d, @_UINT = %d, @_FLOAT = %d, @_BFLOAT = %d, @_BOOL = %d };\n",
              MODEL_INT, MODEL_UINT, MODEL_FLOAT, MODEL_BFLOAT, MODEL_BOOL);
    add_named(p, w, "enum { @_OK = %d, @_BAD_TENSOR = %d, @_FAILED_CHECK = %d, @_NO_MEMORY = %d };\n\n",
              MODEL_OK, MODEL_BAD_TENSOR, MODEL_FAILED_CHECK, MODEL_NO_MEMORY);
}

/* What model_measure_context gives for one thread, if no size is dynamic. */
static int64_t context_size(const Printer *p)
{
    const Plan *plan = p->plan;
    int64_t size =
        MODEL_STATE_SIZE(plan->outputs.count, plan->inputs.count + plan->outputs.count, slot_count(p)) +
        MODEL_WORKING_SIZE(plan->workspace_size, p->scratch_size->constant, 1);
    for (int i = 0; i < plan->storages.count; i++)
        if (plan->storages.at[i]->kind <= STORAGE_OUTPUT)
            size += MODEL_ROOM(plan->storages.at[i]->size->constant);
    return size;
}

static void print_memory(const Printer *p, Writer *w)
{
    const char *sizes = size_parameters(p);
    add_named(
        p, w,
        "/* The bytes that hold the tensors between kernels. It gives 0 if the sizes are refused. */\n");
    add_named(p, w, "size_t @_workspace_size(%s);\n", *sizes ? sizes + strlen(", ") : "void");
    if (p->plan->is_static)
        add_named(p, w, "#define @_WORKSPACE_SIZE %" PRId64 "\n", p->plan->workspace_size);
    if (p->generated->why_it_allocates) {
        writer_line(w, "\n/* No context can live in the caller's memory: %s. */\n",
                    c_comment(p->cx, p->generated->why_it_allocates));
        return;
    }
    add_named(p, w,
              "\n/* A context in the caller's memory, at any alignment, for sizes up to those given. Neither "
              "it nor\n"
              " * its calls allocate, lock or make a system call. parallel is NULL for one thread. */\n"
              "@_context *@_create_in(void *memory, size_t size, const @_parallel *parallel%s);\n"
              "/* The memory that is enough for that. It gives 0 if the sizes are refused. */\n"
              "size_t @_context_size(int threads%s);\n",
              sizes, sizes);
    if (!*sizes && p->plan->is_static && index_is_constant(p->scratch_size))
        add_named(p, w, "#define @_CONTEXT_SIZE %" PRId64 " /* for one thread */\n", context_size(p));
    writer_end_line(w);
}

const char *header_text(const Printer *p)
{
    Writer w = {.cx = p->cx};
    describe_model(p, &w);
    add_named(p, &w, "%s", types_text);
    print_constants(p, &w);
    add_named(p, &w, "%s", functions_text);
    add_named(p, &w,
              "/* The same as @_run, on dense row-major tensors. */\nint @_call(@_context *context%s);\n\n",
              typed_parameters(p, "@_tensor"));
    print_memory(p, &w);
    add_named(p, &w, "%s", end_text);
    return writer_text(&w);
}
