/* forces/contact/contact_sum_gpu.cuh: the sum of the contacts over one grain's row. */
#pragma once

#include "forces/contact/contacts.h"
#include "forces/team.cuh"

/* The whole warp must call it. It moves the springs on if it `remembers`. */
template <bool MEASURES, bool ROLLS>
CAROM_INLINE carom_force_sum contact_sum_gpu(const carom_contacts *contacts, const carom_rows *rows,
                                             const carom_force_args *now, team t, bool remembers) {
    const carom_particles *p = &now->particles;
    const carom_grain_scales *scales = &contacts->scales;
    const carom_pos_type me = pos_load(p->pos + t.i);
    const contact_grain grain = grain_load(scales, p, t.i, me.tag);
    const auto touches = [&](int entry) {
        const int j = entry & rows->index_mask;
        const vec3 d = force_args_separation(now, me, pos_load(p->pos + j));
        const real reach = grain.radius + grain_radius(scales, p, j);
        return (vec3_dot(d, d) < reach * reach) & (j != t.i);
    };
    carom_force_sum sum = {};
    team_visit_chosen(rows, t, touches, [&](size_t index) {
        carom_spring *springs = rows->springs ? rows_springs(rows, index) : NULL, shear = {}, roll = {};
        if (springs) shear = springs[0];
        if (ROLLS && springs) roll = springs[1];
        const int j = __ldg(rows->entries + index) & rows->index_mask;
        const carom_pos_type other = pos_load(p->pos + j);
        const carom_contact_term term = contacts->terms[me.tag * (coord)contacts->types + other.tag];
        const vec3 d = force_args_separation(now, me, other);
        const contact_state state = contact_between(grain, grain_load(scales, p, j, other.tag), d);
        const bool holds = shear.mark == (coord)now->step;
        const contact_result contact = contact_respond(term, &state, spring_recall(scales, shear, holds),
                                                       spring_recall(scales, roll, holds), ROLLS);
        force_sum_add_contact(&sum, d, &contact, MEASURES);
        if (remembers && springs)
            springs[0] = spring_of(vec3_scale(contact.shear, scales->length), (coord)(now->step + 1));
        if (remembers && ROLLS && springs) springs[1] = spring_of(vec3_scale(contact.roll, scales->length), 0);
    });
    team_total<MEASURES ? ALL_MEASURES : FORCE_ALONE, true>(&sum, t);
    return sum;
}
