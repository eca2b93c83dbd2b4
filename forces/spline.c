#include "forces/spline.h"

/* Lagrange's polynomial through `end` and its neighbours, which lie `toward` +1 or -1. */
static double slope_at_end(const carom_spline_point *end, ptrdiff_t toward, size_t count) {
    const ptrdiff_t used = count < 4 ? (ptrdiff_t)count : 4;
    double slope = 0;
    for (ptrdiff_t k = 1; k < used; k++) {
        const carom_spline_point *own = end + k * toward;
        double term = (own->y - end->y) / (own->x - end->x);
        for (ptrdiff_t m = 1; m < used; m++)
            if (m != k) term *= (end->x - end[m * toward].x) / (own->x - end[m * toward].x);
        slope += term;
    }
    return slope;
}

/* Thomas's algorithm. */
carom_status carom_spline_fit(carom_arena *arena, carom_spline spline, carom_error *err) {
    carom_spline_point *p = spline.points;
    const size_t last = spline.count - 1;
    double *upper;
    TRY_TAKE(arena, upper, spline.count, err);
    for (size_t k = 0; k <= last; k++) {
        const double before = k > 0 ? p[k].x - p[k - 1].x : 0, after = k < last ? p[k + 1].x - p[k].x : 0;
        const double arriving = k > 0 ? (p[k].y - p[k - 1].y) / before : slope_at_end(p, 1, spline.count);
        const double leaving = k < last ? (p[k + 1].y - p[k].y) / after : slope_at_end(p + last, -1, spline.count);
        const double pivot = 2 * (before + after) - (k > 0 ? before * upper[k - 1] : 0);
        upper[k] = after / pivot;
        p[k].curvature = (6 * (leaving - arriving) - (k > 0 ? before * p[k - 1].curvature : 0)) / pivot;
    }
    for (size_t k = last; k-- > 0;) p[k].curvature -= upper[k] * p[k + 1].curvature;
    return CAROM_OK;
}

double carom_spline_at(const void *spline, double x) {
    const carom_spline_point *p = ((const carom_spline *)spline)->points;
    for (size_t span = ((const carom_spline *)spline)->count - 1; span > 1; span -= span / 2)
        if (p[span / 2].x <= x) p += span / 2;
    const double step = p[1].x - p->x, b = (x - p->x) / step, a = 1 - b;
    return a * p->y + b * p[1].y - a * b * ((1 + a) * p->curvature + (1 + b) * p[1].curvature) * step * step / 6;
}
