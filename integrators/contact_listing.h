/* integrators/contact_listing.h: the contacts between grains, each as the one with the lower id has it. */
#pragma once

#include "integrators/methods/step.h"

typedef struct {
    int *count;
    carom_contact_load *found; /* in any order; NULL to count them alone */
    carom_units units;
    int64_t step;
} carom_contact_listing;

CAROM_BEGIN_C
void carom_contact_listing_run_gpu(carom_device *dev, const carom_md_step *c, const carom_contact_listing *listing);
CAROM_END_C

CAROM_INLINE void list_contacts_of(const carom_md_step *c, const carom_contact_listing *listing, int i) {
    const carom_contacts *contacts = &c->forces.contacts;
    const carom_grain_scales *scales = &contacts->scales;
    const carom_force_args now = step_force_args(c, FORM_GENERAL, listing->step);
    const carom_particles *p = &now.particles;
    const carom_rows *rows = c->rows;
    while (i >= rows->first + rows->count) rows++;
    const carom_pos_type me = pos_load(p->pos + i);
    const contact_grain grain = grain_load(scales, p, i, me.tag);
    const carom_periodic_box *pbc = &c->confinement.walls.pbc;
    for (int k = 0; k < rows->lengths[i]; k++) {
        const size_t index = rows_index(rows, i, k);
        const int j = rows->entries[index] & rows->index_mask;
        const carom_pos_type other = pos_load(p->pos + j);
        if (p->id[j] <= p->id[i] || contacts->terms[me.tag * (coord)contacts->types + other.tag].normal == 0 ||
            !grains_are_near(scales, grain.radius + grain_radius(scales, p, j), force_args_separation(&now, me, other),
                             scales->form))
            continue;
        const listed_contact contact = contact_at_index(contacts, rows, &now, me, grain, index, scales->form);
        if (contact.result.holds == 0) continue;
        const int place = atomic_increment(listing->count);
        if (!listing->found) continue;
        const double length = listing->units.length;
        const carom_contact_load load = {
            .id = p->id[i],
            .other = p->id[j],
            .position = force_args_strained(&now, pos_point(pbc, me, p->vel[i].fine)),
            .branch = dvec_scale(dvec_of_vec3(contact.d), -length),
            .force = dvec_scale(dvec_of_vec3(contact.result.force), listing->units.energy / length),
            .overlap = (double)(contact.state.overlap - contact.state.gap) * length};
        listing->found[place] = load;
    }
}
