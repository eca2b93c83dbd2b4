/* forces/contact/contacts.h: which contacts act between which types, and the table that kernels read. */
#pragma once

#include "core/particles/types.h"
#include "forces/contact/contact_law.h"
#include "forces/force_sum.h"
#include "forces/pair_index.h"
#include "neighbour/rows.h"

enum { CAROM_NO_WALL = -1, CAROM_EVERY_WALL = -2 };

/* All 0 without cohesion. */
typedef struct {
    double surface_energy;                         /* JKR: of one surface */
    double surface_tension, volume, contact_angle; /* of a liquid bridge; the last in radians */
} carom_cohesion_def;

typedef struct {
    bool is_hertz;
    double young, poisson, stiffness, restitution, friction, rolling_friction, twisting_friction;
    carom_cohesion_def cohesion;
    bool is_of_grains; /* it covers the pairs of `between` */
    int between[2];
    int wall; /* it covers this one, or every one, with the type between[0] */
} carom_contact_def;

/* The last entry to cover two bodies holds. */
typedef struct {
    const carom_contact_def *entries;
    int count;
    const carom_pair_index *index; /* of the entries between grains; NULL without entries */
} carom_contact_set;

/* From the scene's units to those of forces/contact/contact_law.h. */
typedef struct {
    real per_velocity, per_spin; /* 0 where only conservative forces act */
    real per_length, length;
    double radius_per_diameter, inverse_mass_unit;
    carom_type_set fixed;
    carom_contact_form form;
    real gap;                   /* the widest that cohesion can bridge */
    const double *masses_by_id; /* where there are rigid bodies, whose members strike with the mass of the whole */
} carom_grain_scales;

typedef struct {
    const carom_contact_term *terms;   /* [type][type]; NULL if no grains touch each other */
    const carom_contact_extra *extras; /* the same, for the full form */
    int types;
    carom_grain_scales scales;
} carom_contacts;

static inline bool contacts_act(const carom_contacts *c) { return c->terms; }

CAROM_BEGIN_C

const carom_contact_def *carom_contact_between(carom_contact_set set, int a, int b);
const carom_contact_def *carom_contact_at_wall(carom_contact_set set, int type, int wall);
/* The springs that each contact must keep: none, that for sliding, or that for rolling too. */
int carom_contact_springs(carom_contact_set set);
carom_contact_form carom_contact_form_of(carom_contact_set set);
/* The widest that cohesion can bridge, between grains of up to this diameter, or at a wall. */
double carom_contact_gap(carom_contact_set set, double diameter);
carom_contact_extra carom_contact_extra_of(const carom_contact_def *def, carom_units units);
/* With a restitution that may be a wall's own. */
carom_contact_term carom_contact_term_of(const carom_contact_def *def, double restitution, carom_units units);
/* `dt` is 0 where only conservative forces act. */
carom_grain_scales carom_grain_scales_of(carom_units units, double dt, carom_type_set fixed);

/* Of an elastic, head-on impact with this reduced mass and radius. */
double carom_contact_time(const carom_contact_def *def, double mass, double radius, double speed);
/* How far, at worst, the restitution is from the one that was asked for with so many steps in that time. */
double carom_contact_restitution_error(const carom_contact_def *def, double restitution, double steps);

CAROM_END_C

CAROM_INLINE real grain_radius(const carom_grain_scales *s, const carom_particles *p, int i) {
    return (real)(particle_diameter(p, i) * s->radius_per_diameter);
}

CAROM_INLINE real grain_mass(const carom_grain_scales *s, const carom_particles *p, int i) {
    return (real)((s->masses_by_id ? s->masses_by_id[p->id[i]] : particle_mass(p, i)) * s->inverse_mass_unit);
}

CAROM_INLINE real grain_inverse_mass(const carom_grain_scales *s, const carom_particles *p, int i, coord type) {
    return type_set_has(&s->fixed, (int)type) ? 0 : real_inverse(grain_mass(s, p, i));
}

CAROM_INLINE contact_grain grain_load(const carom_grain_scales *s, const carom_particles *p, int i, coord type) {
    const contact_grain grain = {.velocity = vec3_scale(vel4_xyz(p->vel[i]), s->per_velocity),
                                 .spin = vec3_scale(vel4_xyz(p->spin[i]), s->per_spin),
                                 .radius = grain_radius(s, p, i),
                                 .inverse_mass = grain_inverse_mass(s, p, i, type)};
    return grain;
}

/* In the kernels' units; nothing unless it `holds`. */
CAROM_INLINE vec3 spring_recall(const carom_grain_scales *s, carom_spring spring, bool holds) {
    return holds ? vec3_scale(vec3_of(spring.x, spring.y, spring.z), s->per_length) : vec3_of(0, 0, 0);
}

CAROM_INLINE carom_contact_extra contact_extra_none(void) {
    const carom_contact_extra none = {.cohesion = {0, 0, 0, 0, 0}, .twisting_friction = 0};
    return none;
}

typedef struct {
    vec3 d; /* from the other grain */
    contact_state state;
    contact_result result;
} listed_contact;

/* Of a grain with the partner at an index of the rows. */
CAROM_INLINE listed_contact contact_at_index(const carom_contacts *contacts, const carom_rows *rows,
                                             const carom_force_args *now, carom_pos_type me, contact_grain grain,
                                             size_t index, carom_contact_form form) {
    const carom_grain_scales *scales = &contacts->scales;
    carom_spring shear = {0, 0, 0, 0}, roll = shear;
    if (rows->springs) shear = rows_springs(rows, index)[0];
    if (form != CONTACT_SLIDES && rows->springs) roll = rows_springs(rows, index)[1];
    const int j = rows->entries[index] & rows->index_mask;
    const carom_pos_type other = pos_load(now->particles.pos + j);
    const coord pair = me.tag * (coord)contacts->types + other.tag;
    const bool held = shear.mark == (coord)now->step;
    const contact_memory memory = {
        .shear = spring_recall(scales, shear, held), .roll = spring_recall(scales, roll, held), .held = (real)held};
    listed_contact c;
    c.d = force_args_separation(now, me, other);
    c.state = contact_between(grain, grain_load(scales, &now->particles, j, other.tag), c.d,
                              now->flow_gradient * scales->per_velocity);
    c.result =
        contact_respond(contacts->terms[pair], form == CONTACT_FULL ? contacts->extras[pair] : contact_extra_none(),
                        &c.state, memory, form);
    return c;
}

/* Whether two grains touch, or are as near as cohesion may reach. */
CAROM_INLINE bool grains_are_near(const carom_grain_scales *s, real radii, vec3 d, carom_contact_form form) {
    const real reach = form == CONTACT_FULL ? radii + s->gap : radii;
    return vec3_dot(d, d) < reach * reach;
}

CAROM_INLINE void force_sum_add_contact(carom_force_sum *net, vec3 d, const contact_result *contact, bool measures) {
    net->force = vec3_add_scaled(net->force, contact->force, 1);
    net->torque = vec3_add_scaled(net->torque, contact->torque, 1);
    if (!measures) return;
    net->energy += contact->energy;
    force_sum_add_virial(net, d, contact->force);
}
