/* A fluid: a plane of its cells, its streamlines, its vortices and its interface. */
#include "viz/renderer.h"

/* Larger fluids are drawn from every second cell, or every third. */
enum { LONGEST_SHEET = 4096, LONGEST_VOLUME = 1024, LARGEST_VOLUME = 1 << 24 };

static int longest_side(const int size[3]) { return (int)fmax(size[0], fmax(size[1], size[2])); }

/* Each cell that is taken lies in the middle of those that it stands for. */
static carom_grid_part every_nth(const carom_grid *grid, int stride) {
    carom_grid_part part = {.stride = stride};
    int first[3];
    for (int k = 0; k < 3; k++) {
        part.size[k] = grid->size[k] > stride ? grid->size[k] / stride : 1;
        first[k] = (grid->size[k] - (part.size[k] - 1) * stride - 1) / 2;
    }
    part.first = cell_of(first[0], first[1], first[2]);
    return part;
}

int carom_slice_cell(const carom_view *view, const carom_grid *grid) {
    const int axis = view->slice.axis;
    const double cell = floor((view->slice.position - grid->box.origin[axis]) / grid->spacing + 1e-6);
    return (int)fmax(0, fmin(cell, grid->size[axis] - 1));
}

/* The axis that a sheet cuts, and then the two that it spans. */
static void find_sheet_axes(const carom_drawing *d, int *axis, int *a, int *b) {
    *axis = d->is_flat ? 2 : d->view->slice.axis;
    *a = *axis == 0 ? 1 : 0;
    *b = *axis == 2 ? 1 : 2;
}

static int sheet_cell(const carom_drawing *d) { return d->is_flat ? 0 : carom_slice_cell(d->view, d->drawables->grid); }

carom_status carom_gather_sheet(const carom_drawing *d, carom_error *err) {
    const carom_grid *grid = d->drawables->grid;
    int axis, a, b;
    find_sheet_axes(d, &axis, &a, &b);
    carom_gather gather = d->gather;
    gather.job = GATHER_SHEET;
    gather.part = every_nth(grid, (longest_side(grid->size) + LONGEST_SHEET - 1) / LONGEST_SHEET);
    int *const first[] = {&gather.part.first.x, &gather.part.first.y, &gather.part.first.z};
    *first[axis] = sheet_cell(d);
    gather.part.size[axis] = 1;
    const int size[3] = {gather.part.size[a], gather.part.size[b], 1};
    return carom_gl_buffer_fill_texture(&d->renderer->sheet, &d->renderer->route, gather, GL_TEXTURE_2D, size, err);
}

void carom_draw_sheet(const carom_drawing *d) {
    const carom_grid *grid = d->drawables->grid;
    const carom_renderer *r = d->renderer;
    int axis, a, b;
    find_sheet_axes(d, &axis, &a, &b);
    double corner[3] = {-0.5, -0.5, -0.5};
    corner[axis] = sheet_cell(d);
    grid_point(grid, corner[0], corner[1], corner[2], corner);
    const double *sides = grid->box.size, radius = d->gather.space.radius;
    carom_programs_use(d->programs, PROGRAM_SHEET);
    carom_draw_set_point(d, "corner", dvec_from(corner));
    SET_UNIFORM(d->programs, "first_side", (a == 0) * sides[a] / radius, (a == 1) * sides[a] / radius, 0);
    SET_UNIFORM(d->programs, "second_side", 0, (b == 1) * sides[b] / radius, (b == 2) * sides[b] / radius);
    glBindTextureUnit(1, r->sheet.name);
    glBindVertexArray(r->no_vertices);
    glEnable(GL_CLIP_DISTANCE0);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    glDisable(GL_CLIP_DISTANCE0);
}

carom_status carom_draw_streamlines(const carom_drawing *d, carom_error *err) {
    carom_renderer *r = d->renderer;
    carom_gather gather = d->gather;
    gather.job = GATHER_STREAMLINES;
    gather.count = 2 * (size_t)d->view->streamlines.amount;
    const bool starts_on_slice = !d->is_flat && d->view->slice.is_shown;
    gather.seed_axis = d->is_flat ? 2 : starts_on_slice ? d->view->slice.axis : -1;
    gather.seed_cell = starts_on_slice ? carom_slice_cell(d->view, d->drawables->grid) : 0;
    const size_t vertices = gather.count * STREAMLINE_POINTS;
    TRY(carom_gl_buffer_fill_buffer(&r->streamlines, &r->route, gather, vertices * sizeof(carom_vertex), err));
    const bool is_over_light = d->coloring.map == MAP_COOLWARM || d->coloring.map == MAP_PALE;
    const carom_rgba tint =
        is_over_light ? (carom_rgba){0.2F, 0.2F, 0.25F, 0.45F} : (carom_rgba){0.9F, 0.9F, 0.9F, 0.55F};
    const carom_line_style style = d->is_flat ? LINE_INK : starts_on_slice ? LINE_WIRE : LINE_TUBE;
    carom_draw_lines(d, r->streamlines.name, vertices, style,
                     style == LINE_INK    ? 0.9
                     : style == LINE_WIRE ? 1.2
                                          : 2.6,
                     tint);
    return CAROM_OK;
}

int carom_volume_stride(const carom_grid *grid) {
    if (grid->box.dimensions < 3) return 1;
    const double by_count = cbrt((double)grid_cells(grid) / LARGEST_VOLUME);
    return (int)ceil(fmax(by_count, (double)longest_side(grid->size) / LONGEST_VOLUME) - 1e-9);
}

/* The surface on which the job's weight passes a threshold. */
static carom_status draw_level(const carom_drawing *d, carom_gather_job job, double threshold, carom_error *err) {
    const carom_grid *grid = d->drawables->grid;
    carom_renderer *r = d->renderer;
    carom_gather gather = d->gather;
    gather.job = job;
    gather.part = every_nth(grid, carom_volume_stride(grid));
    const carom_grid_part *part = &gather.part;
    TRY(carom_gl_buffer_fill_texture(&r->volume, &r->route, gather, GL_TEXTURE_3D, part->size, err));
    const double half = part->stride / 2.0, texel = part->stride * grid->spacing / gather.space.radius;
    double low[3];
    grid_point(grid, part->first.x - half, part->first.y - half, part->first.z - half, low);
    carom_programs_use(d->programs, PROGRAM_VORTICES);
    carom_draw_set_point(d, "box_low", carom_box_corner(&grid->box, 0));
    carom_draw_set_point(d, "box_high", carom_box_corner(&grid->box, 7));
    carom_draw_set_point(d, "volume_low", dvec_from(low));
    SET_UNIFORM(d->programs, "volume_size", texel * part->size[0], texel * part->size[1], texel * part->size[2]);
    SET_UNIFORM(d->programs, "threshold", threshold);
    SET_UNIFORM(d->programs, "texel", texel);
    glBindTextureUnit(1, r->volume.name);
    glBindTextureUnit(2, d->picture->sample_depths);
    carom_gl_each_pixel(d->picture->size[0], d->picture->size[1]);
    carom_draw_layer(d, 1);
    return CAROM_OK;
}

carom_status carom_draw_vortices(const carom_drawing *d, carom_error *err) {
    const double threshold = d->view->vortices.amount > 0 ? d->view->vortices.amount : d->scale->swirl;
    return threshold > 0 ? draw_level(d, GATHER_VOLUME, threshold, err) : CAROM_OK;
}

carom_status carom_draw_interface(const carom_drawing *d, carom_error *err) {
    return draw_level(d, GATHER_INTERFACE, 1, err);
}
