/* The canonical form of an index, and sums and products in it. */
#include "ir/interned.h"
#include "ir/range.h"

#include <string.h>

enum { USUAL_TERMS = 16, DEGREE_LIMIT = 64, TERM_LIMIT = 1 << 14 };

static int64_t add_checked(Context *cx, int64_t a, int64_t b)
{
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum))
        fail(cx, "a size overflows 64 bits");
    return sum;
}

static int64_t multiply_checked(Context *cx, int64_t a, int64_t b)
{
    int64_t product;
    if (__builtin_mul_overflow(a, b, &product))
        fail(cx, "a size overflows 64 bits");
    return product;
}

static const Product *product_create(Context *cx, const Atom *const *atoms, int count)
{
    Product *product = arena_allocate(cx, 1, sizeof(Product) + (size_t)count * sizeof(Atom *));
    product->count = count;
    for (int i = 0; i < count; i++)
        product->at[i] = atoms[i];
    return product;
}

const Product *product_intern(Context *cx, const Atom *const *atoms, int count)
{
    if (count == 1)
        return atoms[0]->alone->terms[0].product;
    size_t size = (size_t)count * sizeof(Atom *);
    const Product *product = map_get_bytes(&interned(cx)->products, atoms, size);
    if (product)
        return product;
    product = product_create(cx, atoms, count);
    map_put_bytes(cx, &interned(cx)->products, product->at, size, product);
    return product;
}

/* Ids order everything, so that the form never depends on addresses. */
static int product_compare(const Product *a, const Product *b)
{
    for (int i = 0; i < a->count && i < b->count; i++)
        if (a->at[i] != b->at[i])
            return a->at[i]->id - b->at[i]->id;
    return a->count - b->count;
}

static const Product *product_multiply(Context *cx, const Product *a, const Product *b)
{
    const Atom *atoms[DEGREE_LIMIT];
    if (a->count + b->count > DEGREE_LIMIT)
        fail(cx, "a size is a product of more than %d others", DEGREE_LIMIT);
    for (int i = 0, j = 0; i < a->count || j < b->count;) {
        bool from_a = j == b->count || (i < a->count && a->at[i]->id <= b->at[j]->id);
        atoms[i + j] = from_a ? a->at[i] : b->at[j];
        i += from_a;
        j += !from_a;
    }
    return product_intern(cx, atoms, a->count + b->count);
}

static void summarise(Context *cx, Index *index)
{
    Range range = {index->constant, index->constant};
    index->variables = variables_none(cx);
    for (int i = 0; i < index->term_count; i++) {
        const Product *product = index->terms[i].product;
        Range term = {1, 1};
        for (int j = 0; j < product->count; j++) {
            term = j ? range_multiply(term, RANGE_OF(product->at[j])) : RANGE_OF(product->at[j]);
            index->variables = variables_union(cx, index->variables, product->at[j]->variables);
            index->reads_data |= product->at[j]->reads_data;
        }
        range = range_add(range, range_scale(term, index->terms[i].factor));
    }
    index->low = range.low;
    index->high = range.high;
}

/* terms[0] holds the constant as its factor, and count sorted terms follow it. */
static const Index *index_create(Context *cx, const Term *terms, int count)
{
    if (count > TERM_LIMIT)
        fail(cx, "a size is a sum of more than %d others", TERM_LIMIT);
    const Term *kept = arena_copy(cx, terms, (size_t)(count + 1) * sizeof(Term));
    Index *index = NEW(cx, Index);
    *index = (Index){.id = ++cx->next_id, .constant = kept->factor, .term_count = count, .terms = kept + 1};
    summarise(cx, index);
    return index;
}

static const Index *intern(Context *cx, const Term *terms, int count)
{
    int64_t constant = terms[0].factor;
    if (count == 1 && constant == 0 && terms[1].factor == 1 && terms[1].product->count == 1)
        return terms[1].product->at[0]->alone;
    if (count == 0 && constant >= 0 && constant < SMALL_CONSTANTS) {
        const Index **small = &interned(cx)->small_constants[constant];
        return *small ? *small : (*small = index_create(cx, terms, 0));
    }
    size_t size = (size_t)(count + 1) * sizeof(Term);
    const Index *index = map_get_bytes(&interned(cx)->indices, terms, size);
    if (index)
        return index;
    index = index_create(cx, terms, count);
    map_put_bytes(cx, &interned(cx)->indices, index->terms - 1, size, index);
    return index;
}

const Index *index_int(Context *cx, int64_t value)
{
    return intern(cx, &(Term){.factor = value}, 0);
}

const Index *index_of_term(Context *cx, Term term)
{
    if (term.factor == 0 || term.product->count == 0)
        return index_int(cx, term.factor);
    return intern(cx, (Term[]){{0}, term}, 1);
}

static Atom *atom_create(Context *cx, Atom fields)
{
    Atom *atom = arena_copy(cx, &fields, sizeof fields);
    atom->id = ++cx->next_id;
    if (atom->value) {
        /* A reduction needs a kernel too, even where its loads have become arithmetic. */
        atom->reads_data = atom->value->reads_data || atom->value->reduces;
        atom->variables = atom->value->variables;
    } else if (atom->right) {
        atom->reads_data = atom->left->reads_data || atom->right->reads_data;
        atom->variables = variables_union(cx, atom->left->variables, atom->right->variables);
    }
    if (!atom->variables || (atom->kind == ATOM_BROADCAST && !atom->reads_data && !atom->variables->has_axes))
        atom->variables = variables_of(cx, atom);
    atom->alone = index_create(cx, (Term[]){{0}, {1, product_create(cx, (const Atom *[]){atom}, 1)}}, 1);
    return atom;
}

const Index *index_intern_atom(Context *cx, Atom atom)
{
    if (atom.low == atom.high)
        return index_int(cx, atom.low);
    uintptr_t key[] = {atom.kind, (uintptr_t)atom.left, (uintptr_t)atom.right, (uintptr_t)atom.value};
    const Atom *found = map_get_bytes(&interned(cx)->atoms, key, sizeof key);
    if (!found) {
        found = atom_create(cx, atom);
        map_put_bytes(cx, &interned(cx)->atoms, arena_copy(cx, key, sizeof key), sizeof key, found);
    }
    return found->alone;
}

const Index *index_size(Context *cx, const char *name)
{
    return atom_create(cx, (Atom){.kind = ATOM_SIZE, .name = name, .high = ELEMENT_LIMIT})->alone;
}

const Index *index_axis(Context *cx, const Index *extent)
{
    int64_t high = extent->high == INT64_MAX ? INT64_MAX : extent->high > 0 ? extent->high - 1 : 0;
    return atom_create(cx, (Atom){.kind = ATOM_AXIS, .left = extent, .high = high})->alone;
}

/* a + b * factor */
static const Index *add_scaled(Context *cx, const Index *a, const Index *b, int64_t factor)
{
    if (factor == 0 || index_is(b, 0))
        return a;
    Term usual[USUAL_TERMS];
    int most = a->term_count + b->term_count + 1;
    Term *terms = most <= USUAL_TERMS ? usual : NEW_ARRAY(cx, Term, most);
    terms[0] = (Term){.factor = add_checked(cx, a->constant, multiply_checked(cx, b->constant, factor))};
    int count = 0;
    for (int i = 0, j = 0; i < a->term_count || j < b->term_count;) {
        int order = i == a->term_count   ? 1
                    : j == b->term_count ? -1
                                         : product_compare(a->terms[i].product, b->terms[j].product);
        Term term = order <= 0 ? a->terms[i++] : (Term){0, b->terms[j].product};
        if (order >= 0)
            term.factor = add_checked(cx, term.factor, multiply_checked(cx, b->terms[j++].factor, factor));
        if (term.factor)
            terms[++count] = term;
    }
    return intern(cx, terms, count);
}

const Index *index_add(Context *cx, const Index *a, const Index *b)
{
    return index_is(a, 0) ? b : add_scaled(cx, a, b, 1);
}

const Index *index_sub(Context *cx, const Index *a, const Index *b)
{
    return add_scaled(cx, a, b, -1);
}

const Index *index_add_int(Context *cx, const Index *a, int64_t b)
{
    return index_add(cx, a, index_int(cx, b));
}

const Index *index_mul_int(Context *cx, const Index *a, int64_t b)
{
    return b == 1 ? a : add_scaled(cx, index_int(cx, 0), a, b);
}

const Index *index_mul(Context *cx, const Index *a, const Index *b)
{
    if (index_is_constant(a))
        return index_mul_int(cx, b, a->constant);
    const Index *sum = index_mul_int(cx, a, b->constant);
    for (int j = 0; j < b->term_count; j++) {
        Term right = b->terms[j];
        sum = add_scaled(cx, sum, index_of_term(cx, right), a->constant);
        for (int i = 0; i < a->term_count; i++) {
            Term term = {a->terms[i].factor, product_multiply(cx, a->terms[i].product, right.product)};
            sum = add_scaled(cx, sum, index_of_term(cx, term), right.factor);
        }
    }
    return sum;
}

bool index_is_constant(const Index *index)
{
    return index->term_count == 0;
}

bool index_is(const Index *index, int64_t value)
{
    return index->term_count == 0 && index->constant == value;
}

const Atom *index_atom(const Index *index)
{
    if (index->term_count != 1)
        return NULL;
    const Atom *first = index->terms[0].product->at[0];
    return first->alone == index ? first : NULL;
}

const Index *index_extent(const Index *axis)
{
    return index_atom(axis)->left;
}

const Index *index_step(Context *cx, const Index *index, const Index *axis)
{
    const Index *step = index_int(cx, 0);
    if (!variables_have(index->variables, axis))
        return step;
    for (int i = 0; i < index->term_count; i++) {
        const Index *term = index_of_term(cx, index->terms[i]);
        if (!variables_have(term->variables, axis))
            continue;
        const Index *factor = index_exact_quotient(cx, term, axis);
        if (!factor || variables_have(factor->variables, axis))
            return NULL;
        step = index_add(cx, step, factor);
    }
    return step;
}

const Index *index_combine(Context *cx, AtomKind kind, const Index *left, const Index *right)
{
    switch (kind) {
    case ATOM_FLOORDIV:
        return index_div(cx, left, right);
    case ATOM_FLOORMOD:
        return index_mod(cx, left, right);
    case ATOM_MIN:
        return index_min(cx, left, right);
    case ATOM_MAX:
        return index_max(cx, left, right);
    default:
        return index_broadcast(cx, left, right);
    }
}
