#include "analysis/local/clusters.h"

#include "analysis/local/cluster_passes.h"
#include "core/arena.h"

/* Cells follow the largest diameter, unless that is a giant among many. The choice changes only the time taken. */
static carom_status reach_for_touching(carom_workspace *w, int type, double *reach, carom_error *err) {
    const double spacing = pow(carom_box_volume(&w->box) / fmax(1, w->job.count), 1.0 / w->box.dimensions);
    int64_t sums[LOCAL_SUMS];
    int bits;
    float largest;
    w->job.type = type;
    w->job.unit = spacing;
    TRY(carom_workspace_clear_sums(w, err));
    carom_local_run(w->device, &w->job, PASS_local_survey, w->job.count);
    TRY(carom_workspace_fetch_sums(w, sums, &bits, err));
    memcpy(&largest, &bits, sizeof largest);
    *reach = spacing * (largest > 0 ? fmin((double)largest, 1.5) : 1);
    return CAROM_OK;
}

static carom_status provide_arrays(carom_workspace *w, carom_cluster_task task, carom_error *err) {
    const size_t bytes = ((size_t)w->job.count + 1) * sizeof(int);
    TRY(carom_array_fit(w->device, CAROM_DEVICE, bytes, &w->degrees, err));
    TRY(carom_array_fit(w->device, CAROM_DEVICE, bytes, &w->sizes, err));
    if (task >= FIND_CLUSTERS) TRY(carom_array_fit(w->device, CAROM_DEVICE, bytes, &w->parents, err));
    if (task >= FIND_SIZE_COUNTS) TRY(carom_array_fit(w->device, CAROM_DEVICE, bytes, &w->size_counts, err));
    w->job.degrees = w->degrees.data;
    w->job.sizes = w->sizes.data;
    w->job.parents = task >= FIND_CLUSTERS ? w->parents.data : NULL;
    w->job.size_counts = task >= FIND_SIZE_COUNTS ? w->size_counts.data : NULL;
    if (w->job.size_counts) carom_clear(w->device, w->job.size_counts, bytes);
    return CAROM_OK;
}

carom_status carom_clusters_find(carom_workspace *w, const carom_link_def *def, carom_cluster_task task,
                                 carom_cluster_counts *counts, carom_error *err) {
    carom_local_job *job = &w->job;
    double reach = def->cutoff;
    job->links_touching = def->cutoff == 0;
    TRY(carom_workspace_check_cutoff(w, def->cutoff, err));
    if (job->links_touching) TRY(reach_for_touching(w, def->type, &reach, err));
    TRY(carom_workspace_sort(w, def->type, reach, err));
    TRY(provide_arrays(w, task, err));
    TRY(carom_workspace_clear_sums(w, err));
    carom_local_run(w->device, job, PASS_clusters_begin, job->count);
    carom_local_run(w->device, job, PASS_clusters_link, job->count);
    if (job->parents) carom_local_run(w->device, job, PASS_clusters_size, job->count);
    carom_local_run(w->device, job, PASS_clusters_tally, job->count);
    int64_t sums[LOCAL_SUMS];
    int largest;
    TRY(carom_workspace_fetch_sums(w, sums, &largest, err));
    const double particles = (double)sums[CLUSTER_PARTICLES];
    *counts = (carom_cluster_counts){.particles = particles,
                                     .coordination = (double)sums[CLUSTER_DEGREES] / fmax(1, particles),
                                     .clusters = (double)sums[CLUSTER_COUNT],
                                     .largest = largest,
                                     .mean_size = (double)sums[CLUSTER_SQUARES] / fmax(1, particles)};
    return CAROM_OK;
}

static carom_status number_clusters(carom_workspace *w, double *numbers, double *sizes, carom_arena *scratch,
                                    carom_error *err) {
    const size_t count = (size_t)w->job.count;
    int *roots, *root_sizes, *last_number;
    TRY_TAKE(scratch, roots, count, err);
    TRY_TAKE(scratch, root_sizes, count, err);
    TRY_TAKE(scratch, last_number, count + 1, err);
    carom_copy(w->device, roots, w->job.parents, count * sizeof *roots);
    TRY(carom_download(w->device, root_sizes, w->job.sizes, count * sizeof *root_sizes, err));
    /* The numbers of one size follow those of all larger clusters. */
    for (size_t id = 0; id < count; id++)
        if (root_sizes[id] > 0) last_number[root_sizes[id] - 1]++;
    for (size_t size = count; size > 0; size--) last_number[size - 1] += last_number[size];
    for (size_t id = 0; id < count; id++) {
        const int root = roots[id], size = root_sizes[root];
        sizes[id] = size;
        numbers[id] = size == 0 ? 0 : (size_t)root == id ? ++last_number[size] : numbers[root];
    }
    return CAROM_OK;
}

carom_status carom_clusters_number(carom_workspace *w, double *numbers, double *sizes, carom_error *err) {
    carom_arena scratch = {0};
    const carom_status status = number_clusters(w, numbers, sizes, &scratch, err);
    carom_arena_destroy(&scratch);
    return status;
}
