/* Rows for Fourier transforms, their windows and the mel filter bank.
 *
 * A transform of a static length is an FFT with large radices, in which each pass is a matrix
 * product. The matrices hold the twiddle factors and are constants. Complex numbers lie along a last axis
 * of 2. */
#include "frontend/onnx/emit.h"

#include <math.h>

enum {
    COMPLEX = 2,
    LEAST_RADIX = 4,
    MOST_RADIX = 32,
    TABLE_BUDGET = 1 << 20, /* the numbers in a pass's matrices, beyond which radices shrink */
    TABLE_LIMIT = 1 << 26   /* beyond which they are not kept at all */
};

/* Factors of the length, as large as the budget allows. Empty if the matrices would be too large. */
static IntList choose_radices(Context *cx, int64_t length)
{
    const int64_t per_radix = length * COMPLEX * COMPLEX;
    IntList radices = {0};
    if (length < 1 || length > TABLE_LIMIT)
        return radices;
    int64_t most = MOST_RADIX;
    while (most > LEAST_RADIX && most * per_radix > TABLE_BUDGET)
        most /= 2;
    for (int64_t rest = length; rest > 1 || !radices.count; rest /= radices.at[radices.count - 1]) {
        int64_t radix = most;
        while (rest % radix)
            radix--;
        if (radix == 1 && rest > 1)
            for (radix = most; rest % radix;)
                radix++;
        if (radix * per_radix > TABLE_LIMIT)
            return (IntList){0};
        list_push(cx, &radices, radix);
    }
    return radices;
}

/* Splits each of the subproblems so far into radix smaller ones, of which the first `kept` are needed. */
typedef struct Pass {
    IntList frequencies; /* the lowest that each subproblem leads to */
    int64_t radix, kept;
    int64_t parts; /* of each number that goes in: 1 if it is real */
    double turn, gain;
} Pass;

/* [subproblems, kept * 2, parts * radix]. With n subproblems, input j adds to frequency k + n * q with the
 * factor gain * exp(i * turn * j * (k + n * q) / (n * radix)). */
static Node *pass_matrices(Translation *t, DType dtype, const Pass *p)
{
    const int64_t count = p->frequencies.count;
    const int64_t length = count * p->radix;
    double(*circle)[COMPLEX] = arena_allocate(t->cx, (size_t)length, sizeof *circle);
    for (int64_t i = 0; i < length; i++) {
        circle[i][0] = p->gain * cos(p->turn * (double)i / (double)length);
        circle[i][1] = p->gain * sin(p->turn * (double)i / (double)length);
    }
    Tensor *table =
        tensor_create(t->cx, dtype, 3, (int64_t[]){count, p->kept * COMPLEX, p->parts * p->radix});
    int64_t next = 0;
    for (int64_t row = 0; row < count * p->kept * COMPLEX; row++) {
        int64_t result = row / COMPLEX;
        int64_t frequency = p->frequencies.at[result / p->kept] + count * (result % p->kept);
        for (int64_t part = 0; part < p->parts; part++) {
            double sign = part > row % COMPLEX ? -1 : 1;
            for (int64_t j = 0; j < p->radix; j++) {
                double factor = sign * circle[j * frequency % length][part != row % COMPLEX];
                value_store(dtype, table->data, next++, (Value){.real = factor});
            }
        }
    }
    return node_constant(t->b, table);
}

static IntList next_frequencies(Context *cx, const Pass *p)
{
    IntList next = {0};
    for (int i = 0; i < p->frequencies.count; i++)
        for (int64_t q = 0; q < p->kept; q++)
            list_push(cx, &next, p->frequencies.at[i] + p->frequencies.count * q);
    return next;
}

/* These two take [signals, length, parts], and give at least the first bins of [signals, length, 2]. */

/* Between passes the data is [subproblems, parts, samples, signals], so none of them has to move it. */
static Node *transform_in_passes(Translation *t, Node *x, IntList radices, int64_t bins, bool is_inverse)
{
    Context *cx = t->cx;
    const Index *signals = size_of(x, 0);
    int64_t samples = size_of(x, 1)->constant;
    Pass pass = {.frequencies = onnx_range(t, 0, 1),
                 .parts = size_of(x, 2)->constant,
                 .turn = is_inverse ? 2 * M_PI : -2 * M_PI};
    x = onnx_transpose(t, x, INTS(2, 1, 0));
    for (int i = 0; i < radices.count; i++) {
        int64_t count = pass.frequencies.count;
        pass.radix = radices.at[i];
        pass.kept = i + 1 < radices.count ? pass.radix : (bins + count - 1) / count;
        pass.gain = is_inverse ? 1 / (double)pass.radix : 1;
        samples /= pass.radix;
        x = onnx_reshape(t, x,
                         INDICES(index_int(cx, count), index_int(cx, pass.parts * pass.radix),
                                 index_mul_int(cx, signals, samples)));
        x = APPLY(t, "ingot.matmul", pass_matrices(t, dtype_of(x), &pass), x);
        pass.frequencies = next_frequencies(cx, &pass);
        pass.parts = COMPLEX;
    }
    IntList places = onnx_range(t, 0, pass.frequencies.count);
    for (int i = 0; i < places.count; i++)
        places.at[pass.frequencies.at[i]] = i;
    x = onnx_reshape(t, x, INDICES(index_int(cx, places.count), index_int(cx, COMPLEX), signals));
    return onnx_move_axis(t, onnx_pick(t, x, 0, onnx_vector(t, places)), 2, 0);
}

static Node *transform_directly(Translation *t, Node *x, bool is_inverse)
{
    x = onnx_move_axis(t, onnx_fit_axis(t, x, 2, index_int(t->cx, COMPLEX)), 2, 0);
    Node *parts = node_call(t->b, "dft", NODES(onnx_element(t, x, 0), onnx_element(t, x, 1)),
                            ATTRS(attr_of_int("inverse", is_inverse)));
    return onnx_concatenate(t,
                            NODES(onnx_unsqueeze(t, node_field(t->b, parts, 0), 2),
                                  onnx_unsqueeze(t, node_field(t->b, parts, 1), 2)),
                            2);
}

static const Index *one_side(Context *cx, const Index *length)
{
    return index_add_int(cx, index_div_int(cx, length, 2), 1);
}

/* Along the last axis but one. */
static Node *transform(Translation *t, Node *x, bool is_one_sided, bool is_inverse)
{
    Context *cx = t->cx;
    int axis = rank_of(x) - 2;
    Shape shape = x->type->shape;
    int64_t parts = onnx_fixed_size(t, shape.at[axis + 1], "the size of the last axis");
    if (parts != 1 && parts != COMPLEX)
        fail(cx, "the last axis must have size 1 for real numbers, or 2 for complex ones");
    const Index *length = shape.at[axis];
    const Index *bins = is_one_sided ? one_side(cx, length) : length;
    x = onnx_reshape(t, x,
                     INDICES(shape_count(cx, indices_range(shape, 0, axis)), length, index_int(cx, parts)));
    IntList radices = choose_radices(cx, index_is_constant(length) ? length->constant : 0);
    Node *y = radices.count ? transform_in_passes(t, x, radices, bins->constant, is_inverse)
                            : transform_directly(t, x, is_inverse);
    shape.at[axis] = bins;
    shape.at[axis + 1] = index_int(cx, COMPLEX);
    return onnx_reshape(t, onnx_slice(t, y, 1, index_int(cx, 0), bins), shape);
}

/* The real signal of a half spectrum, in which every bin that has a mirror image counts twice. */
static Node *invert_one_side(Translation *t, Node *x, const Index *length)
{
    Context *cx = t->cx;
    int axis = rank_of(x) - 2;
    Node *doubled = onnx_scale(t, onnx_unsqueeze(t, onnx_count(t, one_side(cx, length)), 1), 2);
    Node *is_own_image = onnx_with(t, "equal", APPLY(t, "floor_mod", doubled, onnx_size(t, length)), 0);
    Node *counts = APPLY(t, "where", is_own_image, onnx_number(t, x, 1), onnx_number(t, x, 2));
    x = APPLY(t, "multiply", onnx_fit_axis(t, x, axis, one_side(cx, length)), counts);
    return onnx_fit_axis(t, transform(t, onnx_fit_axis(t, x, axis, length), false, true), axis + 1,
                         index_int(cx, 1));
}

static const Index *size_input(Translation *t, int i, const char *what)
{
    return onnx_as_sizes(t, onnx_only_element(t, onnx_input(t, i)), what).at[0];
}

static Node *translate_dft(Translation *t)
{
    enum { FIRST_WITH_AXIS_INPUT = 20 };
    Context *cx = t->cx;
    Node *x = onnx_input(t, 0);
    Node *given = onnx_moved(t, "axis", 2, FIRST_WITH_AXIS_INPUT);
    int64_t usual = t->opset >= FIRST_WITH_AXIS_INPUT ? -2 : 1;
    int axis = onnx_wrap_axis(t, given ? onnx_fixed_int(t, given, "the axis") : usual, rank_of(x));
    int last = rank_of(x) - 2;
    if (axis > last)
        fail(cx, "the last axis holds the real and imaginary parts, and cannot be transformed");
    bool is_one_sided = onnx_flag(t, "onesided", false);
    bool is_inverse = onnx_flag(t, "inverse", false);

    const Index *length = size_of(x, axis);
    if (onnx_optional(t, 1))
        length = size_input(t, 1, "dft_length");
    else if (is_one_sided && is_inverse)
        length = index_mul_int(cx, index_add_int(cx, length, -1), 2);
    x = onnx_move_axis(t, x, axis, last);
    x = is_one_sided && is_inverse
            ? invert_one_side(t, x, length)
            : transform(t, onnx_fit_axis(t, x, last, length), is_one_sided, is_inverse);
    return onnx_move_axis(t, x, last, axis);
}

/* Exporters also write real signals without their last axis. */
static Node *translate_stft(Translation *t)
{
    enum { SIGNAL, STEP, WINDOW, FRAME_LENGTH };
    Node *signal = onnx_input(t, SIGNAL);
    signal = rank_of(signal) == 2 ? onnx_unsqueeze(t, signal, 2) : onnx_input_of_rank(t, SIGNAL, 3);
    Node *window = onnx_optional(t, WINDOW) ? onnx_input_of_rank(t, WINDOW, 1) : NULL;
    const Index *length = window ? size_of(window, 0) : size_of(signal, 1);
    if (onnx_optional(t, FRAME_LENGTH)) {
        const Index *given = size_input(t, FRAME_LENGTH, "frame_length");
        length = window ? length : given;
        onnx_require_same(t, length, given, "the window's length and frame_length");
    }
    Node *frames = node_call(t->b, "ingot.frames", NODES(signal),
                             ATTRS(attr_of_int("axis", 1), attr_of_size(t->cx, "length", length),
                                   attr_of_size(t->cx, "step", size_input(t, STEP, "frame_step"))));
    if (window)
        frames = APPLY(t, "multiply", frames, onnx_unsqueeze(t, window, 1));
    return transform(t, frames, onnx_flag(t, "onesided", true), false);
}

static Node *real_count(Translation *t, const Index *count)
{
    return onnx_cast(t, onnx_count(t, count), DTYPE_FLOAT64);
}

static Node *real_input(Translation *t, int i)
{
    return onnx_cast(t, onnx_only_element(t, onnx_input(t, i)), DTYPE_FLOAT64);
}

enum { WINDOW_HANN, WINDOW_HAMMING, WINDOW_BLACKMAN, HARMONIC_LIMIT = 3 };

/* Each window is a sum of cosines. */
static Node *translate_window(Translation *t)
{
    static const double amplitudes[][HARMONIC_LIMIT] = {[WINDOW_HANN] = {0.5, -0.5},
                                                        [WINDOW_HAMMING] = {25.0 / 46, -21.0 / 46},
                                                        [WINDOW_BLACKMAN] = {0.42, -0.5, 0.08}};
    const double *amplitude = amplitudes[t->row->variant];
    Node *period = onnx_with(t, "subtract", real_input(t, 0), !onnx_flag(t, "periodic", true));
    Node *phase = APPLY(t, "divide", real_count(t, size_input(t, 0, "the size")), period);
    Node *sum = onnx_number(t, phase, amplitude[0]);
    for (int i = 1; i < HARMONIC_LIMIT && amplitude[i] != 0; i++)
        sum = APPLY(t, "add", sum,
                    onnx_scale(t, APPLY(t, "cos", onnx_scale(t, phase, 2 * M_PI * i)), amplitude[i]));
    return onnx_cast(t, sum, onnx_dtype(t, "output_datatype", DTYPE_FLOAT32));
}

/* The bins at which the filters start, peak and end. They are evenly spaced in log(1 + hertz / 700). */
static Node *mel_corners(Translation *t, const Index *count)
{
    enum { DFT_LENGTH = 1, SAMPLE_RATE, LOW, HIGH, BREAK_HERTZ = 700 };
    Node *low = APPLY(t, "ingot.log1p", onnx_with(t, "divide", real_input(t, LOW), BREAK_HERTZ));
    Node *high = APPLY(t, "ingot.log1p", onnx_with(t, "divide", real_input(t, HIGH), BREAK_HERTZ));
    Node *step =
        APPLY(t, "divide", APPLY(t, "subtract", high, low), onnx_cast(t, onnx_size(t, count), DTYPE_FLOAT64));
    Node *mels = APPLY(t, "add", APPLY(t, "multiply", real_count(t, count), step), low);
    Node *hertz = onnx_scale(t, APPLY(t, "ingot.expm1", mels), BREAK_HERTZ);
    return APPLY(t, "floor_divide",
                 APPLY(t, "multiply", hertz, onnx_with(t, "add", real_input(t, DFT_LENGTH), 1)),
                 real_input(t, SAMPLE_RATE));
}

static Node *translate_mel_weights(Translation *t)
{
    enum { START, PEAK, END };
    Context *cx = t->cx;
    const Index *filters = size_input(t, 0, "num_mel_bins");
    Node *all = mel_corners(t, index_add_int(cx, filters, END));
    Node *corners[END + 1];
    for (int i = START; i <= END; i++)
        corners[i] = onnx_slice(t, all, 0, index_int(cx, i), index_add_int(cx, filters, i));
    Node *bins = onnx_unsqueeze(t, real_count(t, one_side(cx, size_input(t, 1, "dft_length"))), 1);
    Node *foot = APPLY(t, "where", APPLY(t, "less", bins, corners[PEAK]), corners[START], corners[END]);
    Node *distance = APPLY(t, "abs", APPLY(t, "subtract", bins, corners[PEAK]));
    Node *reach = onnx_with(t, "maximum", APPLY(t, "abs", APPLY(t, "subtract", foot, corners[PEAK])), 1);
    Node *weights = APPLY(t, "nn.relu", APPLY(t, "divide", APPLY(t, "subtract", reach, distance), reach));
    return onnx_cast(t, weights, onnx_dtype(t, "output_datatype", DTYPE_FLOAT32));
}

/* clang-format off */
#define WINDOW(name, kind) {name, 17, {1, 1}, translate_window, "output_datatype periodic", .variant = (kind)}

const OnnxRow onnx_signal_rows[] = {
    WINDOW("BlackmanWindow", WINDOW_BLACKMAN),
    {"DFT", 17, {1, 3}, translate_dft, "axis inverse onesided", .flags = ROW_ON_FLOATS},
    WINDOW("HammingWindow", WINDOW_HAMMING),
    WINDOW("HannWindow", WINDOW_HANN),
    {"MelWeightMatrix", 17, {5, 5}, translate_mel_weights, "output_datatype"},
    {"STFT", 17, {2, 4}, translate_stft, "onesided", .flags = ROW_ON_FLOATS},
    {0},
};
/* clang-format on */
