#include "geometry/radix_sort.h"

#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW = 48 };

static void insertion_sort(carom_keyed *items, size_t count) {
    for (size_t k = 1; k < count; k++) {
        const carom_keyed item = items[k];
        size_t at = k;
        for (; at > 0 && items[at - 1].key > item.key; at--) items[at] = items[at - 1];
        items[at] = item;
    }
}

/* The highest digit goes first, so that all later passes stay within the cache. */
static void sort_from_digit(carom_keyed *items, carom_keyed *spare, size_t count, int shift) {
    if (count <= FEW || shift < 0) {
        insertion_sort(items, count);
        return;
    }
    size_t ends[DIGITS + 1] = {0};
    for (size_t k = 0; k < count; k++) ends[(items[k].key >> shift) % DIGITS + 1]++;
    for (int digit = 0; digit < DIGITS; digit++) ends[digit + 1] += ends[digit];
    for (size_t k = 0; k < count; k++) spare[ends[(items[k].key >> shift) % DIGITS]++] = items[k];
    memcpy(items, spare, count * sizeof *items);
    for (size_t digit = 0, first = 0; digit < DIGITS; first = ends[digit++])
        sort_from_digit(items + first, spare, ends[digit] - first, shift - DIGIT_BITS);
}

bool carom_radix_sort(carom_keyed *items, size_t count) {
    carom_keyed *spare = malloc((count + 1) * sizeof *spare);
    if (!spare) return false;
    sort_from_digit(items, spare, count, 64 - DIGIT_BITS);
    free(spare);
    return true;
}
