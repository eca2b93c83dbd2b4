/* The keys of `view`, and those that concern the picture as a whole. */
#include "model/view_reading.h"

#include <stdlib.h>
#include <string.h>

const char *const carom_colormap_names[] = {"viridis",  "plasma", "inferno",  "cividis",
                                            "coolwarm", "gray",   "twilight", NULL};
const char *const carom_wall_style_names[] = {"auto", "solid", "glass", "hidden", "cut", NULL};
const char *const carom_projection_names[] = {"perspective", "orthographic", NULL};
const char *const carom_axis_names[] = {"x", "y", "z", NULL};

static const carom_key VIEW_KEYS[] = {
    {KEY(carom_view_keys, color, KEY_OTHER),
     .form = "a [quantity](pictures.md#colours) or a formula of them; or a column of an ensemble's `members`",
     .doc = "With particles in a fluid, the fluid takes what it has, and the particles then go by type."},
    {KEY(carom_view_keys, colormap, KEY_CHOICE), .choices = carom_colormap_names,
     .doc = "Default: `coolwarm` for what has a sign or a buoyancy, `twilight` for `order_angle`, else `plasma` for "
            "particles and `viridis` for a "
            "fluid."},
    {KEY(carom_view_keys, range, KEY_LIST), .form = "[low, high]",
     .doc = "The values at the ends of the colour bar. Without it they follow the state; those of a scalar span its "
            "initial and wall values."},
    {KEY(carom_view_keys, ticks, KEY_LIST), .form = "up to 16 numbers",
     .doc = "Those that are marked on the colour bar. Default: round ones."},
    {KEY(carom_view_keys, hide, KEY_OTHER), .form = "a formula of the particles' quantities",
     .doc = "Particles for which it is not 0 are left out, as by `z > 5` or `type == solvent`."},
    {KEY(carom_view_keys, axes, KEY_OTHER), .form = "`true` or `false`; or two or three columns of `members`",
     .doc = "Ticks and numbers along the box's edges. For an ensemble, two varied names give [a map, and others a "
            "cloud](ensembles.md#pictures)."},
    {KEY(carom_view_keys, limits, KEY_MAP),
     .doc = "From the name of such an axis to [low, high]. Default: the members fit."},
    {KEY(carom_view_keys, background, KEY_OTHER),
     .form = "`white`, `black`, `transparent`, `\"#RRGGBB\"` or [red, green, blue] from 0 to 1", .fallback = "white",
     .doc = "Labels and lines are dark or light to suit it. A fourth entry of 0 makes any colour "
            "transparent in a PNG file; videos and the window show the colour."},
    {KEY(carom_view_keys, camera, KEY_MAP), .doc = "See [camera](#camera)."},
    {KEY(carom_view_keys, slice, KEY_OTHER), .form = "`true`, `false` or a [map](#slice)",
     .doc = "A coloured plane through fields of three dimensions. Particles behind it show through."},
    {KEY(carom_view_keys, clip, KEY_MAP), .doc = "Cuts away what lies ahead of a [plane](#clip), in three dimensions."},
    {KEY(carom_view_keys, isosurface, KEY_OTHER),
     .form = "`true`, `false`, a level, a list of levels or a [map](#isosurface)",
     .doc = "Of fields of three dimensions: where the coloured quantity has that value."},
    {KEY(carom_view_keys, volume, KEY_OTHER), .form = "`true`, `false` or an optical depth",
     .doc = "Fields of three dimensions as a glowing fog, which has that depth across the box at the end of the colour "
            "bar. For `true` it is 6."},
    {KEY(carom_view_keys, surface, KEY_BOOLEAN),
     .doc = "Paints the walls in fields of three dimensions by `color`, such as `pressure` or `shear_stress`."},
    {KEY(carom_view_keys, arrows, KEY_OTHER), .form = "`true`, `false` or about their number",
     .doc = "Of the `vector`: on the plane or the slice, or else throughout the box; or on particles."},
    {KEY(carom_view_keys, streamlines, KEY_OTHER), .form = "`true`, `false` or their number",
     .doc = "Of the fields' `vector`, or of a magnetic field. Each eddy in the plane or the slice gets some more."},
    {KEY(carom_view_keys, vector, KEY_OTHER), .form = "`velocity`, `force`, `spin`, `orientation`, or a list of fields",
     .doc = "Alone, it turns on `arrows`. Default: the velocity, or the magnetic field, or else the way down the "
            "gradient of `color`."},
    {KEY(carom_view_keys, vortices, KEY_OTHER), .form = "`true`, `false` or a threshold",
     .doc = "Of a fluid of three dimensions: where the square root of Q, a rate of turning, is above the threshold."},
    {KEY(carom_view_keys, interface, KEY_OTHER), .form = "`true` or `false`",
     .doc = "Of a second phase in three dimensions: its surface, lit, in the fluid's colours."},
    {KEY(carom_view_keys, trails, KEY_OTHER), .form = "`true`, `false` or a time",
     .doc = "The recent paths of the first 64 particles, or 16 points."},
    {KEY(carom_view_keys, force_chains, KEY_OTHER), .form = "`true`, `false` or a threshold",
     .doc = "The contacts between grains whose force is above that multiple of the mean, which for `true` is 1. The "
            "grains are then drawn faint."},
    {KEY(carom_view_keys, orientations, KEY_BOOLEAN), .doc = "A dark cap on each particle, on the side that it faces."},
    {KEY(carom_view_keys, walls, KEY_CHOICE), .choices = carom_wall_style_names, .fallback = "auto",
     .doc = "`cut` takes away what lies before the slice. With `auto`, those that would hide the inside are glass; or "
            "cut, if there is a slice and no particles."},
    {KEY(carom_view_keys, bonds, KEY_BOOLEAN), .fallback = "true",
     .doc = "As sticks, between particles that are then drawn at half their size."},
    {KEY(carom_view_keys, labels, KEY_BOOLEAN), .fallback = "true", .doc = "The time, and the colour bar."},
    {KEY(carom_view_keys, scale_bar, KEY_OTHER), .form = "`true`, `false`, a length or a [map](#scale_bar)",
     .doc = "In perspective it holds at the depth of the camera's centre."},
    {KEY(carom_view_keys, shadows, KEY_BOOLEAN),
     .doc = "Soft ones, in three dimensions, also on a floor under the box."},
    {KEY(carom_view_keys, pace, KEY_OTHER), .form = "number > 0, or `full`",
     .doc = "The most simulated time that passes in a second, in the window."},
};
const carom_section carom_view_section = {.title = "view",
                                          .noun = "'view'",
                                          .doc = "How the window, images and videos are drawn: see [the "
                                                 "guide](pictures.md). What has no default here is chosen to "
                                                 "suit the scene.",
                                          KEYS(VIEW_KEYS)};

enum { PARTICLES = 1, FIELDS = 2, FLOW = 4, LINES = 8, DEPTH = 16, AREA = 32 };

carom_status carom_view_check_keys(const carom_node *map, const carom_view *view, carom_error *err) {
    static const struct {
        const char *name;
        unsigned needs;
    } NEEDS[] = {{"slice", FIELDS | DEPTH},
                 {"isosurface", FIELDS | DEPTH},
                 {"volume", FIELDS | DEPTH},
                 {"surface", FIELDS | DEPTH},
                 {"interface", FLOW | DEPTH},
                 {"vortices", FLOW | DEPTH},
                 {"streamlines", LINES | AREA},
                 {"arrows", AREA},
                 {"vector", AREA},
                 {"scale_bar", AREA},
                 {"trails", PARTICLES},
                 {"hide", PARTICLES},
                 {"force_chains", PARTICLES},
                 {"orientations", PARTICLES},
                 {"clip", DEPTH},
                 {"shadows", DEPTH},
                 {"azimuth", DEPTH},
                 {"elevation", DEPTH},
                 {"up", DEPTH},
                 {"projection", DEPTH}};
    const unsigned has = (view->has_particles ? PARTICLES : 0) | (view->has_fields ? FIELDS | LINES : 0) |
                         (view->has_flow ? FLOW : 0) | (view->has_magnetic_field ? LINES : 0) |
                         (view->dimensions == 3 ? DEPTH : 0) | (view->dimensions > 1 ? AREA : 0);
    for (size_t k = 0; k < COUNT_OF(NEEDS); k++) {
        const carom_node *node = carom_node_get(map, NEEDS[k].name);
        const unsigned lacks = node ? NEEDS[k].needs & ~has : 0;
        if (lacks & ~(unsigned)(DEPTH | AREA))
            return key_fail(err, node, "'%s' is for %s, and the scene has none; remove it", node->key,
                            lacks & PARTICLES ? "particles"
                            : lacks & FLOW    ? "a fluid"
                                              : "a fluid or other fields");
        if (lacks)
            return key_fail(err, node, "'%s' is for %s dimensions, and the scene has %s; remove it", node->key,
                            lacks & DEPTH ? "three" : "two or three", view->dimensions == 2 ? "two" : "one");
    }
    return CAROM_OK;
}

static carom_status read_color_bar(const carom_view_reading *r, const carom_node *map, carom_error *err) {
    const carom_node *range = r->keys.range, *ticks = r->keys.ticks;
    const carom_node *scale = range ? range : ticks ? ticks : carom_node_get(map, "colormap");
    carom_view *view = r->view;
    if (scale && color_is_categorical(view->color))
        return key_fail(err, scale, "%ss have colours of their own; remove '%s', or colour by something else",
                        view_color_title(view, NULL), scale->key);
    if (ticks && ticks->count > MAX_BAR_TICKS)
        return node_fail(err, ticks, "that is over %d ticks; give fewer", MAX_BAR_TICKS);
    view->ticks.count = ticks ? ticks->count : UNSAID;
    if (ticks) TRY(carom_read_numbers(r->reader, ticks, "ticks", ANY_VALUE, ticks->count, view->ticks.values, err));
    if (!range) return CAROM_OK;
    TRY(carom_read_numbers(r->reader, range, "range", ANY_VALUE, 2, view->range, err));
    if (!(view->range[0] < view->range[1])) return node_fail(err, range, "the range is empty; give the low end first");
    for (int k = 0; ticks && k < ticks->count; k++)
        if (view->ticks.values[k] < view->range[0] || view->ticks.values[k] > view->range[1])
            return node_fail(err, ticks->items[k], "this tick lies outside the `range`; remove it, or widen that");
    return CAROM_OK;
}

static carom_status read_background(const carom_view_reading *r, carom_error *err) {
    const carom_node *node = r->keys.background;
    double color[4] = {1, 1, 1, strcmp(node->text, "transparent") != 0};
    const char *text = strcmp(node->text, "black") == 0 ? "#000000" : node->text;
    if (node->kind == NODE_LIST) {
        TRY(carom_read_numbers(r->reader, node, "background", FRACTION, node->count == 4 ? 4 : 3, color, err));
        if (color[3] > 0 && color[3] < 1)
            return node_fail(err, node->items[3], "a background is opaque or transparent; make this 1 or 0");
    } else if (*text == '#' && strlen(text) == 7 && strspn(text + 1, "0123456789abcdefABCDEF") == 6) {
        const long bits = strtol(text + 1, NULL, 16);
        for (int k = 0; k < 3; k++) color[k] = (double)(bits >> (16 - 8 * k) & 255) / 255;
    } else if (strcmp(text, "white") != 0 && color[3] == 1) {
        return node_fail(
            err, node, "that is no colour; write white, black, transparent, \"#RRGGBB\" in quotes, or [0.2, 0.2, 0.3]");
    }
    memcpy(r->view->background, color, sizeof r->view->background);
    r->view->is_transparent = color[3] == 0;
    return CAROM_OK;
}

/* An absent map becomes an empty one, for its defaults. */
static carom_status read_keys(carom_view_reading *r, carom_node **map, carom_error *err) {
    if (!*map) *map = carom_node_create(r->reader->scope.arena, NODE_MAP, "", (carom_place){0});
    if (!*map) return carom_out_of_memory(err);
    r->keys.colormap = UNSAID;
    TRY(carom_keys_read(r->reader, *map, &carom_view_section, &r->keys, err));
    r->view->colormap = r->keys.colormap;
    r->view->labels = r->keys.labels;
    return CAROM_OK;
}

/* What ensembles have too. */
static carom_status read_picture(const carom_view_reading *r, const carom_node *map, carom_error *err) {
    TRY(read_color_bar(r, map, err));
    TRY(read_background(r, err));
    if (r->keys.camera) TRY(carom_view_read_camera(r, err));
    if (!r->keys.pace) return CAROM_OK;
    r->view->pace = HUGE_VAL;
    return strcmp(r->keys.pace->text, "full") == 0
               ? CAROM_OK
               : carom_read_number(r->reader, r->keys.pace, "pace", POSITIVE, &r->view->pace, err);
}

carom_status carom_view_read(carom_reader *reader, carom_node *node, const carom_box *box, bool has_particles,
                             bool has_flow, const char *const *scalar_names, carom_view *view, carom_error *err) {
    *view = (carom_view){.color = UNSAID,
                         .camera = {.azimuth = -32, .elevation = 22, .up = UNSAID},
                         .slice = {.axis = UNSAID},
                         .pace = UNSAID,
                         .has_particles = has_particles,
                         .has_fields = scalar_names != NULL,
                         .has_flow = has_flow,
                         .has_second_phase = reader->has_second_phase,
                         .has_magnetic_field = reader->has_magnetic_field,
                         .dimensions = reader->dimensions,
                         .optional_colors = reader->optional_colors};
    while (scalar_names && scalar_names[view->scalars]) view->scalars++;
    carom_view_reading r = {.reader = reader, .box = box, .scalar_names = scalar_names, .view = view};
    TRY(read_keys(&r, &node, err));
    const carom_node *of_plot = r.keys.axes && r.keys.axes->kind == NODE_LIST ? r.keys.axes : r.keys.limits;
    if (of_plot)
        return key_fail(err, of_plot, "%s is for an ensemble, and the scene has none; %s",
                        of_plot == r.keys.axes ? "a list of 'axes'" : "'limits'",
                        of_plot == r.keys.axes ? "write `axes: true`" : "remove it");
    TRY(carom_view_check_keys(node, view, err));
    TRY(carom_view_read_colors(&r, err));
    TRY(carom_view_read_features(&r, node, err));
    return read_picture(&r, node, err);
}

static carom_status refuse_keys_but(const carom_node *map, const char *const *allowed, carom_error *err) {
    for (int k = 0; map && k < map->count; k++)
        if (!map->items[k]->is_default && !carom_name_is_among(map->items[k]->key, allowed) &&
            !(strcmp(map->items[k]->key, "walls") == 0 && strcmp(map->items[k]->text, "auto") == 0) &&
            !(strcmp(map->items[k]->key, "bonds") == 0 && strcmp(map->items[k]->text, "true") == 0))
            return key_fail(err, map->items[k], "'%s' has no use with an ensemble; remove it", map->items[k]->key);
    return CAROM_OK;
}

carom_status carom_plot_read(carom_reader *reader, carom_node *node, const carom_member_set *members, carom_view *view,
                             carom_error *err) {
    static const char *const OF_VIEW[] = {"axes",       "limits", "color",  "colormap", "range", "ticks",
                                          "background", "camera", "labels", "pace",     NULL};
    static const char *const OF_CAMERA[] = {"azimuth", "elevation", NULL};
    *view = (carom_view){.color = UNSAID,
                         .camera = {.azimuth = -32, .elevation = 22, .up = 2},
                         .pace = UNSAID,
                         .plot = {.is_shown = true}};
    carom_view_reading r = {.reader = reader, .view = view};
    TRY(read_keys(&r, &node, err));
    TRY(refuse_keys_but(node, OF_VIEW, err));
    TRY(refuse_keys_but(r.keys.camera, OF_CAMERA, err));
    if (r.keys.axes && r.keys.axes->kind != NODE_LIST)
        return node_fail(err, r.keys.axes,
                         "an ensemble's axes are columns of `members`; list two or three, like [x, y]");
    TRY(carom_plot_read_axes(reader, r.keys.axes, r.keys.limits, r.keys.color, members, &view->plot, err));
    view->dimensions = view->plot.count;
    return read_picture(&r, node, err);
}
