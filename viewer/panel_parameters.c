/* The sliders of a scene's parameters. */
#include "simulation/steering.h"
#include "viewer/viewer.h"

static const double SECONDS_BETWEEN_CHANGES = 0.1;

/* A slider runs from 0 to twice its middle. That follows a value at its far end or beyond, or one too small to set. */
static double middle_of(viewer *v, int parameter, double value) {
    const double none = 0;
    while (v->panel.middles.count <= (size_t)parameter)
        if (!APPEND(v->panel.middles, none)) return value;
    double *middle = &v->panel.middles.items[parameter];
    const double ratio = value / *middle;
    if (v->panel.edit.phase == EDIT_NONE && isfinite(value) && value != 0 && !(ratio > 0.05 && ratio < 1.95))
        *middle = value;
    return *middle;
}

/* A large whole number stays whole, as it may be one of steps. */
static viewer_span span_around(const viewer *v, int parameter, double middle) {
    if (middle == 0) return (viewer_span){.low = -1, .high = 1};
    if (viewer_parameter_is_count(v, parameter, middle))
        return (viewer_span){.low = 1, .high = 2 * middle, .is_whole = true};
    return (viewer_span){.low = fmin(0, 2 * middle),
                         .high = fmax(0, 2 * middle),
                         .is_whole = middle == rint(middle) && fabs(middle) > 10};
}

static void begin_edit(viewer *v, int parameter) {
    const double value = carom_simulation_parameter(v->run.sim, parameter);
    v->parameter = parameter;
    v->panel.edit = (viewer_edit){.phase = EDIT_DRAGGED, .parameter = parameter, .value = value, .tried = value};
}

static void show_parameter(viewer *v, int parameter, const char *name) {
    viewer_edit *edit = &v->panel.edit;
    const double present = carom_simulation_parameter(v->run.sim, parameter);
    const bool is_edited = edit->phase != EDIT_NONE && edit->parameter == parameter,
               is_chosen = parameter == v->parameter;
    double value = is_edited ? edit->value : present;
    widgets_label(name, NAME_EMS - 1.1, 0, is_chosen ? INK_ACCENT : INK_TEXT);
    widgets_label(carom_simulation_can_change(v->run.sim, parameter) ? "" : "↺", 1.1, 1, INK_FAINT);
    const widgets_grip grip =
        viewer_panel_slider(name, span_around(v, parameter, middle_of(v, parameter, present)), &value);
    const bool is_typed = viewer_panel_field(v, name, FIELD_EMS, is_chosen && v->panel.wants_typing, &value);
    /* A click on a slider may end the typing in another's field, which then goes first. */
    if (is_typed || (grip.is_held && edit->phase == EDIT_NONE)) begin_edit(v, parameter);
    if (edit->phase == EDIT_NONE || edit->parameter != parameter) return;
    edit->value = value;
    if (!grip.is_held) edit->phase = EDIT_DONE;
}

void viewer_panel_parameters(viewer *v) {
    const carom_node *parameters = viewer_parameters(v);
    if (!widgets_section("Parameters", "Parameters", INK_TEXT, true, v->panel.wants_typing)) return;
    bool any_restarts = false;
    for (int k = 0; k < parameters->count; k++) {
        show_parameter(v, k, parameters->items[k]->key);
        any_restarts |= !carom_simulation_can_change(v->run.sim, k);
    }
    if (any_restarts) widgets_text("↺ a change starts the run again", WIDGETS_ROW, 0, INK_FAINT);
}

/* A change that compiles a kernel is slow, and gets a quarter of the time. */
static carom_status change_run(viewer *v, viewer_edit *edit, carom_error *err) {
    const double began = carom_host_seconds();
    edit->tried = edit->value;
    const carom_status status = viewer_parameter_change(v, edit->parameter, edit->value, edit->has_changed_run, err);
    edit->has_changed_run |= status == CAROM_OK;
    edit->due = began + fmax(SECONDS_BETWEEN_CHANGES, 4 * (carom_host_seconds() - began));
    return status;
}

carom_status viewer_panel_apply_edit(viewer *v, carom_error *err) {
    viewer_edit *edit = &v->panel.edit;
    if (!viewer_parameters(v)) edit->phase = EDIT_NONE;
    if (edit->phase == EDIT_NONE) return CAROM_OK;
    const bool is_live = carom_simulation_can_change(v->run.sim, edit->parameter), is_new = edit->value != edit->tried;
    if (edit->phase == EDIT_DRAGGED && widgets_have_mouse() && viewer_panel_width(v) > 0)
        return is_live && is_new && carom_host_seconds() >= edit->due ? change_run(v, edit, err) : CAROM_OK;
    edit->phase = EDIT_NONE;
    v->is_window_stale = true;
    if (!is_live) return is_new ? viewer_parameter_set(v, edit->parameter, edit->value, err) : CAROM_OK;
    const carom_status status = is_new ? change_run(v, edit, err) : CAROM_OK;
    if (edit->has_changed_run) viewer_parameter_tell(v, edit->parameter);
    return status;
}
