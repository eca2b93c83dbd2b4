/* The functions of carom.h that read or change a scene. */
#include "core/arguments.h"
#include "io/npy.h"
#include "simulation/read_model.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

carom_status carom_scene_set(carom_scene *scene, const char *assignment, carom_error *error) {
    REFUSE_NULL(scene, error);
    REFUSE_NULL(assignment, error);
    carom_node *value;
    TRY(carom_assignment_parse(&scene->arena, assignment, &value, error));
    carom_key rows[MAX_SCENE_KEYS];
    const carom_section top = carom_scene_section(rows);
    return carom_scene_assign(&scene->arena, &top, &scene->root, value, error);
}

const char *carom_scene_get(const carom_scene *scene, const char *key) {
    char *parts = scene && key ? strdup(key) : NULL;
    const carom_node *node = parts ? scene->root : NULL;
    for (char *rest = parts; rest && node;) {
        char *part = strsep(&rest, "."), *end;
        const long index = strtol(part, &end, 10);
        const bool is_entry = node->kind == NODE_LIST && *part && !*end && index >= 0 && index < node->count;
        node = is_entry ? node->items[index] : carom_node_get(node, part);
    }
    free(parts);
    return node ? node->text : NULL;
}

/* A run saves the file among its results, whose names it must not take. */
static carom_status check_name(const carom_scene *scene, const char *name, carom_error *err) {
    enum { LONGEST_FILE_NAME = 200 };
    static const char PREFIX[] = "input.";
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0 || strpbrk(name, "/{}") || strlen(name) > LONGEST_FILE_NAME ||
        !carom_is_utf8(name))
        return carom_fail(err, CAROM_BAD_INPUT,
                          "'%.200s' cannot name a file of the scene's; begin with '%s', and use up to %d letters, "
                          "with no slash or brace",
                          name, PREFIX, LONGEST_FILE_NAME);
    if (!carom_held_file_find(scene->held, name)) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT, "the scene already has a file '%s'; give another name", name);
}

static carom_status hold(carom_scene *scene, const char *name, bool (*print)(FILE *, const carom_tensor *),
                         const carom_tensor *content, carom_error *err) {
    TRY(check_name(scene, name, err));
    carom_held_file *list = scene->held;
    TRY(carom_held_file_add(&scene->arena, &list, name, memfd_create(name, MFD_CLOEXEC), err));
    FILE *stream = fopen(list->path, "we");
    bool is_written = stream && print(stream, content);
    if (stream) is_written &= fclose(stream) == 0;
    if (!is_written)
        return carom_fail(err, CAROM_RUN_FAILED, "cannot hold %s in memory: %s; give it as a file", name,
                          strerror(errno));
    scene->held = list;
    return CAROM_OK;
}

static bool print_bytes(FILE *stream, const carom_tensor *bytes) {
    return fwrite(bytes->data, 1, (size_t)bytes->shape[0], stream) == (size_t)bytes->shape[0];
}

carom_status carom_scene_add_file(carom_scene *scene, const char *name, const void *bytes, size_t length,
                                  carom_error *error) {
    REFUSE_NULL(scene, error);
    REFUSE_NULL(name, error);
    REFUSE_NULL(bytes, error);
    return hold(scene, name, print_bytes, &(carom_tensor){.data = (void *)bytes, .shape = {(int64_t)length}}, error);
}

carom_status carom_scene_add_array(carom_scene *scene, const char *name, const carom_tensor *array,
                                   carom_error *error) {
    REFUSE_NULL(scene, error);
    REFUSE_NULL(name, error);
    REFUSE_NULL(array, error);
    TRY(carom_tensor_check(NULL, array, NULL, name, error));
    if (carom_tensor_is_packed(array)) return hold(scene, name, carom_npy_write, array, error);
    carom_tensor packed = *array;
    packed.data = malloc(carom_tensor_pack(&packed));
    carom_status status = packed.data ? carom_tensor_copy(&(carom_device){.threads = 1}, &packed, array, error)
                                      : carom_out_of_memory(error);
    if (status == CAROM_OK) status = hold(scene, name, carom_npy_write, &packed, error);
    free(packed.data);
    return status;
}
