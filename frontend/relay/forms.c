/* Parsing types, sizes and the values of attributes. */
#include "frontend/relay/syntax.h"

#include <string.h>

MetaReference parse_meta_reference(Scanner *s)
{
    MetaReference reference;
    scanner_expect(s, "meta");
    scanner_expect(s, "[");
    reference.key = scanner_word(s, "a key such as relay.Constant");
    scanner_expect(s, "]");
    scanner_expect(s, "[");
    reference.position = scanner_count(s);
    scanner_expect(s, "]");
    return reference;
}

static Form *form_begin(const Scanner *s, FormKind kind)
{
    Form *form = NEW(s->cx, Form);
    *form = (Form){.kind = kind, .offset = s->at};
    return form;
}

static FormList parse_forms(Scanner *s, const char *closer)
{
    FormList items = {0};
    while (scanner_next_item(s, closer, items.count))
        list_push(s->cx, &items, parse_form(s));
    return items;
}

/* ?, ?1 or ?"any name" */
static void parse_unknown_size(Scanner *s, Form *form)
{
    size_t length = 1;
    while (is_digit_byte(scanner_peek(s, length)))
        length++;
    if (scanner_peek(s, 1) == '"') {
        s->at++;
        form->kind = FORM_NAME;
        form->text = scanner_string(s);
    } else {
        form->kind = length > 1 ? FORM_NUMBERED : FORM_ANY;
        form->text = scanner_take(s, length);
    }
}

static void parse_word_form(Scanner *s, Form *form)
{
    const char *word = scanner_word(s, "a size or a value");
    bool is_true = strcmp(word, "True") == 0;
    form->text = word;
    if (is_true || strcmp(word, "False") == 0) {
        form->kind = FORM_NUMBER;
        form->number = (Number){.dtype = DTYPE_BOOL, .value.integer = is_true};
    } else if (strcmp(word, "None") == 0 || strcmp(word, "nullptr") == 0) {
        form->kind = FORM_NONE;
    } else if (!scanner_sees(s, "(")) {
        form->kind = FORM_NAME;
    } else if (word[0] >= 'A' && word[0] <= 'Z') {
        scanner_skip_brackets(s);
    } else {
        scanner_expect(s, "(");
        form->kind = FORM_APPLICATION;
        form->items = parse_forms(s, ")");
    }
}

static const Form *parse_factor(Scanner *s)
{
    scanner_enter(s);
    Form *form = form_begin(s, FORM_SKIPPED);
    if (scanner_sees_number(s)) {
        form->kind = FORM_NUMBER;
        form->number = scanner_number(s);
    } else if (scanner_sees(s, "\"") || scanner_sees(s, "'")) {
        form->kind = FORM_TEXT;
        form->text = scanner_string(s);
    } else if (scanner_sees(s, "?")) {
        parse_unknown_size(s, form);
    } else if (scanner_sees(s, "meta")) {
        form->kind = FORM_META;
        form->meta = parse_meta_reference(s);
    } else if (scanner_sees(s, "{")) {
        scanner_skip_brackets(s);
    } else if (scanner_accept(s, "[")) {
        form->kind = FORM_LIST;
        form->items = parse_forms(s, "]");
    } else if (scanner_accept(s, "-")) {
        form->kind = FORM_NEGATION;
        list_push(s->cx, &form->items, parse_factor(s));
    } else if (scanner_accept(s, "(")) {
        *form = *parse_form(s);
        scanner_expect(s, ")");
    } else {
        parse_word_form(s, form);
    }
    scanner_leave(s);
    return form;
}

static Form *form_around(const Scanner *s, FormKind kind, const Form *first)
{
    Form *form = form_begin(s, kind);
    form->offset = first->offset;
    list_push(s->cx, &form->items, first);
    return form;
}

static const Form *parse_product(Scanner *s)
{
    const Form *first = parse_factor(s);
    if (!scanner_sees(s, "*"))
        return first;
    Form *product = form_around(s, FORM_PRODUCT, first);
    while (scanner_accept(s, "*"))
        list_push(s->cx, &product->items, parse_factor(s));
    return product;
}

const Form *parse_form(Scanner *s)
{
    const Form *first = parse_product(s);
    if (!scanner_sees(s, "+") && !scanner_sees(s, "-"))
        return first;
    Form *sum = form_around(s, FORM_SUM, first);
    for (;;) {
        if (scanner_accept(s, "+"))
            list_push(s->cx, &sum->items, parse_product(s));
        else if (scanner_accept(s, "-"))
            list_push(s->cx, &sum->items, form_around(s, FORM_NEGATION, parse_product(s)));
        else
            return sum;
    }
}

bool form_is_integer(const Form *form)
{
    return form->kind == FORM_NUMBER && dtypes[form->number.dtype].is_integer;
}

bool sees_attribute(const Scanner *s)
{
    size_t length = scanner_word_length(s);
    if (!length)
        return false;
    Scanner after = *s;
    scanner_seek(&after, s->at + length);
    return scanner_sees(&after, "=") && !scanner_sees(&after, "==");
}

Attribute parse_attribute(Scanner *s)
{
    const char *name = scanner_word(s, "the name of an attribute");
    scanner_expect(s, "=");
    return (Attribute){.name = name, .value = parse_form(s)};
}

const Form *attribute_named(AttributeList attributes, const char *name)
{
    for (int i = 0; i < attributes.count; i++)
        if (attributes.at[i].name && strcmp(attributes.at[i].name, name) == 0)
            return attributes.at[i].value;
    return NULL;
}

static void parse_fields(Scanner *s, Annotation *type)
{
    scanner_expect(s, "(");
    while (scanner_next_item(s, ")", type->fields.count))
        list_push(s->cx, &type->fields, parse_annotation(s));
}

static void parse_tensor_type(Scanner *s, Annotation *type)
{
    scanner_expect(s, "[");
    scanner_expect(s, "(");
    type->sizes = parse_forms(s, ")");
    scanner_expect(s, ",");
    size_t dtype_offset = s->at;
    const char *name = scanner_word(s, "an element type");
    type->dtype = dtype_named(name);
    if (type->sizes.count > RANK_LIMIT) {
        type->refusal =
            arena_format(s->cx, "rank %d is above the limit of %d", type->sizes.count, RANK_LIMIT);
    } else if (type->dtype == DTYPE_COUNT) {
        type->refusal = arena_format(s->cx, "unknown element type %s", name);
        type->offset = dtype_offset;
    }
    scanner_expect(s, "]");
}

static void parse_named_type(Scanner *s, Annotation *type)
{
    const char *name = scanner_word(s, "a type");
    type->dtype = dtype_named(name);
    if (type->dtype != DTYPE_COUNT)
        return;
    bool is_reference = strcmp(name, "ref") == 0 || strcmp(name, "Ref") == 0;
    bool has_arguments = scanner_sees(s, "[") || (is_reference && scanner_sees(s, "("));
    if (has_arguments)
        scanner_skip_brackets(s);
    if (strcmp(name, "Storage") == 0)
        type->kind = ANNOTATION_STORAGE;
    else if (is_reference)
        type->refusal = "references are not supported";
    else if (has_arguments)
        type->refusal = arena_format(s->cx, "algebraic data types are not supported: %s", name);
    else
        type->refusal = arena_format(s->cx, "unknown type %s", name);
}

const Annotation *parse_annotation(Scanner *s)
{
    if (scanner_accept(s, "_"))
        return NULL;
    scanner_enter(s);
    Annotation *type = NEW(s->cx, Annotation);
    *type = (Annotation){.kind = ANNOTATION_TENSOR, .offset = s->at};
    if (scanner_sees(s, "(")) {
        type->kind = ANNOTATION_TUPLE;
        parse_fields(s, type);
    } else if (scanner_accept(s, "fn")) {
        type->kind = ANNOTATION_FUNCTION;
        if (scanner_sees(s, "["))
            scanner_skip_brackets(s);
        parse_fields(s, type);
        scanner_expect(s, "->");
        parse_annotation(s);
    } else if (scanner_accept(s, "Tensor")) {
        parse_tensor_type(s, type);
    } else {
        parse_named_type(s, type);
    }
    if (type->refusal)
        type->kind = ANNOTATION_REFUSED;
    type->length = s->token_end - type->offset;
    scanner_leave(s);
    return type;
}
