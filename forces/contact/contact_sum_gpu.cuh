/* forces/contact/contact_sum_gpu.cuh: the sum of the contacts over one grain's row. */
#pragma once

#include "forces/contact/contacts.h"
#include "forces/team.cuh"

/* The whole warp must call it. It moves the springs on if it `remembers`. */
template <bool MEASURES, carom_contact_form FORM>
CAROM_INLINE carom_force_sum contact_sum_gpu(const carom_contacts *contacts, const carom_rows *rows,
                                             const carom_force_args *now, team t, bool remembers) {
    const carom_particles *p = &now->particles;
    const carom_grain_scales *scales = &contacts->scales;
    const carom_pos_type me = pos_load(p->pos + t.i);
    const contact_grain grain = grain_load(scales, p, t.i, me.tag);
    const auto touches = [&](int entry) {
        const int j = entry & rows->index_mask;
        const vec3 d = force_args_separation(now, me, pos_load(p->pos + j));
        return grains_are_near(scales, grain.radius + grain_radius(scales, p, j), d, FORM) & (j != t.i);
    };
    carom_force_sum sum = {};
    team_visit_chosen(rows, t, touches, [&](size_t index) {
        const listed_contact c = contact_at_index(contacts, rows, now, me, grain, index, FORM);
        force_sum_add_contact(&sum, c.d, &c.result, MEASURES);
        if (!remembers || !rows->springs || c.result.holds == 0) return;
        carom_spring *springs = rows_springs(rows, index);
        springs[0] = spring_of(vec3_scale(c.result.shear, scales->length), (coord)(now->step + 1));
        if (FORM != CONTACT_SLIDES) springs[1] = spring_of(vec3_scale(c.result.roll, scales->length), 0);
    });
    team_total<MEASURES ? ALL_MEASURES : FORCE_ALONE, true>(&sum, t);
    return sum;
}
