/* viz/gather/jobs.h: one item of each pass of viz/gather/gather.h, for the two back ends. */
#pragma once

#include "viz/gather/vectors.h"

CAROM_INLINE carom_texel gather_sample(const carom_gather *g, size_t k) {
    const int *size = g->fields.cells.size;
    const int dimensions = g->fields.cells.dimensions;
    const size_t all =
        dimensions > 0 ? (size_t)size[0] * (size_t)size[1] * (size_t)size[2] : (size_t)g->particles.count;
    const size_t index = all <= SAMPLES ? k : dimensions == 1 ? (2 * k + 1) * all / SAMPLES / 2 : hash_mix(k + 1) % all;
    if (index >= all) return texel_of(NO_VALUE, NO_VALUE);
    return dimensions > 0 ? field_sample_texel(g, index) : particle_sample_texel(g, index);
}

CAROM_INLINE carom_texel gather_arrow_sample(const carom_gather *g, size_t k) {
    if (k >= g->arrows) return texel_of(NO_VALUE, NO_VALUE);
    carom_vertex arrow[2];
    gather_arrow(g, g->arrows <= SAMPLES ? k : hash_mix(k + 1) % g->arrows, arrow);
    return texel_of((real)arrow[0].w, 0);
}

/* Pass the job as a constant. */
CAROM_INLINE void gather_item(const carom_gather *g, carom_gather_job job, size_t k) {
    carom_report *report = (carom_report *)g->out;
    carom_vertex *vertices = (carom_vertex *)g->out;
    carom_texel *texels = (carom_texel *)g->out;
    switch (job) {
    case GATHER_SPHERES: gather_sphere(g, k); break;
    case GATHER_PLACES:
    case GATHER_FOLLOWED:
    case GATHER_PICKED: gather_particle(g, job, k); break;
    case GATHER_SAMPLES: report->samples[k] = gather_sample(g, k); break;
    case GATHER_CONTACT_SAMPLES: gather_contact_sample(g, k, report->samples); break;
    case GATHER_ARROW_SAMPLES: report->samples[k] = gather_arrow_sample(g, k); break;
    case GATHER_CONTACTS: gather_contact(g, k, vertices + 2 * k); break;
    case GATHER_ARROWS: gather_arrow(g, k, vertices + 2 * k); break;
    case GATHER_SHEET: texels[k] = sheet_texel(g, cell_of_part(&g->part, k)); break;
    case GATHER_VORTICES: texels[k] = vortex_texel(g, cell_of_part(&g->part, k), 0); break;
    case GATHER_INTERFACE:
    case GATHER_LEVELS: texels[k] = surface_texel(g, job, cell_of_part(&g->part, k)); break;
    case GATHER_VELOCITY_XY:
    case GATHER_VELOCITY_Z: texels[k] = velocity_texel(g, job, cell_of_part(&g->part, k)); break;
    case GATHER_EDDIES: gather_eddy(g, k, (int *)g->out); break;
    case GATHER_STREAMLINES: gather_streamline(g, k, vertices + k * STREAMLINE_POINTS); break;
    case GATHER_CELL: gather_cell(g, (int)k, report); break;
    }
}
