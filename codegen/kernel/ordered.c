/* Recognises scans, scatters and independent steps among the ordered nests. */
#include "codegen/kernel/ordered.h"

static bool has_total(const Scalar *value)
{
    if (value->dtype == DTYPE_BOOL)
        return scalar_is_operation(value, OP_AND) || scalar_is_operation(value, OP_OR);
    return scalar_is_operation(value, OP_ADD) || scalar_is_operation(value, OP_MULTIPLY) ||
           scalar_is_operation(value, OP_MINIMUM) || scalar_is_operation(value, OP_MAXIMUM);
}

/* How far before the store's place an operand of its value is loaded from, or NULL if not from that buffer.
 */
static const Index *gap_of(Context *cx, const Store *store, int operand)
{
    const Scalar *load = has_total(store->value) ? store->value->operands[operand] : NULL;
    if (!load || load->kind != SCALAR_LOAD || load_buffer(load) != store->buffer)
        return NULL;
    return index_sub(cx, store->offset, load_offset(load));
}

static OrderedStore as_scatter(Context *cx, const Store *store)
{
    OrderedStore scatter = {ORDERED_SCATTER, store->value};
    for (int i = 0; i < 2; i++)
        if (gap_of(cx, store, i) == index_int(cx, 0))
            scatter =
                (OrderedStore){ORDERED_SCATTER, store->value->operands[!i], true, store->value->operation};
    bool reads_itself = scalar_reads(cx, scatter.operand, store->buffer, NULL) ||
                        scalar_reads(cx, scalar_index(cx, store->offset), store->buffer, NULL);
    return reads_itself ? (OrderedStore){0} : scatter;
}

static OrderedStore as_scan(Context *cx, const Store *store, const Index *axis)
{
    for (int i = 0; i < 2 && index_step(cx, store->offset, axis) == index_int(cx, 1); i++) {
        const Index *gap = gap_of(cx, store, i);
        if (gap && gap->high > 0 && !gap->variables->has_axes && !gap->reads_data &&
            !scalar_reads(cx, store->value->operands[!i], store->buffer, store->offset))
            return (OrderedStore){ORDERED_SCAN, store->value->operands[!i], true, store->value->operation,
                                  gap};
    }
    return (OrderedStore){0};
}

OrderedStore nest_ordered_store(Context *cx, const Nest *nest)
{
    if (!nest->ordered || nest->when || nest->axes.count == 0)
        return (OrderedStore){0};
    const Store *store = &nest->stores.at[0];
    if (!store->offset->reads_data)
        return as_scan(cx, store, nest->axes.at[nest->axes.count - 1]);
    for (int i = nest->axes.count - 1; i >= 0 && i >= nest->axes.count - 2; i--)
        if (!index_step(cx, store->offset, nest->axes.at[i]))
            return as_scatter(cx, store);
    return (OrderedStore){0};
}

/* Whether each step stores to a place of its own, and reads from the same buffer only that place or places
 * outside the span. */
static bool steps_are_independent(Context *cx, const Nest *nest, const Index *axis)
{
    const Store *store = &nest->stores.at[0];
    if (index_step(cx, store->offset, axis) != index_int(cx, 1) ||
        (nest->when && variables_have(nest->when->variables, axis)))
        return false;
    AccessList accesses = nest_accesses(cx, nest);
    for (int i = 0; i < accesses.count; i++) {
        const Index *gap = index_sub(cx, store->offset, accesses.at[i].offset);
        if (accesses.at[i].buffer != store->buffer || index_is(gap, 0))
            continue;
        if (variables_have(gap->variables, axis) ||
            !(index_proves_at_most(cx, index_extent(axis), gap) ||
              index_proves_at_most(cx, index_extent(axis), index_mul_int(cx, gap, -1))))
            return false;
    }
    return true;
}

bool ordered_may_span(Context *cx, const Nest *nest, const Index *axis)
{
    return axis == nest->axes.at[nest->axes.count - 1] &&
           (nest_ordered_store(cx, nest).kind != ORDERED_OTHER || steps_are_independent(cx, nest, axis));
}

bool ordered_may_cover_rows(Context *cx, const Nest *nest, const Index *axis)
{
    OrderedKind kind = nest_ordered_store(cx, nest).kind;
    if (kind == ORDERED_OTHER || nest->axes.count < 2 || axis != nest->axes.at[nest->axes.count - 2])
        return false;
    /* A scan reads the operands of all its rows ahead, so they must not overlap. */
    const Index *step = index_step(cx, nest->stores.at[0].offset, axis);
    return kind == ORDERED_SCATTER || (step && index_proves_at_most(cx, index_extent(nest->lane), step));
}
