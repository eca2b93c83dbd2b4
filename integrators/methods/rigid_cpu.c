#include "core/device/simd.h"
#include "integrators/methods/rigid.h"

void carom_bodies_pass_cpu(carom_device *dev, const carom_md_step *c, unsigned phases, int turn) {
    const bool measures = turn == OBSERVING || c->barostat.has_piston;
#pragma omp parallel for schedule(static) num_threads(threads_for(dev, c->particles.count))
    for (int body = 0; body < c->rigid.bodies.count; body++)
        body_pass(c, phases, measures, c->clock->tick[0].step, body, 0, 1);
}
