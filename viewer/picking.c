/* The particle or the cell that was clicked, and its values. */
#include "viewer/viewer.h"

#include <string.h>

/* In pixels: how near a click must be to a small particle. */
static const double REACH = 5;

static void print_vector(char line[VALUE_LINE], const char *name, dvec value, int dimensions) {
    snprintf(line, VALUE_LINE, dimensions == 3 ? "%s %.5g, %.5g, %.5g" : "%s %.5g, %.5g", name, value.x + 0.0,
             value.y + 0.0, value.z + 0.0);
}

static void describe_particle(viewer *v, const carom_particle_sample *seen) {
    viewer_choice *c = &v->choice;
    const int dimensions = v->drawables.box.dimensions;
    c->position = seen->position;
    c->radius = seen->diameter / 2;
    snprintf(c->lines[0], VALUE_LINE, "particle %u, of type %s", seen->id, v->drawables.type_names[seen->type]);
    print_vector(c->lines[1], "position", seen->position, dimensions);
    print_vector(c->lines[2], "velocity", seen->velocity, dimensions);
    snprintf(c->lines[3], VALUE_LINE, "speed %.5g", dvec_length(seen->velocity));
    snprintf(c->lines[4], VALUE_LINE, "diameter %.5g, mass %.5g", seen->diameter, seen->mass);
}

static dvec velocity_in(const carom_report *report) {
    const real *values = report->cell;
    return dvec_of_vec3(vec3_of(values[COLOR_VELOCITY_X], values[COLOR_VELOCITY_Y], values[COLOR_VELOCITY_Z]));
}

static void describe_scalars(const viewer *v, const carom_report *report, char (*lines)[VALUE_LINE]) {
    for (int k = 0; k < v->drawables.grid->scalars; k++)
        snprintf(lines[k], VALUE_LINE, "%s %.6g", v->drawables.scalar_names[k], (double)report->cell[COLOR_SCALAR + k]);
}

static void describe_cell(viewer *v, const carom_report *report) {
    viewer_choice *c = &v->choice;
    const int dimensions = v->drawables.box.dimensions;
    const real *values = report->cell;
    double center[3];
    grid_point(v->drawables.grid, c->cell.x, c->cell.y, c->cell.z, center);
    c->position = dvec_from(center);
    c->radius = v->drawables.grid->spacing / 2;
    print_vector(c->lines[0], report->cell_is_fluid ? "cell" : "solid cell", dvec_of(c->cell.x, c->cell.y, c->cell.z),
                 dimensions);
    print_vector(c->lines[1], "position", c->position, dimensions);
    if (!report->cell_is_fluid) return;
    if (!v->view.has_flow) {
        describe_scalars(v, report, c->lines + 2);
        return;
    }
    print_vector(c->lines[2], "velocity", velocity_in(report), dimensions);
    snprintf(c->lines[3], VALUE_LINE, "pressure %.5g", (double)values[COLOR_PRESSURE]);
    snprintf(c->lines[4], VALUE_LINE, "vorticity %.5g", (double)values[COLOR_VORTICITY]);
    describe_scalars(v, report, c->lines + 5);
}

/* Returns false if the point lies outside the box. */
static bool find_cell(const carom_grid *grid, dvec point, carom_cell *found) {
    int cell[3] = {0};
    for (int k = 0; k < grid->box.dimensions; k++) {
        const double index = floor((dvec_along(point, k) - grid->box.origin[k]) / grid->spacing);
        if (!(index >= 0 && index < grid->size[k])) return false;
        cell[k] = (int)index;
    }
    *found = cell_of(cell[0], cell[1], cell[2]);
    return true;
}

/* Among many tracers no click reaches a cell, so a particle tells of its own. */
static carom_status describe_surroundings(viewer *v, carom_error *err) {
    viewer_choice *c = &v->choice;
    carom_gather gather = v->drawables.gather;
    gather.job = GATHER_CELL;
    if (!find_cell(v->drawables.grid, c->position, &gather.part.first)) return CAROM_OK;
    const carom_report *report;
    TRY(carom_survey_take(&c->survey, v->drawables.device, gather, &report, err));
    if (!report->cell_is_fluid) return CAROM_OK;
    print_vector(c->lines[5], "flow", velocity_in(report), v->drawables.box.dimensions);
    snprintf(c->lines[6], VALUE_LINE, "pressure %.5g", (double)report->cell[COLOR_PRESSURE]);
    describe_scalars(v, report, c->lines + 7);
    return CAROM_OK;
}

carom_status viewer_follow_choice(viewer *v, carom_error *err) {
    viewer_choice *c = &v->choice;
    if (c->kind == CHOSEN_NOTHING) return CAROM_OK;
    carom_gather gather = v->drawables.gather;
    gather.job = c->kind == CHOSEN_CELL ? GATHER_CELL : GATHER_FOLLOWED;
    gather.chosen = c->id;
    gather.part.first = c->cell;
    const carom_report *report;
    TRY(carom_survey_take(&c->survey, v->drawables.device, gather, &report, err));
    memset(c->lines, 0, sizeof c->lines);
    if (c->kind == CHOSEN_CELL)
        describe_cell(v, report);
    else if (report->followed_at[TRAILED] == c->survey.serial)
        describe_particle(v, &report->followed[TRAILED]);
    else
        c->kind = CHOSEN_NOTHING;
    return c->kind == CHOSEN_PARTICLE && v->drawables.grid ? describe_surroundings(v, err) : CAROM_OK;
}

static carom_status choose_particle(viewer *v, carom_pointer pointer, carom_error *err) {
    carom_gather gather;
    TRY(carom_renderer_gather(v->renderer, &v->drawables, &v->view, &gather, err));
    gather.job = GATHER_PICKED;
    gather.pointer = pointer;
    const carom_report *report;
    TRY(carom_survey_take(&v->choice.survey, v->drawables.device, gather, &report, err));
    if (report->picked != UINT64_MAX) {
        v->choice.kind = CHOSEN_PARTICLE;
        v->choice.id = (uint32_t)report->picked;
    }
    return CAROM_OK;
}

static void choose_cell(viewer *v, carom_pointer pointer) {
    const carom_grid *grid = v->drawables.grid;
    const bool is_flat = grid->box.dimensions == 2;
    if (!is_flat && !v->view.slice.is_shown) {
        viewer_tell(v, "Cells are chosen on the slice; press I to show it");
        return;
    }
    const int axis = is_flat ? 2 : v->view.slice.axis;
    const double plane =
        is_flat ? 0 : grid->box.origin[axis] + (carom_slice_cell(&v->view, grid) + 0.5) * grid->spacing;
    const dvec hit = dvec_add_scaled(pointer.start, pointer.direction,
                                     (plane - dvec_along(pointer.start, axis)) / dvec_along(pointer.direction, axis));
    if (find_cell(grid, hit, &v->choice.cell)) v->choice.kind = CHOSEN_CELL;
}

carom_status viewer_choose(viewer *v, const double pixel[2], carom_error *err) {
    const carom_projection projection = carom_projection_of(&v->view, &v->drawables.box, v->picture.size);
    const dvec start = carom_projection_unproject(&projection, pixel, 0);
    const dvec way = dvec_sub(carom_projection_unproject(&projection, pixel, projection.distance), start);
    const double reach = REACH * v->magnification;
    const carom_pointer pointer = {.start = start,
                                   .direction = dvec_scale(way, 1 / dvec_length(way)),
                                   .reach = reach * projection.pitch,
                                   .widening = reach * projection.spread,
                                   .clip_point = dvec_from(v->view.clip.point),
                                   .clip_normal = dvec_scale(dvec_from(v->view.clip.normal), v->view.clip.is_on)};
    v->choice.kind = CHOSEN_NOTHING;
    TRY(v->show->lend(v, err));
    if (v->view.has_particles) TRY(choose_particle(v, pointer, err));
    if (v->view.has_fields && v->choice.kind == CHOSEN_NOTHING) choose_cell(v, pointer);
    TRY(viewer_follow_choice(v, err));
    if (v->choice.kind == CHOSEN_NOTHING) return CAROM_OK;
    cli_progress_clear(&v->run.progress);
    for (int k = 0; k < VALUE_LINES && *v->choice.lines[k]; k++) printf("%s; ", v->choice.lines[k]);
    printf("%s %.8g\n", v->drawables.clock, v->time);
    fflush(stdout);
    return CAROM_OK;
}
