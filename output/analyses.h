/* output/analyses.h: the outputs that accumulate over their samples. */
#pragma once

#include "analysis/accumulator.h"
#include "output/writer.h"

typedef struct {
    carom_analysis_def def;
    int64_t bins;
    double r_max, q;
    int axis;
    bool remove_drift;
    carom_node *of, *range, *between, *type, *walls;
} carom_analysis_settings;

/* A run's own memory. */
typedef struct {
    carom_accumulator accumulator;
    double written_at; /* by the host's clock */
} carom_analysis_run;

static inline carom_analysis_def *analysis_of(const carom_output *output) {
    return &((carom_analysis_settings *)output->settings)->def;
}

/* As in carom_writer. */
bool carom_analysis_skips(const carom_output_run *output);
carom_status carom_analysis_sample(carom_output_run *output, carom_error *err);
carom_status carom_analysis_finish(carom_output_run *output, carom_error *err);
bool carom_analysis_print(FILE *stream, const void *output);
void carom_analysis_archive(carom_output_run *output, carom_archive *archive);
void carom_analysis_destroy(carom_output_run *output);
