/* model/shapes/threshold.h: which voxels of an image a scene's `solid` selects. */
#pragma once

#include "core/tensor.h"
#include "geometry/shape.h"
#include "model/yaml/keys.h"

/* Gives a mask the size of an image of two or three axes, and its bits. `name` stands for the image in messages.
 * Destroy the mask after a failure too. */
carom_status carom_model_threshold(carom_reader *reader, const carom_node *solid, const carom_tensor *image,
                                   const char *name, carom_mask *mask, carom_error *err);
