/* A small system's steps and rebuilds in one launch, by a cluster of thread blocks. Runs that share a GPU are otherwise
 * bound by the rate at which it starts kernels. Each thread does what it would in those kernels, with the same bits. */
#define CAROM_REREADS_POSITIONS
#include "integrators/methods/pass.cuh"
#include "neighbour/finish_rows.h"
#include "neighbour/reorder_block.cuh"
#include "neighbour/search_gpu.cuh"

#include <algorithm>

enum { CLUSTER_BLOCKS = 8, MAX_ROUNDS = 4 };

typedef struct {
    carom_rebuild rebuild;
    carom_search search;
    bool completes_rows;
} resident_list;

CAROM_INLINE int cluster_thread(void) { return (int)(blockIdx.x * blockDim.x + threadIdx.x); }

CAROM_INLINE int cluster_threads(void) { return (int)(gridDim.x * blockDim.x); }

CAROM_INLINE void await_cluster(void) {
#if __CUDA_ARCH__ >= 900
    __syncwarp();
    asm volatile("barrier.cluster.arrive.release.aligned;\n\tbarrier.cluster.wait.acquire.aligned;" ::: "memory");
#endif
}

/* Apart from the kernels, so that it is compiled once and costs their force loops no registers. */
static __device__ __noinline__ void rebuild_in_cluster(const resident_list *list) {
    const carom_search *search = &list->search;
    const int count = search->rows.count;
    if (blockIdx.x == 0) sort_in_block(&list->rebuild, search->clock->tick[0]);
    await_cluster();
    for (int i = cluster_thread() / WARP; i < count; i += cluster_threads() / WARP) {
        if (search_is_general(search))
            search_by_warp<true>(search, i);
        else
            search_by_warp<false>(search, i);
    }
    await_cluster();
    if (!list->completes_rows) return;
    for (int i = cluster_thread(); i < count; i += cluster_threads()) complete_row(&list->rebuild, 0, i, false, false);
    await_cluster();
}

/* It takes whole batches until the clock halts or has reached its target. */
template <gpu_pairs PAIRS, carom_step_form FORM>
static __global__ void __launch_bounds__(SORTING_THREADS, 1)
    resident_kernel(const __grid_constant__ carom_md_step c, const __grid_constant__ step_pass at,
                    const __grid_constant__ resident_list list) {
#if __CUDA_ARCH__ >= 900
    __shared__ resident_list at_hand; /* a kernel's arguments are slow to read through a pointer */
    for (int k = (int)threadIdx.x; k < (int)(sizeof list / sizeof(uint32_t)); k += (int)blockDim.x)
        ((uint32_t *)&at_hand)[k] = ((const uint32_t *)&list)[k];
    __syncthreads();
    const int threads = at.rows.count << at.team_log2, own = cluster_thread();
    for (int turn = 0;; turn++) {
        if (turn == 0 && clock_wants_rebuild(c.clock, c.clock->tick[0])) rebuild_in_cluster(&at_hand);
        int64_t step;
        const bool is_due = take_turn(c.clock, turn, &step);
        for (int thread = own; is_due && thread - own % WARP < threads; thread += cluster_threads())
            end_loads<PAIRS, END_MOVE, FORM, FORCE_ALONE>(c, at, step, thread);
        await_cluster();
        if (is_due || turn % 2 == 0) continue;
        if (!clock_wants_rebuild(c.clock, c.clock->tick[0])) return;
        turn = -1;
    }
#endif
}

static int threads_of(const carom_md_step *c) { return c->particles.count << c->team_log2[0]; }

bool carom_md_step_may_reside(const carom_device *dev, const carom_md_step *c, const carom_rebuild *rebuild) {
    return dev->has_clusters && c->levels == 1 && pairs_act(&c->forces.pairs) && !pairs_are_charged(&c->forces.pairs) &&
           !step_has_own_passes(c) && step_end_of(c, false) == END_MOVE && c->particles.count > 0 &&
           rebuild->cells > 0 && rebuild->cells <= MAX_CELLS_OF_BLOCK &&
           threads_of(c) <= MAX_ROUNDS * CLUSTER_BLOCKS * SORTING_THREADS;
}

void carom_md_step_reside_gpu(carom_device *dev, const carom_md_step *c, const carom_rebuild *rebuild) {
#define FORMS_OF(PAIRS)                                                          \
    {                                                                            \
        resident_kernel<PAIRS, FORM_GENERAL>, resident_kernel<PAIRS, FORM_PLAIN> \
    }
    void (*const kernels[][2])(carom_md_step, step_pass, resident_list) = {FORMS_OF(ONE_LJ), FORMS_OF(LJ_BY_TYPE),
                                                                           FORMS_OF(ANY_ALIKE), FORMS_OF(ANY_BY_TYPE)};
    step_pass at = {};
    at.rows = c->rows[0];
    at.team_log2 = c->team_log2[0];
    at.is_first = true;
    at.is_last = step_needs_last_terms(c);
    const resident_list list = {*rebuild, search_of_level(rebuild, 0), rebuild_needs_completing(rebuild)};
    const bool is_plain = step_form_of(c) == FORM_PLAIN && !at.is_last;
    const int block = std::min((int)SORTING_THREADS, (threads_of(c) / (CLUSTER_BLOCKS * WARP) + 1) * WARP);
    cudaLaunchAttribute cluster = {};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {CLUSTER_BLOCKS, 1, 1};
    const cudaLaunchConfig_t config = {dim3(CLUSTER_BLOCKS), dim3((unsigned)block), 0, stream_of(dev), &cluster, 1};
    succeeded(dev, cudaLaunchKernelEx(&config, kernels[neutral_pairs_of(&c->forces.pairs)][is_plain], *c, at, list));
}
