#include "core/device/device.h"

#include "core/device/gpu.h"

#include <ctype.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool parse_gpu_index(const char *request, int *index) {
    *index = 0;
    if (strcmp(request, "gpu") == 0) return true;
    if (strncmp(request, "gpu:", 4) != 0 || !isdigit((unsigned char)request[4]) || strlen(request) > 8) return false;
    char *end;
    *index = (int)strtol(request + 4, &end, 10);
    return *end == '\0';
}

static void open_first_usable_gpu(carom_device *dev) {
    carom_error why = {""};
    int count = carom_gpu_count(&why);
    for (int index = 0; index < count; index++)
        if (carom_gpu_open(index, dev, &why) == CAROM_OK) return;
    snprintf(dev->why_not_gpu, sizeof dev->why_not_gpu, "%.255s", why.message);
}

carom_status carom_device_open(const char *request, int threads, carom_device *dev, carom_error *err) {
    *dev = (carom_device){.name = "cpu", .threads = threads > 0 ? threads : omp_get_max_threads()};
    if (strcmp(request, "cpu") == 0) return CAROM_OK;
    if (strcmp(request, "auto") == 0) {
        open_first_usable_gpu(dev);
        return CAROM_OK;
    }
    int index;
    if (!parse_gpu_index(request, &index))
        return carom_fail(err, CAROM_BAD_INPUT, "'%s' is not a device; use auto, cpu, gpu or gpu:N", request);
    carom_error why = {""};
    int count = carom_gpu_count(&why);
    if (count > 0 && index >= count) carom_error_set(&why, "the last GPU here is gpu:%d", count - 1);
    if (index < count && carom_gpu_open(index, dev, &why) == CAROM_OK) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT, "cannot use %s: %s; see `carom devices`, or use --device cpu", request,
                      why.message);
}

static int threads_among(const carom_ranks *ranks) {
    const int allowed = omp_get_max_threads(), share = (int)sysconf(_SC_NPROCESSORS_ONLN) / ranks->count_here;
    return getenv("OMP_NUM_THREADS") || allowed < share ? allowed : share > 1 ? share : 1;
}

static carom_status open_in_turn(int own_here, const char *request, int threads, carom_device *dev, carom_error *err) {
    const int gpus = strcmp(request, "auto") == 0 || strcmp(request, "gpu") == 0 ? carom_gpu_count(NULL) : 0;
    char own[32];
    if (gpus > 0) snprintf(own, sizeof own, "gpu:%d", own_here % gpus);
    return carom_device_open(gpus > 0 ? own : request, threads, dev, err);
}

void carom_device_anticipate(int own_here, const char *request) {
    carom_device dev;
    if (open_in_turn(own_here, request, 1, &dev, NULL) == CAROM_OK) carom_device_close(&dev);
}

carom_status carom_device_open_among(carom_ranks *ranks, const char *request, int threads, carom_device *dev,
                                     carom_error *err) {
    if (!ranks) return carom_device_open(request, threads, dev, err);
    TRY(open_in_turn(ranks->own_here, request, threads > 0 ? threads : threads_among(ranks), dev, err));
    dev->ranks = ranks;
    int64_t with_gpu = dev->is_gpu;
    TRY(carom_allreduce_sum_int(ranks, &with_gpu, 1, err));
    if (with_gpu == 0 || with_gpu == ranks->count) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT, "only %d of the %d ranks have a GPU; give each one, or use --device cpu",
                      (int)with_gpu, ranks->count);
}

void carom_device_close(carom_device *dev) {
    if (dev->is_gpu) carom_gpu_close(dev);
    dev->is_gpu = false;
}

void carom_device_enter(carom_device *dev) {
    if (dev->is_gpu) carom_gpu_enter(dev);
}

carom_status carom_device_wait(carom_device *dev, carom_error *err) {
    if (dev->is_gpu) carom_gpu_wait(dev);
    if (!dev->fault) return CAROM_OK;
    return carom_fail(err, CAROM_RUN_FAILED, "the GPU failed: %s; check it with nvidia-smi, or use --device cpu",
                      dev->fault);
}

carom_error carom_device_describe(const carom_device *dev) {
    carom_error text;
    if (dev->is_gpu)
        carom_error_set(&text, "gpu:%d, %s%s", dev->index, dev->name,
                        !dev->ranks                ? ""
                        : dev->ranks->reaches_gpus ? "; MPI reaches the GPUs' memory"
                                                   : "; messages pass through pinned memory");
    else
        carom_error_set(&text, "the cpu, with %d thread%s%s%s%s", dev->threads, dev->threads > 1 ? "s" : "",
                        *dev->why_not_gpu ? " (no GPU: " : "", dev->why_not_gpu, *dev->why_not_gpu ? ")" : "");
    if (dev->ranks) carom_error_prefix(&text, "%d ranks, of which the first has ", dev->ranks->count);
    return text;
}

size_t carom_device_free_bytes(carom_device *dev) {
    return dev->is_gpu ? carom_gpu_free_bytes(dev) : carom_host_free_bytes();
}

bool carom_host_has_switch(const char *name) {
    const char *value = getenv(name);
    return value && *value && strcmp(value, "0") != 0;
}

bool carom_host_has_avx2(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && !carom_host_has_switch("CAROM_NO_AVX2");
#else
    return false;
#endif
}

double carom_host_seconds(void) { return omp_get_wtime(); }
