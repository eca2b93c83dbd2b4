/* core/growing.h: arrays on the host that grow at their end. A zeroed list is an empty one; free its `items`. */
#pragma once

#include "core/portable.h"

#define GROWING(type)           \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Makes room for one more, where `items` points at a list's pointer. Returns false if there is no memory. */
bool carom_make_room(void *items, size_t count, size_t *capacity, size_t size);

/* Is false if there is no memory. */
#define APPEND(list, item)                                                                           \
    (carom_make_room((void *)&(list).items, (list).count, &(list).capacity, sizeof *(list).items) && \
     ((list).items[(list).count++] = (item), true))
