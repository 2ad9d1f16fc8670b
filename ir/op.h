/* Operators. Each is one table row and one function that states its results as stages. */
#ifndef IR_OP_H
#define IR_OP_H

#include "ir/attr.h"
#include "ir/stage.h"

typedef struct Node Node;
typedef struct OpDef OpDef;
typedef struct Type Type;

/* Relay's fusion patterns, with its numbers. */
typedef enum Pattern {
    PATTERN_ELEMENTWISE = 0,
    PATTERN_BROADCAST = 1,
    PATTERN_INJECTIVE = 2,
    PATTERN_REDUCTION = 3,
    PATTERN_ANCHOR = 4,
    PATTERN_TUPLE = 7,
    PATTERN_OPAQUE = 8
} Pattern;

typedef enum OpFlag {
    OP_IS_RESHAPE = 1 << 0,    /* the result has the first operand's elements, in the same order */
    OP_TAKES_TUPLE = 1 << 1,   /* operands may be tuples, whose fields become the inputs */
    OP_GIVES_TUPLE = 1 << 2,   /* the result is a tuple even if there is one output */
    OP_SEES_HALF = 1 << 3,     /* see Call.inputs */
    OP_NEVER_FOLDS = 1 << 4,   /* stays a call whatever its operands */
    OP_HAS_EFFECT = 1 << 5,    /* is kept, and kept in order, though nothing uses its result */
    OP_IS_BARRIER = 1 << 6,    /* an identity on a value of any type, which fusion does not cross */
    OP_TAKES_FUNCTION = 1 << 7 /* in text, the first operand is a primitive function */
} OpFlag;

typedef struct AttrSpec {
    Attr fallback; /* its name, and its value when it is left out */
    bool required;
} AttrSpec;

#define ATTR_SPECS(...) ((const AttrSpec[]){__VA_ARGS__, {.required = false}})
/* clang-format off */
#define REQUIRED(key) {.fallback = {.name = (key)}, .required = true}
#define OPTIONAL(key) {.fallback = {.name = (key)}}
#define DEFAULT_INT(key, value) {.fallback = {.name = (key), .kind = ATTR_INT, .integer = (value)}}
#define DEFAULT_FLOAT(key, value) {.fallback = {.name = (key), .kind = ATTR_FLOAT, .real = (value)}}
#define DEFAULT_TEXT(key, value) {.fallback = {.name = (key), .kind = ATTR_TEXT, .text = (value)}}
/* clang-format on */

/* A condition that could not be proved when compiling. */
typedef struct Check {
    const Scalar *holds;
    const char *message;
    Origin origin;
} Check;

typedef LIST(Check) CheckList;

/* One use of an operator, as its definition sees it. */
typedef struct Call {
    const OpDef *op;
    Attrs attrs;
    Origin origin;
    /* Without OP_SEES_HALF, float16 and bfloat16 inputs arrive as float32, and float32 outputs are rounded
     * back if the first floating-point input was such. */
    const Stage *const *inputs;
    int input_count;
    /* A size of an output may read data (index_of_scalar). It then becomes a new size variable, which a shape
     * function computes. Other stages may have such a size only if an output has the same. */
    StageList outputs;
    CheckList checks;
} Call;

enum { DYNAMIC_OPERAND_LIMIT = 6 };

struct OpDef {
    const char *name;
    Pattern pattern;
    unsigned flags;
    int input_count;     /* operands as written: a tuple is one */
    int optional_inputs; /* how many more may follow */
    const AttrSpec *attrs;
    void (*define)(Context *cx, Call *call);
    int variant; /* tells apart the rows that share a function */

    /* A dyn.* operator has no function: it is static_form with some operands standing for attributes. Once
     * their values are known, a call is built as the static form. */
    const char *static_form;
    const char *operand_attrs[DYNAMIC_OPERAND_LIMIT];

    /* The operators of the vm dialect compute no tensor, and have a type rule instead. */
    const Type *(*infer)(Context *cx, Node *node);
};

/* Every table, ending in NULL. Each table ends in a row with no name. */
extern const OpDef *const op_tables[];

/* NULL for an unknown name. */
const OpDef *op_find(Context *cx, const char *name);
/* NULL if the operator has no such attribute. */
const AttrSpec *op_attr_spec(Context *cx, const OpDef *op, const char *name);

/* The rest serves definitions. Failures name the operator and point at the call. */
_Noreturn void call_fail(Context *cx, const Call *call, const char *format, ...) PRINTF_LIKE(3, 4);
/* Fails now if the condition is false, and otherwise, unless it is true, leaves a check for run time. */
void call_require(Context *cx, Call *call, const Scalar *condition, const char *format, ...)
    PRINTF_LIKE(4, 5);
void call_output(Context *cx, Call *call, const Stage *stage);
/* Input i, which must have that rank. */
const Stage *call_input(Context *cx, const Call *call, int i, int rank);
/* Requires two sizes to be equal, and returns the simpler. what names them in the message. */
const Index *call_same_size(Context *cx, Call *call, const Index *a, const Index *b, const char *what);
/* NumPy's broadcasting. Read the operands with scalar_load_broadcast. */
Shape call_broadcast(Context *cx, Call *call, Shape a, Shape b);

/* An attribute, or its default. The operator's row must list it. */
const Attr *attr_get(Context *cx, const Call *call, const char *name);
/* False for None, "" and "void". */
bool attr_is_set(Context *cx, const Call *call, const char *name);
int64_t attr_int(Context *cx, const Call *call, const char *name);
bool attr_bool(Context *cx, const Call *call, const char *name);
double attr_float(Context *cx, const Call *call, const char *name);
const char *attr_text(Context *cx, const Call *call, const char *name);
/* The position of the text among choices, which end in NULL. */
int attr_choice(Context *cx, const Call *call, const char *name, const char *const *choices);
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
DType attr_dtype(Context *cx, const Call *call, const char *name, DType unset);
/* Negative axes count from the end. The result is in [0, rank). */
int attr_axis(Context *cx, const Call *call, const char *name, int rank);
int call_axis(Context *cx, const Call *call, const char *name, int64_t axis, int rank);

typedef LIST(int64_t) IntList;
/* Lists, with nested ones flattened. None is empty, and a lone number is a list of one. */
IntList attr_ints(Context *cx, const Call *call, const char *name);
/* These also take numbers that depend on sizes or data. */
IndexList attr_sizes(Context *cx, const Call *call, const char *name);
ScalarList attr_scalars(Context *cx, const Call *call, const char *name, DType dtype);
const Index *attr_size(Context *cx, const Call *call, const char *name);
/* A list of sizes, each required not to be negative. */
Shape attr_shape(Context *cx, Call *call, const char *name);

#endif
