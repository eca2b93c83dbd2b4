/* The scene that a run has saved beside a file, and the view that it gives a replay. */
#include "output/folder/result_names.h"
#include "viewer/viewer.h"

#include <string.h>

/* The frames of NAME.pvd are NAME_000000.vti, ... */
static bool writes(const char *written, const char *name) {
    const char *ending = strrchr(written, '.');
    const size_t stem = ending ? (size_t)(ending - written) : 0;
    if (strcmp(written, name) == 0) return true;
    if (!ending || strcmp(ending, COLLECTION_ENDING) != 0 || strncmp(written, name, stem) != 0) return false;
    return name[stem] == '_' && strcmp(name + stem + 1 + strspn(name + stem + 1, "0123456789"), ".vti") == 0;
}

carom_status viewer_replay_open_scene(viewer *v, const char *output, bool *is_found, carom_error *err) {
    carom_scene **scene = &v->replay.scene;
    const char *path = v->options->operands[0], *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char beside[PATH_MAX];
    snprintf(beside, sizeof beside, "%.*s" SAVED_SCENE_FILE, (int)(name - path), path);
    const carom_node *outputs =
        carom_scene_open(beside, scene, NULL) == CAROM_OK ? carom_node_get((*scene)->root, "output") : NULL;
    *is_found = false;
    for (int k = 0; outputs && k < outputs->count; k++) {
        const carom_node *file = carom_node_get(outputs->items[k], output);
        *is_found |= file && writes(file->text, name);
    }
    if (*is_found) return CAROM_OK;
    carom_scene_destroy(*scene);
    return carom_scene_parse("{}", 2, path, scene, err);
}

static carom_status change_and_read(viewer_replay *r, const char *const *changes, carom_error *err) {
    TRY(carom_scene_set(r->scene, "view={}", err));
    for (; *changes; changes++) TRY(carom_scene_set(r->scene, *changes, err));
    return carom_model_read(&r->model, r->scene, &r->warnings, err);
}

carom_status viewer_replay_read_model(viewer *v, const char *const *changes, carom_error *err) {
    viewer_replay *r = &v->replay;
    carom_node *as_saved = r->scene->root;
    const carom_status status = change_and_read(r, changes, err);
    r->scene->root = as_saved;
    r->has_model = status == CAROM_OK;
    return status;
}

void viewer_replay_drop_view_key(viewer *v, const char *key) {
    carom_node *view = carom_node_get(v->replay.scene->root, "view");
    const char *const keys[] = {key, "colormap", "range", "ticks"};
    for (size_t k = 0; k < (strcmp(key, "color") == 0 ? COUNT_OF(keys) : 1); k++) {
        const int index = carom_node_find(view, keys[k]);
        if (index >= 0) carom_node_remove(view, index);
    }
}

static carom_status read_view(carom_scene *scene, carom_node *node, viewer_replay_content content, carom_view *view,
                              carom_error *err) {
    const bool has_particles = !content.scalar_names;
    carom_reader reader = {.dimensions = content.box->dimensions,
                           .has_particles = has_particles,
                           .has_second_phase = content.has_second_phase,
                           .optional_colors = content.optional_colors,
                           .type_names = content.type_names};
    TRY(carom_scope_create(&scene->arena, carom_node_get(scene->root, "parameters"), true, &reader.scope, err));
    return carom_view_read(&reader, node, content.box, has_particles, content.has_flow, content.scalar_names, view,
                           err);
}

/* Adds a key to a view, unless the view cannot then be read. Reading fills in defaults, so a copy is tried. */
static carom_status add_if_served(carom_scene *scene, viewer_replay_content content, carom_node *served,
                                  carom_node *item, carom_error *err) {
    if (carom_node_get(served, item->key)) return CAROM_OK;
    if (!carom_node_append(&scene->arena, served, item)) return carom_out_of_memory(err);
    carom_node *trial = carom_node_copy(&scene->arena, served, true);
    if (!trial) return carom_out_of_memory(err);
    carom_view view;
    if (read_view(scene, trial, content, &view, NULL) != CAROM_OK) carom_node_remove(served, served->count - 1);
    return CAROM_OK;
}

/* The reader of views knows what each key needs. There are two passes, as a key may need a later one. */
static carom_status drop_unserved_keys(viewer *v, viewer_replay_content content, carom_error *err) {
    carom_scene *scene = v->replay.scene;
    carom_node *view = carom_node_get(scene->root, "view");
    if (!view || view->kind != NODE_MAP) return CAROM_OK;
    carom_node *served = carom_node_create(&scene->arena, NODE_MAP, "", view->place);
    if (!served) return carom_out_of_memory(err);
    for (int k = 0; k < 2 * view->count; k++)
        TRY(add_if_served(scene, content, served, view->items[k % view->count], err));
    if (carom_node_get(view, "color") && !carom_node_get(served, "color")) viewer_replay_drop_view_key(v, "color");
    for (int k = view->count; k-- > 0;)
        if (!carom_node_get(served, view->items[k]->key)) carom_node_remove(view, k);
    return CAROM_OK;
}

carom_status viewer_replay_read_view(viewer *v, viewer_replay_content content, carom_view *view, carom_error *err) {
    const viewer_replay *r = &v->replay;
    TRY(drop_unserved_keys(v, content, err));
    for (int k = 0; k < v->options->assignment_count; k++) {
        const char *assignment = v->options->assignments[k];
        if (strcspn(assignment, ".=") != strlen("view") || strncmp(assignment, "view", strlen("view")) != 0)
            return carom_fail(err, CAROM_BAD_INPUT,
                              "--set %.200s: a replay has only a view; set a path like view.color", assignment);
        TRY(carom_scene_set(r->scene, assignment, err));
    }
    TRY(read_view(r->scene, carom_node_get(r->scene->root, "view"), content, view, err));
    const double frames = fmax(1, (double)r->frame_count - 1);
    if (view->pace == UNSAID) view->pace = fmax(2, fmin(frames / 12, 30)) * r->duration / frames;
    return CAROM_OK;
}
