/* A sweep. Its jobs are threads, since a GPU runs the streams of one process at once, and processes by turns.
 * Among ranks, each takes every so-manyth point, and runs it alone. */
#include "api/entry.h"
#include "simulation/checkpoint.h"
#include "sweep/table.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Runs up to these sizes leave most of a GPU idle, and many of them fit in its memory. */
enum { SMALL_PARTICLES = 100000, SMALL_CELLS = 1000000, MAX_JOBS_ON_A_GPU = 16 };
static const double SECONDS_BETWEEN_TABLES = 2;
#define TABLE_FILE "sweep.csv"

typedef struct {
    const carom_scene *scene;
    const carom_options *options;
    const carom_sweep_def *def;
    carom_sweep_points points;
    char folder[PATH_MAX];
    const char *table_path;
    carom_manifest manifest;
    carom_file_set inputs; /* of all the points */
    char device[32];       /* this rank's */
    bool *prefer_cpu;      /* for each point */
    int jobs, threads, folder_lock;
    bool knows_inputs;
    bool is_large, draws; /* some point */

    pthread_mutex_t lock; /* over the rest, and over telling */
    carom_sweep_table table;
    int begun, ended;
    double tabled_at;
    /* On --resume, the earlier table stays until some point has shown that the folder is this scene's. */
    bool keeps_earlier_table;
} sweep;

CAROM_PRINTF(2, 3) static void tell(const sweep *s, const char *format, ...) {
    char line[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (s->def->tell) s->def->tell(line, s->def->context);
}

/* It borrows from the sweep's. Destroy its arena after a failure too. */
static carom_status scene_of_point(const sweep *s, int point, carom_scene *scene, carom_error *err) {
    char name[PATH_MAX], folder[2 * PATH_MAX];
    carom_sweep_point_name(&s->points, point, name);
    snprintf(folder, sizeof folder, "%s/%s", s->options->folder, name);
    *scene = *s->scene;
    scene->arena = (carom_arena){0};
    scene->keeps_1_0_defaults = s->options->resumes && carom_folder_keeps_1_0_defaults(folder);
    return carom_sweep_point_apply(&s->points, point, scene, err);
}

static carom_status survey_point(sweep *s, int point, carom_error *err) {
    carom_scene scene;
    carom_model model = {0};
    carom_warnings warnings = {0};
    carom_status status = scene_of_point(s, point, &scene, err);
    if (status == CAROM_OK) status = carom_model_read(&model, &scene, &warnings, err);
    s->knows_inputs &= carom_file_set_add_inputs(&s->inputs, &model.inputs, NULL) == CAROM_OK;
    if (status == CAROM_OK)
        s->is_large |= model.has_grid ? grid_cells(&model.grid) > SMALL_CELLS : model.census.count > SMALL_PARTICLES;
    s->prefer_cpu[point] = status == CAROM_OK && carom_model_prefers_cpu(&model);
    for (int k = 0; status == CAROM_OK && k < model.output_count; k++) s->draws |= output_is_picture(&model.outputs[k]);
    carom_model_destroy(&model);
    carom_arena_destroy(&scene.arena);
    return status;
}

/* If no point is sound, the fault is in the scene or the command, and nothing is run. */
static carom_status survey(sweep *s, carom_error *err) {
    bool has_sound_point = false;
    s->knows_inputs = true;
    TRY_TAKE(&s->points.arena, s->prefer_cpu, s->points.count, err);
    for (int point = s->points.count - 1; point >= 0; point--)
        has_sound_point |= survey_point(s, point, err) == CAROM_OK;
    if (!s->knows_inputs) return carom_out_of_memory(err);
    return has_sound_point ? CAROM_OK : CAROM_BAD_INPUT;
}

static const char *device_asked(const sweep *s) { return s->options->device ? s->options->device : "auto"; }

static carom_status choose_jobs(sweep *s, carom_error *err) {
    const carom_options *options = s->options;
    if (s->draws && s->def->jobs > 1)
        return carom_fail(err, CAROM_BAD_INPUT, "points with images or videos run one at a time; leave out --jobs");
    carom_device dev;
    TRY(carom_device_open_among(s->options->ranks, device_asked(s), options->threads, &dev, err));
    snprintf(s->device, sizeof s->device, "%s", device_asked(s));
    if (dev.ranks && dev.is_gpu) snprintf(s->device, sizeof s->device, "gpu:%d", dev.index);
    s->jobs = dev.is_gpu && dev.threads > MAX_JOBS_ON_A_GPU ? MAX_JOBS_ON_A_GPU : dev.threads;
    if (s->is_large || s->draws) s->jobs = 1;
    if (s->def->jobs > 0) s->jobs = s->def->jobs;
    if (s->jobs > s->points.count) s->jobs = s->points.count;
    s->threads = dev.threads > s->jobs ? dev.threads / s->jobs : 1;
    if (!s->def->is_quiet && ranks_is_first(options->ranks))
        tell(s, "Sweeping %d points, %d at a time, on %s.", s->points.count,
             (int)fmin(s->points.count, s->jobs * ranks_count(options->ranks)), carom_device_describe(&dev).message);
    carom_device_close(&dev);
    return CAROM_OK;
}

static void warn_of_points_left_out(const sweep *s) {
    json_t *names = json_object();
    char name[PATH_MAX];
    for (int point = 0; point < s->points.count; point++) {
        carom_sweep_point_name(&s->points, point, name);
        json_object_set_new_nocheck(names, name, json_null());
    }
    DIR *folder = opendir(s->folder);
    int left_out = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (!strchr(entry->d_name, '=') || json_object_get(names, entry->d_name)) continue;
        if (left_out++ == 0) snprintf(name, sizeof name, "%s", entry->d_name);
    }
    if (left_out > 0)
        tell(s,
             "warning: sweep.csv will lack %d of the points in %s, such as %s; give their values too, and those that "
             "have finished are entered without being run again",
             left_out, s->folder, name);
    if (folder) closedir(folder);
    json_decref(names);
}

static carom_status claim_table(sweep *s, carom_error *err) {
    carom_manifest *manifest = &s->manifest;
    const char *path = carom_arena_print(&s->points.arena, "%s/" TABLE_FILE, s->folder);
    if (!path) return carom_out_of_memory(err);
    TRY(carom_manifest_read(manifest, s->folder, ".carom-sweep", err));
    /* Release 1.0 kept no manifest. */
    if (!manifest->was_found && carom_sweep_table_recognise(path))
        TRY(carom_manifest_claim(manifest, TABLE_FILE, 0, 0, err));
    TRY(carom_manifest_settle(manifest, err));
    if (carom_manifest_owns(manifest, TABLE_FILE) && !s->options->resumes && !s->options->overwrites)
        return carom_fail(
            err, CAROM_BAD_INPUT,
            "%.800s already holds a sweep; choose another folder with -o, or pass --resume or --overwrite", s->folder);
    s->keeps_earlier_table = s->options->resumes && carom_manifest_owns(manifest, TABLE_FILE);
    const carom_patterns names = carom_patterns_of(TABLE_FILE, false);
    for (int k = 0; k < names.count; k++) {
        TRY(carom_manifest_check_free(manifest, names.each[k], err));
        TRY(carom_manifest_claim(manifest, names.each[k], 0, 0, err));
    }
    carom_manifest_remove(manifest, TABLE_FILE PARTIAL_ENDING);
    TRY(carom_manifest_write(manifest, err));
    s->table_path = path;
    return CAROM_OK;
}

static carom_status write_table(const sweep *s, carom_error *err) {
    return s->table_path && !s->keeps_earlier_table ? carom_sweep_table_write(&s->table, s->table_path, err) : CAROM_OK;
}

static carom_status claim_folder(sweep *s, carom_error *err) {
    TRY(carom_folder_choose(s->options, s->folder, err));
    if (!ranks_is_first(s->options->ranks)) return CAROM_OK;
    TRY(carom_folder_create(s->folder, err));
    s->folder_lock = open(s->folder, O_RDONLY | O_CLOEXEC);
    /* Where a folder cannot be locked, each point still is. */
    if (s->folder_lock >= 0 && flock(s->folder_lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "another sweep is writing to %.800s; wait for it to end, or choose another folder with -o",
                          s->folder);
    TRY(claim_table(s, err));
    if (s->options->resumes) warn_of_points_left_out(s);
    return write_table(s, err);
}

static carom_status run_point(const sweep *s, int point, const char *name, carom_simulation **sim, carom_error *err) {
    const carom_options *options = s->options;
    const bool is_free = s->prefer_cpu[point] && strcmp(device_asked(s), "auto") == 0;
    carom_scene scene;
    carom_status status = scene_of_point(s, point, &scene, err);
    if (status == CAROM_OK)
        status = carom_simulation_prepare(&scene, is_free ? "auto" : s->device, s->threads, sim, err);
    carom_arena_destroy(&scene.arena);
    TRY(status);
    (*sim)->device.is_shared = s->jobs > 1;
    const char *folder = carom_arena_print(&(*sim)->model.arena, "%s/%s", s->folder, name);
    if (!folder) return carom_out_of_memory(err);
    const carom_recording recording = {.overwrites = options->overwrites,
                                       .resumes = options->resumes,
                                       .skips_checkpoints = options->skips_checkpoints,
                                       .other_inputs = &s->inputs};
    TRY(carom_simulation_open_results(*sim, folder, recording, err));
    TRY(carom_simulation_run_watched(*sim, INT64_MAX, HUGE_VAL, s->def->watch, s->def->context, err));
    return carom_simulation_stop(*sim, err);
}

static int own_points(const sweep *s) {
    const int ranks = ranks_count(s->options->ranks);
    return (s->points.count + ranks - 1 - ranks_own(s->options->ranks)) / ranks;
}

static void tell_alerts(const sweep *s, carom_simulation *sim) {
    const char *text;
    for (int k = 0; carom_simulation_describe(sim, CAROM_STAGE_ALERT, k, &text, NULL) == CAROM_OK; k++)
        if (*text) tell(s, "%.*s", (int)strlen(text) - 1, text);
}

static void report(sweep *s, int point, const char *name, carom_simulation *sim, const char *failure) {
    carom_sweep_table_enter(&s->table, point, sim, failure);
    s->ended++;
    if (sim && sim->outputs.recorder.files) s->keeps_earlier_table = false;
    for (int k = 0; sim && k < sim->warnings.count; k++) tell(s, "%s: %s", name, sim->warnings.each[k].message);
    if (sim) tell_alerts(s, sim);
    if (failure)
        tell(s, "%s failed: %s", name, failure);
    else if (!s->def->is_quiet && s->table.rows[point].outcome == RUN_FINISHED)
        tell(s, "%s finished (%d of %d%s)", name, s->ended, own_points(s), s->options->ranks ? " on its rank" : "");
    if (s->options->ranks || carom_host_seconds() < s->tabled_at + SECONDS_BETWEEN_TABLES) return;
    /* A failure that lasts is reported by the last writing. */
    write_table(s, NULL);
    s->tabled_at = carom_host_seconds();
}

static void *work(void *context) {
    sweep *s = context;
    const locale_t callers = plain_locale_enter();
    while (!(s->def->watch && s->def->watch(NULL, s->def->context))) {
        pthread_mutex_lock(&s->lock);
        const int point = s->begun++ * ranks_count(s->options->ranks) + ranks_own(s->options->ranks);
        pthread_mutex_unlock(&s->lock);
        if (point >= s->points.count) break;
        char name[PATH_MAX];
        carom_sweep_point_name(&s->points, point, name);
        carom_simulation *sim = NULL;
        carom_error error = {""};
        const carom_status status = run_point(s, point, name, &sim, &error);
        pthread_mutex_lock(&s->lock);
        report(s, point, name, sim, status == CAROM_OK ? NULL : error.message);
        pthread_mutex_unlock(&s->lock);
        carom_simulation_destroy(sim);
    }
    plain_locale_leave(callers);
    return NULL;
}

static carom_status run_jobs(sweep *s, carom_error *err) {
    pthread_t *others = calloc((size_t)s->jobs, sizeof *others);
    if (!others) return carom_out_of_memory(err);
    int count = 0;
    while (count + 1 < s->jobs && pthread_create(&others[count], NULL, work, s) == 0) count++;
    if (count + 1 < s->jobs) tell(s, "warning: only %d jobs could be started", count + 1);
    work(s);
    while (count > 0) pthread_join(others[--count], NULL);
    free(others);
    TRY(carom_sweep_table_merge(&s->table, s->options->ranks, err));
    if (carom_sweep_table_count(&s->table, RUN_FINISHED) + carom_sweep_table_count(&s->table, RUN_STOPPED) > 0)
        s->keeps_earlier_table = false;
    return write_table(s, err);
}

static carom_status run(sweep *s, carom_error *err) {
    TRY(carom_sweep_points_read(s->def, &s->points, err));
    TRY(survey(s, err));
    TRY(carom_sweep_table_create(&s->table, &s->points, err));
    TRY(choose_jobs(s, err));
    TRY(claim_folder(s, err));
    TRY(carom_ranks_agree(s->options->ranks, CAROM_OK, err));
    TRY(run_jobs(s, err));
    if (!s->table_path) return CAROM_OK;
    const int finished = carom_sweep_table_count(&s->table, RUN_FINISHED);
    const int failed = carom_sweep_table_count(&s->table, RUN_FAILED);
    const int left = s->points.count - finished - failed;
    if (!s->def->is_quiet && !s->keeps_earlier_table) tell(s, "The averages are in %s", s->table_path);
    if (left > 0)
        carom_error_set(
            err, "stopped with %d of %d points left; the same command with `-o %.800s --resume` goes on from there",
            left, s->points.count, s->folder);
    else if (s->keeps_earlier_table)
        carom_error_set(err, "no point could go on, so %.800s is left as it was", s->table_path);
    else if (failed > 0)
        carom_error_set(err, "%d of %d points failed; %.800s says why", failed, s->points.count, s->table_path);
    return left > 0 ? CAROM_STOPPED : failed > 0 ? CAROM_RUN_FAILED : CAROM_OK;
}

static carom_status run_and_close(sweep s, carom_error *err) {
    const carom_status status = run(&s, err);
    /* If this fails, the claims stand, as after a kill. */
    if (s.table_path && carom_manifest_settle(&s.manifest, NULL) == CAROM_OK) carom_manifest_write(&s.manifest, NULL);
    carom_manifest_destroy(&s.manifest);
    free(s.inputs.items);
    if (s.folder_lock >= 0) close(s.folder_lock);
    carom_sweep_table_destroy(&s.table);
    carom_arena_destroy(&s.points.arena);
    return status;
}

carom_status carom_sweep_run(const carom_scene *scene, const carom_options *options, const carom_sweep_def *def,
                             carom_error *error) {
    REFUSE_NULL(scene, error);
    REFUSE_NULL(options, error);
    REFUSE_NULL(options->folder, error);
    REFUSE_NULL(def, error);
    if (def->variation_count > 0) REFUSE_NULL(def->variations, error);
    const sweep s = {
        .scene = scene, .options = options, .def = def, .folder_lock = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
    RETURN_WITHIN(NULL, error, run_and_close(s, error));
}
