/* viz/renderer.h: draws a run or a frame as a view says, for the window and for files alike. docs/viewer.md has the
 * method. */
#pragma once

#include "viz/gl/buffer.h"
#include "viz/gl/canvas.h"
#include "viz/gl/framebuffer.h"
#include "viz/member_plot.h"
#include "viz/trails.h"

/* It serves one device, and one set of walls. */
typedef struct {
    carom_route route;
    carom_programs programs;
    carom_canvas *canvas;
    carom_survey survey;
    carom_trails trails;
    carom_member_plot members; /* the caller takes it before each picture of an ensemble */
    carom_gl_buffer spheres, sheet, volume, streamlines;
    GLuint shared, tiles, walls, outline, lines; /* buffers */
    GLuint palette;
    GLuint no_vertices, wall_vertices, line_vertices; /* vertex arrays */
    GLsizei obstacle_vertices, container_vertices;
    size_t outline_vertices;
    bool has_walls, obstacles_hide;
    uint64_t walls_place; /* a hash of where they stood, and of the box */
    carom_array bonds, places;
    const carom_group *bonds_from; /* on the host */
} carom_renderer;

/* Fills a zeroed renderer. Destroy it after a failure too. */
carom_status carom_renderer_create(carom_renderer *renderer, carom_device *dev, carom_error *err);
/* The view must have been completed: see viz/default_view.h. The picture must have a size. */
carom_status carom_renderer_draw(carom_renderer *renderer, const carom_drawables *drawables, const carom_view *view,
                                 carom_picture *picture, carom_error *err);
void carom_renderer_destroy(carom_renderer *renderer);

/* What the renderer's own files share. The particles have one drawing, and the fluid another. */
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
    size_t spheres; /* the particles, and the beads of their bonds */
} carom_drawing;

/* Trails among points lie over them, and a multitude of points is drawn faint. */
static inline bool drawing_follows_points(const carom_drawing *d) {
    return d->view->trails.is_shown && d->view->is_of_points;
}

typedef enum { LINE_INK, LINE_TUBE, LINE_TRAIL, LINE_WIRE } carom_line_style;

carom_status carom_gather_spheres(carom_drawing *d, carom_error *err);
/* Into the layer. */
void carom_shade_spheres(const carom_drawing *d);
bool carom_spheres_are_haze(const carom_drawing *d);
carom_status carom_gather_sheet(const carom_drawing *d, carom_error *err);
void carom_draw_sheet(const carom_drawing *d);
carom_status carom_draw_streamlines(const carom_drawing *d, carom_error *err);
carom_status carom_draw_vortices(const carom_drawing *d, carom_error *err);
carom_status carom_draw_interface(const carom_drawing *d, carom_error *err);
carom_status carom_draw_trails(const carom_drawing *d, carom_error *err);
/* With the lines of the magnetic field. */
carom_status carom_draw_coils(const carom_drawing *d, carom_error *err);
carom_status carom_draw_walls(const carom_drawing *d, bool glass, carom_error *err);
void carom_draw_box(const carom_drawing *d);
/* The whole of an ensemble's picture, but for the background. */
carom_status carom_draw_members(carom_drawing d, carom_error *err);
/* The whole picture of a field on a line, from its samples. */
void carom_draw_curve(const carom_drawing *d, const carom_texel samples[SAMPLES]);
/* For the drawing that takes the view's colour. */
void carom_draw_labels(const carom_drawing *d);
/* The width is in strokes. */
void carom_draw_lines(const carom_drawing *d, GLuint buffer, size_t vertices, carom_line_style style, double width,
                      carom_rgba tint);
/* Lays what a compute shader has just made over the picture. */
void carom_draw_layer(const carom_drawing *d, double opacity);
/* Sets a vec3 to a point of the scene, in the unit space. */
void carom_draw_set_point(const carom_drawing *d, const char *name, dvec point);
/* The cell along its axis that a view's slice shows. */
int carom_slice_cell(const carom_view *view, const carom_grid *grid);
/* The cells between those that the vortices are drawn from. */
int carom_volume_stride(const carom_grid *grid);
