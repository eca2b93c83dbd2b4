/* viz/colormap.h: from values to colours, and the range of values that suits a state. */
#pragma once

#include "model/view_keys.h"
#include "viz/gather/gather.h"

typedef struct {
    float r, g, b, a;
} carom_rgba;

/* What follows the state from picture to picture. A zeroed one is a valid start. */
typedef struct {
    bool is_set;
    carom_color color;
    double range[2];
    double swirl;       /* a threshold that picks out the vortices */
    double diameter;    /* the mean */
    double mean, large; /* of the present values; few lie above the second */
} carom_scale;

/* How the particles are coloured, or the fluid. */
typedef struct {
    carom_color color;
    carom_colormap map;
    double range[2]; /* equal, if it is to follow the state */
    bool is_of_fluid, is_of_flow;
    bool is_gray; /* all of it */
} carom_coloring;

/* One of the two takes the view's colour. Otherwise particles go by type, and a fluid is pale. */
carom_coloring carom_coloring_of_particles(const carom_view *view, int dimensions);
carom_coloring carom_coloring_of_fluid(const carom_view *view, int dimensions, const double (*scalar_spans)[2]);
carom_coloring carom_coloring_of_contacts(const carom_view *view);
void carom_scale_follow(carom_scale *scale, const carom_coloring *coloring, int dimensions,
                        const carom_texel samples[SAMPLES]);
/* That of the colour bar. */
carom_colormap carom_colormap_of(const carom_view *view, int dimensions);
/* From 0 to 1 along the map. */
carom_rgba carom_colormap_at(carom_colormap map, double fraction);
/* A type's usual colour, unless the fluid's colours call for others that stand out against them. */
carom_rgba carom_type_color_in(const carom_view *view, int dimensions, int type);
carom_rgba carom_palette_color(const carom_coloring *coloring, const carom_view *view, int entry);
carom_rgba carom_background_of(const carom_view *view, double opacity);
/* For labels and lines. */
carom_rgba carom_ink_on(const double background[3], double opacity);
