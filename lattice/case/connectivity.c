/* Whether the walls leave the fluid the way through that the scene means it to have. */
#include "lattice/case/case.h"

/* A mesh from a CAD program seldom lies where its user thinks. */
const char *carom_lbm_case_place_of_mesh(const carom_lbm_case *flow) {
    const carom_model *model = flow->model;
    for (const carom_wall *wall = model->walls.each; wall < model->walls.each + model->walls.count; wall++) {
        if (!wall->shape.mesh && !wall->shape.image) continue;
        char bounds[BOUNDS_TEXT];
        carom_shape_describe_bounds(&wall->shape, model->box.dimensions, bounds);
        const char *text = carom_arena_print(
            &flow->state->arena, ". The %s of '%s' lies within %s; fit the box to that, or %s",
            wall->shape.mesh ? "mesh" : "image", wall->name, bounds,
            wall->shape.mesh ? "`scale` and `translate` the mesh" : "mend the image's `spacing` and `origin`");
        return text ? text : "";
    }
    return "";
}

static carom_status check_faces_are_clear(const carom_lbm_case *flow, const carom_lbm_stage *stage,
                                          carom_surface_kind kind, carom_error *err) {
    for (int face = 0; face < flow->model->face_count; face++)
        if (stage->def.surfaces[face].kind == kind && flow->voxels.extents[face].straight_links == 0)
            return key_fail(err, stage->walls[face].node,
                            "no fluid can pass through '%s', as a wall covers all of it; let the box end where the "
                            "passage does, or before%s",
                            flow->model->walls.each[face].name, carom_lbm_case_place_of_mesh(flow));
    return CAROM_OK;
}

static carom_status check_ports(const carom_lbm_case *flow, const carom_lbm_stage *stage, carom_error *err) {
    const carom_model *model = flow->model;
    for (int port = model->face_count; port < model->opening_count; port++) {
        const carom_wall *wall = &model->walls.each[port];
        if (flow->voxels.extents[port].straight_links > 0) continue;
        const int axis = wall->face / 2;
        char bounds[BOUNDS_TEXT];
        carom_shape_describe_bounds(wall->within, model->box.dimensions, bounds);
        return key_fail(err, stage->walls[port].node,
                        "the port '%s' touches no fluid: its shape lies within %s, and its face at %c = %g; let the "
                        "shape reach the face, "
                        "at least a cell wide, where no wall or later port covers that%s",
                        wall->name, bounds, "xyz"[axis],
                        model->box.origin[axis] + wall->face % 2 * model->box.size[axis],
                        carom_lbm_case_place_of_mesh(flow));
    }
    return CAROM_OK;
}

/* A profile such as a sine has a rate of 0, but for rounding. */
static double min_rate(const carom_lbm_case *flow, const carom_lbm_stage *stage) {
    return 1e-9 * grid_cell_volume(&flow->model->grid) / stage->def.dt;
}

static carom_status check_way_out(const carom_lbm_case *flow, const carom_lbm_stage *stage, carom_error *err) {
    double net = 0, gross = 0;
    int widest = 0;
    for (int face = 0; face < flow->model->opening_count; face++) {
        const double rate = flow->voxels.extents[face].inflow_rate;
        net += rate;
        gross += fabs(rate);
        if (fabs(rate) > fabs(flow->voxels.extents[widest].inflow_rate)) widest = face;
    }
    if (flow->voxels.cells_at_open_faces > 0 || gross < min_rate(flow, stage) || fabs(net) < 0.01 * gross)
        return CAROM_OK;
    TRY(check_faces_are_clear(flow, stage, SURFACE_OPEN, err));
    return key_fail(err, stage->walls[widest].node,
                    "the fluid that passes through '%s' has nowhere to %s; give another face `pressure: 0`, or a port",
                    flow->model->walls.each[widest].name, net > 0 ? "go" : "come from");
}

carom_status carom_lbm_case_check_passage(const carom_lbm_case *flow, const carom_lbm_stage *stage, carom_error *err) {
    if (flow->voxels.fluid_cells == 0)
        return key_fail(err, carom_node_get(flow->model->root, "walls"),
                        "the walls fill the whole box; see that each plane's normal points into the fluid, and that a "
                        "container is `hollow` and lies in the box%s",
                        carom_lbm_case_place_of_mesh(flow));
    TRY(check_ports(flow, stage, err));
    TRY(check_faces_are_clear(flow, stage, SURFACE_INFLOW, err));
    return check_way_out(flow, stage, err);
}

carom_status carom_lbm_case_check_pockets(const carom_lbm_case *flow, const carom_lbm_stage *stage, carom_error *err) {
    const carom_wall_extent *extents = flow->voxels.extents;
    double sealed = 0, gross = 0;
    int worst = 0;
    for (int face = 0; face < flow->model->opening_count; face++) {
        sealed += extents[face].sealed_inflow_rate;
        gross += fabs(extents[face].inflow_rate);
        if (fabs(extents[face].sealed_inflow_rate) > fabs(extents[worst].sealed_inflow_rate)) worst = face;
    }
    if (flow->model->keeps_1_0_defaults || fabs(sealed) <= fmax(1e-3 * gross, min_rate(flow, stage))) return CAROM_OK;
    return key_fail(
        err, stage->walls[worst].node,
        "%.2g%% of the inflow, most of it through '%s', enters pockets with no way out, whose pressure would "
        "change for ever; leave a gap of fluid before the walls, give the face a `pressure` instead, or "
        "use a spacing that opens them",
        100 * fabs(sealed) / fmax(gross, fabs(sealed)), flow->model->walls.each[worst].name);
}

static bool has_fluid_at_corners(const carom_lbm_case *flow) {
    const carom_grid *layout = &flow->model->grid;
    for (int corner = 0; corner < 8; corner++) {
        double point[3];
        grid_point(layout, (corner & 1) * (layout->size[0] - 1), (corner >> 1 & 1) * (layout->size[1] - 1),
                   (corner >> 2) * (layout->size[2] - 1), point);
        if (carom_csg_tree_contains(&flow->solid.whole, point)) return false;
    }
    return true;
}

/* A solid mesh that reaches from one opening to the other is most often a tube, or the fluid's own volume. */
void carom_lbm_case_warn_of_bypass(const carom_lbm_case *flow) {
    const carom_model *model = flow->model;
    const carom_lbm_stage *stage = lbm_stage(&model->stages[0]);
    const double slack = model->grid.spacing / 2;
    for (int wall = model->opening_count; wall < model->walls.count; wall++) {
        const carom_shape *shape = &model->walls.each[wall].shape;
        if (!shape->mesh || shape->is_hollow || shape->is_rotated || shape->repeats > 0) continue;
        for (int k = 0; k < model->box.dimensions; k++) {
            const int face = flow->voxels.faces[k];
            if (face >= 0 && surface_is_opening(stage->def.surfaces[face].kind) &&
                surface_is_opening(stage->def.surfaces[face + 1].kind) &&
                fabs(shape->center[k] - model->box.origin[k] - model->box.size[k] / 2) + model->box.size[k] / 2 <
                    shape->half_size[k] + slack &&
                has_fluid_at_corners(flow))
                carom_model_warn(model, stage->walls[wall].node->key_place,
                                 "there is fluid outside '%s', and what passes there counts in the flow rates; if the "
                                 "mesh is the fluid's own volume, add `hollow: true`, and if it is a tube, fill the "
                                 "box's corners with another wall",
                                 model->walls.each[wall].name);
        }
    }
}
