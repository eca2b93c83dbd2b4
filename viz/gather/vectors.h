/* viz/gather/vectors.h: the passes of viz/gather/gather.h that follow a view's vector: arrows and streamlines. */
#pragma once

#include "viz/gather/fields.h"
#include "viz/gather/interpolation.h"
#include "viz/gather/particles.h"

/* Over two cells, or one beside a wall. It is 0 where a logarithm has nothing to show. */
CAROM_INLINE real fall_along(const carom_gather *g, carom_cell at, int axis) {
    real ends[2];
    int span = 0;
    for (int end = 0; end < 2; end++) {
        const int way = 2 * end - 1;
        carom_cell near = cell_of(at.x + way * (axis == 0), at.y + way * (axis == 1), at.z + way * (axis == 2));
        const bool is_fluid = field_finds_fluid(&g->fields, &near);
        ends[end] = value_of_fluid(g, is_fluid ? near : at, field_at(&g->fields, is_fluid ? near : at));
        span += is_fluid;
    }
    return span > 0 && real_min(ends[0], ends[1]) > (real)LEAST_TEXEL ? (ends[0] - ends[1]) / (real)span : 0;
}

/* For a cell of fluid, in the box. */
CAROM_SELDOM vec3 vector_in_cell(const carom_gather *g, carom_cell at) {
    const field_point point = field_at(&g->fields, at);
    const bool is_gradient = g->vector[0] < 0;
    real parts[3] = {0, 0, 0};
    for (int k = 0; k < g->fields.cells.dimensions; k++)
        parts[k] = is_gradient ? fall_along(g, at, k) : field_quantity(&g->fields, g->vector[k], at, point);
    return vec3_of(parts[0], parts[1], parts[2]);
}

/* As field_between, with the vector for the velocity. */
CAROM_SELDOM field_point vector_between(const carom_gather *g, vec3 at) {
    const carom_field_view *s = &g->fields;
    field_point point = field_between(s, at);
    if (!point.is_fluid || (g->vector[0] == COLOR_VELOCITY_X && g->vector[1] == COLOR_VELOCITY_Y)) return point;
    const carom_cell low = field_cell_below(s, at);
    point.velocity = vec3_of(0, 0, 0);
    for (int k = 0; k < 1 << s->cells.dimensions; k++) {
        carom_cell corner = field_corner(low, k);
        if (field_finds_fluid(s, &corner))
            point.velocity =
                vec3_add_scaled(point.velocity, vector_in_cell(g, corner), field_corner_weight(low, k, at));
    }
    return point;
}

CAROM_INLINE carom_vertex vertex_in_cells(const carom_gather *g, vec3 at, float w) {
    const vec3 drawn = vec3_add_scaled(g->first_cell, at, g->cell_size);
    const carom_vertex vertex = {.x = (float)drawn.x, .y = (float)drawn.y, .z = (float)drawn.z, .w = w};
    return vertex;
}

CAROM_INLINE vec3 vec3_of_cell(carom_cell at) { return vec3_of((real)at.x, (real)at.y, (real)at.z); }

/* The second vertex has the direction, and the radius of a particle. */
CAROM_INLINE void gather_arrow(const carom_gather *g, size_t k, carom_vertex arrow[2]) {
    dvec vector = dvec_of(0, 0, 0);
    double radius = 0;
    if (g->arrow_stride > 0) {
        const size_t i = (size_t)g->sticks.places[k * g->arrow_stride];
        const carom_particle_sample seen = particle_view_sample(&g->particles, i);
        double parts[3] = {0, 0, 0};
        for (int axis = 0; axis < 3 && !is_left_out(g, i, &seen); axis++)
            if (g->vector[axis] >= 0) parts[axis] = particle_quantity(g, g->vector[axis], i);
        vector = dvec_from(parts);
        radius = seen.diameter / 2 / g->space.radius;
        arrow[0] = unit_vertex(g->space, seen.position, 0);
    } else {
        const carom_cell at = cell_of_part(&g->part, k);
        if (cell_kind(&g->fields.cells, at) != CELL_SOLID) vector = dvec_of_vec3(vector_in_cell(g, at));
        arrow[0] = vertex_in_cells(g, vec3_of_cell(at), 0);
    }
    const double length = dvec_length(vector);
    const dvec way = dvec_scale(vector, length > 0 ? 1 / length : 0);
    const carom_vertex direction = {.x = (float)way.x, .y = (float)way.y, .z = (float)way.z, .w = (float)radius};
    arrow[0].w = length > 0 && length < (double)NO_VALUE ? (float)length : NO_VALUE;
    arrow[1] = direction;
}

/* Of the two axes that a plane spans. */
CAROM_INLINE vec3 plane_edge(const carom_gather *g, int edge) {
    const int axis = (g->plane_axis + 1 + edge) % 3;
    return vec3_of_cell(cell_of(axis == 0, axis == 1, axis == 2));
}

/* An eddy turns where the vector's part in the plane vanishes within a square of four cells, and the gradient of that
 * has complex eigenvalues. */
CAROM_INLINE void gather_eddy(const carom_gather *g, size_t k, int *tiles) {
    const vec3 a = plane_edge(g, 0), b = plane_edge(g, 1), first = vec3_of_cell(cell_of_part(&g->part, k));
    real u[4], v[4];
    for (int corner = 0; corner < 4; corner++) {
        const vec3 place = vec3_add_scaled(vec3_add_scaled(first, a, (real)((corner & 1) * g->part.stride)), b,
                                           (real)((corner >> 1) * g->part.stride));
        carom_cell at = field_cell_of(place);
        if (!field_finds_fluid(&g->fields, &at)) return;
        const vec3 vector = vector_in_cell(g, at);
        u[corner] = vec3_dot(vector, a);
        v[corner] = vec3_dot(vector, b);
    }
    const real ua = u[1] - u[0] + u[3] - u[2], ub = u[2] - u[0] + u[3] - u[1], u0 = (u[0] + u[1] + u[2] + u[3]) / 2;
    const real va = v[1] - v[0] + v[3] - v[2], vb = v[2] - v[0] + v[3] - v[1], v0 = (v[0] + v[1] + v[2] + v[3]) / 2;
    const real determinant = ua * vb - ub * va, reach = (real)0.55 * determinant;
    if (!(4 * determinant > (ua + vb) * (ua + vb)) || real_abs(ub * v0 - vb * u0) > reach ||
        real_abs(va * u0 - ua * v0) > reach)
        return;
    const vec3 size = vec3_of_cell(cell_of(g->fields.cells.size[0], g->fields.cells.size[1], g->fields.cells.size[2]));
    const int column = (int)(EDDY_TILES * vec3_dot(first, a) / vec3_dot(size, a)),
              row = (int)(EDDY_TILES * vec3_dot(first, b) / vec3_dot(size, b));
    atomic_raise(&tiles[row * EDDY_TILES + column], (int)k + 1);
}

/* In cells, from an eddy's centre to where its turning ends. */
CAROM_INLINE real eddy_reach(const carom_gather *g, vec3 center, vec3 way, vec3 across) {
    const real step = (real)g->part.stride;
    const real sense = vec3_dot(vector_between(g, vec3_add_scaled(center, way, step)).velocity, across);
    int reached = 0;
    for (int steps = 1; steps < 2 * STREAMLINE_POINTS; steps += 1 + steps / 8) {
        const field_point point = vector_between(g, vec3_add_scaled(center, way, (real)steps * step));
        if (!point.is_fluid || !(sense * vec3_dot(point.velocity, across) > 0)) break;
        reached = steps;
    }
    return ((real)reached + (real)0.5) * step;
}

/* Gives one of the rings of an eddy its seed, and returns the length of each half of it; or 0 if there is none. */
CAROM_INLINE real seed_ring(const carom_gather *g, size_t ring, vec3 *seed) {
    enum { TILES = EDDY_TILES * EDDY_TILES, SCATTER = 101 };
    int cell = 0;
    for (size_t k = 0, found = 0; k < TILES && cell == 0; k++) {
        const int own = g->eddies[k * SCATTER % TILES];
        if (own > 0 && found++ == ring / EDDY_RINGS) cell = own;
    }
    if (cell == 0) return 0;
    const vec3 center =
        vec3_add_scaled(vec3_of_cell(cell_of_part(&g->part, (size_t)cell - 1)),
                        vec3_add_scaled(plane_edge(g, 0), plane_edge(g, 1), 1), (real)g->part.stride / 2);
    const real share = (real)(ring % EDDY_RINGS + 1) / (EDDY_RINGS + (real)0.7);
    real reaches[2] = {FLT_MAX, FLT_MAX};
    for (int k = 0; k < 4; k++) {
        const vec3 way = vec3_scale(plane_edge(g, k / 2), k % 2 ? 1 : -1);
        const real reach = eddy_reach(g, center, way, plane_edge(g, 1 - k / 2));
        if (reach < real_min(reaches[0], reaches[1])) *seed = vec3_add_scaled(center, way, share * reach);
        reaches[k / 2] = real_min(reaches[k / 2], reach);
    }
    return real_min(reaches[0], reaches[1]) > 1 ? (real)2.2 * share * (reaches[0] + reaches[1]) : 0;
}

/* Halton's sequence, which spreads any number of points evenly. */
CAROM_INLINE real halton(size_t index, size_t base) {
    real sum = 0;
    for (size_t place = base; index > 0; index /= base, place *= base) sum += (real)(index % base) / (real)place;
    return sum;
}

CAROM_INLINE vec3 seed_of(const carom_gather *g, size_t index) {
    const int axis = g->seeds_plane ? g->plane_axis : -1;
    real at[3];
    UNROLLED
    for (int k = 0; k < 3; k++) {
        const size_t base = k == 0 ? 3 : k == 1 || axis == 1 ? 2 : 5;
        const int plane = k == 0 ? g->part.first.x : k == 1 ? g->part.first.y : g->part.first.z;
        at[k] = k == axis ? (real)plane : halton(index, base) * (real)(g->fields.cells.size[k] - 1);
    }
    return vec3_of(at[0], at[1], at[2]);
}

CAROM_INLINE vec3 heading_of(field_point point) {
    const vec3 v = point.velocity;
    /* A gradient's square may be out of range. */
    const real largest = real_max(real_abs(v.x), real_max(real_abs(v.y), real_abs(v.z)));
    if (!(largest > (real)FLT_MIN && largest < (real)FLT_MAX)) return vec3_of(0, 0, 0);
    const vec3 scaled = vec3_scale(v, 1 / largest);
    return vec3_scale(scaled, 1 / real_sqrt(vec3_dot(scaled, scaled)));
}

CAROM_INLINE float value_on_streamline(const carom_gather *g, vec3 at) {
    if (color_is_scalar((int)g->color))
        return (float)field_scalar_between(&g->fields, (int)g->color - COLOR_SCALAR, at);
    carom_cell cell = field_cell_of(at);
    if (g->color < COLOR_PRESSURE) return (float)value_of_fluid(g, cell, field_between(&g->fields, at));
    return field_finds_fluid(&g->fields, &cell) ? (float)value_of_fluid(g, cell, field_at(&g->fields, cell)) : NO_VALUE;
}

/* Each seed has two halves of a line, upstream and down, which follow the vector by the midpoint rule. */
CAROM_INLINE void gather_streamline(const carom_gather *g, size_t half, carom_vertex *line) {
    const int *cells = g->fields.cells.size;
    const vec3 size = vec3_of((real)cells[0], (real)cells[1], (real)cells[2]);
    vec3 at = seed_of(g, half / 2 + 1);
    const real whole =
        half / 2 < g->seeds ? real_max(size.x, real_max(size.y, size.z)) : seed_ring(g, half / 2 - g->seeds, &at);
    const real length = whole / STREAMLINE_POINTS;
    const int substeps = length > 8 ? 4 : length > 2 ? (int)REAL_FUNCTION(ceil)(length / 2) : 1;
    const real step = (half % 2 ? length : -length) / (real)substeps;
    field_point point = vector_between(g, at);
    for (int k = 0; k < STREAMLINE_POINTS; k++) {
        const bool goes_on = whole > 0 && point.is_fluid && k + 1 < STREAMLINE_POINTS &&
                             real_abs(2 * at.x + 1 - size.x) <= size.x && real_abs(2 * at.y + 1 - size.y) <= size.y &&
                             real_abs(2 * at.z + 1 - size.z) <= size.z;
        line[k] = vertex_in_cells(g, at, !goes_on ? NO_VALUE : g->seeds_plane ? 0 : value_on_streamline(g, at));
        for (int substep = 0; substep < substeps && goes_on && point.is_fluid; substep++) {
            const field_point middle = vector_between(g, vec3_add_scaled(at, heading_of(point), step / 2));
            at = vec3_add_scaled(at, heading_of(middle), step);
            point = vector_between(g, at);
        }
    }
}
