/* An MD engine among ranks. They must agree after each step on whether the list still holds, so the host takes the
 * steps one by one. The forces on the particles that have no ghost near are summed while the ghosts are on their way.
 */
#include "integrators/md_internal.h"

#include <string.h>

carom_status carom_md_share_clock(carom_md *md, carom_error *err) {
    carom_clock *clock = md->clock;
    /* This turns the least of unsigned numbers into the largest of signed ones, and back. */
    const uint64_t flip = INT64_MAX;
    int64_t flags[] = {clock->stale_at[0], clock->stale_at[1], -clock->failed_at, clock->culprit,
                       (int64_t)(clock->fault ^ flip)};
    TRY(carom_allreduce_max_int(md->device->ranks, flags, COUNT_OF(flags), err));
    clock->stale_at[0] = flags[0];
    clock->stale_at[1] = flags[1];
    clock->failed_at = -flags[2];
    clock->culprit = (int)flags[3];
    clock->fault = (uint64_t)flags[4] ^ flip;
    return CAROM_OK;
}

carom_status carom_md_is_lopsided(const carom_md *md, bool *is_lopsided, carom_error *err) {
    static const double MAX_OVER_MEAN = 1.05;
    const carom_particles *p = &md->step.particles;
    const double mean = (double)p->total / ranks_count(md->device->ranks);
    *is_lopsided = !md_is_immersed(&md->def) && p->count > MAX_OVER_MEAN * mean + 1;
    return carom_allreduce_any(md->device->ranks, is_lopsided, err);
}

carom_status carom_md_cut(carom_md *md, carom_error *err) {
    carom_ghosts *b = &md->ghost_comm;
    if (!b->device || b->has_cuts) return CAROM_OK;
    b->has_cuts = true;
    const carom_particles present = particles_at(md->step.particles, md_tick(md));
    if (!md_is_immersed(&md->def)) return carom_domains_balance(b->cuts, md->device, &present, &md->box, err);
    memcpy(b->cuts, md->def.solvent.cuts, (size_t)(md->device->ranks->count - 1) * sizeof *b->cuts);
    return CAROM_OK;
}

void carom_md_refresh_ghosts(carom_md *md) {
    if (!md->ghost_comm.device) return;
    const carom_particles present = particles_at(md->step.particles, md_tick(md));
    carom_ghosts_send(&md->ghost_comm, present, step_reads_velocities(&md->step));
    carom_ghosts_receive(&md->ghost_comm, present, step_reads_velocities(&md->step));
}

/* A row that is too short is this rank's own affair. */
static carom_status search(carom_md *md, carom_error *err) {
    for (;;) {
        carom_nlist_search(&md->list);
        TRY(carom_download(md->device, md->clock, md->device_clock.data, sizeof *md->clock, err));
        if (!md->clock->is_overfull) return CAROM_OK;
        TRY(carom_nlist_grow(&md->list, md->clock->longest_row, err));
        md->clock->is_overfull = 0;
        carom_array_copy(&md->device_clock, &md->host_clock);
    }
}

static carom_status rebuild(carom_md *md, carom_error *err) {
    carom_clock *clock = md->clock;
    if (clock_wants_history_saved(clock)) carom_nlist_save_history(&md->list);
    TRY(carom_ghosts_rebuild(
        &md->ghost_comm,
        (carom_holding){
            .list = &md->list, .particles = &md->step.particles, .storage = &md->particles, .step = md_tick(md)},
        err));
    TRY(search(md, err));
    carom_md_adopt_rows(md);
    TRY(carom_md_fit_count(md, err));
    int64_t longest[MAX_LEVELS];
    for (int k = 0; k < MAX_LEVELS; k++) longest[k] = clock->longest_row[k];
    TRY(carom_allreduce_max_int(md->device->ranks, longest, MAX_LEVELS, err));
    for (int k = 0; k < MAX_LEVELS; k++) clock->longest_row[k] = (int)longest[k];
    clock->tick[0] = clock_after_rebuild(clock);
    clock->built_strain = clock->strain;
    return CAROM_OK;
}

static carom_status take_step(carom_md *md, carom_error *err) {
    carom_md_step *c = &md->step;
    const carom_solvent *solvent = &md->def.solvent;
    const carom_substep at = md_substep(md);
    const carom_particles present = particles_at(c->particles, at.tick);
    const carom_hook_call call = {.purpose = SOLVENT_STEPS, .at = &at};
    carom_md_call_hooks(md, BEFORE_FORCES, call);
    carom_ghosts_send(&md->ghost_comm, present, step_reads_velocities(&md->step));
    c->part = PART_INNER;
    carom_batches_queue_forces(md->device, c);
    carom_ghosts_receive(&md->ghost_comm, present, step_reads_velocities(&md->step));
    c->part = PART_RIM;
    carom_batches_queue_forces(md->device, c);
    c->part = PART_WHOLE;
    carom_md_call_hooks(md, AFTER_FORCES, call);
    carom_batches_queue_move(md->device, c);
    if (at.phase + 1 == solvent->substeps) solvent->follow(solvent->context, at.step, NULL);
    TRY(carom_md_fetch_clock(md, err));
    md->clock->tick[0].step = at.tick + 1;
    /* A rank with no particles has had no thread to do this. */
    md->clock->strain = md_setpoint(md, at.tick)->next_strain;
    return CAROM_OK;
}

carom_status carom_md_run_among_ranks(carom_md *md, carom_error *err) {
    const carom_clock *clock = md->clock;
    TRY(carom_ranks_agree(md->device->ranks, CAROM_OK, err));
    while (clock_wants_rebuild(clock, clock->tick[0]) || clock_wants_step(clock, clock->tick[0])) {
        TRY((clock_wants_rebuild(clock, clock->tick[0]) ? rebuild : take_step)(md, err));
        carom_array_copy(&md->device_clock, &md->host_clock);
    }
    return carom_device_wait(md->device, err);
}
