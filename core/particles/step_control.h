/* core/particles/step_control.h: the step counter of a time-stepped run, and the flags that halt it, kept on the
 * device. The host queues batches of launches without knowing which will be needed: a rebuild of the neighbour list,
 * then several steps. Each kernel reads the clock and does nothing unless it is due. So a list is rebuilt at exactly
 * the step at which it goes stale, however the launches were batched. No kernel changes what its own threads read: a
 * step reads one tick and writes the other, and flags hold the number of the step at which they take effect. */
#pragma once

#include "core/portable.h"

#define CAROM_NEVER INT64_MAX
#define NO_FAULT UINT64_MAX

/* In place of a turn, which counts the steps that were queued since a batch's rebuild. */
enum { OBSERVING = -1 };

/* What the scene says for each step is tabulated in rings of this many rows. */
enum { SETPOINT_STEPS = 1024 };

/* Of sizes of particle: see neighbour/size_classes.h. */
enum { MAX_LEVELS = 4 };

/* The failures that a kernel can name. */
typedef enum { FAULT_BOND, FAULT_WALL, FAULT_CROWDED, FAULT_ESCAPE } carom_fault;
enum { FAULT_ID_BITS = 31, BY_CHARGES = 0x7fffffff }; /* the second stands for a wall, in a fault of crowding */

typedef struct CAROM_ALIGNED {
    int64_t step;
    int64_t built_at; /* the step of the list in use; negative if there is none */
    int64_t rebuilds;
    int64_t overflowed; /* nonzero until the host has grown the list */
} carom_tick;

typedef struct {
    carom_tick tick[2];  /* tick[0] is the current one between batches */
    int64_t stale_at[2]; /* by the parity of the step */
    int64_t target;      /* no step goes beyond it */
    int64_t failed_at;
    int64_t paused_at;        /* the host has something to do there */
    int64_t history_saved_at; /* the rows are void there, and the saved contact history already holds their springs */
    uint64_t fault;         /* the least of: a carom_fault, above an id, above that of the other particle or the wall */
    int culprit;            /* the largest id among the particles that failed */
    int has_idled;          /* the last step that was queued beside a fluid was not due */
    int has_hasty_gyration; /* a step has turned some charge by more than LARGEST_GYRATION */
    int is_overfull;        /* a row had no room */
    int longest_row[MAX_LEVELS]; /* of the lists built since the host last cleared it */
    /* Under shear, since the box that the lists were made for: now, and as the list in use was built. */
    double strain, built_strain;
} carom_clock;

CAROM_INLINE bool clock_is_halted(const carom_clock *clock, carom_tick tick) {
    return (tick.overflowed != 0) | (clock->failed_at <= tick.step) | (clock->paused_at <= tick.step);
}

CAROM_INLINE bool clock_is_stale(const carom_clock *clock, carom_tick tick) {
    return ((clock->stale_at[0] == tick.step) | (clock->stale_at[1] == tick.step)) & (tick.built_at != tick.step);
}

CAROM_INLINE bool clock_wants_rebuild(const carom_clock *clock, carom_tick tick) {
    const bool stale = clock_is_stale(clock, tick), halted = clock_is_halted(clock, tick);
    return stale && !halted;
}

CAROM_INLINE bool clock_wants_history_saved(const carom_clock *clock) {
    return clock->history_saved_at != clock->tick[0].step;
}

CAROM_INLINE bool clock_wants_step(const carom_clock *clock, carom_tick tick) {
    const bool stale = clock_is_stale(clock, tick), halted = clock_is_halted(clock, tick);
    return tick.step < clock->target && !stale && !halted;
}

/* The tick that follows a batch's rebuild. */
CAROM_INLINE carom_tick clock_after_rebuild(const carom_clock *clock) {
    carom_tick tick = clock->tick[0];
    if (!clock_wants_rebuild(clock, tick)) return tick;
    if (clock->is_overfull)
        tick.overflowed = 1;
    else {
        tick.built_at = tick.step;
        tick.rebuilds++;
    }
    return tick;
}

/* Many threads may store to these flags at once, all the same value. */
CAROM_INLINE void clock_stamp(int64_t *flag, int64_t step) {
#ifdef __CUDACC__
    *flag = step;
#else
    __atomic_store_n(flag, step, __ATOMIC_RELAXED);
#endif
}

CAROM_INLINE void clock_mark_stale(carom_clock *clock, int64_t step) { clock_stamp(&clock->stale_at[step & 1], step); }

CAROM_INLINE void clock_mark_failed(carom_clock *clock, int64_t step, uint32_t id) {
    clock_stamp(&clock->failed_at, step);
    atomic_raise(&clock->culprit, (int)id);
}

/* For a fault that is found in the state at `step`. */
CAROM_INLINE void clock_fault(carom_clock *clock, int64_t step, carom_fault fault, uint32_t id, uint32_t other) {
    clock_mark_failed(clock, step + 1, id);
    atomic_lower(&clock->fault, ((uint64_t)fault << FAULT_ID_BITS | id) << FAULT_ID_BITS | other);
}
