/* core/hash.h: the terms of a state's hash. They are added up with wrapping, so any order gives the same sum. */
#pragma once

#include "core/portable.h"

/* The finaliser of SplitMix64. */
CAROM_INLINE uint64_t hash_mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

CAROM_INLINE uint64_t hash_entry(uint64_t array, uint64_t index, uint64_t bits) {
    return hash_mix(hash_mix(array << 56 | index) ^ bits);
}
