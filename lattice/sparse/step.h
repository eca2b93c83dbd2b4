/* lattice/sparse/step.h: one step of a fluid in sparse storage.
 *
 * Each slot pulls its populations from its neighbours, and bounces those that a wall at rest cuts. A pass before that
 * finds the corrections for the bend of the profile at curved walls. The few cells at any other kind of wall are left
 * to the boundary kernel of lattice/step.h, which comes last. */
#pragma once

#include "lattice/boundary/boundary.h"

/* A slot's flags have the bits of its cut links, and these. */
enum {
    SLOT_CUTS = (1 << DIRECTIONS) - 1,
    SLOT_IS_LEFT = 1 << DIRECTIONS, /* to the boundary kernel; or it holds no fluid */
    SLOT_IS_SEALED = 2 << DIRECTIONS,
    SLOT_IS_CURVED = 4 << DIRECTIONS, /* some wall is not half way. Its links are then in the order of their bits */
};

/* The slots of a link's cell and of the two behind it; 0 if it needs no correction. */
typedef struct {
    uint32_t slots[3];
} carom_bend;

/* All that a step needs of a link, side by side. */
typedef struct __attribute__((aligned(2 * sizeof(real)))) {
    real share, correction;
} carom_curved_link;

/* What one of a GPU's threads steps. Populations that move along x pass between neighbouring threads of a warp, so a
 * cell that needs those has the cells before and after it there. One that only serves so is marked as left. */
typedef struct __attribute__((aligned(16))) {
    carom_cell at;
    uint32_t flags;
} carom_sparse_lane;

enum { LANES_IN_WARP = 32 };

/* The CPU steps so many slots at a time, from their populations and those of the ring of slots around them. Those lie
 * in a row for each direction, which has room for any ring, and is a line longer lest the rows meet in the cache. */
enum { TILE_SLOTS = 1024, TILE_ROW = DIRECTIONS * TILE_SLOTS + 16 };

typedef struct {
    const carom_cell *places; /* x is -1 in a slot that only fills up a group */
    const uint32_t *flags, *first_links;
    const carom_bend *bends; /* these two have an entry for each link, if any is curved */
    carom_curved_link *curved;
    uint32_t first_bend, end_bend;
    const carom_sparse_lane *lanes; /* for a GPU, in whole warps */
    size_t lane_count;
    /* For the CPU: each tile's ring, and for each group of slots and each direction that moves, where in the tile's
     * rows its populations come from. Those count from the row of the first of the two opposite directions. */
    const uint32_t *rings;
    const size_t *ring_starts;
    const uint16_t *sources;
} carom_sparse_step;

CAROM_BEGIN_C
/* `left` has the cells that are left to the boundary kernel. */
void carom_sparse_cpu_baseline(const carom_lbm_step_args *step, const carom_boundaries *left,
                               const carom_sparse_step *sparse, int threads, void *scratch);
void carom_sparse_cpu_avx2(const carom_lbm_step_args *step, const carom_boundaries *left,
                           const carom_sparse_step *sparse, int threads, void *scratch);
void carom_sparse_gpu(carom_device *dev, carom_lbm_step_args step, carom_boundaries left, carom_sparse_step sparse);
CAROM_END_C

CAROM_INLINE void correct_for_bend(int d, bool half, const carom_lbm_step_args *step, const carom_boundaries *b,
                                   const carom_sparse_step *s, uint32_t index) {
    const carom_bend bend = s->bends[index];
    const carom_link link = b->links[index];
    const float memory = b->memories[index];
    if (bend.slots[0] == 0) return;
    const vec3 c = direction_vector(link.direction);
    real value = 0;
    UNROLLED
    for (int k = 0; k < 3; k++) {
        const char *cell = step->from + sparse_cell_offset(d, half, bend.slots[k]);
        real along = 0;
        UNROLLED
        for (int axis = 0; axis < d; axis++)
            if (vec3_along(c, axis) != 0) along += vec3_along(c, axis) * load_value(half, cell, momentum_along(axis));
        value += (real)(k == 1 ? -2 : 1) * along;
    }
    link_exchange e;
    const carom_curved_link curved = {.share = (real)link.value,
                                      .correction = bend_factor(d, c, (real)link.value) *
                                                    follow_viscously(step, &memory, value, &e)};
    s->curved[index] = curved;
    b->memories[index] = (float)e.memory;
}

/* What comes back along a curved link. */
CAROM_INLINE real bounce_in_slot(carom_curved_link link, real sent, real behind, real sent_back) {
    return bounce_linearly(sent, 0, link.share, behind, sent_back) + link.correction;
}

/* `shared` is what each cell at a solid repays. */
CAROM_INLINE real repaid_by_slot(uint32_t flags, real leaked, real shared) {
    return !(flags & SLOT_CUTS) ? 0 : flags & SLOT_IS_SEALED ? leaked : shared;
}
