/* lattice/reports/cell_set.h: some of a grid's cells, as a bit for each index. Once it is complete and numbered, a
 * member's place among the others takes constant time. */
#pragma once

#include "core/error.h"

typedef struct {
    uint32_t *bits;
    size_t *before; /* the members in earlier words */
    size_t words, count;
} carom_cell_set;

enum { CELLS_A_WORD = 32 };

/* Makes an empty one, for indices below `cells`. Destroy it after a failure too. */
carom_status carom_cell_set_create(carom_cell_set *set, size_t cells, carom_error *err);
void carom_cell_set_number(carom_cell_set *set);
/* The first member at or after an index, or SIZE_MAX. */
size_t carom_cell_set_next(const carom_cell_set *set, size_t index);
void carom_cell_set_destroy(carom_cell_set *set); /* accepts a zeroed one */

static inline void cell_set_add(carom_cell_set *set, size_t index) {
    set->bits[index / CELLS_A_WORD] |= 1U << index % CELLS_A_WORD;
}

static inline bool cell_set_has(const carom_cell_set *set, size_t index) {
    return set->bits[index / CELLS_A_WORD] >> index % CELLS_A_WORD & 1;
}

/* How many members lie below an index. */
static inline size_t cell_set_place(const carom_cell_set *set, size_t index) {
    const size_t word = index / CELLS_A_WORD;
    return set->before[word] + (size_t)count_bits(set->bits[word] & ((1U << index % CELLS_A_WORD) - 1));
}
