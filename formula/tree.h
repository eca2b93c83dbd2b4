/* formula/tree.h: formulas as terms of one tree, in which equal subexpressions are one term.
 * A term's operands come before it. A zeroed tree is an empty one. A tree that has run out of room gives ZERO for every
 * new term and sets `is_full`, so a caller builds all that it needs and checks once. */
#pragma once

#include "core/dynarray.h"
#include "formula/operations.h"

typedef int32_t carom_term;
enum { ZERO, ONE, NO_TERM = -1, MAX_TERMS = 500000 };

/* An input is a slot of a group. The caller numbers its own groups from 0; these two hold random() and normal(). */
enum { UNIFORM_DRAWS = 14, NORMAL_DRAWS, INPUT_GROUPS };
/* What a term depends on has a bit for each group, and these. A root has an infinite slope at a finite value. */
enum {
    USES_DRAWS = 1 << UNIFORM_DRAWS | 1 << NORMAL_DRAWS,
    USES_INPUTS = (1 << INPUT_GROUPS) - 1,
    USES_PARAMETERS = 1 << INPUT_GROUPS,
    USES_ROOTS = 2 << INPUT_GROUPS
};

typedef struct {
    carom_op op;
    carom_term of[3]; /* NO_TERM past its operands */
    int group, slot;  /* of an input; a parameter has a slot of its own too */
    double value;     /* if it uses no input */
    unsigned uses;
    /* For a pass over the tree. */
    unsigned visit;
    carom_term image;
} carom_operation;

typedef DYNARRAY(carom_term) carom_terms;

typedef struct {
    DYNARRAY(carom_operation) terms;
    carom_term *table; /* hashes them */
    size_t table_size;
    carom_terms order, pending; /* of the present pass */
    unsigned visit;
    int draws; /* the next slot of a random number */
    bool is_full;
} carom_tree;

void carom_tree_destroy(carom_tree *tree);

carom_term carom_number(carom_tree *tree, double value);
/* Each call gives a new term, as values that are equal now may not stay so. */
carom_term carom_parameter(carom_tree *tree, double value);
carom_term carom_input(carom_tree *tree, int group, int slot);
/* It folds numbers, and changes nothing else. Pass NO_TERM past the operands. */
carom_term carom_apply(carom_tree *tree, carom_op op, carom_term a, carom_term b, carom_term c);

/* For terms that Carom derives. These drop ZERO and ONE, and so keep a Jacobian sparse. */
carom_term carom_sum(carom_tree *tree, carom_term a, carom_term b);
carom_term carom_difference(carom_tree *tree, carom_term a, carom_term b);
carom_term carom_product(carom_tree *tree, carom_term a, carom_term b);
carom_term carom_quotient(carom_tree *tree, carom_term a, carom_term b);
carom_term carom_scaled(carom_tree *tree, double factor, carom_term a);
carom_term carom_select(carom_tree *tree, carom_term condition, carom_term a, carom_term b);
/* These two give `a` if either is not a number. */
carom_term carom_minimum(carom_tree *tree, carom_term a, carom_term b);
carom_term carom_maximum(carom_tree *tree, carom_term a, carom_term b);
carom_term carom_absolute(carom_tree *tree, carom_term a);

/* A pass lists terms in `order`, each once and after its operands. */
void carom_pass_begin(carom_tree *tree);
/* Adds those that a term needs, but does not look inside one that uses none of `within`. */
void carom_pass_add(carom_tree *tree, carom_term term, unsigned within);

/* Gives `values` those of the first `count` terms. A group whose `inputs` are NULL is all 0. Any thread may call it. */
void carom_tree_evaluate(const carom_tree *tree, size_t count, const double *const inputs[INPUT_GROUPS],
                         double *values);

static inline carom_term term_binary(carom_tree *tree, carom_op op, carom_term a, carom_term b) {
    return carom_apply(tree, op, a, b, NO_TERM);
}
static inline carom_term term_unary(carom_tree *tree, carom_op op, carom_term a) {
    return carom_apply(tree, op, a, NO_TERM, NO_TERM);
}
/* A copy, as the terms move when the tree grows. */
static inline carom_operation term_operation(const carom_tree *tree, carom_term term) {
    const carom_operation missing = {.op = OP_NUMBER, .of = {NO_TERM, NO_TERM, NO_TERM}, .value = term == ONE};
    return (size_t)term < tree->terms.count ? tree->terms.items[term] : missing;
}
static inline unsigned term_uses(const carom_tree *tree, carom_term term) { return term_operation(tree, term).uses; }
static inline bool term_varies(const carom_tree *tree, carom_term term) { return term_uses(tree, term) & USES_INPUTS; }
static inline bool op_is_ordering(carom_op op) { return op == OP_LESS || op == OP_LESS_OR_EQUAL; }
