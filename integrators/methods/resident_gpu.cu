/* Many steps of a small system in one launch, by a cluster of thread blocks. Runs that share a GPU are otherwise bound
 * by the rate at which it starts kernels. Each thread does what it would in a step's own kernel, with the same bits. */
#define CAROM_REREADS_POSITIONS
#include "integrators/methods/pass.cuh"

#include <algorithm>

enum { CLUSTER_BLOCKS = 8, CLUSTER_BLOCK = 1024, MAX_ROUNDS = 4 };

/* It goes on until the list is stale or the clock halts, and leaves the present tick first. */
template <gpu_pairs PAIRS, carom_step_form FORM>
static __global__ void __launch_bounds__(CLUSTER_BLOCK, 1)
    resident_kernel(const __grid_constant__ carom_md_step c, const __grid_constant__ step_pass at) {
#if __CUDA_ARCH__ >= 900
    const int threads = at.rows.count << at.team_log2, own = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    for (int turn = 0;; turn++) {
        int64_t step;
        const bool is_due = take_turn(c.clock, turn, &step);
        for (int thread = own; is_due && thread - own % WARP < threads; thread += (int)(gridDim.x * blockDim.x))
            end_loads<PAIRS, END_MOVE, FORM, FORCE_ALONE>(c, at, step, thread);
        if (!is_due && turn % 2 == 1) return;
        __syncwarp();
        asm volatile("barrier.cluster.arrive.release.aligned;\n\tbarrier.cluster.wait.acquire.aligned;" ::: "memory");
    }
#endif
}

static int threads_of(const carom_md_step *c) { return c->particles.count << c->team_log2[0]; }

bool carom_md_step_may_reside(const carom_device *dev, const carom_md_step *c) {
    return dev->has_clusters && c->levels == 1 && pairs_act(&c->forces.pairs) && !step_has_own_passes(c) &&
           step_end_of(c, false) == END_MOVE && c->particles.count > 0 &&
           threads_of(c) <= MAX_ROUNDS * CLUSTER_BLOCKS * CLUSTER_BLOCK;
}

void carom_md_step_reside_gpu(carom_device *dev, const carom_md_step *c) {
#define FORMS_OF(PAIRS)                                                          \
    {                                                                            \
        resident_kernel<PAIRS, FORM_GENERAL>, resident_kernel<PAIRS, FORM_PLAIN> \
    }
    const pass_kernel kernels[][2] = {FORMS_OF(ONE_LJ), FORMS_OF(LJ_BY_TYPE), FORMS_OF(ANY_ALIKE),
                                      FORMS_OF(ANY_BY_TYPE)};
    step_pass at = {};
    at.rows = c->rows[0];
    at.team_log2 = c->team_log2[0];
    at.is_first = true;
    at.is_last = step_needs_last_terms(c);
    const bool is_plain = step_form_of(c) == FORM_PLAIN && !at.is_last;
    const int block = std::min((int)CLUSTER_BLOCK, (threads_of(c) / (CLUSTER_BLOCKS * WARP) + 1) * WARP);
    cudaLaunchAttribute cluster = {};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {CLUSTER_BLOCKS, 1, 1};
    const cudaLaunchConfig_t config = {dim3(CLUSTER_BLOCKS), dim3((unsigned)block), 0, stream_of(dev), &cluster, 1};
    succeeded(dev, cudaLaunchKernelEx(&config, kernels[gpu_pairs_of(&c->forces.pairs)][is_plain], *c, at));
}
