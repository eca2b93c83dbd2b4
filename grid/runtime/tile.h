/* grid/runtime/tile.h: loading a tile, evaluating formulas in all its cells, and storing its core. Each level of
 * operators spoils one more layer of the halo. A cell's result does not depend on the tile, as nothing is contracted.
 */
#pragma once

#include "grid/runtime/example_equations.h"

enum { MOST_OUT = PLANES + RESULTS + 1, IS_OPEN = 0, IS_SOLID = -1 };

typedef struct {
    const carom_grid_job *job;
    tile_memory *memory;
    int index[3], core[3];
    owned first; /* of a thread of a GPU */
    int spoilt;  /* the layers of the halo that need no more work */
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

#define EACH_OWN(t, own)                                  \
    UNROLLED for (int own##_index = 0; own##_index < OWN; \
                  own##_index++) if (const owned own = own_at((t)->first, own##_index); true)
#define EACH_SHARED(k, count) if (const int k = threadIdx.x; k < (count))
#define SYNCHRONISE() __syncthreads()
#define HOLDS_IN_TILE(holds) __syncthreads_or(holds)
#define BLOCK_OF(thread) ((int)blockIdx.x)
#define OWN_MEMORY(type, name, job) \
    type name##_registers;          \
    type *name = &name##_registers

CAROM_INLINE owned own_at(owned own, int index) {
    own.index = index;
    own.in_tile += index * LAYER_CELLS;
    own.at[LAST_AXIS] += index;
    return own;
}

CAROM_INLINE tile tile_of_block(const carom_grid_job *job) {
    extern __shared__ __align__(64) char shared[];
    static_assert(sizeof(tile_memory) <= SCRATCH_BYTES);
    const int in_layer = threadIdx.x % LAYER_CELLS, layer = threadIdx.x / LAYER_CELLS * OWN;
    tile t = {.job = job,
              .memory =
                  (tile_memory *)(IS_IN_SHARED_MEMORY ? shared : job->scratch + (size_t)blockIdx.x * SCRATCH_BYTES),
              .first = {.in_tile = layer * LAYER_CELLS + in_layer, .at = {in_layer % TILE_X, in_layer / TILE_X, 0}}};
    t.first.at[LAST_AXIS] = layer;
    return t;
}

#else

#define EACH_LAYER(t, axis, at)                                                                              \
    for (int at = (axis < DIMENSIONS) * (t)->spoilt, at##_end = (t)->core[axis] + 2 * halo_along(axis) - at; \
         at < at##_end; at++)
#define EACH_OWN(t, own)                                                                                    \
    EACH_LAYER(t, 2, own##_z)                                                                               \
    EACH_LAYER(t, 1, own##_y)                                                                               \
    for (owned own = row_at(own##_y, own##_z), own##_end = {.at = {(t)->core[0] + 2 * HALO - (t)->spoilt}}; \
         own.at[0] < own##_end.at[0]; own.index++, own.at[0] += LANES, own.in_tile += LANES)
#define EACH_SHARED(k, count) for (int k = 0; k < (count); k++)
#define SYNCHRONISE() (void)0
#define HOLDS_IN_TILE(holds) (holds)
#define BLOCK_OF(thread) (thread)
#define OWN_MEMORY(type, name, job)                                          \
    _Static_assert(sizeof(tile_memory) + sizeof(type) <= SCRATCH_BYTES, ""); \
    type *restrict name = (type *)((job)->scratch + sizeof(tile_memory))

CAROM_INLINE owned row_at(int y, int z) {
    const ptrdiff_t in_tile = ((ptrdiff_t)z * TILE_Y + y) * TILE_X;
    return (owned){.index = in_tile / LANES, .in_tile = in_tile, .at = {0, y, z}};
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
            const int in_whole =
                axis == LAST_AXIS ? wrapped_fully(held + job->shift[axis], job->whole_size[axis]) : held;
            memory->offset[side] =
                (uint32_t)held * (axis > 0 ? (uint32_t)job->size[0] : 1) * (axis > 1 ? (uint32_t)job->size[1] : 1);
            memory->in_whole[side] = held == first + at || job->wraps[axis] ? in_whole : -1;
            memory->place[side] = (scalar)(job->origin[axis] + (in_whole + 0.5) * job->spacing);
        }
    }
    SYNCHRONISE();
}

/* Of one lane of a thread's own cells, among all that are held. One that lies beyond those stands in for some other. */
CAROM_INLINE uint32_t cell_of_lane(const tile *t, owned own, int lane) {
    const uint32_t *offset = t->memory->offset;
    return offset[own.at[0] + lane] + (DIMENSIONS > 1 ? offset[side_index(1, own.at[1])] : 0) +
           (DIMENSIONS > 2 ? offset[side_index(2, own.at[2])] : 0);
}

CAROM_INLINE bool lane_is_held(const tile *t, owned own, int lane) {
    const int32_t *in_whole = t->memory->in_whole;
    return (in_whole[own.at[0] + lane] | (DIMENSIONS > 1 ? in_whole[side_index(1, own.at[1])] : 0) |
            (DIMENSIONS > 2 ? in_whole[side_index(2, own.at[2])] : 0)) >= 0;
}

CAROM_INLINE bool lane_is_in_core(const tile *t, owned own, int lane) {
    bool is_in = true;
    UNROLLED
    for (int axis = 0; axis < DIMENSIONS; axis++)
        is_in &= (unsigned)(own.at[axis] + (axis == 0 ? lane : 0) - HALO) < (unsigned)t->core[axis];
    return is_in;
}

CAROM_INLINE truth is_in_core(const tile *t, owned own) {
    bool is_in = true;
    UNROLLED
    for (int axis = 1; axis < DIMENSIONS; axis++) is_in &= (unsigned)(own.at[axis] - HALO) < (unsigned)t->core[axis];
    whole x = spread_whole(0);
    EACH_LANE (lane) LANE(x, lane) = lane;
    x += own.at[0] - HALO;
    return (x >= 0) & (x < (is_in ? t->core[0] : 0));
}

CAROM_INLINE scalar *address_of(const tile *t, const void *state, int slot, uint32_t index) {
    scalar *first = (scalar *)state + (size_t)(IS_COMPLEX ? slot / 2 * 2 : slot) * t->job->cells;
    return IS_COMPLEX ? first + slot % 2 + 2 * (size_t)index : first + index;
}

/* Whether all lanes follow the first in memory. */
CAROM_INLINE bool is_in_one_piece(const tile *t, owned own) {
    const uint32_t *offset = &t->memory->offset[own.at[0]];
    return LANES == 1 || (!IS_COMPLEX && offset[LANES - 1] == offset[0] + LANES - 1);
}

CAROM_INLINE void load_cells(const tile *t, owned own, const void *state, number values[SLOTS]) {
    const bool is_whole = is_in_one_piece(t, own);
    UNROLLED
    for (int slot = 0; slot < SLOTS; slot++) {
        number value = N(0);
        for (int lane = 0; lane < LANES && !is_whole; lane++)
            LANE(value, lane) = *address_of(t, state, slot, cell_of_lane(t, own, lane));
        values[slot] = is_whole ? load_lanes(address_of(t, state, slot, cell_of_lane(t, own, 0))) : value;
    }
}

CAROM_INLINE void load_tile(const tile *t, const void *state, number values[SLOTS][OWN]) {
    EACH_OWN(t, own) {
        number loaded[SLOTS];
        load_cells(t, own, state, loaded);
        UNROLLED
        for (int slot = 0; slot < SLOTS; slot++) values[slot][own.index] = loaded[slot];
    }
}

CAROM_INLINE void store_core(const tile *t, number values[SLOTS][OWN], void *state) {
    EACH_OWN(t, own) {
        const uint32_t first = cell_of_lane(t, own, 0);
        const bool is_whole = lane_is_in_core(t, own, 0) && lane_is_in_core(t, own, LANES - 1);
        UNROLLED
        for (int slot = 0; slot < SLOTS; slot++) {
            if (is_whole) store_lanes(address_of(t, state, slot, first), values[slot][own.index]);
            for (int lane = 0; lane < LANES && LANES > 1 && !is_whole; lane++)
                if (lane_is_in_core(t, own, lane))
                    *address_of(t, state, slot, cell_of_lane(t, own, lane)) = LANE(values[slot][own.index], lane);
        }
    }
}

CAROM_INLINE int kind_of(const tile *t, owned own, int lane) {
    const uint32_t index = cell_of_lane(t, own, lane), bit = 1U << index % CELLS_A_CHUNK;
    const carom_wall_chunk chunk = t->job->chunks[index / CELLS_A_CHUNK];
    if (!lane_is_held(t, own, lane) || chunk.solid & bit) return IS_SOLID;
    return chunk.at_wall & bit ? 1 + (int)chunk.first + count_bits(chunk.at_wall & (bit - 1)) : IS_OPEN;
}

CAROM_INLINE void load_kinds(const tile *t, own_cells *cells) {
    if (!HAS_WALLS) return;
    EACH_OWN(t, own) {
        whole kinds = spread_whole(IS_OPEN);
        bool is_open = LANES > 1 && is_in_one_piece(t, own);
        for (int end = 0; end < LANES && is_open; end += LANES > 1 ? LANES - 1 : 1) {
            const carom_wall_chunk *chunk = &t->job->chunks[cell_of_lane(t, own, end) / CELLS_A_CHUNK];
            is_open = !(chunk->solid | chunk->at_wall) && lane_is_held(t, own, end);
        }
        for (int lane = 0; lane < LANES && !is_open; lane++) LANE(kinds, lane) = kind_of(t, own, lane);
        cells->kinds[own.index * HAS_WALLS] = kinds;
    }
}

CAROM_INLINE cell cell_of_tile(const tile *t, const own_cells *cells, owned own) {
    cell c = {.job = t->job,
              .memory = t->memory,
              .own = own,
              .t = {t->t[0], t->t[1]},
              .h = (scalar)t->job->h,
              .step = t->step};
    UNROLLED
    for (int slot = 0; slot < SLOTS; slot++) c.y[slot] = cells->now[slot][own.index];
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
CAROM_INLINE void evaluate(const tile *t, const own_cells *cells, owned own, int level, int count, number *out) {
    cell c = cell_of_tile(t, cells, own);
#ifdef __CUDACC__
    c.mine = cells->mine;
#endif
    in_bulk(level, &c, CONSTANTS_OF(t->job), out);
    const whole kinds = cells->kinds[own.index * HAS_WALLS];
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
            store_lanes(&t->memory->planes[plane_index(first + k, own)], out[k]);
#ifdef __CUDACC__
            cells->mine[first + k][own.index] = out[k];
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
