#include "core/device/reduce.cuh"
#include "core/particles/step_turns.cuh"
#include "forces/coulomb/direct.h"

#include <algorithm>

CAROM_INLINE bool begin_pass(const carom_mesh_job &m, int64_t *step) {
    await_last_kernel();
    return is_due_at_turn(m.clock, m.turn, step);
}

/* Those of a block's particles. Each thread works out one; then ORDER threads share each, one for each node along x, so
 * that a warp touches few lines of the mesh at once. */
template <int ORDER, bool HAS_SLOPES> struct block_stencils {
    int first[3][BLOCK];
    real charges[BLOCK];
    real weights[3][ORDER][BLOCK + 1], slopes[HAS_SLOPES ? 3 : 1][HAS_SLOPES ? ORDER : 1][BLOCK + 1];
};

template <int ORDER, bool HAS_SLOPES>
CAROM_INLINE void fill_stencils(const carom_mesh_job &m, int64_t step, block_stencils<ORDER, HAS_SLOPES> *s) {
    const carom_particles p = particles_at(m.particles, step);
    const int i = thread_index();
    const carom_pos_type pos = i < p.count ? pos_load(p.pos + i) : carom_pos_type{};
    s->charges[threadIdx.x] = i < p.count ? mesh_charge(&m, &p, i, pos) : 0;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        real fraction, weights[ORDER], slopes[ORDER];
        s->first[axis][threadIdx.x] = mesh_locate(&m, axis, pos, &fraction);
        spline_weights(ORDER, fraction, weights, slopes);
#pragma unroll
        for (int k = 0; k < ORDER; k++) {
            s->weights[axis][k][threadIdx.x] = weights[k];
            if constexpr (HAS_SLOPES) s->slopes[axis][k][threadIdx.x] = slopes[k];
        }
    }
    __syncthreads();
}

/* Where one thread's nodes of a stencil lie: a node is at the sum of a row's offset and a sheet's. */
template <int ORDER> struct stencil_offsets {
    unsigned rows[ORDER], sheets[ORDER];
};

template <int ORDER>
CAROM_INLINE stencil_offsets<ORDER> offsets_of(const carom_mesh_job &m, const int (*first)[BLOCK], int particle,
                                               int x) {
    stencil_offsets<ORDER> at;
    const int column = mesh_wrapped(first[0][particle] + x, m.size[0]);
#pragma unroll
    for (int k = 0; k < ORDER; k++) {
        at.rows[k] = mesh_wrapped(first[1][particle] + k, m.size[1]) * m.size[0] + column;
        at.sheets[k] = mesh_wrapped(first[2][particle] + k, m.size[2]) * m.size[1] * m.size[0];
    }
    return at;
}

CAROM_INLINE void add_count(coord *at, real amount) {
#ifdef CAROM_DOUBLE
    atomicAdd((unsigned long long *)at, (unsigned long long)__double2ll_rn(amount));
#else
    atomicAdd(at, (coord)__float2int_rn(amount));
#endif
}

template <int ORDER>
static __global__ void __launch_bounds__(BLOCK) spread_kernel(const __grid_constant__ carom_mesh_job m) {
    __shared__ block_stencils<ORDER, false> s;
    int64_t step;
    if (!begin_pass(m, &step)) return;
    fill_stencils(m, step, &s);
#pragma unroll 1
    for (int item = (int)threadIdx.x; item < BLOCK * ORDER; item += BLOCK) {
        const int particle = item / ORDER, x = item % ORDER;
        if (s.charges[particle] == 0) continue;
        const real counts = s.charges[particle] * m.counts_per_charge * s.weights[0][x][particle];
        const stencil_offsets<ORDER> at = offsets_of<ORDER>(m, s.first, particle, x);
#pragma unroll
        for (int z = 0; z < ORDER; z++) {
            const real of_sheet = counts * s.weights[2][z][particle];
#pragma unroll
            for (int y = 0; y < ORDER; y++)
                add_count(m.counts + (at.sheets[z] + at.rows[y]), of_sheet * s.weights[1][y][particle]);
        }
    }
}

/* The mesh's sizes are even, so it holds whole quartets. */
static __global__ void __launch_bounds__(BLOCK) convert_kernel(const __grid_constant__ carom_mesh_job m) {
    int64_t step;
    if (!begin_pass(m, &step) || (size_t)thread_index() >= mesh_nodes(&m) / 4) return;
    carom_pos_type *quartet = (carom_pos_type *)m.counts + thread_index();
    const carom_pos_type counts = *quartet;
    *quartet = {};
    ((carom_long_range_load *)m.values)[thread_index()] = {
        {coord_difference(counts.x, 0), coord_difference(counts.y, 0), coord_difference(counts.z, 0)},
        coord_difference(counts.tag, 0)};
    if (count_is_too_large(counts.x) || count_is_too_large(counts.y) || count_is_too_large(counts.z) ||
        count_is_too_large(counts.tag))
        clock_fault(m.clock, step, FAULT_CROWDED, 0, BY_CHARGES);
}

static __host__ __device__ int wave_pairs(const carom_mesh_job *m) {
    return m->size[0] / 2 * m->size[1] * (m->size[2] / 2 + 1);
}

template <bool MEASURES>
static __global__ void __launch_bounds__(BLOCK) convolve_kernel(const __grid_constant__ carom_mesh_job m) {
    int64_t step;
    if (!begin_pass(m, &step)) return;
    const mesh_cell cell = mesh_cell_of(&m);
    const unsigned half = m.size[0] / 2, rows = m.size[1];
    double virial[6] = {};
    for (unsigned k = thread_index(); k < (unsigned)wave_pairs(&m); k += gridDim.x * BLOCK)
        mesh_convolve(&m, &cell, (int)(k % half), (int)(k / half % rows), (int)(k / half / rows), MEASURES, virial);
    if (MEASURES) store_partials(virial, m.partials, gridDim.x);
}

template <int ORDER>
static __global__ void __launch_bounds__(BLOCK) gather_kernel(const __grid_constant__ carom_mesh_job m) {
    __shared__ block_stencils<ORDER, true> s;
    int64_t step;
    if (!begin_pass(m, &step)) return;
    fill_stencils(m, step, &s);
    /* Each part of a particle's sums waits in a register, and then takes the place of its weights. */
    carom_long_range_load parts[ORDER] = {};
#pragma unroll
    for (int round = 0; round < ORDER; round++) {
        const int item = round * BLOCK + (int)threadIdx.x, particle = item / ORDER, x = item % ORDER;
        if (s.charges[particle] == 0) continue;
        const stencil_offsets<ORDER> at = offsets_of<ORDER>(m, s.first, particle, x);
        real plain = 0, by_y = 0, by_z = 0;
#pragma unroll
        for (int z = 0; z < ORDER; z++) {
            real of_sheet = 0, slope = 0;
#pragma unroll
            for (int y = 0; y < ORDER; y++) {
                const real value = __ldg(m.values + (at.sheets[z] + at.rows[y]));
                of_sheet += value * s.weights[1][y][particle];
                slope += value * s.slopes[1][y][particle];
            }
            plain += of_sheet * s.weights[2][z][particle];
            by_y += slope * s.weights[2][z][particle];
            by_z += of_sheet * s.slopes[2][z][particle];
        }
        const real weight = s.weights[0][x][particle];
        parts[round] = {{plain * s.slopes[0][x][particle], by_y * weight, by_z * weight}, plain * weight};
    }
    __syncthreads();
#pragma unroll
    for (int round = 0; round < ORDER; round++) {
        const int item = round * BLOCK + (int)threadIdx.x, particle = item / ORDER, x = item % ORDER;
        s.weights[0][x][particle] = parts[round].energy;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) s.slopes[axis][x][particle] = vec3_along(parts[round].force, axis);
    }
    __syncthreads();
    vec3 slopes = {};
    real potential = 0;
#pragma unroll
    for (int x = 0; x < ORDER; x++) {
        potential += s.weights[0][x][threadIdx.x];
        slopes = vec3_add_scaled(
            slopes, vec3_of(s.slopes[0][x][threadIdx.x], s.slopes[1][x][threadIdx.x], s.slopes[2][x][threadIdx.x]), 1);
    }
    const mesh_cell cell = mesh_cell_of(&m);
    double totals[TOTAL_VIRIAL] = {};
    if (s.charges[threadIdx.x] != 0)
        mesh_store(&m, &cell, thread_index(), s.charges[threadIdx.x], slopes, potential, totals);
    store_partials(totals, m.partials, gridDim.x);
}

static __global__ void __launch_bounds__(BLOCK) list_kernel(const __grid_constant__ carom_mesh_job m) {
    int64_t step;
    const int i = thread_index();
    if (!begin_pass(m, &step) || i >= m.particles.count) return;
    const carom_particles p = particles_at(m.particles, step);
    m.by_id[p.id[i]] = coulomb_site(&m.term, &p, i, m.absorbed_tag);
}

/* Sums in single precision run over one tile of the sites. */
static __global__ void __launch_bounds__(BLOCK) direct_kernel(const __grid_constant__ carom_mesh_job m) {
    __shared__ carom_pos_type tile[BLOCK];
    int64_t step;
    if (!begin_pass(m, &step)) return;
    const int i = thread_index(), sites = m.particles.total;
    const carom_pos_type me = i < m.particles.count ? m.by_id[m.particles.id[i]] : carom_pos_type{};
    const carom_matrix to_length = direct_to_length(&m);
    dvec field = {};
    double potential = 0, totals[LONG_RANGE_TOTALS] = {};
    for (int first = 0; first < sites; first += BLOCK) {
        __syncthreads();
        tile[threadIdx.x] = first + (int)threadIdx.x < sites ? m.by_id[first + threadIdx.x] : carom_pos_type{};
        __syncthreads();
        carom_long_range_load sum = {};
#pragma unroll 8
        for (int j = 0; j < BLOCK; j++) {
            const carom_long_range_load load = direct_pair(&m.term, to_length, me, tile[j]);
            sum = {vec3_add_scaled(sum.force, load.force, 1), sum.energy + load.energy};
        }
        field = dvec_add_scaled(field, dvec_of_vec3(sum.force), 1);
        potential += (double)sum.energy;
    }
    if (i < m.particles.count) direct_store(&m, i, me, field, potential, totals);
    store_partials(totals, m.partials, gridDim.x);
}

static void convolve(carom_device *dev, const carom_mesh_job *m) {
    const unsigned blocks = std::min(blocks_for((size_t)wave_pairs(m)), (unsigned)MAX_WAVE_BLOCKS);
    launch_early(dev, m->measures ? convolve_kernel<true> : convolve_kernel<false>, (size_t)blocks * BLOCK, *m);
    if (m->measures) carom_total_partials(dev, m->partials, blocks, 6, m->totals + TOTAL_VIRIAL);
}

void carom_mesh_run_gpu(carom_device *dev, const carom_mesh_job *m, carom_mesh_pass pass) {
#define KERNELS_OF(ORDER) {spread_kernel<ORDER>, gather_kernel<ORDER>},
    void (*const kernels[][2])(carom_mesh_job) = {MESH_ORDERS(KERNELS_OF)};
    const size_t count = (size_t)m->particles.count;
    switch (pass) {
    case MESH_SPREAD: launch_early(dev, kernels[m->order - LOWEST_ORDER][0], count, *m); break;
    case MESH_CONVERT: launch_early(dev, convert_kernel, (size_t)m->size[0] * m->size[1] * m->size[2] / 4, *m); break;
    case MESH_CONVOLVE: convolve(dev, m); break;
    case MESH_GATHER: launch_early(dev, kernels[m->order - LOWEST_ORDER][1], count, *m); break;
    case DIRECT_LIST: launch_early(dev, list_kernel, count, *m); break;
    case DIRECT_SUM: launch_early(dev, direct_kernel, count, *m); break;
    }
    if (pass == MESH_GATHER || pass == DIRECT_SUM)
        carom_total_partials_among_ranks(dev, m->partials, blocks_for(count),
                                         pass == MESH_GATHER ? TOTAL_VIRIAL : LONG_RANGE_TOTALS, m->totals);
}
