/* analysis/local/gyration.h: the sizes of molecules. A molecule is a set of particles that bonds connect; or of those
 * without bonds, a set of two or more that share a molecule id other than 0. */
#pragma once

#include "analysis/local/workspace.h"
#include "core/particles/topology.h"

/* A zeroed one is a valid start. */
typedef struct {
    int count;
    carom_array molecules, members, unfolded, extents, extent_sums;
} carom_molecule_table;

/* Lists those among the gathered particles that hold one of the type. It stands while none is added or absorbed. */
carom_status carom_molecule_table_fill(carom_molecule_table *table, carom_workspace *w, const carom_topology *topology,
                                       int type, carom_error *err);
/* The root mean squares of the radius of gyration, and of the distance between the ends. */
carom_status carom_gyration_measure(carom_molecule_table *table, carom_workspace *w, double extents[2],
                                    carom_error *err);
void carom_molecule_table_destroy(carom_molecule_table *table);
