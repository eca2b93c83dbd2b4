#include "core/device/reduce.cuh"
#include "core/particles/step_turns.cuh"
#include "forces/coulomb/direct.h"

#include <algorithm>
#include <type_traits>

CAROM_INLINE bool begin_pass(const carom_mesh_job &m, int64_t *step) {
    await_last_kernel();
    return is_due_at_turn(m.clock, m.turn, step);
}

CAROM_INLINE void add_count(coord *at, coord count) {
    atomicAdd((std::conditional_t<sizeof(coord) == 8, unsigned long long, unsigned> *)at, count);
}

/* The nodes that a charge reaches lie in the mesh, or in a block's copy of their tile. */
struct in_mesh {
    const carom_mesh_job &m;
    __device__ int operator()(const int *first, int x, int y, int z) const {
        const int row = mesh_wrapped(first[2] + z, m.size[2]) * m.size[1] + mesh_wrapped(first[1] + y, m.size[1]);
        return row * m.size[0] + mesh_wrapped(first[0] + x, m.size[0]);
    }
};

template <int ORDER> struct in_tile {
    enum { SIDE = TILE_SIDE + ORDER - 1, NODES = SIDE * SIDE * (TILE_DEPTH + ORDER - 1) };
    __device__ int operator()(const int *first, int x, int y, int z) const {
        const int row = (first[2] & (TILE_DEPTH - 1)) * SIDE + (first[1] & (TILE_SIDE - 1));
        return row * SIDE + (first[0] & (TILE_SIDE - 1)) + ((z * SIDE + y) * SIDE + x);
    }
};

enum { TILE_BLOCK = 256 };

/* Shows `visit` each node of the block's tile, by its places in the tile and in the mesh. One that no charge can reach
 * may get any place in the mesh. */
template <int ORDER, typename Visitor> CAROM_INLINE void visit_tile_nodes(const carom_mesh_job &m, Visitor visit) {
    constexpr int SIDE = in_tile<ORDER>::SIDE;
    const int tile = (int)blockIdx.x, row = tile / m.tiles[0];
    const int first[3] = {tile % m.tiles[0] * TILE_SIDE, row % m.tiles[1] * TILE_SIDE, row / m.tiles[1] * TILE_DEPTH};
    const int sheet = m.size[0] * m.size[1];
    for (int k = (int)threadIdx.x; k < SIDE * SIDE; k += TILE_BLOCK) {
        const int column = (first[1] + k / SIDE) % m.size[1] * m.size[0] + (first[0] + k % SIDE) % m.size[0];
#pragma unroll
        for (int z = 0; z < TILE_DEPTH + ORDER - 1; z++)
            visit(z * SIDE * SIDE + k, mesh_wrapped(min(first[2] + z, 2 * m.size[2] - 1), m.size[2]) * sheet + column);
    }
}

/* A tile has a bin for each bank of shared memory in which a charge's first node may lie. Each lane of a warp serves
 * one bin, and so the lanes never meet in a bank. */
template <int ORDER> CAROM_INLINE int bin_of(const carom_mesh_job &m, const int *node) {
    const int tile = (node[2] / TILE_DEPTH * m.tiles[1] + node[1] / TILE_SIDE) * m.tiles[0] + node[0] / TILE_SIDE;
    return tile * TILE_BINS + in_tile<ORDER>{}(node, 0, 0, 0) % TILE_BINS;
}

CAROM_INLINE int *bin_member(const carom_mesh_job &m, int bin, int k) {
    return m.bin_members + ((size_t)(bin / TILE_BINS) * m.bin_capacity + k) * TILE_BINS + bin % TILE_BINS;
}

/* Chance decides whom such a bin lists. So that it cannot change a bit, all its charges then work on the mesh. */
CAROM_INLINE bool bin_overflows(const carom_mesh_job &m, int bin) { return m.bin_lengths[bin] > m.bin_capacity; }

CAROM_INLINE int own_bin() { return (int)(blockIdx.x * TILE_BINS + threadIdx.x % TILE_BINS); }
CAROM_INLINE int own_length(const carom_mesh_job &m) {
    return bin_overflows(m, own_bin()) ? 0 : m.bin_lengths[own_bin()];
}

template <int ORDER> struct stencil {
    int first[3];
    real charge, weights[3][ORDER], slopes[3][ORDER];
};

template <int ORDER> CAROM_INLINE stencil<ORDER> stencil_of(const carom_mesh_job &m, int64_t step, int i) {
    const carom_particles p = particles_at(m.particles, step);
    const carom_pos_type pos = pos_load(p.pos + i);
    stencil<ORDER> s;
    s.charge = mesh_charge(&m, &p, i, pos);
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        real fraction;
        s.first[axis] = mesh_locate(&m, axis, pos, &fraction);
        spline_weights(ORDER, fraction, s.weights[axis], s.slopes[axis]);
    }
    return s;
}

/* Converting is the slowest part of spreading. A product that `is_small`, under 2^22, needs none: added to 1.5 times
 * 2^23, it is rounded into the low bits. The outermost weights of order 7 are under 1 / 2700. */
CAROM_INLINE coord count_of(real a, real b, bool is_small) {
    constexpr float OFFSET = 0x1.8p23F;
    if (is_small && sizeof(real) == sizeof(float))
        return (coord)(__float_as_int(fmaf((float)a, (float)b, OFFSET)) - __float_as_int(OFFSET));
    return (coord)(coord_delta)REAL_FUNCTION(rint)(a * b);
}

template <int ORDER, typename Place>
CAROM_INLINE void spread_charge(const carom_mesh_job &m, const stencil<ORDER> &s, coord *counts, Place place) {
#pragma unroll
    for (int z = 0; z < ORDER; z++)
#pragma unroll
        for (int y = 0; y < ORDER; y++) {
            const real of_row = s.charge * m.counts_per_charge * s.weights[2][z] * s.weights[1][y];
#pragma unroll
            for (int x = 0; x < ORDER; x++) {
                const bool is_outermost = x % (ORDER - 1) == 0 || y % (ORDER - 1) == 0 || z % (ORDER - 1) == 0;
                add_count(counts + place(s.first, x, y, z),
                          count_of(of_row, s.weights[0][x], ORDER == 7 && is_outermost));
            }
        }
}

template <int ORDER>
static __global__ void __launch_bounds__(BLOCK) bin_kernel(const __grid_constant__ carom_mesh_job m) {
    int64_t step;
    const int i = thread_index();
    if (!begin_pass(m, &step) || i >= m.particles.count) return;
    const stencil<ORDER> s = stencil_of<ORDER>(m, step, i);
    if (s.charge == 0) return;
    const int bin = bin_of<ORDER>(m, s.first), slot = atomicAdd(m.bin_lengths + bin, 1);
    if (slot < m.bin_capacity) *bin_member(m, bin, slot) = i;
    if (slot == m.bin_capacity) *m.has_overflow = true;
}

template <int ORDER>
static __global__ void __launch_bounds__(BLOCK, 8) spread_overflow_kernel(const __grid_constant__ carom_mesh_job m) {
    int64_t step;
    if (!begin_pass(m, &step) || !*m.has_overflow) return;
    for (int i = thread_index(); i < m.particles.count; i += (int)gridDim.x * BLOCK) {
        const stencil<ORDER> s = stencil_of<ORDER>(m, step, i);
        if (s.charge != 0 && bin_overflows(m, bin_of<ORDER>(m, s.first))) spread_charge(m, s, m.counts, in_mesh{m});
    }
}

/* A block a tile. Atomics on shared memory are several times faster than those on the mesh. */
template <int ORDER>
static __global__ void __launch_bounds__(TILE_BLOCK, 4) spread_kernel(const __grid_constant__ carom_mesh_job m) {
    __shared__ coord counts[in_tile<ORDER>::NODES];
    int64_t step;
    if (!begin_pass(m, &step)) return;
    const int length = own_length(m);
    if (!__any_sync(WHOLE_WARP, length)) return;
    for (int k = (int)threadIdx.x; k < in_tile<ORDER>::NODES; k += TILE_BLOCK) counts[k] = 0;
    __syncthreads();
    for (int k = (int)threadIdx.x / TILE_BINS; k < length; k += TILE_BLOCK / TILE_BINS)
        spread_charge(m, stencil_of<ORDER>(m, step, *bin_member(m, own_bin(), k)), counts, in_tile<ORDER>{});
    __syncthreads();
    visit_tile_nodes<ORDER>(m, [&](int k, int node) {
        if (counts[k]) add_count(m.counts + node, counts[k]);
    });
}

/* The mesh's sizes are even, so it holds whole quartets. */
static __global__ void __launch_bounds__(BLOCK) convert_kernel(const __grid_constant__ carom_mesh_job m) {
    int64_t step;
    if (!begin_pass(m, &step) || (size_t)thread_index() >= mesh_nodes(&m) / 4) return;
    carom_pos_type *quartet = (carom_pos_type *)m.counts + thread_index();
    const carom_pos_type counts = *quartet;
    /* The test also holds the store back until the load is in, without which this takes four times as long. */
    if (counts.x | counts.y | counts.z | counts.tag) *quartet = {};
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

/* Leaves the slopes and the potential in the place of the load. */
template <int ORDER, typename Place>
CAROM_INLINE void gather_charge(const carom_mesh_job &m, int64_t step, int i, const real *values, Place place) {
    const stencil<ORDER> s = stencil_of<ORDER>(m, step, i);
    /* Without this, a high potential would drown its own slopes in rounding. */
    const real level = values[place(s.first, ORDER / 2, ORDER / 2, ORDER / 2)];
    vec3 slopes = {};
    real potential = 0;
    double slope_sum = 0;
#pragma unroll
    for (int x = 0; x < ORDER; x++) slope_sum += (double)s.slopes[0][x];
    const real slope_of_level = level * (real)slope_sum;
#pragma unroll
    for (int z = 0; z < ORDER; z++) {
        real plain = 0, by_x = 0, by_y = 0;
#pragma unroll
        for (int y = 0; y < ORDER; y++) {
            real of_row = -level, slope = -slope_of_level;
#pragma unroll
            for (int x = 0; x < ORDER; x++) {
                const real value = values[place(s.first, x, y, z)];
                of_row += value * s.weights[0][x];
                slope += value * s.slopes[0][x];
            }
            plain += of_row * s.weights[1][y];
            by_x += slope * s.weights[1][y];
            by_y += of_row * s.slopes[1][y];
        }
        potential += plain * s.weights[2][z];
        slopes = {slopes.x + by_x * s.weights[2][z], slopes.y + by_y * s.weights[2][z],
                  slopes.z + plain * s.slopes[2][z]};
    }
    m.loads[i] = {slopes, level + potential};
}

template <int ORDER>
static __global__ void __launch_bounds__(TILE_BLOCK, 4) gather_kernel(const __grid_constant__ carom_mesh_job m) {
    __shared__ real values[in_tile<ORDER>::NODES];
    int64_t step;
    if (!begin_pass(m, &step)) return;
    const int length = own_length(m);
    if (!__any_sync(WHOLE_WARP, length)) return;
    visit_tile_nodes<ORDER>(m, [&](int k, int node) { values[k] = __ldg(m.values + node); });
    __syncthreads();
    for (int k = (int)threadIdx.x / TILE_BINS; k < length; k += TILE_BLOCK / TILE_BINS)
        gather_charge<ORDER>(m, step, *bin_member(m, own_bin(), k), values, in_tile<ORDER>{});
}

/* It turns slopes into loads, and sums them in the particles' own order. */
template <int ORDER>
static __global__ void __launch_bounds__(BLOCK, 12) store_kernel(const __grid_constant__ carom_mesh_job m) {
    __shared__ mesh_cell cell;
    int64_t step;
    if (!begin_pass(m, &step)) return;
    if (threadIdx.x == 0) cell = mesh_cell_of(&m);
    const int i = thread_index();
    const carom_particles p = particles_at(m.particles, step);
    const real charge = i < p.count ? mesh_charge(&m, &p, i, pos_load(p.pos + i)) : 0;
    if (charge != 0 && *m.has_overflow && bin_overflows(m, bin_of<ORDER>(m, stencil_of<ORDER>(m, step, i).first)))
        gather_charge<ORDER>(m, step, i, m.values, in_mesh{m});
    const carom_long_range_load gathered = charge != 0 ? m.loads[i] : carom_long_range_load{};
    __syncthreads();
    double totals[TOTAL_VIRIAL] = {};
    if (charge != 0) mesh_store(&m, &cell, i, charge, gathered.force, gathered.energy, totals);
    store_partials(totals, m.partials, gridDim.x);
}

static __global__ void __launch_bounds__(BLOCK) empty_bins_kernel(const __grid_constant__ carom_mesh_job m) {
    await_last_kernel();
    if (thread_index() < m.tiles[0] * m.tiles[1] * m.tiles[2] * TILE_BINS) m.bin_lengths[thread_index()] = 0;
    if (thread_index() == 0) *m.has_overflow = false;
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

template <int ORDER> static void spread_or_gather(carom_device *dev, const carom_mesh_job *m, bool spreads) {
    const size_t count = (size_t)m->particles.count;
    const unsigned tiles = m->tiles[0] * m->tiles[1] * m->tiles[2];
    if (spreads) {
        launch_early(dev, empty_bins_kernel, (size_t)tiles * TILE_BINS, *m);
        launch_early(dev, bin_kernel<ORDER>, count, *m);
        launch_early(dev, spread_overflow_kernel<ORDER>, std::min(count, (size_t)dev->multiprocessors * 8 * BLOCK), *m);
    }
    launch_blocks_early(dev, spreads ? spread_kernel<ORDER> : gather_kernel<ORDER>, tiles, TILE_BLOCK, 0, *m);
    if (!spreads) launch_early(dev, store_kernel<ORDER>, count, *m);
}

void carom_mesh_run_gpu(carom_device *dev, const carom_mesh_job *m, carom_mesh_pass pass) {
#define OF_ORDER(ORDER) spread_or_gather<ORDER>,
    void (*const by_order[])(carom_device *, const carom_mesh_job *, bool) = {MESH_ORDERS(OF_ORDER)};
    const size_t count = (size_t)m->particles.count;
    switch (pass) {
    case MESH_SPREAD:
    case MESH_GATHER: by_order[m->order - LOWEST_ORDER](dev, m, pass == MESH_SPREAD); break;
    case MESH_CONVERT: launch_early(dev, convert_kernel, (size_t)m->size[0] * m->size[1] * m->size[2] / 4, *m); break;
    case MESH_CONVOLVE: convolve(dev, m); break;
    case DIRECT_LIST: launch_early(dev, list_kernel, count, *m); break;
    case DIRECT_SUM: launch_early(dev, direct_kernel, count, *m); break;
    }
    if (pass == MESH_GATHER || pass == DIRECT_SUM)
        carom_total_partials_among_ranks(dev, m->partials, blocks_for(count),
                                         pass == MESH_GATHER ? TOTAL_VIRIAL : LONG_RANGE_TOTALS, m->totals);
}
