/* state/particle_gather.h: copying one quantity of all particles from where they lie, into the order of their ids. */
#pragma once

#include "engine/particle_view.h"

typedef enum {
    GATHER_PRESENCE, /* an int by id, which is 0 for the absorbed */
    GATHER_POSITION,
    GATHER_UNWRAPPED,
    GATHER_VELOCITY,
    GATHER_TYPE, /* an int64_t; the others are doubles */
    GATHER_MASS,
    GATHER_DIAMETER,
    GATHER_CHARGE,   /* of packed particles alone */
    SCATTER_VELOCITY /* the other way, into packed ones */
} carom_gathered;

typedef struct {
    carom_particle_view view;
    const int *rows; /* by id; NULL if none can be absorbed, so that the ids are the rows */
    int count;       /* of rows */
} carom_particle_order;

typedef struct {
    carom_particle_order order;
    carom_gathered quantity;
    void *to;
} carom_particle_gather;

CAROM_BEGIN_C
void carom_particle_gather_gpu(carom_device *dev, const carom_particle_gather *gather);
CAROM_END_C

CAROM_INLINE void store_vector(const carom_particle_gather *g, size_t row, dvec vector) {
    const int dimensions = g->order.view.pbc.dimensions;
    for (int axis = 0; axis < dimensions; axis++)
        ((double *)g->to)[row * (size_t)dimensions + (size_t)axis] = dvec_along(vector, axis);
}

CAROM_INLINE vec3 load_velocity(const carom_particle_gather *g, size_t row, double flow) {
    const int dimensions = g->order.view.pbc.dimensions;
    const double *numbers = (const double *)g->to + row * (size_t)dimensions;
    return vec3_of((real)(numbers[0] - flow), (real)numbers[1], dimensions == 3 ? (real)numbers[2] : 0);
}

CAROM_INLINE void gather_particle(const carom_particle_gather *g, size_t i) {
    const carom_particle_view *view = &g->order.view;
    const carom_particle_sample seen = particle_view_sample_with_flow(view, i);
    if (g->quantity == GATHER_PRESENCE) ((int *)g->to)[seen.id] = !seen.is_absorbed;
    if (seen.is_absorbed) return;
    const size_t row = g->order.rows ? (size_t)g->order.rows[seen.id] : seen.id;
    double *numbers = (double *)g->to;
    switch (g->quantity) {
    case GATHER_POSITION: store_vector(g, row, seen.position); break;
    case GATHER_UNWRAPPED:
        store_vector(g, row, dvec_add_scaled(view->origin, particle_view_unwrapped(view, i), 1));
        break;
    case GATHER_VELOCITY: store_vector(g, row, seen.velocity); break;
    case GATHER_TYPE: ((int64_t *)g->to)[row] = seen.type; break;
    case GATHER_MASS: numbers[row] = seen.mass; break;
    case GATHER_DIAMETER: numbers[row] = seen.diameter; break;
    case GATHER_CHARGE: numbers[row] = view->packed.charge ? view->packed.charge[i] : 0; break;
    case SCATTER_VELOCITY:
        view->packed.vel[i] =
            vel4_of(load_velocity(g, row, particle_view_flow(view, seen.position)), view->packed.vel[i].fine);
        break;
    case GATHER_PRESENCE: break;
    }
}
