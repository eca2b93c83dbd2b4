/* core/wall_groups.h: the walls of time-stepped particles. Those that stay as they are share one table. Each driven
 * one, whose place or surface changes with time, has its own, into which a particle is carried. */
#pragma once

#include "core/walls.h"

/* What the scene says for each step is tabulated in rings of this many rows. */
enum { CUE_STEPS = 1024 };

typedef struct {
    dvec shift, drift;   /* its displacement, and the rate of that during the step */
    dvec velocity, spin; /* of its surface */
} carom_wall_cue;

typedef struct {
    carom_torus torus;
    carom_walls still;
    const carom_walls *driven;
    const carom_wall_cue *motions; /* [step % CUE_STEPS][driven wall] */
    int driven_count, wall_count;
} carom_wall_groups;

typedef struct {
    carom_wall_groups groups;
    carom_wall_table still, *driven;
    carom_array driven_walls, motions;
} carom_wall_tables;

CAROM_BEGIN_C

/* Fills them, or fills them anew; zeroed ones are a valid start. The motions are left as they were. */
carom_status carom_wall_tables_fill(carom_wall_tables *tables, carom_device *dev, carom_wall_set set,
                                    const carom_box *box, double reach, carom_error *err);
void carom_wall_tables_destroy(carom_wall_tables *tables);

CAROM_END_C

/* Groups run from -1, the still one, up to driven_count. */
CAROM_INLINE const carom_walls *wall_group(const carom_wall_groups *g, int group) {
    return group < 0 ? &g->still : &g->driven[group];
}

CAROM_INLINE const carom_wall_cue *wall_group_motion(const carom_wall_groups *g, int group, int64_t step) {
    return group < 0 ? NULL : &g->motions[step % CUE_STEPS * g->driven_count + group];
}
