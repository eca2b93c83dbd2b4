#include "bench/plain_loops.h"

#include "core/grid/denormals.h"
#include "core/hash.h"

#include <math.h>
#include <stdlib.h>

CAROM_INLINE void lorenz_rates(double rho, const double y[3], double rates[3]) {
    rates[0] = 10 * (y[1] - y[0]);
    rates[1] = y[0] * (rho - y[2]) - y[1];
    rates[2] = y[0] * y[1] - 8.0 / 3 * y[2];
}

/* One step of Dormand and Prince's 5(4) pair, from the rates in k[0]. Returns the square of its scaled error. */
CAROM_INLINE double try_step(double rho, double h, const double y[3], double k[7][3], double next[3]) {
    static const double A[7][7] = {
        {1.0 / 5},
        {3.0 / 40, 9.0 / 40},
        {44.0 / 45, -56.0 / 15, 32.0 / 9},
        {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
        {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
        {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
        {71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40}};
    double square = 0;
    UNROLLED
    for (int stage = 0; stage < 7; stage++) {
        for (int i = 0; i < 3; i++) {
            double sum = A[stage][0] * k[0][i];
            for (int j = 1; j <= stage; j++) sum += A[stage][j] * k[j][i];
            if (stage < 6)
                next[i] = y[i] + h * sum;
            else
                square += pow(h * sum / (1e-8 + 1e-8 * fabs(next[i])), 2) / 3;
        }
        if (stage < 6) lorenz_rates(rho, next, k[stage + 1]);
    }
    return square;
}

plain_result plain_lorenz(int members) {
    plain_result result = {0};
    for (int member = 0; member < members; member++) {
        const double rho = 21 * (member + 0.5) / members;
        double y[3] = {1, 0, 0}, k[7][3], next[3], t = 0, h = 1e-3;
        lorenz_rates(rho, y, k[0]);
        while (t < 10) {
            h = h < 10 - t ? h : 10 - t;
            const double square = try_step(rho, h, y, k, next), factor = 0.9 * (double)powf((float)square, -0.1F);
            for (int i = 0; i < 3 && square <= 1; i++) {
                y[i] = next[i];
                k[0][i] = k[6][i];
            }
            t += square <= 1 ? h : 0;
            h *= factor < 0.2 ? 0.2 : factor > 10 ? 10 : factor;
            result.steps++;
        }
        result.mean += y[2] / members;
    }
    return result;
}

plain_result plain_gene(int members) {
    plain_result result = {0};
    uint64_t draws = 0;
    for (int member = 0; member < members; member++) {
        int m = 0, p = 0;
        for (double t = 0;; result.steps++) {
            const uint64_t bits = hash_mix(++draws);
            const double made = 10 + 5 * m, lost = made + m, total = lost + 0.1 * p;
            const double level = total * (uint32_t)bits * 0x1p-32;
            t -= log(((double)(bits >> 32) + 0.5) * 0x1p-32) / total;
            if (t > 100) break;
            m += (level < 10) - ((level >= made) & (level < lost));
            p += ((level >= 10) & (level < made)) - (level >= lost);
        }
        result.mean += (double)p / members;
    }
    return result;
}

/* The arrays have a rim of copies, so that the inner loop is in vectors. */
static void gray_scott_step(size_t side, float *restrict u, float *restrict v, float *restrict next_u,
                            float *restrict next_v) {
    const size_t row = side + 2;
    for (size_t k = 1; k <= side; k++)
        for (int field = 0; field < 2; field++) {
            float *f = field ? v : u;
            f[k] = f[side * row + k];
            f[(side + 1) * row + k] = f[row + k];
            f[k * row] = f[k * row + side];
            f[k * row + side + 1] = f[k * row + 1];
        }
    for (size_t y = 1; y <= side; y++)
        for (size_t k = y * row + 1; k <= y * row + side; k++) {
            const float turnover = u[k] * v[k] * v[k];
            next_u[k] = u[k] + 0.16F * (u[k - 1] + u[k + 1] + u[k - row] + u[k + row] - 4 * u[k]) - turnover +
                        0.026F * (1 - u[k]);
            next_v[k] =
                v[k] + 0.08F * (v[k - 1] + v[k + 1] + v[k - row] + v[k + row] - 4 * v[k]) + turnover - 0.079F * v[k];
        }
}

plain_result plain_gray_scott(int size) {
    const size_t side = (size_t)size, row = side + 2, cells = row * row;
    plain_result result = {.steps = (double)PLAIN_GRID_STEPS * size * size};
    float *u = calloc(4 * cells, sizeof *u);
    if (!u) return result;
    for (size_t k = 0; k < side * side; k++) {
        const size_t x = k % side % 64, y = k / side % 64, at = (k / side + 1) * row + k % side + 1;
        const bool is_seed = (x < 9 && y < 14) || (x < 20 && y < 5);
        u[at] = is_seed ? 0.5F : 1;
        u[cells + at] = is_seed ? 0.25F : 0;
    }
    const unsigned mode = denormals_flush();
    for (size_t step = 0; step < PLAIN_GRID_STEPS; step++) {
        float *from = u + step % 2 * 2 * cells, *to = u + (step + 1) % 2 * 2 * cells;
        gray_scott_step(side, from, from + cells, to, to + cells);
    }
    denormals_restore(mode);
    for (size_t k = 0; k < side * side; k++)
        result.mean += (double)u[cells + (k / side + 1) * row + k % side + 1] / (double)(side * side);
    free(u);
    return result;
}

static float next_uniform(uint64_t *draws) { return ((float)(hash_mix(++*draws) >> 41) + 0.5F) * 0x1p-23F; }

static void deflect(float d[3], uint64_t *draws) {
    const float g = 0.01F, s = (1 - g * g) / (1 - g + 2 * g * next_uniform(draws)),
                cosine = (1 + g * g - s * s) / (2 * g);
    const float sine = sqrtf(fmaxf(0, 1 - cosine * cosine)), angle = 2 * (float)CAROM_PI * next_uniform(draws);
    const float a = sine * cosf(angle), b = sine * sinf(angle), x = d[0], y = d[1], z = d[2],
                across = sqrtf(x * x + y * y);
    d[0] = across < 1e-4F ? a : (x * z * a - y * b) / across + x * cosine;
    d[1] = across < 1e-4F ? b : (y * z * a + x * b) / across + y * cosine;
    d[2] = across < 1e-4F ? z * cosine : z * cosine - a * across;
}

/* Hop, drop and spin, with the fluence from where the weight is dropped. */
plain_result plain_cube(int size) {
    enum { SIDE = 60 };
    plain_result result = {.steps = size};
    double *dropped = calloc((size_t)SIDE * SIDE * SIDE, sizeof *dropped);
    uint64_t draws = 0;
    for (int photon = 0; photon < size && dropped; photon++) {
        float p[3] = {29, 29, 0}, d[3] = {0, 0, 1};
        for (float weight = 1, path = 0; path < 5 * 299.8F / 1.37F; weight /= 1.005F) {
            const float hop = -logf(next_uniform(&draws)) / 1.005F;
            for (int k = 0; k < 3; k++) p[k] += hop * d[k];
            if (p[0] < 0 || p[1] < 0 || p[2] < 0 || p[0] >= SIDE || p[1] >= SIDE || p[2] >= SIDE) break;
            dropped[((int)p[2] * SIDE + (int)p[1]) * SIDE + (int)p[0]] += (double)(weight * (0.005F / 1.005F));
            path += hop;
            deflect(d, &draws);
        }
    }
    for (int k = 0; k < SIDE * SIDE * SIDE && dropped; k++) result.mean += dropped[k] / size;
    free(dropped);
    return result;
}
