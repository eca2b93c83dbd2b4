/* core/particles/particles_internal.h: what the files behind core/particles/particles.h share. */
#pragma once

#include "core/particles/particles.h"

enum { STAGED_PARTICLES = 1 << 20 };

/* Transfers go through a host copy of at most so many particles, so that they need little memory of their own. */
typedef struct {
    carom_particles host;
    carom_array storage;
} carom_staging;

carom_status carom_staging_create(carom_device *dev, carom_particles p, carom_staging *stage, carom_error *err);
carom_status carom_particles_allocate(carom_device *dev, carom_space space, carom_particles *p, carom_array *storage,
                                      carom_error *err);
/* Adds the particles of a frame to the count and the common values of some that have no arrays yet. */
carom_status carom_particles_describe(carom_ranks *ranks, const carom_frame *frame, carom_particles *p,
                                      carom_error *err);
/* Fills `to` with as many of a frame's, and numbers them from `first_id`. */
carom_status carom_particles_upload(carom_device *dev, const carom_frame *frame, size_t first_id, carom_particles to,
                                    carom_error *err);
/* Copies the arrays that `from` has, and waits. */
carom_status carom_particles_transfer(carom_device *dev, const carom_particles *to, int to_first,
                                      const carom_particles *from, int from_first, int count, carom_error *err);
/* Gives a copy of the rank's own on the host. */
carom_status carom_particles_fetch(carom_device *dev, const carom_particles *p, carom_particles *copy,
                                   carom_array *storage, carom_error *err);

static inline int piece_from(const carom_particles *p, int first) {
    return p->count - first < STAGED_PARTICLES ? p->count - first : STAGED_PARTICLES;
}

static inline vec3 frame_velocity(const carom_frame *frame, size_t id) {
    const double *v = frame->velocity + 3 * id;
    return vec3_of((real)v[0], (real)v[1], (real)v[2]);
}
