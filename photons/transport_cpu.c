#include "core/device/simd.h"
#include "photons/transport.h"

#include <omp.h>

CAROM_INLINE void follow(const carom_photon_job *job, bool has_parts, fluence_copy fluence, int64_t id) {
    photon p;
    for (bool lives = launch_photon(job, has_parts, id, &p); lives;) {
        const carom_medium m = job->media[p.medium];
        while (fly_freely(job, has_parts, fluence, &p, &m)) scatter(job, m.anisotropy, &p);
        lives = end_flight(job, has_parts, &p, &m, fly(job, has_parts, fluence, &p, &m));
    }
}

void SIMD_NAME(carom_photons_run)(carom_device *dev, const carom_photon_job *job) {
#pragma omp parallel num_threads(dev->threads)
    {
        const size_t copy = (size_t)(omp_get_thread_num() % job->copies);
        const fluence_copy fluence = {.counts = job->fluence ? job->fluence + copy * job->copy_pitch : NULL,
                                      .is_shared = job->copies < dev->threads};
#pragma omp for schedule(dynamic, 64)
        for (int k = 0; k < job->count; k++) {
            if (__atomic_load_n(&job->counters[1], __ATOMIC_RELAXED) != PHOTONS_END) continue;
            if (job->has_parts)
                follow(job, true, fluence, job->first + k);
            else
                follow(job, false, fluence, job->first + k);
        }
    }
}
