/* A view's vector, as streamlines and as arrows. */
#include "model/view_choices.h"
#include "viz/draw/drawing.h"

static size_t cells_in(const carom_grid_part *part) {
    return (size_t)part->size[0] * (size_t)part->size[1] * (size_t)part->size[2];
}

/* In the plane of the slice, whether or not that is shown. */
static carom_status find_eddies(const carom_drawing *d, carom_gather *gather, carom_error *err) {
    enum { MOST_SEARCHED = 1 << 18, BYTES = sizeof(int[EDDY_TILES][EDDY_TILES]) };
    carom_device *dev = d->drawables->device;
    const carom_grid_part plane = carom_cells_every(d, 1, true);
    TRY(carom_array_reserve(dev, BYTES, &d->renderer->eddies, err));
    gather->job = GATHER_EDDIES;
    gather->plane_axis = drawing_plane_axis(d);
    gather->part = carom_cells_every(d, (int)ceil(sqrt((double)cells_in(&plane) / MOST_SEARCHED)), true);
    gather->count = cells_in(&gather->part);
    gather->eddies = gather->out = d->renderer->eddies.data;
    carom_clear(dev, gather->out, BYTES);
    carom_gather_run(dev, gather);
    return CAROM_OK;
}

carom_status carom_gather_streamlines(carom_drawing *d, carom_error *err) {
    enum { USUAL = 40 };
    carom_renderer *r = d->renderer;
    carom_gather gather = d->gather;
    /* Arrows may be showing a vector of the particles. */
    for (int k = 0; k < 3 && view_has_particle_vector(d->view); k++) gather.vector[k] = COLOR_VELOCITY_X + k;
    TRY(find_eddies(d, &gather, err));
    gather.job = GATHER_STREAMLINES;
    gather.seeds = d->view->streamlines.amount > 0 ? (size_t)d->view->streamlines.amount : USUAL;
    gather.seeds_plane = drawing_has_sheet(d);
    gather.count = 2 * (gather.seeds + (size_t)MAX_EDDIES * EDDY_RINGS);
    d->streamline_vertices = gather.count * STREAMLINE_POINTS;
    return carom_gl_buffer_fill_buffer(&r->streamlines, &r->route, gather,
                                       d->streamline_vertices * sizeof(carom_vertex), err);
}

void carom_draw_streamlines(const carom_drawing *d) {
    const bool is_over_light = d->coloring.map == MAP_COOLWARM || d->coloring.map == MAP_PALE;
    const carom_rgba tint =
        is_over_light ? (carom_rgba){0.2F, 0.2F, 0.25F, 0.45F} : (carom_rgba){0.9F, 0.9F, 0.9F, 0.55F};
    const carom_line_style style = d->is_flat ? LINE_INK : drawing_has_sheet(d) ? LINE_WIRE : LINE_TUBE;
    const double width = style == LINE_INK ? 0.9 : style == LINE_WIRE ? 1.2 : 2.6;
    carom_draw_lines(d, d->renderer->streamlines.name, d->streamline_vertices, style, width, tint);
}

static void place_on_cells(carom_drawing *d, double wanted, carom_gather *gather) {
    const bool in_plane = drawing_has_sheet(d);
    const carom_grid_part all = carom_cells_every(d, 1, in_plane);
    const int stride = (int)fmax(1, round(pow((double)cells_in(&all) / wanted, in_plane ? 1.0 / 2 : 1.0 / 3)));
    gather->part = carom_cells_every(d, stride, in_plane);
    gather->arrows = cells_in(&gather->part);
    d->longest_arrow = 0.9 * stride * d->drawables->grid->spacing;
}

static carom_status place_on_particles(carom_drawing *d, double wanted, carom_gather *gather, carom_error *err) {
    const carom_box *box = &d->drawables->box;
    const size_t count = (size_t)gather->particles.count;
    TRY(carom_gather_places(d, gather, err));
    gather->arrow_stride = (size_t)fmax(1, round((double)count / wanted));
    gather->arrows = (count + gather->arrow_stride - 1) / gather->arrow_stride;
    const double spacing = pow(carom_box_volume(box) / (double)gather->arrows, 1.0 / box->dimensions);
    d->longest_arrow = fmax(1.2 * d->scale->diameter, fmin(0.9 * spacing, 0.1 * box_longest_side(box)));
    return CAROM_OK;
}

carom_status carom_gather_arrows(carom_drawing *d, carom_error *err) {
    enum { ON_CELLS = 700, ON_PARTICLES = 2000 };
    carom_renderer *r = d->renderer;
    carom_gather gather = d->gather;
    const double asked = d->view->arrows.amount;
    if (!view_has_particle_vector(d->view))
        place_on_cells(d, asked > 0 ? asked : ON_CELLS, &gather);
    else if (gather.particles.count > 0)
        TRY(place_on_particles(d, asked > 0 ? asked : ON_PARTICLES, &gather, err));
    d->arrows = gather.count = gather.arrows;
    if (d->arrows == 0) return CAROM_OK;
    carom_scale sizes = {0};
    gather.job = GATHER_ARROW_SAMPLES;
    TRY(carom_draw_follow(d, gather, &(carom_coloring){.color = COLOR_SPEED}, &sizes, err));
    d->largest_vector = sizes.large;
    gather.job = GATHER_ARROWS;
    return carom_gl_buffer_fill_buffer(&r->arrows, &r->route, gather, d->arrows * sizeof(carom_vertex[2]), err);
}

void carom_draw_arrows(const carom_drawing *d) {
    if (d->arrows == 0 || !(d->largest_vector > 0)) return;
    const bool is_on_cells = !view_has_particle_vector(d->view);
    const dvec normal = dvec_scale(d->eye_side, is_on_cells);
    carom_programs_use(d->programs, PROGRAM_ARROWS);
    SET_UNIFORM(d->programs, "longest", d->longest_arrow / d->gather.space.radius);
    SET_UNIFORM(d->programs, "largest_size", d->largest_vector);
    SET_UNIFORM(d->programs, "plane_normal", normal.x, normal.y, normal.z);
    carom_programs_set_int(d->programs, "is_centered", is_on_cells);
    carom_programs_set_int(d->programs, "is_flat", d->is_flat);
    glVertexArrayVertexBuffer(d->renderer->line_vertices, 0, d->renderer->arrows.name, 0, sizeof(carom_vertex[2]));
    glBindVertexArray(d->renderer->line_vertices);
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, (GLsizei)d->arrows);
}
