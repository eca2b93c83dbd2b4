/* core/particles/clump.h: the solid that a rigid body's overlapping spheres make, with each point counted once. */
#pragma once

#include "core/arena.h"
#include "core/particles/bodies.h"

/* Of a uniform solid, along the axes of the members' offsets. */
typedef struct {
    double volume;
    double second_moments[3][3]; /* the mean of r r, about the centroid */
    const double *shares;        /* of the mass, for each member: they add up to 1, and have the solid's centroid */
} carom_clump;

typedef struct carom_known_clump carom_known_clump;

/* The shapes that were last met, so that copies cost little, at any scale. A zeroed one is empty. */
typedef struct {
    carom_known_clump *known[32];
    size_t met;
} carom_clump_cache;

/* `shares` is left NULL if no two members overlap, and otherwise lasts until the next call. */
carom_status carom_clump_measure(carom_clump_cache *cache, const carom_body_member *members, uint32_t count,
                                 int dimensions, carom_clump *clump, carom_error *err);
void carom_clump_cache_destroy(carom_clump_cache *cache);
