/* Spelling expressions in C that libtcc and the system compiler read alike. */
#include "codegen/c_text.h"

#include "ir/support/writer.h"

#include <math.h>
#include <string.h>

enum { FRACTION_BITS = 52, FRACTION_DIGITS = 13 };

static const char *c_integer(Context *cx, int64_t value)
{
    return value == INT64_MIN ? "(-9223372036854775807 - 1)" : arena_format(cx, "%" PRId64, value);
}

/* In hexadecimal and by hand, since both printf and libtcc's reading of decimals follow the locale. */
static const char *c_float(Context *cx, double value, const char *suffix)
{
    if (!isfinite(value))
        return arena_format(cx, "(%s.0%s / 0.0%s)",
                            isnan(value) ? "0"
                            : value < 0  ? "-1"
                                         : "1",
                            suffix, suffix);
    const char *sign = signbit(value) ? "-" : "";
    if (value == 0)
        return arena_format(cx, "%s0x0p0%s", sign, suffix);
    int exponent;
    uint64_t fraction = (uint64_t)ldexp(2 * frexp(fabs(value), &exponent) - 1, FRACTION_BITS);
    int digits = FRACTION_DIGITS;
    for (; digits > 0 && fraction % 16 == 0; digits--)
        fraction /= 16;
    return arena_format(cx, "%s0x1%s%.*" PRIx64 "p%d%s", sign, digits ? "." : "", digits, fraction,
                        exponent - 1, suffix);
}

const char *c_literal(Context *cx, DType dtype, Value value)
{
    if (dtype_is_half(dtype)) {
        uint16_t bits;
        value_store(dtype, &bits, 0, value);
        return arena_format(cx, "0x%04x", bits);
    }
    if (dtypes[dtype].is_float)
        return c_float(cx, value.real, dtype == DTYPE_FLOAT32 ? "f" : "");
    if (dtype == DTYPE_UINT64 || dtype == DTYPE_UINT32)
        return arena_format(cx, "%" PRIu64 "u", (uint64_t)value.integer);
    return c_integer(cx, value.integer);
}

static const char *c_operand(CNames *names, const Index *index)
{
    const char *text = c_index(names, index);
    return index_atom(index) || index_is_constant(index) ? text : arena_format(names->cx, "(%s)", text);
}

const char *c_atom_value(CNames *names, const Atom *atom)
{
    Context *cx = names->cx;
    if (atom->kind == ATOM_VALUE)
        return c_scalar(names, atom->value);
    if (!atom->right)
        fail_internal(cx, "a size or axis has no variable in the generated code");
    bool divides = atom->kind == ATOM_FLOORDIV || atom->kind == ATOM_FLOORMOD;
    if (divides && atom->left->low >= 0 && atom->right->low > 0) {
        const char *left = c_operand(names, atom->left);
        return arena_format(cx, "(%s %c %s)", left, atom->kind == ATOM_FLOORDIV ? '/' : '%',
                            c_operand(names, atom->right));
    }
    const char *left = c_index(names, atom->left);
    const char *right = c_index(names, atom->right);
    if (atom->kind == ATOM_BROADCAST)
        return arena_format(cx, "(%s == 1 ? %s : %s)", left, right, left);
    return arena_format(cx, "%s_i64(%s, %s)", operations[atom_operation(atom)].name, left, right);
}

Operation atom_operation(const Atom *atom)
{
    static const Operation by_kind[] = {[ATOM_FLOORDIV] = OP_FLOOR_DIVIDE,
                                        [ATOM_FLOORMOD] = OP_FLOOR_MOD,
                                        [ATOM_MIN] = OP_MINIMUM,
                                        [ATOM_MAX] = OP_MAXIMUM};
    return by_kind[atom->kind];
}

static const char *c_product(CNames *names, const Product *product)
{
    const char *text = NULL;
    for (int i = 0; i < product->count; i++) {
        const char *atom = names->atom(names, product->at[i]);
        atom = atom ? atom : c_atom_value(names, product->at[i]);
        text = text ? arena_format(names->cx, "%s * %s", text, atom) : atom;
    }
    return text;
}

const char *c_index(CNames *names, const Index *index)
{
    if (index_is_constant(index))
        return c_integer(names->cx, index->constant);
    Writer w = {.cx = names->cx};
    for (int i = 0; i < index->term_count; i++) {
        int64_t factor = index->terms[i].factor;
        bool subtracts = i > 0 && factor < 0 && factor != INT64_MIN;
        writer_add(&w, "%s%s",
                   i == 0      ? ""
                   : subtracts ? " - "
                               : " + ",
                   c_product(names, index->terms[i].product));
        if (factor != (subtracts ? -1 : 1))
            writer_add(&w, " * %s", c_integer(names->cx, subtracts ? -factor : factor));
    }
    bool subtracts = index->constant < 0 && index->constant != INT64_MIN;
    if (index->constant)
        writer_add(&w, " %c %s", subtracts ? '-' : '+',
                   c_integer(names->cx, subtracts ? -index->constant : index->constant));
    return writer_text(&w);
}

/* C's own operator, where it means the same. libtcc would make a call for each function. */
static const char *c_operator(const Scalar *scalar)
{
    static const char *const on_any[OPERATION_COUNT] = {
        [OP_EQUAL] = "==", [OP_NOT_EQUAL] = "!=", [OP_LESS] = "<", [OP_LESS_EQUAL] = "<=",
        [OP_AND] = "&",    [OP_OR] = "|",         [OP_XOR] = "^"};
    static const char *const on_floats[OPERATION_COUNT] = {
        [OP_ADD] = "+", [OP_SUBTRACT] = "-", [OP_MULTIPLY] = "*", [OP_DIVIDE] = "/"};
    bool on_float = dtypes[scalar->dtype].is_float;
    return on_float ? on_floats[scalar->operation] : on_any[scalar->operation];
}

const char *c_function(Context *cx, const Scalar *scalar)
{
    const char *from = dtypes[scalar->operands[0]->dtype].suffix;
    const char *to = dtypes[scalar->dtype].suffix;
    if (scalar->kind == SCALAR_CAST || scalar->kind == SCALAR_REINTERPRET)
        return arena_format(cx, "%s_%s_%s", from, scalar->kind == SCALAR_CAST ? "to" : "as", to);
    if (scalar->kind == SCALAR_SELECT || scalar->kind == SCALAR_GUARD)
        return arena_format(cx, "select_%s", to);
    return arena_format(cx, "%s_%s", operations[scalar->operation].name, from);
}

const char *c_scalar_step(Context *cx, const Scalar *scalar, const char *const *operands)
{
    if (scalar->kind == SCALAR_SELECT || scalar->kind == SCALAR_GUARD)
        return arena_format(cx, "(%s ? %s : %s)", operands[0], operands[1], operands[2]);
    if (scalar->kind == SCALAR_OPERATION && c_operator(scalar))
        return arena_format(cx, "(%s %s %s)", operands[0], c_operator(scalar), operands[1]);
    Writer w = {.cx = cx};
    writer_add(&w, "%s(", c_function(cx, scalar));
    for (int i = 0; i < scalar->operand_count; i++)
        writer_add(&w, "%s%s", i ? ", " : "", operands[i]);
    writer_add(&w, ")");
    return writer_text(&w);
}

const char *c_scalar(CNames *names, const Scalar *scalar)
{
    if (scalar->kind == SCALAR_CONSTANT)
        return c_literal(names->cx, scalar->dtype, scalar->constant);
    if (scalar->kind == SCALAR_INDEX)
        return c_operand(names, scalar->index);
    if (scalar->kind == SCALAR_LOAD || scalar->kind == SCALAR_REDUCE)
        fail_internal(names->cx, "a size reads data outside a kernel");
    const char *operands[3] = {0};
    for (int i = 0; i < scalar->operand_count; i++)
        operands[i] = c_scalar(names, scalar->operands[i]);
    return c_scalar_step(names->cx, scalar, operands);
}

static bool is_printable(char c)
{
    return c >= ' ' && c <= '~';
}

const char *c_string(Context *cx, const char *text)
{
    Writer w = {.cx = cx};
    writer_bytes(&w, "\"", 1);
    /* A question mark could start a trigraph. */
    for (; *text; text++)
        if (is_printable(*text) && !strchr("\"\\?", *text))
            writer_bytes(&w, text, 1);
        else if (is_printable(*text))
            writer_add(&w, "\\%c", *text);
        else
            writer_add(&w, "\\%03o", (unsigned char)*text);
    writer_bytes(&w, "\"", 1);
    return writer_text(&w);
}

const char *c_comment(Context *cx, const char *text)
{
    Writer w = {.cx = cx};
    for (const char *at = text; *at; at++) {
        if (is_printable(*at) && *at != '\\')
            writer_bytes(&w, at, 1);
        else
            writer_add(&w, "<%02x>", (unsigned char)*at);
        /* A space parts the pairs that would open or close a comment, or start a trigraph. */
        if ((*at == '*' && (at[1] == '/' || !at[1])) || (*at == '/' && (at[1] == '*' || !at[1])) ||
            (*at == '?' && at[1] == '?'))
            writer_bytes(&w, " ", 1);
    }
    return writer_text(&w);
}
