#include "integrators/stirring.h"

void carom_stirring_run(carom_device *dev, const carom_stirring *stirring) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) {
        carom_stirring_run_gpu(dev, stirring);
        return;
    }
#endif
#pragma omp parallel for schedule(static) num_threads(dev->threads)
    for (int i = 0; i < stirring->particles.count; i++) stir_particle(stirring, i);
}
