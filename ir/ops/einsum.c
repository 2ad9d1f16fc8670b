/* einsum. The operands are contracted in pairs from the left, each pair by a matrix product if it has one. */
#include "ir/ops/define.h"
#include "ir/ops/tables.h"
#include "ir/routine.h"

#include <string.h>

/* Labels are numbered in the order of an implicit result: the axes of an ellipsis, capitals, small letters.
 */
enum { LETTER_COUNT = 26, FIRST_CAPITAL = RANK_LIMIT, FIRST_SMALL = FIRST_CAPITAL + LETTER_COUNT };
enum { LABEL_COUNT = FIRST_SMALL + LETTER_COUNT };

typedef uint64_t LabelSet;
_Static_assert(LABEL_COUNT <= sizeof(LabelSet) * 8, "every label has a bit");

/* A stage with a label for each axis. */
typedef struct Factor {
    const Stage *stage;
    AxisList labels;
} Factor;

typedef struct Equation {
    Context *cx;
    Call *call;
    const char *text;
    const Index *sizes[LABEL_COUNT]; /* NULL for a label that no operand has */
    int uses[LABEL_COUNT];
} Equation;

static LabelSet label_bit(int label)
{
    return (LabelSet)1 << label;
}

static LabelSet label_set(AxisList labels)
{
    LabelSet set = 0;
    for (int i = 0; i < labels.count; i++)
        set |= label_bit(labels.at[i]);
    return set;
}

static _Noreturn void refuse(const Equation *e, const char *why)
{
    call_fail(e->cx, e->call, "the equation \"%s\" %s", e->text, why);
}

static void push_label(const Equation *e, AxisList *labels, int label)
{
    if (labels->count == RANK_LIMIT)
        refuse(e, "needs a tensor of too high a rank");
    labels->at[labels->count++] = label;
}

/* Appends the labels that are in the set, in their order in `order` and once each. */
static void push_labels(const Equation *e, AxisList *labels, AxisList order, LabelSet set)
{
    for (int i = 0; i < order.count; i++)
        if ((set & ~label_set(*labels) & label_bit(order.at[i])) != 0)
            push_label(e, labels, order.at[i]);
}

static int label_of_letter(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return FIRST_CAPITAL + letter - 'A';
    return letter >= 'a' && letter <= 'z' ? FIRST_SMALL + letter - 'a' : -1;
}

/* The labels in text up to its end, a comma or an arrow. An ellipsis stands for that many axes. */
static AxisList read_labels(const Equation *e, const char **text, int ellipsis_rank)
{
    AxisList labels = {0};
    bool has_ellipsis = false;
    for (const char *at = *text;; *text = ++at) {
        if (*at == '\0' || *at == ',' || *at == '-')
            return labels;
        if (!has_ellipsis && strncmp(at, "...", strlen("...")) == 0) {
            for (int i = ellipsis_rank; i > 0; i--)
                push_label(e, &labels, FIRST_CAPITAL - i);
            has_ellipsis = true;
            at += strlen("...") - 1;
        } else if (label_of_letter(*at) >= 0) {
            push_label(e, &labels, label_of_letter(*at));
        } else if (*at != ' ') {
            refuse(e, "is malformed");
        }
    }
}

static Factor read_factor(Equation *e, const char **text, const Stage *stage)
{
    const char *ahead = *text;
    int named = read_labels(e, &ahead, 0).count;
    Factor factor = {stage, read_labels(e, text, stage->shape.rank - named)};
    if (factor.labels.count != stage->shape.rank)
        refuse(e, "does not match the rank of an operand");
    for (int i = 0; i < stage->shape.rank; i++) {
        int label = factor.labels.at[i];
        Shape size = INDICES(stage->shape.at[i]);
        if (e->uses[label]++ > 0)
            size = call_broadcast(e->cx, e->call, INDICES(e->sizes[label]), size);
        e->sizes[label] = size.at[0];
    }
    return factor;
}

static AxisList read_result(const Equation *e, const char *text)
{
    AxisList labels = {0};
    int ellipsis_rank = 0;
    for (int label = 0; label < LABEL_COUNT; label++) {
        bool is_ellipsis = label < FIRST_CAPITAL && e->uses[label] > 0;
        ellipsis_rank += is_ellipsis;
        if (*text == '\0' && (is_ellipsis || e->uses[label] == 1))
            push_label(e, &labels, label);
    }
    if (*text == '\0')
        return labels;
    if (strncmp(text, "->", strlen("->")) != 0)
        refuse(e, "does not match the number of operands");
    text += strlen("->");
    labels = read_labels(e, &text, ellipsis_rank);
    if (*text != '\0')
        refuse(e, "is malformed");
    if (__builtin_popcountll(label_set(labels)) != labels.count)
        refuse(e, "repeats a label in the result");
    for (int i = 0; i < labels.count; i++)
        if (!e->sizes[labels.at[i]])
            refuse(e, "has a label in the result that no operand has");
    return labels;
}

static Shape shape_of_labels(const Equation *e, AxisList labels)
{
    Shape shape = {.rank = labels.count};
    for (int i = 0; i < labels.count; i++)
        shape.at[i] = e->sizes[labels.at[i]];
    return shape;
}

/* The factor with exactly these labels: it is summed over any others, and repeated along those that it lacks.
 */
static const Stage *project(const Equation *e, Factor factor, AxisList labels)
{
    Context *cx = e->cx;
    AxisList summed = {0};
    push_labels(e, &summed, factor.labels, ~label_set(labels));
    Stage *out = map_begin(cx, shape_of_labels(e, labels));
    Indices inner = shape_axes(cx, shape_of_labels(e, summed));
    const Index *subscripts[LABEL_COUNT] = {0};
    for (int i = 0; i < labels.count; i++)
        subscripts[labels.at[i]] = out->axes.at[i];
    for (int i = 0; i < summed.count; i++)
        subscripts[summed.at[i]] = inner.at[i];
    Indices position = {.rank = factor.labels.count};
    for (int i = 0; i < position.rank; i++)
        position.at[i] = subscripts[factor.labels.at[i]];
    const Scalar *term = scalar_load_broadcast(cx, factor.stage, shape_of_labels(e, factor.labels), position);
    return map_end(cx, out, scalar_reduce(cx, OP_ADD, inner, term));
}

/* The factor as a stack of matrices. */
static const Stage *as_matrices(const Equation *e, Factor factor, AxisList batch, AxisList rows,
                                AxisList columns)
{
    Context *cx = e->cx;
    Shape matrix =
        INDICES(shape_count(cx, shape_of_labels(e, rows)), shape_count(cx, shape_of_labels(e, columns)));
    Shape shape = indices_join(cx, shape_of_labels(e, batch), matrix);
    push_labels(e, &batch, rows, label_set(rows));
    push_labels(e, &batch, columns, label_set(columns));
    return stage_reshape(cx, project(e, factor, batch), shape);
}

/* The product of two factors, summed over the labels that are not needed later. */
static Factor contract(const Equation *e, Factor a, Factor b, LabelSet needed)
{
    Context *cx = e->cx;
    LabelSet shared = label_set(a.labels) & label_set(b.labels);
    AxisList batch = {0};
    AxisList rows = {0};
    AxisList columns = {0};
    AxisList summed = {0};
    push_labels(e, &batch, a.labels, shared & needed);
    push_labels(e, &rows, a.labels, ~shared & needed);
    push_labels(e, &columns, b.labels, ~shared & needed);
    push_labels(e, &summed, a.labels, shared & ~needed);
    AxisList labels = batch;
    push_labels(e, &labels, rows, needed);
    push_labels(e, &labels, columns, needed);
    if (summed.count == 0)
        return (Factor){stage_combine(cx, OP_MULTIPLY, project(e, a, labels), project(e, b, labels)), labels};
    const Stage *product = stage_product(cx, as_matrices(e, a, batch, rows, summed),
                                         as_matrices(e, b, batch, summed, columns), a.stage->dtype);
    return (Factor){stage_reshape(cx, product, shape_of_labels(e, labels)), labels};
}

static void define_einsum(Context *cx, Call *call)
{
    require_some_inputs(cx, call);
    require_number(cx, call, call->inputs[0]);
    Equation e = {.cx = cx, .call = call, .text = attr_text(cx, call, "equation")};
    int count = call->input_count;
    Factor *factors = NEW_ARRAY(cx, Factor, count);
    const char *text = e.text;
    for (int i = 0; i < count; i++) {
        require_dtype(cx, call, call->inputs[i], call->inputs[0]->dtype);
        if (i > 0 && *text++ != ',')
            refuse(&e, "does not match the number of operands");
        factors[i] = read_factor(&e, &text, call->inputs[i]);
    }
    AxisList result = read_result(&e, text);

    LabelSet *needed_after = NEW_ARRAY(cx, LabelSet, count);
    needed_after[count - 1] = label_set(result);
    for (int i = count - 1; i > 0; i--)
        needed_after[i - 1] = needed_after[i] | label_set(factors[i].labels);
    Factor total = factors[0];
    for (int i = 1; i < count; i++)
        total = contract(&e, total, factors[i], needed_after[i]);
    call_output(cx, call, project(&e, total, result));
}

const OpDef einsum_ops[] = {
    ROW("einsum", INJECTIVE, 1, define_einsum, .flags = OP_TAKES_TUPLE,
        .attrs = ATTR_SPECS(REQUIRED("equation"))),
    {0},
};
