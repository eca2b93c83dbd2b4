#include "forces/coulomb/ewald.h"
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

static void end_recording(carom_device *dev, carom_batch *batch) {
    batch->graph = carom_graph_end(dev, batch->graph);
    batch->is_current = true;
}

static void queue_batch(carom_md *md, bool may_rebuild, int steps) {
    if (may_rebuild) carom_nlist_rebuild(&md->list);
    for (int turn = 0; turn < steps; turn++) {
        record_forces(md, turn);
        carom_md_call_hooks(md, AFTER_FORCES, (carom_hook_call){.purpose = SOLVENT_STEPS, .turn = turn});
        carom_md_step_move_gpu(md->device, &md->step, turn);
    }
}

/* A graph pays only if it serves again, which it may not between two insertions. */
static void launch_batch(carom_md *md, bool may_rebuild, int steps) {
    carom_batch *batch = &md->batches.whole[may_rebuild][steps / 2 - 1];
    if (!batch->was_wanted) {
        batch->was_wanted = true;
        queue_batch(md, may_rebuild, steps);
        return;
    }
    if (!batch->is_current) {
        carom_graph_begin(md->device);
        queue_batch(md, may_rebuild, steps);
        end_recording(md->device, batch);
    }
    carom_graph_launch(md->device, batch->graph);
}

static bool resides(const carom_md *md) {
    for (int k = 0; k < md->def.term_count; k++)
        if (md->def.terms[k]->hooks[BEFORE_FORCES]) return false;
    return md->device->is_shared && carom_md_step_may_reside(md->device, &md->step, &md->list.rebuild);
}

static int rounded_up(double steps, int unit) { return unit * (int)fmax(1, ceil(steps / unit)); }

/* A Fourier transform runs whether a step is due or not, and a large one costs more than a rebuild that idles. */
static bool idles_dearly(const carom_md *md) { return md->ewald && mesh_nodes(&md->ewald->job) > 1 << 22; }

/* A batch is a little longer than a list's life. Its last few launches then idle, where a shorter one would leave a
 * step or two for the next, and nearly all of that one would idle. The first uses up the list that there is. */
static void queue_on_gpu(carom_md *md) {
    if (resides(md)) {
        carom_md_step_reside_gpu(md->device, &md->step, &md->list.rebuild);
        return;
    }
    carom_step_batches *batches = &md->batches;
    const carom_tick now = md->clock->tick[0];
    update_lifetime(batches, now);
    const double life = batches->lifetime > 0 ? batches->lifetime : 16,
                 wanted = idles_dearly(md) ? 2 : fmin(1.08 * life + fmin(1, life / 6), MAX_BATCH_STEPS);
    /* Making a graph holds up all the runs that share a GPU, so they make do with fewer kinds. */
    const bool is_shared = md->device->is_shared;
    const int unit = is_shared && wanted >= 12 ? 8 : 2;
    const double age = (double)(now.step - now.built_at);
    double left = (double)(md->clock->target - now.step);
    bool rebuilds = is_shared || idles_dearly(md) || clock_is_stale(md->clock, now) || life > MAX_BATCH_STEPS;
    do {
        const int steps = rounded_up(fmin(rebuilds ? wanted : fmax(wanted - age, 4), left), unit);
        launch_batch(md, rebuilds, steps);
        left -= fmin(steps, rebuilds ? life : fmax(life - age, 1));
        rebuilds = true;
    } while (left > 0.5);
}

static void record_halves(carom_md *md) {
    carom_device *dev = md->device;
    carom_graph_begin(dev);
    carom_nlist_rebuild(&md->list);
    record_forces(md, 0);
    end_recording(dev, &md->batches.halves[0]);
    carom_graph_begin(dev);
    carom_md_step_move_gpu(dev, &md->step, 0);
    carom_md_step_hand_over_gpu(dev, &md->step);
    end_recording(dev, &md->batches.halves[1]);
}

/* In a solvent the host must know which step each launch belongs to, so every step is a batch of its own. */
static void queue_singly_on_gpu(carom_md *md) {
    const carom_solvent *solvent = &md->def.solvent;
    if (!md->batches.halves[0].is_current) record_halves(md);
    for (carom_substep at = md_substep(md); at.tick < md->clock->target; at = substep_after(solvent, at)) {
        carom_graph_launch(md->device, md->batches.halves[0].graph);
        carom_md_call_hooks(md, AFTER_FORCES, (carom_hook_call){.purpose = SOLVENT_STEPS, .at = &at});
        carom_graph_launch(md->device, md->batches.halves[1].graph);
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

static void outdate(carom_batch *batches, size_t count, bool destroys) {
    for (carom_batch *batch = batches; batch < batches + count; batch++) {
        batch->is_current = batch->was_wanted = false;
#ifdef CAROM_WITH_CUDA
        if (destroys) carom_graph_destroy(batch->graph);
#endif
        if (destroys) batch->graph = NULL;
    }
}

static void outdate_all(carom_step_batches *b, bool destroys) {
    for (size_t k = 0; k < COUNT_OF(b->whole); k++) outdate(b->whole[k], COUNT_OF(b->whole[k]), destroys);
    outdate(b->halves, COUNT_OF(b->halves), destroys);
}

void carom_batches_forget(carom_step_batches *batches) { outdate_all(batches, false); }

void carom_batches_destroy(carom_step_batches *batches) { outdate_all(batches, true); }
