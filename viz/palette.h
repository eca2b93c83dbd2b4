/* viz/palette.h: from values to colours, and the range of values that suits a state. */
#pragma once

#include "simulation/view.h"
#include "viz/gather.h"

enum { PALETTE_SIZE = 256 };

typedef struct {
    float r, g, b, a;
} carom_rgba;

/* What follows the state from picture to picture. A zeroed one is a valid start. */
typedef struct {
    bool is_set;
    carom_color color;
    double range[2];
    double swirl;    /* a threshold that picks out the vortices */
    double diameter; /* the mean */
} carom_scale;

void carom_scale_follow(carom_scale *scale, const carom_view *view, int dimensions, const carom_texel samples[SAMPLES]);
carom_colormap carom_colormap_of(const carom_view *view, int dimensions);
/* From 0 to 1 along the map. */
carom_rgba carom_colormap_at(carom_colormap map, double fraction);
carom_rgba carom_type_color(int type);
/* For labels and lines. */
carom_rgba carom_ink_on(const double background[3], double opacity);
/* The nearest of 1, 1.5, 2, 2.5, 3, 4, 5, 6 and 8, times a power of ten, that is no smaller. */
double carom_round_up(double value);
