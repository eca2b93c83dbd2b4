/* How a fluid is drawn, unless its scene says otherwise. */
#include "core/vector.h"
#include "lattice/case/case.h"
#include "model/view_choices.h"

typedef struct {
    const carom_model *model;
    const uint8_t *kinds; /* of the cells that are held, or NULL */
    carom_ranks *ranks;
    size_t particles;
    double speed; /* the highest that is expected */
} shown_flow;

/* The middle of the box, unless that is mostly solid: then the middle of the layers that hold the most fluid. */
static double slice_position(const shown_flow *flow, int axis) {
    enum { LAYERS = 255, ACROSS = 48 };
    const carom_grid *layout = &flow->model->grid;
    const int *size = layout->size, a = (axis + 1) % 3, b = (axis + 2) % 3;
    int64_t fluid[LAYERS] = {0};
    int first = 0, last = 0;
    for (int layer = 0; layer < LAYERS && flow->kinds; layer++) {
        int at[3];
        at[axis] = (int)((layer + 0.5) / LAYERS * size[axis]);
        for (at[a] = 0; at[a] < size[a]; at[a] += size[a] / ACROSS + 1)
            for (at[b] = 0; at[b] < size[b]; at[b] += size[b] / ACROSS + 1) {
                const size_t index = cell_index(size, cell_of(at[0], at[1], at[2]));
                fluid[layer] += grid_owns(layout, index) && flow->kinds[grid_held_index(layout, index)] != CELL_SOLID;
            }
    }
    carom_allreduce_sum_int(flow->ranks, fluid, LAYERS, NULL);
    for (int layer = 0; layer < LAYERS && flow->kinds; layer++) {
        if (fluid[layer] > fluid[first]) first = last = layer;
        if (fluid[layer] == fluid[first] && last == layer - 1) last = layer;
    }
    const double share = 3 * fluid[LAYERS / 2] >= fluid[first] ? 0.5 : (first + last + 1) / (2.0 * LAYERS);
    return layout->box.origin[axis] + share * layout->box.size[axis];
}

/* The default slice then cuts the thinner of the other two. */
static void keep_in_slice(const carom_box *box, int axis, carom_view *view) {
    const int a = axis == 1 ? 2 : 1, b = 3 - axis - a;
    view_choose(&view->slice.axis, box->size[b] < box->size[a] ? b : a);
}

/* What particles fall along, or else warm fluid rises along, is upright. The slice holds that, or else the profile that
 * particles meet in a bare slit. */
static void stand_upright(const carom_model *model, carom_view *view) {
    const carom_stage *last = &model->stages[model->stage_count - 1];
    const carom_formula *g = lbm_stage(last)->acceleration;
    const double *pull = last->gravity, weight[3] = {g[0].constant, g[1].constant, g[2].constant};
    if (view->has_second_phase && vector_length(weight) > 0) pull = weight;
    for (int k = 0; k < model->grid.scalars; k++) {
        const double *buoyancy = lbm_stage(last)->def.scalars[k].buoyancy;
        view->is_signed[k] = vector_length(buoyancy) > 0;
        if (vector_length(pull) == 0) pull = buoyancy;
    }
    view_choose(&view->camera.up, view_axis_along(pull));
    if (vector_length(pull) > 0) keep_in_slice(&model->box, view_axis_along(pull), view);
    if (view->has_particles && model->face_count == 2 && model->walls.count == 2)
        keep_in_slice(&model->box, model->walls.each[0].face / 2, view);
}

static void choose_view(const shown_flow *flow, carom_view *chosen) {
    /* In a larger grid single cells are not what one watches, and its run is slow enough. */
    enum { MAX_AMONG_LINES = 200, MAX_WATCHED_CELLS = 4000000 };
    carom_view view = *chosen;
    const carom_model *model = flow->model;
    const carom_box *box = &model->box;
    const carom_lbm_stage *last = lbm_stage(&model->stages[model->stage_count - 1]);
    const double speed = flow->speed;
    int thinnest = 1;
    for (int k = 0; k < box->dimensions; k++)
        if (box->size[k] < box->size[thinnest]) thinnest = k;
    const bool is_sound = strcmp(last->pace->key, "sound_speed") == 0, is_flat = box->dimensions == 2;
    const bool has_eddies = !is_sound && model->stages[model->stage_count - 1].steady == 0 &&
                            speed * box->size[thinnest] / last->def.viscosity > (is_flat ? 300 : 1000);
    view_choose(&view.shows_interface, view.has_second_phase && !is_flat);
    if (model->grid.scalars > view.shows_interface) view_choose(&view.color, COLOR_SCALAR);
    if (view.shows_interface) {
        view_choose(&view.slice.is_shown, false);
        view_choose(&view.vortices.is_shown, false);
    }
    view_choose(&view.color, is_sound ? COLOR_PRESSURE : has_eddies && is_flat ? COLOR_VORTICITY : COLOR_SPEED);
    view_choose(&view.vortices.is_shown, has_eddies && !is_flat && !color_is_scalar(view.color) &&
                                             view.slice.is_shown != true && view.streamlines.is_shown != true);
    view_choose(&view.slice.is_shown, !view.vortices.is_shown);
    /* Lines must not crowd a long channel so that they hide its colours. */
    const double longest = box_longest_side(box), *size = box->size;
    const double width = is_flat ? size[thinnest] : size[0] + size[1] + size[2] - longest - size[thinnest];
    const double lines = ceil((is_flat ? 60 : view.slice.is_shown ? 40 : 120) * fmin(1, 2.5 * width / longest));
    /* They would follow thermal noise, or be lost among particles, or hide a scalar's own streaks. */
    const bool is_busy = last->def.temperature > 0 || flow->particles > (is_flat ? MAX_AMONG_LINES : 1) ||
                         color_is_scalar(view.color) || view.shows_interface;
    view_choose_feature(&view.streamlines, !is_sound && !has_eddies && !is_busy && lines > 4, lines);
    stand_upright(model, &view);
    view_choose(&view.slice.axis, thinnest);
    if (!view.slice.has_position) view.slice.position = slice_position(flow, view.slice.axis);
    const double watched = is_sound ? SOUND_SPEED * model->grid.spacing / last->def.dt : speed / 2;
    view_choose_pace(&view, box, model_duration(model), watched, grid_cells(&model->grid) <= MAX_WATCHED_CELLS);
    *chosen = view;
}

void carom_lbm_case_choose_view(void *self, carom_view *chosen) {
    const carom_lbm_case *flow = self;
    choose_view(&(shown_flow){.model = flow->model,
                              .kinds = flow->voxels.kinds,
                              .ranks = flow->device->ranks,
                              .particles = frame_total(&flow->state->frame),
                              .speed = flow->scales[flow->model->stage_count - 1].expected},
                chosen);
}

void carom_lbm_choose_saved_view(const carom_model *model, const uint8_t *kinds, double speed, carom_view *chosen) {
    const double given = lbm_stage(&model->stages[model->stage_count - 1])->speed;
    choose_view(&(shown_flow){.model = model, .kinds = kinds, .speed = given > 0 ? given : speed}, chosen);
}
