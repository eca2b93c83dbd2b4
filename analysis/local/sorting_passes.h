/* analysis/local/sorting_passes.h: from an engine's view to particles by id, and from those to sites by cell. */
#pragma once

#include "analysis/local/job.h"

#include <string.h>

CAROM_INLINE void local_gather(const carom_local_job *job, int i) {
    const carom_particle_view *view = &job->view;
    const carom_particle_sample seen = particle_view_sample(view, (size_t)i);
    const dvec f = dmatrix_apply(view->pbc.to_edges, dvec_sub(seen.position, view->origin)), wraps = view->pbc.wraps;
    const carom_local_particle particle = {
        .pos = {coord_of_fraction(f.x, wraps.x), coord_of_fraction(f.y, wraps.y), coord_of_fraction(f.z, wraps.z),
                (coord)seen.type},
        .diameter = seen.diameter,
        .mass = seen.mass,
        .molecule = view->storage == VIEW_OF_PACKED && view->packed.molecule ? view->packed.molecule[i] : 0,
        .is_present = !seen.is_absorbed,
        .is_rigid = view->storage == VIEW_OF_PACKED &&
                    (view->has_rigid_molecules || (view->packed.rigid && view->packed.rigid[i]))};
    job->particles[seen.id] = particle;
    if (view->loads) job->loads[seen.id] = view->loads[i];
}

CAROM_INLINE bool local_is_chosen(const carom_local_job *job, int id) {
    return job->particles[id].is_present && type_is_among(job->type, (int)job->particles[id].pos.tag);
}

/* Finds the largest diameter, as a float. Positive ones are in the order of their bits. */
CAROM_INLINE void local_survey(const carom_local_job *job, int id) {
    const float diameter = (float)(job->particles[id].diameter / job->unit);
    int bits;
    memcpy(&bits, &diameter, sizeof bits);
    if (local_is_chosen(job, id)) atomic_raise(job->largest, bits);
}

CAROM_INLINE void local_count(const carom_local_job *job, int id) {
    if (!local_is_chosen(job, id)) return;
    const cell_list_place place = cell_list_locate(&job->grid, job->particles[id].pos);
    const int row_start = cell_list_row_start(&job->grid, cell_list_row(&job->grid, place, 0, 0));
    sort_count(job->sort, id, row_start + cell_list_cell_along(&job->grid, place.key_x, 0));
}

CAROM_INLINE void local_enter(const carom_local_job *job, int id) {
    if (local_is_chosen(job, id)) sort_enter(job->sort, id, (uint32_t)id);
}

CAROM_INLINE void local_scatter(const carom_local_job *job, int id) {
    if (!local_is_chosen(job, id)) return;
    const int site = sort_destination(job->sort, id, (uint32_t)id);
    carom_pos_type pos = job->particles[id].pos;
    pos.tag = cell_list_row(&job->grid, cell_list_locate(&job->grid, pos), 0, 0);
    job->sites[site] = pos;
    job->ids[site] = (uint32_t)id;
    job->diameters[site] = job->particles[id].diameter / job->unit;
}
