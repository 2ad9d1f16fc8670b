/* Calls of operators: their attributes, wherever TVM printed them, and the function that a vm operator takes.
 */
#include "frontend/relay/elaborator.h"

#include "ir/text.h"

#include <string.h>

enum { ATTRIBUTE_LIMIT = 100 };

static Attr constant_as_list(Elaborator *e, const Tensor *tensor)
{
    Attrs items = {0};
    for (int64_t i = 0; i < tensor_count(tensor); i++) {
        Value value = value_load(tensor->dtype, tensor->data, i);
        list_push(e->cx, &items,
                  dtypes[tensor->dtype].is_float ? attr_of_float(NULL, value.real)
                                                 : attr_of_int(NULL, value.integer));
    }
    return attr_of_list(e->cx, NULL, items.at, items.count);
}

static Attr evaluate_meta_value(Elaborator *e, MetaReference reference)
{
    if (strcmp(reference.key, "relay.Constant") != 0)
        return metadata_value(e->metadata, reference);
    const Tensor *tensor = metadata_constant(e->metadata, reference);
    if (tensor_count(tensor) > KNOWN_LIMIT)
        fail(e->cx, "a constant that is an attribute has at most %d elements", KNOWN_LIMIT);
    return constant_as_list(e, tensor);
}

static Attr evaluate_value(Elaborator *e, Place place, const Form *form)
{
    point_at(e, place, form->offset);
    if (form->kind == FORM_NUMBER)
        return dtypes[form->number.dtype].is_float ? attr_of_float(NULL, form->number.value.real)
                                                   : attr_of_int(NULL, form->number.value.integer);
    if (form->kind == FORM_TEXT)
        return attr_of_text(NULL, form->text);
    if (form->kind == FORM_NONE || form->kind == FORM_ANY || form->kind == FORM_SKIPPED)
        return (Attr){.kind = ATTR_NONE};
    if (form->kind == FORM_META && !form_size_name(e, form))
        return evaluate_meta_value(e, form->meta);
    if (form->kind != FORM_LIST)
        return attr_of_scalar(NULL, form_scalar(e, place, form));

    Attrs items = {0};
    for (int i = 0; i < form->items.count; i++)
        list_push(e->cx, &items, evaluate_value(e, place, form->items.at[i]));
    return attr_of_list(e->cx, NULL, items.at, items.count);
}

/* Whether the value, or the first item of a list, lies in metadata that was not printed. */
static bool is_absent(const Elaborator *e, const Form *form)
{
    if (form->kind == FORM_LIST && form->items.count)
        form = form->items.at[0];
    return form->kind == FORM_META && !form_size_name(e, form) && !metadata_holds(e->metadata, form->meta);
}

/* The number of sections, or the cut points, that give the pieces in a split's ty= comment. */
static Attr recover_sections(Elaborator *e, Place place, const Expr *call, const Form *value)
{
    const Annotation *pieces = expr_commented_type(e, call);
    if (!pieces || pieces->kind != ANNOTATION_TUPLE)
        return evaluate_value(e, place, value);
    if (value->kind != FORM_LIST)
        return attr_of_int(NULL, pieces->fields.count);

    const Form *axis_form = attribute_named(call->attributes, "axis");
    int64_t axis = axis_form && form_is_integer(axis_form) ? axis_form->number.value.integer : 0;
    IntList cuts = {0};
    for (int i = 0; i < pieces->fields.count - 1; i++) {
        FormList sizes = pieces->fields.at[i] ? pieces->fields.at[i]->sizes : (FormList){0};
        int64_t at = axis < 0 ? axis + sizes.count : axis;
        int64_t size = at >= 0 && at < sizes.count && form_is_integer(sizes.at[at])
                           ? sizes.at[at]->number.value.integer
                           : -1;
        int64_t start = i ? cuts.at[i - 1] : 0;
        if (size < 0 || size > ELEMENT_LIMIT - start)
            return evaluate_value(e, place, value);
        list_push(e->cx, &cuts, start + size);
    }
    return attr_of_ints(e->cx, NULL, cuts.at, cuts.count);
}

static Attr recover_shape(Elaborator *e, Place place, const Expr *call, const Form *value)
{
    const Tensor *tensor = annotation_tensor(e, expr_commented_type(e, call));
    return tensor ? attr_of_ints(e->cx, NULL, tensor->shape, tensor->rank) : evaluate_value(e, place, value);
}

/* Devices and the like, and the copies of its operands that arange has as attributes. */
static bool is_ignored(const Expr *call, Attribute attribute)
{
    const Form *value = attribute.value;
    return value->kind == FORM_SKIPPED ||
           (value->kind == FORM_META &&
            (strcmp(call->text, "arange") == 0 || strstr(value->meta.key, "Device") ||
             strcmp(value->meta.key, "DictAttrs") == 0));
}

static Attr evaluate_attribute(Elaborator *e, Place place, const Expr *call, Attribute attribute)
{
    bool must_recover = is_absent(e, attribute.value);
    Attr attr;
    if (must_recover && strcmp(attribute.name, "indices_or_sections") == 0)
        attr = recover_sections(e, place, call, attribute.value);
    else if (must_recover && strcmp(attribute.name, "const_shape") == 0)
        attr = recover_shape(e, place, call, attribute.value);
    else
        attr = evaluate_value(e, place, attribute.value);
    attr.name = attribute.name;
    return attr;
}

static void add_attribute(Elaborator *e, Attrs *attrs, Attr attr, size_t offset)
{
    if (attrs_find(*attrs, attr.name))
        refuse_at(e, offset, "attribute %s is given twice", attr.name);
    if (attrs->count == ATTRIBUTE_LIMIT)
        refuse_at(e, offset, "a call has at most %d attributes", ATTRIBUTE_LIMIT);
    list_push(e->cx, attrs, attr);
}

static Attrs evaluate_attributes(Elaborator *e, Place place, const Expr *call)
{
    Attrs attrs = {0};
    for (int i = 0; i < call->attributes.count; i++) {
        Attribute attribute = call->attributes.at[i];
        size_t offset = attribute.value->offset;
        if (is_ignored(call, attribute))
            continue;
        if (attribute.name) {
            add_attribute(e, &attrs, evaluate_attribute(e, place, call, attribute), offset);
            continue;
        }
        point_at(e, place, offset);
        Attrs fields = metadata_attributes(e->metadata, attribute.value->meta);
        for (int j = 0; j < fields.count; j++)
            add_attribute(e, &attrs, fields.at[j], offset);
    }
    return attrs;
}

/* The flattened operands of vm.shape_func, as they are matched with its function's parameters. */
typedef struct ShapeOperands {
    const Expr *call;
    TypeList types;
    const Attr *is_input;
    int next;
} ShapeOperands;

/* The type of a tensor of which only the shape is passed. */
static const Type *type_from_shape(Elaborator *e, Place place, const Annotation *annotation,
                                   const Type *shape, const Expr *call)
{
    int rank = annotation->sizes.count;
    bool fits =
        shape->kind == TYPE_TENSOR && shape->dtype == DTYPE_INT64 &&
        (shape->shape.rank == 1 ? index_is(shape->shape.at[0], rank) : shape->shape.rank == 0 && rank == 0);
    if (!fits)
        refuse_at(e, call->offset,
                  "%s: expected the shape of a rank-%d tensor, Tensor[(%d), int64], but got %s", call->text,
                  rank, rank, type_text(e->cx, shape, NULL));
    Shape sizes = {.rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        const Index *size = shape->known ? index_of_scalar(e->cx, shape->known[axis])
                                         : form_stated_size(e, place, annotation->sizes.at[axis]);
        sizes.at[axis] = size ? size : index_size(e->cx, NULL);
    }
    return type_tensor(e->cx, annotation->dtype, sizes);
}

static const Type *take_shape_operands(Elaborator *e, Place place, const Annotation *annotation,
                                       ShapeOperands *operands)
{
    const Expr *call = operands->call;
    annotation_accept(e, annotation);
    if (annotation && annotation->kind == ANNOTATION_TUPLE) {
        TypeList fields = {0};
        for (int i = 0; i < annotation->fields.count; i++)
            list_push(e->cx, &fields, take_shape_operands(e, place, annotation->fields.at[i], operands));
        return type_tuple(e->cx, fields);
    }
    if (!annotation || annotation->kind != ANNOTATION_TENSOR)
        refuse_at(e, call->offset, "%s: the function's parameters must be annotated as tensors", call->text);
    int position = operands->next++;
    if (position >= operands->types.count || position >= operands->is_input->count)
        refuse_at(e, call->offset,
                  "%s: each tensor that the function takes needs an operand and an is_input flag",
                  call->text);
    const Attr *flag = &operands->is_input->items[position];
    const Type *type = operands->types.at[position];
    return flag->kind == ATTR_INT && flag->integer ? type : type_from_shape(e, place, annotation, type, call);
}

/* The types of the function's parameters, from the tuple that follows it. */
static TypeList parameter_types(Elaborator *e, Place place, const Expr *call, const Function *function,
                                const Type *ins, Attrs attrs)
{
    if (strcmp(call->text, "vm.shape_func") != 0)
        return ins->fields;
    ShapeOperands operands = {.call = call, .types = ins->fields, .is_input = attrs_find(attrs, "is_input")};
    if (!operands.is_input || operands.is_input->kind != ATTR_LIST)
        refuse_at(e, call->offset, "%s: is_input must be a list of flags", call->text);
    TypeList types = {0};
    for (int i = 0; i < function->parameters.count; i++)
        list_push(e->cx, &types,
                  take_shape_operands(e, place, function->parameters.at[i]->annotation, &operands));
    return types;
}

static Node *call_with_function(Elaborator *e, Place place, const Expr *call, Meaning callee, NodeList inputs,
                                Attrs attrs)
{
    if (!callee.function || !inputs.count || inputs.at[0]->type->kind != TYPE_TUPLE)
        refuse_at(e, call->offset, "%s: the first operands must be a primitive function and a tuple",
                  call->text);
    if (callee.function->refusal)
        refuse_at(e, call->offset, "%s", callee.function->refusal);
    if (!callee.function->is_primitive)
        refuse_at(e, call->offset, "%s: the function must have Primitive=1", call->text);
    TypeList types = parameter_types(e, place, call, callee.function, inputs.at[0]->type, attrs);
    Block *function = closure_as_primitive(e, place, callee, types, call->text, call->offset);
    Node *node = node_call_function(point_at(e, place, call->offset), call->text, function, inputs, attrs);
    /* The sizes that a vm.shape_func finds go on under the names that its function's result gives them. */
    if (node->introduced.count)
        annotation_check_type(e, place, callee.function->result, function->result->type, "the result",
                              call->offset);
    return node;
}

/* TVM types argmax and argmin as int64 when their operand's first size is, which only the comment shows. */
static Node *widen_positions(Elaborator *e, Builder *b, const Expr *call, Node *node)
{
    if (!node_is(node, "argmax") && !node_is(node, "argmin"))
        return node;
    const Annotation *type = expr_commented_type(e, call);
    if (!type || type->kind != ANNOTATION_TENSOR || type->dtype != DTYPE_INT64 ||
        node->type->dtype == DTYPE_INT64)
        return node;
    return node_call(b, "cast", NODES(node), ATTRS(attr_of_dtype("dtype", DTYPE_INT64)));
}

Node *operator_evaluate(Elaborator *e, Place place, const Expr *call, MeaningList operands)
{
    const OpDef *op = op_find(e->cx, call->text);
    if (!op)
        refuse_at(e, call->offset, "unknown operator %s", call->text);
    if (op->infer && place.frame->primitive)
        refuse_at(e, call->offset, "a primitive function cannot hold %s", call->text);
    bool takes_function = (op->flags & OP_TAKES_FUNCTION) && operands.count > 0;
    NodeList inputs = {0};
    for (int i = takes_function; i < operands.count; i++)
        list_push(e->cx, &inputs, meaning_node(e, operands.at[i], call->operands.at[i]->offset));
    Attrs attrs = evaluate_attributes(e, place, call);
    if (op->flags & OP_TAKES_FUNCTION)
        return call_with_function(e, place, call, takes_function ? operands.at[0] : (Meaning){0}, inputs,
                                  attrs);
    Builder *b = point_at(e, place, call->offset);
    return widen_positions(e, b, call, node_call(b, call->text, inputs, attrs));
}
