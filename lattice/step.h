/* lattice/step.h: one step of the fluid, from one buffer of moments to the other.
 * The bulk kernel treats every cell as fluid in a periodic box. The boundary kernel then does again the cells that have
 * a link through a wall; on the CPU it does so after each row. What the bulk kernel leaves in solid cells is never read
 * by a fluid one. lattice/sparse/step.h has the step for sparse storage. */
#pragma once

#include "core/device/device.h"
#include "lattice/collision.h"
#include "lattice/noise.h"
#include "lattice/phases/interface.h"

typedef enum { SURFACE_NO_SLIP, SURFACE_SLIP, SURFACE_INFLOW, SURFACE_OPEN } carom_surface_kind;

/* Whether fluid passes through it. */
CAROM_INLINE bool surface_is_opening(carom_surface_kind kind) { return kind == SURFACE_INFLOW || kind == SURFACE_OPEN; }

/* What a wall does during one step. */
typedef struct {
    carom_surface_kind kind;
    int face; /* the wall that is the face in which a port lies; any other wall has its own number */
    vec3 velocity, spin;
    real level; /* the factor on an inflow, or the density at an open face */
} carom_wall_drive;

/* What else changes from step to step. It is read from memory, so that a recorded graph can serve again. */
typedef struct {
    vec3 acceleration;
    uint32_t dither_key; /* with the offset of the first layer that is held */
    bool is_first;       /* the links' memories start afresh */
    int64_t step;
} carom_step_drive;

/* The way to a cell from a neighbour, where a wall cuts it. */
typedef struct {
    /* At a solid, (1 - 2 q) / (1 + 2 q) for a wall at the fraction q of the way out. At an inflow, the profile along
     * the link. */
    float value;
    uint16_t wall;
    uint8_t patch;          /* counted from the cell's first; NO_PATCH where the wall needs none */
    uint8_t direction : 5;  /* of the population that the wall sends */
    uint8_t is_sealed : 1;  /* its cell lies in a pocket: see lattice/boundary/pockets.h */
    uint8_t has_room : 1;   /* two fluid cells lie behind, for the profile's curvature */
    uint8_t is_at_edge : 1; /* where a face meets another wall */
} carom_link;

enum { NO_PATCH = UINT8_MAX };

/* A piece of a wall, as one cell sees it. */
typedef struct {
    vec3 arm;    /* from the point about which the wall turns, to the cell */
    vec3 normal; /* where the fluid slips, or a flux is given */
} carom_patch;

typedef struct {
    carom_cell at;
    uint32_t cut; /* a bit for each direction whose population comes from a wall. Links to faces come first */
    uint32_t first_link, first_patch;
} carom_boundary_cell;

/* The mass that came in through walls in each of the last steps, at the step's number modulo MASS_BALANCE_STEPS. It is
 * in whole counts, so that the order of the sum cannot matter. */
enum { MASS_BALANCE_STEPS = 4 };
#define COUNTS_IN_ONE 0x1p44
typedef struct {
    uint64_t leaked[MASS_BALANCE_STEPS];   /* through solids, which should let none through */
    uint64_t admitted[MASS_BALANCE_STEPS]; /* through inflows and open faces */
    real net_inflow[MASS_BALANCE_STEPS];   /* a running mean of that, as each step uses it */
    uint64_t fault;                        /* the earliest: a step's `order`, and below FAULT_CELL_BITS the cell */
} carom_mass_balance;

enum { FAULT_CELL_BITS = 48 };
#define NO_FAULT UINT64_MAX

typedef struct {
    const carom_boundary_cell *cells;
    const carom_link *links;
    const carom_patch *patches;
    float *memories;   /* for each link, something that it follows slowly */
    bool has_memories; /* else none does, and that array is empty */
    bool may_be_swept; /* some wall moves through the cells */
    int count;
    int faces[3];    /* on each axis, the wall at its low face, which that at the high one follows; -1 if periodic */
    real leak_share; /* of a count that has leaked, what each cell at a solid takes back */
    real impedance;  /* the fall in density at the open faces for each count of `net_inflow` */
    real lag;        /* the share of its change of momentum that a cell at a solid or an inflow holds back in a step */
    real sound_filter; /* unless 0, each open link absorbs for itself what changes by more than this share a step */
} carom_boundaries;

typedef struct {
    carom_cells cells;
    carom_collision collision;
    const char *from;
    char *to;
    char *edges; /* a copy of part of `from`, or NULL: see EDGE_COLUMNS */
    const carom_step_drive *drive;
    const carom_wall_drive *walls;
    carom_mass_balance *mass_balance;
    int order; /* rises from step to step between looks at the mass balance, and equals the step modulo
                  MASS_BALANCE_STEPS */
    carom_noise noise;
    carom_mixture mixture;
    const int *halt; /* NULL, or a flag on a GPU. If it is set the particles are not ready, and the step is left out */
    bool is_incremental; /* see lattice/increment.h */
} carom_lbm_step_args;

/* For each wall. The force and the torque are on it, and the mass flows out through it. */
enum { LOAD_FORCE, LOAD_TORQUE = 3, LOAD_FLOW = 6, LOADS };

/* Sums in counts, kept in several copies so that threads seldom meet. */
typedef struct {
    uint64_t *sums;
    int copies, walls;
    real arm_scale; /* keeps the torques within range */
} carom_loads;

CAROM_BEGIN_C

size_t carom_bulk_scratch_bytes(void); /* for each of the CPU's threads */
void carom_bulk_cpu_baseline(const carom_lbm_step_args *step, const carom_boundaries *boundaries, int threads,
                             void *scratch);
void carom_bulk_cpu_avx2(const carom_lbm_step_args *step, const carom_boundaries *boundaries, int threads,
                         void *scratch);
/* The whole step. `boundaries` is NULL if no rank has walls. */
void carom_flow_gpu(carom_device *dev, carom_lbm_step_args step, const carom_boundaries *boundaries);
void carom_boundary_gpu(carom_device *dev, carom_lbm_step_args step, carom_boundaries boundaries);
/* These add up what the step would give the walls, and change nothing else. */
void carom_loads_cpu_baseline(const carom_lbm_step_args *step, const carom_boundaries *boundaries, carom_loads loads,
                              int threads);
void carom_loads_cpu_avx2(const carom_lbm_step_args *step, const carom_boundaries *boundaries, carom_loads loads,
                          int threads);
void carom_loads_gpu(carom_device *dev, carom_lbm_step_args step, carom_boundaries boundaries, carom_loads loads);

CAROM_END_C

/* A face that slips is a mirror instead. */
CAROM_INLINE bool link_bounces(carom_link link, carom_surface_kind kind) {
    return kind == SURFACE_NO_SLIP || (kind == SURFACE_SLIP && link.patch != NO_PATCH);
}

CAROM_INLINE real unit_of(bool half, carom_collision rule) { return half ? rule.unit : 1; }

CAROM_INLINE void report_fault(const carom_lbm_step_args *step, carom_cell at) {
    if (cell_kind(&step->cells, at) == CELL_SOLID) return;
    atomic_lower(&step->mass_balance->fault,
                 (uint64_t)step->order << FAULT_CELL_BITS | cell_index(step->cells.size, at));
}

/* Collides and stores the moments that have arrived in a cell. Returns false if the cell has gone out of bounds. */
CAROM_INLINE bool finish_cell(int d, bool half, carom_viscosity_model model, carom_collision rule,
                              carom_step_drive drive, carom_cell at, real m[MOMENTS], char *to) {
    rule.unit = unit_of(half, rule);
    const bool is_sound = collide(d, model, rule, drive.acceleration, m);
    return store_cell(d, half, to, m, dither_of(drive.dither_key, at)) & is_sound;
}

/* For the bulk kernel, after finish_cell has failed. The cell is put to rest, lest a solid come here at every step. */
CAROM_INLINE void abandon_cell(int d, bool half, const carom_lbm_step_args *step, carom_cell at, char *to) {
    const real rest[MOMENTS] = {0};
    store_cell(d, half, to, rest, 0);
    if (cell_kind(&step->cells, at) == CELL_BULK) report_fault(step, at);
}
