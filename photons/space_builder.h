/* photons/space_builder.h: a scene's regions, walls and voxels as photons/space.h has them. */
#pragma once

#include "photons/settings.h"

enum { SPACE_ARRAYS = 8 };

/* A zeroed one is a valid start. */
typedef struct {
    DYNARRAY(carom_kd_node) tree;
    DYNARRAY(carom_leaf) leaves;
    DYNARRAY(carom_solid) solids;
    DYNARRAY(carom_solid_node) nodes;
    DYNARRAY(int) listed;
    DYNARRAY(carom_csg_primitive) primitives;
    DYNARRAY(carom_triangle) triangles;
    carom_photon_source *regions; /* of each source that has one: its bounds and its root */
    carom_photon_space on_host, on_device;
    carom_array arrays[SPACE_ARRAYS];
} carom_built_space;

/* Destroy it after a failure too. */
carom_status carom_space_build(carom_built_space *space, const carom_model *model, carom_device *dev, carom_error *err);
void carom_space_destroy(carom_built_space *space);
