/* Spelling sizes, scalars and types. */
#include "ir/text.h"

#include "ir/support/writer.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

typedef LIST(size_t) Starts;

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Tidies the operands that were just written, each behind its separator: the first loses it, apart from a
 * minus. Operands that commute are held in order of age, which reading a printed program would change, so
 * there they are sorted. */
static void join_operands(Speller *s, Starts starts, bool commute)
{
    const char **texts = NEW_ARRAY(s->w.cx, const char *, starts.count);
    for (int i = starts.count - 1; i >= 0; i--) {
        texts[i] = arena_text(s->w.cx, s->w.text + starts.at[i], s->w.length - starts.at[i]);
        s->w.length = starts.at[i];
    }
    if (commute && s->names)
        qsort((void *)texts, (size_t)starts.count, sizeof *texts, compare_texts);
    writer_add(&s->w, "%s%s", texts[0][1] == '-' ? "-" : "", strchr(texts[0] + 1, ' ') + 1);
    for (int i = 1; i < starts.count; i++)
        writer_add(&s->w, "%s", texts[i]);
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
        Starts operands = {0};
        for (int i = 0; i < 2; i++) {
            list_push(s->w.cx, &operands, s->w.length);
            writer_add(&s->w, ", ");
            write_index(s, i ? atom->right : atom->left);
        }
        bool divides = atom->kind == ATOM_FLOORDIV || atom->kind == ATOM_FLOORMOD;
        join_operands(s, operands,
                      !divides && !index_is_constant(atom->left) && !index_is_constant(atom->right));
        writer_add(&s->w, ")");
    }
}

static uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static void write_term(Speller *s, Term term)
{
    writer_add(&s->w, term.factor < 0 ? " - " : " + ");
    if (magnitude(term.factor) != 1)
        writer_add(&s->w, "%" PRIu64 " * ", magnitude(term.factor));
    Starts factors = {0};
    for (int i = 0; i < term.product->count; i++) {
        list_push(s->w.cx, &factors, s->w.length);
        writer_add(&s->w, " * ");
        write_atom(s, term.product->at[i]);
    }
    join_operands(s, factors, true);
}

static void write_index(Speller *s, const Index *index)
{
    if (index->term_count == 0) {
        writer_add(&s->w, "%" PRId64, index->constant);
        return;
    }
    Starts terms = {0};
    for (int i = 0; i < index->term_count; i++) {
        list_push(s->w.cx, &terms, s->w.length);
        write_term(s, index->terms[i]);
    }
    join_operands(s, terms, true);
    if (index->constant)
        writer_add(&s->w, " %c %" PRIu64, index->constant < 0 ? '-' : '+', magnitude(index->constant));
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
