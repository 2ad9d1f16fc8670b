/* The leaves of Relay text. Whatever could be misread is quoted. */
#include "ir/print/spelling.h"

#include "ir/record.h"
#include "ir/support/base64.h"
#include "ir/text.h"

#include <math.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"

enum { PLAIN_NAME_LIMIT = 200 };

/* The length of the printable UTF-8 character that the text starts with, or 0. */
static size_t printable_length(const unsigned char *text)
{
    if (text[0] < 0xC2 || text[0] > 0xF4)
        return text[0] >= ' ' && text[0] <= '~';
    size_t length = text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : 4;
    uint32_t code = text[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    static const uint32_t least[] = {[2] = 0xA0, [3] = 0x800, [4] = 0x10000};
    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= least[length] && code <= 0x10FFFF && !is_surrogate ? length : 0;
}

const char *spell_string(Context *cx, const char *text)
{
    Writer w = {.cx = cx};
    writer_add(&w, "\"");
    while (*text) {
        size_t length = printable_length((const unsigned char *)text);
        if (*text == '"' || *text == '\\')
            writer_add(&w, "\\%c", *text);
        else if (length == 0 || (text[0] == '*' && text[1] == '/'))
            writer_add(&w, "\\x%02X", (unsigned char)*text);
        else
            writer_bytes(&w, text, length);
        text += length ? length : 1;
    }
    writer_add(&w, "\"");
    return writer_text(&w);
}

static bool is_plain(const char *name, const char *allowed)
{
    size_t length = strlen(name);
    return length <= PLAIN_NAME_LIMIT && strspn(name, LETTERS) > 0 && strspn(name, allowed) == length;
}

const char *spell_variable(Context *cx, const char *name)
{
    return arena_format(cx, "%%%s", is_plain(name, LETTERS DIGITS "./") ? name : spell_string(cx, name));
}

const char *spell_size_name(Context *cx, const char *name)
{
    static const char *const reserved[] = {"True", "False", "None", "nullptr", "meta", "inff", "nanf"};
    bool needs_quotes = !is_plain(name, LETTERS DIGITS);
    for (int i = 0; i < COUNT_OF(reserved) && !needs_quotes; i++) {
        size_t length = strlen(reserved[i]);
        needs_quotes =
            strncmp(name, reserved[i], length) == 0 && !name[length + strspn(name + length, DIGITS)];
    }
    return needs_quotes ? arena_format(cx, "?%s", spell_string(cx, name)) : name;
}

/* NULL for a type that TVM has no literal for, and for NaN, whose bits a literal would lose. */
static const char *spell_literal(Context *cx, DType dtype, Value value)
{
    switch (dtype) {
    case DTYPE_BOOL:
        return value.integer ? "True" : "False";
    case DTYPE_INT16:
    case DTYPE_INT32:
    case DTYPE_INT64:
        return arena_format(cx, "%" PRId64 "%s", value.integer,
                            dtype == DTYPE_INT32 ? "" : dtypes[dtype].suffix);
    case DTYPE_FLOAT16:
    case DTYPE_FLOAT32:
    case DTYPE_FLOAT64:
        if (isnan(value.real))
            return NULL;
        return arena_format(cx, "%s%s", float_text(cx, value.real, dtype),
                            dtype == DTYPE_FLOAT32 ? "f" : dtypes[dtype].suffix);
    default:
        return NULL;
    }
}

const char *spell_constant(Context *cx, Constants *constants, const Tensor *tensor)
{
    const char *spelling = map_get(&constants->spellings, tensor);
    if (!spelling && tensor->rank == 0 && tensor->data)
        spelling = spell_literal(cx, tensor->dtype, value_load(tensor->dtype, tensor->data, 0));
    if (spelling)
        return spelling;
    const Type *type = type_tensor(cx, tensor->dtype, shape_of_tensor(cx, tensor));
    spelling = arena_format(cx, "meta[relay.Constant][%d] /* ty=%s */", constants->tensors.count,
                            type_text(cx, type, NULL));
    list_push(cx, &constants->tensors, tensor);
    map_put(cx, &constants->spellings, tensor, spelling);
    return spelling;
}

/* A constant with no data is the null node. Returns how many have data. */
static int write_table(Writer *w, const Constants *constants)
{
    enum { FIRST_CONSTANT_NODE = 3 };
    int count = 0;
    writer_add(w, "    {\"type_key\": \"Array\", \"data\": [");
    for (int i = 0; i < constants->tensors.count; i++)
        writer_add(w, "%s%d", i ? ", " : "",
                   constants->tensors.at[i]->data ? FIRST_CONSTANT_NODE + count++ : 0);
    writer_line(w, "]},");
    return count;
}

void write_metadata(Writer *w, const Constants *constants)
{
    bool has_data = false;
    for (int i = 0; i < constants->tensors.count; i++)
        has_data |= constants->tensors.at[i]->data != NULL;
    if (!has_data)
        return;

    writer_line(w, "\n#[metadata]\n{\n  \"root\": 1,\n  \"nodes\": [\n    {\"type_key\": \"\"},");
    writer_line(w, "    {\"type_key\": \"Map\", \"keys\": [\"relay.Constant\"], \"data\": [2]},");
    int count = write_table(w, constants);
    for (int i = 0; i < count; i++)
        writer_line(w, "    {\"type_key\": \"relay.Constant\", \"attrs\": {\"data\": \"%d\"}}%s", i,
                    i + 1 < count ? "," : "");
    writer_line(w, "  ],\n  \"b64ndarrays\": [");
    for (int i = 0; i < constants->tensors.count; i++) {
        if (!constants->tensors.at[i]->data)
            continue;
        writer_add(w, "    \"");
        base64_encode(w, record_write(w->cx, constants->tensors.at[i]));
        writer_line(w, "\"%s", --count ? "," : "");
    }
    writer_line(w, "  ]\n}");
}
