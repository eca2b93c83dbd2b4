/* lattice/reports/quadratic_fit.h: weighted least squares for a quadratic about the origin. Its value or slope there is
 * linear in the data, and this finds the factor on each datum. */
#pragma once

#include "core/periodic.h"

enum { FIT_TERMS = 10 };

/* Where there is a datum, within a few units of the origin. */
typedef struct {
    dvec place;
    dvec bent; /* the place for the quadratic terms, which may differ from the other at second order */
    double weight;
} carom_fit_point;

/* A zeroed one has no point. */
typedef struct {
    double matrix[FIT_TERMS][FIT_TERMS]; /* of the normal equations: the lower half */
} carom_quadratic_fit;

void carom_fit_add(carom_quadratic_fit *fit, carom_fit_point point);
/* For `value` times the quadratic, plus its derivative along `direction`: the factors of some of its points. Terms that
 * the points settle poorly are held back, the higher ones first; so a plane of points will do, or a single one. */
void carom_fit_factors(const carom_quadratic_fit *fit, double value, dvec direction, const carom_fit_point *points,
                       int count, double *factors);
