/* formula/source.h: C source for terms, which is CUDA too. It is written from the tree, so no text of a user's is in
 * it. It computes with the `number` of formula/runtime/lanes.h. */
#pragma once

#include "formula/tree.h"

#include <stdio.h>

/* Set the first four members, and free the lists' items in the end. */
typedef struct {
    FILE *stream;
    carom_tree *tree;
    /* How each group of inputs is spelt, with %d for the slot. A term that uses no group with a spelling is the host's
     * to evaluate: the source has `constants[k]` in its place, so its value can change with no new source. */
    const char *inputs[INPUT_GROUPS];
    /* Leaves out plain numbers too, and spells each input by its place in `gathered`. Formulas that differ only in
     * their numbers and slots then have the same source. */
    bool is_generic;
    bool fuses; /* a product into the sum that takes it, for a kernel that is compiled without contraction */
    carom_terms constants, gathered;
} carom_source_writer;

/* Writes a function whose `head` is its name and its arguments, and which puts the terms in `out[0]` and on. */
void carom_source_write_function(carom_source_writer *writer, const char *head, int count, const carom_term *terms);
/* Only the statements. */
void carom_source_write_body(carom_source_writer *writer, int count, const carom_term *terms);
void carom_source_writer_free(carom_source_writer *writer);
