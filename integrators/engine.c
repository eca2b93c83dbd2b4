#include "integrators/engine.h"

#include "integrators/keys/contact_warnings.h"
#include "integrators/keys/controls.h"
#include "integrators/keys/coulomb.h"
#include "integrators/keys/forces.h"
#include "integrators/keys/formulas.h"
#include "integrators/keys/start_checks.h"
#include "model/init/body_start.h"
#include "model/init/first_frame.h"
#include "model/surface_keys.h"
#include "state/particle_columns.h"
#include "state/particles.h"

#include <inttypes.h>
#include <jansson.h>

static bool claims(const carom_node *scene) { return carom_node_get(scene, "particles"); }

static carom_status read_stage(carom_model *model, carom_reader *reader, const carom_node *scene, carom_stage *stage,
                               carom_error *err) {
    carom_node *dynamics = carom_node_get(scene, "dynamics");
    TRY(carom_md_add_stage(model, stage, err));
    TRY(carom_md_read_dynamics(model, reader, dynamics, stage, err));
    TRY(carom_model_read_surfaces(model, reader, carom_node_get(scene, "walls"), 1, stage, err));
    return carom_md_finish_stage(model, reader, scene, carom_node_get(dynamics, "dt"), stage, err);
}

static bool turns_wall(const carom_model *model, int wall) {
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        const carom_force_set *forces = &md_stage(stage)->def.forces;
        if (forces->contacts.count + forces->at_walls.count > 0 &&
            (stage->wall_formulas[wall].spin[2].node || !carom_shape_is_half_space(&model->walls.each[wall].shape)))
            return true;
    }
    return false;
}

static void declare_columns(const carom_model *model, carom_column_list *columns) {
    carom_particle_columns_declare(model, columns);
    bool has_spins = false, is_sheared = false;
    for (int k = 0; k < model->stage_count; k++) is_sheared |= md_tilts_box(&md_stage(&model->stages[k])->def);
    if (is_sheared) carom_particle_columns_declare_set(columns, COLUMN_SET(CAROM_SHEAR_COLUMNS), NULL);
    for (int k = 0; k < model->stage_count; k++) has_spins |= model->stages[k].has_spins;
    if (has_spins)
        carom_particle_columns_declare_set(columns, 1U << THERMO_packing | COLUMN_SET(CAROM_GRAIN_COLUMNS), NULL);
    if (carom_model_has_bodies(model))
        carom_particle_columns_declare_set(columns,
                                           (COLUMN_SET(CAROM_GRAIN_COLUMNS) & ~(1U << THERMO_rotational_energy)) |
                                               COLUMN_SET(CAROM_BODY_COLUMNS),
                                           NULL);
    for (int wall = 0; wall < model->walls.count; wall++)
        if (turns_wall(model, wall))
            carom_column_declare_vector(columns, (carom_column){.wall = wall, .key = WALL_TORQUE},
                                        model->walls.each[wall].name);
}

static double degrees_of_freedom(const carom_stage *stage, const carom_box *box, double particles) {
    return carom_md_degrees(box, &md_stage(stage)->def, particles);
}

static carom_memory_estimate particle_memory(const carom_model *model, const carom_stage *stage, bool is_gpu) {
    (void)is_gpu;
    return (carom_memory_estimate){.device_bytes = carom_md_bytes(&model->box, &md_stage(stage)->def, &model->census)};
}

static carom_status revise(void *self, carom_model *model, carom_error *err) {
    carom_state *state = ((carom_md_run *)self)->state;
    return carom_stages_compile_formulas(model, &state->kernels, state->device, err);
}

static carom_status prepare(void *self, carom_state *state, carom_model *model, carom_error *err) {
    ((carom_md_run *)self)->state = state;
    TRY(revise(self, model, err));
    if (model->has_magnetic_field) carom_field_map_lend(&((carom_md_run *)self)->map, state);
    return carom_particles_prepare(state, model, err);
}

/* A formula that gives less than 0 is refused as the step is taken. */
double carom_md_bath_temperature(const carom_state *state) {
    const double times[] = {state->now.time, state->now.time - state->start.time};
    return fmax(0, carom_formula_evaluate(&md_stage(present_stage(state))->bath, times));
}

static carom_md_def def_of(carom_md_run *run, bool goes_on) {
    carom_md_def def = md_stage(present_stage(run->state))->def;
    def.controls = carom_stage_controls(&run->state->stage_time);
    def.forces.callbacks = carom_md_callbacks(run);
    def.solvent = run->solvent;
    def.goes_on = goes_on;
    return def;
}

static void hold_particles(carom_md_run *run) {
    run->state->particles = &carom_md_particles;
    run->state->particle_owner = run;
}

/* Whether an earlier stage has left the particles at rest is known only now. */
static carom_status check_warm_start(carom_md_run *run, carom_error *err) {
    const carom_model *model = run->state->model;
    const carom_stage *stage = present_stage(run->state);
    if (stage == model->stages || !stage_needs_motion(model, stage) || stage_needs_motion(model, stage - 1) ||
        model_inserts(model))
        return CAROM_OK;
    carom_totals totals;
    TRY(carom_md_observe(run->md, &totals, err));
    if (totals.particles == 0 || totals.drift_energy < (1 - (double)REAL_EPSILON) * totals.kinetic_energy)
        return CAROM_OK;
    carom_stage_refuse_cold_start(stage, err);
    return CAROM_RUN_FAILED;
}

/* Shear adds its flow to the particles. Those of a sheared run's trajectory have one already, as the slope of their
 * velocities tells, if it stands out from their scatter. */
static carom_status take_off_flow(carom_state *state, const carom_md_def *def, carom_error *err) {
    enum { N, Y, V, YY, YV, VV, SUMS };
    carom_frame *frame = &state->frame;
    carom_control_values first = {0};
    TRY(def->controls.read(def->controls.context, (double)state->now.step, READ_SHEAR, &first, err));
    double s[SUMS] = {0};
    for (size_t i = 0; i < frame->count; i++) {
        const double y = frame->position[3 * i + 1] - frame->box.origin[1], v = frame->velocity[3 * i];
        const double terms[SUMS] = {1, y, v, y * y, y * v, v * v};
        for (int k = 0; k < SUMS; k++) s[k] += terms[k];
    }
    TRY(carom_allreduce_sum(state->device->ranks, s, SUMS, err));
    const double yy = s[YY] - s[Y] * s[Y] / s[N], yv = s[YV] - s[Y] * s[V] / s[N], vv = s[VV] - s[V] * s[V] / s[N];
    const double slope = yv / yy, variance = (vv - slope * yv) / ((s[N] - 2) * yy);
    if (!(s[N] > 10 && slope * slope > 25 * variance)) return CAROM_OK;
    const bool is_this_flow = pow(slope - first.shear_rate, 2) <= 25 * variance;
    carom_frame_add_flow(frame, is_this_flow ? -first.shear_rate : -slope);
    return CAROM_OK;
}

static carom_status begin_stage(void *self, carom_error *err) {
    carom_md_run *run = self;
    carom_state *state = run->state;
    const carom_stage *stage = present_stage(state);
    const bool is_new = !run->md, sets_velocities = stage->scales_velocities || stage->redraws_velocities;
    if (sets_velocities || carom_stage_may_draw_from_bath(state->model, stage)) TRY(carom_state_fetch(state, err));
    TRY(carom_particles_begin_stage(state, err));
    bool from_bath;
    TRY(carom_stage_draws_from_bath(state->model, stage, &state->frame, &from_bath, err));
    TRY(carom_particles_change_velocities(state, from_bath ? carom_md_bath_temperature(state) : -1, err));
    const carom_md_def def = def_of(run, false);
    if (is_new && def.shears) TRY(take_off_flow(state, &def, err));
    if (is_new)
        TRY(carom_md_create(state->device, &state->frame, &def, state->now.step, &state->tallies, &run->md, err));
    hold_particles(run);
    if (is_new || stage->reconfigures) TRY(carom_md_configure(run->md, &def, err));
    if (!is_new && (sets_velocities || from_bath)) TRY(carom_md_set_velocities(run->md, &state->frame, err));
    /* The history belongs to the first state, and so serves no later stage. */
    const carom_contact_history *history = state->model->history;
    if (state->stage == 0 && history->pairs.count + history->walls.count > 0)
        TRY(carom_md_restore_history(run->md, history, err));
    return check_warm_start(run, err);
}

static carom_status reconfigure(void *self, carom_error *err) {
    carom_md_run *run = self;
    carom_particles_reconfigure(run->state);
    TRY(carom_stage_time_provide_states(&run->state->stage_time, present_stage(run->state), err));
    const carom_md_def def = def_of(run, true);
    return carom_md_configure(run->md, &def, err);
}

void carom_md_count_work(carom_md_run *run, double steps, double particles) {
    double *counts = present_record(run->state)->counts;
    counts[COUNT_PARTICLE_STEPS] += steps * particles * fmax(1, run->solvent.substeps);
    counts[COUNT_CONVERGED] = run->md->has_converged;
}

static carom_status advance(void *self, carom_progress *progress, carom_error *err) {
    carom_md_run *run = self;
    const carom_state *state = run->state;
    const double particles = run->md->step.particles.total;
    const carom_status status = carom_md_advance(run->md, state->start.step + (int64_t)progress->target, err);
    carom_md_count_work(run, (double)(md_step(run->md) - state->now.step), particles);
    progress->reached = (double)(md_step(run->md) - state->start.step);
    progress->has_stopped = md_has_stopped(run->md) && run->md->def.shear_step == 0;
    return status;
}

carom_status carom_md_total(carom_md_run *run, carom_totals *totals, carom_error *err) {
    run->state->frame.box = carom_md_box(run->md);
    return carom_md_observe(run->md, totals, err);
}

static carom_status observe(void *self, const carom_mark *since, carom_error *err) {
    carom_md_run *run = self;
    carom_totals totals;
    TRY(carom_md_total(run, &totals, err));
    carom_particle_columns_fill(run->state, &totals, carom_md_insets(run->md), false, since);
    return CAROM_OK;
}

static void archive(void *self, carom_archive *a) {
    carom_md_run *run = self;
    carom_state *state = run->state;
    if (!a->is_loading) {
        carom_md_save(run->md, a);
        return;
    }
    const carom_md_def def = def_of(run, true);
    run->md = carom_md_load(state->device, &state->frame.box, &def, &state->tallies, a);
    hold_particles(run);
}

static carom_status stir(void *self, carom_stir stir, carom_error *err) {
    /* In diameters a step. It is about five times a liquid's own speed at the usual time step. */
    static const double FASTEST = 0.04, FASTEST_FOR_GRAINS = 0.002;
    (void)err;
    carom_md *md = ((carom_md_run *)self)->md;
    const double reach = (md->def.forces.contacts.count > 0 ? FASTEST_FOR_GRAINS : FASTEST) * md->units.length;
    carom_md_stir(md, stir_no_faster(stir, md->def.dt > 0 ? reach / md->def.dt : 0));
    return CAROM_OK;
}

/* Warns if the minimiser fell short, with the force that it reached. */
static carom_status warn_of_shortfall(carom_md_run *run, carom_error *err) {
    const carom_stage *stage = present_stage(run->state);
    if (run->md->shear.shortfalls > 0)
        carom_model_warn(run->state->model, stage->node->place,
                         "in %" PRId64
                         " of the steps of '%s' the minimiser stalled short of the tolerance; loosen that, and give "
                         "forces that do not jump, as with `shift: force`",
                         run->md->shear.shortfalls, stage->name);
    if (run->md->def.shear_step != 0) return CAROM_OK;
    if (present_record(run->state)->steps == 0 || run->md->def.tolerance == 0 || run->md->has_converged)
        return CAROM_OK;
    double force;
    TRY(carom_md_largest_force(run->md, &force, err));
    if (md_has_stopped(run->md))
        carom_model_warn(
            run->state->model, stage->node->place,
            "'%s' stalled at a largest force of %.2g, short of the tolerance of %g, as its steps have shrunk "
            "to the rounding of the positions, and more would gain little; give a tolerance of %.1g%s. A force "
            "that jumps, at a cutoff without `shift: force` or at a reflecting wall, stalls it early",
            stage->name, force, run->md->def.tolerance, 2 * force,
            sizeof(real) < sizeof(double) ? ", or use a build with CAROM_DOUBLE" : "");
    else
        carom_model_warn(run->state->model, stage->node->place,
                         "'%s' ended before every force was within the tolerance, with a largest one of %.2g; give it "
                         "more steps, or loosen that",
                         stage->name, force);
    return CAROM_OK;
}

static carom_status end_stage(void *self, carom_error *err) {
    carom_md_run *run = self;
    const carom_stage *stage = present_stage(run->state);
    bool was_hasty = run->md->clock->has_hasty_gyration;
    TRY(carom_allreduce_any(run->state->device->ranks, &was_hasty, err));
    if (was_hasty && md_stage(stage)->first_magnetic)
        carom_model_warn(run->state->model, md_stage(stage)->first_magnetic->place,
                         "the step was too long for the gyration of some charge, which it turned by over %g radian; "
                         "lower dt, or keep the particles from the wires",
                         LARGEST_GYRATION);
    for (int k = 0; k < stage->walls.count && !stage->minimizes && present_record(run->state)->steps > 0; k++) {
        if (!stage->walls.each[k].surface.has_servo || fabs(run->state->stage_time.states[k].mean_error) < 0.1)
            continue;
        carom_model_warn(run->state->model, stage->wall_formulas[k].node->place,
                         "as '%s' ended, the wall '%s' bore %.2g of its servo's load; see that the `force` points at "
                         "the particles, and lengthen the stage, or move the other walls more slowly",
                         stage->name, stage->walls.each[k].name, 1 - run->state->stage_time.states[k].mean_error);
    }
    return warn_of_shortfall(run, err);
}

static void release_particles(carom_md_run *run) {
    carom_md_destroy(run->md);
    run->md = NULL;
}

static void destroy(void *self) {
    release_particles(self);
    carom_field_map_destroy(&((carom_md_run *)self)->map);
}

/* Every rank has the whole field, and the writer expects a part from each. */
static carom_status check_ranks(const carom_model *model, const carom_stage *stage, carom_error *err) {
    (void)stage;
    for (int k = 0; k < model->output_count && model->has_magnetic_field; k++)
        if (carom_node_get(model->outputs[k].node, "fields"))
            return node_fail(
                err, model->outputs[k].node,
                "several ranks cannot write a magnetic field's cells; map it in a run of its own, or use a `probe`");
    return CAROM_OK;
}

static carom_status hand_over(void *self, carom_error *err) {
    carom_state *state = ((carom_md_run *)self)->state;
    TRY(carom_state_fetch(state, err));
    state->particles = NULL;
    release_particles(self);
    return CAROM_OK;
}

static void describe_stage(const void *self, const carom_stage *stage, FILE *stream) {
    const carom_state *state = ((const carom_md_run *)self)->state;
    const carom_md_stage *md = md_stage(stage);
    if (md->def.shear_step != 0) {
        fprintf(stream, "stage      %s: %" PRId64 " strains of %g, each with a minimisation\n", stage->name,
                stage->steps, md->def.shear_step);
        return;
    }
    if (stage->minimizes) {
        fprintf(stream, "stage      %s: up to %" PRId64 " steps of the minimiser\n", stage->name, stage->steps);
        return;
    }
    const double cutoff = carom_pair_longest_cutoff(md->def.forces.pairs);
    carom_stage_describe_length(stage, stream);
    if (cutoff > 0) fprintf(stream, ", cutoff %g", cutoff);
    if (md->bath.node) fprintf(stream, ", thermostat at %s", md->bath.node->text);
    if (md->shear_rate.node) fprintf(stream, ", sheared at %s", md->shear_rate.node->text);
    if (md->pressure.node) fprintf(stream, ", barostat at %s", md->pressure.node->text);
    fputc('\n', stream);
    carom_stage_describe_coulomb(stage, &state->frame, state->device, stream);
    const carom_contact_resolution advice = carom_contact_resolution_of(state->model, stage, &state->frame);
    if (isinf(advice.steps)) return;
    fprintf(stream,
            "           at a speed of %.3g: contact time %.4g, or %.4g steps; restitution %g to within %.2g%%\n",
            advice.speed, advice.contact_time, advice.steps, advice.restitution, 100 * advice.error);
}

static void report(const carom_stage *stage, const carom_stage_record *record, bool is_quiet, FILE *stream) {
    if (is_quiet) return;
    carom_stage_report_speed(stage, record, (double)record->steps, "steps", stream);
    carom_particles_report(record, stream);
}

static void summarise(const carom_stage *stage, const carom_stage_record *record, json_t *object) {
    json_object_set_new(object, "particle_steps_per_second", json_real(record_rate(record, COUNT_PARTICLE_STEPS)));
    if (md_stage(stage)->def.tolerance > 0)
        json_object_set_new(object, "converged", json_boolean(record->counts[COUNT_CONVERGED] != 0));
}

static const carom_named_section SECTIONS[] = {CAROM_FORCE_SECTIONS(SECTION) SECTION(field_map){0}};

const carom_engine carom_md_engine = {
    .name = "md",
    .work_unit = "particle-steps",
    .work_count = COUNT_PARTICLE_STEPS,
    .key = &carom_field_map_key,
    .sections = SECTIONS,
    .has_particles = true,
    .runs_on_ranks = true,
    .takes_callbacks = true,
    .self_bytes = sizeof(carom_md_run),
    .claims = claims,
    .read_scene = carom_field_map_read,
    .read_stage = read_stage,
    .check_ranks = check_ranks,
    .declare_columns = declare_columns,
    .check_stages = carom_md_check_stages,
    .degrees_of_freedom = degrees_of_freedom,
    .particle_memory = particle_memory,
    .check_frame = carom_md_check_frame,
    .prepare = prepare,
    .revise = revise,
    .begin_stage = begin_stage,
    .reconfigure = reconfigure,
    .advance = advance,
    .observe = observe,
    .archive = archive,
    .stir = stir,
    .end_stage = end_stage,
    .hand_over = hand_over,
    .destroy = destroy,
    .describe_stage = describe_stage,
    .report = report,
    .summarise = summarise,
};
