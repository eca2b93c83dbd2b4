#include "geometry/probe_stencil.h"

#include "core/vector.h"

enum { WIDEST = 4, TERMS = 4 };

/* The open cells among the `width` nearest on each axis. */
static void collect(const carom_grid *layout, const uint8_t *kinds, const double point[3], int width,
                    carom_probe_stencil *s) {
    const int d = layout->box.dimensions;
    s->count = 0;
    for (int corner = 0; corner < width * (d > 1 ? width : 1) * (d == 3 ? width : 1); corner++) {
        int at[3] = {0};
        double *offset = s->offsets[s->count];
        bool is_in_box = true;
        offset[1] = offset[2] = 0;
        for (int k = 0, rest = corner; k < d; k++, rest /= width) {
            const double place = (point[k] - layout->box.origin[k]) / layout->spacing - 0.5;
            const int cell = (int)floor(place) + 1 - width / 2 + rest % width, size = layout->size[k];
            offset[k] = cell - place;
            at[k] = (cell % size + size) % size;
            is_in_box &= layout->box.periodic[k] || at[k] == cell;
        }
        s->cells[s->count] = grid_held_index(layout, cell_index(layout->size, cell_of(at[0], at[1], at[2])));
        s->count += is_in_box && !(kinds && kinds[s->cells[s->count]] == CELL_SOLID);
    }
}

/* Weighted least squares. The slopes are held back a little, so that too few cells give a mean and no wild guess. */
static void fit_linear(carom_probe_stencil *s) {
    double normal[TERMS][TERMS + 1] = {{[TERMS] = 1}};
    for (int c = 0; c < s->count; c++) {
        const double *o = s->offsets[c], basis[TERMS] = {1, o[0], o[1], o[2]};
        s->weights[c] = exp(-1.5 * vector_dot(o, o));
        for (int k = 0; k < TERMS * TERMS; k++)
            normal[k / TERMS][k % TERMS] += s->weights[c] * basis[k / TERMS] * basis[k % TERMS];
    }
    for (int k = 1; k < TERMS; k++) normal[k][k] += 1e-7 * normal[0][0];
    for (int pivot = 0; pivot < TERMS; pivot++)
        for (int row = 0; row < TERMS; row++) {
            const double factor = row == pivot ? 0 : normal[row][pivot] / normal[pivot][pivot];
            for (int k = 0; k <= TERMS; k++) normal[row][k] -= factor * normal[pivot][k];
        }
    double solved[TERMS], spread = 0, total = 0, fitted[MAX_PROBED_CELLS];
    for (int k = 0; k < TERMS; k++) solved[k] = normal[k][TERMS] / normal[k][k];
    for (int c = 0; c < s->count; c++) {
        fitted[c] = s->weights[c] * (solved[0] + vector_dot(solved + 1, s->offsets[c]));
        spread += fabs(fitted[c]);
        total += s->weights[c];
    }
    for (int c = 0; c < s->count; c++) s->weights[c] = spread < 10 ? fitted[c] : s->weights[c] / total;
}

bool carom_probe_is_buried(const carom_grid *layout, const carom_csg *solid, const double point[3]) {
    for (int side = 0; side < 2 * layout->box.dimensions; side++) {
        double moved[3] = {point[0], point[1], point[2]};
        moved[side / 2] += (side % 2 ? 1e-3 : -1e-3) * layout->spacing;
        if (!carom_csg_tree_contains(&solid->whole, moved)) return false;
    }
    return true;
}

static bool is_own(const carom_grid *layout, const double point[3]) {
    const int axis = grid_axis(layout);
    const double layers = grid_layers(layout);
    const double layer = floor((point[axis] - layout->box.origin[axis]) / layout->spacing);
    const double within =
        layout->box.periodic[axis] ? layer - layers * floor(layer / layers) : fmax(0, fmin(layers - 1, layer));
    return grid_is_near(layout, (int)within, 0);
}

void carom_probe_stencil_find(const carom_grid *layout, const carom_csg *solid, const uint8_t *kinds,
                              const double point[3], carom_probe_stencil *s) {
    s->count = 0;
    if (!is_own(layout, point)) return;
    collect(layout, kinds, point, 2, s);
    if (s->count == 1 << layout->box.dimensions) {
        for (int c = 0; c < s->count; c++)
            s->weights[c] = (1 - fabs(s->offsets[c][0])) * (1 - fabs(s->offsets[c][1])) * (1 - fabs(s->offsets[c][2]));
    } else if (solid && carom_probe_is_buried(layout, solid, point)) {
        s->count = 0;
    } else {
        collect(layout, kinds, point, WIDEST, s);
        if (s->count > 0) fit_linear(s);
    }
}
