#include "viz/draw/space.h"

#include <string.h>

carom_status carom_renderer_create(carom_renderer *r, carom_device *dev, carom_error *err) {
    r->route = carom_route_from(dev);
    glCreateBuffers(1, &r->shared);
    for (carom_wall_buffers *walls = r->walls; walls < r->walls + WALL_MESHES; walls++) {
        glCreateBuffers(1, &walls->triangles);
        glCreateBuffers(1, &walls->outline);
    }
    glCreateBuffers(1, &r->lines);
    r->palette = carom_gl_texture(GL_TEXTURE_2D, GL_RGBA8, (const int[3]){PALETTE_SIZE, 1}, 1);
    glCreateVertexArrays(1, &r->no_vertices);
    glCreateVertexArrays(1, &r->wall_vertices);
    glCreateVertexArrays(1, &r->line_vertices);
    for (GLuint end = 0; end < 2; end++) carom_gl_attribute(r->line_vertices, end, 4, end * sizeof(carom_vertex));
    glVertexArrayBindingDivisor(r->line_vertices, 0, 1);
    TRY(carom_canvas_create(&r->canvas, err));
    return carom_gl_check(err);
}

void carom_renderer_destroy(carom_renderer *r) {
    carom_gl_buffer *const gl_buffers[] = {&r->spheres, &r->contacts, &r->sheet, &r->streamlines, &r->arrows};
    for (size_t k = 0; k < COUNT_OF(gl_buffers); k++) carom_gl_buffer_destroy(gl_buffers[k], &r->route);
    for (int k = 0; k < VOLUMES; k++) carom_gl_buffer_destroy(&r->volumes[k], &r->route);
    for (int k = 0; k < WALL_MESHES; k++)
        glDeleteBuffers(2, (const GLuint[]){r->walls[k].triangles, r->walls[k].outline});
    const GLuint buffers[] = {r->shared, r->tiles, r->lines};
    const GLuint vertex_arrays[] = {r->no_vertices, r->wall_vertices, r->line_vertices};
    glDeleteBuffers(COUNT_OF(buffers), buffers);
    glDeleteVertexArrays(COUNT_OF(vertex_arrays), vertex_arrays);
    glDeleteTextures(1, &r->palette);
    carom_canvas_destroy(r->canvas);
    carom_programs_destroy(&r->programs);
    carom_survey_destroy(&r->survey);
    carom_array_destroy(&r->bonds);
    carom_array_destroy(&r->places);
    carom_array_destroy(&r->formulas);
    carom_array_destroy(&r->eddies);
    carom_picture_destroy(&r->light);
    carom_measures_destroy(&r->measures);
    carom_trails_destroy(&r->trails);
    carom_member_plot_destroy(&r->members);
    *r = (carom_renderer){0};
}

carom_status carom_renderer_gather(carom_renderer *r, const carom_drawables *drawables, const carom_view *view,
                                   carom_gather *gather, carom_error *err) {
    *gather = drawables->gather;
    gather->time = drawables->time;
    gather->hides = view->hide.code.count > 0;
    gather->has_orientations = view->orientations;
    gather->level_color = view->isosurface.is_shown && view->isosurface.of.color != UNSAID
                              ? (carom_color)view->isosurface.of.color
                              : COLORS;
    memcpy(gather->vector, view->vector, sizeof gather->vector);
    if (!gather->hides && !color_is_formula(view->color) && !color_is_formula((int)gather->level_color))
        return CAROM_OK;
    const carom_bytecode formulas[VIEW_FORMULAS] = {[FORMULA_OF_COLOR] = view->color_formula.code,
                                                    [FORMULA_OF_HIDING] = view->hide.code,
                                                    [FORMULA_OF_LEVEL] = view->isosurface.of.formula.code};
    TRY(carom_array_upload(drawables->device, &r->formulas, formulas, sizeof formulas, err));
    gather->formulas = r->formulas.data;
    return CAROM_OK;
}

static carom_status flush_canvas(const carom_drawing *d, carom_error *err) {
    const carom_picture *p = d->picture;
    carom_canvas_set_corner(d->renderer->canvas, p->origin[0], p->size[1] - p->origin[1] - p->tile[1]);
    return carom_canvas_flush(d->renderer->canvas, d->programs, p->tile, err);
}

static carom_status draw_members(carom_drawing d, carom_error *err) {
    do {
        carom_draw_begin(&d, d.picture->finished);
        TRY(carom_draw_members(d, err));
        TRY(flush_canvas(&d, err));
    } while (carom_picture_next_tile(d.picture));
    return CAROM_OK;
}

static carom_status draw_line(carom_drawing d, carom_error *err) {
    d.coloring = carom_coloring_of_fluid(d.view, 1, NULL);
    d.gather.color = d.coloring.color;
    d.gather.job = GATHER_SAMPLES;
    d.scale = &d.picture->scale;
    TRY(carom_draw_follow(&d, d.gather, &d.coloring, d.scale, err));
    do {
        carom_draw_begin(&d, d.picture->finished);
        carom_draw_curve(&d, ((const carom_report *)d.renderer->survey.on_host.data)->samples);
        TRY(flush_canvas(&d, err));
    } while (carom_picture_next_tile(d.picture));
    return CAROM_OK;
}

static carom_status draw_space(carom_drawing d, carom_error *err) {
    carom_space_drawing space;
    TRY(carom_space_prepare(&space, d, err));
    do {
        TRY(carom_space_draw(&space, err));
        TRY(flush_canvas(&d, err));
    } while (carom_picture_next_tile(d.picture));
    return CAROM_OK;
}

carom_status carom_renderer_draw(carom_renderer *r, const carom_drawables *drawables, const carom_view *view,
                                 carom_picture *picture, carom_error *err) {
    carom_view present = *view;
    if (carom_view_move_camera(&present, drawables->time, err) != CAROM_OK) return CAROM_RUN_FAILED;
    carom_drawing d = {.renderer = r,
                       .programs = &r->programs,
                       .drawables = drawables,
                       .view = &present,
                       .picture = picture,
                       .is_flat = drawables->box.dimensions < 3};
    TRY(carom_renderer_gather(r, drawables, view, &d.gather, err));
    TRY((view->plot.is_shown ? draw_members : drawables->box.dimensions == 1 ? draw_line : draw_space)(d, err));
    if (*r->programs.failure.message)
        return carom_fail(err, CAROM_RUN_FAILED, "%.100s cannot build a shader, so please report this: %.800s",
                          (const char *)glGetString(GL_RENDERER), r->programs.failure.message);
    TRY(carom_gl_check(err));
    return carom_device_wait(drawables->device, err);
}
