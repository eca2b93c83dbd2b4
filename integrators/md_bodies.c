/* An MD engine's rigid bodies. Every rank has them all, and moves the members that it holds. */
#include "integrators/md_internal.h"

#include <stdlib.h>

/* What the long-range sum gives to pairs within bodies. Their forces cancel there, so only this constant remains. */
static double internal_coulomb_energy(const carom_md *md, const carom_frame *frame, const carom_bodies *b) {
    const carom_coulomb_def *def = &md->def.forces.pairs.coulomb;
    const double *charges = frame->attribute[ATTRIBUTE_charge];
    double energy = 0;
    for (int body = 0; body < b->count && coulomb_acts(def) && charges; body++) {
        const carom_body_member *members = b->members + b->shapes[body].first;
        for (uint32_t i = 0; i < b->shapes[body].count; i++)
            for (uint32_t j = 0; j < i && charges[members[i].id] != 0; j++) {
                const double r = dvec_length(dvec_sub(members[i].offset, members[j].offset));
                const double smooth =
                    r > 0 ? (def->alpha > 0 ? erf(def->alpha * r) : 1) / r : TWO_OVER_ROOT_PI * def->alpha;
                energy += charges[members[i].id] * charges[members[j].id] * smooth;
            }
    }
    return def->strength * energy;
}

static carom_status read_whole_frame(carom_md *md, carom_frame *frame, carom_error *err) {
    frame->box = carom_md_box(md);
    TRY(carom_particles_download(md->device, particles_at(md->step.particles, md_tick(md)), frame, err));
    return carom_frame_allgather(frame, md->device->ranks, err);
}

static carom_status upload(carom_md *md, const carom_body_list *list, carom_error *err) {
    carom_md_bodies *own = &md->bodies;
    carom_device *dev = md->device;
    const carom_bodies *b = &list->bodies;
    const size_t count = (size_t)b->count, load_bytes = count * sizeof(carom_body_load);
    TRY(carom_array_upload(dev, &own->body_of, b->body_of, list->particle_count * sizeof *b->body_of, err));
    TRY(carom_array_upload(dev, &own->shapes, b->shapes, count * sizeof *b->shapes, err));
    TRY(carom_array_upload(dev, &own->members, b->members, list->member_count * sizeof *b->members, err));
    TRY(carom_array_upload(dev, &own->states, b->states, count * sizeof *b->states, err));
    TRY(carom_array_reserve(dev, load_bytes, &own->loads, err));
    if (dev->ranks) TRY(carom_array_fit(dev, CAROM_PINNED, load_bytes, &own->staging, err));
    const double share = fmax((double)list->member_count / (double)count / 4, list->largest / 64.0);
    md->step.rigid = (carom_rigid){.bodies = {.count = b->count,
                                              .body_of = own->body_of.data,
                                              .shapes = own->shapes.data,
                                              .members = own->members.data,
                                              .states = own->states.data},
                                   .loads = own->loads.data,
                                   .unit = md->units.length,
                                   .walls = md->def.walls.count,
                                   .team_log2 = (int)fmin(5, ceil(log2(fmax(1, share)))),
                                   .is_shared = dev->ranks,
                                   .tallies_walls = ranks_is_first(dev->ranks)};
    return CAROM_OK;
}

carom_status carom_md_find_bodies(carom_md *md, carom_body_list *list, carom_error *err) {
    carom_md_bodies *own = &md->bodies;
    md->step.rigid = (carom_rigid){0};
    own->constants = (carom_body_constants){0};
    own->are_stale = false;
    if (md->def.rigidity.which == RIGID_NONE) return CAROM_OK;
    carom_frame frame = {0};
    carom_status status = read_whole_frame(md, &frame, err);
    carom_rigidity rigidity = md->def.rigidity;
    if (status == CAROM_OK) status = carom_md_read_shear_rate(md, (double)md_step(md), &rigidity.shear_rate, err);
    if (status == CAROM_OK && carom_body_list_fill(list, &frame, rigidity, err) != CAROM_OK) status = CAROM_RUN_FAILED;
    if (status == CAROM_OK && list->bodies.count > 0) {
        own->member_count = list->member_count;
        own->constants = (carom_body_constants){.rotations = list->rotations,
                                                .constraints = list->constraints,
                                                .shared_volume = list->shared_volume,
                                                .energy = -internal_coulomb_energy(md, &frame, &list->bodies)};
        status = upload(md, list, err);
        for (size_t i = 0; i < frame.count; i++)
            if (list->bodies.body_of[i] != NO_BODY)
                frame.mass[i] = list->bodies.shapes[list->bodies.body_of[i]].true_mass;
        if (status == CAROM_OK)
            status = carom_array_upload(md->device, &own->masses, frame.mass, frame.count * sizeof *frame.mass, err);
    }
    carom_frame_destroy(&frame);
    return status;
}

carom_status carom_md_refresh_bodies(carom_md *md, carom_error *err) {
    if (!md->bodies.are_stale) return CAROM_OK;
    carom_body_list list = {0};
    const carom_status status = carom_md_find_bodies(md, &list, err);
    carom_body_list_destroy(&list);
    return status;
}

static void archive_replicated(carom_archive *a, carom_device *dev, const char *name, void *data, size_t bytes) {
    carom_error err;
    void *values = malloc(bytes);
    carom_archive_keep_error(a, values ? carom_download(dev, values, data, bytes, &err) : carom_out_of_memory(&err),
                             &err);
    if (a->status == CAROM_OK) carom_archive_values(a, name, ITEM_UINT32, values, bytes / sizeof(uint32_t));
    if (a->status == CAROM_OK && a->is_loading)
        carom_archive_keep_error(a, carom_download(dev, data, values, bytes, &err), &err);
    free(values);
}

void carom_md_archive_bodies(carom_md *md, carom_archive *a) {
    carom_md_bodies *own = &md->bodies;
    const size_t count = (size_t)md->step.rigid.bodies.count;
    if (count == 0) return;
    archive_replicated(a, md->device, "stepper.bodies.shapes", own->shapes.data, count * sizeof(carom_body_shape));
    archive_replicated(a, md->device, "stepper.bodies.members", own->members.data,
                       own->member_count * sizeof(carom_body_member));
    archive_replicated(a, md->device, "stepper.bodies.states", own->states.data, count * sizeof(carom_body_state));
    ARCHIVE(a, "stepper.bodies.energy", own->constants.energy);
    ARCHIVE(a, "stepper.bodies.shared_volume", own->constants.shared_volume);
    ARCHIVE(a, "stepper.bodies.are_stale", own->are_stale);
}

void carom_md_destroy_bodies(carom_md *md) {
    carom_md_bodies *own = &md->bodies;
    carom_array *const arrays[] = {&own->body_of, &own->shapes,  &own->members, &own->states,
                                   &own->loads,   &own->staging, &own->masses};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
}

static void run(const carom_md *md, unsigned phases, int turn) {
#ifdef CAROM_WITH_CUDA
    if (md->device->is_gpu) carom_bodies_pass_gpu(md->device, &md->step, phases, turn);
#endif
    if (!md->device->is_gpu) carom_bodies_pass_cpu(md->device, &md->step, phases, turn);
}

static void gather_loads(const carom_md *md, carom_hook_call call) {
    const carom_md_step *c = &md->step;
    if (!step_has_bodies(c)) return;
    const bool reports = call.turn == OBSERVING || step_needs_sums(c);
    if (!md->device->ranks) {
        if (reports) run(md, BODIES_GATHER | BODIES_REPORT, call.turn);
        return;
    }
    const size_t bytes = (size_t)c->rigid.bodies.count * sizeof *c->rigid.loads;
    double *loads = md->bodies.staging.data;
    run(md, BODIES_GATHER, call.turn);
    carom_download(md->device, loads, c->rigid.loads, bytes, NULL);
    carom_allreduce_sum(md->device->ranks, loads, bytes / sizeof *loads, NULL);
    carom_download(md->device, c->rigid.loads, loads, bytes, NULL);
    if (reports) run(md, BODIES_REPORT, call.turn);
}

const carom_force_term carom_term_of_bodies = {.keeps_momentum = true, .hooks = {[AFTER_FORCES] = gather_loads}};
