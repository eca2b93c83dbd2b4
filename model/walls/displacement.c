#include "model/walls/displacement.h"

#include <stdlib.h>

static const carom_surface *surface_of(const carom_stage *stage, int wall) { return &stage->walls.each[wall].surface; }

dvec carom_stage_wall_displacement(const carom_stage_time *time, int wall, double elapsed) {
    if (surface_of(time->stage, wall)->is_held) return time->held ? time->held[wall] : dvec_of(0, 0, 0);
    const double times[2] = {time->start.time + elapsed, elapsed};
    double shift[3];
    for (int k = 0; k < 3; k++)
        shift[k] = carom_formula_evaluate(&time->stage->wall_formulas[wall].displacement[k], times);
    return dvec_from(shift);
}

dvec carom_stage_wall_shift(const carom_stage_time *time, int wall, double elapsed) {
    const dvec shift = carom_stage_wall_displacement(time, wall, elapsed);
    return time->states && surface_of(time->stage, wall)->has_travel
               ? dvec_add_scaled(shift, time->states[wall].travel, 1)
               : shift;
}

bool carom_model_wall_moves(const carom_model *model, int wall) {
    bool moves = false;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++)
        moves |= stage->walls.each[wall].surface.is_displaced || stage->walls.each[wall].surface.is_turned;
    return moves;
}

double carom_wall_travel(const carom_model *model, int wall, dvec change) {
    const carom_shape *shape = &model->walls.each[wall].shape;
    if (carom_shape_is_half_space(shape) && !shape->is_rotated && shape->cut_count == 0)
        return fabs(dvec_dot(change, dvec_from(shape->axis)));
    double nearest[3] = {change.x, change.y, change.z};
    carom_box_nearest_image(&model->box, nearest);
    return dvec_length(dvec_from(nearest));
}

/* What a number that was typed with few digits may be off by. */
static double negligible_jump(const carom_model *model) {
    const double side = fmin(model->box.size[0], model->box.size[1]);
    return 1e-3 * fmin(side, fmax(model->census.largest_diameter, 1e-2 * side));
}

/* The jump from the end of a stage to a displacement, or 0. As `time` is rounded, one step's travel is no jump. */
static double jump_from(const carom_model *model, const carom_stage_time *ended, double elapsed, int wall, dvec to) {
    const dvec from = carom_stage_wall_shift(ended, wall, elapsed);
    const dvec before = carom_stage_wall_shift(ended, wall, fmax(0, elapsed - ended->stage->dt));
    const double jump = carom_wall_travel(model, wall, dvec_sub(to, from));
    return jump > negligible_jump(model) + carom_wall_travel(model, wall, dvec_sub(from, before)) ? jump : 0;
}

static bool may_end_early(const carom_stage *stage) { return carom_node_get(stage->node, "until") || stage->may_jam; }

/* As if every stage ran to its end. Returns whether all before this one are sure to. */
static bool find_start(const carom_model *model, const carom_stage *stage, carom_stage_time *time) {
    *time = (carom_stage_time){.stage = stage};
    bool is_sure = true;
    for (const carom_stage *earlier = model->stages; earlier < stage; earlier++) {
        time->start.time += earlier->duration;
        is_sure &= !may_end_early(earlier);
    }
    return is_sure;
}

bool carom_stage_returns_wall(const carom_model *model, const carom_stage *stage, int wall) {
    if (!surface_of(stage, wall)->is_displaced) return true;
    carom_stage_time time;
    const bool is_sure = find_start(model, stage, &time) && !may_end_early(stage);
    return !surface_of(stage, wall)->is_held &&
           (is_sure || !formulas_vary(stage->wall_formulas[wall].displacement, 3)) &&
           jump_from(model, &time, stage->duration, wall, dvec_of(0, 0, 0)) == 0;
}

/* Half way through the stage. */
static double tip_speed(const carom_model *model, const carom_stage_time *time, int wall) {
    if (!surface_of(time->stage, wall)->is_turned) return 0;
    const double elapsed = time->stage->duration / 2, times[2] = {time->start.time + elapsed, elapsed};
    const dvec reach = carom_rotor_reach(time->stage->walls.each[wall].turning.rotors);
    double speed = 0;
    for (int axis = 0; axis < 3; axis++)
        for (int k = 0; k < model->box.dimensions; k++)
            if (k != axis)
                speed = fmax(speed, fabs(carom_formula_evaluate(&time->stage->wall_formulas[wall].spin[axis], times)) *
                                        fmin(dvec_along(reach, k), model->box.size[k]));
    return speed;
}

double carom_stage_top_wall_speed(const carom_model *model, const carom_stage *stage) {
    enum { SAMPLES = 64 };
    carom_stage_time time;
    find_start(model, stage, &time);
    double speed = 0;
    for (int wall = 0; wall < model->walls.count; wall++) speed = fmax(speed, tip_speed(model, &time, wall));
    for (int wall = 0; wall < model->walls.count; wall++)
        for (int k = 0; k < SAMPLES && formulas_vary(stage->wall_formulas[wall].displacement, 3); k++) {
            /* The golden ratio keeps the samples out of step with any oscillation. */
            const double elapsed = stage->duration * fmod(k * 0.6180339887498949, 1);
            const dvec step = dvec_sub(carom_stage_wall_shift(&time, wall, elapsed + stage->dt),
                                       carom_stage_wall_shift(&time, wall, elapsed));
            speed = fmax(speed, carom_wall_travel(model, wall, step) / stage->dt);
        }
    return speed;
}

double carom_model_first_volume(const carom_model *model) {
    const carom_stage_time time = {.stage = model->stages};
    carom_wall_setpoint motions[6];
    for (int face = 0, driven = 0; face < model->face_count; face++)
        if (surface_of(time.stage, face)->is_driven) motions[driven++].shift = carom_stage_wall_shift(&time, face, 0);
    const dvec insets = carom_face_insets(&model->box, time.stage->walls, motions);
    return carom_box_volume(&model->box) * share_between_faces(insets);
}

static carom_face_places place_faces(const carom_stage_time *time, carom_moment now, const carom_box *box) {
    carom_face_places faces = {.box = *box};
    const carom_wall_set walls = time->stage ? time->stage->walls : (carom_wall_set){0};
    for (int k = 0; k < walls.count && walls.each[k].is_face; k++) {
        if (!walls.each[k].surface.is_displaced) continue;
        const int face = walls.each[k].face;
        const int axis = face / 2;
        double edges[3];
        dvec_store(carom_stage_wall_shift(time, k, now.time - time->start.time), edges);
        carom_box_to_edges(box, edges, edges);
        faces.is_displaced[face] = edges[axis] != 0;
        faces.box.size[axis] += (face % 2 ? 1 : -1) * edges[axis] * box->size[axis];
        if (face % 2) continue;
        double along_edge[3] = {0};
        along_edge[axis] = edges[axis];
        carom_box_from_edges(box, along_edge, along_edge);
        for (int n = 0; n < 3; n++) faces.box.origin[n] += along_edge[n];
    }
    /* Faces that absorb may pass each other, and leave no box. */
    const bool is_box = faces.box.size[0] > 0 && faces.box.size[1] > 0 && faces.box.size[2] > 0;
    return is_box ? faces : (carom_face_places){.box = *box};
}

carom_box carom_stage_shown_box(const carom_stage_time *time, carom_moment now, const carom_box *box) {
    const bool follows = time->stage && time->stage->walls.count > 0 && surface_of(time->stage, 0)->counts_in_pressure;
    return follows ? place_faces(time, now, box).box : *box;
}

void carom_stage_save_faces(const carom_stage_time *time, carom_moment now, const carom_box *box,
                            carom_archive *archive) {
    carom_face_places faces = place_faces(time, now, box);
    carom_face_places_archive(archive, &faces);
}

/* The minimiser has no time, so a wall that is set down elsewhere has no speed. */
static bool must_be_continuous(const carom_model *model, const carom_stage *stage, int wall) {

    return !model->keeps_1_0_defaults && !stage->minimizes && stage > model->stages &&
           !surface_of(stage, wall)->is_held &&
           (surface_of(stage, wall)->is_displaced || surface_of(stage - 1, wall)->is_displaced);
}

static carom_status refuse_jump(const carom_model *model, const carom_stage *stage, int wall, double jump,
                                carom_error *err) {
    return node_fail(err, stage->node, "the wall '%s' would jump by %.3g as the stage '%s' begins; %s",
                     model->walls.each[wall].name, jump, stage->name,
                     !stage->has_steps
                         ? "under `events` it stands where the scene put it, so bring it back there first"
                         : "let its `displacement` go on from where it was (`t_stage` starts again, and the last stage "
                           "ended at `t - t_stage`), or set that to null, which holds the wall");
}

/* Where a stage may end early, a jump is foreseen only if hardly any ending avoids it. */
static carom_status check_start(const carom_model *model, const carom_stage *stage, int wall, carom_error *err) {
    enum { ENDINGS = 32 };
    const carom_stage *moving = stage - 1;
    while (surface_of(moving, wall)->is_held) moving--;
    carom_stage_time ended, begun;
    find_start(model, moving, &ended);
    const bool is_sure = find_start(model, stage, &begun);
    const double jump = jump_from(model, &ended, moving->duration, wall, carom_stage_wall_shift(&begun, wall, 0));
    if (jump == 0) return CAROM_OK;
    int smooth_endings = 0;
    for (int k = 1; k < ENDINGS && !is_sure; k++) {
        const double share = (double)k / ENDINGS;
        const double elapsed = moving->duration * (may_end_early(moving) ? share : 1);
        carom_stage_time early = ended, next = begun;
        if (!may_end_early(moving)) early.start.time *= share;
        next.start.time -= ended.start.time - early.start.time + moving->duration - elapsed;
        smooth_endings += jump_from(model, &early, elapsed, wall, carom_stage_wall_shift(&next, wall, 0)) == 0;
    }
    return smooth_endings > 1 ? CAROM_OK : refuse_jump(model, stage, wall, jump, err);
}

/* Bisects toward the greater travel. What is left of it after many halvings is a jump. */
static double find_jump(const carom_model *model, const carom_stage_time *time, int wall, double *from, double to) {
    enum { HALVINGS = 40 };
    dvec first = carom_stage_wall_shift(time, wall, *from);
    dvec last = carom_stage_wall_shift(time, wall, to);
    for (int k = 0; carom_wall_travel(model, wall, dvec_sub(last, first)) > negligible_jump(model); k++) {
        if (k == HALVINGS) return carom_wall_travel(model, wall, dvec_sub(last, first));
        const double half_way = (*from + to) / 2;
        const dvec middle = carom_stage_wall_shift(time, wall, half_way);
        if (dvec_length(dvec_sub(middle, first)) > dvec_length(dvec_sub(last, middle))) {
            last = middle;
            to = half_way;
        } else {
            first = middle;
            *from = half_way;
        }
    }
    return 0;
}

static carom_status check_course(const carom_model *model, const carom_stage *stage, int wall, carom_error *err) {
    enum { PARTS = 128 };
    carom_stage_time time;
    find_start(model, stage, &time);
    for (int k = 0; k < PARTS; k++) {
        double elapsed = stage->duration * k / PARTS;
        const double jump = find_jump(model, &time, wall, &elapsed, stage->duration * (k + 1) / PARTS);
        if (jump > 0 && isfinite(jump))
            return key_fail(err, carom_node_get(stage->wall_formulas[wall].node, "displacement"),
                            "the wall '%s' would jump by %.3g at t_stage = %.6g in the stage '%s'; keep its "
                            "`displacement` continuous, with a ramp such as min(1, t_stage)",
                            model->walls.each[wall].name, jump, elapsed, stage->name);
    }
    return CAROM_OK;
}

static carom_status check_displaced_once(const carom_model *model, const carom_source *source, int wall,
                                         carom_error *err) {
    if (!source->may_have_displaced[model->walls.each[wall].face] || !surface_of(model->stages, wall)->is_displaced)
        return CAROM_OK;
    const carom_stage_time time = {.stage = model->stages};
    const double travel = carom_wall_travel(model, wall, carom_stage_wall_shift(&time, wall, 0));
    if (!(travel > 1e-9 * model->box.size[model->walls.each[wall].face / 2])) return CAROM_OK;
    return key_fail(err, carom_node_get(model->stages->wall_formulas[wall].node, "displacement"),
                    "the box of %.200s puts '%s' where it last stood, and this would displace it by another %.3g from "
                    "the start; remove the `displacement`, or let it start from 0; or give the `box.size` and "
                    "`box.origin` from which it counts",
                    source->given.file, model->walls.each[wall].name, travel);
}

carom_status carom_model_check_displacements(const carom_model *model, carom_error *err) {
    /* After a change by hand, the formulas no longer tell where the walls have been. */
    if (!(model_has_particles(model) || model->has_flow) || model->keeps_1_0_defaults || model_was_changed(model))
        return CAROM_OK;
    for (int k = 0; k < model->source_count && model->stage_count > 0; k++)
        for (int wall = 0; wall < model->face_count; wall++)
            TRY(check_displaced_once(model, &model->sources[k], wall, err));
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++)
        for (int wall = 0; wall < model->walls.count; wall++) {
            if (must_be_continuous(model, stage, wall)) TRY(check_start(model, stage, wall, err));
            if (formulas_vary(stage->wall_formulas[wall].displacement, 3)) TRY(check_course(model, stage, wall, err));
        }
    return CAROM_OK;
}

/* Returns false if memory runs out. */
static bool make_room_to_hold(carom_stage_time *time, const carom_stage *stage) {
    for (int wall = 0; wall < stage->walls.count && !time->held; wall++) {
        if (!surface_of(stage, wall)->is_held) continue;
        time->held = calloc((size_t)stage->walls.count, sizeof *time->held);
        if (!time->held) return false;
    }
    return true;
}

static bool needs_states(const carom_stage *stage) {
    for (int wall = 0; wall < stage->walls.count; wall++)
        if (surface_of(stage, wall)->is_turned || surface_of(stage, wall)->has_travel) return true;
    return false;
}

carom_status carom_stage_time_provide_states(carom_stage_time *time, const carom_stage *stage, carom_error *err) {
    if (time->states || !needs_states(stage)) return CAROM_OK;
    time->states = calloc((size_t)stage->walls.count, sizeof *time->states);
    if (!time->states) return carom_out_of_memory(err);
    for (int wall = 0; wall < stage->walls.count; wall++)
        time->states[wall] = (carom_wall_state){.turn = {.w = 1}, .last_error = 1, .error = 1, .mean_error = 1};
    return CAROM_OK;
}

carom_status carom_stage_time_begin(carom_stage_time *time, const carom_model *model, int index, carom_moment now,
                                    carom_error *err) {
    const carom_stage *stage = &model->stages[index];
    if (!make_room_to_hold(time, stage)) return carom_out_of_memory(err);
    TRY(carom_stage_time_provide_states(time, stage, err));
    const carom_stage_time next = {.stage = stage, .start = now, .held = time->held, .states = time->states};
    const double elapsed = now.time - time->start.time;
    for (int wall = 0; wall < stage->walls.count && time->stage; wall++) {
        if (next.held && surface_of(stage, wall)->is_held)
            next.held[wall] = carom_stage_wall_displacement(time, wall, elapsed);
        if (!must_be_continuous(model, stage, wall)) continue;
        const double jump = jump_from(model, time, elapsed, wall, carom_stage_wall_shift(&next, wall, 0));
        if (jump == 0) continue;
        refuse_jump(model, stage, wall, jump, err);
        return CAROM_RUN_FAILED;
    }
    *time = next;
    return CAROM_OK;
}

carom_status carom_stage_time_check_change(const carom_stage_time *time, const carom_model *model,
                                           const carom_stage *changed, carom_moment now, double elapsed,
                                           carom_error *err) {
    const carom_stage_time next = {
        .stage = changed, .start = {.time = now.time - elapsed}, .held = time->held, .states = time->states};
    for (int wall = 0; wall < changed->walls.count && time->stage && !changed->minimizes; wall++) {
        if (time->states && dvec_length(time->states[wall].turn.v) > 0 && !surface_of(changed, wall)->is_turned)
            return carom_fail(err, CAROM_BAD_INPUT,
                              "the wall '%s' would jump back to where it began to turn; give it a `pivot` from the "
                              "start, and stop it with an `angular_velocity` of 0",
                              model->walls.each[wall].name);
        if (time->states && dvec_length(time->states[wall].travel) > 0 && !surface_of(changed, wall)->has_travel)
            return carom_fail(
                err, CAROM_BAD_INPUT,
                "the wall '%s' would jump back to where its servo took it from; stop that with a `force` of 0",
                model->walls.each[wall].name);
        const double jump =
            jump_from(model, time, now.time - time->start.time, wall, carom_stage_wall_shift(&next, wall, elapsed));
        if (jump > 0)
            return carom_fail(
                err, CAROM_BAD_INPUT,
                "the wall '%s' would jump by %.3g at t = %.9g; let its `displacement` go on from where it "
                "is, as in x0 + u*(t - t0), or remove that, which holds the wall",
                model->walls.each[wall].name, jump, now.time);
    }
    return CAROM_OK;
}

void carom_stage_time_archive(carom_stage_time *time, carom_archive *archive) {
    const carom_wall_set walls = time->stage->walls;
    carom_error err;
    if (carom_archive_holds(archive, "walls.states", needs_states(time->stage))) {
        carom_archive_keep_error(archive, carom_stage_time_provide_states(time, time->stage, &err), &err);
        if (time->states)
            carom_archive_values(archive, "walls.states", ITEM_DOUBLE, time->states,
                                 (size_t)walls.count * sizeof *time->states / sizeof(double));
    }
    bool holds_any = false;
    for (int wall = 0; wall < walls.count; wall++) holds_any |= walls.each[wall].surface.is_held;
    if (!holds_any) return;
    if (make_room_to_hold(time, time->stage))
        carom_archive_values(archive, "walls.held", ITEM_DOUBLE, time->held, 3 * (size_t)walls.count);
    else
        carom_archive_keep_error(archive, carom_out_of_memory(&err), &err);
}

void carom_stage_time_destroy(carom_stage_time *time) {
    free(time->held);
    free(time->states);
}

carom_wall_set carom_stage_place_walls(const carom_stage_time *time, double elapsed, carom_wall *walls) {
    carom_wall_set placed = {.each = walls};
    for (int k = 0; k < time->stage->walls.count; k++) {
        carom_wall wall = time->stage->walls.each[k];
        if (wall.is_face && !wall.surface.is_displaced) continue;
        wall.surface.is_driven = false;
        if (wall.surface.is_displaced) wall.shift = carom_stage_wall_shift(time, k, elapsed);
        const bool has_turned = wall.surface.is_turned && time->states;
        for (int n = 0; n < (has_turned ? wall.turning.count : 1); n++) {
            carom_wall *own = &walls[placed.count++];
            *own = wall;
            if (!has_turned) continue;
            const carom_rotor rotor = carom_rotor_turned(wall.turning.rotors[n], time->states[k].turn);
            own->shape = rotor.shape;
            own->shift = dvec_add_scaled(wall.shift, rotor.shift, 1);
        }
    }
    return placed;
}
