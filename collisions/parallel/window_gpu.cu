#include "collisions/parallel/passes.h"
#include "collisions/parallel/relax.h"

#include <algorithm>

/* One block to a multiprocessor: a block that waits for the rest of the grid slows any other beside it. */
enum { LARGEST_THREADS_BLOCK = 512 };

template <carom_rules_kind KIND> CAROM_INLINE carom_window specialised(const carom_window &shared, bool is_screened) {
    carom_window w = shared;
    w.rules = rules_specialised(w.rules, KIND);
    w.is_screened = is_screened;
    return w;
}

template <carom_rules_kind KIND, bool SCREENED>
static __global__ void __launch_bounds__(LARGEST_THREADS_BLOCK, 1)
    relax_kernel(const __grid_constant__ carom_window shared) {
    const carom_window w = specialised<KIND>(shared, SCREENED);
    window_relax(&w);
}

template <window_pass PASS, int RESIDENT, carom_rules_kind KIND>
static __global__ void __launch_bounds__(BLOCK, RESIDENT) pass_kernel(const __grid_constant__ carom_window shared) {
    const carom_window w = specialised<KIND>(shared, true);
    await_last_kernel();
    const int items = window_pass_items(&w, PASS);
    for (int k = thread_index(); k < items; k += (int)gridDim.x * BLOCK) window_pass_item(&w, PASS, k);
}

typedef void (*window_kernel)(carom_window);
#define FOR_EACH_KIND(KERNEL, ...) \
    {KERNEL(RULES_PLAIN, __VA_ARGS__), KERNEL(RULES_WALLED, __VA_ARGS__), KERNEL(RULES_GENERAL, __VA_ARGS__)}

void carom_window_pass_gpu(carom_device *dev, const carom_window *w, window_pass pass) {
#define PASS_KERNEL(kind, name, resident) pass_kernel<WINDOW_##name, resident, kind>
#define PASS_KERNELS(name, resident) FOR_EACH_KIND(PASS_KERNEL, name, resident),
    static const window_kernel KERNELS[][3] = {WINDOW_PASSES(PASS_KERNELS)};
    const bool takes_few = pass == WINDOW_TRACE || pass == WINDOW_PAIR;
    launch_early(dev, KERNELS[pass][rules_kind_of(&w->rules)], (size_t)w->count / (takes_few ? 3 : 1), *w);
}

void carom_window_relax_gpu(carom_device *dev, const carom_window *w) {
    enum { THREADS_A_PARTICLE = 16 };
#define RELAX_KERNEL(kind, is_screened) relax_kernel<kind, is_screened>
    static const window_kernel KERNELS[][3] = {FOR_EACH_KIND(RELAX_KERNEL, false), FOR_EACH_KIND(RELAX_KERNEL, true)};
    const window_kernel kernel = KERNELS[w->is_screened][rules_kind_of(&w->rules)];
    const size_t warps = (size_t)w->count * THREADS_A_PARTICLE / WARP + 1;
    const unsigned blocks = (unsigned)std::min(warps, (size_t)dev->multiprocessors);
    const unsigned threads = (unsigned)std::min((warps + blocks - 1) / blocks * WARP, (size_t)LARGEST_THREADS_BLOCK);
    void *arguments[] = {(void *)w};
    succeeded(dev, cudaLaunchCooperativeKernel((const void *)kernel, blocks, threads, arguments, 0, stream_of(dev)));
}
