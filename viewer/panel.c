/* The panel beside the picture: the state of the show, its buttons, the plot, the parameters and the help.
 * Its few widgets are drawn here, as Dear ImGui has no C interface. */
#include "simulation/steering.h"
#include "viewer/viewer.h"

#include <string.h>

enum { WIDTH_IN_EMS = 22, PARAMETER_ROWS = 6 };
static const carom_rgba BACK = {0.12F, 0.13F, 0.16F, 1}, RAISED = {0.2F, 0.22F, 0.26F, 1},
                        TEXT = {0.9F, 0.91F, 0.93F, 1}, FAINT = {0.6F, 0.63F, 0.68F, 1}, ACCENT = {0.36F, 0.68F, 1, 1};

typedef struct {
    viewer *v;
    carom_canvas *canvas;
    double em, left, width, y; /* y is the top of the next row */
} cursor;

int viewer_letter_size(const viewer *v) { return (int)lround(13 * v->magnification); }

int viewer_panel_width(const viewer *v) {
    const int width = WIDTH_IN_EMS * viewer_letter_size(v);
    return v->hides_panel || v->size[0] < 2 * width ? 0 : width;
}

static carom_lettering letters(const cursor *c, double align, carom_rgba color) {
    return (carom_lettering){.size = (int)c->em, .align = align, .color = color};
}

static carom_rectangle take_row(cursor *c, double ems) {
    c->y += ems * c->em;
    return (carom_rectangle){.x = c->left, .y = c->y - ems * c->em, .width = c->width, .height = ems * c->em};
}

static double middle_of(carom_rectangle area) { return area.y + area.height / 2; }

static void listen(const cursor *c, carom_rectangle area, int code, int parameter) {
    if (c->v->button_count < MAX_BUTTONS)
        c->v->buttons[c->v->button_count++] = (viewer_button){.area = area, .code = code, .parameter = parameter};
}

static void button(const cursor *c, carom_rectangle area, const char *label, int code, int parameter) {
    carom_canvas_fill(c->canvas,
                      (carom_rectangle){.x = area.x,
                                        .y = area.y + 0.1 * c->em,
                                        .width = area.width - 0.2 * c->em,
                                        .height = area.height - 0.2 * c->em},
                      RAISED);
    carom_canvas_text(c->canvas, area.x + area.width / 2 - 0.1 * c->em, middle_of(area), letters(c, 0.5, TEXT), "%s",
                      label);
    listen(c, area, code, parameter);
}

/* Shortens a name in its middle, as long ones often differ at their ends. Returns its width. */
static double draw_name(const cursor *c, double x, double y, carom_lettering lettering, double room, const char *name) {
    const int length = (int)strlen(name);
    int kept = length;
    const double whole = carom_canvas_measure(c->canvas, lettering.size, name, (size_t)length);
    if (whole > room) kept = (int)(length * (room - c->em) / whole) / 2;
    return kept == length ? carom_canvas_text(c->canvas, x, y, lettering, "%s", name)
                          : carom_canvas_text(c->canvas, x, y, lettering, "%.*s…%s", kept, name, name + length - kept);
}

#define ROW(c, name, ...)                                                                                     \
    do {                                                                                                      \
        const double row_middle = middle_of(take_row(c, 1.4));                                                \
        draw_name(c, (c)->left, row_middle, letters(c, 0, FAINT), 13 * (c)->em, name);                        \
        carom_canvas_text((c)->canvas, (c)->left + (c)->width, row_middle, letters(c, 1, TEXT), __VA_ARGS__); \
    } while (0)

static double share_done(const viewer *v) {
    if (viewer_is_replay(v)) return (double)v->replay.frame / fmax(1, (double)v->replay.frame_count - 1);
    const carom_simulation *sim = v->run.sim;
    if (v->has_ended || !sim) return 1;
    double end = sim->state.start.time;
    for (int k = sim->state.stage; k < sim->model.stage_count; k++) end += sim->model.stages[k].duration;
    return v->time / fmax(end, DBL_MIN);
}

static void draw_state(cursor *c) {
    viewer *v = c->v;
    const carom_simulation *sim = v->run.sim;
    const char *path = v->options->operands[0], *slash = strrchr(path, '/');
    const double title = middle_of(take_row(c, 2));
    draw_name(c, c->left, title, letters(c, 0, TEXT), 15 * c->em, slash ? slash + 1 : path);
    carom_canvas_text(c->canvas, c->left + c->width, title, letters(c, 1, ACCENT), "%s", viewer_state(v));
    ROW(c, "time", "%.6g", v->time);
    if (sim) {
        const carom_stage *stage = present_stage(&sim->state);
        const double y = middle_of(take_row(c, 1.4)), rate = v->rates.work_rate;
        carom_canvas_text(c->canvas, c->left, y, letters(c, 0, FAINT), "stage");
        draw_name(c, c->left + c->width, y, letters(c, 1, TEXT), 16 * c->em, stage->name);
        ROW(c, stage->engine->work_unit, rate < 1e6 ? "%.0f/s" : "%.5g million/s", rate < 1e6 ? rate : 1e-6 * rate);
    } else {
        ROW(c, "frame", "%zu, of 0 to %zu", v->replay.frame, v->replay.frame_count - 1);
    }
    ROW(c, "pace", "%.3g/s, %.0f frames/s", v->rates.pace, v->rates.frame_rate);
    v->slider = take_row(c, 1.6);
    const carom_rectangle track = {
        .x = c->left, .y = middle_of(v->slider) - 0.15 * c->em, .width = c->width, .height = 0.3 * c->em};
    const double done = c->width * share_done(v);
    carom_canvas_fill(c->canvas, track, RAISED);
    carom_canvas_fill(c->canvas, (carom_rectangle){.x = track.x, .y = track.y, .width = done, .height = track.height},
                      ACCENT);
    if (viewer_is_replay(v))
        carom_canvas_fill(c->canvas,
                          (carom_rectangle){.x = c->left + done - 0.3 * c->em,
                                            .y = track.y - 0.4 * c->em,
                                            .width = 0.6 * c->em,
                                            .height = 1.1 * c->em},
                          TEXT);
}

static void draw_buttons(cursor *c) {
    const struct {
        const char *label;
        int code;
    } buttons[] = {{c->v->is_paused ? "Go" : "Pause", ' '},
                   {"Step", -GLFW_KEY_RIGHT},
                   {"Slower", '['},
                   {"Faster", ']'},
                   {"Restart", 'r'}};
    carom_rectangle area = take_row(c, 2.1);
    const int count = COUNT_OF(buttons);
    area.width = (area.width + 0.2 * c->em) / count;
    for (int k = 0; k < count; k++, area.x += area.width) button(c, area, buttons[k].label, buttons[k].code, -1);
}

static void draw_plot(cursor *c) {
    const viewer *v = c->v;
    take_row(c, 0.6);
    ROW(c, v->run.sim->model.columns.names[v->plot.column], "%.6g", v->run.sim->state.row[v->plot.column]);
    const carom_rectangle area = take_row(c, 8);
    carom_canvas_fill(c->canvas, area, RAISED);
    viewer_plot_draw(&v->plot, c->canvas, area,
                     (carom_lettering){.size = (int)(0.85 * c->em), .align = 0, .color = FAINT}, ACCENT);
    listen(c, area, 'g', -1);
}

static void draw_parameters(cursor *c, const carom_node *parameters) {
    const viewer *v = c->v;
    const int first = v->parameter / PARAMETER_ROWS * PARAMETER_ROWS;
    bool any_restarts = false;
    take_row(c, 0.6);
    for (int k = first; k < parameters->count && k < first + PARAMETER_ROWS; k++) {
        const carom_rectangle row = take_row(c, 1.7);
        const double right = row.x + row.width + 0.2 * c->em, step = 2 * c->em, y = middle_of(row);
        const bool is_chosen = k == v->parameter;
        const double name =
            draw_name(c, row.x, y, letters(c, 0, is_chosen ? ACCENT : TEXT), 9 * c->em, parameters->items[k]->key);
        const bool restarts = !carom_simulation_can_change(v->run.sim, k);
        any_restarts |= restarts;
        if (restarts) carom_canvas_text(c->canvas, row.x + name, y, letters(c, 0, FAINT), " ↺");
        if (is_chosen && v->is_typing)
            carom_canvas_text(c->canvas, right - 2.3 * step, y, letters(c, 1, ACCENT), "%s_", v->typed);
        else
            carom_canvas_text(c->canvas, right - 2.3 * step, y, letters(c, 1, TEXT), "%.6g",
                              carom_simulation_parameter(v->run.sim, k));
        button(c, (carom_rectangle){.x = right - 2 * step, .y = row.y, .width = step, .height = row.height}, "−", '-',
               k);
        button(c, (carom_rectangle){.x = right - step, .y = row.y, .width = step, .height = row.height}, "+", '+', k);
        listen(c, row, -GLFW_KEY_ENTER, k);
    }
    const carom_lettering small = {.size = (int)(0.85 * c->em), .align = 0, .color = FAINT};
    if (any_restarts)
        carom_canvas_text(c->canvas, c->left, middle_of(take_row(c, 1.3)), small, "↺ a change starts the run again");
    if (parameters->count > PARAMETER_ROWS)
        carom_canvas_text(c->canvas, c->left, middle_of(take_row(c, 1.3)), small, "Tab leads to the others");
}

static void draw_help(cursor *c) {
    const viewer *v = c->v;
    const bool has_depth = v->drawables.box.dimensions == 3;
    const char *const mouse[][2] = {{"Drag", has_depth          ? "orbit; with the right button, pan"
                                             : viewer_paints(v) ? "paint; with the right button, pan"
                                                                : "pan"},
                                    {"Wheel", "zoom"},
                                    {"Click", !v->view.has_fields     ? "a particle's values"
                                              : v->view.has_particles ? "a particle's or a cell's values"
                                                                      : "a cell's values"},
                                    {"Shift", viewer_paints(v) ? "drag to paint" : "drag to stir"}};
    const carom_lettering key_letters = {.size = (int)(0.92 * c->em), .align = 0, .color = TEXT},
                          help_letters = {.size = key_letters.size, .align = 0, .color = FAINT};
    take_row(c, 0.8);
    for (size_t k = 0; k < COUNT_OF(mouse) - viewer_is_replay(v) && v->renderer; k++) {
        const double y = middle_of(take_row(c, 1.3));
        carom_canvas_text(c->canvas, c->left, y, key_letters, "%s", mouse[k][0]);
        carom_canvas_text(c->canvas, c->left + 3.3 * c->em, y, help_letters, "%s", mouse[k][1]);
    }
    take_row(c, 0.4);
    int shown = 0;
    carom_rectangle area = {0};
    for (const viewer_key *key = viewer_keys; key->act; key++) {
        if (!key->label || !viewer_key_applies(v, key)) continue;
        if (shown++ % 2 == 0) area = take_row(c, 1.3);
        area.x = c->left + (shown % 2 ? 0 : 0.53 * c->width);
        area.width = c->width / 2;
        carom_canvas_text(c->canvas, area.x, middle_of(area), key_letters, "%s", key->label);
        carom_canvas_text(c->canvas, area.x + 3.3 * c->em, middle_of(area), help_letters, "%s", key->help);
        listen(c, area, key->code, -1);
    }
}

void viewer_draw_panel(viewer *v) {
    const double em = viewer_letter_size(v), width = viewer_panel_width(v);
    v->button_count = 0;
    if (width == 0) return;
    cursor c = {.v = v, .canvas = v->canvas, .em = em, .left = em, .width = width - 2 * em, .y = 0.5 * em};
    carom_canvas_fill(c.canvas, (carom_rectangle){.x = 0, .y = 0, .width = width, .height = v->size[1]}, BACK);
    if (v->run.sim || viewer_is_replay(v)) draw_state(&c);
    draw_buttons(&c);
    if (v->run.sim) draw_plot(&c);
    if (viewer_parameters(v)) draw_parameters(&c, viewer_parameters(v));
    draw_help(&c);
}
