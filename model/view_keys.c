#include "model/view_keys.h"

#include "core/spelling.h"
#include "core/vector.h"
#include "model/sections.h"

#include <stdlib.h>
#include <string.h>

const char *const carom_color_names[] = {"type",       "diameter", "speed",     "velocity_x", "velocity_y",
                                         "velocity_z", "pressure", "vorticity", NULL};
const char *const carom_colormap_names[] = {"viridis", "plasma", "inferno", "cividis", "coolwarm", "gray", NULL};
const char *const carom_wall_style_names[] = {"auto", "solid", "glass", "hidden", NULL};
const char *const carom_projection_names[] = {"perspective", "orthographic", NULL};
const char *const carom_axis_names[] = {"x", "y", "z", NULL};

typedef struct {
    int colormap, walls, axis;
    carom_node *axes, *limits, *color, *range, *background, *camera, *slice, *clip, *streamlines, *vortices, *interface,
        *trails, *pace;
    bool labels, bonds;
    double position, point[3], normal[3];
} view_keys;

static const carom_key VIEW_KEYS[] = {
    {KEY(view_keys, color, KEY_OTHER),
     .form = "`type`, `diameter`, `speed`, `velocity_x`, `velocity_y`, `velocity_z`, `pressure`, `vorticity` or a "
             "scalar's or a field's name; `log_fluence`; or a column of an ensemble's `members`",
     .doc = "`type` and `diameter` colour the particles. The others colour the fluid, if there is one; particles in it "
            "then go by type. In three dimensions the vorticity is its magnitude."},
    {KEY(view_keys, colormap, KEY_CHOICE), .choices = carom_colormap_names,
     .doc = "Default: `coolwarm` for what has a sign or a buoyancy, else `plasma` for particles and `viridis` for a "
            "fluid."},
    {KEY(view_keys, range, KEY_LIST), .form = "[low, high]",
     .doc = "The values at the ends of the colour bar. Without it they follow the state; those of a scalar span its "
            "initial and wall values."},
    {KEY(view_keys, axes, KEY_LIST), .form = "two or three columns of `members`",
     .doc = "For an ensemble. Two varied names give [a map, and others a cloud](ensembles.md#pictures)."},
    {KEY(view_keys, limits, KEY_MAP), .doc = "From the name of such an axis to [low, high]. Default: the members fit."},
    {KEY(view_keys, background, KEY_OTHER), .form = "`white`, `black`, `\"#RRGGBB\"` or [red, green, blue] from 0 to 1",
     .fallback = "white", .doc = "Labels and lines are dark or light to suit it."},
    {KEY(view_keys, camera, KEY_MAP), .doc = "See [camera](#camera)."},
    {KEY(view_keys, slice, KEY_OTHER), .form = "`true`, `false` or a [map](#slice)",
     .doc = "A coloured plane through fields of three dimensions. Particles behind it show through."},
    {KEY(view_keys, clip, KEY_MAP), .doc = "Cuts away what lies ahead of a [plane](#clip), in three dimensions."},
    {KEY(view_keys, streamlines, KEY_OTHER), .form = "`true`, `false` or their number",
     .doc = "Of a fluid, or of a magnetic field."},
    {KEY(view_keys, vortices, KEY_OTHER), .form = "`true`, `false` or a threshold",
     .doc = "Of a fluid of three dimensions: where the square root of Q, a rate of turning, is above the threshold."},
    {KEY(view_keys, interface, KEY_OTHER), .form = "`true` or `false`",
     .doc = "Of a second phase in three dimensions: its surface, lit, in the fluid's colours."},
    {KEY(view_keys, trails, KEY_OTHER), .form = "`true`, `false` or a time",
     .doc = "The recent paths of the first 64 particles, or 16 points."},
    {KEY(view_keys, walls, KEY_CHOICE), .choices = carom_wall_style_names, .fallback = "auto",
     .doc = "With `auto`, those that would hide the inside are glass."},
    {KEY(view_keys, bonds, KEY_BOOLEAN), .fallback = "true",
     .doc = "As sticks, between particles that are then drawn at half their size."},
    {KEY(view_keys, labels, KEY_BOOLEAN), .fallback = "true", .doc = "The time, and the colour bar."},
    {KEY(view_keys, pace, KEY_OTHER), .form = "number > 0, or `full`",
     .doc = "The most simulated time that passes in a second, in the window."},
};
const carom_section carom_view_section = {.title = "view",
                                          .noun = "'view'",
                                          .doc = "How the window, images and videos are drawn: see [the "
                                                 "guide](viewer.md). What has no default here is chosen to "
                                                 "suit the scene.",
                                          KEYS(VIEW_KEYS)};

static const carom_key CAMERA_KEYS[] = {
    {KEY(carom_camera, center, KEY_VECTOR), .doc = "The point in the middle of the picture. Default: about the box's."},
    {KEY(carom_camera, height, KEY_NUMBER), .range = POSITIVE,
     .doc = "The length that the picture spans at that point, from bottom to top. Default: the box fits."},
    {KEY(carom_camera, azimuth, KEY_NUMBER),
     .doc = "In degrees, counterclockwise about `up`. With z up, at 0 the camera looks along y, with x to the right."},
    {KEY(carom_camera, elevation, KEY_NUMBER), .doc = "In degrees above the level, from -90 to 90."},
    {KEY(carom_camera, up, KEY_CHOICE), .choices = carom_axis_names, .doc = "Default: the axis of gravity, or z."},
    {KEY(carom_camera, projection, KEY_CHOICE), .choices = carom_projection_names,
     .doc = "Default: `perspective`, which spans 30 degrees from bottom to top."},
};
const carom_section carom_camera_section = {.title = "camera",
                                            .noun = "'camera'",
                                            .doc = "In two dimensions it has only `center` and `height`.",
                                            KEYS(CAMERA_KEYS)};

static const carom_key SLICE_KEYS[] = {
    {KEY(view_keys, axis, KEY_CHOICE), .choices = carom_axis_names, .required = true, .doc = "The one that it cuts."},
    {KEY(view_keys, position, KEY_NUMBER), .doc = "Along that axis. Default: the middle of the box, or of the fluid."},
};
const carom_section carom_slice_section = {.title = "slice", .noun = "'slice'", .doc = NULL, KEYS(SLICE_KEYS)};

static const carom_key CLIP_KEYS[] = {
    {KEY(view_keys, normal, KEY_VECTOR), .required = true, .doc = "Points at what is cut away."},
    {KEY(view_keys, point, KEY_VECTOR), .doc = "On the plane. Default: the middle of the box."},
};
const carom_section carom_clip_section = {.title = "clip", .noun = "'clip'", .doc = NULL, KEYS(CLIP_KEYS)};

bool carom_color_applies(const carom_view *view, carom_color color, int dimensions) {
    if (color_is_scalar(color)) return (int)color - COLOR_SCALAR < view->scalars;
    if (!view->has_particles && !view->has_flow) return false;
    if (color == COLOR_VELOCITY_Z) return dimensions == 3;
    return color_needs_particles(color) ? view->has_particles : !color_needs_fluid(color) || view->has_fields;
}

static carom_status check_keys_apply(const carom_node *map, int dimensions, const carom_view *view, carom_error *err) {
    static const struct {
        const char *name;
        bool needs_fluid, needs_particles, needs_depth;
    } NEEDS[] = {{"slice", true, false, true},    {"interface", true, false, true},
                 {"vortices", true, false, true}, {"streamlines", true, false, false},
                 {"trails", false, true, false},  {"clip", false, false, true},
                 {"azimuth", false, false, true}, {"elevation", false, false, true},
                 {"up", false, false, true},      {"projection", false, false, true}};
    const carom_node *of_plot = carom_node_get(map, carom_node_get(map, "axes") ? "axes" : "limits");
    if (of_plot && !view->plot.is_shown)
        return key_fail(err, of_plot, "'%s' is for an ensemble, and the scene has none; remove it", of_plot->key);
    for (size_t k = 0; k < COUNT_OF(NEEDS); k++) {
        const carom_node *node = carom_node_get(map, NEEDS[k].name);
        if (!node) continue;
        const bool has_fluid =
            strcmp(node->key, "slice") == 0
                ? view->has_fields
                : view->has_flow || (view->has_magnetic_field && strcmp(node->key, "streamlines") == 0);
        if ((NEEDS[k].needs_particles && !view->has_particles) || (NEEDS[k].needs_fluid && !has_fluid))
            return key_fail(err, node, "'%s' is for %s, and the scene has none; remove it", node->key,
                            NEEDS[k].needs_particles ? "particles" : "a fluid");
        if (NEEDS[k].needs_depth && dimensions < 3)
            return key_fail(err, node, "'%s' is for three dimensions, and the scene has %s; remove it", node->key,
                            dimensions == 2 ? "two" : "one");
    }
    return CAROM_OK;
}

static carom_status read_color(const carom_node *node, int dimensions, const char *const *scalar_names,
                               carom_view *view, carom_error *err) {
    carom_spelling spelling = {.word = node->text};
    for (int k = 0; k < COLOR_SCALAR + view->scalars; k++) {
        const char *name = color_name((carom_color)k, scalar_names);
        if (strcmp(node->text, name) == 0) view->color = k;
        if (carom_color_applies(view, (carom_color)k, dimensions)) carom_spelling_offer(&spelling, name);
    }
    if (view->color == UNSAID)
        return node_fail(err, node, "'color' cannot be '%.80s'; %s",
                         node->kind == NODE_TEXT ? node->text : carom_node_describe(node),
                         carom_spelling_advice(&spelling, ""));
    if (carom_color_applies(view, (carom_color)view->color, dimensions)) return CAROM_OK;
    return node_fail(err, node, "the scene has no %s to show; choose another, such as %s", node->text,
                     view->has_flow     ? "speed, pressure or vorticity"
                     : view->has_fields ? scalar_names[0]
                                        : "type, speed or diameter");
}

static carom_status read_range(carom_reader *reader, const carom_node *node, view_keys keys, carom_view *view,
                               carom_error *err) {
    const carom_node *scale = keys.range ? keys.range : carom_node_get(node, "colormap");
    if (scale && view->color == COLOR_TYPE)
        return key_fail(err, scale, "types have colours of their own; remove '%s', or colour by something else",
                        scale->key);
    if (!keys.range) return CAROM_OK;
    TRY(carom_read_numbers(reader, keys.range, "range", ANY_VALUE, 2, view->range, err));
    return view->range[0] < view->range[1] ? CAROM_OK
                                           : node_fail(err, keys.range, "the range is empty; give the low end first");
}

static carom_status read_background(carom_reader *reader, const carom_node *node, double color[3], carom_error *err) {
    if (node->kind == NODE_LIST) return carom_read_numbers(reader, node, "background", FRACTION, 3, color, err);
    const char *text = strcmp(node->text, "white") == 0   ? "#ffffff"
                       : strcmp(node->text, "black") == 0 ? "#000000"
                                                          : node->text;
    if (*text != '#' || strlen(text) != 7 || strspn(text + 1, "0123456789abcdefABCDEF") != 6)
        return node_fail(err, node, "that is no colour; write white, black, \"#RRGGBB\" in quotes, or [0.2, 0.2, 0.3]");
    const long bits = strtol(text + 1, NULL, 16);
    for (int k = 0; k < 3; k++) color[k] = (double)(bits >> (16 - 8 * k) & 255) / 255;
    return CAROM_OK;
}

static carom_status read_camera(carom_reader *reader, carom_node *node, carom_view *view, carom_error *err) {
    carom_camera *camera = &view->camera;
    TRY(carom_keys_read(reader, node, &carom_camera_section, camera, err));
    TRY(check_keys_apply(node, reader->dimensions, view, err));
    camera->has_center = carom_node_get(node, "center");
    return fabs(camera->elevation) <= 90
               ? CAROM_OK
               : node_fail(err, carom_node_get(node, "elevation"), "'elevation' is %g; give degrees from -90 to 90",
                           camera->elevation);
}

/* Is UNSAID unless the node is a switch. */
static int switch_of(const carom_node *node) {
    bool value;
    return node && carom_read_boolean(node, "", &value, NULL) == CAROM_OK ? value : UNSAID;
}

static carom_status read_feature(carom_reader *reader, const carom_node *node, carom_feature *feature,
                                 carom_error *err) {
    *feature = (carom_feature){.is_shown = switch_of(node), .amount = UNSAID};
    if (!node || feature->is_shown != UNSAID) return CAROM_OK;
    feature->is_shown = true;
    return carom_read_number(reader, node, node->key, POSITIVE, &feature->amount, err);
}

static carom_status read_slice(carom_reader *reader, carom_node *node, const carom_box *box, carom_view *view,
                               carom_error *err) {
    view->slice.is_shown = switch_of(node);
    if (!node || view->slice.is_shown != UNSAID) return CAROM_OK;
    view_keys keys = {0};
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
    view_keys keys = {0};
    carom_box_from_fractions(box, (const double[3]){0.5, 0.5, 0.5}, keys.point);
    TRY(carom_keys_read(reader, node, &carom_clip_section, &keys, err));
    if (!vector_normalise(keys.normal))
        return node_fail(err, carom_node_get(node, "normal"), "the normal has no direction; give one, like [0, -1, 0]");
    view->clip.is_on = true;
    memcpy(view->clip.point, keys.point, sizeof keys.point);
    memcpy(view->clip.normal, keys.normal, sizeof keys.normal);
    return CAROM_OK;
}

static carom_status read_features(carom_reader *reader, view_keys keys, carom_view *view, carom_error *err) {
    TRY(read_feature(reader, keys.streamlines, &view->streamlines, err));
    const double lines = view->streamlines.amount;
    if (lines > MAX_STREAMLINES || lines != rint(lines))
        return node_fail(err, keys.streamlines, "give a whole number of streamlines, up to %d", MAX_STREAMLINES);
    TRY(read_feature(reader, keys.vortices, &view->vortices, err));
    view->shows_interface = switch_of(keys.interface);
    if (keys.interface && !view->has_second_phase)
        return key_fail(err, keys.interface, "'interface' is for a second phase, and the fluid has none; remove it");
    if (keys.interface && view->shows_interface == UNSAID)
        return node_fail(err, keys.interface, "the interface is drawn or not; give `true` or `false`");
    TRY(read_feature(reader, keys.trails, &view->trails, err));
    if (!keys.pace) return CAROM_OK;
    view->pace = HUGE_VAL;
    return strcmp(keys.pace->text, "full") == 0
               ? CAROM_OK
               : carom_read_number(reader, keys.pace, "pace", POSITIVE, &view->pace, err);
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
                         .has_magnetic_field = reader->has_magnetic_field};
    while (scalar_names && scalar_names[view->scalars]) view->scalars++;
    if (!node) node = carom_node_create(reader->scope.arena, NODE_MAP, "", (carom_place){0});
    if (!node) return carom_out_of_memory(err);
    view_keys keys = {.colormap = UNSAID};
    TRY(carom_keys_read(reader, node, &carom_view_section, &keys, err));
    TRY(check_keys_apply(node, reader->dimensions, view, err));
    view->colormap = keys.colormap;
    view->walls = keys.walls;
    view->labels = keys.labels;
    view->bonds = keys.bonds;
    if (keys.color) TRY(read_color(keys.color, reader->dimensions, scalar_names, view, err));
    TRY(read_range(reader, node, keys, view, err));
    TRY(read_background(reader, keys.background, view->background, err));
    if (keys.camera) TRY(read_camera(reader, keys.camera, view, err));
    if (keys.clip) TRY(read_clip(reader, keys.clip, box, view, err));
    TRY(read_slice(reader, keys.slice, box, view, err));
    return read_features(reader, keys, view, err);
}

static carom_status refuse_keys_but(const carom_node *map, const char *const *allowed, carom_error *err) {
    for (int k = 0; map && k < map->count; k++)
        if (!map->items[k]->is_default && !carom_name_is_among(map->items[k]->key, allowed) &&
            strcmp(map->items[k]->text, strcmp(map->items[k]->key, "walls") ? "true" : "auto") != 0)
            return key_fail(err, map->items[k], "'%s' has no use with an ensemble; remove it", map->items[k]->key);
    return CAROM_OK;
}

carom_status carom_plot_read(carom_reader *reader, carom_node *node, const carom_member_set *members, carom_view *view,
                             carom_error *err) {
    static const char *const OF_VIEW[] = {"axes",       "limits", "color",  "colormap", "range",
                                          "background", "camera", "labels", "pace",     NULL};
    static const char *const OF_CAMERA[] = {"azimuth", "elevation", NULL};
    *view = (carom_view){.color = UNSAID,
                         .camera = {.azimuth = -32, .elevation = 22, .up = 2},
                         .pace = UNSAID,
                         .plot = {.is_shown = true}};
    if (!node) node = carom_node_create(reader->scope.arena, NODE_MAP, "", (carom_place){0});
    if (!node) return carom_out_of_memory(err);
    view_keys keys = {.colormap = UNSAID};
    TRY(carom_keys_read(reader, node, &carom_view_section, &keys, err));
    TRY(refuse_keys_but(node, OF_VIEW, err));
    TRY(refuse_keys_but(keys.camera, OF_CAMERA, err));
    TRY(carom_plot_read_axes(reader, keys.axes, keys.limits, keys.color, members, &view->plot, err));
    view->colormap = keys.colormap;
    view->labels = keys.labels;
    carom_reader in_plot = *reader;
    in_plot.dimensions = view->plot.count;
    TRY(check_keys_apply(node, in_plot.dimensions, view, err));
    TRY(read_range(reader, node, keys, view, err));
    TRY(read_background(reader, keys.background, view->background, err));
    if (keys.camera) TRY(read_camera(&in_plot, keys.camera, view, err));
    return read_features(reader, keys, view, err);
}
