/* Strang's splitting for wave functions: half a step of the potential, a whole one of the kinetic energy in Fourier
 * space, and the other half. In real time the potential leaves the density alone, so the halves of two steps are one
 * pass. */
#include "core/grid/denormals.h"
#include "grid/run.h"

/* Where a copy is, and what is still to be done to it. */
typedef struct {
    int copy;
    double time, pending;
} wave_state;

static carom_split_job job_for(const carom_grid_run *run, carom_split_part part, int from, int to, double h) {
    const carom_grid *grid = &run->state->model->grid;
    const uint32_t span = run->state->device->is_gpu ? GPU_SPLIT_SPAN : CPU_SPLIT_SPAN;
    carom_split_job job = {.grid = run->stepping.job,
                           .part = part,
                           .spans_a_row = ((uint32_t)grid->size[0] + span - 1) / span,
                           .runs_backward = true};
    job.spans = job.spans_a_row * (uint32_t)grid->size[1] * (uint32_t)grid->size[2];
    job.grid.from = job.grid.base = run->copies[from].data;
    job.grid.to = run->copies[to].data;
    job.grid.h = h;
    for (int axis = 0; axis < 3; axis++) {
        job.middle[axis] = grid->box.origin[axis] + grid->box.size[axis] / 2;
        job.wavenumbers[axis] = 2 * CAROM_PI / grid->box.size[axis];
    }
    for (int k = 0; k < run->pde->field_count; k++) {
        job.scales[k] = 1;
        job.dispersions[k] = run->system->waves[k].hbar / (2 * run->system->waves[k].mass);
        job.rotations[k] = run->system->waves[k].rotation;
    }
    return job;
}

static void launch(const carom_grid_run *run, const carom_split_job *job) {
    enum { WARP = 32, MIN_FOR_THREADS = 1 << 13 };
    carom_device *dev = run->state->device;
    if (dev->is_gpu) {
        carom_kernel_launch(dev, &run->stepping.kernel, (size_t)job->spans * WARP, job);
        return;
    }
#pragma omp parallel num_threads(dev->threads) if (job -> grid.cells >= MIN_FOR_THREADS)
    {
        const unsigned mode = denormals_flush();
#pragma omp for schedule(static) nowait
        for (int span = 0; span < (int)job->spans; span++) carom_kernel_call(&run->stepping.kernel, job, span);
        denormals_restore(mode);
    }
}

static void apply_potential(const carom_grid_run *run, int from, int densities, int to, double time, double h) {
    carom_split_job job = job_for(run, SPLIT_POTENTIAL, from, to, h);
    job.grid.base = run->copies[densities].data;
    job.grid.since = time;
    launch(run, &job);
}

static carom_status transform(carom_grid_run *run, int copy, carom_fft_axes axes, bool is_inverse, carom_error *err) {
    const size_t bytes = 2 * grid_cells(&run->state->model->grid) * pde_number_bytes(run->pde);
    for (size_t k = 0; k < (size_t)run->pde->field_count; k++)
        TRY(carom_fft_run(&run->fft, axes, is_inverse, (char *)run->copies[copy].data + k * bytes, err));
    return CAROM_OK;
}

/* It leaves the copy transformed. A transform there and back multiplies by the number of its points. */
static carom_status apply_in_fourier_space(carom_grid_run *run, carom_split_part part, int copy, carom_fft_axes axes,
                                           double h, carom_error *err) {
    carom_split_job job = job_for(run, part, copy, copy, h);
    job.first_axis = axes == FFT_BUT_X;
    job.end_axis = axes == FFT_ALONG_X ? 1 : run->state->model->box.dimensions;
    double points = 1;
    for (int axis = job.first_axis; axis < job.end_axis; axis++) points *= job.grid.size[axis];
    for (int k = 0; k < run->pde->field_count; k++)
        job.scales[k] = part == SPLIT_KINETIC ? 1 / points : 1 / sqrt(points);
    TRY(transform(run, copy, axes, false, err));
    launch(run, &job);
    return CAROM_OK;
}

static bool turns(const carom_grid_run *run) {
    bool holds = false;
    for (int k = 0; k < run->pde->field_count; k++) holds |= run->system->waves[k].rotation != 0;
    return holds;
}

static carom_status apply_kinetic(carom_grid_run *run, int copy, double h, carom_error *err) {
    for (int part = 0; part < (turns(run) ? 3 : 1); part++) {
        const carom_fft_axes axes = !turns(run) ? FFT_ALL_AXES : part == 1 ? FFT_BUT_X : FFT_ALONG_X;
        TRY(apply_in_fourier_space(run, SPLIT_KINETIC, copy, axes, axes == FFT_ALONG_X ? h / 2 : h, err));
        TRY(transform(run, copy, axes, true, err));
    }
    return CAROM_OK;
}

/* The same, after the potential. */
static void take_passes(carom_grid_run *run, wave_state from, int to, double h) {
    const int dimensions = run->state->model->box.dimensions;
    const bool takes_potential = kinetic_pass_takes_potential(run->system);
    if (!takes_potential) apply_potential(run, from.copy, from.copy, to, from.time, from.pending + h / 2);
    for (int k = 0; k < dimensions + turns(run); k++) {
        const int axis = k < dimensions ? k : 0;
        carom_split_job job = job_for(run, SPLIT_KINETIC, k == 0 && takes_potential ? from.copy : to, to,
                                      axis == 0 && turns(run) ? h / 2 : h);
        job.grid.since = from.time;
        job.potential_time = k == 0 ? from.pending + h / 2 : 0;
        carom_kinetic_pass_launch(&run->passes, run->system, axis, &job, run->state->device);
    }
}

/* A norm that is 0 or infinite leaves values that are no numbers, which the verdict has. */
static carom_status normalise(carom_grid_run *run, int copy, carom_error *err) {
    const double *sums;
    TRY(carom_grid_run_measure(run, &run->reviewing, copy, 0, &sums, err));
    carom_split_job job = job_for(run, SPLIT_POTENTIAL, copy, copy, 0);
    job.grid.since = clock_now(&run->clock);
    for (size_t k = 0; k < (size_t)run->pde->field_count; k++)
        job.scales[k] =
            sums[k * WAVE_SUMS] < HUGE_VAL ? sqrt(run->system->waves[k].norm / sums[k * WAVE_SUMS]) : HUGE_VAL;
    launch(run, &job);
    return CAROM_OK;
}

carom_status carom_split_normalise(carom_grid_run *run, carom_error *err) {
    carom_grid_verdict verdict;
    TRY(normalise(run, run->committed, err));
    TRY(carom_grid_run_judge(run, &verdict, err));
    if (!verdict.has_blown_up) return CAROM_OK;
    carom_error_set(err,
                    "a wave function is 0 everywhere, or its potential is not finite; give it an `initial` such as "
                    "exp(-x^2), and see that the potential divides by no 0");
    carom_place_prefix(run->system->node->place, err);
    return CAROM_RUN_FAILED;
}

/* In imaginary time both halves take the density at the start, so the state that the steps keep is the ground state to
 * second order. That needs another copy. */
static carom_status step(carom_grid_run *run, wave_state *state, int to, double h, carom_error *err) {
    const wave_state from = *state;
    *state = (wave_state){.copy = to, .time = from.time + h, .pending = run->system->is_imaginary ? 0 : h / 2};
    if (run->passes.suit) {
        take_passes(run, from, to, h);
    } else {
        apply_potential(run, from.copy, from.copy, to, from.time, from.pending + h / 2);
        TRY(apply_kinetic(run, to, h, err));
    }
    if (!run->system->is_imaginary) return CAROM_OK;
    apply_potential(run, to, from.copy, to, state->time, h / 2);
    return normalise(run, to, err);
}

static void complete(const carom_grid_run *run, wave_state state, int to) {
    if (state.pending > 0 || state.copy != to)
        apply_potential(run, state.copy, state.copy, to, state.time, state.pending);
}

static wave_state committed_state(const carom_grid_run *run) {
    return (wave_state){.copy = run->committed, .time = clock_now(&run->clock), .pending = run->clock.pending};
}

carom_status carom_split_step(carom_grid_run *run, double h, int *result, carom_error *err) {
    wave_state state = committed_state(run);
    *result = run->system->is_imaginary ? other_copy(state.copy, state.copy) : state.copy;
    TRY(step(run, &state, *result, h, err));
    run->clock.pending = state.pending;
    return CAROM_OK;
}

static carom_status show_in(carom_grid_run *run, int copy, carom_error *err) {
    wave_state state = committed_state(run);
    if (run->clock.ahead > 0) TRY(step(run, &state, copy, run->clock.ahead, err));
    complete(run, state, copy);
    return CAROM_OK;
}

carom_status carom_split_show(carom_grid_run *run, carom_error *err) {
    if (run->clock.ahead == 0 && run->clock.pending == 0) return CAROM_OK;
    run->shown = other_copy(run->committed, run->committed);
    return show_in(run, run->shown, err);
}

/* Between one step and two of half its length, relative to the norm. */
static carom_status find_error(carom_grid_run *run, double h, const double *norms, double *error, carom_error *err) {
    const int first = other_copy(run->committed, run->committed), second = other_copy(run->committed, first);
    wave_state halves = committed_state(run), whole = halves;
    TRY(step(run, &halves, first, h / 2, err));
    TRY(step(run, &halves, second, h / 2, err));
    TRY(step(run, &whole, first, h, err));
    complete(run, halves, second);
    complete(run, whole, first);
    carom_split_job job = job_for(run, SPLIT_DIFFERENCE, first, first, 0);
    job.grid.base = run->copies[second].data;
    launch(run, &job);
    const double *sums;
    carom_grid_verdict verdict;
    TRY(carom_grid_run_measure(run, &run->reviewing, first, 0, &sums, err));
    TRY(carom_grid_run_judge(run, &verdict, err));
    *error = verdict.has_blown_up ? HUGE_VAL : 0;
    for (size_t k = 0; k < (size_t)run->pde->field_count; k++)
        if (norms[k] > 0) *error = fmax(*error, sqrt(sums[k * WAVE_SUMS] / norms[k]) / run->system->tolerance);
    return CAROM_OK;
}

/* In real time the finest wave must turn by less than half a period in a step, or it resonates with the splitting
 * (Weideman and Herbst, SIAM J. Numer. Anal. 23, 485, 1986). */
carom_status carom_split_review(carom_grid_run *run, carom_error *err) {
    enum { MOST_TRIES = 40 };
    const carom_grid *grid = &run->state->model->grid;
    carom_step_clock *c = &run->clock;
    const double *sums;
    double norms[MAX_WAVE_FUNCTIONS] = {0}, resonant = HUGE_VAL, error = HUGE_VAL;
    TRY(carom_grid_run_measure(run, &run->reviewing, run->committed, 0, &sums, err));
    for (size_t k = 0; k < (size_t)run->pde->field_count; k++) {
        const carom_wave_function *wave = &run->system->waves[k];
        norms[k] = sums[k * WAVE_SUMS];
        resonant = fmin(resonant, 2 * wave->mass / wave->hbar * grid->spacing * grid->spacing /
                                      (CAROM_PI * grid->box.dimensions));
    }
    /* The length that was last tried is the next one's guess. */
    double h = fmin(c->longest, c->h > 0 ? c->h : resonant);
    for (int k = 0; k < MOST_TRIES && error > 1; k++) {
        TRY(find_error(run, h, norms, &error, err));
        h *= error > 1 ? fmax(0.1, 0.85 / cbrt(error)) : error < 0.4 ? fmin(2, 0.9 / cbrt(error)) : 1 + 1e-9;
    }
    c->longest = error > 1 ? 0 : fmin(fmin(h, c->longest), run->system->is_imaginary ? HUGE_VAL : resonant);
    return CAROM_OK;
}

carom_status carom_split_energies(carom_grid_run *run, double energies[MAX_WAVE_FUNCTIONS][2], carom_error *err) {
    const int spare = other_copy(run->committed, run->system->dt > 0 ? run->committed : run->shown);
    const bool is_by_parts = run->state->model->box.dimensions > 1;
    for (int part = 0; part <= is_by_parts; part++) {
        const double *sums;
        if (spare == run->shown)
            TRY(show_in(run, spare, err));
        else
            carom_array_copy(&run->copies[spare], &run->copies[run->shown]);
        TRY(apply_in_fourier_space(run, SPLIT_ENERGIES, spare, part == 0 ? FFT_ALONG_X : FFT_BUT_X, 0, err));
        TRY(carom_grid_run_measure(run, &run->reviewing, spare, 0, &sums, err));
        for (int k = 0; k < 2 * run->pde->field_count; k++)
            energies[k / 2][k % 2] += sums[k / 2 * WAVE_SUMS + 1 + k % 2];
    }
    return spare == run->shown ? show_in(run, spare, err) : CAROM_OK;
}
