/* core/grid/grouped.h: storing several values for each cell, as an array of structures of arrays.
 *
 * A row of cells along x is a row of a pitched array. It holds groups of 32 cells, and a group holds each of its words
 * for all 32 in turn: a warp reads whole lines, and a cell's words are at offsets that the compiler knows. A word is a
 * `real`, or in `half` two values as 16-bit integers. Sparse storage is one long row of slots. */
#pragma once

#include "core/grid/cells.h"

#include <string.h>

enum { GROUP = 32, HALF_RANGE = 32768 };

CAROM_INLINE size_t word_bytes(bool half) { return half ? sizeof(uint32_t) : sizeof(real); }

/* Of a cell's first word, within its row. */
CAROM_INLINE size_t grouped_offset(int words, bool half, int x) {
    return (size_t)((unsigned)x / GROUP * GROUP * (unsigned)words + (unsigned)x % GROUP) * word_bytes(half);
}

CAROM_INLINE size_t slot_offset(int words, bool half, uint32_t slot) {
    return (size_t)(slot / GROUP) * (GROUP * (size_t)words * word_bytes(half)) + slot % GROUP * word_bytes(half);
}

CAROM_INLINE size_t dense_offset(int words, bool half, const carom_cells *cells, carom_cell at) {
    return (size_t)(at.z * cells->size[1] + at.y) * cells->pitch + grouped_offset(words, half, at.x);
}

CAROM_INLINE size_t stored_offset(int words, bool half, const carom_cells *cells, carom_cell at) {
    return cells->slots ? slot_offset(words, half, sparse_slot(cells, at)) : dense_offset(words, half, cells, at);
}

/* A float with these high bits counts whole numbers in its low 16, so adding one converts and rounds. */
enum { COUNTING_BITS = 0x4b000000 };
#define COUNTING_ZERO (8388608.0F + HALF_RANGE)

CAROM_INLINE float float_of_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

CAROM_INLINE uint32_t bits_of_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

CAROM_INLINE void unpack_pair(uint32_t word, real *pair) {
    pair[0] = (real)(float_of_bits(COUNTING_BITS | (word & 0xffff)) - COUNTING_ZERO);
    pair[1] = (real)(float_of_bits(COUNTING_BITS | word >> 16) - COUNTING_ZERO);
}

CAROM_INLINE real load_value(bool half, const char *at, int index) {
    if (!half) return ((const real *)at)[(size_t)index * GROUP];
    const uint32_t word = ((const uint32_t *)at)[(size_t)index / 2 * GROUP];
    return (real)(float_of_bits(COUNTING_BITS | (word >> index % 2 * 16 & 0xffff)) - COUNTING_ZERO);
}
