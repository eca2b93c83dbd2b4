/* core/device/fft.h: Fourier transforms of a complex grid in place, without normalising, by cuFFT or FFTW. Each is
 * loaded when it is first needed. No plan is chosen by timing, and the bits do not depend on the threads. */
#pragma once

#include "core/device/array.h"

typedef enum { FFT_ALL_AXES, FFT_ALONG_X, FFT_BUT_X, FFT_AXES } carom_fft_axes;

typedef struct {
    carom_device *device;
    int dimensions, size[3]; /* x runs fastest */
    bool is_double;
    struct carom_fft_plans *plans;
} carom_fft;

/* Fills a zeroed one. Destroy it after a failure too. CAROM_BAD_INPUT says that the library is missing. */
carom_status carom_fft_create(carom_fft *fft, carom_device *dev, int dimensions, const int size[3], bool is_double,
                              carom_error *err);
/* Queued on a GPU. */
carom_status carom_fft_run(carom_fft *fft, carom_fft_axes axes, bool is_inverse, void *data, carom_error *err);
void carom_fft_destroy(carom_fft *fft); /* accepts a zeroed one */
