#include "lattice/reports/wall_report.h"

/* Over the first phase's density. A formula may be infinite where nothing is sheared, as a power law is; the step has
 * the same bound. */
static double viscosity_at_wall(const carom_wall_report *r, const carom_lbm_case *flow, size_t index,
                                double shear_rate) {
    const carom_lbm_stage *stage = lbm_stage(flow->stage);
    if (flow->model->grid.has_second_phase) {
        const carom_second_phase *second = &stage->def.second;
        const double share = (double)mixture_share(
            (real)carom_wall_probe_value(&r->probes, index, VALUE_OF_FIRST_SCALAR + grid_solutes(&flow->model->grid)));
        return (1 - share) * stage->def.viscosity + share * second->viscosity * second->density / stage->def.density;
    }
    if (!stage->viscosity.tree) return stage->def.viscosity;
    double values[FLUID_VARIABLES] = {[VARIABLE_SHEAR_RATE] = shear_rate};
    const carom_lbm_forcing forcing = carom_lbm_case_forcing(flow);
    forcing.times(forcing.context, (double)flow->fluid->step, values + VARIABLE_TIME);
    memcpy(values + VARIABLE_PLACE, r->surface.points + 3 * index, sizeof(double[3]));
    for (int k = 0; k < flow->model->grid.scalars; k++)
        values[VARIABLE_SCALARS + k] = carom_wall_probe_value(&r->probes, index, VALUE_OF_FIRST_SCALAR + k);
    const double dx = flow->model->grid.spacing;
    return fmin(carom_formula_evaluate(&stage->viscosity, values),
                (MAX_RELAXATION_TIME - 0.5) * dx * dx / (3 * stage->def.dt));
}

static void store_vector(dvec vector, float *to) {
    for (int k = 0; k < 3; k++) to[k] = (float)dvec_along(vector, k);
}

static carom_status lay_out_surface(carom_wall_report *r, const carom_grid *layout, carom_error *err) {
    const size_t count = r->mesh.vertices.count;
    carom_wall_surface *s = &r->surface;
    *s = (carom_wall_surface){.vertex_count = count,
                              .polygon_count = r->mesh.polygon_count,
                              .corners = r->mesh.corners,
                              .polygons = r->mesh.polygons};
    TRY_TAKE(&r->arena, s->points, 3 * count, err);
    TRY_TAKE(&r->arena, s->walls, count, err);
    TRY_TAKE(&r->arena, s->normals, 3 * count, err);
    TRY_TAKE(&r->arena, s->pressures, count, err);
    TRY_TAKE(&r->arena, s->shear_stresses, 3 * count, err);
    TRY_TAKE(&r->arena, s->shear_magnitudes, count, err);
    for (size_t k = 0; k < count; k++) {
        const carom_wall_vertex *vertex = &r->mesh.vertices.items[k];
        grid_point(layout, vertex->place.x, vertex->place.y, vertex->place.z, s->points + 3 * k);
        store_vector(vertex->normal, s->normals + 3 * k);
        s->walls[k] = vertex->wall;
    }
    return CAROM_OK;
}

carom_status carom_wall_report_create(carom_wall_report *r, const carom_lbm_case *flow, const bool *walls,
                                      carom_error *err) {
    const carom_crossings_def def = {.layout = &flow->model->grid,
                                     .solid = &flow->solid,
                                     .surfaces = lbm_stage(flow->stage)->def.surfaces,
                                     .wall_count = flow->model->walls.count,
                                     .device = flow->device};
    TRY_TAKE(&r->arena, r->motions, def.wall_count, err);
    carom_crossings crossings = {0};
    carom_status status = carom_crossings_create(&crossings, &def, &flow->voxels, err);
    if (status == CAROM_OK && ranks_is_first(flow->device->ranks))
        status = carom_wall_contour_create(&r->mesh, &crossings, walls, err);
    if (status == CAROM_OK) status = carom_wall_probes_create(&r->probes, flow->fluid, &crossings, &r->mesh, err);
    carom_crossings_destroy(&crossings);
    return status == CAROM_OK ? lay_out_surface(r, def.layout, err) : status;
}

/* The traction on a rigid wall, less its normal part, is the viscosity times the slope of the relative velocity. */
static dvec shear_stress_at(const carom_wall_report *r, const carom_lbm_case *flow, size_t index) {
    const carom_wall_vertex *vertex = &r->mesh.vertices.items[index];
    const carom_grid *layout = &flow->model->grid;
    if (lbm_stage(flow->stage)->def.surfaces[vertex->wall].kind != SURFACE_NO_SLIP) return dvec_of(0, 0, 0);
    const dvec slope = carom_wall_probe_slope(&r->probes, index, &r->motions[vertex->wall], layout->spacing);
    const dvec shear = dvec_add_scaled(slope, vertex->normal, -dvec_dot(slope, vertex->normal));
    return dvec_scale(shear, flow->settings->density * viscosity_at_wall(r, flow, index, dvec_length(shear)));
}

carom_status carom_wall_report_update(carom_wall_report *r, const carom_lbm_case *flow, carom_error *err) {
    const carom_lbm_forcing forcing = carom_lbm_case_forcing(flow);
    for (int k = 0; k < flow->model->walls.count; k++)
        TRY(forcing.wall(forcing.context, (double)flow->fluid->step, k, &r->motions[k], err));
    TRY(carom_wall_probes_fetch(&r->probes, flow->fluid, err));
    const carom_wall_surface *s = &r->surface;
#pragma omp parallel for schedule(static) num_threads(flow->device->threads)
    for (size_t k = 0; k < s->vertex_count; k++) {
        const dvec stress = shear_stress_at(r, flow, k);
        store_vector(stress, s->shear_stresses + 3 * k);
        s->shear_magnitudes[k] = (float)dvec_length(stress);
        s->pressures[k] = (float)carom_wall_probe_value(&r->probes, k, VALUE_OF_PRESSURE);
    }
    return CAROM_OK;
}

void carom_wall_report_destroy(carom_wall_report *r) {
    carom_wall_probes_destroy(&r->probes);
    carom_wall_contour_destroy(&r->mesh);
    carom_arena_destroy(&r->arena);
    *r = (carom_wall_report){0};
}
