/* Release 1.0 kept no manifest. Its saved scene says what it wrote. */
#include "io/records.h"
#include "output/folder/results_folder.h"
#include "output/summary.h"
#include "output/writer.h"

typedef struct {
    carom_manifest *manifest;
    bool has_ended; /* so that no file of it is half written */
} earlier_run;

static carom_status claim_patterns(earlier_run run, carom_patterns patterns, carom_error *err) {
    for (int k = 0; k < patterns.count; k++)
        if (!run.has_ended || !carom_name_ends_with(patterns.each[k], PARTIAL_ENDING))
            TRY(carom_manifest_claim(run.manifest, patterns.each[k], 0, 0, err));
    return CAROM_OK;
}

static carom_status claim(earlier_run run, const char *name, bool grows, carom_error *err) {
    return claim_patterns(run, carom_patterns_of(name, grows), err);
}

static const char *first_thermo_file(const carom_node *outputs) {
    for (int k = 0; outputs && k < outputs->count; k++) {
        const carom_node *file = carom_node_get(outputs->items[k], "thermo");
        if (file) return file->text;
    }
    return DEFAULT_THERMO_FILE;
}

static carom_status claim_all(earlier_run run, const carom_node *outputs, carom_error *err) {
    char path[PATH_MAX];
    const char *thermo = first_thermo_file(outputs);
    /* A saved scene alone may be a user's copy. */
    if (!run.has_ended && !carom_file_begins_with(carom_manifest_path(run.manifest, thermo, path), "step,time,"))
        return CAROM_OK;
    TRY(claim(run, thermo, true, err));
    TRY(claim(run, SAVED_SCENE_FILE, false, err));
    TRY(claim(run, run.has_ended ? SUMMARY_FILE : SUMMARY_FILE PARTIAL_ENDING, true, err));
    TRY(claim(run, CHECKPOINT_FILE, false, err));
    TRY(claim(run, EARLIER_CHECKPOINT_FILE, true, err));
    TRY(claim(run, DAMAGED_CHECKPOINT_FILE, true, err));
    for (int k = 0; outputs && k < outputs->count; k++) {
        const carom_writer *writer;
        const carom_node *file = carom_output_file_node(outputs->items[k], &writer);
        if (file) TRY(claim_patterns(run, writer_patterns(writer, file->text), err));
    }
    return CAROM_OK;
}

carom_status carom_manifest_claim_1_0_results(carom_manifest *manifest, carom_error *err) {
    char path[PATH_MAX];
    const earlier_run run = {.manifest = manifest,
                             .has_ended = carom_summary_read(carom_manifest_path(manifest, SUMMARY_FILE, path)).exists};
    carom_scene *scene;
    carom_manifest_path(manifest, SAVED_SCENE_FILE, path);
    if (!carom_file_begins_with(path, SAVED_SCENE_HEADING) || carom_scene_open(path, &scene, NULL) != CAROM_OK)
        return run.has_ended ? claim(run, SUMMARY_FILE, true, err) : CAROM_OK;
    const carom_status status = claim_all(run, carom_node_get(scene->root, "output"), err);
    carom_scene_destroy(scene);
    return status;
}
