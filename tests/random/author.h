/* What recipes write random programs with.
 *
 * Each step runs as it is written, so recipes see concrete shapes and need no type rules. A step that is
 * ill-typed, too large or not finite abandons its recipe.
 *
 * Comparisons are well-conditioned by construction. Floats start on a coarse grid, where sums and products
 * are exact, and are scaled back when they grow. Only exact values reach a discontinuous operator, and only
 * steps that do no arithmetic take a half-precision value that has been rounded. */
#ifndef TESTS_RANDOM_AUTHOR_H
#define TESTS_RANDOM_AUTHOR_H

#include "tests/random/sample.h"

typedef struct Author {
    Context *cx;
    Sample *sample;
    uint64_t state;
    int64_t budget;      /* about the most elements in an input */
    DType usual_dtype;   /* of most values, so that they can meet */
    int dynamic_percent; /* of the axes of inputs */
    int favoured_family;
    int64_t favoured_sizes[2]; /* equal sizes let loops merge and axes be confused; 0 for none */
    LIST(Item *) results;      /* what later steps choose their operands from */
} Author;

typedef struct Sizes {
    int rank;
    int64_t at[RANK_LIMIT];
} Sizes;

#define SIZES(...) ((Sizes){COUNT_OF(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

typedef void Recipe(Author *a);

/* Each ends in NULL. */
extern Recipe *const map_recipes[], *const movement_recipes[], *const reduction_recipes[],
                                                                   *const routine_recipes[];

/* ---- Chance ---- */

int64_t between(Author *a, int64_t low, int64_t high);
bool percent(Author *a, int chance);
#define ONE_OF(a, ...) \
    ((const char *[]){__VA_ARGS__})[between(a, 0, COUNT_OF(((const char *[]){__VA_ARGS__})) - 1)]
const char *any_truth(Author *a);
int any_axis(Author *a, const Item *item);
/* In [1, most]: often small, and often at or beside a multiple of a vector, tile or strip. */
int64_t any_size(Author *a, int64_t most);
Sizes any_sizes(Author *a, int rank);
Sizes any_order(Author *a, int rank);

/* ---- Operands ---- */

typedef enum Types {
    BOOLS = 1 << DTYPE_BOOL,
    BYTES = 1 << DTYPE_INT8 | 1 << DTYPE_UINT8,
    INTEGERS = (1 << DTYPE_FLOAT16) - (1 << DTYPE_INT8),
    SINGLES = 1 << DTYPE_FLOAT32,
    WIDE_FLOATS = SINGLES | 1 << DTYPE_FLOAT64,
    FLOATS = WIDE_FLOATS | 1 << DTYPE_FLOAT16 | 1 << DTYPE_BFLOAT16,
    NUMBERS = INTEGERS | FLOATS,
    ALL_TYPES = NUMBERS | BOOLS
} Types;

/* What an operator does to rounding errors in its operands. */
typedef enum Effect {
    MOVES,    /* passes them on */
    COMBINES, /* passes them on, and adds none to operands on the grid */
    ROUNDS,   /* adds its own */
    DECIDES   /* is not continuous, and needs exact operands */
} Effect;

typedef struct Want {
    Effect effect;
    Types types; /* 0 for any */
    int least_rank;
    int rank; /* 0 for any */
    bool needs_elements;
} Want;

DType any_dtype(Author *a, Types types);
/* Most often a recent result, cast or reshaped if need be, and otherwise a new input. */
Item *pick_operand(Author *a, Want want);
#define PICK(a, ...) pick_operand(a, (Want){__VA_ARGS__})
/* A result of this type and shape, or a new input or weight. */
Item *partner(Author *a, Effect effect, DType dtype, Sizes sizes);
/* The same, of a shape that broadcasts to the item's. */
Item *broadcast_partner(Author *a, Effect effect, const Item *item);
/* A new input or weight. */
Item *fresh(Author *a, DType dtype, Sizes sizes);
/* The same, of integers in [low, high]. */
Item *fresh_integers(Author *a, DType dtype, Sizes sizes, int64_t low, int64_t high);

/* ---- Steps ---- */

/* Adds an expression, and returns its value, or the first field of a tuple. */
Item *step(Author *a, Effect effect, const char *format, ...) PRINTF_LIKE(3, 4);
/* The same for a template, in which X, Y and Z stand for the operands and <1.5> is a number of X's type. */
Item *apply(Author *a, Effect effect, const char *template, const Item *x, const Item *y, const Item *z);
const char *expand(Author *a, const char *template, DType dtype, const char *x, const char *y, const char *z);

Sizes sizes_of(const Item *item);
int64_t sizes_count(Sizes sizes);
/* As in [1, 2]. */
const char *list_text(Author *a, Sizes sizes);
const char *literal(Author *a, DType dtype, double number);
#define TEXT(a, ...) arena_format((a)->cx, __VA_ARGS__)

#endif
