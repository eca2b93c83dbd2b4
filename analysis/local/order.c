#include "analysis/local/order.h"

#include "analysis/local/order_passes.h"

#include <stdlib.h>

_Static_assert(ORDER_HARMONICS + 2 * (MAX_ORDER_L + 1) <= LOCAL_SUMS, "a row holds every harmonic");

static double factorial(int n) {
    double product = 1;
    for (int k = 2; k <= n; k++) product *= k;
    return product;
}

static double sign_of_power(int power) { return power % 2 ? -1 : 1; }

/* Of z^(l - m - 2 k) in the m-th derivative of Legendre's polynomial, with the harmonic's norm and sign. */
static double harmonic_term(int l, int m, int k) {
    const double term = factorial(2 * l - 2 * k) / (factorial(k) * factorial(l - k) * factorial(l - m - 2 * k));
    return sign_of_power(k + m) * ldexp(term, -l) * sqrt(factorial(l - m) / factorial(l + m));
}

/* Racah's formula, for three equal l. */
static double wigner_3j(int l, int m1, int m2) {
    const int m3 = -m1 - m2;
    double sum = 0;
    for (int k = 0; k <= l; k++)
        if (k + m1 >= 0 && k - m2 >= 0 && l - k - m1 >= 0 && l - k + m2 >= 0)
            sum += sign_of_power(k) / (factorial(k) * factorial(k + m1) * factorial(k - m2) * factorial(l - k) *
                                       factorial(l - k - m1) * factorial(l - k + m2));
    const double weight = pow(factorial(l), 3) / factorial(3 * l + 1) * factorial(l + m1) * factorial(l - m1) *
                          factorial(l + m2) * factorial(l - m2) * factorial(l + m3) * factorial(l - m3);
    return sign_of_power(m3) * sqrt(weight) * sum;
}

/* For an odd l the symbols change sign when two m are swapped, so w is 0. */
static carom_status provide_table(carom_workspace *w, int l, carom_error *err) {
    if (w->table_l == l) return CAROM_OK;
    carom_order_table table = {0};
    for (int m = 0; m <= l; m++)
        for (int k = 0; 2 * k <= l - m; k++) table.terms[m][k] = harmonic_term(l, m, k);
    for (int m1 = -l; m1 <= l && l % 2 == 0; m1++)
        for (int m2 = -l; m2 <= l; m2++)
            if (abs(m1 + m2) <= l) table.wigner[m1 + l][m2 + l] = wigner_3j(l, m1, m2);
    TRY(carom_array_upload(w->device, &w->order_table, &table, sizeof table, err));
    w->table_l = l;
    return CAROM_OK;
}

/* At the mean density it holds more than are wanted, so that few searches must widen. */
static double reach_for_nearest(const carom_workspace *w, int nearest) {
    const int dimensions = w->box.dimensions;
    const double volume = (1.5 * nearest + 3) * carom_box_volume(&w->box) / fmax(1, w->job.count);
    return pow(volume / carom_ball_volume(dimensions, 2), 1.0 / dimensions);
}

static carom_order_means means_of(const int64_t *sums, int l, int dimensions) {
    const double share = ldexp(1 / fmax(1, (double)sums[ORDER_PARTICLES]), -ORDER_BITS);
    carom_harmonics mean = {0};
    for (int m = 0; m <= l; m++) {
        mean.re[m] = share * (double)sums[ORDER_HARMONICS + 2 * m];
        mean.im[m] = share * (double)sums[ORDER_HARMONICS + 2 * m + 1];
    }
    return (carom_order_means){.magnitude = share * (double)sums[ORDER_MAGNITUDE],
                               .w = share * (double)sums[ORDER_W],
                               .global = harmonics_length(&mean, l, dimensions)};
}

carom_status carom_order_measure(carom_workspace *w, const carom_order_def *def, carom_order_means *means,
                                 carom_error *err) {
    carom_local_job *job = &w->job;
    const size_t bytes = ((size_t)job->count + 1) * sizeof(double[2]);
    TRY(carom_workspace_check_cutoff(w, def->cutoff, err));
    TRY(provide_table(w, def->l, err));
    TRY(carom_array_fit(w->device, CAROM_DEVICE, bytes, &w->orders, err));
    TRY(carom_workspace_sort(w, def->type, def->nearest > 0 ? reach_for_nearest(w, def->nearest) : def->cutoff, err));
    TRY(carom_workspace_clear_sums(w, err));
    const dmatrix e = job->view.pbc.from_edges;
    const double depth = w->box.dimensions == 3 ? e.zz : 0;
    job->farthest = (float)(dvec_length(dvec_of(e.xx + fabs(e.xy) + fabs(e.xz), e.yy + fabs(e.yz), depth)) / job->unit);
    job->order = *def;
    job->table = w->order_table.data;
    job->orders = w->orders.data;
    carom_clear(w->device, job->orders, bytes);
    carom_local_run(w->device, job, PASS_order_measure, job->count);
    int64_t sums[LOCAL_SUMS];
    TRY(carom_workspace_fetch_sums(w, sums, &(int){0}, err));
    *means = means_of(sums, def->l, w->box.dimensions);
    return CAROM_OK;
}
