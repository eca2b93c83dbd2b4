/* core/portable.h: what lets one header serve both the C compiler and nvcc. */
#pragma once

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define CAROM_INLINE static __device__ __forceinline__
#define CAROM_SHARED CAROM_INLINE
#define CAROM_SELDOM static __device__ __noinline__ __attribute__((unused))
#define CAROM_BEGIN_C extern "C" {
#define CAROM_END_C }
#define UNROLLED _Pragma("unroll")
#else
#define CAROM_SHARED static inline /* for what is large, and gains nothing from being inlined */
#define CAROM_SELDOM static __attribute__((noinline, unused)) /* for what would slow its callers by being there */
#define CAROM_BEGIN_C
#define CAROM_END_C
#ifdef __SANITIZE_ADDRESS__
#define CAROM_INLINE static inline /* forced inlining of checked code takes gcc minutes a file */
#define UNROLLED                   /* gcc cannot unroll a loop whose condition the sanitizers check */
#else
#define CAROM_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 32")
#endif
#endif

#define CAROM_ALIGNED __attribute__((aligned(16)))
#define CAROM_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CAROM_PI 3.14159265358979323846

#ifdef CAROM_DOUBLE
typedef double real;
#define REAL_EPSILON DBL_EPSILON
#define REAL_TINY DBL_MIN
#define REAL_FUNCTION(name) name
#else
typedef float real;
#define REAL_EPSILON FLT_EPSILON
#define REAL_TINY FLT_MIN
#define REAL_FUNCTION(name) name##f
#endif

CAROM_INLINE real real_sqrt(real x) { return REAL_FUNCTION(sqrt)(x); }
CAROM_INLINE real real_abs(real x) { return REAL_FUNCTION(fabs)(x); }
CAROM_INLINE real real_max(real a, real b) { return a > b ? a : b; }
CAROM_INLINE real real_min(real a, real b) { return a < b ? a : b; }
CAROM_INLINE int64_t real_round(real x) { return REAL_FUNCTION(llrint)(x); }

/* In single precision the GPU's one-instruction forms are good to two units in the last place. */
#if defined(__CUDACC__) && !defined(CAROM_DOUBLE)
CAROM_INLINE real real_inverse(real x) { return __fdividef(1, x); }
CAROM_INLINE real real_inverse_sqrt(real x) { return rsqrtf(x); }
CAROM_INLINE real real_rough_sqrt(real x) { return x * rsqrtf(x + FLT_MIN); }
#else
CAROM_INLINE real real_inverse(real x) { return 1 / x; }
CAROM_INLINE real real_inverse_sqrt(real x) { return 1 / real_sqrt(x); }
CAROM_INLINE real real_rough_sqrt(real x) { return real_sqrt(x); }
#endif

typedef struct {
    real x, y, z;
} vec3;

CAROM_INLINE vec3 vec3_of(real x, real y, real z) {
    vec3 v = {x, y, z};
    return v;
}
CAROM_INLINE vec3 vec3_from(const double v[3], double scale) {
    return vec3_of((real)(v[0] * scale), (real)(v[1] * scale), (real)(v[2] * scale));
}
CAROM_INLINE vec3 vec3_scale(vec3 a, real s) { return vec3_of(a.x * s, a.y * s, a.z * s); }
CAROM_INLINE vec3 vec3_add_scaled(vec3 a, vec3 b, real s) {
    return vec3_of(a.x + b.x * s, a.y + b.y * s, a.z + b.z * s);
}
CAROM_INLINE real vec3_along(vec3 a, int axis) { return axis == 0 ? a.x : axis == 1 ? a.y : a.z; }
CAROM_INLINE vec3 vec3_times(vec3 a, vec3 b) { return vec3_of(a.x * b.x, a.y * b.y, a.z * b.z); }
CAROM_INLINE real vec3_dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
CAROM_INLINE vec3 vec3_cross(vec3 a, vec3 b) {
    return vec3_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

/* Its place, from 0. There must be one. */
CAROM_INLINE int lowest_bit(uint32_t bits) {
#ifdef __CUDACC__
    return __ffs((int)bits) - 1;
#else
    return __builtin_ctz(bits);
#endif
}

CAROM_INLINE int count_bits(uint32_t bits) {
#ifdef __CUDACC__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

/* For a number that no other thread touches. A GPU leaves the sum to its cache, and does not wait for the old value. */
CAROM_INLINE void add_in_memory(real *at, real amount) {
#ifdef __CUDACC__
    atomicAdd(at, amount);
#else
    *at += amount;
#endif
}

/* Integer atomics only: their result does not depend on the order of arrival. */
#ifdef __CUDACC__
CAROM_INLINE int atomic_increment(int *at) { return atomicAdd(at, 1); }
CAROM_INLINE int atomic_decrement(int *at) { return atomicSub(at, 1); }
CAROM_INLINE int atomic_swap(int *at, int value) { return atomicExch(at, value); }
CAROM_INLINE uint32_t atomic_read(const uint32_t *at) { return *(const volatile uint32_t *)at; }
CAROM_INLINE void atomic_toggle(uint32_t *at, uint32_t bits) { atomicXor(at, bits); }
CAROM_INLINE void atomic_raise(int *at, int value) {
    if (value > *at) atomicMax(at, value);
}
CAROM_INLINE void atomic_lower(uint64_t *at, uint64_t value) {
    if (value < *at) atomicMin((unsigned long long *)at, (unsigned long long)value);
}
CAROM_INLINE void atomic_add(uint64_t *at, uint64_t amount) {
    if (amount != 0) atomicAdd((unsigned long long *)at, (unsigned long long)amount);
}
#else
CAROM_INLINE int atomic_increment(int *at) { return __atomic_fetch_add(at, 1, __ATOMIC_RELAXED); }
CAROM_INLINE int atomic_decrement(int *at) { return __atomic_fetch_sub(at, 1, __ATOMIC_RELAXED); }
CAROM_INLINE int atomic_swap(int *at, int value) { return __atomic_exchange_n(at, value, __ATOMIC_RELAXED); }
CAROM_INLINE uint32_t atomic_read(const uint32_t *at) { return __atomic_load_n(at, __ATOMIC_RELAXED); }
CAROM_INLINE void atomic_toggle(uint32_t *at, uint32_t bits) { __atomic_fetch_xor(at, bits, __ATOMIC_RELAXED); }
CAROM_INLINE void atomic_raise(int *at, int value) {
    int seen = __atomic_load_n(at, __ATOMIC_RELAXED);
    while (value > seen && !__atomic_compare_exchange_n(at, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}
CAROM_INLINE void atomic_lower(uint64_t *at, uint64_t value) {
    uint64_t seen = __atomic_load_n(at, __ATOMIC_RELAXED);
    while (value < seen && !__atomic_compare_exchange_n(at, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}
CAROM_INLINE void atomic_add(uint64_t *at, uint64_t amount) {
    if (amount != 0) __atomic_fetch_add(at, amount, __ATOMIC_RELAXED);
}
#endif
