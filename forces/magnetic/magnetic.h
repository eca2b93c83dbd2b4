/* forces/magnetic/magnetic.h: how a magnetic field turns charges. A pass before the forces finds each particle's angle,
 * and the move applies it by Boris's scheme (Birdsall and Langdon, Plasma Physics via Computer Simulation, 1985). */
#pragma once

#include "forces/external.h"
#include "forces/magnetic/coils.h"

/* The gyrofrequency times the time step, beyond which an orbit has under six steps. */
#define LARGEST_GYRATION 1.0

/* As the scene gives it. */
typedef struct {
    const double *points; /* three numbers each; NULL in a loop */
    size_t count;
    double center[3], axis[3], radius, permeability;
    int current; /* among the fields */
} carom_coil_def;

typedef struct {
    bool acts;
    double dt; /* 0 where it turns nothing */
    const carom_coil_def *coils;
    int coil_count;
    double accuracy; /* of a table of their field; 0 if there may be none */
} carom_gyration_set;

typedef struct {
    bool is_used;
    carom_vel4 *tangents; /* of half of each particle's angle: charge B dt / (2 mass) */
} carom_gyrations;

/* By half of Boris's angle, so that two of these make his step, and the velocity in between is that of the step itself.
 */
CAROM_INLINE vec3 gyrated_by_half(vec3 velocity, vec3 tangent) {
    const vec3 t = vec3_scale(tangent, 1 / (1 + real_sqrt(1 + vec3_dot(tangent, tangent))));
    const vec3 midway = vec3_add_scaled(velocity, vec3_cross(velocity, t), 1);
    return vec3_add_scaled(velocity, vec3_cross(midway, t), 2 / (1 + vec3_dot(t, t)));
}
