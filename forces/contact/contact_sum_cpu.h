/* forces/contact/contact_sum_cpu.h: the contacts of a chunk of grains. A grain has too few to fill a vector, so those
 * of the whole chunk are first packed together. Pass `measures` and `form` as constants. */
#pragma once

#include "core/device/simd.h"
#include "forces/contact/contacts.h"

#include <string.h>

/* Rows lie too far apart for the processor to foresee which it will need, so they and their springs are called ahead.
 */
enum { CONTACT_BATCH = 512, ROWS_AHEAD = 8, SPRINGS_AHEAD = 2 * LANES };

typedef struct {
    const carom_contacts *contacts;
    const carom_rows *rows;
    const carom_force_args *now;
    int first;              /* particle of the chunk, from whose row `at` counts */
    carom_force_sum *loads; /* from that one on */
    bool remembers;
    int count, i[CONTACT_BATCH + 2 * LANES], j[CONTACT_BATCH + 2 * LANES], at[CONTACT_BATCH + 2 * LANES];
} contact_batch;

typedef struct {
    pos_lanes pos;
    vector_lanes velocity, spin;
    real radius[LANES], inverse_mass[LANES];
} grain_lanes;

CAROM_INLINE void gather_radii(real *radii, const carom_grain_scales *s, const carom_particles *p, const int *at) {
    if (p->diameter)
        lanes_gather_scaled(radii, p->diameter, at, s->radius_per_diameter);
    else
        for (int lane = 0; lane < LANES; lane++) radii[lane] = (real)(p->common_diameter * s->radius_per_diameter);
}

CAROM_INLINE void gather_grains(grain_lanes *g, const carom_grain_scales *s, const carom_particles *p, const int *at) {
    lanes_gather(&g->pos, p->pos, at);
    gather_vectors(&g->velocity, p->vel, at);
    gather_vectors(&g->spin, p->spin, at);
    gather_radii(g->radius, s, p, at);
    real mass[LANES];
    if (s->masses_by_id)
        for (int lane = 0; lane < LANES; lane++) mass[lane] = grain_mass(s, p, at[lane]);
    else if (p->mass)
        lanes_gather_scaled(mass, p->mass, at, s->inverse_mass_unit);
    else
        for (int lane = 0; lane < LANES; lane++) mass[lane] = (real)(p->common_mass * s->inverse_mass_unit);
#pragma GCC unroll 1
    for (int lane = 0; lane < LANES; lane++) g->inverse_mass[lane] = 1 / mass[lane];
    for (int lane = 0; lane < LANES && s->fixed.has_any; lane++)
        if (type_set_has(&s->fixed, (int)g->pos.tag[lane])) g->inverse_mass[lane] = 0;
}

CAROM_INLINE contact_grain lanes_grain(const grain_lanes *g, int lane, real per_velocity, real per_spin) {
    return (contact_grain){.velocity = lanes_vector(&g->velocity, lane, per_velocity),
                           .spin = lanes_vector(&g->spin, lane, per_spin),
                           .radius = g->radius[lane],
                           .inverse_mass = g->inverse_mass[lane]};
}

typedef struct {
    real normal[LANES], tangential[LANES], damping[LANES], friction[LANES], rolling_friction[LANES], is_hertz[LANES];
} term_lanes;

CAROM_INLINE void put_term(term_lanes *t, int lane, carom_contact_term term) {
    t->normal[lane] = term.normal;
    t->tangential[lane] = term.tangential;
    t->damping[lane] = term.damping;
    t->friction[lane] = term.friction;
    t->rolling_friction[lane] = term.rolling_friction;
    t->is_hertz[lane] = term.is_hertz;
}

typedef struct {
    real pull_off[LANES], neck[LANES], tension[LANES], per_root_volume[LANES], rupture[LANES], twisting_friction[LANES];
} extra_lanes;

CAROM_INLINE void put_extra(extra_lanes *x, int lane, carom_contact_extra extra) {
    x->pull_off[lane] = extra.cohesion.pull_off;
    x->neck[lane] = extra.cohesion.neck;
    x->tension[lane] = extra.cohesion.tension;
    x->per_root_volume[lane] = extra.cohesion.per_root_volume;
    x->rupture[lane] = extra.cohesion.rupture;
    x->twisting_friction[lane] = extra.twisting_friction;
}

CAROM_INLINE carom_contact_extra lanes_extra(const extra_lanes *x, int lane) {
    return (carom_contact_extra){.cohesion = {.pull_off = x->pull_off[lane],
                                              .neck = x->neck[lane],
                                              .tension = x->tension[lane],
                                              .per_root_volume = x->per_root_volume[lane],
                                              .rupture = x->rupture[lane]},
                                 .twisting_friction = x->twisting_friction[lane]};
}

typedef struct {
    vector_lanes d, force, torque, shear, roll;
    real energy[LANES], holds[LANES];
} result_lanes;

/* `r` comes with the springs as they were. */
CAROM_INLINE void respond_in_lanes(const contact_batch *b, int k, result_lanes *r, carom_contact_form form) {
    const carom_contacts *contacts = b->contacts;
    const carom_grain_scales *s = &contacts->scales;
    const carom_matrix to_length = b->now->to_length;
    const real per_velocity = s->per_velocity, per_spin = s->per_spin, per_length = s->per_length, length = s->length;
    const coord step = (coord)b->now->step;
    grain_lanes me, other;
    const real shear = b->now->flow_gradient * per_velocity;
    term_lanes t;
    extra_lanes x;
    real recall[LANES];
#pragma GCC unroll 1
    for (int lane = 0; lane < LANES; lane++) recall[lane] = r->shear.mark[lane] == step ? per_length : 0;
    gather_grains(&me, s, &b->now->particles, b->i + k);
    gather_grains(&other, s, &b->now->particles, b->j + k);
    if (contacts->types == 1)
        for (int lane = 0; lane < LANES; lane++) put_term(&t, lane, contacts->terms[0]);
    else
        for (int lane = 0; lane < LANES; lane++)
            put_term(&t, lane, contacts->terms[me.pos.tag[lane] * (coord)contacts->types + other.pos.tag[lane]]);
    for (int lane = 0; lane < LANES && form == CONTACT_FULL; lane++)
        put_extra(&x, lane, contacts->extras[me.pos.tag[lane] * (coord)contacts->types + other.pos.tag[lane]]);
#pragma GCC ivdep
#pragma GCC unroll 1
    for (int lane = 0; lane < LANES; lane++) {
        const vec3 d = pos_separation(to_length, lanes_pos(&me.pos, lane), lanes_pos(&other.pos, lane), true);
        const contact_state state = contact_between(lanes_grain(&me, lane, per_velocity, per_spin),
                                                    lanes_grain(&other, lane, per_velocity, per_spin), d, shear);
        const carom_contact_term term = {.normal = t.normal[lane],
                                         .tangential = t.tangential[lane],
                                         .damping = t.damping[lane],
                                         .friction = t.friction[lane],
                                         .rolling_friction = t.rolling_friction[lane],
                                         .is_hertz = t.is_hertz[lane]};
        const contact_memory memory = {.shear = lanes_vector(&r->shear, lane, recall[lane]),
                                       .roll = lanes_vector(&r->roll, lane, recall[lane]),
                                       .held = recall[lane] * length};
        const contact_result c = contact_respond(
            term, form == CONTACT_FULL ? lanes_extra(&x, lane) : contact_extra_none(), &state, memory, form);
        if (form == CONTACT_FULL) r->holds[lane] = c.holds;
        lanes_put(&r->d, lane, d);
        lanes_put(&r->force, lane, c.force);
        lanes_put(&r->torque, lane, c.torque);
        lanes_put(&r->shear, lane, vec3_scale(c.shear, length));
        lanes_put(&r->roll, lane, vec3_scale(c.roll, length));
        r->energy[lane] = c.energy;
    }
}

CAROM_INLINE void drain_contacts(contact_batch *b, bool measures, carom_contact_form form) {
    carom_spring *springs = b->rows->springs ? rows_springs(b->rows, rows_index_cpu(b->rows, b->first, 0)) : NULL;
    const int count = b->count;
    for (int k = count; k < count + LANES; k++) {
        b->i[k] = b->j[k] = b->first;
        b->at[k] = 0;
    }
    for (int k = 0; k < count; k += LANES) {
        for (int n = k + SPRINGS_AHEAD; springs && n < k + SPRINGS_AHEAD + LANES && n < count; n++)
            __builtin_prefetch(springs + b->at[n], 1);
        result_lanes r;
        if (springs) gather_vectors(&r.shear, springs, b->at + k);
        if (form != CONTACT_SLIDES) gather_vectors(&r.roll, springs + 1, b->at + k);
        if (!springs) r.shear = (vector_lanes){0};
        if (form == CONTACT_SLIDES) r.roll = (vector_lanes){0};
        respond_in_lanes(b, k, &r, form);
        for (int lane = 0; lane < LANES && k + lane < count; lane++) {
            const contact_result c = {.force = lanes_vector(&r.force, lane, 1),
                                      .torque = lanes_vector(&r.torque, lane, 1),
                                      .energy = r.energy[lane]};
            force_sum_add_contact(&b->loads[b->i[k + lane] - b->first], lanes_vector(&r.d, lane, 1), &c, measures);
            if (!b->remembers || !springs || (form == CONTACT_FULL && r.holds[lane] == 0)) continue;
            springs[b->at[k + lane]] = spring_of(lanes_vector(&r.shear, lane, 1), (coord)(b->now->step + 1));
            if (form != CONTACT_SLIDES) springs[b->at[k + lane] + 1] = spring_of(lanes_vector(&r.roll, lane, 1), 0);
        }
    }
    b->count = 0;
}

CAROM_INLINE void pack_touching(contact_batch *b, int i, int k, real radius, carom_contact_form form) {
    const carom_particles *p = &b->now->particles;
    const carom_rows *rows = b->rows;
    const carom_matrix to_length = b->now->to_length;
    const carom_pos_type me = p->pos[i];
    const int *entries = rows_of_cpu(rows, i) + k, first_at = (i - b->first) * rows->capacity + k;
    const int mask = rows->index_mask, each = rows->springs_each, count = b->count;
    int word[LANES], at[LANES], keep[LANES];
    real radii[LANES];
    pos_lanes others;
    for (int lane = 0; lane < LANES; lane++) word[lane] = entries[lane] & mask;
    lanes_gather(&others, p->pos, word);
    gather_radii(radii, &b->contacts->scales, p, word);
#pragma GCC unroll 1
    for (int lane = 0; lane < LANES; lane++) {
        const vec3 d = pos_separation(to_length, me, lanes_pos(&others, lane), true);
        keep[lane] = -(grains_are_near(&b->contacts->scales, radius + radii[lane], d, form) & (word[lane] != i));
        at[lane] = (first_at + lane) * each;
    }
    for (int lane = 0; lane < LANES; lane++) b->i[count + lane] = i;
    lanes_pack(b->at + count, at, keep);
    b->count = count + lanes_pack(b->j + count, word, keep);
}

/* Adds to the loads of the grains from `begin` up to `end`. It moves the springs on if it `remembers`. */
CAROM_INLINE void contact_sum_cpu(const carom_contacts *contacts, const carom_rows *rows, const carom_force_args *now,
                                  int begin, int end, carom_force_sum *loads, bool remembers, bool measures,
                                  carom_contact_form form) {
    contact_batch b;
    b.contacts = contacts;
    b.rows = rows;
    b.now = now;
    b.first = begin;
    b.loads = loads;
    b.remembers = remembers;
    b.count = 0;
    for (int i = begin, k = 0; i < end;) {
        while (i < end && b.count < CONTACT_BATCH) {
            if (k == 0 && i + ROWS_AHEAD < end) __builtin_prefetch(rows_of_cpu(rows, i + ROWS_AHEAD));
            if (k < rows->lengths[i])
                pack_touching(&b, i, k, grain_radius(&contacts->scales, &now->particles, i), form);
            k += LANES;
            if (k >= rows->lengths[i]) {
                i++;
                k = 0;
            }
        }
        drain_contacts(&b, measures, form);
    }
}
