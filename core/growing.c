#include "core/growing.h"

#include <stdlib.h>
#include <string.h>

bool carom_make_room(void *items, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity) return true;
    void *held;
    memcpy((void *)&held, items, sizeof held);
    held = realloc(held, (2 * count + 16) * size);
    if (!held) return false;
    memcpy(items, (const void *)&held, sizeof held);
    *capacity = 2 * count + 16;
    return true;
}
