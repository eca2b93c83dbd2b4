#include "forces/forces.h"

#include <assert.h>

static double power_of_two_near(double value) { return exp2(floor(log2(value))); }

/* The first force to give a scale sets it. */
static void offer(double *scale, double value) {
    if (*scale == 0) *scale = value;
}

carom_units carom_force_units(const carom_force_set *set, const carom_box *box, double largest_diameter) {
    const carom_bond_set *b = &set->bonds;
    carom_units u = carom_pair_largest_scales(set->pairs);
    if (set->contacts.count > 0) offer(&u.length, largest_diameter);
    for (size_t k = 0; k < bond_set_types(b, BONDS); k++)
        offer(&u.length, fmax(b->defs[BONDS][k].of[BOND_HARMONIC].r0, b->defs[BONDS][k].of[BOND_FENE].r_max));
    for (int k = 0; k < set->at_walls.count; k++) offer(&u.length, set->at_walls.entries[k].sigma);
    offer(&u.length, set->callbacks.cutoff);
    offer(&u.length, set->pairs.coulomb.spacing);
    offer(&u.length, box->size[0]);
    u.length = power_of_two_near(u.length);
    const double area = u.length * u.length;
    for (int k = 0; k < set->contacts.count; k++)
        offer(&u.energy, (set->contacts.entries[k].young * u.length + set->contacts.entries[k].stiffness) * area);
    for (int kind = 0; kind < GROUP_KINDS; kind++)
        for (size_t k = 0; k < bond_set_types(b, kind); k++) {
            double stiffness = 0;
            for (int p = 0; p < MAX_BONDED_POTENTIALS; p++) stiffness += fabs(b->defs[kind][k].of[p].k);
            offer(&u.energy, kind == BONDS ? stiffness * area : stiffness);
        }
    for (int k = 0; k < set->at_walls.count; k++) offer(&u.energy, set->at_walls.entries[k].epsilon);
    offer(&u.energy, set->pairs.coulomb.strength * pow(set->pairs.coulomb.largest_charge, 2) / u.length);
    for (int k = 0; k < set->fields.count; k++) offer(&u.energy, set->fields.each[k].k * area);
    u.energy = u.energy > 0 ? power_of_two_near(u.energy) : u.length;
    return u;
}

bool carom_forces_have_grain_contacts(const carom_force_set *set) {
    for (int k = 0; k < set->contacts.count; k++)
        if (set->contacts.entries[k].is_of_grains) return true;
    return false;
}

double carom_forces_wall_range(const carom_force_set *set) {
    double range = 0;
    for (int k = 0; k < set->at_walls.count; k++) range = fmax(range, set->at_walls.entries[k].cutoff);
    return range;
}

static int living_types(const carom_force_set *set) { return set->pairs.types - set->pairs.last_is_inert; }

static carom_grain_scales grain_scales_of(const carom_force_setting *s) {
    carom_grain_scales scales = carom_grain_scales_of(s->units, s->dt, s->fixed);
    scales.form = s->dt > 0 ? carom_contact_form_of(s->set->contacts) : CONTACT_SLIDES;
    if (s->dt > 0) scales.gap = (real)(carom_contact_gap(s->set->contacts, s->largest_diameter) / s->units.length);
    scales.masses_by_id = s->masses_by_id;
    return scales;
}

carom_status carom_fill_contacts(carom_force_setting *s, carom_contact_set set, carom_contacts *out, carom_error *err) {
    out->scales = grain_scales_of(s);
    if (!carom_forces_have_grain_contacts(s->set)) return CAROM_OK;
    const int types = out->types = s->set->pairs.types;
    carom_contact_term *terms, *of_entry;
    TRY_TAKE(&s->scratch, terms, types * types, err);
    carom_contact_extra *extras;
    TRY_TAKE(&s->scratch, extras, types * types, err);
    TRY_TAKE(&s->scratch, of_entry, set.count, err);
    for (int k = 0; k < set.count; k++)
        of_entry[k] = carom_contact_term_of(&set.entries[k], set.entries[k].restitution, s->units);
    for (int a = 0; a < living_types(s->set); a++)
        for (int b = 0; b < living_types(s->set); b++) {
            const carom_contact_def *def = carom_contact_between(set, a, b);
            if (def) terms[a * types + b] = of_entry[def - set.entries];
            if (def) extras[a * types + b] = carom_contact_extra_of(def, s->units);
        }
    TRY_UPLOAD(s, out->terms, terms, types * types, err);
    if (out->scales.form == CONTACT_FULL) TRY_UPLOAD(s, out->extras, extras, types * types, err);
    return CAROM_OK;
}

carom_status carom_fill_at_walls(carom_force_setting *s, carom_wall_force_set set, carom_wall_forces *out,
                                 carom_error *err) {
    const int walls = s->walls.count;
    const size_t count = (size_t)s->set->pairs.types * (size_t)walls;
    carom_wall_term *terms;
    TRY_TAKE(&s->scratch, terms, count, err);
    for (int type = 0; type < living_types(s->set); type++)
        for (int wall = 0; wall < walls && !type_set_has(&s->fixed, type); wall++) {
            carom_wall_term *term = &terms[type * walls + wall];
            *term = carom_wall_term_of(set, s->set->contacts, type, &s->walls, wall, s->units);
            out->has_contacts |= term->contact.normal > 0;
            out->has_potentials |= term->range > 0;
        }
    if (!out->has_contacts && !out->has_potentials) return CAROM_OK;
    out->scales = grain_scales_of(s);
    out->keeps_springs = s->particles->has.wall_springs;
    out->sees_drifts = s->dt > 0;
    TRY_UPLOAD(s, out->terms, terms, count, err);
    TRY_UPLOAD(s, out->loads, NULL, walls * WALL_LOAD_WORDS, err);
    return CAROM_OK;
}

carom_status carom_fill_fields(carom_force_setting *s, carom_field_set set, carom_fields *out, carom_error *err) {
    if (set.count == 0) return CAROM_OK;
    *out = (carom_fields){.set = set,
                          .origin = dvec_from(s->box->origin),
                          .per_force = s->units.length / s->units.energy,
                          .per_energy = 1 / s->units.energy};
    TRY_UPLOAD(s, out->set.each, set.each, set.count, err);
    TRY_UPLOAD(s, out->vectors, NULL, set.count * SETPOINT_STEPS, err);
    return CAROM_OK;
}

/* The loads outlast a fill, so the engine keeps them. */
carom_status carom_fill_callbacks(carom_force_setting *s, carom_callback_set set, carom_callbacks *out,
                                  carom_error *err) {
    (void)err;
    *out = (carom_callbacks){.is_used = set.call != NULL,
                             .dimensions = s->box->dimensions,
                             .per_force = s->units.length / s->units.energy,
                             .per_energy = 1 / s->units.energy};
    return CAROM_OK;
}

/* The arrays of these two follow the rank's number of particles, so the engine keeps them. */
carom_status carom_fill_long_range(carom_force_setting *s, carom_long_range_set set, carom_long_ranges *out,
                                   carom_error *err) {
    (void)err;
    *out = (carom_long_ranges){.is_used = set.acts, .term = s->filled->pairs.coulomb};
    return CAROM_OK;
}

carom_status carom_fill_gyrations(carom_force_setting *s, carom_gyration_set set, carom_gyrations *out,
                                  carom_error *err) {
    (void)err;
    out->is_used = set.acts && set.dt > 0 && s->particles->charge;
    return CAROM_OK;
}

carom_status carom_force_upload(const carom_force_setting *s, const void *from, size_t bytes, carom_error *err) {
    assert(s->arrays_used < MAX_FORCE_ARRAYS);
    carom_array *array = &s->arrays[s->arrays_used];
    /* One that served a far larger table is not kept. */
    if (array->width > 2 * bytes) carom_array_destroy(array);
    return from ? carom_array_upload(s->device, array, from, bytes, err)
                : carom_array_reserve(s->device, bytes, array, err);
}

carom_status carom_forces_fill(carom_force_setting *s, carom_forces *forces, carom_error *err) {
    *forces = (carom_forces){0};
    *s->tables = (carom_force_tables){0};
    s->filled = forces;
    carom_status status = CAROM_OK;
#define FILL(name, member) \
    if (status == CAROM_OK) status = carom_fill_##member(s, s->set->member, &forces->member, err);
    EVERY_FORCE_TERM(FILL)
    for (int k = s->arrays_used; k < MAX_FORCE_ARRAYS; k++) carom_array_destroy(&s->arrays[k]);
    carom_arena_destroy(&s->scratch);
    return status;
}
