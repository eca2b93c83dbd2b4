/* model/init/placer.h: what the kinds of source share while they place their particles. */
#pragma once

#include "model/init/obstacles.h"

typedef struct {
    const carom_model *model;
    carom_model *unfinished; /* the same while its first frame is made, for the topology; else NULL */
    const carom_source *source;
    int index;
    carom_frame *frame;
    size_t first;       /* of its own particles */
    carom_ranks *ranks; /* that share a lattice */
    carom_span span;
    carom_arena scratch;
    carom_obstacles *obstacles;
    /* These are lent by the obstacles. */
    carom_wall_set shapes;
    carom_wall_table walls;
    const carom_placed *earlier;
} carom_placer;

/* The caller has set the members up to `ranks`. The obstacles hold the particles before `first`. Destroy it after a
 * failure too. */
carom_status carom_placer_create(carom_placer *p, carom_obstacles *obstacles, carom_error *err);
/* For particles of up to that diameter, which those of a snapshot show only once they are made. */
carom_status carom_placer_prepare_for(carom_placer *p, double diameter, carom_error *err);
void carom_placer_destroy(carom_placer *p);

bool carom_placer_is_in_region(const carom_placer *p, const double point[3]);
bool carom_placer_clears_faces(const carom_placer *p, const double point[3], double diameter);
bool carom_placer_clears_walls(const carom_placer *p, const double point[3], double diameter);
/* All three of those. */
bool carom_placer_allows(const carom_placer *p, const double point[3], double diameter);
bool carom_placer_clears_earlier(const carom_placer *p, const double point[3], double diameter);
/* Draws places for particle i until one is free of all those, and of `own`. */
bool carom_placer_find_room(const carom_placer *p, const carom_occupancy *own, size_t i, carom_random stream,
                            int64_t tries);

carom_status carom_place_lattice(carom_placer *p, carom_error *err);
carom_status carom_place_at_random(carom_placer *p, carom_error *err);
carom_status carom_place_given(carom_placer *p, carom_error *err);

/* model/init/source_region.c */
carom_span carom_span_of_region(const carom_box *box, const carom_shape *region);
/* Turns fractions of the box into a point within it. */
void carom_span_point(const carom_box *box, double point[3]);
void carom_span_draw(const carom_box *box, carom_span span, carom_random *stream, double point[3]);
/* Whether a slice of a lattice's cells across an axis, and what lies across the later axes, may reach the region. */
bool carom_span_may_hold_sites(const carom_box *box, const carom_source *source, const int64_t cell[3], int first_axis);
