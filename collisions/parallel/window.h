/* collisions/parallel/window.h: what the kernels of the window scheduler share. docs/events.md explains the method. */
#pragma once

#include "collisions/epoch.h"
#include "neighbour/verlet_list.h"

#include <assert.h>

/* What passes between threads, and to the host. The counters only grow within a kernel, so none has to be cleared
 * between sweeps. */
typedef struct {
    double now, length;  /* the start and the intended length of the next window */
    uint64_t horizon[2]; /* the bits of a time at which this window must end; windows use the two in turn */
    double margin;       /* by which a ball may grow in a screened window */
    int is_stale;        /* a particle may be at the end of half the skin */
    int is_cramped;      /* a ball has outgrown the margin */
    int has_halted;      /* the last window reached the target or left the list stale, so no other may open */
    int windows, sweeps, instant_windows;
    int listed;      /* entries in a sample of the rows */
    char apart[128]; /* every thread reads the above, and would queue behind the additions to a counter in its line */
    unsigned screened, woken, changed, paired;
} window_state;

typedef struct __attribute__((aligned(8))) {
    int i, j;
} window_pair;

enum { PAIRS_A_PARTICLE = 2 };
static_assert(PAIRS_A_PARTICLE * sizeof(window_pair) <= sizeof(carom_vel4), "the pairs take the drifts' place");

typedef struct {
    carom_rules rules;
    const carom_rules *whole_rules; /* a copy in memory, for code that is not inlined */
    window_state *state;
    int count, max_events;
    carom_flight *first; /* the flight that each particle is on when the window opens */
    carom_flight *later; /* [2][max_events][count]: its flights inside the window, in two versions */
    int *path,
        *next; /* twice the number of those, plus their version: as this sweep reads them, and as the next will */
    /* For each active particle, what its trace starts from; else 0. After screening that is a bit for each neighbour
     * that it may meet, and later `max_events` + 1, less the number of its events that are not in doubt. */
    int *setpoints;
    int *active, *changed;
    /* How far each first flight goes in half the window; `fine` holds the bits of the particle's radius,
     * which is negative if it has an event of its own. */
    carom_vel4 *drifts;
    window_pair *pairs; /* that wait to be compared; they take the place of the drifts */
    /* For each particle, a ball that holds every path it has had in this window. The tag holds the bits of its radius.
     */
    carom_pos_type *balls;
    carom_particles listed; /* stand-ins for the particles in the neighbour list; their ids are indices of flights */
    /* The sweeps read `rows`. In a screened window those hold just the listed neighbours that are within the margins.
     */
    carom_rows listed_rows, rows;
    carom_matrix to_length;
    double unit, half_skin, slack;
    real well_core, well_edge; /* in that unit, if all wells are alike and stay so; else 0 */
    double target, instant;
    double share; /* of the particles that should have an event in one window */
    int max_windows;
    bool is_screened; /* whether passes make each window's first sweep */
} carom_window;

/* Each pass, and the blocks of it that a multiprocessor of a GPU is to hold. */
#define WINDOW_PASSES(X) \
    X(LOCATE, 8) X(GATHER, 8) X(RETURN, 8) X(OPEN, 8) X(SCREEN, 8) X(TRACE, 5) X(PAIR, 5) X(COMPARE, 5) X(CLOSE, 8)
#define ENUMERATE(name, resident) WINDOW_##name,
typedef enum { WINDOW_PASSES(ENUMERATE) } window_pass;
#undef ENUMERATE

CAROM_BEGIN_C

void carom_window_pass_gpu(carom_device *dev, const carom_window *w, window_pass pass);
/* Runs windows until the target, a stale list or `max_windows`; or if they are screened, finishes the open one. */
void carom_window_relax_gpu(carom_device *dev, const carom_window *w);
double carom_window_bytes(double count);
/* For tests: gives a new scheduler a multiple of the usual skin, another share, and screening at any size. */
void carom_window_detune(void *scheduler, double skin_factor, double share, bool screens);
/* For tests: the mean number of sweeps in its windows so far. */
double carom_window_sweeps(const void *scheduler);

CAROM_END_C

CAROM_INLINE int *row_entry(const carom_rows *rows, int i, int k) { return &rows->entries[rows_index(rows, i, k)]; }

/* A particle's share of the distance at which a pair meets, at its largest up to time t. */
CAROM_INLINE double window_radius(const carom_rules *r, uint32_t id, double t) {
    const double radius = rules_body(r, id).diameter / 2;
    return larger(radius, rules_grown(r, radius, t)) * (r->well_range != 0 ? r->well_range : 1);
}
