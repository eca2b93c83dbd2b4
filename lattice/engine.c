/* A lattice-Boltzmann fluid as an engine. */
#include "lattice/case/case.h"

#include <jansson.h>

static bool claims(const carom_node *scene) { return carom_node_get(scene, carom_fluid_key.name); }

static carom_status read_stage(carom_model *model, carom_reader *reader, const carom_node *scene, carom_stage *stage,
                               carom_error *err) {
    TRY(carom_lbm_read_stage(model, reader, scene, stage, err));
    return carom_model_read_surfaces(model, reader, carom_node_get(scene, "walls"), 1, stage, err);
}

/* Pictures, and changes in a run, look to the state for where the walls stand. Any particles keep that up instead. */
static void show_walls(const carom_lbm_case *flow) {
    carom_stage_time *time = &flow->state->stage_time;
    if (flow->part_count == 0 || model_has_particles(flow->model)) return;
    time->stage = flow->stage;
    time->start = flow->start;
    for (int k = 0; k < flow->part_count && time->states; k++)
        time->states[flow->parts[k].wall].turn = ((const carom_part_place *)flow->fluid->moving.places.data)[k].turn;
}

static carom_status begin_stage(void *self, carom_error *err) {
    carom_lbm_case *flow = self;
    carom_state *state = flow->state;
    if (flow->part_count > 0)
        TRY(carom_stage_time_begin(&state->stage_time, flow->model, state->stage, state->now, err));
    return carom_lbm_case_begin_stage(flow, err);
}

static carom_status reconfigure(void *self, carom_error *err) {
    TRY(carom_lbm_case_begin_stage(self, err));
    show_walls(self);
    return CAROM_OK;
}

static void archive(void *self, carom_archive *a) {
    carom_lbm_case *flow = self;
    carom_lbm_case_archive(flow, a);
    if (flow->part_count == 0 || a->status != CAROM_OK) return;
    show_walls(flow);
    carom_stage_time_archive(&flow->state->stage_time, a);
}

/* `half` must go on holding what it held. */
static void widen_ranges(carom_model *model, int first, double range, double dt) {
    for (int k = first; k < model->stage_count; k++) {
        carom_lbm_def *def = &lbm_stage(&model->stages[k])->def;
        def->range = fmax(def->range, range * fmax(1, def->dt / dt));
    }
}

/* An inflow, or what a wall is and does, may have changed. */
static void keep_up_with_fluid(const carom_lbm_case *flow, carom_model *model) {
    const carom_lbm_def *earlier = &flow->fluid->def;
    widen_ranges(model, flow->state->stage, earlier->range, earlier->dt);
    carom_lbm_stage *stage = lbm_stage(present_stage(flow->state));
    for (int k = 0; k < model->walls.count; k++) {
        const carom_lbm_surface now = stage->def.surfaces[k], before = earlier->surfaces[k];
        stage->relinks |= now.kind == SURFACE_INFLOW || surfaces_link_differently(now, before);
    }
    for (int later = flow->state->stage; later < model->stage_count; later++)
        for (int k = 0; k < model->grid.scalars; k++)
            lbm_stage(&model->stages[later])->scalars[k].is_unbounded |= earlier->scalars[k].is_unbounded;
}

static carom_status revise(void *self, carom_model *model, carom_error *err) {
    carom_lbm_case *flow = self;
    carom_flow_scales *scales = flow->scales;
    double *longest_steps = flow->settings->longest_steps;
    TRY(carom_lbm_case_check_storage(flow, err));
    TRY(carom_lbm_case_shape_parts(flow, model, err));
    const carom_status status = carom_lbm_case_find_scales(flow, model, err);
    if (status != CAROM_OK) {
        flow->scales = scales;
        lbm_settings(model)->longest_steps = longest_steps;
        return status;
    }
    if (flow->state->stage_has_begun) keep_up_with_fluid(flow, model);
    carom_lbm_case_advise_on_stages(flow, flow->state->stage);
    return CAROM_OK;
}

static void archive_choices(void *self, carom_model *model, carom_archive *a) {
    carom_lbm_case_archive_steps(self, model, a);
    if (!carom_archive_holds(a, "fluid.changed_range", model_was_changed(model))) return;
    const int stage = ((carom_lbm_case *)self)->state->stage;
    carom_lbm_def present = lbm_stage(&model->stages[stage])->def;
    ARCHIVE(a, "fluid.changed_range", present.range);
    if (a->is_loading) widen_ranges(model, stage, present.range, present.dt);
}

static carom_status advance(void *self, carom_progress *progress, carom_error *err) {
    carom_lbm_case *flow = self;
    const int64_t target = flow->start.step + (int64_t)progress->target;
    const carom_status status = carom_lbm_advance(flow->fluid, target, carom_lbm_case_forcing(flow), err);
    show_walls(flow);
    return carom_lbm_case_note_advance(flow, status, progress, err);
}

static carom_status distance_to_steady(void *self, double *distance, carom_error *err) {
    TRY(carom_lbm_case_estimate_distance(self, err));
    *distance = ((carom_lbm_case *)self)->distance;
    return CAROM_OK;
}

carom_stir carom_lbm_case_limit_stir(const carom_lbm_case *flow, carom_stir stir) {
    const carom_lbm *fluid = flow->fluid;
    return stir_no_faster(stir,
                          fmin(USUAL_LATTICE_SPEED * fluid->layout.spacing / fluid->def.dt, fluid->def.range / 4));
}

static carom_status stir(void *self, carom_stir stir, carom_error *err) {
    carom_lbm_case *flow = self;
    if (flow->fluid->def.is_frozen) return CAROM_OK;
    carom_lbm_stir(flow->fluid, carom_lbm_case_limit_stir(flow, stir));
    return flow->stage->steady > 0 ? carom_lbm_case_begin_histories(flow, err) : CAROM_OK;
}

static carom_status end_stage(void *self, carom_error *err) {
    carom_lbm_case *flow = self;
    if (present_record(flow->state)->steps == 0) return CAROM_OK;
    TRY(carom_lbm_case_observe(flow, err));
    carom_lbm_case_review(flow, flow->state->stage);
    return CAROM_OK;
}

static carom_status hash(void *self, uint64_t *hash, carom_error *err) {
    return carom_lbm_hash(((carom_lbm_case *)self)->fluid, hash, err);
}

static void describe_stage(const void *self, const carom_stage *stage, FILE *stream) {
    carom_stage_describe_length(stage, stream);
    fputc('\n', stream);
    carom_lbm_case_describe_numbers(self, stage, stream);
}

static void report(const carom_stage *stage, const carom_stage_record *record, bool is_quiet, FILE *stream) {
    if (is_quiet) return;
    carom_stage_report_speed(stage, record, (double)record->steps, "steps", stream);
    fputs(stage->steady > 0 && record->steps < stage->steps ? "; the flow is steady\n" : "\n", stream);
}

static void summarise(const carom_stage *stage, const carom_stage_record *record, json_t *object) {
    (void)stage;
    json_object_set_new(object, "cell_updates_per_second", json_real(record_rate(record, COUNT_CELL_UPDATES)));
}

static const carom_named_section SECTIONS[] = {SECTION(fluid) SECTION(scalar) SECTION(second){0}};

const carom_engine carom_lbm_engine = {
    .name = "fluid",
    .work_unit = "cell updates",
    .work_count = COUNT_CELL_UPDATES,
    .key = &carom_fluid_key,
    .sections = SECTIONS,
    .has_grid = true,
    .runs_on_ranks = true,
    .self_bytes = sizeof(carom_lbm_case),
    .claims = claims,
    .read_scene = carom_lbm_read_scene,
    .read_stage = read_stage,
    .is_initial_key = carom_lbm_is_initial_key,
    .declare_columns = carom_lbm_declare_columns,
    .prepare = carom_lbm_case_prepare,
    .revise = revise,
    .archive_choices = archive_choices,
    .begin_stage = begin_stage,
    .reconfigure = reconfigure,
    .advance = advance,
    .observe = carom_lbm_case_fill_columns,
    .archive = archive,
    .distance_to_steady = distance_to_steady,
    .stir = stir,
    .end_stage = end_stage,
    .hash = hash,
    .choose_saved_view = carom_lbm_choose_saved_view,
    .destroy = carom_lbm_case_destroy,
    .memory = carom_lbm_case_needs,
    .describe = carom_lbm_case_describe,
    .describe_stage = describe_stage,
    .report = report,
    .summarise = summarise,
};
