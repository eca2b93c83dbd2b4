/* A plane of cells: the whole of two dimensions, or a slice of three. */
#include "viz/draw/drawing.h"

/* A larger one is drawn from every second cell, or every third. */
enum { LONGEST_SHEET = 4096 };

int carom_slice_cell(const carom_view *view, const carom_grid *grid) {
    const int axis = view->slice.axis;
    const double cell = floor((view->slice.position - grid->box.origin[axis]) / grid->spacing + 1e-6);
    return (int)fmax(0, fmin(cell, grid->size[axis] - 1));
}

static int sheet_cell(const carom_drawing *d) { return d->is_flat ? 0 : carom_slice_cell(d->view, d->drawables->grid); }

/* Each cell that is taken lies in the middle of those that it stands for. */
carom_grid_part carom_cells_every(const carom_drawing *d, int stride, bool in_plane) {
    const int *size = d->drawables->grid->size;
    carom_grid_part part = {.stride = stride};
    int first[3];
    for (int k = 0; k < 3; k++) {
        const bool is_cut = in_plane && k == drawing_plane_axis(d);
        part.size[k] = size[k] > stride && !is_cut ? size[k] / stride : 1;
        first[k] = is_cut ? sheet_cell(d) : (size[k] - (part.size[k] - 1) * stride - 1) / 2;
    }
    part.first = cell_of(first[0], first[1], first[2]);
    return part;
}

dvec carom_sheet_corner(const carom_drawing *d) {
    double corner[3] = {-0.5, -0.5, -0.5};
    corner[drawing_plane_axis(d)] = sheet_cell(d);
    grid_point(d->drawables->grid, corner[0], corner[1], corner[2], corner);
    return dvec_from(corner);
}

/* The two axes that a sheet spans. */
static int first_axis(const carom_drawing *d) { return drawing_plane_axis(d) == 0 ? 1 : 0; }
static int second_axis(const carom_drawing *d) { return drawing_plane_axis(d) == 2 ? 1 : 2; }

carom_status carom_gather_sheet(const carom_drawing *d, carom_error *err) {
    const int *cells = d->drawables->grid->size, a = first_axis(d), b = second_axis(d);
    carom_gather gather = d->gather;
    gather.job = GATHER_SHEET;
    gather.part = carom_cells_every(d, (int)ceil(fmax(cells[a], cells[b]) / LONGEST_SHEET), true);
    const int size[3] = {gather.part.size[a], gather.part.size[b], 1};
    return carom_gl_buffer_fill_texture(&d->renderer->sheet, &d->renderer->route, gather, GL_TEXTURE_2D, size, err);
}

void carom_draw_sheet(const carom_drawing *d) {
    const int a = first_axis(d), b = second_axis(d);
    const double *sides = d->drawables->grid->box.size, radius = d->gather.space.radius;
    carom_programs_use(d->programs, PROGRAM_SHEET);
    carom_draw_set_point(d, "corner", carom_sheet_corner(d));
    SET_UNIFORM(d->programs, "first_side", (a == 0) * sides[a] / radius, (a == 1) * sides[a] / radius, 0);
    SET_UNIFORM(d->programs, "second_side", 0, (b == 1) * sides[b] / radius, (b == 2) * sides[b] / radius);
    carom_programs_set_int(d->programs, "has_true_walls", drawing_has_walls(d));
    glBindTextureUnit(1, d->renderer->sheet.name);
    glBindVertexArray(d->renderer->no_vertices);
    glEnable(GL_CLIP_DISTANCE0);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    glDisable(GL_CLIP_DISTANCE0);
}
