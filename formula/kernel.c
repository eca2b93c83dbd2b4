#include "formula/kernel.h"

#include "core/device/gpu.h"
#include "formula/cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* All that decides the binary, but for the compiler's version: a machine without a compiler can then use the cache. */
static void describe_target(const carom_device *dev, bool is_rough, char *flavour, size_t size) {
    if (dev->is_gpu) {
        snprintf(flavour, size, "Carom %s, CUDA %d, sm_%d%s", CAROM_VERSION, carom_gpu_runtime_version(),
                 dev->capability, is_rough ? ", rough" : "");
        return;
    }
    struct utsname host = {0};
    char library[64] = "";
    uname(&host);
    confstr(_CS_GNU_LIBC_VERSION, library, sizeof library);
    snprintf(flavour, size, "Carom %s, %s, %s,", CAROM_VERSION, host.machine, library);
    for (const char *const *option = carom_cc_options(); *option; option++)
        snprintf(flavour + strlen(flavour), size - strlen(flavour), " %s", *option);
}

static carom_status load(carom_device *dev, carom_binary binary, carom_kernel *kernel, carom_error *err) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) return carom_cubin_load(dev, binary, kernel, err);
#endif
    (void)dev;
    return carom_cc_load(binary, kernel, err);
}

static void unload(carom_device *dev, carom_kernel *kernel) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu && kernel->module) carom_cubin_unload(dev, kernel);
#endif
    if (!dev->is_gpu && kernel->module) carom_cc_unload(kernel);
    free(kernel->source);
}

static carom_status build(carom_device *dev, carom_kernel_def def, carom_kernel *kernel, carom_error *err) {
    carom_binary binary = {0};
    const int entry = carom_cache_lock(kernel->source);
    carom_status status = CAROM_OK;
    if (!carom_cache_read(entry, kernel->source, &binary)) {
        status = dev->is_gpu ? carom_nvrtc_compile(kernel->source, dev->capability, def, &binary, err)
                             : carom_cc_compile(kernel->source, def, &binary, err);
        if (status == CAROM_OK) carom_cache_write(entry, kernel->source, binary);
    }
    carom_cache_unlock(entry);
    if (status == CAROM_OK) status = load(dev, binary, kernel, err);
    free(binary.bytes);
    return status;
}

carom_status carom_kernel_provide(carom_kernels *kernels, carom_device *dev, carom_kernel_def def, carom_kernel *kernel,
                                  carom_error *err) {
    char flavour[512];
    describe_target(dev, def.is_rough, flavour, sizeof flavour);
    if (def.is_uncontracted) snprintf(flavour + strlen(flavour), sizeof flavour - strlen(flavour), ", uncontracted");
    *kernel = (carom_kernel){
        .source = carom_kernel_source(def, dev->is_gpu, flavour), .block = def.block, .shared_bytes = def.shared_bytes};
    if (!kernel->source) return carom_out_of_memory(err);
    for (size_t k = 0; k < kernels->count; k++) {
        if (strcmp(kernels->items[k].source, kernel->source) != 0) continue;
        free(kernel->source);
        *kernel = kernels->items[k];
        return CAROM_OK;
    }
    carom_status status = build(dev, def, kernel, err);
    if (status == CAROM_OK && !APPEND(*kernels, *kernel)) status = carom_out_of_memory(err);
    if (status != CAROM_OK) unload(dev, kernel);
    return status;
}

void carom_kernels_destroy(carom_kernels *kernels, carom_device *dev) {
    for (size_t k = 0; k < kernels->count; k++) unload(dev, &kernels->items[k]);
    free(kernels->items);
    *kernels = (carom_kernels){0};
}

void carom_kernel_call(const carom_kernel *kernel, const void *arguments, int thread) {
    void (*function)(const void *, int);
    memcpy((void *)&function, (const void *)&kernel->function, sizeof function);
    function(arguments, thread);
}

void carom_kernel_launch(carom_device *dev, const carom_kernel *kernel, size_t threads, const void *arguments) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) {
        carom_cubin_launch(dev, kernel, threads, arguments);
        return;
    }
#endif
#pragma omp parallel for schedule(static) num_threads(dev->threads) if (threads > 1)
    for (int thread = 0; thread < (int)threads; thread++) carom_kernel_call(kernel, arguments, thread);
}
