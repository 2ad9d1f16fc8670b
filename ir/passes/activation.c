/* Rules that recognise activations which exporters spell out. */
#include "ir/passes/match.h"
#include "ir/passes/rule.h"

#include <math.h>

enum { STEP_LIMIT = 4 };

/* Relay text prints six digits. */
static bool is_about(double number, double exact)
{
    return fabs(number - exact) <= 3e-6 * fabs(exact);
}

/* Whether the node is slope * erf(x / sqrt(2)) + slope, however its scales and its shift are arranged. */
static bool is_scaled_normal_cdf(const Node *node, const Node *x, double *slope)
{
    double shift = 0;
    *slope = 1;
    for (int steps = 0; node && steps < STEP_LIMIT && !node_is(node, "erf"); steps++) {
        double number;
        const Node *inner = match_with_number(node, "add", &number);
        if (inner) {
            shift += *slope * number;
        } else {
            inner = match_scaled(node, &number);
            *slope *= number;
        }
        node = inner;
    }
    double factor;
    return node && node_is(node, "erf") && is_about(shift, *slope) &&
           match_scaled(node->inputs.at[0], &factor) == x && is_about(factor, M_SQRT1_2);
}

/* x * (1 + erf(x / sqrt(2))) * number, with part of the number perhaps on x */
static Node *gelu_from(Builder *b, Node *x, const Node *cdf, double number)
{
    double slope;
    if (!is_scaled_normal_cdf(cdf, x, &slope)) {
        double factor;
        x = match_scaled(x, &factor);
        if (!x || !is_scaled_normal_cdf(cdf, x, &slope))
            return NULL;
        number *= factor;
    }
    return is_about(number * slope, 0.5) ? node_call(b, "ingot.gelu", NODES(x), NO_ATTRS) : NULL;
}

/* x * (1 + erf(x / sqrt(2))) / 2 = gelu(x) */
static Node *recognise_gelu(Builder *b, Node *node)
{
    double number;
    Node *product = match_scaled(node, &number);
    if (!product) {
        product = node;
        number = 1;
    }
    if (!node_is(product, "multiply") || node->type->dtype != DTYPE_FLOAT32)
        return NULL;
    Node *gelu = gelu_from(b, product->inputs.at[0], product->inputs.at[1], number);
    return gelu ? gelu : gelu_from(b, product->inputs.at[1], product->inputs.at[0], number);
}

const Rule activation_rules[] = {
    {.name = "recognise-gelu", .root = "multiply", .apply = recognise_gelu},
    {.name = "recognise-gelu", .root = "divide", .apply = recognise_gelu},
    {0},
};
