/* What the mouse does. */
#include "simulation/steering.h"
#include "viewer/viewer.h"

#include <string.h>

static const double DEGREES_ACROSS_PICTURE = 180, ZOOM_A_NOTCH = 1.15, CLICK_SLACK = 4;
/* Radii, as shares of the picture's height. */
static const double ROD = 0.07, BRUSH = 0.025;

static void to_camera(const viewer *v, const double place[2], double pixel[2]) {
    pixel[0] = place[0] - viewer_panel_width(v);
    pixel[1] = v->size[1] - place[1];
}

/* The picture may be older than the camera, as events come faster than it is drawn. The mouse stops one that moves. */
static carom_projection fix_camera(viewer *v) {
    v->view.camera = carom_camera_fitted(&v->view, &v->drawables.box, v->picture.size);
    memset(v->view.motions, 0, sizeof v->view.motions);
    return carom_projection_of(&v->view, &v->drawables.box, v->picture.size);
}

/* In the plane through the camera's centre. */
static dvec point_under(const viewer *v, const carom_projection *projection, const double place[2]) {
    double pixel[2];
    to_camera(v, place, pixel);
    return carom_projection_unproject(projection, pixel, projection->distance);
}

static void move_center(viewer *v, dvec by) {
    dvec_store(dvec_add_scaled(dvec_from(v->view.camera.center), by, 1), v->view.camera.center);
}

static bool has_picture(const viewer *v) {
    return v->renderer && v->picture.finished && v->drawables.box.dimensions != 1;
}

static void on_scroll(GLFWwindow *window, double sideways, double notches) {
    (void)sideways;
    viewer *v = glfwGetWindowUserPointer(window);
    if (viewer_panel_take(v, (widgets_event){.kind = EVENT_WHEEL, .notches = notches}) || !has_picture(v)) return;
    if (v->view.plot.is_shown) {
        viewer_members_move(v, v->pointer.at, v->pointer.at, pow(ZOOM_A_NOTCH, -notches));
        return;
    }
    const carom_projection projection = fix_camera(v);
    carom_camera *camera = &v->view.camera;
    /* Single precision would show beyond these. */
    const double radius = v->drawables.gather.space.radius;
    const double factor =
        fmax(1e-4 * radius, fmin(camera->height * pow(ZOOM_A_NOTCH, -notches), 100 * radius)) / camera->height;
    move_center(
        v, dvec_scale(dvec_sub(point_under(v, &projection, v->pointer.at), dvec_from(camera->center)), 1 - factor));
    camera->height *= factor;
    v->is_picture_stale = true;
}

static void drag_camera(viewer *v, const double from[2], const double to[2]) {
    const carom_projection projection = fix_camera(v);
    carom_camera *camera = &v->view.camera;
    const double per_pixel = DEGREES_ACROSS_PICTURE / v->picture.size[1];
    if (v->pointer.drag == DRAG_PAN && v->view.plot.is_shown) {
        viewer_members_move(v, from, to, 1);
    } else if (v->pointer.drag == DRAG_PAN) {
        move_center(v, dvec_sub(point_under(v, &projection, from), point_under(v, &projection, to)));
    } else {
        camera->azimuth = remainder(camera->azimuth - (to[0] - from[0]) * per_pixel, 360);
        camera->elevation = fmax(-90, fmin(camera->elevation + (to[1] - from[1]) * per_pixel, 90));
    }
    v->is_picture_stale = true;
}

static void on_move(GLFWwindow *window, double x, double y) {
    viewer *v = glfwGetWindowUserPointer(window);
    viewer_pointer *p = &v->pointer;
    double from[2] = {p->at[0], p->at[1]};
    p->at[0] = x * v->pixels_a_point;
    p->at[1] = y * v->pixels_a_point;
    viewer_panel_take(v, (widgets_event){.kind = EVENT_MOVE, .at = {p->at[0], p->at[1]}});
    if (!has_picture(v)) return;
    if (p->drag == DRAG_UNDECIDED &&
        hypot(p->at[0] - p->pressed_at[0], p->at[1] - p->pressed_at[1]) > CLICK_SLACK * v->magnification) {
        p->drag = v->drawables.box.dimensions == 3 ? DRAG_ORBIT : viewer_paints(v) ? DRAG_STIR : DRAG_PAN;
        from[0] = p->pressed_at[0];
        from[1] = p->pressed_at[1];
    }
    if (p->drag == DRAG_ORBIT || p->drag == DRAG_PAN) drag_camera(v, from, p->at);
}

static void on_crossing(GLFWwindow *window, int has_entered) {
    viewer *v = glfwGetWindowUserPointer(window);
    if (!has_entered && v->pointer.drag == DRAG_NONE) viewer_panel_take(v, (widgets_event){.kind = EVENT_LEAVE});
}

static void press(viewer *v, int button, int modifiers, bool is_on_panel) {
    viewer_pointer *p = &v->pointer;
    for (int k = 0; k < 2; k++) p->pressed_at[k] = p->stirred_at[k] = p->at[k];
    p->stirred_when = carom_host_seconds();
    p->drag = is_on_panel                                                        ? DRAG_PANEL
              : button != GLFW_MOUSE_BUTTON_LEFT || modifiers & GLFW_MOD_CONTROL ? DRAG_PAN
              : modifiers & GLFW_MOD_SHIFT && !viewer_is_replay(v)               ? DRAG_STIR
                                                                                 : DRAG_UNDECIDED;
}

static carom_status release(viewer *v, carom_error *err) {
    const int drag = v->pointer.drag;
    double pixel[2];
    to_camera(v, v->pointer.at, pixel);
    v->pointer.drag = DRAG_NONE;
    v->is_window_stale = true;
    if (drag == DRAG_STIR) return viewer_stir(v, err);
    if (drag != DRAG_UNDECIDED || !has_picture(v)) return CAROM_OK;
    if (!v->view.plot.is_shown) return viewer_choose(v, pixel, err);
    viewer_members_point(v);
    return CAROM_OK;
}

static void on_button(GLFWwindow *window, int button, int action, int modifiers) {
    viewer *v = glfwGetWindowUserPointer(window);
    carom_error err;
    const bool is_on_panel = viewer_panel_take(
        v, (widgets_event){
               .kind = action == GLFW_PRESS ? EVENT_PRESS : EVENT_RELEASE, .code = button, .modifiers = modifiers});
    if (action == GLFW_PRESS)
        press(v, button, modifiers, is_on_panel);
    else
        viewer_mind(v, release(v, &err), &err);
}

/* A hand that crosses the picture in three seconds moves at the scene's own speed, whatever the pace. */
carom_status viewer_stir(viewer *v, carom_error *err) {
    viewer_pointer *p = &v->pointer;
    if (!has_picture(v)) return CAROM_OK;
    const carom_projection projection = carom_projection_of(&v->view, &v->drawables.box, v->picture.size);
    const dvec at = point_under(v, &projection, p->at), move = dvec_sub(at, point_under(v, &projection, p->stirred_at));
    const double height = projection_pixel(&projection, projection.distance) * projection.size[1];
    const double now = carom_host_seconds();
    const double seconds = fmax(now - p->stirred_when, 1.0 / 60), length = dvec_length(move);
    p->stirred_at[0] = p->at[0];
    p->stirred_at[1] = p->at[1];
    p->stirred_when = now;
    if (length == 0) return CAROM_OK;
    const dvec sight = projection.spread > 0 ? dvec_sub(at, projection.eye) : projection.forward;
    const double speed = v->view.typical_speed * fmin(3 * length / height / seconds, 6);
    v->is_picture_stale = true;
    return carom_simulation_stir(v->run.sim,
                                 (carom_stir){.point = dvec_add_scaled(at, move, -0.5),
                                              .axis = dvec_scale(sight, 1 / dvec_length(sight)),
                                              .radius = (viewer_paints(v) ? BRUSH : ROD) * height,
                                              .field = v->view.color - COLOR_SCALAR,
                                              .velocity = dvec_scale(move, speed / length)},
                                 err);
}

void viewer_listen_to_mouse(viewer *v) {
    glfwSetCursorPosCallback(v->window, on_move);
    glfwSetCursorEnterCallback(v->window, on_crossing);
    glfwSetMouseButtonCallback(v->window, on_button);
    glfwSetScrollCallback(v->window, on_scroll);
}
