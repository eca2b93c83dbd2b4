#include "lattice/boundary/ports.h"

/* A shape often ends exactly on the face, where rounding would decide. */
static bool holds_square(const carom_grid *layout, const carom_wall *port, carom_cell at) {
    static const double NUDGE = 1e-4;
    bool holds = false;
    for (int side = -1; side <= 1 && !holds; side++) {
        double point[3];
        face_square_middle(layout, port->face, at, point);
        point[port->face / 2] += side * NUDGE * layout->spacing;
        holds = carom_shape_contains(port->within, &layout->box, point);
    }
    return holds;
}

int carom_wall_at_face(const carom_grid *layout, carom_wall_set walls, int face, carom_cell at) {
    int found = face;
    for (int k = face + 1; k < walls.count && (walls.each[k].is_face || walls.each[k].within); k++)
        if (walls.each[k].face == walls.each[face].face && holds_square(layout, &walls.each[k], at)) found = k;
    return found;
}

carom_cell_block carom_opening_block(const carom_grid *layout, const carom_wall *wall) {
    carom_cell_block block = {.end = {layout->size[0], layout->size[1], layout->size[2]}};
    double low[3], high[3];
    if (wall->within) carom_shape_bounds(wall->within, low, high);
    for (int k = 0; k < (layout->box.dimensions == 2 ? 2 : 3) && wall->within; k++) {
        if (layout->box.periodic[k]) continue;
        const double origin = layout->box.origin[k], cells = layout->size[k];
        block.low[k] = (int)fmax(0, fmin(cells, floor((low[k] - origin) / layout->spacing)));
        block.end[k] = (int)fmax(0, fmin(cells, ceil((high[k] - origin) / layout->spacing)));
    }
    const int axis = wall->face / 2;
    block.low[axis] = wall->face % 2 ? layout->size[axis] - 1 : 0;
    block.end[axis] = block.low[axis] + 1;
    return block;
}

bool carom_opening_has(const carom_grid *layout, carom_wall_set walls, int wall, carom_cell at) {
    const int number = walls.each[wall].face, axis = number / 2;
    int face = 0;
    while (walls.each[face].face != number) face++;
    return (const int[]){at.x, at.y, at.z}[axis] == number % 2 * (layout->size[axis] - 1) &&
           carom_wall_at_face(layout, walls, face, at) == wall;
}
