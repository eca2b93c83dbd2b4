#include "formula/rewrite.h"

/* A term, and the images of its operands. */
typedef struct {
    carom_tree *tree;
    const carom_slots *slots;
    carom_term only; /* the input, of a partial derivative */
    carom_term term, images[3];
    carom_operation operation;
    bool is_inside; /* it uses one of the groups that the rule is for */
} rewriting;

static void rewrite(rewriting r, carom_term (*rule)(const rewriting *), unsigned within, int count,
                    const carom_term *of, carom_term *out) {
    carom_tree *tree = r.tree;
    carom_pass_begin(tree);
    for (int k = 0; k < count; k++) carom_pass_add(tree, of[k], within);
    for (size_t k = 0; k < tree->order.count && !tree->is_full; k++) {
        r.term = tree->order.items[k];
        r.operation = tree->terms.items[r.term];
        r.is_inside = r.operation.uses & within;
        for (int j = 0; j < 3; j++)
            r.images[j] = r.operation.of[j] == NO_TERM ? NO_TERM : tree->terms.items[r.operation.of[j]].image;
        const carom_term image = rule(&r);
        tree->terms.items[r.term].image = image;
    }
    for (int k = 0; k < count; k++) out[k] = tree->is_full ? ZERO : tree->terms.items[of[k]].image;
}

static unsigned groups_of(const carom_slots slots[INPUT_GROUPS]) {
    unsigned groups = 0;
    for (int group = 0; group < INPUT_GROUPS; group++) groups |= (unsigned)(slots[group].count > 0) << group;
    return groups;
}

static carom_term term_in_slot(const rewriting *r, carom_term otherwise) {
    const carom_slots slots = r->slots[r->operation.group];
    return r->operation.slot < slots.count ? slots.terms[r->operation.slot] : otherwise;
}

/* Of a function whose value at `a` is `f`. */
static carom_term slope_of(carom_tree *t, carom_op op, carom_term a, carom_term f) {
    const carom_term square = carom_product(t, a, a);
    const double sign = op == OP_acos || op == OP_erfc ? -1 : 1;
    switch (op) {
    case OP_sqrt: return carom_quotient(t, carom_number(t, 0.5), f);
    case OP_cbrt: return carom_quotient(t, carom_number(t, 1.0 / 3), carom_product(t, f, f));
    case OP_exp: return f;
    case OP_log: return carom_quotient(t, ONE, a);
    case OP_log10: return carom_quotient(t, carom_number(t, 1 / log(10)), a);
    case OP_log2: return carom_quotient(t, carom_number(t, 1 / log(2)), a);
    case OP_erf:
    case OP_erfc:
        return carom_scaled(t, sign * 2 / sqrt(CAROM_PI), term_unary(t, OP_exp, term_unary(t, OP_NEGATE, square)));
    case OP_sin: return term_unary(t, OP_cos, a);
    case OP_cos: return term_unary(t, OP_NEGATE, term_unary(t, OP_sin, a));
    case OP_tan: return carom_sum(t, ONE, carom_product(t, f, f));
    case OP_asin:
    case OP_acos:
        return carom_quotient(t, carom_number(t, sign), term_unary(t, OP_sqrt, carom_difference(t, ONE, square)));
    case OP_atan: return carom_quotient(t, ONE, carom_sum(t, ONE, square));
    case OP_sinh: return term_unary(t, OP_cosh, a);
    case OP_cosh: return term_unary(t, OP_sinh, a);
    case OP_tanh: return carom_difference(t, ONE, carom_product(t, f, f));
    case OP_asinh: return carom_quotient(t, ONE, term_unary(t, OP_sqrt, carom_sum(t, square, ONE)));
    case OP_acosh: return carom_quotient(t, ONE, term_unary(t, OP_sqrt, carom_difference(t, square, ONE)));
    case OP_atanh: return carom_quotient(t, ONE, carom_difference(t, ONE, square));
    default: return ZERO; /* the roundings */
    }
}

/* An infinite slope times no change is no change: sqrt(x^2 + y^2) at the origin, or sqrt(max(x, 0)) below 0. */
static carom_term guarded_product(carom_tree *t, carom_term slope, carom_term change) {
    return carom_select(t, change, carom_product(t, slope, change), ZERO);
}

static carom_term power_derivative(carom_tree *t, carom_term f, carom_term a, carom_term b, carom_term da,
                                   carom_term db) {
    const carom_term lower = carom_difference(t, b, ONE);
    const carom_term slope = carom_product(t, b, lower == ONE ? a : term_binary(t, OP_POWER, a, lower));
    const carom_operation exponent = term_operation(t, b);
    const bool is_smooth = exponent.op == OP_NUMBER && exponent.value >= 1;
    const carom_term by_base = is_smooth ? carom_product(t, slope, da) : guarded_product(t, slope, da);
    return db == ZERO ? by_base
                      : carom_sum(t, by_base, guarded_product(t, guarded_product(t, term_unary(t, OP_log, a), f), db));
}

static carom_term derivative(const rewriting *r) {
    carom_tree *t = r->tree;
    const carom_term f = r->term, a = r->operation.of[0], b = r->operation.of[1];
    const carom_term da = r->images[0], db = r->images[1];
    if (!r->is_inside) return ZERO;
    if (r->operation.op == OP_INPUT) return r->slots ? term_in_slot(r, ZERO) : f == r->only ? ONE : ZERO;
    if (da == ZERO && db <= ZERO && r->images[2] <= ZERO) return ZERO;
    switch (r->operation.op) {
    case OP_NEGATE: return carom_difference(t, ZERO, da);
    case OP_ADD: return carom_sum(t, da, db);
    case OP_SUBTRACT: return carom_difference(t, da, db);
    case OP_MULTIPLY: return carom_sum(t, carom_product(t, da, b), carom_product(t, a, db));
    case OP_DIVIDE:
        return carom_product(t, carom_difference(t, da, carom_product(t, f, db)), carom_quotient(t, ONE, b));
    case OP_POWER: return power_derivative(t, f, a, b, da, db);
    case OP_ATAN2:
        return carom_quotient(t, carom_difference(t, carom_product(t, b, da), carom_product(t, a, db)),
                              carom_sum(t, carom_product(t, a, a), carom_product(t, b, b)));
    case OP_SELECT: return carom_select(t, a, db, r->images[2]);
    case OP_sqrt:
    case OP_cbrt:
    case OP_asin:
    case OP_acos:
    case OP_acosh: return guarded_product(t, slope_of(t, r->operation.op, a, f), da);
    default: return b == NO_TERM ? carom_product(t, slope_of(t, r->operation.op, a, f), da) : ZERO;
    }
}

void carom_differentiate(carom_tree *tree, const carom_slots direction[INPUT_GROUPS], int count, const carom_term *of,
                         carom_term *out) {
    rewrite((rewriting){.tree = tree, .slots = direction}, derivative, groups_of(direction), count, of, out);
}

void carom_differentiate_by(carom_tree *tree, carom_term input, int count, const carom_term *of, carom_term *out) {
    rewrite((rewriting){.tree = tree, .only = input}, derivative, term_uses(tree, input), count, of, out);
}

static carom_term rebuilt(const rewriting *r) {
    if (!r->is_inside || r->operation.op == OP_INPUT) return r->term;
    return carom_apply(r->tree, r->operation.op, r->images[0], r->images[1], r->images[2]);
}

static carom_term substituted(const rewriting *r) {
    return r->operation.op == OP_INPUT ? term_in_slot(r, r->term) : rebuilt(r);
}

void carom_substitute(carom_tree *tree, const carom_slots replacements[INPUT_GROUPS], int count, const carom_term *of,
                      carom_term *out) {
    rewrite((rewriting){.tree = tree, .slots = replacements}, substituted, groups_of(replacements), count, of, out);
}

static carom_term whole_power(carom_tree *t, carom_term base, int exponent) {
    if (exponent == 0) return ONE;
    const carom_term half = whole_power(t, base, exponent / 2);
    return carom_product(t, carom_product(t, half, half), exponent % 2 ? base : ONE);
}

static carom_term expanded(const rewriting *r) {
    enum { LARGEST_EXPONENT = 64 };
    carom_tree *t = r->tree;
    if (!r->is_inside || r->operation.op != OP_POWER) return rebuilt(r);
    const carom_operation exponent = term_operation(t, r->images[1]);
    const double size = fabs(exponent.value);
    if (exponent.op != OP_NUMBER || !(size <= LARGEST_EXPONENT) || 2 * size != floor(2 * size)) return rebuilt(r);
    const carom_term base = exponent.value < 0 ? carom_quotient(t, ONE, r->images[0]) : r->images[0];
    return carom_product(t, whole_power(t, base, (int)size), size > floor(size) ? term_unary(t, OP_sqrt, base) : ONE);
}

void carom_expand_powers(carom_tree *tree, int count, const carom_term *of, carom_term *out) {
    rewrite((rewriting){.tree = tree}, expanded, USES_INPUTS, count, of, out);
}

/* The index of an operand of a product that uses no input, or -1. */
static int constant_factor(const carom_tree *tree, carom_operation product) {
    if (product.op != OP_MULTIPLY || !(product.uses & USES_INPUTS)) return -1;
    return !term_varies(tree, product.of[0]) ? 0 : !term_varies(tree, product.of[1]) ? 1 : -1;
}

static carom_term joined(const rewriting *r) {
    carom_tree *t = r->tree;
    const carom_term term = rebuilt(r);
    const carom_operation outer = term_operation(t, term);
    const int first = constant_factor(t, outer);
    if (first < 0) return term;
    const carom_operation inner = term_operation(t, outer.of[1 - first]);
    const int second = constant_factor(t, inner);
    return second < 0 ? term
                      : carom_product(t, carom_product(t, outer.of[first], inner.of[second]), inner.of[1 - second]);
}

void carom_join_factors(carom_tree *tree, int count, const carom_term *of, carom_term *out) {
    rewrite((rewriting){.tree = tree}, joined, USES_INPUTS, count, of, out);
}
