/* analysis/local/order_passes.h: one particle's bond order. The harmonics are those of Racah, sqrt(4 pi / (2 l + 1))
 * Y_lm, so q_l is the length of their mean. Those of negative m follow from the others. In two dimensions the only one
 * is (x + i y)^l. */
#pragma once

#include "analysis/local/job.h"

#include <assert.h>

/* A row has these sums, in counts of 2^-ORDER_BITS. The harmonics are by m, with the real part first. */
enum { ORDER_PARTICLES, ORDER_MAGNITUDE, ORDER_W, ORDER_HARMONICS, ORDER_BITS = 30 };

typedef struct {
    double re[MAX_ORDER_L + 1], im[MAX_ORDER_L + 1];
    int bonds;
} carom_harmonics;

CAROM_INLINE double harmonic_polynomial(const carom_order_table *table, int l, int m, double z) {
    double sum = 0;
    for (int k = 0; 2 * k <= l - m; k++) sum = sum * (z * z) + table->terms[m][k];
    return (l - m) % 2 ? sum * z : sum;
}

/* Two particles in one place have no direction. */
CAROM_INLINE void harmonics_add(const carom_local_job *job, dvec bond, carom_harmonics *h) {
    const double length2 = dvec_dot(bond, bond);
    if (!(length2 > 0)) return;
    const dvec n = dvec_scale(bond, 1 / sqrt(length2));
    const int l = job->order.l;
    double re = 1, im = 0;
    for (int m = 0; m <= l; m++) {
        const double factor =
            job->view.pbc.dimensions == 2 ? (double)(m == l) : harmonic_polynomial(job->table, l, m, n.z);
        h->re[m] += factor * re;
        h->im[m] += factor * im;
        const double next_re = re * n.x - im * n.y;
        im = re * n.y + im * n.x;
        re = next_re;
    }
    h->bonds++;
}

CAROM_INLINE double harmonics_length(const carom_harmonics *h, int l, int dimensions) {
    double sum = 0;
    for (int m = 0; m <= l; m++)
        sum += (m > 0 && dimensions == 3 ? 2 : 1) * (h->re[m] * h->re[m] + h->im[m] * h->im[m]);
    return sqrt(sum);
}

/* As x + i y, for any m. */
CAROM_INLINE dvec harmonic_at(const carom_harmonics *h, int m) {
    const double sign = m % 2 ? -1 : 1;
    return m >= 0 ? dvec_of(h->re[m], h->im[m], 0) : dvec_of(sign * h->re[-m], -sign * h->im[-m], 0);
}

CAROM_INLINE double harmonics_third_invariant(const carom_order_table *table, const carom_harmonics *h, int l) {
    double sum = 0;
    for (int m1 = -l; m1 <= l; m1++)
        for (int m2 = m1 < 0 ? -l - m1 : -l; m2 <= (m1 > 0 ? l - m1 : l); m2++) {
            const dvec a = harmonic_at(h, m1), b = harmonic_at(h, m2), c = harmonic_at(h, -m1 - m2);
            sum += table->wigner[m1 + l][m2 + l] * ((a.x * b.x - a.y * b.y) * c.x - (a.x * b.y + a.y * b.x) * c.y);
        }
    return sum;
}

/* Lists the nearest sites, and returns their number. The search widens until it has enough, or has seen all. */
CAROM_INLINE int find_nearest(const carom_local_job *job, int site, int *nearest) {
    const int wanted = job->order.nearest;
    double distances2[MAX_NEAREST], reach = 1;
    for (;;) {
        int found = 0;
        carom_site_walk walk;
        site_walk_begin(job, site, reach, &walk);
        while (site_walk_next(job, &walk)) {
            int place = found < wanted ? found++ : wanted - 1;
            for (; place > 0 && distances2[place - 1] > walk.distance2; place--) {
                distances2[place] = distances2[place - 1];
                nearest[place] = nearest[place - 1];
            }
            distances2[place] = walk.distance2;
            nearest[place] = walk.other;
            if (found == wanted) walk.reach2 = distances2[wanted - 1];
        }
        if (found == wanted || reach > (double)job->farthest) return found;
        reach *= 1.5;
    }
}

CAROM_INLINE void harmonics_around(const carom_local_job *job, int site, carom_harmonics *h) {
    h->bonds = 0;
    for (int m = 0; m <= MAX_ORDER_L; m++) h->re[m] = h->im[m] = 0;
    if (job->order.nearest > 0) {
        int nearest[MAX_NEAREST];
        const int found = find_nearest(job, site, nearest);
        for (int k = 0; k < found; k++)
            harmonics_add(job, local_separation(job, job->sites[site], job->sites[nearest[k]]), h);
    } else {
        carom_site_walk walk;
        site_walk_begin(job, site, 1, &walk);
        while (site_walk_next(job, &walk)) harmonics_add(job, walk.separation, h);
    }
    const double share = h->bonds > 0 ? 1.0 / h->bonds : 0;
    for (int m = 0; m <= job->order.l; m++) {
        h->re[m] *= share;
        h->im[m] *= share;
    }
}

CAROM_INLINE void order_measure(const carom_local_job *job, int site) {
    /* Below this, w and the angle would be those of the rounding of the positions. */
    const double least_order = 1e-6, per_one = 1 << ORDER_BITS;
    if (site >= local_site_count(job)) return;
    const int l = job->order.l, dimensions = job->view.pbc.dimensions;
    assert(l > 0 && l <= MAX_ORDER_L);
    carom_harmonics h;
    harmonics_around(job, site, &h);
    const double q = harmonics_length(&h, l, dimensions);
    const double second = q < least_order   ? 0
                          : dimensions == 2 ? atan2(h.im[l], h.re[l])
                                            : harmonics_third_invariant(job->table, &h, l) / (q * q * q);
    job->orders[2 * (size_t)job->ids[site]] = q;
    job->orders[2 * (size_t)job->ids[site] + 1] = second;
    int64_t *sums = tally_own_row(&job->rows);
    tally_count(sums + ORDER_PARTICLES, 1);
    tally_amount(sums + ORDER_MAGNITUDE, q * per_one);
    if (dimensions == 3) tally_amount(sums + ORDER_W, second * per_one);
    for (int m = 0; m <= l; m++) {
        tally_amount(sums + ORDER_HARMONICS + 2 * (size_t)m, h.re[m] * per_one);
        tally_amount(sums + ORDER_HARMONICS + 2 * (size_t)m + 1, h.im[m] * per_one);
    }
}
