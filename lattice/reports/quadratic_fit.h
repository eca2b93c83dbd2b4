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
    double solution[FIT_TERMS];
} carom_quadratic_fit;

void carom_fit_add(carom_quadratic_fit *fit, carom_fit_point point);
/* Once, after all points: for `value` times the quadratic, plus its derivative along `direction`. Terms that the points
 * leave open are held to 0, the higher ones first; so a plane of points will do, or a single one. */
void carom_fit_solve(carom_quadratic_fit *fit, double value, dvec direction);
/* After that, for one of those points. */
double carom_fit_factor(const carom_quadratic_fit *fit, carom_fit_point point);
