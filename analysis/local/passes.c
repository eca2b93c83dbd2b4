#include "analysis/local/cluster_passes.h"
#include "analysis/local/gyration_passes.h"
#include "analysis/local/order_passes.h"

#define LOOP(name)                                                                                                     \
    static void run_##name(const carom_local_job *job, int count, int threads) {                                       \
        _Pragma("omp parallel for schedule(dynamic, 256) num_threads(threads) if (count > 2048)") for (int k = 0;      \
                                                                                                       k < count; k++) \
            name(job, k);                                                                                              \
    }
CAROM_LOCAL_PASSES(LOOP)

void carom_local_run(carom_device *dev, const carom_local_job *job, carom_local_pass pass, int count) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) {
        carom_local_run_gpu(dev, job, pass, count);
        return;
    }
#endif
#define ENTRY(name) run_##name,
    static void (*const LOOPS[])(const carom_local_job *, int, int) = {CAROM_LOCAL_PASSES(ENTRY)};
    LOOPS[pass](job, count, dev->threads);
}
