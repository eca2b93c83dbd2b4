#include "core/device/gpu.h"

#include "core/device/launch.cuh"

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static __global__ void probe_kernel(void) {}

int carom_gpu_runtime_version(void) { return CUDART_VERSION; }

int carom_gpu_count(carom_error *why) {
    int count = 0, driver = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaSuccess && count > 0) return count;
    cudaGetLastError();
    cudaDriverGetVersion(&driver);
    if (driver == 0)
        carom_error_set(why, "no NVIDIA driver is installed");
    else if (result == cudaErrorInsufficientDriver)
        carom_error_set(why, "the NVIDIA driver supports CUDA %d.%d, and this build needs %d", driver / 1000,
                        driver % 1000 / 10, CUDART_VERSION / 1000);
    else
        carom_error_set(why, "%s", cudaGetErrorString(result));
    return 0;
}

carom_status carom_gpu_open(int index, carom_device *dev, carom_error *why) {
    cudaDeviceProp properties;
    cudaFuncAttributes attributes;
    cudaStream_t stream = NULL;
    cudaError_t result = cudaGetDeviceProperties(&properties, index);
    if (result == cudaSuccess) result = cudaSetDevice(index);
    /* Fails on a GPU for which this build holds no code. */
    if (result == cudaSuccess) result = cudaFuncGetAttributes(&attributes, probe_kernel);
    if (result == cudaSuccess) result = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    if (result != cudaSuccess) {
        cudaGetLastError();
        if (result == cudaErrorNoKernelImageForDevice || result == cudaErrorInvalidDeviceFunction ||
            result == cudaErrorUnsupportedPtxVersion)
            return carom_fail(why, CAROM_BAD_INPUT,
                              "this build has no code for the %.64s (compute %d.%d); build Carom on this machine, or "
                              "with -DCAROM_GPUS=all",
                              properties.name, properties.major, properties.minor);
        return carom_fail(why, CAROM_BAD_INPUT, "%s", cudaGetErrorString(result));
    }
    dev->is_gpu = true;
    dev->index = index;
    dev->capability = 10 * properties.major + properties.minor;
    dev->multiprocessors = properties.multiProcessorCount;
    dev->shared_bytes = properties.sharedMemPerMultiprocessor;
    dev->shared_overhead = properties.reservedSharedMemPerBlock;
    /* Graphs record such launches from CUDA 12.3 on. */
    int driver = 0;
    cudaDriverGetVersion(&driver);
    dev->launches_early = attributes.ptxVersion >= 90 && driver >= 12030;
    dev->has_clusters = attributes.ptxVersion >= 90;
    dev->has_pool = properties.memoryPoolsSupported;
    dev->stream = stream;
    snprintf(dev->name, sizeof dev->name, "%s", properties.name);
    return CAROM_OK;
}

void carom_gpu_close(carom_device *dev) { cudaStreamDestroy(stream_of(dev)); }
void carom_gpu_enter(carom_device *dev) { succeeded(dev, cudaSetDevice(dev->index)); }
void carom_gpu_wait(carom_device *dev) { succeeded(dev, cudaStreamSynchronize(stream_of(dev))); }

size_t carom_gpu_free_bytes(carom_device *dev) {
    size_t free_bytes = 0, total = 0;
    succeeded(dev, cudaMemGetInfo(&free_bytes, &total));
    return free_bytes;
}

/* Pinning and unpinning wait for the whole GPU, and meanwhile hold up every thread that queues work. So small blocks
 * are kept for the next array, in a list for each power of two. A spare block's first word leads to the next. */
enum { LEAST_PINNED_LOG2 = 12, PINNED_SIZES = 6 };
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static void *spare_pinned[PINNED_SIZES];

static int pinned_class(const carom_array *array) {
    int size = 0;
    while (size < PINNED_SIZES && array->pitch * array->rows > (size_t)1 << (LEAST_PINNED_LOG2 + size)) size++;
    return size;
}

static cudaError_t pin(carom_array *array) {
    const int size = pinned_class(array);
    if (size < PINNED_SIZES) {
        pthread_mutex_lock(&spare_lock);
        array->data = spare_pinned[size];
        if (array->data) spare_pinned[size] = *(void **)array->data;
        pthread_mutex_unlock(&spare_lock);
        if (array->data) return cudaSuccess;
    }
    const size_t bytes = size < PINNED_SIZES ? (size_t)1 << (LEAST_PINNED_LOG2 + size) : array->pitch * array->rows;
    return cudaHostAlloc(&array->data, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
}

static cudaError_t unpin(const carom_array *array) {
    const int size = pinned_class(array);
    if (size == PINNED_SIZES) return cudaFreeHost(array->data);
    pthread_mutex_lock(&spare_lock);
    *(void **)array->data = spare_pinned[size];
    spare_pinned[size] = array->data;
    pthread_mutex_unlock(&spare_lock);
    return cudaSuccess;
}

/* The stream's pool does not wait for the whole GPU. MPI may not reach into it. */
static bool is_pooled(const carom_array *array) {
    enum { SMALL_BYTES = 1 << 22 };
    return array->device->has_pool && !array->device->ranks && array->rows == 1 && array->pitch <= SMALL_BYTES;
}

void carom_gpu_allocate(carom_array *array) {
    cudaError_t result;
    if (array->space != CAROM_DEVICE)
        result = pin(array);
    else if (array->rows > 1)
        result = cudaMallocPitch(&array->data, &array->pitch, array->width, array->rows);
    else if (is_pooled(array))
        result = cudaMallocAsync(&array->data, array->pitch, stream_of(array->device));
    else
        result = cudaMalloc(&array->data, array->pitch);
    size_t bytes = array->pitch * array->rows;
    if (result != cudaSuccess) {
        cudaGetLastError();
        array->data = NULL;
    } else if (array->space == CAROM_DEVICE) {
        succeeded(array->device, cudaMemsetAsync(array->data, 0, bytes, stream_of(array->device)));
    } else {
        memset(array->data, 0, bytes);
    }
}

void carom_gpu_release(carom_array *array) {
    carom_device *dev = array->device;
    carom_gpu_wait(dev);
    succeeded(dev, array->space != CAROM_DEVICE ? unpin(array)
                   : is_pooled(array)           ? cudaFreeAsync(array->data, stream_of(dev))
                                                : cudaFree(array->data));
}

void carom_gpu_copy(carom_device *dev, const carom_array *to, const carom_array *from) {
    /* A pitch may not exceed 2 GiB, which a single row can. */
    if (from->rows == 1)
        succeeded(dev, cudaMemcpyAsync(to->data, from->data, from->width, cudaMemcpyDefault, stream_of(dev)));
    else
        succeeded(dev, cudaMemcpy2DAsync(to->data, to->pitch, from->data, from->pitch, from->width, from->rows,
                                         cudaMemcpyDefault, stream_of(dev)));
}

void carom_gpu_clear(carom_device *dev, void *data, size_t bytes) {
    succeeded(dev, cudaMemsetAsync(data, 0, bytes, stream_of(dev)));
}

void carom_trace_begin(const char *name) { nvtxRangePushA(name); }
void carom_trace_end(void) { nvtxRangePop(); }
