#include "core/device/fft.h"

#include "core/device/gpu.h"
#include "core/device/graph.h"
#include "core/grid/denormals.h"
#include "core/library.h"

#include <assert.h>
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As in cufft.h and fftw3.h. */
enum { CUFFT_C2C = 0x29, CUFFT_Z2Z = 0x69, FFTW_ESTIMATE = 1 << 6, FORWARD = -1, INVERSE = 1 };

typedef struct carom_fft_plans {
    int (*plan_on_gpu)(int *plan, int rank, int *n, int *in, int in_stride, int in_distance, int *out, int out_stride,
                       int out_distance, int type, int batch);
    int (*set_stream)(int plan, void *stream);
    int (*execute_on_gpu)(int plan, void *in, void *out, int direction);
    int (*destroy_on_gpu)(int plan);
    int of_gpu[FFT_AXES];
    bool is_planned[FFT_AXES];

    void *(*plan_on_cpu)(int rank, const int *n, int batch, void *in, const int *in_lengths, int in_stride,
                         int in_distance, void *out, const int *out_lengths, int out_stride, int out_distance, int sign,
                         unsigned flags);
    void (*execute_on_cpu)(void *plan, void *in, void *out);
    void (*destroy_on_cpu)(void *plan);
    void *of_cpu[3][2]; /* for a group of lines along each axis, each way */
    int group[3];
    carom_array buffers; /* a row for each thread */
} plans;

/* FFTW's planner is for one thread at a time. */
static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

static size_t cells_of(const carom_fft *fft) {
    return (size_t)fft->size[0] * (size_t)fft->size[1] * (size_t)fft->size[2];
}

static carom_status open_cufft(const carom_fft *fft, carom_error *err) {
    plans *p = fft->plans;
    char name[64];
    snprintf(name, sizeof name, "libcufft.so.%d", carom_gpu_runtime_version() / 1000 - 1);
    void *library = carom_library_open_nvidia(name, "cufft");
    if (library && carom_library_find(library, "cufftPlanMany", (void *)&p->plan_on_gpu) &&
        carom_library_find(library, "cufftSetStream", (void *)&p->set_stream) &&
        carom_library_find(library, fft->is_double ? "cufftExecZ2Z" : "cufftExecC2C", (void *)&p->execute_on_gpu) &&
        carom_library_find(library, "cufftDestroy", (void *)&p->destroy_on_gpu))
        return CAROM_OK;
    return carom_fail(
        err, CAROM_BAD_INPUT,
        "Fourier transforms on the GPU need cuFFT, and %s cannot be loaded; add its folder to LD_LIBRARY_PATH, "
        "install the wheel with its extra [cufft], or use --device cpu",
        name);
}

static carom_status run_on_gpu(const carom_fft *fft, carom_fft_axes axes, int direction, void *data, carom_error *err) {
    plans *p = fft->plans;
    assert(axes < FFT_AXES);
    const int d = fft->dimensions, row = fft->size[0];
    int lengths[] = {fft->size[2], fft->size[1], row}, *first = axes == FFT_ALONG_X ? lengths + 2 : lengths + 3 - d;
    const int rank = axes == FFT_ALL_AXES ? d : axes == FFT_ALONG_X ? 1 : d - 1;
    const int batch = axes == FFT_ALL_AXES ? 1 : axes == FFT_ALONG_X ? fft->size[1] * fft->size[2] : row;
    int *layout = axes == FFT_BUT_X ? first : NULL, *plan = &p->of_gpu[axes], result = 0;
    if (!p->is_planned[axes]) {
        result = p->plan_on_gpu(plan, rank, first, layout, row, 1, layout, row, 1,
                                fft->is_double ? CUFFT_Z2Z : CUFFT_C2C, batch);
        p->is_planned[axes] = result == 0;
#ifdef CAROM_WITH_CUDA
        /* A plan fills its tables in the default stream, for which ours does not wait. */
        carom_graph_wait_for_gpu();
#endif
        if (result == 0) result = p->set_stream(*plan, fft->device->stream);
    }
    if (result == 0) result = p->execute_on_gpu(*plan, data, data, direction);
    if (result == 0) return CAROM_OK;
    return carom_fail(err, CAROM_RUN_FAILED,
                      "cuFFT failed with the code %d, most likely for want of memory; use fewer cells, "
                      "in counts with small prime factors",
                      result);
}

static carom_status open_fftw(const carom_fft *fft, carom_error *err) {
    plans *p = fft->plans;
    const char *name = fft->is_double ? "libfftw3.so.3" : "libfftw3f.so.3";
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (library &&
        carom_library_find(library, fft->is_double ? "fftw_plan_many_dft" : "fftwf_plan_many_dft",
                           (void *)&p->plan_on_cpu) &&
        carom_library_find(library, fft->is_double ? "fftw_execute_dft" : "fftwf_execute_dft",
                           (void *)&p->execute_on_cpu) &&
        carom_library_find(library, fft->is_double ? "fftw_destroy_plan" : "fftwf_destroy_plan",
                           (void *)&p->destroy_on_cpu))
        return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT,
                      "Fourier transforms on the CPU need FFTW, and %s cannot be loaded; install it (on Debian, "
                      "libfftw3-dev), or add its folder to LD_LIBRARY_PATH",
                      name);
}

/* A group of lines is copied into one half of a buffer, and transformed into the other. So every line takes the same
 * plan, whichever thread has it. */
static carom_status plan_on_cpu(const carom_fft *fft, carom_error *err) {
    enum { GROUP = 8 };
    plans *p = fft->plans;
    const size_t bytes = fft->is_double ? 16 : 8;
    size_t widest = 0;
    for (int axis = 0; axis < fft->dimensions; axis++) {
        const size_t lines = cells_of(fft) / (size_t)fft->size[axis];
        p->group[axis] = lines < GROUP ? (int)lines : GROUP;
        const size_t width = ((size_t)p->group[axis] * (size_t)fft->size[axis] * bytes + 63) / 64 * 128;
        if (width > widest) widest = width;
    }
    TRY(carom_array_create(fft->device, CAROM_HOST, widest * (size_t)fft->device->threads, &p->buffers, err));
    bool is_planned = true;
    pthread_mutex_lock(&planner_lock);
    for (int k = 0; k < 2 * fft->dimensions; k++) {
        const int *length = &fft->size[k / 2];
        p->of_cpu[k / 2][k % 2] = p->plan_on_cpu(1, length, p->group[k / 2], p->buffers.data, NULL, 1, *length,
                                                 (char *)p->buffers.data + widest / 2, NULL, 1, *length,
                                                 k % 2 ? INVERSE : FORWARD, FFTW_ESTIMATE);
        is_planned &= p->of_cpu[k / 2][k % 2] != NULL;
    }
    pthread_mutex_unlock(&planner_lock);
    return is_planned ? CAROM_OK : carom_out_of_memory(err);
}

typedef struct {
    char *first;          /* line */
    size_t count, length; /* of the lines, and of each */
    size_t apart, stride; /* between lines and along one, in cells */
} line_group;

/* Pass the last two as constants. */
CAROM_INLINE void move_lines(line_group g, char *buffer, size_t bytes, bool is_back) {
    for (size_t at = 0; at < g.length; at++)
        for (size_t line = 0; line < g.count; line++) {
            char *cell = g.first + (line * g.apart + at * g.stride) * bytes,
                 *kept = buffer + (line * g.length + at) * bytes;
            memcpy(is_back ? cell : kept, is_back ? kept : cell, bytes);
        }
}

CAROM_INLINE void transform_lines(const plans *p, void *plan, line_group g, char *in, char *out, size_t bytes) {
    if (g.stride == 1 && g.apart == g.length)
        memcpy(in, g.first, g.count * g.length * bytes);
    else
        move_lines(g, in, bytes, false);
    p->execute_on_cpu(plan, in, out);
    if (g.stride == 1 && g.apart == g.length)
        memcpy(g.first, out, g.count * g.length * bytes);
    else
        move_lines(g, out, bytes, true);
}

static void run_along(const carom_fft *fft, int axis, bool is_inverse, void *data) {
    enum { MIN_FOR_THREADS = 1 << 13 };
    const plans *p = fft->plans;
    const size_t length = (size_t)fft->size[axis], group = (size_t)p->group[axis], bytes = fft->is_double ? 16 : 8;
    const size_t stride = (axis > 0 ? (size_t)fft->size[0] : 1) * (axis > 1 ? (size_t)fft->size[1] : 1);
    const size_t abreast = axis == 0 ? cells_of(fft) / length : stride, groups = (abreast + group - 1) / group;
    const size_t sheets = cells_of(fft) / length / abreast, width = p->buffers.width / (size_t)fft->device->threads;
#pragma omp parallel num_threads(fft->device->threads) if (cells_of(fft) >= MIN_FOR_THREADS && sheets * groups > 1)
    {
        char *in = (char *)p->buffers.data + (size_t)omp_get_thread_num() * width;
        const unsigned mode = denormals_flush();
#pragma omp for schedule(static) nowait
        for (size_t k = 0; k < sheets * groups; k++) {
            const size_t line = k % groups * group, apart = axis == 0 ? length : 1;
            const line_group g = {.first = (char *)data + (k / groups * length * stride + line * apart) * bytes,
                                  .count = abreast - line < group ? abreast - line : group,
                                  .length = length,
                                  .apart = apart,
                                  .stride = stride};
            if (fft->is_double)
                transform_lines(p, p->of_cpu[axis][is_inverse], g, in, in + width / 2, 16);
            else
                transform_lines(p, p->of_cpu[axis][is_inverse], g, in, in + width / 2, 8);
        }
        denormals_restore(mode);
    }
}

carom_status carom_fft_create(carom_fft *fft, carom_device *dev, int dimensions, const int size[3], bool is_double,
                              carom_error *err) {
    *fft = (carom_fft){.device = dev,
                       .dimensions = dimensions,
                       .size = {size[0], size[1], size[2]},
                       .is_double = is_double,
                       .plans = calloc(1, sizeof *fft->plans)};
    if (!fft->plans) return carom_out_of_memory(err);
    if (dev->is_gpu) return open_cufft(fft, err);
    TRY(open_fftw(fft, err));
    return plan_on_cpu(fft, err);
}

carom_status carom_fft_run(carom_fft *fft, carom_fft_axes axes, bool is_inverse, void *data, carom_error *err) {
    if (fft->device->is_gpu) return run_on_gpu(fft, axes, is_inverse ? INVERSE : FORWARD, data, err);
    for (int axis = axes == FFT_BUT_X; axis < (axes == FFT_ALONG_X ? 1 : fft->dimensions); axis++)
        run_along(fft, axis, is_inverse, data);
    return CAROM_OK;
}

void carom_fft_destroy(carom_fft *fft) {
    plans *p = fft->plans;
    if (!p) return;
    for (int k = 0; k < FFT_AXES; k++)
        if (p->is_planned[k]) p->destroy_on_gpu(p->of_gpu[k]);
    pthread_mutex_lock(&planner_lock);
    for (int k = 0; k < 6; k++)
        if (p->of_cpu[k / 2][k % 2]) p->destroy_on_cpu(p->of_cpu[k / 2][k % 2]);
    pthread_mutex_unlock(&planner_lock);
    carom_array_destroy(&p->buffers);
    free(p);
    fft->plans = NULL;
}
