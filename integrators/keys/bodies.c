/* What a stage makes rigid, and what that rules out. */
#include "integrators/keys/forces.h"

/* The types that some wall reflects or absorbs, other than a plain face. */
static carom_type_set types_unfit(const carom_model *model, const carom_md_def *def) {
    carom_type_set unfit = {0};
    for (int k = 0; k < def->walls.count; k++) {
        const carom_wall *wall = &def->walls.each[k];
        for (int type = 0; type < model->type_count && !(wall->is_face && surface_is_plain(&wall->surface)); type++)
            if (wall->surface.absorbs ||
                !carom_wall_holds(def->forces.at_walls, def->forces.contacts, type, &def->walls, k))
                type_set_add(&unfit, type);
    }
    return unfit;
}

carom_status carom_stage_finish_bodies(carom_model *model, const carom_node *scene, carom_stage *stage,
                                       carom_error *err) {
    carom_md_def *def = &md_stage_to_fill(stage)->def;
    const carom_node *given = carom_node_get(carom_node_get(scene, "dynamics"), "rigid");
    const bool may_be_marked = model->census.attributes & ATTRIBUTE_BIT(rigid);
    const carom_rigid_choice which = !given                             ? (may_be_marked ? RIGID_MARKED : RIGID_NONE)
                                     : strcmp(given->text, "none") == 0 ? RIGID_NONE
                                                                        : RIGID_MOLECULES;
    if (which == RIGID_NONE) return CAROM_OK;
    stage->rigidity_place = (given ? given : carom_node_get(model->root, "particles"))->place;
    if (md_is_immersed(def))
        return place_fail(err, stage->rigidity_place,
                          "rigid bodies cannot move in a fluid; use stiff bonds, or resolved spheres");
    if (def->forces.gyrations.acts)
        return place_fail(err, stage->rigidity_place,
                          "a magnetic field cannot act beside rigid bodies; use stiff bonds");
    if (def->forces.pairs.last_is_inert)
        return place_fail(err, stage->rigidity_place,
                          "no wall can absorb in a scene with rigid bodies; remove `absorb`");
    stage->rigidity = def->rigidity =
        (carom_rigidity){.which = which,
                         .has_spheres = model_has_force(model, "contact"),
                         .is_overdamped = def->method == STEP_BROWNIAN || def->method == STEP_MINIMIZE,
                         .topology = &model->topology};
    carom_type_set *unfit;
    TRY_TAKE(&model->arena, unfit, 1, err);
    *unfit = types_unfit(model, def);
    stage->unfit_for_bodies = unfit;
    def->terms[def->term_count++] = &carom_term_of_bodies;
    return CAROM_OK;
}
