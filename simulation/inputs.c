#include "simulation/inputs.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

carom_status carom_inputs_open(carom_inputs *inputs, carom_node *file, const char **shown, FILE **stream,
                               carom_error *err) {
    const char *slash = strrchr(inputs->scene_path, '/');
    const int folder = slash && *file->text != '/' ? (int)(slash - inputs->scene_path) + 1 : 0;
    *shown = carom_arena_print(inputs->arena, "%.*s%s", folder, inputs->scene_path, file->text);
    if (!inputs->opened) inputs->opened = carom_node_create(inputs->arena, NODE_LIST, "", file->place);
    if (!*shown || !inputs->opened || !carom_node_append(inputs->arena, inputs->opened, file))
        return carom_out_of_memory(err);
    char absolute[PATH_MAX];
    struct stat found;
    const bool exists = realpath(*shown, absolute) && stat(absolute, &found) == 0;
    if (exists && !S_ISREG(found.st_mode)) return node_fail(err, file, "%s is not a file; name one", *shown);
    if (exists) file->text = carom_arena_print(inputs->arena, "%s", absolute);
    if (!file->text) return carom_out_of_memory(err);
    *stream = exists ? fopen(absolute, "re") : NULL;
    return *stream ? CAROM_OK
                   : node_fail(err, file, "cannot read %s: %s; give the path from the scene's folder", *shown,
                               strerror(errno));
}
