/* Each link takes the profile where it crosses the face, which is Simpson's rule over a cell's square of the face. That
 * fails where a shape cuts the square, or the profile jumps in it. So each square's open part is also integrated, and
 * the straight link of the nearest cell makes up the difference. */
#include "lattice/boundary/inflow.h"

#include "core/vector.h"
#include "lattice/boundary/ports.h"

#include <stdlib.h>

typedef struct {
    const carom_voxels_def *def;
    carom_voxels *voxels;
    int wall, axis, across[2]; /* in two dimensions the second is z */
    int inward, layer;         /* the sign of the way in, and the cells at the face */
    double depth;              /* in cells from the face: where the opening is taken */
    double *fluxes;            /* for each listed cell, through its part of the opening, in velocity times squares */
    size_t open_squares, covered_squares; /* of cells of fluid, by whether the face itself is open at their middle */
    carom_status status;
    carom_error *err;
} opening;

/* Points this near to a square's edge, or to the face, are on its side of a wall or a jump that lies there. */
static const double INSET = 1e-3;

static carom_status velocity_at(const opening *o, const double place[3], double velocity[3]) {
    double point[3];
    grid_point(o->def->layout, place[0], place[1], place[2], point);
    return o->def->inflow(o->def->context, o->wall, point, velocity, o->err);
}

static bool is_open_at(const opening *o, const carom_csg_tree *tree, const double place[3], double depth) {
    double moved[3] = {place[0], place[1], place[2]}, point[3];
    moved[o->axis] = o->layer + o->inward * (depth - 0.5);
    grid_point(o->def->layout, moved[0], moved[1], moved[2], point);
    return tree->state == CSG_EMPTY || !carom_csg_tree_contains(tree, point);
}

static void place_in_square(const opening *o, const int square[3], double a, double b, double place[3]) {
    place[o->axis] = o->layer - o->inward * 0.5;
    place[o->across[0]] = square[o->across[0]] + a;
    place[o->across[1]] = square[o->across[1]] + b;
}

static bool is_beyond_face(const opening *o, int axis, int coordinate) {
    return o->voxels->faces[axis] >= 0 && (coordinate < 0 || coordinate >= o->def->layout->size[axis]);
}

/* Takes coordinates in the whole, at most one across a periodic face. NULL unless the cell is listed. */
static const carom_boundary_cell *listed_at(const opening *o, const int at[3]) {
    const carom_grid *layout = o->def->layout;
    int inside[3];
    for (int k = 0; k < 3; k++) inside[k] = wrapped(at[k], layout->size[k]);
    const size_t index = grid_held_index(layout, cell_index(layout->size, cell_of(inside[0], inside[1], inside[2])));
    return carom_voxels_find(o->voxels, cell_at_index(grid_held(layout).size, index));
}

/* What passes a square whose own cell is solid goes to the nearest cell that is not. */
static void credit_nearest(opening *o, const carom_csg_tree *tree, const int square[3], double a, double b,
                           double flux) {
    const int reach = o->def->layout->box.dimensions - 2;
    double nearest = HUGE_VAL, place[3];
    int chosen[3] = {square[0], square[1], square[2]};
    for (int i = -1; i <= 1; i++)
        for (int j = -reach; j <= reach; j++) {
            const double distance2 = (i - a) * (i - a) + (j - b) * (j - b);
            place_in_square(o, square, i, j, place);
            const bool is_outside = is_beyond_face(o, o->across[0], square[o->across[0]] + i) ||
                                    is_beyond_face(o, o->across[1], square[o->across[1]] + j);
            if (distance2 >= nearest || is_outside || !is_open_at(o, tree, place, 0.5)) continue;
            nearest = distance2;
            chosen[o->across[0]] = square[o->across[0]] + i;
            chosen[o->across[1]] = square[o->across[1]] + j;
        }
    const carom_boundary_cell *cell = listed_at(o, chosen);
    if (cell) o->fluxes[cell - o->voxels->cells] += flux;
}

/* The velocity inwards at a point of a square, or NAN where a wall covers it. */
static carom_status sample(const opening *o, const carom_csg_tree *tree, const int square[3], double a, double b,
                           double *speed) {
    double place[3], velocity[3];
    place_in_square(o, square, a, b, place);
    *speed = NAN;
    if (!is_open_at(o, tree, place, o->depth)) return CAROM_OK;
    TRY(velocity_at(o, place, velocity));
    *speed = o->inward * velocity[o->axis];
    return CAROM_OK;
}

/* By a Fibonacci lattice and its mirror images, which see an edge in any direction to a hundredth of a cell. */
static carom_status integrate_finely(opening *o, const carom_csg_tree *tree, const int square[3]) {
    enum { POINTS = 55, STRIDE = 34, ALL = 4 * POINTS };
    const bool is_plane = o->def->layout->box.dimensions == 2;
    const carom_boundary_cell *own = listed_at(o, square);
    for (int k = 0; k < ALL; k++) {
        const double a = is_plane ? (k + 0.5) / ALL - 0.5 : ((k % POINTS + 0.5) / POINTS - 0.5) * (k & 1 ? -1 : 1);
        const double b = is_plane ? 0 : ((k * STRIDE % POINTS + 0.5) / POINTS - 0.5) * (k & 2 ? -1 : 1);
        double speed;
        TRY(sample(o, tree, square, a, b, &speed));
        if (isnan(speed)) continue;
        if (own)
            o->fluxes[own - o->voxels->cells] += speed / ALL;
        else
            credit_nearest(o, tree, square, a, b, speed / ALL);
    }
    return CAROM_OK;
}

static carom_status integrate_square(opening *o, const carom_csg_tree *tree, const int square[3]) {
    const bool is_plane = o->def->layout->box.dimensions == 2;
    if (!carom_opening_has(o->def->layout, o->def->walls, o->wall, cell_of(square[0], square[1], square[2])))
        return CAROM_OK;
    double speeds[9], simpson = 0, largest = 0, bend = 0;
    int covered = 0;
    for (int k = 0; k < 9; k++) {
        const int i = k % 3 - 1, j = k / 3 - 1;
        TRY(sample(o, tree, square, i * (0.5 - INSET), is_plane ? 0 : j * (0.5 - INSET), &speeds[k]));
        covered += isnan(speeds[k]);
        simpson += speeds[k] * (i ? 1 : 4) * (j ? 1 : 4) / 36;
        largest = fmax(largest, fabs(speeds[k]));
    }
    if (covered == 9) return CAROM_OK;
    for (int k = 0; k < 4; k++) bend = fmax(bend, fabs(speeds[k] + speeds[8 - k] - 2 * speeds[4]));
    const carom_boundary_cell *own = listed_at(o, square);
    if (covered > 0 || !own || bend > largest / 8) return integrate_finely(o, tree, square);
    o->fluxes[own - o->voxels->cells] += simpson;
    return CAROM_OK;
}

static bool integrate_block(void *context, const carom_csg_tree *tree, carom_cell_block block) {
    opening *o = context;
    for (int z = block.low[2]; z < block.end[2] && tree->state != CSG_FULL; z++)
        for (int y = block.low[1]; y < block.end[1]; y++) {
            if (!grid_is_near(o->def->layout, grid_axis(o->def->layout) == 2 ? z : y, 1)) continue;
            for (int x = block.low[0]; x < block.end[0] && o->status == CAROM_OK; x++)
                o->status = integrate_square(o, tree, (const int[]){x, y, z});
        }
    return true;
}

static bool count_covered(void *context, const carom_csg_tree *tree, carom_cell_block block) {
    opening *o = context;
    for (int z = block.low[2]; z < block.end[2] && tree->state != CSG_FULL; z++)
        for (int y = block.low[1]; y < block.end[1]; y++) {
            if (!grid_is_near(o->def->layout, grid_axis(o->def->layout) == 2 ? z : y, 0)) continue;
            for (int x = block.low[0]; x < block.end[0]; x++) {
                const double place[3] = {x, y, z};
                if (!is_open_at(o, tree, place, 0.5)) continue;
                *(is_open_at(o, tree, place, INSET) ? &o->open_squares : &o->covered_squares) += 1;
            }
        }
    return true;
}

/* A pipe that ends less than half a cell short of the face goes on through it, as it is at the last cells. */
static carom_status integrate_opening(opening *o, const carom_csg *csg) {
    const carom_grid *layout = o->def->layout;
    const carom_cell_block face = carom_opening_block(layout, &o->def->walls.each[o->wall]);
    if (!carom_traverse_block(layout, &csg->whole, face, 1, count_covered, o)) return carom_out_of_memory(o->err);
    uint64_t counts[] = {o->open_squares, o->covered_squares};
    TRY(carom_allreduce_sum_int(o->def->ranks, counts, COUNT_OF(counts), o->err));
    o->depth = counts[1] > counts[0] ? 0.5 : INSET;
    if (!carom_traverse_block(layout, &csg->whole, face, 1, integrate_block, o)) return carom_out_of_memory(o->err);
    return o->status;
}

/* Two diagonals cross the face at each edge between squares, and their fluxes along the face cancel. */
static bool has_lost_twin(const opening *o, const int at[3], int i) {
    int beside[3];
    for (int k = 0; k < 3; k++) {
        beside[k] = k == o->axis ? at[k] : at[k] - direction_along(i, k);
        if (is_beyond_face(o, k, beside[k])) return false;
    }
    const carom_boundary_cell *cell = listed_at(o, beside);
    for (int k = 0; cell && k < __builtin_popcount(cell->cut); k++) {
        const carom_link *link = o->voxels->links + cell->first_link + k;
        bool is_twin = link->wall == o->wall;
        for (int axis = 0; axis < 3; axis++)
            is_twin &= direction_along(link->direction, axis) == (axis == o->axis ? 1 : -1) * direction_along(i, axis);
        if (is_twin) return false;
    }
    return true;
}

static carom_status prescribe_cell(const opening *o, const carom_boundary_cell *cell) {
    const carom_grid *layout = o->def->layout;
    const int d = layout->box.dimensions;
    const carom_cells held = grid_held(layout);
    const carom_cell whole = cell_in_whole(d, &held, cell->at);
    const int at[3] = {whole.x, whole.y, whole.z};
    carom_link *links = o->voxels->links + cell->first_link, *straight = NULL;
    double missing = o->fluxes[cell - o->voxels->cells], flux = 0;
    bool shares_flux = false;
    for (carom_link *link = links; link < links + __builtin_popcount(cell->cut); link++) {
        const carom_lbm_surface surface = o->def->surfaces[link->wall];
        /* A sliding wall, or another inflow, that has a link through the edge brings that link's flux itself. */
        shares_flux |= link->wall != o->wall && ((surface.moves && !surface.turns) || surface.kind == SURFACE_INFLOW);
        if (link->wall != o->wall) continue;
        const vec3 c = direction_vector(link->direction);
        const double along[3] = {(double)c.x, (double)c.y, (double)c.z}, share = 6 * (double)direction_weight(d, c);
        double velocity[3];
        TRY(velocity_at(o, (const double[]){at[0] - along[0] / 2, at[1] - along[1] / 2, at[2] - along[2] / 2},
                        velocity));
        const double value = vector_dot(along, velocity);
        link->value = (float)value;
        flux += share * value;
        missing -=
            share *
            (has_lost_twin(o, at, link->direction) ? value : o->inward * dvec_along(dvec_from(velocity), o->axis));
        if (vec3_dot(c, c) == 1) straight = link;
    }
    if (straight && !shares_flux) {
        straight->value += (float)(missing / (6 * (double)direction_weight(d, direction_vector(straight->direction))));
        flux += missing;
    }
    const double rate = flux * grid_cell_volume(layout) / layout->spacing;
    o->voxels->extents[o->wall].inflow_rate += rate;
    if (links->is_sealed) o->voxels->extents[o->wall].sealed_inflow_rate += rate;
    return CAROM_OK;
}

carom_status carom_inflow_prescribe(const carom_voxels_def *def, const carom_csg *csg, int wall, carom_voxels *voxels,
                                    carom_error *err) {
    const int axis = def->walls.each[wall].face / 2;
    const bool is_low = def->walls.each[wall].face % 2 == 0;
    opening o = {.def = def,
                 .voxels = voxels,
                 .wall = wall,
                 .axis = axis,
                 .across = {axis == 0 ? 1 : 0, axis == 2 ? 1 : 2},
                 .inward = is_low ? 1 : -1,
                 .layer = is_low ? 0 : def->layout->size[axis] - 1,
                 .fluxes = calloc(voxels->cell_count + 1, sizeof *o.fluxes),
                 .err = err};
    if (!o.fluxes) return carom_out_of_memory(err);
    carom_status status = integrate_opening(&o, csg);
    for (size_t k = voxels->own_first; k < voxels->own_end && status == CAROM_OK; k++)
        status = prescribe_cell(&o, &voxels->cells[k]);
    free(o.fluxes);
    return status;
}
