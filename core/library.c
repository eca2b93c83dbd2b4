#include "core/library.h"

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
