/* viewer/view_controls.h: what the two files of the panel's view controls share. */
#pragma once

#include "viewer/viewer.h"

typedef struct viewer_control viewer_control;
struct viewer_control {
    const char *name;
    unsigned needs;
    /* Lays it out, and returns whether it has changed the view. */
    bool (*show)(viewer *v, const viewer_control *c);
    size_t offset;                        /* of its member in the view */
    viewer_span (*span)(const viewer *v); /* of an amount */
    bool (*is_on)(const carom_view *view);
    int key; /* that turns that on and off */
};

bool viewer_control_list(const char *name, const char *const *items, int count, int *chosen);
/* A slider and its field, to follow a name. */
bool viewer_control_amount(viewer *v, const char *name, viewer_span span, double *amount);

/* color_controls.c */
void viewer_control_set_color(viewer *v, int color);
bool viewer_control_color(viewer *v, const viewer_control *c);
bool viewer_control_formula(viewer *v, const viewer_control *c);
bool viewer_control_colormap(viewer *v, const viewer_control *c);
bool viewer_control_range(viewer *v, const viewer_control *c);
bool viewer_control_hide(viewer *v, const viewer_control *c);
bool viewer_control_vector(viewer *v, const viewer_control *c);
bool viewer_control_level_of(viewer *v);
