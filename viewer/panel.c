/* The panel's layout: the state of the show and its buttons, and below them sections that scroll. */
#include "viewer/viewer.h"

#include <stdarg.h>
#include <string.h>

static CAROM_PRINTF(3, 4) void show_value(const char *name, double name_ems, const char *format, ...) {
    char value[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    widgets_text(name, name_ems, 0, INK_FAINT);
    widgets_text(value, WIDGETS_ROW - name_ems, 1, INK_TEXT);
}

static void show_pace(const viewer *v) {
    show_value("pace", 4, "%.3g/s, %.0f frames/s", v->rates.pace, v->rates.frame_rate);
}

/* Of the whole run's time; or of the stage's steps, if no time passes in it. */
static double share_done(const viewer *v) {
    const carom_simulation *sim = v->run.sim;
    const carom_stage *stage = present_stage(&sim->state);
    double end = sim->state.start.time;
    for (int k = sim->state.stage; k < sim->model.stage_count; k++) end += sim->model.stages[k].duration;
    return stage->duration > 0 ? v->time / end : (double)sim->position / fmax(1, (double)stage->steps);
}

static void show_run(const viewer *v) {
    const carom_simulation *sim = v->run.sim;
    const carom_stage *stage = present_stage(&sim->state);
    const double rate = v->rates.work_rate;
    if (v->time == 0 && sim->state.now.step > 0)
        show_value("step", 4, "%.0f", (double)sim->state.now.step);
    else
        show_value("time", 4, "%.6g", v->time);
    show_value("stage", 4, "%s (%d of %d)", stage->name, (int)(stage - sim->model.stages) + 1, sim->model.stage_count);
    show_value(stage->engine->work_unit, 10, rate < 1e6 ? "%.0f/s" : "%.5g million/s", rate < 1e6 ? rate : 1e-6 * rate);
    show_pace(v);
    widgets_progress(v->has_ended ? 1 : fmin(1, share_done(v)));
}

static void show_replay(viewer *v) {
    carom_error err;
    double share = (double)v->replay.frame / fmax(1, (double)v->replay.frame_count - 1);
    show_value("time", 4, "%.6g", v->time);
    show_value("frame", 4, "%zu, of 0 to %zu", v->replay.frame, v->replay.frame_count - 1);
    show_pace(v);
    if (widgets_slider("frame", WIDGETS_ROW, &share).has_moved)
        viewer_mind(v, viewer_replay_seek(v, share, &err), &err);
}

static void show_buttons(viewer *v) {
    const struct {
        const char *name;
        int key;
    } buttons[] = {{v->is_paused ? "Go" : "Pause", ' '},
                   {"Step", -GLFW_KEY_RIGHT},
                   {"Slower", '['},
                   {"Faster", ']'},
                   {"Restart", 'r'}};
    for (size_t k = 0; k < COUNT_OF(buttons); k++)
        if (widgets_button(buttons[k].name, WIDGETS_ROW / 5.0, false)) v->panel.key = buttons[k].key;
}

static void show_mouse_help(const viewer *v) {
    const char *const help[][2] = {{"Drag", v->drawables.box.dimensions == 3 ? "orbit; with the right button, pan"
                                            : viewer_paints(v)               ? "paint; with the right button, pan"
                                                                             : "pan"},
                                   {"Wheel", "zoom"},
                                   {"Click", !v->view.has_fields     ? "a particle's values"
                                             : v->view.has_particles ? "a particle's or a cell's values"
                                                                     : "a cell's values"},
                                   {"Shift", viewer_paints(v) ? "drag to paint" : "drag to stir"}};
    for (size_t k = 0; k < COUNT_OF(help) - viewer_is_replay(v); k++) {
        widgets_text(help[k][0], 3.5, 0, INK_TEXT);
        widgets_paragraph(help[k][1], INK_FAINT);
    }
}

static void show_help(const viewer *v) {
    if (!widgets_section("Keys", "Mouse and keys", INK_TEXT, false, false)) return;
    if (v->renderer) show_mouse_help(v);
    for (const viewer_key *key = viewer_keys; key->act; key++) {
        if (!key->label || !viewer_has(v, key->needs)) continue;
        widgets_text(key->label, 3.5, 0, INK_TEXT);
        widgets_text(key->help, 6.5, 0, INK_FAINT);
    }
}

void viewer_panel_lay_out(viewer *v) {
    const char *path = v->options->operands[0], *slash = strrchr(path, '/');
    widgets_begin_window("panel", (widgets_area){.width = viewer_panel_width(v), .height = v->size[1]});
    widgets_label(slash ? slash + 1 : path, 15, 0, INK_TEXT);
    widgets_label(viewer_state(v), 5, 1, v->renderer ? INK_ACCENT : INK_WARNING);
    if (v->run.sim) show_run(v);
    if (viewer_is_replay(v)) show_replay(v);
    show_buttons(v);
    widgets_begin_scrolling();
    if (v->run.sim) viewer_panel_warnings(v);
    if (v->run.sim) viewer_panel_plot(v);
    if (viewer_parameters(v)) viewer_panel_parameters(v);
    if (v->renderer) viewer_panel_view_controls(v);
    if (v->run.sim) viewer_panel_numbers(v);
    show_help(v);
    widgets_end_scrolling();
    widgets_end_window();
    if (v->run.sim) viewer_panel_large_plot(v);
}
