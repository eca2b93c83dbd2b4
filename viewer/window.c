/* The window, and its loop. */
#include "viewer/viewer.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* A run that keeps up with its pace is drawn 60 times a second. One that does not is drawn 30 times, or less often if
 * drawing would take over a quarter of its time. */
static const double SHORTEST_TURN = 1.0 / 60, BUSY_TURN = 1.0 / 30, LONGEST_RUNNING = 0.15, IDLE_TURN = 0.1;
static const double NOTICE_SECONDS = 4;

void viewer_tell(viewer *v, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(v->notice.message, sizeof v->notice.message, format, arguments);
    va_end(arguments);
    v->notice_until = carom_host_seconds() + NOTICE_SECONDS;
    v->is_window_stale = true;
    cli_progress_clear(&v->run.progress);
    if (!v->options->quiet) fprintf(stderr, "%s\n", v->notice.message);
}

void viewer_mind(viewer *v, carom_status status, const carom_error *err) {
    if (status == CAROM_OK) return;
    cli_progress_clear(&v->run.progress);
    if (strcmp(v->trouble.message, err->message) != 0) fprintf(stderr, "%s\n", err->message);
    v->trouble = *err;
    v->is_window_stale = true;
    if (v->run.sim && v->run.sim->state.outcome == RUN_FAILED) {
        v->renderer = NULL;
        v->has_ended = true;
        v->time = v->run.sim->state.now.time;
    }
}

const char *viewer_state(const viewer *v) {
    if (!v->renderer) return "failed";
    return v->has_ended ? "finished" : v->is_paused ? "paused" : viewer_is_replay(v) ? "playing" : "running";
}

carom_status viewer_find_display(carom_error *err) {
    TRY(viewer_panel_require(err));
    if (glfwInit()) return CAROM_OK;
    const char *why = "";
    glfwGetError(&why);
    return carom_fail(err, CAROM_BAD_INPUT,
                      "there is no display for a window (%.200s); use `carom run` with an `image` or `video` output, "
                      "or set DISPLAY",
                      why);
}

static void refresh(GLFWwindow *window) { ((viewer *)glfwGetWindowUserPointer(window))->is_window_stale = true; }

/* Asking for these would wait for the display, which may be busy with a frame. */
static void note_size(GLFWwindow *window, int width, int height) {
    viewer *v = glfwGetWindowUserPointer(window);
    int in_points;
    glfwGetWindowSize(window, &in_points, NULL);
    v->size[0] = (int)fmax(1, width);
    v->size[1] = (int)fmax(1, height);
    v->pixels_a_point = width / fmax(1, in_points);
    v->is_picture_stale = v->is_window_stale = true;
}

static void note_scale(GLFWwindow *window, float across, float down) {
    viewer *v = glfwGetWindowUserPointer(window);
    v->magnification = fmaxf(across, down);
    v->is_picture_stale = v->is_window_stale = true;
}

static void note_iconified(GLFWwindow *window, int is_iconified) {
    ((viewer *)glfwGetWindowUserPointer(window))->is_iconified = is_iconified;
}

static void listen_to_window(viewer *v) {
    int width, height;
    float across, down;
    glfwSetWindowUserPointer(v->window, v);
    glfwSetWindowRefreshCallback(v->window, refresh);
    glfwSetFramebufferSizeCallback(v->window, note_size);
    glfwSetWindowContentScaleCallback(v->window, note_scale);
    glfwSetWindowIconifyCallback(v->window, note_iconified);
    glfwGetFramebufferSize(v->window, &width, &height);
    glfwGetWindowContentScale(v->window, &across, &down);
    note_size(v->window, width, height);
    note_scale(v->window, across, down);
}

static carom_status refuse_opengl(carom_error *err) {
    glfwDefaultWindowHints();
    glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
    GLFWwindow *any = glfwCreateWindow(1, 1, "", NULL, NULL);
    if (!any) return carom_gl_refuse(NULL, NULL, err);
    glfwMakeContextCurrent(any);
    const carom_status status =
        carom_gl_refuse((const char *)glGetString(GL_VERSION), (const char *)glGetString(GL_RENDERER), err);
    glfwDestroyWindow(any);
    return status;
}

/* One that is too large leaves room for a title bar. The window's size is yet to be scaled, as X11 counts pixels. */
static void fit_screen(int *width, int *height) {
    enum { TITLE_BAR = 40 };
    GLFWmonitor *monitor = glfwGetPrimaryMonitor();
    int room[2] = {0};
    float scale[2] = {1, 1};
    if (!monitor) return;
    glfwGetMonitorWorkarea(monitor, NULL, NULL, &room[0], &room[1]);
    glfwGetMonitorContentScale(monitor, &scale[0], &scale[1]);
    const int across = (int)((float)room[0] / scale[0]), down = (int)((float)room[1] / scale[1]);
    if (*width > across && across > 0) *width = across;
    if (*height > down && down > TITLE_BAR) *height = down - TITLE_BAR;
}

carom_status viewer_open(viewer *v, int width, int height, carom_error *err) {
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, GL_MAJOR);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, GL_MINOR);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_DEPTH_BITS, 0);
    glfwWindowHint(GLFW_STENCIL_BITS, 0);
    glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
    glfwWindowHintString(GLFW_X11_CLASS_NAME, "carom");
    glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
    GLFWwindow *studio = glfwCreateWindow(1, 1, "", NULL, NULL);
    glfwWindowHint(GLFW_VISIBLE, GLFW_TRUE);
    fit_screen(&width, &height);
    if (studio) v->window = glfwCreateWindow(width, height, "Carom", NULL, studio);
    if (!v->window) return refuse_opengl(err);
    glfwMakeContextCurrent(studio);
    TRY(viewer_presenter_start(&v->presenter, v->window, err));
    TRY(viewer_panel_open(v, err));
    listen_to_window(v);
    viewer_listen_to_keys(v);
    viewer_listen_to_mouse(v);
    v->clock = v->rates.since = carom_host_seconds();
    return carom_canvas_create(&v->canvas, err);
}

void viewer_close(viewer *v) {
    viewer_presenter_stop(&v->presenter);
    if (v->canvas) {
        carom_picture_destroy(&v->picture);
        carom_canvas_destroy(v->canvas);
        carom_programs_destroy(&v->programs);
    }
    viewer_panel_close(v);
    viewer_plot_destroy(&v->plot);
    free(v->run.plan);
    glfwTerminate();
}

carom_status viewer_draw_picture(viewer *v, carom_error *err) {
    if (!v->is_picture_stale || !v->renderer) return CAROM_OK;
    v->is_picture_stale = false;
    v->is_window_stale = true;
    const int size[2] = {v->size[0] - viewer_panel_width(v), v->size[1] - viewer_plot_height(v)};
    TRY(carom_picture_resize(&v->picture, size, err));
    TRY(v->show->lend(v, err));
    TRY(viewer_follow_choice(v, err));
    TRY(carom_view_move_camera(&v->view, v->drawables.time, err));
    v->frames++;
    return carom_renderer_draw(v->renderer, &v->drawables, &v->view, &v->picture, err);
}

static void name_window(viewer *v) {
    char title[256], time[48] = "";
    /* Some desktops are slow to take a new title, so it holds still while the show goes on. */
    if (v->is_paused || v->has_ended) snprintf(time, sizeof time, " at %.8g", v->time);
    snprintf(title, sizeof title, "%.150s: %s%s%s - Carom", v->options->operands[0], viewer_state(v), time,
             *v->trouble.message ? ", with an error" : "");
    if (strcmp(title, v->title) != 0) glfwSetWindowTitle(v->window, memcpy(v->title, title, sizeof title));
}

static carom_status draw_window(viewer *v, carom_error *err) {
    const int *size = v->picture.size, left = viewer_panel_width(v);
    v->is_window_stale = false;
    const GLuint frame = viewer_presenter_begin_frame(&v->presenter, v->size);
    glClearColor(0.1F, 0.11F, 0.13F, 1);
    if (!v->renderer) glClear(GL_COLOR_BUFFER_BIT);
    /* The last picture of a failed run cannot be drawn again, and is scaled to fit. */
    const double scale =
        fmin((v->size[0] - left) / fmax(1, size[0]), (v->size[1] - viewer_plot_height(v)) / fmax(1, size[1]));
    if (v->picture.finished)
        glBlitNamedFramebuffer(v->picture.finished, frame, 0, 0, size[0], size[1], left, 0,
                               left + (int)lround(scale * size[0]), (int)lround(scale * size[1]), GL_COLOR_BUFFER_BIT,
                               scale == 1 ? GL_NEAREST : GL_LINEAR);
    viewer_draw_overlay(v);
    TRY(carom_canvas_flush(v->canvas, &v->programs, v->size, err));
    viewer_panel_draw(v);
    viewer_presenter_end_frame(&v->presenter);
    name_window(v);
    return CAROM_OK;
}

static void measure_rates(viewer *v) {
    const double seconds = v->clock - v->rates.since;
    if (seconds < 1) return;
    double work = 0;
    for (int k = 0; v->run.sim && k < v->run.sim->model.stage_count; k++)
        work += v->run.sim->state.records[k].counts[v->run.sim->model.stages[k].engine->work_count];
    v->rates.pace = fmax(0, v->time - v->rates.time) / seconds;
    v->rates.work_rate = fmax(0, work - v->rates.work) / seconds;
    v->rates.frame_rate = (v->frames - v->rates.frames) / seconds;
    v->rates.since = v->clock;
    v->rates.time = v->time;
    v->rates.work = work;
    v->rates.frames = v->frames;
}

static carom_status advance(viewer *v, double elapsed, carom_error *err) {
    const double running = fmin(LONGEST_RUNNING, fmax(BUSY_TURN - v->drawing_seconds, 3 * v->drawing_seconds));
    const double wanted = v->view.pace * fmax(1e-3, fmin(elapsed, 2 * v->drawing_seconds + LONGEST_RUNNING));
    v->due += wanted;
    const carom_status status = v->show->advance(v, v->due, v->clock + running, err);
    /* Time that the run could not keep up with is not made good later. */
    if (carom_host_seconds() > v->clock + running / 2) v->due = fmin(v->due, v->time + wanted);
    if (isinf(v->due)) v->due = v->time;
    return status;
}

void viewer_turn(viewer *v) {
    carom_error err;
    const bool was_going = !v->is_paused && !v->has_ended;
    const double wait = v->clock + (was_going ? SHORTEST_TURN : IDLE_TURN) - carom_host_seconds();
    if (wait > 0)
        glfwWaitEventsTimeout(wait);
    else
        glfwPollEvents();
    const double elapsed = carom_host_seconds() - v->clock;
    v->clock += elapsed;
    viewer_panel_follow(v);
    if (v->run.scene) viewer_mind(v, viewer_run_watch_file(v, &err), &err);
    viewer_mind(v, viewer_members_follow(v, &err), &err);
    if (v->pointer.drag == DRAG_STIR) viewer_mind(v, viewer_stir(v, &err), &err);
    if (!v->is_paused && !v->has_ended) viewer_mind(v, advance(v, was_going ? elapsed : 0, &err), &err);
    measure_rates(v);
    if (*v->notice.message && v->clock > v->notice_until) {
        *v->notice.message = '\0';
        v->is_window_stale = true;
    }
    if (v->is_iconified || !viewer_presenter_is_free(&v->presenter)) return;
    const double began = carom_host_seconds(), frames = v->frames;
    viewer_mind(v, viewer_draw_picture(v, &err), &err);
    if (v->is_window_stale) viewer_mind(v, draw_window(v, &err), &err);
    if (v->frames > frames) v->drawing_seconds += (carom_host_seconds() - began - v->drawing_seconds) / 4;
}
