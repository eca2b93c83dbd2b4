#include "integrators/md_internal.h"

/* Yoshida, Phys. Lett. A 150, 262: three Verlet steps of these lengths, one of them backward, are of the fourth order.
 */
static const double OUTER = 1.3512071919596576, INNER = -1.7024143839193153;

static double length_of_tick(const carom_md *md, int64_t tick) {
    if (md->def.method != STEP_SYMPLECTIC4) return 1;
    return (tick - md->configured_at + 3) % 3 == 1 ? INNER : OUTER;
}

static double step_at(const carom_md *md, int64_t tick) {
    const int64_t phase = (tick - md->configured_at) % ticks_a_step(&md->def);
    if (md_is_immersed(&md->def)) return (double)md_step_of_tick(md, tick) + (double)phase / ticks_a_step(&md->def);
    return (double)md_step_of_tick(md, tick) + (phase > 0 ? OUTER : 0) + (phase > 1 ? INNER : 0);
}

/* A wall that is further off than a few boxes is as good as there. */
static vec3 turns_of(const carom_box *box, dvec shift) {
    double edges[3] = {shift.x, shift.y, shift.z};
    carom_box_to_edges(box, edges, edges);
    for (int k = 0; k < 3; k++) edges[k] = box->periodic[k] ? edges[k] - floor(edges[k]) : fmax(-4, fmin(4, edges[k]));
    return vec3_from(edges, 1);
}

static carom_status fill_row(carom_md *md, int64_t tick, bool steps, carom_error *err) {
    const carom_md_def *def = &md->def;
    const carom_controls *controls = &def->controls;
    const size_t row = (size_t)(tick % SETPOINT_STEPS), walls = (size_t)md->walls.groups.driven_count;
    carom_wall_setpoint *motions = md->setpoints.walls.data;
    carom_control_values now = {.temperature = def->pair_temperature,
                                .fields = (dvec *)md->setpoints.fields.data + row * (size_t)def->forces.fields.count,
                                .constants = (double *)md->setpoints.constants.data +
                                             row * (size_t)def->forces.formulas.constant_count,
                                .walls = motions + row * walls};
    carom_control_values next = {.scale = {1, 1, 1}, .walls = motions + SETPOINT_STEPS * walls};
    TRY(controls->read(controls->context, step_at(md, tick), READ_FORCES | READ_SHIFTS | (steps ? READ_BATHS : 0), &now,
                       err));
    if (walls > 0 || def->scales_box)
        TRY(controls->read(controls->context, step_at(md, tick + 1), READ_SHIFTS | (steps ? READ_SCALE : 0), &next,
                           err));
    const double duration = fabs(length_of_tick(md, tick)) * def->dt;
    for (size_t k = 0; k < walls; k++)
        now.walls[k].drift =
            dvec_scale(dvec_sub(next.walls[k].shift, now.walls[k].shift), duration > 0 ? 1 / duration : 0);
    for (size_t k = 0; k < walls; k++) now.walls[k].turns = turns_of(&md->box, now.walls[k].shift);
    const double refreshed = def->method == STEP_BROWNIAN ? 1 : -expm1(-2 * md->step.thermostat.dt_over_tau);
    carom_setpoint *setpoint = (carom_setpoint *)md->setpoints.setpoints.data + row;
    *setpoint =
        (carom_setpoint){.temperature = now.temperature,
                         .pressure = now.pressure,
                         .volume_share = share_between_faces(carom_face_insets(&md->box, def->walls, now.walls)),
                         .noise = (real)sqrt(now.temperature * refreshed),
                         .max_force = (real)fmin(now.max_force * md->units.length / md->units.energy, 1e30),
                         .closing = (real)length_of_tick(md, tick - 1),
                         .opening = (real)length_of_tick(md, tick)};
    for (int k = 0; k < 3; k++) setpoint->stretch[k] = next.scale[k] * md->first_box.size[k] / md->box.size[k];
    return CAROM_OK;
}

dvec carom_md_insets(const carom_md *md) {
    const int64_t driven = md->walls.groups.driven_count;
    if (driven == 0) return dvec_of(0, 0, 0);
    const carom_wall_setpoint *motions = md->setpoints.walls.data;
    return carom_face_insets(&md->box, md->def.walls, motions + md_tick(md) % SETPOINT_STEPS * driven);
}

carom_status carom_md_fill_setpoints(carom_md *md, int64_t end, carom_error *err) {
    carom_setpoint_rings *c = &md->setpoints;
    if (c->are_steady) return CAROM_OK;
    const size_t field_bytes = (size_t)md->def.forces.fields.count * sizeof(dvec);
    const size_t wall_bytes = (size_t)md->walls.groups.driven_count * sizeof(carom_wall_setpoint);
    TRY(carom_array_fit(md->device, CAROM_PINNED, SETPOINT_STEPS * field_bytes, &c->fields, err));
    const size_t constant_bytes = SETPOINT_STEPS * (size_t)md->def.forces.formulas.constant_count * sizeof(double);
    TRY(carom_array_fit(md->device, CAROM_PINNED, constant_bytes, &c->constants, err));
    TRY(carom_array_fit(md->device, CAROM_PINNED, (SETPOINT_STEPS + 1) * wall_bytes, &c->walls, err));
    const int64_t first = md_tick(md);
    c->are_steady = end > first && !md->def.controls.varies && md->def.method != STEP_SYMPLECTIC4;
    for (int64_t tick = first; tick <= (c->are_steady ? first + SETPOINT_STEPS - 1 : end); tick++)
        TRY(fill_row(md, tick, c->are_steady || tick < end, err));
    carom_array_copy(&c->on_device, &c->setpoints);
    carom_copy(md->device, md->step.forces.fields.vectors, c->fields.data, SETPOINT_STEPS * field_bytes);
    carom_copy(md->device, md->step.forces.formulas.constants, c->constants.data, constant_bytes);
    carom_copy(md->device, md->walls.motions.data, c->walls.data, SETPOINT_STEPS * wall_bytes);
    return CAROM_OK;
}
