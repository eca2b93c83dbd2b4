/* analysis/local/workspace.h: the device memory in which particles are measured by their neighbours.
 * Each measure begins with a copy of all the particles, by id. Among ranks every one has that whole copy, and does the
 * same work: clusters and molecules may span them all. So no result depends on the ranks, or on an engine's order. */
#pragma once

#include "analysis/local/job.h"
#include "core/arena.h"

/* A zeroed one is a valid start. What a measure leaves in it lasts until the next is gathered. */
typedef struct {
    carom_device *device;
    carom_box box;
    carom_local_job job;
    carom_array particles, loads, rows, fetched;
    carom_array counts, starts, sort, scan_scratch, sites, diameters;
    carom_array order_table, orders, parents, sizes, degrees, size_counts;
    int table_l; /* for which the table was made */
} carom_workspace;

/* With the view's loads, if it has any. */
carom_status carom_workspace_gather(carom_workspace *w, carom_device *dev, const carom_particle_view *view,
                                    const carom_box *box, carom_error *err);
/* The gathered ids that have not been absorbed, which are those of a frame's particles; in the arena's memory. */
carom_status carom_workspace_list_present(const carom_workspace *w, carom_arena *arena, const uint32_t **ids,
                                          size_t *count, carom_error *err);
void carom_workspace_destroy(carom_workspace *w);
/* The most device memory that it takes, without loads. */
double carom_workspace_bytes(double particles);

/* For the measures. Sorts the particles of a type into cells, for a search within about `reach`, which becomes the
 * job's unit of length. */
carom_status carom_workspace_sort(carom_workspace *w, int type, double reach, carom_error *err);
carom_status carom_workspace_check_cutoff(const carom_workspace *w, double cutoff, carom_error *err);
/* The rows are cleared by the first, and added up by the second. */
carom_status carom_workspace_clear_sums(carom_workspace *w, carom_error *err);
carom_status carom_workspace_fetch_sums(carom_workspace *w, int64_t sums[LOCAL_SUMS], int *largest, carom_error *err);
