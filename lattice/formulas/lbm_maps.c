/* Which formulas the device evaluates in a step, and where their variables and results lie. */
#include "lattice/lbm.h"

#include <stdlib.h>

typedef struct {
    carom_lbm *fluid;
    carom_kernels *kernels;
    const carom_voxels *voxels;
    carom_arena scratch;
} builder;

/* Points of one wall, with their places among its results. */
typedef struct {
    real *rows; /* as in carom_map, with `capacity` in each */
    uint32_t *targets;
    size_t count, capacity;
} point_list;

static carom_status add_map(builder *b, carom_map_kind kind, double delay, const carom_formula *formula,
                            carom_map_job job, carom_error *err) {
    carom_lbm_maps *maps = &b->fluid->maps;
    carom_map *map = calloc(1, sizeof *map);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the list is of pointers. */
    if (!map || !APPEND(maps->each, map)) {
        free(map);
        return carom_out_of_memory(err);
    }
    *map = (carom_map){.kind = kind, .delay = delay, .job = job};
    return carom_map_compile(map, b->kernels, b->fluid->device, formula, DRIVE_STEPS + 1, err);
}

static carom_status place_slots(builder *b, carom_error *err) {
    carom_lbm *f = b->fluid;
    const carom_cell *places = f->sparse.host_places.data;
    const size_t count = f->sparse.count;
    real *rows;
    TRY_TAKE(&b->scratch, rows, 3 * count, err);
    for (size_t slot = 0; slot < count; slot++) {
        const carom_cell at = cell_in_whole(f->cells.dimensions, &f->cells, places[slot]);
        double point[3];
        grid_point(&f->layout, at.x, at.y, at.z, point);
        for (size_t k = 0; k < 3; k++) rows[k * count + slot] = (real)point[k];
    }
    return carom_array_upload(f->device, &f->maps.places, rows, 3 * count * sizeof *rows, err);
}

static carom_status map_slots(builder *b, carom_map_kind kind, double delay, const carom_formula *formula,
                              real *results, double scale, double offset, carom_error *err) {
    if (fluid_formulas_use(formula, 1) & USES_PLACE && !b->fluid->maps.places.data) TRY(place_slots(b, err));
    const carom_map_job job = {.results = (char *)results,
                               .stride = sizeof *results,
                               .scale = (real)scale,
                               .offset = (real)offset,
                               .count = b->fluid->sparse.count};
    return add_map(b, kind, delay, formula, job, err);
}

static carom_status map_cells(builder *b, carom_error *err) {
    carom_lbm *f = b->fluid;
    const carom_lbm_def *def = &f->def;
    const size_t count = f->sparse.count;
    if (def->cell_viscosity)
        TRY(map_slots(b, MAPS_OF_FLOW, 1, def->cell_viscosity, f->maps.cell_taus.data,
                      3 * def->dt / (f->layout.spacing * f->layout.spacing), 0.5, err));
    if (def->acceleration_field) TRY(carom_array_reserve(f->device, 3 * count * sizeof(real), &f->maps.pushes, err));
    for (int axis = 0; axis < f->cells.dimensions && def->acceleration_field; axis++) {
        const carom_formula *along = &def->acceleration_field[axis];
        TRY(map_slots(b, fluid_formulas_use(along, 1) & USES_TIME ? MAPS_OF_FLOW : MAPS_OF_PLACE, 0.5, along,
                      (real *)f->maps.pushes.data + (size_t)axis * count, def->dt / 2 / fluid_velocity_unit(f), 0,
                      err));
    }
    for (int k = 0; k < f->layout.scalars; k++) {
        carom_scalar *s = &f->scalars[k];
        if (!def->scalars[k].source) continue;
        TRY(carom_array_reserve(f->device, count * sizeof(real), &s->sources, err));
        /* All passes see the mean of the times at which they begin. */
        TRY(map_slots(b, MAPS_OF_SOURCES, 0.5 - 0.5 / s->passes, def->scalars[k].source, s->sources.data, 1, 0, err));
    }
    return CAROM_OK;
}

static carom_status begin_points(builder *b, size_t capacity, point_list *list, carom_error *err) {
    *list = (point_list){.capacity = capacity};
    TRY_TAKE(&b->scratch, list->rows, 4 * capacity, err);
    TRY_TAKE(&b->scratch, list->targets, capacity, err);
    return CAROM_OK;
}

static void add_point(point_list *list, const double point[3], double weight, size_t target) {
    for (size_t k = 0; k < 4; k++) list->rows[k * list->capacity + list->count] = (real)(k < 3 ? point[k] : weight);
    list->targets[list->count++] = (uint32_t)target;
}

/* The list must be full. */
static carom_status map_points(builder *b, carom_map_kind kind, double delay, const carom_formula *formula,
                               const point_list *list, carom_map_job job, carom_error *err) {
    job.scale = 1;
    job.count = (uint32_t)list->count;
    TRY(add_map(b, kind, delay, formula, job, err));
    carom_map *map = b->fluid->maps.each.items[b->fluid->maps.each.count - 1];
    TRY(carom_array_upload(b->fluid->device, &map->points, list->rows, 4 * list->count * sizeof(real), err));
    TRY(carom_array_upload(b->fluid->device, &map->targets, list->targets, list->count * sizeof(uint32_t), err));
    map->job.weights = (const real *)map->points.data + 3 * list->count;
    map->job.targets = map->targets.data;
    return CAROM_OK;
}

/* Each link takes the velocity along it, where it crosses the face. */
static carom_status map_inflow(builder *b, int wall, int axis, carom_error *err) {
    const carom_lbm *f = b->fluid;
    const carom_voxels *o = b->voxels;
    size_t count = 0;
    for (size_t link = f->first_link; link < f->first_link + f->link_count; link++)
        count += o->links[link].wall == wall;
    point_list list;
    TRY(begin_points(b, count, &list, err));
    for (const carom_boundary_cell *cell = o->cells + o->own_first; cell < o->cells + o->own_end; cell++)
        for (size_t link = cell->first_link; link < cell->first_link + (size_t)count_bits(cell->cut); link++) {
            if (o->links[link].wall != wall) continue;
            const carom_cell at = cell_in_whole(f->cells.dimensions, &f->cells, cell->at);
            const int i = o->links[link].direction;
            double point[3];
            grid_point(&f->layout, at.x - direction_along(i, 0) / 2.0, at.y - direction_along(i, 1) / 2.0,
                       at.z - direction_along(i, 2) / 2.0, point);
            add_point(&list, point, direction_along(i, axis), link);
        }
    const carom_map_job job = {.results = (char *)f->links.data + offsetof(carom_link, value),
                               .stride = sizeof(carom_link),
                               .adds = axis > 0,
                               .is_float = true};
    return map_points(b, MAPS_OF_INFLOWS, 0.5, &f->def.walls[wall].inflow[axis], &list, job, err);
}

static carom_status map_wall_scalar(builder *b, int wall, int scalar, carom_error *err) {
    const carom_lbm *f = b->fluid;
    const carom_scalar *s = &f->scalars[scalar];
    carom_scalar_face *faces;
    TRY_TAKE(&b->scratch, faces, s->face_count, err);
    TRY(carom_download(f->device, faces, s->faces.data, (size_t)s->face_count * sizeof *faces, err));
    size_t count = 0;
    for (int k = 0; k < s->face_count; k++) count += faces[k].wall == wall;
    point_list list;
    TRY(begin_points(b, count, &list, err));
    for (int k = 0; k < s->face_count; k++) {
        double point[3];
        carom_scalar_face_point(&f->layout, &faces[k], point);
        if (faces[k].wall == wall) add_point(&list, point, 1, (size_t)k);
    }
    const carom_wall_formulas *formulas = &f->def.walls[wall];
    const carom_map_job job = {.results = (char *)s->faces.data + offsetof(carom_scalar_face, value),
                               .stride = sizeof *faces,
                               .offset = (real)(formulas->fluxes >> scalar & 1 ? 0 : -s->offset)};
    return map_points(b, MAPS_OF_WALLS, 0.5, &formulas->scalars[scalar], &list, job, err);
}

static carom_status build(builder *b, carom_error *err) {
    carom_lbm *f = b->fluid;
    TRY(map_cells(b, err));
    for (int wall = 0; wall < f->wall_count; wall++) {
        const carom_wall_formulas *formulas = &f->def.walls[wall];
        for (int axis = 0; axis < (f->cells.dimensions == 2 ? 2 : 3) && f->def.surfaces[wall].is_unsteady; axis++)
            if (axis == 0 || formulas->inflow[axis].tree || formulas->inflow[axis].constant != 0)
                TRY(map_inflow(b, wall, axis, err));
        for (int k = 0; k < f->layout.scalars; k++)
            if (wall_holds_scalar(formulas, k) && fluid_formulas_use(&formulas->scalars[k], 1) & USES_TIME)
                TRY(map_wall_scalar(b, wall, k, err));
    }
    for (size_t k = 0; k < f->maps.each.count; k++) {
        carom_map_set_time(f->maps.each.items[k], 0, (const double[2]){0});
        carom_map_send_rows(f->maps.each.items[k], 0, 1);
    }
    carom_lbm_queue_maps(f, MAPS_OF_PLACE, 0, 0, 0);
    return carom_device_wait(f->device, err);
}

static void drop_maps(carom_lbm_maps *maps) {
    for (size_t k = 0; k < maps->each.count; k++) {
        carom_map_destroy(maps->each.items[k]);
        free(maps->each.items[k]);
    }
    maps->each.count = 0;
}

carom_status carom_lbm_compile(carom_lbm *f, carom_kernels *kernels, const carom_voxels *voxels, carom_error *err) {
    builder b = {.fluid = f, .kernels = kernels, .voxels = voxels};
    drop_maps(&f->maps);
    carom_lbm_drop_graphs(f);
    const carom_status status = build(&b, err);
    carom_arena_destroy(&b.scratch);
    return status;
}

void carom_lbm_time_maps(carom_lbm *f, carom_lbm_forcing driver, int first, int count) {
    for (size_t k = 0; k < f->maps.each.count; k++) {
        carom_map *map = f->maps.each.items[k];
        for (int row = 0; row < count; row++) {
            double times[2];
            driver.times(driver.context, (double)(f->step + row) + (first == OBSERVING_ROW ? 0 : map->delay), times);
            carom_map_set_time(map, first + row, times);
        }
        carom_map_send_rows(map, first, count);
    }
}

static carom_map_input input_of(const carom_lbm *f, const carom_map *map, int variable, int order, int pass) {
    carom_map_input input = {.stride = sizeof(real), .scale = 1};
    if (variable < VARIABLE_SHEAR_RATE) {
        const real *rows = map->targets.data ? map->points.data : f->maps.places.data;
        input.data = (const char *)(rows + (size_t)(variable - VARIABLE_PLACE) * map->job.count);
    } else if (variable == VARIABLE_SHEAR_RATE) {
        input.data = f->maps.shear_rates.data;
        input.scale = (real)(1 / f->def.dt);
    } else {
        input.data = (const char *)&carom_scalar_in_pass(f, variable - VARIABLE_SCALARS, order, pass)->value;
        input.stride = sizeof(carom_scalar_cell);
        input.offset = (real)f->scalars[variable - VARIABLE_SCALARS].offset;
    }
    return input;
}

void carom_lbm_queue_maps(carom_lbm *f, carom_map_kind kind, int row, int order, int pass) {
    for (size_t k = 0; k < f->maps.each.count; k++) {
        carom_map *map = f->maps.each.items[k];
        if (map->kind != kind || map->job.count == 0) continue;
        for (int n = 0; n < map->input_count; n++)
            map->job.inputs[n] = input_of(f, map, map->variables[n], order, pass);
        carom_map_queue(map, row);
    }
}

void carom_lbm_destroy_maps(carom_lbm_maps *maps) {
    drop_maps(maps);
    free((void *)maps->each.items);
    carom_array *const arrays[] = {&maps->places, &maps->pushes, &maps->cell_taus, &maps->shear_rates,
                                   &maps->relaxation_rates};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
}
