/* Where the second phase starts, and the pressure that holds the two at rest. */
#include "core/vector.h"
#include "lattice/case/case.h"

#include <stdlib.h>

/* The points of a Korobov lattice, which spread evenly along any direction. */
enum { POINTS_IN_CELL = 251 };
static const int GENERATORS[3] = {1, 70, 44};

static void point_in_cell(const carom_grid *layout, carom_cell at, int k, double point[3]) {
    double offsets[3];
    for (int axis = 0; axis < 3; axis++)
        offsets[axis] = (k * GENERATORS[axis] % POINTS_IN_CELL + 0.5) / POINTS_IN_CELL - 0.5;
    grid_point(layout, at.x + offsets[0], at.y + offsets[1], at.z + offsets[2], point);
}

typedef struct {
    const carom_lbm_case *flow;
    float *fractions; /* of the rank's own cells */
} placing;

static bool fill_block(void *context, const carom_csg_tree *tree, carom_cell_block block) {
    const placing *p = context;
    const carom_grid *layout = &p->flow->model->grid;
    if (tree->state == CSG_EMPTY) return true;
    carom_csg_tree near;
    const bool has_memory = carom_csg_tree_reserve(tree, &near);
    for (size_t k = 0; k < block_cells(block) && has_memory; k++) {
        const carom_cell at = block_cell(block, k);
        const size_t index = cell_index(layout->size, at);
        if (!grid_owns(layout, index)) continue;
        double point[3];
        grid_point(layout, at.x, at.y, at.z, point);
        carom_csg_prune(tree, point, layout->spacing, &near);
        int inside = near.state == CSG_FULL ? POINTS_IN_CELL : 0;
        for (int n = 0; n < POINTS_IN_CELL && near.state == CSG_MIXED; n++) {
            point_in_cell(layout, at, n, point);
            inside += carom_csg_tree_contains(&near, point);
        }
        p->fractions[index - grid_own_start(layout)] = (float)inside / POINTS_IN_CELL;
    }
    carom_csg_tree_destroy(&near);
    return has_memory;
}

static carom_status fill_shape(placing *p, carom_error *err) {
    const carom_grid *layout = &p->flow->model->grid;
    const carom_wall wall = {.name = "second", .shape = *p->flow->settings->second_shape};
    carom_csg solid;
    carom_status status = carom_csg_create(&layout->box, layout->spacing, (carom_wall_set){.each = &wall, .count = 1},
                                           0, &(const bool){false}, 0, &solid, err);
    if (status == CAROM_OK && !carom_traverse_blocks(layout, &solid.whole, p->flow->device->threads, fill_block, p))
        status = carom_out_of_memory(err);
    carom_csg_destroy(&solid);
    return status;
}

/* A formula that differs between a cell's corners is sampled all over it. */
static double fraction_of_field(const carom_model *model, const carom_initial_field *field, size_t index) {
    const carom_cell at = cell_at_index(model->grid.size, index);
    double point[3];
    grid_point(&model->grid, at.x, at.y, at.z, point);
    const double middle = carom_initial_field_at(model, field, index, point);
    bool is_even = true;
    for (int k = 0; k < 1 << model->box.dimensions && field->formula.tree && (middle == 0 || middle == 1); k++) {
        grid_point(&model->grid, at.x + (k & 1 ? 0.499 : -0.499), at.y + (k & 2 ? 0.499 : -0.499),
                   at.z + (k & 4 ? 0.499 : -0.499), point);
        is_even &= carom_initial_field_at(model, field, index, point) == middle;
    }
    double sum = 0;
    for (int k = 0; k < POINTS_IN_CELL && !is_even; k++) {
        point_in_cell(&model->grid, at, k, point);
        sum += carom_initial_field_at(model, field, index, point);
    }
    return is_even ? middle : sum / POINTS_IN_CELL;
}

static carom_status fill_field(placing *p, carom_error *err) {
    const carom_model *model = p->flow->model;
    const size_t first = grid_own_start(&model->grid), count = grid_own_cells(&model->grid);
#pragma omp parallel for schedule(static) num_threads(p->flow->device->threads)
    for (size_t k = 0; k < count; k++)
        if (!voxels_is_solid(&p->flow->voxels, &model->grid, first + k))
            p->fractions[k] = (float)fraction_of_field(model, &p->flow->settings->second_field, first + k);
    for (size_t k = 0; k < count; k++) {
        if (p->fractions[k] >= 0 && p->fractions[k] <= 1) continue;
        const carom_cell at = cell_at_index(model->grid.size, first + k);
        double point[3];
        char place[PLACE_TEXT];
        grid_point(&model->grid, at.x, at.y, at.z, point);
        carom_lbm_case_describe_place(p->flow, point, place);
        return node_fail(err, p->flow->settings->second_node,
                         "the second phase's fraction comes to %g at %s; keep it from 0 to 1, as a condition such as "
                         "`y < 0.5` does",
                         (double)p->fractions[k], place);
    }
    return CAROM_OK;
}

carom_status carom_lbm_case_place_second(carom_lbm_case *flow, carom_error *err) {
    const carom_grid *layout = &flow->model->grid;
    placing p = {.flow = flow, .fractions = calloc(grid_own_cells(layout), sizeof *p.fractions)};
    flow->first_fractions = p.fractions;
    carom_status status = p.fractions ? CAROM_OK : carom_out_of_memory(err);
    if (status == CAROM_OK && flow->settings->second_node)
        status = (flow->settings->second_shape ? fill_shape : fill_field)(&p, err);
    TRY(carom_ranks_agree(flow->device->ranks, status, err));
    for (size_t k = 0; k < grid_own_cells(layout) && p.fractions; k++)
        if (voxels_is_solid(&flow->voxels, layout, grid_own_start(layout) + k)) p.fractions[k] = 0;
    return CAROM_OK;
}

static carom_status give_placed(void *context, size_t first, size_t count, float *fractions, carom_error *err) {
    (void)err;
    const carom_lbm_case *flow = context;
    memcpy(fractions, flow->first_fractions + (first - grid_own_start(&flow->model->grid)), count * sizeof *fractions);
    return CAROM_OK;
}

carom_status carom_lbm_case_fill_second(carom_lbm_case *flow, carom_error *err) {
    return carom_phases_fill(flow->fluid, give_placed, flow, err);
}

/* Its middle, and the mean fraction there. */
static carom_status survey_opening(const carom_lbm_case *flow, int wall, double middle[3], double *fraction,
                                   carom_error *err) {
    const carom_grid *layout = &flow->model->grid;
    const carom_cells held = grid_held(layout);
    const carom_voxels *o = &flow->voxels;
    int64_t sums[5] = {0};
    for (const carom_boundary_cell *cell = o->cells + o->own_first; cell < o->cells + o->own_end; cell++) {
        if (!flow_cell_is_at(flow, cell, wall)) continue;
        const carom_cell at = cell_in_whole(held.dimensions, &held, cell->at);
        const int64_t own[] = {at.x, at.y, at.z, 1,
                               flow->first_fractions[cell_index(layout->size, at) - grid_own_start(layout)] > 0.5F};
        for (size_t k = 0; k < COUNT_OF(sums); k++) sums[k] += own[k];
    }
    TRY(carom_allreduce_sum_int(flow->device->ranks, sums, COUNT_OF(sums), err));
    const double cells = fmax(1, (double)sums[3]);
    grid_point(layout, (double)sums[0] / cells, (double)sums[1] / cells, (double)sums[2] / cells, middle);
    middle[flow_axis_of_face(flow, wall)] += (flow_side_of_face(flow, wall) - 0.5) * layout->spacing;
    *fraction = (double)sums[4] / cells;
    return CAROM_OK;
}

/* Each phase bears its own weight from the interface's mean height, where the two differ by Laplace's jump. That is
 * exact for a pool, and for a drop with no weight. The lighter phase is the softer, and so starts nearest to 0. */
carom_status carom_lbm_case_rest_phases(carom_lbm_case *flow, const double gravity[3], carom_error *err) {
    const carom_lbm_def *def = &flow->fluid->def;
    const carom_box *box = &flow->model->box;
    carom_phase_totals totals;
    TRY(carom_phases_total(flow->fluid, &totals, err));
    carom_resting_pressure p = {.jump = def->second.tension * totals.curvature};
    for (int k = 0; k < 3; k++) {
        p.point[k] = totals.has_interface ? totals.interface_center[k] : box->origin[k] + box->size[k] / 2;
        p.gravity[k] = gravity[k];
    }
    p.base = def->second.density < def->density ? -p.jump : 0;
    for (int wall = flow->model->opening_count - 1; wall >= 0; wall--) {
        if (def->surfaces[wall].kind != SURFACE_OPEN) continue;
        double middle[3], share, head = 0;
        TRY(survey_opening(flow, wall, middle, &share, err));
        for (int k = 0; k < box->dimensions; k++) head += gravity[k] * (middle[k] - p.point[k]);
        p.base = -share * p.jump - head * (def->density + share * (def->second.density - def->density));
    }
    carom_phases_add_pressure(flow->fluid, p);
    return CAROM_OK;
}

static carom_status give_assigned(void *values, size_t first, size_t count, float *fractions, carom_error *err) {
    (void)err;
    for (size_t k = 0; k < count; k++) fractions[k] = (float)((const double *)values)[first + k];
    return CAROM_OK;
}

carom_status carom_lbm_case_set_second(carom_lbm_case *flow, const double *fractions, carom_error *err) {
    for (size_t k = 0; k < grid_cells(&flow->model->grid); k++)
        if (!(fractions[k] >= 0 && fractions[k] <= 1))
            return carom_fail(err, CAROM_BAD_INPUT, "'second' is a fraction, and reaches %g; keep it from 0 to 1",
                              fractions[k]);
    return carom_phases_fill(flow->fluid, give_assigned, (void *)fractions, err);
}
