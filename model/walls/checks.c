#include "model/walls/checks.h"

#include "model/walls/samples.h"

#include <stdio.h>

static carom_status check_crossing(const carom_model *model, int wall, const carom_node *node, carom_sliding motion,
                                   carom_error *err) {
    if (dvec_length(motion.velocity) + dvec_length(motion.spin) == 0) return CAROM_OK;
    carom_crossing crossing;
    TRY(carom_wall_find_crossing(model->walls, wall, &model->box, motion, &crossing, err));
    if (!crossing.is_crossed) return CAROM_OK;
    char place[96];
    snprintf(place, sizeof place, model->box.dimensions == 3 ? "(%.3g, %.3g, %.3g)" : "(%.3g, %.3g)", crossing.at[0],
             crossing.at[1], crossing.at[2]);
    const char *remedy = motion.is_wetted
                             ? "the fluid would pass through it there: keep the motion along all that is "
                               "wetted, move the wall itself with `displacement`, or give a face an `inflow`"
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
        const carom_sliding motion = {.velocity = wall_vector_at(formulas->velocity, time, moment),
                                      .spin = dvec_scale(wall_vector_at(formulas->spin, time, moment), !turns_in_fluid),
                                      .is_wetted = time->stage->wets_walls};
        if (motions_are_parallel(motion, *checked)) continue;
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
        const dvec shift = wall_vector_at(formulas->displacement, time, moment);
        matters[VELOCITY] |= dvec_length(wall_vector_at(formulas->velocity, time, moment)) > 0;
        matters[ANGULAR_VELOCITY] |= dvec_length(wall_vector_at(formulas->spin, time, moment)) > 0;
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
