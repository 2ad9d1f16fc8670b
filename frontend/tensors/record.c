/* TVM's tensor records, and the .params file that lists them by name. */
#include "frontend/tensors/record.h"

#include "frontend/tensors/bytes.h"

#include <string.h>

static const uint64_t params_magic = 0xF7E58D4F05049CB7;

static uint64_t take_word(Context *cx, Bytes *bytes, const char *what)
{
    return take_number(cx, bytes, sizeof(uint64_t), what);
}

const Tensor *record_read(Context *cx, Bytes *bytes)
{
    RecordHeader header;
    memcpy(&header, take_bytes(cx, bytes, sizeof header, "a tensor's header").at, sizeof header);
    if (header.magic != RECORD_MAGIC)
        fail(cx, "a tensor does not start with TVM's magic number");
    DType dtype = dtype_of_code(header.type);
    if (dtype == DTYPE_COUNT)
        fail(cx, "unsupported element type: code %d, %d bits, %d lanes", header.type.code, header.type.bits,
             header.type.lanes);
    if (header.rank < 0 || header.rank > RANK_LIMIT)
        fail(cx, "a tensor has rank %d, and the limit is %d", header.rank, RANK_LIMIT);

    int64_t shape[RANK_LIMIT];
    for (int axis = 0; axis < header.rank; axis++)
        shape[axis] = (int64_t)take_word(cx, bytes, "a tensor's shape");
    Tensor *tensor = tensor_describe(cx, dtype, header.rank, shape);
    uint64_t size = take_word(cx, bytes, "a tensor's size");
    if (size != tensor_bytes(tensor))
        fail(cx, "a tensor holds %" PRIu64 " bytes, but its shape needs %zu", size, tensor_bytes(tensor));
    take_elements(cx, bytes, tensor);
    return tensor;
}

bool is_params(Bytes bytes)
{
    return bytes_start_with(bytes, &params_magic, sizeof params_magic);
}

NamedTensors params_read(Context *cx, Bytes bytes)
{
    take_bytes(cx, &bytes, 2 * sizeof params_magic, "the header");
    uint64_t count = take_word(cx, &bytes, "the number of names");
    NamedTensors tensors = {0};
    for (uint64_t i = 0; i < count; i++) {
        Bytes name = take_bytes(cx, &bytes, take_word(cx, &bytes, "a name's length"), "a name");
        list_push(cx, &tensors, (NamedTensor){.name = arena_text(cx, name.at, name.size)});
    }
    uint64_t records = take_word(cx, &bytes, "the number of tensors");
    if (records != count)
        fail(cx, "there are %" PRIu64 " names for %" PRIu64 " tensors", count, records);

    Origin origin = cx->origin;
    for (int i = 0; i < tensors.count; i++) {
        cx->origin.node = tensors.at[i].name;
        tensors.at[i].tensor = record_read(cx, &bytes);
    }
    cx->origin = origin;
    return tensors;
}
