/* A warp takes free flights until several of its threads wait for something rarer, which they then do together: a
 * surface, the end of a photon, and the next of the block's share. After the loop that adds to the fluence, with its
 * atomics, threads go on apart until they are told to wait. */
#include "core/device/launch.cuh"
#include "photons/transport.h"

static constexpr __host__ __device__ int blocks_at_once(bool has_parts) { return has_parts ? 4 : 6; }

template <bool HAS_PARTS>
static __global__ void __launch_bounds__(BLOCK, blocks_at_once(HAS_PARTS))
    photon_kernel(const __grid_constant__ carom_photon_job job) {
    __shared__ int next;
    const int end = (int)((int64_t)job.count * (blockIdx.x + 1) / gridDim.x);
    if (threadIdx.x == 0) next = (int)((int64_t)job.count * blockIdx.x / gridDim.x);
    __syncthreads();
    const fluence_copy fluence = {job.fluence ? job.fluence + blockIdx.x % job.copies * job.copy_pitch : NULL, true};
    photon p = {};
    carom_medium m = job.media[0];
    for (bool lives = false, has_work = true, is_free = false; __any_sync(WHOLE_WARP, has_work);) {
        flight f = {};
        if (lives && !is_free) f = fly(&job, HAS_PARTS, fluence, &p, &m);
        __syncwarp();
        if (lives && !is_free) lives = end_flight(&job, HAS_PARTS, &p, &m, f);
        __syncwarp();
        if (!lives && has_work) {
            const int k = atomicAdd(&next, 1);
            has_work = k < end && *(volatile int *)&job.counters[1] == PHOTONS_END;
            if (has_work) lives = launch_photon(&job, HAS_PARTS, job.first + k, &p);
        }
        if (HAS_PARTS && lives) m = job.media[p.medium];
        const int enough = __popc(__ballot_sync(WHOLE_WARP, has_work)) * (HAS_PARTS ? 1 : 3) / 4;
        is_free = lives;
        do {
            if (is_free) is_free = fly_freely(&job, HAS_PARTS, fluence, &p, &m);
            __syncwarp();
            if (is_free) scatter(&job, m.anisotropy, &p);
        } while (__popc(__ballot_sync(WHOLE_WARP, is_free)) > enough);
    }
}

void carom_photons_run_gpu(carom_device *dev, const carom_photon_job *job) {
    const size_t most = (size_t)dev->multiprocessors * blocks_at_once(job->has_parts) * BLOCK;
    launch(dev, job->has_parts ? photon_kernel<true> : photon_kernel<false>,
           (size_t)job->count < most ? (size_t)job->count : most, *job);
}
