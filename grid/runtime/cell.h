/* grid/runtime/cell.h: what the formulas of a cell read. The cell lies in a tile, which has a halo of HALO cells.
 *
 * An operator reads its operand from a plane, which has that formula's value in each cell of the tile. On a GPU the
 * planes are in shared memory, and a thread owns a short column of cells along the last axis, whose other numbers stay
 * in its registers. On the CPU one thread owns the whole tile, in vectors along x. */
#pragma once

#include "formula/runtime/random.h"
#include "grid/runtime/job.h"

enum {
    TILE_CELLS = TILE_X * TILE_Y * TILE_Z,
    TILE_SIDES = TILE_X + TILE_Y + TILE_Z,
    LAST_AXIS = DIMENSIONS - 1,
    LAYER_CELLS = DIMENSIONS == 3   ? TILE_X * TILE_Y
                  : DIMENSIONS == 2 ? TILE_X
                                    : 1, /* across that */
    /* The outermost cells read past their plane, and what they find never reaches the tile's core. */
    PLANE_MARGIN = 64 + (DIMENSIONS > 1) * TILE_X + (DIMENSIONS > 2) * TILE_X * TILE_Y,
    PLANE_PITCH = TILE_CELLS + 16 * (LANES > 1),
#ifdef __CUDACC__
    OWN = TILE_CELLS / THREADS,
#else
    OWN = TILE_CELLS / LANES + 3, /* the odd length keeps arrays from sharing their sets in the cache */
#endif
};

/* The tables have the cells along x, then y, then z. */
typedef struct {
    scalar planes[PLANES * PLANE_PITCH + 2 * PLANE_MARGIN] __attribute__((aligned(64)));
    scalar place[TILE_SIDES];
    uint32_t offset[TILE_SIDES];  /* those of a cell add up to its index among the cells that are held */
    int32_t in_whole[TILE_SIDES]; /* -1 beyond those */
} tile_memory;

#ifdef __CUDACC__
typedef int tile_index;
#else
typedef ptrdiff_t tile_index;
#endif

/* One of the cells, or vectors of them, that a thread owns. */
typedef struct {
    tile_index index, in_tile; /* among those, and among all cells */
    int at[3];
} owned;

typedef struct {
    const carom_grid_job *job;
    const tile_memory *memory;
    const number (*mine)[OWN]; /* a GPU thread's own part of the planes, or NULL */
    owned own;
    number y[SLOTS];
    const number *links;
    scalar t[2], h;
    int64_t step;
} cell;

CAROM_INLINE int side_index(int axis, int at) { return at + (axis > 0) * TILE_X + (axis > 1) * TILE_Y; }
CAROM_INLINE tile_index plane_index(int plane, owned own) { return own.in_tile + (PLANE_MARGIN + plane * PLANE_PITCH); }

typedef number unaligned_number __attribute__((aligned(sizeof(scalar))));
CAROM_INLINE number load_lanes(const scalar *from) { return *(const unaligned_number *)from; }
CAROM_INLINE void store_lanes(scalar *to, number value) { *(unaligned_number *)to = value; }

/* `slot` counts the 27 cells around this one, x fastest, in one plane after another. */
CAROM_INLINE number near(const cell *c, int slot) {
    const int plane = slot / 27, step[3] = {slot % 3 - 1, slot / 3 % 3 - 1, slot / 9 % 3 - 1};
#ifdef __CUDACC__
    const int own = c->own.index + step[LAST_AXIS];
    if (c->mine && (DIMENSIONS < 2 || step[0] == 0) && (DIMENSIONS < 3 || step[1] == 0) && own >= 0 && own < OWN)
        return c->mine[plane][own];
#endif
    return load_lanes(
        &c->memory->planes[plane_index(plane, c->own) + ((step[2] * TILE_Y + step[1]) * TILE_X + step[0])]);
}

CAROM_INLINE number place(const cell *c, int axis) {
    const scalar *at = &c->memory->place[side_index(axis, c->own.at[axis])];
    return axis == 0 ? load_lanes(at) : spread(*at);
}

CAROM_INLINE lane_stream stream_of(const cell *c) {
    const int32_t *in_whole = c->memory->in_whole;
    const uint32_t row = (uint32_t)in_whole[side_index(2, c->own.at[2])] * (uint32_t)c->job->whole_size[1] +
                         (uint32_t)in_whole[side_index(1, c->own.at[1])];
    whole id = spread_whole(0);
    EACH_LANE (lane)
        LANE(id, lane) = (int32_t)(row * (uint32_t)c->job->whole_size[0] + (uint32_t)in_whole[c->own.at[0] + lane]);
    return lane_stream_of(c->job->seed, c->job->purpose, spread_whole((int32_t)c->step), (uint32_t)(c->step >> 32), id);
}

CAROM_INLINE number uniform_in(const cell *c, uint32_t draw) {
    const lane_stream stream = stream_of(c);
    return uniform_draw(&stream, draw);
}

CAROM_INLINE number normal_in(const cell *c, uint32_t draw) {
    const lane_stream stream = stream_of(c);
    return normal_draw(&stream, draw);
}

/* The levels before the last give operands, each from the planes of those before it. The last gives the results. */
#define CELL_FORMULAS(name) \
    name(int level, MAY_BE_UNUSED const cell *c, MAY_BE_UNUSED const scalar *constants, number *out)
