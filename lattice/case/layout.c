/* How the fluid's cells are stored, and shared among ranks. */
#include "lattice/case/case.h"

/* With less fluid than this share of the cells, sparse storage is the faster. */
static const double MAX_SPARSE_SHARE = 0.5;

carom_memory_estimate carom_lbm_case_needs(const void *self) {
    const carom_lbm_case *flow = self;
    const carom_model *model = flow->model;
    const carom_grid *layout = &model->grid;
    double buffers = 0;
    bool accelerates = false;
    for (int k = 0; k < model->output_count; k++) buffers += model->outputs[k].host_bytes_a_cell;
    for (int k = 0; k < model->stage_count; k++) accelerates |= carom_stage_may_extrapolate(model, &model->stages[k]);
    const double cells = (double)grid_held_cells(layout);
    return (carom_memory_estimate){
        .count = (double)grid_cells(layout),
        .host_bytes = flow->other_needs.host_bytes + carom_voxels_bytes(&flow->voxels) +
                      cells * ((model->walls.count > 0) + buffers),
        .device_bytes = flow->other_needs.device_bytes +
                        carom_moving_walls_bytes(layout, flow->parts, flow->part_count) +
                        accelerates * carom_lbm_copy_bytes(layout, &flow->voxels) +
                        carom_lbm_bytes(layout, &flow->voxels, model->walls.count > 0, flow->device->is_gpu)};
}

carom_status carom_lbm_case_check_memory(const carom_lbm_case *flow, carom_error *err) {
    return carom_memory_check(carom_lbm_case_needs(flow), flow->device, flow->settings->node, "cells",
                              flow->model->grid.is_half ? "" : ", `storage: half`", err);
}

static const carom_node *needs_sparse(const carom_model *model) {
    const carom_node *key = NULL;
    for (int k = 0; k < model->stage_count && !key; k++) key = lbm_stage(&model->stages[k])->needs_sparse;
    return key;
}

static const carom_node *needs_dense(const carom_model *model) {
    for (int k = 0; k < model->stage_count; k++)
        if (lbm_stage(&model->stages[k])->def.temperature > 0)
            return carom_node_get(lbm_stage(&model->stages[k])->node, "kT");
    return NULL;
}

carom_status carom_lbm_case_check_storage(const carom_lbm_case *flow, carom_error *err) {
    const carom_node *sparse = needs_sparse(flow->model), *dense = needs_dense(flow->model);
    if (sparse && dense)
        return key_fail(err, dense, "a fluctuating fluid cannot have `%s` as line %d gives it; remove one of them",
                        sparse->key, sparse->place.line);
    const carom_node *unserved = flow->model->grid.is_sparse ? dense : sparse;
    if (!unserved) return CAROM_OK;
    return key_fail(err, unserved, "this needs `layout: %s`; give the fluid that from the start",
                    sparse ? "sparse" : "dense");
}

static carom_halo_depth halo_depth_of(const carom_model *model) {
    return carom_lbm_halo_depth(&model->grid, model->walls.count > 0, model_has_particles(model));
}

static carom_status divide(carom_model *model, const carom_ranks *ranks, carom_error *err) {
    carom_grid *layout = &model->grid;
    int fewer = ranks->count;
    while (!carom_grid_can_divide(layout, fewer, halo_depth_of(model))) fewer--;
    if (fewer == ranks->count) {
        carom_grid_divide(layout, ranks, halo_depth_of(model));
        layout->slab.has_particles = model_has_particles(model);
        return CAROM_OK;
    }
    return key_fail(
        err, lbm_settings(model)->node,
        "ranks share the layers of cells across %c, and %d layers cannot be shared among %d; use %d, or turn "
        "the scene so that it is longest that way",
        "xyz"[grid_axis(layout)], grid_layers(layout), ranks->count, fewer);
}

/* Particles go by equal slabs, and so their fluid must too. */
static carom_status fit_to_fluid(carom_lbm_case *flow, carom_model *model, bool is_free, carom_error *err) {
    carom_grid *layout = &model->grid;
    carom_ranks *ranks = flow->device->ranks;
    uint64_t *layers;
    TRY_TAKE(&flow->state->arena, layers, grid_layers(layout), err);
    TRY(carom_count_fluid(layout, &flow->solid, flow->device->threads, layers, err));
    TRY(carom_allreduce_sum_int(ranks, layers, (size_t)grid_layers(layout), err));
    double fluid = 0;
    for (int k = 0; k < grid_layers(layout); k++) fluid += (double)layers[k];
    if (is_free) layout->is_sparse = fluid < MAX_SPARSE_SHARE * (double)grid_cells(layout);
    if (ranks && layout->is_sparse && !model_has_particles(model))
        carom_grid_balance(layout, ranks, halo_depth_of(model), layers);
    for (int k = 0; k < grid_own_layers(layout); k++) flow->voxels.stored_cells += layers[layout->slab.below + k];
    return CAROM_OK;
}

carom_status carom_lbm_case_lay_out(carom_lbm_case *flow, carom_model *model, carom_error *err) {
    const carom_layout_choice choice = flow->settings->layout;
    const bool has_solids = model->walls.count > model->opening_count;
    const bool is_free = choice == LAYOUT_AUTO && has_solids && !needs_sparse(model) && !needs_dense(model) &&
                         !model->keeps_1_0_defaults;
    model->grid.is_sparse = choice == LAYOUT_AUTO ? is_free || needs_sparse(model) : choice == LAYOUT_SPARSE;
    TRY(carom_lbm_case_check_storage(flow, err));
    if (flow->device->ranks) TRY(divide(model, flow->device->ranks, err));
    /* What cannot fit even without its fluid is refused before that is counted. */
    TRY(carom_lbm_case_check_memory(flow, err));
    if (model->grid.is_sparse) TRY(fit_to_fluid(flow, model, is_free, err));
    return carom_lbm_case_check_memory(flow, err);
}
