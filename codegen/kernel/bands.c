/* Runs a chain of convolutions together, a band of lines at a time, so that what passes between them never
 * leaves the cache. A task is one band of one image.
 *
 * Each link has a private buffer for the lines that its reader's window covers. The lines that the next band
 * shares with this one are moved to its front, so only a thread's first task computes them again. */
#include "codegen/kernel/schedule.h"

enum { IMAGE_AXIS, LINE_AXIS };
enum { BAND_BYTES = 300 << 10, LEAST_BANDS = 4 };

/* How the lines of a convolution's result reach into its input. */
typedef struct Reach {
    int64_t stride, span, before;
} Reach;

/* The lines [first, end) that a convolution computes in one task, at most `most`. */
typedef struct Lines {
    const Index *first, *end, *count;
    int64_t most;
} Lines;

static Reach reach_of(const Phase *phase)
{
    const Window *window = &phase->request->routine->convolution.windows[0];
    int64_t taps = phase->request->operands[1].shape.at[0]->constant;
    return (Reach){window->stride, (taps - 1) * window->dilation + 1, window->before->constant};
}

static int64_t lines_reached(Reach reach, int64_t lines)
{
    return (lines - 1) * reach.stride + reach.span;
}

static bool works_by_lines(const Phase *phase)
{
    if (phase->kind != PHASE_ROUTINE || phase->request->routine->kind != ROUTINE_CONVOLUTION)
        return false;
    const RoutineRequest *request = phase->request;
    Shape input = request->operands[0].shape;
    Shape result = request->result.shape;
    if (request->routine->convolution.transposed ||
        !index_is_constant(request->routine->convolution.windows[0].before) ||
        !shape_is_static(indices_range(input, LINE_AXIS, input.rank)) ||
        !shape_is_static(indices_range(result, LINE_AXIS, result.rank)))
        return false;
    /* Every line of the result meets the input. */
    Reach reach = reach_of(phase);
    return reach.before >= 0 && reach.before < reach.span &&
           (result.at[LINE_AXIS]->constant - 1) * reach.stride - reach.before < input.at[LINE_AXIS]->constant;
}

static bool is_dense(Context *cx, const View *view)
{
    Indices axes = shape_axes(cx, view->shape);
    View dense = view_of(cx, view->buffer, shape_flatten(cx, view->shape, axes), view->shape, axes);
    return index_is(view->offset, 0) && indices_equal(view->steps, dense.steps);
}

/* Whether one phase writes nothing but the input of the next, which nothing else reads. */
static bool are_linked(const Schedule *s, int position)
{
    Context *cx = s->cx;
    const Phase *writer = s->phases.at[position];
    const Phase *reader = s->phases.at[position + 1];
    if (!works_by_lines(writer) || !works_by_lines(reader) || reach_of(reader).stride > reach_of(reader).span)
        return false;
    const View *written = &writer->request->result;
    const View *read = &reader->request->operands[0];
    const Buffer *link = written->buffer;
    if (link->kind != BUFFER_SHARED || read->buffer != link || !indices_equal(written->shape, read->shape) ||
        !is_dense(cx, written) || !is_dense(cx, read) ||
        schedule_sole_reader(s, position, link) != position + 1)
        return false;
    const RoutineRequest *request = reader->request;
    if (request->residual.buffer == link || request->bias.buffer == link ||
        request->operands[1].buffer == link)
        return false;
    return (!writer->nests.count || writer->nests.at[0]->stores.at[0].buffer == link) &&
           (!reader->nests.count || !nest_reads(cx, reader->nests.at[0], link));
}

static int64_t line_size(Context *cx, Shape shape)
{
    return shape_count(cx, indices_range(shape, LINE_AXIS + 1, shape.rank))->constant;
}

static int64_t band_bytes(Context *cx, PhaseList chain, int64_t lines)
{
    int64_t bytes = 0;
    for (int i = chain.count - 1; i > 0; i--) {
        const View *link = &chain.at[i]->request->operands[0];
        lines = lines_reached(reach_of(chain.at[i]), lines);
        bytes += lines * line_size(cx, link->shape) * dtypes[link->dtype].size;
    }
    return bytes;
}

static int64_t choose_band_lines(Context *cx, PhaseList chain, int64_t height)
{
    int64_t lines = 1;
    while (2 * lines * LEAST_BANDS <= height && band_bytes(cx, chain, 2 * lines) <= BAND_BYTES)
        lines *= 2;
    while ((lines + 1) * LEAST_BANDS <= height && band_bytes(cx, chain, lines + 1) <= BAND_BYTES)
        lines++;
    return lines;
}

static Lines name_lines(Context *cx, Band *band, int position, const Index *first, const Index *end,
                        int64_t most)
{
    Lines lines = {locals_add(cx, &band->locals, arena_format(cx, "first%d", position), first), .most = most};
    lines.count = locals_add(cx, &band->locals, arena_format(cx, "lines%d", position),
                             index_max(cx, index_sub(cx, end, lines.first), index_int(cx, 0)));
    lines.end = index_add(cx, lines.first, lines.count);
    /* The bound is what the routines plan for. */
    lines.count = index_min(cx, lines.count, index_int(cx, most));
    return lines;
}

/* The view of some lines of one image. A private buffer starts at the line `base` of that image. */
static void narrow(Context *cx, View *view, const Index *image, const Index *first, const Index *count,
                   const Index *base)
{
    if (!view->buffer)
        return;
    const Index *line = base ? index_sub(cx, first, base) : first;
    const Index *start = index_mul(cx, line, view->steps.at[LINE_AXIS]);
    view->offset = base ? start
                        : index_add(cx, view->offset,
                                    index_add(cx, start, index_mul(cx, image, view->steps.at[IMAGE_AXIS])));
    view->shape.at[IMAGE_AXIS] = index_int(cx, 1);
    view->steps.at[IMAGE_AXIS] = index_int(cx, 0);
    view->shape.at[LINE_AXIS] = count;
}

/* Makes a phase compute only these lines. The bases are those of its result and its input, where they are
 * private. */
static void narrow_phase(Context *cx, Phase *phase, const Index *image, Lines lines, const Index *base,
                         const Index *input_base)
{
    RoutineRequest *request = phase->request;
    Shape shape = request->result.shape;
    const Index *image_start = index_mul(cx, image, shape.at[LINE_AXIS]);
    if (phase->nests.count) {
        const Index *row = phase->locals.at[0].variable;
        const Index *pixels = shape_count(cx, indices_range(shape, LINE_AXIS + 1, shape.rank - 1));
        Substitution moved = {.cx = cx};
        substitution_bind(&moved, row,
                          index_add(cx, row, index_mul(cx, index_add(cx, image_start, lines.first), pixels)));
        Map starts = {0};
        if (base)
            map_put(cx, &starts, request->result.buffer,
                    index_mul_int(cx, index_add(cx, image_start, base), line_size(cx, shape)));
        phase->nests.at[0] = nest_rebase(cx, nest_substitute(&moved, phase->nests.at[0]), &starts);
    }
    narrow(cx, &request->result, image, lines.first, lines.count, base);
    narrow(cx, &request->residual, image, lines.first, lines.count, NULL);

    Reach reach = reach_of(phase);
    Routine *routine = arena_copy(cx, request->routine, sizeof *routine);
    const Index *top = index_add_int(cx, index_mul_int(cx, lines.first, reach.stride), -reach.before);
    const Index *first = index_max(cx, top, index_int(cx, 0));
    const Index *count = lines.count;
    if (reach.span > 1 || reach.stride > 1) {
        const Index *end = index_add(
            cx, top,
            index_add_int(cx, index_mul_int(cx, lines.count, reach.stride), reach.span - reach.stride));
        count = index_sub(cx, index_min(cx, end, request->operands[0].shape.at[LINE_AXIS]), first);
        count = index_clamp(cx, count, index_int(cx, 0), index_int(cx, lines_reached(reach, lines.most)));
    }
    routine->convolution.windows[0].before = index_sub(cx, first, top);
    narrow(cx, &request->operands[0], image, first, count, input_base);
    request->routine = routine;
    request->sums_directly = true;
}

/* Moves the lines that the reader's next band shares to the front of the buffer. */
static Phase *carry_lines(Context *cx, Buffer *link, int64_t line, Reach reach, Lines reader)
{
    const Index *axis = index_axis(cx, index_int(cx, (reach.span - reach.stride) * line));
    const Index *shift = index_mul_int(cx, reader.count, reach.stride * line);
    return phase_of_nest(cx,
                         nest_create(cx, axes_of(cx, INDICES(axis)),
                                     (Store){link, axis, buffer_load(cx, link, index_add(cx, axis, shift))}));
}

/* Works from the last convolution back to the first. */
static void add_band(Context *cx, PhaseList chain, PhaseList *phases)
{
    Shape shape = chain.at[chain.count - 1]->request->result.shape;
    int64_t most = choose_band_lines(cx, chain, shape.at[LINE_AXIS]->constant);
    Shape tasks = INDICES(shape.at[IMAGE_AXIS], index_ceil_div(cx, shape.at[LINE_AXIS], index_int(cx, most)));
    Band *band = NEW(cx, Band);
    *band = (Band){index_axis(cx, shape_count(cx, tasks)), .scratch_size = index_int(cx, 0)};
    list_push(cx, &band->locals, (Local){index_size(cx, NULL), .name = "(task > task_first)"});
    Indices place = shape_unflatten(cx, tasks, band->task);
    const Index *image = locals_add(cx, &band->locals, "image", place.at[0]);
    const Index *follows =
        locals_add(cx, &band->locals, "follows", index_min(cx, place.at[1], band->locals.at[0].variable));
    const Index *first = index_mul_int(cx, place.at[1], most);
    Lines lines = name_lines(cx, band, chain.count - 1, first,
                             index_min(cx, index_add_int(cx, first, most), shape.at[LINE_AXIS]), most);

    PhaseList carries = {0};
    const Index *base = NULL;
    for (int i = chain.count - 1; i > 0; i--) {
        Reach reach = reach_of(chain.at[i]);
        Shape input = chain.at[i]->request->operands[0].shape;
        Buffer *link = (Buffer *)chain.at[i]->request->operands[0].buffer;
        link->kind = BUFFER_PRIVATE;
        link->count =
            index_int(cx, (lines_reached(reach, lines.most) + reach.stride - 1) * line_size(cx, input));
        if (reach.span > reach.stride)
            list_push(cx, &carries, carry_lines(cx, link, line_size(cx, input), reach, lines));

        const Index *top = index_add_int(cx, index_mul_int(cx, lines.first, reach.stride), -reach.before);
        const Index *end = index_add_int(cx, index_mul_int(cx, lines.end, reach.stride),
                                         reach.span - reach.stride - reach.before);
        narrow_phase(cx, chain.at[i], image, lines, base, top);
        base = top;
        first = index_clamp(cx, index_add(cx, top, index_mul_int(cx, follows, reach.span - reach.stride)),
                            index_int(cx, 0), input.at[LINE_AXIS]);
        lines = name_lines(cx, band, i - 1, first, index_min(cx, end, input.at[LINE_AXIS]),
                           lines_reached(reach, lines.most));
    }
    narrow_phase(cx, chain.at[0], image, lines, base, NULL);

    for (int i = 0; i < chain.count + carries.count; i++) {
        Phase *phase = i < chain.count ? chain.at[i] : carries.at[i - chain.count];
        phase->band = band;
        list_push(cx, phases, phase);
    }
}

void schedule_run_in_bands(Schedule *s)
{
    /* Links are found first, since making a band changes what the phases touch. */
    bool *linked = NEW_ARRAY(s->cx, bool, s->phases.count);
    for (int i = 0; i + 1 < s->phases.count; i++)
        linked[i] = are_linked(s, i);
    PhaseList phases = {0};
    for (int first = 0, last = 0; first < s->phases.count; first = ++last) {
        while (linked[last])
            last++;
        if (last > first)
            add_band(s->cx, (PhaseList){s->phases.at + first, last - first + 1}, &phases);
        else
            list_push(s->cx, &phases, s->phases.at[first]);
    }
    s->phases = phases;
}
