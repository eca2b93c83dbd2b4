/* The parts of a picture that a view may ask for. */
#include "core/vector.h"
#include "model/view_choices.h"
#include "model/view_reading.h"

#include <string.h>

typedef struct {
    int axis;
    double position, point[3], normal[3];
} plane_keys;

static const carom_key SLICE_KEYS[] = {
    {KEY(plane_keys, axis, KEY_CHOICE), .choices = carom_axis_names, .required = true, .doc = "The one that it cuts."},
    {KEY(plane_keys, position, KEY_NUMBER), .doc = "Along that axis. Default: the middle of the box, or of the fluid."},
};
const carom_section carom_slice_section = {.title = "slice", .noun = "'slice'", .doc = NULL, KEYS(SLICE_KEYS)};

static const carom_key CLIP_KEYS[] = {
    {KEY(plane_keys, normal, KEY_VECTOR), .required = true, .doc = "Points at what is cut away."},
    {KEY(plane_keys, point, KEY_VECTOR), .doc = "On the plane. Default: the middle of the box."},
};
const carom_section carom_clip_section = {.title = "clip", .noun = "'clip'", .doc = NULL, KEYS(CLIP_KEYS)};

typedef struct {
    carom_node *of, *level;
    double opacity;
} isosurface_keys;

static const carom_key ISOSURFACE_KEYS[] = {
    {KEY(isosurface_keys, of, KEY_OTHER), .form = "a field, or a formula of them",
     .doc = "Whose level it is; `color` paints it. Default: the same."},
    {KEY(isosurface_keys, level, KEY_OTHER), .form = "number, or up to 8 in a list",
     .doc = "Default: the middle of the range."},
    {KEY(isosurface_keys, opacity, KEY_NUMBER), .range = FRACTION, .doc = "Default: 1, or 0.4 for several levels."},
};
const carom_section carom_isosurface_section = {
    .title = "isosurface", .noun = "'isosurface'", .doc = NULL, KEYS(ISOSURFACE_KEYS)};

typedef struct {
    double length;
    const char *label;
} scale_bar_keys;

static const carom_key SCALE_BAR_KEYS[] = {
    {KEY(scale_bar_keys, length, KEY_NUMBER), .range = POSITIVE, .required = true, .doc = "In the scene's units."},
    {KEY(scale_bar_keys, label, KEY_TEXT), .doc = "Such as `100 µm`. Default: the length."},
};
const carom_section carom_scale_bar_section = {
    .title = "scale_bar", .noun = "'scale_bar'", .doc = NULL, KEYS(SCALE_BAR_KEYS)};

static carom_status read_feature(carom_reader *reader, const carom_node *node, carom_feature *feature,
                                 carom_error *err) {
    *feature = (carom_feature){.is_shown = view_switch_of(node), .amount = UNSAID};
    if (!node || feature->is_shown != UNSAID) return CAROM_OK;
    feature->is_shown = true;
    return carom_read_number(reader, node, node->key, POSITIVE, &feature->amount, err);
}

static carom_status read_slice(carom_reader *reader, carom_node *node, const carom_box *box, carom_view *view,
                               carom_error *err) {
    view->slice.is_shown = view_switch_of(node);
    if (!node || view->slice.is_shown != UNSAID) return CAROM_OK;
    plane_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_slice_section, &keys, err));
    view->slice.is_shown = true;
    view->slice.axis = keys.axis;
    view->slice.position = keys.position;
    view->slice.has_position = carom_node_get(node, "position");
    const double low = box->origin[keys.axis], size = box->size[keys.axis];
    if (!view->slice.has_position || fabs((keys.position - low) / size - 0.5) <= 0.5 + 1e-6) return CAROM_OK;
    return node_fail(err, carom_node_get(node, "position"), "the slice lies outside the box; keep it between %g and %g",
                     low, low + size);
}

static carom_status read_clip(carom_reader *reader, carom_node *node, const carom_box *box, carom_view *view,
                              carom_error *err) {
    plane_keys keys = {0};
    carom_box_from_fractions(box, (const double[3]){0.5, 0.5, 0.5}, keys.point);
    TRY(carom_keys_read(reader, node, &carom_clip_section, &keys, err));
    if (!vector_normalise(keys.normal))
        return node_fail(err, carom_node_get(node, "normal"), "the normal has no direction; give one, like [0, -1, 0]");
    view->clip.is_on = true;
    memcpy(view->clip.point, keys.point, sizeof keys.point);
    memcpy(view->clip.normal, keys.normal, sizeof keys.normal);
    return CAROM_OK;
}

/* One that no engine shows unasked. */
static carom_status read_extra(carom_reader *reader, const carom_node *node, double usual, carom_feature *feature,
                               carom_error *err) {
    TRY(read_feature(reader, node, feature, err));
    view_choose_feature(feature, false, usual);
    return CAROM_OK;
}

static carom_status expect_count(const carom_node *node, carom_feature feature, int most, carom_error *err) {
    if (feature.amount <= most && feature.amount == rint(feature.amount)) return CAROM_OK;
    return node_fail(err, node, "give a whole number of %s, up to %d", node->key, most);
}

static carom_status read_isosurface(const carom_view_reading *r, carom_node *node, carom_error *err) {
    carom_view *view = r->view;
    isosurface_keys keys = {.opacity = UNSAID};
    view->isosurface.of.color = UNSAID;
    view->isosurface.is_shown = node && view_switch_of(node) != false;
    if (node && node->kind == NODE_MAP)
        TRY(carom_keys_read(r->reader, node, &carom_isosurface_section, &keys, err));
    else if (view_switch_of(node) == UNSAID)
        keys.level = node;
    carom_view_quantity *of = &view->isosurface.of;
    if (keys.of) TRY(carom_view_read_quantity(r, keys.of, true, &of->color, &of->formula, err));
    const bool is_list = keys.level && keys.level->kind == NODE_LIST;
    const int count = view->isosurface.count = is_list ? keys.level->count : keys.level != NULL;
    if (is_list && (count == 0 || count > MAX_ISOVALUES))
        return node_fail(err, keys.level, "give from 1 to %d levels", MAX_ISOVALUES);
    for (int k = 0; k < count; k++)
        TRY(carom_read_number(r->reader, is_list ? keys.level->items[k] : keys.level, "level", ANY_VALUE,
                              &view->isosurface.levels[k], err));
    view->isosurface.opacity = keys.opacity >= 0 ? keys.opacity : count > 1 ? 0.4 : 1;
    return CAROM_OK;
}

static carom_status read_scale_bar(carom_reader *reader, carom_node *node, carom_view *view, carom_error *err) {
    if (!node || node->kind != NODE_MAP) return read_extra(reader, node, UNSAID, &view->scale_bar, err);
    scale_bar_keys keys = {.label = ""};
    TRY(carom_keys_read(reader, node, &carom_scale_bar_section, &keys, err));
    view->scale_bar = (carom_feature){.is_shown = true, .amount = keys.length};
    if (snprintf(view->scale_bar_label, VIEW_TEXT, "%s", keys.label) < VIEW_TEXT) return CAROM_OK;
    return node_fail(err, carom_node_get(node, "label"), "the label has over %d bytes; shorten it", VIEW_TEXT - 1);
}

static carom_status read_fields(const carom_view_reading *r, carom_error *err) {
    const carom_view_keys *keys = &r->keys;
    carom_view *view = r->view;
    TRY(read_slice(r->reader, keys->slice, r->box, view, err));
    TRY(read_feature(r->reader, keys->streamlines, &view->streamlines, err));
    TRY(expect_count(keys->streamlines, view->streamlines, MAX_STREAMLINES, err));
    TRY(read_feature(r->reader, keys->vortices, &view->vortices, err));
    view->shows_interface = view_switch_of(keys->interface);
    if (keys->interface && !view->has_second_phase)
        return key_fail(err, keys->interface, "'interface' is for a second phase, and the fluid has none; remove it");
    if (keys->interface && view->shows_interface == UNSAID)
        return node_fail(err, keys->interface, "the interface is drawn or not; give `true` or `false`");
    TRY(read_isosurface(r, keys->isosurface, err));
    TRY(read_extra(r->reader, keys->volume, 6, &view->volume, err));
    view->surface = keys->surface;
    if (view->surface) view_choose(&view->color, view->has_flow ? COLOR_PRESSURE : UNSAID);
    /* What is asked for takes the place of what would be shown unasked. */
    if (!view->isosurface.is_shown && !view->volume.is_shown && !view->surface) return CAROM_OK;
    view_choose(&view->slice.is_shown, view->walls == WALLS_CUT);
    view_choose(&view->vortices.is_shown, false);
    if (!view->has_magnetic_field) view_choose(&view->streamlines.is_shown, false);
    return CAROM_OK;
}

static carom_status read_particles(const carom_view_reading *r, const carom_node *map, carom_error *err) {
    const carom_view_keys *keys = &r->keys;
    carom_view *view = r->view;
    view->bonds = keys->bonds;
    view->orientations = keys->orientations;
    if (view->orientations)
        TRY(carom_view_expect_color(r, carom_node_get(map, "orientations"), COLOR_ORIENTATION_X, err));
    TRY(read_feature(r->reader, keys->trails, &view->trails, err));
    TRY(read_extra(r->reader, keys->force_chains, 1, &view->force_chains, err));
    if (!view->force_chains.is_shown) return CAROM_OK;
    view_choose(&view->color, COLOR_CONTACT_FORCE);
    return carom_view_expect_color(r, keys->force_chains, COLOR_CONTACT_FORCE, err);
}

carom_status carom_view_read_features(const carom_view_reading *r, const carom_node *map, carom_error *err) {
    const carom_view_keys *keys = &r->keys;
    carom_view *view = r->view;
    view->walls = keys->walls;
    view->shadows = keys->shadows;
    if (view->walls == WALLS_CUT && (!view->has_fields || view->dimensions < 3))
        return node_fail(err, carom_node_get(map, "walls"),
                         "walls are cut at a slice, which is for fields of three dimensions; use `clip`");
    if (keys->clip) TRY(read_clip(r->reader, keys->clip, r->box, view, err));
    if (keys->axes) TRY(carom_read_boolean(keys->axes, "axes", &view->axes, err));
    TRY(read_scale_bar(r->reader, keys->scale_bar, view, err));
    if (view->scale_bar.amount > 2 * box_longest_side(r->box))
        return node_fail(err, keys->scale_bar,
                         "the bar is over twice as long as the box, which is %g; give its length in the scene's units",
                         box_longest_side(r->box));
    TRY(read_extra(r->reader, keys->arrows, UNSAID, &view->arrows, err));
    TRY(expect_count(keys->arrows, view->arrows, MAX_ARROWS, err));
    TRY(read_fields(r, err));
    if (keys->vector && !keys->arrows && !keys->streamlines) view->arrows.is_shown = true;
    if (view->arrows.is_shown && !view_has_particle_vector(view) && !view->has_magnetic_field)
        view_choose(&view->streamlines.is_shown, false);
    return read_particles(r, map, err);
}
