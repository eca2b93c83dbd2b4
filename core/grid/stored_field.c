#include "core/grid/stored_field.h"

void carom_stored_field_read(carom_device *dev, const carom_stored_reading *reading) {
    enum { MIN_FOR_THREADS = 1 << 16 };
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) {
        carom_stored_field_read_gpu(dev, reading);
        return;
    }
#endif
#pragma omp parallel for schedule(static) num_threads(dev->threads) if (reading->count >= MIN_FOR_THREADS)
    for (size_t k = 0; k < reading->count; k++) read_stored_cell(reading, k);
}
