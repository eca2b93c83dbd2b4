/* grid/runtime/tile.h: loading a tile, evaluating formulas in all its cells, and storing its core. Each level of
 * operators spoils one more layer of the halo. A cell's result does not depend on the tile, as nothing is contracted.
 */
#pragma once

#include "grid/runtime/example_equations.h"

enum { MOST_OUT = (PLANES > RESULTS ? PLANES : RESULTS) + 1, IS_OPEN = 0, IS_SOLID = -1 };

typedef struct {
    const carom_grid_job *job;
    tile_memory *memory;
    int index[3], core[3];
    int thread[3]; /* on a GPU: its first cell */
    int spoilt;    /* the layers of the halo that need no more work */
    scalar t[2];
    int64_t step;
} tile;

/* The numbers of the cells that a thread owns. */
typedef struct {
    number now[SLOTS][OWN];
    whole kinds[HAS_WALLS ? OWN : 1]; /* IS_OPEN, IS_SOLID, or the number of a cell at a wall, from 1 */
#ifdef __CUDACC__
    number mine[PLANES + 1][OWN];
#endif
} own_cells;

CAROM_INLINE int tile_side(int axis) { return axis == 0 ? TILE_X : axis == 1 ? TILE_Y : TILE_Z; }
CAROM_INLINE int halo_along(int axis) { return axis < DIMENSIONS ? HALO : 0; }

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#ifdef __CUDACC__

#define EACH_OWN(t, own) UNROLLED for (int own = 0; own < OWN; own++)
#define EACH_SHARED(k, count) for (int k = threadIdx.x; k < (count); k += THREADS)
#define SYNCHRONISE() __syncthreads()
#define HOLDS_IN_TILE(holds) __syncthreads_or(holds)
#define BLOCK_OF(thread) ((int)blockIdx.x)
#define OWN_MEMORY(type, name, job) \
    type name##_registers;          \
    type *name = &name##_registers

CAROM_INLINE int own_place(const tile *t, int own, int axis) { return t->thread[axis] + (axis == LAST_AXIS ? own : 0); }

CAROM_INLINE tile tile_of_block(const carom_grid_job *job) {
    extern __shared__ __align__(64) char shared[];
    static_assert(sizeof(tile_memory) <= SCRATCH_BYTES);
    const int row = threadIdx.x / TILE_X;
    tile t = {.job = job,
              .memory =
                  (tile_memory *)(IS_IN_SHARED_MEMORY ? shared : job->scratch + (size_t)blockIdx.x * SCRATCH_BYTES),
              .thread = {(int)threadIdx.x % TILE_X,
                         DIMENSIONS == 3   ? row % TILE_Y
                         : DIMENSIONS == 2 ? row
                                           : 0,
                         DIMENSIONS == 3 ? row / TILE_Y : 0}};
    t.thread[LAST_AXIS] *= OWN;
    return t;
}

#else

#define EACH_LAYER(t, axis, at)                                                                              \
    for (int at = (axis < DIMENSIONS) * (t)->spoilt, at##_end = (t)->core[axis] + 2 * halo_along(axis) - at; \
         at < at##_end; at++)
#define EACH_OWN(t, own)                                                                    \
    EACH_LAYER(t, 2, own##_z)                                                               \
    EACH_LAYER(t, 1, own##_y)                                                               \
    for (int own = (own##_z * TILE_Y + own##_y) * (TILE_X / LANES),                         \
             own##_end = own + ((t)->core[0] + 2 * HALO - (t)->spoilt + LANES - 1) / LANES; \
         own < own##_end; own++)
#define EACH_SHARED(k, count) for (int k = 0; k < (count); k++)
#define SYNCHRONISE() (void)0
#define HOLDS_IN_TILE(holds) (holds)
#define BLOCK_OF(thread) (thread)
#define OWN_MEMORY(type, name, job)                                          \
    _Static_assert(sizeof(tile_memory) + sizeof(type) <= SCRATCH_BYTES, ""); \
    type *restrict name = (type *)((job)->scratch + sizeof(tile_memory))

CAROM_INLINE int own_place(MAY_BE_UNUSED const tile *t, int own, int axis) {
    const unsigned index = (unsigned)own * LANES;
    return (int)(axis >= DIMENSIONS ? 0
                 : axis == 0        ? index % TILE_X
                 : axis == 1        ? index / TILE_X % TILE_Y
                                    : index / TILE_X / TILE_Y);
}

CAROM_INLINE tile tile_of_block(const carom_grid_job *job) {
    return (tile){.job = job, .memory = (tile_memory *)job->scratch};
}

#endif
/* NOLINTEND(bugprone-macro-parentheses) */

CAROM_INLINE int count_tiles(const carom_grid_job *job) { return job->tiles[0] * job->tiles[1] * job->tiles[2]; }

CAROM_INLINE int wrapped_fully(int at, int size) {
    return (unsigned)at < (unsigned)size ? at : (at % size + size) % size;
}

CAROM_INLINE void move_to_tile(tile *t, int index) {
    const carom_grid_job *job = t->job;
    tile_memory *memory = t->memory;
    SYNCHRONISE();
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const int k = t->index[axis] = axis < LAST_AXIS ? index % job->tiles[axis] : axis == LAST_AXIS ? index : 0;
        const int wider = k < job->wider[axis] ? k : job->wider[axis];
        const int first = job->first[axis] + k * job->core[axis] + wider - halo_along(axis);
        if (axis < LAST_AXIS) index /= job->tiles[axis];
        t->core[axis] = job->core[axis] + (k < job->wider[axis]);
        EACH_SHARED(at, tile_side(axis)) {
            const int held = wrapped_fully(first + at, job->size[axis]), side = side_index(axis, at);
            const int in_whole = wrapped_fully(held + job->shift[axis], job->whole_size[axis]);
            memory->held[side] = held == first + at || job->wraps[axis] ? held : -1;
            memory->in_whole[side] = in_whole;
            memory->place[side] = (scalar)(job->origin[axis] + (in_whole + 0.5) * job->spacing);
        }
    }
    SYNCHRONISE();
}

/* Of one lane of a thread's own cells, among all that are held; or -1. */
CAROM_INLINE int64_t cell_of_lane(const tile *t, int own, int lane) {
    const int32_t *held = t->memory->held, *size = t->job->size;
    const int x = held[own_place(t, own, 0) + lane];
    const int y = DIMENSIONS > 1 ? held[side_index(1, own_place(t, own, 1))] : 0;
    const int z = DIMENSIONS > 2 ? held[side_index(2, own_place(t, own, 2))] : 0;
    return (x | y | z) < 0 ? -1 : (int64_t)(z * size[1] + y) * size[0] + x;
}

CAROM_INLINE bool lane_is_in_core(const tile *t, int own, int lane) {
    bool is_in = true;
    UNROLLED
    for (int axis = 0; axis < DIMENSIONS; axis++)
        is_in &= (unsigned)(own_place(t, own, axis) + (axis == 0 ? lane : 0) - HALO) < (unsigned)t->core[axis];
    return is_in;
}

CAROM_INLINE truth is_in_core(const tile *t, int own) {
    if (lane_is_in_core(t, own, 0) && lane_is_in_core(t, own, LANES - 1)) return spread_truth(true);
    whole is_in = spread_whole(0);
    EACH_LANE (lane) LANE(is_in, lane) = lane_is_in_core(t, own, lane);
    return is_in != 0;
}

CAROM_INLINE size_t slot_index(const tile *t, int slot, int64_t index) {
    return IS_COMPLEX ? (size_t)(slot / 2 * 2) * t->job->cells + 2 * (size_t)index + (size_t)(slot % 2)
                      : (size_t)slot * t->job->cells + (size_t)index;
}

/* Whether all lanes follow the first in memory. */
CAROM_INLINE bool is_in_one_piece(const tile *t, int own, int64_t first) {
    const int32_t *held = &t->memory->held[own_place(t, own, 0)];
    return LANES > 1 && !IS_COMPLEX && first >= 0 && held[LANES - 1] == held[0] + LANES - 1;
}

CAROM_INLINE void load_cells(const tile *t, int own, const void *state, number values[SLOTS]) {
    const int64_t first = cell_of_lane(t, own, 0);
    const bool is_whole = is_in_one_piece(t, own, first);
    UNROLLED
    for (int slot = 0; slot < SLOTS; slot++)
        values[slot] = is_whole ? load_lanes((const scalar *)state + slot_index(t, slot, first)) : N(0);
    for (int lane = 0; lane < LANES && !is_whole; lane++) {
        const int64_t index = cell_of_lane(t, own, lane);
        UNROLLED
        for (int slot = 0; slot < SLOTS; slot++)
            LANE(values[slot], lane) = index < 0 ? 0 : ((const scalar *)state)[slot_index(t, slot, index)];
    }
}

CAROM_INLINE void load_tile(const tile *t, const void *state, number values[SLOTS][OWN]) {
    EACH_OWN(t, own) {
        number loaded[SLOTS];
        load_cells(t, own, state, loaded);
        UNROLLED
        for (int slot = 0; slot < SLOTS; slot++) values[slot][own] = loaded[slot];
    }
}

CAROM_INLINE void store_core(const tile *t, number values[SLOTS][OWN], void *state) {
    EACH_OWN(t, own) {
        const bool is_whole = !IS_COMPLEX && lane_is_in_core(t, own, 0) && lane_is_in_core(t, own, LANES - 1);
        UNROLLED
        for (int slot = 0; slot < SLOTS; slot++) {
            if (is_whole)
                store_lanes((scalar *)state + slot_index(t, slot, cell_of_lane(t, own, 0)), values[slot][own]);
            for (int lane = 0; lane < LANES && LANES > 1 && !is_whole; lane++)
                if (lane_is_in_core(t, own, lane))
                    ((scalar *)state)[slot_index(t, slot, cell_of_lane(t, own, lane))] = LANE(values[slot][own], lane);
        }
    }
}

CAROM_INLINE int kind_of(const carom_wall_chunk *chunks, int64_t index) {
    if (index < 0) return IS_SOLID;
    const carom_wall_chunk *chunk = &chunks[(uint64_t)index / CELLS_A_CHUNK];
    const uint32_t bit = 1U << (uint64_t)index % CELLS_A_CHUNK;
    if (chunk->at_wall & bit) return 1 + (int)chunk->first + count_bits(chunk->at_wall & (bit - 1));
    return chunk->solid & bit ? IS_SOLID : IS_OPEN;
}

CAROM_INLINE void load_kinds(const tile *t, own_cells *cells) {
    if (!HAS_WALLS) return;
    const carom_wall_chunk *chunks = t->job->chunks;
    EACH_OWN(t, own) {
        const int64_t first = cell_of_lane(t, own, 0);
        whole kinds = spread_whole(IS_OPEN);
        bool is_open = is_in_one_piece(t, own, first);
        for (int end = 0; end < 2 && is_open; end++) {
            const carom_wall_chunk *chunk = &chunks[(first + (int64_t)end * (LANES - 1)) / CELLS_A_CHUNK];
            is_open = !(chunk->solid | chunk->at_wall);
        }
        for (int lane = 0; lane < LANES && !is_open; lane++)
            LANE(kinds, lane) = kind_of(chunks, cell_of_lane(t, own, lane));
        cells->kinds[own * HAS_WALLS] = kinds;
    }
}

CAROM_INLINE cell cell_of_tile(const tile *t, const own_cells *cells, int own) {
    cell c = {.job = t->job,
              .memory = t->memory,
              .own = own,
              .at = {own_place(t, own, 0), own_place(t, own, 1), own_place(t, own, 2)},
              .t = {t->t[0], t->t[1]},
              .h = (scalar)t->job->h,
              .step = t->step};
    UNROLLED
    for (int slot = 0; slot < SLOTS; slot++) c.y[slot] = cells->now[slot][own];
    return c;
}

CAROM_SELDOM void evaluate_at_wall(int level, cell *c, whole kinds, number *out) {
    number links[2 * DIMENSIONS * LINK_NUMBERS];
    EACH_LANE (lane) {
        const int64_t kind = LANE(kinds, lane);
        const float *numbers = (const float *)&c->job->wall_cells[kind > 0 ? kind - 1 : 0];
        UNROLLED
        for (int k = 0; k < 2 * DIMENSIONS * LINK_NUMBERS; k++) LANE(links[k], lane) = (scalar)numbers[k];
    }
    c->links = links;
    at_wall(level, c, CONSTANTS_OF(c->job), out);
}

/* All is 0 in a solid. */
CAROM_INLINE void evaluate(const tile *t, const own_cells *cells, int own, int level, int count, number *out) {
    cell c = cell_of_tile(t, cells, own);
#ifdef __CUDACC__
    c.mine = cells->mine;
#endif
    in_bulk(level, &c, CONSTANTS_OF(t->job), out);
    const whole kinds = cells->kinds[own * HAS_WALLS];
    if (!HAS_WALLS || __builtin_expect(!any_lane(kinds != IS_OPEN), 1)) return;
    if (level >= FIRST_WALL_LEVEL && any_lane(kinds > 0)) {
        cell copy = cell_of_tile(t, cells, own);
        number beside[MOST_OUT];
        evaluate_at_wall(level, &copy, kinds, beside);
        UNROLLED
        for (int k = 0; k < count; k++) out[k] = pick(kinds > 0, beside[k], out[k]);
    }
    UNROLLED
    for (int k = 0; k < count; k++) out[k] = pick(kinds == IS_SOLID, N(0), out[k]);
}

CAROM_INLINE void fill_planes(tile *t, own_cells *cells, int level, int first, int count) {
    EACH_OWN(t, own) {
        number out[MOST_OUT];
        evaluate(t, cells, own, level, count, out);
        UNROLLED
        for (int k = 0; k < count; k++) {
            store_lanes(&t->memory->planes[plane_index(first + k, own_place(t, own, 0), own_place(t, own, 1),
                                                       own_place(t, own, 2))],
                        out[k]);
#ifdef __CUDACC__
            cells->mine[first + k][own] = out[k];
#endif
        }
    }
    t->spoilt++;
    SYNCHRONISE();
}

/* After it, the results are those of level DEPTH. */
CAROM_INLINE void fill_all_planes(MAY_BE_UNUSED tile *t, MAY_BE_UNUSED own_cells *cells) {
#define FILL(level, first, count) fill_planes(t, cells, level, first, count);
    EACH_LEVEL(FILL)
}

CAROM_INLINE void set_time(tile *t, double steps) {
    const double elapsed = t->job->since + steps * t->job->h;
    t->t[0] = (scalar)(t->job->start + elapsed);
    t->t[1] = (scalar)elapsed;
}
