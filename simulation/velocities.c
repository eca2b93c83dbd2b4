#include "simulation/velocities.h"

#include "core/vector.h"

static void draw_normals(carom_frame *frame, carom_draw draw) {
#pragma omp parallel for num_threads(draw.threads) if (draw.end - draw.first > 10000)
    for (size_t i = draw.first; i < draw.end; i++) {
        carom_random stream = random_stream(draw.seed, draw.purpose, draw.occasion, (uint32_t)(i - draw.first));
        vec3 normal;
        do normal = random_normal_vector(&stream, frame->box.dimensions);
        while (vec3_dot(normal, normal) == 0);
        double *v = frame->velocity + 3 * i;
        v[0] = normal.x, v[1] = normal.y, v[2] = normal.z;
    }
}

void carom_velocities_thermal(carom_frame *frame, carom_draw draw, double twice_kinetic) {
    draw_normals(frame, draw);
    double mass = 0, momentum[3] = {0}, drawn = 0;
    for (size_t i = draw.first; i < draw.end; i++) {
        const double spread = 1 / sqrt(frame->mass[i]);
        double *v = frame->velocity + 3 * i;
        for (int k = 0; k < 3; k++) v[k] *= spread, momentum[k] += frame->mass[i] * v[k];
        mass += frame->mass[i];
    }
    for (size_t i = draw.first; i < draw.end; i++) {
        double *v = frame->velocity + 3 * i;
        for (int k = 0; k < 3; k++) v[k] -= momentum[k] / mass;
        drawn += frame->mass[i] * vector_dot(v, v);
    }
    /* A lone particle with no momentum is at rest. */
    const double factor = draw.end - draw.first > 1 ? sqrt(twice_kinetic / drawn) : 0;
    for (size_t k = 3 * draw.first; k < 3 * draw.end; k++) frame->velocity[k] *= factor;
}

void carom_velocities_of_speed(carom_frame *frame, carom_draw draw, double speed) {
    draw_normals(frame, draw);
    for (size_t i = draw.first; i < draw.end; i++) {
        double *v = frame->velocity + 3 * i;
        const double factor = speed / vector_length(v);
        for (int k = 0; k < 3; k++) v[k] *= factor;
    }
}
