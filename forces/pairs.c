#include "forces/pairs.h"

#include <stdlib.h>

double carom_pair_cutoff(const carom_pair_def *pair) {
    return pair->potential == CAROM_WCA ? pow(2, 1.0 / 6) * pair->sigma : pair->cutoff;
}

const carom_pair_def *carom_pair_between(carom_pair_set set, int potential, int a, int b) {
    for (int k = set.count - 1; k >= 0; k--) {
        const carom_pair_def *pair = &set.entries[k];
        const int first = pair->between[0], second = pair->between[1];
        if (pair->potential != potential || (set.last_is_inert && (a == set.types - 1 || b == set.types - 1))) continue;
        if (first == CAROM_EVERY_TYPE || (first == a && second == b) || (first == b && second == a)) return pair;
    }
    return NULL;
}

/* Numbers the combinations of potential and two types, and gives the entry that acts there, or NULL. */
static int slots_of(carom_pair_set set) { return CAROM_POTENTIALS * set.types * set.types; }

static const carom_pair_def *acting_in(carom_pair_set set, int slot) {
    const carom_pair_def *pair =
        carom_pair_between(set, slot / set.types / set.types, slot / set.types % set.types, slot % set.types);
    return pair && pair->epsilon > 0 ? pair : NULL;
}

double carom_pair_longest_cutoff(carom_pair_set set) {
    double longest = 0;
    for (int slot = 0; slot < slots_of(set); slot++) {
        const carom_pair_def *pair = acting_in(set, slot);
        if (pair) longest = fmax(longest, carom_pair_cutoff(pair));
    }
    return longest;
}

static double power_of_two_near(double value) { return exp2(floor(log2(value))); }

void carom_pair_units(carom_pair_set set, const carom_box *box, double *length, double *energy) {
    double sigma = 0, epsilon = 0;
    for (int slot = 0; slot < slots_of(set); slot++) {
        const carom_pair_def *pair = acting_in(set, slot);
        if (pair) sigma = fmax(sigma, pair->sigma), epsilon = fmax(epsilon, pair->epsilon);
    }
    *length = power_of_two_near(sigma > 0 ? sigma : box->size[0]);
    *energy = epsilon > 0 ? power_of_two_near(epsilon) : *length;
}

static carom_lj term_of(const carom_pair_table *table, const carom_pair_def *pair) {
    const double sigma = pair->sigma / table->length_unit, epsilon = pair->epsilon / table->energy_unit;
    const double cutoff = carom_pair_cutoff(pair) / table->length_unit, s6 = pow(sigma / cutoff, 6);
    /* WCA is cut at the minimum, where the force vanishes, and is shifted by definition. */
    const bool is_wca = pair->potential == CAROM_WCA;
    double force_shift = pair->shift == CAROM_SHIFT_FORCE && !is_wca ? 24 * epsilon * s6 * (2 * s6 - 1) / cutoff : 0;
    double energy_shift =
        pair->shift != CAROM_SHIFT_NONE || is_wca ? 4 * epsilon * s6 * (s6 - 1) + force_shift * cutoff : 0;
    return (carom_lj){(real)(sigma * sigma), (real)(24 * epsilon), (real)(cutoff * cutoff), (real)force_shift,
                      (real)energy_shift};
}

/* Beyond the cutoff the fluid is taken to be uniform (Allen and Tildesley, section 2.8). */
static void add_tail(carom_pair_table *table, const carom_pair_def *pair, const carom_box *box, double ordered_pairs) {
    const int d = box->dimensions;
    const double volume = carom_box_volume(box), s6 = pow(pair->sigma / pair->cutoff, 6);
    const double surface_by_radius = d * carom_ball_volume(d, 2 * pair->cutoff);
    const double scale = 4 * pair->epsilon * surface_by_radius * ordered_pairs / (2 * volume);
    table->tail_energy += scale * (s6 * s6 / (12 - d) - s6 / (6 - d));
    table->tail_pressure += scale * (12 * s6 * s6 / (12 - d) - 6 * s6 / (6 - d)) / (d * volume);
}

static bool same_term(carom_lj a, carom_lj b) {
    return a.sigma2 == b.sigma2 && a.epsilon24 == b.epsilon24 && a.cutoff2 == b.cutoff2 &&
           a.force_shift == b.force_shift && a.energy_shift == b.energy_shift;
}

static carom_pair_kind kind_of(const carom_lj *terms, int layers, int type_pairs, const carom_box *box) {
    if (layers > 1) return PAIRS_TABLE;
    for (int k = 1; k < type_pairs; k++)
        if (!same_term(terms[k], terms[0])) return PAIRS_TABLE;
    return terms[0].force_shift != 0 || carom_box_is_tilted(box) ? PAIRS_UNIFORM : PAIRS_PLAIN;
}

carom_status carom_pair_table_fill(carom_pair_table *table, carom_device *dev, carom_pair_set set, const carom_box *box,
                                   const int64_t *population, carom_error *err) {
    const int type_pairs = set.types * set.types;
    const size_t bytes = (size_t)type_pairs * sizeof(carom_lj[CAROM_POTENTIALS]);
    carom_lj *terms = calloc((size_t)type_pairs, sizeof(carom_lj[CAROM_POTENTIALS]));
    if (!terms) return carom_out_of_memory(err);
    carom_pair_units(set, box, &table->length_unit, &table->energy_unit);
    table->tail_energy = table->tail_pressure = 0;
    int layers = 1;
    for (int slot = 0; slot < slots_of(set); slot++) {
        const carom_pair_def *pair = acting_in(set, slot);
        if (!pair) continue;
        /* A term takes the first free layer, so potentials that never meet in one pair need only one. */
        int at = slot % type_pairs;
        while (terms[at].cutoff2 > 0) at += type_pairs;
        terms[at] = term_of(table, pair);
        if (at / type_pairs >= layers) layers = at / type_pairs + 1;
        if (pair->tail)
            add_tail(table, pair, box,
                     (double)population[slot / set.types % set.types] * (double)population[slot % set.types]);
    }
    const carom_status status = carom_array_upload(dev, &table->storage, terms, bytes, err);
    table->pairs =
        (carom_pairs){kind_of(terms, layers, type_pairs, box), terms[0], table->storage.data, layers, set.types};
    free(terms);
    return status;
}
