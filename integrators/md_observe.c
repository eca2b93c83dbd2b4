/* Reading an MD engine's particles, and changing their velocities. */
#include "core/arena.h"
#include "core/device/gpu.h"
#include "integrators/md_internal.h"
#include "integrators/stirring.h"

#include <string.h>

double carom_md_weighed(const carom_md *md, int wall, int sum) {
    const int64_t *words = (const int64_t *)md->wall_words.data + (size_t)wall * WALL_LOAD_WORDS + 2 * (size_t)sum;
    const double per_length = 1 / md->units.length;
    const double unit = sum < 3 ? per_length : sum < WALL_LOAD_SUMS ? 1 : per_length * per_length;
    return ((double)words[0] + (double)words[1] * 0x1p-32) * WALL_LOAD_COUNT * (unit * md->units.energy);
}

static void total_wall_loads(carom_md *md) {
    for (int k = 0; k < md->tallies->walls * WALL_LOAD_SUMS; k++)
        md->wall_loads[k] = carom_md_weighed(md, k / WALL_LOAD_SUMS, k % WALL_LOAD_SUMS);
}

static carom_status observe_for(carom_md *md, carom_solvent_call call, carom_error *err) {
    const carom_substep at = md_substep(md);
    const carom_hook_call hook_call = {.purpose = call, .turn = OBSERVING, .at = &at};
    carom_ranks *ranks = md->device->ranks;
    TRY(carom_ranks_agree(ranks, CAROM_OK, err));
    TRY(carom_md_refresh_bodies(md, err));
    carom_trace_begin("observe");
    carom_md_call_hooks(md, BEFORE_FORCES, hook_call);
    carom_md_refresh_ghosts(md);
    uint64_t *loads = md->step.forces.at_walls.loads;
    memset(md->wall_words.data, 0, md->wall_words.width);
    memset(md->sums.data, 0, md->sums.width);
    if (loads) carom_copy(md->device, loads, md->wall_words.data, md->wall_words.width);
    carom_batches_observe_forces(md->device, &md->step);
    carom_md_call_hooks(md, AFTER_FORCES, hook_call);
    carom_batches_observe(md->device, &md->step, md->sums.data);
    if (loads) carom_copy(md->device, md->wall_words.data, loads, md->wall_words.width);
    carom_status status = carom_md_fetch_clock(md, err);
    if (status == CAROM_OK) status = carom_allreduce_sum(ranks, md->sums.data, ALL_SUMS, err);
    if (status == CAROM_OK && loads)
        status = carom_allreduce_sum_int(ranks, md->wall_words.data, md->wall_words.width / sizeof(int64_t), err);
    total_wall_loads(md);
    carom_trace_end();
    md->is_observed = status == CAROM_OK && call == SOLVENT_OBSERVES;
    return status;
}

static carom_status observe(carom_md *md, carom_error *err) {
    carom_md_call_back(md);
    return md->is_observed ? CAROM_OK : observe_for(md, SOLVENT_OBSERVES, err);
}

/* The particles with their present velocities and spins, once they have been observed. */
static carom_particles observed_particles(const carom_md *md) {
    carom_particles p = particles_at(md->step.particles, md_tick(md));
    p.vel = (carom_vel4 *)p.next_pos;
    if (md->step.torques) p.spin = md->step.torques;
    return p;
}

carom_status carom_md_close_step(carom_md *md, carom_error *err) {
    carom_md_step *c = &md->step;
    if (c->closed_at == md_tick(md)) return CAROM_OK;
    carom_md_call_back(md);
    TRY(md_is_immersed(&md->def) ? observe_for(md, SOLVENT_CLOSES, err) : observe(md, err));
    const carom_particles p = observed_particles(md);
    carom_copy(md->device, c->particles.vel, p.vel, (size_t)p.count * sizeof *p.vel);
    if (md->step.torques) carom_copy(md->device, c->particles.spin, p.spin, (size_t)p.count * sizeof *p.spin);
    c->closed_at = md_tick(md);
    md->bodies.are_stale = step_has_bodies(c);
    carom_batches_forget(&md->batches);
    return CAROM_OK;
}

carom_status carom_md_observe(carom_md *md, carom_totals *totals, carom_error *err) {
    TRY(observe(md, err));
    const carom_box box = carom_md_box(md);
    const double *sums = md->sums.data, per_listing = md->units.energy / 2;
    const double volume = carom_box_volume(&box) * share_between_faces(carom_md_insets(md));
    *totals = (carom_totals){
        .particles = sums[SUM_COUNT],
        .degrees =
            carom_md_degrees(&box, &md->def, sums[SUM_COUNT] - sums[SUM_FIXED]) - md->bodies.constants.constraints,
        .potential_energy = sums[SUM_ENERGY] * per_listing + md->forces.pairs.tail_energy / volume - sums[SUM_FALL] +
                            md->bodies.constants.energy,
        .kinetic_energy = (sums[SUM_KINETIC] + sums[SUM_KINETIC + 1] + sums[SUM_KINETIC + 2]) / 2,
        .filled_volume = sums[SUM_VOLUME] * carom_ball_volume(box.dimensions, 1) - md->bodies.constants.shared_volume,
        .strain = md->shear.earlier + md->shear.strain,
        .fixed_energy = sums[SUM_FIXED_ENERGY],
        .rotational_energy = sums[SUM_SPIN_ENERGY],
        .body_rotations = md->bodies.constants.rotations,
        .body_turning = sums[SUM_BODY_TURNING],
        .body_spin = sums[SUM_BODY_SPIN],
        .wall_loads = md->wall_loads};
    for (int k = 0; k < 3; k++) {
        totals->momentum[k] = sums[SUM_MOMENTUM + k];
        totals->angular_momentum[k] = sums[SUM_ANGULAR + k];
    }
    for (int k = 0; k < 6; k++)
        totals->pressure[k] = (sums[SUM_KINETIC + k] + sums[SUM_VIRIAL + k] * per_listing) / volume +
                              (k < box.dimensions ? md->forces.pairs.tail_pressure / (volume * volume) : 0);
    if (carom_md_sets_drift_apart(&md->def)) totals_set_drift_apart(totals, md->mass, volume);
    return CAROM_OK;
}

static carom_status find_largest_force(carom_md *md, carom_arena *scratch, double *force, carom_error *err) {
    const carom_particles p = particles_at(md->step.particles, md_tick(md));
    carom_pos_type *positions;
    carom_vel4 *forces;
    TRY_TAKE(scratch, positions, p.count, err);
    TRY_TAKE(scratch, forces, p.count, err);
    carom_copy(md->device, positions, p.pos, (size_t)p.count * sizeof *positions);
    TRY(carom_download(md->device, forces, md->step.kicks, (size_t)p.count * sizeof *forces, err));
    *force = 0;
    for (int i = 0; i < p.count; i++)
        if (!step_is_fixed(&md->step, FORM_GENERAL, (step_particle){.pos = positions[i]}))
            *force = fmax(*force, dvec_length(dvec_of_vec3(vel4_xyz(forces[i]))));
    *force *= md->units.energy / md->units.length;
    return carom_allreduce_max(md->device->ranks, force, 1, err);
}

carom_status carom_md_largest_force(carom_md *md, double *force, carom_error *err) {
    TRY(observe(md, err));
    carom_arena scratch = {0};
    const carom_status status = find_largest_force(md, &scratch, force, err);
    carom_arena_destroy(&scratch);
    return status;
}

carom_status carom_md_expose(carom_md *md, carom_particles *particles, carom_error *err) {
    TRY(observe(md, err));
    *particles = observed_particles(md);
    return CAROM_OK;
}

/* What belongs to no particle is known only from the totals, so the forces are summed once more. */
carom_status carom_md_expose_loads(carom_md *md, carom_particles *particles, const carom_particle_load **loads,
                                   carom_error *err) {
    carom_totals totals;
    TRY(carom_md_observe(md, &totals, err));
    TRY(carom_array_reserve(md->device, (size_t)(md->step.particles.count + 1) * sizeof **loads, &md->particle_loads,
                            err));
    const carom_box box = carom_md_box(md);
    const double volume = carom_box_volume(&box) * share_between_faces(carom_md_insets(md)),
                 share = 1 / fmax(1, totals.particles);
    const bool drifts = carom_md_sets_drift_apart(&md->def) && md->mass > 0;
    md->step.report =
        (carom_load_report){.loads = md->particle_loads.data,
                            .units = md->units,
                            .drift = dvec_scale(dvec_from(totals.momentum), drifts ? 1 / md->mass : 0),
                            .energy = share * (md->forces.pairs.tail_energy / volume + md->bodies.constants.energy),
                            .pressure = share * md->forces.pairs.tail_pressure / volume};
    const carom_status status = observe_for(md, SOLVENT_OBSERVES, err);
    md->step.report.loads = NULL;
    *particles = observed_particles(md);
    *loads = md->particle_loads.data;
    return status;
}

carom_status carom_md_read(carom_md *md, carom_frame *frame, carom_error *err) {
    TRY(observe(md, err));
    frame->box = carom_md_box(md);
    TRY(carom_particles_download(md->device, observed_particles(md), frame, err));
    carom_serials_fill(&md->serials, frame);
    TRY(carom_particles_drop_absorbed(frame, md->step.absorbed_tag, err));
    return carom_frame_make_slice(frame, md->device->ranks, err);
}

carom_status carom_md_lend_velocities(carom_md *md, carom_error *err) {
    TRY(carom_md_close_step(md, err));
    md->is_observed = false;
    md->called_at = -1;
    md->bodies.are_stale = step_has_bodies(&md->step);
    return CAROM_OK;
}

carom_status carom_md_set_velocities(carom_md *md, const carom_frame *frame, carom_error *err) {
    TRY(carom_md_lend_velocities(md, err));
    return carom_particles_upload_velocities(md->device, md->step.particles, frame, err);
}

void carom_md_stir(carom_md *md, carom_stir stir) {
    const carom_box box = carom_md_box(md);
    stir.point = dvec_sub(stir.point, dvec_from(box.origin));
    const carom_stirring stirring = {.particles = particles_at(md->step.particles, md_tick(md)),
                                     .pbc = carom_periodic_box_of(&box),
                                     .stir = stir,
                                     .fixed = md->def.fixed};
    carom_stirring_run(md->device, &stirring);
    md->bodies.are_stale = step_has_bodies(&md->step);
    md->is_observed = false;
}
