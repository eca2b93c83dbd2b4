#include "model/yaml/scene.h"

#include "core/arguments.h"
#include "core/spelling.h"
#include "io/records.h"
#include "model/yaml/keys.h"
#include "model/yaml/yaml_text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_SCENE = 64 << 20, LONGEST_PATH = 32 };

static carom_status unreadable(const char *path, carom_error *err) {
    return carom_fail(err, CAROM_BAD_INPUT, "%s: cannot read the scene: %s; check the path", path, strerror(errno));
}

/* A scene that a program has made has no lines that its user could look at. */
static bool name_places(carom_arena *arena, carom_node *node, const char *path, bool is_root) {
    node->place = node->key_place = (carom_place){.file = path};
    for (int k = 0; k < node->count && path; k++) {
        const char *own = node->kind == NODE_LIST ? carom_arena_print(arena, "%s.%d", path, k)
                          : is_root               ? node->items[k]->key
                                                  : carom_arena_print(arena, "%s.%s", path, node->items[k]->key);
        if (!name_places(arena, node->items[k], own, false)) return false;
    }
    return path;
}

static carom_status parse(carom_scene *scene, const char *text, size_t length, const char *path, carom_error *err) {
    const bool is_file = path;
    if (!is_file) path = "the scene";
    char absolute[PATH_MAX];
    if (!carom_path_make_absolute(path, absolute)) return unreadable(path, err);
    scene->absolute_path = carom_arena_print(&scene->arena, "%s", absolute);
    scene->path = carom_arena_print(&scene->arena, "%s", path);
    if (!scene->path || !scene->absolute_path) return carom_out_of_memory(err);
    TRY(carom_yaml_parse(&scene->arena, text, length, scene->path, is_file, &scene->root, err));
    if (!is_file && !name_places(&scene->arena, scene->root, scene->path, true)) return carom_out_of_memory(err);
    if (scene->root->kind == NODE_MAP) return CAROM_OK;
    return node_fail(err, scene->root,
                     "the file holds %s, not a scene; a scene is a YAML map that begins with `carom: 1`",
                     carom_node_describe(scene->root));
}

carom_status carom_scene_parse(const char *text, size_t length, const char *path, carom_scene **scene,
                               carom_error *error) {
    REFUSE_NULL(scene, error);
    *scene = NULL;
    REFUSE_NULL(text, error);
    *scene = calloc(1, sizeof **scene);
    if (!*scene) return carom_out_of_memory(error);
    const carom_status status = parse(*scene, text, length, path, error);
    if (status != CAROM_OK) {
        carom_scene_destroy(*scene);
        *scene = NULL;
    }
    return status;
}

static carom_status parse_stream(FILE *stream, const char *path, carom_scene **scene, carom_error *err) {
    /* Pages that are never written cost nothing. */
    char *text = malloc(LARGEST_SCENE);
    if (!text) return carom_out_of_memory(err);
    const size_t length = fread(text, 1, LARGEST_SCENE, stream);
    carom_status status;
    if (ferror(stream))
        status = unreadable(path, err);
    else if (length == LARGEST_SCENE)
        status = carom_fail(err, CAROM_BAD_INPUT,
                            "%s: the scene is 64 MiB or more; move its particles into an XYZ file", path);
    else
        status = carom_scene_parse(text, length, path, scene, err);
    free(text);
    return status;
}

carom_status carom_scene_open(const char *path, carom_scene **scene, carom_error *error) {
    REFUSE_NULL(scene, error);
    *scene = NULL;
    REFUSE_NULL(path, error);
    FILE *stream = fopen(path, "re");
    if (!stream) return unreadable(path, error);
    const carom_status status = parse_stream(stream, path, scene, error);
    fclose(stream);
    return status;
}

void carom_scene_destroy(carom_scene *scene) {
    if (!scene) return;
    carom_arena_destroy(&scene->arena);
    free(scene);
}

carom_status carom_assignment_parse(carom_arena *arena, const char *assignment, carom_node **value, carom_error *err) {
    const char *source = carom_arena_print(arena, "--set %s", assignment), *equals = strchr(assignment, '=');
    if (!equals)
        return carom_fail(err, CAROM_BAD_INPUT, "--set %.200s: there is no value; write KEY=VALUE", assignment);
    const char *key = carom_arena_print(arena, "%.*s", (int)(equals - assignment), assignment);
    if (!source || !key) return carom_out_of_memory(err);
    TRY(carom_yaml_parse(arena, equals + 1, strlen(equals + 1), source, false, value, err));
    (*value)->key = key;
    return CAROM_OK;
}

/* Finds the item that one part of a path names. The index is -1 for a new one. */
static carom_status find_part(const carom_node *parent, const char *part, const carom_node *value, int *index,
                              carom_error *err) {
    *index = carom_node_find(parent, part);
    if (parent->kind == NODE_MAP && *part) return CAROM_OK;
    if (parent->kind != NODE_LIST)
        return key_fail(err, value,
                        "the path '%.80s' leads nowhere at '%.40s'; write it like dynamics.dt or forces.0.cutoff",
                        value->key, part);
    const long number = *part && !part[strspn(part, "0123456789")] ? strtol(part, NULL, 10) : -1;
    if (number < 0 || number > parent->count)
        return key_fail(err, value, "'%.40s' is no entry of a list of %d; count its entries from 0", part,
                        parent->count);
    *index = number < parent->count ? (int)number : -1;
    return CAROM_OK;
}

static carom_status remove_part(carom_node *parent, int index, const char *part, const carom_node *value,
                                carom_error *err) {
    if (index >= 0) {
        carom_node_remove(parent, index);
        return CAROM_OK;
    }
    carom_spelling spelling = {.word = part};
    for (int k = 0; k < parent->count && parent->kind == NODE_MAP; k++)
        carom_spelling_offer(&spelling, parent->items[k]->key);
    /* Removing what is already absent is harmless, unless it looks like a slip. */
    if (!spelling.closest) return CAROM_OK;
    return key_fail(err, value, "there is no '%.40s' to remove; %s", part, carom_spelling_advice(&spelling, ""));
}

/* `parent` is a fresh copy, and may be changed. `path` is cut up. */
static carom_status assign_within(carom_arena *arena, carom_node *parent, char *path, const carom_node *value,
                                  carom_error *err) {
    for (int depth = 0; depth < LONGEST_PATH; depth++) {
        const char *part = strsep(&path, ".");
        int index;
        TRY(find_part(parent, part, value, &index, err));
        if (value->kind == NODE_NULL && (!path || index < 0)) return remove_part(parent, index, part, value, err);
        if (index < 0 && path && parent->kind == NODE_LIST)
            return key_fail(err, value, "the list has no entry %s; count from 0, or add the entry whole, as a map",
                            part);
        const bool is_new = index < 0 || parent->items[index]->kind == NODE_NULL;
        carom_node *child;
        if (path && is_new)
            child = carom_node_create(arena, *path == '0' ? NODE_LIST : NODE_MAP, "", value->key_place);
        else
            child = carom_node_copy(arena, path ? parent->items[index] : value, false);
        if (!child || (index < 0 && !carom_node_append(arena, parent, child))) return carom_out_of_memory(err);
        if (index >= 0) parent->items[index] = child;
        child->key = parent->kind == NODE_MAP ? part : NULL;
        if (!path) return CAROM_OK;
        parent = child;
    }
    return key_fail(err, value, "the path has over %d parts; shorten it", LONGEST_PATH);
}

static carom_status check_first_part(const carom_section *top, const carom_node *root, const carom_node *value,
                                     carom_error *err) {
    const carom_node *parameters = carom_node_get(root, "parameters");
    const size_t length = strcspn(value->key, ".");
    char first[80];
    snprintf(first, sizeof first, "%.*s", (int)length, value->key);
    carom_spelling spelling = {.word = first};
    for (int k = 0; parameters && parameters->kind == NODE_MAP && k < parameters->count; k++)
        carom_spelling_offer(&spelling, parameters->items[k]->key);
    for (size_t k = 0; k < top->count; k++) {
        if (strcmp(first, top->keys[k].name) == 0) return CAROM_OK;
        carom_spelling_offer(&spelling, top->keys[k].name);
    }
    for (int k = 0; k < root->count; k++)
        if (root->items[k] != parameters && carom_node_get(root->items[k], first))
            return key_fail(err, value, "'%s' is not a parameter; did you mean '%s.%.80s'?", first, root->items[k]->key,
                            value->key);
    return key_fail(err, value, "'%s' is not a parameter, nor the start of a path like dynamics.dt; %s", first,
                    carom_spelling_advice(&spelling, ""));
}

carom_status carom_scene_assign(carom_arena *arena, const carom_section *top, carom_node **root,
                                const carom_node *value, carom_error *err) {
    if (value->kind == NODE_NULL && !*value->text)
        return key_fail(err, value, "'%.80s' has no value; give one, or null to remove the key", value->key);
    const carom_node *parameters = carom_node_get(*root, "parameters");
    const bool is_parameter = carom_node_get(parameters, value->key);
    if (!is_parameter) TRY(check_first_part(top, *root, value, err));
    char *path = carom_arena_print(arena, "%s%s", is_parameter ? "parameters." : "", value->key);
    carom_node *changed = carom_node_copy(arena, *root, false);
    if (!path || !changed) return carom_out_of_memory(err);
    TRY(assign_within(arena, changed, path, value, err));
    *root = changed;
    return CAROM_OK;
}
