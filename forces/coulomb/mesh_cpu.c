#include "core/device/simd.h"
#include "core/grid/denormals.h"
#include "forces/coulomb/direct.h"

#include <omp.h>

static_assert((int)HIGHEST_ORDER <= (int)LANES, "a stencil's row is one vector");

/* The weights beyond the order are 0. */
typedef struct {
    int first[3];
    real weights[3][LANES], slopes[3][LANES];
} stencil;

static int64_t step_of(const carom_mesh_job *m) { return m->clock->tick[0].step; }

CAROM_INLINE void stencil_fill(stencil *s, const carom_mesh_job *m, carom_pos_type pos, int order) {
    for (int axis = 0; axis < 3; axis++) {
        real fraction;
        s->first[axis] = mesh_locate(m, axis, pos, &fraction);
        spline_weights(order, fraction, s->weights[axis], s->slopes[axis]);
    }
}

CAROM_INLINE size_t row_of(const carom_mesh_job *m, const stencil *s, int y, int z) {
    const int row = mesh_wrapped(s->first[2] + z, m->size[2]) * m->size[1] + mesh_wrapped(s->first[1] + y, m->size[1]);
    return (size_t)row * (size_t)m->size[0];
}

CAROM_INLINE coord count_of(real amount) {
    return (coord)(coord_delta)(amount + REAL_FUNCTION(copysign)((real)0.5, amount));
}

/* Each thread adds to its own sheets of the mesh alone, and so needs no atomics. */
CAROM_INLINE void spread_on_sheets(const carom_mesh_job *job, int begin, int end, int order) {
    const carom_mesh_job m = *job;
    const carom_particles p = particles_at(m.particles, step_of(&m));
    stencil s = {0};
    for (int i = 0; i < p.count; i++) {
        const int first = mesh_locate(&m, 2, p.pos[i], &(real){0});
        if ((first >= end || first + order <= begin) && first + order - m.size[2] <= begin) continue;
        const real counts = mesh_charge(&m, &p, i, p.pos[i]) * m.counts_per_charge;
        if (counts == 0) continue;
        stencil_fill(&s, &m, p.pos[i], order);
        const bool wraps = s.first[0] + LANES > m.size[0];
        for (int z = 0; z < order; z++) {
            const int sheet = mesh_wrapped(first + z, m.size[2]);
            for (int y = 0; y < order && sheet >= begin && sheet < end; y++) {
                coord *row = m.counts + row_of(&m, &s, y, z), amounts[LANES];
                const real weight = counts * s.weights[2][z] * s.weights[1][y];
#pragma omp simd
                for (int x = 0; x < LANES; x++) amounts[x] = count_of(weight * s.weights[0][x]);
                for (int x = 0; x < order && wraps; x++) row[mesh_wrapped(s.first[0] + x, m.size[0])] += amounts[x];
                if (wraps) continue;
#pragma omp simd
                for (int x = 0; x < LANES; x++) row[s.first[0] + x] += amounts[x];
            }
        }
    }
}

static void spread(const carom_device *dev, const carom_mesh_job *m) {
#pragma omp parallel num_threads(threads_for(dev, m->particles.count))
    {
        const int begin = m->size[2] * omp_get_thread_num() / omp_get_num_threads();
        const int end = m->size[2] * (omp_get_thread_num() + 1) / omp_get_num_threads();
#define SPREAD(ORDER) \
    if (m->order == (ORDER)) spread_on_sheets(m, begin, end, ORDER);
        MESH_ORDERS(SPREAD)
    }
}

static int threads_for_mesh(const carom_device *dev, const carom_mesh_job *m) {
    return threads_for(dev, (int)(mesh_nodes(m) / 32));
}

static void convert(const carom_device *dev, const carom_mesh_job *m) {
    coord *counts = m->counts;
    real *values = m->values;
    const size_t nodes = mesh_nodes(m);
    int overflows = 0;
#pragma omp parallel for simd schedule(static) num_threads(threads_for_mesh(dev, m)) reduction(| : overflows)
    for (size_t node = 0; node < nodes; node++) {
        overflows |= count_is_too_large(counts[node]);
        values[node] = (real)(coord_delta)counts[node];
        counts[node] = 0;
    }
    if (overflows) clock_fault(m->clock, step_of(m), FAULT_CROWDED, 0, BY_CHARGES);
}

/* Of groups of LONG_RANGE_TOTALS partial sums. */
static void total_partials(const carom_mesh_job *m, int groups, int first, int end) {
    for (int k = first; k < end; k++) {
        m->totals[k] = 0;
        for (size_t group = 0; group < (size_t)groups; group++)
            m->totals[k] += m->partials[group * LONG_RANGE_TOTALS + (size_t)k];
    }
}

static void convolve(const carom_device *dev, const carom_mesh_job *job) {
    const int sheets = job->size[2] / 2 + 1;
#pragma omp parallel for schedule(static) num_threads(threads_for_mesh(dev, job))
    for (int z = 0; z < sheets; z++) {
        const carom_mesh_job m = *job;
        const mesh_cell cell = mesh_cell_of(&m);
        const unsigned mode = denormals_flush();
        double virial[6] = {0};
        for (int y = 0; y < m.size[1]; y++)
            for (int x = 0; x < m.size[0] / 2; x++)
                if (m.measures)
                    mesh_convolve(&m, &cell, x, y, z, true, virial);
                else
                    mesh_convolve(&m, &cell, x, y, z, false, virial);
        memcpy(m.partials + (size_t)z * LONG_RANGE_TOTALS + TOTAL_VIRIAL, virial, sizeof virial);
        denormals_restore(mode);
    }
    total_partials(job, sheets, TOTAL_VIRIAL, LONG_RANGE_TOTALS);
}

CAROM_INLINE void gather_particle(const carom_mesh_job *m, const mesh_cell *cell, const stencil *s, int i, real charge,
                                  int order, double *totals) {
    real plain[LANES] = {0}, by_y[LANES] = {0}, by_z[LANES] = {0}, wrapped[LANES] = {0};
    const bool wraps = s->first[0] + LANES > m->size[0];
    /* Without this, a high potential would drown its own slopes in rounding. */
    const real level =
        m->values[row_of(m, s, order / 2, order / 2) + (size_t)mesh_wrapped(s->first[0] + order / 2, m->size[0])];
    for (int z = 0; z < order; z++)
        for (int y = 0; y < order; y++) {
            const real *row = m->values + row_of(m, s, y, z), *values = wraps ? wrapped : row + s->first[0];
            for (int x = 0; x < order && wraps; x++) wrapped[x] = row[mesh_wrapped(s->first[0] + x, m->size[0])];
#pragma omp simd
            for (int x = 0; x < LANES; x++) {
                plain[x] += (values[x] - level) * (s->weights[1][y] * s->weights[2][z]);
                by_y[x] += (values[x] - level) * (s->slopes[1][y] * s->weights[2][z]);
                by_z[x] += (values[x] - level) * (s->weights[1][y] * s->slopes[2][z]);
            }
        }
    vec3 slopes = {0, 0, 0};
    real potential = 0;
    for (int x = 0; x < order; x++) {
        const real weight = s->weights[0][x];
        potential += plain[x] * weight;
        slopes = vec3_add_scaled(slopes, vec3_of(plain[x] * s->slopes[0][x], by_y[x] * weight, by_z[x] * weight), 1);
    }
    mesh_store(m, cell, i, charge, slopes, level + potential, totals);
}

CAROM_INLINE void gather_range(const carom_mesh_job *job, int begin, int end, int order, double *totals) {
    const carom_mesh_job m = *job;
    const carom_particles p = particles_at(m.particles, step_of(&m));
    const mesh_cell cell = mesh_cell_of(&m);
    stencil s = {0};
    for (int i = begin; i < end; i++) {
        const real charge = mesh_charge(&m, &p, i, p.pos[i]);
        if (charge == 0) continue;
        stencil_fill(&s, &m, p.pos[i], order);
        gather_particle(&m, &cell, &s, i, charge, order, totals);
    }
}

static void gather(const carom_mesh_job *m, int begin, int end, double *totals) {
#define GATHER(ORDER) \
    if (m->order == (ORDER)) gather_range(m, begin, end, ORDER, totals);
    MESH_ORDERS(GATHER)
}

/* Sums in single precision run over one chunk of the sites. */
static void sum_directly(const carom_mesh_job *m, int begin, int end, double *totals) {
    const carom_matrix to_length = direct_to_length(m);
    const int sites = m->particles.total;
    for (int i = begin; i < end; i++) {
        const carom_pos_type me = m->by_id[m->particles.id[i]];
        dvec field = {0, 0, 0};
        double potential = 0;
        for (int chunk = 0; chunk < chunks_of(sites) && site_charge(&m->term, me.tag) != 0; chunk++) {
            real x = 0, y = 0, z = 0, energy = 0;
#pragma omp simd reduction(+ : x, y, z, energy)
            for (int j = chunk * CHUNK; j < chunk_end(chunk, sites); j++) {
                const carom_long_range_load load = direct_pair(&m->term, to_length, me, m->by_id[j]);
                x += load.force.x;
                y += load.force.y;
                z += load.force.z;
                energy += load.energy;
            }
            field = dvec_add_scaled(field, dvec_of_vec3(vec3_of(x, y, z)), 1);
            potential += (double)energy;
        }
        direct_store(m, i, me, field, potential, totals);
    }
}

static void sum_by_chunks(const carom_device *dev, const carom_mesh_job *m,
                          void (*sum)(const carom_mesh_job *, int, int, double *), int totals) {
    const int count = m->particles.count;
#pragma omp parallel for schedule(guided) num_threads(threads_for(dev, count))
    for (int chunk = 0; chunk < chunks_of(count); chunk++) {
        double own[LONG_RANGE_TOTALS] = {0};
        sum(m, chunk * CHUNK, chunk_end(chunk, count), own);
        memcpy(m->partials + (size_t)chunk * LONG_RANGE_TOTALS, own, sizeof own);
    }
    total_partials(m, chunks_of(count), 0, totals);
    carom_allreduce_sum(dev->ranks, m->totals, (size_t)totals, NULL);
}

static void list_sites(const carom_mesh_job *m) {
    const carom_particles p = particles_at(m->particles, step_of(m));
    for (int i = 0; i < p.count; i++) m->by_id[p.id[i]] = coulomb_site(&m->term, &p, i, m->absorbed_tag);
}

void SIMD_NAME(carom_mesh_run)(carom_device *dev, const carom_mesh_job *job, carom_mesh_pass pass) {
    switch (pass) {
    case MESH_SPREAD: spread(dev, job); break;
    case MESH_CONVERT: convert(dev, job); break;
    case MESH_CONVOLVE: convolve(dev, job); break;
    case MESH_GATHER: sum_by_chunks(dev, job, gather, TOTAL_VIRIAL); break;
    case DIRECT_LIST: list_sites(job); break;
    case DIRECT_SUM: sum_by_chunks(dev, job, sum_directly, LONG_RANGE_TOTALS); break;
    }
}
