#include "collisions/relax.h"

#include <algorithm>

/* One block to a multiprocessor: a block that waits for the rest of the grid slows any other beside it. */
enum { LARGEST_CREW_BLOCK = 512 };

template <bool GENERAL>
static __global__ void __launch_bounds__(LARGEST_CREW_BLOCK, 1)
    relax_kernel(const __grid_constant__ carom_window shared) {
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
    enum { THREADS_A_PARTICLE = 16 };
    const void *kernel = w->rules.is_general ? (const void *)relax_kernel<true> : (const void *)relax_kernel<false>;
    const size_t warps = (size_t)w->count * THREADS_A_PARTICLE / WARP + 1;
    const unsigned blocks = (unsigned)std::min(warps, (size_t)dev->multiprocessors);
    const unsigned threads = (unsigned)std::min((warps + blocks - 1) / blocks * WARP, (size_t)LARGEST_CREW_BLOCK);
    void *arguments[] = {(void *)w};
    succeeded(dev, cudaLaunchCooperativeKernel(kernel, blocks, threads, arguments, 0, stream_of(dev)));
}
