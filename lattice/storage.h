/* lattice/storage.h: how the moments lie in memory.
 *
 * A row of cells along x is a row of a pitched array. It holds groups of 32 cells, and a group holds each of its words
 * for all 32 in turn: a warp reads whole lines, and a cell's words are at offsets that the compiler knows. A word is a
 * `real`, or in `half` two moments as 16-bit integers. */
#pragma once

#include "lattice/moments.h"

#include <string.h>

enum { GROUP = 32, HALF_RANGE = 32768, KINDS_IN_BYTE = 4 };
typedef enum { CELL_BULK, CELL_BOUNDARY, CELL_SOLID } carom_cell_kind;

typedef struct {
    int dimensions, size[3];
    bool is_half;
    size_t pitch;
    const uint8_t *kinds; /* a carom_cell_kind for each cell, KINDS_IN_BYTE to a byte; NULL if all are bulk */
    /* A rank holds some of the layers across the last axis. Layer 0 here is `first_layer` of all, which may be below 0.
     * Kernels work on those from `begin` up to `end`. */
    int first_layer, all_layers, begin, end;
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

CAROM_INLINE carom_cell cell_beside(const int size[3], carom_cell at, int i) {
    return cell_of(wrapped(at.x + direction_along(i, 0), size[0]), wrapped(at.y + direction_along(i, 1), size[1]),
                   wrapped(at.z + direction_along(i, 2), size[2]));
}

/* At most two cells on. */
CAROM_INLINE carom_cell cell_along(const int size[3], carom_cell at, int axis, int cells) {
    int *own = axis == 0 ? &at.x : axis == 1 ? &at.y : &at.z;
    *own = size[axis] > 1 ? wrapped(*own + cells, size[axis]) : 0;
    return at;
}

CAROM_INLINE int words_in(int d, bool half) { return half ? moments_in(d) / 2 : moments_in(d); }
CAROM_INLINE size_t word_bytes(bool half) { return half ? sizeof(uint32_t) : sizeof(real); }

CAROM_INLINE size_t column_offset(int d, bool half, int x) {
    return (size_t)((unsigned)x / GROUP * GROUP * (unsigned)words_in(d, half) + (unsigned)x % GROUP) * word_bytes(half);
}

CAROM_INLINE size_t cell_offset(int d, bool half, const carom_cells *cells, carom_cell at) {
    return (size_t)(at.z * cells->size[1] + at.y) * cells->pitch + column_offset(d, half, at.x);
}

/* Cells at the faces across x lie far apart. So in three dimensions the GPU's bulk kernel copies the two outermost of
 * each row to `edges`, where y takes the place of x, and a layer has a row for each of them. */
enum { EDGE_COLUMNS = 4 };

CAROM_INLINE size_t row_bytes_for(int d, bool half, int length) {
    return column_offset(d, half, (length + GROUP - 1) / GROUP * GROUP);
}

/* Negative for the other cells. */
CAROM_INLINE int edge_column(const int size[3], int x) {
    return x < 2 ? x : x >= size[0] - 2 ? x - size[0] + EDGE_COLUMNS : -1;
}

CAROM_INLINE size_t edge_offset(bool half, const int size[3], int column, int y, int z) {
    return (size_t)(z * EDGE_COLUMNS + column) * row_bytes_for(3, half, size[1]) + column_offset(3, half, y);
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

CAROM_INLINE void load_cell(int d, bool half, const char *at, real m[MOMENTS]) {
    UNROLLED
    for (size_t k = 0; k < (size_t)words_in(d, half); k++) {
        if (half)
            unpack_pair(((const uint32_t *)at)[k * GROUP], m + 2 * k);
        else
            m[k] = ((const real *)at)[k * GROUP];
    }
}

CAROM_INLINE real load_moment(bool half, const char *at, int moment) {
    if (!half) return ((const real *)at)[(size_t)moment * GROUP];
    const uint32_t word = ((const uint32_t *)at)[(size_t)moment / 2 * GROUP];
    return (real)(float_of_bits(COUNTING_BITS | (word >> moment % 2 * 16 & 0xffff)) - COUNTING_ZERO);
}

CAROM_INLINE vec3 load_momentum(int d, bool half, const char *at) {
    return vec3_of(load_moment(half, at, JX), load_moment(half, at, JY), d == 3 ? load_moment(half, at, JZ) : 0);
}

/* It is linear, so a key can take in where a rank's cells begin. */
CAROM_INLINE uint32_t dither_offset(carom_cell at) {
    return (uint32_t)at.x * 0x9e3779b1U + (uint32_t)at.y * 0x85ebca77U + (uint32_t)at.z * 0xc2b2ae3dU;
}

/* From -1/2 to 1/2, and the same for a cell and a step however the work is divided. Rounding to the nearest would lose
 * every change under half a count, and with them a tenth of the viscosity; with this added, none is lost on average. */
CAROM_INLINE float dither_of(uint32_t step_key, carom_cell at) {
    uint32_t bits = step_key + dither_offset(at);
    bits = (bits ^ bits >> 15) * 0x2c1b3c6dU;
    return float_of_bits(0x3f800000U | bits >> 9) - 1.5F;
}

/* Returns false if a moment is beyond what `half` holds. */
CAROM_INLINE bool store_cell(int d, bool half, char *at, const real m[MOMENTS], float dither) {
    uint32_t seen = COUNTING_BITS;
    UNROLLED
    for (size_t k = 0; k < (size_t)words_in(d, half); k++) {
        if (!half) {
            ((real *)at)[k * GROUP] = m[k];
            continue;
        }
        const uint32_t low = bits_of_float((float)m[2 * k] + dither + COUNTING_ZERO);
        const uint32_t high = bits_of_float((float)m[2 * k + 1] + dither + COUNTING_ZERO);
        ((uint32_t *)at)[k * GROUP] = (low & 0xffff) | high << 16;
        seen |= low | high;
    }
    return seen >> 16 == COUNTING_BITS >> 16;
}

/* It stops at the end of the range, which the next step then finds. */
CAROM_INLINE void push_half_cell(int d, char *at, vec3 push, float dither) {
    const real most = HALF_RANGE - 2;
    real m[MOMENTS] = {0};
    load_cell(d, true, at, m);
    UNROLLED
    for (int axis = 0; axis < d; axis++)
        m[momentum_along(axis)] = real_max(-most, real_min(most, m[momentum_along(axis)] + vec3_along(push, axis)));
    store_cell(d, true, at, m, dither * 0.99F);
}

/* Adds to a cell's momentum. */
CAROM_INLINE void push_cell(int d, bool half, char *at, vec3 push, float dither) {
    if (half) {
        push_half_cell(d, at, push, dither);
        return;
    }
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const real along = vec3_along(push, axis);
        if (along != 0) add_in_memory((real *)at + (size_t)momentum_along(axis) * GROUP, along);
    }
}

/* Calls a function whose first two arguments are the dimensions and whether the storage is `half`, as constants. */
#define WITH_STORAGE(cells, function, ...)                                                                          \
    ((cells).dimensions == 2 ? ((cells).is_half ? function(2, true, __VA_ARGS__) : function(2, false, __VA_ARGS__)) \
                             : ((cells).is_half ? function(3, true, __VA_ARGS__) : function(3, false, __VA_ARGS__)))
