/* The fluid's memory and settings. */
#include "lattice/lbm.h"

#include <stdlib.h>

static size_t row_bytes(const carom_grid *layout) {
    return row_bytes_for(layout->box.dimensions, layout->is_half, layout->size[0]);
}

/* A short row is near its neighbours anyway. A slab does without, as the halo's edges would be missing. */
static size_t edge_bytes(const carom_grid *layout) {
    const bool has_edges = layout->box.dimensions == 3 && !layout->box.periodic[0] && layout->size[0] >= GROUP &&
                           layout->slab.halo == 0 && !layout->is_sparse && !layout->has_second_phase;
    return has_edges ? edge_offset(layout->is_half, layout->size, 0, 0, layout->size[2]) : 0;
}

static size_t cell_bytes(const carom_grid *layout) {
    return (size_t)words_in(layout->box.dimensions, layout->is_half) * word_bytes(layout->is_half);
}

double carom_lbm_copy_bytes(const carom_grid *layout, const carom_voxels *voxels) {
    const double cells = (double)(layout->is_sparse ? voxels->stored_cells : grid_held_cells(layout));
    const double each = layout->is_sparse ? (double)cell_bytes(layout) : (double)row_bytes(layout) / layout->size[0];
    return cells * (each + grid_solutes(layout) * (double)sizeof(carom_scalar_cell));
}

double carom_lbm_bytes(const carom_grid *layout, const carom_voxels *voxels, bool has_walls, bool is_gpu) {
    const double cells = (double)grid_held_cells(layout);
    const double of_scalars = layout->is_sparse
                                  ? 2.0 * layout->box.dimensions * sizeof(uint32_t) * (double)voxels->stored_cells
                                  : has_walls * (double)sizeof(uint16_t) * cells;
    const double of_phases = (layout->is_sparse ? (double)voxels->stored_cells : cells) * (double)phases_bytes_a_cell();
    return 2 * carom_lbm_copy_bytes(layout, voxels) + (grid_solutes(layout) > 0) * of_scalars +
           layout->has_second_phase * of_phases + carom_voxels_bytes(voxels) +
           (layout->is_sparse ? carom_sparse_bytes(layout, voxels, is_gpu) : (double)edge_bytes(layout)) +
           sizeof(float[4]) * fmin(cells, STAGED_CELLS) + cells * has_walls / KINDS_IN_BYTE;
}

double carom_voxels_bytes(const carom_voxels *voxels) {
    return (double)(voxels->cell_count * sizeof *voxels->cells +
                    voxels->link_count * (sizeof *voxels->links + voxels->has_memories * sizeof(float)) +
                    voxels->patch_count * sizeof *voxels->patches);
}

static carom_status create_cells(carom_lbm *f, const carom_voxels *voxels, carom_error *err) {
    const carom_grid *layout = &f->layout;
    f->cells = grid_held(layout);
    if (layout->is_sparse) {
        TRY(carom_sparse_number(&f->sparse, f->device, layout, voxels, err));
        f->cells = f->sparse.host_cells;
        if (f->device->is_gpu) f->cells.slots = f->sparse.index.data;
    }
    const size_t width = layout->is_sparse ? f->sparse.count * cell_bytes(layout) : row_bytes(layout);
    const size_t rows = layout->is_sparse ? 1 : grid_held_cells(layout) / (size_t)layout->size[0];
    for (int k = 0; k < 2; k++)
        TRY(carom_array_create_pitched(f->device, CAROM_DEVICE, width, rows, &f->moments[k], err));
    f->cells.pitch = layout->is_sparse ? row_bytes(layout) : f->moments[0].pitch;
    return CAROM_OK;
}

static carom_status create_arrays(carom_lbm *f, const carom_voxels *voxels, carom_error *err) {
    carom_device *dev = f->device;
    const size_t cells = grid_held_cells(&f->layout), walls = (size_t)f->wall_count;
    const size_t scratch = f->layout.is_sparse ? sizeof(real[DIRECTIONS][TILE_ROW]) : carom_bulk_scratch_bytes();
    TRY(create_cells(f, voxels, err));
    const struct {
        carom_array *on_device, *on_host;
        size_t bytes;
    } arrays[] = {
        {&f->drives, &f->host_drives, (DRIVE_STEPS + 1) * sizeof(carom_step_drive)},
        {&f->wall_drives, &f->host_wall_drives, (DRIVE_STEPS + 1) * walls * sizeof(carom_wall_drive)},
        {&f->mass_balance, &f->host_mass_balance, sizeof(carom_mass_balance)},
        {&f->result, &f->host_result, sizeof(carom_sweep_result)},
        {&f->loads, &f->host_loads, LOAD_COPIES * walls * LOADS * sizeof(uint64_t)},
        {&f->staging, NULL, (cells < STAGED_CELLS ? cells : STAGED_CELLS) * sizeof(float[4])},
        {&f->edges, NULL, dev->is_gpu ? edge_bytes(&f->layout) : 0},
        {&f->partials, NULL, sizeof(double[SWEEP_PARTS][SWEPT_SUMS])},
        {&f->scratch, NULL, dev->is_gpu ? 0 : (size_t)dev->threads * scratch},
    };
    for (size_t k = 0; k < COUNT_OF(arrays); k++) {
        TRY(carom_array_create(dev, CAROM_DEVICE, arrays[k].bytes, arrays[k].on_device, err));
        if (arrays[k].on_host) TRY(carom_array_create(dev, CAROM_PINNED, arrays[k].bytes, arrays[k].on_host, err));
    }
    TRY(carom_array_create(dev, CAROM_HOST, walls * LOADS * sizeof(double), &f->last_loads, err));
    ((carom_mass_balance *)f->host_mass_balance.data)->fault = NO_FAULT;
    carom_array_copy(&f->mass_balance, &f->host_mass_balance);
    TRY(carom_lbm_create_halo(f, err));
    if (f->layout.has_second_phase) TRY(carom_phases_create(f, err));
    return carom_scalars_create(f, err);
}

carom_status carom_lbm_create(carom_device *dev, const carom_grid *layout, carom_wall_set walls,
                              const carom_voxels *voxels, carom_lbm **fluid, carom_error *err) {
    *fluid = calloc(1, sizeof **fluid);
    if (!*fluid) return carom_out_of_memory(err);
    **fluid = (carom_lbm){.device = dev,
                          .has_avx2 = carom_host_has_avx2(),
                          .layout = *layout,
                          .wall_count = walls.count,
                          .opening_count = walls_on_faces(walls)};
    const carom_status status = create_arrays(*fluid, voxels, err);
    if (status != CAROM_OK) {
        carom_lbm_destroy(*fluid);
        *fluid = NULL;
    }
    return status;
}

void carom_lbm_drop_graphs(carom_lbm *f) {
#ifdef CAROM_WITH_CUDA
    for (size_t k = 0; k < COUNT_OF(f->graphs); k++) carom_graph_destroy(f->graphs[k]);
#endif
    memset((void *)f->graphs, 0, sizeof f->graphs);
}

static void find_parts(carom_lbm *f, const carom_voxels *voxels) {
    f->sent_layers = f->layout.slab.has_particles || voxels->looks_back ? f->layout.slab.halo : 1;
    const int begin = f->cells.begin, end = f->cells.end, halo = f->sent_layers;
    const int inner_end = end - halo > begin + halo ? end - halo : begin + halo;
    memcpy(f->part_layers, (const int[]){begin, begin + halo, inner_end, end}, sizeof f->part_layers);
    for (int k = 0; k < 4; k++)
        f->part_cells[k] = (int)(carom_voxels_cells_below(voxels, &f->layout, f->part_layers[k]) - voxels->own_first);
}

carom_status carom_lbm_set_voxels(carom_lbm *f, const carom_voxels *voxels, carom_error *err) {
    carom_device *dev = f->device;
    if (voxels->kinds) TRY(carom_kinds_upload(dev, voxels->kinds, grid_held_cells(&f->layout), &f->kinds, err));
    TRY(carom_array_upload(dev, &f->boundary_cells, voxels->cells, voxels->cell_count * sizeof *voxels->cells, err));
    TRY(carom_array_upload(dev, &f->links, voxels->links, voxels->link_count * sizeof *voxels->links, err));
    TRY(carom_array_upload(dev, &f->patches, voxels->patches, voxels->patch_count * sizeof *voxels->patches, err));
    TRY(carom_array_reserve(dev, voxels->has_memories * voxels->link_count * sizeof(float), &f->memories, err));
    f->cells.kinds = f->kinds.data;
    TRY(carom_moving_walls_note_kinds(f, err));
    f->fluid_cells = voxels->fluid_cells;
    f->has_boundaries = voxels->has_cells;
    f->first_link = voxels_links_before(voxels, voxels->own_first);
    f->link_count = voxels_links_before(voxels, voxels->own_end) - f->first_link;
    find_parts(f, voxels);
    f->linked_at = f->step;
    f->boundaries = (carom_boundaries){.cells = (const carom_boundary_cell *)f->boundary_cells.data + voxels->own_first,
                                       .links = f->links.data,
                                       .patches = f->patches.data,
                                       .memories = f->memories.data,
                                       .has_memories = voxels->has_memories,
                                       .may_be_swept = f->moving.count > 0,
                                       .count = (int)(voxels->own_end - voxels->own_first),
                                       .faces = {voxels->faces[0], voxels->faces[1], voxels->faces[2]}};
    return f->layout.is_sparse && !f->layout.has_second_phase ? carom_sparse_link(&f->sparse, dev, voxels, err)
                                                              : CAROM_OK;
}

static carom_collision collision_of(const carom_grid *layout, const carom_lbm_def *def) {
    const double unit = layout->is_half ? def->range * def->dt / layout->spacing / HALF_RANGE : 1;
    const double tau = fluid_relaxation_time(layout, def);
    return (carom_collision){.unit = (real)unit,
                             .tau = (real)tau,
                             .kept = (real)(1 - 1 / tau),
                             .eddy = (real)(18 * sqrt(2) * def->smagorinsky * def->smagorinsky * unit),
                             .fastest = (real)pow(FLUID_SPEED_LIMIT / unit, 2),
                             .model = def->cell_viscosity     ? VISCOSITY_OF_CELL
                                      : def->relaxation_rates ? VISCOSITY_OF_STRESS
                                      : def->smagorinsky > 0  ? VISCOSITY_OF_EDDIES
                                                              : VISCOSITY_CONSTANT};
}

static carom_status ready_viscosity(carom_lbm *f, carom_error *err) {
    carom_lbm_maps *maps = &f->maps;
    if (f->def.relaxation_rates)
        TRY(carom_array_upload(f->device, &maps->relaxation_rates, f->def.relaxation_rates,
                               sizeof(float[STRESS_ENTRIES]), err));
    if (f->def.cell_viscosity && !maps->shear_rates.data) {
        TRY(carom_array_create(f->device, CAROM_DEVICE, fluid_slots(f) * sizeof(real), &maps->cell_taus, err));
        TRY(carom_array_create(f->device, CAROM_DEVICE, fluid_slots(f) * sizeof(real), &maps->shear_rates, err));
    }
    f->collision.relaxation_rates = maps->relaxation_rates.data;
    f->collision.cell_taus = maps->cell_taus.data;
    f->collision.shear_rates = maps->shear_rates.data;
    return CAROM_OK;
}

/* After a collision the viscous stress is in proportion to dt (tau - 1), so near a tau of 1 it says too little. */
static carom_rescaling rescaling_between(carom_collision earlier, carom_collision later, double ratio_of_dt) {
    const double velocity = ratio_of_dt * (double)earlier.unit / (double)later.unit;
    const double before = (double)earlier.tau - 1, after = (double)later.tau - 1;
    return (carom_rescaling){.density = (real)(velocity * ratio_of_dt),
                             .velocity = (real)velocity,
                             .viscous_stress = (real)(fabs(before) > 0.05 ? velocity * after / before : 0),
                             .earlier_unit = earlier.unit};
}

carom_status carom_lbm_configure(carom_lbm *f, const carom_lbm_def *def, const carom_voxels *voxels, carom_error *err) {
    const carom_collision earlier = f->collision;
    const double earlier_dt = f->def.dt;
    const bool absorbed_sound = f->def.absorbs_sound;
    if (f->def.is_frozen && !def->is_frozen) carom_lbm_unsettle(f);
    f->def = *def;
    f->collision = collision_of(&f->layout, def);
    TRY(ready_viscosity(f, err));
    const bool rescales = earlier_dt > 0 && (def->dt != earlier_dt || f->collision.unit != earlier.unit);
    /* What the links remember would be in the wrong units, or of the wrong kind. */
    if (rescales || def->absorbs_sound != absorbed_sound) f->linked_at = f->step;
    if (rescales) carom_lbm_rescale(f, rescaling_between(earlier, f->collision, def->dt / earlier_dt));
    const double count = 1 / (COUNTS_IN_ONE * (double)f->collision.unit);
    const int *size = f->layout.size;
    f->boundaries.leak_share = (real)(count / fmax(1, (double)voxels->cells_at_solids));
    f->boundaries.impedance = (real)(count / (SOUND_SPEED * fmax(1, (double)voxels->cells_at_open_faces)));
    /* The shear at a wall feeds the staggered mode only in thin fluids. Elsewhere a little lag lets it die away. */
    f->boundaries.lag = (real)fmin(0.1, fmax(0.02, 0.7 - (double)f->collision.tau));
    f->is_incremental &= def->temperature == 0;
    /* In a fluctuating fluid it cools them by about its own size. Only curved walls put noise into that mode. */
    if (def->temperature > 0) f->boundaries.lag = voxels->looks_back ? (real)0.002 : 0;
    /* What changes faster than sound crosses the box is taken for sound. */
    f->boundaries.sound_filter = def->absorbs_sound ? (real)(SOUND_SPEED / fmax(size[0], fmax(size[1], size[2]))) : 0;
    carom_scalars_configure(f);
    if (f->layout.has_second_phase) TRY(carom_phases_configure(f, voxels, err));
    carom_lbm_drop_graphs(f);
    return carom_device_wait(f->device, err);
}

void carom_lbm_archive(carom_lbm *f, carom_archive *a) {
    carom_mass_balance *mass_balance = f->host_mass_balance.data;
    uint64_t fluid_cells = f->fluid_cells;
    ARCHIVE(a, "fluid.cells_that_are_fluid", fluid_cells);
    carom_archive_expect(a, fluid_cells == f->fluid_cells, "count of fluid cells, which a changed mesh would alter,");
    ARCHIVE(a, "fluid.step", f->step);
    ARCHIVE(a, "fluid.linked_at", f->linked_at);
    ARCHIVE(a, "fluid.range", f->def.range);
    ARCHIVE(a, "fluid.absorbs_sound", f->def.absorbs_sound);
    ARCHIVE_SOME(a, "fluid.acceleration", f->acceleration, 3);
    ARCHIVE_SOME(a, "fluid.leaked", mass_balance->leaked, MASS_BALANCE_STEPS);
    ARCHIVE_SOME(a, "fluid.admitted", mass_balance->admitted, MASS_BALANCE_STEPS);
    ARCHIVE_SOME(a, "fluid.net_inflow", mass_balance->net_inflow, MASS_BALANCE_STEPS);
    carom_archive_expect(a, carom_archive_holds(a, "fluid.sparse_moments", f->layout.is_sparse) == f->layout.is_sparse,
                         "`layout`");
    carom_lbm_archive_cells(f, a, f->layout.is_sparse ? "fluid.sparse_moments" : "fluid.moments", fluid_word_type(f),
                            &f->moments[f->step & 1], fluid_words(f));
    if (f->def.cell_viscosity) {
        carom_error err;
        carom_archive_keep_error(a, ready_viscosity(f, &err), &err);
        if (f->maps.shear_rates.data)
            carom_lbm_archive_cells(f, a, "fluid.shear_rates", ITEM_TYPE_OF((real)0), &f->maps.shear_rates, 1);
    }
    carom_archive_on_device(a, "fluid.memories", ITEM_FLOAT, f->device,
                            (float *)f->memories.data + f->boundaries.has_memories * f->first_link,
                            f->boundaries.has_memories * f->link_count * sizeof(float));
    f->has_last_loads = carom_archive_holds(a, "fluid.last_loads", f->has_last_loads);
    if (f->has_last_loads) ARCHIVE_SOME(a, "fluid.last_loads", (double *)f->last_loads.data, f->wall_count * LOADS);
    carom_lbm_archive_summation(f, a);
    carom_scalars_archive(f, a);
    carom_moving_walls_archive(f, a);
    if (f->layout.has_second_phase) carom_phases_archive(f, a);
    carom_lbm_archive_settling(f, a);
    if (!a->is_loading) return;
    f->collision = collision_of(&f->layout, &f->def);
    carom_array_copy(&f->mass_balance, &f->host_mass_balance);
}

void carom_lbm_destroy(carom_lbm *f) {
    if (!f) return;
    carom_lbm_drop_graphs(f);
    carom_scalars_destroy(f);
    carom_phases_destroy(&f->phases);
    carom_moving_walls_destroy(&f->moving);
    carom_exchange_destroy(&f->halo.exchange);
    carom_sparse_destroy(&f->sparse);
    carom_lbm_destroy_maps(&f->maps);
    carom_array_destroy(&f->sampled_cells);
    carom_array_destroy(&f->earlier);
    carom_array *const arrays[] = {&f->moments[0],
                                   &f->moments[1],
                                   &f->edges,
                                   &f->kinds,
                                   &f->boundary_cells,
                                   &f->links,
                                   &f->patches,
                                   &f->memories,
                                   &f->mass_balance,
                                   &f->drives,
                                   &f->wall_drives,
                                   &f->scratch,
                                   &f->staging,
                                   &f->partials,
                                   &f->result,
                                   &f->loads,
                                   &f->sketching,
                                   &f->host_drives,
                                   &f->host_wall_drives,
                                   &f->host_mass_balance,
                                   &f->host_result,
                                   &f->host_loads,
                                   &f->last_loads};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    free(f);
}
