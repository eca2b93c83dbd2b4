/* Ensembles of equations and reactions as an engine. */
#include "ensemble/run.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

/* After these come the mean and the standard deviation of each quantity from the first variable on. */
enum { COLUMN_MEMBERS = FIRST_ENGINE_COLUMN, COLUMN_STOPPED, COLUMN_FAILED, COLUMN_MOMENTS };

static bool claims(const carom_node *scene) { return carom_node_get(scene, carom_ensemble_key.name); }

static void declare_columns(const carom_model *model, carom_column_list *list) {
    const carom_member_set *set = &model->members;
    bool stops = false;
    for (int k = 0; k < model->stage_count; k++) stops |= system_of(&model->stages[k])->keys.stop != NULL;
    carom_column column = {.wall = OF_NO_WALL, .key = COLUMN_MEMBERS, .is_count = true};
    carom_column_declare(list, column, "members");
    column.key = COLUMN_STOPPED;
    if (stops) carom_column_declare(list, column, "stopped");
    column.key = COLUMN_FAILED;
    carom_column_declare(list, column, "failed");
    for (int k = members_first_variable(set); k < set->quantities - 1; k++) {
        if (k == members_stop_time(set) && !stops) continue;
        column.is_count = k >= members_stop_time(set);
        column.key = COLUMN_MOMENTS + 2 * k;
        carom_column_declare(list, column, "%s.mean", set->names[k]);
        if (!list->headline && !list->lacks_memory) list->headline = list->list.items[list->list.count - 1].name;
        column.key++;
        carom_column_declare(list, column, "%s.std", set->names[k]);
    }
}

static const char *prefers_cpu(const carom_model *model) {
    enum { MIN_FOR_GPU = 256, MOST_LOCAL_BYTES = 32 << 10 };
    for (int k = 0; k < model->stage_count; k++)
        if (system_local_bytes(system_of(&model->stages[k])) > MOST_LOCAL_BYTES)
            return "each member is too large for a thread of the GPU";
    return model->members.count < MIN_FOR_GPU ? "the CPU is faster for so few members" : NULL;
}

/* Every stage is compiled before the run, so that none can fail for want of a compiler. */
static carom_status compile_stages(void *self, carom_model *model, carom_error *err) {
    carom_ensemble_run *run = self;
    for (int k = 0; k < model->stage_count; k++) {
        const carom_system *s = system_of(&model->stages[k]);
        const carom_status status =
            carom_kernel_provide(&run->state->kernels, run->state->device, s->kernel, &(carom_kernel){0}, err);
        if (status == CAROM_BAD_INPUT) carom_place_prefix(s->node->place, err);
        TRY(status);
    }
    return CAROM_OK;
}

static carom_status prepare(void *self, carom_state *state, carom_model *model, carom_error *err) {
    carom_ensemble_run *run = self;
    run->state = state;
    run->count = (int32_t)ranks_share(state->device->ranks, (size_t)model->members.count);
    TRY(carom_memory_check(carom_ensemble_memory(run), state->device, system_of(model->stages)->node, "members", "",
                           err));
    state->view_members = carom_ensemble_view;
    state->write_members = carom_ensemble_write;
    state->member_owner = run;
    return compile_stages(run, model, err);
}

static carom_status observe(void *self, const carom_mark *since, carom_error *err) {
    (void)since;
    carom_ensemble_run *run = self;
    const carom_state *state = run->state;
    const carom_member_set *set = &state->model->members;
    const int first = members_first_variable(set);
    const int count = set->exponents > 0 || run->system->keys.stop || run->ended[MEMBER_STOPPED] > 0
                          ? set->quantities - 1 - first
                          : members_stop_time(set) - first;
    carom_member_view view;
    TRY(carom_ensemble_view(run, &view, err));
    *state_column(state, OF_NO_WALL, COLUMN_MEMBERS) = (double)ensemble_running(run);
    *state_column(state, OF_NO_WALL, COLUMN_STOPPED) = (double)run->ended[MEMBER_STOPPED];
    *state_column(state, OF_NO_WALL, COLUMN_FAILED) = (double)ensemble_failed(run);
    carom_moments *moments = calloc((size_t)set->quantities, sizeof *moments);
    if (!moments) return carom_out_of_memory(err);
    const carom_status status =
        carom_moments_find(state->device, set, &view, first, count, &run->partials, moments + first, err);
    for (int k = first; k < set->quantities - 1; k++) {
        const carom_moments m = moments[k];
        *state_column(state, OF_NO_WALL, COLUMN_MOMENTS + 2 * k) = m.count > 0 ? m.mean : (double)NAN;
        *state_column(state, OF_NO_WALL, COLUMN_MOMENTS + 2 * k + 1) =
            m.count > 0 ? sqrt((m.squares < 0 ? 0 : m.squares) / m.count) : (double)NAN;
    }
    free(moments);
    return status;
}

static void describe(const void *self, FILE *stream) {
    const carom_model *model = ((const carom_ensemble_run *)self)->state->model;
    const carom_member_set *set = &model->members;
    fprintf(stream, "members    %" PRId64, set->count);
    for (int k = 0; k < set->varied; k++)
        fprintf(stream, "%s%d of %s", k ? " x " : ": ", set->axes[k].count, set->names[k]);
    if (set->varied > 0 && set->copies > 1) fprintf(stream, " x %d copies", set->copies);
    fprintf(stream, "\nvariables  %d, in %s precision\n", set->variables,
            ensemble_of(model)->is_double ? "double" : "single");
}

static void describe_stage(const void *self, const carom_stage *stage, FILE *stream) {
    (void)self;
    const carom_system *s = system_of(stage);
    carom_stage_describe_length(stage, stream);
    fprintf(stream, ", by `%s`", carom_ensemble_methods[s->method]);
    if (method_has_tolerance(s->method)) fprintf(stream, " to a tolerance of %g", s->keys.tolerance);
    if (s->reaction_count > 0)
        fprintf(stream, ", with %d reactions%s", s->reaction_count,
                s->method == METHOD_GILLESPIE ? "" : " as rate equations");
    fputc('\n', stream);
}

static void report(const carom_stage *stage, const carom_stage_record *record, bool is_quiet, FILE *stream) {
    if (is_quiet) return;
    const char *noun = system_of(stage)->method == METHOD_GILLESPIE ? "reactions" : "steps of members";
    fprintf(stream, "%s: %.0f %s in %.2f s, %.4g million a second", stage->name, record->counts[COUNT_STEPS], noun,
            record->wall_seconds, 1e-6 * record_rate(record, COUNT_STEPS));
    if (record->counts[COUNT_STOPPED] > 0) fprintf(stream, "; %.0f have stopped", record->counts[COUNT_STOPPED]);
    if (record->counts[COUNT_FAILED] > 0) fprintf(stream, "; %.0f have failed", record->counts[COUNT_FAILED]);
    fputc('\n', stream);
}

static void summarise(const carom_stage *stage, const carom_stage_record *record, json_t *object) {
    json_object_set_new(object, "method", json_string(carom_ensemble_methods[system_of(stage)->method]));
    json_object_set_new(object, "member_steps", json_integer((json_int_t)record->counts[COUNT_STEPS]));
    json_object_set_new(object, "member_steps_per_second", json_real(record_rate(record, COUNT_STEPS)));
}

static const carom_named_section SECTIONS[] = {SECTION(ensemble){.name = "varied", .section = &carom_vary_section},
                                               SECTION(reaction){0}};

const carom_engine carom_ensemble_engine = {.name = "ensemble",
                                            .work_unit = "steps of members",
                                            .work_count = COUNT_STEPS,
                                            .key = &carom_ensemble_key,
                                            .sections = SECTIONS,
                                            .runs_on_ranks = true,
                                            .self_bytes = sizeof(carom_ensemble_run),
                                            .claims = claims,
                                            .read_scene = carom_ensemble_read_scene,
                                            .read_stage = carom_ensemble_read_stage,
                                            .is_initial_key = carom_ensemble_is_initial_key,
                                            .declare_columns = declare_columns,
                                            .check_stages = carom_ensemble_check_stages,
                                            .prefers_cpu = prefers_cpu,
                                            .prepare = prepare,
                                            .revise = compile_stages,
                                            .begin_stage = carom_ensemble_begin_stage,
                                            .reconfigure = carom_ensemble_reconfigure,
                                            .advance = carom_ensemble_advance,
                                            .observe = observe,
                                            .archive = carom_ensemble_archive,
                                            .end_stage = carom_ensemble_tell_failures,
                                            .check_result = carom_ensemble_tell_failures,
                                            .hash = carom_ensemble_hash,
                                            .destroy = carom_ensemble_destroy,
                                            .memory = carom_ensemble_memory,
                                            .describe = describe,
                                            .describe_stage = describe_stage,
                                            .report = report,
                                            .summarise = summarise};
