#include "model/init/nearby.h"

enum { COUNTS, ON_DEVICE, ON_HOST, WORK_ARRAYS };

static void pick(carom_device *dev, const carom_nearby *n) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) {
        carom_nearby_pick_gpu(dev, n);
        return;
    }
#endif
#pragma omp parallel for schedule(static) num_threads(dev->threads) if (n->particles.count > 10000)
    for (int i = 0; i < n->particles.count; i++) pick_if_near(n, i);
}

/* Their order is a matter of chance, which no test for overlap can tell. */
static carom_status gather(carom_device *dev, carom_nearby *n, carom_array work[WORK_ARRAYS], carom_frame *near,
                           size_t *present, carom_error *err) {
    int counts[NEARBY_COUNTS];
    TRY(carom_array_create(dev, CAROM_DEVICE, sizeof counts, &work[COUNTS], err));
    TRY(carom_array_create(dev, CAROM_DEVICE, (size_t)n->particles.count * sizeof *n->found, &work[ON_DEVICE], err));
    n->counts = work[COUNTS].data;
    n->found = work[ON_DEVICE].data;
    pick(dev, n);
    TRY(carom_download(dev, counts, n->counts, sizeof counts, err));
    const size_t found = (size_t)counts[NEARBY_FOUND];
    TRY(carom_array_create(dev, CAROM_HOST, found * sizeof *n->found, &work[ON_HOST], err));
    TRY(carom_download(dev, work[ON_HOST].data, n->found, work[ON_HOST].width, err));
    TRY(carom_frame_resize(near, found, err));
    const carom_nearby_ball *balls = work[ON_HOST].data;
    for (size_t k = 0; k < found; k++) {
        dvec_store(balls[k].position, near->position + 3 * k);
        near->diameter[k] = balls[k].diameter;
    }
    int64_t total = n->particles.count - counts[NEARBY_ABSORBED];
    TRY(carom_allreduce_sum_int(dev->ranks, &total, 1, err));
    *present = (size_t)total;
    return carom_frame_allgather(near, dev->ranks, err);
}

carom_status carom_nearby_gather(carom_device *dev, const carom_particle_view *particles, const carom_slabs *slabs,
                                 carom_frame *near, size_t *present, carom_error *err) {
    double per_length[3] = {0};
    for (int axis = 0; axis < near->box.dimensions; axis++)
        per_length[axis] = SLABS / carom_box_width(&near->box, axis);
    carom_nearby n = {.particles = *particles, .slabs = *slabs, .slabs_per_length = dvec_from(per_length)};
    carom_array work[WORK_ARRAYS] = {0};
    const carom_status status = gather(dev, &n, work, near, present, err);
    for (int k = 0; k < WORK_ARRAYS; k++) carom_array_destroy(&work[k]);
    return status;
}
