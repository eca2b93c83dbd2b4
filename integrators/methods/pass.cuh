/* integrators/methods/pass.cuh: what the GPU's passes over the particles share, and the kernel that completes the
 * loads. It takes long to compile, so its kinds are shared out among files. */
#pragma once

#include "core/device/reduce.cuh"
#include "core/particles/step_turns.cuh"
#include "forces/pair/pair_sum_gpu.cuh"
#include "integrators/methods/sums.h"

typedef struct {
    carom_rows rows; /* of its level; or for all particles, only their count */
    int turn, team_log2;
    bool is_first; /* it sets the loads, where a later pass adds to them */
    bool is_last;  /* it adds the terms that have no pass of their own */
    bool only_stores;
    unsigned first_block, blocks; /* among the partial sums of all levels */
} step_pass;

typedef void (*pass_kernel)(carom_md_step, step_pass);

/* Waits for the last kernel, and says whether the block has work. */
CAROM_INLINE bool begin_pass(const carom_md_step &c, const step_pass &at, bool hands_on, int64_t *step) {
    await_last_kernel();
    if (!(hands_on ? take_turn(c.clock, at.turn, step) : is_due_at_turn(c.clock, at.turn, step))) return false;
    const int particles = BLOCK >> at.team_log2;
    return !step_skips(&c, at.rows.first + (int)blockIdx.x * particles, particles);
}

template <carom_step_form FORM, bool MEASURES>
CAROM_INLINE void complete_load(const carom_md_step &c, const step_pass &at, const carom_force_args *now, int i,
                                carom_force_sum *net) {
    if (!at.is_first) {
        const carom_force_sum earlier = step_recall(&c, i, MEASURES, FORM != FORM_PLAIN);
        force_sum_add(net, &earlier);
    }
    if (FORM != FORM_PLAIN && at.is_last) step_add_last_terms(&c, now, i, MEASURES, net);
}

/* One thread's part in a pass. END_SUM and END_OBSERVE also serve one that only stores. */
template <gpu_pairs PAIRS, carom_step_end END, carom_step_form FORM, measure_set MEASURED>
CAROM_INLINE void end_loads(const carom_md_step &c, const step_pass &at, int64_t step, int thread) {
    constexpr bool MEASURES = MEASURED != FORCE_ALONE;
    const carom_force_args now =
        END == END_MOVE ? step_unstretched_args(&c, FORM, step) : step_force_args(&c, FORM, step);
    const team t = team_of_thread(&at.rows, at.team_log2, thread);
    carom_force_sum net =
        pair_sum_gpu<PAIRS, MEASURED, END != END_MOVE, FORM != FORM_PLAIN>(&c.forces.pairs, &at.rows, &now, t);
    double sums[END == END_OBSERVE ? (int)ALL_SUMS : MEASURES ? (int)STEP_SUMS : (int)STEP_SUM_VIRIAL] = {};
    if (t.leads) {
        complete_load<FORM, MEASURES>(c, at, &now, t.i, &net);
        if (END == END_MOVE)
            step_move(&c, FORM, NULL, step, t.i, step_start_of(&now.particles, t.i), &net);
        else if (END == END_SUM || at.only_stores)
            step_store(&c, t.i, &net, MEASURES && at.only_stores && c.measures, FORM != FORM_PLAIN && at.is_first);
        if constexpr (END == END_SUM)
            if (!at.only_stores) step_sum(&c, FORM, &now, t.i, &net, MEASURES, sums);
        if constexpr (END == END_OBSERVE)
            if (!at.only_stores) step_observe(&c, &now, t.i, &net, sums);
    }
    if (END != END_MOVE && !at.only_stores) store_partials(sums, c.partials + at.first_block, at.blocks);
}

template <gpu_pairs PAIRS, carom_step_end END, carom_step_form FORM, measure_set MEASURED>
static __global__ void __launch_bounds__(BLOCK,
                                         PAIRS == ANY_BY_TYPE || PAIRS == CHARGED_ANY || END == END_OBSERVE ? 6 : 8)
    loads_kernel(const __grid_constant__ carom_md_step c, const __grid_constant__ step_pass at) {
    int64_t step;
    if (begin_pass(c, at, END == END_MOVE, &step)) end_loads<PAIRS, END, FORM, MEASURED>(c, at, step, thread_index());
}

/* Not for END_MOVE without pairs, which has a kernel of its own. */
template <gpu_pairs PAIRS> pass_kernel carom_loads_kernel(carom_step_end end, bool is_plain, measure_set measured) {
    if (measured == ALL_MEASURES) return loads_kernel<PAIRS, END_OBSERVE, FORM_GENERAL, ALL_MEASURES>;
    if (measured == WITH_PRESSURE) return loads_kernel<PAIRS, END_SUM, FORM_GENERAL, WITH_PRESSURE>;
    if constexpr (PAIRS < CHARGED_LJ)
        if (is_plain)
            return end == END_MOVE ? loads_kernel<PAIRS, END_MOVE, FORM_PLAIN, FORCE_ALONE>
                                   : loads_kernel<PAIRS, END_SUM, FORM_PLAIN, FORCE_ALONE>;
    if constexpr (PAIRS != NO_PAIRS)
        if (end == END_MOVE) return loads_kernel<PAIRS, END_MOVE, FORM_GENERAL, FORCE_ALONE>;
    return loads_kernel<PAIRS, END_SUM, FORM_GENERAL, FORCE_ALONE>;
}

#define LOADS_KERNELS(PAIRS) template pass_kernel carom_loads_kernel<PAIRS>(carom_step_end, bool, measure_set)
extern LOADS_KERNELS(ONE_LJ);
extern LOADS_KERNELS(LJ_BY_TYPE);
extern LOADS_KERNELS(ANY_ALIKE);
extern LOADS_KERNELS(ANY_BY_TYPE);
extern LOADS_KERNELS(CHARGED_LJ);
extern LOADS_KERNELS(CHARGED_ANY);

/* The passes before the last: see CAROM_FORCE_TERMS. Each clears `is_first`. */
void carom_launch_contacts(carom_device *dev, const carom_md_step *c, step_pass *at);
void carom_launch_at_walls(carom_device *dev, const carom_md_step *c, step_pass *at);
void carom_launch_formulas(carom_device *dev, const carom_md_step *c, step_pass *at);
#define DECLARE_PASS(member) void carom_launch_##member(carom_device *dev, const carom_md_step *c, step_pass *at);
CAROM_PLAIN_PASSES(DECLARE_PASS)
/* Of forces/pair/coulomb.h, for the ghosts too. */
void carom_launch_sites(carom_device *dev, const carom_md_step *c, int turn);
/* With a team for each particle. */
void carom_launch_by_level(carom_device *dev, pass_kernel kernel, const carom_md_step *c, step_pass *at);

static inline measure_set measured_at(const carom_md_step *c, int turn) {
    return turn == OBSERVING ? ALL_MEASURES : c->barostat.has_piston ? WITH_PRESSURE : FORCE_ALONE;
}
