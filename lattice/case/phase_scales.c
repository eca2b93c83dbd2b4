/* The scales of a flow of two phases: the time step that it needs, and what its cells cannot resolve. */
#include "core/vector.h"
#include "lattice/case/case.h"

/* In cells. A narrower drop dissolves, and one under the second width has its curvature wrong by some percent. */
static const double MIN_DROP_WIDTH = 6, RESOLVED_DROP_WIDTH = 16;
/* The share by which a pressure may compress a phase. Without a flow through the box, a light phase is most often one
 * body at one pressure, and only a pocket that is trapped feels the rest. */
static const double MAX_COMPRESSION = 0.03, MAX_COMPRESSION_OF_POCKET = 0.3;
/* A bubble gains all the room that the heavy phase around it loses. */
static const double MAX_COMPRESSION_OF_HEAVY = 0.006;

static bool flows_through(const carom_lbm_case *flow, const carom_lbm_def *def) {
    int openings = 0;
    for (int wall = 0; wall < flow->model->opening_count; wall++)
        openings += surface_is_opening(def->surfaces[wall].kind);
    return openings > 1;
}

static double highest_viscosity(const carom_lbm_def *def) {
    return fmax(def->density * def->viscosity, def->second.density * def->second.viscosity);
}

double carom_lbm_case_two_phase_step(const carom_lbm_case *flow, int index, double viscous_pressure) {
    const carom_lbm_def *def = &lbm_stage(&flow->model->stages[index])->def;
    const carom_flow_scales *scales = &flow->scales[index];
    const carom_box *box = &flow->model->box;
    const double dx = flow->model->grid.spacing;
    const double light = fmin(def->density, def->second.density), heavy = fmax(def->density, def->second.density);
    double head = 0;
    for (int k = 0; k < box->dimensions; k++) head += box->periodic[k] ? 0 : scales->pulls[k] * box->size[k] / 2;
    const double laplace = (box->dimensions - 1) * def->second.tension / (RESOLVED_DROP_WIDTH / 2 * dx);
    const double pressure = fmax(fmax(laplace, heavy * fmax(head, scales->expected * scales->expected / 2)),
                                 viscous_pressure * highest_viscosity(def) / def->viscosity + scales->drop / 2);
    const double of_heavy = heavy * (heavy > light ? MAX_COMPRESSION_OF_HEAVY : MAX_COMPRESSION);
    const double stiffness =
        fmin(of_heavy, light * (flows_through(flow, def) ? MAX_COMPRESSION : MAX_COMPRESSION_OF_POCKET));
    return SOUND_SPEED * dx * sqrt(stiffness / pressure);
}

/* The tension alone gives it a share of the speed of a wave a cell long, whether inertia or viscosity holds that back.
 */
double carom_lbm_case_interface_speed(const carom_lbm_case *flow, const carom_lbm_def *def, double expected) {
    const double viscous =
        def->second.tension / (def->density * def->viscosity + def->second.density * def->second.viscosity);
    const double inertial =
        sqrt(def->second.tension / ((def->density + def->second.density) * flow->model->grid.spacing));
    return fmax(expected, 0.3 * fmin(viscous, inertial));
}

/* The narrowest part of the second phase that the scene shows: of its shape, or of an opening that lets it in. */
static double narrowest_part(const carom_lbm_case *flow, const carom_lbm_stage *stage, const carom_node **node) {
    const carom_model *model = flow->model;
    double width = flow->settings->second_shape ? carom_shape_width(flow->settings->second_shape) : HUGE_VAL;
    *node = flow->settings->second_node;
    for (int wall = 0; wall < model->opening_count; wall++) {
        const double across = pow(flow_opening_area(flow, wall), 1.0 / (model->box.dimensions - 1));
        if (stage->def.surfaces[wall].entering < 1 || across >= width) continue;
        width = across;
        *node = carom_node_get(stage->walls[wall].node, "second");
    }
    return width;
}

static carom_status check_placed(const carom_lbm_case *flow, carom_error *err) {
    const carom_grid *layout = &flow->model->grid;
    double cells = 0;
    for (size_t k = 0; k < grid_own_cells(layout) && flow->first_fractions; k++)
        cells += (double)flow->first_fractions[k];
    TRY(carom_allreduce_sum(flow->device->ranks, &cells, 1, err));
    if (!flow->settings->second_node || !flow->first_fractions) return CAROM_OK;
    if (cells == 0 && (flow->settings->second_shape || flow->settings->second_field.formula.tree))
        return key_fail(err, flow->settings->second_node,
                        "this holds no fluid; see that it lies in the box, in the same units, and outside the walls");
    const double width = layout->box.dimensions == 2 ? sqrt(4 / CAROM_PI * cells) : cbrt(6 / CAROM_PI * cells);
    if (cells == 0 || width >= MIN_DROP_WIDTH * 0.75) return CAROM_OK;
    return key_fail(err, flow->settings->second_node,
                    "the second phase would make a drop only %.2g cells across, which dissolves; use a spacing of %.8g "
                    "or less",
                    width, carom_lbm_case_spacing_within(flow, width * layout->spacing / RESOLVED_DROP_WIDTH));
}

static carom_status check_stage(const carom_lbm_case *flow, int index, carom_error *err) {
    const carom_model *model = flow->model;
    const carom_lbm_stage *stage = lbm_stage(&model->stages[index]);
    const carom_node *node;
    const double width = narrowest_part(flow, stage, &node), cells = width / model->grid.spacing * (1 + 1e-9);
    if (cells < MIN_DROP_WIDTH)
        return key_fail(err, node,
                        "the second phase is only %.3g cells across here, and the grid cannot hold a drop or a film "
                        "under %g; use a spacing of %.8g or less",
                        cells, MIN_DROP_WIDTH, carom_lbm_case_spacing_within(flow, width / RESOLVED_DROP_WIDTH));
    if (cells < RESOLVED_DROP_WIDTH * 0.75)
        carom_model_warn(model, node->key_place,
                         "the second phase is only %.3g cells across here, so its pressure and its drops may be out "
                         "by several percent; use a spacing of %.8g or less",
                         cells, carom_lbm_case_spacing_within(flow, width / RESOLVED_DROP_WIDTH));
    const double longest = fluid_capillary_step(&model->grid, &stage->def);
    if (stage->def.dt <= 2 * longest) return CAROM_OK;
    return node_fail(err, stage->pace,
                     "the surface tension would be unstable at this time step; give a `dt` of %.2g or less, or give "
                     "`speed` in its place",
                     longest);
}

carom_status carom_lbm_case_check_phases(const carom_lbm_case *flow, carom_error *err) {
    for (int k = 0; k < flow->model->stage_count; k++) TRY(check_stage(flow, k, err));
    return check_placed(flow, err);
}

void carom_lbm_case_describe_phases(const carom_lbm_case *flow, int index, double length, FILE *stream) {
    const carom_lbm_stage *stage = lbm_stage(&flow->model->stages[index]);
    const carom_lbm_def *def = &stage->def;
    const carom_node *node;
    const double dx = flow->model->grid.spacing, speed = flow->scales[index].expected, tension = def->second.tension;
    const double weight = fabs(def->density - def->second.density) * vector_length(flow->scales[index].pulls);
    const double heavy = fmax(def->density, def->second.density);
    length = fmin(length, narrowest_part(flow, stage, &node));
    fprintf(
        stream, "           second phase: %.4g times as dense, %.4g times as viscous; an interface about %.2g thick\n",
        def->second.density / def->density,
        def->second.density * def->second.viscosity / (def->density * def->viscosity), 4 * INTERFACE_THICKNESS * dx);
    if (tension > 0)
        fprintf(stream,
                "           over a length of %.4g: capillary number %.3g, Weber number %.3g, Bond number %.3g\n",
                length, def->density * def->viscosity * speed / tension, heavy * speed * speed * length / tension,
                weight * length * length / tension);
    fprintf(stream, "           drops and films under %.3g across are not resolved", MIN_DROP_WIDTH * dx);
    /* Inertia breaks a drop whose Weber number passes about 12. */
    if (tension > 0 && 12 * tension < MIN_DROP_WIDTH * dx * heavy * speed * speed)
        fputs(", and the flow is fast enough to make such spray", stream);
    if (tension > 0 && tension < weight * pow(2 * dx, 2))
        fprintf(stream, "; nor are menisci, as the capillary length is %.2g", sqrt(tension / weight));
    fputc('\n', stream);
    if (def->dt < stage->usual_dt / 2 && heavy > 4 * fmin(def->density, def->second.density))
        fprintf(stream,
                "           the step is %.2g times shorter than `speed` needs, as the light phase is soft; a denser "
                "one would be faster\n",
                stage->usual_dt / def->dt);
}

void carom_lbm_case_review_phases(const carom_lbm_case *flow, int index) {
    const carom_phase_totals *totals = &flow->phase_totals;
    const carom_stage *stage = &flow->model->stages[index];
    const double all = grid_cell_volume(&flow->model->grid) * (double)flow->voxels.fluid_cells;
    const double rooms[2] = {all - totals->room, totals->room};
    for (int k = 0; k < 2; k++) {
        const double compression = fabs(totals->volumes[k] / rooms[k] - 1);
        if (rooms[k] > 50 * grid_cell_volume(&flow->model->grid) && compression > 2 * MAX_COMPRESSION)
            carom_model_warn(flow->model, stage->node->place,
                             "as '%s' ends, the pressure has changed the density of the %s phase by %.2g%%; give a "
                             "`dt` of %.2g or less",
                             stage->name, k ? "second" : "first", 100 * compression,
                             stage->dt * sqrt(MAX_COMPRESSION / 2 / compression));
    }
}
