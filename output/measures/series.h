/* output/measures/series.h: outputs that measure the particles by their neighbours, and write a row for each sample. */
#pragma once

#include "analysis/local/clusters.h"
#include "analysis/local/order.h"
#include "output/outputs.h"

enum { MAX_SERIES_COLUMNS = 4 };

/* Copies the present particles into the workspace that all outputs share. */
carom_status carom_outputs_gather(carom_output_run *output, carom_view_need need, carom_error *err);
/* Gives the output the workspace's memory, unless an earlier one has it. */
void carom_output_count_workspace(const carom_model *model, carom_output *output);
/* Each follows `step` and `time`. The heading is written only into an empty file. */
carom_status carom_series_write_heading(carom_output_run *output, const char *names, carom_error *err);
carom_status carom_series_write_row(carom_output_run *output, const double *values, int count, carom_error *err);
/* A `print_curve`: the rows so far, without their steps. */
bool carom_series_print(FILE *stream, const void *output);
carom_status carom_output_check_cutoff(const carom_model *model, const carom_output *output, double cutoff,
                                       carom_error *err);

/* As the scene's first output of that kind has it; or else the default. */
carom_order_def carom_model_order(const carom_model *model);
carom_link_def carom_model_cluster_links(const carom_model *model);
carom_link_def carom_model_coordination_links(const carom_model *model);

#define CUTOFF_KEY(settings)                                           \
    {KEY(settings, cutoff, KEY_NUMBER), .range = POSITIVE, .group = 5, \
     .doc = "Neighbours are nearer than this. Without it they overlap; or for `order`, they are the nearest."}

#define SERIES_WRITER(key)                                                                         \
    .name = #key, .form = "`NAME.csv`", .ending = ".csv", .needs = NEEDS_PARTICLES, .grows = true, \
    .takes_stage = true, .end_stage = carom_output_end_own_stage, .print_curve = carom_series_print
