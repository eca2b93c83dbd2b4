#include "lattice/reports/quadratic_fit.h"

enum { FIRST_QUADRATIC = 4 };

typedef struct {
    double each[FIT_TERMS];
} monomials;

static monomials monomials_at(carom_fit_point point) {
    const dvec p = point.place, b = point.bent;
    return (monomials){{1, p.x, p.y, p.z, b.x * b.x, b.y * b.y, b.z * b.z, b.x * b.y, b.y * b.z, b.z * b.x}};
}

void carom_fit_add(carom_quadratic_fit *fit, carom_fit_point point) {
    const monomials m = monomials_at(point);
    for (int row = 0; row < FIT_TERMS; row++)
        for (int k = 0; k <= row; k++) fit->matrix[row][k] += point.weight * m.each[row] * m.each[k];
}

/* Cholesky's method, in place. */
static void factorise(double a[FIT_TERMS][FIT_TERMS]) {
    for (int row = 0; row < FIT_TERMS; row++)
        for (int column = 0; column <= row; column++) {
            double rest = a[row][column];
            for (int k = 0; k < column; k++) rest -= a[row][k] * a[column][k];
            a[row][column] = column == row ? sqrt(rest) : rest / a[column][column];
        }
}

/* Ridge regression, in place. `ridge` is a share of the whole weight, and the linear terms have a hundredth of it. */
static void solve(carom_quadratic_fit fit, double ridge, double x[FIT_TERMS]) {
    for (int k = 1; k < FIT_TERMS; k++)
        fit.matrix[k][k] += (k < FIRST_QUADRATIC ? ridge / 100 : ridge) * fit.matrix[0][0];
    factorise(fit.matrix);
    for (int row = 0; row < FIT_TERMS; row++) {
        for (int k = 0; k < row; k++) x[row] -= fit.matrix[row][k] * x[k];
        x[row] /= fit.matrix[row][row];
    }
    for (int row = FIT_TERMS - 1; row >= 0; row--) {
        for (int k = row + 1; k < FIT_TERMS; k++) x[row] -= fit.matrix[k][row] * x[k];
        x[row] /= fit.matrix[row][row];
    }
}

/* The gain is the most by which the factors magnify an error in the data. Extrapolating from three layers of points to
 * the place of a fourth has 7, or 8 for the slope. Far more means that the points lie in a crevice. */
void carom_fit_factors(const carom_quadratic_fit *fit, double value, dvec direction, const carom_fit_point *points,
                       int count, double *factors) {
    static const double FIRST_RIDGE = 1e-5, MAX_GAIN = 10;
    for (double ridge = FIRST_RIDGE, gain = HUGE_VAL; gain > MAX_GAIN; ridge *= 10) {
        double x[FIT_TERMS] = {value, direction.x, direction.y, direction.z};
        solve(*fit, ridge, x);
        gain = 0;
        for (int point = 0; point < count; point++) {
            const monomials m = monomials_at(points[point]);
            factors[point] = 0;
            for (int k = 0; k < FIT_TERMS; k++) factors[point] += points[point].weight * x[k] * m.each[k];
            gain += fabs(factors[point]);
        }
    }
}
