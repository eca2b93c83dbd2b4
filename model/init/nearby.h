/* model/init/nearby.h: picking out, on the device, the particles that a newcomer could touch. */
#pragma once

#include "engine/particle_view.h"

/* Along each axis, the slabs of the box that a newcomer could reach into. */
enum { SLABS = 256 };
typedef struct {
    bool along[3][SLABS];
} carom_slabs;

typedef struct {
    dvec position;
    double diameter;
} carom_nearby_ball;

enum { NEARBY_FOUND, NEARBY_ABSORBED, NEARBY_COUNTS };

typedef struct {
    carom_particle_view particles;
    carom_slabs slabs;
    dvec slabs_per_length;
    int *counts;
    carom_nearby_ball *found; /* with room for all */
} carom_nearby;

CAROM_BEGIN_C

/* Fills a frame, whose box is set, with their places and diameters, from all ranks. `present` counts those that have
 * not been absorbed. */
carom_status carom_nearby_gather(carom_device *dev, const carom_particle_view *particles, const carom_slabs *slabs,
                                 carom_frame *near, size_t *present, carom_error *err);
void carom_nearby_pick_gpu(carom_device *dev, const carom_nearby *n);

CAROM_END_C

CAROM_INLINE void pick_if_near(const carom_nearby *n, int i) {
    const carom_periodic_box *pbc = &n->particles.pbc;
    const carom_particle_sample seen = particle_view_sample(&n->particles, (size_t)i);
    if (seen.is_absorbed) {
        atomic_increment(n->counts + NEARBY_ABSORBED);
        return;
    }
    const dvec fractions = dmatrix_apply(pbc->to_edges, dvec_sub(seen.position, n->particles.origin));
    for (int axis = 0; axis < pbc->dimensions; axis++) {
        const double middle = dvec_along(fractions, axis) * SLABS;
        const double half = smaller(SLABS, seen.diameter / 2 * dvec_along(n->slabs_per_length, axis));
        bool is_near = false;
        for (int slab = (int)floor(middle - half); slab <= (int)floor(middle + half); slab++) {
            const int within = slab < 0 ? 0 : slab >= SLABS ? SLABS - 1 : slab;
            is_near |= n->slabs.along[axis][dvec_along(pbc->wraps, axis) != 0 ? slab & (SLABS - 1) : within];
        }
        if (!is_near) return;
    }
    const carom_nearby_ball ball = {.position = seen.position, .diameter = seen.diameter};
    n->found[atomic_increment(n->counts + NEARBY_FOUND)] = ball;
}
