/* Division and remainder of indices. The rules are what it takes for reshapes to cancel. */
#include "ir/interned.h"
#include "ir/range.h"
#include "runtime/scalar.h"

enum { FACTOR_LIMIT = 64 };

/* index = divisor * quotient + rest */
typedef struct Division {
    const Index *quotient, *rest;
} Division;

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = remainder_i64(a, b);
        a = b;
        b = rest;
    }
    return abs_i64(a);
}

/* The atoms of a that are also in b, or those that are not. */
static const Product *product_filter(Context *cx, const Product *a, const Product *b, bool common)
{
    const Atom *atoms[FACTOR_LIMIT];
    int count = 0;
    for (int i = 0, j = 0; i < a->count; i++) {
        while (j < b->count && b->at[j]->id < a->at[i]->id)
            j++;
        bool shared = j < b->count && b->at[j] == a->at[i];
        j += shared;
        if (shared == common)
            atoms[count++] = a->at[i];
    }
    return product_intern(cx, atoms, count);
}

/* The term of highest degree, or the constant. */
static Term leading_term(Context *cx, const Index *index)
{
    Term leading = {index->constant, product_intern(cx, NULL, 0)};
    for (int i = 0; i < index->term_count; i++)
        if (index->terms[i].product->count > leading.product->count)
            leading = index->terms[i];
    return leading;
}

static const Index *term_quotient(Context *cx, Term a, Term b)
{
    const Product *rest = product_filter(cx, a.product, b.product, false);
    if (remainder_i64(a.factor, b.factor) != 0 || rest->count + b.product->count != a.product->count)
        return NULL;
    return index_of_term(cx, (Term){divide_i64(a.factor, b.factor), rest});
}

/* Takes out the multiples of the divisor that show in the form of the index. */
static Division take_multiples(Context *cx, const Index *index, const Index *divisor)
{
    Term leading = leading_term(cx, divisor);
    bool is_sum = divisor->term_count + (divisor->constant != 0) > 1;
    Division division = {index_int(cx, 0), index};
    for (int i = 0, steps = 0; i < division.rest->term_count && steps < FACTOR_LIMIT; i++) {
        const Index *times = term_quotient(cx, division.rest->terms[i], leading);
        if (!times)
            continue;
        const Index *rest = index_sub(cx, division.rest, index_mul(cx, times, divisor));
        if (is_sum && rest->term_count > division.rest->term_count)
            continue;
        division = (Division){index_add(cx, division.quotient, times), rest};
        i = is_sum ? -1 : i - 1;
        steps += is_sum;
    }
    if (index_is_constant(divisor)) {
        int64_t times = floor_divide_i64(index->constant, divisor->constant);
        division.quotient = index_add_int(cx, division.quotient, times);
        division.rest = index_sub(cx, division.rest, index_mul_int(cx, divisor, times));
    }
    return division;
}

const Index *index_exact_quotient(Context *cx, const Index *a, const Index *b)
{
    if (index_is(b, 0))
        return NULL;
    Division division = take_multiples(cx, a, b);
    return index_is(division.rest, 0) ? division.quotient : NULL;
}

/* Whether 0 <= index < divisor, given that the divisor is positive. */
static bool is_remainder(Context *cx, const Index *index, const Index *divisor)
{
    return index_is(index, 0) || (index_proves_at_most(cx, index_int(cx, 0), index) &&
                                  index_proves_at_most(cx, index_add_int(cx, index, 1), divisor));
}

/* Looks for a proper factor g of the divisor with index = g * x + y and 0 <= y < g. Gives g, and x and y. */
static const Index *find_digit(Context *cx, const Index *index, const Index *divisor, Division *digits)
{
    if (divisor->term_count + (divisor->constant != 0) > 1)
        return NULL;
    Term whole = leading_term(cx, divisor);
    for (int i = 0; i < index->term_count; i++) {
        Term common = {greatest_common_divisor(index->terms[i].factor, whole.factor),
                       product_filter(cx, index->terms[i].product, whole.product, true)};
        const Index *factor = index_of_term(cx, common);
        if (index_is(factor, 1) || factor == divisor || factor->low < 0)
            continue;
        *digits = take_multiples(cx, index, factor);
        if (is_remainder(cx, digits->rest, factor))
            return factor;
    }
    return NULL;
}

static const Index *quotient_atom(Context *cx, const Index *a, const Index *b)
{
    Range range = WHOLE_RANGE;
    if (b->low >= 0) {
        int64_t least = greater(b->low, 1);
        range.low = a->low == INT64_MIN ? INT64_MIN : floor_divide_i64(a->low, a->low < 0 ? least : b->high);
        range.high =
            a->high == INT64_MAX ? INT64_MAX : floor_divide_i64(a->high, a->high < 0 ? b->high : least);
        if (b->low == 0)
            range = range_join(range, (Range){0, 0});
    }
    return index_intern_atom(
        cx, (Atom){ATOM_FLOORDIV, .left = a, .right = b, .low = range.low, .high = range.high});
}

/* rest / divisor, where no multiple of the divisor shows in rest. */
static const Index *divide_rest(Context *cx, const Index *rest, const Index *divisor)
{
    if (is_remainder(cx, rest, divisor))
        return index_int(cx, 0);
    if (index_is(rest, -1))
        return rest;

    /* (g x + y) / (g h) = x / h */
    Division digits;
    const Index *factor = find_digit(cx, rest, divisor, &digits);
    if (factor)
        return index_div(cx, digits.quotient, index_exact_quotient(cx, divisor, factor));

    /* (x / c + k) / d = (x + k c) / (c d) */
    const Atom *inner = index_atom(index_sub(cx, rest, index_int(cx, rest->constant)));
    if (inner && inner->kind == ATOM_FLOORDIV && inner->right->low >= 0)
        return index_div(cx, index_add(cx, inner->left, index_mul_int(cx, inner->right, rest->constant)),
                         index_mul(cx, inner->right, divisor));

    /* (x % (c d)) / d = (x / d) % c */
    if (inner && inner->kind == ATOM_FLOORMOD && rest->constant == 0 && inner->right->low >= 0) {
        const Index *times = index_exact_quotient(cx, inner->right, divisor);
        if (times)
            return index_mod(cx, index_div(cx, inner->left, divisor), times);
    }
    return quotient_atom(cx, rest, divisor);
}

/* A sum such as n - 2 has no bound of 0, but where it is an extent it is positive all the same. */
static bool is_usable_divisor(const Index *divisor)
{
    return divisor->low >= 0 && !divisor->reads_data;
}

const Index *index_div(Context *cx, const Index *a, const Index *b)
{
    if (index_is_constant(a) && index_is_constant(b))
        return index_int(cx, floor_divide_i64(a->constant, b->constant));
    if (index_is(b, 0) || index_is(a, 0))
        return index_int(cx, 0);
    if (b->high < 0)
        return index_div(cx, index_mul_int(cx, a, -1), index_mul_int(cx, b, -1));
    Division division = take_multiples(cx, a, b);
    if (is_usable_divisor(b))
        return index_add(cx, division.quotient, divide_rest(cx, division.rest, b));
    return !b->reads_data && is_remainder(cx, division.rest, b) ? division.quotient : quotient_atom(cx, a, b);
}

/* (x % (c d) + y) % d = (x + y) % d */
static const Index *drop_inner_remainders(Context *cx, const Index *index, const Index *divisor)
{
    for (int i = 0; i < index->term_count; i++) {
        Term term = index->terms[i];
        const Atom *atom = term.product->at[0];
        if (term.product->count == 1 && atom->kind == ATOM_FLOORMOD &&
            index_exact_quotient(cx, atom->right, divisor))
            return index_add(cx, index,
                             index_mul_int(cx, index_sub(cx, atom->left, atom->alone), term.factor));
    }
    return NULL;
}

static const Index *remainder_atom(Context *cx, const Index *a, const Index *b)
{
    int64_t low = b->low >= 0 ? 0 : b->low;
    int64_t high = b->high == INT64_MAX ? INT64_MAX : greater(b->high, 1) - 1;
    if (a->low >= 0)
        high = lesser(high, a->high);
    return index_intern_atom(cx, (Atom){ATOM_FLOORMOD, .left = a, .right = b, .low = low, .high = high});
}

const Index *index_mod(Context *cx, const Index *a, const Index *b)
{
    if (index_is_constant(a) && index_is_constant(b))
        return index_int(cx, floor_mod_i64(a->constant, b->constant));
    if (index_is(b, 0))
        return b;
    const Index *rest = take_multiples(cx, a, b).rest;
    if (!b->reads_data && is_remainder(cx, rest, b))
        return rest;
    if (!is_usable_divisor(b))
        return remainder_atom(cx, a, b);

    /* (g x + y) % (g h) = g (x % h) + y */
    Division digits;
    const Index *factor = find_digit(cx, rest, b, &digits);
    if (factor) {
        const Index *high = index_mod(cx, digits.quotient, index_exact_quotient(cx, b, factor));
        return index_add(cx, index_mul(cx, factor, high), digits.rest);
    }
    const Index *plainer = drop_inner_remainders(cx, rest, b);
    if (plainer)
        return index_mod(cx, plainer, b);

    const Index *quotient = divide_rest(cx, rest, b);
    if (index_is_constant(quotient) && b->low > 0)
        return index_sub(cx, rest, index_mul(cx, quotient, b));
    return remainder_atom(cx, rest, b);
}

const Index *index_div_int(Context *cx, const Index *a, int64_t b)
{
    return index_div(cx, a, index_int(cx, b));
}

const Index *index_mod_int(Context *cx, const Index *a, int64_t b)
{
    return index_mod(cx, a, index_int(cx, b));
}

const Index *index_ceil_div(Context *cx, const Index *a, const Index *b)
{
    if (b->low > 0 && b->high <= ELEMENT_LIMIT && a->high < INT64_MAX - ELEMENT_LIMIT)
        return index_div(cx, index_add(cx, a, index_add_int(cx, b, -1)), b);
    return index_mul_int(cx, index_div(cx, index_mul_int(cx, a, -1), b), -1);
}

/* A quotient or remainder of a position, as opposed to one of sizes alone. */
static const Atom *digit_in(Term term)
{
    for (int i = 0; i < term.product->count; i++) {
        const Atom *atom = term.product->at[i];
        if ((atom->kind == ATOM_FLOORDIV || atom->kind == ATOM_FLOORMOD) && atom->variables->has_axes)
            return atom;
    }
    return NULL;
}

static bool merges_digits(const Index *merged, const Index *index, const Index *gone)
{
    int fewer = 0;
    for (int i = 0; i < index->term_count; i++)
        fewer += digit_in(index->terms[i]) != NULL;
    for (int i = 0; i < merged->term_count; i++) {
        const Atom *digit = digit_in(merged->terms[i]);
        if (digit && digit->alone == gone)
            return false;
        fewer -= digit != NULL;
    }
    return fewer > 0;
}

/* k (x % b) + k b (x / b) = k x, and k (x % b) + k b (x / b % c) = k (x % (b c)) */
static const Index *merge_with_next_digit(Context *cx, const Index *index, const Atom *digit)
{
    const Index *weight = index_int(cx, 0);
    for (int i = 0; i < index->term_count; i++)
        if (digit_in(index->terms[i]) == digit)
            weight = index_add(cx, weight,
                               index_exact_quotient(cx, index_of_term(cx, index->terms[i]), digit->alone));
    const Index *above = index_div(cx, digit->left, digit->right);

    for (int i = -1; i < index->term_count; i++) {
        const Index *high = above;
        const Index *whole = digit->left;
        if (i >= 0) {
            const Atom *other = digit_in(index->terms[i]);
            if (!other || other == digit || other->kind != ATOM_FLOORMOD ||
                !is_usable_divisor(other->right) || !is_usable_divisor(digit->right) ||
                index_mod(cx, above, other->right) != other->alone)
                continue;
            high = other->alone;
            whole = index_mod(cx, digit->left, index_mul(cx, digit->right, other->right));
        }
        const Index *parts = index_add(cx, digit->alone, index_mul(cx, digit->right, high));
        const Index *merged = index_add(cx, index, index_mul(cx, weight, index_sub(cx, whole, parts)));
        if (merges_digits(merged, index, digit->alone))
            return merged;
    }
    return NULL;
}

const Index *index_recombine(Context *cx, const Index *index)
{
    for (int i = 0; index->term_count > 1 && i < index->term_count; i++) {
        const Atom *digit = digit_in(index->terms[i]);
        bool is_remainder = digit && digit->kind == ATOM_FLOORMOD && !digit->right->reads_data;
        const Index *merged = is_remainder ? merge_with_next_digit(cx, index, digit) : NULL;
        if (merged) {
            index = merged;
            i = -1;
        }
    }
    return index;
}
