/* model/yaml/scene.h: a scene as it was written, with its overrides, before its keys mean anything. */
#pragma once

#include "model/yaml/keys.h"

struct carom_scene {
    carom_arena arena;
    const char *path;          /* as it was given, for messages */
    const char *absolute_path; /* which outlasts a change of the working directory */
    carom_node *root;          /* a map */
    carom_held_file *held;
    /* It is to resume a run that release 1.0 began, and so keeps that release's defaults and what it accepted. */
    bool keeps_1_0_defaults;
};

/* Of "KEY=VALUE": the value, with that key. */
carom_status carom_assignment_parse(carom_arena *arena, const char *assignment, carom_node **value, carom_error *err);

/* Points *root at a version of the scene in which the parameter or path `value->key` has that value; null removes it.
 * The earlier version is unchanged, and shares its other nodes. `top` has the keys with which a path may begin. */
carom_status carom_scene_assign(carom_arena *arena, const carom_section *top, carom_node **root,
                                const carom_node *value, carom_error *err);
