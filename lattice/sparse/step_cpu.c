/* The CPU's step in sparse storage. A thread expands a tile and its ring once, and then gathers by a table. */
#include "core/grid/denormals.h"
#include "lattice/boundary/boundary_cpu.h"
#include "lattice/sparse/step.h"

#include <omp.h>

typedef real tile_rows[DIRECTIONS][TILE_ROW];

CAROM_INLINE void expand_lane(int d, bool half, real unit, const char *from, tile_rows rows, int place) {
    real m[MOMENTS] = {0}, f[DIRECTIONS];
    load_cell(d, half, from, m);
    expand(d, unit, m, f);
    UNROLLED
    for (int i = 0; i < directions_in(d); i++) rows[i][place] = f[i];
}

CAROM_INLINE void expand_group(int d, bool half, real unit, const char *group, tile_rows rows, int first) {
#pragma omp simd
    for (int lane = 0; lane < GROUP; lane++)
        expand_lane(d, half, unit, group + (size_t)lane * word_bytes(half), rows, first + lane);
}

CAROM_INLINE void expand_ring(int d, bool half, const carom_lbm_step_args *step, const uint32_t *ring, int count,
                              tile_rows rows) {
    union {
        real whole[MOMENTS][GROUP];
        uint32_t halves[MOMENTS][GROUP];
    } group = {0};
    for (int first = 0; first < count; first += GROUP) {
        for (int lane = 0; lane < GROUP && first + lane < count; lane++) {
            const char *from = step->from + sparse_cell_offset(d, half, ring[first + lane]);
            UNROLLED
            for (size_t k = 0; k < (size_t)words_in(d, half); k++)
                memcpy(half ? (void *)&group.halves[k][lane] : (void *)&group.whole[k][lane],
                       from + k * GROUP * word_bytes(half), word_bytes(half));
        }
        expand_group(d, half, unit_of(half, step->collision), (const char *)&group, rows, TILE_SLOTS + first);
    }
}

/* What a group's collision needs, in copies that its stores are seen to leave alone. */
typedef struct {
    real arrived[DIRECTIONS][GROUP], repaid[GROUP], lag[GROUP];
    uint32_t dither_keys[GROUP];
    uint32_t slot;
    int place; /* in the tile */
} slot_group;

CAROM_INLINE void gather_group(int d, const uint16_t *sources, tile_rows rows, slot_group *g) {
    memcpy(g->arrived[0], &rows[0][g->place], sizeof g->arrived[0]);
    for (int i = 1; i < directions_in(d); i++, sources += GROUP) {
        const real *pair = (const real *)rows + (size_t)(i % 2 ? i : i - 1) * TILE_ROW;
        UNROLLED
        for (int lane = 0; lane < GROUP; lane++) g->arrived[i][lane] = pair[sources[lane]];
    }
}

/* Returns the mass that has leaked in. */
static real bounce_curved(const carom_sparse_step *s, tile_rows rows, slot_group *g, int lane) {
    const uint32_t slot = g->slot + (uint32_t)lane;
    real leaked = 0;
    for (uint32_t cuts = s->flags[slot] & SLOT_CUTS, link = s->first_links[slot]; cuts; cuts &= cuts - 1, link++) {
        const int i = lowest_bit(cuts);
        const real sent = g->arrived[i][lane];
        g->arrived[i][lane] =
            bounce_in_slot(s->curved[link], sent, g->arrived[direction_opposite(i)][lane], rows[i][g->place + lane]);
        leaked += g->arrived[i][lane] - sent;
    }
    return leaked;
}

/* Returns the counts that have leaked in. */
static uint64_t meet_walls(const carom_lbm_step_args *step, const carom_boundaries *b, const carom_sparse_step *s,
                           tile_rows rows, slot_group *g) {
    const uint32_t *flags = s->flags + g->slot, key = step->drive->dither_key;
    const carom_cell *places = s->places + g->slot;
    const real shared = repaid_leak(step, b), lag = b->lag;
    uint64_t counts = 0;
#pragma omp simd
    for (int lane = 0; lane < GROUP; lane++) {
        g->repaid[lane] = repaid_by_slot(flags[lane], 0, shared);
        g->lag[lane] = flags[lane] & SLOT_CUTS ? lag : 0;
    }
    for (int lane = 0; lane < GROUP && (step->cells.is_half || step->is_incremental); lane++)
        g->dither_keys[lane] = key + dither_offset(places[lane]);
    for (int lane = 0; lane < GROUP && s->curved; lane++) {
        if (!(flags[lane] & SLOT_IS_CURVED) || is_left_to_moving_walls(step, b, places[lane])) continue;
        const real leaked = bounce_curved(s, rows, g, lane);
        g->repaid[lane] = repaid_by_slot(flags[lane], leaked, shared);
        counts += flags[lane] & SLOT_IS_SEALED ? 0 : counts_of(leaked, step);
    }
    return counts;
}

CAROM_INLINE int collide_lane(int d, bool half, bool is_incremental, carom_viscosity_model model, carom_collision rule,
                              carom_step_drive drive, tile_rows rows, const slot_group *g, int lane, const char *from,
                              char *to) {
    real f[DIRECTIONS], m[MOMENTS], before[MOMENTS] = {0};
    UNROLLED
    for (int i = 0; i < directions_in(d); i++)
        f[i] = is_incremental ? g->arrived[i][lane] - rows[i][g->place + lane] : g->arrived[i][lane];
    load_cell(d, half, from, before);
    contract(d, f, m);
    drive.dither_key = g->dither_keys[lane];
    if (model == VISCOSITY_OF_CELL) rule = collision_at(rule, (size_t)g->slot + (size_t)lane);
    return !finish_at_wall(d, half, is_incremental, model, rule, drive, cell_of(0, 0, 0), before, g->repaid[lane],
                           g->lag[lane], m, to);
}

CAROM_INLINE void collide_group(int d, bool half, bool is_incremental, carom_viscosity_model model,
                                const carom_lbm_step_args *step, const carom_sparse_step *s, tile_rows rows,
                                const slot_group *g) {
    const char *from = step->from + sparse_cell_offset(d, half, g->slot);
    char *to = step->to + sparse_cell_offset(d, half, g->slot);
    const carom_collision rule = step->collision;
    const carom_step_drive drive = *step->drive;
    int failed[GROUP], any_failed = 0;
#pragma omp simd
    for (int lane = 0; lane < GROUP; lane++)
        failed[lane] = collide_lane(d, half, is_incremental, model, rule, drive, rows, g, lane,
                                    from + (size_t)lane * word_bytes(half), to + (size_t)lane * word_bytes(half));
    for (int lane = 0; lane < GROUP; lane++) any_failed |= failed[lane];
    for (uint32_t lane = 0; lane < GROUP && any_failed; lane++)
        if (failed[lane] && !(s->flags[g->slot + lane] & SLOT_IS_LEFT)) report_fault(step, s->places[g->slot + lane]);
}

CAROM_INLINE uint64_t step_tile(int d, bool half, const carom_lbm_step_args *step, const carom_boundaries *b,
                                const carom_sparse_step *s, uint32_t tile, tile_rows rows) {
    const uint32_t first = step->cells.slot_begin + tile * TILE_SLOTS;
    const int count = step->cells.slot_end - first < TILE_SLOTS ? (int)(step->cells.slot_end - first) : TILE_SLOTS;
    for (int place = 0; place < count; place += GROUP)
        expand_group(d, half, unit_of(half, step->collision),
                     step->from + sparse_cell_offset(d, half, first + (uint32_t)place), rows, place);
    expand_ring(d, half, step, s->rings + s->ring_starts[tile], (int)(s->ring_starts[tile + 1] - s->ring_starts[tile]),
                rows);
    slot_group g = {0};
    uint64_t leaked = 0;
    for (; g.place < count; g.place += GROUP) {
        g.slot = first + (uint32_t)g.place;
        gather_group(d, s->sources + (size_t)(g.slot - step->cells.slot_begin) * (size_t)(directions_in(d) - 1), rows,
                     &g);
        leaked += meet_walls(step, b, s, rows, &g);
        if (step->collision.model != VISCOSITY_OF_CELL)
            WITH_COLLISION(d, half, step, collide_group, step, s, rows, &g);
        else if (!half && step->is_incremental)
            collide_group(d, half, true, VISCOSITY_OF_CELL, step, s, rows, &g);
        else
            collide_group(d, half, false, VISCOSITY_OF_CELL, step, s, rows, &g);
    }
    return leaked;
}

CAROM_INLINE void step_left_cell(int dimensions, bool half, const carom_lbm_step_args *step, const carom_boundaries *b,
                                 int index, mass_counts *sum) {
    const int d = dimensions == 2 ? 2 : 3;
    if (is_left_to_moving_walls(step, b, b->cells[index].at)) return;
    boundary_state cell;
    real f[DIRECTIONS];
    boundary_load(d, half, step, b->cells[index], &cell);
    pull_populations(d, half, step, &cell, f);
    const mass_counts counts = finish_boundary_cell(d, half, step, b, &cell, f, false);
    sum->leaked += counts.leaked;
    sum->admitted += counts.admitted;
}

CAROM_INLINE void step_share(int d, bool half, const carom_lbm_step_args *step, const carom_boundaries *left,
                             const carom_sparse_step *sparse, tile_rows rows) {
    const uint32_t tiles = (step->cells.slot_end - step->cells.slot_begin + TILE_SLOTS - 1) / TILE_SLOTS;
    const uint32_t threads = (uint32_t)omp_get_num_threads(), own = (uint32_t)omp_get_thread_num();
    const size_t bends = sparse->end_bend - sparse->first_bend;
    mass_counts sum = {0};
    for (size_t k = bends * own / threads; k < bends * (own + 1) / threads; k++)
        correct_for_bend(d, half, step, left, sparse, sparse->first_bend + (uint32_t)k);
#pragma omp barrier
    for (uint32_t tile = tiles * own / threads; tile < tiles * (own + 1) / threads; tile++)
        sum.leaked += step_tile(d, half, step, left, sparse, tile, rows);
#pragma omp barrier
    for (size_t k = (size_t)left->count * own / threads; k < (size_t)left->count * (own + 1) / threads; k++)
        step_left_cell(d, half, step, left, (int)k, &sum);
    mass_balance_add(step, sum);
}

void SIMD_NAME(carom_sparse_cpu)(const carom_lbm_step_args *step, const carom_boundaries *left,
                                 const carom_sparse_step *sparse, int threads, void *scratch) {
    mass_balance_prepare_next(step);
#pragma omp parallel num_threads(threads)
    {
        const unsigned mode = denormals_flush();
        WITH_STORAGE(step->cells, step_share, step, left, sparse, ((tile_rows *)scratch)[omp_get_thread_num()]);
        denormals_restore(mode);
    }
}
