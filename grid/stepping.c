/* Taking steps: of the scene's length, or of one that is found as the fields change. */
#include "core/hash.h"
#include "grid/run.h"

/* In steps. */
enum { REVIEW_PERIOD = 32, CHECK_PERIOD = 1024 };

/* From the committed copy. Returns the one that has the result. */
static int take_pass(carom_grid_run *run, int steps, double since, double h, int64_t taken) {
    carom_grid_job *job = &run->stepping.job;
    const int stages = pde_stages(run->system);
    const bool is_fused = run->stepping.tiling.steps > 0;
    uint32_t *stamps = run->stamps.data;
    job->since = since;
    job->h = h;
    job->taken = taken;
    job->step = run->state->start.step + taken;
    job->base = run->copies[run->committed].data;
    job->stages = is_fused ? steps * stages : 1;
    job->rounds_stochastically = run->clock.is_creeping;
    memcpy(&job->rounding_key, &since, sizeof since);
    job->rounding_key = hash_mix(job->rounding_key);
    job->wakes_all = run->stamped_h != h || run->clock.is_creeping;
    job->stamp = ++run->stamp;
    job->woken = stamps + job->stamp % 2 * job_tiles(job);
    job->waking = stamps + (job->stamp + 1) % 2 * job_tiles(job);
    for (int slot = 0; slot < run->pde->slots; slot++)
        job->per_error[slot] = 1 / fmax(run->clock.scales[slot], run->pde->is_double ? 1e-300 : 1e-37);
    int copy = run->committed;
    for (job->first_stage = 0; job->first_stage < (is_fused ? 1 : stages); job->first_stage++) {
        job->from = run->copies[copy].data;
        copy = is_fused && !job->wakes_all ? run->earlier : other_copy(run->committed, copy);
        job->to = run->copies[copy].data;
        carom_grid_kernel_launch(&run->stepping, run->state->device);
        carom_grid_run_refresh(run, copy);
    }
    run->stamped_h = 0;
    return copy;
}

static void count_steps(carom_grid_run *run, int copy, int64_t steps) {
    double *counts = present_record(run->state)->counts;
    counts[COUNT_STEPS] += (double)steps;
    counts[COUNT_CELL_UPDATES] += (double)steps * (double)run->links.open_cells;
    run->earlier = run->committed;
    run->committed = run->shown = copy;
    run->stamped_h = run->clock.is_creeping ? 0 : run->clock.h;
    run->clock.taken += steps;
    run->clock.until_review -= steps;
    run->clock.is_reviewed = false;
}

static carom_status fail_at(const carom_grid_run *run, const char *key, carom_error *err) {
    const carom_node *node = carom_node_get(run->system->node, key);
    carom_place_prefix(node ? node->place : run->system->node->place, err);
    return CAROM_RUN_FAILED;
}

static carom_status refuse_blow_up(const carom_grid_run *run, carom_error *err) {
    const bool has_dt = carom_node_get(run->system->node, "dt") && !run->pde->is_quantum;
    carom_error_set(
        err,
        "by time %g a field has grown without bound, or is not a number; %ssee that the equations have a solution "
        "so far, and that no formula divides by 0 or takes the root or the logarithm of a negative number",
        run->state->start.time + clock_now(&run->clock),
        has_dt ? "`dt` may be unstable, so remove it to let Carom find the step, or halve it; or " : "");
    return fail_at(run, "dt", err);
}

/* Of the clock's length, with no estimate of their errors. */
static carom_status take_steps(carom_grid_run *run, int64_t steps, carom_error *err) {
    const carom_step_clock *c = &run->clock;
    const int most = run->stepping.tiling.steps > 1 ? run->stepping.tiling.steps : 1;
    while (steps > 0) {
        const int count = steps < most ? (int)steps : most;
        int copy;
        if (run->pde->is_quantum)
            TRY(carom_split_step(run, c->h, &copy, err));
        else
            copy = take_pass(run, count, c->since, c->h, c->taken);
        count_steps(run, copy, count);
        steps -= count;
    }
    carom_grid_verdict verdict;
    TRY(carom_grid_run_judge(run, &verdict, err));
    return verdict.has_blown_up ? refuse_blow_up(run, err) : CAROM_OK;
}

/* Rounding to the nearest may lose half a bit in each step, which must be little beside the field's largest change. */
static bool creeps(const carom_grid_run *run, const double *review, double h) {
    enum { LEAST_ROUNDINGS = 512 };
    const double *sizes = review + run->system->stiffness_results;
    bool holds = false;
    for (int slot = 0; slot < run->pde->slots && !run->pde->is_double; slot++, sizes += 2)
        holds |= h * sizes[1] < LEAST_ROUNDINGS * (double)FLT_EPSILON * sizes[0];
    return holds;
}

carom_status carom_grid_run_check_step(void *self, carom_error *err) {
    carom_grid_run *run = self;
    const carom_pde_system *s = run->system;
    if (!s || s->dt == 0 || s->method > BY_VERLET || stage_is_empty(present_stage(run->state))) return CAROM_OK;
    const double *review;
    TRY(carom_grid_run_measure(run, &run->reviewing, run->committed, clock_now(&run->clock), &review, err));
    run->clock.is_creeping = creeps(run, review, s->dt);
    const double stable = carom_stiffness_refuses(s, review);
    if (stable == 0) return CAROM_OK;
    carom_error_set(
        err,
        "a `dt` of %g is unstable for these equations and cells, at time %g; remove it to let Carom find the "
        "step, or give %.3g or less",
        s->dt, run->state->start.time + clock_now(&run->clock), stable);
    return fail_at(run, "dt", err);
}

static carom_status advance_by_steps(carom_grid_run *run, carom_progress *progress, carom_error *err) {
    carom_step_clock *c = &run->clock;
    while (c->taken < (int64_t)progress->target) {
        if (c->until_review <= 0) {
            TRY(carom_grid_run_check_step(run, err));
            c->until_review = CHECK_PERIOD;
        }
        const carom_status status =
            take_steps(run, (int64_t)fmin((double)c->until_review, progress->target - (double)c->taken), err);
        progress->reached = (double)c->taken;
        TRY(status);
    }
    return CAROM_OK;
}

static void set_step(carom_step_clock *c, double h) {
    if (h == c->h) return;
    c->since = clock_now(c);
    c->taken = 0;
    c->h = h;
}

/* To one of eight lengths in each octave, so that the step seldom changes. */
static double rounded_down(double h) { return exp2(floor(8 * log2(h)) / 8); }

/* An error is measured against the span of its field, unless that is lost beside the field's size. */
static carom_status find_scales(carom_grid_run *run, const double *extremes, carom_error *err) {
    const double rounding = 8 * (run->pde->is_double ? DBL_EPSILON : (double)FLT_EPSILON);
    for (int slot = 0; slot < run->pde->slots; slot++, extremes += 2) {
        const double size = fmax(extremes[0], extremes[1]), span = extremes[0] + extremes[1];
        run->clock.scales[slot] = fmax(run->system->tolerance * fmax(span, size / 20), rounding * size);
        /* Ever shorter steps would only bring it nearer to that. */
        if (size > 0.9 * largest_grid_value(run->pde->is_double)) return refuse_blow_up(run, err);
    }
    return CAROM_OK;
}

static carom_status review(carom_grid_run *run, carom_error *err) {
    const carom_pde_system *s = run->system;
    const double duration = present_stage(run->state)->duration;
    carom_step_clock *c = &run->clock;
    /* A pulse in time could fall between the stages of a long step. */
    c->longest = duration / (!s->is_timed ? 1 : pde_is_checked(s) ? 100 : 1000);
    c->until_review = REVIEW_PERIOD;
    c->is_reviewed = true;
    if (s->pde->is_quantum) {
        TRY(carom_split_review(run, err));
    } else {
        const double *values;
        TRY(carom_grid_run_measure(run, &run->reviewing, run->committed, clock_now(c), &values, err));
        c->longest = fmin(c->longest, carom_stiffness_longest_step(s, values));
        if (pde_is_checked(s)) TRY(find_scales(run, values + s->coupling_count, err));
        c->is_creeping = creeps(run, values, pde_is_checked(s) && c->h > 0 ? fmin(c->h, c->longest) : c->longest);
        if (!pde_is_checked(s) && !s->stiffness_varies) c->until_review = CHECK_PERIOD;
    }
    c->longest = rounded_down(c->longest);
    set_step(c, !pde_is_checked(s) ? c->longest : c->h > 0 ? fmin(c->h, c->longest) : 1e-4 * c->longest);
    return c->h > 1e-14 * clock_now(c) ? CAROM_OK : refuse_blow_up(run, err);
}

/* Over what is allowed. A field that is 0 everywhere has no scale yet, and leaves that by a very short step. */
static carom_status try_step(carom_grid_run *run, int *copy, double *error, carom_error *err) {
    const carom_step_clock *c = &run->clock;
    *copy = take_pass(run, 1, c->since, c->h, c->taken);
    carom_grid_verdict verdict;
    TRY(carom_grid_run_judge(run, &verdict, err));
    *error = verdict.has_blown_up ? HUGE_VAL : 0;
    for (int slot = 0; slot < run->pde->slots; slot++) {
        float share;
        memcpy(&share, &verdict.errors[slot], sizeof share);
        if (c->scales[slot] > 0 || !c->is_reviewed ||
            c->h > fmax(run->system->tolerance * c->longest, 1e-12 * clock_now(c)))
            *error = fmax(*error, (double)share);
    }
    return CAROM_OK;
}

/* Takes a step if it is accurate, and does not pass the target. */
static carom_status take_checked_step(carom_grid_run *run, double target, bool *passes, carom_error *err) {
    const double order = run->system->method == BY_EULER ? 2 : 3;
    carom_step_clock *c = &run->clock;
    double error;
    int copy;
    TRY(try_step(run, &copy, &error, err));
    const double factor = fmax(0.1, fmin(4, 0.85 * pow(error, -1 / order)));
    if (error > 1 && !c->is_reviewed) return review(run, err);
    if (error > 1) {
        present_record(run->state)->counts[COUNT_REJECTED]++;
        /* The equations may have no meaning after the stage. */
        set_step(c, fmin(c->h * factor, present_stage(run->state)->duration - clock_now(c)));
        return c->h > 1e-14 * clock_now(c) && c->h > 1e-30 * c->longest ? CAROM_OK : refuse_blow_up(run, err);
    }
    *passes = c->since + (double)(c->taken + 1) * c->h > target;
    if (*passes) return CAROM_OK;
    count_steps(run, copy, 1);
    if (factor > 1.2 || factor < 0.95) set_step(c, fmin(c->h * factor, c->longest));
    return CAROM_OK;
}

static carom_status take_found_steps(carom_grid_run *run, double target, bool *passes, carom_error *err) {
    carom_step_clock *c = &run->clock;
    /* About a tenth of a second, so that a run can be interrupted. */
    const double most =
        24 * ceil((run->state->device->is_gpu ? 1e9 : 4e6) / (double)grid_cells(&run->state->model->grid));
    int64_t steps =
        (int64_t)fmin(fmin(most, (double)c->until_review), floor((target - c->since) / c->h) - (double)c->taken);
    if (c->since + (double)(c->taken + steps) * c->h > target) steps--;
    *passes = steps <= 0;
    return *passes ? CAROM_OK : take_steps(run, steps, err);
}

carom_status carom_grid_run_show(carom_grid_run *run, carom_error *err) {
    const carom_step_clock *c = &run->clock;
    run->shown = run->committed;
    if (run->pde->is_quantum)
        TRY(carom_split_show(run, err));
    else if (c->ahead > 0)
        run->shown = take_pass(run, 1, clock_now(c), c->ahead, 0);
    if (run->shown == run->committed) return CAROM_OK;
    carom_grid_verdict verdict;
    TRY(carom_grid_run_judge(run, &verdict, err));
    return verdict.has_blown_up ? refuse_blow_up(run, err) : CAROM_OK;
}

static carom_status advance_in_time(carom_grid_run *run, carom_progress *progress, carom_error *err) {
    carom_step_clock *c = &run->clock;
    const double all_but = progress->target * (1 - 1e-13);
    for (bool passes = false; !passes && clock_now(c) < all_but;) {
        if (c->until_review <= 0) TRY(review(run, err));
        TRY((pde_is_checked(run->system) ? take_checked_step : take_found_steps)(run, progress->target, &passes, err));
        bool is_late = carom_host_seconds() > progress->deadline && clock_now(c) > progress->reached;
        if (progress->deadline < HUGE_VAL) TRY(carom_allreduce_any(run->state->device->ranks, &is_late, err));
        if (!is_late) continue;
        progress->reached = clock_now(c);
        c->ahead = 0;
        return CAROM_OK;
    }
    progress->reached = progress->target;
    c->ahead = clock_now(c) < all_but ? progress->target - clock_now(c) : 0;
    return CAROM_OK;
}

carom_status carom_grid_run_advance(void *self, carom_progress *progress, carom_error *err) {
    carom_grid_run *run = self;
    TRY((run->system->dt > 0 ? advance_by_steps : advance_in_time)(run, progress, err));
    return carom_grid_run_show(run, err);
}
