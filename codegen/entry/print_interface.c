/* Prints what surrounds an entry point's steps: its slots, its description for the runtime, its signature and
 * the exported functions. */
#include "codegen/entry/printer.h"
#include "ir/support/json.h"
#include "ir/text.h"
#include "runtime/model.h"

#include <string.h>

_Static_assert((int)RANK_LIMIT <= (int)MODEL_RANK_LIMIT, "the runtime has room for every shape");

static const Port *port_at(const Plan *plan, int port)
{
    return port < plan->inputs.count ? &plan->inputs.at[port] : &plan->outputs.at[port - plan->inputs.count];
}

static int port_count(const Plan *plan)
{
    return plan->inputs.count + plan->outputs.count;
}

/* NULL for a size that depends on data. */
static const char *port_size_text(const Plan *plan, const Port *port, int axis)
{
    const Index *size = port->type->shape.at[axis];
    return size_is_early(plan, size->variables) ? index_text(plan->cx, size, &plan->labels) : NULL;
}

const char *port_type_text(const Plan *plan, const Port *port)
{
    Writer w = {.cx = plan->cx};
    writer_add(&w, "%s[", dtypes[port->type->dtype].name);
    for (int axis = 0; axis < port->sizes.rank; axis++) {
        const char *size = port_size_text(plan, port, axis);
        writer_add(&w, "%s%s", axis ? ", " : "", size ? size : "?");
    }
    writer_add(&w, "]");
    return writer_text(&w);
}

const char *port_parameter(const Printer *p, int port)
{
    int inputs = p->plan->inputs.count;
    return arena_format(p->cx, "%s_%d", port < inputs ? "input" : "output",
                        port < inputs ? port : port - inputs);
}

const char *size_parameters(const Printer *p)
{
    Writer w = {.cx = p->cx};
    for (int i = 0; i < p->plan->input_sizes.count; i++)
        writer_add(&w, ", int64_t %s", p->slots.at[i]->name);
    return writer_text(&w);
}

const char *typed_parameters(const Printer *p, const char *tensor_type)
{
    Writer w = {.cx = p->cx};
    for (int i = 0; i < port_count(p->plan); i++) {
        const Port *port = port_at(p->plan, i);
        writer_add(&w, ", %s%s *%s", i < p->plan->inputs.count ? "const " : "",
                   port->storage->is_late ? tensor_type : dtypes[port->type->dtype].c_type,
                   port_parameter(p, i));
    }
    writer_add(&w, "%s", size_parameters(p));
    return writer_text(&w);
}

void print_slots(const Printer *p, Writer *w)
{
    writer_line(w, "/* The entry point's variables, which lie in the context. */");
    writer_open(w, "typedef struct ModelSlots");
    for (int i = 0; i < p->slots.count; i++) {
        const Slot *slot = p->slots.at[i];
        writer_line(w, "int64_t %s;%s", slot->name,
                    slot->comment ? arena_format(p->cx, " /* %s */", c_comment(p->cx, slot->comment)) : "");
    }
    if (!p->plan->is_static)
        writer_line(w, "int64_t bytes[%d], offsets[%d]; /* of the buffers in the workspace */",
                    p->plan->workspace.count, p->plan->workspace.count);
    if (!slot_count(p))
        writer_line(w, "int64_t unused;");
    writer_close_with(w, " ModelSlots;");
    writer_end_line(w);
    writer_line(w, "#define SLOTS ((ModelSlots *)model->sizes)");
    writer_line(w, "#define AT_WEIGHTS(offset) MODEL_AT(MODEL_WEIGHTS, offset)");
    writer_line(w, "#define AT_WORKSPACE(offset) MODEL_AT(model->workspace.data, offset)");
    writer_line(w, "#define AT_BUFFER(buffer, offset) MODEL_AT(model->buffers[buffer].data, offset)");
    writer_line(w, "#define AT_INPUT(input, offset) AT_BUFFER(input, offset)");
    writer_line(w, "#define AT_OUTPUT(output, offset) AT_BUFFER(%d + (output), offset)",
                p->plan->inputs.count);
    writer_end_line(w);
}

int slot_count(const Printer *p)
{
    return p->slots.count + (p->plan->is_static ? 0 : 2 * p->plan->workspace.count);
}

static const char *type_code(DType dtype)
{
    if (dtype == DTYPE_BOOL || dtype == DTYPE_BFLOAT16)
        return dtype == DTYPE_BOOL ? "MODEL_BOOL" : "MODEL_BFLOAT";
    if (dtypes[dtype].is_float)
        return "MODEL_FLOAT";
    return dtypes[dtype].is_signed ? "MODEL_INT" : "MODEL_UINT";
}

static void print_port_shape(Printer *p, Writer *w, int port)
{
    Shape sizes = port_at(p->plan, port)->sizes;
    writer_add(w, "static const int64_t shape_of_%s[] = {%s", port_parameter(p, port), sizes.rank ? "" : "0");
    for (int axis = 0; axis < sizes.rank; axis++) {
        writer_add(w, "%s", axis ? ", " : "");
        if (index_is_constant(sizes.at[axis]))
            writer_add(w, "%" PRId64, sizes.at[axis]->constant);
        else
            writer_add(w, "MODEL_SLOT(%d)", slot_of_variable(p, sizes.at[axis])->number);
    }
    writer_line(w, "};");
}

static void print_ports(Printer *p, Writer *w)
{
    Context *cx = p->cx;
    for (int i = 0; i < port_count(p->plan); i++)
        print_port_shape(p, w, i);
    writer_open(w, "static const ModelPort model_ports[] =");
    for (int i = 0; i < port_count(p->plan); i++) {
        const Port *port = port_at(p->plan, i);
        writer_line(w, "{%s, %s, %s, %d, %s, %d, shape_of_%s},", c_string(cx, port->name),
                    c_string(cx, port_type_text(p->plan, port)), type_code(port->type->dtype),
                    8 * dtypes[port->type->dtype].size, port->storage->is_late ? "true" : "false",
                    port->sizes.rank, port_parameter(p, i));
    }
    if (!port_count(p->plan))
        writer_line(w, "{0},");
    writer_close_with(w, ";");
    writer_end_line(w);
}

static void print_description(Printer *p, Writer *w)
{
    const Plan *plan = p->plan;
    const char *target = p->generated->target->name;
    print_ports(p, w);
    writer_open(w, "static const ModelProgram model_program =");
    writer_line(w, ".target = \"%s\",", target);
    writer_line(w, ".unsupported = \"the model was compiled for %s, which this CPU cannot run\",", target);
    writer_line(w, ".input_count = %d,", plan->inputs.count);
    writer_line(w, ".output_count = %d,", plan->outputs.count);
    writer_line(w, ".ports = model_ports,");
    writer_line(w, ".buffer_count = %d,", port_count(plan) + plan->side_count);
    writer_line(w, ".size_count = %d,", plan->input_sizes.count);
    writer_line(w, ".slot_count = %d,", slot_count(p));
    writer_line(w, ".resize = take_new_sizes,");
    writer_line(w, ".run = run_steps,");
    writer_line(w, ".weights_file = MODEL_WEIGHTS_FILE,");
    writer_close_with(w, ";");
    writer_end_line(w);
}

static void add_ports(const Plan *plan, json_t *array, PortList ports)
{
    Context *cx = plan->cx;
    for (int i = 0; i < ports.count; i++) {
        const Port *port = &ports.at[i];
        json_t *entry = json_push(cx, array, json_object());
        json_put(cx, entry, "name", json_string(port->name));
        json_put(cx, entry, "dtype", json_string(dtypes[port->type->dtype].name));
        json_t *shape = json_put(cx, entry, "shape", json_array());
        for (int axis = 0; axis < port->sizes.rank; axis++) {
            const Index *size = port->sizes.at[axis];
            const char *text = port_size_text(plan, port, axis);
            json_push(cx, shape,
                      index_is_constant(size) ? json_integer(size->constant)
                      : text                  ? json_string(text)
                                              : json_null());
        }
    }
}

static const char *signature_text(const Printer *p)
{
    Context *cx = p->cx;
    json_t *signature = json_document(cx);
    json_put(cx, signature, "abi", json_integer(MODEL_ABI_VERSION));
    json_put(cx, signature, "name", json_string(p->generated->name));
    json_put(cx, signature, "target", json_string(p->generated->target->name));
    add_ports(p->plan, json_put(cx, signature, "inputs", json_array()), p->plan->inputs);
    add_ports(p->plan, json_put(cx, signature, "outputs", json_array()), p->plan->outputs);
    json_t *sizes = json_put(cx, signature, "sizes", json_array());
    for (int i = 0; i < p->plan->input_sizes.count; i++)
        json_push(cx, sizes, json_string(p->slots.at[i]->comment));
    return json_document_text(cx, signature, 0);
}

/* A function of one or two statements, after the prototype that -Wmissing-prototypes asks for. */
static void print_export(const Printer *p, Writer *w, const char *result, const char *verb,
                         const char *parameters, const char *first, const char *last)
{
    writer_line(w, "MODEL_EXPORT %s%s_%s(%s);", result, p->generated->name, verb, parameters);
    writer_line(w, "MODEL_EXPORT %s%s_%s(%s)", result, p->generated->name, verb, parameters);
    writer_open(w, "%s", "");
    if (first)
        writer_line(w, "%s", first);
    writer_line(w, "%s", last);
    writer_close(w);
    writer_end_line(w);
}

static const char *size_arguments(const Printer *p)
{
    Writer w = {.cx = p->cx};
    for (int i = 0; i < p->plan->input_sizes.count; i++)
        writer_add(&w, "%s%s", i ? ", " : "", p->slots.at[i]->name);
    return w.length ? writer_text(&w) : "0";
}

static void print_typed_call(const Printer *p, Writer *w)
{
    Writer pointers = {.cx = p->cx};
    writer_add(&pointers, "void *const pointers[] = {%s", port_count(p->plan) ? "" : "0");
    for (int i = 0; i < port_count(p->plan); i++)
        writer_add(&pointers, "%s(void *)%s", i ? ", " : "", port_parameter(p, i));
    writer_add(&pointers, "};");
    print_export(p, w, "int ", "call",
                 arena_format(p->cx, "Model *model%s", typed_parameters(p, "ModelTensor")),
                 writer_text(&pointers),
                 arena_format(p->cx, "return model_invoke_plain(model, pointers, (int64_t[]){%s});",
                              size_arguments(p)));
}

static void print_fixed_memory_exports(const Printer *p, Writer *w)
{
    Context *cx = p->cx;
    const char *sizes = size_parameters(p);
    const char *slots = arena_format(cx, "int64_t slots[%d] = {%s};", slot_count(p) + 1, size_arguments(p));
    print_export(p, w, "size_t ", "workspace_size", *sizes ? sizes + strlen(", ") : "void", slots,
                 "return model_measure_workspace(&model_program, slots);");
    if (p->generated->why_it_allocates)
        return;
    print_export(p, w, "size_t ", "context_size", arena_format(cx, "int threads%s", sizes), slots,
                 "return model_measure_context(&model_program, slots, threads);");
    print_export(
        p, w, "Model *", "create_in",
        arena_format(cx, "void *memory, size_t size, const ModelParallel *parallel%s", sizes), NULL,
        arena_format(cx, "return model_open_in(&model_program, memory, size, parallel, (int64_t[]){%s});",
                     size_arguments(p)));
}

void print_exports(Printer *p, Writer *w)
{
    print_description(p, w);
    print_export(p, w, "Model *", "create", "int threads", NULL,
                 "return model_open(&model_program, threads, 0);");
    print_export(p, w, "Model *", "create_parallel", "const ModelParallel *parallel", NULL,
                 "return model_open(&model_program, 0, parallel);");
    print_export(p, w, "int ", "run", "Model *model, const ModelTensor *inputs, ModelTensor *outputs", NULL,
                 "return model_invoke(model, inputs, outputs);");
    print_export(p, w, "int ", "shapes", "Model *model, const ModelTensor *inputs, ModelTensor *outputs",
                 NULL, "return model_predict_shapes(model, inputs, outputs);");
    print_typed_call(p, w);
    print_export(p, w, "const char *", "error", "const Model *model", NULL,
                 "return model_message(&model_program, model);");
    print_export(p, w, "const char *", "signature", "void", NULL,
                 arena_format(p->cx, "return %s;", c_string(p->cx, signature_text(p))));
    print_export(p, w, "void ", "destroy", "Model *model", NULL, "model_close(model);");
    print_fixed_memory_exports(p, w);
}
