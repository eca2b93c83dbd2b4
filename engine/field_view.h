/* engine/field_view.h: the fields on a grid, where an engine holds them. They are a flow, with its velocity, pressure
 * and scalars, and what follows from the velocity; or else scalars alone, which are `stored`. */
#pragma once

#include "core/grid/grid.h"
#include "core/grid/mixture.h"
#include "core/grid/scalar_field.h"
#include "core/grid/stored_field.h"

typedef struct {
    carom_cells cells;
    const char *values;              /* as in core/grid/grouped.h; NULL without a flow */
    int words;                       /* of a cell */
    int velocity_at[3], pressure_at; /* among its values */
    bool is_periodic[3];
    vec3 velocity_offset;
    real velocity_unit, pressure_unit, rate_unit; /* the scene's, for a value of 1 and for a change of 1 a cell */
    const carom_scalar_cell *second;              /* the last scalar's cells, if that is a second phase; else NULL */
    real second_density;                          /* over the first phase's */
    real viscosity, second_viscosity;             /* dynamic, in the scene's units; 0 where that is a formula */
    int scalar_count;
    carom_scalar_field scalars[MAX_SCALARS];
    carom_stored_field stored[MAX_SCALARS];
    /* These are on the host. */
    const uint8_t *host_kinds;       /* a byte for each cell that is held, or NULL */
    bool has_moving_walls;           /* which those leave out, and only `cells` has */
    const double (*scalar_spans)[2]; /* as far as the scene tells them; or NULL */
} carom_field_view;

#ifndef __CUDACC__
/* Gives a byte for each cell that is held, or NULL, with the walls where they stand. `room` keeps them if any moves. */
static inline carom_status field_present_kinds(const carom_field_view *s, carom_device *dev, carom_array *room,
                                               const uint8_t **kinds, carom_error *err) {
    const size_t cells = (size_t)s->cells.size[0] * (size_t)s->cells.size[1] * (size_t)s->cells.size[2];
    *kinds = s->host_kinds;
    if (!s->has_moving_walls) return CAROM_OK;
    if (!room->data) TRY(carom_array_create(dev, CAROM_HOST, cells, room, err));
    *kinds = room->data;
    return carom_kinds_download(dev, s->cells.kinds, cells, room->data, err);
}
#endif

/* In the units of the stored values. */
typedef struct {
    vec3 velocity;
    real pressure;
    bool is_fluid;
} field_point;

CAROM_INLINE bool field_holds(const carom_field_view *s, int axis, int *coordinate) {
    const int size = s->cells.size[axis];
    if (*coordinate >= 0 && *coordinate < size) return true;
    *coordinate = (*coordinate % size + size) % size;
    return s->is_periodic[axis];
}

/* Brings a cell into the box. What lies beyond a closed face is no fluid. */
CAROM_INLINE bool field_finds_fluid(const carom_field_view *s, carom_cell *at) {
    return field_holds(s, 0, &at->x) && field_holds(s, 1, &at->y) && field_holds(s, 2, &at->z) &&
           cell_kind(&s->cells, *at) != CELL_SOLID;
}

/* For a cell of fluid, of a flow with two phases. */
CAROM_INLINE real field_second_fraction(const carom_field_view *s, carom_cell at) {
    return s->second[cell_slot(&s->cells, at)].value;
}

CAROM_INLINE field_point field_at(const carom_field_view *s, carom_cell at) {
    field_point point = {.velocity = {0, 0, 0}, .pressure = 0, .is_fluid = false};
    if (!field_finds_fluid(s, &at)) return point;
    point.is_fluid = true;
    if (!s->values) return point;
    const bool half = s->cells.is_half;
    const char *cell = s->values + stored_offset(s->words, half, &s->cells, at);
    const vec3 stored = vec3_of(load_value(half, cell, s->velocity_at[0]), load_value(half, cell, s->velocity_at[1]),
                                s->cells.dimensions == 3 ? load_value(half, cell, s->velocity_at[2]) : 0);
    point.velocity = vec3_add_scaled(stored, s->velocity_offset, 1);
    point.pressure = load_value(half, cell, s->pressure_at);
    if (s->second) point.pressure *= mixture_density(s->second_density, mixture_share(field_second_fraction(s, at)));
    return point;
}

CAROM_INLINE carom_cell field_corner(carom_cell low, int k) {
    return cell_of(low.x + (k & 1), low.y + (k >> 1 & 1), low.z + (k >> 2));
}

/* In the scene's units. The cell must be fluid, and in the box. */
CAROM_INLINE real field_scalar(const carom_field_view *s, int scalar, carom_cell at) {
    const size_t index = cell_slot(&s->cells, at);
    return (real)(s->values ? scalar_value(&s->scalars[scalar], index) : stored_value(&s->stored[scalar], index));
}

/* The change of the velocity a cell, from the cells `step` away on each side that has fluid. */
CAROM_INLINE vec3 field_slope(const carom_field_view *s, carom_cell at, vec3 own, carom_cell step) {
    const field_point ahead = field_at(s, cell_of(at.x + step.x, at.y + step.y, at.z + step.z));
    const field_point behind = field_at(s, cell_of(at.x - step.x, at.y - step.y, at.z - step.z));
    const int span = (step.x + step.y + step.z) * (ahead.is_fluid && behind.is_fluid ? 2 : 1);
    return vec3_scale(
        vec3_add_scaled(ahead.is_fluid ? ahead.velocity : own, behind.is_fluid ? behind.velocity : own, -1),
        1 / (real)span);
}

/* In the scene's units. */
typedef struct {
    real vorticity; /* about z in two dimensions, and its magnitude in three */
    real swirl;     /* the root of Q, the excess of rotation over strain, where that is positive */
    real shear_rate;
} field_turning;

CAROM_SHARED field_turning field_turning_at(const carom_field_view *s, carom_cell at, vec3 own, int reach) {
    const bool is_flat = s->cells.dimensions == 2;
    const vec3 x = field_slope(s, at, own, cell_of(reach, 0, 0)), y = field_slope(s, at, own, cell_of(0, reach, 0));
    const vec3 z = is_flat ? vec3_of(0, 0, 0) : field_slope(s, at, own, cell_of(0, 0, reach));
    const vec3 curl = vec3_of(y.z - z.y, z.x - x.z, x.y - y.x);
    const real q = -(x.x * x.x + y.y * y.y + z.z * z.z) / 2 - x.y * y.x - x.z * z.x - y.z * z.y;
    const field_turning turning = {.vorticity = (is_flat ? curl.z : real_sqrt(vec3_dot(curl, curl))) * s->rate_unit,
                                   .swirl = real_sqrt(real_max(q, 0)) * s->rate_unit,
                                   /* As Q is a quarter of the curl's square less the shear rate's. */
                                   .shear_rate = real_sqrt(real_max(vec3_dot(curl, curl) - 4 * q, 0)) * s->rate_unit};
    return turning;
}
