/* Every reader on whole files, on each of their prefixes, and with each byte changed. */
#include "frontend/tensors/formats.h"
#include "frontend/tensors/record.h"
#include "ir/support/writer.h"

#include <criterion/criterion.h>
#include <string.h>

static const Tensor sample = {
    .dtype = DTYPE_INT16, .rank = 2, .shape = {2, 3}, .data = (int16_t[]){1, 2, 3, 4, 5, -6}};

typedef struct Attempt {
    Bytes bytes;
    NamedTensors tensors;
} Attempt;

static void read_and_touch(Context *cx, void *argument)
{
    Attempt *attempt = argument;
    attempt->tensors = tensors_read(cx, attempt->bytes);
    for (int i = 0; i < attempt->tensors.count; i++)
        arena_copy(cx, attempt->tensors.at[i].tensor->data, tensor_bytes(attempt->tensors.at[i].tensor));
}

/* flip is applied to the byte at the position, if that lies within the size. */
static bool is_readable(Bytes file, size_t size, size_t position, char flip)
{
    char *bytes = malloc(size + !size);
    memcpy(bytes, file.at, size);
    if (position < size)
        bytes[position] ^= flip;
    Context *cx = context_create();
    bool was_read = context_try(cx, read_and_touch, &(Attempt){.bytes = {bytes, size}});
    cr_assert(was_read || cx->error.status == INGOT_ERROR_MODEL, "%s", cx->error.message);
    context_destroy(cx);
    free(bytes);
    return was_read;
}

static void expect_robust(Context *cx, Bytes file)
{
    Attempt whole = {.bytes = file};
    cr_assert(context_try(cx, read_and_touch, &whole), "%s", cx->error.message);
    const Tensor *tensor = whole.tensors.at[0].tensor;
    cr_expect(tensor->dtype == DTYPE_INT16 && tensor->rank == 2 && tensor->shape[1] == 3);
    cr_expect_arr_eq(tensor->data, sample.data, tensor_bytes(&sample));
    for (size_t i = 0; i < file.size; i++) {
        cr_expect_not(is_readable(file, i, SIZE_MAX, 0), "the first %zu bytes passed for a file", i);
        for (const char *flip = "\x01\x10\x80\xff"; *flip; flip++)
            is_readable(file, file.size, i, *flip);
    }
    context_destroy(cx);
}

static void add_word(Writer *w, uint64_t word)
{
    writer_bytes(w, &word, sizeof word);
}

Test(damage, npy)
{
    Context *cx = context_create();
    expect_robust(cx, npy_write(cx, &sample));
}

Test(damage, npz)
{
    Context *cx = context_create();
    expect_robust(cx, npz_write(cx, (NamedTensors){(NamedTensor[]){{"w", &sample}}, 1}));
}

Test(damage, params)
{
    Writer w = {.cx = context_create()};
    add_word(&w, 0xF7E58D4F05049CB7);
    add_word(&w, 0);
    add_word(&w, 1);
    add_word(&w, strlen("w"));
    writer_bytes(&w, "w", 1);
    add_word(&w, 1);
    Bytes record = record_write(w.cx, &sample);
    writer_bytes(&w, record.at, record.size);
    expect_robust(w.cx, (Bytes){w.text, w.length});
}

Test(damage, safetensors)
{
    const char *header = "{\"w\": {\"dtype\": \"I16\", \"shape\": [2, 3], \"data_offsets\": [0, 12]}}";
    Writer w = {.cx = context_create()};
    add_word(&w, strlen(header));
    writer_bytes(&w, header, strlen(header));
    writer_bytes(&w, sample.data, tensor_bytes(&sample));
    expect_robust(w.cx, (Bytes){w.text, w.length});
}

Test(npz, makes_repeated_names_distinct)
{
    Context *cx = context_create();
    NamedTensor given[] = {{"y", &sample}, {"y_1", &sample}, {"y", &sample}, {"a/b", &sample}};
    const char *expected[] = {"y", "y_1", "y_2", "a/b"};
    NamedTensors tensors = npz_read(cx, npz_write(cx, (NamedTensors){given, COUNT_OF(given)}));
    cr_assert_eq(tensors.count, COUNT_OF(expected));
    for (int i = 0; i < tensors.count; i++)
        cr_expect_str_eq(tensors.at[i].name, expected[i]);
    cr_expect_eq(npz_read(cx, npz_write(cx, (NamedTensors){0})).count, 0);
    context_destroy(cx);
}
