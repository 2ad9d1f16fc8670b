/* Common subexpressions. Each node is spelled as a string of bytes, and equal strings are equal nodes. */
#include "ir/passes/build.h"
#include "ir/passes/common.h"
#include "ir/rewrite.h"
#include "ir/support/writer.h"

#include <string.h>

/* Larger constants are equal only if they lie at one address, so that weights are never read. */
enum { COMPARED_BYTES = 512 };

typedef struct Spellings {
    Writer key;
    Map nodes; /* by spelling */
} Spellings;

static void spell_word(Writer *w, uint64_t word)
{
    writer_bytes(w, &word, sizeof word);
}

static void spell_attr(Writer *w, const Attr *attr)
{
    if (attr->name)
        writer_bytes(w, attr->name, strlen(attr->name) + 1);
    spell_word(w, attr->kind);
    if (attr->kind == ATTR_TEXT) {
        writer_bytes(w, attr->text, strlen(attr->text) + 1);
    } else if (attr->kind == ATTR_LIST) {
        spell_word(w, (uint64_t)attr->count);
        for (int i = 0; i < attr->count; i++)
            spell_attr(w, &attr->items[i]);
    } else if (attr->kind != ATTR_NONE) {
        spell_word(w, attr->kind == ATTR_SCALAR ? (uintptr_t)attr->scalar : (uint64_t)attr->integer);
    }
}

static void spell_tensor(Writer *w, const Tensor *tensor)
{
    spell_word(w, tensor->dtype);
    spell_word(w, (uint64_t)tensor->rank);
    writer_bytes(w, tensor->shape, (size_t)tensor->rank * sizeof tensor->shape[0]);
    if (tensor_bytes(tensor) <= COMPARED_BYTES)
        writer_bytes(w, tensor->data, tensor_bytes(tensor));
    else
        spell_word(w, (uintptr_t)tensor->data);
}

static bool can_be_shared(const Node *node)
{
    if (node->kind == NODE_CONSTANT)
        return node->constant->data != NULL;
    return node->kind == NODE_TUPLE || node->kind == NODE_FIELD ||
           (node_has_definition(node) && !node->introduced.count);
}

static Node *find_equal(Builder *b, Node *node, void *state)
{
    Spellings *seen = state;
    if (!can_be_shared(node))
        return NULL;
    Writer *key = &seen->key;
    key->length = 0;
    spell_word(key, (uintptr_t)b->block);
    spell_word(key, node->kind);
    spell_word(key, node->kind == NODE_CALL ? (uintptr_t)node->op : (uint64_t)node->field);
    spell_word(key, (uint64_t)node->inputs.count);
    for (int i = 0; i < node->inputs.count; i++)
        spell_word(key, (uintptr_t)node->inputs.at[i]);
    for (int i = 0; i < node->attrs.count; i++)
        spell_attr(key, &node->attrs.at[i]);
    if (node->kind == NODE_CONSTANT)
        spell_tensor(key, node->constant);

    Node *earlier = map_get_bytes(&seen->nodes, key->text, key->length);
    if (!earlier)
        map_put_bytes(b->cx, &seen->nodes, arena_copy(b->cx, key->text, key->length), key->length, node);
    return earlier;
}

void block_merge_equal(Context *cx, Block *block)
{
    Spellings seen = {.key = {.cx = cx}};
    block_rewrite(cx, block, find_equal, &seen);
}
