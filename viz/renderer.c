#include "viz/renderer.h"

/* As `Shared` in shaders/common.glsl. */
typedef struct {
    carom_vertex eye, right, up, forward, clip;
    carom_rgba ink, background;
    float size[2], pitch, spread, near, far, lowest, per_value;
} shared_values;

carom_status carom_renderer_create(carom_renderer *r, carom_device *dev, carom_error *err) {
    r->route = carom_route_from(dev);
    glCreateBuffers(1, &r->shared);
    glCreateBuffers(1, &r->walls);
    glCreateBuffers(1, &r->outline);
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
    carom_gl_buffer *const gl_buffers[] = {&r->spheres, &r->sheet, &r->volume, &r->streamlines};
    for (size_t k = 0; k < COUNT_OF(gl_buffers); k++) carom_gl_buffer_destroy(gl_buffers[k], &r->route);
    const GLuint buffers[] = {r->shared, r->tiles, r->walls, r->outline, r->lines};
    const GLuint vertex_arrays[] = {r->no_vertices, r->wall_vertices, r->line_vertices};
    glDeleteBuffers(COUNT_OF(buffers), buffers);
    glDeleteVertexArrays(COUNT_OF(vertex_arrays), vertex_arrays);
    glDeleteTextures(1, &r->palette);
    carom_canvas_destroy(r->canvas);
    carom_programs_destroy(&r->programs);
    carom_survey_destroy(&r->survey);
    carom_array_destroy(&r->bonds);
    carom_array_destroy(&r->places);
    carom_trails_destroy(&r->trails);
    carom_member_plot_destroy(&r->members);
    *r = (carom_renderer){0};
}

static carom_vertex direction_of(dvec v, double w) {
    return (carom_vertex){.x = (float)v.x, .y = (float)v.y, .z = (float)v.z, .w = (float)w};
}

static void share_values(const carom_drawing *d) {
    const carom_view *view = d->view;
    const carom_projection *projection = &d->picture->projection;
    const carom_unit_space space = d->gather.space;
    const double *range = d->scale->range, *background = view->background;
    const dvec normal = dvec_scale(dvec_from(view->clip.normal), view->clip.is_on);
    /* A state that is all 0 has no range, and takes the colour that 0 would have. */
    const bool is_empty = !(range[1] - range[0] > 1e-37);
    const double low = is_empty ? range[0] - (d->coloring.map == MAP_COOLWARM) / 2.0 : range[0];
    const shared_values values = {
        .eye = unit_vertex(space, projection->eye, 0),
        .right = direction_of(projection->right, 0),
        .up = direction_of(projection->up, 0),
        .forward = direction_of(projection->forward, 0),
        .clip = direction_of(dvec_scale(normal, -1),
                             dvec_dot(normal, dvec_sub(dvec_from(view->clip.point), space.center)) / space.radius),
        .ink = carom_ink_on(background, 1),
        .background = {(float)background[0], (float)background[1], (float)background[2], 1},
        .size = {(float)projection->size[0], (float)projection->size[1]},
        .pitch = (float)(projection->pitch / space.radius),
        .spread = (float)projection->spread,
        .near = (float)(projection->near / space.radius),
        .far = (float)(projection->far / space.radius),
        .lowest = (float)low,
        .per_value = is_empty ? 1 : (float)(1 / (range[1] - range[0]))};
    glNamedBufferData(d->renderer->shared, sizeof values, &values, GL_STREAM_DRAW);
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, d->renderer->shared);
}

static void share_palette(const carom_drawing *d) {
    carom_rgba colors[PALETTE_SIZE];
    for (int k = 0; k < PALETTE_SIZE; k++)
        colors[k] = d->coloring.color == COLOR_TYPE ? carom_type_color_in(d->view, d->drawables->box.dimensions, k)
                                                    : carom_colormap_at(d->coloring.map, k / (PALETTE_SIZE - 1.0));
    glTextureSubImage2D(d->renderer->palette, 0, 0, 0, PALETTE_SIZE, 1, GL_RGBA, GL_FLOAT, colors);
    glBindTextureUnit(0, d->renderer->palette);
}

static void take_colors(const carom_drawing *d) {
    share_values(d);
    share_palette(d);
}

static void begin(const carom_drawing *d, GLuint framebuffer) {
    const carom_picture *p = d->picture;
    const double *background = d->view->background;
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glViewport(0, 0, p->size[0], p->size[1]);
    glDepthMask(GL_TRUE);
    glClearColor((float)background[0], (float)background[1], (float)background[2], 1);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
    glDisable(GL_DITHER);
    (d->is_flat ? glDisable : glEnable)(GL_DEPTH_TEST);
    glBindImageTexture(0, p->layer_colors, 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA8);
    glBindImageTexture(1, p->layer_depths, 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_R32F);
}

void carom_draw_layer(const carom_drawing *d, double opacity) {
    carom_programs_use(d->programs, PROGRAM_LAYER);
    SET_UNIFORM(d->programs, "opacity", opacity);
    glBindTextureUnit(1, d->picture->layer_colors);
    glBindTextureUnit(2, d->picture->layer_depths);
    glBindVertexArray(d->renderer->no_vertices);
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

void carom_draw_set_point(const carom_drawing *d, const char *name, dvec point) {
    const carom_vertex at = unit_vertex(d->gather.space, point, 0);
    SET_UNIFORM(d->programs, name, at.x, at.y, at.z);
}

/* The slice covers what lies behind it, but for the particles that no wall hides, which show through. */
static carom_status draw_veiling_slice(const carom_drawing *fluid, const carom_drawing *particles, carom_error *err) {
    static const double SHOWING = 0.7;
    TRY(carom_draw_walls(fluid, false, err));
    glDepthMask(GL_FALSE);
    carom_draw_sheet(fluid);
    carom_draw_layer(particles, SHOWING);
    glDepthMask(GL_TRUE);
    glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
    carom_draw_sheet(fluid);
    glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    return CAROM_OK;
}

/* In two dimensions the order is that of depth. In three, what is opaque comes first. */
static carom_status draw_parts(const carom_drawing *fluid, const carom_drawing *particles, carom_error *err) {
    const carom_view *view = fluid->view;
    const bool is_flat = fluid->is_flat, has_fields = view->has_fields, has_spheres = particles->spheres > 0;
    const bool has_sheet = has_fields && (is_flat || view->slice.is_shown),
               veils = has_sheet && !is_flat && has_spheres;
    if (view->has_particles) take_colors(particles);
    if (has_spheres) carom_shade_spheres(particles);
    if (has_fields) take_colors(fluid);
    if (has_sheet) TRY(carom_gather_sheet(fluid, err));
    if (veils) TRY(draw_veiling_slice(fluid, particles, err));
    if (has_sheet && !veils) carom_draw_sheet(fluid);
    if (view->has_flow && view->streamlines.is_shown) TRY(carom_draw_streamlines(fluid, err));
    if (fluid->drawables->trace_lines) TRY(carom_draw_coils(fluid, err));
    if (!veils) TRY(carom_draw_walls(fluid, false, err));
    if (is_flat) carom_draw_box(fluid);
    const bool trails_lie_under = is_flat && !drawing_follows_points(particles);
    if (view->trails.is_shown && trails_lie_under) TRY(carom_draw_trails(particles, err));
    /* A haze hides no vortex or edge that lies in it. */
    glDepthMask(!carom_spheres_are_haze(particles));
    if (has_spheres) carom_draw_layer(particles, 1);
    glDepthMask(GL_TRUE);
    if (has_fields && view->vortices.is_shown) TRY(carom_draw_vortices(fluid, err));
    if (view->has_second_phase && view->shows_interface) TRY(carom_draw_interface(fluid, err));
    glDepthMask(GL_FALSE);
    if (!is_flat) carom_draw_box(fluid);
    if (view->trails.is_shown && !trails_lie_under) TRY(carom_draw_trails(particles, err));
    return carom_draw_walls(fluid, true, err);
}

static carom_drawing drawing_in(carom_drawing d, carom_coloring coloring) {
    d.coloring = coloring;
    d.gather.color = coloring.color;
    d.scale = coloring.is_of_fluid == view_colors_fluid(d.view) ? &d.picture->scale : &d.picture->other_scale;
    return d;
}

static carom_status follow_state(const carom_drawing *d, carom_error *err) {
    carom_gather gather = d->gather;
    gather.job = GATHER_SAMPLES;
    if (d->coloring.is_of_fluid)
        gather.part.stride = carom_volume_stride(d->drawables->grid);
    else
        gather.fields.cells.dimensions = 0;
    const carom_report *report;
    TRY(carom_survey_take(&d->renderer->survey, d->drawables->device, gather, &report, err));
    carom_scale_follow(d->scale, &d->coloring, d->drawables->box.dimensions, report->samples);
    return CAROM_OK;
}

static carom_status draw_line(carom_drawing d, carom_error *err) {
    d = drawing_in(d, carom_coloring_of_fluid(d.view, 1, NULL));
    TRY(follow_state(&d, err));
    begin(&d, d.picture->finished);
    carom_draw_curve(&d, ((const carom_report *)d.renderer->survey.on_host.data)->samples);
    return CAROM_OK;
}

static carom_status draw_space(carom_drawing d, carom_error *err) {
    const carom_drawables *drawables = d.drawables;
    const carom_view *view = d.view;
    carom_picture *picture = d.picture;
    const int *size = picture->size, dimensions = drawables->box.dimensions;
    const carom_drawing fluid =
        drawing_in(d, carom_coloring_of_fluid(view, dimensions, drawables->gather.fields.scalar_spans));
    carom_drawing particles = drawing_in(d, carom_coloring_of_particles(view, dimensions));
    if (!picture->scale.is_set) picture->other_scale.is_set = false;
    /* Each change between CUDA and OpenGL costs a tenth of a millisecond, so these passes go together. */
    if (d.gather.particles.count > 0) TRY(carom_gather_spheres(&particles, err));
    if (view->has_particles) TRY(follow_state(&particles, err));
    if (view->has_fields) TRY(follow_state(&fluid, err));
    picture->projection = carom_projection_of(view, &drawables->box, size);
    /* Spheres and fine lines smooth their own edges. */
    const bool has_facets =
        drawables->grid || drawables->trace_lines || (drawables->shapes.count > 0 && view->walls != WALLS_HIDDEN);
    begin(&d, has_facets ? carom_picture_multisampled(picture) : picture->finished);
    TRY(draw_parts(&fluid, &particles, err));
    if (has_facets)
        glBlitNamedFramebuffer(picture->multisampled, picture->finished, 0, 0, size[0], size[1], 0, 0, size[0], size[1],
                               GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glBindFramebuffer(GL_FRAMEBUFFER, picture->finished);
    if (view->labels) carom_draw_labels(view_colors_fluid(view) ? &fluid : &particles);
    return CAROM_OK;
}

carom_status carom_renderer_draw(carom_renderer *r, const carom_drawables *drawables, const carom_view *view,
                                 carom_picture *picture, carom_error *err) {
    const carom_drawing d = {.renderer = r,
                             .programs = &r->programs,
                             .drawables = drawables,
                             .view = view,
                             .picture = picture,
                             .gather = drawables->gather,
                             .is_flat = drawables->box.dimensions < 3};
    if (view->plot.is_shown) begin(&d, picture->finished);
    TRY(view->plot.is_shown              ? carom_draw_members(d, err)
        : drawables->box.dimensions == 1 ? draw_line(d, err)
                                         : draw_space(d, err));
    TRY(carom_canvas_flush(r->canvas, &r->programs, picture->size, err));
    if (*r->programs.failure.message)
        return carom_fail(err, CAROM_RUN_FAILED, "%.100s cannot build a shader, so please report this: %.800s",
                          (const char *)glGetString(GL_RENDERER), r->programs.failure.message);
    TRY(carom_gl_check(err));
    return carom_device_wait(drawables->device, err);
}
