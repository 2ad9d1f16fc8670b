/* The readers, as libFuzzer targets. */
#include "tests/fuzz/readers.h"

#include "driver/guard.h"
#include "frontend/tensors/formats.h"

#include <stdio.h>
#include <stdlib.h>

static bool succeeded(ingot_status status, const ingot_error *error)
{
    if (status != INGOT_OK && (status != INGOT_ERROR_MODEL || !error->message[0])) {
        fprintf(stderr, "status %d: %s\n", status, error->message);
        abort();
    }
    return status == INGOT_OK;
}

static void show(const ingot_module *module, ingot_stage stage)
{
    char *text;
    ingot_error error;
    if (succeeded(ingot_show(module, NULL, stage, INGOT_FORMAT_TEXT, &text, &error), &error))
        free(text);
}

static void compile(ingot_module *module)
{
    show(module, INGOT_STAGE_PARSED);
    show(module, INGOT_STAGE_C);
    ingot_module_destroy(module);
}

static void read_relay(Context *cx, void *argument)
{
    const Bytes *bytes = argument;
    ingot_module *module;
    if (ingot_parse_relay(arena_text(cx, bytes->at, bytes->size), NULL, &module, &cx->error))
        fail_again(cx);
    compile(module);
}

void fuzz_relay(Bytes bytes)
{
    ingot_error error;
    succeeded(guard_briefly(read_relay, &bytes, &error), &error);
}

void fuzz_onnx(Bytes bytes)
{
    ingot_module *module;
    ingot_error error;
    if (succeeded(ingot_parse_onnx(bytes.at, bytes.size, NULL, &module, &error), &error))
        compile(module);
}

static void read_tensors(Context *cx, void *bytes)
{
    NamedTensors tensors = tensors_read(cx, *(const Bytes *)bytes);
    for (int i = 0; i < tensors.count; i++)
        arena_copy(cx, tensors.at[i].tensor->data, tensor_bytes(tensors.at[i].tensor));
}

void fuzz_tensors(Bytes bytes)
{
    ingot_error error;
    succeeded(guard_briefly(read_tensors, &bytes, &error), &error);
}
