/* forces/magnetic/coil_set.h: a scene's coils on a device, and a table of their field. A zeroed set is an empty one. */
#pragma once

#include "forces/magnetic/passes.h"

typedef struct {
    carom_coils coils;
    double cost;               /* of a point, in segments */
    uint64_t hash, table_hash; /* of what they were made from */
    carom_field_table table;
    carom_array each, segments, currents, nodes;
} carom_coil_set;

carom_status carom_coil_set_fill(carom_coil_set *set, carom_device *dev, const carom_coil_def *defs, int count,
                                 const carom_box *box, carom_error *err);
/* Queues it for the set's coils, with the currents in so many vectors on the host. */
carom_status carom_coil_set_sample(carom_coil_set *set, carom_device *dev, const dvec *currents, int count,
                                   carom_coil_samples samples, carom_error *err);
/* Makes a table where that is cheaper than so many evaluations, and otherwise has none. */
carom_status carom_coil_set_tabulate(carom_coil_set *set, carom_device *dev, const carom_box *box, const dvec *currents,
                                     int count, double accuracy, double evaluations, carom_error *err);
void carom_gyrations_find(carom_device *dev, const carom_gyration_job *job);
void carom_coil_set_destroy(carom_coil_set *set);
