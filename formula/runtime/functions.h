/* formula/runtime/functions.h: the operations that formula/source.c calls, on whole vectors where the C library can. */
#pragma once

#include "formula/runtime/lanes.h"

CAROM_INLINE number number_of_truth(truth holds) { return pick(holds, N(1), N(0)); }
CAROM_INLINE number number_less(number a, number b) { return number_of_truth(a < b); }
CAROM_INLINE number number_less_or_equal(number a, number b) { return number_of_truth(a <= b); }
CAROM_INLINE number number_equal(number a, number b) { return number_of_truth(a == b); }
CAROM_INLINE number number_unequal(number a, number b) { return number_of_truth(a != b); }
CAROM_INLINE number number_and(number a, number b) { return number_of_truth((a != 0) & (b != 0)); }
CAROM_INLINE number number_or(number a, number b) { return number_of_truth((a != 0) | (b != 0)); }
CAROM_INLINE number number_select(number condition, number a, number b) { return pick(condition != 0, a, b); }

/* With one rounding, wherever the processor can do that. */
CAROM_INLINE number number_fma(number a, number b, number c) {
#if !defined(ONE_LANE) && defined(__FMA__) && defined(LANES_OF_DOUBLE)
    __asm__("vfmadd231pd %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
#elif !defined(ONE_LANE) && defined(__FMA__)
    __asm__("vfmadd231ps %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
#elif defined(__CUDACC__)
    c = SCALAR_FUNCTION(fma)(a, b, c);
#else
    c += a * b;
#endif
    return c;
}

#define BY_LANE(name)                                                          \
    CAROM_INLINE number number_##name(number a) {                              \
        EACH_LANE (lane) LANE(a, lane) = SCALAR_FUNCTION(name)(LANE(a, lane)); \
        return a;                                                              \
    }
#define BY_LANE_OF_TWO(name)                                                                  \
    CAROM_INLINE number number_##name(number a, number b) {                                   \
        EACH_LANE (lane) LANE(a, lane) = SCALAR_FUNCTION(name)(LANE(a, lane), LANE(b, lane)); \
        return a;                                                                             \
    }

/* glibc's libmvec, by the names of the x86-64 vector ABI. Its functions are good to four units in the last place. */
#if !defined(ONE_LANE) && defined(__AVX2__) && defined(__GLIBC__)
#ifdef LANES_OF_DOUBLE
#define VECTOR_NAME(arguments, name) VECTOR_ABI("8", "4") arguments "_" #name
#else
#define VECTOR_NAME(arguments, name) VECTOR_ABI("16", "8") arguments "_" #name "f"
#endif
#if VECTOR_BYTES == 64
#define VECTOR_ABI(wide, narrow) "_ZGVeN" wide
#else
#define VECTOR_ABI(wide, narrow) "_ZGVdN" narrow
#endif
#define COMMON(name) number number_##name(number) __asm__(VECTOR_NAME("v", name)) __attribute__((const));
#define COMMON_OF_TWO(name) \
    number number_##name(number, number) __asm__(VECTOR_NAME("vv", name)) __attribute__((const));
#define HAS_ALL_VECTOR_FUNCTIONS (__GLIBC_MINOR__ >= 35)
#else
#define COMMON BY_LANE
#define COMMON_OF_TWO BY_LANE_OF_TWO
#define HAS_ALL_VECTOR_FUNCTIONS 0
#endif

#if HAS_ALL_VECTOR_FUNCTIONS
#define RARE COMMON
#define RARE_OF_TWO COMMON_OF_TWO
#else
#define RARE BY_LANE
#define RARE_OF_TWO BY_LANE_OF_TWO
#endif

/* clang-format off */
BY_LANE(sqrt) BY_LANE(floor) BY_LANE(ceil) BY_LANE(round)
COMMON(exp) COMMON(log) COMMON(sin) COMMON(cos) COMMON_OF_TWO(pow)
RARE(cbrt) RARE(log10) RARE(log2) RARE(erf) RARE(erfc) RARE(tan) RARE(asin) RARE(acos) RARE(atan) RARE(sinh)
RARE(cosh) RARE(tanh) RARE(asinh) RARE(acosh) RARE(atanh) RARE_OF_TWO(atan2)
    /* clang-format on */
