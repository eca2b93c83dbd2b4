/* The choice between the plain step and the incremental one of lattice/increment.h. It rests on a sample of cells, seen
 * many steps apart: from one step to the next, the staggered mode would hide how slowly a flow changes. */
#include "core/hash.h"
#include "core/vector.h"
#include "lattice/lbm.h"

/* Rounding moves a flow by up to 1e-7 of itself in a step, which takes about FIRST_REVIEW steps to come to 1e-3. */
enum { FIRST_REVIEW = 8192, REVIEW_STEPS = 1024, FEW_ROUNDINGS = 16 };

/* Sparse storage has few cells of fluid, so there each sample moves on along x to the next. */
static size_t sampled_cell(const carom_lbm *f, size_t index) {
    const carom_cells *cells = &f->sparse.host_cells;
    const size_t held = grid_held_index(&f->layout, index), length = (size_t)f->layout.size[0];
    for (size_t k = 0; k < length && f->layout.is_sparse; k++) {
        const size_t moved = held - held % length + (held + k) % length;
        if (sparse_slot(cells, cell_at_index(cells->size, moved))) return moved;
    }
    return held;
}

static carom_status read_samples(carom_lbm *f, double velocities[SAMPLED_CELLS][3], carom_error *err) {
    size_t listed[SAMPLED_CELLS], places[SAMPLED_CELLS], count = 0;
    for (size_t k = 0; k < SAMPLED_CELLS; k++) {
        const size_t index = hash_mix(k + 1) % grid_cells(&f->layout);
        if (!grid_owns(&f->layout, index)) continue;
        listed[count] = sampled_cell(f, index);
        places[count++] = k;
    }
    if (!f->sampled_cells.data)
        TRY(carom_array_upload(f->device, &f->sampled_cells, listed, count * sizeof *listed, err));
    float velocity[3 * SAMPLED_CELLS], others[(1 + MAX_SCALARS) * SAMPLED_CELLS];
    TRY(carom_lbm_read(f, f->sampled_cells.data, count, velocity, others, err));
    for (size_t k = 0; k < 3 * count; k++) velocities[places[k / 3]][k % 3] = (double)velocity[k];
    /* One rank has each cell, and the others have no bit set. */
    return carom_allreduce_sum_int(f->device->ranks, velocities, (size_t)3 * SAMPLED_CELLS, err);
}

/* Whether most of those that move have changed by no more than a few roundings a step, or would lose over a thousandth
 * of the acceleration to rounding. */
static bool are_slow(const carom_lbm *f, double now[SAMPLED_CELLS][3]) {
    const double least = FEW_ROUNDINGS * REVIEW_STEPS * (double)REAL_EPSILON, min_kick = 200 * (double)REAL_EPSILON;
    const double kick = vector_length(f->acceleration) * f->def.dt;
    int majority = 0;
    for (int k = 0; k < SAMPLED_CELLS; k++) {
        const double speed = vector_length(now[k]);
        double change[3];
        vector_difference(now[k], f->samples[k], change);
        const bool is_slow = vector_length(change) <= least * speed || (kick > 0 && kick < min_kick * speed);
        if (speed > 0) majority += is_slow ? 1 : -1;
    }
    return majority > 0;
}

carom_status carom_lbm_review_summation(carom_lbm *f, carom_error *err) {
    if (!fluid_may_stall(f) || f->step < FIRST_REVIEW - REVIEW_STEPS || f->step % REVIEW_STEPS != 0) return CAROM_OK;
    double velocities[SAMPLED_CELLS][3] = {0};
    TRY(read_samples(f, velocities, err));
    const bool is_incremental = f->earlier.data || (f->has_samples && are_slow(f, velocities));
    if (is_incremental != f->is_incremental) carom_lbm_drop_graphs(f);
    f->is_incremental = is_incremental;
    f->has_samples = true;
    memcpy(f->samples, velocities, sizeof velocities);
    return CAROM_OK;
}

void carom_lbm_archive_summation(carom_lbm *f, carom_archive *a) {
    f->has_samples = carom_archive_holds(a, "fluid.samples", f->has_samples);
    if (f->has_samples) ARCHIVE_SOME(a, "fluid.samples", (double *)f->samples, 3 * SAMPLED_CELLS);
    if (carom_archive_holds(a, "fluid.is_incremental", f->is_incremental))
        ARCHIVE(a, "fluid.is_incremental", f->is_incremental);
}
