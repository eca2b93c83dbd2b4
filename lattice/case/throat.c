/* Whether the cells resolve the widest way from each inlet to an outlet.
 * It is measured on lattices of its own: a coarse one first, and finer ones only while it is under 3 of their cells. */
#include "lattice/case/case.h"

static const double FIRST_CELLS = 1 << 20, MAX_CELLS = 1 << 27;
/* A lattice that is finer than the run's serves only to name the spacing that is needed. */
static const double MAX_FINER_CELLS = 1 << 23, FINEST = 1.0 / 16;

static bool may_pass_fluid(const carom_lbm_case *flow, const carom_lbm_stage *stage, int face) {
    const carom_formula *across = &stage->walls[face].inflow[flow_axis_of_face(flow, face)];
    return stage->def.surfaces[face].kind == SURFACE_INFLOW && (formulas_vary(across, 1) || across->constant != 0);
}

/* Without an inflow, the inlets are the open faces at the highest pressure, or at one that varies. */
static void choose_driving_faces(const carom_lbm_case *flow, const carom_lbm_stage *stage, uint8_t *roles) {
    const int count = flow->model->opening_count;
    bool varies = false, are_all = true;
    double top = -HUGE_VAL;
    int first = -1;
    for (int wall = count - 1; wall >= 0; wall--) {
        if (!roles[wall]) continue;
        varies |= formulas_vary(&stage->walls[wall].level, 1);
        top = fmax(top, stage->walls[wall].level.constant);
        first = wall;
    }
    for (int wall = 0; wall < count; wall++) {
        const carom_formula *level = &stage->walls[wall].level;
        if (roles[wall] && (varies ? formulas_vary(level, 1) : level->constant == top))
            roles[wall] = ROLE_INLET | ROLE_DRAIN;
        are_all &= !(roles[wall] & ROLE_OUTLET);
    }
    for (int wall = 0; wall < count && are_all; wall++)
        if (roles[wall] && (wall != first || !(varies || stage->acceleration[0].node)))
            roles[wall] = ROLE_OUTLET | ROLE_DRAIN;
}

/* One for each wall. Returns whether there is a drain. */
static bool find_roles(const carom_lbm_case *flow, const carom_lbm_stage *stage, uint8_t *roles) {
    bool has_inflow = false, is_open = false;
    for (int wall = 0; wall < flow->model->opening_count; wall++)
        is_open |= stage->def.surfaces[wall].kind == SURFACE_OPEN;
    for (int wall = 0; wall < flow->model->opening_count; wall++) {
        if (stage->def.surfaces[wall].kind == SURFACE_OPEN) roles[wall] = ROLE_OUTLET | ROLE_DRAIN;
        if (!may_pass_fluid(flow, stage, wall)) continue;
        roles[wall] = is_open ? ROLE_INLET : ROLE_INLET | ROLE_OUTLET | ROLE_DRAIN;
        has_inflow = true;
    }
    if (!has_inflow) choose_driving_faces(flow, stage, roles);
    return has_inflow || is_open;
}

/* The box loses what does not fill a coarser cell. */
static carom_grid layout_scaled(const carom_grid *own, double factor) {
    carom_grid layout = {.box = own->box, .size = {1, 1, 1}, .spacing = own->spacing * factor};
    for (int k = 0; k < own->box.dimensions; k++) {
        layout.size[k] = (int)fmax(1, floor(own->size[k] / factor));
        layout.box.size[k] = layout.size[k] * layout.spacing;
    }
    return layout;
}

static double cells_scaled(const carom_lbm_case *flow, double factor) {
    const carom_grid layout = layout_scaled(&flow->model->grid, factor);
    return (double)layout.size[0] * layout.size[1] * layout.size[2];
}

/* A whole lattice's voxelisation. */
typedef struct {
    carom_grid layout;
    carom_voxels_def def;
    carom_csg solid;
    carom_voxels own;
    const carom_voxels *voxels; /* that, or the run's */
} lattice;

/* Destroy it after a failure too. */
static carom_status create_lattice(const carom_lbm_case *flow, const carom_lbm_stage *stage, double factor, lattice *l,
                                   carom_error *err) {
    const carom_model *model = flow->model;
    *l = (lattice){.layout = layout_scaled(&model->grid, factor), .voxels = &l->own};
    carom_lbm_surface *surfaces;
    bool *turns;
    TRY_TAKE(&flow->state->arena, surfaces, model->walls.count, err);
    TRY_TAKE(&flow->state->arena, turns, model->walls.count, err);
    /* An inflow's profile does not matter here, and need not hold on another lattice. */
    for (int k = 0; k < model->walls.count; k++)
        surfaces[k].kind = stage->def.surfaces[k].kind == SURFACE_INFLOW ? SURFACE_OPEN : stage->def.surfaces[k].kind;
    l->def = (carom_voxels_def){.layout = &l->layout, .walls = model->walls, .surfaces = surfaces};
    if (factor == 1 && !flow->device->ranks && stage->def.surfaces == flow->voxels.surfaces) {
        l->voxels = &flow->voxels;
        return CAROM_OK;
    }
    TRY(carom_csg_create(&l->layout.box, l->layout.spacing, flow->still_walls, model->opening_count, turns, FLUID_SKIN,
                         &l->solid, err));
    return carom_voxels_create(&l->def, &l->solid, flow->device->threads, &l->own, err);
}

static void destroy_lattice(lattice *l) {
    carom_voxels_destroy(&l->own);
    carom_csg_destroy(&l->solid);
}

static carom_status measure_scaled(const carom_lbm_case *flow, const carom_lbm_stage *stage, double factor,
                                   carom_passage *passage, carom_error *err) {
    uint8_t *roles;
    TRY_TAKE(&flow->state->arena, roles, flow->model->walls.count, err);
    find_roles(flow, stage, roles);
    lattice l;
    carom_status status = create_lattice(flow, stage, factor, &l, err);
    if (status == CAROM_OK)
        status = carom_passage_measure(&l.def, l.voxels, roles, flow->device->threads, passage, err);
    destroy_lattice(&l);
    return status;
}

static bool is_resolved(const carom_lbm_case *flow, const carom_passage *passage, double factor) {
    return passage->width >= MIN_CELLS_IN_PASSAGE * factor * flow->model->grid.spacing * (1 - 1e-4);
}

static carom_status refuse(const carom_lbm_case *flow, const carom_lbm_stage *stage, int inlet, bool is_sealed,
                           const carom_passage *finest, double factor, carom_error *err) {
    const carom_grid *layout = &flow->model->grid;
    const char *name = flow->model->walls.each[inlet].name;
    if (finest->width == 0)
        return key_fail(err, stage->walls[inlet].node,
                        "the walls seal every way from '%s' to an outlet, or leave only gaps under %.2g wide, so the "
                        "fluid does not percolate; open a way, or use a spacing of a third of the gap or less%s",
                        name, factor * layout->spacing, carom_lbm_case_place_of_mesh(flow));
    char place[PLACE_TEXT];
    carom_lbm_case_describe_place(flow, finest->throat, place);
    const carom_node *spacing = carom_node_get(flow->settings->node, "spacing");
    return node_fail(err, spacing ? spacing : carom_node_get(flow->settings->node, "cells"),
                     "even the widest way from '%s' to an outlet narrows to %.3g at %s, which is %.2g cells, so %s; "
                     "use a spacing of %.8g or less, and for an error of about 1%%, of %.8g",
                     name, finest->width, place, floor(finest->width / layout->spacing * 10 + 0.01) / 10,
                     is_sealed ? "the cells seal it" : "its flow would be far out",
                     carom_lbm_case_spacing_within(flow, 0.99 * finest->width / MIN_CELLS_IN_PASSAGE),
                     carom_lbm_case_spacing_within(flow, finest->width / 8));
}

static carom_status check_on_finer_cells(const carom_lbm_case *flow, const carom_lbm_stage *stage,
                                         carom_passage *passage, carom_error *err) {
    carom_passage finest = *passage;
    double factor = 1;
    while (!is_resolved(flow, &finest, factor) && factor > FINEST &&
           cells_scaled(flow, factor / 2) <= MAX_FINER_CELLS) {
        factor /= 2;
        TRY(measure_scaled(flow, stage, factor, &finest, err));
    }
    const bool is_wide = is_resolved(flow, &finest, 1);
    if (passage->width == 0 || !is_wide)
        return refuse(flow, stage, is_wide ? passage->inlet : finest.inlet, passage->width == 0,
                      is_wide ? passage : &finest, is_wide ? 1 : factor, err);
    passage->width = finest.width;
    return CAROM_OK;
}

static carom_status find_passage(const carom_lbm_case *flow, const carom_lbm_stage *stage, carom_passage *passage,
                                 carom_error *err) {
    double factor = 1;
    while (cells_scaled(flow, factor) > FIRST_CELLS) factor *= 2;
    TRY(measure_scaled(flow, stage, factor, passage, err));
    while (!is_resolved(flow, passage, factor) && factor > 1 && cells_scaled(flow, factor / 2) <= MAX_CELLS) {
        factor /= 2;
        TRY(measure_scaled(flow, stage, factor, passage, err));
    }
    if (is_resolved(flow, passage, factor)) return CAROM_OK;
    if (factor > 1) passage->width = (double)NAN;
    /* Sound may well be meant to meet a closed wall. */
    const bool is_exempt = flow->model->keeps_1_0_defaults || (stage->has_true_sound && passage->width == 0);
    return factor > 1 || is_exempt ? CAROM_OK : check_on_finer_cells(flow, stage, passage, err);
}

static bool has_same_kinds(const carom_lbm_case *flow, const carom_lbm_stage *stage, const carom_lbm_stage *other) {
    bool is_same = true;
    for (int k = 0; k < flow->model->walls.count && is_same; k++)
        is_same = stage->def.surfaces[k].kind == other->def.surfaces[k].kind;
    return is_same;
}

carom_status carom_lbm_case_find_passages(carom_lbm_case *flow, carom_error *err) {
    const carom_model *model = flow->model;
    const size_t walls = (size_t)model->walls.count;
    uint8_t *roles;
    TRY_TAKE(&flow->state->arena, roles, (size_t)model->stage_count * walls, err);
    TRY_TAKE(&flow->state->arena, flow->passages, model->stage_count, err);
    for (size_t k = 0; k < (size_t)model->stage_count && ranks_is_first(flow->device->ranks); k++) {
        const carom_lbm_stage *stage = lbm_stage(&model->stages[k]);
        flow->passages[k] = (carom_passage){.width = HUGE_VAL};
        if (!find_roles(flow, stage, roles + k * walls)) continue;
        size_t alike = 0;
        while (memcmp(roles + k * walls, roles + alike * walls, walls) != 0 ||
               !has_same_kinds(flow, stage, lbm_stage(&model->stages[alike])))
            alike++;
        flow->passages[k] = flow->passages[alike];
        if (alike == k) TRY(find_passage(flow, stage, &flow->passages[k], err));
    }
    return carom_broadcast(flow->device->ranks, flow->passages, (size_t)model->stage_count * sizeof *flow->passages,
                           err);
}

/* A closed cavity that is drawn with shapes may well be meant. */
carom_status carom_lbm_case_check_percolation(const carom_lbm_case *flow, carom_error *err) {
    const carom_model *model = flow->model;
    const carom_lbm_stage *stage = lbm_stage(model->stages);
    int sample = model->opening_count, pulled = -1;
    while (sample < model->walls.count && !carom_shape_has_image(&model->walls.each[sample].shape)) sample++;
    for (int axis = 0; axis < model->box.dimensions; axis++)
        if (model->box.periodic[axis] && flow->scales->pulls[axis] > 0) pulled = axis;
    if (sample == model->walls.count || pulled < 0 || (double)grid_cells(&model->grid) > 8 * MAX_CELLS ||
        !ranks_is_first(flow->device->ranks))
        return CAROM_OK;
    lattice l;
    bool percolates = false;
    carom_status status = create_lattice(flow, stage, 1, &l, err);
    for (int axis = 0; axis <= pulled && status == CAROM_OK && !percolates; axis++)
        if (model->box.periodic[axis] && flow->scales->pulls[axis] > 0)
            status = carom_passage_percolates(&l.def, l.voxels, axis, &percolates, err);
    destroy_lattice(&l);
    if (status != CAROM_OK || percolates) return status;
    return key_fail(err, stage->walls[sample].node,
                    "the pores of '%s' do not percolate along %c, so its permeability that way is 0; see that `solid` "
                    "picks the grains, and if the sample's opposite sides do not match, leave a layer of fluid between "
                    "them, or drive it by "
                    "`pressure` on its faces",
                    model->walls.each[sample].name, "xyz"[pulled]);
}
