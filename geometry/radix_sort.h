/* geometry/radix_sort.h: a stable sort by whole keys, for the corners, edges and triangles of large meshes. */
#pragma once

#include "core/portable.h"

typedef struct {
    uint64_t key;
    int index;
} carom_keyed;

/* It is quickest if the keys differ in their high bits. Returns false if memory runs out. */
bool carom_radix_sort(carom_keyed *items, size_t count);
