/* viz/gather/particles.h: the passes of viz/gather/gather.h that read particles and their contacts. */
#pragma once

#include "core/hash.h"
#include "viz/gather/gather.h"

CAROM_INLINE double attribute_of(const carom_particle_view *view, int attribute, size_t i) {
    if (view->storage == VIEW_OF_FRAME)
        return view->frame.attributes >> attribute & 1 ? view->frame.attribute[attribute][i] : 0;
    if (view->storage != VIEW_OF_PACKED) return 0;
#define READ(X, name, ...) \
    if (attribute == ATTRIBUTE_##name && view->packed.name) return (double)view->packed.name[i];
    CAROM_ATTRIBUTES(READ, )
#undef READ
    return 0;
}

CAROM_INLINE dvec spin_of(const carom_particle_view *view, size_t i) {
    if (view->storage == VIEW_OF_FRAME && view->frame.has_spins) return dvec_from(view->frame.spin + 3 * i);
    if (view->storage == VIEW_OF_PACKED && view->packed.spin) return dvec_of_vec3(vel4_xyz(view->packed.spin[i]));
    return dvec_of(0, 0, 0);
}

/* The magnitude comes before the components. */
CAROM_INLINE double part_of_vector(dvec vector, int part) {
    return part == 0 ? dvec_length(vector) : dvec_along(vector, part - 1);
}

CAROM_INLINE double measure_of(const carom_particle_measures *m, int quantity, uint32_t id) {
    if (quantity < COLOR_ENERGY) return part_of_vector(m->loads[id].force, quantity - COLOR_FORCE);
    if (quantity == COLOR_ENERGY) return m->loads[id].energy;
    if (quantity < COLOR_ORDER) return m->loads[id].stress[quantity - COLOR_STRESS_XX];
    if (quantity < COLOR_CLUSTER) return m->orders[2 * (size_t)id + (size_t)(quantity - COLOR_ORDER)];
    if (quantity == COLOR_COORDINATION) return m->degrees[id];
    const int root = m->cluster_roots[id], size = m->cluster_sizes[root];
    return quantity == COLOR_CLUSTER_SIZE ? size : size > 1 ? root + 1 : 0;
}

/* A colour that is no formula, or another variable of formulas. */
CAROM_SELDOM double particle_quantity(const carom_gather *g, int quantity, size_t i) {
    const carom_particle_sample seen = particle_view_sample_with_flow(&g->particles, i);
    if (quantity == COLOR_TYPE) return seen.type;
    if (quantity == COLOR_DIAMETER) return seen.diameter;
    if (quantity < COLOR_PRESSURE) return part_of_vector(seen.velocity, quantity - COLOR_SPEED);
    if (quantity == COLOR_MASS) return seen.mass;
    if (quantity < COLOR_FORCE) return part_of_vector(spin_of(&g->particles, i), quantity - COLOR_SPIN);
    if (quantity < COLOR_CONTACT_FORCE) return measure_of(&g->measures, quantity, seen.id);
    if (quantity == VIEW_INPUT_TIME) return g->time;
    if (quantity >= VIEW_INPUT_X) return dvec_along(seen.position, quantity - VIEW_INPUT_X);
    const double given = attribute_of(&g->particles, quantity - COLOR_ATTRIBUTE, i);
    if (quantity == COLOR_MOLECULE && given == 0 && seen.id < g->measures.bonded_ids)
        return g->measures.molecules[seen.id];
    const bool has_ids = g->particles.storage == VIEW_OF_FRAME ? g->particles.frame.attributes & ATTRIBUTE_BIT(user_id)
                                                               : g->particles.packed.user_id != NULL;
    return quantity == COLOR_ID && !has_ids ? seen.id + 1.0 : given;
}

CAROM_SELDOM double particle_formula(const carom_gather *g, int formula, size_t i) {
    const carom_bytecode *code = &g->formulas[formula];
    double inputs[VIEW_INPUTS];
    for (int k = 0; k < code->count; k++)
        if (code->each[k].op == OP_INPUT) inputs[code->each[k].of[0]] = particle_quantity(g, code->each[k].of[0], i);
    return bytecode_value(code, inputs);
}

/* For a category, its place in the palette. */
CAROM_INLINE float value_of_particle(const carom_gather *g, size_t i, const carom_particle_sample *seen) {
    if (g->color == COLOR_TYPE) return (float)seen->type;
    if (g->color == COLOR_DIAMETER) return (float)seen->diameter;
    if (g->color < COLOR_PRESSURE) return (float)value_of_velocity(g->color, vec3_of_dvec(seen->velocity));
    if (g->color == COLOR_PARTICLE_FORMULA) return (float)particle_formula(g, FORMULA_OF_COLOR, i);
    const double value = particle_quantity(g, (int)g->color, i);
    if (!color_is_categorical((int)g->color)) return (float)value;
    const uint64_t number = (uint64_t)fabs(value);
    return (float)(number == 0 ? (uint64_t)NO_CATEGORY
                               : (g->color == COLOR_CLUSTER ? hash_mix(number) : number - 1) % CATEGORIES);
}

CAROM_INLINE bool is_left_out(const carom_gather *g, size_t i, const carom_particle_sample *seen) {
    return seen->is_absorbed || (g->hides && particle_formula(g, FORMULA_OF_HIDING, i) != 0);
}

CAROM_INLINE carom_texel particle_sample_texel(const carom_gather *g, size_t i) {
    const carom_particle_sample seen = particle_view_sample_with_flow(&g->particles, i);
    carom_texel texel = {NO_VALUE, NO_VALUE};
    if (is_left_out(g, i, &seen)) return texel;
    texel.value = value_of_particle(g, i, &seen);
    texel.weight = (float)seen.diameter;
    return texel;
}

CAROM_INLINE void gather_pick(const carom_pointer *p, const carom_particle_sample *seen, uint64_t *picked) {
    if (dvec_dot(dvec_sub(seen->position, p->clip_point), p->clip_normal) > 0) return;
    const dvec offset = dvec_sub(seen->position, p->start), across = dvec_cross(offset, p->direction);
    const double depth = dvec_dot(offset, p->direction);
    const double radius = larger(seen->diameter / 2, p->reach + p->widening * depth);
    const double within = radius * radius - dvec_dot(across, across);
    if (within >= 0 && depth > sqrt(within))
        atomic_lower(picked, (uint64_t)bits_of_float((float)(depth - sqrt(within))) << 32 | seen->id);
}

/* Moves the sample of a bond's end to one of the beads of its half, unless the other end is left out. */
CAROM_INLINE bool move_to_bead(const carom_gather *g, size_t other_index, size_t bead, carom_particle_sample *seen) {
    const carom_particle_sample other = particle_view_sample(&g->particles, other_index);
    dvec way = dvec_sub(other.position, seen->position);
    way = dvec_sub(way, minimum_image_shift(&g->particles.pbc, way));
    const double length = dvec_length(way), hidden = length > 0 ? smaller(0.4, 0.15 * seen->diameter / length) : 0;
    seen->position =
        dvec_add_scaled(seen->position, way, hidden + (0.5 - hidden) * ((double)bead + 0.5) / g->sticks.beads);
    seen->diameter = 0.5 * smaller(seen->diameter, other.diameter);
    return !is_left_out(g, other_index, &other);
}

/* A signed byte for each component. */
CAROM_INLINE uint32_t packed_orientation(const carom_gather *g, size_t i) {
    uint32_t bytes = 0;
    for (int k = 0; k < 3; k++) {
        const double component = attribute_of(&g->particles, ATTRIBUTE_orientation_x + k, i);
        bytes |= ((uint32_t)(int)rint(127 * larger(-1, smaller(1, component))) & 255) << 8 * k;
    }
    return bytes;
}

CAROM_INLINE void gather_sphere(const carom_gather *g, size_t k) {
    const carom_sticks *s = &g->sticks;
    const size_t count = (size_t)g->particles.count;
    const bool is_bead = s->bonds && k >= count;
    const size_t half = is_bead ? (k - count) / (size_t)s->beads : 0;
    const size_t i = is_bead ? (size_t)s->places[s->bonds[half / 2].member[half % 2]] : k;
    carom_particle_sample seen = particle_view_sample_with_flow(&g->particles, i);
    carom_vertex *spheres = (carom_vertex *)g->out;
    float *values = (float *)(spheres + g->count);
    bool is_shown = !is_left_out(g, i, &seen);
    values[k] = is_shown ? value_of_particle(g, i, &seen) : 0;
    if (g->has_orientations) ((uint32_t *)values)[g->count + k] = is_bead ? 0 : packed_orientation(g, i);
    if (is_bead)
        is_shown &= move_to_bead(g, (size_t)s->places[s->bonds[half / 2].member[1 - half % 2]],
                                 (k - count) % (size_t)s->beads, &seen);
    spheres[k] = unit_vertex(g->space, seen.position,
                             is_shown ? seen.diameter * ((s->bonds ? 0.25 : 0.5) / g->space.radius) : -1);
}

CAROM_INLINE void gather_particle(const carom_gather *g, carom_gather_job job, size_t k) {
    const carom_particle_sample seen = particle_view_sample_with_flow(&g->particles, k);
    carom_report *report = (carom_report *)g->out;
    if (job == GATHER_PLACES) g->sticks.places[seen.id] = (int)k;
    if (job == GATHER_PICKED && !is_left_out(g, k, &seen)) gather_pick(&g->pointer, &seen, &report->picked);
    if (job != GATHER_FOLLOWED || seen.is_absorbed) return;
    if (seen.id < TRAILED) {
        report->followed[seen.id] = seen;
        report->is_hidden[seen.id] = is_left_out(g, k, &seen);
        report->followed_at[seen.id] = g->serial;
    }
    if (seen.id == g->chosen) {
        report->followed[TRAILED] = seen;
        report->followed_at[TRAILED] = g->serial;
    }
}

CAROM_INLINE void gather_contact(const carom_gather *g, size_t k, carom_vertex ends[2]) {
    const carom_contact_load *contact = &g->measures.contacts[k];
    const dvec from = dvec_add_scaled(g->particles.origin, contact->position, 1);
    ends[0] = unit_vertex(g->space, from, dvec_length(contact->force));
    for (int end = 0; end < 2 && g->hides; end++)
        if (particle_formula(g, FORMULA_OF_HIDING, (size_t)g->sticks.places[end ? contact->other : contact->id]) != 0)
            ends[0].w = NO_VALUE;
    ends[1] = unit_vertex(g->space, dvec_add_scaled(from, contact->branch, 1), (double)ends[0].w);
}

/* Contacts are listed in any order, so each competes for a sample by the hash of its grains, in place of the weight. */
CAROM_INLINE void gather_contact_sample(const carom_gather *g, size_t k, carom_texel *samples) {
    const carom_contact_load *contact = &g->measures.contacts[k];
    const uint64_t hash = hash_mix((uint64_t)contact->id << 32 | contact->other);
    atomic_lower((uint64_t *)samples + hash % SAMPLES,
                 hash >> 34 << 32 | bits_of_float((float)dvec_length(contact->force)));
}
