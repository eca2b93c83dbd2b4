#include "forces/wall/wall_forces.h"

#include "geometry/shapes/type.h"

static const carom_wall_force_def *force_at(carom_wall_force_set set, int potential, int type, int wall) {
    for (int k = set.count - 1; k >= 0; k--) {
        const carom_wall_force_def *def = &set.entries[k];
        if (def->potential == potential && def->covers[wall] && type_is_among(def->type, type))
            return def->epsilon > 0 ? def : NULL;
    }
    return NULL;
}

const carom_contact_def *carom_wall_contact_at(carom_contact_set set, int type, const carom_wall_set *walls, int wall) {
    return surface_acts_on_touch(&walls->each[wall].surface) ? NULL : carom_contact_at_wall(set, type, wall);
}

bool carom_wall_holds(carom_wall_force_set forces, carom_contact_set contacts, int type, const carom_wall_set *walls,
                      int wall) {
    return !surface_acts_on_touch(&walls->each[wall].surface) &&
           (carom_contact_at_wall(contacts, type, wall) || force_at(forces, WALL_WCA, type, wall) ||
            force_at(forces, WALL_LJ93, type, wall));
}

/* Whether a container lies wholly on the inner side of a face, and touches it at most along a line. */
static bool lies_within(const carom_wall *container, const carom_wall *face) {
    carom_shape filled = container->shape;
    if (!filled.is_hollow || filled.cut_count > 0 || container->surface.is_displaced || container->surface.is_turned)
        return false;
    filled.is_hollow = false;
    double low[3], high[3];
    carom_shape_bounds(&filled, low, high);
    const int axis = face->face / 2;
    const double level = face->shape.center[axis], width = high[axis] - low[axis];
    const bool is_round = filled.type == &carom_sphere_type ||
                          (filled.type == &carom_cylinder_type && !filled.is_rotated && filled.axis[axis] == 0);
    return isfinite(width) &&
           (face->face % 2 ? high[axis] - level : level - low[axis]) <= (is_round ? 1e-12 : -1e-3) * width;
}

/* A face behind a container that acts alike does nothing, as round a drum. Finding that out would slow every step. */
static bool is_shut_out(carom_wall_force_set forces, carom_contact_set contacts, int type, const carom_wall_set *walls,
                        int face) {
    if (!walls->each[face].is_face || !surface_is_plain(&walls->each[face].surface)) return false;
    for (int k = 0; k < walls->count; k++)
        if (lies_within(&walls->each[k], &walls->each[face]) && !surface_acts_on_touch(&walls->each[k].surface) &&
            (carom_wall_contact_at(contacts, type, walls, k) || !carom_wall_contact_at(contacts, type, walls, face)) &&
            force_at(forces, WALL_WCA, type, k) == force_at(forces, WALL_WCA, type, face) &&
            force_at(forces, WALL_LJ93, type, k) == force_at(forces, WALL_LJ93, type, face))
            return true;
    return false;
}

carom_wall_term carom_wall_term_of(carom_wall_force_set forces, carom_contact_set contacts, int type,
                                   const carom_wall_set *walls, int wall, carom_units u) {
    const carom_wall_force_def *wca = force_at(forces, WALL_WCA, type, wall);
    const carom_wall_force_def *lj93 = force_at(forces, WALL_LJ93, type, wall);
    const carom_contact_def *contact = carom_wall_contact_at(contacts, type, walls, wall);
    const carom_surface *surface = &walls->each[wall].surface;
    carom_wall_term term = {.is_in_virial = surface->counts_in_pressure};
    if (is_shut_out(forces, contacts, type, walls, wall)) return term;
    if (contact)
        term.contact =
            carom_contact_term_of(contact, surface->has_restitution ? surface->restitution : contact->restitution, u);
    if (contact) term.extra = carom_contact_extra_of(contact, u);
    if (wca) {
        const double epsilon = wca->epsilon / u.energy, s6 = pow(wca->sigma / wca->cutoff, 6);
        term.range = (real)(wca->cutoff / u.length);
        term.wca = (carom_lj){.sigma2 = (real)pow(wca->sigma / u.length, 2),
                              .epsilon24 = (real)(24 * epsilon),
                              .cutoff2 = term.range * term.range,
                              .force_shift = 0,
                              .energy_shift = (real)(4 * epsilon * s6 * (s6 - 1))};
    }
    if (!lj93) return term;
    const double epsilon = lj93->epsilon / u.energy;
    const double cutoff = lj93->cutoff / u.length;
    const double s3 = pow(lj93->sigma / lj93->cutoff, 3);
    const double end_force = lj93->shift == CAROM_SHIFT_FORCE ? epsilon * s3 * (1.2 * s3 * s3 - 3) / cutoff : 0;
    term.sigma = (real)(lj93->sigma / u.length);
    term.epsilon = (real)epsilon;
    term.cutoff = (real)cutoff;
    term.force_shift = (real)end_force;
    term.range = real_max(term.range, term.cutoff);
    if (lj93->shift != CAROM_SHIFT_NONE)
        term.energy_shift = (real)(epsilon * s3 * (2.0 / 15 * s3 * s3 - 1) + end_force * cutoff);
    return term;
}
