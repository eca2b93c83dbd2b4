/* Opening a run's folder of results, and from which checkpoint the run goes on. */
#include "io/hdf5.h"
#include "model/resume_check.h"
#include "output/summary.h"
#include "simulation/checkpoint.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

enum { NO_CHECKPOINT = -1 };

typedef struct {
    int which;
    bool last_is_damaged;
} resumption;

static bool is_file(const char *path) {
    struct stat found;
    return stat(path, &found) == 0 && S_ISREG(found.st_mode);
}

/* All the checkpoints in a folder are of one run, so any that can be read will do. */
bool carom_folder_keeps_1_0_defaults(const char *folder) {
    for (int k = 0; k < CHECKPOINT_DAMAGED; k++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, carom_checkpoint_names[k]);
        bool keeps = false;
        if (is_file(path) && carom_checkpoint_read_defaults(path, &keeps, NULL) == CAROM_OK) return keeps;
    }
    return false;
}

static carom_status find_latest_whole(carom_simulation *sim, resumption *from, carom_error *err) {
    const char *const *paths = sim->outputs.recorder.checkpoint_paths;
    carom_error damage = {""};
    for (int k = 0; k < CHECKPOINT_DAMAGED && from->which == NO_CHECKPOINT; k++) {
        if (!is_file(paths[k])) continue;
        if (carom_hdf5_verify(paths[k], *damage.message ? NULL : &damage) == CAROM_OK)
            from->which = k;
        else if (k == CHECKPOINT_LAST)
            from->last_is_damaged = true;
    }
    if (!*damage.message) return CAROM_OK;
    if (from->which == NO_CHECKPOINT)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "%.800s, and no earlier checkpoint is whole; restore one, or start afresh with --overwrite",
                          damage.message);
    carom_model_warn(&sim->model, (carom_place){.file = paths[from->which]}, "going on from this, as %s",
                     damage.message);
    return CAROM_OK;
}

/* The stage in which a run failed may be mended, and is then run again. */
static bool mends_failed_stage(carom_simulation *sim, const char *latest) {
    const char *before = sim->outputs.recorder.checkpoint_paths[CHECKPOINT_OF_STAGE];
    return is_file(before) && carom_summary_read(sim->outputs.recorder.summary_path).has_failed &&
           !carom_checkpoint_fits(sim, latest) && carom_hdf5_verify(before, NULL) == CAROM_OK &&
           carom_checkpoint_fits(sim, before);
}

static carom_status resume(carom_simulation *sim, resumption *from, carom_error *err) {
    const carom_recorder *r = &sim->outputs.recorder;
    if (!r->is_idle) TRY(find_latest_whole(sim, from, err));
    if (from->which != NO_CHECKPOINT && mends_failed_stage(sim, r->checkpoint_paths[from->which]))
        from->which = CHECKPOINT_OF_STAGE;
    sim->planned_warnings = sim->warnings.count;
    TRY(carom_broadcast(sim->device.ranks, &from->which, sizeof from->which, err));
    if (from->which == NO_CHECKPOINT) return CAROM_OK;
    TRY(carom_checkpoint_load(sim, r->checkpoint_paths[from->which], err));
    sim->state.stage_has_begun = sim->was_resumed = true;
    sim->checkpoints.stage = sim->state.stage;
    return CAROM_OK;
}

/* The last stage whose results a fresh start must make again, or -1 if the model would not. */
static int last_stage_repeated(const carom_simulation *sim) {
    const carom_recorder *r = &sim->outputs.recorder;
    carom_scene *earlier;
    if (!carom_manifest_owns(&r->results.manifest, SAVED_SCENE_FILE) ||
        carom_scene_open(r->scene_path, &earlier, NULL) != CAROM_OK)
        return -1;
    const carom_node *run = carom_node_get(earlier->root, "run");
    const carom_summary summary = carom_summary_read(r->summary_path);
    int stage = summary.has_failed && summary.stages > 1 ? summary.stages - 2 : run ? run->count - 1 : -1;
    if (stage >= 0 && carom_model_check_continues(&sim->model, earlier->root, stage, NULL) != CAROM_OK) stage = -1;
    carom_scene_destroy(earlier);
    return stage;
}

/* Without a checkpoint a run starts afresh, which must not cost results that it will not make again. */
static carom_status check_nothing_is_lost(const carom_simulation *sim, carom_error *err) {
    const carom_recorder *r = &sim->outputs.recorder;
    if (!carom_results_folder_holds_results(&r->results)) return CAROM_OK;
    const int stage = last_stage_repeated(sim);
    if (stage >= 0) return carom_input_files_check(&r->inputs, &r->results.manifest.inputs, stage, err);
    return carom_fail(err, CAROM_BAD_INPUT,
                      "%s holds the results of a different scene, and no checkpoint to go on from; choose another "
                      "folder with -o, or replace them with --overwrite",
                      r->folder);
}

/* Checkpoints later than the one that was loaded must go before the outputs are cut back. A damaged one is set aside,
 * or it would take the place of a good one. */
static carom_status drop_later_checkpoints(const carom_recorder *r, resumption from, carom_error *err) {
    const char *const *paths = r->checkpoint_paths;
    bool is_done = !from.last_is_damaged || rename(paths[CHECKPOINT_LAST], paths[CHECKPOINT_DAMAGED]) == 0;
    if (is_done && from.which == CHECKPOINT_OF_STAGE) {
        unlink(paths[CHECKPOINT_PREVIOUS]);
        is_done = rename(paths[CHECKPOINT_OF_STAGE], paths[CHECKPOINT_LAST]) == 0;
    }
    return is_done ? CAROM_OK : carom_file_failure(paths[CHECKPOINT_LAST], errno, err);
}

static carom_status check_folder(carom_simulation *sim, carom_recording recording, resumption from, carom_error *err) {
    const char *resumed = from.which == NO_CHECKPOINT ? NULL : carom_checkpoint_names[from.which];
    TRY(carom_recorder_check(&sim->outputs.recorder, &sim->model, resumed, recording.overwrites || recording.resumes,
                             err));
    return recording.resumes && !resumed && !recording.overwrites ? check_nothing_is_lost(sim, err) : CAROM_OK;
}

static carom_status begin_files(carom_simulation *sim, carom_error *err) {
    TRY(carom_outputs_open(&sim->outputs, err));
    return sim->outputs.image_writer && sim->was_resumed ? carom_image_writer_cut_back(sim->outputs.image_writer, err)
                                                         : CAROM_OK;
}

static carom_status take_folder(carom_simulation *sim, carom_recording recording, resumption from, carom_error *err) {
    carom_recorder *r = &sim->outputs.recorder;
    const bool removes_all = !sim->was_resumed && (recording.overwrites || recording.resumes);
    TRY(drop_later_checkpoints(r, from, err));
    TRY(carom_results_folder_clear(&r->results, &r->inputs, removes_all, err));
    TRY(carom_summary_reserve(&sim->outputs, err));
    const carom_status status = begin_files(sim, &sim->state.failure);
    if (status == CAROM_OK) return CAROM_OK;
    sim->state.outcome = RUN_FAILED;
    r->results.manifest.failed_at_start = !sim->was_resumed;
    carom_summary_write(&sim->outputs, NULL, NULL);
    return carom_fail(err, status, "%s", sim->state.failure.message);
}

static carom_status open_results(carom_simulation *sim, const char *folder, carom_recording recording,
                                 carom_error *err) {
    carom_recorder *r = &sim->outputs.recorder;
    TRY(carom_checkpoints_begin(sim, !recording.skips_checkpoints, err));
    TRY(carom_image_writer_provide(&sim->outputs, err));
    r->is_idle = !ranks_is_first(sim->device.ranks);
    TRY(carom_recorder_locate(r, &sim->model, folder, recording.other_inputs, err));
    carom_outputs_attach(&sim->outputs);
    sim->planned_warnings = sim->warnings.count;
    resumption from = {.which = NO_CHECKPOINT};
    if (recording.resumes) TRY(resume(sim, &from, err));
    if (!r->is_idle) TRY(check_folder(sim, recording, from, err));
    TRY(carom_ranks_agree(sim->device.ranks, CAROM_OK, err));
    return r->is_idle ? CAROM_OK : take_folder(sim, recording, from, err);
}

carom_status carom_simulation_open_results(carom_simulation *sim, const char *folder, carom_recording recording,
                                           carom_error *err) {
    const carom_status status = carom_ranks_agree(sim->device.ranks, open_results(sim, folder, recording, err), err);
    if (status != CAROM_OK) carom_recorder_close(&sim->outputs.recorder);
    carom_outputs_attach(&sim->outputs);
    return status;
}

/* Making the folder is what claims it, so runs that start together get different ones. */
static carom_status choose_folder(const carom_options *options, char folder[PATH_MAX], carom_error *err) {
    snprintf(folder, PATH_MAX, "%s", options->folder);
    if (!options->takes_free_folder) return CAROM_OK;
    TRY(carom_folder_create(dirname(folder), err));
    snprintf(folder, PATH_MAX, "%s", options->folder);
    size_t length = strlen(folder);
    while (length > 1 && folder[length - 1] == '/') length--;
    for (int number = 2; mkdir(folder, 0777) != 0 && errno == EEXIST && !options->overwrites && !options->resumes;
         number++)
        snprintf(folder + length, PATH_MAX - length, ".%d", number);
    return CAROM_OK;
}

carom_status carom_folder_choose(const carom_options *options, char folder[PATH_MAX], carom_error *err) {
    if (ranks_is_first(options->ranks)) TRY(choose_folder(options, folder, err));
    return carom_broadcast(options->ranks, folder, PATH_MAX, err);
}

carom_status carom_simulation_record_as(carom_simulation *sim, const carom_options *options, carom_error *err) {
    char folder[PATH_MAX];
    TRY(carom_image_writer_provide(&sim->outputs, err));
    TRY(carom_folder_choose(options, folder, err));
    sim->resumes_callbacks = options->resumes_forces;
    const carom_recording recording = {.overwrites = options->overwrites,
                                       .resumes = options->resumes,
                                       .skips_checkpoints = options->skips_checkpoints};
    return carom_simulation_open_results(sim, folder, recording, err);
}
