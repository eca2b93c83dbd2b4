/* Soft shadows, from the depths of the scene as the light sees it. */
#include "geometry/csg/primitive.h"
#include "viz/draw/drawing.h"

enum { MAP_SIDE = 1536 };
/* In radii of the box, which particles may reach out of. */
static const double HALF_WIDTH = 1.1, HALF_DEPTH = 2;

carom_status carom_aim_light(const carom_drawing *d, carom_error *err) {
    /* As KEY_LIGHT in shaders/common.glsl, turned about. */
    const carom_projection *camera = &d->picture->projection;
    const dvec forward = dvec_unit(
        dvec_add_scaled(dvec_add_scaled(dvec_scale(camera->right, 0.45), camera->up, -0.65), camera->forward, 0.62));
    const dvec right = dvec_unit(dvec_cross(forward, camera->up));
    const carom_unit_space space = d->gather.space;
    carom_picture *light = &d->renderer->light;
    TRY(carom_picture_resize(light, (const int[2]){MAP_SIDE, MAP_SIDE}, err));
    const double distance = (HALF_DEPTH + 1) * space.radius;
    light->level_scale = d->picture->level_scale;
    light->projection = (carom_projection){.size = {MAP_SIDE, MAP_SIDE},
                                           .eye = dvec_add_scaled(space.center, forward, -distance),
                                           .right = right,
                                           .up = dvec_cross(right, forward),
                                           .forward = forward,
                                           .distance = distance,
                                           .pitch = 2 * HALF_WIDTH * space.radius / MAP_SIDE,
                                           .near = distance - HALF_DEPTH * space.radius,
                                           .far = distance + HALF_DEPTH * space.radius};
    return CAROM_OK;
}

static void set_share(const carom_drawing *d, const char *name, dvec axis, double half) {
    SET_UNIFORM(d->programs, name, axis.x / (2 * half), axis.y / (2 * half), axis.z / (2 * half), 0.5);
}

void carom_draw_shadows(const carom_drawing *d) {
    const carom_picture *light = &d->renderer->light;
    const int up = d->view->camera.up;
    carom_programs_use(d->programs, PROGRAM_SHADOWS);
    set_share(d, "light_x", light->projection.right, HALF_WIDTH);
    set_share(d, "light_y", light->projection.up, HALF_WIDTH);
    set_share(d, "light_z", light->projection.forward, HALF_DEPTH);
    SET_UNIFORM(d->programs, "depths_a_width", HALF_DEPTH / HALF_WIDTH);
    carom_draw_set_plane(d, "floor_plane", carom_box_corner(&d->drawables->box, 0),
                         dvec_of(-(up == 0), -(up == 1), -(up == 2)));
    glBindTextureUnit(1, light->sample_depths);
    glBindTextureUnit(2, d->picture->sample_depths);
    carom_gl_each_pixel(d->picture->tile[0], d->picture->tile[1]);
    carom_draw_layer(d, 1);
}
