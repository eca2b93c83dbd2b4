/* viewer/plot.h: what the panel can plot: the thermo columns of a run so far, and the curves that its outputs
 * accumulate. A zeroed plot is an empty one. */
#pragma once

#include "output/outputs.h"

typedef struct {
    double *rows;
    int count, columns;
} viewer_table;

/* One column of a table: against the first in a curve, or else against the plot's clock. */
typedef struct {
    int output; /* or THERMO */
    int y;
    const char *x_name, *y_name;
} viewer_series;

enum { THERMO = -1 };

typedef struct {
    viewer_table thermo, curve;
    int clock;        /* the thermo column that the others are plotted against: the step, until time has passed */
    double spacing;   /* in that, below which a thermo row replaces the last */
    int curve_output; /* whose curve that is */
    carom_moment curve_moment; /* of the run, when it was read */
    double curve_due;          /* by the host's clock, when it may be read again */
    carom_arena arena;
    viewer_series *series; /* the thermo columns come first */
    const char **titles;   /* of those */
    int count, chosen;
    bool is_log[2], is_large;
} viewer_plot;

/* Empties it, and lists the series of another run. If that is alike, the choice stays. */
carom_status viewer_plot_begin(viewer_plot *plot, const carom_outputs *outputs, bool is_alike, carom_error *err);
carom_status viewer_plot_add(viewer_plot *plot, const double *row, carom_error *err);
void viewer_plot_choose(viewer_plot *plot, const carom_outputs *outputs, int series);
/* Reads the chosen curve again if the run has moved: a few times a second, or at once if that has come to rest. */
carom_status viewer_plot_follow(viewer_plot *plot, const carom_outputs *outputs, bool is_at_rest, carom_error *err);
void viewer_plot_destroy(viewer_plot *plot);

static inline bool moments_differ(carom_moment a, carom_moment b) { return a.step != b.step || a.time != b.time; }

static inline double *table_row(const viewer_table *table, int row) {
    return table->rows + (size_t)row * (size_t)table->columns;
}
