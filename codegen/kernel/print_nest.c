/* Prints the loops and stores of a nest. */
#include "codegen/kernel/ordered.h"
#include "codegen/kernel/printer.h"

enum { WIDEST_VECTOR = 16, SHORT_SUM = 8192 };

/* Whether a last bit of a float could change an integer or a decision further on. */
static bool rounds_or_decides(const Scalar *scalar)
{
    if (scalar->operand_count == 0 || !dtypes[scalar->operands[0]->dtype].is_float)
        return false;
    if (scalar->kind == SCALAR_OPERATION && scalar->operation >= OP_FLOOR &&
        scalar->operation <= OP_ROUND_EVEN)
        return true;
    return dtypes[scalar->dtype].is_integer || scalar_is_operation(scalar, OP_EQUAL) ||
           scalar_is_operation(scalar, OP_NOT_EQUAL);
}

/* A product that nothing else uses is fused with its sum, which saves a rounding. */
static Map find_fusable_products(Context *cx, const Nest *nest, ScalarList scalars)
{
    Map fusable = {0};
    Map used = {0};
    for (int i = 0; i < nest->stores.count; i++)
        map_put(cx, &used, nest->stores.at[i].value, nest);
    for (int i = 0; i < scalars.count; i++) {
        if (rounds_or_decides(scalars.at[i]))
            return (Map){0};
        for (int j = 0; j < scalars.at[i]->operand_count; j++) {
            const Scalar *operand = scalars.at[i]->operands[j];
            if (scalar_is_operation(operand, OP_MULTIPLY) && operand->dtype == DTYPE_FLOAT32 &&
                operand->reads_data)
                map_put(cx, &fusable, operand, map_get(&used, operand) ? NULL : operand);
            map_put(cx, &used, operand, operand);
        }
    }
    return fusable;
}

static void begin_nest(Printer *p, const Nest *nest, ScalarList scalars)
{
    p->nest = nest;
    p->fused = find_fusable_products(p->cx, nest, scalars);
    p->destinations = (Map){0};
    for (int i = 0; i < nest->stores.count; i++)
        if (!nest->stores.at[i].totals && !nest->stores.at[i].streams && !nest->ordered)
            map_put(p->cx, &p->destinations, nest->stores.at[i].value, &nest->stores.at[i]);
}

/* Under libtcc nothing else would take them out of the loops. */
static void print_constants(Printer *p, ScalarList scalars)
{
    for (int i = 0; i < scalars.count; i++) {
        const Scalar *scalar = scalars.at[i];
        if (scalar->kind != SCALAR_OPERATION || !printer_varies(p, scalar->variables, false))
            continue;
        for (int j = 0; j < scalar->operand_count; j++)
            if (scalar->operands[j]->kind == SCALAR_CONSTANT)
                print_span(p, scalar->operands[j]);
    }
}

static int open_condition(Printer *p, const Nest *nest)
{
    if (nest->when)
        listing_open(&p->listing, false, "if (%s)", print_scalar(p, nest->when));
    return nest->when != NULL;
}

static void close_scopes(Printer *p, int count)
{
    while (count--)
        listing_close(&p->listing);
}

static void print_scalar_stores(Printer *p, const Nest *nest)
{
    for (int i = 0; i < nest->axes.count; i++)
        print_loop(p, nest->axes.at[i]);
    int scopes = nest->axes.count + open_condition(p, nest);
    for (int i = 0; i < nest->stores.count; i++)
        print_scalar(p, nest->stores.at[i].value);
    for (int i = 0; i < nest->stores.count; i++) {
        const Store *store = &nest->stores.at[i];
        const char *offset = print_index(p, store->offset);
        listing_line(&p->listing, "%s[%s] = %s;", buffer_name(p->cx, store->buffer), offset,
                     print_scalar(p, store->value));
    }
    close_scopes(p, scopes);
}

static void print_total_step(Printer *p, const Store *store, const char *step, const char *arguments)
{
    listing_line(&p->listing, "total_%s_%s%s(%s);", operations[store->operation].name, step,
                 dtypes[store->value->dtype].suffix, arguments);
}

static void print_plain_stores(Printer *p, const Nest *nest, const char *const *totals)
{
    Context *cx = p->cx;
    for (int i = 0; i < nest->stores.count; i++)
        print_span(p, nest->stores.at[i].value);
    for (int i = 0; i < nest->stores.count; i++) {
        const Store *store = &nest->stores.at[i];
        const char *target = store->totals ? totals[i] : print_place(p, store->buffer, store->offset);
        const char *arguments = arena_format(cx, "SPAN_LANES, %s, %s", target,
                                             listing_use(&p->listing, print_span(p, store->value)));
        bool is_long = store->operation == OP_ADD && store->value->dtype == DTYPE_FLOAT32 &&
                       axes_count(cx, nest->summed)->high > SHORT_SUM;
        if (store->totals)
            print_total_step(p, store, is_long ? "long_" : "", arguments);
        else
            listing_line(&p->listing, "span_%s_%s(%s);", store->streams ? "stream" : "store",
                         dtypes[store->value->dtype].suffix, arguments);
    }
}

static void print_ordered_store(Printer *p, const Store *store, OrderedStore ordered)
{
    Context *cx = p->cx;
    Variable *operand = print_span(p, ordered.operand);
    const char *place;
    if (ordered.kind == ORDERED_SCAN) {
        const char *address = print_address(p, store->buffer, store->offset);
        const char *row_step = print_step(p, store->offset, p->nest->row);
        place = arena_format(cx, "%s, %s, %s", address, row_step, print_index(p, ordered.gap));
    } else {
        place = print_scattered_place(p, store->buffer, store->offset);
    }
    listing_line(&p->listing, "span_%s_%s%s(SPAN_LANES, %s, %s);",
                 ordered.kind == ORDERED_SCAN ? "scan" : "scatter",
                 ordered.joins ? arena_format(cx, "%s_", operations[ordered.operation].name) : "",
                 dtypes[store->value->dtype].suffix, place, listing_use(&p->listing, operand));
}

static void print_lanes(Printer *p, const Nest *nest, const char *const *totals)
{
    Context *cx = p->cx;
    const Index *extent = index_extent(nest->lane);
    bool is_whole = index_exact_quotient(cx, extent, index_int(cx, WIDEST_VECTOR)) != NULL;
    const char *count = print_index(p, extent);
    listing_open(&p->listing, true, "%s(%s, %s)", is_whole ? "FOR_WHOLE_LANES" : "FOR_LANES",
                 print_axis(p, nest->lane), count);
    for (int i = 0; i < nest->prefetches.count; i++) {
        const Access *wanted = &nest->prefetches.at[i];
        listing_line(&p->listing, "SPAN_PREFETCH(%s);", print_address(p, wanted->buffer, wanted->offset));
    }
    int scopes = 1 + open_condition(p, nest);
    OrderedStore ordered = nest_ordered_store(cx, nest);
    if (ordered.kind == ORDERED_OTHER)
        print_plain_stores(p, nest, totals);
    else
        print_ordered_store(p, &nest->stores.at[0], ordered);
    close_scopes(p, scopes);
}

/* The lanes of each row, with the reductions that run along them. */
static void print_row(Printer *p, const Nest *nest)
{
    Context *cx = p->cx;
    const char **totals = NEW_ARRAY(cx, const char *, nest->stores.count);
    for (int i = 0; i < nest->stores.count; i++)
        if (nest->stores.at[i].totals) {
            const char *name = listing_variable(&p->listing, "t")->name;
            listing_line(&p->listing, "total_%s %s;", dtypes[nest->stores.at[i].value->dtype].suffix, name);
            totals[i] = arena_format(cx, "&%s", name);
            print_total_step(p, &nest->stores.at[i], "begin_", totals[i]);
        }
    for (int i = 0; i < nest->summed.count - 1; i++)
        print_loop(p, nest->summed.at[i]);
    print_lanes(p, nest, totals);
    close_scopes(p, nest->summed.count ? nest->summed.count - 1 : 0);
    for (int i = 0; i < nest->stores.count; i++) {
        const Store *store = &nest->stores.at[i];
        if (!store->totals)
            continue;
        const char *address = print_address(p, store->buffer, store->offset);
        print_total_step(p, store, "store_",
                         arena_format(cx, "SPAN_ROWS, %s, %s, %s", totals[i], address,
                                      print_step(p, store->offset, nest->row)));
    }
}

static void print_transposition(Printer *p, const Nest *nest)
{
    const Store *store = &nest->stores.at[0];
    Substitution corner = {.cx = p->cx};
    substitution_bind_axes(&corner, INDICES(nest->row, nest->lane),
                           INDICES(index_int(p->cx, 0), index_int(p->cx, 0)));
    const Index *source = load_offset(store->value);
    const char *arguments[6];
    arguments[0] = print_address(p, store->buffer, substitute_index(&corner, store->offset));
    arguments[1] = print_step(p, store->offset, nest->row);
    arguments[2] = print_address(p, load_buffer(store->value), substitute_index(&corner, source));
    arguments[3] = print_step(p, source, nest->lane);
    arguments[4] = print_index(p, index_extent(nest->row));
    arguments[5] = print_index(p, index_extent(nest->lane));
    listing_line(&p->listing, "transpose_words(%s, %s, %s, %s, %s, %s);", arguments[0], arguments[1],
                 arguments[2], arguments[3], arguments[4], arguments[5]);
}

static void print_span_stores(Printer *p, const Nest *nest)
{
    int scopes = 0;
    for (; scopes < nest->axes.count && nest->axes.at[scopes] != nest->row &&
           nest->axes.at[scopes] != nest->lane;
         scopes++)
        print_loop(p, nest->axes.at[scopes]);
    if (nest->row && !nest->transposes) {
        const char *rows = print_index(p, index_extent(nest->row));
        const char *lanes = print_index(p, index_extent(nest->lane));
        listing_open(&p->listing, true, "FOR_ROWS(%s, %s, %s)", print_axis(p, nest->row), rows, lanes);
        scopes++;
    }
    (nest->transposes ? print_transposition : print_row)(p, nest);
    close_scopes(p, scopes);

    bool streams = false;
    for (int i = 0; i < nest->stores.count; i++)
        streams |= nest->stores.at[i].streams;
    if (streams)
        listing_line(&p->listing, "span_end_streams();");
}

void print_nest(Printer *p, const Nest *nest)
{
    ScalarList scalars = nest_scalars(p->cx, nest);
    begin_nest(p, nest, scalars);
    /* A value in a span belongs to its nest's lanes, but a constant serves the whole task. */
    if (nest->lane)
        print_constants(p, scalars);
    listing_enter(&p->listing);
    (nest->lane ? print_span_stores : print_scalar_stores)(p, nest);
    listing_leave(&p->listing);
    p->nest = NULL;
}
