/* protobuf-c copies every bytes field that it unpacks, which for a model means all its weights, once for each
 * level of nesting. So a message is first cut into its fields: those of type bytes are noted where they lie,
 * those that the schema does not list are dropped, and protobuf-c gets the rest. */
#include "frontend/onnx/wire.h"

#include "ir/support/writer.h"

#include <string.h>

enum { VARINT_BITS = 7, VARINT_MORE = 0x80, WIRE_TYPE_BITS = 3 };

typedef struct Cursor {
    Context *cx;
    const ProtobufCMessageDescriptor *descriptor;
    uint8_t *at, *end;
} Cursor;

typedef struct Field {
    const ProtobufCFieldDescriptor *descriptor; /* NULL if the schema does not list it */
    bool stays;                                 /* in the file */
    WireBytes whole, payload;
} Field;

static _Noreturn void fail_damaged(const Cursor *cursor)
{
    fail(cursor->cx, "not an ONNX model, or a truncated or damaged one: cannot read a %s message",
         cursor->descriptor->short_name);
}

static WireBytes take_bytes(Cursor *cursor, uint64_t count)
{
    if (count > (uint64_t)(cursor->end - cursor->at))
        fail_damaged(cursor);
    cursor->at += count;
    return (WireBytes){.len = count, .data = cursor->at - count};
}

static uint64_t take_varint(Cursor *cursor)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += VARINT_BITS) {
        uint8_t byte = *take_bytes(cursor, 1).data;
        value |= (uint64_t)(byte & (VARINT_MORE - 1)) << shift;
        if (byte < VARINT_MORE)
            return value;
    }
    fail_damaged(cursor);
}

static Field take_field(Cursor *cursor)
{
    Field field = {.whole.data = cursor->at};
    uint64_t key = take_varint(cursor);
    if (key > UINT32_MAX)
        fail_damaged(cursor);
    field.descriptor =
        protobuf_c_message_descriptor_get_field(cursor->descriptor, (unsigned)key >> WIRE_TYPE_BITS);
    switch (key & ((1 << WIRE_TYPE_BITS) - 1)) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        take_varint(cursor);
        break;
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        take_bytes(cursor, sizeof(uint32_t));
        break;
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        take_bytes(cursor, sizeof(uint64_t));
        break;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        field.payload = take_bytes(cursor, take_varint(cursor));
        field.stays = field.descriptor && field.descriptor->type == PROTOBUF_C_TYPE_BYTES;
        break;
    default:
        fail_damaged(cursor);
    }
    field.whole.len = (size_t)(cursor->at - field.whole.data);
    return field;
}

static void *allocate(void *cx, size_t size)
{
    return arena_allocate(cx, 1, size);
}

static void leave_to_arena(void *cx, void *memory)
{
    (void)cx;
    (void)memory;
}

static void attach(Context *cx, char *message, const Field *field)
{
    void *member = message + field->descriptor->offset;
    void *quantifier = message + field->descriptor->quantifier_offset;
    if (field->descriptor->label != PROTOBUF_C_LABEL_REPEATED) {
        *(WireBytes *)member = field->payload;
        *(protobuf_c_boolean *)quantifier = true;
        return;
    }
    WireBytes **items = member;
    size_t *count = quantifier;
    bool is_full = (*count & (*count - 1)) == 0; /* the capacity is a power of two */
    if (is_full) {
        WireBytes *grown = NEW_ARRAY(cx, WireBytes, *count ? 2 * *count : 1);
        *items = *count ? memcpy(grown, *items, *count * sizeof(WireBytes)) : grown;
    }
    (*items)[(*count)++] = field->payload;
}

void *wire_unpack(Context *cx, const ProtobufCMessageDescriptor *descriptor, WireBytes bytes)
{
    const Cursor start = {cx, descriptor, bytes.data, bytes.len ? bytes.data + bytes.len : bytes.data};
    size_t size = 0;
    for (Cursor cursor = start; cursor.at < cursor.end;) {
        Field field = take_field(&cursor);
        size += field.descriptor && !field.stays ? field.whole.len : 0;
    }
    uint8_t *rest = arena_allocate(cx, 1, size);
    uint8_t *next = rest;
    for (Cursor cursor = start; cursor.at < cursor.end;) {
        Field field = take_field(&cursor);
        if (field.descriptor && !field.stays)
            next = mempcpy(next, field.whole.data, field.whole.len);
    }

    ProtobufCAllocator allocator = {allocate, leave_to_arena, cx};
    ProtobufCMessage *message = protobuf_c_message_unpack(descriptor, &allocator, size, rest);
    if (!message)
        fail_damaged(&start);
    for (Cursor cursor = start; cursor.at < cursor.end;) {
        Field field = take_field(&cursor);
        if (field.stays)
            attach(cx, (char *)message, &field);
    }
    return message;
}

const char *wire_text(Context *cx, WireBytes bytes)
{
    if (!bytes.len || !memchr(bytes.data, 0, bytes.len))
        return arena_text(cx, (const char *)bytes.data, bytes.len);
    Writer w = {.cx = cx};
    for (size_t i = 0; i < bytes.len; i++) {
        if (bytes.data[i])
            writer_bytes(&w, &bytes.data[i], 1);
        else
            writer_add(&w, "\\x00");
    }
    return writer_text(&w);
}
