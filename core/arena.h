/* core/arena.h: host allocations that share one lifetime, and are freed together. A zeroed arena is an empty one. */
#pragma once

#include "core/error.h"

typedef struct {
    struct arena_block *newest;
} carom_arena;

/* The memory is zeroed. Each returns NULL if there is none. */
void *carom_arena_take(carom_arena *arena, size_t count, size_t size);
char *carom_arena_print(carom_arena *arena, const char *format, ...) CAROM_PRINTF(2, 3);
/* As carom_arena_take, for an object that holds other resources: `release` is called on it before it is freed. */
void *carom_arena_take_object(carom_arena *arena, size_t size, void (*release)(void *));
/* Moves all of `newer` into the first. */
void carom_arena_merge(carom_arena *arena, carom_arena *newer);
void carom_arena_destroy(carom_arena *arena);

/* Points `target` at `count` new elements, or returns from the calling function with an error. */
#define TRY_TAKE(arena, target, count, err)                                    \
    do {                                                                       \
        (target) = carom_arena_take(arena, (size_t)(count), sizeof *(target)); \
        if (!(target)) return carom_out_of_memory(err);                        \
    } while (0)
