#include "simulation/simulation.h"

#include "core/gpu.h"
#include "io/xyz.h"
#include "simulation/velocities.h"

#include <inttypes.h>
#include <stdlib.h>

enum { UNTIL_PERIOD = 100 };

static const carom_stage *present_stage(const carom_simulation *sim) { return &sim->plan.stages[sim->stage]; }

static double time_in_stage(const carom_simulation *sim, int64_t step) {
    return (double)(step - sim->start.step) * present_stage(sim)->def.dt;
}

static double present_time(const carom_simulation *sim) {
    return sim->start.time + time_in_stage(sim, stepper_step(sim->stepper));
}

static carom_status prepare(carom_simulation *sim, const carom_scene *scene, const char *device, int threads,
                            carom_error *err) {
    TRY(carom_plan_read(&sim->plan, scene, err));
    TRY(carom_device_open(device, threads, &sim->device, err));
    TRY(carom_initial_frame(&sim->plan, &sim->device, &sim->frame, err));
    sim->particles = sim->frame.count;
    TRY_TAKE(&sim->plan.arena, sim->records, sim->plan.stage_count, err);
    TRY_TAKE(&sim->plan.arena, sim->written_at, sim->plan.output_count, err);
    for (int k = 0; k < sim->plan.output_count; k++) sim->written_at[k] = -1;
    return CAROM_OK;
}

carom_status carom_simulation_prepare(const carom_scene *scene, const char *device, int threads,
                                      carom_simulation **simulation, carom_error *err) {
    *simulation = calloc(1, sizeof **simulation);
    if (!*simulation) return carom_out_of_memory(err);
    const carom_status status = prepare(*simulation, scene, device, threads, err);
    if (status != CAROM_OK) carom_simulation_destroy(*simulation), *simulation = NULL;
    return status;
}

carom_status carom_simulation_load(carom_simulation *sim, carom_error *err) {
    return carom_stepper_create(&sim->device, &sim->frame, &sim->stepper, err);
}

void carom_simulation_destroy(carom_simulation *simulation) {
    if (!simulation) return;
    carom_device_enter(&simulation->device);
    carom_recorder_close(&simulation->recorder);
    carom_stepper_destroy(simulation->stepper);
    carom_frame_destroy(&simulation->frame);
    carom_plan_destroy(&simulation->plan);
    carom_device_close(&simulation->device);
    free(simulation);
}

static carom_status change_velocities(carom_simulation *sim, const carom_stage *stage, carom_error *err) {
    carom_frame *frame = &sim->frame;
    TRY(carom_stepper_read(sim->stepper, frame, err));
    if (stage->redraws_velocities) {
        const carom_draw draw = {0,          frame->count,       sim->plan.seed, RANDOM_REDRAWN_VELOCITY,
                                 sim->stage, sim->device.threads};
        carom_velocities_thermal(frame, draw, sim->stepper->verlet.thermostat.degrees * stage->redrawn_temperature);
    } else {
        for (size_t k = 0; k < 3 * frame->count; k++) frame->velocity[k] *= stage->velocity_scale;
    }
    return carom_stepper_set_velocities(sim->stepper, frame, err);
}

static carom_status begin_stage(carom_simulation *sim, carom_error *err) {
    const carom_stage *stage = present_stage(sim);
    const bool changes_velocities = stage->scales_velocities || stage->redraws_velocities;
    sim->stage_has_begun = true;
    if (stage->reconfigures) TRY(carom_stepper_configure(sim->stepper, &stage->def, err));
    if (changes_velocities) TRY(change_velocities(sim, stage, err));
    for (int k = 0; k < sim->plan.output_count && (stage->reconfigures || changes_velocities); k++)
        sim->written_at[k] = -1;
    return CAROM_OK;
}

static carom_status measure(carom_simulation *sim, double row[THERMO_COLUMNS], carom_error *err) {
    return carom_thermo_measure(sim->stepper, present_time(sim), row, err);
}

static void add_to_averages(carom_simulation *sim, const double row[THERMO_COLUMNS]) {
    for (int k = 0; k < THERMO_COLUMNS; k++) carom_average_add(&sim->records[sim->stage].averages[k], row[k]);
}

static int first_thermo(const carom_plan *plan) {
    int output = 0;
    while (plan->outputs[output].kind != OUTPUT_THERMO) output++;
    return output;
}

static carom_status write_output(carom_simulation *sim, int output, carom_error *err) {
    const int64_t step = stepper_step(sim->stepper);
    if (sim->written_at[output] == step) return CAROM_OK;
    sim->written_at[output] = step;
    carom_records *file = sim->recorder.files ? &sim->recorder.files[output] : NULL;
    if (sim->plan.outputs[output].kind == OUTPUT_THERMO) {
        double row[THERMO_COLUMNS];
        TRY(measure(sim, row, err));
        if (output == first_thermo(&sim->plan)) add_to_averages(sim, row);
        if (file) carom_recorder_print_row(file->stream, row);
    } else if (file) {
        TRY(carom_stepper_read(sim->stepper, &sim->frame, err));
        carom_xyz_write(file->stream, &sim->frame, sim->plan.type_names, step, present_time(sim));
    }
    return file ? carom_records_commit(file, err) : CAROM_OK;
}

static carom_status write_all_outputs(carom_simulation *sim, carom_error *err) {
    for (int k = 0; k < sim->plan.output_count; k++) TRY(write_output(sim, k, err));
    return CAROM_OK;
}

static int64_t next_due(const carom_simulation *sim, int output, int64_t step) {
    return carom_schedule_next(present_stage(sim)->schedules[output], sim->start, present_stage(sim)->def.dt, step);
}

static carom_status bath_temperature(void *context, int64_t step, double *temperature, carom_error *err) {
    const carom_simulation *sim = context;
    const double elapsed = time_in_stage(sim, step);
    return carom_stage_temperature(present_stage(sim), sim->start.time + elapsed, elapsed, temperature, err) == CAROM_OK
               ? CAROM_OK
               : CAROM_RUN_FAILED;
}

static carom_status test_until(carom_simulation *sim, bool *holds, carom_error *err) {
    const carom_formula *until = &present_stage(sim)->until;
    double values[THERMO_COLUMNS + 2];
    TRY(measure(sim, values, err));
    values[THERMO_COLUMNS] = values[THERMO_time];
    values[THERMO_COLUMNS + 1] = time_in_stage(sim, stepper_step(sim->stepper));
    const double result = carom_formula_evaluate(until, values);
    *holds = result != 0;
    if (!isnan(result)) return CAROM_OK;
    carom_error_set(err, "'until' is not a number at step %.0f; write a comparison, such as \"temperature < 0.5\"",
                    values[THERMO_step]);
    carom_place_prefix(until->node->place, err);
    return CAROM_RUN_FAILED;
}

/* Takes steps up to `limit`, or to the next moment at which something is due, and does what is due then. */
static carom_status take_leg(carom_simulation *sim, int64_t limit, bool *ends_stage, carom_error *err) {
    const carom_stage *stage = present_stage(sim);
    const int64_t from = stepper_step(sim->stepper), end = sim->start.step + stage->steps;
    const carom_schedule tests = {stage->until.node ? EVERY_OF_STAGE : AT_ENDS_ONLY, UNTIL_PERIOD};
    const int64_t test = carom_schedule_next(tests, sim->start, stage->def.dt, from);
    int64_t target = limit < end ? limit : end;
    if (test < target) target = test;
    for (int k = 0; k < sim->plan.output_count; k++)
        if (next_due(sim, k, from) < target) target = next_due(sim, k, from);
    TRY(carom_stepper_advance(sim->stepper, target,
                              (carom_temperature){bath_temperature, sim, stage->bath.parser != NULL}, err));
    for (int k = 0; k < sim->plan.output_count; k++)
        if (next_due(sim, k, from) == target) TRY(write_output(sim, k, err));
    *ends_stage = target == end;
    return target == test && target < end ? test_until(sim, ends_stage, err) : CAROM_OK;
}

static carom_status conclude(carom_simulation *sim, carom_outcome outcome, carom_error *err) {
    if (sim->recorder.files) TRY(carom_stepper_read(sim->stepper, &sim->frame, err));
    sim->outcome = outcome;
    if (!sim->recorder.files) return CAROM_OK;
    const uint64_t hash = carom_frame_hash(&sim->frame);
    return carom_summary_write(sim, &hash, err);
}

static carom_status end_stage(carom_simulation *sim, carom_error *err) {
    const bool is_last = sim->stage == sim->plan.stage_count - 1;
    /* A stage of no steps is there to be looked at. */
    if (is_last || present_stage(sim)->steps == 0) TRY(write_all_outputs(sim, err));
    if (average_count(&sim->records[sim->stage].averages[0]) == 0) {
        double row[THERMO_COLUMNS];
        TRY(measure(sim, row, err));
        add_to_averages(sim, row);
    }
    if (is_last) return conclude(sim, RUN_FINISHED, err);
    sim->start = (carom_moment){stepper_step(sim->stepper), present_time(sim)};
    sim->stage++;
    sim->stage_has_begun = false;
    return CAROM_OK;
}

static carom_status begin_run(carom_simulation *sim, carom_error *err) {
    return sim->stage == 0 && !sim->stage_has_begun ? begin_stage(sim, err) : CAROM_OK;
}

static carom_status run(carom_simulation *sim, int64_t steps, carom_error *err) {
    const int64_t from = stepper_step(sim->stepper), limit = steps < INT64_MAX - from ? from + steps : INT64_MAX;
    if (!sim->has_written) TRY(write_all_outputs(sim, err));
    sim->has_written = true;
    while (sim->outcome == RUN_GOING && (stepper_step(sim->stepper) < limit || present_stage(sim)->steps == 0)) {
        if (!sim->stage_has_begun) TRY(begin_stage(sim, err));
        carom_stage_record *record = &sim->records[sim->stage];
        const double began = carom_host_seconds();
        bool ends_stage = false;
        carom_trace_begin(present_stage(sim)->name);
        const carom_status status = take_leg(sim, limit, &ends_stage, err);
        carom_trace_end();
        record->wall_seconds += carom_host_seconds() - began;
        record->steps = stepper_step(sim->stepper) - sim->start.step;
        TRY(status);
        if (ends_stage) TRY(end_stage(sim, err));
    }
    return CAROM_OK;
}

/* Each entry below describes a failure in sim->failure. The first one ends the run, and every later call repeats it. */
static carom_status settle(carom_simulation *sim, carom_status status, carom_error *err) {
    if (status == CAROM_OK) return CAROM_OK;
    if (sim->outcome != RUN_FAILED) {
        sim->outcome = RUN_FAILED;
        if (sim->recorder.files) carom_summary_write(sim, NULL, NULL);
    }
    return carom_fail(err, CAROM_RUN_FAILED, "%s", sim->failure.message);
}

static carom_status ready(carom_simulation *sim) {
    return sim->outcome == RUN_FAILED ? CAROM_RUN_FAILED : begin_run(sim, &sim->failure);
}

carom_status carom_simulation_run(carom_simulation *sim, int64_t steps, carom_error *err) {
    TRY(settle(sim, ready(sim), err));
    return settle(sim, run(sim, steps, &sim->failure), err);
}

carom_status carom_simulation_thermo(carom_simulation *sim, double row[THERMO_COLUMNS], carom_error *err) {
    TRY(settle(sim, ready(sim), err));
    return settle(sim, measure(sim, row, &sim->failure), err);
}

carom_status carom_simulation_fetch(carom_simulation *sim, carom_error *err) {
    TRY(settle(sim, ready(sim), err));
    return settle(sim, carom_stepper_read(sim->stepper, &sim->frame, &sim->failure), err);
}

carom_status carom_simulation_stop(carom_simulation *sim, carom_error *err) {
    TRY(settle(sim, ready(sim), err));
    TRY(settle(sim, write_all_outputs(sim, &sim->failure), err));
    return settle(sim, conclude(sim, RUN_STOPPED, &sim->failure), err);
}
