#include "core/library.h"

#include "core/device/gpu.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

void *carom_library_open(const char *folder, const char *name, int flags) {
    static const char WITHIN = 0;
    Dl_info own;
    const char *slash = *folder != '/' && dladdr(&WITHIN, &own) ? strrchr(own.dli_fname, '/') : NULL;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s/%s", slash ? (int)(slash - own.dli_fname) + 1 : 0, slash ? own.dli_fname : "",
             folder, name);
    /* Never from the working directory. */
    return slash || *folder == '/' ? dlopen(path, flags) : dlopen(name, flags);
}

bool carom_library_find(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address;
}

void *carom_library_open_nvidia(const char *name, const char *package) {
    const int major = carom_gpu_runtime_version() / 1000;
    /* Where pip puts NVIDIA's wheel, from the library in Carom's. */
    char of_wheel[64];
    if (major == 12)
        snprintf(of_wheel, sizeof of_wheel, "../../nvidia/%s/lib", package);
    else
        snprintf(of_wheel, sizeof of_wheel, "../../nvidia/cu%d/lib", major);
    void *library = carom_library_open(of_wheel, name, RTLD_NOW | RTLD_LOCAL);
    if (!library) library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    return library ? library : carom_library_open(CAROM_CUDA_LIBRARIES, name, RTLD_NOW | RTLD_LOCAL);
}
