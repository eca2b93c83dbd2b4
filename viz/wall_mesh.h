/* viz/wall_mesh.h: the walls as triangles in the unit space: their surfaces, or in two dimensions their areas.
 * Each primitive is cut into triangles, and those are trimmed to where the whole wall has a surface. */
#pragma once

#include "core/dynarray.h"
#include "geometry/sdf/walls.h"
#include "viz/drawables.h"

typedef struct {
    float position[3], normal[3];
    float tone; /* 1 in a wall that absorbs particles, and 2 more if a fluid is at rest on it */
} carom_wall_vertex;

typedef struct {
    DYNARRAY(carom_wall_vertex) vertices; /* of the obstacles, and then of the containers */
    DYNARRAY(carom_vertex) outline;       /* of a section, as all is in two dimensions: a broken line */
    size_t obstacle_vertices;
    bool obstacles_hide; /* most lines through the box meet one */
} carom_wall_mesh;

typedef struct {
    dvec point, normal;
    bool cuts[2]; /* the obstacles, and the containers */
} carom_wall_section_def;

/* Fills a zeroed mesh, with a section if one is given. Free its two lists after a failure too. */
carom_status carom_wall_mesh_create(const carom_drawables *drawables, const carom_wall_section_def *section,
                                    carom_wall_mesh *mesh, carom_error *err);
