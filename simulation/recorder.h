/* simulation/recorder.h: the folder of results, and the files in it. */
#pragma once

#include "analysis/thermo.h"
#include "io/records.h"
#include "io/vtk.h"
#include "simulation/plan.h"

typedef struct {
    const char *summary_path;
    carom_records *files;     /* one for each of the plan's outputs; NULL unless the recorder is open */
    carom_vtk_series *series; /* as many, for those of fields */
    int count;
} carom_recorder;

/* Makes the folder, saves the scene in it and opens the outputs. It changes nothing if it would replace one of the
 * run's own inputs or, unless `overwrites`, earlier results. Its memory is the plan's. */
carom_status carom_recorder_open(carom_recorder *recorder, carom_plan *plan, const char *folder, bool overwrites,
                                 carom_error *err);
/* Returns when all fields are written. */
carom_status carom_recorder_wait(carom_recorder *recorder, carom_error *err);
void carom_recorder_close(carom_recorder *recorder); /* accepts a zeroed one */
void carom_recorder_print_row(FILE *stream, const double *row, int columns);
