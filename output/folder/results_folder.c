#include "output/folder/results_folder.h"

#include "io/records.h"
#include "model/resume_check.h"
#include "output/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static const char MANIFEST_FILE[] = ".carom-files", LOCK_FILE[] = ".lock";

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* A file that is there already may be the user's: it serves as the lock, and stays. */
static bool open_lock(carom_results_folder *f, const char *path) {
    for (;;) {
        f->lock = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        f->made_lock = f->lock >= 0;
        if (f->made_lock || errno != EEXIST) return f->made_lock;
        f->lock = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
        if (f->lock >= 0 || errno != ENOENT) return f->lock >= 0;
    }
}

/* Whoever made the lock's file removes it, so one that was opened just before that is not the lock any more. */
static carom_status lock_folder(carom_results_folder *f, const carom_model *model, const char *folder,
                                carom_error *err) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, LOCK_FILE);
    while (open_lock(f, path)) {
        const int cause = flock(f->lock, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
        struct stat held, named;
        f->is_locked = cause != EWOULDBLOCK && fstat(f->lock, &held) == 0 && stat(path, &named) == 0 &&
                       is_same_file(&held, &named);
        if (f->is_locked && cause)
            carom_model_warn(model, (carom_place){.file = folder},
                             "its file system has no locks; see that no other run writes there");
        if (f->is_locked) return CAROM_OK;
        close(f->lock);
        if (cause == EWOULDBLOCK)
            return carom_fail(err, CAROM_BAD_INPUT,
                              "another run is writing to %s; wait for it to end, or choose another folder with -o",
                              folder);
    }
    return carom_fail(err, CAROM_BAD_INPUT, "cannot write %.800s: %s; choose another folder with -o", path,
                      strerror(errno));
}

/* With no override, it describes the run as it stands. */
static bool runs_saved_scene(const carom_manifest *manifest, const carom_model *model) {
    char path[PATH_MAX];
    struct stat saved, given;
    carom_scene *scene;
    if (stat(carom_manifest_path(manifest, SAVED_SCENE_FILE, path), &saved) != 0 ||
        stat(model->inputs.absolute_scene_path, &given) != 0 || !is_same_file(&saved, &given) ||
        !carom_file_begins_with(path, SAVED_SCENE_HEADING) || carom_scene_open(path, &scene, NULL) != CAROM_OK)
        return false;
    const bool is_same = carom_model_is_of_scene(model, scene->root);
    carom_scene_destroy(scene);
    return is_same;
}

carom_status carom_results_folder_open(carom_results_folder *f, const carom_model *model, const char *path,
                                       const carom_file_set *other_inputs, carom_error *err) {
    TRY(carom_folder_create(path, err));
    TRY(lock_folder(f, model, path, err));
    TRY(carom_manifest_read(&f->manifest, path, MANIFEST_FILE, err));
    if (!f->manifest.was_found) TRY(carom_manifest_claim_1_0_results(&f->manifest, err));
    f->runs_saved_scene = runs_saved_scene(&f->manifest, model);
    f->other_inputs = other_inputs;
    return carom_file_set_add_inputs(&f->inputs, &model->inputs, err);
}

static carom_status want(carom_results_folder *f, carom_patterns patterns, size_t first, carom_error *err) {
    for (int k = 0; k < patterns.count; k++) {
        const carom_wanted_name wanted = {.pattern = carom_arena_print(&f->arena, "%s", patterns.each[k]),
                                          .first = carom_name_ends_with(patterns.each[k], PARTIAL_ENDING) ? 0 : first};
        if (!wanted.pattern || !APPEND(f->wanted, wanted)) return carom_out_of_memory(err);
    }
    return CAROM_OK;
}

/* A checkpoint vouches for the outputs of its run, unless a manifest knows them better. */
static carom_status vouch_for_outputs(carom_results_folder *f, const char *checkpoint, carom_error *err) {
    carom_manifest *m = &f->manifest;
    for (const carom_wanted_name *w = f->wanted.items; w < f->wanted.items + f->wanted.count; w++)
        if (carom_manifest_has_claim(m, w->pattern) ||
            (!m->was_found && !carom_name_ends_with(w->pattern, PARTIAL_ENDING)))
            TRY(carom_manifest_claim(m, w->pattern, 0, w->first, err));
    return carom_manifest_claim(m, checkpoint, 0, 0, err);
}

/* NULL unless the run writes a file of this name. */
static const carom_wanted_name *find_wanted(const carom_results_folder *f, const char *name) {
    size_t number;
    for (const carom_wanted_name *w = f->wanted.items; w < f->wanted.items + f->wanted.count; w++)
        if (carom_name_matches(w->pattern, name, &number) && number >= w->first) return w;
    return NULL;
}

static bool is_input(const carom_results_folder *f, const char *name) {
    char path[PATH_MAX];
    struct stat file;
    return stat(carom_manifest_path(&f->manifest, name, path), &file) == 0 &&
           (carom_file_set_has(&f->inputs, &file) || carom_file_set_has(f->other_inputs, &file));
}

static carom_status refuse_input(void *folder, const char *name, carom_error *err) {
    const carom_results_folder *f = folder;
    if (!find_wanted(f, name) || !is_input(f, name)) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT,
                      "the run would write over %s/%s, which it reads; choose another folder with -o, or read a copy",
                      f->manifest.folder, name);
}

static carom_status refuse_users_file(void *folder, const char *name, carom_error *err) {
    const carom_results_folder *f = folder;
    return find_wanted(f, name) ? carom_manifest_check_free(&f->manifest, name, err) : CAROM_OK;
}

static carom_status refuse_results(void *folder, const char *name, carom_error *err) {
    const carom_results_folder *f = folder;
    if (!find_wanted(f, name) || !carom_manifest_owns(&f->manifest, name)) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT,
                      "%s already holds results (%s); choose another folder with -o, or pass --resume or --overwrite",
                      f->manifest.folder, name);
}

carom_status carom_results_folder_check(carom_results_folder *f, const carom_model *model, const size_t *written,
                                        const char *resumed, bool replaces, carom_error *err) {
    for (int k = 0; k < model->output_count; k++) {
        const carom_output *output = &model->outputs[k];
        TRY(want(f, writer_patterns(output->writer, output->file), written[k], err));
    }
    if (resumed) TRY(vouch_for_outputs(f, resumed, err));
    TRY(carom_manifest_settle(&f->manifest, err));
    TRY(want(f, carom_patterns_of(SUMMARY_FILE, false), 0, err));
    for (const carom_held_file *held = model->inputs.held; held; held = held->next) {
        if (find_wanted(f, held->name))
            return carom_fail(err, CAROM_BAD_INPUT, "an output and an input are both called %s; rename the output",
                              held->name);
        TRY(want(f, carom_patterns_of(held->name, false), 0, err));
    }
    if (!f->runs_saved_scene) TRY(want(f, carom_patterns_of(SAVED_SCENE_FILE, false), 0, err));
    for (int k = 0; k < OWN_CHECKPOINTS; k++)
        TRY(want(f, carom_patterns_of(carom_checkpoint_names[k], k != CHECKPOINT_LAST), 0, err));
    TRY(carom_manifest_visit(&f->manifest, refuse_input, f, err));
    if (!replaces) TRY(carom_manifest_visit(&f->manifest, refuse_results, f, err));
    TRY(carom_manifest_visit(&f->manifest, refuse_users_file, f, err));
    /* Where a file system ignores case, a file may be listed under another spelling. */
    for (size_t k = 0; k < f->wanted.count; k++) TRY(refuse_users_file(f, f->wanted.items[k].pattern, err));
    return CAROM_OK;
}

bool carom_results_folder_holds_results(const carom_results_folder *f) {
    json_t *files = f->manifest.files;
    for (void *at = json_object_iter(files); at && !f->manifest.failed_at_start;
         at = json_object_iter_next(files, at)) {
        const char *name = json_object_iter_key(at);
        if (strcmp(name, SAVED_SCENE_FILE) != 0 && !carom_name_ends_with(name, PARTIAL_ENDING) && !is_input(f, name))
            return true;
    }
    return false;
}

static bool is_written_anew(const carom_results_folder *f, const char *name) {
    const carom_wanted_name *wanted = find_wanted(f, name);
    return wanted && (strstr(wanted->pattern, "{}") || carom_name_ends_with(name, PARTIAL_ENDING) ||
                      strcmp(name, SUMMARY_FILE) == 0);
}

static void remove_results(carom_results_folder *f, bool removes_all) {
    json_t *files = f->manifest.files;
    for (void *at = json_object_iter(files); at;) {
        const char *name = json_object_iter_key(at);
        at = json_object_iter_next(files, at);
        if ((removes_all || is_written_anew(f, name)) && !is_input(f, name)) carom_manifest_remove(&f->manifest, name);
    }
}

carom_status carom_results_folder_clear(carom_results_folder *f, const carom_input_files *inputs, bool removes_all,
                                        carom_error *err) {
    carom_manifest *m = &f->manifest;
    /* The checkpoints go first, lest they outlive the outputs that they speak of. */
    for (int k = OWN_CHECKPOINTS - 1; k >= 0 && removes_all; k--) carom_manifest_remove(m, carom_checkpoint_names[k]);
    for (const carom_wanted_name *w = f->wanted.items; w < f->wanted.items + f->wanted.count; w++)
        TRY(carom_manifest_claim(m, w->pattern, w->first, w->first, err));
    m->failed_at_start = false;
    if (!carom_input_files_list(inputs, &m->inputs)) return carom_out_of_memory(err);
    /* With the manifest written first, a kill leaves no file unknown. On a full disk it must wait for room. */
    const bool is_written = carom_manifest_write(m, NULL) == CAROM_OK;
    remove_results(f, removes_all);
    if (!is_written) TRY(carom_manifest_write(m, err));
    f->is_claimed = true;
    return CAROM_OK;
}

void carom_results_folder_close(carom_results_folder *f) {
    char path[PATH_MAX];
    /* If this fails, the claims stand, as after a kill. */
    if (f->is_claimed && carom_manifest_settle(&f->manifest, NULL) == CAROM_OK) {
        carom_manifest_remove(&f->manifest, SUMMARY_FILE PARTIAL_ENDING);
        carom_manifest_write(&f->manifest, NULL);
    }
    if (f->is_locked && f->made_lock) unlink(carom_manifest_path(&f->manifest, LOCK_FILE, path));
    if (f->is_locked) close(f->lock);
    carom_manifest_destroy(&f->manifest);
    free(f->wanted.items);
    free(f->inputs.items);
    carom_arena_destroy(&f->arena);
    *f = (carom_results_folder){0};
}
