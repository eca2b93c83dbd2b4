/* The order of a step's passes on a GPU, and the move that follows stored loads. The pairs come last where they can,
 * so that their pass also ends the step. */
#include "integrators/methods/pass.cuh"

/* Takes the state through the step, in a block's shared memory. The last block to have read the old one stores it. */
template <carom_step_form FORM, int THREADS>
CAROM_INLINE void update_state(const carom_md_step &c, const step_pass &at, int64_t step,
                               carom_integrator_state *state) {
    enum { WORDS = sizeof *state / sizeof(uint32_t) };
    static_assert(WORDS <= THREADS, "a thread copies a word");
    __shared__ double sums[STEP_SUMS];
    __shared__ bool is_last;
    if (threadIdx.x < WORDS) ((uint32_t *)state)[threadIdx.x] = ((const uint32_t *)c.integrator_state)[threadIdx.x];
    if (threadIdx.x == 0) fetch_ahead(step_setpoint(&c, step));
    const int count = step_has_piston(&c, FORM) ? STEP_SUMS : STEP_SUM_VIRIAL;
    constexpr int MOST = FORM == FORM_PLAIN ? STEP_SUM_VIRIAL : STEP_SUMS;
    const double total = sum_of_partials<MOST, THREADS>(c.partials + at.first_block, at.blocks, count);
    if (threadIdx.x < MOST) sums[threadIdx.x] = total;
    __syncthreads();
    if (threadIdx.x == 0) update_thermostat(&c, step, sums, &state->scaling);
    if (FORM != FORM_PLAIN && threadIdx.x == WARP) update_box(&c, step, sums, &state->cell);
    if (FORM != FORM_PLAIN && threadIdx.x == 2 * WARP) update_minimiser(&c, step, sums, &state->fire);
    if (threadIdx.x == 3 * WARP) is_last = gridDim.x == 1 || atomicInc(c.readers, gridDim.x - 1) == gridDim.x - 1;
    __syncthreads();
    if (is_last && threadIdx.x < WORDS)
        ((uint32_t *)c.integrator_state)[threadIdx.x] = ((uint32_t *)state)[threadIdx.x];
}

enum { STATE_THREADS = 768, PARTICLES_AHEAD = 1024 * BLOCK };

static __global__ void __launch_bounds__(STATE_THREADS)
    state_kernel(const __grid_constant__ carom_md_step c, const __grid_constant__ step_pass at) {
    __shared__ carom_integrator_state state;
    await_last_kernel();
    int64_t step;
    if (is_due_at_turn(c.clock, at.turn, &step)) update_state<FORM_GENERAL, STATE_THREADS>(c, at, step, &state);
}

/* In a small system each block works out the state for itself, which is quicker than a kernel in between. The blocks go
 * backward, as the cache still holds the particles that the last pass ended with, and each fetches those of a block
 * that is yet to start. */
template <carom_step_form FORM, bool UPDATES_STATE>
static __global__ void __launch_bounds__(BLOCK, FORM == FORM_PLAIN     ? 8
                                                : FORM == FORM_GENERAL ? 6
                                                                       : 4)
    move_kernel(const __grid_constant__ carom_md_step c, const __grid_constant__ step_pass at) {
    __shared__ carom_integrator_state state;
    await_last_kernel();
    int64_t step;
    if (!take_turn(c.clock, at.turn, &step)) return;
    const carom_force_args now = step_unstretched_args(&c, FORM, step);
    const int i = (int)((gridDim.x - 1 - blockIdx.x) * BLOCK + threadIdx.x);
    const bool is_real = i < c.particles.count;
    if (!UPDATES_STATE && i >= PARTICLES_AHEAD && i % 2 == 0) {
        const int ahead = i - PARTICLES_AHEAD;
        fetch_far_ahead(now.particles.pos + ahead);
        fetch_far_ahead(now.particles.ref_pos + ahead);
        fetch_far_ahead(now.particles.vel + ahead);
        if (!at.is_first) fetch_far_ahead(c.kicks + ahead);
    }
    step_start start = {};
    carom_force_sum net = force_sum_zero();
    if (is_real) {
        start = step_start_of(&now.particles, i);
        complete_load<FORM, false>(c, at, &now, i, &net);
    }
    if (UPDATES_STATE) update_state<FORM, BLOCK>(c, at, step, &state);
    if (is_real) step_move(&c, FORM, UPDATES_STATE ? &state : c.integrator_state, step, i, start, &net);
}

static __global__ void hand_over_kernel(carom_clock *clock) {
    await_last_kernel();
    if (threadIdx.x > 0) return;
    clock->has_idled = clock->tick[1].step == clock->tick[0].step;
    clock->tick[0] = clock->tick[1];
}

static unsigned blocks_of_level(const carom_md_step *c, int level) {
    return c->rows[level].count > 0 ? blocks_for((size_t)c->rows[level].count << c->team_log2[level]) : 0;
}

static unsigned blocks_of_levels(const carom_md_step *c) {
    unsigned blocks = 0;
    for (int level = 0; level < c->levels; level++) blocks += blocks_of_level(c, level);
    return blocks;
}

void carom_launch_by_level(carom_device *dev, pass_kernel kernel, const carom_md_step *c, step_pass *at) {
    at->first_block = 0;
    at->blocks = blocks_of_levels(c);
    for (int level = 0; level < c->levels; at->first_block += blocks_of_level(c, level++)) {
        at->rows = c->rows[level];
        at->team_log2 = c->team_log2[level];
        if (at->rows.count > 0) launch_early(dev, kernel, (size_t)blocks_of_level(c, level) * BLOCK, *c, *at);
    }
    at->is_first = false;
}

/* Among ranks, the pairs of the inner particles do not wait for terms that need the ghosts. */
static bool pairs_come_last(const carom_device *dev, const carom_md_step *c) {
    return pairs_act(&c->forces.pairs) && c->particles.count > 0 &&
           !(dev->ranks && (step_has_own_passes(c) || step_needs_last_terms(c)));
}

static pass_kernel pairs_kernel(const carom_md_step *c, const step_pass *at, carom_step_end end) {
    const bool is_plain = step_form_of(c) == FORM_PLAIN && !at->is_last;
    pass_kernel (*const kernels[])(carom_step_end, bool, measure_set) = {
        carom_loads_kernel<ONE_LJ>,      carom_loads_kernel<LJ_BY_TYPE>, carom_loads_kernel<ANY_ALIKE>,
        carom_loads_kernel<ANY_BY_TYPE>, carom_loads_kernel<CHARGED_LJ>, carom_loads_kernel<CHARGED_ANY>};
    return kernels[gpu_pairs_of(&c->forces.pairs)](end, is_plain, measured_at(c, at->turn));
}

static void carom_launch_pairs(carom_device *dev, const carom_md_step *c, step_pass *at) {
    if (!pairs_come_last(dev, c)) carom_launch_by_level(dev, pairs_kernel(c, at, END_STORE), c, at);
}

/* A pass over all the particles, with no pairs. */
static void launch_ending(carom_device *dev, const carom_md_step *c, step_pass at, carom_step_end end) {
    carom_md_step whole = *c;
    whole.part = PART_WHOLE;
    at.rows = {};
    at.rows.count = c->particles.count;
    at.team_log2 = 0;
    at.first_block = 0;
    at.blocks = blocks_for((size_t)c->particles.count);
    at.only_stores = end == END_STORE;
    launch_early(dev, carom_loads_kernel<NO_PAIRS>(end, false, measured_at(c, at.turn)), (size_t)c->particles.count,
                 whole, at);
}

/* Without pairs to end the step, the move can add the last terms itself. */
static bool move_completes_loads(const carom_device *dev, const carom_md_step *c, int turn) {
    return turn != OBSERVING && !c->has_hooks && !step_needs_sums(c) && !pairs_come_last(dev, c);
}

void carom_md_step_forces_gpu(carom_device *dev, const carom_md_step *c, int turn) {
    step_pass at = {};
    at.turn = turn;
    at.is_first = at.only_stores = true;
    if (pairs_are_charged(&c->forces.pairs)) carom_launch_sites(dev, c, turn);
#define LAUNCH_PASS(name, member) \
    if (name##s_act(&c->forces.member)) carom_launch_##member(dev, c, &at);
    CAROM_FORCE_TERMS(LAUNCH_PASS, SKIP_TERM, SKIP_TERM)
    const carom_step_end end = step_end_of(c, turn == OBSERVING);
    at.is_last = step_needs_last_terms(c);
    at.only_stores = end == END_STORE;
    if (pairs_come_last(dev, c))
        carom_launch_by_level(dev, pairs_kernel(c, &at, end), c, &at);
    else if (c->part != PART_INNER && !move_completes_loads(dev, c, turn) &&
             (end != END_STORE || at.is_first || at.is_last))
        launch_ending(dev, c, at, end);
}

/* Queues the sums unless the forces' pass has made them, and returns the number of their blocks. */
static unsigned finish_sums(carom_device *dev, const carom_md_step *c, int turn) {
    step_pass at = {};
    at.turn = turn;
    if (c->has_hooks) launch_ending(dev, c, at, turn == OBSERVING ? END_OBSERVE : END_SUM);
    return !c->has_hooks && pairs_come_last(dev, c) ? blocks_of_levels(c) : blocks_for((size_t)c->particles.count);
}

void carom_md_step_move_gpu(carom_device *dev, const carom_md_step *c, int turn) {
    /* With more partial sums than the first, the state gets a kernel of its own; and with more than the second, so do
     * their totals. */
    enum { FEW_BLOCKS = 640, MANY_BLOCKS = 6000 };
    if (step_end_of(c, false) == END_MOVE && pairs_come_last(dev, c)) return;
    step_pass at = {};
    at.turn = turn;
    if (move_completes_loads(dev, c, turn)) {
        at.is_first = !pairs_act(&c->forces.pairs) && !step_has_own_passes(c);
        at.is_last = step_needs_last_terms(c);
    }
    const carom_step_form least = step_form_of(c), form = least == FORM_PLAIN && at.is_last ? FORM_GENERAL : least;
    if (step_needs_sums(c)) at.blocks = finish_sums(dev, c, turn);
    const bool updates_state =
        at.blocks > 0 && at.blocks <= FEW_BLOCKS && !dev->ranks && form != FORM_CONFINED && !step_has_bodies(c);
    if (at.blocks > (dev->ranks ? 0 : MANY_BLOCKS)) {
        const int count = c->barostat.has_piston ? STEP_SUMS : STEP_SUM_VIRIAL;
        at.first_block = (unsigned)count * at.blocks;
        carom_total_partials_among_ranks(dev, c->partials, at.blocks, count, c->partials + at.first_block);
        at.blocks = 1;
    }
    if (at.blocks > 0 && !updates_state) launch_blocks_early(dev, state_kernel, 1, STATE_THREADS, 0, *c, at);
    if (step_has_bodies(c)) carom_bodies_pass_gpu(dev, c, step_body_phases(c), turn);
    const pass_kernel kernels[][2] = {{move_kernel<FORM_PLAIN, false>, move_kernel<FORM_PLAIN, true>},
                                      {move_kernel<FORM_GENERAL, false>, move_kernel<FORM_GENERAL, true>},
                                      {move_kernel<FORM_CONFINED, false>, NULL}};
    launch_early(dev, kernels[form][updates_state], (size_t)c->particles.count, *c, at);
}

void carom_md_step_hand_over_gpu(carom_device *dev, const carom_md_step *c) {
    launch_early(dev, hand_over_kernel, 1, c->clock);
}

void carom_md_step_observe_gpu(carom_device *dev, const carom_md_step *c, double *sums) {
    carom_total_partials(dev, c->partials, finish_sums(dev, c, OBSERVING), ALL_SUMS, sums);
}
