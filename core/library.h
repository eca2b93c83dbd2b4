/* core/library.h: libraries that are loaded when they are first needed, and stay. */
#pragma once

#include <stdbool.h>

/* A relative folder is taken from libcarom's own. Returns NULL if it cannot be loaded, and dlerror says why. */
void *carom_library_open(const char *folder, const char *name, int flags);
/* From NVIDIA's wheel beside Carom's, which has it in that package; or by the loader; or from the build's toolkit. */
void *carom_library_open_nvidia(const char *name, const char *package);
/* `function` points at a pointer to one. */
bool carom_library_find(void *library, const char *name, void *function);
