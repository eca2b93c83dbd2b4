/* What a checkpoint holds, and whether a scene can go on from it. */
#include "io/hdf5.h"
#include "model/resume_check.h"
#include "model/yaml/yaml_text.h"
#include "state/particles.h"

#include "simulation/checkpoint.h"
#include "simulation/steering.h"

#include <stdlib.h>
#include <string.h>

/* Loading gives a copy in the arena. */
static void archive_text(carom_archive *a, carom_arena *arena, const char *name, const char **text) {
    const size_t length = a->is_loading ? a->length_of(a, name) : strlen(*text);
    char *letters = a->is_loading ? carom_arena_take(arena, length + 1, 1) : (char *)*text;
    if (carom_archive_expect(a, letters, name)) carom_archive_values(a, name, ITEM_BYTE, letters, length);
    *text = letters ? letters : "";
}

static void archive_record(carom_archive *a, carom_simulation *sim, int index) {
    carom_stage_record *r = &sim->state.records[index];
    char name[64];
    double *own = r->counts;
    double counts[] = {(double)r->steps, r->time, r->wall_seconds, own[0],        own[1],
                       own[2],           own[3],  own[4],          r->has_jammed, own[5]};
    ARCHIVE_SOME(a, carom_item_name(name, "stages", index, "counts"), counts, COUNT_OF(counts));
    *r = (carom_stage_record){.steps = (int64_t)counts[0],
                              .time = counts[1],
                              .wall_seconds = counts[2],
                              .counts = {counts[3], counts[4], counts[5], counts[6], counts[7], counts[9]},
                              .has_jammed = counts[8] != 0,
                              .averages = r->averages};
    carom_archive_values(a, carom_item_name(name, "stages", index, "averages"), ITEM_UINT64, r->averages,
                         (size_t)sim->model.columns.count * sizeof *r->averages / sizeof(uint64_t));
}

/* The warnings from before the run are given again as it is read. */
static void archive_remarks(carom_archive *a, carom_simulation *sim) {
    carom_arena *arena = &sim->state.arena;
    char name[64];
    int32_t warnings = sim->warnings.count - sim->planned_warnings, changes = (int32_t)sim->state.changes.count;
    ARCHIVE(a, "warnings", warnings);
    ARCHIVE(a, "changes", changes);
    for (int k = 0; k < warnings && sim->planned_warnings + k < MAX_WARNINGS && a->status == CAROM_OK; k++) {
        const char *text = sim->warnings.each[sim->planned_warnings + k].message;
        archive_text(a, arena, carom_item_name(name, "warnings", k, "text"), &text);
        if (a->is_loading) carom_error_set(&sim->warnings.each[sim->warnings.count++], "%s", text);
    }
    for (int k = 0; k < changes && a->status == CAROM_OK; k++) {
        carom_change change = a->is_loading ? (carom_change){0} : sim->state.changes.items[k];
        ARCHIVE(a, carom_item_name(name, "changes", k, "time"), change.time);
        ARCHIVE(a, carom_item_name(name, "changes", k, "until"), change.until);
        archive_text(a, arena, carom_item_name(name, "changes", k, "what"), &change.what);
        if (!a->is_loading || !carom_archive_expect(a, APPEND(sim->state.changes, change), "list of changes") ||
            !strchr(change.what, '=') || model_was_changed(&sim->model))
            continue;
        a->status = carom_fail(&a->error, CAROM_BAD_INPUT,
                               "the run was given %.100s by hand, and so left its scene; start another scene from the "
                               "checkpoint, with `file`",
                               change.what);
    }
}

static void archive_run(carom_archive *a, carom_simulation *sim) {
    ARCHIVE(a, "has_written", sim->outputs.has_written);
    ARCHIVE(a, "has_ended_early", sim->has_ended_early);
    ARCHIVE(a, "stage_start.step", sim->state.start.step);
    ARCHIVE(a, "stage_start.time", sim->state.start.time);
    if (carom_archive_holds(a, "stage_start.shift", sim->start_shift != 0))
        ARCHIVE(a, "stage_start.shift", sim->start_shift);
    ARCHIVE(a, "position", sim->position);
    for (int k = 0; k <= sim->state.stage; k++) archive_record(a, sim, k);
    ARCHIVE(a, "step", sim->state.now.step);
    ARCHIVE(a, "time", sim->state.now.time);
    for (const carom_part *part = sim->state.engines; part; part = part->next)
        if (part->engine->archive_choices) part->engine->archive_choices(part->memory, &sim->model, a);
    archive_remarks(a, sim);
    carom_state_archive_marks(&sim->state, sim->model.output_count, a);
    carom_outputs_archive(&sim->outputs, a);
}

static void archive_engine(carom_archive *a, carom_state *state) {
    const carom_engine *engine = state->running->engine;
    if (engine->has_particles) carom_particles_archive(state, a);
    if (a->is_loading && a->status != CAROM_OK) return;
    engine->archive(state->running->memory, a);
    if (engine->has_particles) carom_tallies_archive(&state->tallies, a);
}

/* Their names, each on a line; or NULL if memory runs out. Free it. */
static char *list_columns(const carom_columns *columns) {
    char *names = NULL;
    FILE *stream = open_memstream(&names, &(size_t){0});
    for (int k = 0; stream && k < columns->count; k++) fprintf(stream, "%s\n", columns->names[k]);
    if (stream && fclose(stream) == 0) return names;
    free(names);
    return NULL;
}

static void save_columns(carom_archive *a, const carom_model *model) {
    char *names = list_columns(&model->columns);
    if (carom_archive_expect(a, names, "columns") && names)
        carom_archive_values(a, "columns.names", ITEM_BYTE, names, strlen(names));
    free(names);
}

static carom_status check_columns(carom_archive *a, carom_simulation *sim, carom_error *err) {
    const char *names = "", *scene = "";
    archive_text(a, &sim->state.arena, "columns.names", &names);
    archive_text(a, &sim->state.arena, "scene", &scene);
    TRY(carom_archive_status(a, err));
    char *present_names = list_columns(&sim->model.columns);
    if (!present_names) return carom_out_of_memory(err);
    const bool are_same = strcmp(names, present_names) == 0;
    free(present_names);
    if (are_same) return CAROM_OK;
    char *present = carom_yaml_text(sim->model.root);
    const bool is_same_scene = present && strcmp(scene, present) == 0;
    free(present);
    if (is_same_scene)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "the run has other thermo columns than this Carom gives it; use the release that began it");
    return node_fail(
        err, sim->model.run,
        "the later stages would change the thermo columns; start another scene from the checkpoint, with `file`");
}

/* Release 1.0 wrote format 1, which lacks the item. */
static void archive_defaults(carom_archive *a, void *keeps_1_0_defaults) {
    bool *keeps = keeps_1_0_defaults;
    if (carom_archive_holds(a, "keeps_1_0_defaults", true))
        ARCHIVE(a, "keeps_1_0_defaults", *keeps);
    else
        *keeps = true;
}

carom_status carom_checkpoint_read_defaults(const char *path, bool *keeps_1_0_defaults, carom_error *err) {
    return carom_hdf5_load(path, archive_defaults, keeps_1_0_defaults, err);
}

static void save_inputs(carom_archive *a, const carom_input_files *inputs) {
    carom_digests digests = {0};
    carom_archive_expect(a, carom_input_files_list(inputs, &digests), "list of inputs");
    ARCHIVE_LIST(a, "inputs", ITEM_UINT64, digests);
    free(digests.items);
}

/* Format 1 has no digests, so the files are taken as they are, and held to that from then on. */
static carom_status check_inputs(carom_archive *a, const carom_input_files *inputs, int stage, carom_error *err) {
    carom_digests digests = {0};
    if (carom_archive_holds(a, "inputs", true)) ARCHIVE_LIST(a, "inputs", ITEM_UINT64, digests);
    carom_status status = carom_archive_status(a, err);
    if (status == CAROM_OK) status = carom_input_files_check(inputs, &digests, stage, err);
    free(digests.items);
    return status;
}

static void save_yaml(carom_archive *a, const char *name, const carom_node *node) {
    char *text = carom_yaml_text(node);
    if (carom_archive_expect(a, text, name) && text) carom_archive_values(a, name, ITEM_BYTE, text, strlen(text));
    free(text);
}

static void save(carom_archive *a, void *context) {
    carom_simulation *sim = context;
    carom_model *model = &sim->model;
    save_yaml(a, "scene", model->root);
    if (model_was_changed(model)) save_yaml(a, "changed_run", model->run);
    int32_t real_bytes = sizeof(real);
    archive_text(a, &sim->state.arena, "version", &(const char *){CAROM_VERSION});
    ARCHIVE(a, "real_bytes", real_bytes);
    ARCHIVE(a, "stage", sim->state.stage);
    archive_defaults(a, &model->keeps_1_0_defaults);
    save_inputs(a, &sim->outputs.recorder.inputs);
    save_columns(a, model);
    archive_run(a, sim);
    archive_engine(a, &sim->state);
}

carom_status carom_checkpoint_save(carom_simulation *sim, const char *path, const char *earlier_path,
                                   carom_error *err) {
    if (!sim->outputs.recorder.is_idle) return carom_hdf5_save(path, earlier_path, save, sim, err);
    carom_archive nowhere = carom_archive_void();
    save(&nowhere, sim);
    return carom_archive_status(&nowhere, err);
}

/* It changes nothing in the run. */
static carom_status check_scene(carom_simulation *sim, carom_archive *a, int *reached, carom_error *err) {
    carom_model *model = &sim->model;
    const char *text = "";
    int32_t real_bytes = 0, stage = 0;
    archive_text(a, &sim->state.arena, "scene", &text);
    ARCHIVE(a, "real_bytes", real_bytes);
    ARCHIVE(a, "stage", stage);
    carom_archive_expect(a, stage >= 0, "stage");
    bool keeps_1_0_defaults = false;
    archive_defaults(a, &keeps_1_0_defaults);
    carom_archive_expect(a, keeps_1_0_defaults == model->keeps_1_0_defaults, "choice of defaults");
    TRY(carom_archive_status(a, err));
    if (real_bytes != sizeof(real))
        return carom_fail(err, CAROM_BAD_INPUT,
                          "it is from a build %s CAROM_DOUBLE; use such a build, or start a scene from it with `file`",
                          real_bytes > (int32_t)sizeof(real) ? "with" : "without");
    carom_node *earlier;
    TRY(carom_yaml_parse(&sim->state.arena, text, strlen(text), "the checkpoint's scene", true, &earlier, err));
    TRY(carom_model_check_continues(model, earlier, stage, err));
    TRY(check_inputs(a, &sim->outputs.recorder.inputs, stage, err));
    *reached = stage;
    return CAROM_OK;
}

static carom_status check_length(carom_simulation *sim, carom_error *err) {
    const carom_stage *stage = present_stage(&sim->state);
    const double done = sim->state.records[sim->state.stage].time;
    if (!stage->has_steps ? stage->duration < done : stage->steps < sim->position)
        return node_fail(err, stage->node,
                         "the stage '%s' has already run for a time of %g; it can be lengthened, but not shortened",
                         stage->name, done);
    if (!stage->has_steps) sim->position = carom_stage_parts_at(stage->duration, done);
    return CAROM_OK;
}

static carom_status load_changes(carom_archive *a, carom_simulation *sim, carom_error *err) {
    if (carom_archive_holds(a, "callbacks", false) && !sim->resumes_callbacks)
        return node_fail(err, sim->model.run,
                         "the run had a force from a program's function; resume it from that program, or start another "
                         "scene from the checkpoint, with `file`");
    if (!carom_archive_holds(a, "changed_run", false)) return CAROM_OK;
    const char *text = "";
    carom_node *changed;
    archive_text(a, &sim->state.arena, "changed_run", &text);
    TRY(carom_archive_status(a, err));
    TRY(carom_yaml_parse(&sim->model.arena, text, strlen(text), "a change in the run so far", false, &changed, err));
    /* The checkpoint has the warnings that the changes gave. */
    const int warnings = sim->warnings.count;
    const carom_status status = carom_simulation_restore_changes(sim, changed, err);
    sim->warnings.count = warnings;
    return status;
}

typedef struct {
    carom_simulation *sim;
    carom_status status; /* a fault of the scene's, whose message names its own place */
    carom_error *err;
} loading;

static void load(carom_archive *a, void *context) {
    loading *l = context;
    carom_simulation *sim = l->sim;
    l->status = check_scene(sim, a, &sim->state.stage, l->err);
    if (l->status == CAROM_OK) l->status = load_changes(a, sim, l->err);
    if (l->status == CAROM_OK) l->status = check_columns(a, sim, l->err);
    if (l->status != CAROM_OK) return;
    archive_run(a, sim);
    if (a->status == CAROM_OK) l->status = check_length(sim, l->err);
    if (a->status == CAROM_OK && l->status == CAROM_OK) l->status = carom_state_choose_engine(&sim->state, l->err);
    if (a->status == CAROM_OK && l->status == CAROM_OK) archive_engine(a, &sim->state);
}

carom_status carom_checkpoint_load(carom_simulation *sim, const char *path, carom_error *err) {
    loading l = {.sim = sim, .status = CAROM_OK, .err = err};
    TRY(carom_hdf5_load(path, load, &l, err));
    return l.status;
}

static void try_scene(carom_archive *a, void *context) {
    loading *l = context;
    l->status = check_scene(l->sim, a, &(int){0}, l->err);
}

bool carom_checkpoint_fits(carom_simulation *sim, const char *path) {
    loading l = {.sim = sim};
    return carom_hdf5_load(path, try_scene, &l, NULL) == CAROM_OK && l.status == CAROM_OK;
}
