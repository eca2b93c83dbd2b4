#include "viz/drawables.h"

#include "core/vector.h"

#include <string.h>

carom_unit_space carom_unit_space_of(const carom_box *box) {
    const double depth = box->dimensions == 3 ? 0.5 : 0;
    double center[3], radius = 0;
    carom_box_from_fractions(box, (const double[3]){0.5, 0.5, depth}, center);
    for (int corner = 0; corner < 4; corner++) {
        double half[3] = {corner & 1 ? 0.5 : -0.5, corner & 2 ? 0.5 : -0.5, depth};
        carom_box_from_edges(box, half, half);
        radius = fmax(radius, vector_length(half));
    }
    return (carom_unit_space){.center = dvec_from(center), .radius = radius};
}

static carom_drawables drawables_in(carom_device *dev, const carom_box *box) {
    return (carom_drawables){
        .device = dev,
        .box = *box,
        .clock = "time",
        .gather = {.space = carom_unit_space_of(box),
                   .particles = {.pbc = carom_periodic_box_of(box), .origin = dvec_from(box->origin)}}};
}

carom_drawables carom_drawables_of_frame(carom_device *cpu, const carom_frame *frame) {
    carom_drawables drawables = drawables_in(cpu, &frame->box);
    carom_particle_view *particle_view = &drawables.gather.particles;
    particle_view->storage = VIEW_OF_FRAME;
    particle_view->count = (int)frame->count;
    particle_view->frame = *frame;
    return drawables;
}

void carom_drawables_set_walls(carom_drawables *drawables, const carom_model *model) {
    /* Only a stage knows which walls absorb particles. */
    const carom_wall_set all = model->stages->walls;
    drawables->stage = model->stages;
    if (all.count > model->face_count)
        drawables->shapes =
            (carom_wall_set){.each = all.each + model->face_count, .count = all.count - model->face_count};
    for (int k = 0, face = 0; k < 2 * model->box.dimensions && face < model->face_count; k++)
        if (!model->box.periodic[k / 2]) drawables->absorbs[k / 2][k % 2] = all.each[face++].surface.absorbs;
}

bool carom_shape_holds_fluid_still(const carom_drawables *drawables, const carom_wall *shape, int *cursor) {
    const carom_stage *stage = drawables->stage;
    for (int k = 0; stage && stage->holds_fluid_still && shape->name && k < stage->walls.count; k++) {
        if (strcmp(stage->walls.each[*cursor].name, shape->name) == 0) return stage->holds_fluid_still[*cursor];
        *cursor = (*cursor + 1) % stage->walls.count;
    }
    return false;
}

void carom_drawables_set_grid(carom_drawables *drawables, const carom_grid *grid, const char *const *scalar_names) {
    carom_gather *gather = &drawables->gather;
    drawables->grid = grid;
    drawables->scalar_names = scalar_names;
    double first[3];
    grid_point(grid, 0, 0, 0, first);
    gather->first_center = dvec_from(first);
    gather->spacing = grid->spacing;
    gather->first_cell =
        vec3_of_dvec(dvec_scale(dvec_sub(dvec_from(first), gather->space.center), 1 / gather->space.radius));
    gather->cell_size = (real)(grid->spacing / gather->space.radius);
}

carom_status carom_drawables_of_run(carom_state *state, carom_wall *walls, carom_view_need need,
                                    carom_drawables *drawables, carom_error *err) {
    const carom_model *model = state->model;
    if (model_has_members(model)) {
        *drawables = drawables_in(state->device, &(carom_box){.dimensions = model->view.plot.count, .size = {1, 1, 1}});
        drawables->time = state->now.time;
        return CAROM_OK;
    }
    carom_particle_view particles = {0};
    if (state->particles) TRY(state->particles->view(state->particle_owner, need, &particles, err));
    *drawables = drawables_in(state->device, model->has_grid ? &model->box : &state->frame.box);
    carom_drawables_set_walls(drawables, model);
    drawables->stage = &model->stages[state->stage < model->stage_count ? state->stage : model->stage_count - 1];
    drawables->type_names = model->type_names;
    drawables->type_count = model->type_count;
    drawables->time = model->has_photons ? (double)state->now.step : state->now.time;
    if (model->has_photons) drawables->clock = "photons";
    drawables->bonds = &model->topology.of[BONDS];
    if (model->has_grid) {
        carom_drawables_set_grid(drawables, &model->grid, model->scalar_names);
        state->fields->view(state->field_owner, &drawables->gather.fields);
    }
    drawables->trace_lines = state->trace_lines;
    drawables->line_owner = state->field_owner;
    if (state->particles) drawables->gather.particles = particles;
    if (!state->particles && !state->stage_time.stage) return CAROM_OK;
    drawables->shapes =
        carom_stage_place_walls(&state->stage_time, state->now.time - state->stage_time.start.time, walls);
    return CAROM_OK;
}

carom_status carom_survey_take(carom_survey *survey, carom_device *dev, carom_gather gather,
                               const carom_report **report, carom_error *err) {
    static const uint64_t NONE_PICKED = UINT64_MAX;
    TRY(carom_array_reserve(dev, sizeof **report, &survey->on_device, err));
    if (!survey->on_host.data) TRY(carom_array_create(dev, CAROM_PINNED, sizeof **report, &survey->on_host, err));
    carom_report *out = gather.out = survey->on_device.data;
    gather.serial = ++survey->serial;
    if (gather.job == GATHER_CONTACT_SAMPLES)
        carom_gather_run(dev, &(carom_gather){.job = GATHER_SAMPLES, .count = SAMPLES, .out = out});
    gather.count = gather.job == GATHER_SAMPLES || gather.job == GATHER_ARROW_SAMPLES ? SAMPLES
                   : gather.job == GATHER_CONTACT_SAMPLES                             ? gather.measures.contact_count
                   : gather.job == GATHER_CELL ? (size_t)(COLOR_SCALAR + gather.fields.scalar_count)
                                               : (size_t)gather.particles.count;
    if (gather.job == GATHER_PICKED) carom_copy(dev, &out->picked, &NONE_PICKED, sizeof NONE_PICKED);
    carom_gather_run(dev, &gather);
    carom_array_copy(&survey->on_host, &survey->on_device);
    *report = survey->on_host.data;
    return carom_device_wait(dev, err);
}

void carom_survey_destroy(carom_survey *survey) {
    carom_array_destroy(&survey->on_device);
    carom_array_destroy(&survey->on_host);
}
