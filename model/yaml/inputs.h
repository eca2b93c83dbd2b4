/* model/yaml/inputs.h: the files that a scene names for reading. The key that names one is `file`, or `sbml`. */
#pragma once

#include "model/yaml/node.h"

#include <stdio.h>

/* A file that a program has given a scene, in a list of such. The kernel holds it in memory, so that every reader takes
 * it as any other, and models share it. */
typedef struct carom_held_file {
    const char *name, *path;
    int descriptor;
    struct carom_held_file *next;
} carom_held_file;

/* Puts one in front. It takes the descriptor, which may be the -1 of a failure, and closes it with the arena. */
carom_status carom_held_file_add(carom_arena *arena, carom_held_file **list, const char *name, int descriptor,
                                 carom_error *err);
const carom_held_file *carom_held_file_find(const carom_held_file *list, const char *name);

typedef struct {
    carom_arena *arena;
    carom_held_file *held;
    const char *scene_path, *absolute_scene_path; /* as in carom_scene */
    /* A list, or NULL before the first. An item's text is an absolute path, and its key the string that named it. */
    carom_node *opened;
} carom_inputs;

/* Opens the file that a node names from the scene's folder, and replaces that path by an absolute one if a scene can
 * hold that. `shown` gets a path for messages. */
carom_status carom_inputs_open(carom_inputs *inputs, carom_node *file, const char **shown, FILE **stream,
                               carom_error *err);

/* Also for a path in a stage's `set`, such as forces.0.file. */
bool carom_key_names_file(const char *key);

bool carom_is_utf8(const char *text);
