/* The walls that an MD engine moves: where they stand at each step, and the servos that choose their speeds. */
#include "integrators/md_internal.h"

#include <stdlib.h>

enum { SERVO_STEPS = 50 };

static dvec edges_of(const carom_box *box, dvec v) {
    double edges[3] = {v.x, v.y, v.z};
    carom_box_to_edges(box, edges, edges);
    return dvec_from(edges);
}

/* A wall that is further off than a few boxes is as good as there. */
static vec3 turns_of(const carom_box *box, dvec shift) {
    double edges[3];
    dvec_store(edges_of(box, shift), edges);
    for (int k = 0; k < 3; k++) edges[k] = box->periodic[k] ? edges[k] - floor(edges[k]) : fmax(-4, fmin(4, edges[k]));
    return vec3_from(edges, 1);
}

static void place_rotor(const carom_md *md, const carom_rotor *rotor, carom_wall_setpoint *motion) {
    const carom_box *box = &md->box;
    dvec columns[3];
    for (int k = 0; k < 3; k++) {
        const dvec edge = dmatrix_apply(md->walls.groups.pbc.from_edges, dvec_axis(k));
        columns[k] = k < box->dimensions ? edges_of(box, quaternion_rotate_back(motion->turn, edge)) : dvec_of(0, 0, 0);
    }
    for (int k = 0; k < 3; k++)
        motion->back[k] =
            vec3_of_dvec(dvec_of(dvec_along(columns[0], k), dvec_along(columns[1], k), dvec_along(columns[2], k)));
    motion->pivot = dvec_sub(rotor->pivot, dvec_from(box->origin));
    motion->pivot_edges = vec3_of_dvec(edges_of(box, motion->pivot));
    const double across = dvec_length(dvec_of(box->size[0], box->size[1], box->dimensions == 3 ? box->size[2] : 0));
    motion->speed +=
        dvec_length(motion->spin) * (across + dvec_length(dvec_add_scaled(motion->pivot, motion->shift, 1)));
}

/* The first row starts from the walls' states, and each later one from the row before. */
void carom_md_move_walls(carom_md *md, int64_t tick, double last, double duration, const carom_wall_setpoint *next) {
    const carom_wall_state *states = md->def.controls.wall_states, unmoved = {.turn = {.w = 1}};
    const carom_wall_setpoint *before = tick > md_tick(md) ? md_wall_motions(md, tick - 1) : NULL;
    for (int k = 0, group = 0; k < md->def.walls.count && group < md->walls.groups.driven_count; k++) {
        const carom_wall *wall = &md->def.walls.each[k];
        const carom_wall_state *state = states ? &states[k] : &unmoved;
        const dvec velocity = dvec_scale(state->velocity, wall->surface.has_servo);
        for (int n = 0; n < wall_driven_groups(wall); n++, group++) {
            carom_wall_setpoint *motion = md_wall_motions(md, tick) + group;
            motion->drift = dvec_add_scaled(velocity, dvec_sub(next[group].shift, motion->shift),
                                            duration != 0 ? 1 / fabs(duration) : 0);
            motion->speed = fabs(motion->drift.x) + fabs(motion->drift.y) + fabs(motion->drift.z);
            motion->travel = before ? dvec_add_scaled(before[group].travel, velocity, last) : state->travel;
            motion->shift = dvec_add_scaled(motion->shift, motion->travel, 1);
            motion->turns = turns_of(&md->box, motion->shift);
            motion->is_turned = wall->surface.is_turned;
            if (!motion->is_turned) continue;
            motion->spin = dvec_scale(next[group].spin, duration < 0 ? -1 : 1);
            motion->turn =
                before ? quaternion_normalised(quaternion_product(
                             quaternion_of_turn(dvec_scale(before[group].spin, fabs(last))), before[group].turn))
                       : state->turn;
            place_rotor(md, &wall->turning.rotors[n], motion);
        }
    }
}

void carom_md_follow_walls(carom_md *md) {
    carom_wall_state *states = md->def.controls.wall_states;
    for (int k = 0, group = 0; states && k < md->def.walls.count;
         group += wall_driven_groups(&md->def.walls.each[k++])) {
        if (!md->def.walls.each[k].surface.is_driven) continue;
        const carom_wall_setpoint *motion = md_wall_motions(md, md_tick(md)) + group;
        states[k].travel = motion->travel;
        if (motion->is_turned) states[k].turn = motion->turn;
    }
}

int64_t carom_md_next_servo_tick(const carom_md *md, int64_t tick) {
    const int64_t period = (int64_t)SERVO_STEPS * ticks_a_step(&md->def);
    for (int k = 0; md->def.controls.wall_states && md->def.dt > 0 && k < md->def.walls.count; k++)
        if (md->def.walls.each[k].surface.has_servo)
            return md->configured_at + ((tick - md->configured_at) / period + 1) * period;
    return CAROM_NEVER;
}

static carom_status check_reach(const carom_md *md, int index, dvec direction, double load, double force,
                                carom_error *err) {
    const carom_wall *wall = &md->def.walls.each[index];
    const dvec travel = md->def.controls.wall_states[index].travel, edges = edges_of(&md->box, travel);
    const double outward = wall->is_face ? dvec_along(edges, wall->face / 2) * (wall->face % 2 ? 1 : -1) : 0;
    if (outward < 0.4 && (dvec_length(edges) < 1 || load > force / 2)) return CAROM_OK;
    return carom_fail(err, CAROM_RUN_FAILED,
                      "the servo of the wall '%s' cannot reach its load: it has moved by %.3g along its `force`, and "
                      "bears %.3g of %.3g; "
                      "point that vector the way the wall should push, at particles that have something behind them",
                      wall->name, dvec_dot(travel, direction), load, force);
}

/* A gas loads a wall in rare spikes, which the top speed would clip. So the error is filtered, by as much as it jumps
 * from one weighing to the next. Returns the filter's weight, which is settled before this weighing counts, and so
 * favours none. */
static double filter_error(carom_wall_state *state, double error) {
    const double tolerable_noise = 0.04, least_weight = 0.002, forgetting = 0.005;
    const double weight = fmax(least_weight, 1 / (1 + state->noise / tolerable_noise));
    state->noise += forgetting * (pow(error - state->last_error, 2) / 2 - state->noise);
    state->last_error = error;
    state->error += weight * (error - state->error);
    return weight;
}

/* A proportional and integral control of the speed. The stiffness of the contacts at the wall bounds that of all behind
 * them, so a move that would mend the whole error against them alone is stable. */
static carom_status drive(carom_md *md, int wall, carom_servo_setting setting, carom_error *err) {
    const double integral_gain = 0.08, smoothing = 0.05, near = 0.3;
    carom_wall_state *state = &md->def.controls.wall_states[wall];
    const double force = dvec_length(setting.force), period = SERVO_STEPS * md->def.dt;
    state->velocity = dvec_of(0, 0, 0);
    if (force == 0) return CAROM_OK;
    const double size = md->largest_diameter > 0 ? md->largest_diameter : md->units.length;
    const double top = setting.max_speed > 0 ? setting.max_speed : 1e-4 * size / md->def.dt;
    const dvec direction = dvec_scale(setting.force, 1 / force);
    const double load = -dvec_dot(dvec_from(md->wall_loads + (size_t)wall * WALL_LOAD_SUMS), direction),
                 error = 1 - load / force;
    const double stiffness = carom_md_weighed(md, wall, WALL_LOAD_SUMS);
    /* The integral must not wind up at the top speed, nor outlast an overshoot. */
    const bool is_at_top = state->stiffness * period * top <= force * fabs(state->cruise + state->error) &&
                           fabs(state->cruise + state->error) >= 1 && state->cruise * state->error >= 0;
    const double weight = filter_error(state, error);
    state->mean_error += smoothing * weight * (error - state->mean_error);
    state->stiffness =
        fmax(weight * stiffness / 1.5, state->stiffness + smoothing * weight * (stiffness - state->stiffness));
    if (fabs(state->mean_error) > near && state->mean_error * state->cruise < 0 && state->error * state->cruise < 0)
        state->cruise *= 1 - weight / 2;
    if (!is_at_top) state->cruise += integral_gain * weight * error;
    const double unit = fmin(top, force / (state->stiffness * period));
    state->velocity = dvec_scale(direction, fmax(-top, fmin(top, unit * (state->cruise + state->error))));
    return check_reach(md, wall, direction, load, force, err);
}

carom_status carom_md_drive_servos(carom_md *md, carom_error *err) {
    const carom_controls *controls = &md->def.controls;
    carom_control_values values = {.servos = calloc((size_t)md->def.walls.count, sizeof *values.servos)};
    if (!values.servos) return carom_out_of_memory(err);
    carom_status status = controls->read(controls->context, (double)md_step(md), READ_SERVOS, &values, err);
    if (status == CAROM_OK) status = carom_md_observe(md, &(carom_totals){0}, err);
    for (int k = 0; k < md->def.walls.count && status == CAROM_OK; k++)
        if (md->def.walls.each[k].surface.has_servo) status = drive(md, k, values.servos[k], err);
    free(values.servos);
    TRY(status);
    md->is_observed = false;
    return carom_md_fill_setpoints(md, &(int64_t){md_tick(md)}, err);
}
