/* forces/coulomb/survey.h: how large the charges are and how they lie, which decides the errors of an Ewald sum. */
#pragma once

#include "core/particles/particles.h"
#include "core/particles/types.h"

/* A rank's particles, on the host. */
typedef struct {
    carom_box box;
    carom_ranks *ranks;
    size_t count;
    const carom_pos_type *pos;
    const double *charges;
    coord absorbed_tag;
} carom_charge_sample;

/* Of all ranks, in the scene's units. */
typedef struct {
    double count, net, squares, fourths, largest;
    carom_type_set charged;
    bool leaves_box; /* some charge lies beyond a face */
} carom_charge_totals;

/* What a particle finds around it, on average. In a uniform system they are n <q^2>^2 and n. */
typedef struct {
    double crowding; /* its own charge squared, times the density of squared charge; or more among like charges */
    double density;
    double peak; /* the largest sum of the sizes of the charges in a cell */
} carom_charge_surroundings;

carom_status carom_charges_total(const carom_charge_sample *sample, carom_charge_totals *totals, carom_error *err);
/* In cells of about that side. */
carom_status carom_charges_survey(const carom_charge_sample *sample, const carom_charge_totals *totals, double side,
                                  carom_charge_surroundings *found, carom_error *err);
