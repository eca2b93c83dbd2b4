/* engine/particle_view.h: particles where they lie, whichever engine or file holds them. */
#pragma once

#include "core/particles/decomposition.h"
#include "core/particles/loads.h"
#include "core/particles/particles.h"
#include "core/periodic.h"

typedef struct {
    dvec position, velocity;
    dvec last_turn; /* from the position back to where the particle last collided; 0 if that is not known */
    double last_turn_age;
    double diameter, mass;
    uint32_t id;
    int type;
    bool is_absorbed;
} carom_particle_sample;

/* Beside their places. Velocities that are not asked for may be out by half a kick, which spares an observation. */
typedef enum { NEEDS_PLACES_ALONE, NEEDS_UNWRAPPED, NEEDS_VELOCITIES, NEEDS_LOADS } carom_view_need;

typedef enum { VIEW_OF_PACKED, VIEW_OF_SAMPLES, VIEW_OF_FRAME } carom_particle_storage;

typedef struct {
    int count; /* with those that have been absorbed */
    carom_periodic_box pbc;
    dvec origin;
    dvec insets;                  /* of displaced faces: see carom_face_insets */
    dvec low_insets;              /* the part of those that is at the low faces */
    const carom_domain_cut *cuts; /* among ranks, on the host */
    double stray;                 /* and how far a particle may be from its rank's subdomain */
    /* Under shear, a velocity is counted from the flow: this rate times the height above the box's origin, along x. */
    double shear_rate;
    bool has_rigid_molecules; /* all of them, whatever their particles' `rigid` */
    int64_t flips; /* how often the box's first edge has been taken from its second, to keep the tilt small */
    const carom_particle_load *loads; /* for NEEDS_LOADS, with the velocities; NULL if the engine has no forces */
    /* Of the rest, only the members for the storage are set. */
    carom_particle_storage storage;
    carom_particles packed;
    coord absorbed_tag;
    const carom_particle_sample *samples;
    const dvec *unwrapped;
    carom_frame frame;
} carom_particle_view;

CAROM_INLINE carom_particle_sample sample_packed(const carom_particle_view *view, int i) {
    const carom_pos_type pos = pos_load(view->packed.pos + i);
    const carom_vel4 vel = view->packed.vel[i];
    const carom_particle_sample seen = {.position =
                                            dvec_add_scaled(view->origin, pos_point(&view->pbc, pos, vel.fine), 1),
                                        .velocity = dvec_of_vec3(vel4_xyz(vel)),
                                        .last_turn = {0, 0, 0},
                                        .last_turn_age = 0,
                                        .diameter = particle_diameter(&view->packed, i),
                                        .mass = particle_mass(&view->packed, i),
                                        .id = view->packed.id[i],
                                        .type = (int)pos.tag,
                                        .is_absorbed = pos.tag == view->absorbed_tag};
    return seen;
}

CAROM_INLINE carom_particle_sample particle_view_sample(const carom_particle_view *view, size_t i) {
    if (view->storage == VIEW_OF_PACKED) return sample_packed(view, (int)i);
    if (view->storage == VIEW_OF_SAMPLES) return view->samples[i];
    const carom_particle_sample seen = {.position = dvec_from(view->frame.position + 3 * i),
                                        .velocity = dvec_from(view->frame.velocity + 3 * i),
                                        .last_turn = {0, 0, 0},
                                        .last_turn_age = 0,
                                        .diameter = view->frame.diameter[i],
                                        .mass = view->frame.mass[i],
                                        .id = (uint32_t)i,
                                        .type = view->frame.type[i],
                                        .is_absorbed = false};
    return seen;
}

CAROM_INLINE double particle_view_flow(const carom_particle_view *view, dvec position) {
    return view->shear_rate * (position.y - view->origin.y);
}

/* With the whole velocity, as users see it. */
CAROM_INLINE carom_particle_sample particle_view_sample_with_flow(const carom_particle_view *view, size_t i) {
    carom_particle_sample seen = particle_view_sample(view, i);
    seen.velocity.x += particle_view_flow(view, seen.position);
    return seen;
}

/* From the box's origin, with the faces that it has crossed undone. Not for a frame. */
CAROM_INLINE dvec particle_view_unwrapped(const carom_particle_view *view, size_t i) {
    if (view->storage == VIEW_OF_SAMPLES) return view->unwrapped[i];
    const dvec at = pos_point(&view->pbc, view->packed.pos[i], view->packed.vel[i].fine);
    return periodic_unwrapped(&view->pbc, at, view->packed.image[i].along);
}
