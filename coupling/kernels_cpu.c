#include "core/device/simd.h"
#include "coupling/lubrication.h"
#include "coupling/points.h"
#include "coupling/tracers.h"

CAROM_INLINE void visit_chunk(int d, bool half, const carom_coupling_args *x, const carom_md_step *c, int chunk) {
    const carom_particles p = particles_at(c->particles, x->at.tick);
    double owed[OWED_SUMS] = {0};
    for (int i = chunk * CHUNK; i < chunk_end(chunk, p.count); i++) switch (x->method) {
        case COUPLING_TRACER: carry_tracer(d, half, x, c, &p, particle_in_turn(x, i)); break;
        case COUPLING_POINT: drag_point(d, half, x, c, &p, i, owed); break;
        case COUPLING_RESOLVED: wet_sphere_forces(d, half, x, c, &p, i, owed); break;
        }
    memcpy(x->partials + (size_t)chunk * OWED_SUMS, owed, sizeof owed);
}

/* Each chain is paid when its first deposit comes up, as the rest are then mostly in the cache. */
CAROM_INLINE void pay_chunk(int d, bool half, const carom_coupling_args *x, int count, int chunk) {
    for (int k = chunk * CHUNK << d; k < chunk_end(chunk, count) << d; k++) {
        int *chain = chain_of(x, x->deposits[k].cell);
        if (__atomic_load_n(chain, __ATOMIC_RELAXED) != k + 1) continue;
        __atomic_store_n(chain, 0, __ATOMIC_RELAXED);
        pay_chain(d, half, x, k + 1);
    }
}

static void claim_cells(const carom_coupling_args *x, const carom_particles *p, int i) {
    const int d = x->interpolator.cells.dimensions;
    const sphere_block b = sphere_block_of(d, x, p, i);
    for (int k = 0; k < b.cells; k++) claim_cell(d, x, &b, k);
}

/* Single precision would not do for a whole sphere, so the sums move to double row by row. */
CAROM_INLINE void hold_cells(int d, bool half, const carom_coupling_args *x, const carom_md_step *c,
                             const carom_particles *p, int i) {
    const sphere_block b = sphere_block_of(d, x, p, i);
    const sphere_motion motion = sphere_motion_of(x, c, p, i);
    double held[HELD_SUMS] = {0}, gained[GAINED_SUMS] = {0};
    for (int first = 0; first < b.cells; first += b.side) {
        real row[HELD_SUMS] = {0};
        for (int k = first; k < first + b.side; k++) weigh_cell(d, half, x, &b, motion, k, row);
        for (int k = 0; k < HELD_SUMS; k++) held[k] += (double)row[k];
    }
    const sphere_body body = sphere_body_of(d, x, c, p, &b, motion, held);
    const sphere_motion change = solve_sphere(d, &body, motion, held);
    for (int first = 0; first < b.cells; first += b.side) {
        real row[GAINED_SUMS] = {0};
        for (int k = first; k < first + b.side; k++) pull_cell(d, half, x, &b, motion, change, k, row);
        for (int k = 0; k < GAINED_SUMS; k++) gained[k] += (double)row[k];
    }
    settle_sphere(x, c, p, i, &body, with_own_heat(d, x, &body, p->id[i], held, change), gained);
}

static void meet_spheres(carom_device *dev, const carom_coupling_args *x, const carom_md_step *c) {
    const carom_particles p = particles_at(c->particles, x->at.tick);
#pragma omp parallel num_threads(dev->threads) if (p.count > 1)
    {
#pragma omp for schedule(guided)
        for (int i = 0; i < p.count; i++)
            if (x->claims && p.pos[i].tag != c->absorbed_tag) claim_cells(x, &p, i);
#pragma omp for schedule(guided) nowait
        for (int i = 0; i < p.count; i++)
            if (p.pos[i].tag != c->absorbed_tag) WITH_STORAGE(x->interpolator.cells, hold_cells, x, c, &p, i);
    }
}

void carom_coupling_kernel_cpu(carom_device *dev, const carom_coupling_args *x, const carom_md_step *c) {
    const int count = c->particles.count, paid = x->method == COUPLING_POINT && x->call == SOLVENT_STEPS ? count : 0;
#pragma omp parallel num_threads(threads_for(dev, count))
    {
#pragma omp for schedule(static)
        for (int chunk = 0; chunk < chunks_of(count); chunk++)
            WITH_STORAGE(x->interpolator.cells, visit_chunk, x, c, chunk);
#pragma omp for schedule(static) nowait
        for (int chunk = 0; chunk < chunks_of(paid); chunk++)
            WITH_STORAGE(x->interpolator.cells, pay_chunk, x, count, chunk);
    }
    if (x->method == COUPLING_RESOLVED && x->call == SOLVENT_STEPS && x->at.phase == 0) meet_spheres(dev, x, c);
    if (x->call != SOLVENT_OBSERVES) return;
    memset(x->owed, 0, sizeof(double[OWED_SUMS]));
    for (size_t k = 0; k < (size_t)chunks_of(count) * OWED_SUMS; k++) x->owed[k % OWED_SUMS] += x->partials[k];
}

void carom_take_spills_cpu(carom_device *dev, const carom_coupling_args *x, int side) {
#pragma omp parallel for schedule(static) num_threads(dev->threads)
    for (size_t place = 0; place < x->halo_cells; place++)
        WITH_STORAGE(x->interpolator.cells, take_spill, x, side, place);
}
