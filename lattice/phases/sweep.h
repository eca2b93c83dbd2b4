/* lattice/phases/sweep.h: the passes over two phases that are not steps. */
#pragma once

#include "lattice/phases/step.h"

typedef enum { PHASE_SWEEP_FILL, PHASE_SWEEP_TOTALS, PHASE_SWEEP_PRESSURE } carom_phase_sweep_job;

/* In counts. Places are in sides of the box from `about`; a turn is a place as an angle, for periodic axes. */
enum {
    SUM_OF_FIRST,
    SUM_OF_SECOND,
    SUM_OF_FRACTION,
    SUM_OF_INTERFACE, /* of the fraction times 1 less itself, which weights the next two */
    SUM_OF_CURVATURE,
    SUM_OF_INTERFACE_PLACE,
    SUM_OF_PLACE = SUM_OF_INTERFACE_PLACE + 3, /* these are weighted by the second phase */
    SUM_OF_VELOCITY = SUM_OF_PLACE + 3,        /* the momentum moment is a flux of amounts already */
    SUM_OF_TURN = SUM_OF_VELOCITY + 3,         /* a cosine and a sine for each axis */
    PHASE_SUMS = SUM_OF_TURN + 6
};

/* Velocities are small, and so are summed in finer counts. */
#define VELOCITY_COUNTS 16.0

typedef struct {
    carom_phase_sweep_job job;
    carom_phases_args phases; /* the present moments are in `flow.to` */
    size_t first, count;      /* a run of the rank's own cells */
    const float *fractions;   /* for filling; one for each cell of the run */
    vec3 kick;                /* of the last collision */
    vec3 about;               /* for the totals, in sides of the box; for the pressure, in cells */
    bool is_periodic[3];
    bool wants_turns;
    /* The pressure that is added is this, the jump for the second phase, and the cell's weight since `about`. */
    real pressure, jump;
    vec3 gravity;
    uint64_t *sums;
} carom_phase_sweep;

CAROM_BEGIN_C
void carom_phase_sweep_gpu(carom_device *dev, carom_phase_sweep sweep);
CAROM_END_C

CAROM_INLINE void fill_phases(const carom_phases_args *a, size_t slot, real fraction) {
    const int32_t second = counts_in(fraction);
    const carom_phase_amounts amounts = {.first = (int32_t)COUNTS_IN_CELL - second, .second = second};
    const carom_interface unknown = {.normal = {0, 0, 0}, .curvature = 1};
    a->amounts[slot] = amounts;
    keep_interface(a, slot, a->logits[slot] = logit_of(amounts), unknown);
}

CAROM_INLINE uint64_t whole_counts(real counts) { return (uint64_t)real_round(counts); }

CAROM_INLINE void sum_phases(int d, const carom_phase_sweep *s, carom_cell at, size_t slot, uint64_t sums[PHASE_SUMS]) {
    const carom_lbm_step_args *flow = &s->phases.flow;
    const carom_phase_amounts amounts = s->phases.amounts[slot];
    const real fraction = flow->mixture.fractions[slot].value, second = (real)amounts.second;
    const real interface = fraction * (1 - fraction) * (real)COUNTS_IN_CELL;
    sums[SUM_OF_FIRST] += (uint64_t)(int64_t)amounts.first;
    sums[SUM_OF_SECOND] += (uint64_t)(int64_t)amounts.second;
    if (amounts.second == 0) return;
    sums[SUM_OF_FRACTION] += whole_counts(fraction * (real)COUNTS_IN_CELL);
    sums[SUM_OF_INTERFACE] += whole_counts(interface);
    sums[SUM_OF_CURVATURE] += whole_counts(interface * flow->mixture.interfaces[slot].curvature);
    const carom_cell whole = cell_in_whole(d, &flow->cells, at);
    const vec3 centre = vec3_of((real)whole.x + (real)0.5, (real)whole.y + (real)0.5, (real)whole.z + (real)0.5);
    const vec3 u = vec3_add_scaled(load_momentum(d, false, flow->to + cell_offset(d, false, &flow->cells, at)), s->kick,
                                   (real)-0.5);
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const int side = axis == d - 1 ? flow->cells.all_layers : flow->cells.size[axis];
        real place = vec3_along(centre, axis) / (real)side - vec3_along(s->about, axis);
        if (s->is_periodic[axis]) place -= REAL_FUNCTION(rint)(place);
        sums[SUM_OF_INTERFACE_PLACE + axis] += whole_counts(interface * place);
        sums[SUM_OF_PLACE + axis] += whole_counts(second * place);
        sums[SUM_OF_VELOCITY + axis] +=
            whole_counts(fraction * vec3_along(u, axis) * (real)(VELOCITY_COUNTS * COUNTS_IN_CELL));
        if (!s->wants_turns || !s->is_periodic[axis]) continue;
        sums[SUM_OF_TURN + 2 * axis] += whole_counts(second * REAL_FUNCTION(cos)((real)(2 * CAROM_PI) * place));
        sums[SUM_OF_TURN + 2 * axis + 1] += whole_counts(second * REAL_FUNCTION(sin)((real)(2 * CAROM_PI) * place));
    }
}

CAROM_INLINE void add_pressure(int d, const carom_phase_sweep *s, carom_cell at, size_t slot) {
    const carom_lbm_step_args *flow = &s->phases.flow;
    const carom_cell whole = cell_in_whole(d, &flow->cells, at);
    const vec3 way = vec3_add_scaled(vec3_of((real)whole.x, (real)whole.y, (real)whole.z), s->about, -1);
    const real share = mixture_share(flow->mixture.fractions[slot].value);
    *(real *)(flow->to + cell_offset(d, false, &flow->cells, at)) +=
        3 * (vec3_dot(s->gravity, way) + (s->pressure + s->jump * share) / density_in_slot(&flow->mixture, slot));
}

/* Takes entries `begin`, `begin + stride`, ... of the run below `end`. */
CAROM_INLINE void sweep_phases(int d, const carom_phase_sweep *s, size_t begin, size_t end, size_t stride,
                               uint64_t sums[PHASE_SUMS]) {
    const carom_cells *cells = &s->phases.flow.cells;
    for (size_t k = begin; k < end; k += stride) {
        carom_cell at = cell_at_index(cells->size, s->first + k);
        *(d == 3 ? &at.z : &at.y) += cells->begin;
        if (cell_kind(cells, at) == CELL_SOLID) continue;
        const size_t slot = cell_slot(cells, at);
        if (s->job == PHASE_SWEEP_FILL) fill_phases(&s->phases, slot, (real)s->fractions[k]);
        if (s->job == PHASE_SWEEP_TOTALS) sum_phases(d, s, at, slot, sums);
        if (s->job == PHASE_SWEEP_PRESSURE) add_pressure(d, s, at, slot);
    }
}
