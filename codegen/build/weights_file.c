/* The file starts with a fingerprint of the code and the weights, which the code holds too. */
#include "codegen/build/weights_file.h"

#include "codegen/build/weights.h"
#include "codegen/c_text.h"
#include "ir/support/writer.h"
#include "runtime/model.h"

#include <string.h>

_Static_assert(sizeof(ModelWeightsHeader) % MODEL_ALIGNMENT == 0,
               "the weights behind the header are aligned");

static const char *describe_file(Context *cx, ModelWeightsHeader header, const char *file_name)
{
    const char *message = arena_format(
        cx, "%s must lie beside the model's code, but is missing or comes from another compilation",
        file_name);
    Writer w = {.cx = cx};
    writer_open(&w, "static const ModelWeightsFile ingot__weights_file =");
    writer_line(&w, "{\"%s\", %#" PRIx64 "ULL, %" PRIu64 "ULL},", header.magic, header.fingerprint,
                header.size);
    writer_line(&w, "%s,\n%s,", c_string(cx, file_name), c_string(cx, message));
    writer_line(&w, "model_map_weights, model_unmap_weights,");
    writer_close_with(&w, ";");
    writer_line(&w, "#undef MODEL_WEIGHTS_FILE\n#define MODEL_WEIGHTS_FILE (&ingot__weights_file)");
    writer_line(&w, "#undef MODEL_WEIGHTS\n#define MODEL_WEIGHTS (model->weights)");
    return writer_text(&w);
}

Generated *weights_set_apart(Context *cx, const Generated *generated, const char *file_name, Output *output)
{
    ModelWeightsHeader header = {"Ingot weights", hash_bytes(generated->source, strlen(generated->source)),
                                 generated->weights_size};
    output_extend(output, sizeof header);
    weights_write(cx, generated, output, &header.fingerprint);
    if (!output_write_at(output, 0, &header, sizeof header))
        fail_on_output(output);

    Generated *bare = arena_copy(cx, generated, sizeof *generated);
    bare->weights.count = 0;
    bare->weights_size = 0;
    bare->source =
        arena_format(cx, "%.*s%s%s", (int)generated->entry_offset, generated->source,
                     describe_file(cx, header, file_name), generated->source + generated->entry_offset);
    return bare;
}
