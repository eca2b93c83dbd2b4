/* geometry/mask/meshed_shape.h: shapes for kernels that follow rays, and know triangles but not images. */
#pragma once

#include "core/arena.h"
#include "geometry/shape.h"

/* Puts a mesh in place of each image in a shape. Its parts and cuts are copied into the arena if they change. A CSG
 * tree of the result needs carom_csg_list_triangles. */
carom_status carom_shape_mesh_images(carom_shape *shape, carom_arena *arena, carom_error *err);
