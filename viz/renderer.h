/* viz/renderer.h: draws a run or a frame as a view says, for the window and for files alike. docs/pictures.md has the
 * method. */
#pragma once

#include "viz/gl/buffer.h"
#include "viz/gl/canvas.h"
#include "viz/gl/framebuffer.h"
#include "viz/measures.h"
#include "viz/member_plot.h"
#include "viz/trails.h"

/* Triangles of the walls or of a section through them, those of obstacles first; and any outline. */
typedef struct {
    GLuint triangles, outline; /* buffers */
    GLsizei obstacle_vertices, container_vertices;
    size_t outline_vertices;
    bool obstacles_hide;
    uint64_t key; /* a hash of what they were made for */
} carom_wall_buffers;

enum { WALL_SURFACES, SECTION_AT_SLICE, SECTION_AT_CLIP, WALL_MESHES };
/* The velocity takes two. */
enum {
    VOLUME_OF_VORTICES,
    VOLUME_OF_INTERFACE,
    VOLUME_OF_LEVELS,
    VOLUME_OF_VELOCITY,
    VOLUMES = VOLUME_OF_VELOCITY + 2
};

/* It serves one device, and one set of walls. */
typedef struct {
    carom_route route;
    carom_programs programs;
    carom_canvas *canvas;
    carom_survey survey;
    carom_trails trails;
    carom_member_plot members; /* the caller takes it before each picture of an ensemble */
    carom_measures measures;   /* and these, before one of particles */
    carom_gl_buffer spheres, contacts, sheet, volumes[VOLUMES], streamlines, arrows;
    carom_wall_buffers walls[WALL_MESHES];
    GLuint shared, tiles, lines; /* buffers */
    GLuint palette;
    GLuint no_vertices, wall_vertices, line_vertices; /* vertex arrays */
    carom_picture light;                              /* the scene as the light sees it, for shadows */
    carom_array bonds, places, formulas, eddies;
    const carom_group *bonds_from; /* on the host */
} carom_renderer;

/* Fills a zeroed renderer. Destroy it after a failure too. */
carom_status carom_renderer_create(carom_renderer *renderer, carom_device *dev, carom_error *err);
/* The view must have been completed: see viz/default_view.h. The picture must have a size. */
carom_status carom_renderer_draw(carom_renderer *renderer, const carom_drawables *drawables, const carom_view *view,
                                 carom_picture *picture, carom_error *err);
/* What the passes over the drawables share under a view. It stands until the next call, or the next picture. */
carom_status carom_renderer_gather(carom_renderer *renderer, const carom_drawables *drawables, const carom_view *view,
                                   carom_gather *gather, carom_error *err);
void carom_renderer_destroy(carom_renderer *renderer);

/* The cell along its axis that a view's slice shows. */
int carom_slice_cell(const carom_view *view, const carom_grid *grid);
