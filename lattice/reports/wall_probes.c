#include "lattice/reports/wall_probes.h"

#include "lattice/reports/wall_stencil.h"

#include <stdlib.h>

typedef struct {
    const carom_crossings *crossings;
    const carom_wall_contour *mesh;
    carom_cell_set gathered, own; /* in the whole, and among the cells that are held */
} builder;

static carom_status find_cells(carom_wall_probes *probes, builder *b, carom_error *err) {
    const carom_grid *layout = b->crossings->def.layout;
    TRY(carom_cell_set_create(&b->gathered, grid_cells(layout), err));
    probes->each = calloc(b->mesh->vertices.count + 1, sizeof *probes->each);
    if (!probes->each) return carom_out_of_memory(err);
    size_t terms = 0;
    for (size_t vertex = 0; vertex < b->mesh->vertices.count; vertex++) {
        carom_wall_stencil stencil;
        carom_wall_stencil_find(&stencil, b->crossings, &b->mesh->vertices.items[vertex]);
        for (int k = 0; k < stencil.count; k++)
            cell_set_add(&b->gathered, carom_periodic_cell_index(layout, stencil.cells[k]));
        probes->each[vertex] = (carom_wall_probe){.first_term = terms, .end_term = terms + (size_t)stencil.count};
        terms += (size_t)stencil.count;
    }
    TRY(carom_broadcast(b->crossings->def.device->ranks, b->gathered.bits, b->gathered.words * sizeof(uint32_t), err));
    carom_cell_set_number(&b->gathered);
    if (b->gathered.count > UINT32_MAX)
        return carom_fail(err, CAROM_RUN_FAILED, "the surface needs %.3g cells, which is too many; name fewer `walls`",
                          (double)b->gathered.count);
    probes->terms = calloc(terms + 1, sizeof *probes->terms);
    return probes->terms ? CAROM_OK : carom_out_of_memory(err);
}

static void fit_probe(carom_wall_probes *probes, const builder *b, size_t index) {
    const carom_wall_vertex *vertex = &b->mesh->vertices.items[index];
    carom_wall_probe *probe = &probes->each[index];
    carom_wall_stencil stencil;
    carom_wall_stencil_find(&stencil, b->crossings, vertex);
    carom_wall_stencil_fit(&stencil, b->crossings, vertex);
    for (int k = 0; k < stencil.count; k++) {
        const size_t cell = carom_periodic_cell_index(b->crossings->def.layout, stencil.cells[k]);
        const carom_wall_term term = {.cell = (uint32_t)cell_set_place(&b->gathered, cell),
                                      .value_factor = (float)stencil.value_factors[k],
                                      .slope_factor = (float)stencil.slope_factors[k]};
        const dvec arm = dvec_add_scaled(vertex->arm, dvec_sub(cell_center(stencil.cells[k]), vertex->place), 1);
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the same stencils were counted. */
        probes->terms[probe->first_term + (size_t)k] = term;
        probe->slope_sum += (double)term.slope_factor;
        probe->slope_moment = dvec_add_scaled(probe->slope_moment, arm, (double)term.slope_factor);
    }
}

static carom_status build(carom_wall_probes *probes, builder *b, const carom_lbm *fluid, carom_error *err) {
    const carom_grid *layout = &fluid->layout;
    TRY(find_cells(probes, b, err));
#pragma omp parallel for schedule(static) num_threads(fluid->device->threads)
    for (size_t vertex = 0; vertex < b->mesh->vertices.count; vertex++) fit_probe(probes, b, vertex);
    TRY(carom_cell_set_create(&b->own, grid_held_cells(layout), err));
    for (size_t index = carom_cell_set_next(&b->gathered, grid_own_start(layout)); grid_owns(layout, index);
         index = carom_cell_set_next(&b->gathered, index + 1))
        cell_set_add(&b->own, grid_held_index(layout, index));
    carom_cell_set_number(&b->own);
    return carom_cell_reader_create(&probes->reader, fluid, &b->own, err);
}

carom_status carom_wall_probes_create(carom_wall_probes *probes, const carom_lbm *fluid,
                                      const carom_crossings *crossings, const carom_wall_contour *mesh,
                                      carom_error *err) {
    builder b = {.crossings = crossings, .mesh = mesh};
    const carom_status status = build(probes, &b, fluid, err);
    carom_cell_set_destroy(&b.gathered);
    carom_cell_set_destroy(&b.own);
    return status;
}

carom_status carom_wall_probes_fetch(carom_wall_probes *probes, carom_lbm *fluid, carom_error *err) {
    const carom_cell_reader *reader = &probes->reader;
    TRY(carom_cell_reader_fetch(&probes->reader, fluid, err));
    size_t bytes = reader->count * (size_t)reader->values * sizeof *probes->values;
    free(probes->values);
    float *next = probes->values = malloc(bytes + sizeof *probes->values);
    if (!next) return carom_out_of_memory(err);
    for (size_t cell = 0; cell < reader->count; cell++)
        for (int k = 0; k < reader->values; k++) *next++ = cell_reader_value(reader, cell, k);
    void *all = probes->values;
    const carom_status status = carom_allgatherv(fluid->device->ranks, &all, &bytes, err);
    probes->values = all;
    return status;
}

static const float *values_of(const carom_wall_probes *probes, size_t term) {
    return probes->values + (size_t)probes->terms[term].cell * (size_t)probes->reader.values;
}

double carom_wall_probe_value(const carom_wall_probes *probes, size_t vertex, int value) {
    double sum = 0, factors = 0;
    for (size_t k = probes->each[vertex].first_term; k < probes->each[vertex].end_term; k++) {
        sum += (double)probes->terms[k].value_factor * (double)values_of(probes, k)[value];
        factors += (double)probes->terms[k].value_factor;
    }
    /* They add up to 1 but for rounding, which a large back pressure would magnify. */
    return sum / factors;
}

dvec carom_wall_probe_slope(const carom_wall_probes *probes, size_t vertex, const carom_wall_motion *motion,
                            double spacing) {
    const carom_wall_probe *probe = &probes->each[vertex];
    dvec sum = dvec_scale(dvec_from(motion->velocity), -probe->slope_sum);
    sum = dvec_add_scaled(sum, dvec_cross(dvec_from(motion->spin), probe->slope_moment), -spacing);
    for (size_t k = probe->first_term; k < probe->end_term; k++) {
        const float *velocity = values_of(probes, k);
        sum = dvec_add_scaled(sum, dvec_of((double)velocity[0], (double)velocity[1], (double)velocity[2]),
                              (double)probes->terms[k].slope_factor);
    }
    return dvec_scale(sum, 1 / spacing);
}

void carom_wall_probes_destroy(carom_wall_probes *probes) {
    free(probes->each);
    free(probes->terms);
    free(probes->values);
    carom_cell_reader_destroy(&probes->reader);
}
