/* Poisson's equation on the squares of the opening, by conjugate gradients. Walls lie at their true distances, in the
 * symmetric form of Gibou, Fedkiw, Cheng and Kang (J. Comput. Phys. 176, 205). Every rank solves all of it. */
#include "lattice/boundary/developed.h"

#include "core/arena.h"
#include "core/dynarray.h"

#include <stdlib.h>

enum { SIDES = 4, NO_SQUARE = -1 };

/* Its sides are the low and the high one along the first axis across the face, and then along the second. */
typedef struct {
    int at[3];
    uint32_t links;         /* a bit for the direction of each that is the inflow's */
    float distances[SIDES]; /* to a wall that the fluid sticks to; or 0 */
    int neighbours[SIDES];  /* NO_SQUARE at any wall */
    size_t first_link;      /* on its own rank */
} square;

typedef struct {
    const carom_grid *layout;
    int axis, across[2];
    square *squares;
    size_t count;
} section;

typedef DYNARRAY(square) square_list;

static bool list_own_squares(const section *s, const carom_voxels_def *def, int wall, const carom_voxels *o,
                             square_list *list) {
    static const double NEAREST = 1e-2;
    const carom_cells held = grid_held(s->layout);
    for (const carom_boundary_cell *cell = o->cells + o->own_first; cell < o->cells + o->own_end; cell++) {
        const carom_link *straight =
            voxels_link_toward(o, cell, direction_straight(s->axis, def->walls.each[wall].face % 2));
        if (!straight || straight->wall != wall || straight->is_sealed) continue;
        const carom_cell at = cell_in_whole(held.dimensions, &held, cell->at);
        square own = {.at = {at.x, at.y, at.z}, .first_link = cell->first_link};
        for (const carom_link *link = o->links + cell->first_link;
             link < o->links + cell->first_link + count_bits(cell->cut); link++)
            own.links |= (uint32_t)(link->wall == wall) << link->direction;
        for (int side = 0; side < SIDES; side++) {
            const carom_link *link = voxels_link_toward(o, cell, direction_straight(s->across[side / 2], side % 2));
            own.neighbours[side] = link || s->across[side / 2] >= held.dimensions ? NO_SQUARE : 0;
            if (link && def->surfaces[link->wall].kind == SURFACE_NO_SLIP)
                own.distances[side] = (float)fmax(NEAREST, link_fraction(link));
        }
        if (!APPEND(*list, own)) return false;
    }
    return true;
}

static size_t place_in_face(const section *s, const int at[3], int along, int step) {
    int place[2] = {at[s->across[0]], at[s->across[1]]};
    place[along] = wrapped(place[along] + step, s->layout->size[s->across[along]]);
    return (size_t)place[1] * (size_t)s->layout->size[s->across[0]] + (size_t)place[0];
}

/* The edge of a port is a wall too. */
static carom_status join_squares(const section *s, carom_arena *scratch, carom_error *err) {
    int *numbers;
    TRY_TAKE(scratch, numbers, (size_t)s->layout->size[s->across[0]] * (size_t)s->layout->size[s->across[1]], err);
    for (size_t k = 0; k < s->count; k++) numbers[place_in_face(s, s->squares[k].at, 0, 0)] = (int)k + 1;
    for (square *own = s->squares; own < s->squares + s->count; own++)
        for (int side = 0; side < SIDES; side++) {
            if (own->neighbours[side] == NO_SQUARE) continue;
            own->neighbours[side] = numbers[place_in_face(s, own->at, side / 2, side % 2 * 2 - 1)] - 1;
            if (own->neighbours[side] == NO_SQUARE) own->distances[side] = 0.5F;
        }
    return CAROM_OK;
}

/* The slight drag makes the profile uniform where no wall holds it back. */
static double apply_laplacian(const section *s, const double *u, double *result) {
    static const double DRAG = 1e-10;
    double product = 0;
    for (size_t k = 0; k < s->count; k++) {
        const square *own = &s->squares[k];
        result[k] = DRAG * u[k];
        for (int side = 0; side < SIDES; side++) {
            if (own->neighbours[side] != NO_SQUARE) result[k] += u[k] - u[own->neighbours[side]];
            if (own->distances[side] > 0) result[k] += u[k] / (double)own->distances[side];
        }
        product += u[k] * result[k];
    }
    return product;
}

/* The source of a square at a wall is cut by so much that a parabola is exact. */
static carom_status solve(const section *s, double *u, carom_arena *scratch, carom_error *err) {
    double *residual, *way, *image, square_sum = 0;
    TRY_TAKE(scratch, residual, 3 * s->count, err);
    way = residual + s->count;
    image = way + s->count;
    for (size_t k = 0; k < s->count; k++) {
        residual[k] = 1;
        for (int side = 0; side < SIDES; side++)
            if (s->squares[k].distances[side] > 0) residual[k] *= (1 + (double)s->squares[k].distances[side]) / 2;
        way[k] = residual[k];
        square_sum += residual[k] * residual[k];
    }
    const double enough = 1e-12 * square_sum;
    for (size_t iteration = 0; iteration < 10 * s->count && square_sum > enough; iteration++) {
        const double length = square_sum / apply_laplacian(s, way, image), earlier = square_sum;
        square_sum = 0;
        for (size_t k = 0; k < s->count; k++) {
            u[k] += length * way[k];
            residual[k] -= length * image[k];
            square_sum += residual[k] * residual[k];
        }
        for (size_t k = 0; k < s->count; k++) way[k] = residual[k] + square_sum / earlier * way[k];
    }
    return CAROM_OK;
}

/* A diagonal crosses the face at an edge of its square. */
static double speed_on_link(const section *s, const double *u, size_t k, int i) {
    const square *own = &s->squares[k];
    for (int along = 0; along < 2; along++) {
        const int step = direction_along(i, s->across[along]), side = 2 * along + (step < 0);
        if (step == 0) continue;
        if (own->neighbours[side] != NO_SQUARE) return (u[k] + u[own->neighbours[side]]) / 2;
        if (own->distances[side] > 0) return u[k] * fmax(0, 1 - 0.5 / (double)own->distances[side]);
    }
    return u[k];
}

static carom_status develop(const section *s, const carom_voxels_def *def, int wall, carom_voxels *o,
                            carom_arena *scratch, carom_error *err) {
    const int d = s->layout->box.dimensions;
    double *u, flux = 0;
    TRY_TAKE(scratch, u, s->count, err);
    TRY(join_squares(s, scratch, err));
    TRY(solve(s, u, scratch, err));
    for (size_t k = 0; k < s->count; k++)
        for (int i = 1; i < directions_in(d); i++)
            if (s->squares[k].links >> i & 1)
                flux += 6 * (double)direction_weight(d, direction_vector(i)) * speed_on_link(s, u, k, i);
    const double rate = def->surfaces[wall].rate,
                 scale = rate * s->layout->spacing / (flux * grid_cell_volume(s->layout));
    for (size_t k = 0; k < s->count; k++) {
        const square *own = &s->squares[k];
        if (!grid_owns(s->layout, cell_index(s->layout->size, cell_of(own->at[0], own->at[1], own->at[2])))) continue;
        carom_link *link = o->links + own->first_link;
        for (int left = count_bits(own->links); left > 0; link++) {
            if (link->wall != wall) continue;
            link->value = (float)(scale * speed_on_link(s, u, k, link->direction));
            left--;
        }
    }
    o->extents[wall].inflow_rate = ranks_is_first(def->ranks) ? rate : 0;
    return CAROM_OK;
}

carom_status carom_inflow_develop(const carom_voxels_def *def, int wall, carom_voxels *voxels, carom_error *err) {
    const int axis = def->walls.each[wall].face / 2;
    section s = {.layout = def->layout, .axis = axis, .across = {axis == 0 ? 1 : 0, axis == 2 ? 1 : 2}};
    square_list list = {0};
    carom_arena scratch = {0};
    carom_status status = list_own_squares(&s, def, wall, voxels, &list) ? CAROM_OK : carom_out_of_memory(err);
    void *all = list.items;
    size_t bytes = list.count * sizeof *list.items;
    if (status == CAROM_OK) status = carom_allgatherv(def->ranks, &all, &bytes, err);
    s.squares = all;
    s.count = bytes / sizeof *s.squares;
    if (status == CAROM_OK && s.count > 0) status = develop(&s, def, wall, voxels, &scratch, err);
    /* With none, all that it lets in has no way out. */
    if (s.count == 0 && ranks_is_first(def->ranks))
        voxels->extents[wall].inflow_rate = voxels->extents[wall].sealed_inflow_rate = def->surfaces[wall].rate;
    carom_arena_destroy(&scratch);
    free(all);
    return status;
}
