#include "viz/default_view.h"

#include "core/vector.h"
#include "model/view_choices.h"
#include "viz/gather/gather.h"

#include <string.h>

/* In larger systems single particles are not what one watches, and their runs are slow enough. */
enum { MAX_WATCHED_PARTICLES = 200000 };

static carom_view default_view_of_particles(const carom_frame *frame, int type_count, double duration, bool is_hard,
                                            const double gravity[3], carom_view view) {
    double squares = 0, least = HUGE_VAL, largest = carom_frame_largest_diameter(frame, 0, frame->count);
    for (size_t i = 0; i < frame->count; i++) {
        squares += vector_dot(frame->velocity + 3 * i, frame->velocity + 3 * i);
        least = fmin(least, frame->diameter[i]);
    }
    carom_allreduce_sum(frame->ranks, &squares, 1, NULL);
    carom_allreduce_minmax(frame->ranks, &least, &largest, NULL);
    const size_t count = frame_total(frame);
    const double side = box_longest_side(&frame->box);
    const double speed = sqrt(squares / fmax(1, (double)count) + vector_length(gravity) * side / 4);
    const bool has_scale = view.range[0] < view.range[1] || view.colormap != UNSAID;
    view.is_of_points = largest == 0;
    const bool is_few = count <= TRAILED;
    view_choose(&view.color, !has_scale && (type_count > 1 || largest == 0 || squares == 0) ? COLOR_TYPE
                             : least < largest                                              ? COLOR_DIAMETER
                                                                                            : COLOR_SPEED);
    view_choose_feature(&view.trails,
                        (is_hard && (largest == 0 || is_few) && frame->box.dimensions == 2) ||
                            (view.has_magnetic_field && is_few),
                        speed > 0 ? 1.5 * side / speed : duration / 10);
    view_choose(&view.camera.up, view_axis_along(gravity));
    view.slice.is_shown = view.vortices.is_shown = false;
    if (!view.has_magnetic_field) view.streamlines.is_shown = false;
    view_choose_pace(&view, &frame->box, duration, speed, count <= MAX_WATCHED_PARTICLES);
    return view;
}

carom_view carom_default_view_of_frame(const carom_frame *frame, int type_count, double duration, carom_view asked) {
    return default_view_of_particles(frame, type_count, duration, false, (const double[3]){0}, asked);
}

/* A map is watched for its result, and a cloud for its motion. */
static carom_view default_view_of_members(const carom_model *model, carom_view view) {
    const carom_member_set *set = &model->members;
    const int stop_time = members_stop_time(set), first = members_first_variable(set);
    bool stops = false;
    for (int k = 0; k < model->columns.count; k++) stops |= strcmp(model->columns.names[k], "stop_time.mean") == 0;
    if (view.plot.is_map)
        view_choose(&view.plot.color, stops                ? stop_time
                                      : set->exponents > 0 ? stop_time + 1
                                                           : first + (set->observables > 0 ? set->variables : 0));
    if (view.pace == UNSAID && view.plot.is_map) view.pace = HUGE_VAL;
    view_choose_pace(&view, &(carom_box){.size = {1}}, model_duration(model), 0, false);
    return view;
}

carom_view carom_default_view_of_run(const carom_state *state, carom_view view) {
    const carom_model *model = state->model;
    if (view.plot.is_shown) return default_view_of_members(model, view);
    const carom_frame *frame = &state->frame;
    const carom_stage *last = &model->stages[model->stage_count - 1];
    const double duration = model_duration(model);
    if (view.has_magnetic_field)
        view_choose_feature(&view.streamlines, model_has_force(model, "coil"), view.has_particles ? 16 : 40);
    if (!model->has_grid)
        return default_view_of_particles(frame, model->type_count, duration, last->has_hard_cores, last->gravity, view);
    state->fields->choose_view(state->field_owner, &view);
    double largest = carom_frame_largest_diameter(frame, 0, frame->count);
    carom_allreduce_max(frame->ranks, &largest, 1, NULL);
    view.is_of_points = view.has_particles && largest == 0;
    view_choose_feature(&view.trails, false, fmin(duration / 3, box_longest_side(&model->box) / view.typical_speed));
    return view;
}
