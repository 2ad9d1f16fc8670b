/* Spelling sizes, scalars and types. */
#include "ir/text.h"

#include "ir/support/writer.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A shared expression spells out as a tree, which a message need not show whole. */
enum { MESSAGE_LIMIT = 400, TEXT_LIMIT = 1 << 24 };

typedef struct Speller {
    Writer w;
    const Map *names;
} Speller;

static void write_index(Speller *s, const Index *index);
static void write_scalar(Speller *s, const Scalar *scalar);

static bool is_too_long(Speller *s)
{
    if (s->names && s->w.length > TEXT_LIMIT)
        fail(s->w.cx, "a size is too long an expression to print");
    bool cut = !s->names && s->w.length > MESSAGE_LIMIT;
    if (cut)
        writer_add(&s->w, "...");
    return cut;
}

static void write_atom(Speller *s, const Atom *atom)
{
    static const char *const functions[] = {[ATOM_BROADCAST] = "broadcast",
                                            [ATOM_FLOORDIV] = "floordiv",
                                            [ATOM_FLOORMOD] = "floormod",
                                            [ATOM_MIN] = "min",
                                            [ATOM_MAX] = "max"};
    const char *name = s->names ? map_get(s->names, atom) : NULL;
    if (name || atom->kind == ATOM_SIZE || (atom->reads_data && !s->names)) {
        writer_add(&s->w, "%s", name ? name : atom->name && !s->names ? atom->name : "?");
    } else if (atom->kind == ATOM_AXIS) {
        writer_add(&s->w, "axis%d", atom->id);
    } else if (atom->kind == ATOM_VALUE) {
        write_scalar(s, atom->value);
    } else if (!is_too_long(s)) {
        writer_add(&s->w, "%s(", functions[atom->kind]);
        write_index(s, atom->left);
        writer_add(&s->w, ", ");
        write_index(s, atom->right);
        writer_add(&s->w, ")");
    }
}

/* Writes the sign that joins a term to the sum, and returns the term's magnitude. */
static uint64_t write_sign(Speller *s, int64_t factor, bool first)
{
    if (!first || factor < 0)
        writer_add(&s->w, first ? "-" : factor < 0 ? " - " : " + ");
    return factor < 0 ? -(uint64_t)factor : (uint64_t)factor;
}

static void write_index(Speller *s, const Index *index)
{
    for (int i = 0; i < index->term_count; i++) {
        Term term = index->terms[i];
        uint64_t magnitude = write_sign(s, term.factor, i == 0);
        if (magnitude != 1 || (i == 0 && term.factor < 0))
            writer_add(&s->w, "%" PRIu64 " * ", magnitude);
        for (int j = 0; j < term.product->count; j++) {
            writer_add(&s->w, "%s", j ? " * " : "");
            write_atom(s, term.product->at[j]);
        }
    }
    if (index->constant || index->term_count == 0)
        writer_add(&s->w, "%" PRIu64, write_sign(s, index->constant, index->term_count == 0));
}

static void write_constant(Speller *s, const Scalar *scalar)
{
    const char *type = dtypes[scalar->dtype].name;
    if (scalar->dtype == DTYPE_INT64)
        writer_add(&s->w, "%" PRId64, scalar->constant.integer);
    else if (dtypes[scalar->dtype].is_float)
        writer_add(&s->w, "%s(%sf)", type, float_text(s->w.cx, scalar->constant.real, DTYPE_FLOAT64));
    else
        writer_add(&s->w, "%s(%" PRId64 ")", type, scalar->constant.integer);
}

static void write_scalar(Speller *s, const Scalar *scalar)
{
    if (scalar->kind == SCALAR_CONSTANT) {
        write_constant(s, scalar);
    } else if (scalar->kind == SCALAR_INDEX) {
        write_index(s, scalar->index);
    } else if (scalar->kind == SCALAR_LOAD || scalar->kind == SCALAR_REDUCE) {
        writer_add(&s->w, "?");
    } else if (!is_too_long(s)) {
        writer_add(&s->w, "%s%s(", scalar->kind == SCALAR_REINTERPRET ? "as_" : "",
                   scalar->kind == SCALAR_OPERATION ? operations[scalar->operation].name
                   : scalar->operand_count == 3     ? "select"
                                                    : dtypes[scalar->dtype].name);
        for (int i = 0; i < scalar->operand_count; i++) {
            writer_add(&s->w, "%s", i ? ", " : "");
            write_scalar(s, scalar->operands[i]);
        }
        writer_add(&s->w, ")");
    }
}

static void write_shape(Speller *s, Shape shape)
{
    writer_add(&s->w, "(");
    for (int i = 0; i < shape.rank; i++) {
        writer_add(&s->w, "%s", i ? ", " : "");
        write_index(s, shape.at[i]);
    }
    writer_add(&s->w, ")");
}

static void write_type(Speller *s, const Type *type)
{
    if (type->kind == TYPE_TUPLE) {
        writer_add(&s->w, "(");
        for (int i = 0; i < type->fields.count && !is_too_long(s); i++) {
            writer_add(&s->w, "%s", i ? ", " : "");
            write_type(s, type->fields.at[i]);
        }
        writer_add(&s->w, type->fields.count == 1 ? ",)" : ")");
    } else if (type->kind != TYPE_TENSOR) {
        writer_add(&s->w, type->kind == TYPE_STORAGE ? "Storage[]" : "_");
    } else if (type->shape.rank == 0) {
        writer_add(&s->w, "%s", dtypes[type->dtype].name);
    } else {
        writer_add(&s->w, "Tensor[");
        write_shape(s, type->shape);
        writer_add(&s->w, ", %s]", dtypes[type->dtype].name);
    }
}

const char *index_text(Context *cx, const Index *index, const Map *names)
{
    Speller s = {{.cx = cx}, names};
    write_index(&s, index);
    return writer_text(&s.w);
}

const char *scalar_text(Context *cx, const Scalar *scalar, const Map *names)
{
    Speller s = {{.cx = cx}, names};
    write_scalar(&s, scalar);
    return writer_text(&s.w);
}

const char *shape_text(Context *cx, Shape shape, const Map *names)
{
    Speller s = {{.cx = cx}, names};
    write_shape(&s, shape);
    return writer_text(&s.w);
}

const char *type_text(Context *cx, const Type *type, const Map *names)
{
    Speller s = {{.cx = cx}, names};
    write_type(&s, type);
    return writer_text(&s.w);
}

const char *float_text(Context *cx, double number, DType dtype)
{
    if (isnan(number) || isinf(number))
        return isnan(number) ? "nan" : number < 0 ? "-inf" : "inf";
    /* The C locale is built in, so asking for it neither allocates nor fails. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t host = uselocale(plain);
    char text[32];
    for (int digits = FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        double back = strtod(text, NULL);
        if (dtype == DTYPE_FLOAT64 ? back == number : (float)back == (float)number)
            break;
    }
    uselocale(host);
    freelocale(plain);
    return arena_format(cx, "%s", text);
}
