#include "analysis/sampling.h"

void carom_sampling_run(carom_device *dev, const carom_sampling *s, carom_sampling_pass pass, int count) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) {
        carom_sampling_run_gpu(dev, s, pass, count);
        return;
    }
#endif
#pragma omp parallel for schedule(dynamic, 256) num_threads(dev->threads) if (count > 2048)
    for (int k = 0; k < count; k++) sampling_item(s, pass, k);
}
