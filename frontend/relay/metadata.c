/* Jansson reads the section, except for the base64 weights: those are nearly all of its bytes, and are
 * decoded straight from the source, each when it is first used. */
#include "frontend/relay/metadata.h"

#include "frontend/tensors/record.h"
#include "ir/support/base64.h"
#include "ir/support/json.h"
#include "ir/support/writer.h"

#include <string.h>

enum { VALUE_DEPTH_LIMIT = 3, VALUE_SIZE_LIMIT = 1000 };

struct Metadata {
    Context *cx;
    const json_t *nodes, *records;
    LIST(Bytes) set_aside; /* a record that is a number in the JSON is that one of these */
    Map tables;            /* from keys to arrays of node numbers */
    Map constants;         /* from records to Tensor */
    Map size_names;        /* from names to the nodes that have them */
};

/* Every field is a string, and nothing says which of them hold the number of another node. */
typedef struct AttributeObject {
    const char *key;
    const char *references[4];
} AttributeObject;

static const AttributeObject attribute_objects[] = {
    {"relay.attrs.DFTAttrs", {"inverse"}},
    {"relay.attrs.DilateAttrs", {"strides"}},
    {"relay.attrs.DynExpandDimsAttrs", {NULL}},
    {"relay.attrs.EinsumAttrs", {"equation"}},
    {"relay.attrs.GatherAttrs", {"axis"}},
    {"relay.attrs.GatherNDAttrs", {"batch_dims", "index_rank"}},
    {"relay.attrs.MeshgridAttrs", {NULL}},
    {"relay.attrs.ReverseSequenceAttrs", {"seq_axis", "batch_axis"}},
    {"relay.attrs.ScanopAttrs", {"axis", "exclusive"}},
    {"relay.attrs.ScatterAddAttrs", {"axis"}},
    {"relay.attrs.ScatterAttrs", {"axis"}},
    {"relay.attrs.ScatterElementsAttrs", {"axis", "reduction"}},
    {"relay.attrs.ScatterNDAttrs", {"mode"}},
    {"relay.attrs.SearchSortedAttrs", {NULL}},
    {"relay.attrs.SlidingWindowAttrs", {"window_shape", "strides"}},
    {"relay.attrs.TriluAttrs", {NULL}},
    {"relay.attrs.UniqueAttrs", {NULL}},
};

/* The closing quote of the string that opens here, or end. */
static const char *string_end(const char *open, const char *end)
{
    for (const char *quote = open; (quote = memchr(quote + 1, '"', (size_t)(end - quote - 1)));) {
        size_t backslashes = 0;
        while (*(quote - 1 - backslashes) == '\\')
            backslashes++;
        if (backslashes % 2 == 0)
            return quote;
    }
    return end;
}

/* Where text was taken out of the JSON, to map positions in it back. */
typedef struct Cut {
    size_t position, removed;
} Cut;

/* Copies the JSON with a number in place of each string of "b64ndarrays" that has no escape. */
static Cut set_records_aside(Metadata *metadata, const char *text, const char *end, Writer *rest)
{
    static const char key[] = "\"b64ndarrays\"";
    const char *start = text;
    Cut cut = {0};
    bool in_records = false;
    for (const char *open, *close; (open = memchr(text, '"', (size_t)(end - text))); text = close + 1) {
        close = string_end(open, end);
        if (close == end)
            break;
        size_t size = (size_t)(close - open - 1);
        in_records &= !memchr(text, ']', (size_t)(open - text));
        writer_bytes(rest, text, (size_t)(open - text));
        if (in_records && !memchr(open, '\\', size + 1)) {
            writer_add(rest, "%d", metadata->set_aside.count);
            list_push(metadata->cx, &metadata->set_aside, (Bytes){.at = open + 1, .size = size});
            cut = (Cut){.position = rest->length, .removed = (size_t)(close + 1 - start) - rest->length};
        } else {
            writer_bytes(rest, open, size + 2);
            in_records |= size + 2 == strlen(key) && memcmp(open, key, size + 2) == 0;
        }
    }
    writer_bytes(rest, text, (size_t)(end - text));
    return cut;
}

static const json_t *load_json(Metadata *metadata, const Source *source, size_t offset)
{
    Context *cx = metadata->cx;
    Writer rest = {.cx = cx};
    Cut cut = set_records_aside(metadata, source->text + offset, source->text + source->size, &rest);
    json_error_t error;
    void **json = json_read(cx, writer_text(&rest), rest.length, 0, &error);
    if (*json)
        return *json;
    size_t position = error.position > 0 ? (size_t)error.position : 0;
    position += position >= cut.position ? cut.removed : 0;
    position = position < source->size - offset ? offset + position : source->size;
    fail_at(cx, (Origin){.source = source, .offset = position}, INGOT_ERROR_MODEL,
            "the metadata is not JSON: %s", error.text);
}

static const json_t *node_at(const Metadata *metadata, const json_t *number)
{
    const json_t *node = json_array_get(metadata->nodes, (size_t)json_integer_value(number));
    if (!json_is_integer(number) || !json_is_object(node))
        fail(metadata->cx, "the metadata refers to a node that it does not have");
    return node;
}

Metadata *metadata_read(Context *cx, const Source *source, size_t offset)
{
    Metadata *metadata = NEW(cx, Metadata);
    metadata->cx = cx;
    if (!offset)
        return metadata;
    cx->origin = (Origin){.source = source, .offset = offset};
    const json_t *json = load_json(metadata, source, offset);
    metadata->nodes = json_object_get(json, "nodes");
    metadata->records = json_object_get(json, "b64ndarrays");

    const json_t *root = node_at(metadata, json_object_get(json, "root"));
    const json_t *keys = json_object_get(root, "keys");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const char *key = json_string_value(json_array_get(keys, i));
        const json_t *table = node_at(metadata, json_array_get(json_object_get(root, "data"), i));
        if (!key)
            fail(cx, "a key of the metadata is not a string");
        map_put_text(cx, &metadata->tables, key, json_object_get(table, "data"));
    }
    return metadata;
}

/* NULL or 0 if there is none. */
static const json_t *entry_number(const Metadata *metadata, MetaReference reference)
{
    return json_array_get(map_get_text(&metadata->tables, reference.key), (size_t)reference.position);
}

bool metadata_holds(const Metadata *metadata, MetaReference reference)
{
    return json_integer_value(entry_number(metadata, reference)) != 0;
}

static const json_t *entry(const Metadata *metadata, MetaReference reference)
{
    if (!metadata_holds(metadata, reference))
        fail(metadata->cx, "meta[%s][%d] is not in the metadata section; print the module with astext()",
             reference.key, reference.position);
    return node_at(metadata, entry_number(metadata, reference));
}

static const char *text_field(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static const char *attribute_field(const json_t *node, const char *name)
{
    return text_field(json_object_get(node, "attrs"), name);
}

/* TVM writes numbers inside strings. JSON's own reading of them does not depend on the locale. */
static Attr plain_value(Metadata *metadata, const char *text)
{
    void **json = json_read(metadata->cx, text, strlen(text), JSON_DECODE_ANY, NULL);
    const json_t *number = *json;
    Attr value = json_is_integer(number)   ? attr_of_int(NULL, json_integer_value(number))
                 : json_is_real(number)    ? attr_of_float(NULL, json_real_value(number))
                 : json_is_boolean(number) ? attr_of_int(NULL, json_is_true(number))
                                           : attr_of_text(NULL, text);
    context_release(json);
    return value;
}

/* The element of the array whose position the text spells. */
static const json_t *element_named(Metadata *metadata, const json_t *array, const char *text)
{
    Attr position = plain_value(metadata, text);
    const json_t *element =
        position.kind == ATTR_INT ? json_array_get(array, (size_t)position.integer) : NULL;
    if (!element)
        fail(metadata->cx, "the metadata refers to entry \"%s\", which it does not have", text);
    return element;
}

static Bytes record_text(const Metadata *metadata, const json_t *record)
{
    if (json_is_string(record))
        return (Bytes){.at = json_string_value(record), .size = json_string_length(record)};
    json_int_t position = json_integer_value(record);
    if (!json_is_integer(record) || position < 0 || position >= metadata->set_aside.count)
        fail(metadata->cx, "this constant's data in the metadata is not a string");
    return metadata->set_aside.at[position];
}

const Tensor *metadata_constant(Metadata *metadata, MetaReference reference)
{
    Context *cx = metadata->cx;
    const json_t *node = entry(metadata, reference);
    const json_t *record = element_named(metadata, metadata->records, attribute_field(node, "data"));
    const Tensor *tensor = map_get(&metadata->constants, record);
    if (tensor)
        return tensor;
    Bytes bytes;
    if (!base64_decode(cx, record_text(metadata, record), &bytes))
        fail(cx, "this constant's data in the metadata is not base64");
    tensor = record_read(cx, &bytes);
    map_put(cx, &metadata->constants, record, tensor);
    return tensor;
}

/* budget is how many more nodes the value may hold: they can be shared, and form cycles. */
static Attr object_value(Metadata *metadata, const json_t *node, int depth, int *budget)
{
    const char *type = text_field(node, "type_key");
    if (depth > VALUE_DEPTH_LIMIT || --*budget < 0)
        fail(metadata->cx, "a value in the metadata is too large or too deeply nested");
    if (strcmp(type, "IntImm") == 0 || strcmp(type, "FloatImm") == 0)
        return plain_value(metadata, attribute_field(node, "value"));
    if (strncmp(type, "runtime.Box", strlen("runtime.Box")) == 0)
        return plain_value(metadata, text_field(node, "repr_str"));
    if (strcmp(type, "runtime.String") == 0)
        return attr_of_text(NULL, text_field(node, "repr_str"));
    if (strcmp(type, "Array") != 0)
        return (Attr){.kind = ATTR_NONE};

    const json_t *data = json_object_get(node, "data");
    Attrs items = {0};
    for (size_t i = 0; i < json_array_size(data); i++)
        list_push(metadata->cx, &items,
                  object_value(metadata, node_at(metadata, json_array_get(data, i)), depth + 1, budget));
    return attr_of_list(metadata->cx, NULL, items.at, items.count);
}

static Attr node_value(Metadata *metadata, const json_t *node)
{
    int budget = VALUE_SIZE_LIMIT;
    return object_value(metadata, node, 0, &budget);
}

Attr metadata_value(Metadata *metadata, MetaReference reference)
{
    return node_value(metadata, entry(metadata, reference));
}

static bool holds_reference(const AttributeObject *object, const char *field)
{
    for (int i = 0; object->references[i]; i++)
        if (strcmp(object->references[i], field) == 0)
            return true;
    return false;
}

Attrs metadata_attributes(Metadata *metadata, MetaReference reference)
{
    const AttributeObject *object = attribute_objects;
    while (strcmp(object->key, reference.key) != 0)
        if (++object == attribute_objects + COUNT_OF(attribute_objects))
            fail(metadata->cx, "cannot read %s from the metadata; write the attributes as key=value",
                 reference.key);

    json_t *fields = json_object_get(entry(metadata, reference), "attrs");
    Attrs attrs = {0};
    for (void *field = json_object_iter(fields); field; field = json_object_iter_next(fields, field)) {
        const char *name = json_object_iter_key(field);
        const char *text = text_field(fields, name);
        Attr attr = holds_reference(object, name)
                        ? node_value(metadata, element_named(metadata, metadata->nodes, text))
                        : plain_value(metadata, text);
        attr.name = name;
        list_push(metadata->cx, &attrs, attr);
    }
    return attrs;
}

const char *metadata_size_name(Metadata *metadata, MetaReference reference)
{
    Context *cx = metadata->cx;
    const char *numbered = arena_format(cx, "%s_%d", reference.key, reference.position);
    if (!metadata_holds(metadata, reference))
        return numbered;
    const json_t *node = entry(metadata, reference);
    Attr name = node_value(metadata, element_named(metadata, metadata->nodes, attribute_field(node, "name")));
    if (name.kind != ATTR_TEXT || !name.text[0])
        return numbered;
    if (!map_get_text(&metadata->size_names, name.text))
        map_put_text(cx, &metadata->size_names, name.text, node);
    return map_get_text(&metadata->size_names, name.text) == node ? name.text : numbered;
}
