/* Merges products of one input with different constant weights, such as the projections in front of
 * attention.
 *
 * One wide product reads the input once and is one call. The weights have to be copied for it, so only small
 * ones merge; and the pieces have to be read in place, so only products that lose no epilogue do. */
#include "ir/passes/build.h"
#include "ir/passes/common.h"
#include "ir/passes/fold.h"
#include "ir/passes/match.h"
#include "ir/passes/readers.h"
#include "ir/rewrite.h"

/* In elements, for all the weights of a merged product. */
enum { COPY_LIMIT = 1 << 16 };

/* input * weights + bias */
typedef struct Layer {
    MatrixProduct product;
    Node *bias; /* may be NULL */
    int64_t first_column, columns;
    struct Bundle *bundle;
} Layer;

typedef struct Bundle {
    const Block *block;
    LIST(Layer *) layers;
    int64_t columns, elements;
    Node *merged;
} Bundle;

typedef struct Survey {
    Context *cx;
    Readers readers;
    Map bundles; /* the latest for each input */
    Map layers;  /* by the layer's last node */
} Survey;

static bool reads_in_place(const Node *reader)
{
    return match_reshape(reader) || node_is(reader, "transpose") || node_is(reader, "ingot.attention");
}

static bool match_layer(Context *cx, const Node *node, Layer *layer)
{
    Node *bias;
    const Node *product = match_with_constant(node, "add", &bias);
    *layer = (Layer){.bias = product ? bias : NULL};
    if (!match_product(cx, product ? product : node, &layer->product) || (product && product->uses != 1))
        return false;
    const Node *weights = layer->product.right;
    if (!node_has_values(weights) || weights->constant->rank != 2 || layer->product.left_transposed)
        return false;
    layer->columns = weights->constant->shape[!layer->product.right_transposed];
    return !product || (bias->constant->rank == 1 && bias->constant->shape[0] == layer->columns);
}

static bool can_join(const Bundle *bundle, const Block *block, const Layer *layer)
{
    const Layer *first = bundle->layers.at[0];
    int inner = layer->product.right_transposed;
    return bundle->block == block && !first->bias == !layer->bias &&
           first->product.right_transposed == inner &&
           first->product.right->constant->shape[inner] == layer->product.right->constant->shape[inner] &&
           bundle->elements + tensor_count(layer->product.right->constant) <= COPY_LIMIT;
}

static void add_layer(Survey *s, const Block *block, Layer *layer)
{
    Bundle *bundle = map_get(&s->bundles, layer->product.left);
    if (!bundle || !can_join(bundle, block, layer)) {
        bundle = NEW(s->cx, Bundle);
        bundle->block = block;
        map_put(s->cx, &s->bundles, layer->product.left, bundle);
    }
    layer->bundle = bundle;
    layer->first_column = bundle->columns;
    bundle->columns += layer->columns;
    bundle->elements += tensor_count(layer->product.right->constant);
    list_push(s->cx, &bundle->layers, layer);
}

static void survey_block(Survey *s, const Block *block)
{
    for (int i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.at[i];
        for (int k = 0; k < node_count_branches(node); k++)
            survey_block(s, node->blocks[k]);
        Layer layer;
        if (match_layer(s->cx, node, &layer) && readers_all(&s->readers, node, reads_in_place)) {
            map_put(s->cx, &s->layers, node, arena_copy(s->cx, &layer, sizeof layer));
            add_layer(s, block, map_get(&s->layers, node));
        }
    }
}

/* The constants are made anew, since some stand later in the block. */
static Node *build_merged(Builder *b, const Bundle *bundle, Node *input)
{
    NodeList weights = {0};
    NodeList biases = {0};
    for (int i = 0; i < bundle->layers.count; i++) {
        const Layer *layer = bundle->layers.at[i];
        list_push(b->cx, &weights, node_constant(b, layer->product.right->constant));
        if (layer->bias)
            list_push(b->cx, &biases, node_constant(b, layer->bias->constant));
    }
    bool transposed = bundle->layers.at[0]->product.right_transposed;
    Node *all = fold_if_constant(b, node_concatenate(b, weights, !transposed));
    Node *product = node_binary(b, transposed ? "nn.dense" : "ingot.matmul", input, all);
    return biases.count ? node_binary(b, "add", product, fold_if_constant(b, node_concatenate(b, biases, 0)))
                        : product;
}

static Node *take_columns(Builder *b, Node *node, void *state)
{
    const Survey *s = state;
    const Layer *layer = map_get(&s->layers, node);
    if (!layer || layer->bundle->layers.count < 2)
        return NULL;
    /* No layer's input is replaced, since products do not count as reading in place. */
    if (!layer->bundle->merged)
        layer->bundle->merged = build_merged(b, layer->bundle, layer->product.left);
    return node_slice(b, layer->bundle->merged, node->type->shape.rank - 1,
                      index_int(b->cx, layer->first_column), index_int(b->cx, layer->columns));
}

void block_merge_products(Context *cx, Block *block)
{
    Survey s = {.cx = cx};
    readers_collect(cx, &s.readers, block);
    survey_block(&s, block);
    if (s.layers.count > 1)
        block_rewrite(cx, block, take_columns, &s);
}
