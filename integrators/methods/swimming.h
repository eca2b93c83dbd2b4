/* integrators/methods/swimming.h: how the orientation of an active particle turns in a step. */
#pragma once

#include "integrators/methods/step.h"

/* By a random angle about an axis across it, and with the vorticity of a shear flow, as a sphere does. */
CAROM_INLINE void turn_swimmer(const carom_md_step *c, int64_t step, int i, int type) {
    const carom_field_set *set = &c->forces.fields.set;
    const carom_particles *p = &c->particles;
    real diffusivity = 0;
    bool swims = false;
    for (const carom_field *field = set->each; field < set->each + set->count; field++) {
        if (field->kind != FIELD_ACTIVE || !type_is_among(field->type, type)) continue;
        diffusivity += (real)(field->k * c->drift.dt);
        swims = true;
    }
    if (!swims) return;
    const vec3 heading = particle_orientation(p, i);
    carom_random stream = random_stream(c->thermostat.seed, RANDOM_TURN, step, p->id[i]);
    vec3 turn = vec3_scale(random_normal_vector(&stream, c->thermostat.dimensions), real_sqrt(2 * diffusivity));
    if (c->shear.acts) {
        const real half = (real)(step_setpoint(c, step)->next_strain - step_setpoint(c, step)->strain) / 2;
        turn = vec3_add_scaled(turn, vec3_of(heading.y, -heading.x, 0), half);
    }
    turn = vec3_add_scaled(turn, heading, -vec3_dot(turn, heading));
    /* With the cosine and the sine over the angle to the fourth order, it is true to 2e-4 at half a radian. */
    const real a2 = vec3_dot(turn, turn);
    const vec3 turned = vec3_add_scaled(vec3_scale(heading, 1 - a2 * ((real)0.5 - a2 * (real)(1.0 / 24))), turn,
                                        1 - a2 * ((real)(1.0 / 6) - a2 * (real)(1.0 / 120)));
    const real inverse = real_inverse_sqrt(vec3_dot(turned, turned) + REAL_TINY);
    p->orientation_x[i] = turned.x * inverse;
    p->orientation_y[i] = turned.y * inverse;
    p->orientation_z[i] = turned.z * inverse;
}
