/* core/device/device.h: where a simulation runs, the CPU's threads or one stream of one GPU.
 * Work on a GPU is queued. Its first failure is kept, and comes back from every later carom_device_wait. */
#pragma once

#include "core/mpi/comm.h"

CAROM_BEGIN_C

typedef struct {
    bool is_gpu;
    char name[256];                       /* "cpu", or the GPU's own name */
    char why_not_gpu[256];                /* set when "auto" chose the CPU */
    int threads;                          /* of the host */
    int index, capability;                /* of the GPU; capability 90 is 9.0 */
    int multiprocessors;                  /* of the GPU */
    size_t shared_bytes, shared_overhead; /* of one of those, and what the driver takes of it for each block */
    bool has_clusters, has_pool;          /* of thread blocks, and of memory */
    bool launches_early;                  /* see core/device/launch.cuh */
    bool is_shared;                       /* other runs of this process use the GPU meanwhile */
    void *stream;                         /* a cudaStream_t */
    const char *fault;                    /* the first failure of queued work, or NULL */
    size_t bytes, peak_bytes;             /* held in device arrays */
    size_t sent_bytes;                    /* from its memory to other ranks */
    carom_ranks *ranks;                   /* that share the run; NULL if none do */
} carom_device;

/* `request` is auto, cpu, gpu or gpu:N. With `threads` 0, OpenMP chooses. */
carom_status carom_device_open(const char *request, int threads, carom_device *dev, carom_error *err);
/* The same for one of some ranks. Those on a host take its GPUs in turn, unless one is named, and share its cores. */
carom_status carom_device_open_among(carom_ranks *ranks, const char *request, int threads, carom_device *dev,
                                     carom_error *err);
/* Makes current the GPU, if any, that this rank of its host will take. A failure is left for the opening to report. */
void carom_device_anticipate(int own_here, const char *request);
void carom_device_close(carom_device *dev);
/* Makes `dev` the calling thread's GPU. Every entry to the library that queues work calls it first. */
void carom_device_enter(carom_device *dev);
carom_status carom_device_wait(carom_device *dev, carom_error *err);
/* Such as "the cpu, with 2 threads (no GPU: ...)". */
carom_error carom_device_describe(const carom_device *dev);
size_t carom_device_free_bytes(carom_device *dev);

/* What the host can still give this process, within the limits of its control group. */
size_t carom_host_free_bytes(void);
/* Whether a variable of the environment is set, and is neither empty nor 0. */
bool carom_host_has_switch(const char *name);
bool carom_host_has_avx2(void);
double carom_host_seconds(void);

CAROM_END_C
