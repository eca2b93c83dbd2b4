#include "core/device/gpu.h"

#include <stdlib.h>

int carom_gpu_runtime_version(void) { return 0; }

int carom_gpu_count(carom_error *why) {
    carom_error_set(why, "this build was made without the CUDA toolkit");
    return 0;
}

void carom_gpu_clear(carom_device *dev, void *data, size_t bytes) {
    (void)dev;
    (void)data;
    (void)bytes;
}
void carom_trace_begin(const char *name) { (void)name; }
void carom_trace_end(void) {}

/* As the count is 0, no GPU is opened, and nothing below is reached. */
#define UNUSED __attribute__((unused))
carom_status carom_gpu_open(UNUSED int index, UNUSED carom_device *dev, UNUSED carom_error *why) { abort(); }
void carom_gpu_close(UNUSED carom_device *dev) { abort(); }
void carom_gpu_enter(UNUSED carom_device *dev) { abort(); }
void carom_gpu_wait(UNUSED carom_device *dev) { abort(); }
size_t carom_gpu_free_bytes(UNUSED carom_device *dev) { abort(); }
void carom_gpu_allocate(UNUSED carom_array *array) { abort(); }
void carom_gpu_release(UNUSED carom_array *array) { abort(); }
void carom_gpu_copy(UNUSED carom_device *dev, UNUSED const carom_array *to, UNUSED const carom_array *from) { abort(); }
void *carom_gpu_lend(UNUSED carom_device *dev, UNUSED size_t bytes) { abort(); }
void carom_gpu_take_back(UNUSED int index, UNUSED void *data) { abort(); }
