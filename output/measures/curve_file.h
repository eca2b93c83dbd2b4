/* output/measures/curve_file.h: when a curve takes a sample, and when its file is replaced. */
#pragma once

#include "output/writer.h"

/* These two are as in carom_writer. Neither the start of a stage nor the way to a minimum is a sample. */
bool carom_curve_skips(const carom_output_run *output);
carom_status carom_curve_end_stage(carom_output_run *output, bool shows_all, carom_error *err);
/* After a sample: calls the writer's `finish` unless the file is fresh. `written_at` is by the host's clock. */
carom_status carom_curve_refresh(carom_output_run *output, double *written_at, carom_error *err);
/* A `finish` that writes what `print_curve` prints. Only the first rank writes. */
carom_status carom_curve_write(carom_output_run *output, carom_error *err);

#define SECONDS_BETWEEN_WRITES 10.0

#define CURVE_WRITER(key)                                                                                  \
    .name = #key, .form = "`NAME.csv`", .ending = ".csv", .takes_stage = true, .skips = carom_curve_skips, \
    .end_stage = carom_curve_end_stage
