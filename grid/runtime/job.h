/* grid/runtime/job.h: what the host gives the kernels of a grid. */
#pragma once

#include "core/portable.h"

/* A slot is one number of each cell: a field, the rate of a wave, or a part of a wave function. */
enum { MAX_SLOTS = 16, MAX_GRID_CONSTANTS = 256, CELLS_A_CHUNK = 32, MAX_LINKS = 6 };

/* A field that passes it has blown up. */
CAROM_INLINE double largest_grid_value(bool is_double) { return is_double ? 1e150 : 1e30; }

/* As formulas read it. */
typedef struct {
    float wall;     /* from 1, or 0 if the link is open */
    float fraction; /* of the way to the neighbour, at which the wall is met */
    float area;     /* of the wall that the link stands for, in faces of a cell */
} carom_grid_link;

enum { LINK_WALL, LINK_FRACTION, LINK_AREA, LINK_NUMBERS };

/* Towards the low and the high side of x, y and z. */
typedef struct {
    carom_grid_link links[MAX_LINKS];
} carom_wall_cell;

/* A bit for each of CELLS_A_CHUNK cells. */
typedef struct {
    uint32_t solid, at_wall;
    uint32_t first; /* of the cells at walls, among all of those */
} carom_wall_chunk;

/* The largest errors of a step, times `per_error`, as the bits of floats. */
typedef struct {
    int errors[MAX_SLOTS];
    int has_blown_up;
} carom_grid_verdict;

typedef struct {
    /* A copy of the state has one slot after another, each with all the cells that the rank holds. The two parts of a
     * wave function alternate. */
    const void *from, *base; /* the latter at the start of the step */
    void *to, *sums;
    size_t cells;
    int size[3], first[3], count[3]; /* of the cells that are held, and of the rank's own among them */
    bool wraps[3];
    int whole_size[3], shift[3]; /* the latter from a coordinate here to that in the whole */
    double origin[3], spacing;
    const carom_wall_chunk *chunks;
    const carom_wall_cell *wall_cells;

    int tiles[3], core[3], wider[3]; /* so many of the first tiles have one more cell than `core` */
    int blocks;
    char *scratch; /* for a tile that has no room in shared memory */

    /* The pass has so many stages from the first. Its first step is the `taken`-th of length `h` since `since`. */
    int first_stage, stages;
    double start, since, h;
    int64_t taken, step;
    uint64_t seed;
    uint32_t purpose;
    bool rounds_stochastically;
    uint64_t rounding_key;

    /* A tile is passed over unless it has the present stamp. */
    const uint32_t *woken;
    uint32_t *waking, stamp;
    bool wakes_all, has_neighbours;

    carom_grid_verdict *verdict;
    double per_error[MAX_SLOTS];
    double *partials; /* of each block */
    union {
        float of_float[MAX_GRID_CONSTANTS];
        double of_double[MAX_GRID_CONSTANTS];
    } constants;
} carom_grid_job;

#ifdef LANES_OF_DOUBLE
#define CONSTANTS_OF(job) (job)->constants.of_double
#else
#define CONSTANTS_OF(job) (job)->constants.of_float
#endif

/* What the kernel of split steps does to each cell. */
typedef enum {
    SPLIT_POTENTIAL,  /* for a time h, with the densities of `base` */
    SPLIT_KINETIC,    /* the same, after a transform along some axes */
    SPLIT_ENERGIES,   /* there: the two parts become the kinetic energy and the angular momentum, over hbar */
    SPLIT_DIFFERENCE, /* from `base` */
} carom_split_part;

enum { MAX_WAVE_FUNCTIONS = 4, GPU_SPLIT_SPAN = 128, CPU_SPLIT_SPAN = 1024 };

typedef struct {
    carom_grid_job grid;
    carom_split_part part;
    int first_axis, end_axis;
    uint32_t spans_a_row, spans;      /* in a kinetic pass, the latter are the blocks of one function */
    double potential_time;            /* for which that pass first takes the potential */
    bool runs_backward;               /* so that it begins with what the last kernel left in the cache */
    double middle[3], wavenumbers[3]; /* of the box, and the lowest */
    double scales[MAX_WAVE_FUNCTIONS], dispersions[MAX_WAVE_FUNCTIONS], rotations[MAX_WAVE_FUNCTIONS];
} carom_split_job;
