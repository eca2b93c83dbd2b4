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

void carom_fit_solve(carom_quadratic_fit *fit, double value, dvec direction) {
    /* Ridge regression, with these shares of the whole weight. */
    static const double LINEAR_RIDGE = 1e-7, QUADRATIC_RIDGE = 1e-5;
    for (int k = 1; k < FIT_TERMS; k++)
        fit->matrix[k][k] += (k < FIRST_QUADRATIC ? LINEAR_RIDGE : QUADRATIC_RIDGE) * fit->matrix[0][0];
    factorise(fit->matrix);
    const double wanted[FIT_TERMS] = {value, direction.x, direction.y, direction.z};
    double *x = fit->solution;
    for (int row = 0; row < FIT_TERMS; row++) {
        x[row] = wanted[row];
        for (int k = 0; k < row; k++) x[row] -= fit->matrix[row][k] * x[k];
        x[row] /= fit->matrix[row][row];
    }
    for (int row = FIT_TERMS - 1; row >= 0; row--) {
        for (int k = row + 1; k < FIT_TERMS; k++) x[row] -= fit->matrix[k][row] * x[k];
        x[row] /= fit->matrix[row][row];
    }
}

double carom_fit_factor(const carom_quadratic_fit *fit, carom_fit_point point) {
    const monomials m = monomials_at(point);
    double sum = 0;
    for (int k = 0; k < FIT_TERMS; k++) sum += fit->solution[k] * m.each[k];
    return point.weight * sum;
}
