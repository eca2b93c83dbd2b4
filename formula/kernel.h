/* formula/kernel.h: kernels that are compiled at run time, by NVRTC for a GPU and by the system's C compiler for the
 * CPU. Their hand-written parts lie in the folders named `runtime`, whose files are built into the library as text,
 * with all that they include. Each such .c file is one kernel: see KERNEL in formula/runtime/lanes.h. */
#pragma once

#include "core/device/device.h"
#include "core/dynarray.h"

CAROM_BEGIN_C

typedef struct {
    const char *path;      /* of the kernel's file, from the project's root */
    const char *example;   /* the header that it includes for the formulas, which shows their form */
    const char *generated; /* the text that takes that header's place */
    bool is_rough;         /* in single precision, a GPU may divide and take roots to two units in the last place */
    bool is_uncontracted;  /* the compiler fuses nothing itself, so code has the same bits wherever it is inlined */
    int block;             /* its threads on a GPU; 0 for the usual number */
    size_t shared_bytes;   /* of each block */
} carom_kernel_def;

typedef struct {
    char *source;
    void *module, *function;
    int file; /* in memory, from which the CPU's module is mapped */
    int block;
    size_t shared_bytes;
} carom_kernel;

/* Those of one device. A zeroed list is an empty one. */
typedef DYNARRAY(carom_kernel) carom_kernels;

/* From the list, or else the cache, or else the compiler. The kernel lasts as long as the list. */
carom_status carom_kernel_provide(carom_kernels *kernels, carom_device *dev, carom_kernel_def def, carom_kernel *kernel,
                                  carom_error *err);
void carom_kernels_destroy(carom_kernels *kernels, carom_device *dev);

/* Queues it on so many threads of a GPU, or calls it with each such number on the CPU's. The arguments are copied. */
void carom_kernel_launch(carom_device *dev, const carom_kernel *kernel, size_t threads, const void *arguments);
/* For a caller on the CPU that has threads of its own. */
void carom_kernel_call(const carom_kernel *kernel, const void *arguments, int thread);

/* What the folder's own files share. Each result is the caller's to free. */
typedef struct {
    char *bytes;
    size_t size;
} carom_binary;

/* One text, with its includes in place. `flavour` goes first, in a comment. NULL if memory runs out. */
char *carom_kernel_source(carom_kernel_def def, bool is_gpu, const char *flavour);
/* The options for this processor. The list ends with NULL. */
const char *const *carom_cc_options(void);
carom_status carom_cc_compile(const char *source, carom_kernel_def def, carom_binary *library, carom_error *err);
carom_status carom_cc_load(carom_binary library, carom_kernel *kernel, carom_error *err);
void carom_cc_unload(carom_kernel *kernel);
/* Needs no GPU. `capability` is 90 for 9.0. */
carom_status carom_nvrtc_compile(const char *source, int capability, carom_kernel_def def, carom_binary *cubin,
                                 carom_error *err);
carom_status carom_cubin_load(carom_device *dev, carom_binary cubin, carom_kernel *kernel, carom_error *err);
void carom_cubin_launch(carom_device *dev, const carom_kernel *kernel, size_t threads, const void *arguments);
void carom_cubin_unload(carom_device *dev, carom_kernel *kernel);

CAROM_END_C
