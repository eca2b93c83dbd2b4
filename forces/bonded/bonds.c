#include "forces/bonded/links.h"

static carom_status upload_links(carom_force_setting *s, int kind, carom_error *err) {
    const size_t particles = (size_t)s->particles->total;
    carom_link_lists l = {.stride = (size_t)link_words(kind)};
    TRY(carom_links_make(&l, s, kind, err));
    carom_partners *linked = &s->tables->linked[kind];
    *linked = (carom_partners){.stride = link_words(kind), .partners = members_of(kind) - 1, .id_mask = UINT32_MAX};
    TRY_UPLOAD(s, linked->starts, l.starts, particles + 1, err);
    TRY_UPLOAD(s, linked->words, l.words, l.starts[particles] * l.stride, err);
    return CAROM_OK;
}

static carom_status upload_places(carom_force_setting *s, carom_bonds *b, carom_error *err) {
    const carom_particles *p = s->particles;
    uint32_t *ids;
    int *places;
    TRY_TAKE(&s->scratch, ids, p->count, err);
    TRY_TAKE(&s->scratch, places, p->total, err);
    TRY(carom_download(s->device, ids, p->id, (size_t)p->count * sizeof *ids, err));
    for (int i = 0; i < p->count; i++) places[ids[i]] = i;
    TRY_UPLOAD(s, b->places, places, p->total, err);
    return CAROM_OK;
}

static bool has_only_formulas(const carom_bond_set *set, int kind) {
    bool has_formula = false, has_other = false;
    for (size_t type = 0; type < bond_set_types(set, kind); type++) {
        has_formula |= set->defs[kind][type].form > 0;
        for (int k = 0; k < MAX_BONDED_POTENTIALS; k++) has_other |= set->defs[kind][type].of[k].k != 0;
    }
    return has_formula && !has_other;
}

#define FILL_KIND(KIND, name)                                                                         \
    if (set.defs[KIND]) {                                                                             \
        const size_t types = bond_set_types(&set, KIND);                                              \
        carom_##name##_term *terms;                                                                   \
        TRY_TAKE(&s->scratch, terms, types, err);                                                     \
        for (size_t k = 0; k < types; k++) terms[k] = name##_term_of(set.defs[KIND][k].of, s->units); \
        TRY_UPLOAD(s, b->name##_terms, terms, types, err);                                            \
        b->name##_starts = has_only_formulas(&set, KIND) ? NULL : linked[KIND].starts;                \
        b->name##_links = (const void *)linked[KIND].words;                                           \
    }

carom_status carom_fill_bonds(carom_force_setting *s, carom_bond_set set, carom_bonds *b, carom_error *err) {
    const carom_partners *linked = s->tables->linked;
    bool needs_places = s->body_of;
    for (int kind = 0; kind < GROUP_KINDS && set.topology; kind++) {
        if (set.defs[kind]) TRY(upload_links(s, kind, err));
        needs_places |= set.defs[kind] || s->tables->marks[kind];
    }
    CAROM_BONDED_KINDS(FILL_KIND)
    for (int k = 0; k < 3; k++) b->margin[k] = s->box->periodic[k] && s->guards_bond_images ? BOND_MARGIN : 0;
    return needs_places ? upload_places(s, b, err) : CAROM_OK;
}

static carom_torsion_term torsion_term_of(const carom_bonded_potential *of, carom_units u) {
    carom_torsion_term term = {.harmonic_k = (real)(of[TORSION_HARMONIC].k / u.energy),
                               .chi0 = (real)(of[TORSION_HARMONIC].chi0 * CAROM_PI / 180)};
    for (int n = 0; n <= HIGHEST_MULTIPLICITY; n++) {
        const double k = of[n].k / u.energy, phase = of[n].phase * CAROM_PI / 180;
        term.cosine[0] += (real)k;
        term.cosine[n] += (real)(k * cos(phase));
        term.sine[n] = (real)(k * sin(phase));
        if (k != 0) term.highest = n;
    }
    return term;
}

carom_status carom_fill_torsions(carom_force_setting *s, carom_torsion_set set, carom_torsions *out, carom_error *err) {
    const carom_bond_set *bonds = &s->set->bonds;
    out->bonds = s->filled->bonds;
    for (int k = 0; k < TORSION_KINDS && set.acts; k++) {
        const int kind = DIHEDRALS + k;
        if (!bonds->defs[kind] || has_only_formulas(bonds, kind)) continue;
        const size_t types = bond_set_types(bonds, kind);
        carom_torsion_term *terms;
        TRY_TAKE(&s->scratch, terms, types, err);
        for (size_t type = 0; type < types; type++) terms[type] = torsion_term_of(bonds->defs[kind][type].of, s->units);
        TRY_UPLOAD(s, out->terms[k], terms, types, err);
        out->starts[k] = s->tables->linked[kind].starts;
        out->links[k] = (const void *)s->tables->linked[kind].words;
    }
    return CAROM_OK;
}
