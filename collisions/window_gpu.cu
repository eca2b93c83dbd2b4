#include "collisions/relax.h"

template <bool GENERAL>
static __global__ void __launch_bounds__(BLOCK, 4) relax_kernel(const __grid_constant__ carom_window shared) {
    carom_window w = shared;
    w.rules = rules_specialised(w.rules, GENERAL);
    window_relax(&w);
}

static __global__ void rebuild_pass_kernel(const __grid_constant__ carom_window w, window_pass pass) {
    if (thread_index() < w.count) window_rebuild_pass(&w, pass, thread_index());
}

void carom_window_pass_gpu(carom_device *dev, const carom_window *w, window_pass pass) {
    launch(dev, rebuild_pass_kernel, (size_t)w->count, *w, pass);
}

void carom_window_relax_gpu(carom_device *dev, const carom_window *w) {
    enum { THREADS_A_PARTICLE = 8 };
    const void *kernel = w->rules.is_general ? (const void *)relax_kernel<true> : (const void *)relax_kernel<false>;
    int resident = 1;
    succeeded(dev, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, BLOCK, 0));
    const unsigned blocks =
        min(blocks_for((size_t)w->count * THREADS_A_PARTICLE), (unsigned)max(1, resident * dev->multiprocessors));
    void *arguments[] = {(void *)w};
    succeeded(dev, cudaLaunchCooperativeKernel(kernel, blocks, BLOCK, arguments, 0, stream_of(dev)));
}
