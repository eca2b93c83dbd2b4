/* Memory that is lent to other libraries. A pool spares a loop that reads the state the cost of cudaMalloc. */
#include "core/device/gpu.h"
#include "core/device/graph.h"
#include "core/device/launch.cuh"

#include <map>
#include <mutex>

/* NULL for a GPU that has no pools. */
static cudaMemPool_t pool_of(int index) {
    static std::mutex lock;
    /* It is never destroyed, as arrays may be dropped while the process exits. */
    static auto *pools = new std::map<int, cudaMemPool_t>;
    const std::lock_guard<std::mutex> held(lock);
    const auto [at, is_new] = pools->try_emplace(index, nullptr);
    if (!is_new) return at->second;
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = index;
    uint64_t kept_bytes = (uint64_t)1 << 30;
    if (cudaMemPoolCreate(&at->second, &properties) == cudaSuccess)
        cudaMemPoolSetAttribute(at->second, cudaMemPoolAttrReleaseThreshold, &kept_bytes);
    cudaGetLastError();
    return at->second;
}

void *carom_gpu_lend(carom_device *dev, size_t bytes) {
    void *data = NULL;
    cudaMemPool_t pool = pool_of(dev->index);
    if ((pool ? cudaMallocFromPoolAsync(&data, bytes, pool, stream_of(dev)) : cudaMalloc(&data, bytes)) == cudaSuccess)
        return data;
    cudaGetLastError();
    return NULL;
}

/* CuPy and PyTorch let go of foreign memory while their kernels on it are still queued, on streams unknown to us. */
void carom_gpu_take_back(int index, void *data) {
    int callers = index;
    cudaGetDevice(&callers);
    cudaSetDevice(index);
    carom_graph_wait_for_gpu();
    if (pool_of(index))
        cudaFreeAsync(data, cudaStreamPerThread);
    else
        cudaFree(data);
    if (callers != index) cudaSetDevice(callers);
    cudaGetLastError();
}
