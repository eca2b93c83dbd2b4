#include "model/init/placer.h"
#include "model/init/properties.h"
#include "model/init/saturation.h"

#include <stdlib.h>

static int by_falling_diameter(const void *a, const void *b, void *diameters) {
    const uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
    const double *of = diameters;
    if (of[i] != of[j]) return of[i] > of[j] ? -1 : 1;
    return i < j ? -1 : 1;
}

bool carom_placer_find_room(const carom_placer *p, const carom_occupancy *own, size_t i, carom_random stream,
                            int64_t tries) {
    enum { MAX_DRAWS = 1 << 23, DRAWS_A_TRY = 4096 };
    const double diameter = p->frame->diameter[i];
    double *point = p->frame->position + 3 * i;
    for (int64_t draws = tries < MAX_DRAWS / DRAWS_A_TRY ? tries * DRAWS_A_TRY : MAX_DRAWS; draws > 0 && tries > 0;
         draws--) {
        carom_span_draw(&p->frame->box, p->span, &stream, point);
        if (!carom_placer_allows(p, point, diameter)) continue;
        if (p->source->given.overlap || (!carom_occupancy_overlaps(own, p->frame, point, diameter) &&
                                         carom_placer_clears_earlier(p, point, diameter)))
            return true;
        tries--;
    }
    return false;
}

/* Random sequential addition, with the largest first, while there is still room for them. */
carom_status carom_place_at_random(carom_placer *p, carom_error *err) {
    const size_t count = (size_t)p->source->given.random;
    if (count == 0) return CAROM_OK;
    TRY(carom_frame_resize(p->frame, p->first + count, err));
    carom_properties_assign(p->model, p->index, p->frame, p->first);
    uint32_t *order;
    TRY_TAKE(&p->scratch, order, count, err);
    for (size_t k = 0; k < count; k++) order[k] = (uint32_t)k;
    qsort_r(order, count, sizeof *order, by_falling_diameter, p->frame->diameter + p->first);
    if (!p->source->given.overlap) TRY(carom_saturation_check(p, order, count, err));
    carom_occupancy own;
    TRY(carom_occupancy_create(&p->scratch, &p->frame->box, p->first, count, p->frame->diameter[p->first + order[0]],
                               &own, err));
    /* At the packing that the manual promises, a try succeeds once in some thousands, and none of the last particles
     * may be unlucky. A small system needs more, as its gaps are few. */
    const int64_t tries = (int64_t)fmin(1e6, fmax(3e5, 1e8 / (double)count));
    for (size_t k = 0; k < count; k++) {
        if (!carom_placer_find_room(p, &own, p->first + order[k],
                                    random_stream(p->model->seed, RANDOM_POSITION, p->index, order[k]), tries))
            return node_fail(err, carom_node_get(p->source->node, "random"),
                             "there is room at random for only %zu of the %zu particles; use fewer or smaller ones, "
                             "more space, or a lattice (the next has a diameter of %g)",
                             k, count, p->frame->diameter[p->first + order[k]]);
        carom_occupancy_add(&own, p->frame, p->first + order[k]);
    }
    return CAROM_OK;
}
