/* core/grid/cells.h: indexing the cells of a regular grid that a rank holds, for kernels. */
#pragma once

#include "core/portable.h"

enum { KINDS_IN_BYTE = 4 };
/* The last is fluid within a link of a wall that moves through the cells. */
typedef enum { CELL_BULK, CELL_BOUNDARY, CELL_SOLID, CELL_SWEPT } carom_cell_kind;

/* Sparse storage has a slot only for each cell that needs one. A word of its index covers so many cells of a row, whose
 * slots follow one another. The first SLOT_WORD slots are spare, and every cell without one is given slot 0. */
enum { SLOT_WORD = 32 };
typedef struct __attribute__((aligned(8))) {
    uint32_t is_stored, first; /* a bit for each cell, and the slot of the first that has one */
} carom_slot_word;

typedef struct {
    int dimensions, size[3];
    bool is_half;
    size_t pitch;
    const uint8_t *kinds; /* a carom_cell_kind for each cell, KINDS_IN_BYTE to a byte; NULL if all are bulk */
    /* A rank holds some of the layers across the last axis. Layer 0 here is `first_layer` of all, which may be below 0.
     * Kernels work on those from `begin` up to `end`. */
    int first_layer, all_layers, begin, end;
    const carom_slot_word *slots;  /* NULL if the storage is dense */
    uint32_t slot_begin, slot_end; /* of those layers */
} carom_cells;

typedef struct {
    int x, y, z;
} carom_cell;

CAROM_INLINE carom_cell cell_of(int x, int y, int z) {
    carom_cell cell = {x, y, z};
    return cell;
}

CAROM_INLINE size_t cell_index(const int size[3], carom_cell at) {
    return ((size_t)at.z * (size_t)size[1] + (size_t)at.y) * (size_t)size[0] + (size_t)at.x;
}

CAROM_INLINE carom_cell cell_at_index(const int size[3], size_t index) {
    const size_t row = index / (size_t)size[0];
    return cell_of((int)(index % (size_t)size[0]), (int)(row % (size_t)size[1]), (int)(row / (size_t)size[1]));
}

CAROM_INLINE carom_slot_word sparse_word(const carom_cells *cells, carom_cell at) {
    const uint32_t row = (uint32_t)(at.z * cells->size[1] + at.y);
    return cells->slots[row * ((uint32_t)(cells->size[0] + SLOT_WORD - 1) / SLOT_WORD) + (uint32_t)at.x / SLOT_WORD];
}

CAROM_INLINE uint32_t sparse_slot(const carom_cells *cells, carom_cell at) {
    const uint32_t bit = 1U << (uint32_t)at.x % SLOT_WORD;
    const carom_slot_word word = sparse_word(cells, at);
    return word.is_stored & bit ? word.first + (uint32_t)count_bits(word.is_stored & (bit - 1)) : 0;
}

/* Where an array with an entry for each stored cell has this one. */
CAROM_INLINE size_t cell_slot(const carom_cells *cells, carom_cell at) {
    return cells->slots ? sparse_slot(cells, at) : cell_index(cells->size, at);
}

CAROM_INLINE carom_cell_kind cell_kind(const carom_cells *cells, carom_cell at) {
    if (!cells->kinds) return CELL_BULK;
    const size_t index = cell_index(cells->size, at);
    return (carom_cell_kind)(cells->kinds[index / KINDS_IN_BYTE] >> index % KINDS_IN_BYTE * 2 & 3);
}

/* For a coordinate at most one period out. */
CAROM_INLINE int wrapped(int coordinate, int size) {
    return coordinate < 0 ? coordinate + size : coordinate >= size ? coordinate - size : coordinate;
}

/* Where a cell that is held lies in the whole. */
CAROM_INLINE carom_cell cell_in_whole(int d, const carom_cells *cells, carom_cell at) {
    const int layer = wrapped(cells->first_layer + (d == 3 ? at.z : at.y), cells->all_layers);
    return d == 3 ? cell_of(at.x, at.y, layer) : cell_of(at.x, layer, 0);
}

CAROM_INLINE size_t whole_index(int d, const carom_cells *cells, carom_cell at) {
    return cell_index(cells->size, cell_in_whole(d, cells, at));
}

/* At most two cells on. */
CAROM_INLINE carom_cell cell_along(const int size[3], carom_cell at, int axis, int cells) {
    int *own = axis == 0 ? &at.x : axis == 1 ? &at.y : &at.z;
    *own = size[axis] > 1 ? wrapped(*own + cells, size[axis]) : 0;
    return at;
}
