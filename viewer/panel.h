/* viewer/panel.h: the panel beside the picture. It is laid out anew for each event and each frame. What a widget asks
 * for may end the run that the others show, so it is only noted in that pass, and done after it. */
#pragma once

#include "simulation/simulation.h"
#include "viewer/widgets.h"

typedef struct viewer viewer;

/* A parameter's new value, from its slider or its field. */
typedef struct {
    enum { EDIT_NONE, EDIT_DRAGGED, EDIT_DONE } phase;
    int parameter;
    double value, tried;
    bool has_changed_run;
    double due; /* by the host's clock, when the next value of a drag may be tried */
} viewer_edit;

typedef struct {
    bool has_pointer_moved, wants_typing;
    int key; /* that a widget stands for, or 0 */
    viewer_edit edit;
    DYNARRAY(double) middles; /* of the parameters' sliders */
    struct {
        const char *field; /* its name, or NULL */
        char text[WIDGETS_LONGEST_INPUT];
    } refused;        /* a formula, which stays to be mended */
    char *stage_text; /* as `carom check` words it */
    int described_stage;
    size_t described_changes;
} viewer_panel;

/* panel_events.c, or panel_stub.c in a build without Dear ImGui. */
carom_status viewer_panel_require(carom_error *err);
carom_status viewer_panel_open(viewer *v, carom_error *err);
/* Returns whether the event was the panel's. */
bool viewer_panel_take(viewer *v, widgets_event event);
/* Once in each turn of the loop. */
void viewer_panel_follow(viewer *v);
void viewer_panel_draw(viewer *v);
void viewer_panel_close(viewer *v);

/* For its own files, each of which lays out a part. */
void viewer_panel_lay_out(viewer *v);
void viewer_panel_plot(viewer *v);
void viewer_panel_large_plot(viewer *v);
void viewer_panel_parameters(viewer *v);
carom_status viewer_panel_apply_edit(viewer *v, carom_error *err);
void viewer_panel_view_controls(viewer *v);
void viewer_panel_numbers(viewer *v);
void viewer_panel_warnings(const viewer *v);

/* panel_fields.c */
typedef struct {
    double low, high;
    bool is_log, is_whole;
} viewer_span;

/* The ems of a name, and of the slider and the field beside it. */
#define NAME_EMS 8.2
#define SLIDER_EMS 6.8
#define FIELD_EMS 5.0

/* It gives round values. */
widgets_grip viewer_panel_slider(const char *name, viewer_span span, double *value);
/* Returns whether a number has been typed. Anything else is refused in the window. */
bool viewer_panel_field(viewer *v, const char *name, double ems, bool takes_keyboard, double *value);
