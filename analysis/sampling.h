/* analysis/sampling.h: the passes that take one sample for a curve, each for one particle or one bin.
 * Threads add integers to many rows, so that they seldom meet; a last pass scales the rows' sums into the totals. What
 * is not a count is first surveyed for its largest exponent, which sets its resolution. */
#pragma once

#include "core/device/sort.h"
#include "core/device/tally.h"
#include "core/particles/types.h"
#include "engine/particle_view.h"
#include "neighbour/cell_list.h"

typedef enum { ANALYSIS_RDF, ANALYSIS_MSD, ANALYSIS_HISTOGRAM, ANALYSIS_PROFILE } carom_analysis_kind;

#define CAROM_QUANTITIES(X) \
    X(x) X(y) X(z) X(velocity_x) X(velocity_y) X(velocity_z) X(speed) X(kinetic_energy) X(diameter)
#define ENUMERATE(name) OF_##name,
typedef enum { CAROM_QUANTITIES(ENUMERATE) } carom_quantity;
#undef ENUMERATE

typedef struct {
    carom_analysis_kind kind;
    int bins, between[2]; /* but for an rdf, the first is the type */
    int of, axis;
    double low, high;
    double period;     /* of an msd's samples; 0 if they are uneven, and have only the first for an origin */
    double wavenumber; /* if above 0, an msd gives the self scattering function in place of the square */
    double first_lean; /* how far along x the second edge of the scene's box reaches, in first edges */
    bool removes_drift;
    bool counts_steps; /* of quasistatic shear, in which no time passes */
    bool may_shorten;  /* an rdf gives up the bins that a shrinking box no longer has room for */
} carom_analysis_def;

/* What a profile sums in each bin. */
enum { IN_BIN, BIN_MASS, BIN_MOMENTUM, BIN_ENERGY = BIN_MOMENTUM + 3, BIN_DENSITY, BIN_SUMS };
/* After the bins, a row counts the particles of the first type, of the second, and of both. */
enum { OF_FIRST, OF_SECOND, OF_BOTH, ROW_COUNTS };
enum { MSD_LAGS = 66, EXPONENT_BIAS = 2048 };

#define CAROM_SAMPLING_PASSES(X) \
    X(PASS_CLEAR) X(PASS_PLACE) X(PASS_COUNT) X(PASS_SCATTER) X(PASS_SURVEY) X(PASS_BIN) X(PASS_FOLD)
#define ENUMERATE(name) name,
typedef enum { CAROM_SAMPLING_PASSES(ENUMERATE) } carom_sampling_pass;
#undef ENUMERATE

typedef struct {
    carom_analysis_def def;
    carom_particle_view particles;
    double volume;
    carom_tally rows; /* only its rows are used */
    int sums;         /* in a row, before its counts */
    int *exponents;   /* MSD_LAGS of them */
    int spare_bits;   /* of an integer sum, beyond what the number of particles takes */
    double *totals;
    /* Of an rdf, whose unit of length is its range. Sites are first by particle, and then sorted by cell. */
    carom_cell_list grid;
    carom_sort sort;
    dmatrix to_length;
    carom_pos_type *sites;
    int *roles;
    /* Of an msd, by id; among ranks, for a slice of the ids, once PASS_PLACE has left them by particle. */
    dvec *present;
    const dvec *origin[MSD_LAGS]; /* NULL where a lag has none */
    int lags, ids, stride;
    /* The present box over the one to which those positions are scaled, and its inverse. */
    dvec stretch, shrink;
    double strain; /* the shear since the start of the run, which is taken out of them too */
} carom_sampling;

CAROM_BEGIN_C
void carom_sampling_run(carom_device *dev, const carom_sampling *s, carom_sampling_pass pass, int count);
void carom_sampling_run_gpu(carom_device *dev, const carom_sampling *s, carom_sampling_pass pass, int count);
CAROM_END_C

CAROM_INLINE int sampling_role(const carom_sampling *s, const carom_particle_sample *seen) {
    if (seen->is_absorbed) return 0;
    return type_is_among(s->def.between[0], seen->type) | type_is_among(s->def.between[1], seen->type) << 1;
}

CAROM_INLINE void count_role(const carom_sampling *s, int role) {
    int64_t *counts = tally_own_row(&s->rows) + s->sums;
    tally_count(counts + OF_FIRST, role & 1);
    if (s->def.kind == ANALYSIS_RDF) {
        tally_count(counts + OF_SECOND, role >> 1);
        tally_count(counts + OF_BOTH, role == 3);
    }
}

CAROM_INLINE void survey_size(const carom_sampling *s, int k, double size) {
    if (size > 0) atomic_raise(&s->exponents[k], ilogb(size) + 1 + EXPONENT_BIAS);
}

/* The counts that 1 makes. */
CAROM_INLINE double resolution_of(const carom_sampling *s, int k) {
    return s->exponents[k] ? ldexp(1.0, s->spare_bits + EXPONENT_BIAS - s->exponents[k]) : 1;
}

CAROM_INLINE dvec sample_fractions(const carom_particle_view *c, const carom_particle_sample *seen) {
    return dmatrix_apply(c->pbc.to_edges, dvec_sub(seen->position, c->origin));
}

CAROM_INLINE void rdf_place(const carom_sampling *s, int i, const carom_particle_sample *seen, int role) {
    const dvec f = sample_fractions(&s->particles, seen), wraps = s->particles.pbc.wraps;
    const carom_pos_type pos = {coord_of_fraction(f.x, wraps.x), coord_of_fraction(f.y, wraps.y),
                                coord_of_fraction(f.z, wraps.z), 0};
    s->sites[i] = pos;
    s->roles[i] = role;
}

CAROM_INLINE void rdf_count(const carom_sampling *s, int i) {
    const cell_list_place place = cell_list_locate(&s->grid, s->sites[i]);
    const uint32_t row = cell_list_row(&s->grid, place, 0, 0);
    s->sites[i].tag = row;
    if (s->roles[i])
        sort_count(s->sort, i, cell_list_row_start(&s->grid, row) + cell_list_cell_along(&s->grid, place.key_x, 0));
}

/* A count does not depend on the order within a cell. */
CAROM_INLINE void rdf_scatter(const carom_sampling *s, int i) {
    if (!s->roles[i]) return;
    const int bucket = s->sort.bucket[i], to = s->particles.count + s->sort.starts[bucket] + s->sort.arrival[i];
    s->sites[to] = s->sites[i];
    s->roles[to] = s->roles[i];
    if (s->sort.arrival[i] == 0) s->sort.counts[bucket] = 0;
}

/* Each pair is met once, by its earlier particle, and counts once for each order in which it has the two types. */
CAROM_INLINE void rdf_bin(const carom_sampling *s, int i) {
    if (i >= s->sort.starts[s->grid.table_size]) return;
    const carom_pos_type *sites = s->sites + s->particles.count, me = sites[i];
    const int *roles = s->roles + s->particles.count, role = roles[i];
    int64_t *bins = tally_own_row(&s->rows);
    const cell_list_window window = cell_list_window_around(&s->grid, me, 1);
    for (int row = 0; row < window.rows_y * window.rows_z; row++) {
        const cell_list_run run = cell_list_window_run(&s->grid, s->sort.starts, &window, row);
        for (int k = 0; k < run.count && run.begin + run.count > i; k++) {
            const int j = cell_list_run_at(run, k);
            const carom_pos_type other = pos_load(sites + j);
            const dvec d = dmatrix_apply(s->to_length, dvec_of((double)(coord_delta)(me.x - other.x),
                                                               (double)(coord_delta)(me.y - other.y),
                                                               (double)(coord_delta)(me.z - other.z)));
            if (j <= i || other.tag != run.row || !(dvec_dot(d, d) < 1)) continue;
            const int bin = (int)(dvec_length(d) * s->def.bins);
            if (bin < s->def.bins) tally_count(bins + bin, (role & roles[j] >> 1) + (roles[j] & role >> 1));
        }
    }
}

CAROM_INLINE double quantity_of(int of, const carom_particle_sample *seen) {
    switch ((carom_quantity)of) {
    case OF_x: return seen->position.x;
    case OF_y: return seen->position.y;
    case OF_z: return seen->position.z;
    case OF_velocity_x: return seen->velocity.x;
    case OF_velocity_y: return seen->velocity.y;
    case OF_velocity_z: return seen->velocity.z;
    case OF_speed: return dvec_length(seen->velocity);
    case OF_kinetic_energy: return seen->mass * dvec_dot(seen->velocity, seen->velocity) / 2;
    case OF_diameter: break;
    }
    return seen->diameter;
}

/* The last bin takes in its upper end. */
CAROM_INLINE int bin_of(double fraction, int bins) {
    return fraction >= 0 && fraction <= 1 ? (int)smaller(fraction * bins, bins - 1) : -1;
}

CAROM_INLINE void profile_bin(const carom_sampling *s, const carom_particle_sample *seen) {
    const dvec from_low_faces = dvec_sub(sample_fractions(&s->particles, seen), s->particles.low_insets);
    const double between_faces = 1 - dvec_along(s->particles.insets, s->def.axis);
    const int bin = bin_of(dvec_along(from_low_faces, s->def.axis) / between_faces, s->def.bins);
    if (bin < 0) return;
    int64_t *sums = tally_own_row(&s->rows) + (size_t)bin * BIN_SUMS;
    const dvec momentum = dvec_scale(seen->velocity, seen->mass);
    tally_count(sums + IN_BIN, 1);
    tally_amount(sums + BIN_MASS, seen->mass * resolution_of(s, BIN_MASS));
    for (int k = 0; k < 3; k++)
        tally_amount(sums + BIN_MOMENTUM + k, dvec_along(momentum, k) * resolution_of(s, BIN_MOMENTUM));
    tally_amount(sums + BIN_ENERGY, dvec_dot(momentum, seen->velocity) * resolution_of(s, BIN_ENERGY));
}

/* The same for a displacement, whose square was surveyed. */
CAROM_INLINE double drift_resolution(const carom_sampling *s, int lag) {
    return sqrt(ldexp(resolution_of(s, lag), s->spare_bits));
}

/* In a row, the sums of displacements follow those of their squares. */
CAROM_INLINE int drift_sum(int lag, int axis) { return MSD_LAGS + 3 * lag + axis; }

/* The mean of cos(q . d) over all directions of q. */
CAROM_INLINE double self_scattering(const carom_sampling *s, double square) {
    const float x = (float)smaller(s->def.wavenumber * sqrt(square), 1e30);
    return (double)(s->particles.pbc.dimensions == 2 ? (float)j0((double)x) : x > 1e-4F ? sinf(x) / x : 1);
}

CAROM_INLINE dvec sheared(dvec v, double strain) { return dvec_of(v.x + strain * v.y, v.y, v.z); }

/* It takes every so-manyth particle, and adds them up before it meets other threads. */
CAROM_INLINE void msd_visit(const carom_sampling *s, int first, bool surveys) {
    for (int lag = 0; lag < s->lags; lag++) {
        if (!s->origin[lag]) continue;
        const double per_square = surveys ? 0 : resolution_of(s, lag),
                     per_move = surveys ? 0 : drift_resolution(s, lag);
        double largest = 0;
        uint64_t counts[4] = {0, 0, 0, 0};
        for (int64_t id = first; id < s->ids; id += s->stride) {
            const dvec d = sheared(dvec_times(dvec_sub(s->present[id], s->origin[lag][id]), s->stretch), s->strain);
            if (s->def.wavenumber > 0) {
                /* What is summed is the decay from 1, as particles of other types stay at 0. It is under 2. */
                largest = 1;
                if (!surveys) counts[3] += (uint64_t)llrint((1 - self_scattering(s, dvec_dot(d, d))) * per_square);
                continue;
            }
            largest = larger(dvec_dot(d, d), largest);
            for (int k = 0; k < 3; k++) counts[k] += (uint64_t)llrint(dvec_along(d, k) * per_move);
            counts[3] += (uint64_t)llrint(dvec_dot(d, d) * per_square);
        }
        if (surveys) {
            survey_size(s, lag, largest);
            continue;
        }
        int64_t *sums = tally_own_row(&s->rows);
        tally_count(sums + lag, (int64_t)counts[3]);
        for (int k = 0; k < 3 && s->def.removes_drift; k++) tally_count(sums + drift_sum(lag, k), (int64_t)counts[k]);
    }
}

CAROM_INLINE double rows_total(const carom_sampling *s, int k) {
    int64_t total = 0;
#ifdef __CUDACC__
#pragma unroll 16
#endif
    for (int row = 0; row <= s->rows.row_mask; row++)
        total += s->rows.rows[(size_t)row * (size_t)s->rows.row_length + (size_t)k];
    return (double)total;
}

CAROM_INLINE double msd_folded(const carom_sampling *s, int lag, double particles) {
    double msd = rows_total(s, lag) / resolution_of(s, lag) / particles;
    for (int k = 0; k < 3 && s->def.removes_drift; k++) {
        const double drift = rows_total(s, drift_sum(lag, k)) / drift_resolution(s, lag) / particles;
        msd = larger(0, msd - drift * drift);
    }
    return s->def.wavenumber > 0 ? 1 - msd : msd;
}

CAROM_INLINE double folded(const carom_sampling *s, int k) {
    const double sum = rows_total(s, k), first = rows_total(s, s->sums + OF_FIRST);
    if (s->def.kind == ANALYSIS_HISTOGRAM) return sum;
    /* This marks the bin for good, in a checkpoint too. */
    if (s->def.kind == ANALYSIS_RDF && k >= s->def.bins && k < s->sums) return HUGE_VAL;
    if (k == s->sums || first == 0) return first > 0;
    if (s->def.kind == ANALYSIS_MSD) return s->origin[k] ? msd_folded(s, k, first) : 0;
    if (s->def.kind == ANALYSIS_RDF)
        return sum > 0
                   ? sum * s->volume / (first * rows_total(s, s->sums + OF_SECOND) - rows_total(s, s->sums + OF_BOTH))
                   : 0;
    const int what = k % BIN_SUMS;
    if (what == BIN_DENSITY) return rows_total(s, k - BIN_DENSITY + IN_BIN) * s->def.bins / s->volume;
    return what == IN_BIN ? sum : sum / resolution_of(s, what > BIN_MASS && what < BIN_ENERGY ? BIN_MOMENTUM : what);
}

CAROM_INLINE void sample_particle(const carom_sampling *s, carom_sampling_pass pass, int i) {
    const carom_particle_sample seen = particle_view_sample_with_flow(&s->particles, (size_t)i);
    const int role = sampling_role(s, &seen);
    if (pass != PASS_SURVEY) count_role(s, role);
    if (s->def.kind == ANALYSIS_RDF) rdf_place(s, i, &seen, role);
    if (s->def.kind == ANALYSIS_MSD)
        s->present[s->particles.cuts ? (uint32_t)i : seen.id] =
            role & 1 ? dvec_times(sheared(particle_view_unwrapped(&s->particles, (size_t)i), -s->strain), s->shrink)
                     : dvec_of(0, 0, 0);
    if (!(role & 1) || pass == PASS_PLACE) return;
    if (pass == PASS_SURVEY) {
        const double speed2 = dvec_dot(seen.velocity, seen.velocity);
        survey_size(s, BIN_MASS, seen.mass);
        survey_size(s, BIN_MOMENTUM, seen.mass * sqrt(speed2));
        survey_size(s, BIN_ENERGY, seen.mass * speed2);
    } else if (s->def.kind == ANALYSIS_PROFILE) {
        profile_bin(s, &seen);
    } else {
        const int bin = bin_of((quantity_of(s->def.of, &seen) - s->def.low) / (s->def.high - s->def.low), s->def.bins);
        if (bin >= 0) tally_count(tally_own_row(&s->rows) + bin, 1);
    }
}

/* Pass the pass as a constant. */
CAROM_INLINE void sampling_item(const carom_sampling *s, carom_sampling_pass pass, int k) {
    if (pass == PASS_CLEAR) {
        s->rows.rows[k] = 0;
        if (k < MSD_LAGS) s->exponents[k] = 0;
    } else if (pass == PASS_FOLD) {
        s->totals[k] += folded(s, k);
    } else if (pass == PASS_COUNT) {
        rdf_count(s, k);
    } else if (pass == PASS_SCATTER) {
        rdf_scatter(s, k);
    } else if (pass == PASS_PLACE || s->def.kind == ANALYSIS_HISTOGRAM || s->def.kind == ANALYSIS_PROFILE) {
        sample_particle(s, pass, k);
    } else if (s->def.kind == ANALYSIS_MSD) {
        msd_visit(s, k, pass == PASS_SURVEY);
    } else {
        rdf_bin(s, k);
    }
}
