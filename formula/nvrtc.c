/* Kernels for a GPU. NVRTC is loaded when it is first needed, so Carom neither builds nor starts with it. */
#include "core/device/gpu.h"
#include "core/library.h"
#include "formula/kernel.h"

#include <stdio.h>
#include <stdlib.h>

/* As in nvrtc.h. Each returns 0 on success. */
#define NVRTC_CALLS(X)                                                                                   \
    X(CreateProgram, void **, const char *, const char *, int, const char *const *, const char *const *) \
    X(CompileProgram, void *, int, const char *const *)                                                  \
    X(GetProgramLogSize, void *, size_t *)                                                               \
    X(GetProgramLog, void *, char *)                                                                     \
    X(GetCUBINSize, void *, size_t *)                                                                    \
    X(GetCUBIN, void *, char *)                                                                          \
    X(DestroyProgram, void **)

#define MEMBER(name, ...) int (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
typedef struct {
    NVRTC_CALLS(MEMBER)
} nvrtc_calls;

/* That of the build's own major version, whose binaries every driver that runs this build accepts. It stays loaded. */
static carom_status open_nvrtc(nvrtc_calls *calls, carom_error *err) {
    const int major = carom_gpu_runtime_version() / 1000;
    if (major < 12)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "these formulas are compiled for the GPU, and an NVRTC that knows C++20 cannot be loaded; "
                          "build Carom with CUDA 12 or later, or use --device cpu");
    char name[64];
    snprintf(name, sizeof name, "libnvrtc.so.%d", major);
    void *library = carom_library_open_nvidia(name, "cuda_nvrtc");
#define FIND(name, ...) &&carom_library_find(library, "nvrtc" #name, (void *)&calls->name)
    if (library NVRTC_CALLS(FIND)) return CAROM_OK;
    return carom_fail(
        err, CAROM_BAD_INPUT,
        "these formulas are compiled for the GPU, and %s cannot be loaded; install NVRTC of CUDA %d and "
        "add its folder to LD_LIBRARY_PATH, install the wheel with its extra [nvrtc], or use --device cpu",
        name, major);
}

carom_status carom_nvrtc_compile(const char *source, int capability, carom_kernel_def def, carom_binary *cubin,
                                 carom_error *err) {
    nvrtc_calls nvrtc;
    TRY(open_nvrtc(&nvrtc, err));
    void *program;
    if (nvrtc.CreateProgram(&program, source, "kernel.cu", 0, NULL, NULL) != 0) return carom_out_of_memory(err);
    char architecture[64];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=sm_%d", capability);
    /* C++20 is for initialisers that name their members. */
    enum { ROUGH_OPTIONS = 2 }; /* the last */
    const char *const options[] = {architecture,
                                   "--std=c++20",
                                   "--device-as-default-execution-space",
                                   "--disable-warnings",
                                   def.is_uncontracted ? "--fmad=false" : "--fmad=true",
                                   "--prec-div=false",
                                   "--prec-sqrt=false"};
    const bool is_compiled =
        nvrtc.CompileProgram(program, (int)COUNT_OF(options) - (def.is_rough ? 0 : ROUGH_OPTIONS), options) == 0;
    const bool has_size = (is_compiled ? nvrtc.GetCUBINSize : nvrtc.GetProgramLogSize)(program, &cubin->size) == 0;
    cubin->bytes = has_size ? calloc(cubin->size + 1, 1) : NULL;
    const bool is_read =
        cubin->bytes && (is_compiled ? nvrtc.GetCUBIN : nvrtc.GetProgramLog)(program, cubin->bytes) == 0;
    nvrtc.DestroyProgram(&program);
    if (!is_read) return carom_out_of_memory(err);
    if (is_compiled) return CAROM_OK;
    return carom_fail(
        err, CAROM_BAD_INPUT,
        "NVRTC failed to compile these formulas; install a newer one, or use --device cpu. It said: %.700s",
        cubin->bytes);
}
