/* What this build can use on this machine. */
#include "api/entry.h"
#include "core/device/gpu.h"

static void print_gpu(FILE *stream, int index) {
    carom_device dev = {0};
    carom_error why;
    if (carom_gpu_open(index, &dev, &why) != CAROM_OK) {
        fprintf(stream, "gpu:%-3d not usable: %s\n", index, why.message);
        return;
    }
    fprintf(stream, "gpu:%-3d %s, compute capability %d.%d, %d multiprocessors, %.1f GB free\n", index, dev.name,
            dev.capability / 10, dev.capability % 10, dev.multiprocessors,
            1e-9 * (double)carom_device_free_bytes(&dev));
    carom_device_close(&dev);
}

static carom_status print_devices(FILE *stream, carom_error *err) {
    carom_device cpu;
    TRY(carom_device_open("cpu", 0, &cpu, err));
    const int runtime = carom_gpu_runtime_version();
    fprintf(stream, "Carom %s, in %s precision, ", carom_version(),
            sizeof(real) == sizeof(double) ? "double" : "mixed");
    if (runtime)
        fprintf(stream, "built with CUDA %d.%d\n", runtime / 1000, runtime % 1000 / 10);
    else
        fprintf(stream, "built without CUDA\n");
    fprintf(stream, "cpu     %d threads, %s, %.1f GB free\n", cpu.threads,
            carom_host_has_avx2() ? "AVX2" : "baseline instructions", 1e-9 * (double)carom_host_free_bytes());
    carom_error why;
    const int count = carom_gpu_count(&why);
    if (count == 0) fprintf(stream, "gpu     none: %s\n", why.message);
    for (int index = 0; index < count; index++) print_gpu(stream, index);
    carom_device chosen;
    TRY(carom_device_open("auto", 0, &chosen, err));
    const bool can_draw = carom_image_can_draw(&chosen, &why);
    fprintf(stream, "images  %s%s\n", can_draw ? "drawn with " : "none: ", why.message);
    carom_device_close(&chosen);
    return CAROM_OK;
}

static carom_status describe(char *text, size_t capacity, carom_error *err) {
    FILE *stream = fmemopen(text, capacity, "w");
    if (!stream) return carom_out_of_memory(err);
    const carom_status status = print_devices(stream, err);
    fclose(stream);
    text[capacity - 1] = '\0';
    return status;
}

carom_status carom_devices_describe(char *text, size_t capacity, carom_error *error) {
    if (capacity == 0) return CAROM_OK;
    REFUSE_NULL(text, error);
    RETURN_WITHIN(NULL, error, describe(text, capacity, error));
}
