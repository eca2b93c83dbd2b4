/* A warp takes free flights until several of its threads wait for something rarer, which they then do together: a
 * surface, the end of a photon, and the next of the block's share. */
#include "core/device/launch.cuh"
#include "photons/transport.h"

#include <stdlib.h>

template <bool HAS_PARTS, int BLOCKS_AT_ONCE>
static __global__ void __launch_bounds__(BLOCK, BLOCKS_AT_ONCE)
    photon_kernel(const __grid_constant__ carom_photon_job job, int share) {
    __shared__ int next;
    const int end = (int)((int64_t)job.count * (blockIdx.x + 1) / gridDim.x);
    if (threadIdx.x == 0) next = (int)((int64_t)job.count * blockIdx.x / gridDim.x);
    __syncthreads();
    const fluence_copy fluence = {job.fluence ? job.fluence + blockIdx.x % job.copies * job.copy_pitch : NULL, true};
    photon p = {};
    for (bool lives = false, has_work = true, is_free = false; __any_sync(WHOLE_WARP, has_work);) {
        if (lives && !is_free) lives = fly(&job, HAS_PARTS, fluence, &p);
        __syncwarp();
        if (!lives && has_work) {
            const int k = atomicAdd(&next, 1);
            has_work = k < end && *(volatile int *)&job.counters[1] == PHOTONS_END;
            if (has_work) lives = launch_photon(&job, HAS_PARTS, job.first + k, &p);
        }
        const carom_medium m = job.media[HAS_PARTS && lives ? p.medium : 0];
        const int enough = __popc(__ballot_sync(WHOLE_WARP, has_work)) * share / 8;
        is_free = lives;
        do {
            if (is_free) is_free = fly_freely(&job, HAS_PARTS, fluence, &p, &m);
        } while (__popc(__ballot_sync(WHOLE_WARP, is_free)) > enough);
    }
}

template <bool HAS_PARTS, int BLOCKS_AT_ONCE>
static void launch_photons(carom_device *dev, const carom_photon_job *job) {
    const size_t most = (size_t)dev->multiprocessors * BLOCKS_AT_ONCE * BLOCK;
    launch(dev, photon_kernel<HAS_PARTS, BLOCKS_AT_ONCE>, min(most, (size_t)job->count), *job,
           getenv("CAROM_X_SHARE") ? atoi(getenv("CAROM_X_SHARE"))
           : HAS_PARTS             ? 4
                                   : 6);
}

void carom_photons_run_gpu(carom_device *dev, const carom_photon_job *job) {
    const int x = getenv("CAROM_X_BLOCKS") ? atoi(getenv("CAROM_X_BLOCKS")) : 0;
    (job->has_parts ? x ? launch_photons<true, 3> : launch_photons<true, 4>
     : x == 4       ? launch_photons<false, 4>
     : x == 8       ? launch_photons<false, 8>
                    : launch_photons<false, 6>)(dev, job);
}
