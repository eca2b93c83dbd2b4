#include "output/folder/recorder.h"

#include "model/yaml/yaml_text.h"
#include "output/trajectory_queue.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static carom_status locate(carom_recorder *r, const char *name, const char **path, carom_error *err) {
    *path = carom_arena_print(&r->arena, "%s/%s", r->folder, name);
    return *path ? CAROM_OK : carom_out_of_memory(err);
}

carom_status carom_recorder_locate(carom_recorder *r, const carom_model *model, const char *folder,
                                   const carom_file_set *other_inputs, carom_error *err) {
    /* A path that was cut short would name another file. */
    if (strlen(folder) >= PATH_MAX - NAME_MAX - 1)
        return carom_fail(err, CAROM_BAD_INPUT, "the folder's name is too long; give another with -o");
    r->folder = carom_arena_print(&r->arena, "%s", folder);
    if (!r->folder) return carom_out_of_memory(err);
    TRY_TAKE(&r->arena, r->files, model->output_count, err);
    r->count = model->output_count;
    TRY(locate(r, SUMMARY_FILE, &r->summary_path, err));
    TRY(locate(r, SAVED_SCENE_FILE, &r->scene_path, err));
    for (int k = 0; k < OWN_CHECKPOINTS; k++) TRY(locate(r, carom_checkpoint_names[k], &r->checkpoint_paths[k], err));
    for (int k = 0; k < r->count; k++) TRY(locate(r, model->outputs[k].file, &r->files[k].records.path, err));
    if (r->is_idle) return CAROM_OK;
    TRY(carom_results_folder_open(&r->results, model, r->folder, other_inputs, err));
    return carom_input_files_digest(&model->inputs, model->root, &r->inputs, err);
}

void carom_recorder_archive(carom_recorder *r, carom_archive *a) {
    for (int k = 0; k < r->count; k++) {
        carom_output_file *file = &r->files[k];
        carom_gsd_progress *gsd = &file->gsd;
        if (file->records.stream && fsync(fileno(file->records.stream)) != 0 && a->status == CAROM_OK)
            a->status =
                carom_fail(&a->error, CAROM_RUN_FAILED, "cannot write %s: %s; make room, and go on with --resume",
                           file->records.path, strerror(errno));
        char name[64];
        uint64_t counts[] = {(uint64_t)file->records.committed,
                             file->written,
                             gsd->index_at,
                             gsd->index_room,
                             gsd->entries,
                             gsd->frames};
        snprintf(name, sizeof name, "outputs.%d.counts", k);
        ARCHIVE_SOME(a, name, counts, COUNT_OF(counts));
        file->records.committed = (int64_t)counts[0];
        file->written = counts[1];
        *gsd = (carom_gsd_progress){
            .index_at = counts[2], .index_room = counts[3], .entries = counts[4], .frames = counts[5]};
        snprintf(name, sizeof name, "outputs.%d.times", k);
        ARCHIVE_LIST(a, name, ITEM_DOUBLE, file->series.times);
    }
}

static bool print_scene(FILE *stream, const void *root) {
    return fputs(SAVED_SCENE_HEADING, stream) >= 0 && carom_yaml_write(stream, root);
}

carom_status carom_recorder_check(carom_recorder *r, const carom_model *model, const char *resumed, bool replaces,
                                  carom_error *err) {
    size_t *written;
    TRY_TAKE(&r->arena, written, r->count, err);
    for (const carom_output_file *file = r->files; file < r->files + r->count; file++) {
        written[file - r->files] = file->written + file->series.times.count;
        struct stat found;
        if (file->records.committed > 0 &&
            (stat(file->records.path, &found) != 0 || found.st_size < file->records.committed))
            return carom_fail(err, CAROM_BAD_INPUT,
                              "%s is missing, or shorter than it was at the checkpoint; put it back, or start another "
                              "scene from the checkpoint, with `file`",
                              file->records.path);
    }
    TRY(carom_results_folder_check(&r->results, model, written, resumed, replaces, err));
    return carom_input_files_relocate(&model->inputs, model->root, r->folder, &r->scene, err);
}

static bool print_held(FILE *stream, const void *held) {
    char block[1 << 16];
    for (off_t at = 0;;) {
        const ssize_t length = pread(((const carom_held_file *)held)->descriptor, block, sizeof block, at);
        if (length <= 0 || fwrite(block, (size_t)length, 1, stream) != 1) return length == 0;
        at += length;
    }
}

carom_status carom_recorder_save_scene(const carom_recorder *r, const carom_held_file *held, carom_error *err) {
    for (; held; held = held->next) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", r->folder, held->name);
        TRY(carom_file_replace(path, print_held, held, err));
    }
    return r->results.runs_saved_scene ? CAROM_OK : carom_file_replace(r->scene_path, print_scene, r->scene, err);
}

carom_status carom_recorder_wait(carom_recorder *r, carom_error *err) {
    for (int k = 0; k < r->count; k++) TRY(carom_vtk_wait(&r->files[k].series, err));
    return carom_trajectory_queue_wait(r->trajectory_queue, err);
}

void carom_recorder_close(carom_recorder *r) {
    carom_trajectory_queue_destroy(r->trajectory_queue);
    for (int k = 0; k < r->count; k++) {
        carom_records_close(&r->files[k].records);
        carom_vtk_close(&r->files[k].series);
    }
    carom_results_folder_close(&r->results);
    free(r->inputs.items);
    carom_arena_destroy(&r->arena);
    *r = (carom_recorder){0};
}

void carom_recorder_print_row(FILE *stream, const double *row, int columns) {
    for (int column = 0; column < columns; column++)
        fprintf(stream, "%.15g%c", row[column], column + 1 < columns ? ',' : '\n');
}
