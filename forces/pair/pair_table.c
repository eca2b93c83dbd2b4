/* From pair entries to what kernels read. */
#include "forces/forces.h"

typedef struct {
    carom_pair_set set;
    carom_force_setting *setting;
    carom_pairs *pairs;
    carom_pair_term *of_entry;
    carom_knot *knots;
    carom_knot_energy *energies;
    int knot_count;
    carom_pair_term *terms; /* [layer][type][type] */
    real *scales_14;        /* the same */
    bool has_scales;
    int excluded_by_all, excluded_by_some; /* of the entries that act */
} tabulation;

static void add_tabulated(tabulation *t, const carom_tabulated *tabulated, carom_pair_term *term) {
    const carom_units u = t->setting->units;
    double energy, force;
    carom_tabulated_at(tabulated, tabulated->r_min, &energy, &force);
    /* Rounded up, so that it lies in the first interval. */
    term->a = (real)(tabulated->r_min / u.length * (1 + (double)REAL_EPSILON));
    term->b = (real)(tabulated->offset / u.length);
    term->c = t->setting->is_capped ? (real)(force * u.length / u.energy) : (real)NAN;
    term->bits = tabulated->bits;
    term->first_knot = t->knot_count;
    term->last_knot = t->knot_count + tabulated->count - 1;
    const int bias = sizeof(real) == sizeof(float) ? FLT_MAX_EXP : DBL_MAX_EXP;
    const int64_t octaves = DBL_MAX_EXP - bias + ilogb(u.length);
    term->knot_of_key = t->knot_count - (int)(tabulated->first_key - octaves * (1 << tabulated->bits));
    for (int k = 0; k < tabulated->count; k++, t->knot_count++) {
        const double *p = tabulated->energy[k];
        const double step = carom_tabulated_step(tabulated, k) / u.length;
        const double scale = -1 / (step * u.energy);
        t->knots[t->knot_count] = (carom_knot){.c0 = (real)(scale * p[1]),
                                               .c1 = (real)(2 * scale * p[2]),
                                               .c2 = (real)(3 * scale * p[3]),
                                               .c3 = (real)(4 * scale * p[4])};
        t->energies[t->knot_count] = (carom_knot_energy){.energy = (real)(p[0] / u.energy), .step = (real)step};
    }
}

static carom_pair_term term_of(tabulation *t, const carom_pair_def *p) {
    const carom_units u = t->setting->units;
    const double cutoff = carom_pair_cutoff(p) / u.length;
    double abc[3] = {0}, end_energy = 0, end_force = 0;
    carom_pair_coefficients(p, u, t->setting->dt, abc);
    /* WCA is cut at the minimum, where the force vanishes, and is shifted by definition. DPD ends at 0. */
    const carom_shift shift = p->potential == CAROM_WCA   ? CAROM_SHIFT_ENERGY
                              : p->potential == CAROM_DPD ? CAROM_SHIFT_NONE
                                                          : p->shift;
    if (shift != CAROM_SHIFT_NONE && p->tabulated) {
        carom_tabulated_at(p->tabulated, p->cutoff, &end_energy, &end_force);
        end_energy /= u.energy;
        end_force *= u.length / u.energy;
    } else if (shift != CAROM_SHIFT_NONE) {
        carom_potential_at(potential_family(p->potential), abc, cutoff, &end_energy, &end_force);
    }
    if (shift != CAROM_SHIFT_FORCE) end_force = 0;
    carom_pair_term term = {.a = (real)abc[0],
                            .b = (real)abc[1],
                            .c = (real)abc[2],
                            .cutoff2 = (real)pow(cutoff, 2),
                            .force_shift = (real)end_force,
                            .energy_shift = (real)(end_energy + end_force * cutoff),
                            .inverse_cutoff = (real)(1 / cutoff),
                            .excluded = p->excluded};
    if (p->tabulated) add_tabulated(t, p->tabulated, &term);
    return term;
}

/* Beyond the cutoff the fluid is taken to be uniform (Allen and Tildesley, section 2.8). */
static void add_tail(carom_tails *tails, const carom_pair_def *pair, int d, double ordered_pairs) {
    const double s6 = pow(pair->sigma / pair->cutoff, 6);
    const double surface_by_radius = d * carom_ball_volume(d, 2 * pair->cutoff);
    const double scale = 4 * pair->epsilon * surface_by_radius * ordered_pairs / 2;
    tails->tail_energy += scale * (s6 * s6 / (12 - d) - s6 / (6 - d));
    tails->tail_pressure += scale * (12 * s6 * s6 / (12 - d) - 6 * s6 / (6 - d)) / d;
}

/* A term takes the first free layer of its family, so potentials that never meet in one pair need only one. */
static void place_term(tabulation *t, const carom_pair_def *pair, int a, int b) {
    carom_pairs *pairs = t->pairs;
    const carom_potential family = potential_family(pair->potential);
    const int types = t->set.types;
    t->excluded_by_all &= pair->excluded;
    t->excluded_by_some |= pair->excluded;
    if (pair->form) return;
    int layer = 0;
    while (layer < pairs->lj.layers &&
           (pairs->potential[layer] != family || t->terms[(layer * types + a) * types + b].cutoff2 > 0))
        layer++;
    if (layer == pairs->lj.layers) pairs->potential[pairs->lj.layers++] = family;
    t->terms[(layer * types + a) * types + b] = t->of_entry[pair - t->set.entries];
    t->scales_14[(layer * types + a) * types + b] = (real)pair->scale_14;
    t->has_scales |= pair->scale_14 != 0;
    const carom_force_setting *s = t->setting;
    if (pair->tail)
        add_tail(&s->tables->pairs, pair, s->box->dimensions, (double)s->population[a] * (double)s->population[b]);
}

static bool are_excluded_alike(carom_pair_set set, int kind, int other) {
    for (int k = 0; k < set.count; k++)
        if ((set.entries[k].excluded >> kind ^ set.entries[k].excluded >> other) & 1) return false;
    return !((set.coulomb.excluded >> kind ^ set.coulomb.excluded >> other) & 1);
}

/* Pairs that every term excludes are not listed, and kinds that the same terms exclude share a mark. So the two marks
 * serve any number of kinds. */
static carom_status choose_marks(const tabulation *t, carom_error *err) {
    int *marks = t->setting->tables->marks, spare = ENTRY_MARKS;
    for (int kind = 0; kind < PATH_KINDS; kind++) {
        if (!(t->excluded_by_some >> kind & 1)) continue;
        if (t->excluded_by_all >> kind & 1) marks[kind] = ENTRY_REMOVED;
        for (int other = 0; other < kind; other++)
            if (are_excluded_alike(t->set, kind, other)) marks[kind] = marks[other];
        if (!marks[kind]) marks[kind] = spare & -spare;
        if (!marks[kind])
            return carom_fail(err, CAROM_BAD_INPUT,
                              "the pair entries differ in `exclude` in over two ways; make more of them alike");
        spare &= ~marks[kind];
    }
    return CAROM_OK;
}

/* That of a table may not be a number. */
static bool same_term(const carom_pair_term *a, const carom_pair_term *b) {
    return a->a == b->a && a->b == b->b && !islessgreater(a->c, b->c) && a->cutoff2 == b->cutoff2 &&
           a->force_shift == b->force_shift && a->energy_shift == b->energy_shift && a->first_knot == b->first_knot;
}

static void classify(const tabulation *t) {
    carom_pairs *pairs = t->pairs;
    const int layers = pairs->lj.layers, each = t->set.types * t->set.types;
    const bool is_sheared = t->setting->is_sheared, is_tilted = is_sheared || carom_box_is_tilted(t->setting->box);
    const bool has_marks = carom_force_marks(t->setting->tables, t->excluded_by_some);
    bool is_lj = !has_marks, shifts_force = false;
    pairs->are_alike = !has_marks;
    for (int k = 0; k < layers * each; k++) {
        pairs->are_alike &= same_term(&t->terms[k], &t->terms[k - k % each]);
        pairs->has_friction |= pairs->potential[k / each] == CAROM_DPD;
        is_lj &= pairs->potential[k / each] == CAROM_LJ;
        shifts_force |= t->terms[k].force_shift != 0;
    }
    const bool is_uniform = pairs->are_alike && layers <= 1;
    pairs->is_plain_lj =
        is_lj && layers <= 1 && !shifts_force && (is_sheared ? t->setting->box->tilt[1] == 0 : !is_tilted);
    if (is_lj)
        pairs->lj.kind = !is_uniform ? PAIRS_BY_TYPE : pairs->is_plain_lj && !is_tilted ? PAIRS_PLAIN : PAIRS_UNIFORM;
    else
        pairs->lj.kind =
            is_uniform && !is_tilted && pairs->potential[0] == CAROM_FORMULA ? PAIRS_TABULATED : PAIRS_MIXED;
}

static carom_status upload(const tabulation *t, carom_error *err) {
    carom_force_setting *s = t->setting;
    carom_pairs *pairs = t->pairs;
    const int count = (pairs->lj.layers > 0 ? pairs->lj.layers : 1) * t->set.types * t->set.types;
    carom_lj *lj;
    TRY_TAKE(&s->scratch, lj, count, err);
    for (int k = 0; k < count; k++) {
        t->terms[k].excluded = carom_force_marks(t->setting->tables, t->terms[k].excluded);
        lj[k] = term_as_lj(&t->terms[k]);
    }
    pairs->lj.only = lj[0];
    for (int layer = 0; layer < pairs->lj.layers; layer++)
        pairs->of_first_type[layer] = t->terms[(size_t)layer * (size_t)t->set.types * (size_t)t->set.types];
    TRY_UPLOAD(s, pairs->lj.lj_terms, lj, count, err);
    TRY_UPLOAD(s, pairs->terms, t->terms, count, err);
    if (t->has_scales) TRY_UPLOAD(s, s->tables->scales_14, t->scales_14, count, err);
    if (t->knot_count == 0) return CAROM_OK;
    TRY_UPLOAD(s, pairs->knots.force, t->knots, t->knot_count, err);
    TRY_UPLOAD(s, pairs->knots.energy, t->energies, t->knot_count, err);
    return CAROM_OK;
}

static carom_coulomb_term coulomb_term_of(const carom_force_setting *s, const carom_coulomb_def *def) {
    const carom_units u = s->units;
    const int type_bits = (int)ceil(log2(s->set->pairs.types));
    return (carom_coulomb_term){.strength = (real)(def->strength * pow(def->charge_unit, 2) / (u.energy * u.length)),
                                .alpha = (real)(def->alpha * u.length),
                                .cutoff2 = (real)pow(def->cutoff / u.length, 2),
                                .excluded = carom_force_marks(s->tables, def->excluded),
                                .type_mask = ((coord)1 << type_bits) - 1,
                                .quanta_per_charge = ldexp(SITE_FULL_CHARGE, -type_bits) / def->charge_unit};
}

carom_status carom_fill_pairs(carom_force_setting *s, carom_pair_set set, carom_pairs *pairs, carom_error *err) {
    /* Contacts and callbacks exclude nothing. */
    const bool lists_all = carom_forces_have_grain_contacts(s->set) || s->set->callbacks.cutoff > 0;
    tabulation t = {.set = set, .setting = s, .pairs = pairs, .excluded_by_all = lists_all ? 0 : ~0};
    size_t knots = 0;
    for (int k = 0; k < set.count; k++) knots += set.entries[k].tabulated ? (size_t)set.entries[k].tabulated->count : 0;
    TRY_TAKE(&s->scratch, t.knots, knots, err);
    TRY_TAKE(&s->scratch, t.energies, knots, err);
    TRY_TAKE(&s->scratch, t.of_entry, set.count, err);
    TRY_TAKE(&s->scratch, t.terms, CAROM_POTENTIALS * set.types * set.types, err);
    TRY_TAKE(&s->scratch, t.scales_14, CAROM_POTENTIALS * set.types * set.types, err);
    for (int k = 0; k < set.count; k++)
        if (!set.entries[k].form) t.of_entry[k] = term_of(&t, &set.entries[k]);
    *pairs = (carom_pairs){.lj = {.types = set.types}, .seed = s->seed};
    for (int potential = 0; potential < CAROM_POTENTIALS; potential++)
        for (int k = 0; k < set.types * set.types; k++) {
            const carom_pair_def *pair = carom_pair_acting(set, potential, k / set.types, k % set.types);
            if (pair) place_term(&t, pair, k / set.types, k % set.types);
        }
    if (set.coulomb.cutoff > 0) t.excluded_by_all &= set.coulomb.excluded;
    t.excluded_by_some |= set.coulomb.excluded;
    TRY(choose_marks(&t, err));
    if (coulomb_acts(&set.coulomb)) pairs->coulomb = coulomb_term_of(s, &set.coulomb);
    classify(&t);
    return upload(&t, err);
}
