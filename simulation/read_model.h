/* simulation/read_model.h: from a scene to its model, with the engines and the writers that there are. */
#pragma once

#include "model/model.h"

/* Fills a zeroed model, which keeps nothing of the scene's, and borrows `warnings`. Destroy it after a failure too. */
carom_status carom_model_read(carom_model *model, const carom_scene *scene, carom_warnings *warnings, carom_error *err);

enum { MAX_SCENE_KEYS = 48 };
/* The keys at the top level, with those of the engines. It borrows `rows`. */
carom_section carom_scene_section(carom_key rows[MAX_SCENE_KEYS]);
/* What a `view`, which may be NULL, asks of the model's pictures. */
carom_status carom_model_read_view(const carom_model *model, carom_reader *reader, carom_node *node, carom_view *view,
                                   carom_error *err);
