/* core/device/gpu.h: the CUDA runtime as the rest of core/ uses it. gpu.cu implements it, or gpu_stub.c in a build
 * without the toolkit, where no GPU ever opens. */
#pragma once

#include "core/device/array.h"

CAROM_BEGIN_C

/* The version of the CUDA runtime in this build, as 13000 for 13.0; 0 without one. */
int carom_gpu_runtime_version(void);
/* When it returns 0, `why` says why. */
int carom_gpu_count(carom_error *why);
/* Leaves `dev` as it was on failure. */
carom_status carom_gpu_open(int index, carom_device *dev, carom_error *why);
void carom_gpu_close(carom_device *dev);
void carom_gpu_enter(carom_device *dev);
void carom_gpu_wait(carom_device *dev);
size_t carom_gpu_free_bytes(carom_device *dev);

/* Fills in `data`, zeroed, and `pitch`. Leaves `data` NULL if the memory is not there. */
void carom_gpu_allocate(carom_array *array);
void carom_gpu_release(carom_array *array);
void carom_gpu_copy(carom_device *dev, const carom_array *to, const carom_array *from);
void carom_gpu_clear(carom_device *dev, void *data, size_t bytes);

/* Memory for other libraries, whose streams may use it. The first returns NULL if there is none. */
void *carom_gpu_lend(carom_device *dev, size_t bytes);
void carom_gpu_take_back(int index, void *data);

/* Nested, named ranges for Nsight's timeline (NVTX). */
void carom_trace_begin(const char *name);
void carom_trace_end(void);

CAROM_END_C
