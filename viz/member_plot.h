/* viz/member_plot.h: an ensemble's members in the bins of a picture: a map over two varied names, or a cloud.
 * An axis measures in coordinates: the value, or its logarithm, or on a map the index into a list. */
#pragma once

#include "analysis/binning.h"
#include "state/state.h"
#include "viz/gl/canvas.h"
#include "viz/ticks.h"

/* A zeroed one is a valid start. */
typedef struct {
    const carom_member_set *set;
    carom_plot plot;
    carom_rectangle area;
    double span[3][2];   /* of the coordinates that are shown */
    double extent[2][2]; /* of those that a map's cells cover, from the first to the last */
    carom_binning binning;
    uint64_t *bins;
    carom_array scratch;
} carom_member_plot;

/* All ranks call it. It needs no OpenGL. */
carom_status carom_member_plot_take(carom_member_plot *p, carom_state *state, const carom_view *view, const int size[2],
                                    carom_error *err);
void carom_member_plot_destroy(carom_member_plot *p);

double carom_plot_value(const carom_member_plot *p, int axis, double coordinate);
/* From a share of each axis's span to a place in the picture. */
void carom_plot_place(const carom_member_plot *p, const double shares[3], double place[2]);
/* The view's lines for a scene. */
void carom_plot_print(FILE *stream, const carom_member_plot *p, const carom_view *view);

static inline const carom_varied *plot_varied(const carom_member_plot *p, int axis) {
    return p->plot.axes[axis] < p->set->varied ? &p->set->axes[p->plot.axes[axis]] : NULL;
}
static inline bool plot_is_log(const carom_member_plot *p, int axis) {
    return plot_varied(p, axis) && plot_varied(p, axis)->is_log;
}
static inline bool plot_is_by_index(const carom_member_plot *p, int axis) {
    return p->plot.is_map &&
           (!plot_varied(p, axis)->is_range ||
            plot_varied(p, axis)->values[0] == plot_varied(p, axis)->values[plot_varied(p, axis)->count - 1]);
}
