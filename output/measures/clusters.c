/* The outputs `clusters`, `cluster_sizes` and `coordination`, which link particles in the same way. */
#include "output/measures/curve_file.h"
#include "output/measures/series.h"
#include "output/measures/shared_keys.h"

#include <stdlib.h>

typedef struct {
    carom_link_def def;
    double cutoff;
    carom_node *type;
} settings;

static const carom_key KEYS[] = {CUTOFF_KEY(settings), TYPE_KEY(settings)};

static const carom_link_def *links_of(const carom_output *output) { return &((const settings *)output->settings)->def; }

static carom_link_def first_links(const carom_model *model, const carom_writer *const writers[3]) {
    for (int choice = 0; choice < 3; choice++)
        for (int k = 0; k < model->output_count; k++)
            if (model->outputs[k].writer == writers[choice]) return *links_of(&model->outputs[k]);
    return (carom_link_def){.type = CAROM_EVERY_TYPE};
}

carom_link_def carom_model_cluster_links(const carom_model *model) {
    return first_links(model, (const carom_writer *const[]){&carom_clusters_output, &carom_cluster_sizes_output,
                                                            &carom_coordination_output});
}

carom_link_def carom_model_coordination_links(const carom_model *model) {
    return first_links(model, (const carom_writer *const[]){&carom_coordination_output, &carom_clusters_output,
                                                            &carom_cluster_sizes_output});
}

static carom_status check_stages(const carom_model *model, carom_output *output, carom_error *err) {
    bool may_overlap = false;
    for (int k = 0; k < model->stage_count; k++)
        may_overlap |= output_covers(output, &model->stages[k]) && !model->stages[k].has_hard_cores;
    if (may_overlap || links_of(output)->cutoff > 0) return CAROM_OK;
    return node_fail(err, output->node,
                     "hard particles never overlap, so none would have a neighbour; give '%s' a `cutoff`",
                     output->writer->name);
}

static carom_status read_keys(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    (void)reader;
    settings *s = output->settings;
    int types[2];
    TRY(carom_output_read_types(model, s->type, NULL, types, err));
    s->def = (carom_link_def){.type = types[0], .cutoff = s->cutoff};
    output->check_stages = check_stages;
    carom_output_count_workspace(model, output);
    return carom_output_check_cutoff(model, output, s->cutoff, err);
}

static carom_status find(carom_output_run *output, carom_cluster_task task, carom_cluster_counts *counts,
                         carom_error *err) {
    TRY(carom_outputs_gather(output, NEEDS_PLACES_ALONE, err));
    return carom_clusters_find(&output->all->workspace, links_of(output->def), task, counts, err);
}

static carom_status open_clusters(carom_output_run *output, carom_error *err) {
    return carom_series_write_heading(output, "count,largest,mean_size", err);
}

static carom_status write_clusters(carom_output_run *output, carom_error *err) {
    carom_cluster_counts counts;
    TRY(find(output, FIND_CLUSTERS, &counts, err));
    return carom_series_write_row(output, (const double[]){counts.clusters, counts.largest, counts.mean_size}, 3, err);
}

const carom_writer carom_clusters_output = {
    SERIES_WRITER(clusters),
    .doc = "[Clusters](analysis.md#clusters-and-coordination) in time: `step,time,count,largest,mean_size`.",
    WRITER_KEYS(KEYS, settings),
    .read = read_keys,
    .open = open_clusters,
    .write = write_clusters};

static carom_status open_coordination(carom_output_run *output, carom_error *err) {
    return carom_series_write_heading(output, "coordination", err);
}

static carom_status write_coordination(carom_output_run *output, carom_error *err) {
    carom_cluster_counts counts;
    TRY(find(output, FIND_DEGREES, &counts, err));
    return carom_series_write_row(output, &counts.coordination, 1, err);
}

const carom_writer carom_coordination_output = {
    SERIES_WRITER(coordination), .doc = "A particle's mean number of neighbours: `step,time,coordination`.",
    WRITER_KEYS(KEYS, settings), .read = read_keys,
    .open = open_coordination,   .write = write_coordination};

typedef struct {
    DYNARRAY(int64_t) totals; /* of clusters in all samples, by their size less 1 */
    int64_t samples;
    double written_at;
} distribution;

static carom_status add_sizes(distribution *d, carom_workspace *w, int *counts, size_t largest, carom_error *err) {
    TRY(carom_download(w->device, counts, w->job.size_counts, (largest + 1) * sizeof *counts, err));
    for (int64_t none = 0; d->totals.count < largest;)
        if (!APPEND(d->totals, none)) return carom_out_of_memory(err);
    for (size_t size = 1; size <= largest; size++) d->totals.items[size - 1] += counts[size];
    d->samples++;
    return CAROM_OK;
}

static carom_status sample_sizes(carom_output_run *output, carom_error *err) {
    distribution *d = output->own;
    carom_cluster_counts found;
    TRY(find(output, FIND_SIZE_COUNTS, &found, err));
    int *counts = malloc(((size_t)found.largest + 1) * sizeof *counts);
    const carom_status status =
        counts ? add_sizes(d, &output->all->workspace, counts, (size_t)found.largest, err) : carom_out_of_memory(err);
    free(counts);
    TRY(status);
    return carom_curve_refresh(output, &d->written_at, err);
}

static bool print_sizes(FILE *stream, const void *output) {
    const distribution *d = ((const carom_output_run *)output)->own;
    fputs("size,count\n", stream);
    for (size_t k = 0; k < d->totals.count; k++)
        if (d->totals.items[k] > 0)
            fprintf(stream, "%zu,%.15g\n", k + 1, (double)d->totals.items[k] / (double)d->samples);
    return !ferror(stream);
}

static void archive_sizes(carom_output_run *output, carom_archive *a) {
    distribution *d = output->own;
    char name[64];
    ARCHIVE(a, carom_item_name(name, "outputs", output->index, "samples"), d->samples);
    ARCHIVE_LIST(a, carom_item_name(name, "outputs", output->index, "sizes"), ITEM_INT64, d->totals);
}

static void destroy_sizes(carom_output_run *output) { free(((distribution *)output->own)->totals.items); }

const carom_writer carom_cluster_sizes_output = {CURVE_WRITER(cluster_sizes),
                                                 .doc = "The mean number of clusters of each size: `size,count`.",
                                                 .needs = NEEDS_PARTICLES,
                                                 WRITER_KEYS(KEYS, settings),
                                                 .own_bytes = sizeof(distribution),
                                                 .read = read_keys,
                                                 .write = sample_sizes,
                                                 .finish = carom_curve_write,
                                                 .print_curve = print_sizes,
                                                 .archive = archive_sizes,
                                                 .destroy = destroy_sizes};
