/* What the keys do. The panel's help is made from the same table. */
#include "simulation/steering.h"
#include "viewer/viewer.h"
#include "viz/print_view.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#define ACTION(name) \
    static carom_status name(viewer *v, __attribute__((unused)) int argument, __attribute__((unused)) carom_error *err)

static int cycled(int choice, int by, int count) { return (choice + by + count) % count; }

ACTION(pause_or_go) {
    v->is_paused = !v->is_paused;
    v->due = v->time;
    return CAROM_OK;
}

ACTION(step) {
    v->is_paused = true;
    return v->show->step(v, argument, err);
}

ACTION(restart) { return v->show->restart(v, err); }

/* Faster than the run can go is full speed, and slower than that is half of what it makes. */
ACTION(change_pace) {
    const double made = v->rates.pace;
    const bool is_held_up = !viewer_is_replay(v) && !v->is_paused && made > 0 && made < v->view.pace / 3;
    if (argument > 0)
        v->view.pace = is_held_up ? HUGE_VAL : 2 * v->view.pace;
    else
        v->view.pace = (is_held_up            ? made
                        : isinf(v->view.pace) ? fmax(made, v->drawables.gather.space.radius / v->view.typical_speed)
                                              : v->view.pace) /
                       2;
    v->due = v->time;
    if (isinf(v->view.pace))
        viewer_tell(v, "Full speed");
    else
        viewer_tell(v, "Pace: %.3g units of time a second", v->view.pace);
    return CAROM_OK;
}

ACTION(fit) {
    viewer_members_fit(v);
    v->view.camera.has_center = false;
    v->view.camera.height = 0;
    memset(v->view.motions, 0, (MOTION_HEIGHT + 1) * sizeof *v->view.motions);
    return CAROM_OK;
}

ACTION(change_projection) {
    v->view.camera.projection = v->view.camera.projection == PERSPECTIVE ? ORTHOGRAPHIC : PERSPECTIVE;
    return CAROM_OK;
}

ACTION(change_color) {
    v->view.range[0] = v->view.range[1] = 0;
    if (v->view.plot.is_shown) {
        const int first = v->view.plot.is_map ? 0 : UNSAID;
        v->view.plot.color = first + cycled(v->view.plot.color - first, argument, v->run.quantities - first);
        return CAROM_OK;
    }
    v->view.ticks.count = UNSAID;
    if (v->view.color >= COMMON_COLORS) v->view.color = COMMON_COLORS - 1;
    do v->view.color = cycled(v->view.color, argument, COMMON_COLORS);
    while (!carom_color_applies(&v->view, (carom_color)v->view.color, v->drawables.box.dimensions));
    return CAROM_OK;
}

ACTION(change_colormap) {
    v->view.colormap = cycled((int)carom_colormap_of(&v->view, v->drawables.box.dimensions), 1, COLORMAPS);
    viewer_tell(v, "Colour map: %s", carom_colormap_names[v->view.colormap]);
    return CAROM_OK;
}

ACTION(hold_range) {
    TRY(viewer_draw_picture(v, err));
    const bool holds = v->view.range[0] == v->view.range[1];
    for (int k = 0; k < 2; k++) v->view.range[k] = holds ? v->picture.scale.range[k] : 0;
    v->picture.scale.is_set = false;
    viewer_tell(v, holds ? "The colours keep their range" : "The colours follow the state");
    return CAROM_OK;
}

ACTION(change_background) {
    static const double DARK[3] = {0.07, 0.08, 0.1};
    const bool is_dark = v->view.background[1] < 0.5;
    for (int k = 0; k < 3; k++) v->view.background[k] = is_dark ? 1 : DARK[k];
    return CAROM_OK;
}

ACTION(change_walls) {
    v->view.walls = cycled(v->view.walls, 1, WALL_STYLES);
    viewer_tell(v, "Walls: %s", carom_wall_style_names[v->view.walls]);
    return CAROM_OK;
}

ACTION(toggle_feature) {
    carom_feature *feature = argument == 'v'   ? &v->view.vortices
                             : argument == 'n' ? &v->view.streamlines
                                               : &v->view.trails;
    feature->is_shown = !feature->is_shown;
    return CAROM_OK;
}

ACTION(change_threshold) {
    double *threshold = &v->view.vortices.amount;
    const double swirl = viewer_swirl(v);
    if (*threshold == UNSAID && swirl > 0) *threshold = swirl;
    if (*threshold > 0) {
        *threshold *= pow(1.25, argument);
        viewer_tell(v, "Vortices above a rate of %.3g", *threshold);
    }
    return CAROM_OK;
}

/* The plane is across the axis that points most nearly at the eye. */
ACTION(toggle_clip) {
    TRY(viewer_draw_picture(v, err));
    const dvec forward = v->picture.projection.forward;
    int axis = 0;
    for (int k = 1; k < 3; k++)
        if (fabs(dvec_along(forward, k)) > fabs(dvec_along(forward, axis))) axis = k;
    for (int k = 0; k < 3; k++) v->view.clip.normal[k] = k == axis ? -copysign(1, dvec_along(forward, k)) : 0;
    dvec_store(v->drawables.gather.space.center, v->view.clip.point);
    v->view.clip.is_on = !v->view.clip.is_on;
    return CAROM_OK;
}

/* Across z, y, x, and then none. */
ACTION(change_slice) {
    const carom_box *box = &v->drawables.box;
    const int axis = v->view.slice.is_shown ? v->view.slice.axis - 1 : 2;
    v->view.slice.is_shown = axis >= 0;
    if (axis >= 0) {
        v->view.slice.axis = axis;
        v->view.slice.position = box->origin[axis] + box->size[axis] / 2;
    }
    return CAROM_OK;
}

ACTION(move_plane) {
    const carom_grid *grid = v->drawables.grid;
    for (int k = 0; k < 3 && v->view.clip.is_on; k++)
        v->view.clip.point[k] -= argument * v->view.clip.normal[k] * v->drawables.gather.space.radius / 40;
    if (v->view.clip.is_on || !grid || !v->view.slice.is_shown) return CAROM_OK;
    const int axis = v->view.slice.axis, cells = grid->size[axis], stride = cells / 64 + 1;
    const double cell = fmax(0, fmin(carom_slice_cell(&v->view, grid) + argument * stride, cells - 1));
    v->view.slice.position = grid->box.origin[axis] + (cell + 0.5) * grid->spacing;
    return CAROM_OK;
}

ACTION(change_column) {
    const int first = COLUMN_TIME + 1;
    viewer_plot *plot = &v->plot;
    if (plot->count <= first) return CAROM_OK;
    const int from = plot->chosen >= first ? plot->chosen - first : argument > 0 ? -1 : 0;
    viewer_plot_choose(plot, &v->run.sim->outputs, first + cycled(from, argument, plot->count - first));
    viewer_tell(v, "Plotting %s", plot->titles[plot->chosen]);
    return CAROM_OK;
}

ACTION(next_parameter) {
    v->parameter = cycled(v->parameter, 1, viewer_parameters(v)->count);
    return CAROM_OK;
}

ACTION(nudge_parameter) {
    const double value = carom_simulation_parameter(v->run.sim, v->parameter);
    const double decade = value == 0 ? 1 : pow(10, floor(log10(fabs(value) * (argument * value < 0 ? 0.999 : 1.001))));
    const bool is_count = viewer_parameter_is_count(v, v->parameter, value);
    const double size = fabs(value) >= 4 * decade ? decade / 2 : decade / 10;
    return viewer_parameter_set(v, v->parameter, value + argument * (is_count ? ceil(size) : size), err);
}

ACTION(type_parameter) {
    v->hides_panel = false;
    v->panel.wants_typing = true;
    return CAROM_OK;
}

static carom_status save_picture(viewer *v, carom_error *err) {
    TRY(viewer_draw_picture(v, err));
    char pattern[PATH_MAX], path[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/screenshot{}.png", viewer_is_replay(v) ? "." : v->run.folder);
    TRY(carom_encoder_wait(&v->screenshots, err));
    for (size_t number = 0; carom_path_number(pattern, number, path) && lstat(path, &(struct stat){0}) == 0;) number++;
    TRY(carom_encoder_write_png(&v->screenshots, &v->picture, path, err));
    viewer_tell(v, "Saving %s", path);
    return CAROM_OK;
}

/* The window itself shows a transparent background in its colour. */
ACTION(save_screenshot) {
    v->picture.has_alpha = v->view.is_transparent && v->renderer;
    v->is_picture_stale |= v->picture.has_alpha;
    const carom_status status = save_picture(v, err);
    v->picture.has_alpha = false;
    return status;
}

ACTION(print_view) {
    TRY(viewer_draw_picture(v, err));
    carom_view view = v->view;
    view.camera = carom_camera_fitted(&view, &v->drawables.box, v->picture.size);
    viewer_tell(v, "The view is on standard output, for pasting into the scene");
    if (view.plot.is_shown)
        carom_plot_print(stdout, &v->renderer->members, &view);
    else
        carom_view_print(stdout, &view, v->drawables.box.dimensions, v->drawables.scalar_names);
    fflush(stdout);
    return CAROM_OK;
}

ACTION(toggle_panel) {
    v->hides_panel = !v->hides_panel;
    return CAROM_OK;
}

ACTION(dismiss) {
    v->choice.kind = CHOSEN_NOTHING;
    if (v->renderer) *v->trouble.message = '\0';
    return CAROM_OK;
}

ACTION(quit) {
    glfwSetWindowShouldClose(v->window, GLFW_TRUE);
    return CAROM_OK;
}

const viewer_key viewer_keys[] = {{"Space", "pause", ' ', pause_or_go, 0, HAS_STATE},
                                  {"→", "step", -GLFW_KEY_RIGHT, step, 1, HAS_STATE},
                                  {"←", "step back", -GLFW_KEY_LEFT, step, -1, HAS_REPLAY},
                                  {"[ ]", "pace", '[', change_pace, -1, HAS_STATE},
                                  {NULL, NULL, ']', change_pace, 1, HAS_STATE},
                                  {"R", "restart", 'r', restart, 0, 0},
                                  {"F", "fit", 'f', fit, 0, HAS_STATE},
                                  {"O", "projection", 'o', change_projection, 0, HAS_STATE | HAS_DEPTH},
                                  {"C", "colour by", 'c', change_color, 1, HAS_STATE},
                                  {"M", "colour map", 'm', change_colormap, 0, HAS_STATE},
                                  {"L", "lock range", 'l', hold_range, 0, HAS_STATE},
                                  {"B", "background", 'b', change_background, 0, HAS_STATE},
                                  {"W", "walls", 'w', change_walls, 0, HAS_STATE | HAS_SPACE},
                                  {"T", "trails", 't', toggle_feature, 't', HAS_STATE | HAS_PARTICLES},
                                  {"N", "streamlines", 'n', toggle_feature, 'n', HAS_STATE | HAS_LINES},
                                  {"V", "vortices", 'v', toggle_feature, 'v', HAS_STATE | HAS_FLOW | HAS_DEPTH},
                                  {", .", "threshold", ',', change_threshold, -1, HAS_STATE | HAS_FLOW | HAS_DEPTH},
                                  {NULL, NULL, '.', change_threshold, 1, HAS_STATE | HAS_FLOW | HAS_DEPTH},
                                  {"I", "slice", 'i', change_slice, 0, HAS_STATE | HAS_FIELDS | HAS_DEPTH},
                                  {"X", "clip", 'x', toggle_clip, 0, HAS_STATE | HAS_DEPTH},
                                  {"↑ ↓", "plane", -GLFW_KEY_UP, move_plane, 1, HAS_STATE | HAS_DEPTH},
                                  {NULL, NULL, -GLFW_KEY_DOWN, move_plane, -1, HAS_STATE | HAS_DEPTH},
                                  {"G", "next plot", 'g', change_column, 1, HAS_RUN},
                                  {NULL, NULL, 'G', change_column, -1, HAS_RUN},
                                  {"Tab", "parameter", -GLFW_KEY_TAB, next_parameter, 0, HAS_PARAMETERS},
                                  {"− +", "change it", '-', nudge_parameter, -1, HAS_PARAMETERS},
                                  {NULL, NULL, '+', nudge_parameter, 1, HAS_PARAMETERS},
                                  {NULL, NULL, '=', nudge_parameter, 1, HAS_PARAMETERS},
                                  {"Enter", "type it", -GLFW_KEY_ENTER, type_parameter, 0, HAS_PARAMETERS},
                                  {"S", "screenshot", 's', save_screenshot, 0, HAS_PICTURE},
                                  {"P", "print view", 'p', print_view, 0, HAS_STATE},
                                  {"H", "hide panel", 'h', toggle_panel, 0, 0},
                                  {NULL, NULL, -GLFW_KEY_ESCAPE, dismiss, 0, 0},
                                  {"Q", "quit", 'q', quit, 0, 0},
                                  {0}};

bool viewer_has(const viewer *v, unsigned needs) {
    const carom_view *view = &v->view;
    const carom_drawables *drawn = &v->drawables;
    const bool has_space = !view->plot.is_shown && drawn->box.dimensions > 1;
    const bool has_bonds = v->renderer && drawn->bonds && drawn->bonds->list.count > 0;
    const unsigned has =
        (v->renderer ? HAS_STATE : 0) | (v->picture.finished ? HAS_PICTURE : 0) | (v->run.sim ? HAS_RUN : 0) |
        (viewer_is_replay(v) ? HAS_REPLAY : 0) | (viewer_parameters(v) ? HAS_PARAMETERS : 0) |
        (has_space ? HAS_SPACE : 0) | (has_space && drawn->box.dimensions == 3 ? HAS_DEPTH : 0) |
        (view->has_fields ? HAS_FIELDS : 0) | (view->has_flow ? HAS_FLOW : 0) |
        (view->has_second_phase ? HAS_PHASES : 0) |
        (has_space && (view->has_fields || view->has_magnetic_field) ? HAS_LINES : 0) |
        (view->has_particles ? HAS_PARTICLES : 0) | (has_bonds ? HAS_BONDS : 0) |
        (view->optional_colors & color_bit(COLOR_CONTACT_FORCE) ? HAS_CONTACTS : 0) |
        (view->optional_colors & color_bit(COLOR_ORIENTATION_X) ? HAS_ORIENTATIONS : 0) |
        (has_space && drawn->shapes.count > 0 ? HAS_WALLS : 0) |
        (view->plot.is_shown || (!color_is_categorical(view->color) && (view->has_particles || view->has_fields))
             ? HAS_SCALE
             : 0);
    return (needs & ~has) == 0;
}

static const viewer_key *find_key(int code) {
    const viewer_key *key = viewer_keys;
    while (key->act && key->code != code) key++;
    return key->act ? key : code > 0 && isupper(code) ? find_key(tolower(code)) : NULL;
}

carom_status viewer_press(viewer *v, int code, carom_error *err) {
    const viewer_key *key = find_key(code);
    if (!key || !viewer_has(v, key->needs)) return CAROM_OK;
    const carom_status status = key->act(v, key->argument, err);
    v->is_picture_stale = v->is_window_stale = true;
    return status;
}

static void on_letter(GLFWwindow *window, unsigned letter) {
    viewer *v = glfwGetWindowUserPointer(window);
    carom_error err;
    if (viewer_panel_take(v, (widgets_event){.kind = EVENT_LETTER, .code = (int)letter}) || letter > 127) return;
    viewer_mind(v, viewer_press(v, (int)letter, &err), &err);
}

static void on_key(GLFWwindow *window, int key, int scancode, int action, int modifiers) {
    (void)scancode;
    viewer *v = glfwGetWindowUserPointer(window);
    carom_error err;
    const widgets_event event = {.kind = EVENT_KEY, .code = key, .modifiers = modifiers};
    if (action == GLFW_RELEASE || viewer_panel_take(v, event) || key < GLFW_KEY_ESCAPE) return;
    viewer_mind(v, viewer_press(v, key == GLFW_KEY_KP_ENTER ? -GLFW_KEY_ENTER : -key, &err), &err);
}

void viewer_listen_to_keys(viewer *v) {
    glfwSetCharCallback(v->window, on_letter);
    glfwSetKeyCallback(v->window, on_key);
}
