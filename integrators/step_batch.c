#include "integrators/md.h"

#ifdef CAROM_WITH_CUDA

static void update_lifetime(carom_step_batches *batches, carom_tick now) {
    const int64_t steps = now.step - batches->seen.step, rebuilds = now.rebuilds - batches->seen.rebuilds;
    if (rebuilds < 8 && steps < 8 * (int64_t)MAX_BATCH_STEPS) return;
    batches->lifetime = (double)steps / fmax(1, (double)rebuilds);
    batches->seen = now;
}

static void record_forces(const carom_md *md, int turn) {
    carom_md_call_hooks(md, BEFORE_FORCES, (carom_hook_call){.purpose = SOLVENT_STEPS, .turn = turn});
    carom_md_step_forces_gpu(md->device, &md->step, turn);
}

static void launch_batch(carom_md *md, int steps) {
    carom_graph **graph = &md->batches.graphs[steps / 2];
    if (!md->batches.is_recorded[steps / 2]) {
        carom_graph_begin(md->device);
        carom_nlist_rebuild(&md->list);
        for (int turn = 0; turn < steps; turn++) {
            record_forces(md, turn);
            carom_md_call_hooks(md, AFTER_FORCES, (carom_hook_call){.purpose = SOLVENT_STEPS, .turn = turn});
            carom_md_step_move_gpu(md->device, &md->step, turn);
        }
        *graph = carom_graph_end(md->device, *graph);
        md->batches.is_recorded[steps / 2] = true;
    }
    carom_graph_launch(md->device, *graph);
}

/* A batch is a little longer than a list's life. Its last few launches then idle, where a shorter one would leave a
 * step or two for the next, and nearly all of that one would idle. */
static void queue_on_gpu(carom_md *md) {
    carom_step_batches *batches = &md->batches;
    const carom_clock *clock = md->clock;
    update_lifetime(batches, clock->tick[0]);
    const double wanted = batches->lifetime > 0 ? fmin(1.08 * batches->lifetime + 1, MAX_BATCH_STEPS) : 16;
    int64_t left = clock->target - clock->tick[0].step;
    /* Making a graph holds up all the runs that share a GPU, so they make do with fewer lengths. */
    const int unit = md->device->is_shared && wanted >= 12 ? 8 : 2;
    do {
        const int steps = unit * (int)fmax(1, ceil(fmin(wanted, (double)left) / unit));
        launch_batch(md, steps);
        left -= steps;
    } while (left > 0);
}

static void record_halves(carom_md *md) {
    carom_device *dev = md->device;
    carom_graph_begin(dev);
    carom_nlist_rebuild(&md->list);
    record_forces(md, 0);
    md->batches.halves[0] = carom_graph_end(dev, md->batches.halves[0]);
    carom_graph_begin(dev);
    carom_md_step_move_gpu(dev, &md->step, 0);
    carom_md_step_hand_over_gpu(dev, &md->step);
    md->batches.halves[1] = carom_graph_end(dev, md->batches.halves[1]);
    md->batches.has_halves = true;
}

/* In a solvent the host must know which step each launch belongs to, so every step is a batch of its own. */
static void queue_singly_on_gpu(carom_md *md) {
    const carom_solvent *solvent = &md->def.solvent;
    if (!md->batches.has_halves) record_halves(md);
    for (carom_substep at = md_substep(md); at.tick < md->clock->target; at = substep_after(solvent, at)) {
        carom_graph_launch(md->device, md->batches.halves[0]);
        carom_md_call_hooks(md, AFTER_FORCES, (carom_hook_call){.purpose = SOLVENT_STEPS, .at = &at});
        carom_graph_launch(md->device, md->batches.halves[1]);
        if (at.phase + 1 == solvent->substeps) solvent->follow(solvent->context, at.step, &md->step.clock->has_idled);
    }
}

#endif

#define ON_CPU(kernel) (carom_host_has_avx2() ? kernel##_avx2 : kernel##_baseline)

/* Returns whether a step is due. */
static bool rebuild_on_cpu(carom_nlist *list, carom_clock *clock) {
    carom_nlist_rebuild(list);
    clock->tick[0] = clock_after_rebuild(clock);
    return clock_wants_step(clock, clock->tick[0]);
}

void carom_batches_queue_forces(carom_device *dev, const carom_md_step *step) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) carom_md_step_forces_gpu(dev, step, 0);
#endif
    if (!dev->is_gpu) ON_CPU(carom_md_step_forces)(dev, step, false);
}

void carom_batches_queue_move(carom_device *dev, const carom_md_step *step) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) carom_md_step_move_gpu(dev, step, 0);
#endif
    if (!dev->is_gpu) ON_CPU(carom_md_step_move)(dev, step);
}

void carom_batches_queue(carom_md *md) {
#ifdef CAROM_WITH_CUDA
    if (md->device->is_gpu) {
        (md_is_immersed(&md->def) && md_tick(md) < md->clock->target ? queue_singly_on_gpu : queue_on_gpu)(md);
        return;
    }
#endif
    const carom_solvent *solvent = &md->def.solvent;
    while (rebuild_on_cpu(&md->list, md->step.clock)) {
        const carom_substep at = md_substep_of_tick(md, md->step.clock->tick[0].step);
        const carom_hook_call call = {.purpose = SOLVENT_STEPS, .at = &at};
        carom_md_call_hooks(md, BEFORE_FORCES, call);
        carom_batches_queue_forces(md->device, &md->step);
        carom_md_call_hooks(md, AFTER_FORCES, call);
        carom_batches_queue_move(md->device, &md->step);
        if (at.phase + 1 == solvent->substeps) solvent->follow(solvent->context, at.step, NULL);
    }
}

void carom_batches_observe_forces(carom_device *dev, const carom_md_step *step) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) carom_md_step_forces_gpu(dev, step, OBSERVING);
#endif
    if (!dev->is_gpu) ON_CPU(carom_md_step_forces)(dev, step, true);
}

void carom_batches_observe(carom_device *dev, const carom_md_step *step, double *sums) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) carom_md_step_observe_gpu(dev, step, sums);
#endif
    if (!dev->is_gpu) ON_CPU(carom_md_step_observe)(dev, step, sums);
}

void carom_batches_forget(carom_step_batches *batches) {
    memset(batches->is_recorded, 0, sizeof batches->is_recorded);
    batches->has_halves = false;
}

void carom_batches_destroy(carom_step_batches *batches) {
#ifdef CAROM_WITH_CUDA
    for (size_t k = 0; k < COUNT_OF(batches->graphs); k++) carom_graph_destroy(batches->graphs[k]);
    for (size_t k = 0; k < COUNT_OF(batches->halves); k++) carom_graph_destroy(batches->halves[k]);
#endif
    *batches = (carom_step_batches){0};
}
