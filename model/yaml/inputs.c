#include "model/yaml/inputs.h"

#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void close_held(void *file) { close(((carom_held_file *)file)->descriptor); }

carom_status carom_held_file_add(carom_arena *arena, carom_held_file **list, const char *name, int descriptor,
                                 carom_error *err) {
    if (descriptor < 0)
        return carom_fail(err, CAROM_RUN_FAILED,
                          "cannot hold %.200s in memory: %s; close some simulations, or raise `ulimit -n`", name,
                          strerror(errno));
    carom_held_file *file = carom_arena_take_object(arena, sizeof *file, close_held);
    if (!file) {
        close(descriptor);
        return carom_out_of_memory(err);
    }
    *file = (carom_held_file){.name = carom_arena_print(arena, "%s", name),
                              .path = carom_arena_print(arena, "/proc/self/fd/%d", descriptor),
                              .descriptor = descriptor,
                              .next = *list};
    if (!file->name || !file->path) return carom_out_of_memory(err);
    *list = file;
    return CAROM_OK;
}

const carom_held_file *carom_held_file_find(const carom_held_file *list, const char *name) {
    while (list && strcmp(list->name, name) != 0) list = list->next;
    return list;
}

static carom_status note_opened(carom_inputs *inputs, carom_node *file, const char *absolute, carom_error *err) {
    const char *path = carom_arena_print(inputs->arena, "%s", absolute);
    carom_node *item = path ? carom_node_create(inputs->arena, NODE_TEXT, path, file->place) : NULL;
    if (!inputs->opened) inputs->opened = carom_node_create(inputs->arena, NODE_LIST, "", file->place);
    if (!item || !inputs->opened || !carom_node_append(inputs->arena, inputs->opened, item))
        return carom_out_of_memory(err);
    item->key = file->text;
    if (carom_is_utf8(path) && !carom_held_file_find(inputs->held, file->text)) file->text = path;
    return CAROM_OK;
}

static const char *beside(carom_arena *arena, const char *scene_path, const char *name) {
    const char *slash = strrchr(scene_path, '/');
    return carom_arena_print(arena, "%.*s%s", slash && *name != '/' ? (int)(slash - scene_path) + 1 : 0, scene_path,
                             name);
}

carom_status carom_inputs_open(carom_inputs *inputs, carom_node *file, const char **shown, FILE **stream,
                               carom_error *err) {
    const carom_held_file *held = carom_held_file_find(inputs->held, file->text);
    *shown = held ? held->name : beside(inputs->arena, inputs->scene_path, file->text);
    const char *path = beside(inputs->arena, inputs->absolute_scene_path, file->text);
    if (!*shown || !path) return carom_out_of_memory(err);
    char absolute[PATH_MAX];
    struct stat found;
    if (held) snprintf(absolute, sizeof absolute, "%s", held->path);
    const bool exists = (held || realpath(path, absolute)) && stat(absolute, &found) == 0;
    if (exists && !S_ISREG(found.st_mode)) return node_fail(err, file, "%s is not a file; name one", *shown);
    if (exists) TRY(note_opened(inputs, file, absolute, err));
    *stream = exists ? fopen(absolute, "re") : NULL;
    return *stream ? CAROM_OK
                   : node_fail(err, file, "cannot read %s: %s; give the path from the scene's folder", *shown,
                               strerror(errno));
}

bool carom_key_names_file(const char *key) {
    const char *dot = key ? strrchr(key, '.') : NULL;
    return key && (strcmp(dot ? dot + 1 : key, "file") == 0 || strcmp(key, "sbml") == 0);
}

bool carom_is_utf8(const char *text) {
    json_t *string = json_string(text);
    const bool is_valid = string != NULL;
    json_decref(string);
    return is_valid;
}
