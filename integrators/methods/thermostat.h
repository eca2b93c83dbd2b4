/* integrators/methods/thermostat.h: the three thermostats. Each acts once a step, on the velocities between the closing
 * kick of one step and the opening kick of the next, which are the ones that thermo reports. */
#pragma once

#include "core/random.h"

typedef enum { CAROM_NO_THERMOSTAT, CAROM_LANGEVIN, CAROM_BUSSI, CAROM_NOSE_HOOVER } carom_thermostat_method;
enum { CHAIN_LENGTH = 3 };
/* What a thermostat that scales must know: the momentum, and twice the kinetic energy. */
enum { SCALING_SUMS = 4 };

/* What a type has of a bath that differs between them: factors on the step's noise and on its mobility, and its own
 * `friction`. */
typedef struct {
    real noise, mobility, friction;
} carom_type_bath;

typedef struct {
    carom_thermostat_method method;
    uint64_t seed;
    int dimensions;
    double degrees;      /* of freedom */
    double inverse_mass; /* of all particles together where momentum is conserved, else 0 */
    double dt_over_tau;
    double decay;                   /* exp(-dt / tau) */
    real friction;                  /* 1 - decay, which stays accurate in single precision where tau is long */
    bool is_heated;                 /* steadily, as by shear */
    const carom_type_bath *by_type; /* or NULL */
} carom_thermostat;

/* What the scene says for one step. */
typedef struct {
    double temperature, pressure;
    double volume_share;   /* of the box, that lies between its faces as they are displaced */
    double stretch[3];     /* of a box that follows the scene, after the step */
    real noise;            /* Langevin: sqrt(temperature (1 - decay^2)). Brownian: sqrt(temperature) */
    real max_force;        /* in the kernels' units */
    real closing, opening; /* the lengths of the last drift and of this one, in steps */
    /* Under shear, since the box that the lists were made for: before the step, and after it. */
    double strain, next_strain;
    real shear_rate;
    double growth; /* the step's factor on the diameters */
} carom_setpoint;

/* The state of the thermostats that scale all velocities by one factor. They scale about the centre of mass, or they
 * could blow rounding in the momentum up into a flow. */
typedef struct {
    double chain[CHAIN_LENGTH]; /* Nose-Hoover: the frictions, times tau */
    real stretch;               /* this step's factor, less 1 */
    vec3 flow;                  /* the velocity of the centre of mass */
} carom_scaling;

/* A macro, as both the host and kernels ask. */
#define THERMOSTAT_SCALES(method) ((method) == CAROM_BUSSI || (method) == CAROM_NOSE_HOOVER)

CAROM_SELDOM double any_expm1(double x) { return expm1(x); }
CAROM_SELDOM double any_exp(double x) { return exp(x); }

/* One thread works these out while all others wait, and a stiff chain needs a hundred in a step. Their arguments are
 * small, and a series by Estrin's scheme is then as exact as the library's function, and far sooner done. */
#define SERIES_RANGE 0.125

CAROM_INLINE double series_expm1(double x) {
    const double x2 = x * x, x4 = x2 * x2;
    const double low = (1.0 / 2 + x * (1.0 / 6)) + x2 * (1.0 / 24 + x * (1.0 / 120));
    const double middle = (1.0 / 720 + x * (1.0 / 5040)) + x2 * (1.0 / 40320 + x * (1.0 / 362880));
    return x + x2 * (low + x4 * (middle + x4 * (1.0 / 3628800)));
}

CAROM_INLINE double step_expm1(double x) { return fabs(x) < SERIES_RANGE ? series_expm1(x) : any_expm1(x); }

CAROM_INLINE double step_exp(double x) { return fabs(x) < SERIES_RANGE ? 1 + series_expm1(x) : any_exp(x); }

/* The exact Ornstein-Uhlenbeck step (Bussi and Parrinello, Phys. Rev. E 75, 056707). */
CAROM_INLINE vec3 langevin_velocity(const carom_thermostat *t, real noise, real friction, int64_t step, uint32_t id,
                                    vec3 v, real mass) {
    carom_random stream = random_stream(t->seed, RANDOM_LANGEVIN, step, id);
    vec3 kick = vec3_scale(random_normal_vector(&stream, t->dimensions), noise * real_inverse_sqrt(mass));
    return vec3_add_scaled(v, vec3_add_scaled(kick, v, -friction), 1);
}

/* Bussi, Donadio and Parrinello, J. Chem. Phys. 126, 014101, equation A7. `heat` is the kinetic energy over its mean.
 */
CAROM_INLINE double bussi_factor(const carom_thermostat *t, int64_t step, double heat) {
    carom_random stream = random_stream(t->seed, RANDOM_BUSSI, step, 0);
    const double share = (1 - t->decay) / (t->degrees * heat);
    const double along = sqrt(t->decay) + (double)random_normal_vector(&stream, 2).x * sqrt(share);
    return copysign(sqrt(along * along + share * random_chi_squared(&stream, t->degrees - 1)), along);
}

/* Moves one link of the chain through a time h, in units of tau. `damping` is the next one's friction over half that.
 */
CAROM_INLINE void chain_link(double *chain, int link, double degrees, double heat, double h, double damping) {
    const double drive = link == 0 ? heat - 1 : (link == 1 ? degrees : 1) * chain[link - 1] * chain[link - 1] - 1;
    chain[link] = (chain[link] * damping + drive * h) * damping;
}

/* Martyna, Tuckerman, Tobias and Klein, Mol. Phys. 87, 1117, with masses (degrees T tau^2, T tau^2, T tau^2). */
CAROM_INLINE double nose_hoover_factor(const carom_thermostat *t, double *chain, double heat) {
    /* Far from equilibrium the chain is stiff, and takes shorter steps. */
    const double rate2 = heat + t->degrees * chain[0] * chain[0] + chain[1] * chain[1] + chain[2] * chain[2];
    const bool is_gentle = 100 * rate2 * t->dt_over_tau * t->dt_over_tau < 1;
    const int pieces = is_gentle ? 1 : (int)fmin(1000.0, 1 + 10 * sqrt(rate2) * t->dt_over_tau);
    const double h = is_gentle ? t->dt_over_tau : t->dt_over_tau / pieces;
    double factor = 1;
    for (int piece = 0; piece < pieces; piece++) {
        double dampings[CHAIN_LENGTH];
        UNROLLED
        for (int link = CHAIN_LENGTH - 1; link >= 0; link--) {
            dampings[link] = link + 1 < CHAIN_LENGTH ? step_exp(-h / 4 * chain[link + 1]) : 1;
            chain_link(chain, link, t->degrees, heat * factor * factor, h / 2, dampings[link]);
        }
        factor *= step_exp(-h * chain[0]);
        UNROLLED
        for (int link = 0; link < CHAIN_LENGTH; link++)
            chain_link(chain, link, t->degrees, heat * factor * factor, h / 2, dampings[link]);
    }
    return factor;
}

/* Under steady heating a chain, or Bussi's method, settles above its temperature. Hoover's own friction, which is the
 * integral of the excess, does not. `inertia` is its mass over degrees T tau^2. */
CAROM_INLINE double hoover_factor(const carom_thermostat *t, double *friction, double heat, double inertia) {
    /* A great excess would wind the friction up, and then freeze the particles for long. */
    *friction += smaller(heat - 1, 2) * t->dt_over_tau / inertia;
    return step_exp(-t->dt_over_tau * *friction);
}

CAROM_INLINE void scaling_update(const carom_thermostat *t, carom_scaling *scaling, double temperature, int64_t step,
                                 const double *sums) {
    carom_scaling next = *scaling;
    const double twice_kinetic =
        sums[3] - (sums[0] * sums[0] + sums[1] * sums[1] + sums[2] * sums[2]) * t->inverse_mass;
    double factor = 1;
    /* Particles at rest, or flying as one, cannot be scaled. A sum that is not finite is left to the drift, which names
     * the particle. */
    if (t->degrees > 0 && twice_kinetic > (double)REAL_EPSILON * sums[3] && twice_kinetic <= DBL_MAX) {
        const double heat = twice_kinetic / (t->degrees * temperature);
        const bool is_bussi = t->method == CAROM_BUSSI;
        if (is_bussi) factor = bussi_factor(t, step, heat);
        if (t->is_heated)
            factor *= hoover_factor(t, next.chain, heat, is_bussi ? 8 : 1);
        else if (!is_bussi)
            factor = nose_hoover_factor(t, next.chain, heat);
    }
    next.stretch = (real)(factor - 1);
    *scaling = next;
}
