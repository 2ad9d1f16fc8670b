/* The operator table in docs/onnx.md is made from the rows. */
#include "frontend/onnx/row.h"
#include "ir/support/file.h"
#include "ir/support/writer.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#define MANUAL SOURCE_ROOT "/docs/onnx.md"
#define TABLE_HEAD "| Operator | Opsets | Attributes |\n|---|---|---|\n"

typedef LIST(const OnnxRow *) RowList;

static const char *domain_of(const OnnxRow *row)
{
    return row->domain ? row->domain : "";
}

static int compare_operators(const OnnxRow *a, const OnnxRow *b)
{
    int order = strcmp(domain_of(a), domain_of(b));
    return order ? order : strcmp(a->name, b->name);
}

static int compare_rows(const void *left, const void *right)
{
    const OnnxRow *a = *(const OnnxRow *const *)left;
    const OnnxRow *b = *(const OnnxRow *const *)right;
    int order = compare_operators(a, b);
    return order ? order : a->since - b->since;
}

static RowList sorted_rows(Context *cx)
{
    RowList rows = {0};
    for (const OnnxRow *const *table = onnx_tables; *table; table++)
        for (const OnnxRow *row = *table; row->name; row++)
            list_push(cx, &rows, row);
    cr_assert_gt(rows.count, 0);
    qsort(rows.at, (size_t)rows.count, sizeof(const OnnxRow *), compare_rows);
    return rows;
}

static void write_row(Writer *w, const OnnxRow *row, const OnnxRow *next)
{
    bool is_replaced = next && compare_operators(row, next) == 0;
    int last = is_replaced ? next->since - 1 : onnx_newest_opset(domain_of(row));
    cr_expect_leq(row->since, last, "%s has a row that serves no opset", row->name);
    writer_add(w, "| %s%s%s | %d", domain_of(row), *domain_of(row) ? "." : "", row->name, row->since);
    if (last > row->since)
        writer_add(w, "-%d", last);
    writer_add(w, " |");
    if (row->attributes)
        writer_add(w, " %s", row->attributes);
    if (row->inert)
        writer_add(w, " (%s)", row->inert);
    writer_line(w, " |");
}

static void check_manual(Context *cx, void *unused)
{
    (void)unused;
    const char *manual = file_read(cx, MANUAL).at;
    const char *table = strstr(manual, TABLE_HEAD);
    cr_assert_not_null(table);

    Writer w = {.cx = cx};
    writer_bytes(&w, manual, (size_t)(table - manual) + strlen(TABLE_HEAD));
    RowList rows = sorted_rows(cx);
    for (int i = 0; i < rows.count; i++)
        write_row(&w, rows.at[i], i + 1 < rows.count ? rows.at[i + 1] : NULL);
    if (strcmp(writer_text(&w), manual) == 0)
        return;

    Output *current = output_begin(cx, BUILD_ROOT "/onnx.md", false);
    output_write(current, w.text, w.length);
    output_commit(current);
    cr_expect_fail("the table is out of date: cp %s/onnx.md %s", BUILD_ROOT, MANUAL);
}

Test(onnx_table, the_manual_lists_every_row)
{
    Context *cx = context_create();
    cr_expect(context_try(cx, check_manual, NULL), "%s", cx->error.message);
    context_destroy(cx);
}
