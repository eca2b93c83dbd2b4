/* Lives differ widely in length, so a thread whose photon has ended takes the next of its block's share at once. */
#include "core/device/launch.cuh"
#include "photons/transport.h"

template <bool HAS_PARTS> constexpr int BLOCKS_AT_ONCE = HAS_PARTS ? 4 : 8;

template <bool HAS_PARTS>
static __global__ void __launch_bounds__(BLOCK, BLOCKS_AT_ONCE<HAS_PARTS>)
    photon_kernel(const __grid_constant__ carom_photon_job job) {
    __shared__ int next;
    const int end = (int)((int64_t)job.count * (blockIdx.x + 1) / gridDim.x);
    if (threadIdx.x == 0) next = (int)((int64_t)job.count * blockIdx.x / gridDim.x);
    __syncthreads();
    const fluence_copy fluence = {job.fluence ? job.fluence + blockIdx.x % job.copies * job.copy_pitch : NULL, true};
    photon p;
    for (bool lives = false, has_work = true; __any_sync(WHOLE_WARP, has_work);) {
        if (!lives && has_work) {
            const int k = atomicAdd(&next, 1);
            has_work = k < end && *(volatile int *)&job.counters[1] == PHOTONS_END;
            if (has_work) lives = launch_photon(&job, HAS_PARTS, job.first + k, &p);
        }
        __syncwarp();
        if (lives) lives = fly(&job, HAS_PARTS, fluence, &p);
    }
}

template <bool HAS_PARTS> static void launch_photons(carom_device *dev, const carom_photon_job *job) {
    const size_t most = (size_t)dev->multiprocessors * BLOCKS_AT_ONCE<HAS_PARTS> * BLOCK;
    launch(dev, photon_kernel<HAS_PARTS>, min(most, (size_t)job->count), *job);
}

void carom_photons_run_gpu(carom_device *dev, const carom_photon_job *job) {
    (job->has_parts ? launch_photons<true> : launch_photons<false>)(dev, job);
}
