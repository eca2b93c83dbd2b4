/* Particles in a fluid: an engine that runs the two others together. */
#include "integrators/engine.h"
#include "coupling/warnings.h"
#include "model/init/first_frame.h"
#include "state/particle_columns.h"

/* The fluid comes first, so that this serves as the `self` of its engine too. */
typedef struct {
    carom_lbm_case flow;
    carom_md_run particles;
    carom_coupling coupling;
} coupled_run;

static bool claims(const carom_node *scene) {
    return carom_lbm_engine.claims(scene) && carom_md_engine.claims(scene) &&
           carom_node_get(scene, "particles")->count > 0;
}

static void declare_columns(const carom_model *model, carom_column_list *columns) {
    carom_lbm_declare_columns(model, columns);
    carom_md_engine.declare_columns(model, columns);
}

static carom_status check_ranks(const carom_model *model, const carom_stage *stage, carom_error *err) {
    if (coupling_stage(stage)->def.method != COUPLING_RESOLVED) return CAROM_OK;
    return key_fail(err, lbm_settings(model)->node,
                    "a `resolved` sphere needs all its cells on one rank, and so cannot be shared among "
                    "several; run it on one, or use `point`");
}

static double degrees_of_freedom(const carom_stage *stage, const carom_box *box, double particles) {
    return carom_md_engine.degrees_of_freedom(stage, box, particles);
}

static carom_memory_estimate particle_memory(const carom_model *model, const carom_stage *stage, bool is_gpu) {
    return carom_md_engine.particle_memory(model, stage, is_gpu);
}

static carom_status correct_totals(void *self, carom_lbm_totals *totals, carom_error *err) {
    return carom_coupling_correct(&((coupled_run *)self)->coupling, totals, err);
}

static carom_status prepare(void *self, carom_state *state, carom_model *model, carom_error *err) {
    coupled_run *run = self;
    const carom_coupling_method method = coupling_stage(model->stages)->def.method;
    const double share = 1.0 / ranks_count(state->device->ranks);
    run->flow.other_needs = carom_particles_memory_of_rank(model, state->device);
    run->flow.other_needs.device_bytes += share * carom_coupling_bytes(method, &model->grid, model->census.count);
    run->flow.correct_totals = correct_totals;
    if (method == COUPLING_POINT)
        run->flow.fault_advice = "; or if many particles share a cell there, shorten `dynamics.dt`";
    TRY(carom_lbm_case_prepare(run, state, model, err));
    TRY(carom_md_engine.prepare(&run->particles, state, model, err));
    return carom_coupling_check(&run->flow, &state->frame, err);
}

static carom_status revise(void *self, carom_model *model, carom_error *err) {
    coupled_run *run = self;
    TRY(carom_coupling_check(&run->flow, &run->flow.state->frame, err));
    TRY(carom_md_engine.revise(&run->particles, model, err));
    return carom_lbm_engine.revise(run, model, err);
}

static void archive_choices(void *self, carom_model *model, carom_archive *a) {
    carom_lbm_engine.archive_choices(self, model, a);
}

/* Makes the fluid, which has entered the present stage, the particles' solvent. */
static carom_status immerse(coupled_run *run, carom_error *err) {
    const carom_model *model = run->flow.model;
    const carom_coupling_def def = coupling_stage(run->flow.stage)->def;
    if (!run->coupling.fluid)
        TRY(carom_coupling_create(&run->coupling, run->flow.fluid, def.method, run->flow.still_walls,
                                  model->census.largest_diameter, err));
    TRY(carom_lbm_drive_present(run->flow.fluid, carom_lbm_case_forcing(&run->flow), err));
    run->particles.solvent = md_stage(run->flow.stage)->def.solvent;
    carom_coupling_configure(&run->coupling, def, &run->particles.solvent);
    return CAROM_OK;
}

static carom_status begin_stage(void *self, carom_error *err) {
    TRY(carom_lbm_case_begin_stage(self, err));
    TRY(immerse(self, err));
    return carom_md_engine.begin_stage(&((coupled_run *)self)->particles, err);
}

static carom_status reconfigure(void *self, carom_error *err) {
    TRY(carom_lbm_engine.reconfigure(self, err));
    TRY(immerse(self, err));
    return carom_md_engine.reconfigure(&((coupled_run *)self)->particles, err);
}

static carom_status advance(void *self, carom_progress *progress, carom_error *err) {
    coupled_run *run = self;
    const carom_state *state = run->flow.state;
    const double particles = run->particles.md->step.particles.total;
    const carom_status status =
        carom_coupling_advance(&run->coupling, run->particles.md, state->start.step + (int64_t)progress->target,
                               carom_lbm_case_forcing(&run->flow), err);
    carom_md_count_work(&run->particles, (double)(run->flow.fluid->step - state->now.step), particles);
    return carom_lbm_case_note_advance(&run->flow, status, progress, err);
}

/* Resolved spheres and their fluid keep their joint momentum. That takes d degrees of freedom from them, which they
 * share by mass; it matters for one sphere in a small box. */
static void share_fixed_momentum(const carom_md *md, const carom_lbm *fluid, carom_totals *totals) {
    const carom_md_def *def = &md->def;
    if (def->solvent.gap == 0 || fluid->def.temperature == 0 || def->walls.count > 0 || def->fixed.has_any ||
        md_has_outside_forces(def) || def->keeps_1_0_defaults)
        return;
    const double around = fluid->def.density * (carom_box_volume(&md->box) - totals->filled_volume);
    totals->degrees -= md->box.dimensions * md->mass / (md->mass + around);
}

/* The fluid's totals depend on what the particles' observation finds. */
static carom_status observe(void *self, const carom_mark *since, carom_error *err) {
    coupled_run *run = self;
    carom_totals totals;
    TRY(carom_md_total(&run->particles, &totals, err));
    share_fixed_momentum(run->particles.md, run->flow.fluid, &totals);
    carom_particle_columns_fill(run->flow.state, &totals, carom_md_insets(run->particles.md), false, since);
    return carom_lbm_case_fill_columns(run, since, err);
}

static void archive(void *self, carom_archive *a) {
    carom_error err;
    carom_lbm_case_archive(self, a);
    if (a->is_loading && a->status == CAROM_OK) carom_archive_keep_error(a, immerse(self, &err), &err);
    if (!a->is_loading || a->status == CAROM_OK) carom_md_engine.archive(&((coupled_run *)self)->particles, a);
}

static carom_status distance_to_steady(void *self, double *distance, carom_error *err) {
    return carom_lbm_engine.distance_to_steady(self, distance, err);
}

static carom_status stir(void *self, carom_stir stir, carom_error *err) {
    coupled_run *run = self;
    TRY(carom_lbm_engine.stir(run, stir, err));
    carom_md_stir(run->particles.md, carom_lbm_case_limit_stir(&run->flow, stir));
    return CAROM_OK;
}

static carom_status end_stage(void *self, carom_error *err) { return carom_lbm_engine.end_stage(self, err); }

static carom_status hash(void *self, uint64_t *hash, carom_error *err) {
    return carom_lbm_engine.hash(self, hash, err);
}

static void destroy(void *self) {
    coupled_run *run = self;
    carom_md_engine.destroy(&run->particles);
    carom_coupling_destroy(&run->coupling);
    carom_lbm_case_destroy(run);
}

static void describe_stage(const void *self, const carom_stage *stage, FILE *stream) {
    const coupled_run *run = self;
    carom_md_engine.describe_stage(&run->particles, stage, stream);
    carom_lbm_case_describe_numbers(&run->flow, stage, stream);
    carom_coupling_describe(&run->flow, stage, &run->flow.state->frame, stream);
}

static void report(const carom_stage *stage, const carom_stage_record *record, bool is_quiet, FILE *stream) {
    carom_lbm_engine.report(stage, record, is_quiet, stream);
}

static void summarise(const carom_stage *stage, const carom_stage_record *record, struct json_t *object) {
    carom_lbm_engine.summarise(stage, record, object);
    carom_md_engine.summarise(stage, record, object);
}

static const carom_named_section SECTIONS[] = {SECTION(coupling){0}};

const carom_engine carom_coupled_engine = {
    .name = "coupled",
    .work_unit = "cell updates",
    .work_count = COUNT_CELL_UPDATES,
    .key = &carom_fluid_key,
    .sections = SECTIONS,
    .has_particles = true,
    .has_grid = true,
    .runs_on_ranks = true,
    .takes_callbacks = true,
    .self_bytes = sizeof(coupled_run),
    .claims = claims,
    .read_scene = carom_lbm_read_scene,
    .read_stage = carom_coupled_read_stage,
    .declare_columns = declare_columns,
    .check_stages = carom_md_check_stages,
    .check_ranks = check_ranks,
    .degrees_of_freedom = degrees_of_freedom,
    .particle_memory = particle_memory,
    .check_frame = carom_md_check_frame,
    .prepare = prepare,
    .revise = revise,
    .archive_choices = archive_choices,
    .begin_stage = begin_stage,
    .reconfigure = reconfigure,
    .advance = advance,
    .observe = observe,
    .archive = archive,
    .distance_to_steady = distance_to_steady,
    .stir = stir,
    .end_stage = end_stage,
    .hash = hash,
    .choose_saved_view = carom_lbm_choose_saved_view,
    .destroy = destroy,
    .memory = carom_lbm_case_needs,
    .describe = carom_lbm_case_describe,
    .describe_stage = describe_stage,
    .report = report,
    .summarise = summarise,
};
