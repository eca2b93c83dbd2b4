/* Which walls turn as shapes, and do not only slide their surfaces; and their rotors. */
#include "model/walls/checks.h"
#include "model/walls/samples.h"

/* What the stages do about turning one wall. */
typedef struct {
    const carom_stage *first; /* that turns its shape, or NULL */
    bool is_given, spins_about[3];
    bool is_displaced_in_fluid;
    dvec tested;
} turning_survey;

static carom_status survey_stage(const carom_model *model, const carom_stage_time *time, int wall, turning_survey *s,
                                 carom_error *err) {
    const carom_wall_formulas *formulas = &time->stage->wall_formulas[wall];
    s->is_displaced_in_fluid |= time->stage->wets_walls && time->stage->walls.each[wall].surface.is_displaced;
    s->is_given |= carom_node_get(formulas->node, "angular_velocity") != NULL;
    for (int k = 0; k < 3; k++) s->spins_about[k] |= formulas->spin[k].tree || formulas->spin[k].constant != 0;
    for (int moment = 0; moment < (wall_formulas_vary(formulas) ? SAMPLED_TIMES : 1) && !s->first; moment++) {
        const carom_sliding motion = {.spin = wall_vector_at(formulas->spin, time, moment),
                                      .is_wetted = time->stage->wets_walls,
                                      .is_strict = time->stage->has_steps && !time->stage->wets_walls};
        if (motions_are_parallel(motion, (carom_sliding){.spin = s->tested})) continue;
        s->tested = motion.spin;
        carom_crossing crossing = {.is_crossed = formulas->pivot != NULL};
        if (!formulas->pivot) TRY(carom_wall_find_crossing(model->walls, wall, &model->box, motion, &crossing, err));
        if (crossing.is_crossed) s->first = time->stage;
    }
    return CAROM_OK;
}

/* A wall that is given a spin of 0 may have been stopped by hand. It is a rotor if it would be one about any axis. */
static carom_status is_never_round(const carom_model *model, int wall, bool *is_never, carom_error *err) {
    carom_crossing crossing = {.is_crossed = true};
    for (int axis = model->box.dimensions == 2 ? 2 : 0; axis < 3 && crossing.is_crossed; axis++)
        TRY(carom_wall_find_crossing(model->walls, wall, &model->box, (carom_sliding){.spin = dvec_axis(axis)},
                                     &crossing, err));
    *is_never = crossing.is_crossed;
    return CAROM_OK;
}

static carom_status find_rotors(carom_model *model, int wall, const turning_survey *s, int room, carom_turning *turning,
                                carom_error *err) {
    const carom_wall *own = &model->walls.each[wall];
    const carom_wall_formulas *formulas = &(s->first ? s->first : model->stages)->wall_formulas[wall];
    carom_rotor *rotors;
    TRY_TAKE(&model->arena, rotors, MAX_ROTORS, err);
    if (formulas->pivot) *rotors = (carom_rotor){.shape = own->shape, .pivot = dvec_from(formulas->pivot)};
    *turning = (carom_turning){.rotors = rotors,
                               .count = formulas->pivot ? 1 : carom_shape_rotors(&own->shape, rotors, MAX_ROTORS),
                               .axis = -1};
    if (turning->count > room)
        return key_fail(
            err, formulas->node,
            "over %d shapes would turn, each about its own centre; give the wall '%s' a `pivot`, or use fewer",
            MAX_ROTORS, own->name);
    const bool is_upright = !carom_box_is_tilted(&model->box);
    for (int k = 0; k < 3; k++)
        if (is_upright && !s->spins_about[(k + 1) % 3] && !s->spins_about[(k + 2) % 3])
            turning->axis = s->first ? k : 2;
    for (int n = 0; n < turning->count && s->first && !own->shape.is_hollow; n++) {
        double reach = 0;
        for (int k = 0; k < model->box.dimensions; k++)
            if (k != turning->axis) reach = fmax(reach, dvec_along(carom_rotor_reach(&rotors[n]), k));
        for (int k = 0; k < model->box.dimensions; k++)
            if (k != turning->axis && model->box.periodic[k] && 2 * reach > model->box.size[k])
                return key_fail(err, formulas->node,
                                "the wall '%s' reaches %g from its pivot, and would meet its own image along the "
                                "periodic %c axis; enlarge the box, or close that axis",
                                own->name, reach, "xyz"[k]);
    }
    return CAROM_OK;
}

static carom_status find_turning(carom_model *model, int wall, int *room, carom_error *err) {
    const carom_stage *const end = model->stages + model->stage_count;
    turning_survey survey = {0};
    for (carom_stage_time time = {.stage = model->stages}; time.stage < end; time.start.time += time.stage++->duration)
        TRY(survey_stage(model, &time, wall, &survey, err));
    const carom_node *pivot = carom_node_get(model->stages->wall_formulas[wall].node, "pivot");
    if (pivot && model->walls.each[wall].is_face)
        return key_fail(err, pivot,
                        "a face of the box cannot turn; remove `pivot`, or give a `plane` a name of its own");
    if (pivot && !survey.is_given)
        return key_fail(err, pivot, "'pivot' does nothing without an `angular_velocity`; add that, or remove it");
    bool turns = survey.first || pivot || (survey.is_given && survey.is_displaced_in_fluid);
    if (survey.is_given && dvec_length(survey.tested) == 0 && !turns && !model->stages->wets_walls)
        TRY(is_never_round(model, wall, &turns, err));
    if (!turns || model->walls.each[wall].is_face) return CAROM_OK;
    carom_turning turning;
    TRY(find_rotors(model, wall, &survey, *room, &turning, err));
    *room -= turning.count;
    for (const carom_stage *stage = model->stages; stage < end; stage++) {
        if (!stage->has_steps && survey.first && (stage > survey.first || (pivot && stage == survey.first)))
            return node_fail(err, stage->node,
                             "under `events` the wall '%s' must stand as the scene put it, and it turns; use `verlet` "
                             "in the stage '%s'",
                             model->walls.each[wall].name, stage->name);
        carom_wall *own = (carom_wall *)&stage->walls.each[wall];
        own->turning = turning;
        own->surface.is_turned = stage->has_steps;
        own->surface.is_driven |= stage->has_steps;
    }
    return CAROM_OK;
}

carom_status carom_model_find_turning_walls(carom_model *model, carom_error *err) {
    if (!model->stages->wall_meetings || model->keeps_1_0_defaults) return CAROM_OK;
    for (int wall = 0, room = MAX_ROTORS; wall < model->walls.count; wall++) TRY(find_turning(model, wall, &room, err));
    return CAROM_OK;
}
