/* model/init/molecules/walks.h: where the beads of a chain, a star or a ring start. Its angles follow their Boltzmann
 * weights, and its beads may overlap. */
#pragma once

#include "model/init/placer.h"

typedef struct {
    carom_placer *placer;
    const carom_topology *paths; /* of the chain that is being placed, with their types */
    size_t beads;
    const carom_bending *bending; /* NULL where the chains are flexible */
    double temperature;
    int *angle_at;       /* for each bead, one of the paths' angles that has it as its vertex; or -1 */
    double **cumulative; /* for each type of angle, once it is needed: the weight up to each of some angles */
    dvec *steps;         /* of a ring */
    int wall;            /* on which they are grafted, or -1 */
    carom_occupancy anchors;
} carom_walker;

/* It lives in the placer's scratch. */
carom_status carom_walker_create(carom_walker *walker, carom_placer *p, const carom_topology *paths, carom_error *err);
carom_status carom_walker_place(carom_walker *walker, size_t first, carom_random stream, carom_error *err);
