/* Field equations on a grid as an engine. */
#include "grid/run.h"

#include <jansson.h>

/* Each field has so many columns, and the observables follow those of all. */
enum { COLUMNS_A_FIELD = 4, FIRST_OBSERVABLE = FIRST_ENGINE_COLUMN + MAX_SLOTS * COLUMNS_A_FIELD };

static bool claims(const carom_node *scene) { return carom_node_get(scene, carom_grid_key.name); }

static void declare_columns(const carom_model *model, carom_column_list *list) {
    static const char *const NAMES[2][COLUMNS_A_FIELD] = {{"total", "min", "max"},
                                                          {"norm", "energy", "chemical_potential", "angular_momentum"}};
    const carom_pde *pde = pde_of(model);
    const int each = pde->is_quantum && model->box.dimensions > 1 ? 4 : 3;
    for (int k = 0; k < pde_observables(pde); k++)
        carom_column_declare(list, (carom_column){.wall = OF_NO_WALL, .key = FIRST_OBSERVABLE + k}, "%s",
                             pde->observe->items[k]->key);
    for (int k = 0; k < pde->field_count * each; k++)
        carom_column_declare(
            list,
            (carom_column){.wall = OF_NO_WALL, .key = FIRST_ENGINE_COLUMN + k / each * COLUMNS_A_FIELD + k % each},
            "%s.%s", pde->fields[k / each].name, NAMES[pde->is_quantum][k % each]);
    if (!list->lacks_memory) list->headline = list->list.items[!pde->observe && pde->is_quantum].name;
}

static const char *prefers_cpu(const carom_model *model) {
    enum { MIN_FOR_GPU = 4096 };
    return grid_cells(&model->grid) < MIN_FOR_GPU ? "the CPU is faster for so few cells" : NULL;
}

static carom_status check_ranks(const carom_model *model, const carom_stage *stage, carom_error *err) {
    if (!pde_of(model)->is_quantum) return CAROM_OK;
    return node_fail(err, stage->node, "the transforms of a wave function cannot be shared among ranks; run it on one");
}

static void fill_columns(const carom_state *state, int field, const double values[COLUMNS_A_FIELD]) {
    for (int k = 0; k < COLUMNS_A_FIELD; k++)
        *state_column(state, OF_NO_WALL, FIRST_ENGINE_COLUMN + field * COLUMNS_A_FIELD + k) = values[k] + 0.0;
}

static carom_status observe(void *self, const carom_mark *since, carom_error *err) {
    (void)since;
    carom_grid_run *run = self;
    const carom_state *state = run->state;
    const carom_pde *pde = run->pde;
    double kinetic[MAX_WAVE_FUNCTIONS][2] = {0};
    const double *found;
    if (pde->is_quantum) TRY(carom_split_energies(run, kinetic, err));
    TRY(carom_grid_run_measure(run, &run->observing, run->shown, clock_now(&run->clock) + run->clock.ahead, &found,
                               err));
    for (int k = 0; k < pde_observables(pde); k++) *state_column(state, OF_NO_WALL, FIRST_OBSERVABLE + k) = *found++;
    for (int k = 0; k < pde->field_count && !pde->is_quantum; k++) {
        const double *extremes = found + pde->field_count + 2 * (ptrdiff_t)k;
        fill_columns(state, k, (const double[COLUMNS_A_FIELD]){found[k], -extremes[1], extremes[0]});
    }
    for (int k = 0; k < pde->field_count && pde->is_quantum; k++, found += WAVE_SUMS) {
        const double hbar = run->system->waves[k].hbar,
                     moving = kinetic[k][0] - run->system->waves[k].rotation * kinetic[k][1];
        fill_columns(state, k,
                     (const double[COLUMNS_A_FIELD]){found[0], hbar * (moving + found[1]),
                                                     found[0] > 0 ? hbar * (moving + found[2]) / found[0] : 0,
                                                     hbar * kinetic[k][1]});
    }
    return CAROM_OK;
}

static void describe(const void *self, FILE *stream) {
    const carom_grid_run *run = self;
    const carom_grid *grid = &run->state->model->grid;
    fputs("cells      ", stream);
    for (int axis = 0; axis < grid->box.dimensions; axis++)
        fprintf(stream, "%s%d", axis ? " x " : "", grid->size[axis]);
    fprintf(stream, ", of side %g", grid->spacing);
    if (run->links.kinds) fprintf(stream, "; %zu are open", run->links.open_cells);
    fputs("\nfields     ", stream);
    for (int k = 0; k < run->pde->field_count; k++) fprintf(stream, "%s, ", run->pde->fields[k].name);
    fprintf(stream, "in %s precision\n", run->pde->is_double ? "double" : "single");
}

static const char *method_name(const carom_pde_system *s) {
    return s->method == BY_NEXT ? "next" : s->method == BY_SPLIT_STEPS ? "split steps" : carom_grid_methods[s->method];
}

static void describe_stage(const void *self, const carom_stage *stage, FILE *stream) {
    (void)self;
    const carom_pde_system *s = pde_system_of(stage);
    carom_stage_describe_length(stage, stream);
    fprintf(stream, ", by %s%s", method_name(s), s->is_imaginary ? " in imaginary time" : "");
    if (s->dt == 0) fputs(", with a step that is found", stream);
    if (s->dt == 0 && s->method != BY_VERLET) fprintf(stream, " to a tolerance of %g", s->tolerance);
    fputc('\n', stream);
}

static void report(const carom_stage *stage, const carom_stage_record *record, bool is_quiet, FILE *stream) {
    if (is_quiet) return;
    carom_stage_report_speed(stage, record, record->counts[COUNT_STEPS], "steps", stream);
    if (!stage->has_steps && record->counts[COUNT_STEPS] > 0)
        fprintf(stream, "; the mean step was %.3g", record->time / record->counts[COUNT_STEPS]);
    fputc('\n', stream);
}

static void summarise(const carom_stage *stage, const carom_stage_record *record, json_t *object) {
    json_object_set_new(object, "method", json_string(method_name(pde_system_of(stage))));
    json_object_set_new(object, "steps_taken", json_integer((json_int_t)record->counts[COUNT_STEPS]));
    json_object_set_new(object, "steps_rejected", json_integer((json_int_t)record->counts[COUNT_REJECTED]));
    json_object_set_new(object, "cell_updates_per_second", json_real(record_rate(record, COUNT_CELL_UPDATES)));
}

static const carom_named_section SECTIONS[] = {SECTION(grid) SECTION(field) SECTION(schrodinger){0}};

const carom_engine carom_grid_engine = {.name = "grid",
                                        .work_unit = "cell updates",
                                        .work_count = COUNT_CELL_UPDATES,
                                        .key = &carom_grid_key,
                                        .sections = SECTIONS,
                                        .has_grid = true,
                                        .runs_on_ranks = true,
                                        .self_bytes = sizeof(carom_grid_run),
                                        .claims = claims,
                                        .read_scene = carom_pde_read_scene,
                                        .read_stage = carom_pde_read_stage,
                                        .is_initial_key = carom_pde_is_initial_key,
                                        .declare_columns = declare_columns,
                                        .check_stages = carom_pde_check_stages,
                                        .prefers_cpu = prefers_cpu,
                                        .check_ranks = check_ranks,
                                        .prepare = carom_grid_run_prepare,
                                        .revise = carom_grid_run_compile,
                                        .begin_stage = carom_grid_run_begin_stage,
                                        .reconfigure = carom_grid_run_begin_stage,
                                        .advance = carom_grid_run_advance,
                                        .observe = observe,
                                        .archive = carom_grid_run_archive,
                                        .stir = carom_grid_run_paint,
                                        .end_stage = carom_grid_run_check_step,
                                        .hash = carom_grid_run_hash,
                                        .destroy = carom_grid_run_destroy,
                                        .memory = carom_grid_run_memory,
                                        .describe = describe,
                                        .describe_stage = describe_stage,
                                        .report = report,
                                        .summarise = summarise};
