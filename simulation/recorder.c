#include "simulation/recorder.h"

#include "simulation/yaml_text.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char SAVED_SCENE_HEADING[] = "# The scene as it ran, with defaults and overrides filled in.\n";

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool is_saved_scene(const char *path) {
    char line[sizeof SAVED_SCENE_HEADING] = "";
    FILE *stream = fopen(path, "re");
    if (!stream) return false;
    const bool is_ours = fgets(line, sizeof line, stream) && strcmp(line, SAVED_SCENE_HEADING) == 0;
    fclose(stream);
    return is_ours;
}

static bool is_input(const carom_plan *plan, const char *path) {
    bool is_read = is_same_file(path, plan->path) && !is_saved_scene(path);
    for (int k = 0; plan->inputs.opened && k < plan->inputs.opened->count; k++)
        is_read |= is_same_file(path, plan->inputs.opened->items[k]->text);
    return is_read;
}

/* What the earlier run wrote must not pass for this run's. Its saved scene says what that was. */
static void remove_earlier_outputs(carom_plan *plan, const char *folder, const char *scene_path) {
    carom_scene *earlier;
    if (!is_saved_scene(scene_path) || carom_scene_open(scene_path, &earlier, NULL) != CAROM_OK) return;
    const carom_node *outputs = carom_node_get(earlier->root, "output");
    bool names_thermo = false;
    for (int k = 0; k <= (outputs ? outputs->count : 0); k++) {
        const carom_node *entry = outputs && k < outputs->count ? outputs->items[k] : NULL;
        carom_output_kind kind;
        const carom_node *file = carom_output_file_node(entry, &kind);
        names_thermo |= kind == OUTPUT_THERMO;
        const char *name = file ? file->text : entry || names_thermo ? "" : DEFAULT_THERMO_FILE;
        const char *path = carom_arena_print(&plan->arena, "%s/%s", folder, name);
        if (!path || !*name || strchr(name, '/') || is_input(plan, path)) continue;
        unlink(path);
        char numbered[PATH_MAX];
        for (size_t number = 0; carom_path_number(path, number, numbered) && unlink(numbered) == 0;) number++;
        if (kind == OUTPUT_FIELDS && strlen(name) >= strlen(".pvd")) carom_vtk_remove_frames(path);
    }
    carom_scene_destroy(earlier);
}

static carom_status claim(carom_plan *plan, const char *folder, const char *name, bool overwrites, const char **path,
                          carom_error *err) {
    *path = carom_arena_print(&plan->arena, "%s/%s", folder, name);
    if (!*path) return carom_out_of_memory(err);
    char first[PATH_MAX];
    carom_path_number(*path, 0, first);
    if (access(first, F_OK) != 0) return CAROM_OK;
    if (is_input(plan, *path))
        return carom_fail(err, CAROM_BAD_INPUT,
                          "the run would write over %s, which it reads; choose another folder with -o", *path);
    if (overwrites) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT,
                      "%s already holds results (%s); choose another folder with -o, or pass --overwrite", folder,
                      name);
}

static carom_status save_scene(const carom_plan *plan, const char *path, carom_error *err) {
    carom_records file;
    TRY(carom_records_open(&file, path, err));
    fputs(SAVED_SCENE_HEADING, file.stream);
    const bool is_written = carom_yaml_write(file.stream, plan->root);
    const carom_status status = carom_records_commit(&file, err);
    carom_records_close(&file);
    return status != CAROM_OK || is_written
               ? status
               : carom_fail(err, CAROM_BAD_INPUT, "cannot save the scene as %s; give its paths in UTF-8", path);
}

static carom_status open_outputs(carom_recorder *recorder, const carom_plan *plan, carom_error *err) {
    for (int k = 0; k < recorder->count; k++) {
        carom_records *file = &recorder->files[k];
        const carom_output_kind kind = plan->outputs[k].kind;
        if (output_is_picture(&plan->outputs[k])) continue;
        if (kind == OUTPUT_FIELDS) {
            TRY(carom_vtk_open(&recorder->series[k], file->path, err));
            continue;
        }
        TRY(carom_records_open(file, file->path, err));
        if (kind == OUTPUT_PROBE) fputs("time,x,y,z,velocity_x,velocity_y,velocity_z,pressure\n", file->stream);
        for (int column = 0; kind == OUTPUT_THERMO && column < plan->columns.count; column++)
            fprintf(file->stream, "%s%c", plan->columns.names[column], column + 1 < plan->columns.count ? ',' : '\n');
        TRY(carom_records_commit(file, err));
    }
    return CAROM_OK;
}

carom_status carom_recorder_open(carom_recorder *recorder, carom_plan *plan, const char *folder, bool overwrites,
                                 carom_error *err) {
    carom_recorder opened = {.count = plan->output_count};
    const char *scene_path;
    TRY_TAKE(&plan->arena, opened.files, opened.count, err);
    TRY_TAKE(&plan->arena, opened.series, opened.count, err);
    TRY(carom_folder_create(folder, err));
    TRY(claim(plan, folder, "summary.json", overwrites, &opened.summary_path, err));
    TRY(claim(plan, folder, "scene.yaml", overwrites, &scene_path, err));
    for (int k = 0; k < opened.count; k++)
        TRY(claim(plan, folder, plan->outputs[k].file, overwrites, &opened.files[k].path, err));
    remove_earlier_outputs(plan, folder, scene_path);
    unlink(opened.summary_path);
    TRY(save_scene(plan, scene_path, err));
    const carom_status status = open_outputs(&opened, plan, err);
    if (status == CAROM_OK)
        *recorder = opened;
    else
        carom_recorder_close(&opened);
    return status;
}

carom_status carom_recorder_wait(carom_recorder *recorder, carom_error *err) {
    for (int k = 0; k < recorder->count; k++) TRY(carom_vtk_wait(&recorder->series[k], err));
    return CAROM_OK;
}

void carom_recorder_close(carom_recorder *recorder) {
    for (int k = 0; k < recorder->count; k++)
        carom_records_close(&recorder->files[k]), carom_vtk_close(&recorder->series[k]);
}

void carom_recorder_print_row(FILE *stream, const double *row, int columns) {
    for (int column = 0; column < columns; column++)
        fprintf(stream, "%.15g%c", row[column], column + 1 < columns ? ',' : '\n');
}
