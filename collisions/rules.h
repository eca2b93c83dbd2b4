/* collisions/rules.h: the physics of events, for both schedulers. It must be compiled without contraction. */
#pragma once

#include "collisions/flight.h"

typedef struct {
    double diameter; /* at the start of the epoch */
    double mass;
} carom_body;

/* Arrays are indexed by id, and lie on the device. */
typedef struct {
    carom_periodic_box pbc;
    dvec origin;              /* of the box, from which flights measure */
    const carom_body *bodies; /* NULL if all are `common` */
    carom_body common;
    const int32_t *types;
    double restitution, contact_time;
    carom_tally tally;
    bool is_general; /* with any of what follows */
    bool has_gravity;
    dvec gravity;
    double growth;                     /* diameters scale by 1 + growth t */
    double well_range, well_depth;     /* the range is 0 without wells */
    uint32_t *well_partners;           /* for each particle, a count and then the ids of those whose wells it is in */
    int well_slots;                    /* for each particle, with the count */
    double bath_temperature, bath_tau; /* tau is 0 without a thermostat */
    uint64_t seed;                     /* of this epoch */
    carom_walls walls;
} carom_rules;

/* What a kernel is compiled for. With a constant kind, the compiler drops all that it does not need. */
typedef enum { RULES_PLAIN, RULES_WALLED, RULES_GENERAL } carom_rules_kind;

static inline carom_rules_kind rules_kind_of(const carom_rules *r) {
    if (r->has_gravity || r->growth != 0 || r->well_range != 0 || r->bath_tau > 0) return RULES_GENERAL;
    return r->walls.starts ? RULES_WALLED : RULES_PLAIN;
}

CAROM_INLINE carom_rules rules_specialised(carom_rules r, carom_rules_kind kind) {
    if (kind == RULES_GENERAL) return r;
    r.has_gravity = false;
    r.gravity = dvec_of(0, 0, 0);
    r.growth = r.well_range = r.bath_tau = 0;
    r.is_general = kind == RULES_WALLED;
    if (kind == RULES_PLAIN) r.walls.starts = NULL;
    return r;
}

CAROM_INLINE carom_body rules_body(const carom_rules *r, uint32_t id) { return r->bodies ? r->bodies[id] : r->common; }

CAROM_INLINE double rules_grown(const carom_rules *r, double length, double t) {
    return r->growth != 0 ? length + length * r->growth * t : length;
}

CAROM_INLINE bool flight_is_over(const carom_rules *r, const carom_flight *f) {
    return r->walls.starts && flight_kind(f) == EVENT_ABSORBED;
}

CAROM_INLINE dvec flight_position(const carom_rules *r, const carom_flight *f, double t) {
    return dvec_add_scaled(f->x, r->has_gravity ? dvec_add_scaled(f->v, r->gravity, (t - f->t) / 2) : f->v, t - f->t);
}

CAROM_INLINE dvec flight_velocity(const carom_rules *r, const carom_flight *f, double t) {
    return r->has_gravity ? dvec_add_scaled(f->v, r->gravity, t - f->t) : f->v;
}

CAROM_INLINE carom_flight flight_renewed(const carom_rules *r, const carom_flight *f, double t) {
    carom_flight renewed = {.t = t,
                            .x = flight_position(r, f, t),
                            .v = flight_velocity(r, f, t),
                            .id = f->id,
                            .cause = cause_of(EVENT_RENEWED, 0)};
    return renewed;
}

/* The TC model (Luding and McNamara): what is still "in contact" loses no energy, which prevents inelastic collapse. */
CAROM_INLINE bool flight_is_young(const carom_rules *r, const carom_flight *f, double t) {
    return flight_began_with(f, WALL_BOUNCES | PAIR_EVENTS) && t - f->t < r->contact_time;
}

CAROM_INLINE carom_random flight_stream(const carom_rules *r, const carom_flight *f, carom_purpose purpose) {
    return random_stream(r->seed, purpose, (int64_t)bits_of_double(f->t), f->id);
}

/* Adds an event to a row of the tally. Each of a pair adds its own half. */
CAROM_INLINE void tally_event(const carom_rules *r, int64_t *row, const carom_flight *before,
                              const carom_flight *after) {
    const carom_event_kind kind = flight_kind(after);
    if (kind == EVENT_RENEWED || kind == EVENT_KICKED) return;
    const carom_body body = rules_body(r, after->id);
    const dvec lost = dvec_scale(dvec_sub(flight_velocity(r, before, after->t), after->v), body.mass);
    if (kind == EVENT_ELASTIC_WALL || kind == EVENT_ELASTIC_CORE)
        tally_count(row + TALLY_ELASTIC_HALVES, kind == EVENT_ELASTIC_WALL ? 2 : 1);
    if (!flight_began_with(after, PAIR_EVENTS)) {
        tally_wall(&r->tally, row, (int)flight_partner(after), lost, kind == EVENT_ABSORBED ? r->types[after->id] : -1);
        return;
    }
    tally_count(row + TALLY_PAIR_HALVES, 1);
    double distance = rules_grown(r, (body.diameter + rules_body(r, flight_partner(after)).diameter) / 2, after->t);
    if (flight_began_with(after, WELL_EVENTS)) distance *= r->well_depth > 0 ? -r->well_range : r->well_range;
    if (kind == EVENT_ENTERED || kind == EVENT_LEFT)
        tally_count(row + TALLY_WELL_HALVES, kind == EVENT_ENTERED ? 1 : -1);
    const double size = dvec_length(lost);
    const dvec arm = dvec_scale(lost, size > 0 ? distance / size / 2 * r->tally.per_virial : 0);
    const double virial[6] = {arm.x * lost.x, arm.y * lost.y, arm.z * lost.z,
                              arm.x * lost.y, arm.x * lost.z, arm.y * lost.z};
    for (int k = 0; k < 6; k++) tally_amount(row + TALLY_VIRIAL + k, virial[k]);
}
