/* Rows: how each ONNX operator translates into graph operators. A row computes nothing itself.
 *
 * To add an operator, write its function and its row in a file of rows/. A new file's table goes in the list
 * below and in onnx_tables. This header is for reading the node; emit.h is for building its translation. */
#ifndef FRONTEND_ONNX_ROW_H
#define FRONTEND_ONNX_ROW_H

#include "frontend/onnx/model.h"
#include "ir/graph.h"

#include <limits.h>

typedef struct Importer Importer;
typedef struct OnnxRow OnnxRow;
typedef struct Outcome Outcome;
typedef struct Scope Scope;

/* One ONNX node on its way into the graph. */
typedef struct Translation {
    Context *cx;
    Builder *b;
    const OnnxRow *row;
    int opset;
    NodeList inputs;  /* NULL for one that is left out */
    NodeList outputs; /* as many as the node lists */

    /* For the importer and for control flow. */
    Importer *importer;
    Scope *scope;
    const OnnxNode *node;
    OnnxAttributes attributes; /* with references to a function's attributes resolved */
    bool *attribute_was_read;
    Outcome *outcome; /* stands for the outputs, if they differ between paths */
} Translation;

typedef enum RowFlag {
    ROW_WIDENS = 1 << 0,           /* half inputs arrive as float32, and float32 outputs are rounded back */
    ROW_TAKES_CONTAINERS = 1 << 1, /* inputs may be sequences or optionals */
    ROW_NEEDS_FLOATS = 1 << 2,     /* in its first input */
    ROW_TAKES_PACKED = 1 << 3,     /* inputs may be weights of 2 or 4 bits, which arrive as bytes */
    ROW_ON_FLOATS = ROW_NEEDS_FLOATS | ROW_WIDENS
} RowFlag;

enum { MANY = INT_MAX };

struct OnnxRow {
    const char *name;
    int since; /* the first opset that it serves; a row of the same name may take over at a later one */
    struct {
        int least, most;
    } inputs;
    /* Returns the first output, and sets any others with onnx_output. */
    Node *(*translate)(Translation *t);
    /* Names, separated by spaces. Any other attribute is refused, and so is one that is not read. */
    const char *attributes;
    const char *inert;    /* the attributes that cannot change a result in any case that is accepted */
    int optional_outputs; /* how many may follow the first */
    unsigned flags;
    const char *op; /* with variant, tells apart the rows that share a function */
    int variant;
    const char *domain; /* NULL for the default one */
};

/* clang-format off */
#define CONTRIBUTED(...) {__VA_ARGS__, .domain = "com.microsoft"}
/* clang-format on */

/* Each table ends in a row with no name. */
extern const OnnxRow onnx_activation_rows[], onnx_arithmetic_rows[], onnx_attention_rows[],
    onnx_classical_rows[], onnx_control_rows[], onnx_creation_rows[], onnx_fused_rows[], onnx_indexing_rows[],
    onnx_movement_rows[], onnx_normalization_rows[], onnx_product_rows[], onnx_quantized_rows[],
    onnx_recurrent_rows[], onnx_reduction_rows[], onnx_resize_rows[], onnx_sequence_rows[], onnx_shape_rows[],
    onnx_signal_rows[], onnx_statistics_rows[], onnx_vision_rows[], onnx_window_rows[];

/* Every table, ending in NULL. */
extern const OnnxRow *const onnx_tables[];

/* The newest opset of a domain that the rows were written for, or 0 for an unknown domain. */
int onnx_newest_opset(const char *domain);

/* Use fail for a node that is wrong, and this for one that is valid but beyond Ingot. The first may become a
 * run-time error of the branch that holds the node; this never does. */
_Noreturn void onnx_refuse(Translation *t, const char *format, ...) PRINTF_LIKE(2, 3);

/* Inputs and outputs. */

Node *onnx_input(Translation *t, int i);
/* The same, which must have that rank. */
Node *onnx_input_of_rank(Translation *t, int i, int rank);
/* NULL if it is left out. */
Node *onnx_optional(Translation *t, int i);
/* Whether the node names output i. */
bool onnx_wants(const Translation *t, int i);
/* Does nothing if the node does not list output i. */
void onnx_output(Translation *t, int i, Node *value);

/* Attributes. Those with no fallback are required, apart from lists, which are then empty. */

bool onnx_has(const Translation *t, const char *name);
/* NULL if it is absent. */
const OnnxAttribute *onnx_attribute(Translation *t, const char *name, OnnxAttributeType type);
int64_t onnx_int(Translation *t, const char *name, int64_t fallback);
int64_t onnx_required_int(Translation *t, const char *name);
/* From 1 to INT_MAX. */
int64_t onnx_positive_int(Translation *t, const char *name);
int64_t onnx_positive_int_or(Translation *t, const char *name, int64_t fallback);
bool onnx_flag(Translation *t, const char *name, bool fallback);
double onnx_float(Translation *t, const char *name, double fallback);
/* With no fallback it is required. */
const char *onnx_text(Translation *t, const char *name, const char *fallback);
/* The position of the text among the CHOICES, the first of which is the default. */
int onnx_choice(Translation *t, const char *name, const char *const *choices);
IntList onnx_ints(Translation *t, const char *name);
/* A list that must have count items, which are all the fallback if it is absent. */
IntList onnx_ints_or(Translation *t, const char *name, int count, int64_t fallback);
/* The same for positive numbers, with 1 as the fallback. */
IntList onnx_positive_ints(Translation *t, const char *name, int count);
/* A tensor, a sparse tensor, or a number or list of numbers, as a tensor. NULL if it is absent. */
const Tensor *onnx_tensor(Translation *t, const char *name);
/* With DTYPE_COUNT as the fallback it is required. */
DType onnx_dtype(Translation *t, const char *name, DType fallback);
const OnnxGraph *onnx_graph(Translation *t, const char *name);
/* An attribute that is an axis, as a number in [0, rank). */
int onnx_axis(Translation *t, const char *name, int64_t fallback, int rank);
int onnx_wrap_axis(Translation *t, int64_t axis, int rank);
/* Wraps each, and fails if one is repeated. */
IntList onnx_wrap_axes(Translation *t, IntList axes, int rank);

/* ONNX turned many attributes into inputs. This is input i from that opset on, and before it the attribute as
 * a constant. NULL if it is left out. */
Node *onnx_moved(Translation *t, const char *name, int i, int opset);

/* Values that are needed when compiling. Where a value only decides sizes, prefer a dyn.* operator, which
 * takes its static form by itself when the value is known. */

/* The elements of an integer tensor, if they depend on sizes at most. */
bool onnx_known_sizes(Translation *t, Node *value, IndexList *sizes);
/* The value, if constants alone decide it. Otherwise NULL. */
const Tensor *onnx_fold(Translation *t, Node *value);
/* A value that decides a rank or the form of the graph. It may depend on the inputs at hand, and is then
 * checked at run time. Refused if there are none; what names it in that message. */
const Tensor *onnx_fixed(Translation *t, Node *value, const char *what);
/* The same for integers. Empty if value is NULL. */
IntList onnx_fixed_ints(Translation *t, Node *value, const char *what);
int64_t onnx_fixed_int(Translation *t, Node *value, const char *what);
int64_t onnx_fixed_size(Translation *t, const Index *size, const char *what);
/* Whether onnx_fixed would succeed. */
bool onnx_can_fix(Translation *t, Node *value);

#endif
