/* What `carom check` tells of a fluid. */
#include "lattice/case/case.h"

static void print_cells(const carom_lbm_case *flow, FILE *stream) {
    const carom_grid *layout = &flow->model->grid;
    const size_t cells = grid_cells(layout), solids = cells - flow->voxels.fluid_cells;
    fprintf(stream, "fluid      ");
    for (int k = 0; k < layout->box.dimensions; k++) fprintf(stream, "%s%d", k ? " x " : "", layout->size[k]);
    fprintf(stream, " = %zu cells of side %g, in %s; density %g", cells, layout->spacing,
            layout->is_half ? "half" : "float", flow->settings->density);
    if (solids > 0)
        fprintf(stream, "; %zu are solid, a volume of %.6g", solids, (double)solids * grid_cell_volume(layout));
    if (layout->is_sparse && solids > 0)
        fprintf(stream, "; only the %.3g%% that are fluid are stored",
                100 * (double)flow->voxels.fluid_cells / (double)cells);
    fputc('\n', stream);
}

/* The narrowest obstacle, or else the narrowest side. */
static double reynolds_length(const carom_lbm_case *flow) {
    const carom_model *model = flow->model;
    double length = HUGE_VAL;
    for (int k = 0; k < model->box.dimensions; k++)
        if (!model->box.periodic[k] || carom_box_is_periodic(&model->box)) length = fmin(length, model->box.size[k]);
    for (int wall = model->opening_count; wall < model->walls.count; wall++) {
        const double width = carom_lbm_case_obstacle_width(flow, wall);
        length = fmin(length, width);
    }
    return length;
}

static void print_openings(const carom_lbm_case *flow, FILE *stream) {
    const carom_model *model = flow->model;
    for (int face = 0; face < model->opening_count; face++) {
        const carom_surface_kind kind = lbm_stage(&model->stages[0])->def.surfaces[face].kind;
        if (!surface_is_opening(kind)) continue;
        const carom_wall_extent extent = flow->voxels.extents[face];
        fprintf(stream, "opening    %s: %s of %.4g", model->walls.each[face].name,
                model->box.dimensions == 3 ? "an area" : "a width", flow_opening_area(flow, face));
        if (kind == SURFACE_INFLOW) fprintf(stream, "; without a ramp, %.4g flows in", extent.inflow_rate);
        fputc('\n', stream);
    }
}

static void print_flow_numbers(const carom_lbm_case *flow, int index, double length, FILE *stream) {
    const carom_grid *layout = &flow->model->grid;
    const carom_lbm_def *def = &lbm_stage(&flow->model->stages[index])->def;
    const carom_flow_scales *scales = &flow->scales[index];
    const bool is_guess = lbm_stage(&flow->model->stages[index])->speed == 0 && scales->expected > scales->imposed;
    fprintf(stream,
            "           at a speed of %s%.4g: Reynolds number %.4g over a length of %.4g, Mach number %.3g; relaxation "
            "time %.5g\n",
            is_guess ? "at most about " : "", scales->expected, scales->expected * length / def->viscosity, length,
            scales->expected * def->dt / (SOUND_SPEED * layout->spacing), fluid_relaxation_time(layout, def));
}

static void print_passage(const carom_lbm_case *flow, int index, FILE *stream) {
    const carom_passage *passage = &flow->passages[index];
    const char *inlet = flow->model->walls.count > 0 ? flow->model->walls.each[passage->inlet].name : "";
    if (isnan(passage->width))
        fprintf(stream, "           the widest way from %s is too narrow to be measured among so many cells\n", inlet);
    else if (isfinite(passage->width) && passage->width > 0)
        fprintf(stream, "           the widest way from %s narrows to %.4g, or %.3g cells: Reynolds number %.4g\n",
                inlet, passage->width, passage->width / flow->model->grid.spacing,
                flow->scales[index].expected * passage->width / lbm_stage(&flow->model->stages[index])->def.viscosity);
}

static void print_scalars(const carom_lbm_case *flow, int index, FILE *stream) {
    const carom_lbm_def *def = &lbm_stage(&flow->model->stages[index])->def;
    if (def->temperature > 0)
        fprintf(stream, "           at kT %g, a cell moves by %.3g cells in a step\n", def->temperature,
                fluid_thermal_speed(&flow->model->grid, def));
    for (int k = 0; k < grid_solutes(&flow->model->grid); k++) {
        const double diffusivity = def->scalars[k].diffusivity;
        const double passes = scalar_passes(&flow->model->grid, def->scalars, k, flow->model->stages[index].dt);
        fprintf(stream, "           %s, from %g to %g: ", flow->model->scalar_names[k], flow->scalar_spans[k][0],
                flow->scalar_spans[k][1]);
        if (diffusivity > 0)
            fprintf(stream, "Peclet number of a cell %.3g; ",
                    flow->scales[index].expected * flow->model->grid.spacing / diffusivity);
        fprintf(stream, "%.0f pass%s in a step\n", passes, passes > 1 ? "es" : "");
    }
}

static void print_moving_walls(const carom_lbm_case *flow, const carom_stage *stage, FILE *stream) {
    for (int wall = 0; wall < flow->model->walls.count; wall++) {
        if (!flow->still_walls.each[wall].is_left_out) continue;
        const double speed = carom_lbm_case_part_speed(flow, stage, wall);
        fprintf(stream, "           %s moves at up to %.3g, or %.2g cells a step\n", flow->model->walls.each[wall].name,
                speed, speed * stage->dt / flow->model->grid.spacing);
    }
}

/* Rates are rough: those of a recent GPU, and of a core with AVX2. */
static double seconds_for(const carom_lbm_case *flow, int index, double steps) {
    const carom_grid *layout = &flow->model->grid;
    const carom_lbm_def *def = &lbm_stage(&flow->model->stages[index])->def;
    double work = layout->has_second_phase ? 4 : !def->is_frozen;
    for (int k = 0; k < grid_solutes(layout); k++)
        work += 0.5 * scalar_passes(layout, def->scalars, k, flow->model->stages[index].dt);
    const double cells =
        (double)(layout->is_sparse ? 2 * flow->voxels.fluid_cells : grid_cells(layout)) * layout->box.dimensions / 3;
    const double rate =
        (flow->device->is_gpu ? 2.5e10 : 6e7 * flow->device->threads) * ranks_count(flow->device->ranks);
    return steps * work * (cells / rate + (flow->device->is_gpu ? 4e-6 : 1e-6));
}

static void print_estimate(const carom_lbm_case *flow, int index, FILE *stream) {
    const carom_stage *stage = &flow->model->stages[index];
    const double steps = stage->steady > 0 ? carom_lbm_case_steps_to_steady(flow, index) : (double)stage->steps;
    if (steps == 0 || isinf(steps)) return;
    const double seconds = seconds_for(flow, index, fmin(steps, (double)stage->steps));
    fputs("           ", stream);
    if (stage->steady > 0)
        fprintf(stream, "steady after roughly %.1g steps%s; ", steps,
                steps > (double)stage->steps ? ", which is more than it has" : "");
    fprintf(stream, "takes roughly %.2g %s here\n",
            seconds > 5400 ? seconds / 3600
            : seconds > 90 ? seconds / 60
                           : seconds,
            seconds > 5400 ? "hours"
            : seconds > 90 ? "minutes"
                           : "seconds");
}

void carom_lbm_case_describe(const void *self, FILE *stream) {
    const carom_lbm_case *flow = self;
    const carom_model *model = flow->model;
    print_cells(flow, stream);
    print_openings(flow, stream);
    for (int wall = model->opening_count; wall < model->walls.count; wall++) {
        const double cells = carom_lbm_case_obstacle_width(flow, wall) / model->grid.spacing;
        if (!isinf(cells)) fprintf(stream, "obstacle   %s: %.4g cells across\n", model->walls.each[wall].name, cells);
    }
}

void carom_lbm_case_describe_numbers(const carom_lbm_case *flow, const carom_stage *stage, FILE *stream) {
    const int index = (int)(stage - flow->model->stages);
    print_flow_numbers(flow, index, reynolds_length(flow), stream);
    if (flow->model->grid.has_second_phase) carom_lbm_case_describe_phases(flow, index, reynolds_length(flow), stream);
    print_moving_walls(flow, stage, stream);
    print_passage(flow, index, stream);
    print_scalars(flow, index, stream);
    print_estimate(flow, index, stream);
}
