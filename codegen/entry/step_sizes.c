/* Which sizes have values, and when: steps that define, read and check them. */
#include "codegen/entry/translator.h"
#include "ir/ops/vm.h"
#include "ir/substitute.h"

/* In rising order: an expression has the least timing of its variables. */
typedef enum Timing { TIMING_NONE, TIMING_LATE, TIMING_EARLY } Timing;

static const Timing timing_values[] = {TIMING_NONE, TIMING_LATE, TIMING_EARLY};

static Timing timing_of(const Plan *plan, const Variables *variables)
{
    const Variables *sizes = variables_underlying(plan->cx, variables);
    Timing least = TIMING_EARLY;
    for (int i = 0; i < sizes->count; i++) {
        const Timing *timing = map_get(&plan->timings, sizes->at[i]);
        if (!timing)
            return TIMING_NONE;
        least = *timing < least ? *timing : least;
    }
    return least;
}

bool size_is_early(const Plan *plan, const Variables *variables)
{
    return timing_of(plan, variables) == TIMING_EARLY;
}

bool size_has_value(Translator *t, const Index *size)
{
    return timing_of(t->plan, size->variables) != TIMING_NONE;
}

void sizes_require_values(Translator *t, const Variables *variables)
{
    if (timing_of(t->plan, variables) == TIMING_NONE)
        translator_fail(t, "it uses a size that has no value at this point");
}

void size_declare(Translator *t, const Index *variable, bool is_early, const char *label)
{
    const Atom *atom = index_atom(variable);
    if (size_has_value(t, variable))
        translator_fail(t, "it gives a second value to a size");
    map_put(t->cx, &t->plan->timings, atom, &timing_values[is_early ? TIMING_EARLY : TIMING_LATE]);
    map_put(t->cx, &t->plan->labels, atom, atom->name ? atom->name : label);
}

static Step *add_step_on_resize(Translator *t, StepKind kind)
{
    StepList *scope = t->scope;
    t->scope = &t->plan->on_resize;
    Step *step = step_add(t, kind);
    t->scope = scope;
    return step;
}

void size_define(Translator *t, const Index *variable, const Index *value)
{
    sizes_require_values(t, value->variables);
    bool is_early = size_is_early(t->plan, value->variables);
    const char *label = index_atom(value) ? map_get(&t->plan->labels, index_atom(value)) : NULL;
    size_declare(t, variable, is_early, label ? label : "a derived size");
    Step *step = is_early ? add_step_on_resize(t, STEP_DEFINE) : step_add(t, STEP_DEFINE);
    list_push(t->cx, &step->variables, variable);
    list_push(t->cx, &step->values, value);
}

void size_read(Translator *t, const Index *variable, const Held *tensor, int position)
{
    Context *cx = t->cx;
    int64_t element_size = dtypes[tensor->type->dtype].size;
    Place whole = place_to_read(t, tensor);
    size_declare(t, variable, false, "a size from data");
    Step *step = step_add(t, STEP_READ);
    step->type = tensor->type;
    list_push(cx, &step->variables, variable);
    list_push(cx, &step->places,
              (Place){whole.storage, index_add_int(cx, whole.offset, position * element_size),
                      index_int(cx, element_size)});
}

const Index *size_in(Translator *t, const Held *tensor, int position)
{
    const Index *size = vm_known_size(t->cx, tensor->type, position);
    if (!size) {
        size = index_size(t->cx, NULL);
        size_read(t, size, tensor, position);
    }
    sizes_require_values(t, size->variables);
    return size;
}

/* A check in a branch or a loop stays there, since it applies only if control gets that far. */
void step_check(Translator *t, Check check)
{
    if (scalar_is(check.holds, 1) || map_get(&t->checked, check.holds))
        return;
    sizes_require_values(t, check.holds->variables);
    if (t->scope != &t->plan->steps) {
        step_add(t, STEP_CHECK)->check = check;
        return;
    }
    map_put(t->cx, &t->checked, check.holds, check.holds);
    bool is_early = size_is_early(t->plan, check.holds->variables);
    (is_early ? add_step_on_resize(t, STEP_CHECK) : step_add(t, STEP_CHECK))->check = check;
}

void step_require(Translator *t, const Scalar *condition, const char *message)
{
    if (scalar_is(condition, 0))
        translator_fail(t, message);
    if (scalar_is(condition, 1))
        return;
    if (t->node->kind == NODE_CALL)
        message = arena_format(t->cx, "%s: %s", t->node->op->name, message);
    step_check(t, (Check){condition, message, t->node->origin});
}

IndexList sizes_without_values(Translator *t, TypeList types)
{
    IndexList open = {0};
    Map seen = {0};
    for (int i = 0; i < types.count; i++)
        for (int axis = 0; axis < types.at[i]->shape.rank; axis++) {
            const Index *size = types.at[i]->shape.at[axis];
            const Atom *atom = index_atom(size);
            if (atom && atom->kind == ATOM_SIZE && !size_has_value(t, size) && !map_get(&seen, size)) {
                map_put(t->cx, &seen, size, size);
                list_push(t->cx, &open, size);
            }
        }
    return open;
}

SizeBindings sizes_match(Translator *t, TypeList declared, TypeList actual, IndexList open, const char *what)
{
    Context *cx = t->cx;
    Map unbound = {0};
    for (int i = 0; i < open.count; i++)
        map_put(cx, &unbound, open.at[i], open.at[i]);
    SizeBindings bindings = {0};
    Substitution s = {.cx = cx};
    for (int i = 0; i < declared.count; i++)
        for (int axis = 0; axis < declared.at[i]->shape.rank; axis++) {
            const Index *size = declared.at[i]->shape.at[axis];
            if (!map_get(&unbound, size))
                continue;
            map_put(cx, &unbound, size, NULL);
            substitution_bind(&s, size, actual.at[i]->shape.at[axis]);
            list_push(cx, &bindings.variables, size);
            list_push(cx, &bindings.values, actual.at[i]->shape.at[axis]);
        }

    for (int i = 0; i < declared.count; i++)
        for (int axis = 0; axis < declared.at[i]->shape.rank; axis++) {
            const Index *size = declared.at[i]->shape.at[axis];
            const Index *expected = open.count ? substitute_index(&s, size) : size;
            if (expected != actual.at[i]->shape.at[axis])
                step_require(
                    t, index_equal(cx, expected, actual.at[i]->shape.at[axis]),
                    arena_format(cx, "tensor %d of %s has the wrong size on axis %d", i, what, axis));
        }
    return bindings;
}
