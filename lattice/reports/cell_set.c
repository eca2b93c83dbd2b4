#include "lattice/reports/cell_set.h"

#include <stdlib.h>

carom_status carom_cell_set_create(carom_cell_set *set, size_t cells, carom_error *err) {
    *set = (carom_cell_set){.words = cells / CELLS_A_WORD + 1};
    set->bits = calloc(set->words, sizeof *set->bits);
    set->before = calloc(set->words, sizeof *set->before);
    return set->bits && set->before ? CAROM_OK : carom_out_of_memory(err);
}

void carom_cell_set_number(carom_cell_set *set) {
    set->count = 0;
    for (size_t word = 0; word < set->words; word++) {
        set->before[word] = set->count;
        set->count += (size_t)count_bits(set->bits[word]);
    }
}

size_t carom_cell_set_next(const carom_cell_set *set, size_t index) {
    uint32_t wanted = UINT32_MAX << index % CELLS_A_WORD;
    for (size_t word = index / CELLS_A_WORD; word < set->words; word++, wanted = UINT32_MAX)
        if (set->bits[word] & wanted) return word * CELLS_A_WORD + (size_t)lowest_bit(set->bits[word] & wanted);
    return SIZE_MAX;
}

void carom_cell_set_destroy(carom_cell_set *set) {
    free(set->bits);
    free(set->before);
    *set = (carom_cell_set){0};
}
