/* Reading Relay text: parse it, declare @main's parameters as inputs, and call it on them. */
#include "frontend/read.h"

#include "frontend/inputs.h"
#include "frontend/relay/elaborator.h"
#include "ir/print/print.h"
#include "ir/rewrite.h"

#include <string.h>

typedef LIST(DeclaredInput) DeclaredInputs;

static const Function *known_callee(const Elaborator *e, const Expr *callee)
{
    if (callee->kind == EXPR_VARIABLE && callee->binding->value)
        callee = callee->binding->value;
    if (callee->kind == EXPR_GLOBAL)
        return map_get_text(&e->module.globals, callee->text);
    return callee->kind == EXPR_FUNCTION ? callee->function : NULL;
}

/* How many calls inlining a function makes at least. Counting them first refuses a program that doubles with
 * each function at once, and not after millions of nodes have been built. */
static int64_t count_calls(Elaborator *e, const Function *function, Map *counted, int depth)
{
    int64_t *count = map_get(counted, function);
    if (count || depth > NESTING_LIMIT)
        return count ? *count : 0;
    count = NEW(e->cx, int64_t);
    map_put(e->cx, counted, function, count);

    int64_t total = function->call_count;
    for (int i = 0; i < function->callees.count; i++) {
        const Function *callee = known_callee(e, function->callees.at[i]);
        total += callee ? count_calls(e, callee, counted, depth + 1) : 0;
    }
    if (total > NODE_LIMIT)
        refuse_too_large(e, function->offset);
    return *count = total;
}

static DeclaredSize declared_size(const Elaborator *e, const Form *size)
{
    if (form_is_integer(size) && size->number.value.integer >= 0 &&
        size->number.value.integer <= ELEMENT_LIMIT)
        return (DeclaredSize){.value = size->number.value.integer};
    const char *name = form_size_name(e, size);
    if (!name && size->kind != FORM_ANY && size->kind != FORM_NUMBERED)
        refuse_at(e, size->offset, "the size of an input must be ?, a name, or a number from 0 to %" PRId64,
                  ELEMENT_LIMIT);
    return (DeclaredSize){.value = UNDECLARED, .name = name};
}

/* The fields of a tuple are inputs of their own, named as in state.0. */
static void declare_tensors(const Elaborator *e, const char *name, const Annotation *annotation,
                            DeclaredInputs *declared)
{
    annotation_accept(e, annotation);
    if (annotation && annotation->kind == ANNOTATION_TUPLE) {
        for (int i = 0; i < annotation->fields.count; i++)
            declare_tensors(e, arena_format(e->cx, "%s.%d", name, i), annotation->fields.at[i], declared);
        return;
    }
    if (annotation && annotation->kind != ANNOTATION_TENSOR)
        refuse_at(e, annotation->offset, "input %s must be a tensor or a tuple of them", name);

    DeclaredInput input = {.name = name, .dtype = DTYPE_COUNT, .rank = UNDECLARED};
    if (annotation) {
        input.dtype = annotation->dtype;
        input.rank = annotation->sizes.count;
        for (int axis = 0; axis < input.rank; axis++)
            input.sizes[axis] = declared_size(e, annotation->sizes.at[axis]);
    }
    list_push(e->cx, declared, input);
}

static Node *gather_tensors(Builder *b, const Annotation *annotation, const Inputs *inputs, int *next)
{
    if (!annotation || annotation->kind != ANNOTATION_TUPLE)
        return inputs_node(inputs, (*next)++);
    NodeList fields = {0};
    for (int i = 0; i < annotation->fields.count; i++)
        list_push(b->cx, &fields, gather_tensors(b, annotation->fields.at[i], inputs, next));
    return node_tuple(b, fields);
}

static MeaningList declare_arguments(Elaborator *e, Place place, const ReadOptions *options)
{
    const Function *main = e->module.main;
    DeclaredInputs declared = {0};
    for (int i = 0; i < main->parameters.count; i++)
        declare_tensors(e, main->parameters.at[i]->name, main->parameters.at[i]->annotation, &declared);

    /* What goes wrong here lies in the options as much as in any line of the text. */
    Builder *b = &place.site->builder;
    b->origin = e->cx->origin = scanner_file_origin(&e->scanner);
    const Inputs *inputs = inputs_declare(b, options, declared.at, declared.count);

    MeaningList arguments = {0};
    int next = 0;
    for (int i = 0; i < main->parameters.count; i++)
        list_push(e->cx, &arguments,
                  (Meaning){.node = gather_tensors(b, main->parameters.at[i]->annotation, inputs, &next)});
    return arguments;
}

static bool holds_only_tensors(const Type *type)
{
    for (int i = 0; i < type->fields.count; i++)
        if (!holds_only_tensors(type->fields.at[i]))
            return false;
    return type->kind == TYPE_TENSOR || type->kind == TYPE_TUPLE;
}

static const char **name_outputs(const Elaborator *e, const Type *result)
{
    int count = type_tensors(e->cx, result).count;
    const Form *given = attribute_named(e->module.main->attributes, "output_tensor_names");
    bool has_names = given && given->kind == FORM_LIST && given->items.count == count;
    const char **names = NEW_ARRAY(e->cx, const char *, count);
    for (int i = 0; i < count; i++)
        names[i] = has_names && given->items.at[i]->kind == FORM_TEXT ? given->items.at[i]->text
                                                                      : default_output_name(e->cx, i);
    return names;
}

static const Source *source_without_mark(Context *cx, const char *path, const char *text, size_t size)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    size_t length = strlen(byte_order_mark);
    size_t skipped = size >= length && memcmp(text, byte_order_mark, length) == 0 ? length : 0;
    Source source = {.path = path, .text = size ? text + skipped : "", .size = size - skipped};
    return arena_copy(cx, &source, sizeof source);
}

Program *relay_read(Context *cx, const char *path, const char *text, size_t size, const ReadOptions *options)
{
    Origin outer_origin = cx->origin;
    const Source *source = source_without_mark(cx, path, text, size);
    Elaborator e = {.cx = cx, .scanner = scanner_begin(cx, source)};
    e.module = parse_module(&e.scanner);
    e.metadata = metadata_read(cx, source, e.module.metadata);
    const Function *main = e.module.main;
    if (main->refusal)
        refuse_at(&e, main->offset, "%s", main->refusal);
    count_calls(&e, main, &(Map){0}, 0);

    Program *program = NEW(cx, Program);
    program->main = NEW(cx, Block);
    Site site = {.builder = {.cx = cx, .block = program->main}};
    Place place = {.site = &site, .frame = NEW(cx, Frame)};
    MeaningList arguments = declare_arguments(&e, place, options ? options : &(ReadOptions){0});
    Meaning result = closure_call(&e, place, (Meaning){.function = main}, arguments, main->offset);
    program->main->result = meaning_node(&e, result, main->body->result->offset);

    const Type *type = program->main->result->type;
    if (!holds_only_tensors(type))
        refuse_at(&e, main->body->result->offset, "the result must be made of tensors");
    program->output_names = name_outputs(&e, type);
    block_prune(cx, program->main);
    cx->origin = outer_origin;
    return program;
}
