#include "lattice/moving/poses.h"

#include "core/vector.h"
#include "lattice/moving/shapes.h"

static carom_shape_pose pose_at(const carom_lbm *f, const carom_moving_part *part, carom_part_place place) {
    const carom_box *box = &f->layout.box;
    carom_shape_pose pose = {0};
    double pivot[3] = {0};
    for (int k = 0; k < box->dimensions; k++) {
        const double side = (dvec_along(part->pivot, k) + dvec_along(place.shift, k) - box->origin[k]) / box->size[k];
        pivot[k] = (side - (box->periodic[k] ? floor(side) : 0)) * f->layout.size[k] - 0.5;
        pose.back[k] = vec3_of_dvec(quaternion_rotate(place.turn, dvec_axis(k)));
    }
    pose.pivot = vec3_from(pivot, 1);
    return pose;
}

carom_status carom_moving_wall_shift(carom_lbm_forcing driver, double step, int wall, dvec *shift, carom_error *err) {
    carom_wall_motion motion = {0};
    TRY(driver.wall(driver.context, step, wall, &motion, err));
    if (motion.is_displaced) *shift = dvec_from(motion.displacement);
    return CAROM_OK;
}

/* Takes a part through a step, and gives its poses before and after. */
static carom_status move_part(const carom_lbm *f, carom_lbm_forcing driver, double step, const carom_moving_part *part,
                              carom_part_place *place, carom_shape_pose *now, carom_shape_pose *next,
                              carom_error *err) {
    const double dt = f->def.dt, dx = f->layout.spacing, per_velocity = 1 / fluid_velocity_unit(f);
    const dvec before = place->shift;
    carom_wall_motion motion = {0};
    *now = pose_at(f, part, *place);
    TRY(driver.wall(driver.context, step + 0.5, part->wall, &motion, err));
    TRY(carom_moving_wall_shift(driver, step + 1, part->wall, &place->shift, err));
    if (part->turns)
        place->turn = quaternion_normalised(
            quaternion_product(quaternion_of_turn(dvec_scale(dvec_from(motion.spin), dt)), place->turn));
    double way[3];
    dvec_store(dvec_sub(place->shift, before), way);
    carom_box_nearest_image(&f->layout.box, way);
    *next = pose_at(f, part, *place);
    now->velocity =
        vec3_of_dvec(dvec_scale(dvec_add_scaled(dvec_from(motion.velocity), dvec_from(way), 1 / dt), per_velocity));
    now->spin = vec3_from(motion.spin, per_velocity * dx);
    const double cells = (vector_length(way) + dt * moving_part_tip_speed(part, motion.spin)) / dx;
    if (cells <= MAX_WALL_SPEED) return CAROM_OK;
    double times[2];
    driver.times(driver.context, step, times);
    return carom_fail(err, CAROM_RUN_FAILED,
                      "at time %g the wall '%s' would cross %.3g cells in a step, and may cross %g; keep its "
                      "`displacement` continuous, and give the fluid a `speed` of %.3g or more",
                      times[0], part->name, cells, MAX_WALL_SPEED, cells * dx / dt);
}

static carom_status fill_row(carom_lbm *f, carom_lbm_forcing driver, double step, int row, carom_error *err) {
    carom_moving_walls *w = &f->moving;
    carom_shape_pose *poses = (carom_shape_pose *)w->host_poses.data + poses_before_row(f, row);
    for (int k = 0; k < w->count; k++)
        TRY(move_part(f, driver, step, &w->parts[k], (carom_part_place *)w->coming.data + k, poses + k,
                      poses + w->count + k, err));
    return CAROM_OK;
}

static void send_rows(carom_lbm *f, int first, int count) {
    carom_copy(f->device, (carom_shape_pose *)f->moving.poses.data + poses_before_row(f, first),
               (const carom_shape_pose *)f->moving.host_poses.data + poses_before_row(f, first),
               poses_before_row(f, count) * sizeof(carom_shape_pose));
}

/* A formula need not hold beyond the end of the run, so a wall is then observed as it moved in the last step. */
static carom_status fill_observing_row(carom_lbm *f, carom_lbm_forcing driver, carom_error *err) {
    carom_moving_walls *w = &f->moving;
    if (fill_row(f, driver, (double)f->step, OBSERVING_ROW, NULL) == CAROM_OK) return CAROM_OK;
    carom_shape_pose *poses = (carom_shape_pose *)w->host_poses.data + poses_before_row(f, OBSERVING_ROW);
    for (int k = 0; k < w->count; k++) {
        const carom_part_place place = ((const carom_part_place *)w->places.data)[k];
        carom_part_place before = place;
        TRY(carom_moving_wall_shift(driver, (double)f->step - 1, w->parts[k].wall, &before.shift, err));
        TRY(move_part(f, driver, (double)f->step - 1, &w->parts[k], &before, poses + k, poses + w->count + k, err));
        const carom_shape_pose present = pose_at(f, &w->parts[k], place);
        poses[k].pivot = present.pivot;
        memcpy(poses[k].back, present.back, sizeof present.back);
    }
    return CAROM_OK;
}

carom_status carom_moving_walls_drive(carom_lbm *f, carom_lbm_forcing driver, int first, int count, carom_error *err) {
    memcpy(f->moving.coming.data, f->moving.places.data, f->moving.places.width);
    for (int k = 0; k < count; k++)
        TRY(first == OBSERVING_ROW ? fill_observing_row(f, driver, err)
                                   : fill_row(f, driver, (double)(f->step + k), first + k, err));
    send_rows(f, first, count);
    return CAROM_OK;
}

void carom_moving_walls_arrive(carom_lbm *f) {
    if (f->moving.count > 0) memcpy(f->moving.places.data, f->moving.coming.data, f->moving.places.width);
}

void carom_moving_walls_send_places(carom_lbm *f, const carom_part_place *from, const carom_part_place *to) {
    const carom_moving_walls *w = &f->moving;
    carom_shape_pose *poses = (carom_shape_pose *)w->host_poses.data + poses_before_row(f, OBSERVING_ROW);
    for (int k = 0; k < w->count; k++) {
        poses[k] = pose_at(f, &w->parts[k], from[k]);
        poses[w->count + k] = pose_at(f, &w->parts[k], to[k]);
    }
    send_rows(f, OBSERVING_ROW, 1);
}
