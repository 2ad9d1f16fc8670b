/* Known elements. */
#include "ir/known.h"

#include "ir/effort.h"
#include "ir/evaluate.h"
#include "ir/substitute.h"
#include "ir/type.h"

/* Known elements are printed as trees, so sharing in them must stay small. Evaluation while types are
 * inferred must stay quick: larger work is left to constant folding. */
enum { TREE_LIMIT = 200, STEP_LIMIT = 4096, EVALUATION_LIMIT = 1 << 24 };

typedef enum Knowledge { UNKNOWN, FROM_SIZES, FROM_CONSTANTS } Knowledge;

static bool mentions_sizes(const Variables *variables)
{
    for (int i = 0; i < variables->count; i++)
        if (variables->at[i]->kind != ATOM_AXIS)
            return true;
    return false;
}

static Knowledge knowledge_of_stage(Context *cx, const Stage *stage)
{
    if (stage->kind == STAGE_INPUT)
        return stage->constant && stage->constant->data ? FROM_CONSTANTS
               : stage->known                           ? FROM_SIZES
                                                        : UNKNOWN;
    bool constant = shape_is_static(stage->shape);
    ScalarList scalars = stage_scalars(cx, stage);
    for (int i = 0; i < scalars.count; i++)
        constant &= !mentions_sizes(scalars.at[i]->variables);
    for (int i = 0; stage->kind == STAGE_UPDATE && i < stage->axes.rank; i++)
        constant &=
            index_is_constant(stage->axes.at[i]) || index_is_constant(index_extent(stage->axes.at[i]));
    for (int i = 0; i < stage->target.rank; i++)
        constant &= !mentions_sizes(stage->target.at[i]->variables);
    return constant ? FROM_CONSTANTS : FROM_SIZES;
}

static Knowledge knowledge_of(Context *cx, const Stage *root)
{
    StageList stages = stages_in_order(cx, STAGES(root));
    Knowledge least = FROM_CONSTANTS;
    for (int i = 0; i < stages.count && least != UNKNOWN; i++) {
        Knowledge own = knowledge_of_stage(cx, stages.at[i]);
        least = own < least ? own : least;
    }
    return least == FROM_CONSTANTS && effort_of_stages(cx, STAGES(root)) > EVALUATION_LIMIT ? FROM_SIZES
                                                                                            : least;
}

static const Scalar *expand(Context *cx, const Scalar *scalar, Indices axes, Indices position, int *steps);

static const Scalar *expand_load(Substitution *s, const Stage *stage, Indices position)
{
    int *steps = s->state;
    if (stage->kind != STAGE_MAP || --*steps < 0)
        return scalar_load(s->cx, stage, position);
    return expand(s->cx, stage->value, stage->axes, position, steps);
}

static const Scalar *unroll(Context *cx, const Scalar *reduction, int *steps)
{
    *steps -= KNOWN_LIMIT;
    const Scalar *terms = *steps < 0 ? NULL : scalar_unrolled(cx, reduction, KNOWN_LIMIT);
    return terms ? expand(cx, terms, (Indices){0}, (Indices){0}, steps) : reduction;
}

/* The scalar at a position, with the maps that it loads from written out, as far as steps allows. */
static const Scalar *expand(Context *cx, const Scalar *scalar, Indices axes, Indices position, int *steps)
{
    Substitution inlining = {.cx = cx, .load = expand_load, .state = steps};
    substitution_bind_axes(&inlining, axes, position);
    scalar = substitute_scalar(&inlining, scalar);
    if (!scalar->reduces)
        return scalar;

    Map seen = {0};
    ScalarList parts = {0};
    scalar_collect(cx, scalar, &seen, &parts);
    Substitution unrolling = {.cx = cx};
    for (int i = 0; i < parts.count; i++)
        if (parts.at[i]->kind == SCALAR_REDUCE && !parts.at[i]->variables->has_axes)
            substitution_replace(&unrolling, parts.at[i], unroll(cx, parts.at[i], steps));
    return substitute_scalar(&unrolling, scalar);
}

static bool scalar_is_printable(const Scalar *scalar, int *room);

static bool index_is_printable(const Index *index, int *room)
{
    for (int i = 0; i < index->term_count; i++)
        for (int j = 0; j < index->terms[i].product->count; j++) {
            const Atom *atom = index->terms[i].product->at[j];
            if (--*room < 0 || (atom->value && !scalar_is_printable(atom->value, room)))
                return false;
            if (atom->right &&
                !(index_is_printable(atom->left, room) && index_is_printable(atom->right, room)))
                return false;
        }
    return true;
}

static bool scalar_is_printable(const Scalar *scalar, int *room)
{
    if (--*room < 0 || scalar->reads_data || scalar->reduces || scalar->kind == SCALAR_REINTERPRET)
        return false;
    for (int i = 0; i < scalar->operand_count; i++)
        if (!scalar_is_printable(scalar->operands[i], room))
            return false;
    return !scalar->index || index_is_printable(scalar->index, room);
}

const Scalar *const *known_elements(Context *cx, const Stage *stage)
{
    if (stage->known)
        return stage->known;
    if (!shape_is_static(stage->shape) || shape_count(cx, stage->shape)->constant > KNOWN_LIMIT)
        return NULL;
    int64_t count = shape_count(cx, stage->shape)->constant;
    Knowledge knowledge = count ? knowledge_of(cx, stage) : FROM_SIZES;
    if (knowledge == UNKNOWN)
        return NULL;

    const Scalar **elements = NEW_ARRAY(cx, const Scalar *, count);
    if (knowledge == FROM_CONSTANTS) {
        const Tensor *tensor =
            stage->constant ? stage->constant : evaluate_stage(&(Evaluator){.cx = cx}, stage);
        for (int64_t i = 0; i < count; i++)
            elements[i] = scalar_constant(cx, stage->dtype, value_load(stage->dtype, tensor->data, i));
        return elements;
    }
    int steps = STEP_LIMIT;
    for (int64_t i = 0; i < count; i++) {
        Indices position = shape_unflatten(cx, stage->shape, index_int(cx, i));
        elements[i] = expand(cx, scalar_load(cx, stage, position), (Indices){0}, position, &steps);
        int room = TREE_LIMIT;
        if (!scalar_is_printable(elements[i], &room))
            return NULL;
    }
    return elements;
}

const Scalar *known_scalar(Context *cx, const Scalar *scalar)
{
    if (!scalar->reads_data && !scalar->reduces)
        return scalar;
    const Scalar *const *elements = known_elements(cx, stage_fill(cx, (Shape){0}, scalar));
    return elements ? elements[0] : scalar;
}

const Tensor *known_tensor(Context *cx, DType dtype, Shape shape, const Scalar *const *elements)
{
    int64_t count = shape_count(cx, shape)->constant;
    for (int64_t i = 0; i < count; i++)
        if (elements[i]->kind != SCALAR_CONSTANT)
            return NULL;
    int64_t sizes[RANK_LIMIT] = {0};
    for (int i = 0; i < shape.rank; i++)
        sizes[i] = shape.at[i]->constant;
    Tensor *tensor = tensor_create(cx, dtype, shape.rank, sizes);
    for (int64_t i = 0; i < count; i++)
        value_store(dtype, tensor->data, i, elements[i]->constant);
    return tensor;
}
