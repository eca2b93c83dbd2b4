#include "viz/lens.h"

#include "viz/subject.h"

/* The tangent of half the angle that a perspective spans. */
static const double HALF_VIEW = 0.2679491924311227;
/* The shares of a picture that a fitted box may fill. */
static const double FILLED = 0.94, FILLED_BETWEEN_LABELS = 0.82;

static bool is_parallel(const carom_camera *camera, const carom_box *box) {
    return box->dimensions == 2 || camera->projection == ORTHOGRAPHIC;
}

static void orient(const carom_camera *camera, const carom_box *box, carom_lens *lens) {
    lens->right = dvec_of(1, 0, 0), lens->up = dvec_of(0, 1, 0), lens->forward = dvec_of(0, 0, -1);
    if (box->dimensions == 2) return;
    const double azimuth = camera->azimuth * CAROM_PI / 180, elevation = camera->elevation * CAROM_PI / 180;
    const dvec above = dvec_of(camera->up == 0, camera->up == 1, camera->up == 2);
    const dvec first = dvec_of(camera->up != 0, camera->up == 0, 0), second = dvec_cross(above, first);
    lens->right = dvec_add_scaled(dvec_scale(first, cos(azimuth)), second, sin(azimuth));
    lens->forward = dvec_add_scaled(dvec_scale(dvec_cross(above, lens->right), cos(elevation)), above, -sin(elevation));
    lens->up = dvec_cross(lens->right, lens->forward);
}

dvec carom_box_corner(const carom_box *box, int corner) {
    double point[3] = {corner & 1, corner >> 1 & 1, box->dimensions == 3 ? corner >> 2 : 0};
    carom_box_from_fractions(box, point, point);
    return dvec_from(point);
}

carom_camera carom_camera_fitted(const carom_view *view, const carom_box *box, const int size[2]) {
    carom_camera camera = view->camera;
    if (!camera.has_center) dvec_store(carom_unit_space_of(box).center, camera.center);
    camera.has_center = true;
    if (camera.height > 0) return camera;
    carom_lens lens;
    orient(&camera, box, &lens);
    for (int corner = 0; corner < 8; corner++) {
        const dvec at = dvec_less(carom_box_corner(box, corner), dvec_from(camera.center));
        const double half = fmax(fabs(dvec_dot(at, lens.right)) / FILLED * size[1] / size[0],
                                 fabs(dvec_dot(at, lens.up)) / (view->labels ? FILLED_BETWEEN_LABELS : FILLED));
        const double shrunk = is_parallel(&camera, box) ? 0 : dvec_dot(at, lens.forward) * HALF_VIEW;
        camera.height = fmax(camera.height, 2 * (half - shrunk));
    }
    return camera;
}

carom_lens carom_lens_of(const carom_view *view, const carom_box *box, const int size[2]) {
    const carom_camera camera = carom_camera_fitted(view, box, size);
    const carom_unit_space space = carom_unit_space_of(box);
    carom_lens lens = {{size[0], size[1]}};
    orient(&camera, box, &lens);
    /* A particle may reach out of the box by as much as it is large. */
    const double reach = dvec_length(dvec_less(space.center, dvec_from(camera.center))) + 3 * space.radius;
    if (is_parallel(&camera, box))
        lens.distance = reach, lens.pitch = camera.height / size[1];
    else
        lens.distance = camera.height / (2 * HALF_VIEW), lens.spread = 2 * HALF_VIEW / size[1];
    lens.eye = dvec_add_scaled(dvec_from(camera.center), lens.forward, -lens.distance);
    lens.near = fmax(0.02 * lens.distance, lens.distance - reach), lens.far = lens.distance + reach;
    return lens;
}

dvec carom_lens_point(const carom_lens *lens, const double pixel[2], double depth) {
    const double span = lens_pixel(lens, depth);
    const dvec ahead = dvec_add_scaled(lens->eye, lens->forward, depth);
    return dvec_add_scaled(dvec_add_scaled(ahead, lens->right, (pixel[0] - lens->size[0] / 2.0) * span), lens->up,
                           (pixel[1] - lens->size[1] / 2.0) * span);
}

double carom_lens_project(const carom_lens *lens, dvec point, double pixel[2]) {
    const dvec at = dvec_less(point, lens->eye);
    const double depth = dvec_dot(at, lens->forward), span = lens_pixel(lens, depth);
    pixel[0] = lens->size[0] / 2.0 + dvec_dot(at, lens->right) / span;
    pixel[1] = lens->size[1] / 2.0 + dvec_dot(at, lens->up) / span;
    return depth;
}
