/* The symbolic sizes of results stay simple, so that later operators can prove them equal. */
#include "frontend/read.h"
#include "ir/text.h"
#include "tests/ops/example.h"

#include <string.h>

typedef struct Inference {
    const char *body;
    const char *shape;
} Inference;

static void check_inference(Context *cx, void *argument)
{
    const Inference *inference = argument;
    const char *text =
        arena_format(cx,
                     "def @main(%%x: Tensor[(b, n, 12), float32], %%w: Tensor[(4, 12, 3), float32], "
                     "%%table: Tensor[(1, 512, 12), float32]) { %s }",
                     inference->body);
    const Program *program = relay_read(cx, NULL, text, strlen(text), &(ReadOptions){0});
    const char *shape = shape_text(cx, program->main->result->type->shape, NULL);
    cr_expect(strcmp(shape, inference->shape) == 0, "%s has shape %s", inference->body, shape);
}

Test(sizes, stay_simple)
{
    static const Inference inferences[] = {
        {"reshape(%x, newshape=[b, n, 3, -1])", "(b, n, 3, 4)"},
        {"reshape(reshape(%x, newshape=[-1, 12]), newshape=[b, -1, 6, 2])", "(b, n, 6, 2)"},
        {"dyn.reshape(reshape(%x, newshape=[-1]), shape_of(%x, dtype=\"int32\"))", "(b, n, 12)"},
        {"strided_slice(%x, begin=[0, 0], end=[2147483647, 9223372036854775807])", "(b, n, 12)"},
        {"strided_slice(%x, begin=[-1], end=[-2147483648], strides=[-1], axes=[1])", "(b, n, 12)"},
        {"strided_slice(%x, begin=[0], end=[n], axes=[1])", "(b, n, 12)"},
        {"strided_slice(concatenate((%x, %x), axis=1), begin=[n], end=[2 * n], axes=[1])", "(b, n, 12)"},
        {"add(%x, strided_slice(%table, begin=[0], end=[n], axes=[1]))", "(b, n, 12)"},
        {"nn.pad(%x, 0, pad_width=[[0, 0], [1, 2], [0, 0]])", "(b, n + 3, 12)"},
        {"nn.conv1d(%x, %w, padding=[1], data_layout=\"NWC\")", "(b, n, 4)"},
        {"nn.max_pool1d(tile(%x, reps=[2, 1]), pool_size=[2], strides=[2], layout=\"NWC\")", "(b, n, 12)"},
        {"ingot.matmul(%x, transpose(%x, axes=[0, 2, 1]))", "(b, n, n)"},
        {"einsum((%x, %x), equation=\"bid,bjd->jbi\")", "(n, b, n)"},
        {"arange(0i64, take(shape_of(%x, dtype=\"int64\"), 1), 1i64, dtype=\"int64\")", "(n)"},
    };
    for (int i = 0; i < COUNT_OF(inferences); i++)
        check_in_context(check_inference, &inferences[i]);
}
