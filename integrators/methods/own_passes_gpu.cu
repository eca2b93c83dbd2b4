/* The force terms that have passes of their own, but for the pairs. */
#include "forces/contact/contact_sum_gpu.cuh"
#include "forces/wall/wall_sum.h"
#include "integrators/methods/pass.cuh"

#include <algorithm>

template <bool MEASURES>
CAROM_INLINE void deliver(const carom_md_step *c, const step_pass &at, int i, carom_force_sum net) {
    if (!at.is_first) {
        const carom_force_sum earlier = step_recall(c, i, MEASURES, true);
        force_sum_add(&net, &earlier);
    }
    step_store(c, i, &net, MEASURES, true);
}

template <bool MEASURES, carom_contact_form FORM>
static __global__ void __launch_bounds__(BLOCK, FORM == CONTACT_FULL ? 4 : 6)
    contacts_kernel(const __grid_constant__ carom_md_step c, const __grid_constant__ step_pass at) {
    int64_t step;
    if (!begin_pass(c, at, false, &step)) return;
    const carom_force_args now = step_force_args(&c, FORM_GENERAL, step);
    const team t = team_of_thread(&at.rows, at.team_log2, thread_index());
    const carom_force_sum net =
        contact_sum_gpu<MEASURES, FORM>(&c.forces.contacts, &at.rows, &now, t, at.turn != OBSERVING);
    if (t.leads) deliver<MEASURES>(&c, at, t.i, net);
}

void carom_launch_contacts(carom_device *dev, const carom_md_step *c, step_pass *at) {
    const pass_kernel kernels[2][3] = {{contacts_kernel<false, CONTACT_SLIDES>, contacts_kernel<false, CONTACT_ROLLS>,
                                        contacts_kernel<false, CONTACT_FULL>},
                                       {contacts_kernel<true, CONTACT_SLIDES>, contacts_kernel<true, CONTACT_ROLLS>,
                                        contacts_kernel<true, CONTACT_FULL>}};
    carom_launch_by_level(dev, kernels[measured_at(c, at->turn) != FORCE_ALONE][c->forces.contacts.scales.form], c, at);
}

enum { WALL_BLOCKS_RESIDENT = 4, WALL_ROUNDS = 8 };

/* Few particles are near a wall. A block picks those out of several runs that lie far apart, so that its warps are
 * full, and all blocks have about as many. Among triangles, a second sifting saves it whole rounds. */
template <bool MEASURES>
static __global__ void __launch_bounds__(BLOCK, WALL_BLOCKS_RESIDENT)
    walls_kernel(const __grid_constant__ carom_md_step c, const __grid_constant__ step_pass at) {
    __shared__ int near[WALL_ROUNDS * BLOCK];
    __shared__ unsigned near_count;
    /* The walls' code keeps pointers to these, and a kernel's arguments are slow to read through a pointer. */
    __shared__ carom_wall_groups groups;
    __shared__ carom_wall_forces forces;
    if (threadIdx.x == 0) near_count = 0;
    if (threadIdx.x == WARP) groups = c.confinement.walls;
    if (threadIdx.x == 2 * WARP) forces = c.forces.at_walls;
    __syncthreads();
    await_last_kernel();
    int64_t step;
    if (!is_due_at_turn(c.clock, at.turn, &step)) return;
    const carom_force_args now = step_force_args(&c, FORM_GENERAL, step);
    const carom_wall_groups *walls = &c.confinement.walls;
    const carom_force_sum none = force_sum_zero();
#pragma unroll 4
    for (int64_t i = thread_index(); i < c.particles.count; i += (int64_t)gridDim.x * BLOCK) {
        if (walls_are_near(walls, step, pos_load(now.particles.pos + i)))
            near[atomicAdd(&near_count, 1)] = (int)i;
        else if (at.is_first)
            step_store(&c, (int)i, &none, MEASURES, true);
    }
    __syncthreads();
    const unsigned candidates = near_count;
    if (candidates > BLOCK && (walls->still.has_compounds || walls->driven_count > 0)) {
        __syncthreads();
        if (threadIdx.x == 0) near_count = 0;
        for (unsigned first = 0; first < candidates; first += BLOCK) {
            const unsigned k = first + threadIdx.x;
            const int i = k < candidates ? near[k] : -1;
            const bool is_kept = i >= 0 && walls_may_act(&forces, &groups, &now, i);
            __syncthreads();
            if (is_kept) near[atomicAdd(&near_count, 1)] = i;
            if (!is_kept && i >= 0 && at.is_first) step_store(&c, i, &none, MEASURES, true);
        }
        __syncthreads();
    }
    for (unsigned k = threadIdx.x; k < near_count; k += BLOCK) {
        const carom_force_sum net = wall_load(&forces, &groups, &now, near[k], at.turn == OBSERVING);
        if (at.is_first || net.energy != 0 || vec3_dot(net.force, net.force) != 0)
            deliver<MEASURES>(&c, at, near[k], net);
    }
}

/* Among ranks, this pass and the next wait for the rim. */
void carom_launch_at_walls(carom_device *dev, const carom_md_step *c, step_pass *at) {
    const unsigned runs = blocks_for((size_t)c->particles.count);
    const unsigned resident = std::min(runs, (unsigned)(WALL_BLOCKS_RESIDENT * dev->multiprocessors));
    const unsigned blocks = std::max(resident, (runs + WALL_ROUNDS - 1) / WALL_ROUNDS);
    if (c->part != PART_INNER)
        launch_early(dev, measured_at(c, at->turn) != FORCE_ALONE ? walls_kernel<true> : walls_kernel<false>,
                     (size_t)blocks * BLOCK, *c, *at);
    at->is_first = false;
}

/* Compiled kernels know nothing of batches, and only add to the loads. */
static __global__ void before_formulas_kernel(const __grid_constant__ carom_md_step c,
                                              const __grid_constant__ step_pass at, bool measures) {
    await_last_kernel();
    int64_t step;
    const int i = thread_index();
    const bool is_due = is_due_at_turn(c.clock, at.turn, &step);
    if (i == 0) *c.forces.formulas.moment = {step_force_args(&c, FORM_GENERAL, step), is_due};
    const carom_force_sum none = force_sum_zero();
    if (is_due && at.is_first && i < c.particles.count) step_store(&c, i, &none, measures, true);
}

void carom_launch_formulas(carom_device *dev, const carom_md_step *c, step_pass *at) {
    const step_pass first = *at;
    const bool measures = measured_at(c, at->turn) != FORCE_ALONE;
    at->is_first = false;
    if (c->part == PART_INNER) return;
    launch_early(dev, before_formulas_kernel, first.is_first ? (size_t)c->particles.count : 1, *c, first, measures);
    carom_formula_job job = step_formula_job(c);
    job.force_stride = sizeof *c->kicks / sizeof(real);
    job.energy_stride = sizeof *c->measures / sizeof(real);
    for (int level = 0; level < c->levels; level++) {
        job.rows = c->rows[level];
        job.begin = job.rows.first;
        job.end = job.begin + job.rows.count;
        job.force = (real *)(c->kicks + job.begin);
        job.energy = measures ? (real *)(c->measures + job.begin) : NULL;
        for (int kernel = 0; kernel < LOAD_KERNELS && job.rows.count > 0; kernel++)
            if (job.formulas.kernels[kernel].function)
                carom_kernel_launch(dev, &job.formulas.kernels[kernel], (size_t)job.rows.count, &job);
    }
}

template <bool MEASURES, typename Sum>
static __global__ void __launch_bounds__(BLOCK)
    plain_kernel(const __grid_constant__ carom_md_step c, const __grid_constant__ step_pass at) {
    await_last_kernel();
    int64_t step;
    const int i = thread_index();
    if (!is_due_at_turn(c.clock, at.turn, &step) || i >= c.particles.count) return;
    const carom_force_args now = step_force_args(&c, FORM_GENERAL, step);
    carom_force_sum net = force_sum_zero();
    carom_force_target on = step_target(&c, &now, i, MEASURES, &net);
    Sum::add(&c.forces, &on);
    deliver<MEASURES>(&c, at, i, net);
}

template <typename Sum> static void launch_plain(carom_device *dev, const carom_md_step *c, step_pass *at) {
    if (c->part != PART_INNER)
        launch_early(dev, measured_at(c, at->turn) != FORCE_ALONE ? plain_kernel<true, Sum> : plain_kernel<false, Sum>,
                     (size_t)c->particles.count, *c, *at);
    at->is_first = false;
}

#define DEFINE_PASS(member)                                                                \
    struct sum_of_##member {                                                               \
        CAROM_INLINE void add(const carom_forces *forces, carom_force_target *on) {        \
            sum_##member(&forces->member, on);                                             \
        }                                                                                  \
    };                                                                                     \
    void carom_launch_##member(carom_device *dev, const carom_md_step *c, step_pass *at) { \
        launch_plain<sum_of_##member>(dev, c, at);                                         \
    }
CAROM_PLAIN_PASSES(DEFINE_PASS)

static __global__ void __launch_bounds__(BLOCK)
    sites_kernel(const __grid_constant__ carom_md_step c, int turn, int count) {
    await_last_kernel();
    int64_t step;
    if (!is_due_at_turn(c.clock, turn, &step) || thread_index() >= count) return;
    const carom_particles p = particles_at(c.particles, step);
    const carom_coulomb_term *term = &c.forces.pairs.coulomb;
    term->sites[thread_index()] = coulomb_site(term, &p, thread_index(), c.absorbed_tag);
}

void carom_launch_sites(carom_device *dev, const carom_md_step *c, int turn) {
    launch_early(dev, sites_kernel, (size_t)particles_room(&c->particles), *c, turn, particles_room(&c->particles));
}
