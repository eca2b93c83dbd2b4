#include "core/device/gpu.h"
#include "integrators/md_internal.h"
#include "neighbour/skin.h"

#include <stdlib.h>
#include <string.h>

carom_status carom_md_allocate(carom_md *md, int64_t tick, carom_error *err) {
    carom_device *dev = md->device;
    carom_md_step *c = &md->step;
    const size_t walls = (size_t)md->tallies->walls;
    c->particles = particles_at(c->particles, tick);
    md->called_at = -1;
    md->growth = (carom_md_growth){.present = 1, .listed = 1};
    c->closed_at = md->configured_at = md->first_step = tick;
    TRY(carom_array_create(dev, CAROM_MAPPED, sizeof(double[ALL_SUMS]), &md->sums, err));
    TRY(carom_array_create(dev, CAROM_DEVICE, sizeof(carom_clock), &md->device_clock, err));
    TRY(carom_array_create(dev, CAROM_PINNED, sizeof(carom_clock), &md->host_clock, err));
    TRY(carom_array_create(dev, CAROM_DEVICE, sizeof(carom_integrator_state), &md->device_integrator_state, err));
    TRY(carom_array_create(dev, CAROM_PINNED, sizeof(carom_integrator_state), &md->host_integrator_state, err));
    TRY(carom_array_create(dev, CAROM_DEVICE, sizeof(carom_setpoint[SETPOINT_STEPS]), &md->setpoints.on_device, err));
    TRY(carom_array_create(dev, CAROM_PINNED, sizeof(carom_setpoint[SETPOINT_STEPS]), &md->setpoints.setpoints, err));
    TRY(carom_array_create(dev, CAROM_DEVICE, sizeof(unsigned), &md->readers, err));
    TRY(carom_array_create(dev, CAROM_HOST, walls * sizeof(int64_t[WALL_LOAD_WORDS]), &md->wall_words, err));
    TRY(carom_array_create(dev, CAROM_HOST, walls * sizeof(double[WALL_LOAD_SUMS]), &md->wall_totals, err));
    c->clock = md->device_clock.data;
    c->setpoints = md->setpoints.on_device.data;
    c->readers = md->readers.data;
    md->step.integrator_state = md->device_integrator_state.data;
    md->integrator_state = md->host_integrator_state.data;
    md->clock = md->host_clock.data;
    md->wall_loads = md->wall_totals.data;
    *md->clock = (carom_clock){.tick = {{.step = tick}},
                               .stale_at = {-1, -1},
                               .failed_at = CAROM_NEVER,
                               .paused_at = CAROM_NEVER,
                               .fault = NO_FAULT};
    *md->integrator_state = (carom_integrator_state){.cell = {.stretch = {1, 1, 1}}};
    return dev->ranks ? carom_ghosts_create(&md->ghost_comm, dev, err) : CAROM_OK;
}

static double absorbed_so_far(const carom_tallies *t) {
    double absorbed = 0;
    for (int k = 0; k < t->walls * t->tally.wall_length; k++)
        if (k % t->tally.wall_length >= 3) absorbed += t->totals[TALLY_WALLS + k];
    return absorbed;
}

static void count_in(carom_md *md, const carom_frame *frame) {
    md->absorbed_before = absorbed_so_far(md->tallies);
    for (size_t i = 0; i < frame->count; i++) {
        md->population[frame->type[i]]++;
        md->mass += frame->mass[i];
    }
    md->largest_diameter = fmax(md->largest_diameter, carom_frame_largest_diameter(frame, 0, frame->count));
}

static carom_status add_up_ranks(carom_md *md, carom_error *err) {
    TRY(carom_allreduce_sum_int(md->device->ranks, md->population, CAROM_MAX_TYPES, err));
    TRY(carom_allreduce_sum(md->device->ranks, &md->mass, 1, err));
    return carom_allreduce_max(md->device->ranks, &md->largest_diameter, 1, err);
}

carom_status carom_md_create(carom_device *dev, const carom_frame *frame, const carom_md_def *def, int64_t step,
                             carom_tallies *tallies, carom_md **out, carom_error *err) {
    carom_md *md = *out = calloc(1, sizeof *md);
    if (!md) return carom_out_of_memory(err);
    md->device = dev;
    md->box = frame->box;
    md->tallies = tallies;
    md->step.absorbed_tag = (coord)-1;
    count_in(md, frame);
    carom_status status = carom_particles_create(dev, frame, carom_md_extras(def, frame->has_spins),
                                                 &md->step.particles, &md->particles, err);
    if (status == CAROM_OK) status = add_up_ranks(md, err);
    if (status == CAROM_OK) status = carom_serials_create(&md->serials, frame, err);
    if (status == CAROM_OK) status = carom_md_allocate(md, step, err);
    if (status != CAROM_OK) {
        carom_md_destroy(md);
        *out = NULL;
    }
    return status;
}

void carom_md_destroy(carom_md *md) {
    if (!md) return;
    carom_array *arrays[] = {&md->particles,
                             &md->device_clock,
                             &md->host_clock,
                             &md->device_integrator_state,
                             &md->host_integrator_state,
                             &md->readers,
                             &md->kicks,
                             &md->torques,
                             &md->measures,
                             &md->passes,
                             &md->partials,
                             &md->sums,
                             &md->wall_words,
                             &md->wall_totals,
                             &md->callback_loads,
                             &md->tangents,
                             &md->baths,
                             &md->particle_loads,
                             &md->setpoints.setpoints,
                             &md->setpoints.fields,
                             &md->setpoints.constants,
                             &md->setpoints.walls,
                             &md->setpoints.on_device};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    if (md->ewald) carom_ewald_destroy(md->ewald);
    free(md->ewald);
    carom_md_destroy_bodies(md);
    carom_coil_set_destroy(&md->coils);
    carom_wall_tables_destroy(&md->walls);
    for (int k = 0; k < MAX_FORCE_ARRAYS; k++) carom_array_destroy(&md->force_arrays[k]);
    carom_batches_destroy(&md->batches);
    carom_nlist_destroy(&md->list);
    carom_ghosts_destroy(&md->ghost_comm);
    carom_serials_destroy(&md->serials);
    free(md);
}

carom_status carom_md_fetch_clock(carom_md *md, carom_error *err) {
    carom_array_copy(&md->host_clock, &md->device_clock);
    if (step_needs_sums(&md->step)) carom_array_copy(&md->host_integrator_state, &md->device_integrator_state);
    TRY(carom_device_wait(md->device, err));
    TRY(carom_md_share_clock(md, err));
    if (md->clock->failed_at == CAROM_NEVER) return CAROM_OK;
    carom_md_explain_failure(md, err);
    return CAROM_RUN_FAILED;
}

void carom_md_adopt_rows(carom_md *md) {
    for (int k = 0; k < md->list.rebuild.levels; k++) md->step.rows[k] = md->list.rebuild.level[k].rows;
    md->step.rim = md->list.rebuild.rim;
    md->step.shear.reach = (real)(carom_nlist_reach(&md->list.def) / md->units.length);
    carom_batches_forget(&md->batches);
}

/* Ends at the target with a valid list, or at a pause. */
static carom_status run_to(carom_md *md, int64_t target, carom_error *err) {
    carom_clock *clock = md->clock;
    clock->target = target;
    md->is_observed = false;
    carom_array_copy(&md->device_clock, &md->host_clock);
    if (md->device->ranks) return carom_md_run_among_ranks(md, err);
    while ((md_tick(md) < target || clock_is_stale(clock, clock->tick[0])) && clock->paused_at == CAROM_NEVER) {
        carom_batches_queue(md);
        TRY(carom_md_fetch_clock(md, err));
        if (!clock->tick[0].overflowed) continue;
        TRY(carom_nlist_grow(&md->list, clock->longest_row, err));
        carom_md_adopt_rows(md);
        clock->tick[0].overflowed = clock->is_overfull = 0;
        clock->history_saved_at = md_tick(md);
        carom_array_copy(&md->device_clock, &md->host_clock);
    }
    return carom_device_wait(md->device, err);
}

carom_status carom_md_renew_list(carom_md *md, double skin, const carom_kept_contacts *kept, bool keeps_ref_positions,
                                 carom_error *err) {
    carom_nlist_def def = carom_md_list_def(md);
    if (skin > 0) def.skin = fmin(skin, carom_skin_widest(&def));
    TRY(carom_nlist_configure(&md->list, md->device, &def, md->step.particles, md->step.clock, err));
    if (kept) TRY(carom_nlist_write_contacts(&md->list, kept, err));
    TRY(carom_md_cut(md, err));
    carom_md_adopt_rows(md);
    md->list.rebuild.keeps_ref_positions = keeps_ref_positions;
    md->clock->tick[0].built_at = md->clock->stale_at[0] = md->clock->stale_at[1] = -1;
    md->clock->history_saved_at = md_tick(md);
    md->clock->paused_at = CAROM_NEVER;
    md->clock->strain = keeps_ref_positions ? md->clock->built_strain : md->shear.strain;
    memset(md->clock->longest_row, 0, sizeof md->clock->longest_row);
    if (list_goes_stale(&def)) clock_mark_stale(md->clock, md_tick(md));
    TRY(run_to(md, md_tick(md), err));
    md->clock->strain = md->shear.strain;
    md->list.rebuild.keeps_ref_positions = false;
    if (keeps_ref_positions) carom_batches_forget(&md->batches);
    return CAROM_OK;
}

static carom_box box_stretched(carom_box box, const double by[3]) {
    for (int k = 0; k < 3; k++) box.size[k] *= by[k];
    box.tilt[0] *= by[0] / by[1];
    box.tilt[1] *= by[0] / by[2];
    box.tilt[2] *= by[1] / by[2];
    return box;
}

carom_box carom_md_box(const carom_md *md) {
    carom_box box = md->box;
    box.tilt[0] += md->shear.strain;
    return box_stretched(box, md->integrator_state->cell.stretch);
}

static void take_up_strain(carom_md *md) {
    md->box = carom_md_box(md);
    md->shear.earlier += md->shear.strain;
    md->shear.strain = 0;
    for (int k = 0; k < 3; k++) md->integrator_state->cell.stretch[k] = 1;
    carom_array_copy(&md->device_integrator_state, &md->host_integrator_state);
}

/* Drops the absorbed, adds the newcomers, and gives all the arrays that the definition needs. */
static carom_status insert_remove(carom_md *md, const carom_frame *newcomers, carom_error *err) {
    carom_md_step *c = &md->step;
    carom_removed removed = {0};
    const carom_particle_changes change = {
        .extras = carom_md_extras(&md->def, c->particles.has.spins || newcomers->has_spins),
        .dropped_tag = c->absorbed_tag,
        .newcomers = newcomers,
        .removed = &removed,
        .population = md->population};
    if (newcomers->count == 0 && c->absorbed_tag == (coord)-1 &&
        !memcmp(&change.extras, &c->particles.has, sizeof change.extras))
        return CAROM_OK;
    md->called_at = -1;
    carom_particles p = particles_at(c->particles, md_tick(md));
    carom_status status = carom_particles_insert_remove(md->device, change, &p, &md->particles, err);
    if (status == CAROM_OK) status = carom_serials_insert_remove(&md->serials, &removed, newcomers, err);
    c->particles = particles_at(p, md_tick(md));
    if (status == CAROM_OK) carom_nlist_renumber_history(&md->list, c->particles, &removed);
    for (size_t k = 0; k < removed.count; k++) md->mass -= removed.items[k].mass;
    if ((size_t)p.total == newcomers->count) md->mass = 0;
    carom_removed_destroy(&removed);
    count_in(md, newcomers);
    return status;
}

/* Makes all anew but the state, for the definition that the MD engine has, once the contacts' history has been saved.
 * The springs stay on the device, unless each contact is to have another number of them. */
static carom_status adopt_particles(carom_md *md, double skin, carom_error *err) {
    TRY(carom_md_adopt(md, false, err));
    if (carom_md_list_def(md).springs_each == md->list.def.springs_each)
        return carom_md_renew_list(md, skin, NULL, false, err);
    carom_kept_contacts kept = {0};
    carom_status status = carom_nlist_read_contacts(&md->list, &kept, err);
    if (status == CAROM_OK) status = carom_md_renew_list(md, skin, &kept, false, err);
    free(kept.items);
    return status;
}

static carom_status start_afresh(carom_md *md, const carom_frame *newcomers, double skin, carom_error *err) {
    carom_nlist_save_history(&md->list);
    md->largest_diameter *= fmax(1, md->growth.present / md->growth.listed);
    md->growth.listed = md->growth.present;
    TRY(insert_remove(md, newcomers, err));
    carom_md_flip(md);
    return adopt_particles(md, skin, err);
}

carom_status carom_md_replace(carom_md *md, const carom_frame *frame, carom_error *err) {
    TRY(carom_md_close_step(md, err));
    take_up_strain(md);
    carom_nlist_save_history(&md->list);
    TRY(insert_remove(md, &(carom_frame){.box = md->box}, err));
    carom_particles p = particles_at(md->step.particles, md_tick(md));
    TRY(carom_particles_replace(md->device, frame, &p, &md->particles, err));
    md->step.particles = particles_at(p, md_tick(md));
    memset(md->population, 0, sizeof md->population);
    md->mass = md->largest_diameter = 0;
    md->growth.listed = md->growth.present;
    count_in(md, frame);
    md->called_at = -1;
    md->has_converged = false;
    md->integrator_state->fire = (carom_fire){0};
    carom_array_copy(&md->device_integrator_state, &md->host_integrator_state);
    return adopt_particles(md, md->list.def.skin, err);
}

void carom_md_call_back(carom_md *md) {
    const carom_callback_set *set = &md->def.forces.callbacks;
    if (!set->call || md->called_at == md_tick(md) || !set->call(set->context)) return;
    md->called_at = md_tick(md);
    md->is_observed = false;
}

carom_status carom_md_insert(carom_md *md, const carom_frame *newcomers, carom_error *err) {
    take_up_strain(md);
    return start_afresh(md, newcomers, md->list.def.skin, err);
}

carom_status carom_md_configure(carom_md *md, const carom_md_def *def, carom_error *err) {
    TRY(carom_md_close_step(md, err));
    take_up_strain(md);
    carom_integrator_state afresh = {.cell = {.stretch = {1, 1, 1}}};
    if (def->thermostat == md->def.thermostat && def->tau == md->def.tau)
        afresh.scaling = md->integrator_state->scaling;
    *md->integrator_state = afresh;
    md->first_step = md_step(md);
    md->configured_at = md_tick(md);
    if (def->growth != md->def.growth)
        md->growth = (carom_md_growth){.present = 1, .listed = md->growth.listed / md->growth.present};
    md->shear.increments = md->shear.shortfalls = 0;
    md->def = *def;
    md->has_converged = false;
    md->ghost_comm.has_cuts = false;
    if (!def->goes_on) md->first_box = md->box;
    carom_control_values first = {.scale = {1, 1, 1}};
    if (def->scales_box) {
        TRY(def->controls.read(def->controls.context, (double)md->first_step, READ_SCALE, &first, err));
        for (int k = 0; k < 3; k++)
            first.scale[k] = md_scales_axis(def, k) ? first.scale[k] * (md->first_box.size[k] / md->box.size[k]) : 1;
        md->box = box_stretched(md->box, first.scale);
        md->called_at = -1;
    }
    carom_array_copy(&md->device_integrator_state, &md->host_integrator_state);
    TRY(start_afresh(md, &(carom_frame){.box = md->box}, -1, err));
    md->reviewed = md->clock->tick[0];
    return CAROM_OK;
}

/* The absorbed fly on and cost time, so they are dropped once they are many. */
static carom_status review(carom_md *md, carom_error *err) {
    enum { MAX_ABSORBED_IN = 8 };
    const carom_tick now = md->clock->tick[0];
    const carom_nlist_record record = {.steps = now.step - md->reviewed.step,
                                       .rebuilds = now.rebuilds - md->reviewed.rebuilds,
                                       .longest_row = md->clock->longest_row[md->levels.count - 1]};
    const double skin = carom_skin_review(&md->list, record);
    if (md->def.forces.pairs.last_is_inert) TRY(carom_tallies_collect(md->tallies, err));
    memset(md->clock->longest_row, 0, sizeof md->clock->longest_row);
    bool is_lopsided;
    TRY(carom_md_is_lopsided(md, &is_lopsided, err));
    md->ghost_comm.has_cuts = !is_lopsided;
    bool has_new_mesh;
    TRY(carom_md_review_coulomb(md, false, &has_new_mesh, err));
    if (has_new_mesh ||
        (absorbed_so_far(md->tallies) - md->absorbed_before) * MAX_ABSORBED_IN > md->step.particles.total) {
        take_up_strain(md);
        TRY(start_afresh(md, &(carom_frame){.box = md->box}, skin, err));
    } else if (skin != md->list.def.skin || is_lopsided) {
        carom_nlist_save_history(&md->list);
        TRY(carom_md_renew_list(md, skin, NULL, false, err));
    }
    md->reviewed = md->clock->tick[0];
    return CAROM_OK;
}

carom_status carom_md_refit(carom_md *md, carom_error *err) {
    take_up_strain(md);
    bool has_new_mesh;
    TRY(carom_md_review_coulomb(md, false, &has_new_mesh, err));
    if (has_new_mesh || carom_md_has_outgrown_lists(md, md->growth.present))
        return start_afresh(md, &(carom_frame){.box = md->box}, md->list.def.skin, err);
    carom_md_flip(md);
    TRY(carom_md_fit_box(md, err));
    TRY(carom_md_fit_coulomb(md, err));
    carom_nlist_save_history(&md->list);
    return carom_md_renew_list(md, md->list.def.skin, NULL, false, err);
}

/* A pause is for a minimiser that has converged or stalled, or for a box that has left the range of the lists. */
static carom_status end_run(carom_md *md, carom_error *err) {
    const bool is_paused = md->clock->paused_at != CAROM_NEVER;
    if (is_paused) md->has_converged = md->def.method == STEP_MINIMIZE && !md->integrator_state->fire.has_stalled;
    if (is_paused || carom_md_is_overtilted(md, md->shear.strain) ||
        carom_md_has_outgrown_lists(md, md->growth.present))
        TRY(carom_md_refit(md, err));
    return md_tick(md) == carom_md_next_servo_tick(md, md_tick(md) - 1) ? carom_md_drive_servos(md, err) : CAROM_OK;
}

carom_status carom_md_tick_to(carom_md *md, int64_t tick, carom_error *err) {
    TRY(carom_md_refresh_bodies(md, err));
    while (md_tick(md) < tick && !md_has_stopped(md)) {
        const int64_t from = md_tick(md), next_review = carom_skin_next_review(md->configured_at, from);
        int64_t end = tick < next_review ? tick : next_review;
        if (end >= from + SETPOINT_STEPS) end = from + SETPOINT_STEPS - 1;
        if (end > carom_md_next_servo_tick(md, from)) end = carom_md_next_servo_tick(md, from);
        if (md->def.forces.callbacks.call) end = from + 1;
        carom_md_call_back(md);
        TRY(carom_md_fill_setpoints(md, &end, err));
        TRY(run_to(md, end, err));
        carom_md_follow_setpoints(md, from);
        TRY(end_run(md, err));
        if (md_tick(md) == next_review) TRY(review(md, err));
    }
    return CAROM_OK;
}

carom_status carom_md_advance(carom_md *md, int64_t target, carom_error *err) {
    carom_trace_begin("advance");
    carom_status status =
        md->def.shear_step != 0
            ? carom_md_shear_quasistatically(md, target, err)
            : carom_md_tick_to(md, md->configured_at + (target - md->first_step) * ticks_a_step(&md->def), err);
    if (status == CAROM_OK && md->tallies->walls > 0) status = carom_tallies_collect(md->tallies, err);
    /* The ranks fail together if the particles do, and may then still ask the fluid why. */
    if (status != CAROM_OK && md->clock->failed_at == CAROM_NEVER)
        status = carom_ranks_agree(md->device->ranks, status, err);
    carom_trace_end();
    return status;
}
