/* analysis/local/gyration_passes.h: the size of one molecule. It is unfolded from member to member by nearest images,
 * so it may be longer than the box, and needs no image flags. */
#pragma once

#include "analysis/local/job.h"

enum { MOLECULES_A_RUN = 64 };

/* Leaves the squares of its radius of gyration and of the distance between its ends. */
CAROM_INLINE void gyration_measure(const carom_local_job *job, int index) {
    const carom_molecule molecule = job->molecules[index];
    dvec moment = {0, 0, 0};
    double mass = 0, second_moment = 0;
    job->unfolded[molecule.first] = dvec_of(0, 0, 0);
    for (int k = molecule.first; k < molecule.end; k++) {
        const carom_molecule_member member = job->members[k];
        const carom_local_particle *own = &job->particles[member.id];
        const dvec step = local_separation(job, job->particles[job->members[member.parent].id].pos, own->pos);
        const dvec at = dvec_add_scaled(job->unfolded[member.parent], step, 1);
        job->unfolded[k] = at;
        mass += own->mass;
        moment = dvec_add_scaled(moment, at, own->mass);
        second_moment += own->mass * dvec_dot(at, at);
    }
    const dvec centre = dvec_scale(moment, 1 / mass);
    const dvec span = dvec_sub(job->unfolded[molecule.ends[1]], job->unfolded[molecule.ends[0]]);
    job->extents[2 * (size_t)index] = larger(0, second_moment / mass - dvec_dot(centre, centre));
    job->extents[2 * (size_t)index + 1] = dvec_dot(span, span);
}

CAROM_INLINE void gyration_sum(const carom_local_job *job, int run) {
    double sums[2] = {0, 0};
    for (int index = run * MOLECULES_A_RUN; index < (run + 1) * MOLECULES_A_RUN && index < job->molecule_count; index++)
        for (size_t k = 0; k < 2; k++) sums[k] += job->extents[2 * (size_t)index + k];
    for (size_t k = 0; k < 2; k++) job->extent_sums[2 * (size_t)run + k] = sums[k];
}
