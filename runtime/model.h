/* The fixed half of a compiled model: its context, the checks on callers' tensors, its memory and threads.
 *
 * Generated code describes itself in a ModelProgram, and exports thin wrappers around these functions. A call
 * whose sizes need no more memory than an earlier one makes no allocation, lock or system call. */
#ifndef RUNTIME_MODEL_H
#define RUNTIME_MODEL_H

#include "runtime/work.h"

#include <stdbool.h>
#include <stddef.h>

enum { MODEL_ABI_VERSION = 1, MODEL_ALIGNMENT = 64, MODEL_RANK_LIMIT = 12, MODEL_MESSAGE_SIZE = 768 };

typedef enum ModelStatus { MODEL_OK, MODEL_BAD_TENSOR, MODEL_FAILED_CHECK, MODEL_NO_MEMORY } ModelStatus;

/* DLPack's numbers. */
enum { MODEL_CPU = 1 };
enum { MODEL_INT = 0, MODEL_UINT = 1, MODEL_FLOAT = 2, MODEL_BFLOAT = 4, MODEL_BOOL = 6 };

/* It has the layout of DLPack's DLTensor. */
typedef struct ModelTensor {
    void *data;
    int32_t device_type, device_id;
    int32_t ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} ModelTensor;

/* A caller's replacement for the thread pool. */
typedef struct ModelParallel {
    int threads;
    void (*run)(void *user, void (*task)(void *argument, int part), void *argument, int parts);
    void *user;
} ModelParallel;

/* In a shape, stands for Model.sizes[slot]. */
#define MODEL_SLOT(slot) (-1 - (slot))

/* An input or an output. */
typedef struct ModelPort {
    const char *name;
    const char *type; /* for messages, as in "float32[batch, 6]" */
    uint8_t code, bits;
    bool is_late; /* whether its shape depends on data */
    int rank;
    const int64_t *shape;
} ModelPort;

typedef struct ModelWeightsHeader {
    char magic[48];
    uint64_t fingerprint, size;
} ModelWeightsHeader;

/* Weights that are kept apart from the code. The functions are named here so that no other model links them.
 */
typedef struct ModelWeightsFile {
    ModelWeightsHeader header; /* what the file must start with */
    const char *name;
    const char *missing; /* the message for a file that cannot be used */
    const char *(*map)(const struct ModelWeightsFile *file);
    void (*unmap)(const struct ModelWeightsFile *file, const char *weights);
} ModelWeightsFile;

/* Whoever sets the weights apart defines this again. */
#define MODEL_WEIGHTS_FILE 0

/* NULL if the file is missing, or is not the one described. */
const char *model_map_weights(const ModelWeightsFile *file);
void model_unmap_weights(const ModelWeightsFile *file, const char *weights);

typedef struct Model Model;

typedef struct ModelProgram {
    const char *target;
    const char *unsupported; /* the message for a CPU that lacks the target */
    int input_count, output_count;
    const ModelPort *ports; /* inputs, then outputs */
    int buffer_count;       /* one for each port, then the side buffers */
    int size_count;         /* the first slots, which the inputs give, in order of first appearance */
    int slot_count;
    /* Checks the inputs' sizes, and computes what follows from them. It touches only Model.sizes,
     * workspace_size, scratch_size and the message. */
    int (*resize)(Model *model);
    int (*run)(Model *model);
    const ModelWeightsFile *weights_file; /* NULL if the code holds the weights */
} ModelProgram;

typedef struct ModelBuffer {
    char *data;   /* where kernels find it: in owned, or in the caller's tensor */
    int64_t size; /* of a port, in bytes */
    char *owned;  /* memory that only grows */
    int64_t capacity;
    void *allocation;
    bool is_lent; /* whether this call hands owned to the caller */
} ModelBuffer;

typedef union ModelArgument {
    void *pointer;
    int64_t size;
} ModelArgument;

/* One call of a kernel, with its arguments but for the last. */
typedef struct ModelCall {
    int (*kernel)(const ModelArgument *arguments, const Work *work);
    int phase_count;
    int64_t effort; /* see Kernel */
    const ModelArgument *arguments;
} ModelCall;

/* In code generated for observation, run is called in place of each kernel. number is a position in
 * Generated.calls. It must call launch at least once and return its result. Launching again is harmless. */
typedef struct ModelObserver {
    int (*run)(void *user, int number, Model *model, const ModelCall *call,
               int (*launch)(Model *model, const ModelCall *call));
    void *user;
} ModelObserver;

struct Model {
    Work work; /* for a kernel that runs whole on the calling thread */
    int64_t *sizes;
    ModelBuffer *buffers;
    ModelBuffer workspace, scratch;
    int64_t workspace_size, scratch_size;
    int threads;
    int status; /* of the kernel or function that generated code called last */

    const ModelProgram *program;
    bool is_sized;  /* whether resize has passed on the sizes at hand */
    bool is_spread; /* whether the last launch used several threads */
    bool is_fixed;  /* whether it lives in the caller's memory */
    int64_t *lent_shapes;
    const char *weights; /* mapped from the weights file, if there is one */
    struct Pool *pool;
    ModelParallel parallel;
    ModelObserver observer;
    char message[MODEL_MESSAGE_SIZE];
};

/* What a context takes in the caller's memory, on any CPU: its state, its working size, and the room for each
 * port. A thread's share of the scratch starts with a line for its kernel's result. */
#define MODEL_ROOM(bytes) (((bytes) + MODEL_ALIGNMENT) & -(int64_t)MODEL_ALIGNMENT)
#define MODEL_SCRATCH_SHARE(bytes) (MODEL_ALIGNMENT + MODEL_ROOM(bytes))
#define MODEL_WORKING_SIZE(workspace, scratch, threads) \
    (MODEL_ROOM(workspace) + MODEL_ROOM(MODEL_SCRATCH_SHARE(scratch) * (threads)))
#define MODEL_STATE_SIZE(outputs, buffers, slots)                                           \
    MODEL_ROOM(1280 + 8 * MODEL_RANK_LIMIT * (int64_t)(outputs) + 48 * (int64_t)(buffers) + \
               8 * (int64_t)(slots))

/* Behind the exported functions. A context may be NULL in model_message and model_close. */
Model *model_open(const ModelProgram *program, int threads, const ModelParallel *parallel);
Model *model_open_in(const ModelProgram *program, void *memory, size_t size, const ModelParallel *parallel,
                     const int64_t *sizes);
/* slots has room for every slot and starts with the inputs' sizes. They give 0 if the sizes are refused. */
size_t model_measure_context(const ModelProgram *program, int64_t *slots, int threads);
size_t model_measure_workspace(const ModelProgram *program, int64_t *slots);
int model_invoke(Model *model, const ModelTensor *inputs, ModelTensor *outputs);
int model_predict_shapes(Model *model, const ModelTensor *inputs, ModelTensor *outputs);
/* One pointer for each port: to dense elements, or for a late output to a ModelTensor. */
int model_invoke_plain(Model *model, void *const *pointers, const int64_t *sizes);
const char *model_message(const ModelProgram *program, const Model *model);
void model_close(Model *model);

/* The rest serves generated code. Functions that return int give a ModelStatus, unless they run a kernel. */

#ifdef __TINYC__
#define MODEL_APART static
#else
/* Inlining would hide a kernel from profilers, and would make compile time grow faster than the model. */
#define MODEL_APART static __attribute__((noinline))
#endif

/* An exported function runs before the CPU has been checked. */
#if defined(__x86_64__) && !defined(__TINYC__)
#define MODEL_EXPORT __attribute__((target("arch=x86-64")))
#else
#define MODEL_EXPORT
#endif

#define MODEL_AT(base, offset) ((void *)((char *)(base) + (offset)))
/* Past this, a product of sizes is refused. Sums of such products still fit in an int64_t. */
#define MODEL_PRODUCT_LIMIT 0x1p56
#define MODEL_OVERFLOWS(product) ((product) > MODEL_PRODUCT_LIMIT || (product) < -MODEL_PRODUCT_LIMIT)
#define MODEL_SIZE_LIMIT ((int64_t)1 << 48)
/* The least effort in one phase that pays for another thread, while the tensors are spread over the threads'
 * caches already, and when they have yet to be moved there and back. */
#define MODEL_PART_EFFORT 50000
#define MODEL_FIRST_PART_EFFORT 300000

/* Each % in the text is replaced by the next value, and %% by %. */
int model_fail(Model *model, const char *text, const int64_t *values);
int model_fail_too_large(Model *model);
/* These do not keep the old contents. A negative size counts as 0. */
int model_reserve(Model *model, int buffer, int64_t size);
int model_reserve_scratch(Model *model, int64_t size);
void model_swap(Model *model, int buffer, int other);
void model_copy(void *to, const void *from, int64_t size);
/* Runs a kernel on as many threads as pay, and returns what the kernel does. */
int model_launch(Model *model, const ModelCall *call);
int model_launch_observed(Model *model, int number, const ModelCall *call);

/* An order of the workspace's buffers from the bottom up, as pairs of a buffer and one that must lie above
 * it. A buffer occurs first in a pair only after all the pairs in which it is second. */
typedef struct ModelStacking {
    int pair_count;
    const int32_t *pairs;
} ModelStacking;

/* Sets the offsets by whichever stacking needs least memory for these sizes, and sets workspace_size. */
int model_stack(Model *model, const ModelStacking *stackings, int stacking_count, const int64_t *sizes,
                int64_t *offsets, int count);

#endif
