#include "integrators/rounds.h"

#ifdef CAROM_WITH_CUDA

static void update_lifetime(carom_rounds *rounds, carom_tick now) {
    const int64_t steps = now.step - rounds->seen.step, rebuilds = now.rebuilds - rounds->seen.rebuilds;
    if (rebuilds < 8 && steps < 8 * (int64_t)MOST_ROUND_STEPS) return;
    rounds->lifetime = (double)steps / fmax(1, (double)rebuilds);
    rounds->seen = now;
}

static void launch_round(carom_rounds *rounds, carom_list *list, const carom_composite *step, bool is_fused,
                         int steps) {
    carom_graph **graph = &rounds->graphs[steps / 2];
    if (!*graph) {
        carom_graph_begin(list->device);
        carom_list_rebuild(list);
        if (is_fused)
            carom_verlet_steps_gpu(list->device, &step->v, steps);
        else
            carom_composite_steps_gpu(list->device, step, steps);
        *graph = carom_graph_end(list->device);
    }
    carom_graph_launch(list->device, *graph);
}

/* A round is a little longer than a list's life. Its last few launches then idle, where a shorter one would leave a
 * step or two for the next, and nearly all of that one would idle. */
static void queue_on_gpu(carom_rounds *rounds, carom_list *list, const carom_composite *step, bool is_fused,
                         const carom_clock *clock) {
    update_lifetime(rounds, clock->tick[0]);
    const double wanted = rounds->lifetime > 0 ? fmin(1.08 * rounds->lifetime + 1, MOST_ROUND_STEPS) : 16;
    int64_t left = clock->target - clock->tick[0].step;
    do {
        const int steps = 2 * (int)fmax(1, ceil(fmin(wanted, (double)left) / 2));
        launch_round(rounds, list, step, is_fused, steps);
        left -= steps;
    } while (left > 0);
}

#endif

void carom_rounds_queue(carom_rounds *rounds, carom_list *list, const carom_composite *step, bool is_fused,
                        const carom_clock *clock) {
#ifdef CAROM_WITH_CUDA
    if (list->device->is_gpu) {
        queue_on_gpu(rounds, list, step, is_fused, clock);
        return;
    }
#endif
    (void)rounds, (void)clock;
    const bool has_avx2 = carom_host_has_avx2();
    for (carom_clock *own = step->v.clock;;) {
        carom_list_rebuild(list);
        own->tick[0] = clock_after_rebuild(own);
        if (!clock_wants_step(own, own->tick[0])) return;
        if (is_fused)
            (has_avx2 ? carom_verlet_step_avx2 : carom_verlet_step_baseline)(list->device, &step->v);
        else
            (has_avx2 ? carom_composite_step_avx2 : carom_composite_step_baseline)(list->device, step);
    }
}

void carom_rounds_observe(carom_device *dev, const carom_composite *step, bool is_fused, double *sums) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) {
        if (is_fused)
            carom_verlet_observe_gpu(dev, &step->v, sums);
        else
            carom_composite_observe_gpu(dev, step, sums);
        return;
    }
#endif
    if (is_fused)
        (carom_host_has_avx2() ? carom_verlet_observe_avx2 : carom_verlet_observe_baseline)(dev, &step->v, sums);
    else
        (carom_host_has_avx2() ? carom_composite_observe_avx2 : carom_composite_observe_baseline)(dev, step, sums);
}

void carom_rounds_forget(carom_rounds *rounds) {
    for (size_t k = 0; k < COUNT_OF(rounds->graphs); k++) {
#ifdef CAROM_WITH_CUDA
        carom_graph_destroy(rounds->graphs[k]);
#endif
        rounds->graphs[k] = NULL;
    }
}
