/* A view's camera, which may move. */
#include "model/view_reading.h"

typedef struct {
    carom_node *center, *height, *azimuth, *elevation;
    int up, projection;
} camera_keys;

static const carom_key CAMERA_KEYS[] = {
    {KEY(camera_keys, center, KEY_LIST), .form = "vector, which may use `t`",
     .doc = "The point in the middle of the picture. Default: about the box's."},
    {KEY(camera_keys, height, KEY_OTHER), .form = "number > 0, which may use `t`",
     .doc = "The length that the picture spans at that point, from bottom to top. Default: the box fits."},
    {KEY(camera_keys, azimuth, KEY_OTHER), .form = "number, which may use `t`",
     .doc = "In degrees, counterclockwise about `up`. With z up, at 0 the camera looks along y, with x to the right."},
    {KEY(camera_keys, elevation, KEY_OTHER), .form = "number, which may use `t`",
     .doc = "In degrees above the level, from -90 to 90."},
    {KEY(camera_keys, up, KEY_CHOICE), .choices = carom_axis_names, .doc = "Default: the axis of gravity, or z."},
    {KEY(camera_keys, projection, KEY_CHOICE), .choices = carom_projection_names,
     .doc = "Default: `perspective`, which spans 30 degrees from bottom to top."},
};
const carom_section carom_camera_section = {.title = "camera",
                                            .noun = "'camera'",
                                            .doc = "In two dimensions it has only `center` and `height`.",
                                            KEYS(CAMERA_KEYS)};

static double *number_of(carom_camera *camera, int motion) {
    return motion < MOTION_HEIGHT     ? &camera->center[motion]
           : motion == MOTION_HEIGHT  ? &camera->height
           : motion == MOTION_AZIMUTH ? &camera->azimuth
                                      : &camera->elevation;
}

static carom_status move(carom_view *view, int motion, double time, carom_error *err) {
    const double inputs[VIEW_INPUTS] = {[VIEW_INPUT_TIME] = time};
    const double value = *number_of(&view->camera, motion) = bytecode_value(&view->motions[motion].code, inputs);
    if (fabs(value) < LARGEST_IN_SCENE && (motion != MOTION_HEIGHT || value > 0)) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT, "the camera's '%.80s' comes to %g at time %g; %s",
                      view->motions[motion].text, value, time,
                      motion == MOTION_HEIGHT ? "its height must be positive" : "keep it finite");
}

carom_status carom_view_move_camera(carom_view *view, double time, carom_error *err) {
    for (int k = 0; k < MOTIONS; k++)
        if (view_motion_is_on(view, k)) TRY(move(view, k, time, err));
    return CAROM_OK;
}

static carom_status read_motion(const carom_view_reading *r, const carom_node *node, int motion, carom_error *err) {
    carom_view_formula *formula = &r->view->motions[motion];
    if (!node) return CAROM_OK;
    TRY(carom_view_read_formula(r, node, color_bit(VIEW_INPUT_TIME), formula, err));
    const carom_status status = move(r->view, motion, 0, err);
    if (status != CAROM_OK) carom_place_prefix(node->place, err);
    if (!formula->code.inputs) *formula = (carom_view_formula){0};
    return status;
}

carom_status carom_view_read_camera(const carom_view_reading *r, carom_error *err) {
    carom_camera *camera = &r->view->camera;
    camera_keys keys = {.up = camera->up};
    TRY(carom_keys_read(r->reader, r->keys.camera, &carom_camera_section, &keys, err));
    TRY(carom_view_check_keys(r->keys.camera, r->view, err));
    camera->up = keys.up;
    camera->projection = keys.projection;
    camera->has_center = keys.center;
    if (keys.center) TRY(carom_expect_list(keys.center, "center", r->view->dimensions, err));
    for (int k = 0; keys.center && k < keys.center->count; k++)
        TRY(read_motion(r, keys.center->items[k], MOTION_CENTER + k, err));
    TRY(read_motion(r, keys.height, MOTION_HEIGHT, err));
    TRY(read_motion(r, keys.azimuth, MOTION_AZIMUTH, err));
    TRY(read_motion(r, keys.elevation, MOTION_ELEVATION, err));
    return fabs(camera->elevation) <= 90
               ? CAROM_OK
               : node_fail(err, keys.elevation, "'elevation' is %g; give degrees from -90 to 90", camera->elevation);
}
