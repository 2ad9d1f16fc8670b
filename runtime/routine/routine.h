/* The routines that generated C calls for heavy float32 work. codegen/routine/ fills in their arguments.
 *
 * Each has a number of independent tasks, and running one finishes a region of the result. Sizes may be zero.
 * Steps count floats, and may be zero. scratch belongs to the calling thread and is aligned to 64.
 *
 * Each thread has its own copy of the argument. A member `prepared` starts at zero, and records what the last
 * task left in scratch for the next. */
#ifndef RUNTIME_ROUTINE_ROUTINE_H
#define RUNTIME_ROUTINE_ROUTINE_H

#include "runtime/work.h"

enum { CLAMP_LOW = 1, CLAMP_HIGH = 2 };

/* result = clamp(sum + bias[column] + residual, low, high), where a NaN stays NaN. Each part is optional. */
typedef struct Finish {
    const float *bias, *residual;
    int clamps; /* which bounds apply */
    float low, high;
} Finish;

/* The microkernel, which also decides the form of the right operand. See runtime/routine/block.h. */
typedef enum Method {
    METHOD_PACKED_TILES,  /* from panels that were packed when compiling */
    METHOD_TILES,         /* from a strided operand */
    METHOD_WIDENED_TILES, /* from narrow weights */
    METHOD_DOTS,
    METHOD_LANES,
    METHOD_SLIDING
} Method;

enum { PRODUCT_BATCH_LIMIT = 3, CONVOLUTION_AXIS_LIMIT = 4 };

typedef struct ProductBatch {
    int64_t count, left_step, right_step, result_step, residual_step;
} ProductBatch;

typedef enum NarrowType { NARROW_FLOAT16, NARROW_BYTES, NARROW_NIBBLES } NarrowType;

/* A right operand of float16, or of scales[k / block][j] * (number - zeros[k / block][j]). A byte of nibbles
 * holds two rows, the even one in its low half. Unless they are in panels, rows are right_depth_step apart.
 */
typedef struct NarrowWeights {
    const void *at, *zeros;
    const float *scales;
    int64_t block, scale_step, zero_step;
    NarrowType type;
    int is_signed, in_panels;
} NarrowWeights;

/* left[batch..., rows, depth] times right[batch..., depth, columns]. */
typedef struct MatrixProduct {
    const float *left, *right;
    float *result;
    Finish finish;
    int64_t rows, columns, depth;
    int64_t left_row_step, left_depth_step, right_depth_step, right_column_step, result_step, residual_step;
    Method method;
    int panel_columns, task_rows, task_columns, depth_chunk;
    int streams_left; /* whether to prefetch left and not right, which stays in the cache */
    int batch_rank;
    ProductBatch batches[PRODUCT_BATCH_LIMIT]; /* innermost first */
    NarrowWeights narrow;
} MatrixProduct;

int64_t product_tasks(const MatrixProduct *call);
Region product_task(const MatrixProduct *call, int64_t number, char *scratch);

/* For one row, no batch and a packed right operand. */
int64_t row_product_tasks(const MatrixProduct *call);
Region row_product_task(const MatrixProduct *call, int64_t number, char *scratch);

typedef struct Strassen {
    MatrixProduct plain; /* with METHOD_PACKED_TILES, an even depth and an even number of panels in a task */
    int64_t prepared;
} Strassen;

int64_t strassen_tasks(const Strassen *call);
Region strassen_task(Strassen *call, int64_t number, char *scratch);

/* Output o and tap t meet input o * stride + t * dilation - before, or the other way round if transposed. */
typedef struct ConvolutionAxis {
    int64_t size, extent; /* of the input and of the result */
    int64_t taps, stride, dilation, before;
    int64_t input_step, result_step, residual_step;
} ConvolutionAxis;

typedef struct Convolution {
    const float *input, *weights;
    float *result;
    Finish finish;
    int64_t groups, inputs, outputs; /* channels are counted for one group */
    int64_t group_step, channel_step;
    Method method;
    int transposed;
    int panel_columns, task_panels, task_pixels;
    int rank;
    ConvolutionAxis axes[CONVOLUTION_AXIS_LIMIT]; /* two or more, innermost first; a batch has one tap */
} Convolution;

int64_t convolution_tasks(const Convolution *call);
Region convolution_task(const Convolution *call, int64_t task, char *scratch);

/* A convolution by Winograd's method along its first two axes. The others have one tap. */
typedef struct Winograd {
    Convolution direct; /* ungrouped, not transposed, and with METHOD_PACKED_TILES */
    int points[2];      /* the size of a transformed tile */
    int least_tiles;    /* a task with fewer is done directly */
    int group_tiles, depth_chunk, task_bands, task_panels;
    int64_t prepared;
} Winograd;

int64_t winograd_tasks(const Winograd *call);
Region winograd_task(Winograd *call, int64_t number, char *scratch);

typedef struct AttentionSteps {
    int64_t batch, head, row, column;
} AttentionSteps;

/* For each batch and head: softmax(scale * query[queries, depth] key[keys, depth]^T + mask[queries, keys])
 * times value[keys, columns]. The mask is optional, and the result's columns are adjacent. */
typedef struct Attention {
    const float *query, *key, *value, *mask;
    float *result;
    AttentionSteps query_steps, key_steps, value_steps, mask_steps, result_steps;
    int64_t batch, heads, queries, keys, depth, columns;
    float scale;
    float cutoff; /* if negative, an element of the mask that is no greater replaces its score */
    int task_queries, key_chunk, value_columns;
} Attention;

int64_t attention_tasks(const Attention *call);
Region attention_task(const Attention *call, int64_t task, char *scratch);

typedef enum RecurrentCell {
    RECURRENT_TANH,
    RECURRENT_LSTM,
    RECURRENT_GRU,
    RECURRENT_GRU_RESET_LAST
} RecurrentCell;

/* inputs[times, batch, gates * units] and initial[batch, state] give result[times, batch, state], as in
 * ir/routine.h. The last axis of each is contiguous. weights is [units, gates * units], or if packed [vector
 * of units][units][gates][lanes]. */
typedef struct Recurrent {
    const float *inputs, *weights, *initial, *reset_bias;
    float *result;
    int64_t times, batch, units;
    int64_t input_time_step, input_batch_step, weight_step, initial_step, result_time_step, result_batch_step;
    RecurrentCell cell;
    int reversed, packed, alternates;
} Recurrent;

int64_t recurrent_tasks(const Recurrent *call);
/* The region means nothing where the batch is over 1, since a task's rows are then not adjacent. */
Region recurrent_task(const Recurrent *call, int64_t task, char *scratch);

#endif
