#include "lattice/scalars/scalar_walls.h"

#include "lattice/boundary/ports.h"

/* -1 for a diagonal. */
static int axis_of(int direction) {
    return direction <= 4 ? (direction - 1) / 2 : direction == 9 || direction == 10 ? 2 : -1;
}

/* Closes the face on the low side of a cell, for the four cells that look across it. */
static void close_face(const int size[3], carom_cell above, int axis, uint16_t *barriers) {
    for (int k = 0; k < BARRIERS_AN_AXIS; k++)
        barriers[cell_index(size, cell_along(size, above, axis, 1 - k))] |=
            (uint16_t)(1 << (BARRIERS_AN_AXIS * axis + k));
}

void carom_scalar_barriers(const carom_scalar_setting *setting, uint16_t *barriers) {
    const carom_voxels *o = setting->voxels;
    const carom_cells held = grid_held(setting->layout);
    const int *size = held.size;
    for (size_t k = 0; k < grid_held_cells(setting->layout); k++)
        if (o->kinds[k] == CELL_SOLID) barriers[k] = UINT16_MAX;
    for (const carom_boundary_cell *cell = o->cells; cell < o->cells + o->cell_count; cell++)
        for (int i = 1; i < DIRECTIONS; i++) {
            const int axis = axis_of(i);
            if (axis >= 0 && cell->cut >> i & 1)
                close_face(size, cell_along(size, cell->at, axis, direction_along(i, axis) < 0), axis, barriers);
        }
}

/* The link by which a stored cell meets a wall on one side, or NULL. */
static const carom_link *link_on_side(const carom_voxels *o, const int size[3], carom_cell at, int side) {
    if (!o->kinds || o->kinds[cell_index(size, at)] != CELL_BOUNDARY) return NULL;
    return voxels_link_toward(o, carom_voxels_find(o, at), direction_straight(side / 2, side % 2));
}

/* The wall that is the face of the box beyond a side of a cell that is held, or -1. */
static int face_beyond(const carom_scalar_setting *s, const carom_cells *held, carom_cell at, int side) {
    const carom_cell whole = cell_in_whole(held->dimensions, held, at);
    const int axis = side / 2, place = (const int[]){whole.x, whole.y, whole.z}[axis], low = s->voxels->faces[axis];
    return low >= 0 && place == side % 2 * (s->layout->size[axis] - 1) ? low + side % 2 : -1;
}

static carom_cell cell_on_side(const int size[3], carom_cell at, int side) {
    return cell_along(size, at, side / 2, side % 2 * 2 - 1);
}

void carom_scalar_neighbours(const carom_scalar_setting *s, const carom_cells *held, const carom_cell *places,
                             uint32_t count, uint32_t *beside) {
    const carom_voxels *o = s->voxels;
#pragma omp parallel for schedule(static) num_threads(s->threads)
    for (uint32_t slot = 0; slot < count; slot++)
        for (int side = 0; side < 2 * held->dimensions; side++) {
            uint32_t *next = beside + (size_t)side * count + slot;
            const carom_cell at = places[slot];
            *next = slot | NO_FLOW;
            if (at.x < 0 || face_beyond(s, held, at, side) >= 0) continue;
            const carom_cell other = cell_on_side(held->size, at, side);
            const bool is_closed = link_on_side(o, held->size, at, side) ||
                                   link_on_side(o, held->size, other, side ^ 1) ||
                                   voxels_conductor(o, cell_index(held->size, at)) >= 0;
            if (sparse_slot(held, other)) *next = sparse_slot(held, other) | (is_closed ? NO_FLOW : 0);
        }
}

static double in_series(double first, double second, double first_share) {
    return first > 0 && second > 0 ? 1 / (first_share / first + (1 - first_share) / second) : 0;
}

/* For two stored cells with no flow between them. A conductor that is thinner than a cell counts as fluid. */
static double diffusivity_across(const carom_voxels *o, const carom_scalar_def *def, const int size[3], carom_cell at,
                                 carom_cell other, int side) {
    const int own = voxels_conductor(o, cell_index(size, at)), beyond = voxels_conductor(o, cell_index(size, other));
    const double *of_walls = def->wall_diffusivities;
    if (own >= 0 && beyond >= 0) return in_series(of_walls[own], of_walls[beyond], 0.5);
    const carom_link *link = link_on_side(o, size, at, side), *back = link_on_side(o, size, other, side ^ 1);
    if ((link && of_walls[link->wall] == 0) || (back && of_walls[back->wall] == 0) || (!link && !back)) return 0;
    if (own < 0 && beyond < 0) return def->diffusivity;
    return in_series(def->diffusivity, of_walls[own < 0 ? beyond : own], link_fraction(link ? link : back));
}

void carom_scalar_face_diffusivities(const carom_scalar_setting *s, int scalar, const carom_cell *places,
                                     uint32_t count, const uint32_t *beside, real *diffusivities) {
    const carom_cells held = grid_held(s->layout);
    const carom_scalar_def *def = &s->scalars[scalar];
#pragma omp parallel for schedule(static) num_threads(s->threads)
    for (size_t k = 0; k < 2 * (size_t)held.dimensions * count; k++) {
        const uint32_t slot = (uint32_t)(k % count), next = beside[k] & ~NO_FLOW;
        if (next == slot) continue;
        diffusivities[k] = (real)(beside[k] & NO_FLOW ? diffusivity_across(s->voxels, def, held.size, places[slot],
                                                                           places[next], (int)(k / count))
                                                      : def->diffusivity);
    }
}

void carom_scalar_face_point(const carom_grid *layout, const carom_scalar_face *face, double point[3]) {
    const carom_cells held = grid_held(layout);
    const carom_cell whole = cell_in_whole(held.dimensions, &held, face->at);
    grid_point(layout, whole.x, whole.y, whole.z, point);
    point[face->axis] += (double)face->offset * layout->spacing;
}

typedef struct {
    const carom_scalar_setting *setting;
    int scalar;
    double offset;
    carom_scalar_faces *faces;
} finding;

/* `face` brings its place, its wall, and the area that it would have. `value` is the default, or NaN. */
static carom_status add_face(const finding *f, carom_scalar_face face, double distance, double value,
                             carom_error *err) {
    static const double NEAREST = 1e-3;
    const carom_scalar_source *source = &f->setting->source;
    double point[3];
    bool is_flux = false;
    carom_scalar_face_point(f->setting->layout, &face, point);
    TRY(source->at_wall(source->context, f->scalar, face.wall, point, &value, &is_flux, err));
    const bool is_given = !isnan(value);
    if (is_given) face.value = (real)(is_flux ? value : value - f->offset);
    if (is_given && !is_flux) face.conductance = (real)(1 / fmax(distance, NEAREST));
    if (!is_flux) face.area = 0;
    return (!is_given && !face.inward) || APPEND(*f->faces, face) ? CAROM_OK : carom_out_of_memory(err);
}

/* The faces of a staircase have more area than its wall, which the normal's part along each takes out. */
static carom_status add_face_of_fluid(const finding *f, const carom_boundary_cell *cell, carom_link link,
                                      carom_error *err) {
    const carom_lbm_surface surface = f->setting->surfaces[link.wall];
    const int axis = axis_of(link.direction);
    if (axis < 0) return CAROM_OK;
    const int inward = direction_along(link.direction, axis);
    const double distance = surface_is_opening(surface.kind) ? 0.5 : link_fraction(&link);
    const bool brings_none = surface.kind == SURFACE_INFLOW &&
                             (surface.is_unsteady || ((link.value > 0) != surface.is_reversed && link.value != 0));
    const vec3 normal =
        link.patch == NO_PATCH ? vec3_of(0, 0, 0) : f->setting->voxels->patches[cell->first_patch + link.patch].normal;
    const carom_scalar_face face = {.at = cell->at,
                                    .area = vec3_dot(normal, normal) > 0 ? real_abs(vec3_along(normal, axis)) : 1,
                                    .offset = (real)(-inward * distance),
                                    .wall = link.wall,
                                    .axis = (int8_t)axis,
                                    .inward = (int8_t)(surface_is_opening(surface.kind) ? inward : 0)};
    return add_face(f, face, distance, brings_none ? 0 : (double)NAN, err);
}

/* A conductor meets the faces of the box, and the solids that do not conduct, half way. */
static carom_status add_faces_of_solid(const finding *f, const carom_cells *held, size_t index, double diffusivity,
                                       carom_error *err) {
    const carom_scalar_setting *s = f->setting;
    const carom_cell at = cell_at_index(held->size, index);
    for (int side = 0; side < 2 * held->dimensions; side++) {
        const int box_face = face_beyond(s, held, at, side);
        const int wall =
            box_face >= 0 ? carom_wall_at_face(s->layout, s->walls, box_face, cell_in_whole(held->dimensions, held, at))
                          : s->voxels->solids[cell_index(held->size, cell_on_side(held->size, at, side))] - 1;
        if (wall < 0 || surface_is_opening(s->surfaces[wall].kind)) continue;
        const carom_scalar_face face = {.at = at,
                                        .area = 1,
                                        .diffusivity = (real)diffusivity,
                                        .offset = (real)(side % 2 - 0.5),
                                        .wall = (uint16_t)wall,
                                        .axis = (int8_t)(side / 2)};
        TRY(add_face(f, face, 0.5, (double)NAN, err));
    }
    return CAROM_OK;
}

static void count_in_cell(carom_scalar_faces *faces, size_t first) {
    if (faces->count > first) faces->items[first].in_cell = (uint8_t)(faces->count - first);
}

carom_status carom_scalar_faces_find(const carom_scalar_setting *setting, int scalar, double offset,
                                     carom_scalar_faces *faces, carom_error *err) {
    const carom_voxels *o = setting->voxels;
    const finding f = {.setting = setting, .scalar = scalar, .offset = offset, .faces = faces};
    for (const carom_boundary_cell *cell = o->cells + o->own_first; cell < o->cells + o->own_end; cell++) {
        const size_t first = faces->count;
        for (int k = 0; k < count_bits(cell->cut); k++)
            TRY(add_face_of_fluid(&f, cell, o->links[cell->first_link + (uint32_t)k], err));
        count_in_cell(faces, first);
    }
    const double *of_walls = setting->scalars[scalar].wall_diffusivities;
    const carom_cells held = grid_held(setting->layout);
    const size_t start = grid_held_index(setting->layout, grid_own_start(setting->layout));
    for (size_t index = start; of_walls && index < start + grid_own_cells(setting->layout); index++) {
        const int wall = voxels_conductor(o, index);
        const size_t first = faces->count;
        if (wall >= 0 && of_walls[wall] > 0) TRY(add_faces_of_solid(&f, &held, index, of_walls[wall], err));
        count_in_cell(faces, first);
    }
    return CAROM_OK;
}
