/* analysis/local/clusters.h: particles that are linked by being near, how many links each has, and what they join. */
#pragma once

#include "analysis/local/workspace.h"

typedef struct {
    int type;
    double cutoff; /* 0 links those that overlap */
} carom_link_def;

typedef struct {
    double particles, coordination;
    double clusters, largest, mean_size; /* the last is of the cluster that a particle is in */
} carom_cluster_counts;

/* Each takes in those before it. They leave the job's `degrees`; `parents` and `sizes`; and `size_counts`. */
typedef enum { FIND_DEGREES, FIND_CLUSTERS, FIND_SIZE_COUNTS } carom_cluster_task;

/* Of the gathered particles. */
carom_status carom_clusters_find(carom_workspace *w, const carom_link_def *def, carom_cluster_task task,
                                 carom_cluster_counts *counts, carom_error *err);
/* After those are found: two numbers for each id, on the host. They are its cluster's number and size, or 0 for
 * another type. Clusters count from 1, by falling size and then by their lowest ids. */
carom_status carom_clusters_number(carom_workspace *w, double *numbers, double *sizes, carom_error *err);
