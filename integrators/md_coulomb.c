/* An MD engine's long-range Coulomb sum. */
#include "integrators/md_internal.h"

#include <stdlib.h>

carom_ewald_request carom_md_ewald_request(const carom_md_def *def, bool is_gpu) {
    carom_pair_set others = def->forces.pairs;
    others.coulomb.cutoff = 0;
    bool moves_face = false;
    for (int k = 0; k < def->walls.count; k++)
        moves_face |= def->walls.each[k].is_face && def->walls.each[k].surface.is_driven;
    return (carom_ewald_request){.accuracy = others.coulomb.accuracy,
                                 .other_cutoff = carom_pair_longest_cutoff(others),
                                 .is_gpu = is_gpu,
                                 .changes_box = md_changes_box(def) || md_tilts_box(def),
                                 .may_leave_box = moves_face};
}

carom_status carom_md_review_coulomb(carom_md *md, bool keeps_choice, bool *has_changed, carom_error *err) {
    carom_coulomb_def *def = &md->def.forces.pairs.coulomb;
    *has_changed = false;
    if (!coulomb_acts(def)) return CAROM_OK;
    if (!md->ewald) md->ewald = calloc(1, sizeof *md->ewald);
    if (!md->ewald) return carom_out_of_memory(err);
    const carom_particles present = particles_at(md->step.particles, md_tick(md));
    carom_box box = carom_md_box(md);
    if (md_tilts_box(&md->def)) box.tilt[0] = carom_md_steepest_tilt(&box);
    const carom_ewald_choice earlier = md->ewald->choice, *choice = &md->ewald->choice;
    const double earlier_unit = def->charge_unit;
    const carom_pair_set *pairs = &md->def.forces.pairs;
    TRY(carom_ewald_review(md->ewald, md->device, &present, pairs->last_is_inert ? (coord)pairs->types - 1 : (coord)-1,
                           &box, carom_md_ewald_request(&md->def, md->device->is_gpu), keeps_choice, def, err));
    *has_changed = earlier.alpha != choice->alpha || earlier.error != choice->error ||
                   earlier.counts_per_charge != choice->counts_per_charge || earlier_unit != def->charge_unit;
    md->def.forces.long_range.acts = def->charged.has_any;
    return CAROM_OK;
}

carom_status carom_md_fit_coulomb(carom_md *md, carom_error *err) {
    carom_md_step *c = &md->step;
    if (!long_ranges_act(&c->forces.long_range)) return CAROM_OK;
    TRY(carom_ewald_fit_box(md->ewald, md->device, &md->box, md->units.length, md->def.forces.pairs.coulomb.charge_unit,
                            err));
    TRY(carom_ewald_fit_count(md->ewald, md->device, &c->particles, err));
    c->forces.long_range.loads = md->ewald->job.loads;
    c->forces.long_range.totals = md->ewald->job.totals;
    c->forces.pairs.coulomb.sites = pairs_are_charged(&c->forces.pairs) ? md->ewald->sites.data : NULL;
    return CAROM_OK;
}

static void sum_long_range(const carom_md *md, carom_hook_call call) {
    const carom_md_step *c = &md->step;
    if (!long_ranges_act(&c->forces.long_range)) return;
    carom_mesh_job *job = &md->ewald->job;
    job->clock = c->clock;
    job->turn = call.turn;
    job->measures = call.turn == OBSERVING || c->barostat.has_piston;
    job->particles = c->particles;
    job->absorbed_tag = c->absorbed_tag;
    job->stretch = c->integrator_state->cell.stretch;
    job->term = c->forces.long_range.term;
    carom_ewald_sum(md->ewald, md->device);
}

/* A guess at the mesh, which is chosen only once the charges are placed; with its transforms' own storage. */
static double bytes(const carom_force_set *set, const carom_census *census) {
    enum { NODES_A_PARTICLE = 12, PAIRS_A_PARTICLE = 250 };
    const double each = sizeof(carom_pos_type) + sizeof(carom_long_range_load) + sizeof(real[3][NODES_A_PARTICLE]) +
                        sizeof(int[PAIRS_A_PARTICLE]);
    return coulomb_acts(&set->pairs.coulomb) ? census->count * each : 0;
}

const carom_force_term carom_term_of_long_range = {
    .keeps_momentum = true, .bytes = bytes, .hooks = {[BEFORE_FORCES] = sum_long_range}};
