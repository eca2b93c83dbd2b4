#include "forces/contact/contacts.h"

const carom_contact_def *carom_contact_between(carom_contact_set set, int a, int b) {
    const int entry = carom_pair_index_find(set.index, a, b);
    return entry < 0 ? NULL : &set.entries[entry];
}

const carom_contact_def *carom_contact_at_wall(carom_contact_set set, int type, int wall) {
    for (int k = set.count - 1; k >= 0; k--) {
        const carom_contact_def *def = &set.entries[k];
        if ((def->wall == CAROM_EVERY_WALL || def->wall == wall) && type_is_among(def->between[0], type)) return def;
    }
    return NULL;
}

carom_contact_form carom_contact_form_of(carom_contact_set set) {
    carom_contact_form form = CONTACT_SLIDES;
    for (const carom_contact_def *def = set.entries; def < set.entries + set.count; def++) {
        if (def->twisting_friction > 0 || def->cohesion.surface_energy > 0 || def->cohesion.surface_tension > 0)
            return CONTACT_FULL;
        if (def->rolling_friction > 0) form = CONTACT_ROLLS;
    }
    return form;
}

int carom_contact_springs(carom_contact_set set) {
    bool rubs = false;
    for (int k = 0; k < set.count; k++) rubs |= set.entries[k].friction > 0;
    return carom_contact_form_of(set) == CONTACT_SLIDES ? rubs : 2;
}

/* An impact with a mass, a stiffness and a speed of 1, which begins `phase` of a step before the first force. It is
 * stepped as the kernels do it, and returns the speed of parting. */
static double rebound(bool is_hertz, double damping, double dt, double phase) {
    double overlap = phase * dt, speed = 1;
    while (overlap > 0) {
        const double stiffness = is_hertz ? sqrt(overlap) : 1;
        const double force = stiffness * overlap + damping * sqrt(stiffness) * fmin(speed, overlap / dt);
        if (force <= 0) break;
        speed -= force * dt;
        overlap += speed * dt;
    }
    return -speed;
}

/* The stepping errs in proportion to the step, so two steps give the limit. */
static double exact_rebound(bool is_hertz, double damping) {
    const double dt = 2e-3 / (1 + damping);
    return 2 * rebound(is_hertz, damping, dt / 2, 0.5) - rebound(is_hertz, damping, dt, 0.5);
}

/* A contact that never pulls has no closed form for this. */
static double damping_for(bool is_hertz, double restitution) {
    enum { HALVINGS = 24 };
    static _Thread_local struct {
        double restitution, damping;
    } last[2] = {{1, 0}, {1, 0}};
    if (restitution == 1) return 0;
    if (restitution == last[is_hertz].restitution) return last[is_hertz].damping;
    double low = 0, high = 2 / sqrt(restitution);
    for (int k = 0; k < HALVINGS; k++)
        *(exact_rebound(is_hertz, (low + high) / 2) > restitution ? &low : &high) = (low + high) / 2;
    last[is_hertz].restitution = restitution;
    return last[is_hertz].damping = (low + high) / 2;
}

/* Both bodies are of one material. */
static double normal_stiffness(const carom_contact_def *def) {
    return def->is_hertz ? 4.0 / 3 * def->young / (2 * (1 - def->poisson * def->poisson)) : def->stiffness;
}

carom_contact_term carom_contact_term_of(const carom_contact_def *def, double restitution, carom_units units) {
    const double scale = pow(units.length, def->is_hertz ? 3 : 2) / units.energy;
    const double tangential =
        def->is_hertz ? 8 * def->young / (4 * (2 - def->poisson) * (1 + def->poisson)) : 2.0 / 7 * def->stiffness;
    return (carom_contact_term){.normal = (real)(normal_stiffness(def) * scale),
                                .tangential = (real)(tangential * scale),
                                .damping = (real)damping_for(def->is_hertz, restitution),
                                .friction = (real)def->friction,
                                .rolling_friction = (real)def->rolling_friction,
                                .is_hertz = def->is_hertz};
}

/* a0^2 / R over the cube root of R, where a0^3 = 9 pi gamma R^2 / E*. */
static double neck_of(const carom_contact_def *def) {
    return pow(12 * CAROM_PI * def->cohesion.surface_energy / normal_stiffness(def), 2.0 / 3);
}

/* Lian, Thornton and Adams, J. Colloid Interface Sci. 161, 138. */
static double rupture_of(const carom_cohesion_def *def) {
    return def->surface_tension > 0 ? (1 + def->contact_angle / 2) * cbrt(def->volume) : 0;
}

double carom_contact_gap(carom_contact_set set, double diameter) {
    const double with_growth = 1.01;
    double gap = 0;
    for (const carom_contact_def *def = set.entries; def < set.entries + set.count; def++)
        gap = fmax(gap, rupture_of(&def->cohesion) + with_growth * JKR_BREAK * neck_of(def) * cbrt(diameter / 2));
    return gap;
}

carom_contact_extra carom_contact_extra_of(const carom_contact_def *def, carom_units u) {
    const carom_cohesion_def *c = &def->cohesion;
    const double per_tension = u.length * u.length / u.energy;
    return (carom_contact_extra){
        .cohesion = {.pull_off = (real)(3 * CAROM_PI * c->surface_energy * per_tension),
                     .neck = (real)(neck_of(def) / pow(u.length, 2.0 / 3)),
                     .tension = (real)(4 * CAROM_PI * c->surface_tension * cos(c->contact_angle) * per_tension),
                     .per_root_volume = (real)(c->surface_tension > 0 ? sqrt(2 * pow(u.length, 3) / c->volume) : 0),
                     .rupture = (real)(rupture_of(c) / u.length)},
        .twisting_friction = (real)def->twisting_friction};
}

carom_grain_scales carom_grain_scales_of(carom_units u, double dt, carom_type_set fixed) {
    return (carom_grain_scales){.per_velocity = (real)(dt / u.length),
                                .per_spin = (real)dt,
                                .per_length = (real)(1 / u.length),
                                .length = (real)u.length,
                                .radius_per_diameter = 0.5 / u.length,
                                .inverse_mass_unit = dt > 0 ? u.length * u.length / (u.energy * dt * dt) : 1,
                                .fixed = fixed};
}

/* With a mass, a stiffness and a speed of 1. Hertz's is 2.9433 (5/4)^(2/5) (Landau and Lifshitz, Elasticity, section
 * 9). */
static double unit_contact_time(bool is_hertz) { return is_hertz ? 3.2180654597 : CAROM_PI; }

double carom_contact_time(const carom_contact_def *def, double mass, double radius, double speed) {
    const double stiffness = normal_stiffness(def);
    return unit_contact_time(def->is_hertz) *
           (def->is_hertz ? pow(mass / (stiffness * sqrt(radius * speed)), 0.4) : sqrt(mass / stiffness));
}

double carom_contact_restitution_error(const carom_contact_def *def, double restitution, double steps) {
    enum { PHASES = 16, MAX_STEPS = 100000 };
    const double damping = damping_for(def->is_hertz, restitution), taken = fmin(steps, MAX_STEPS);
    double worst = 0;
    for (int k = 1; k <= PHASES; k++) {
        const double got =
            rebound(def->is_hertz, damping, unit_contact_time(def->is_hertz) / taken, (double)k / PHASES);
        worst = fmax(worst, fabs(got / restitution - 1));
    }
    return worst * taken / steps;
}
