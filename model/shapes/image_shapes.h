/* model/shapes/image_shapes.h: the shapes that images and polygons give: `voxels` and `extrude`. */
#pragma once

#include "geometry/shape.h"
#include "model/yaml/keys.h"

/* Each fills a shape's type, centre and size from the map under its key. */
carom_status carom_model_read_voxels(carom_reader *reader, carom_node *map, carom_shape *shape, carom_error *err);
carom_status carom_model_read_extrude(carom_reader *reader, carom_node *map, carom_shape *shape, carom_error *err);
