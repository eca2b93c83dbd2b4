/* Saving an MD engine, and making one that goes on with the same bits. */
#include "integrators/md_internal.h"

#include <stdlib.h>

static void archive_population(carom_archive *a, carom_md *md, carom_particles *p, int64_t *tick) {
    ARCHIVE(a, "stepper.step", *tick);
    ARCHIVE(a, "stepper.count", p->total);
    ARCHIVE(a, "stepper.common_mass", p->common_mass);
    ARCHIVE(a, "stepper.common_diameter", p->common_diameter);
    ARCHIVE_SOME(a, "stepper.population", md->population, COUNT_OF(md->population));
    ARCHIVE(a, "stepper.total_mass", md->mass);
    ARCHIVE(a, "stepper.largest_diameter", md->largest_diameter);
    carom_serials_archive(&md->serials, a, "stepper.serials", (size_t)p->total);
}

/* What the MD engine is made anew from. */
static void archive_course(carom_archive *a, carom_md *md) {
    ARCHIVE(a, "stepper.configured_at", md->configured_at);
    if (a->is_loading) md->first_box = md->box;
    ARCHIVE(a, "stepper.first_step", md->first_step);
    ARCHIVE(a, "stepper.absorbed_before", md->absorbed_before);
    ARCHIVE(a, "stepper.has_converged", md->has_converged);
    ARCHIVE_SOME(a, "stepper.box.size", md->box.size, 3);
    ARCHIVE_SOME(a, "stepper.box.tilt", md->box.tilt, 3);
    ARCHIVE_SOME(a, "stepper.first_box.size", md->first_box.size, 3);
    ARCHIVE_SOME(a, "stepper.first_box.tilt", md->first_box.tilt, 3);
    carom_md_archive_shear(md, a);
    if (md->def.growth != 0) ARCHIVE(a, "stepper.growth.present", md->growth.present);
    if (md->def.growth != 0) ARCHIVE(a, "stepper.growth.listed", md->growth.listed);
    carom_cell_state *cell = &md->integrator_state->cell;
    carom_fire *fire = &md->integrator_state->fire;
    ARCHIVE_SOME(a, "stepper.cell.stretch", cell->stretch, 3);
    ARCHIVE_SOME(a, "stepper.cell.rate", cell->rate, 3);
    ARCHIVE(a, "stepper.cell.mass", cell->mass);
    ARCHIVE(a, "stepper.fire.dt", fire->dt);
    ARCHIVE(a, "stepper.fire.longest_dt", fire->longest_dt);
    ARCHIVE(a, "stepper.fire.mixing", fire->mixing);
    ARCHIVE(a, "stepper.fire.least_force2", fire->min_force2);
    ARCHIVE(a, "stepper.fire.downhill", fire->downhill);
    if (!carom_archive_holds(a, "stepper.fire.record", md->def.method == STEP_MINIMIZE)) return;
    ARCHIVE(a, "stepper.fire.record", fire->record);
    ARCHIVE(a, "stepper.fire.idle_steps", fire->idle_steps);
    ARCHIVE(a, "stepper.fire.has_stalled", fire->has_stalled);
}

/* Of the contacts of all, a rank keeps those of the particles that it has loaded. */
static carom_status load_own_contacts(carom_archive *a, const carom_md *md, carom_kept_contacts *kept,
                                      carom_arena *scratch, carom_error *err) {
    enum { PIECE = 1 << 16, WORDS = sizeof(carom_kept_contact) / sizeof(uint32_t) };
    const carom_particles *p = &md->step.particles;
    const size_t length = a->length_of(a, "stepper.contacts"), contacts = length / WORDS;
    uint32_t *ids;
    uint8_t *is_own;
    carom_kept_contact *piece;
    TRY_TAKE(scratch, ids, p->count, err);
    TRY_TAKE(scratch, is_own, p->total / 8 + 1, err);
    TRY_TAKE(scratch, piece, PIECE, err);
    TRY(carom_download(md->device, ids, p->id, (size_t)p->count * sizeof *ids, err));
    for (int i = 0; i < p->count; i++)
        if (ids[i] < (uint32_t)p->total) is_own[ids[i] / 8] |= (uint8_t)(1 << ids[i] % 8);
    for (size_t k = 0; k < contacts && a->status == CAROM_OK; k++) {
        if (k % PIECE == 0)
            a->move(a, "stepper.contacts", ITEM_UINT32, length, k * WORDS,
                    (contacts - k < PIECE ? contacts - k : PIECE) * WORDS, piece);
        const coord id = piece[k % PIECE].id;
        if (id < (coord)p->total && is_own[id / 8] >> id % 8 & 1 && !APPEND(*kept, piece[k % PIECE]))
            return carom_out_of_memory(err);
    }
    return CAROM_OK;
}

static void archive_contacts(carom_archive *a, const carom_md *md, carom_kept_contacts *kept) {
    carom_arena scratch = {0};
    carom_error err;
    if (!md->device->ranks)
        ARCHIVE_LIST(a, "stepper.contacts", ITEM_UINT32, *kept);
    else if (!a->is_loading)
        carom_archive_on_device(a, "stepper.contacts", ITEM_UINT32, &(carom_device){.ranks = md->device->ranks},
                                kept->items, kept->count * sizeof *kept->items);
    else if (a->status == CAROM_OK)
        carom_archive_keep_error(a, load_own_contacts(a, md, kept, &scratch, &err), &err);
    carom_arena_destroy(&scratch);
}

/* Returns whether the run goes on with the ranks that it had. */
static bool archive_cuts(carom_archive *a, carom_md *md) {
    const size_t words = (size_t)(ranks_count(md->device->ranks) - 1) * sizeof(carom_domain_cut) / sizeof(uint32_t);
    if (!carom_archive_holds(a, "stepper.cuts", words > 0)) return words == 0;
    if (a->is_loading && a->length_of(a, "stepper.cuts") != words) return false;
    carom_archive_values(a, "stepper.cuts", ITEM_UINT32, md->ghost_comm.cuts, words);
    bool is_sound = true;
    for (size_t k = 0; k < words / 2; k++) is_sound &= md->ghost_comm.cuts[k].axis < 3;
    return md->ghost_comm.has_cuts = carom_archive_expect(a, is_sound, "stepper.cuts");
}

/* The list follows from the skin and the reference positions. */
static void archive_arrays(carom_archive *a, const carom_md *md, double *skin, carom_kept_contacts *kept) {
    carom_particles p = particles_at(md->step.particles, md_tick(md));
    p.saved_history = NULL;
#define ITEM(name, type, needed, stored, readers) \
    if (p.name) carom_archive_on_device(a, stored, ITEM_UINT32, md->device, p.name, (size_t)p.count * sizeof(type));
    CAROM_PARTICLE_ARRAYS(ITEM)
#undef ITEM
    if (p.has.contact_history) archive_contacts(a, md, kept);
    carom_archive_values(a, "stepper.thermostat", ITEM_UINT32, &md->integrator_state->scaling,
                         sizeof(carom_scaling) / sizeof(uint32_t));
    ARCHIVE(a, "stepper.skin", *skin);
}

static void archive_ewald(carom_archive *a, carom_md *md) {
    if (!coulomb_acts(&md->def.forces.pairs.coulomb)) return;
    if (!md->ewald) md->ewald = calloc(1, sizeof *md->ewald);
    if (!md->ewald) {
        a->status = carom_out_of_memory(&a->error);
        return;
    }
    const carom_ewald_choice *c = &md->ewald->choice;
    carom_archive_values(a, "stepper.ewald", ITEM_DOUBLE, &md->ewald->choice, sizeof *c / sizeof(double));
    const bool has_mesh = c->order >= LOWEST_ORDER && c->order <= HIGHEST_ORDER &&
                          c->size[0] * c->size[1] * c->size[2] <= INT32_MAX &&
                          fmin(c->size[0], fmin(c->size[1], c->size[2])) > HIGHEST_ORDER;
    carom_archive_expect(a, c->order == 0 || has_mesh, "stepper.ewald");
}

static void archive_clock(carom_archive *a, carom_md *md) {
    carom_clock *clock = md->clock;
    ARCHIVE(a, "stepper.built_at", clock->tick[0].built_at);
    ARCHIVE(a, "stepper.rebuilds", clock->tick[0].rebuilds);
    ARCHIVE_SOME(a, "stepper.stale_at", clock->stale_at, 2);
    ARCHIVE(a, "stepper.longest_row", clock->longest_row[md->levels.count - 1]);
    ARCHIVE(a, "stepper.closed_at", md->step.closed_at);
    ARCHIVE(a, "stepper.reviewed_at", md->reviewed.step);
    ARCHIVE(a, "stepper.reviewed_rebuilds", md->reviewed.rebuilds);
}

void carom_md_save(carom_md *md, carom_archive *a) {
    carom_kept_contacts kept = {0};
    carom_error err;
    carom_nlist_save_history(&md->list);
    carom_archive_keep_error(a, carom_nlist_read_contacts(&md->list, &kept, &err), &err);
    archive_population(a, md, &md->step.particles, &md->clock->tick[0].step);
    archive_course(a, md);
    archive_arrays(a, md, &md->list.def.skin, &kept);
    archive_cuts(a, md);
    archive_ewald(a, md);
    carom_md_archive_bodies(md, a);
    archive_clock(a, md);
    free(kept.items);
}

static carom_status restore(carom_md *md, carom_archive *a, carom_kept_contacts *kept, carom_error *err) {
    carom_particles *p = &md->step.particles;
    int64_t tick = 0;
    double skin = 0;
    p->has = carom_md_extras(&md->def, carom_archive_holds(a, "stepper.spin", false));
    /* The engine's own arrays leave no item while there are no particles. */
    p->attributes = carom_frame_stored_attributes(a, "particles");
    archive_population(a, md, p, &tick);
    TRY(carom_archive_status(a, err));
    p->count = (int)ranks_share(md->device->ranks, (size_t)p->total);
    TRY(carom_array_create(md->device, CAROM_DEVICE, carom_particles_lay_out(p, NULL), &md->particles, err));
    carom_particles_lay_out(p, md->particles.data);
    TRY(carom_md_allocate(md, tick, err));
    archive_course(a, md);
    archive_arrays(a, md, &skin, kept);
    const bool keeps_ref_positions = archive_cuts(a, md);
    archive_ewald(a, md);
    TRY(carom_archive_status(a, err));
    carom_array_copy(&md->device_integrator_state, &md->host_integrator_state);
    TRY(carom_md_adopt(md, true, err));
    carom_md_archive_bodies(md, a);
    TRY(carom_md_renew_list(md, skin, kept, keeps_ref_positions, err));
    archive_clock(a, md);
    carom_batches_forget(&md->batches);
    carom_array_copy(&md->device_clock, &md->host_clock);
    return carom_device_wait(md->device, err);
}

carom_md *carom_md_load(carom_device *dev, const carom_box *box, const carom_md_def *def, carom_tallies *tallies,
                        carom_archive *a) {
    carom_md *md = calloc(1, sizeof *md);
    carom_kept_contacts kept = {0};
    carom_error err;
    if (md) {
        md->device = dev;
        md->box = *box;
        md->tallies = tallies;
        md->def = *def;
    }
    carom_archive_keep_error(a, md ? restore(md, a, &kept, &err) : carom_out_of_memory(&err), &err);
    free(kept.items);
    return md;
}
