/* The operator tables as a whole, and the page of the manual that lists them. */
#include "ir/op.h"
#include "ir/support/file.h"
#include "ir/support/writer.h"
#include "ir/text.h"
#include "tests/ops/example.h"

#include <stdlib.h>
#include <string.h>

#define PAGE "docs/relay-operators.md"
#define FRESH_PAGE BUILD_ROOT "/relay-operators.md"
#define TABLE_HEAD "| Operator | Operands | Pattern | Attributes |\n|---|---|---|---|\n"

typedef LIST(const OpDef *) OpList;

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const OpDef *const *)a)->name, (*(const OpDef *const *)b)->name);
}

static OpList sorted_operators(Context *cx)
{
    OpList ops = {0};
    for (const OpDef *const *table = op_tables; *table; table++)
        for (const OpDef *op = *table; op->name; op++)
            list_push(cx, &ops, op);
    cr_assert_not_null(ops.at);
    qsort((void *)ops.at, (size_t)ops.count, sizeof *ops.at, compare_names);
    return ops;
}

static void write_attribute(Writer *w, const AttrSpec *spec)
{
    const Attr *attr = &spec->fallback;
    if (spec->required)
        writer_add(w, " **`%s`**", attr->name);
    else if (attr->kind == ATTR_INT)
        writer_add(w, " `%s=%" PRId64 "`", attr->name, attr->integer);
    else if (attr->kind == ATTR_FLOAT)
        writer_add(w, " `%s=%s`", attr->name, float_text(w->cx, attr->real, DTYPE_FLOAT64));
    else if (attr->kind == ATTR_TEXT)
        writer_add(w, " `%s=\"%s\"`", attr->name, attr->text);
    else
        writer_add(w, " `%s`", attr->name);
}

static void write_row(Writer *w, const OpDef *op)
{
    static const char *const patterns[] = {
        [PATTERN_ELEMENTWISE] = "elementwise", [PATTERN_BROADCAST] = "broadcast",
        [PATTERN_INJECTIVE] = "injective",     [PATTERN_REDUCTION] = "reduction",
        [PATTERN_ANCHOR] = "anchor",           [PATTERN_OPAQUE] = "opaque"};
    writer_add(w, "| `%s` | %d", op->name, op->input_count);
    if (op->optional_inputs > 0)
        writer_add(w, " to %d", op->input_count + op->optional_inputs);
    writer_add(w, " | %s%s |", patterns[op->pattern], op->flags & OP_IS_RESHAPE ? ", reshape" : "");
    if (op->static_form)
        writer_add(w, " as `%s`", op->static_form);
    for (int i = 0; i < DYNAMIC_OPERAND_LIMIT; i++)
        if (op->operand_attrs[i])
            writer_add(w, "; operand %d is `%s`", i + 1, op->operand_attrs[i]);
    for (const AttrSpec *spec = op->attrs; spec && spec->fallback.name; spec++)
        write_attribute(w, spec);
    writer_line(w, " |");
}

static void check_names(Context *cx, void *unused)
{
    (void)unused;
    OpList ops = sorted_operators(cx);
    for (int i = 0; i < ops.count; i++) {
        const OpDef *op = ops.at[i];
        cr_expect_eq(op_find(cx, op->name), op, "%s has two rows", op->name);
        if (op->static_form)
            cr_assert_not_null(op_find(cx, op->static_form), "%s", op->name);
        for (int j = 0; j < DYNAMIC_OPERAND_LIMIT; j++)
            cr_expect(!op->operand_attrs[j] || op_attr_spec(cx, op, op->operand_attrs[j]), "%s", op->name);
    }
}

static void check_page(Context *cx, void *unused)
{
    (void)unused;
    const char *page = file_read(cx, SOURCE_ROOT "/" PAGE).at;
    const char *table = strstr(page, TABLE_HEAD);
    cr_assert_not_null(table);
    Writer w = {.cx = cx};
    writer_bytes(&w, page, (size_t)(table - page) + strlen(TABLE_HEAD));
    OpList ops = sorted_operators(cx);
    for (int i = 0; i < ops.count; i++)
        write_row(&w, ops.at[i]);

    Output *fresh = output_begin(cx, FRESH_PAGE, false);
    output_write(fresh, writer_text(&w), w.length);
    output_commit(fresh);
    cr_expect(strcmp(page, writer_text(&w)) == 0, PAGE " is out of date: replace it with " FRESH_PAGE);
}

Test(table, names_each_operator_once_and_gives_dynamic_forms_a_static_one)
{
    check_in_context(check_names, NULL);
}

Test(table, is_current_in_the_manual)
{
    check_in_context(check_page, NULL);
}
