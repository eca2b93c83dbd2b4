#include "lattice/probes.h"

#include "lattice/boundary/ports.h"

#include <stdlib.h>

static carom_status begin(carom_probes *probes, const carom_lbm *fluid, size_t count, carom_error *err) {
    probes->count = count;
    probes->scalars = (size_t)fluid->layout.scalars;
    probes->ends = calloc(count + 1, sizeof *probes->ends);
    probes->values = calloc(count + 1, (PROBE_VALUES + probes->scalars) * sizeof *probes->values);
    return probes->ends && probes->values ? CAROM_OK : carom_out_of_memory(err);
}

static carom_status add_cell(carom_probes *probes, size_t cell, double weight, carom_error *err) {
    return APPEND(probes->cells, cell) && APPEND(probes->weights, weight) ? CAROM_OK : carom_out_of_memory(err);
}

static carom_status upload(carom_probes *probes, const carom_lbm *fluid, carom_error *err) {
    TRY(carom_array_upload(fluid->device, &probes->listed, probes->cells.items, probes->cells.count * sizeof(size_t),
                           err));
    return carom_array_create(fluid->device, CAROM_PINNED,
                              probes->cells.count * (PROBE_VALUES + probes->scalars) * sizeof(float), &probes->samples,
                              err);
}

/* To a point in a solid that conducts, the cells of such solids are the open ones. */
static uint8_t *kinds_for_conductors(const carom_grid *layout, const carom_voxels *voxels) {
    uint8_t *kinds = malloc(grid_held_cells(layout));
    for (size_t k = 0; kinds && k < grid_held_cells(layout); k++)
        kinds[k] = voxels_conductor(voxels, k) >= 0 ? CELL_BULK : CELL_SOLID;
    return kinds;
}

carom_status carom_probes_create(carom_probes *probes, const carom_lbm *fluid, const carom_csg *solid,
                                 const carom_voxels *voxels, const double *points, size_t count, carom_error *err) {
    TRY(begin(probes, fluid, count, err));
    uint8_t *conductors = voxels->solids ? kinds_for_conductors(&fluid->layout, voxels) : NULL;
    carom_status status = voxels->solids && !conductors ? carom_out_of_memory(err) : CAROM_OK;
    for (size_t k = 0; k < count && status == CAROM_OK; k++) {
        carom_probe_stencil s;
        const bool is_buried = conductors && carom_probe_is_buried(&fluid->layout, solid, points + 3 * k);
        carom_probe_stencil_find(&fluid->layout, is_buried ? NULL : solid, is_buried ? conductors : voxels->kinds,
                                 points + 3 * k, &s);
        for (int c = 0; c < s.count && status == CAROM_OK; c++)
            status = add_cell(probes, s.cells[c], s.weights[c], err);
        probes->ends[k] = probes->cells.count;
    }
    free(conductors);
    return status == CAROM_OK ? upload(probes, fluid, err) : status;
}

static carom_status cover_opening(carom_probes *probes, const carom_grid *layout, const carom_voxels *voxels,
                                  carom_wall_set walls, int wall, carom_error *err) {
    const int *size = layout->size, axis = walls.each[wall].face / 2, side = walls.each[wall].face % 2;
    const carom_cell_block block = carom_opening_block(layout, &walls.each[wall]);
    for (size_t k = 0; k < block_cells(block); k++) {
        const carom_cell own = block_cell(block, k);
        const size_t outer = cell_index(size, own);
        if (!grid_owns(layout, outer) || voxels_is_solid(voxels, layout, outer) ||
            !carom_opening_has(layout, walls, wall, own))
            continue;
        int at[3] = {own.x, own.y, own.z};
        if (size[axis] > 1) at[axis] += 1 - 2 * side;
        const size_t inner = cell_index(size, cell_of(at[0], at[1], at[2]));
        TRY(add_cell(probes, grid_held_index(layout, outer), 1.5, err));
        TRY(add_cell(probes, grid_held_index(layout, voxels_is_solid(voxels, layout, inner) ? outer : inner), -0.5,
                     err));
    }
    return CAROM_OK;
}

carom_status carom_probes_create_at_faces(carom_probes *probes, const carom_lbm *fluid, const carom_voxels *voxels,
                                          carom_wall_set walls, const bool *wanted, carom_error *err) {
    TRY(begin(probes, fluid, (size_t)walls.count, err));
    probes->are_means = true;
    for (int wall = 0; wall < walls.count; wall++) {
        const size_t first = probes->cells.count;
        if (wanted[wall]) TRY(cover_opening(probes, &fluid->layout, voxels, walls, wall, err));
        probes->ends[wall] = probes->cells.count;
        uint64_t pairs = (probes->cells.count - first) / 2;
        TRY(carom_allreduce_sum_int(fluid->device->ranks, &pairs, 1, err));
        for (size_t k = first; k < probes->cells.count; k++) probes->weights.items[k] /= (double)pairs;
    }
    return upload(probes, fluid, err);
}

static void interpolate(const carom_probes *probes, size_t point, double *values) {
    const float *velocity = probes->samples.data, *pressure = velocity + 3 * probes->cells.count;
    for (size_t k = 0; k < PROBE_VALUES + probes->scalars; k++) {
        values[k] = 0;
        for (size_t c = point > 0 ? probes->ends[point - 1] : 0; c < probes->ends[point]; c++)
            values[k] += probes->weights.items[c] *
                         (double)(k < 3 ? velocity[3 * c + k] : pressure[(k - 3) * probes->cells.count + c]);
    }
}

carom_status carom_probes_read(carom_probes *probes, carom_lbm *fluid, carom_error *err) {
    const size_t each = PROBE_VALUES + probes->scalars;
    float *samples = probes->samples.data;
    TRY(carom_lbm_refresh_halos(fluid, err));
    TRY(carom_lbm_read(fluid, probes->listed.data, probes->cells.count, samples, samples + 3 * probes->cells.count,
                       err));
    for (size_t point = 0; point < probes->count; point++) interpolate(probes, point, probes->values + point * each);
    if (probes->are_means) return carom_allreduce_sum(fluid->device->ranks, probes->values, probes->count * each, err);
    /* One rank has each point, and the others have no bit set. */
    return carom_allreduce_sum_int(fluid->device->ranks, probes->values, probes->count * each, err);
}

void carom_probes_value(const carom_probes *probes, size_t point, double *values) {
    const size_t each = PROBE_VALUES + probes->scalars;
    memcpy(values, probes->values + point * each, each * sizeof *values);
}

void carom_probes_destroy(carom_probes *probes) {
    free(probes->ends);
    free(probes->values);
    free(probes->cells.items);
    free(probes->weights.items);
    carom_array_destroy(&probes->listed);
    carom_array_destroy(&probes->samples);
    *probes = (carom_probes){0};
}
