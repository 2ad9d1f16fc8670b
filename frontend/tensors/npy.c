/* NumPy's .npy format: a header that is a Python dictionary, and then the elements. */
#include "frontend/tensors/bytes.h"
#include "frontend/tensors/formats.h"
#include "ir/support/writer.h"

#include <string.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, NEWEST_VERSION = 3, HEADER_ALIGNMENT = 64 };

typedef struct Header {
    Context *cx;
    const char *at;
    const char *descr;
    bool is_fortran, has_shape;
    int rank;
    int64_t shape[RANK_LIMIT];
} Header;

static const char *type_name(Context *cx, DType dtype)
{
    const DTypeInfo *info = &dtypes[dtype];
    int kind = info->is_float ? 'f' : info->is_signed ? 'i' : 'u';
    if (dtype == DTYPE_BOOL || dtype == DTYPE_BFLOAT16)
        kind = dtype == DTYPE_BOOL ? 'b' : 'V';
    return arena_format(cx, "%c%d", kind, info->size);
}

static bool accept(Header *header, const char *token)
{
    header->at += strspn(header->at, " \t\r\n");
    if (strncmp(header->at, token, strlen(token)) != 0)
        return false;
    header->at += strlen(token);
    return true;
}

static void expect(Header *header, const char *token)
{
    if (!accept(header, token))
        fail(header->cx, "malformed .npy header: expected %s", token);
}

static const char *parse_string(Header *header)
{
    if (accept(header, "["))
        fail(header->cx, "structured arrays are not supported");
    if (!accept(header, "\""))
        expect(header, "'");
    const char *end = strchr(header->at, header->at[-1]);
    if (!end)
        fail(header->cx, "malformed .npy header: a string does not end");
    const char *text = arena_text(header->cx, header->at, (size_t)(end - header->at));
    header->at = end + 1;
    return text;
}

static int64_t parse_size(Header *header)
{
    if (*header->at < '0' || *header->at > '9')
        fail(header->cx, "malformed .npy header: expected a size");
    int64_t size = 0;
    for (; *header->at >= '0' && *header->at <= '9'; header->at++) {
        size = 10 * size + (*header->at - '0');
        if (size > ELEMENT_LIMIT)
            fail(header->cx, "a size is past the limit of %" PRId64, ELEMENT_LIMIT);
    }
    accept(header, "L"); /* from Python 2 */
    return size;
}

static void parse_shape(Header *header)
{
    expect(header, "(");
    for (header->rank = 0; !accept(header, ")"); accept(header, ",")) {
        if (header->rank == RANK_LIMIT)
            fail(header->cx, "the rank is past the limit of %d", RANK_LIMIT);
        header->shape[header->rank++] = parse_size(header);
    }
    header->has_shape = true;
}

static void parse_header(Header *header)
{
    expect(header, "{");
    for (; !accept(header, "}"); accept(header, ",")) {
        const char *key = parse_string(header);
        expect(header, ":");
        if (strcmp(key, "descr") == 0) {
            header->descr = parse_string(header);
        } else if (strcmp(key, "shape") == 0) {
            parse_shape(header);
        } else if (strcmp(key, "fortran_order") == 0) {
            header->is_fortran = accept(header, "True");
            if (!header->is_fortran)
                expect(header, "False");
        } else {
            fail(header->cx, "malformed .npy header: unknown key '%s'", key);
        }
    }
    if (!header->descr || !header->has_shape)
        fail(header->cx, "malformed .npy header: it lacks a type or a shape");
}

static DType described_type(Context *cx, const char *descr)
{
    const char *name = descr + strspn(descr, "<>|=");
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (strcmp(name, type_name(cx, dtype)) == 0)
            return dtype;
    fail(cx, "unsupported element type '%s'", descr);
}

static void swap_bytes(Context *cx, Tensor *tensor)
{
    size_t last = (size_t)dtypes[tensor->dtype].size - 1;
    size_t size = tensor_bytes(tensor);
    const char *from = tensor->data;
    char *to = tensor->data = arena_allocate(cx, size, 1);
    for (size_t i = 0; i < size; i++)
        to[i] = from[i ^ last];
}

static void make_row_major(Context *cx, Tensor *tensor)
{
    int64_t strides[RANK_LIMIT];
    for (int axis = 0; axis < tensor->rank; axis++)
        strides[axis] = axis ? strides[axis - 1] * tensor->shape[axis - 1] : 1;
    tensor->data = elements_gather(cx, tensor, strides);
}

bool is_npy(Bytes bytes)
{
    return bytes_start_with(bytes, magic, MAGIC_SIZE);
}

const Tensor *npy_read(Context *cx, Bytes bytes)
{
    if (!is_npy(bytes))
        fail(cx, "this is not a .npy file");
    take_bytes(cx, &bytes, MAGIC_SIZE, "the header");
    int version = (uint8_t)take_number(cx, &bytes, 2, "the header");
    if (version < 1 || version > NEWEST_VERSION)
        fail(cx, "unknown .npy version %d", version);
    uint64_t length = take_number(cx, &bytes, version == 1 ? 2 : 4, "the header");
    Bytes text = take_bytes(cx, &bytes, length, "the header");
    Header header = {.cx = cx, .at = arena_text(cx, text.at, text.size)};
    parse_header(&header);

    Tensor *tensor = tensor_describe(cx, described_type(cx, header.descr), header.rank, header.shape);
    take_elements(cx, &bytes, tensor);
    if (header.descr[0] == '>')
        swap_bytes(cx, tensor);
    if (header.is_fortran && tensor_count(tensor) > 0)
        make_row_major(cx, tensor);
    return tensor;
}

Bytes npy_write(Context *cx, const Tensor *tensor)
{
    Writer header = {.cx = cx};
    writer_add(&header, "{'descr': '<%s', 'fortran_order': False, 'shape': (", type_name(cx, tensor->dtype));
    for (int axis = 0; axis < tensor->rank; axis++)
        writer_add(&header, "%" PRId64 ", ", tensor->shape[axis]);
    writer_add(&header, ")}");
    uint16_t fields[] = {1, 0}; /* the version, and the header's length */
    size_t used = MAGIC_SIZE + sizeof fields + header.length + 1;
    writer_line(&header, "%*s", (int)(-used % HEADER_ALIGNMENT), "");
    fields[1] = (uint16_t)header.length;

    Writer file = {.cx = cx};
    writer_bytes(&file, magic, MAGIC_SIZE);
    writer_bytes(&file, fields, sizeof fields);
    writer_bytes(&file, header.text, header.length);
    writer_bytes(&file, tensor->data, tensor_bytes(tensor));
    return (Bytes){file.text, file.length};
}
