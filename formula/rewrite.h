/* formula/rewrite.h: terms made from others: derivatives, substitutions, and cheaper forms. Each takes time in
 * proportion to the terms that it reads. `out` may be `of`. */
#pragma once

#include "formula/tree.h"

/* A term for each of the first `count` slots of a group of inputs. */
typedef struct {
    const carom_term *terms;
    int count;
} carom_slots;

/* The derivatives along a direction, which gives how fast each input changes; by default it does not. A comparison or a
 * rounding counts as constant. */
void carom_differentiate(carom_tree *tree, const carom_slots direction[INPUT_GROUPS], int count, const carom_term *of,
                         carom_term *out);
/* The same for one input. */
void carom_differentiate_by(carom_tree *tree, carom_term input, int count, const carom_term *of, carom_term *out);
/* Puts terms in the place of inputs. */
void carom_substitute(carom_tree *tree, const carom_slots replacements[INPUT_GROUPS], int count, const carom_term *of,
                      carom_term *out);
/* Turns whole and half powers into products, which share their factors. */
void carom_expand_powers(carom_tree *tree, int count, const carom_term *of, carom_term *out);

/* Makes a (b x) into (a b) x, where a and b use no input. */
void carom_join_factors(carom_tree *tree, int count, const carom_term *of, carom_term *out);

static inline carom_term term_derivative(carom_tree *tree, carom_term of, carom_term input) {
    carom_differentiate_by(tree, input, 1, &of, &of);
    return of;
}
