#include "core/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct arena_block {
    struct arena_block *older;
    void (*release)(void *);
    max_align_t payload[];
};

void *carom_arena_take_object(carom_arena *arena, size_t size, void (*release)(void *)) {
    struct arena_block *block = calloc(1, sizeof *block + size);
    if (!block) return NULL;
    block->older = arena->newest;
    block->release = release;
    arena->newest = block;
    return block->payload;
}

void *carom_arena_take(carom_arena *arena, size_t count, size_t size) {
    return count > PTRDIFF_MAX / size ? NULL : carom_arena_take_object(arena, count * size, NULL);
}

char *carom_arena_print(carom_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = carom_arena_take(arena, size, 1);
    if (!text) return NULL;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void carom_arena_destroy(carom_arena *arena) {
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        if (block->release) block->release(block->payload);
        free(block);
    }
}

void carom_arena_merge(carom_arena *arena, carom_arena *newer) {
    struct arena_block **end = &newer->newest;
    while (*end) end = &(*end)->older;
    *end = arena->newest;
    *arena = *newer;
    newer->newest = NULL;
}
