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

carom_status carom_md_read_shear_rate(const carom_md *md, double step, double *rate, carom_error *err) {
    carom_control_values values = {0};
    if (md->def.shears) TRY(md->def.controls.read(md->def.controls.context, step, READ_SHEAR, &values, err));
    *rate = values.shear_rate;
    return CAROM_OK;
}

double carom_md_shear_rate(const carom_md *md) {
    double rate = 0;
    return carom_md_read_shear_rate(md, (double)md_step(md), &rate, NULL) == CAROM_OK ? rate : 0;
}

bool carom_md_has_outgrown_lists(const carom_md *md, double growth) {
    return md->def.growth != 0 && growth + md->def.growth * md->def.dt > GROWTH_SLACK * md->growth.listed;
}

/* What a row takes over from the one before. */
typedef struct {
    double strain, growth;
} running_totals;

static carom_status fill_strains(carom_md *md, int64_t tick, bool steps, running_totals *totals, carom_error *err) {
    const carom_md_def *def = &md->def;
    carom_setpoint *setpoint = md_setpoint(md, tick);
    const double duration = steps ? length_of_tick(md, tick) * def->dt : 0;
    double rate, midway = 0;
    TRY(carom_md_read_shear_rate(md, step_at(md, tick), &rate, err));
    if (steps) TRY(carom_md_read_shear_rate(md, (step_at(md, tick) + step_at(md, tick + 1)) / 2, &midway, err));
    setpoint->shear_rate = (real)rate;
    setpoint->strain = totals->strain;
    setpoint->next_strain = totals->strain += midway * duration;
    setpoint->growth = 1 + def->growth * duration / totals->growth;
    totals->growth *= setpoint->growth;
    if (totals->growth > 0) return CAROM_OK;
    return carom_fail(err, CAROM_RUN_FAILED,
                      "the diameters have shrunk to nothing; shorten the stage, or bring `growth` nearer to 0");
}

static carom_status fill_row(carom_md *md, int64_t tick, bool steps, carom_error *err) {
    const carom_md_def *def = &md->def;
    const carom_controls *controls = &def->controls;
    const size_t row = (size_t)(tick % SETPOINT_STEPS), walls = (size_t)md->walls.groups.driven_count;
    carom_control_values now = {.temperature = def->pair_temperature,
                                .fields = (dvec *)md->setpoints.fields.data + row * (size_t)def->forces.fields.count,
                                .constants = (double *)md->setpoints.constants.data +
                                             row * (size_t)def->forces.formulas.constant_count,
                                .walls = md_wall_motions(md, tick)};
    carom_control_values next = {.scale = {1, 1, 1}, .walls = md_wall_motions(md, 0) + SETPOINT_STEPS * walls};
    TRY(controls->read(controls->context, step_at(md, tick), READ_FORCES | READ_SHIFTS | (steps ? READ_BATHS : 0), &now,
                       err));
    if (walls > 0 || def->scales_box)
        TRY(controls->read(controls->context, step_at(md, tick + 1), READ_SHIFTS | (steps ? READ_SCALE : 0), &next,
                           err));
    if (controls->wall_states)
        TRY(controls->read(controls->context, (step_at(md, tick) + step_at(md, tick + 1)) / 2, READ_SPINS, &next, err));
    carom_md_move_walls(md, tick, length_of_tick(md, tick - 1) * def->dt, length_of_tick(md, tick) * def->dt,
                        next.walls);
    const double refreshed = def->method == STEP_BROWNIAN ? 1 : -expm1(-2 * md->step.thermostat.dt_over_tau);
    carom_setpoint *setpoint = md_setpoint(md, tick);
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

void carom_md_follow_setpoints(carom_md *md, int64_t from) {
    if (md->setpoints.are_steady) return;
    for (int64_t tick = from; tick < md_tick(md); tick++) md->growth.present *= md_setpoint(md, tick)->growth;
    md->shear.strain = md_setpoint(md, md_tick(md))->strain;
    carom_md_follow_walls(md);
}

dvec carom_md_insets(const carom_md *md) {
    if (md->walls.groups.driven_count == 0) return dvec_of(0, 0, 0);
    return carom_face_insets(&md->box, md->def.walls, md_wall_motions(md, md_tick(md)));
}

carom_status carom_md_fill_setpoints(carom_md *md, int64_t *end, carom_error *err) {
    carom_setpoint_rings *c = &md->setpoints;
    if (c->are_steady) return CAROM_OK;
    const size_t field_bytes = (size_t)md->def.forces.fields.count * sizeof(dvec);
    const size_t wall_bytes = (size_t)md->walls.groups.driven_count * sizeof(carom_wall_setpoint);
    TRY(carom_array_fit(md->device, CAROM_PINNED, SETPOINT_STEPS * field_bytes, &c->fields, err));
    const size_t constant_bytes = SETPOINT_STEPS * (size_t)md->def.forces.formulas.constant_count * sizeof(double);
    TRY(carom_array_fit(md->device, CAROM_PINNED, constant_bytes, &c->constants, err));
    TRY(carom_array_fit(md->device, CAROM_PINNED, (SETPOINT_STEPS + 1) * wall_bytes, &c->walls, err));
    const int64_t first = md_tick(md);
    const carom_md_def *def = &md->def;
    c->are_steady = *end > first && !def->controls.varies && def->method != STEP_SYMPLECTIC4 && !def->shears &&
                    def->growth == 0 && !def->controls.wall_states;
    running_totals totals = {.strain = md->shear.strain, .growth = md->growth.present};
    for (int64_t tick = first; tick <= (c->are_steady ? first + SETPOINT_STEPS - 1 : *end); tick++) {
        if (tick > first &&
            (carom_md_is_overtilted(md, totals.strain) || carom_md_has_outgrown_lists(md, totals.growth)))
            *end = tick;
        TRY(fill_row(md, tick, c->are_steady || tick < *end, err));
        TRY(fill_strains(md, tick, c->are_steady || tick < *end, &totals, err));
    }
    carom_array_copy(&c->on_device, &c->setpoints);
    carom_copy(md->device, md->step.forces.fields.vectors, c->fields.data, SETPOINT_STEPS * field_bytes);
    carom_copy(md->device, md->step.forces.formulas.constants, c->constants.data, constant_bytes);
    carom_copy(md->device, md->walls.motions.data, c->walls.data, SETPOINT_STEPS * wall_bytes);
    return CAROM_OK;
}
