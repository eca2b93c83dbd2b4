/* The panel's controls of the view. Each is a row of the table at the end. */
#include "viewer/viewer.h"

#include <stddef.h>
#include <stdlib.h>

#define HALF_ROW (WIDGETS_ROW / 2.0)

typedef struct control control;
struct control {
    const char *name;
    unsigned needs;
    /* Lays it out, and returns whether it has changed the view. */
    bool (*show)(viewer *v, const control *c);
    size_t offset;                        /* of its member in the view */
    const char *const *choices;           /* of a list, ending with NULL */
    viewer_span (*span)(const viewer *v); /* of an amount */
    bool (*is_on)(const carom_view *view);
    int key; /* that turns that on and off */
};

#define MEMBER(name) .offset = offsetof(carom_view, name)

static void *member_of(viewer *v, const control *c) { return (char *)&v->view + c->offset; }

static bool show_list(const char *name, const char *const *items, int count, int *chosen) {
    widgets_end_row();
    widgets_label(name, NAME_EMS, 0, INK_TEXT);
    return widgets_list(name, WIDGETS_ROW - NAME_EMS, items, count, chosen);
}

/* A slider and its field, to follow a name. */
static bool show_amount(viewer *v, const char *name, viewer_span span, double *amount) {
    double value = *amount;
    const bool has_moved = viewer_panel_slider(name, span, &value).has_moved;
    if (!viewer_panel_field(v, name, FIELD_EMS, false, &value) && !has_moved) return false;
    if (span.is_whole) value = fmax(span.low, fmin(round(value), span.high));
    *amount = span.is_log && value <= 0 ? span.low : value;
    return true;
}

/* For an int with `choices`. */
static bool choice(viewer *v, const control *c) {
    int count = 0;
    while (c->choices[count]) count++;
    return show_list(c->name, c->choices, count, member_of(v, c));
}

/* For a bool. */
static bool flag(viewer *v, const control *c) {
    bool *is_on = member_of(v, c);
    const bool is_clicked = widgets_checkbox(c->name, HALF_ROW, *is_on);
    *is_on ^= is_clicked;
    return is_clicked;
}

static bool switch_int(const char *name, double ems, int *is_on) {
    const bool is_clicked = widgets_checkbox(name, ems, *is_on > 0);
    if (is_clicked) *is_on = *is_on <= 0;
    return is_clicked;
}

/* For an int that may be UNSAID. */
static bool part(viewer *v, const control *c) { return switch_int(c->name, HALF_ROW, member_of(v, c)); }

/* For what has `is_on` and a `key`. */
static bool keyed(viewer *v, const control *c) {
    if (widgets_checkbox(c->name, HALF_ROW, c->is_on(&v->view))) v->panel.key = c->key;
    return false;
}

/* For a carom_feature with a `span`. An amount that is left to the picture lies in the middle of that. */
static bool feature(viewer *v, const control *c) {
    carom_feature *f = member_of(v, c);
    widgets_end_row();
    bool has_changed = switch_int(c->name, NAME_EMS, &f->is_shown);
    const viewer_span span = c->span(v);
    double amount = f->amount != UNSAID ? f->amount
                    : span.is_log       ? sqrt(span.low * span.high)
                                        : (span.low + span.high) / 2;
    if (f->is_shown > 0 && span.low < span.high && show_amount(v, c->name, span, &amount)) {
        f->amount = amount;
        has_changed = true;
    }
    widgets_end_row();
    return has_changed;
}

static bool color_members(viewer *v, const control *c) {
    const carom_member_set *set = &v->run.sim->model.members;
    const int first = v->view.plot.is_map ? 0 : UNSAID, count = set->quantities - first;
    const char **names = (const char **)calloc((size_t)count, sizeof *names);
    if (!names) return false;
    for (int k = 0; k < count; k++) names[k] = first + k == UNSAID ? "number of members" : set->names[first + k];
    int chosen = v->view.plot.color - first;
    const bool is_chosen = show_list(c->name, names, count, &chosen);
    v->view.plot.color = first + chosen;
    free((void *)names);
    return is_chosen;
}

static bool color_space(viewer *v, const control *c) {
    const char *names[COLORS];
    int colors[COLORS], count = 0, chosen = 0;
    for (int color = 0; color < COLORS; color++) {
        if (!carom_color_applies(&v->view, (carom_color)color, v->drawables.box.dimensions)) continue;
        if (color == v->view.color) chosen = count;
        names[count] = color_name((carom_color)color, v->drawables.scalar_names);
        colors[count++] = color;
    }
    if (count == 0 || !show_list(c->name, names, count, &chosen)) return false;
    v->view.color = colors[chosen];
    return true;
}

static bool color(viewer *v, const control *c) {
    if (!(v->view.plot.is_shown ? color_members(v, c) : color_space(v, c))) return false;
    v->view.range[0] = v->view.range[1] = 0;
    return true;
}

static bool colormap(viewer *v, const control *c) {
    int chosen = (int)carom_colormap_of(&v->view, v->drawables.box.dimensions);
    if (!show_list(c->name, carom_colormap_names, COLORMAPS, &chosen)) return false;
    v->view.colormap = chosen;
    return true;
}

/* Typing an end locks the range. One beyond the other end takes that along. */
static bool range(viewer *v, const control *c) {
    const bool is_locked = v->view.range[0] < v->view.range[1];
    const double *shown = is_locked ? v->view.range : v->picture.scale.range;
    const double width = shown[1] > shown[0] ? shown[1] - shown[0] : 1;
    double low = shown[0], high = shown[1];
    widgets_end_row();
    if (widgets_checkbox(c->name, NAME_EMS, is_locked)) v->panel.key = 'l';
    const bool has_low = viewer_panel_field(v, "low", (WIDGETS_ROW - NAME_EMS) / 2, false, &low);
    const bool has_high = viewer_panel_field(v, "high", (WIDGETS_ROW - NAME_EMS) / 2, false, &high);
    if (!has_low && !has_high) return false;
    v->view.range[0] = low < high || has_low ? low : high - width;
    v->view.range[1] = low < high || has_high ? high : low + width;
    v->picture.scale.is_set = false;
    return true;
}

static bool show_position(viewer *v, const char *name, viewer_span span, double *position) {
    widgets_end_row();
    widgets_label("position", NAME_EMS, 0.7, INK_FAINT);
    return show_amount(v, name, span, position);
}

static bool slice(viewer *v, const control *c) {
    static const char *const ACROSS[] = {"across x", "across y", "across z"};
    const carom_box *box = &v->drawables.box;
    int *axis = &v->view.slice.axis;
    widgets_end_row();
    const bool is_clicked = switch_int(c->name, NAME_EMS, &v->view.slice.is_shown);
    if (v->view.slice.is_shown <= 0) return is_clicked;
    const bool is_turned = widgets_list(c->name, WIDGETS_ROW - NAME_EMS, ACROSS, 3, axis);
    if (is_turned) v->view.slice.position = box->origin[*axis] + box->size[*axis] / 2;
    const viewer_span span = {.low = box->origin[*axis], .high = box->origin[*axis] + box->size[*axis]};
    return show_position(v, c->name, span, &v->view.slice.position) || is_clicked || is_turned;
}

/* Along an axis the position is that coordinate; along any other normal, the distance from the origin. */
static bool clip(viewer *v, const control *c) {
    static const char *const SIDES[] = {"cuts high x", "cuts high y", "cuts high z", "cuts low x",
                                        "cuts low y",  "cuts low z",  "oblique"};
    enum { OBLIQUE = 6 };
    double *normal = v->view.clip.normal, *point = v->view.clip.point;
    widgets_end_row();
    if (widgets_checkbox(c->name, NAME_EMS, v->view.clip.is_on)) v->panel.key = 'x';
    if (!v->view.clip.is_on) return false;
    int side = OBLIQUE;
    for (int k = 0; k < 3; k++)
        if (normal[(k + 1) % 3] == 0 && normal[(k + 2) % 3] == 0) side = normal[k] > 0 ? k : k + 3;
    if (widgets_list(c->name, WIDGETS_ROW - NAME_EMS, SIDES, OBLIQUE + (side == OBLIQUE), &side) && side != OBLIQUE) {
        for (int k = 0; k < 3; k++) normal[k] = k == side ? 1 : k + 3 == side ? -1 : 0;
        dvec_store(v->drawables.gather.space.center, point);
        return true;
    }
    const dvec along =
        dvec_scale(dvec_from(normal), (side >= 3 && side < OBLIQUE ? -1 : 1) / dvec_length(dvec_from(normal)));
    viewer_span span = {.low = HUGE_VAL, .high = -HUGE_VAL};
    for (int corner = 0; corner < 8; corner++) {
        const double reach = dvec_dot(carom_box_corner(&v->drawables.box, corner), along);
        span.low = fmin(span.low, reach);
        span.high = fmax(span.high, reach);
    }
    const double present = dvec_dot(dvec_from(point), along);
    double position = present;
    if (!show_position(v, c->name, span, &position)) return false;
    dvec_store(dvec_add_scaled(dvec_from(point), along, position - present), point);
    return true;
}

static viewer_span streamline_counts(const viewer *v) {
    (void)v;
    return (viewer_span){.low = 1, .high = MAX_STREAMLINES, .is_log = true, .is_whole = true};
}

static viewer_span vortex_thresholds(const viewer *v) {
    const double swirl = viewer_swirl(v);
    return (viewer_span){.low = swirl / 10, .high = swirl * 10, .is_log = true};
}

static viewer_span trail_times(const viewer *v) {
    const double crossing = 2 * v->drawables.gather.space.radius / v->view.typical_speed;
    return (viewer_span){.low = crossing / 100, .high = crossing * 10, .is_log = true};
}

static bool is_dark(const carom_view *view) { return view->background[1] < 0.5; }
static bool has_perspective(const carom_view *view) { return view->camera.projection == PERSPECTIVE; }

static const control CONTROLS[] = {
    {"colour", 0, color},
    {"colour map", HAS_SCALE, colormap},
    {"lock range", HAS_SCALE, range},
    {"walls", HAS_WALLS, choice, MEMBER(walls), .choices = carom_wall_style_names},
    {"slice", HAS_FIELDS | HAS_DEPTH, slice},
    {"clip", HAS_DEPTH, clip},
    {"streamlines", HAS_LINES, feature, MEMBER(streamlines), .span = streamline_counts},
    {"vortices", HAS_FLOW | HAS_DEPTH, feature, MEMBER(vortices), .span = vortex_thresholds},
    {"trails", HAS_PARTICLES, feature, MEMBER(trails), .span = trail_times},
    {"interface", HAS_PHASES | HAS_DEPTH, part, MEMBER(shows_interface)},
    {"bonds", HAS_BONDS, flag, MEMBER(bonds)},
    {"labels", 0, flag, MEMBER(labels)},
    {"dark", 0, keyed, .is_on = is_dark, .key = 'b'},
    {"perspective", HAS_DEPTH, keyed, .is_on = has_perspective, .key = 'o'},
};

void viewer_panel_view_controls(viewer *v) {
    if (!widgets_section("View", "View", INK_TEXT, true, false)) return;
    for (const control *c = CONTROLS; c < CONTROLS + COUNT_OF(CONTROLS); c++)
        if (viewer_has(v, c->needs) && c->show(v, c)) v->is_picture_stale = true;
    widgets_end_row();
    if (widgets_button("Fit", WIDGETS_ROW / 3.0, false)) v->panel.key = 'f';
    if (widgets_button("Screenshot", WIDGETS_ROW / 3.0, false)) v->panel.key = 's';
    if (widgets_button("Print view", WIDGETS_ROW / 3.0, false)) v->panel.key = 'p';
}
