/* sweep/table.h: sweep.csv, with a row for each point. */
#pragma once

#include "simulation/simulation.h"
#include "sweep/points.h"

#include <jansson.h>

typedef struct {
    carom_outcome outcome; /* RUN_GOING if it has not ended */
    json_t *cells;         /* by column */
} carom_sweep_row;

typedef struct {
    const carom_sweep_points *points;
    carom_sweep_row *rows;
    json_t *columns; /* its keys, in order: all that some point has */
} carom_sweep_table;

/* Destroy it after a failure too. */
carom_status carom_sweep_table_create(carom_sweep_table *table, const carom_sweep_points *points, carom_error *err);
/* Takes a simulation that has ended, or else why the point failed. */
void carom_sweep_table_enter(carom_sweep_table *table, int point, const carom_simulation *sim, const char *failure);
/* Gives every rank the rows of all. */
carom_status carom_sweep_table_merge(carom_sweep_table *table, carom_ranks *ranks, carom_error *err);
int carom_sweep_table_count(const carom_sweep_table *table, carom_outcome outcome);
carom_status carom_sweep_table_write(const carom_sweep_table *table, const char *path, carom_error *err);
void carom_sweep_table_destroy(carom_sweep_table *table); /* accepts a zeroed one */
/* By its heading. */
bool carom_sweep_table_recognise(const char *path);
