/* viz/draw/drawing.h: what the renderer's own files share. A picture first gathers all that it needs from the state, as
 * each change between CUDA and OpenGL costs a tenth of a millisecond; then it draws that, for the light and for each
 * tile.
 */
#pragma once

#include "viz/renderer.h"

/* The particles have one drawing, their contacts another, and the fields a third. */
typedef struct {
    carom_renderer *renderer;
    carom_programs *programs;
    const carom_drawables *drawables;
    const carom_view *view;
    carom_picture *picture;
    carom_coloring coloring;
    carom_scale *scale;
    carom_gather gather; /* with that colour */
    bool is_flat;
    bool is_overview; /* it draws the whole of a picture into one of its tiles */
    dvec eye_side;    /* the slice's normal, toward the camera */
    /* What has been gathered. */
    size_t spheres; /* the particles, and the beads of their bonds */
    size_t streamline_vertices, arrows;
    double longest_arrow, largest_vector;
} carom_drawing;

/* Trails among points lie over them, and a multitude of points is drawn faint. */
static inline bool drawing_follows_points(const carom_drawing *d) {
    return d->view->trails.is_shown && d->view->is_of_points;
}

static inline bool drawing_has_sheet(const carom_drawing *d) {
    return d->view->has_fields && (d->is_flat || d->view->slice.is_shown);
}

static inline bool drawing_has_walls(const carom_drawing *d) {
    return d->drawables->shapes.count > 0 && d->view->walls != WALLS_HIDDEN;
}

static inline bool drawing_paints_shear(const carom_drawing *d) {
    return d->view->surface && (d->view->color == COLOR_SHEAR_RATE || d->view->color == COLOR_SHEAR_STRESS);
}

static inline double drawing_overview_scale(const carom_drawing *d) {
    return fmax((double)d->picture->size[0] / d->picture->tile[0], (double)d->picture->size[1] / d->picture->tile[1]);
}

static inline carom_lettering drawing_lettering(const carom_drawing *d, double share) {
    return (carom_lettering){.size = (int)fmax(8, round(share * carom_label_size(d->picture->size))),
                             .color = carom_ink_on(d->view->background, 1)};
}

/* shared_values.c. The first gives the shaders a drawing's camera and colours. */
void carom_draw_use(const carom_drawing *d);
/* Binds a framebuffer, and clears it. */
void carom_draw_begin(const carom_drawing *d, GLuint framebuffer);
/* Lays what a compute shader has just made over the picture. */
void carom_draw_layer(const carom_drawing *d, double opacity);
/* These set a vec3 to a point of the scene; and a vec4 to a plane, which is positive behind its normal. */
void carom_draw_set_point(const carom_drawing *d, const char *name, dvec point);
void carom_draw_set_plane(const carom_drawing *d, const char *name, dvec point, dvec normal);
/* Has a scale follow the samples of a job. */
carom_status carom_draw_follow(const carom_drawing *d, carom_gather gather, const carom_coloring *coloring,
                               carom_scale *scale, carom_error *err);

/* spheres.c */
carom_status carom_gather_spheres(carom_drawing *d, carom_error *err);
/* Gives a gather the index of each id. */
carom_status carom_gather_places(const carom_drawing *d, carom_gather *gather, carom_error *err);
/* Into the layer; or for an overview, into the relief alone. */
void carom_shade_spheres(const carom_drawing *d);
bool carom_spheres_are_haze(const carom_drawing *d);

/* sheet.c. The cells of the plane or the slice at even steps; or without a plane, of the box. */
carom_grid_part carom_cells_every(const carom_drawing *d, int stride, bool in_plane);
static inline int drawing_plane_axis(const carom_drawing *d) { return d->is_flat ? 2 : d->view->slice.axis; }
/* The lowest corner of the plane or the slice. */
dvec carom_sheet_corner(const carom_drawing *d);
carom_status carom_gather_sheet(const carom_drawing *d, carom_error *err);
void carom_draw_sheet(const carom_drawing *d);

/* volumes.c. The first gives the cells between those that volumes are drawn from. */
int carom_volume_stride(const carom_grid *grid);
carom_status carom_gather_volumes(const carom_drawing *d, carom_error *err);
/* For a program that begins with marching.glsl. */
void carom_draw_bind_volume(const carom_drawing *d, int volume);
void carom_draw_volumes(const carom_drawing *d, bool translucent);

/* vectors.c */
carom_status carom_gather_streamlines(carom_drawing *d, carom_error *err);
void carom_draw_streamlines(const carom_drawing *d);
carom_status carom_gather_arrows(carom_drawing *d, carom_error *err);
void carom_draw_arrows(const carom_drawing *d);

/* lines.c. A width is in strokes. */
typedef enum { LINE_INK, LINE_TUBE, LINE_TRAIL, LINE_WIRE, LINE_CHAIN, LINE_OUTLINE } carom_line_style;
void carom_draw_lines(const carom_drawing *d, GLuint buffer, size_t vertices, carom_line_style style, double width,
                      carom_rgba tint);
void carom_draw_box(const carom_drawing *d);
carom_status carom_draw_trails(const carom_drawing *d, carom_error *err);
/* With the lines of the magnetic field. */
carom_status carom_draw_coils(const carom_drawing *d, carom_error *err);
carom_status carom_gather_force_chains(const carom_drawing *d, carom_error *err);
void carom_draw_force_chains(const carom_drawing *d, double diameter);

/* walls.c */
carom_status carom_mesh_walls(const carom_drawing *d, carom_error *err);
void carom_draw_walls(const carom_drawing *d, bool glass);
void carom_draw_wall_sections(const carom_drawing *d);

/* shadows.c. The first gives the renderer's `light` its size and its projection. */
carom_status carom_aim_light(const carom_drawing *d, carom_error *err);
void carom_draw_shadows(const carom_drawing *d);

/* The whole of an ensemble's picture, but for the background. */
carom_status carom_draw_members(carom_drawing d, carom_error *err);
/* The whole picture of a field on a line, from its samples. */
void carom_draw_curve(const carom_drawing *d, const carom_texel samples[SAMPLES]);
/* For the drawing that takes the view's colour. Without a title there is no colour bar. */
void carom_draw_labels(const carom_drawing *d, const char *title);
/* Names the vector of a drawing's arrows, and gives the size of the longest. */
void carom_draw_arrow_key(const carom_drawing *d);
/* Veils the picture behind a label. */
void carom_draw_plate(const carom_drawing *d, carom_rectangle area);
void carom_draw_axes(const carom_drawing *d);
void carom_draw_scale_bar(const carom_drawing *d);
