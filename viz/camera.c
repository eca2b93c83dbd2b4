#include "viz/camera.h"

#include "viz/drawables.h"

/* The tangent of half the angle that a perspective spans. */
static const double HALF_VIEW = 0.2679491924311227;

/* The share of a picture that a fitted box may fill. */
static double filled_in(const carom_view *view) { return view->axes ? 0.8 : 0.93; }

double carom_label_size(const int size[2]) { return round(fmax(9, fmin(size[1] / 32.0, size[0] / 44.0))); }

static bool is_parallel(const carom_camera *camera, const carom_box *box) {
    return box->dimensions == 2 || camera->projection == ORTHOGRAPHIC;
}

static void orient(const carom_camera *camera, const carom_box *box, carom_projection *projection) {
    projection->right = dvec_of(1, 0, 0);
    projection->up = dvec_of(0, 1, 0);
    projection->forward = dvec_of(0, 0, -1);
    if (box->dimensions == 2) return;
    const double azimuth = camera->azimuth * CAROM_PI / 180, elevation = camera->elevation * CAROM_PI / 180;
    const dvec above = dvec_of(camera->up == 0, camera->up == 1, camera->up == 2);
    const dvec first = dvec_of(camera->up != 0, camera->up == 0, 0), second = dvec_cross(above, first);
    projection->right = dvec_add_scaled(dvec_scale(first, cos(azimuth)), second, sin(azimuth));
    projection->forward =
        dvec_add_scaled(dvec_scale(dvec_cross(above, projection->right), cos(elevation)), above, -sin(elevation));
    projection->up = dvec_cross(projection->right, projection->forward);
}

dvec carom_box_corner(const carom_box *box, int corner) {
    double point[3] = {corner & 1, corner >> 1 & 1, box->dimensions == 3 ? corner >> 2 : 0};
    carom_box_from_fractions(box, point, point);
    return dvec_from(point);
}

/* How far the eye must stand back for the box to fit about a point, as a height; and in that picture, the offset of the
 * box's middle from where it belongs. */
static double fit_about(const carom_view *view, const carom_camera *camera, const carom_box *box, const int size[2],
                        dvec center, dvec *offset) {
    carom_projection projection;
    orient(camera, box, &projection);
    const double filled = filled_in(view);
    const double slope = is_parallel(camera, box) ? 0 : HALF_VIEW, side = filled * size[0] / size[1];
    const double foot = filled - (view->labels ? 2 * LABEL_ROWS * carom_label_size(size) / size[1] : 0);
    dvec at[8];
    double half = 0, low[2] = {HUGE_VAL, HUGE_VAL}, high[2] = {-HUGE_VAL, -HUGE_VAL};
    for (int k = 0; k < 8; k++) {
        const dvec corner = dvec_sub(carom_box_corner(box, k), center);
        at[k] = dvec_of(dvec_dot(corner, projection.right), dvec_dot(corner, projection.up),
                        slope * dvec_dot(corner, projection.forward));
        half = fmax(half, fmax(fabs(at[k].x) / side, fmax(at[k].y / filled, -at[k].y / fmax(foot, 0.5))) - at[k].z);
    }
    for (int k = 0; k < 16; k++) {
        const double seen = dvec_along(at[k / 2], k % 2) * half / (half + at[k / 2].z);
        low[k % 2] = fmin(low[k % 2], seen);
        high[k % 2] = fmax(high[k % 2], seen);
    }
    *offset = dvec_add_scaled(dvec_scale(projection.right, (low[0] + high[0]) / 2), projection.up,
                              (low[1] + high[1] - (filled - foot) * half) / 2);
    return 2 * half;
}

/* A camera that moves keeps one height, at which the box fits however it is turned. */
static double fit_turning(const carom_view *view, const carom_box *box, const int size[2], dvec center) {
    enum { STEP = 10 };
    const bool circles = view_motion_is_on(view, MOTION_AZIMUTH), rises = view_motion_is_on(view, MOTION_ELEVATION);
    carom_camera camera = view->camera;
    double height = 0;
    for (int around = 0; around < (circles ? 360 : 1); around += STEP)
        for (int above = 0; above <= (rises ? 180 : 0); above += STEP) {
            if (circles) camera.azimuth = around;
            if (rises) camera.elevation = above - 90;
            height = fmax(height, fit_about(view, &camera, box, size, center, &(dvec){0}));
        }
    return height;
}

carom_camera carom_camera_fitted(const carom_view *view, const carom_box *box, const int size[2]) {
    carom_camera camera = view->camera;
    bool moves = false, pans = false;
    for (int k = 0; k < MOTIONS; k++) {
        moves |= view_motion_is_on(view, k);
        pans |= view_motion_is_on(view, k) && k < MOTION_HEIGHT;
    }
    if (moves && camera.height == 0)
        camera.height = fit_turning(
            view, box, size, camera.has_center && !pans ? dvec_from(camera.center) : carom_unit_space_of(box).center);
    dvec center = camera.has_center ? dvec_from(camera.center) : carom_unit_space_of(box).center, offset;
    /* In perspective the near half of the box looks larger, so its centre is not the middle of its voxelisation. */
    for (int round = 0; round < 4 && camera.height == 0 && !camera.has_center; round++) {
        fit_about(view, &camera, box, size, center, &offset);
        center = dvec_add_scaled(center, offset, 1);
    }
    if (camera.height == 0) camera.height = fit_about(view, &camera, box, size, center, &offset);
    dvec_store(center, camera.center);
    camera.has_center = true;
    return camera;
}

carom_projection carom_projection_of(const carom_view *view, const carom_box *box, const int size[2]) {
    const carom_camera camera = carom_camera_fitted(view, box, size);
    const carom_unit_space space = carom_unit_space_of(box);
    carom_projection projection = {.size = {size[0], size[1]}};
    orient(&camera, box, &projection);
    /* A particle may reach out of the box by as much as it is large. */
    const double reach = dvec_length(dvec_sub(space.center, dvec_from(camera.center))) + 3 * space.radius;
    if (is_parallel(&camera, box)) {
        projection.distance = reach;
        projection.pitch = camera.height / size[1];
    } else {
        projection.distance = camera.height / (2 * HALF_VIEW);
        projection.spread = 2 * HALF_VIEW / size[1];
    }
    projection.eye = dvec_add_scaled(dvec_from(camera.center), projection.forward, -projection.distance);
    projection.near = fmax(0.02 * projection.distance, projection.distance - reach);
    projection.far = projection.distance + reach;
    return projection;
}

dvec carom_projection_unproject(const carom_projection *projection, const double pixel[2], double depth) {
    const double span = projection_pixel(projection, depth);
    const dvec ahead = dvec_add_scaled(projection->eye, projection->forward, depth);
    return dvec_add_scaled(dvec_add_scaled(ahead, projection->right, (pixel[0] - projection->size[0] / 2.0) * span),
                           projection->up, (pixel[1] - projection->size[1] / 2.0) * span);
}

double carom_projection_project(const carom_projection *projection, dvec point, double pixel[2]) {
    const dvec at = dvec_sub(point, projection->eye);
    const double depth = dvec_dot(at, projection->forward), span = projection_pixel(projection, depth);
    pixel[0] = projection->size[0] / 2.0 + dvec_dot(at, projection->right) / span;
    pixel[1] = projection->size[1] / 2.0 + dvec_dot(at, projection->up) / span;
    return depth;
}
