/* The panel's controls of the view. Each is a row of the table at the end. */
#include "viewer/view_controls.h"

#include <stddef.h>

#define MEMBER(name) .offset = offsetof(carom_view, name)

static void *member_of(viewer *v, const viewer_control *c) { return (char *)&v->view + c->offset; }

bool viewer_control_list(const char *name, const char *const *items, int count, int *chosen) {
    widgets_end_row();
    widgets_label(name, NAME_EMS, 0, INK_TEXT);
    return widgets_list(name, WIDGETS_ROW - NAME_EMS, items, count, chosen);
}

bool viewer_control_amount(viewer *v, const char *name, viewer_span span, double *amount) {
    double value = *amount;
    const bool has_moved = viewer_panel_slider(name, span, &value).has_moved;
    if (!viewer_panel_field(v, name, FIELD_EMS, false, &value) && !has_moved) return false;
    if (span.is_whole) value = fmax(span.low, fmin(round(value), span.high));
    *amount = span.is_log && value <= 0 ? span.low : value;
    return true;
}

static bool walls(viewer *v, const viewer_control *c) {
    return viewer_control_list(c->name, carom_wall_style_names,
                               viewer_has(v, HAS_FIELDS | HAS_DEPTH) ? WALL_STYLES : WALLS_CUT, &v->view.walls);
}

/* For a bool. */
static bool flag(viewer *v, const viewer_control *c) {
    bool *is_on = member_of(v, c);
    const bool is_clicked = widgets_checkbox(c->name, NAME_EMS, *is_on);
    *is_on ^= is_clicked;
    return is_clicked;
}

static bool switch_int(const char *name, int *is_on) {
    const bool is_clicked = widgets_checkbox(name, NAME_EMS, *is_on > 0);
    if (is_clicked) *is_on = *is_on <= 0;
    return is_clicked;
}

/* For an int that may be UNSAID. */
static bool part(viewer *v, const viewer_control *c) { return switch_int(c->name, member_of(v, c)); }

/* For what has `is_on` and a `key`. */
static bool keyed(viewer *v, const viewer_control *c) {
    if (widgets_checkbox(c->name, NAME_EMS, c->is_on(&v->view))) v->panel.key = c->key;
    return false;
}

/* For a carom_feature with a `span`. An amount that is left to the picture lies in the middle of that. */
static bool feature(viewer *v, const viewer_control *c) {
    carom_feature *f = member_of(v, c);
    widgets_end_row();
    bool has_changed = switch_int(c->name, &f->is_shown);
    const viewer_span span = c->span(v);
    double amount = f->amount != UNSAID ? f->amount
                    : span.is_log       ? sqrt(span.low * span.high)
                                        : (span.low + span.high) / 2;
    if (f->is_shown > 0 && span.low < span.high && viewer_control_amount(v, c->name, span, &amount)) {
        f->amount = amount;
        has_changed = true;
    }
    widgets_end_row();
    return has_changed;
}

static bool show_position(viewer *v, const char *name, viewer_span span, double *position) {
    widgets_end_row();
    widgets_label("position", NAME_EMS, 0.7, INK_FAINT);
    return viewer_control_amount(v, name, span, position);
}

static bool slice(viewer *v, const viewer_control *c) {
    static const char *const ACROSS[] = {"across x", "across y", "across z"};
    const carom_box *box = &v->drawables.box;
    int *axis = &v->view.slice.axis;
    widgets_end_row();
    const bool is_clicked = switch_int(c->name, &v->view.slice.is_shown);
    if (v->view.slice.is_shown <= 0) return is_clicked;
    const bool is_turned = widgets_list(c->name, WIDGETS_ROW - NAME_EMS, ACROSS, 3, axis);
    if (is_turned) v->view.slice.position = box->origin[*axis] + box->size[*axis] / 2;
    const viewer_span span = {.low = box->origin[*axis], .high = box->origin[*axis] + box->size[*axis]};
    return show_position(v, c->name, span, &v->view.slice.position) || is_clicked || is_turned;
}

/* Along an axis the position is that coordinate; along any other normal, the distance from the origin. */
static bool clip(viewer *v, const viewer_control *c) {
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

/* The slider moves the first level. */
static bool isosurface(viewer *v, const viewer_control *c) {
    const double *range = v->picture.level_scale.range;
    double level = v->view.isosurface.count > 0 ? v->view.isosurface.levels[0] : (range[0] + range[1]) / 2;
    widgets_end_row();
    const bool is_clicked = switch_int(c->name, &v->view.isosurface.is_shown);
    if (!v->view.isosurface.is_shown) return is_clicked;
    const bool has_moved = viewer_control_amount(v, c->name, (viewer_span){.low = range[0], .high = range[1]}, &level);
    if (has_moved) v->view.isosurface.levels[0] = level;
    if (has_moved && v->view.isosurface.count == 0) v->view.isosurface.count = 1;
    const bool has_quantity = viewer_control_level_of(v);
    widgets_end_row();
    widgets_label("opacity", NAME_EMS, 0.7, INK_FAINT);
    const bool has_faded = viewer_control_amount(v, "opacity", (viewer_span){.high = 1}, &v->view.isosurface.opacity);
    v->view.isosurface.opacity = fmax(0, fmin(1, v->view.isosurface.opacity));
    return is_clicked || has_moved || has_quantity || has_faded;
}

static bool force_chains(viewer *v, const viewer_control *c) {
    const bool was_shown = view_shows_force_chains(&v->view);
    v->view.force_chains.is_shown = was_shown;
    if (!feature(v, c)) return false;
    if (v->view.force_chains.is_shown && !was_shown) viewer_control_set_color(v, COLOR_CONTACT_FORCE);
    if (!v->view.force_chains.is_shown && v->view.color == COLOR_CONTACT_FORCE) viewer_control_set_color(v, COLOR_TYPE);
    return true;
}

static viewer_span about_one(const viewer *v) {
    (void)v;
    return (viewer_span){.low = 0.05, .high = 100, .is_log = true};
}

static viewer_span arrow_counts(const viewer *v) {
    (void)v;
    return (viewer_span){.low = 10, .high = MAX_ARROWS, .is_log = true, .is_whole = true};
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

static const viewer_control CONTROLS[] = {
    {"colour", 0, viewer_control_color},
    {"by formula", HAS_SPACE, viewer_control_formula},
    {"colour map", HAS_SCALE, viewer_control_colormap},
    {"lock range", HAS_SCALE, viewer_control_range},
    {"hide if", HAS_PARTICLES, viewer_control_hide},
    {"walls", HAS_WALLS, walls},
    {"slice", HAS_FIELDS | HAS_DEPTH, slice},
    {"clip", HAS_DEPTH, clip},
    {"isosurface", HAS_FIELDS | HAS_DEPTH, isosurface},
    {"volume", HAS_FIELDS | HAS_DEPTH, feature, MEMBER(volume), .span = about_one},
    {"arrows", HAS_SPACE, feature, MEMBER(arrows), .span = arrow_counts},
    {"vector", HAS_PARTICLES, viewer_control_vector},
    {"force chains", HAS_CONTACTS, force_chains, MEMBER(force_chains), .span = about_one},
    {"streamlines", HAS_LINES, feature, MEMBER(streamlines), .span = streamline_counts},
    {"vortices", HAS_FLOW | HAS_DEPTH, feature, MEMBER(vortices), .span = vortex_thresholds},
    {"trails", HAS_PARTICLES, feature, MEMBER(trails), .span = trail_times},
    {"interface", HAS_PHASES | HAS_DEPTH, part, MEMBER(shows_interface)},
    {"bonds", HAS_BONDS, flag, MEMBER(bonds)},
    {"orientations", HAS_ORIENTATIONS, flag, MEMBER(orientations)},
    {"paint walls", HAS_FIELDS | HAS_DEPTH | HAS_WALLS, flag, MEMBER(surface)},
    {"axes", HAS_SPACE, flag, MEMBER(axes)},
    {"scale bar", HAS_SPACE, part, MEMBER(scale_bar.is_shown)},
    {"shadows", HAS_DEPTH, flag, MEMBER(shadows)},
    {"transparent", 0, flag, MEMBER(is_transparent)},
    {"labels", 0, flag, MEMBER(labels)},
    {"dark", 0, keyed, .is_on = is_dark, .key = 'b'},
    {"perspective", HAS_DEPTH, keyed, .is_on = has_perspective, .key = 'o'},
};

void viewer_panel_view_controls(viewer *v) {
    if (!widgets_section("View", "View", INK_TEXT, true, false)) return;
    for (const viewer_control *c = CONTROLS; c < CONTROLS + COUNT_OF(CONTROLS); c++)
        if (viewer_has(v, c->needs) && c->show(v, c)) v->is_picture_stale = true;
    widgets_end_row();
    if (widgets_button("Fit", WIDGETS_ROW / 3.0, false)) v->panel.key = 'f';
    if (widgets_button("Screenshot", WIDGETS_ROW / 3.0, false)) v->panel.key = 's';
    if (widgets_button("Print view", WIDGETS_ROW / 3.0, false)) v->panel.key = 'p';
}
