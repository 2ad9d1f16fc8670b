/* Cuts loops where a condition changes, so that pads, concatenations and the borders of windows cost nothing
 * in the loop. */
#include "codegen/kernel/loops.h"

/* Cuts along different axes multiply. Past this many for each condition, the rest is decided at run time. */
enum { CUTS_PER_CONDITION = 2, SPARE_CUTS = 12, SEARCH_DEPTH = 6, WINDOW_AXES = 2, MOST_TAPS = 7 };

/* Something that is one thing where margin >= 0, and another elsewhere: a comparison, a minimum or a maximum.
 */
typedef struct Condition {
    const Index *margin;
    const Scalar *comparison;
    const Atom *extreme;
} Condition;

typedef LIST(Condition) ConditionList;

typedef struct Cutter {
    Context *cx;
    bool outermost_only;
    int cuts_left;
    NestList *pieces;
} Cutter;

static bool is_cuttable(const Index *index)
{
    return !index->reads_data && index->constant > -ELEMENT_LIMIT && index->constant < ELEMENT_LIMIT;
}

static void add_extremes(Context *cx, const Index *index, ConditionList *conditions, int depth)
{
    for (int i = 0; depth > 0 && i < index->term_count; i++)
        for (int j = 0; j < index->terms[i].product->count; j++) {
            const Atom *atom = index->terms[i].product->at[j];
            if (!atom->right || !atom->variables->has_axes)
                continue;
            add_extremes(cx, atom->left, conditions, depth - 1);
            add_extremes(cx, atom->right, conditions, depth - 1);
            if ((atom->kind == ATOM_MIN || atom->kind == ATOM_MAX) && is_cuttable(atom->left) &&
                is_cuttable(atom->right))
                list_push(cx, conditions,
                          (Condition){index_sub(cx, atom->right, atom->left), .extreme = atom});
        }
}

static ConditionList find_conditions(Context *cx, const Nest *nest)
{
    ConditionList conditions = {0};
    ScalarList scalars = nest_scalars(cx, nest);
    for (int i = 0; i < scalars.count; i++) {
        const Scalar *scalar = scalars.at[i];
        bool strict = scalar_is_operation(scalar, OP_LESS);
        if ((!strict && !scalar_is_operation(scalar, OP_LESS_EQUAL)) || scalar->reads_data ||
            !scalar->variables->has_axes || scalar->operands[0]->dtype != DTYPE_INT64)
            continue;
        const Index *left = index_of_scalar(cx, scalar->operands[0]);
        const Index *right = index_of_scalar(cx, scalar->operands[1]);
        if (is_cuttable(left) && is_cuttable(right))
            list_push(cx, &conditions,
                      (Condition){index_add_int(cx, index_sub(cx, right, left), -strict), scalar});
    }
    IndexList indices = nest_indices(cx, nest);
    for (int i = 0; i < indices.count; i++)
        add_extremes(cx, indices.at[i], &conditions, SEARCH_DEPTH);
    return conditions;
}

/* Along an axis, a condition is one way before `first`, the other way from `second` on, and undecided
 * between. */
typedef struct Cut {
    const Index *axis, *first, *second;
    bool holds_first;
} Cut;

/* A window is worth cutting only along the axes that spans cover. Its taps are summed, or else are a short
 * axis further out. */
static bool may_leave_undecided(const Cutter *c, const Nest *nest, int position, const Index *rest)
{
    for (int i = 0; i < nest->axes.count; i++)
        if (variables_have(rest->variables, nest->axes.at[i]) &&
            (i > position || index_extent(nest->axes.at[i])->high > MOST_TAPS))
            return false;
    return !c->outermost_only && position >= nest->axes.count - WINDOW_AXES;
}

static bool find_cut(const Cutter *c, const Nest *nest, int position, const Condition *condition, Cut *cut)
{
    Context *cx = c->cx;
    const Index *axis = nest->axes.at[position];
    const Index *step = index_step(cx, condition->margin, axis);
    if (!step || !index_is_constant(step) || step->constant == 0 || index_extent(axis)->variables->has_axes)
        return false;
    /* Written as: rising * axis >= threshold */
    bool holds_first = step->constant < 0;
    const Index *rest = index_sub(cx, condition->margin, index_mul(cx, step, axis));
    const Index *threshold = holds_first ? index_add_int(cx, rest, 1) : index_mul_int(cx, rest, -1);
    const Index *rising = holds_first ? index_mul_int(cx, step, -1) : step;
    if (rest->variables->has_axes && !may_leave_undecided(c, nest, position, rest))
        return false;
    const Index *least = index_least(cx, threshold);
    const Index *greatest = index_greatest(cx, threshold);
    if (!least || !greatest || least->reads_data || greatest->reads_data)
        return false;

    const Index *zero = index_int(cx, 0);
    const Index *first = index_clamp(cx, index_ceil_div(cx, least, rising), zero, index_extent(axis));
    const Index *second = index_clamp(cx, index_ceil_div(cx, greatest, rising), first, index_extent(axis));
    *cut = (Cut){axis, first, least == greatest ? first : second, holds_first};
    return !index_is(cut->first, 0) || cut->second != index_extent(axis);
}

static Nest *decide(Context *cx, const Nest *nest, const Condition *condition, bool holds)
{
    Substitution s = {.cx = cx};
    const Atom *extreme = condition->extreme;
    if (extreme)
        substitution_bind(&s, extreme->alone,
                          holds == (extreme->kind == ATOM_MIN) ? extreme->left : extreme->right);
    else
        substitution_replace(&s, condition->comparison, scalar_bool(cx, holds));
    return nest_substitute(&s, nest);
}

static void cut_nest(Cutter *c, Nest *nest, IndexList settled);

/* The part of the nest in [begin, end) along the axis. A border is not cut along that axis again. */
static void add_part(Cutter *c, const Nest *nest, const Index *axis, const Index *begin, const Index *end,
                     IndexList settled, bool is_border)
{
    Context *cx = c->cx;
    const Index *extent = index_sub(cx, end, begin);
    if (extent->high <= 0)
        return;
    Indices part = shape_axes(cx, INDICES(extent));
    settled = axes_replace(cx, settled, NULL, (Indices){0});
    if (is_border)
        list_push(cx, &settled, part.at[0]);
    cut_nest(c, nest_rebind(cx, nest, axis, index_add(cx, begin, part.at[0]), part), settled);
}

static bool extents_depend_on(const Nest *nest, const Index *axis)
{
    for (int i = 0; i < nest->axes.count + nest->summed.count; i++) {
        const Index *other = i < nest->axes.count ? nest->axes.at[i] : nest->summed.at[i - nest->axes.count];
        if (variables_have(index_extent(other)->variables, axis))
            return true;
    }
    return false;
}

static void cut_nest(Cutter *c, Nest *nest, IndexList settled)
{
    Context *cx = c->cx;
    ConditionList conditions = find_conditions(cx, nest);
    int innermost = c->outermost_only && nest->axes.count ? 0 : nest->axes.count - 1;
    for (int position = innermost; position >= 0 && c->cuts_left > 0; position--) {
        if (axes_have(settled, nest->axes.at[position]) || extents_depend_on(nest, nest->axes.at[position]))
            continue;
        /* The first condition is the root of a concatenation's tree, so its halves shrink evenly. */
        for (int i = 0; i < conditions.count; i++) {
            Cut cut;
            if (!find_cut(c, nest, position, &conditions.at[i], &cut))
                continue;
            c->cuts_left--;
            add_part(c, decide(cx, nest, &conditions.at[i], cut.holds_first), cut.axis, index_int(cx, 0),
                     cut.first, settled, false);
            add_part(c, nest, cut.axis, cut.first, cut.second, settled, true);
            add_part(c, decide(cx, nest, &conditions.at[i], !cut.holds_first), cut.axis, cut.second,
                     index_extent(cut.axis), settled, false);
            return;
        }
    }
    list_push(cx, c->pieces, nest);
}

void nest_cut_at_conditions(Context *cx, Nest *nest, bool outermost_only, NestList *pieces)
{
    /* Pieces run one after another, which keeps the order of steps only along the outermost axis. */
    Cutter c = {cx, outermost_only || nest->ordered,
                CUTS_PER_CONDITION * find_conditions(cx, nest).count + SPARE_CUTS, pieces};
    cut_nest(&c, nest, (IndexList){0});
}
