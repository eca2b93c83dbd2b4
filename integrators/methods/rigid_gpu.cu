#include "core/particles/step_turns.cuh"
#include "integrators/methods/rigid.h"

template <unsigned PHASES>
static __global__ void __launch_bounds__(BLOCK, 3) bodies_kernel(const __grid_constant__ carom_md_step c, int turn) {
    await_last_kernel();
    int64_t step;
    const int lanes = 1 << c.rigid.team_log2, body = thread_index() >> c.rigid.team_log2;
    if (is_due_at_turn(c.clock, turn, &step) && body < c.rigid.bodies.count)
        body_pass(&c, PHASES, turn == OBSERVING || c.barostat.has_piston, step, body, (int)threadIdx.x % lanes, lanes);
}

void carom_bodies_pass_gpu(carom_device *dev, const carom_md_step *c, unsigned phases, int turn) {
#define LAUNCH(PHASES)      \
    if (phases == (PHASES)) \
        launch_early(dev, bodies_kernel<PHASES>, (size_t)c->rigid.bodies.count << c->rigid.team_log2, *c, turn);
    BODY_PASSES(LAUNCH)
}
