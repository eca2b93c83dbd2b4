/* What a time-stepped stage needs of its dynamics, its forces and its walls together. */
#include "integrators/keys/controls.h"
#include "integrators/keys/forces.h"
#include "model/dynamics_keys.h"

#include <string.h>

/* Kernels hold dt / sigma and dt epsilon / sigma in single precision. */
static carom_status check_scales(const carom_model *model, const carom_md_def *def, const carom_node *dt,
                                 carom_error *err) {
    const carom_units u = carom_force_units(&def->forces, &model->box, model->census.largest_diameter);
    const double scales[] = {def->dt / u.length, def->dt * u.energy / u.length};
    for (size_t k = 0; k < COUNT_OF(scales) && def->dt > 0; k++)
        if (scales[k] < 1e-36 || scales[k] > 1e36)
            return node_fail(
                err, dt,
                "dt is %g, out of all scale with the lengths and energies; see that all are in one set of units",
                def->dt);
    return CAROM_OK;
}

static carom_status adopt_absorption(carom_stage *stage, carom_error *err) {
    carom_md_def *def = &md_stage_to_fill(stage)->def;
    carom_pair_set *pairs = &def->forces.pairs;
    pairs->last_is_inert |= stage_absorbs(stage);
    if (!pairs->last_is_inert) return CAROM_OK;
    pairs->types++;
    bool needs_count = THERMOSTAT_SCALES(def->thermostat) || def->barostat.is_on;
    for (int k = 0; k < pairs->count; k++) needs_count |= pairs->entries[k].tail;
    if (!needs_count) return CAROM_OK;
    return node_fail(
        err, stage->node,
        "a wall absorbs particles, and `bussi`, `nose_hoover`, a barostat and `tail` need their number fixed; use "
        "`langevin`, and no barostat or `tail`");
}

static carom_status check_reversible(const carom_stage *stage, carom_error *err) {
    for (const carom_wall *wall = md_stage(stage)->def.walls.each;
         wall < md_stage(stage)->def.walls.each + md_stage(stage)->def.walls.count; wall++)
        if (wall->surface.restitution < 1 || wall->surface.slides || surface_acts_on_touch(&wall->surface))
            return node_fail(err, stage->node,
                             "`symplectic4` steps backward too, which the wall '%s' cannot do; make it smooth and "
                             "elastic, or use `verlet`",
                             wall->name);
    return CAROM_OK;
}

static bool changes_axis(const carom_stage *stage, int axis) {
    const carom_md_def *def = &md_stage(stage)->def;
    if (def->barostat.is_on && def->barostat.group[axis] != AXIS_AT_REST) return true;
    if (md_tilts_box(def) && axis < 2) return true;
    return md_stage(stage)->scale[axis].tree ||
           (md_stage(stage)->scale[axis].node && md_stage(stage)->scale[axis].constant != 1);
}

/* A face goes with the box if it reflects plainly or holds every type back. Any other wall must not notice the change.
 */
static carom_status check_walls_follow_box(const carom_model *model, const carom_stage *stage, carom_error *err) {
    const carom_md_def *def = &md_stage(stage)->def;
    bool are_plain = true, are_held = true, moves_face = false;
    for (int k = 0; k < def->walls.count; k++) {
        const carom_wall *wall = &def->walls.each[k];
        bool is_across =
            !carom_shape_is_half_space(&wall->shape) || wall->shape.is_rotated || wall->shape.cut_count > 0;
        for (int axis = 0; axis < model->box.dimensions; axis++)
            is_across |= changes_axis(stage, axis) && wall->shape.axis[axis] != 0;
        if (is_across && (!wall->is_face || carom_box_is_tilted(&model->box) || wall->surface.is_driven))
            return node_fail(err, stage->node,
                             "the wall '%s' cannot follow a box that changes; change only axes that it is parallel to, "
                             "or move a wall with `displacement`",
                             wall->name);
        moves_face |= is_across;
        are_plain &= wall->is_face && surface_is_plain(&wall->surface);
        for (int type = 0; type < model->type_count; type++)
            are_held &= carom_wall_holds(def->forces.at_walls, def->forces.contacts, type, &def->walls, k);
    }
    if (!moves_face || are_held || (are_plain && def->forces.at_walls.count + def->forces.contacts.count == 0))
        return CAROM_OK;
    return node_fail(err, stage->node,
                     "faces move with the box only if all are smooth and elastic, or all hold every type back; move "
                     "one with `displacement`");
}

static carom_status check_shear(const carom_model *model, const carom_node *dynamics, const carom_stage *stage,
                                carom_error *err) {
    const carom_md_def *def = &md_stage(stage)->def;
    const carom_node *key = carom_node_get(dynamics, def->shears ? "shear_rate" : "shear_step");
    for (int axis = 0; axis < 2; axis++)
        if (!model->box.periodic[axis])
            return key_fail(err, key,
                            "shear flows along x with its gradient along y, and both must be periodic, which %c is "
                            "not; make it so, or "
                            "shear between walls by giving one a `velocity`",
                            "xy"[axis]);
    if (model->box.tilt[2] != 0)
        return key_fail(err, key, "a box with a tilt of y along z cannot be sheared; make its `tilt` 0 there");
    if (md_is_immersed(def))
        return key_fail(err, key, "a fluid has no Lees-Edwards boundaries; shear it between walls with a `velocity`");
    if (def->forces.gyrations.acts)
        return key_fail(err, key, "a magnetic field cannot act under shear; remove one of them");
    return CAROM_OK;
}

/* Rigid bodies, and those in a fluid, have ways of their own to move. */
static carom_status check_free_particles(const carom_node *dynamics, const carom_stage *stage, carom_error *err) {
    const carom_md_def *def = &md_stage(stage)->def;
    const carom_node *growth = carom_node_get(dynamics, "growth");
    const bool has_bodies = def->rigidity.which != RIGID_NONE;
    if (def->growth != 0 && (def->forces.contacts.count == 0 || has_bodies || md_is_immersed(def)))
        return key_fail(err, growth,
                        "under `verlet` only grains with a `contact` can grow, with no clumps and no fluid; remove it, "
                        "or compress the box with `scale_box`");
    if (!(1 + def->growth * stage->duration > 0))
        return key_fail(err, growth, "the grains would shrink to nothing within '%s'; shorten the stage", stage->name);
    const bool swims = md_has_active_force(def);
    if (has_bodies && (swims || def->baths))
        return place_fail(err, stage->rigidity_place, "rigid bodies cannot have %s; use stiff bonds",
                          swims ? "an `active` force" : "a bath that differs between types");
    return CAROM_OK;
}

/* Outputs and sources are no part of the MD engine's definition. */
static bool sets_physics(const carom_stage *stage) {
    const carom_node *set = carom_node_get(stage->node, "set");
    for (int k = 0; set && k < set->count; k++)
        if (strncmp(set->items[k]->key, "output.", strlen("output.")) != 0 &&
            strncmp(set->items[k]->key, "particles.", strlen("particles.")) != 0)
            return true;
    return false;
}

static carom_wall_meeting meeting_of(const carom_model *model, const carom_stage *stage, int wall) {
    const carom_md_def *def = &md_stage(stage)->def;
    carom_wall_meeting m = {0};
    for (int type = 0; type < model->type_count && !def->walls.each[wall].surface.absorbs; type++) {
        if (type_set_has(&model->fixed, type)) continue;
        const carom_contact_def *contact = carom_wall_contact_at(def->forces.contacts, type, &def->walls, wall);
        const bool holds = carom_wall_holds(def->forces.at_walls, def->forces.contacts, type, &def->walls, wall);
        m.reflects |= !holds;
        m.holds |= holds;
        m.presses |= contact != NULL;
        m.rubs |= contact && contact->friction + contact->rolling_friction + contact->twisting_friction > 0;
    }
    return m;
}

carom_status carom_md_add_stage(carom_model *model, carom_stage *stage, carom_error *err) {
    carom_md_stage *md = carom_part_add(&model->arena, &stage->settings, &carom_md_engine, sizeof *md);
    if (!md) return carom_out_of_memory(err);
    md->def.seed = model->seed;
    md->def.fixed = model->fixed;
    return CAROM_OK;
}

carom_status carom_md_finish_stage(carom_model *model, carom_reader *reader, const carom_node *scene,
                                   const carom_node *dt, carom_stage *stage, carom_error *err) {
    carom_md_def *def = &md_stage_to_fill(stage)->def;
    def->walls = stage->walls;
    TRY(carom_model_read_forces(model, reader, carom_node_get(scene, "forces"), stage, err));
    TRY(check_scales(model, def, dt, err));
    TRY(adopt_absorption(stage, err));
    TRY(carom_stage_finish_bodies(model, scene, stage, err));
    if (md_stage(stage)->bath.node) stage->first_temperature = fmax(0, md_stage(stage)->bath.constant);
    if (def->method == STEP_SYMPLECTIC4) TRY(check_reversible(stage, err));
    if (md_tilts_box(def)) TRY(check_shear(model, carom_node_get(scene, "dynamics"), stage, err));
    TRY(check_free_particles(carom_node_get(scene, "dynamics"), stage, err));
    stage->changes_box = md_changes_box(def) || md_tilts_box(def);
    if (stage->changes_box) TRY(check_walls_follow_box(model, stage, err));
    for (int wall = 0; wall < stage->walls.count; wall++) stage->wall_meetings[wall] = meeting_of(model, stage, wall);
    stage->has_spins = def->forces.contacts.count > 0 || def->solvent.gap > 0;
    for (int kind = 0; kind < GROUP_KINDS; kind++) stage->acts_on[kind] = def->forces.bonds.defs[kind];
    const bool changes_velocities = stage->scales_velocities || stage->redraws_velocities;
    stage->reconfigures = stage == model->stages || sets_physics(stage) || carom_stage_varies(stage, false) ||
                          def->scales_box || stage->minimizes ||
                          (changes_velocities && def->forces.pairs.last_is_inert);
    return CAROM_OK;
}

static void warn_of_lost_cores(const carom_model *model, const carom_stage *stage) {
    const carom_force_set *forces = &md_stage(stage)->def.forces;
    if (stage == model->stages || !stage[-1].has_hard_cores || stage_is_empty(stage)) return;
    if (model->census.count > 1 && model->census.largest_diameter > 0 && pair_set_is_empty(&forces->pairs) &&
        !carom_forces_have_grain_contacts(forces))
        carom_model_warn(model, stage->node->place,
                         "hard cores act only under `events`, so in '%s' the particles pass through each other; add a "
                         "`pair` or a `contact` to the `forces`",
                         stage->name);
}

carom_status carom_md_check_stages(const carom_model *model, carom_error *err) {
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        if (stage->engine != &carom_md_engine) continue;
        const carom_md_stage *md = md_stage(stage);
        if (md->def.drag == 0 && !md->bath.node && !md_has_outside_forces(&md->def))
            carom_stage_warn_of_endless_fall(model, stage);
        warn_of_lost_cores(model, stage);
    }
    return carom_model_check_controls(model, err);
}
