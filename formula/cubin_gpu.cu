/* Loading and launching what NVRTC has compiled. That takes the driver's API, which the runtime has already loaded. */
#include "core/device/launch.cuh"
#include "formula/kernel.h"

#include <cuda.h>
#include <dlfcn.h>

static void *driver_address(const char *name) {
    static void *const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    return dlsym(library, name);
}
#define DRIVER(name) ((decltype(&(name)))driver_address(#name))

static const char *describe(CUresult result) {
    const char *text = NULL;
    DRIVER(cuGetErrorString)(result, &text);
    return text ? text : "an unknown error of the driver";
}

carom_status carom_cubin_load(carom_device *dev, carom_binary cubin, carom_kernel *kernel, carom_error *err) {
    /* The wait makes the runtime's context this thread's. */
    TRY(carom_device_wait(dev, err));
    CUmodule module = NULL;
    CUfunction function = NULL;
    CUresult result = DRIVER(cuModuleLoadData)(&module, cubin.bytes);
    if (result == CUDA_SUCCESS) result = DRIVER(cuModuleGetFunction)(&function, module, "carom_kernel_main");
    if (result == CUDA_SUCCESS && kernel->shared_bytes > 0)
        result = DRIVER(cuFuncSetAttribute)(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                            (int)kernel->shared_bytes);
    kernel->module = module;
    kernel->function = function;
    if (result == CUDA_SUCCESS) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT,
                      "the driver cannot load the compiled formulas: %s; upgrade it, or use --device cpu",
                      describe(result));
}

void carom_cubin_launch(carom_device *dev, const carom_kernel *kernel, size_t threads, const void *arguments) {
    static const auto launch_kernel = DRIVER(cuLaunchKernel);
    void *addresses[] = {(void *)arguments};
    const unsigned block = kernel->block ? (unsigned)kernel->block : (unsigned)BLOCK;
    const unsigned blocks = kernel->block ? (unsigned)((threads + block - 1) / block) : blocks_for(threads);
    const CUresult result = launch_kernel((CUfunction)kernel->function, blocks, 1, 1, block, 1, 1,
                                          (unsigned)kernel->shared_bytes, stream_of(dev), addresses, NULL);
    if (result != CUDA_SUCCESS && !dev->fault) dev->fault = describe(result);
}

void carom_cubin_unload(carom_device *dev, carom_kernel *kernel) {
    carom_device_wait(dev, NULL);
    DRIVER(cuModuleUnload)((CUmodule)kernel->module);
}
