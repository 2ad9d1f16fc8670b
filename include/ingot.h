/* libingot compiles a tensor program, in Relay text or ONNX, to native code.
 *
 *     ingot_parse_file  ->  module  ->  ingot_jit  ->  model  ->  ingot_context_create  ->  ingot_run
 *                                   ->  ingot_write, ingot_show, ingot_evaluate, ingot_check
 *
 * A function that can fail returns a status and, unless its error argument is NULL, describes the failure
 * there. It then sets the object that it would have made to NULL. Nothing prints or exits. Options may be
 * NULL, and a field that is zero has its default. Each destroy function accepts NULL.
 *
 * Any number of threads may use one object at once through pointers to const. */
#ifndef INGOT_H
#define INGOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each status is also the exit status of the command. */
typedef enum ingot_status {
    INGOT_OK = 0,
    INGOT_ERROR_MODEL = 1,   /* a bad model, input or file, or too little memory or disk */
    INGOT_ERROR_USAGE = 2,   /* a bad option or argument */
    INGOT_ERROR_INTERNAL = 3 /* a fault in Ingot */
} ingot_status;

typedef struct ingot_error {
    ingot_status status;
    char message[8192];
} ingot_error;

const char *ingot_version(void);

/* ---- Tensors ---- */

enum { INGOT_INT = 0, INGOT_UINT = 1, INGOT_FLOAT = 2, INGOT_BFLOAT = 4, INGOT_BOOL = 6 };
enum { INGOT_CPU = 1 };

typedef struct ingot_dtype {
    uint8_t code, bits; /* bool has 8 bits */
    uint16_t lanes;     /* always 1 */
} ingot_dtype;

/* The layout of DLPack's DLTensor. */
typedef struct ingot_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t ndim;
    ingot_dtype dtype;
    int64_t *shape;
    int64_t *strides; /* in elements; NULL for row-major */
    uint64_t byte_offset;
} ingot_tensor;

/* As Relay spells it, or NULL for a type that Ingot lacks. */
const char *ingot_dtype_name(ingot_dtype dtype);
/* An element of a row-major tensor of any type. */
double ingot_tensor_element(const ingot_tensor *tensor, int64_t position);

/* A list of named, row-major tensors. */
typedef struct ingot_tensors ingot_tensors;

ingot_status ingot_tensors_create(ingot_tensors **tensors, ingot_error *error);
void ingot_tensors_destroy(ingot_tensors *tensors);
/* Elements that are row-major already are not copied, and must outlive the list. */
ingot_status ingot_tensors_add(ingot_tensors *tensors, const char *name, const ingot_tensor *tensor,
                               ingot_error *error);
/* Adds all that a .npz, .safetensors or TVM .params file holds, or, given a name, the tensor of a .npy file.
 */
ingot_status ingot_tensors_read(ingot_tensors *tensors, const char *name, const char *path,
                                ingot_error *error);
/* Writes a .npz file in the list's order. Names that repeat get a number. */
ingot_status ingot_tensors_write(const ingot_tensors *tensors, const char *path, ingot_error *error);
int ingot_tensors_count(const ingot_tensors *tensors);
const char *ingot_tensors_name(const ingot_tensors *tensors, int position);
/* All the tensors, as ingot_run takes them. Valid until the list changes. */
const ingot_tensor *ingot_tensors_array(const ingot_tensors *tensors);

/* ---- Reading a model ---- */

typedef struct ingot_dim {
    const char *name;
    int64_t size;
} ingot_dim;

typedef struct ingot_shape {
    const char *input;
    int ndim;
    const int64_t *sizes;
} ingot_shape;

/* The two lists must outlive the module. The rest is copied. */
typedef struct ingot_parse_options {
    const ingot_tensors *params;  /* inputs of these names become constants */
    const ingot_tensors *samples; /* inputs at hand, looked at only where they decide a rank */
    const ingot_dim *dims;        /* pins the sizes of these names */
    int dim_count;
    const ingot_shape *shapes; /* pins the shapes of these inputs */
    int shape_count;
} ingot_parse_options;

/* A model that has been read and type-checked. */
typedef struct ingot_module ingot_module;

/* The file is ONNX if its name ends in .onnx, and Relay text otherwise. */
ingot_status ingot_parse_file(const char *path, const ingot_parse_options *options, ingot_module **module,
                              ingot_error *error);
/* These two copy the model. */
ingot_status ingot_parse_relay(const char *text, const ingot_parse_options *options, ingot_module **module,
                               ingot_error *error);
ingot_status ingot_parse_onnx(const void *bytes, size_t size, const ingot_parse_options *options,
                              ingot_module **module, ingot_error *error);
void ingot_module_destroy(ingot_module *module);

/* An input or output. Tuples are flattened. */
typedef struct ingot_port {
    const char *name;
    ingot_dtype dtype;
    int ndim;
    const int64_t *shape;          /* -1 for a dynamic size */
    const char *const *size_names; /* for each axis: a number, a name, an expression, or ? */
} ingot_port;

const ingot_port *ingot_module_inputs(const ingot_module *module, int *count);
const ingot_port *ingot_module_outputs(const ingot_module *module, int *count);

/* Adds a seeded random tensor for each input that the list lacks. Floats lie in [-1, 1). Integers of 8 bits
 * span their range, and wider ones are 0 or 1, which suits indices and masks. A size that nothing fixes is 1.
 */
ingot_status ingot_random_inputs(const ingot_module *module, uint64_t seed, ingot_tensors *inputs,
                                 ingot_error *error);
/* A new list with every input in the model's order, for ingot_run: copies of those given, which may be NULL,
 * and random ones as above. Their dynamic sizes come from the given inputs, or else from dims. */
ingot_status ingot_complete_inputs(const ingot_module *module, uint64_t seed, const ingot_tensors *given,
                                   const ingot_dim *dims, int dim_count, ingot_tensors **inputs,
                                   ingot_error *error);

/* ---- Compiling ---- */

typedef enum ingot_fuse { INGOT_FUSE_FULL, INGOT_FUSE_RELAY, INGOT_FUSE_NONE } ingot_fuse;

typedef struct ingot_options {
    ingot_fuse fuse;
    int max_args;   /* most counted parameters of a kernel; 120 */
    int max_depth;  /* most nodes in a group; 256 */
    bool optimize;  /* build with the system's C compiler, not with libtcc */
    const char *cc; /* that compiler, perhaps with arguments; $CC, or else cc */
    /* native, x86-64, x86-64-v3[-vnni], x86-64-v4[-vnni], aarch64[-dot] or portable; native, but portable
     * for .c */
    const char *target;
    const char *name; /* starts every name that the model exports; the output file's stem, or else model */
    bool separate_weights; /* ingot_write puts the weights in a .weights file beside the code */
    int threads;           /* for ingot_evaluate and ingot_check; 1 */
    bool invent_constants; /* make up the constants that the model names but does not hold, to time it */
    /* Code that is built to run in this process stays in this folder as a shared object, for profilers. */
    const char *keep_code;
    /* Called as each step of the work ends. */
    void (*on_step)(void *state, const char *step, double seconds);
    /* Called with what a person would want to know, such as the target that ingot_write chose. */
    void (*on_note)(void *state, const char *text);
    void *state;
} ingot_options;

typedef enum ingot_stage {
    INGOT_STAGE_PARSED,
    INGOT_STAGE_SIMPLIFIED,
    INGOT_STAGE_FUSED,
    INGOT_STAGE_VM,
    INGOT_STAGE_PLAN,
    INGOT_STAGE_C
} ingot_stage;

/* The fused stage has all three forms, and the plan has the first two. */
typedef enum ingot_format { INGOT_FORMAT_TEXT, INGOT_FORMAT_JSON, INGOT_FORMAT_DOT } ingot_format;

/* Prints a stage. Release the text with free. */
ingot_status ingot_show(const ingot_module *module, const ingot_options *options, ingot_stage stage,
                        ingot_format format, char **text, ingot_error *error);

/* Writes a .so, .a or .c file, as the path's suffix says, and a header beside it. */
ingot_status ingot_write(const ingot_module *module, const ingot_options *options, const char *path,
                         ingot_error *error);

/* ---- Running once, with inputs by name ---- */

ingot_status ingot_evaluate(const ingot_module *module, const ingot_options *options,
                            const ingot_tensors *inputs, ingot_tensors **outputs, ingot_error *error);
/* Runs a stage, up to INGOT_STAGE_VM, in the reference interpreter. */
ingot_status ingot_interpret(const ingot_module *module, const ingot_options *options, ingot_stage stage,
                             const ingot_tensors *inputs, ingot_tensors **outputs, ingot_error *error);
/* Compares the two. A difference is INGOT_ERROR_INTERNAL, and the message names the first tensor to differ.
 */
ingot_status ingot_check(const ingot_module *module, const ingot_options *options,
                         const ingot_tensors *inputs, ingot_error *error);

/* ---- Running many times ---- */

/* Native code and its weights. It does not need its module. */
typedef struct ingot_model ingot_model;
/* The memory and threads of one run at a time. It must not outlive its model. */
typedef struct ingot_context ingot_context;

ingot_status ingot_jit(const ingot_module *module, const ingot_options *options, ingot_model **model,
                       ingot_error *error);
/* Loads a shared object that ingot_write made. name may be NULL if it was the default. */
ingot_status ingot_load(const char *path, const char *name, ingot_model **model, ingot_error *error);
void ingot_model_destroy(ingot_model *model);
/* JSON with the ABI version, the target, and the names, types and shapes of the inputs and outputs. */
const char *ingot_model_signature(const ingot_model *model);

ingot_status ingot_context_create(const ingot_model *model, int threads, ingot_context **context,
                                  ingot_error *error);
void ingot_context_destroy(ingot_context *context);
/* Takes one tensor for each input and output, in order. An output whose data is set is checked and written.
 * One whose data is NULL is filled in, with memory that the context owns until its next run. */
ingot_status ingot_run(ingot_context *context, const ingot_tensor *inputs, ingot_tensor *outputs,
                       ingot_error *error);
/* Describes the outputs that these inputs would give, and reads no data. Each has NULL data, and a shape that
 * lasts until the context's next run, or is NULL if it depends on data. */
ingot_status ingot_output_shapes(ingot_context *context, const ingot_tensor *inputs, ingot_tensor *outputs,
                                 ingot_error *error);

/* ---- Single kernels ---- */

/* One call that a model makes. Weights that were packed for it are bound already, and are not among its
 * inputs. */
typedef struct ingot_kernel {
    const char *name;      /* of its C function, which equal kernels share */
    const char *operators; /* as in "nn.dense, add, nn.relu" */
    int input_count, output_count, size_count;
    const ingot_port *inputs, *outputs;
    const char *const *sizes; /* the names of its dynamic sizes */
} ingot_kernel;

/* A module's kernels, compiled, in the order of the program. */
typedef struct ingot_kernels ingot_kernels;

ingot_status ingot_kernels_create(const ingot_module *module, const ingot_options *options,
                                  ingot_kernels **kernels, ingot_error *error);
void ingot_kernels_destroy(ingot_kernels *kernels);
const ingot_kernel *ingot_kernels_list(const ingot_kernels *kernels, int *count);
/* Checks the tensors against the sizes, and runs the kernel on this thread. They are row-major, and no output
 * overlaps another tensor. */
ingot_status ingot_kernel_call(const ingot_kernels *kernels, int position, const ingot_tensor *inputs,
                               const ingot_tensor *outputs, const int64_t *sizes, ingot_error *error);

/* ---- Measuring ---- */

/* What one of those calls costs in a run of the whole model. The figures are sums over its repetitions. */
typedef struct ingot_kernel_cost {
    const char *name, *operators;
    const char *result;  /* the type of its first output, as in float32[8, 64]; empty if it never ran */
    int64_t repetitions; /* 0 in a branch that is not taken, and more than 1 in a loop */
    double seconds;      /* the median over the runs */
    double flops, bytes; /* estimates, from the operators' definitions and the tensors' sizes */
} ingot_kernel_cost;

typedef struct ingot_profile ingot_profile;

/* Compiles the module, and runs it on options->threads for about that long, timing each kernel in place. */
ingot_status ingot_profile_create(const ingot_module *module, const ingot_options *options,
                                  const ingot_tensors *inputs, double seconds, ingot_profile **profile,
                                  ingot_error *error);
void ingot_profile_destroy(ingot_profile *profile);
const ingot_kernel_cost *ingot_profile_kernels(const ingot_profile *profile, int *count);

enum { INGOT_LEVEL_LIMIT = 5 };

typedef struct ingot_level {
    char name[8]; /* as in L1, or memory */
    int64_t size; /* in bytes; 0 for memory */
    double bytes_per_second;
} ingot_level;

/* What one core can do. */
typedef struct ingot_roofline {
    const char *target;
    double flops_per_second; /* in float32 multiplications and additions */
    int level_count;
    ingot_level levels[INGOT_LEVEL_LIMIT]; /* the data caches from the nearest, and then memory */
} ingot_roofline;

/* Takes a fraction of a second. target is as in ingot_options. */
ingot_status ingot_measure_roofline(const char *target, ingot_roofline *roofline, ingot_error *error);

#ifdef __cplusplus
}
#endif

#endif
