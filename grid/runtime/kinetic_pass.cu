/* The kinetic energy along one axis, in one pass over the memory: a block transforms some lines, multiplies them, and
 * transforms them back. Through cuFFT that takes three passes. The lines' length is a power of two.
 *
 * A thread holds 16 points of a line, and takes four stages of the transform by itself. Decimation in frequency leaves
 * the wavenumbers in the order of their reversed bits, and the inverse undoes each stage in turn, so nothing is ever
 * sorted. */
#include "grid/runtime/wave_function.h"

enum {
    BITS = 4,
    POINTS = 1 << BITS,
    LENGTH = 1 << LOG_LENGTH,
    ALONG = LENGTH / POINTS,
    ROUNDS = (LOG_LENGTH + BITS - 1) / BITS
};

CAROM_INLINE complex_cell turned(complex_cell a, complex_cell by, bool is_inverse) {
    const scalar sine = is_inverse ? -by.imaginary : by.imaginary;
    return {number_fma(a.real, by.real, -a.imaginary * sine), number_fma(a.real, sine, a.imaginary * by.real)};
}

/* By so many sixteenths of a turn, up to seven. */
CAROM_INLINE complex_cell turned_by(complex_cell a, int sixteenths, bool is_inverse) {
    constexpr scalar NEAR = 0.92387953251128674, MIDDLE = 0.70710678118654752, FAR = 0.38268343236508977;
    constexpr scalar COSINES[] = {1, NEAR, MIDDLE, FAR, 0, -FAR, -MIDDLE, -NEAR};
    if (sixteenths == 0) return a;
    if (sixteenths == 4) return is_inverse ? complex_cell{-a.imaginary, a.real} : complex_cell{a.imaginary, -a.real};
    return turned(a, {COSINES[sixteenths], -COSINES[sixteenths < 4 ? 4 - sixteenths : sixteenths - 4]}, is_inverse);
}

/* The lowest bit of the place in the line by which a thread's points differ in a round. */
CAROM_INLINE int low_bit(int round) { return LOG_LENGTH > BITS * (round + 1) ? LOG_LENGTH - BITS * (round + 1) : 0; }

CAROM_INLINE int place_of(int round, int along, int point) {
    const int low = low_bit(round);
    return (along >> low << (low + BITS)) + (along & ((1 << low) - 1)) + (point << low);
}

CAROM_INLINE void take_stages(complex_cell (&v)[POINTS], int round, bool is_inverse) {
    const int stages = LOG_LENGTH - BITS * round < BITS ? LOG_LENGTH - BITS * round : BITS;
    UNROLLED
    for (int stage = 0; stage < BITS; stage++) {
        const int half = is_inverse ? 1 << stage : POINTS / 2 >> stage;
        UNROLLED
        for (int k = 0; k < POINTS; k++) {
            if (k & half || half >= 1 << stages) continue;
            const int sixteenths = k % half * (POINTS / 2 / half);
            const complex_cell a = v[k], b = is_inverse ? turned_by(v[k + half], sixteenths, true) : v[k + half];
            const complex_cell difference = {a.real - b.real, a.imaginary - b.imaginary};
            v[k] = {a.real + b.real, a.imaginary + b.imaginary};
            v[k + half] = is_inverse ? difference : turned_by(difference, sixteenths, false);
        }
    }
}

CAROM_INLINE void apply_twiddles(complex_cell (&v)[POINTS], const complex_cell *roots, int round, int along,
                                 bool is_inverse) {
    const int step = (along & ((1 << low_bit(round)) - 1)) << BITS * round;
    UNROLLED
    for (int k = 1; k < POINTS; k++)
        v[k] = turned(v[k], roots[(size_t)(step * (__brev(k) >> (32 - BITS)))], is_inverse);
}

/* A gap after every 16 points keeps the threads to different banks. */
CAROM_INLINE int shared_index(int line, int place) {
    const int padded = place + place / POINTS;
    return AXIS == 0 ? line * (LENGTH + ALONG) + padded : padded * LINES + line;
}

/* A thread writes the places that it last read, so one barrier does. */
CAROM_INLINE void exchange(complex_cell (&v)[POINTS], complex_cell *lines, int line, int along, int from, int to) {
    UNROLLED
    for (int k = 0; k < POINTS; k++) lines[shared_index(line, place_of(from, along, k))] = v[k];
    __syncthreads();
    UNROLLED
    for (int k = 0; k < POINTS; k++) v[k] = lines[shared_index(line, place_of(to, along, k))];
}

CAROM_INLINE void take_kinetic_step(const carom_split_job *job, int function, piece p, int along,
                                    complex_cell (&v)[POINTS]) {
    UNROLLED
    for (int k = 0; k < POINTS; k++) {
        p.at[AXIS] = (int)(__brev(place_of(ROUNDS - 1, along, k)) >> (32 - LOG_LENGTH));
        const number wavenumber = wavenumber_of(job, p, AXIS);
        const number turning = (scalar)job->rotations[function] * turning_of(&job->grid, p, AXIS, wavenumber);
        evolve(number_fma((scalar)job->dispersions[function] * wavenumber, wavenumber, -turning), job->grid.h,
               1.0 / LENGTH, &v[k].real, &v[k].imaginary);
    }
}

KERNEL(carom_split_job, job, thread) {
    extern __shared__ complex_cell roots[];
    const carom_grid_job *grid = &job->grid;
    complex_cell *lines = roots + LENGTH;
    const int line = AXIS == 0 ? threadIdx.x / ALONG : threadIdx.x % LINES,
              along = AXIS == 0 ? threadIdx.x % ALONG : threadIdx.x / LINES;
    const uint32_t block = job->runs_backward ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    const uint32_t index = block % job->spans * LINES + line, function = FUNCTIONS > 1 ? block / job->spans : 0;
    const uint32_t across = grid->size[AXIS == 0],
                   stride = AXIS == 0 ? 1 : grid->size[0] * (AXIS == 1 ? 1 : grid->size[1]);
    const size_t first = function * grid->cells + (size_t)(index / stride * stride * LENGTH) + index % stride;
    piece p = {};
    p.at[AXIS == 0] = (int)(index % across);
    p.at[AXIS == 2 ? 1 : 2] = (int)(index / across);
    complex_cell v[POINTS];
    UNROLLED
    for (int k = 0; k < POINTS; k++)
        v[k] = ((const complex_cell *)grid->from)[first + (size_t)(place_of(0, along, k) * stride)];
    for (int k = (int)threadIdx.x; k < LENGTH; k += LINES * ALONG)
        SCALAR_FUNCTION(sincospi)((scalar)k * (scalar)(-2.0 / LENGTH), &roots[k].imaginary, &roots[k].real);
    UNROLLED
    for (int k = 0; k < POINTS; k++) {
        if (!TAKES_POTENTIAL || job->potential_time == 0) continue;
        const number y[SLOTS] = {v[k].real, v[k].imaginary};
        number frequencies[FUNCTIONS];
        p.at[AXIS] = place_of(0, along, k);
        find_potentials(job, p, y, frequencies);
        evolve(*frequencies, job->potential_time, 1, &v[k].real, &v[k].imaginary);
    }
    __syncthreads();
    UNROLLED
    for (int round = 0; round < ROUNDS; round++) {
        take_stages(v, round, false);
        if (round + 1 == ROUNDS) break;
        apply_twiddles(v, roots, round, along, false);
        exchange(v, lines, line, along, round, round + 1);
    }
    take_kinetic_step(job, function, p, along, v);
    UNROLLED
    for (int round = ROUNDS - 1; round >= 0; round--) {
        take_stages(v, round, true);
        if (round == 0) break;
        exchange(v, lines, line, along, round, round - 1);
        apply_twiddles(v, roots, round - 1, along, true);
    }
    /* What is no number in one point is none in its whole line. */
    if (!(magnitude(v[0].real) <= SCALAR_MAX)) atomic_raise(&grid->verdict->has_blown_up, 1);
    UNROLLED
    for (int k = 0; k < POINTS; k++)
        ((complex_cell *)grid->to)[first + (size_t)(place_of(0, along, k) * stride)] = v[k];
}
