/* lattice/storage.h: how the moments lie in memory, in the groups of core/grid/grouped.h. */
#pragma once

#include "core/grid/grouped.h"
#include "lattice/moments.h"

CAROM_INLINE carom_cell cell_beside(const int size[3], carom_cell at, int i) {
    return cell_of(wrapped(at.x + direction_along(i, 0), size[0]), wrapped(at.y + direction_along(i, 1), size[1]),
                   wrapped(at.z + direction_along(i, 2), size[2]));
}

CAROM_INLINE int words_in(int d, bool half) { return half ? moments_in(d) / 2 : moments_in(d); }
CAROM_INLINE size_t column_offset(int d, bool half, int x) { return grouped_offset(words_in(d, half), half, x); }

CAROM_INLINE size_t cell_offset(int d, bool half, const carom_cells *cells, carom_cell at) {
    return stored_offset(words_in(d, half), half, cells, at);
}

/* The same, for kernels that know the storage. */
CAROM_INLINE size_t dense_cell_offset(int d, bool half, const carom_cells *cells, carom_cell at) {
    return dense_offset(words_in(d, half), half, cells, at);
}

CAROM_INLINE size_t sparse_cell_offset(int d, bool half, uint32_t slot) {
    return slot_offset(words_in(d, half), half, slot);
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

CAROM_INLINE void load_cell(int d, bool half, const char *at, real m[MOMENTS]) {
    UNROLLED
    for (size_t k = 0; k < (size_t)words_in(d, half); k++) {
        if (half)
            unpack_pair(((const uint32_t *)at)[k * GROUP], m + 2 * k);
        else
            m[k] = ((const real *)at)[k * GROUP];
    }
}

CAROM_INLINE vec3 load_momentum(int d, bool half, const char *at) {
    return vec3_of(load_value(half, at, JX), load_value(half, at, JY), d == 3 ? load_value(half, at, JZ) : 0);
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
