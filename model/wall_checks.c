#include "model/wall_checks.h"

#include "geometry/sliding.h"
#include "model/wall_displacement.h"

#include <stdio.h>

enum { SAMPLED_TIMES = 16 };

/* At one of some moments of a stage, which are uneven so as not to fall in step with an oscillation. */
static dvec vector_at(const carom_formula formulas[3], const carom_stage_time *time, int moment) {
    const double elapsed = time->stage->duration * (1 - fmod(moment * 0.6180339887498949, 1));
    const double times[2] = {time->start.time + elapsed, elapsed};
    double values[3];
    for (int k = 0; k < 3; k++) values[k] = carom_formula_evaluate(&formulas[k], times);
    return dvec_from(values);
}

static bool are_parallel(carom_sliding a, carom_sliding b) {
    const double ab = dvec_dot(a.velocity, b.velocity) + dvec_dot(a.spin, b.spin);
    const double aa = dvec_dot(a.velocity, a.velocity) + dvec_dot(a.spin, a.spin);
    const double bb = dvec_dot(b.velocity, b.velocity) + dvec_dot(b.spin, b.spin);
    return aa == 0 || (bb > 0 && ab * ab > (1 - 1e-12) * aa * bb);
}

static carom_status check_crossing(const carom_model *model, int wall, const carom_node *node, carom_sliding motion,
                                   carom_error *err) {
    if (dvec_length(motion.velocity) + dvec_length(motion.spin) == 0) return CAROM_OK;
    carom_crossing crossing;
    TRY(carom_wall_find_crossing(model->walls, wall, &model->box, motion, &crossing, err));
    if (!crossing.is_crossed) return CAROM_OK;
    char place[96];
    snprintf(place, sizeof place, model->box.dimensions == 3 ? "(%.3g, %.3g, %.3g)" : "(%.3g, %.3g)", crossing.at[0],
             crossing.at[1], crossing.at[2]);
    const char *remedy = motion.is_wetted ? "the fluid would pass through it there: keep the motion along all that is "
                                            "wetted, or move the wall itself with `displacement`"
                                          : "move the wall itself with `displacement`";
    if (dvec_length(motion.spin) > 0)
        remedy = "under `events` and on a face of the box a shape does not turn, so there `angular_velocity` is "
                 "for what is round about that axis: remove it, or give the round parts a wall of their own";
    return key_fail(err, node, "the surface of '%s' slides in place, and cannot move along its normal, as at %s; %s",
                    model->walls.each[wall].name, place, remedy);
}

/* Particles never pass a surface, so a belt's ends do no harm to them. A fluid would pour through those. */
static carom_status check_sliding(const carom_model *model, const carom_stage_time *time, int wall,
                                  carom_sliding *checked, carom_error *err) {
    const carom_wall_formulas *formulas = &time->stage->wall_formulas[wall];
    for (int moment = 0; moment < (wall_formulas_vary(formulas) ? SAMPLED_TIMES : 1); moment++) {
        const bool turns_in_fluid = time->stage->wets_walls && time->stage->walls.each[wall].surface.is_turned;
        const carom_sliding motion = {.velocity = vector_at(formulas->velocity, time, moment),
                                      .spin = dvec_scale(vector_at(formulas->spin, time, moment), !turns_in_fluid),
                                      .is_wetted = time->stage->wets_walls};
        if (are_parallel(motion, *checked)) continue;
        *checked = motion;
        if (motion.is_wetted) {
            TRY(check_crossing(model, wall, formulas->node, motion, err));
            continue;
        }
        const carom_sliding belt = {.velocity = motion.velocity, .may_have_ends = true};
        if (!time->stage->walls.each[wall].surface.is_turned)
            TRY(check_crossing(model, wall, formulas->node, (carom_sliding){.spin = motion.spin}, err));
        TRY(check_crossing(model, wall, formulas->node, belt, err));
    }
    return CAROM_OK;
}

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
        const carom_sliding motion = {.spin = vector_at(formulas->spin, time, moment),
                                      .is_wetted = time->stage->wets_walls,
                                      .is_strict = time->stage->has_steps && !time->stage->wets_walls};
        if (are_parallel(motion, (carom_sliding){.spin = s->tested})) continue;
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

/* A friction of 0 that is written out is a choice, as at the end of a sweep. */
static bool chooses_friction(const carom_model *model) {
    const carom_node *forces = carom_node_get(model->root, "forces");
    for (int k = 0; forces && k < forces->count; k++) {
        const carom_node *friction = carom_node_get(forces->items[k], "friction");
        if (friction && !friction->is_default) return true;
    }
    return false;
}

enum { VELOCITY, ANGULAR_VELOCITY, DISPLACEMENT, RESTITUTION, KEYS_THAT_MAY_IDLE };

/* For each of those keys: where a stage first gives it a value that should matter, and whether any stage feels it. */
typedef struct {
    const carom_node *given[KEYS_THAT_MAY_IDLE];
    bool is_felt[KEYS_THAT_MAY_IDLE];
    bool absorbs, presses;
} key_uses;

static void note_uses(const carom_model *model, const carom_stage_time *time, int wall, key_uses *uses) {
    static const char *const NAMES[] = {"velocity", "angular_velocity", "displacement", "restitution"};
    const carom_wall_formulas *formulas = &time->stage->wall_formulas[wall];
    const carom_surface *surface = &time->stage->walls.each[wall].surface;
    const carom_wall_meeting m = time->stage->wall_meetings[wall];
    const bool is_rough = surface->slides || surface->temperature >= 0;
    const bool drags =
        time->stage->wets_walls || m.rubs || (m.reflects && is_rough) || (m.presses && chooses_friction(model));
    bool matters[] = {false, false, false, true};
    bool is_felt[] = {drags, drags || surface->is_turned, drags, m.reflects || m.presses};
    for (int moment = 0; moment < (wall_formulas_vary(formulas) ? SAMPLED_TIMES : 1); moment++) {
        const dvec shift = vector_at(formulas->displacement, time, moment);
        matters[VELOCITY] |= dvec_length(vector_at(formulas->velocity, time, moment)) > 0;
        matters[ANGULAR_VELOCITY] |= dvec_length(vector_at(formulas->spin, time, moment)) > 0;
        matters[DISPLACEMENT] |= dvec_length(shift) > 0 && formulas_vary(formulas->displacement, 3);
        is_felt[DISPLACEMENT] |= carom_wall_travel(model, wall, shift) > 1e-9 * dvec_length(shift);
    }
    for (int k = 0; k < KEYS_THAT_MAY_IDLE; k++) {
        const carom_node *given = carom_node_get(formulas->node, NAMES[k]);
        if (matters[k] && !uses->given[k]) uses->given[k] = given;
        uses->is_felt[k] |= given && is_felt[k];
    }
    uses->absorbs |= surface->absorbs;
    uses->presses |= m.presses;
}

static carom_status check_uses(const key_uses *uses, const char *wall, carom_error *err) {
    for (int k = 0; k < KEYS_THAT_MAY_IDLE; k++) {
        const carom_node *given = uses->given[k];
        if (!given || uses->is_felt[k]) continue;
        if (uses->absorbs)
            return key_fail(err, given, "'%s' does nothing, as the wall '%s' absorbs what touches it; remove it",
                            given->key, wall);
        if (k == RESTITUTION)
            return key_fail(err, given,
                            "'restitution' does nothing, as no particle bounces off the wall '%s': a wall force holds "
                            "them back, and loses no energy; remove it, or leave the wall out of that force's `walls`",
                            wall);
        return key_fail(err, given, "'%s' does nothing, as it moves the wall '%s' along itself, and that is smooth; %s",
                        given->key, wall,
                        uses->presses ? "give the `contact` a `friction`"
                                      : "to drag particles, let it reflect them with a `velocity` and no wall force, "
                                        "or build it of particles of a `fixed` type that have one");
    }
    return CAROM_OK;
}

carom_status carom_model_check_wall_keys_act(const carom_model *model, carom_error *err) {
    if (!model->stages->wall_formulas) return CAROM_OK;
    for (int wall = 0; wall < model->walls.count && !model->keeps_1_0_defaults; wall++) {
        carom_stage_time time = {0};
        carom_sliding checked = {0};
        key_uses uses = {0};
        for (time.stage = model->stages; time.stage < model->stages + model->stage_count; time.stage++) {
            TRY(check_sliding(model, &time, wall, &checked, err));
            if (time.stage->walls.each[wall].surface.has_servo && !time.stage->wall_meetings[wall].holds)
                return key_fail(err, carom_node_get(time.stage->wall_formulas[wall].node, "servo"),
                                "a servo weighs the forces on its wall, and in the stage '%s' none acts at '%s'; add a "
                                "`contact` or a `wall` force",
                                time.stage->name, model->walls.each[wall].name);
            if (model_has_particles(model)) note_uses(model, &time, wall, &uses);
            time.start.time += time.stage->duration;
        }
        TRY(check_uses(&uses, model->walls.each[wall].name, err));
    }
    return CAROM_OK;
}
