/* integrators/stirring.h: stirring time-stepped particles where they lie. */
#pragma once

#include "core/stir.h"
#include "integrators/confine.h"

typedef struct {
    carom_particles particles;
    carom_torus torus;
    carom_stir stir; /* measured from the box's origin */
} carom_stirring;

CAROM_BEGIN_C
void carom_stirring_run(carom_device *dev, const carom_stirring *stirring);
void carom_stirring_run_gpu(carom_device *dev, const carom_stirring *stirring);
CAROM_END_C

CAROM_INLINE void stir_particle(const carom_stirring *s, int i) {
    const carom_motion motion = s->particles.motion[i];
    const dvec point = dmatrix_apply(s->torus.from_edges, site_fractions(&s->torus, s->particles.site[i], motion.fine));
    const dvec velocity = stir_velocity(&s->stir, point, dvec_of_vec3(motion_velocity(motion)));
    s->particles.motion[i] = motion_of(vec3_of_dvec(velocity), motion.fine);
}
