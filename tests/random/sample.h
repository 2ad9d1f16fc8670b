/* A random program together with its data, in a form that is easy to print and to shrink. */
#ifndef TESTS_RANDOM_SAMPLE_H
#define TESTS_RANDOM_SAMPLE_H

#include "ir/interpret.h"

enum { ITEM_LIMIT = 400 };

typedef enum ItemKind { ITEM_INPUT, ITEM_WEIGHT, ITEM_STEP } ItemKind;

/* One value of the program. It always knows its elements, so any step can be replaced by an input. */
typedef struct Item {
    ItemKind kind;
    int number;
    const char *name;       /* $ and the number, which is how expressions refer to it */
    const char *expression; /* of a step */
    const Tensor *tensor;   /* NULL for a tuple */
    unsigned named_axes;    /* of an input, a bit for each axis with a named dynamic size */
    unsigned unknown_axes;  /* the same for the size ? */
    bool is_output;
    bool is_exact;    /* no order of evaluation rounds it differently, so it may be compared or truncated */
    double tolerance; /* as a share of its largest element, or of 1 if that is more */
} Item;

typedef struct Sample {
    uint64_t seed;
    int count;
    Item items[ITEM_LIMIT];
} Sample;

/* What the outputs need of a sample. */
typedef struct Script {
    const char *text;
    NamedTensors inputs, weights;
    LIST(const Item *) outputs;
    NamedTensors resized_inputs; /* the inputs at other dynamic sizes, if they have any */
    bool is_exact;
} Script;

Sample *sample_generate(Context *cx, uint64_t seed);
Script sample_script(Context *cx, const Sample *sample);

/* The next item that an expression mentions, or NULL. Moves the cursor past it. */
const Item *sample_next_operand(const Sample *sample, const char **cursor);
/* The results of one expression, whose operands are tensors. Fails if it is ill-typed. */
TensorList sample_evaluate(Context *cx, const Sample *sample, const char *expression);

/* The next of a seeded sequence, in [0, bound). */
int64_t random_below(uint64_t *state, int64_t bound);

#endif
