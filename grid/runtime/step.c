/* A pass over the grid: each tile is loaded once, and takes several stages or steps (overlapped tiling). */
#include "core/hash.h"
#include "grid/runtime/rounding.h"
#include "grid/runtime/tile.h"

/* A checked step also estimates its error, by a method of a lower or higher order that shares its stages. */
#if defined(METHOD_RK3)
enum { STAGES = 3 };
#elif defined(METHOD_RK4)
enum { STAGES = 4 };
#elif defined(METHOD_EULER)
enum { STAGES = 1 + IS_CHECKED };
#else
enum { STAGES = 1 };
#endif

typedef struct {
    own_cells cells;
    number base[SLOTS][OWN]; /* at the start of the step; after its last stage, the error */
#ifdef METHOD_RK4
    number sums[SLOTS][OWN];
#endif
} own_stages;

/* As a share of the step. */
CAROM_INLINE double time_of_stage(MAY_BE_UNUSED int stage) {
#if defined(METHOD_RK3)
    return stage == 2 ? 0.5 : stage;
#elif defined(METHOD_RK4)
    return stage == 0 ? 0 : stage < 3 ? 0.5 : 1;
#elif defined(METHOD_VERLET)
    return 0.5;
#else
    return stage;
#endif
}

/* Each stage of a Runge-Kutta method is written as a change from the start of the step, so that totals get no bias from
 * weights that do not add up to 1. */
CAROM_INLINE void take_stage(own_stages *s, owned own, int slot, MAY_BE_UNUSED int stage, MAY_BE_UNUSED scalar h,
                             MAY_BE_UNUSED rounding r, number f) {
    number *now = &s->cells.now[slot][own.index];
    MAY_BE_UNUSED const number base = STAGES == 1 || stage == 0 ? *now : s->base[slot][own.index];
    MAY_BE_UNUSED number error = N(0);
#if defined(METHOD_NEXT)
    *now = f;
#elif defined(METHOD_VERLET)
    s->cells.now[2 * slot + 1][own.index] = add_product(r, s->cells.now[2 * slot + 1][own.index], h, f);
#elif defined(METHOD_EULER)
    if (stage == 0) *now = add_product(r, base, h, f);
    if (stage == 1) error = (h * f - (*now - base)) * (scalar)0.5;
#elif defined(METHOD_RK3)
    /* Shu and Osher's, which has Heun's within it. */
    const number before = *now - base;
    const number change = number_fma(spread(h), f, before) * (stage == 0   ? 1
                                                              : stage == 1 ? (scalar)0.25
                                                                           : (scalar)(2.0 / 3));
    *now = add_change(r, base, change);
    error = change - 2 * before;
#elif defined(METHOD_RK4)
    /* The input of its last stage is a step of second order. */
    number *sum = &s->sums[slot][own.index];
    const number before = *now;
    *now = stage < 3 ? number_fma(spread(stage < 2 ? h / 2 : h), f, base) : add_product(r, base, h / 6, *sum + f);
    *sum = stage == 0 ? f : number_fma(N(2), f, *sum);
    error = *now - before;
#endif
    /* A cell that stays as it is has no error, or skipping its tile would change the next step. */
    if (STAGES > 1)
        s->base[slot][own.index] = IS_CHECKED && stage == STAGES - 1 ? pick(*now == base, N(0), error) : base;
}

/* Verlet's method takes the accelerations at the middle of the step. */
CAROM_INLINE void drift(MAY_BE_UNUSED own_cells *cells, MAY_BE_UNUSED owned own, MAY_BE_UNUSED scalar h,
                        MAY_BE_UNUSED rounding r) {
#ifdef METHOD_VERLET
    UNROLLED
    for (int slot = 0; slot < SLOTS; slot += 2)
        cells->now[slot][own.index] =
            add_product(r, cells->now[slot][own.index], h / 2, cells->now[slot + 1][own.index]);
#endif
}

CAROM_INLINE void take_stage_in_tile(tile *t, own_stages *s, int stage, bool is_stochastic) {
    const scalar h = (scalar)t->job->h;
    const uint64_t key = hash_mix(t->job->rounding_key + 4 * (uint64_t)t->step + (uint64_t)stage);
    const rounding first = {is_stochastic, (uint32_t)key}, second = {is_stochastic, (uint32_t)(key >> 32)};
    EACH_OWN(t, own) drift(&s->cells, own, h, first);
    fill_all_planes(t, &s->cells);
    EACH_OWN(t, own) {
        number results[MOST_OUT];
        evaluate(t, &s->cells, own, DEPTH, RESULTS, results);
        UNROLLED
        for (int k = 0; k < RESULTS; k++) take_stage(s, own, k, stage, h, second, results[k]);
        drift(&s->cells, own, h, second);
    }
    SYNCHRONISE();
}

CAROM_INLINE bool differs_from(const tile *t, const own_cells *cells, owned own, int slot, number before) {
    return any_lane(is_in_core(t, own) & (bits_of_number(before) != bits_of_number(cells->now[slot][own.index])));
}

/* `sample` is the first slot of the middle one of a thread's cells, as it was loaded. On a GPU that mostly settles it,
 * and nothing is read again. */
CAROM_INLINE bool has_changed(const tile *t, const own_cells *cells, MAY_BE_UNUSED number sample) {
    bool differs = false;
#ifdef __CUDACC__
    EACH_OWN(t, own) differs |= own.index == OWN / 2 && differs_from(t, cells, own, 0, sample);
    if (HOLDS_IN_TILE(differs)) return true;
#endif
    EACH_OWN(t, own) {
        if (differs || !any_lane(is_in_core(t, own))) continue;
        number before[SLOTS];
        load_cells(t, own, t->job->from, before);
        UNROLLED
        for (int slot = 0; slot < SLOTS; slot++) differs |= differs_from(t, cells, own, slot, before[slot]);
    }
    return HOLDS_IN_TILE(differs);
}

/* A tile is at least two halos wide. So if the first step of a pass changes neither it nor its neighbours, it stays as
 * it is in this pass and the next, and both copies of the state hold it. Other ranks may change at any time. */
CAROM_INLINE void wake_neighbours(const tile *t, const own_cells *cells, number sample) {
    const carom_grid_job *job = t->job;
    const int layer = t->index[LAST_AXIS];
    const bool is_outermost = job->has_neighbours && (layer == 0 || layer == job->tiles[LAST_AXIS] - 1);
    if (!is_outermost && !has_changed(t, cells, sample)) return;
    EACH_SHARED(k, DIMENSIONS == 3 ? 27 : DIMENSIONS == 2 ? 9 : 3) {
        int index = 0;
        UNROLLED
        for (int axis = LAST_AXIS; axis >= 0; axis--) {
            const int step = (axis == 0 ? k : axis == 1 ? k / 3 : k / 9) % 3 - 1;
            index = index * job->tiles[axis] + wrapped_fully(t->index[axis] + step, job->tiles[axis]);
        }
        job->waking[index] = job->stamp + 1;
    }
}

CAROM_INLINE void judge(const tile *t, const own_stages *s, bool ends_step) {
    number errors[SLOTS];
    truth is_wild = spread_truth(false);
    UNROLLED
    for (int slot = 0; slot < SLOTS; slot++) errors[slot] = N(0);
    EACH_OWN(t, own) {
        const truth counts = is_in_core(t, own);
        UNROLLED
        for (int slot = 0; slot < SLOTS; slot++) {
            is_wild |= counts & is_not(magnitude(s->cells.now[slot][own.index]) <=
                                       (scalar)largest_grid_value(sizeof(scalar) == sizeof(double)));
            if (IS_CHECKED)
                errors[slot] = greatest(errors[slot], pick(counts, magnitude(s->base[slot][own.index]), N(0)));
        }
    }
    if (any_lane(is_wild)) atomic_raise(&t->job->verdict->has_blown_up, 1);
    UNROLLED
    for (int slot = 0; slot < SLOTS; slot++)
        for (int lane = 0; lane < LANES && IS_CHECKED && ends_step; lane++) {
            const float share = (float)(LANE(errors[slot], lane) * (scalar)t->job->per_error[slot]);
            int bits;
            memcpy(&bits, &share, sizeof bits);
#ifdef __CUDACC__
            for (int offset = GROUP / 2; offset > 0; offset /= 2)
                bits = max(bits, __shfl_xor_sync(WHOLE_WARP, bits, offset));
            if (threadIdx.x % GROUP != 0) continue;
#endif
            atomic_raise(&t->job->verdict->errors[slot], bits);
        }
}

CAROM_INLINE void pass_tile(tile *t, own_stages *s, bool is_stochastic) {
    const carom_grid_job *job = t->job;
    t->spoilt = HALO - DEPTH * job->stages;
    load_tile(t, job->from, s->cells.now);
    load_kinds(t, &s->cells);
    if (!IS_FUSED) load_tile(t, job->base, s->base);
#ifdef METHOD_RK4
    if (!IS_FUSED) load_tile(t, job->sums, s->sums);
#endif
    const number sample = s->cells.now[0][OWN / 2];
    for (int k = 0; k < (IS_FUSED ? job->stages / STAGES : 1); k++) {
        t->step = job->step + k;
        for (int stage = IS_FUSED ? 0 : job->first_stage, end = IS_FUSED ? STAGES : stage + 1; stage < end; stage++) {
            set_time(t, (double)(job->taken + k) + time_of_stage(stage));
            take_stage_in_tile(t, s, stage, is_stochastic);
        }
        if (SKIPS && k == 0) wake_neighbours(t, &s->cells, sample);
    }
    store_core(t, s->cells.now, job->to);
#ifdef METHOD_RK4
    if (!IS_FUSED) store_core(t, s->sums, job->sums);
#endif
    judge(t, s, IS_FUSED || job->first_stage == STAGES - 1);
}

KERNEL(carom_grid_job, job, thread) {
    OWN_MEMORY(own_stages, stages, job);
    tile t = tile_of_block(job);
    for (int index = BLOCK_OF(thread); index < count_tiles(job); index += job->blocks) {
        if (SKIPS && !job->wakes_all && job->woken[index] != job->stamp) continue;
        move_to_tile(&t, index);
        /* A GPU gains from a copy of the code for each way to round. */
#if defined(__CUDACC__) && !defined(LANES_OF_DOUBLE) && !defined(METHOD_NEXT)
        if (job->rounds_stochastically)
            pass_tile(&t, stages, true);
        else
            pass_tile(&t, stages, false);
#else
        pass_tile(&t, stages, job->rounds_stochastically);
#endif
    }
}
