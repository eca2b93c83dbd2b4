/* integrators/flipping.h: giving the particles and the rigid bodies their coordinates in a box whose second edge has
 * lost its first so many times. Nothing moves, and the coordinates change exactly. */
#pragma once

#include "core/particles/bodies.h"
#include "core/particles/particles.h"

typedef struct {
    carom_particles particles;
    carom_bodies bodies;
    int flips;
} carom_flipping;

CAROM_BEGIN_C
void carom_flipping_run_gpu(carom_device *dev, const carom_flipping *flipping);
CAROM_END_C

CAROM_INLINE void add_to_coord(coord *own, coord amount, int sense, int32_t *image) {
    const coord sum = sense > 0 ? *own + amount : *own - amount;
    *image += sense > 0 ? sum < *own : -(sum > *own);
    *own = sum;
}

/* The fraction along x gains that along y. A thread takes a particle, and the body of the same number. */
CAROM_INLINE void flip_particle(const carom_flipping *f, int i) {
    const carom_particles *p = &f->particles;
    const int sense = f->flips > 0 ? 1 : -1;
    for (int k = 0; k < sense * f->flips && i < p->count; k++) {
        const coord fine = p->vel[i].fine;
        const int low = (int)(fine & FINE_MASK) + sense * (int)(fine >> FINE_BITS & FINE_MASK);
        int32_t *image = p->image[i].along;
        add_to_coord(&p->pos[i].x, p->pos[i].y, sense, image);
        add_to_coord(&p->pos[i].x, low < 0 || low > FINE_MASK, sense, image);
        image[0] += sense * image[1];
        p->vel[i].fine = (fine & ~(coord)FINE_MASK) | ((coord)low & FINE_MASK);
    }
    if (i >= f->bodies.count) return;
    dvec *centre = &f->bodies.states[i].centre;
    const double x = centre->x + f->flips * centre->y;
    centre->x = x - floor(x);
}

static inline int flipping_threads(const carom_flipping *f) {
    return f->particles.count > f->bodies.count ? f->particles.count : f->bodies.count;
}
