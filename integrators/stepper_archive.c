/* Saving a stepper, and making one that goes on with the same bits. */
#include "integrators/stepper.h"

#include <stdlib.h>

static void archive_makeup(carom_archive *a, carom_stepper *s, carom_particles *p, int64_t *step) {
    ARCHIVE(a, "stepper.step", *step), ARCHIVE(a, "stepper.count", p->count);
    ARCHIVE(a, "stepper.common_mass", p->common_mass), ARCHIVE(a, "stepper.common_diameter", p->common_diameter);
    ARCHIVE_SOME(a, "stepper.population", s->population, COUNT_OF(s->population));
    ARCHIVE(a, "stepper.total_mass", s->mass), ARCHIVE(a, "stepper.largest_diameter", s->largest_diameter);
}

/* The list follows from the skin and the anchors. */
static void archive_arrays(carom_archive *a, const carom_stepper *s, double *skin) {
    const carom_particles p = particles_at(s->verlet.particles, stepper_step(s));
#define ITEM(name, type, needed) \
    if (p.name)                  \
        carom_archive_on_device(a, "stepper." #name, ITEM_UINT32, s->device, p.name, (size_t)p.count * sizeof(type));
    CAROM_PARTICLE_ARRAYS(ITEM)
#undef ITEM
    carom_archive_array(a, "stepper.thermostat", ITEM_UINT32, &s->scaling);
    ARCHIVE(a, "stepper.skin", *skin);
}

static void archive_clock(carom_archive *a, carom_stepper *s) {
    carom_clock *clock = s->clock;
    ARCHIVE(a, "stepper.built_at", clock->tick[0].built_at), ARCHIVE(a, "stepper.rebuilds", clock->tick[0].rebuilds);
    ARCHIVE_SOME(a, "stepper.stale_at", clock->stale_at, 2), ARCHIVE(a, "stepper.longest_row", clock->longest_row);
    ARCHIVE(a, "stepper.closed_at", s->verlet.closed_at), ARCHIVE(a, "stepper.configured_at", s->configured_at);
    ARCHIVE(a, "stepper.reviewed_at", s->reviewed.step), ARCHIVE(a, "stepper.reviewed_rebuilds", s->reviewed.rebuilds);
}

void carom_stepper_save(carom_stepper *s, carom_archive *a) {
    archive_makeup(a, s, &s->verlet.particles, &s->clock->tick[0].step);
    archive_arrays(a, s, &s->list.def.skin);
    archive_clock(a, s);
}

static carom_status restore(carom_stepper *s, const carom_stepper_def *def, carom_archive *a, carom_error *err) {
    carom_particles *p = &s->verlet.particles;
    int64_t step = 0;
    double skin = 0;
    p->reflects = s->tallies->walls > 0;
    archive_makeup(a, s, p, &step);
    TRY(carom_archive_status(a, err));
    TRY(carom_array_create(s->device, CAROM_DEVICE, carom_particles_lay_out(p, NULL), &s->particles, err));
    carom_particles_lay_out(p, s->particles.data);
    TRY(carom_stepper_allocate(s, step, err));
    TRY(carom_stepper_adopt(s, def, err));
    archive_arrays(a, s, &skin);
    TRY(carom_archive_status(a, err));
    TRY(carom_stepper_list_anchors(s, def, skin, err));
    archive_clock(a, s);
    carom_array_copy(&s->device_clock, &s->host_clock);
    return carom_device_wait(s->device, err);
}

carom_stepper *carom_stepper_load(carom_device *dev, const carom_box *box, const carom_stepper_def *def,
                                  carom_tallies *tallies, carom_archive *a) {
    carom_stepper *s = calloc(1, sizeof *s);
    carom_error err;
    if (s) s->device = dev, s->box = *box, s->tallies = tallies;
    carom_archive_mind(a, s ? restore(s, def, a, &err) : carom_out_of_memory(&err), &err);
    return s;
}
