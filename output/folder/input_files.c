#include "output/folder/input_files.h"

#include "io/records.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* Checkpoints hold checksums that depend on these. */
enum { BLOCK_BYTES = 1 << 20, MAX_BLOCKS_OF_PARTICLES = 256 };

/* NULL if the node names no input. A stage reads a copy of what it sets, and the copy has the same string. */
static const char *path_of(const carom_inputs *inputs, const carom_node *node) {
    if (!inputs->opened || node->kind != NODE_TEXT || !carom_key_names_file(node->key)) return NULL;
    for (int k = 0; k < inputs->opened->count; k++) {
        const carom_node *item = inputs->opened->items[k];
        if (item->key == node->text || item->text == node->text) return item->text;
    }
    return NULL;
}

typedef struct {
    uLong checksum; /* of the keys so far */
    int stage;
    bool is_source;
} scene_place;

static carom_status digest_within(const carom_inputs *inputs, const carom_node *root, const carom_node *node,
                                  scene_place at, carom_input_files *files, carom_error *err) {
    const char *path = path_of(inputs, node);
    if (path) {
        const carom_held_file *held = carom_held_file_find(inputs->held, node->text);
        carom_input_file file = {
            .digest.place = at.checksum, .node = node, .path = held ? held->name : path, .stage = at.stage};
        /* A run may take one frame of a huge trajectory, and must not pay for all the others. */
        const size_t max_blocks = at.is_source ? MAX_BLOCKS_OF_PARTICLES : SIZE_MAX;
        if (!carom_file_checksum(path, BLOCK_BYTES, max_blocks, &file.digest.length, &file.digest.checksum))
            return node_fail(err, node, "cannot read %s again: %s; leave it in place", path, strerror(errno));
        return APPEND(*files, file) ? CAROM_OK : carom_out_of_memory(err);
    }
    const bool is_run = node->kind == NODE_LIST && node == carom_node_get(root, "run");
    for (int k = 0; k < node->count; k++) {
        char index[16];
        snprintf(index, sizeof index, "%d", k);
        const char *key = node->kind == NODE_MAP ? node->items[k]->key : index;
        const scene_place within = {.checksum = crc32_z(at.checksum, (const Bytef *)key, strlen(key) + 1),
                                    .stage = is_run ? k : at.stage,
                                    .is_source = node == root ? strcmp(key, "particles") == 0
                                                              : at.is_source && strcmp(key, "region") != 0};
        TRY(digest_within(inputs, root, node->items[k], within, files, err));
    }
    return CAROM_OK;
}

carom_status carom_input_files_digest(const carom_inputs *inputs, const carom_node *root, carom_input_files *files,
                                      carom_error *err) {
    return inputs->opened ? digest_within(inputs, root, root, (scene_place){0}, files, err) : CAROM_OK;
}

bool carom_input_files_list(const carom_input_files *files, carom_digests *digests) {
    digests->count = 0;
    for (size_t k = 0; k < files->count; k++)
        if (!APPEND(*digests, files->items[k].digest)) return false;
    return true;
}

static bool has_changed(carom_digest now, carom_digest earlier) {
    return now.place == earlier.place && (now.length != earlier.length || now.checksum != earlier.checksum);
}

carom_status carom_input_files_check(const carom_input_files *files, const carom_digests *earlier, int stage,
                                     carom_error *err) {
    for (size_t k = 0; k < files->count; k++) {
        const carom_input_file *file = &files->items[k];
        for (size_t j = 0; j < earlier->count && file->stage <= stage; j++)
            if (has_changed(file->digest, earlier->items[j]))
                return node_fail(err, file->node,
                                 "%.700s has changed since the run read it; to resume, put it back as it was, or "
                                 "start afresh with --overwrite",
                                 file->path);
    }
    return CAROM_OK;
}

/* Both are absolute, and without links. NULL if memory runs out. */
static const char *path_from(carom_arena *arena, const char *folder, const char *path) {
    const char *inside = carom_arena_print(arena, "%s/", strcmp(folder, "/") == 0 ? "" : folder);
    if (!inside) return NULL;
    size_t shared = 0;
    for (size_t k = 0; inside[k] && inside[k] == path[k]; k++)
        if (path[k] == '/') shared = k + 1;
    const char *relative = path + shared;
    for (const char *at = inside + shared; *at && relative; at++)
        if (*at == '/') relative = carom_arena_print(arena, "../%s", relative);
    return relative;
}

/* YAML holds only UTF-8. A path that is not goes from the folder, which passes over the names that the two share. */
static carom_status relocate_within(const carom_inputs *inputs, carom_node *node, const char *folder,
                                    carom_error *err) {
    for (int k = 0; k < node->count; k++) TRY(relocate_within(inputs, node->items[k], folder, err));
    const char *path = path_of(inputs, node);
    if (!path || carom_held_file_find(inputs->held, node->text)) return CAROM_OK;
    node->text = carom_is_utf8(path) ? path : path_from(inputs->arena, folder, path);
    if (!node->text) return carom_out_of_memory(err);
    if (carom_is_utf8(node->text)) return CAROM_OK;
    return node_fail(err, node,
                     "the path %.700s is not UTF-8, so the saved scene cannot hold it; rename that folder, or keep "
                     "the results within it",
                     path);
}

carom_status carom_input_files_relocate(const carom_inputs *inputs, const carom_node *root, const char *folder,
                                        carom_node **copy, carom_error *err) {
    char absolute[PATH_MAX];
    if (!realpath(folder, absolute))
        return carom_fail(err, CAROM_BAD_INPUT, "cannot find %s: %s; choose another folder with -o", folder,
                          strerror(errno));
    *copy = carom_node_copy(inputs->arena, root, true);
    return *copy ? relocate_within(inputs, *copy, absolute, err) : carom_out_of_memory(err);
}

bool carom_file_set_has(const carom_file_set *set, const struct stat *file) {
    for (size_t k = 0; set && k < set->count; k++)
        if (set->items[k].device == file->st_dev && set->items[k].inode == file->st_ino) return true;
    return false;
}

static carom_status add_file(carom_file_set *set, const char *path, carom_error *err) {
    struct stat file;
    if (stat(path, &file) != 0 || carom_file_set_has(set, &file)) return CAROM_OK;
    const carom_file_id id = {.device = file.st_dev, .inode = file.st_ino};
    return APPEND(*set, id) ? CAROM_OK : carom_out_of_memory(err);
}

carom_status carom_file_set_add_inputs(carom_file_set *set, const carom_inputs *inputs, carom_error *err) {
    if (inputs->absolute_scene_path) TRY(add_file(set, inputs->absolute_scene_path, err));
    for (int k = 0; inputs->opened && k < inputs->opened->count; k++)
        TRY(add_file(set, inputs->opened->items[k]->text, err));
    return CAROM_OK;
}
