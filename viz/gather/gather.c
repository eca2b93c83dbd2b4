#include "viz/gather/jobs.h"

enum { MIN_FOR_THREADS = 4096 };

static void gather_part(const carom_gather *gather, size_t first, size_t end) {
#define CASE(job)                                                         \
    case job:                                                             \
        for (size_t k = first; k < end; k++) gather_item(gather, job, k); \
        break;
    switch (gather->job) { CAROM_GATHER_JOBS(CASE) }
}

void carom_gather_run(carom_device *dev, const carom_gather *gather) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) {
        carom_gather_run_gpu(dev, gather);
        return;
    }
#endif
    const size_t parts =
        gather->count < MIN_FOR_THREADS && gather->job != GATHER_STREAMLINES ? 1 : (size_t)dev->threads;
#pragma omp parallel for schedule(static) num_threads(dev->threads) if (parts > 1)
    for (size_t part = 0; part < parts; part++)
        gather_part(gather, gather->count * part / parts, gather->count * (part + 1) / parts);
}
