/* How the rest of a run reads time-stepped particles, and changes them. */
#include "integrators/engine.h"
#include "integrators/keys/start_checks.h"
#include "model/init/velocities.h"
#include "state/particles.h"

static carom_status read_frame(void *self, carom_frame *frame, carom_error *err) {
    return carom_md_read(((carom_md_run *)self)->md, frame, err);
}

static carom_status capture(void *self, carom_capture *capture, carom_error *err) {
    carom_md *md = ((carom_md_run *)self)->md;
    carom_particles particles;
    TRY(carom_md_expose(md, &particles, err));
    capture->is_raw = false;
    capture->frame.box = carom_md_box(md);
    capture->absorbed_tag = md->step.absorbed_tag;
    if (md->serials.is_kept) TRY(carom_frame_resize(&capture->frame, (size_t)particles.count, err));
    carom_serials_fill(&md->serials, &capture->frame);
    return carom_particles_capture(md->device, particles, capture, err);
}

static carom_status view(void *self, carom_view_need need, carom_particle_view *view, carom_error *err) {
    carom_md *md = ((carom_md_run *)self)->md;
    carom_state *state = ((carom_md_run *)self)->state;
    const carom_box *box = &state->frame.box;
    state->frame.box = carom_md_box(md);
    double low_insets[3];
    carom_box_to_fractions(box, carom_stage_shown_box(&state->stage_time, state->now, box).origin, low_insets);
    carom_particles packed = particles_at(md->step.particles, md_tick(md));
    if (need == NEEDS_VELOCITIES) TRY(carom_md_expose(md, &packed, err));
    const carom_particle_load *loads = NULL;
    if (need == NEEDS_LOADS) TRY(carom_md_expose_loads(md, &packed, &loads, err));
    /* Half the skin would do for the stray, but for a box that has grown since the list was made. */
    *view = (carom_particle_view){.count = packed.count,
                                  .pbc = carom_periodic_box_of(box),
                                  .origin = dvec_from(box->origin),
                                  .insets = carom_md_insets(md),
                                  .low_insets = dvec_from(low_insets),
                                  .cuts = md->ghost_comm.cuts,
                                  .stray = md->list.def.skin,
                                  .shear_rate = carom_md_shear_rate(md),
                                  .flips = md->shear.flips,
                                  .has_rigid_molecules = md->def.rigidity.which == RIGID_MOLECULES,
                                  .loads = loads,
                                  .storage = VIEW_OF_PACKED,
                                  .packed = packed,
                                  .absorbed_tag = md->step.absorbed_tag};
    return CAROM_OK;
}

static carom_status insert(void *self, carom_frame *newcomers, carom_error *err) {
    carom_md_run *run = self;
    const carom_model *model = run->state->model;
    if (run->md->def.method == STEP_BROWNIAN && !model->keeps_1_0_defaults) {
        /* Their occasion is negative, and so is that of no stage. */
        const carom_draw draw = {.end = newcomers->count,
                                 .seed = model->seed,
                                 .purpose = RANDOM_REDRAWN_VELOCITY,
                                 .occasion = -(int64_t)carom_particles_ever_added(run->state),
                                 .threads = 1,
                                 .fixed = model->fixed};
        carom_velocities_maxwell(newcomers, draw, carom_md_bath_temperature(run->state));
    }
    return carom_md_insert(run->md, newcomers, err);
}

static carom_status replace(void *self, const carom_frame *frame, carom_error *err) {
    const carom_md_run *run = self;
    TRY(carom_stage_check_bond_lengths(run->state->model, present_stage(run->state), frame, err));
    return carom_md_replace(run->md, frame, err);
}

static carom_status lend_velocities(void *self, carom_error *err) {
    return carom_md_lend_velocities(((carom_md_run *)self)->md, err);
}

static void call_back(void *self, bool even_if_current) {
    carom_md *md = ((carom_md_run *)self)->md;
    if (even_if_current) md->called_at = -1;
    carom_md_call_back(md);
}

static carom_status list_pairs(void *self, carom_pair_search search, carom_pair_list *pairs, carom_error *err) {
    const carom_md *md = ((carom_md_run *)self)->md;
    const carom_box box = carom_md_box(md);
    search.particles = particles_at(md->step.particles, md_tick(md));
    search.unit = md->units.length;
    search.to_length = carom_metric_of(&box, search.unit).to_length;
    search.dimensions = box.dimensions;
    search.absorbed_tag = md->step.absorbed_tag;
    return carom_pair_list_fill(pairs, &md->list, search, err);
}

static carom_status list_contacts(void *self, carom_array *contacts, size_t *count, carom_error *err) {
    return carom_md_list_contacts(((carom_md_run *)self)->md, contacts, count, err);
}

const carom_particle_access carom_md_particles = {.read = read_frame,
                                                  .capture = capture,
                                                  .view = view,
                                                  .insert = insert,
                                                  .replace = replace,
                                                  .lend_velocities = lend_velocities,
                                                  .call_back = call_back,
                                                  .list_pairs = list_pairs,
                                                  .list_contacts = list_contacts};
