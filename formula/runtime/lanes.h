/* formula/runtime/lanes.h: the numbers that a compiled kernel computes with. On the CPU a `number` is a vector with one
 * item in each lane, and on a GPU it is the thread's one item, so the same code serves both. Vectors are always whole,
 * and no lane's result depends on another's: an item gets the same bits wherever it lies.
 *
 * Define LANES_OF_DOUBLE for double precision, and ONE_LANE for code that indexes by what it computes. Comparisons give
 * a `truth`, which takes & and |. */
#pragma once

#include "core/portable.h"

#include <string.h>

#ifdef LANES_OF_DOUBLE
typedef double scalar;
typedef uint64_t scalar_bits;
typedef int64_t scalar_whole;
#define SCALAR_EPSILON DBL_EPSILON
#define SCALAR_TINY DBL_MIN
#define SCALAR_MAX DBL_MAX
#define SCALAR_FUNCTION(name) name
#else
typedef float scalar;
typedef uint32_t scalar_bits;
typedef int32_t scalar_whole;
#define SCALAR_EPSILON FLT_EPSILON
#define SCALAR_TINY FLT_MIN
#define SCALAR_MAX FLT_MAX
#define SCALAR_FUNCTION(name) name##f
#endif

/* KERNEL(type, job, thread) begins the one function of a kernel. A group is the lanes or threads that go in step. */
#ifdef __CUDACC__
#define ONE_LANE
#ifndef LAUNCH_BOUNDS
#define LAUNCH_BOUNDS
#endif
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define KERNEL(type, job, thread)                                                                    \
    CAROM_INLINE void run_thread(const type *job, int thread);                                       \
    extern "C" __global__ void LAUNCH_BOUNDS carom_kernel_main(const __grid_constant__ type given) { \
        run_thread(&given, (int)(blockIdx.x * blockDim.x + threadIdx.x));                            \
    }                                                                                                \
    CAROM_INLINE void run_thread(const type *job, MAY_BE_UNUSED int thread)
/* NOLINTEND(bugprone-macro-parentheses) */
#define WHOLE_WARP 0xffffffffU
#define CONSTANT_TABLE static constexpr __device__
#define FULLY_UNROLLED UNROLLED
#else
#define CONSTANT_TABLE static const
#define FULLY_UNROLLED _Pragma("GCC unroll 256")
#define KERNEL(type, job, thread)                                                      \
    void carom_kernel_main(const type *job, int thread) /* NOLINT(*-macro-parentheses) \
                                                         */
#endif

/* SSE2 cannot compare integers of 64 bits, and gcc 12 can crash as it works around that. */
#if defined(__x86_64__) && !defined(__SSE4_2__) && defined(LANES_OF_DOUBLE)
#define ONE_LANE
#endif

#ifdef ONE_LANE

enum { LANES = 1 };
typedef scalar number;
typedef scalar_bits number_bits;
typedef int32_t whole, truth, lane_whole;
#define LANE(vector, lane) (vector)
#define CONVERT(value, type) ((type)(value))

CAROM_INLINE number spread(scalar value) { return value; }
CAROM_INLINE whole spread_whole(int32_t value) { return value; }
CAROM_INLINE number pick(truth holds, number a, number b) { return holds ? a : b; }
CAROM_INLINE bool any_lane(truth holds) { return holds; }

#else

#if defined(__AVX512DQ__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

enum { LANES = VECTOR_BYTES / sizeof(scalar) };
typedef scalar number __attribute__((vector_size(VECTOR_BYTES)));
typedef scalar_bits number_bits __attribute__((vector_size(VECTOR_BYTES)));
typedef scalar_whole whole __attribute__((vector_size(VECTOR_BYTES)));
typedef whole truth;
typedef scalar_whole lane_whole;
#define LANE(vector, lane) (vector)[lane]
#define CONVERT(value, type) __builtin_convertvector(value, type)

CAROM_INLINE number spread(scalar value) { return value - (number){0}; }
CAROM_INLINE whole spread_whole(int32_t value) { return value + (whole){0}; }
CAROM_INLINE number pick(truth holds, number a, number b) { return (number)(((whole)a & holds) | ((whole)b & ~holds)); }

/* A bit for each 32 bits that are true. Reading immintrin.h would double the time that a kernel takes to compile. */
CAROM_INLINE unsigned true_words(truth holds) {
#if VECTOR_BYTES == 64
    uint16_t words;
    __asm__("vpmovd2m %1, %0" : "=k"(words) : "v"(holds));
    return words;
#elif VECTOR_BYTES == 32
    unsigned words;
    __asm__("vmovmskps %1, %0" : "=r"(words) : "x"(holds));
    return words;
#else
    unsigned words = 0;
    for (int lane = 0; lane < LANES; lane++) words |= (unsigned)holds[lane] & 1U << lane;
    return words;
#endif
}

CAROM_INLINE bool any_lane(truth holds) { return true_words(holds) != 0; }

#endif

#define EACH_LANE(lane) for (int lane = 0; (lane) < LANES; (lane)++) /* NOLINT(bugprone-macro-parentheses) */
/* In a long function, it keeps the compiler from comparing every store with every other. */
#define COMPILER_BARRIER asm volatile("" ::: "memory")
#define MAY_BE_UNUSED __attribute__((unused))
#define N(value) spread((scalar)(value))

#ifdef __CUDACC__
enum { GROUP = 32 };
#else
enum { GROUP = LANES };
#endif

/* On a GPU, all threads of a warp must call it together. */
CAROM_INLINE int count_in_group(truth holds) {
#if defined(__CUDACC__)
    return __popc(__ballot_sync(WHOLE_WARP, holds));
#elif !defined(ONE_LANE) && defined(__AVX2__)
    return __builtin_popcount(true_words(holds)) / (int)(sizeof(scalar) / 4);
#else
    int count = 0;
    EACH_LANE (lane) count += LANE(holds, lane) != 0;
    return count;
#endif
}

CAROM_INLINE truth is_not(truth holds) { return holds == 0; }
CAROM_INLINE truth spread_truth(bool holds) { return spread_whole(holds) != 0; }
CAROM_INLINE number least(number a, number b) { return pick(b < a, b, a); }
CAROM_INLINE number greatest(number a, number b) { return pick(a < b, b, a); }

CAROM_INLINE number_bits bits_of_number(number value) {
    number_bits bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

CAROM_INLINE number number_of_bits(number_bits bits) {
    number value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

CAROM_INLINE number magnitude(number value) {
#ifdef ONE_LANE
    return SCALAR_FUNCTION(fabs)(value);
#else
    return number_of_bits(bits_of_number(value) & ~(scalar_bits)0 >> 1);
#endif
}

CAROM_INLINE truth is_finite(number value) { return magnitude(value) <= SCALAR_MAX; }
