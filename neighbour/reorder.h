/* neighbour/reorder.h: the passes that set the reference positions and sort the particles by cell, for one particle
 * each. */
#pragma once

#include "neighbour/verlet_list.h"

CAROM_INLINE carom_pos_type ref_pos_ahead(const carom_rebuild *r, carom_tick tick, carom_pos_type pos, vec3 velocity) {
    /* The best reference position is where the particle will be midway through the list's life, which the last list
     * foretells. */
    real lead = tick.built_at < 0 ? 0 : (real)0.55 * (real)(tick.step - tick.built_at);
    vec3 ahead = vec3_scale(velocity, (lead < r->max_lead ? lead : r->max_lead) * r->step_length);
    real ahead2 = vec3_dot(ahead, ahead), most2 = (real)0.98 * r->level[0].rows.half_skin2;
    if (ahead2 > most2) ahead = vec3_scale(ahead, real_sqrt(most2 / ahead2));
    /* Rounding toward zero cannot carry the reference position out of range, but for the shear of a tilted box. */
    vec3 shift = matrix_apply(rebuild_metric(r).to_coord, ahead, true);
    pos.x += (coord)(coord_delta)shift.x;
    pos.y += (coord)(coord_delta)shift.y;
    pos.z += (coord)(coord_delta)shift.z;
    return pos;
}

CAROM_INLINE int level_of_particle(const carom_rebuild *r, const carom_particles *p, int i) {
    if (r->levels == 1) return 0;
    return r->grading.by_diameter ? level_by_diameter(&r->grading, r->levels, p->diameter[i])
                                  : r->grading.of_type[p->pos[i].tag];
}

CAROM_INLINE void reorder_count(const carom_rebuild *r, carom_tick tick, int i) {
    carom_particles p = particles_at(r->particles, tick.step);
    if (r->is_sheared && i == 0) r->clock->built_strain = r->clock->strain;
    if (r->level[0].grid.table_size == 0) {
        sort_count(r->sort, i, (int)(p.id[i] % (uint32_t)r->cells));
        return;
    }
    carom_pos_type ref_pos =
        r->keeps_ref_positions ? p.ref_pos[i] : ref_pos_ahead(r, tick, p.pos[i], vel4_xyz(p.vel[i]));
    const carom_level *own = &r->level[level_of_particle(r, &p, i)];
    cell_list_place place = cell_list_locate(&own->grid, ref_pos);
    uint32_t row = cell_list_row(&own->grid, place, 0, 0);
    ref_pos.tag = row;
    p.ref_pos[i] = ref_pos;
    sort_count(r->sort, i,
               own->first_cell + cell_list_row_start(&own->grid, row) +
                   cell_list_cell_along(&own->grid, place.key_x, 0));
}

CAROM_INLINE void reorder_enter(const carom_rebuild *r, int i) { sort_enter(r->sort, i, r->particles.id[i]); }

CAROM_INLINE void reorder_move(const carom_rebuild *r, carom_tick tick, int i) {
    carom_particles p = particles_at(r->particles, tick.step);
    const int destination = sort_destination(r->sort, i, p.id[i]);
    particles_copy(&r->sorted, destination, &p, i);
    if (r->destinations) r->destinations[i] = destination;
}

/* Copying back keeps every pointer fixed, as a CUDA graph needs, and frees the memory that the rows share. */
CAROM_INLINE void reorder_return(const carom_rebuild *r, carom_tick tick, int i) {
    carom_particles p = particles_at(r->particles, tick.step);
    particles_copy(&p, i, &r->sorted, i);
    if (r->places) r->places[r->sorted.id[i]] = r->first_place + i;
}
