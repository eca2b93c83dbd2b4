/* collisions/parallel/threads.h: the threads that relax a window: all of a GPU's, in teams that share a particle; or
 * one of the CPU's. */
#pragma once

#include "collisions/flight.h"

typedef struct {
    int member, size; /* the size is a power of two */
    unsigned lanes;
} team_place;

CAROM_INLINE team_place team_of_one(void) {
    const team_place alone = {.member = 0, .size = 1, .lanes = 1};
    return alone;
}

#ifdef __CUDACC__
#include "core/device/launch.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/scan.h>

CAROM_INLINE int threads_count(void) { return (int)(gridDim.x * blockDim.x); }
/* Neighbouring warps lie in different blocks, so that a little work spreads over all the multiprocessors. */
CAROM_INLINE int threads_index(int work) {
    if (work >= threads_count()) return (int)(blockIdx.x * blockDim.x + threadIdx.x);
    return (int)((threadIdx.x / WARP * gridDim.x + blockIdx.x) * WARP + threadIdx.x % WARP);
}
CAROM_INLINE void threads_sync(void) { cooperative_groups::this_grid().sync(); }
CAROM_INLINE unsigned threads_take_ticket(unsigned *counter) { return atomicAdd(counter, 1); }
CAROM_INLINE unsigned threads_take_tickets(unsigned *counter, unsigned count) {
    const auto present = cooperative_groups::coalesced_threads();
    const unsigned through = cooperative_groups::inclusive_scan(present, count), last = present.size() - 1;
    const unsigned first = present.thread_rank() == last ? atomicAdd(counter, through) : 0;
    return present.shfl(first, (int)last) + through - count;
}
/* Returns what was there. */
CAROM_INLINE int threads_max(int *at, int value) { return atomicMax(at, value); }
CAROM_INLINE void threads_min(uint64_t *at, uint64_t value) {
    atomicMin((unsigned long long *)at, (unsigned long long)value);
}

/* Teams grow as the work shrinks, since the late sweeps are all latency, and teams in one warp wait for each other. */
CAROM_INLINE team_place team_for(int particles) {
    int size = 1;
    while (size < WARP && particles <= threads_count() / (2 * size)) size *= 2;
    const int member = (int)threadIdx.x & (size - 1);
    return {member, size, WHOLE_WARP >> (WARP - size) << (threadIdx.x % WARP - member)};
}

#define TEAM_SWAP(team, value, offset) __shfl_xor_sync((team).lanes, value, offset)
CAROM_INLINE void team_meet(team_place team) {
    if (team.size > 1) __syncwarp(team.lanes);
}

#else

CAROM_INLINE int threads_count(void) { return 1; }
CAROM_INLINE int threads_index(int work) { return 0 * work; }
CAROM_INLINE void threads_sync(void) {}
CAROM_INLINE unsigned threads_take_ticket(unsigned *counter) { return (*counter)++; }
CAROM_INLINE unsigned threads_take_tickets(unsigned *counter, unsigned count) { return (*counter += count) - count; }
CAROM_INLINE int threads_max(int *at, int value) {
    const int old = *at;
    *at = value > old ? value : old;
    return old;
}
CAROM_INLINE void threads_min(uint64_t *at, uint64_t value) { *at = value < *at ? value : *at; }
CAROM_INLINE void fetch_ahead(const void *at) { __builtin_prefetch(at); }
CAROM_INLINE team_place team_for(int particles) { return (team_place){.member = 0 * particles, .size = 1, .lanes = 1}; }
#define TEAM_SWAP(team, value, offset) (value)
CAROM_INLINE void team_meet(team_place team) { (void)team; }

#endif
