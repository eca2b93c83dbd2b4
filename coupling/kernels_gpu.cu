#include "core/device/reduce.cuh"
#include "core/particles/step_turns.cuh"
#include "coupling/lubrication.h"
#include "coupling/points.h"
#include "coupling/tracers.h"

#define ARGUMENTS const __grid_constant__ carom_coupling_args x, const __grid_constant__ carom_md_step c
typedef void (*exchange_kernel)(carom_coupling_args, carom_md_step);

CAROM_INLINE bool is_due(const carom_coupling_args &x, const carom_md_step &c) {
    await_last_kernel();
    int64_t tick;
    return is_due_at_turn(c.clock, x.call == SOLVENT_STEPS ? 0 : OBSERVING, &tick);
}

template <int D, bool HALF, carom_coupling_method METHOD>
static __global__ void __launch_bounds__(BLOCK, 4) particle_kernel(ARGUMENTS) {
    if (!is_due(x, c)) return;
    const carom_particles p = particles_at(c.particles, x.at.tick);
    const int i = thread_index();
    double owed[OWED_SUMS] = {};
    if (METHOD == COUPLING_TRACER && i < p.count) carry_tracer(D, HALF, &x, &c, &p, particle_in_turn(&x, i));
    if (METHOD == COUPLING_POINT && i < p.count) drag_point(D, HALF, &x, &c, &p, i, owed);
    if (METHOD == COUPLING_RESOLVED && i < p.count) wet_sphere_forces(D, HALF, &x, &c, &p, i, owed);
    if (x.call == SOLVENT_OBSERVES) store_partials(owed, x.partials, gridDim.x);
}

/* Chains in turn have cells side by side, however the points are ordered. */
template <int D, bool HALF> static __global__ void pay_kernel(const __grid_constant__ carom_coupling_args x) {
    await_last_kernel();
    if (thread_index() > x.chain_mask) return;
    const int link = x.chains[thread_index()];
    if (link > 0) x.chains[thread_index()] = 0;
    pay_chain(D, HALF, &x, link);
}

template <int D, bool HALF>
static __global__ void spill_kernel(const __grid_constant__ carom_coupling_args x, int side) {
    if ((size_t)thread_index() < x.halo_cells) take_spill(D, HALF, &x, side, (size_t)thread_index());
}

/* A block of threads takes a sphere. Few spheres get large blocks. */
enum { LARGEST_TEAM = 512 };

template <int D> static __global__ void claim_kernel(ARGUMENTS) {
    const carom_particles p = particles_at(c.particles, x.at.tick);
    if (!is_due(x, c) || p.pos[blockIdx.x].tag == c.absorbed_tag) return;
    const sphere_block b = sphere_block_of(D, &x, &p, (int)blockIdx.x);
    for (int k = (int)threadIdx.x; k < b.cells; k += (int)blockDim.x) claim_cell(D, &x, &b, k);
}

/* Every thread must call it, and may then read the totals. */
template <int N> CAROM_INLINE void sum_over_team(const real (&own)[N], double *totals) {
    __shared__ real of_warp[N][LARGEST_TEAM / WARP];
    UNROLLED
    for (int k = 0; k < N; k++) {
        const real sum = sum_over_warp(own[k]);
        if (threadIdx.x % WARP == 0) of_warp[k][threadIdx.x / WARP] = sum;
    }
    __syncthreads();
    if (threadIdx.x < N) {
        double sum = 0;
        for (unsigned warp = 0; warp < blockDim.x / WARP; warp++) sum += (double)of_warp[threadIdx.x][warp];
        totals[threadIdx.x] = sum;
    }
    __syncthreads();
}

template <int D, bool HALF> static __global__ void __launch_bounds__(LARGEST_TEAM, 2) hold_kernel(ARGUMENTS) {
    __shared__ double totals[HELD_SUMS];
    __shared__ sphere_body body;
    __shared__ sphere_motion change, heated;
    const carom_particles p = particles_at(c.particles, x.at.tick);
    const int i = (int)blockIdx.x;
    if (!is_due(x, c) || p.pos[i].tag == c.absorbed_tag) return;
    const sphere_block b = sphere_block_of(D, &x, &p, i);
    const sphere_motion motion = sphere_motion_of(&x, &c, &p, i);
    real held[HELD_SUMS] = {}, gained[GAINED_SUMS] = {};
    for (int k = (int)threadIdx.x; k < b.cells; k += (int)blockDim.x) weigh_cell(D, HALF, &x, &b, motion, k, held);
    sum_over_team(held, totals);
    if (threadIdx.x == 0) {
        body = sphere_body_of(D, &x, &c, &p, &b, motion, totals);
        change = solve_sphere(D, &body, motion, totals);
        heated = with_own_heat(D, &x, &body, p.id[i], totals, change);
    }
    __syncthreads();
    for (int k = (int)threadIdx.x; k < b.cells; k += (int)blockDim.x)
        pull_cell(D, HALF, &x, &b, motion, change, k, gained);
    sum_over_team(gained, totals);
    if (threadIdx.x == 0) settle_sphere(&x, &c, &p, i, &body, heated, totals);
}

#define PARTICLE_KERNEL(d, half, method)                                      \
    ((method) == COUPLING_TRACER  ? particle_kernel<d, half, COUPLING_TRACER> \
     : (method) == COUPLING_POINT ? particle_kernel<d, half, COUPLING_POINT>  \
                                  : particle_kernel<d, half, COUPLING_RESOLVED>)
#define PLAIN_KERNEL(d, half, kernel) kernel<d, half>
#define SPHERE_KERNEL(d, half, claims) ((claims) ? claim_kernel<d> : hold_kernel<d, half>)

static void launch_teams(carom_device *dev, exchange_kernel kernel, const carom_coupling_args *x,
                         const carom_md_step *c) {
    enum { MANY_SPHERES = 1000 };
    const int count = c->particles.count;
    launch_blocks_early(dev, kernel, (unsigned)count, count < MANY_SPHERES ? (int)LARGEST_TEAM : (int)BLOCK, 0, *x, *c);
}

void carom_coupling_kernel_gpu(carom_device *dev, const carom_coupling_args *x, const carom_md_step *c) {
    const carom_cells cells = x->interpolator.cells;
    const int count = c->particles.count;
    const size_t threads = (size_t)count;
    launch_early(dev, WITH_STORAGE(cells, PARTICLE_KERNEL, x->method), threads, *x, *c);
    if (x->call == SOLVENT_OBSERVES) carom_total_partials(dev, x->partials, blocks_for(threads), OWED_SUMS, x->owed);
    if (x->call != SOLVENT_STEPS || count == 0) return;
    if (x->method == COUPLING_POINT)
        launch_early(dev, WITH_STORAGE(cells, PLAIN_KERNEL, pay_kernel), (size_t)x->chain_mask + 1, *x);
    if (x->method != COUPLING_RESOLVED || x->at.phase > 0) return;
    if (x->claims) launch_teams(dev, WITH_STORAGE(cells, SPHERE_KERNEL, true), x, c);
    launch_teams(dev, WITH_STORAGE(cells, SPHERE_KERNEL, false), x, c);
}

void carom_take_spills_gpu(carom_device *dev, const carom_coupling_args *x, int side) {
    launch(dev, WITH_STORAGE(x->interpolator.cells, PLAIN_KERNEL, spill_kernel), x->halo_cells, *x, side);
}
