/* Everything here is measured from the start of the stage: in steps, or in time if the stage has no steps. */
#include "simulation/advance.h"

#include "state/particles.h"

static carom_status test_until(carom_state *state, bool *holds, carom_error *err) {
    const carom_stage *stage = present_stage(state);
    if (!stage->until.node) {
        double distance;
        TRY(stage->engine->distance_to_steady(state->running->memory, &distance, err));
        *holds |= distance < stage->steady;
        return CAROM_OK;
    }
    const int count = state->model->columns.count;
    TRY(carom_state_measure(state, state->model->output_count, true, err));
    state->row[count] = state->now.time;
    state->row[count + 1] = present_record(state)->time;
    const double result = carom_formula_evaluate(&stage->until, state->row);
    *holds = result != 0;
    if (!isnan(result)) return CAROM_OK;
    carom_error_set(err, "'until' is not a number at time %g; write a comparison, such as \"temperature < 0.5\"",
                    state->now.time);
    carom_place_prefix(stage->until.node->place, err);
    return CAROM_RUN_FAILED;
}

static double next_due(const carom_state *state, int output, double from) {
    return carom_schedule_next(present_stage(state)->schedules[output], present_stage(state), state->start, from);
}

/* A stage without steps stops at each of its parts, tested or not, as those are its positions. */
static double next_test(const carom_state *state, double from) {
    const carom_stage *stage = present_stage(state);
    const carom_schedule tests = {.kind =
                                      stage_may_end_early(stage) || !stage->has_steps ? EVERY_OF_STAGE : AT_ENDS_ONLY,
                                  .every = stage->test_period};
    return carom_schedule_next(tests, stage, state->start, from);
}

/* The time at which whoever watches next wants the run to stop. Stopping changes nothing in it. */
static double next_halt(const carom_simulation *sim, double from) {
    const carom_state *state = &sim->state;
    const carom_stage *stage = present_stage(state);
    const double pause = sim->pause - state->start.time;
    if (!sim->outputs.image_writer) return pause;
    double picture = fmin(pause, stage->duration);
    for (int k = 0; k < sim->model.output_count; k++)
        if (output_is_picture(&sim->model.outputs[k]))
            picture = fmin(picture, next_due(state, k, from) * (stage->has_steps ? stage->dt : 1));
    return fmin(pause, carom_image_writer_next_trail_time(sim->outputs.image_writer, state->start.time + picture) -
                           state->start.time);
}

/* Brings the target forward to an insertion or a halt, but not as far as the present. Callbacks may fail at any step.
 */
static double stop_early(const carom_simulation *sim, double from, double target) {
    const carom_state *state = &sim->state;
    const carom_stage *stage = present_stage(state);
    const double insertion = carom_particles_next_insertion(state) - state->start.time, halt = next_halt(sim, from);
    if (state->callbacks.each.count > 0) return fmin(target, from + 1);
    if (stage->has_steps) {
        const double wanted =
            stage->dt > 0 ? fmin(round(halt / stage->dt), ceil(insertion / stage->dt - 1e-6)) : HUGE_VAL;
        return fmin(target, fmax(wanted, from + 1));
    }
    const double soonest = nextafter(from, HUGE_VAL);
    target = fmin(target, fmax(insertion, soonest));
    /* A halt a hair before an output would pass for its time. */
    return fmax(halt, soonest) < target - 1e-7 * (state->start.time + target) ? fmax(halt, soonest) : target;
}

static carom_status move_to(carom_simulation *sim, carom_progress *progress, carom_error *err) {
    carom_state *state = &sim->state;
    const carom_stage *stage = present_stage(state);
    carom_stage_record *record = present_record(state);
    const carom_status status = stage->engine->advance(state->running->memory, progress, err);
    if (stage->has_steps) sim->position = (int64_t)progress->reached;
    const int64_t step = stage->has_steps ? state->start.step + sim->position : state->now.step;
    const double time = progress->reached * (stage->has_steps ? stage->dt : 1);
    if (step != state->now.step || time != record->time) carom_outputs_outdate(&sim->outputs);
    record->steps += step - state->now.step;
    record->time = time;
    state->now = (carom_moment){.step = step, .time = state->start.time + time};
    return status;
}

carom_status carom_advance(carom_simulation *sim, int64_t limit, bool *ends_stage, carom_error *err) {
    carom_state *state = &sim->state;
    const carom_stage *stage = present_stage(state);
    /* The step that is owed its outputs is gone through again, and the engine finds that it is there already. */
    const double from = stage->has_steps ? (double)(sim->position - sim->owes_outputs) : present_record(state)->time;
    const double end = stage->has_steps ? (double)stage->steps : stage->duration;
    const double test = next_test(state, from);
    double target = fmin(fmin(end, test), stage->has_steps ? (double)limit : HUGE_VAL);
    for (int k = 0; k < sim->model.output_count; k++) target = fmin(target, next_due(state, k, from));
    target = stop_early(sim, from, target);

    carom_progress progress = {.target = target, .deadline = carom_host_seconds() + sim->patience, .reached = from};
    TRY(move_to(sim, &progress, err));
    const bool has_arrived = progress.reached >= target;
    *ends_stage = progress.has_stopped || (has_arrived && target == end);
    if (has_arrived && stage->duration > 0) TRY(carom_particles_insert_due(state, target == end, err));
    if (sim->outputs.image_writer) TRY(carom_image_writer_record_trails(sim->outputs.image_writer, err));
    sim->owes_outputs = has_arrived && target > from && !carom_callbacks_update(state);
    if (sim->owes_outputs) *ends_stage = false;
    if (!has_arrived || sim->owes_outputs) return CAROM_OK;

    for (int k = 0; k < sim->model.output_count; k++) {
        /* Rounding may have put the output just after the target, and the schedule then counts it as past. */
        const double due = next_due(state, k, from);
        if (due == target || next_due(state, k, target) > due) TRY(carom_outputs_write(&sim->outputs, k, err));
    }
    if (target < test) return CAROM_OK;
    sim->position += !stage->has_steps;
    /* The history of a steady state must miss no test, as the stage may yet be made longer. */
    return stage->steady > 0 || (stage->until.node && !*ends_stage) ? test_until(state, ends_stage, err) : CAROM_OK;
}
