/* simulation/velocities.h: drawing velocities on the host, so that both back ends start alike. */
#pragma once

#include "core/frame.h"
#include "core/random.h"

/* The frame's particles from `first` up to `end`, and the random numbers that are theirs. */
typedef struct {
    size_t first, end;
    uint64_t seed;
    carom_purpose purpose;
    int64_t occasion;
    int threads;
} carom_draw;

/* Maxwell velocities with no net momentum, scaled so that twice the kinetic energy is `twice_kinetic`. */
void carom_velocities_thermal(carom_frame *frame, carom_draw draw, double twice_kinetic);
void carom_velocities_of_speed(carom_frame *frame, carom_draw draw, double speed);
