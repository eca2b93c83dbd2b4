/* What every part of a picture does with the shaders. */
#include "viz/draw/drawing.h"

/* As `Shared` in shaders/common.glsl. */
typedef struct {
    carom_vertex eye, right, up, forward, clip;
    carom_rgba ink, background;
    float size[2], middle[2], whole[2], stroke, overview, pitch, spread, near, far, lowest, per_value;
} shared_values;

static carom_vertex direction_of(dvec v, double w) {
    return (carom_vertex){.x = (float)v.x, .y = (float)v.y, .z = (float)v.z, .w = (float)w};
}

static carom_vertex plane_of(carom_unit_space space, dvec point, dvec normal) {
    return direction_of(dvec_scale(normal, -1), dvec_dot(normal, dvec_sub(point, space.center)) / space.radius);
}

static void share_values(const carom_drawing *d) {
    const carom_view *view = d->view;
    const carom_picture *p = d->picture;
    const carom_projection *projection = &p->projection;
    const double overview = drawing_overview_scale(d), zoom = d->is_overview ? overview : 1;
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
        .clip = plane_of(space, dvec_from(view->clip.point), normal),
        .ink = carom_ink_on(background, 1),
        .background = carom_background_of(view, 1),
        .size = {(float)p->tile[0], (float)p->tile[1]},
        .middle = {(float)(p->size[0] / (2 * zoom) - p->origin[0]), (float)(p->size[1] / (2 * zoom) - p->origin[1])},
        .whole = {(float)p->size[0], (float)p->size[1]},
        .stroke = (float)picture_stroke(p),
        .overview = (float)overview,
        .pitch = (float)(zoom * projection->pitch / space.radius),
        .spread = (float)(zoom * projection->spread),
        .near = (float)(projection->near / space.radius),
        .far = (float)(projection->far / space.radius),
        .lowest = (float)low,
        .per_value = is_empty ? 1 : (float)(1 / (range[1] - range[0]))};
    glNamedBufferData(d->renderer->shared, sizeof values, &values, GL_STREAM_DRAW);
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, d->renderer->shared);
}

static void share_palette(const carom_drawing *d) {
    carom_rgba colors[PALETTE_SIZE];
    for (int k = 0; k < PALETTE_SIZE; k++) colors[k] = carom_palette_color(&d->coloring, d->view, k);
    glTextureSubImage2D(d->renderer->palette, 0, 0, 0, PALETTE_SIZE, 1, GL_RGBA, GL_FLOAT, colors);
    glBindTextureUnit(0, d->renderer->palette);
}

void carom_draw_use(const carom_drawing *d) {
    share_values(d);
    share_palette(d);
}

void carom_draw_begin(const carom_drawing *d, GLuint framebuffer) {
    const carom_picture *p = d->picture;
    const carom_rgba background = p->has_alpha ? (carom_rgba){0} : carom_background_of(d->view, 1);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glViewport(0, 0, p->tile[0], p->tile[1]);
    glDepthMask(GL_TRUE);
    glClearColor(background.r, background.g, background.b, background.a);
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

void carom_draw_set_plane(const carom_drawing *d, const char *name, dvec point, dvec normal) {
    const carom_vertex plane = plane_of(d->gather.space, point, normal);
    SET_UNIFORM(d->programs, name, plane.x, plane.y, plane.z, plane.w);
}

carom_status carom_draw_follow(const carom_drawing *d, carom_gather gather, const carom_coloring *coloring,
                               carom_scale *scale, carom_error *err) {
    if (coloring->is_of_fluid)
        gather.part.stride = carom_volume_stride(d->drawables->grid);
    else if (gather.job == GATHER_SAMPLES)
        gather.fields.cells.dimensions = 0;
    const carom_report *report;
    TRY(carom_survey_take(&d->renderer->survey, d->drawables->device, gather, &report, err));
    carom_scale_follow(scale, coloring, d->drawables->box.dimensions, report->samples);
    return CAROM_OK;
}
