/* Proving that one index is at most another, and the operators that such proofs simplify. */
#include "ir/interned.h"
#include "ir/range.h"

enum { PROOF_DEPTH = 6, MODEST = 1 << 20 };

static const Index *bound(Context *cx, const Index *index, bool upper);

static const Index *atom_bound(Context *cx, const Atom *atom, bool upper)
{
    if (!atom->variables->has_axes)
        return atom->alone;
    const Index *left = NULL;
    const Index *right = NULL;
    switch (atom->kind) {
    case ATOM_AXIS:
        return upper ? bound(cx, index_add_int(cx, atom->left, -1), true) : index_int(cx, 0);
    case ATOM_FLOORMOD:
        if (atom->right->low >= 0 && !atom->right->variables->has_axes)
            return upper ? index_add_int(cx, atom->right, -1) : index_int(cx, 0);
        break;
    case ATOM_FLOORDIV:
        left =
            atom->right->low >= 0 && !atom->right->variables->has_axes ? bound(cx, atom->left, upper) : NULL;
        right = atom->right;
        break;
    case ATOM_MIN:
    case ATOM_MAX:
        left = bound(cx, atom->left, upper);
        right = bound(cx, atom->right, upper);
        if (upper == (atom->kind == ATOM_MIN) && !left != !right)
            return left ? left : right;
        break;
    default:
        break;
    }
    if (left && right)
        return index_combine(cx, atom->kind, left, right);
    int64_t limit = upper ? atom->high : atom->low;
    return limit < -ELEMENT_LIMIT || limit > ELEMENT_LIMIT ? NULL : index_int(cx, limit);
}

/* The axes are eliminated from each term alone, which is exact where each occurs once. */
static const Index *bound(Context *cx, const Index *index, bool upper)
{
    if (!index->variables->has_axes)
        return index;
    const Index *sum = index_int(cx, index->constant);
    for (int i = 0; i < index->term_count; i++) {
        Term term = index->terms[i];
        const Index *product = index_of_term(cx, term);
        if (product->variables->has_axes) {
            product = index_int(cx, term.factor);
            for (int j = 0; j < term.product->count; j++) {
                const Atom *atom = term.product->at[j];
                const Index *limit = atom_bound(cx, atom, upper == (term.factor > 0));
                if (!limit || (term.product->count > 1 && atom->low < 0))
                    return NULL;
                product = index_mul(cx, product, limit);
            }
        }
        sum = index_add(cx, sum, product);
    }
    return sum;
}

const Index *index_least(Context *cx, const Index *index)
{
    return bound(cx, index, false);
}

const Index *index_greatest(Context *cx, const Index *index)
{
    return bound(cx, index, true);
}

/* Whether a proof may scale it without overflow. */
static bool is_modest(const Index *index)
{
    for (int i = 0; i < index->term_count; i++)
        if (index->terms[i].factor < -MODEST || index->terms[i].factor > MODEST)
            return false;
    return index->constant >= -INT32_MAX && index->constant <= INT32_MAX;
}

static bool proves_natural(Context *cx, const Index *index, int depth);

/* Tries the proof with a term's minimum, maximum or quotient replaced by what it lies between. */
static bool proves_by_cases(Context *cx, const Index *index, Term term, int depth)
{
    const Atom *atom = term.product->at[0];
    if (!is_modest(index) || !is_modest(atom->left) || !is_modest(atom->right))
        return false;
    const Index *rest = index_sub(cx, index, index_of_term(cx, term));
    const Index *left = index_mul_int(cx, atom->left, term.factor);
    if (atom->kind == ATOM_FLOORDIV) {
        int64_t divisor = atom->right->constant;
        int64_t lost = term.factor > 0 ? term.factor * (divisor - 1) : 0;
        const Index *scaled = index_add(cx, index_mul_int(cx, rest, divisor), left);
        return proves_natural(cx, index_add_int(cx, scaled, divisor - 1 - lost), depth);
    }
    bool one_suffices = (atom->kind == ATOM_MIN) == (term.factor < 0);
    if (proves_natural(cx, index_add(cx, rest, left), depth) == one_suffices)
        return one_suffices;
    return proves_natural(cx, index_add(cx, rest, index_mul_int(cx, atom->right, term.factor)), depth);
}

static bool has_cases(Term term)
{
    const Atom *atom = term.product->at[0];
    if (term.product->count > 1)
        return false;
    if (atom->kind == ATOM_FLOORDIV)
        return index_is_constant(atom->right) && atom->right->constant > 0;
    return atom->kind == ATOM_MIN || atom->kind == ATOM_MAX;
}

static bool proves_natural(Context *cx, const Index *index, int depth)
{
    if (index->low >= 0 || index->high < 0 || depth == 0)
        return index->low >= 0;
    for (int i = index->term_count - 1; i >= 0; i--)
        if (has_cases(index->terms[i])) {
            if (proves_by_cases(cx, index, index->terms[i], depth - 1))
                return true;
            break;
        }
    const Index *least = index->variables->has_axes ? index_least(cx, index) : NULL;
    return least && proves_natural(cx, least, depth - 1);
}

bool index_proves_at_most(Context *cx, const Index *a, const Index *b)
{
    if (a == b || (a->high <= b->low && a->high != INT64_MAX && b->low != INT64_MIN))
        return true;
    /* No size or subscript lies beyond the limits of int64. */
    if (index_is(b, INT64_MAX) || index_is(a, INT64_MIN))
        return true;
    int64_t gap;
    if (a->low > b->high || __builtin_sub_overflow(b->constant, a->constant, &gap) || gap > INT64_MAX / 2 ||
        gap < INT64_MIN / 2)
        return false;
    return proves_natural(cx, index_sub(cx, b, a), PROOF_DEPTH);
}

static const Index *extreme(Context *cx, AtomKind kind, const Index *a, const Index *b)
{
    int64_t (*pick)(int64_t, int64_t) = kind == ATOM_MIN ? lesser : greater;
    if (index_proves_at_most(cx, a, b))
        return kind == ATOM_MIN ? a : b;
    if (index_proves_at_most(cx, b, a))
        return kind == ATOM_MIN ? b : a;
    bool in_order = index_is_constant(b) || (!index_is_constant(a) && a->id < b->id);
    return index_intern_atom(cx, (Atom){kind, .left = in_order ? a : b, .right = in_order ? b : a,
                                        .low = pick(a->low, b->low), .high = pick(a->high, b->high)});
}

const Index *index_min(Context *cx, const Index *a, const Index *b)
{
    return extreme(cx, ATOM_MIN, a, b);
}

const Index *index_max(Context *cx, const Index *a, const Index *b)
{
    return extreme(cx, ATOM_MAX, a, b);
}

const Index *index_clamp(Context *cx, const Index *a, const Index *low, const Index *high)
{
    return index_max(cx, index_min(cx, a, high), low);
}

/* Whether broadcasting size with part can only give size. */
static bool absorbs(const Index *size, const Index *part, int depth)
{
    if (size == part || index_is(part, 1) || size->low > 1 || index_is(size, 0))
        return true;
    /* min(n, 512) is 1 only if n is. Exporters cut tables of positions so. */
    const Atom *cut = index_atom(part);
    if (cut && cut->kind == ATOM_MIN && cut->left == size && cut->right->low > 1)
        return true;
    const Atom *joined = index_atom(size);
    return joined && joined->kind == ATOM_BROADCAST && depth > 0 &&
           (absorbs(joined->left, part, depth - 1) || absorbs(joined->right, part, depth - 1));
}

const Index *index_broadcast(Context *cx, const Index *a, const Index *b)
{
    if (index_is_constant(b) && b->constant != 1 && !index_is_constant(a))
        return b;
    if (absorbs(a, b, PROOF_DEPTH))
        return a;
    if (absorbs(b, a, PROOF_DEPTH))
        return b;
    Range range = range_join(RANGE_OF(a), RANGE_OF(b));
    return index_intern_atom(cx, (Atom){ATOM_BROADCAST, .left = a->id < b->id ? a : b,
                                        .right = a->id < b->id ? b : a, .low = greater(range.low, 0),
                                        .high = range.high});
}
