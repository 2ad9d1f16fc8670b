/* Reads a kernel's parameters off its fused function. */
#include "fuse/signature.h"

static void add_sizes(Context *cx, Signature *signature, Map *seen, NodeList nodes)
{
    for (int i = 0; i < nodes.count; i++) {
        const Variables *variables = node_variables(cx, nodes.at[i]);
        for (int k = 0; k < variables->count; k++)
            if (!map_get(seen, variables->at[k])) {
                map_put(cx, seen, variables->at[k], variables->at[k]);
                list_push(cx, &signature->sizes, variables->at[k]->alone);
            }
    }
}

Signature signature_of(Context *cx, const Block *function)
{
    Signature signature = {.outputs = type_tensors(cx, function->result->type)};
    for (int i = 0; i < function->parameters.count; i++) {
        TypeList tensors = type_tensors(cx, function->parameters.at[i]->type);
        for (int k = 0; k < tensors.count; k++)
            list_push(cx, &signature.inputs, tensors.at[k]);
    }
    Map seen = {0};
    add_sizes(cx, &signature, &seen, function->parameters);
    add_sizes(cx, &signature, &seen, function->nodes);
    return signature;
}

int signature_count(const Signature *signature)
{
    return signature->inputs.count + signature->outputs.count + signature->sizes.count;
}
