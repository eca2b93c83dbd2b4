/* lattice/boundary/boundary_gpu.cuh: a GPU's step of the cells at walls, with a thread for each. */
#pragma once

#include "core/device/reduce.cuh"
#include "lattice/boundary/boundary.h"

/* A kernel that returns unless this holds is compiled without the code for the other storage. */
CAROM_INLINE bool is_stored_so(const carom_lbm_step_args &step, bool is_sparse) {
    return (step.cells.slots != nullptr) == is_sparse;
}

/* Gives what a cell sends, and what has reached it, the noise that the bulk kernel gives them. */
CAROM_INLINE void add_noise_at_wall(int d, const carom_lbm_step_args *step, boundary_state *cell,
                                    real arrived[DIRECTIONS]) {
    add_noise(d, step->noise, step->drive->step, whole_index(d, &step->cells, cell->listed.at), cell->sent);
    arrived[0] = cell->sent[0];
    for (int i = 1; i < directions_in(d); i++) {
        const carom_cell source = cell_beside(step->cells.size, cell->listed.at, direction_opposite(i));
        if (!(cell->listed.cut >> i & 1)) put(d, arrived, i, pick(d, arrived, i) + noise_from(d, step, source, i));
    }
}

CAROM_INLINE mass_counts step_boundary_cell(int d, bool half, const carom_lbm_step_args *step,
                                            const carom_boundaries *b, int index, bool is_noisy) {
    const carom_boundary_cell listed = b->cells[index];
    /* The links are crossed in turn, and each would wait for these. */
    const size_t last_link = listed.first_link + (size_t)count_bits(listed.cut) - 1;
    fetch_ahead(b->links + listed.first_link);
    fetch_ahead(b->links + last_link);
    fetch_ahead(b->patches + listed.first_patch);
    if (b->has_memories) fetch_ahead(b->memories + listed.first_link);
    boundary_state cell;
    boundary_load(d, half, step, listed, &cell);
    real f[DIRECTIONS];
    pull_populations(d, half, step, &cell, f);
    if (is_noisy) add_noise_at_wall(d, step, &cell, f);
    return finish_boundary_cell(d, half, step, b, &cell, f, is_noisy);
}

/* The whole warp must call it, with indices from 0 on. */
template <int D, bool HALF, bool NOISY>
CAROM_INLINE void step_boundaries(const carom_lbm_step_args &step, const carom_boundaries &boundaries, int index) {
    fetch_ahead(step.drive);
    fetch_ahead(step.mass_balance);
    fetch_ahead(step.walls + threadIdx.x % 8);
    mass_counts counts = {.leaked = 0, .admitted = 0};
    if (index < boundaries.count && !is_left_to_moving_walls(&step, &boundaries, boundaries.cells[index].at))
        counts = step_boundary_cell(D, HALF, &step, &boundaries, index, NOISY);
    counts.leaked = sum_over_warp(counts.leaked);
    counts.admitted = sum_over_warp(counts.admitted);
    if (threadIdx.x % WARP == 0) mass_balance_add(&step, counts);
    if (index == 0) mass_balance_prepare_next(&step);
}
