/* forces/coulomb/choice.h: choosing the cutoff, the mesh and the order of an Ewald sum. Of those whose estimated error
 * is the one asked for, it takes the cheapest by a cost model, never by timing. */
#pragma once

#include "forces/coulomb/survey.h"

/* In the scene's units. All are doubles, so that a checkpoint holds it as one item. */
typedef struct {
    double accuracy, other_cutoff; /* that it was made for; all is 0 until then */
    double alpha, cutoff, order, size[3];
    double thickness;         /* of a slab's mesh, in widths of the box */
    double counts_per_charge; /* on the mesh */
    double error;             /* as then estimated, over that asked for */
} carom_ewald_choice;

typedef struct {
    double accuracy;
    double other_cutoff; /* which the neighbour list must reach anyway */
    bool is_gpu, changes_box;
    bool may_leave_box; /* charges may come to lie beyond a closed face */
} carom_ewald_request;

/* -1 if there is none. For a box with at most one. */
int carom_box_closed_axis(const carom_box *box);
/* Keeps the choice if it still suits the charges, which must not all be 0. */
carom_status carom_ewald_choose(const carom_charge_sample *sample, const carom_charge_totals *totals,
                                carom_ewald_request request, carom_ewald_choice *choice, carom_error *err);
