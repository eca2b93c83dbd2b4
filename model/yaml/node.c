#include "model/yaml/node.h"

#include <string.h>

carom_node *carom_node_create(carom_arena *arena, carom_node_kind kind, const char *text, carom_place place) {
    carom_node *node = text ? carom_arena_take(arena, 1, sizeof *node) : NULL;
    if (node) *node = (carom_node){.kind = kind, .text = text, .place = place, .key_place = place};
    return node;
}

bool carom_node_append(carom_arena *arena, carom_node *parent, carom_node *item) {
    if (!item) return false;
    if (parent->count == parent->capacity) {
        const int capacity = 2 * parent->capacity + 4;
        carom_node **items = (carom_node **)carom_arena_take(arena, (size_t)capacity, sizeof(carom_node *));
        if (!items) return false;
        for (int k = 0; k < parent->count; k++) items[k] = parent->items[k];
        parent->items = items;
        parent->capacity = capacity;
    }
    parent->items[parent->count++] = item;
    return true;
}

carom_node *carom_node_copy(carom_arena *arena, const carom_node *node, bool is_deep) {
    carom_node *copy = carom_node_create(arena, node->kind, node->text, node->place);
    if (!copy) return NULL;
    copy->is_used = node->is_used;
    copy->is_default = node->is_default;
    copy->key = node->key;
    copy->key_place = node->key_place;
    for (int k = 0; k < node->count; k++)
        if (!carom_node_append(arena, copy, is_deep ? carom_node_copy(arena, node->items[k], true) : node->items[k]))
            return NULL;
    return copy;
}

carom_node *carom_node_put(carom_arena *arena, carom_node *map, const char *key, carom_node_kind kind,
                           const char *text) {
    carom_node *item = carom_node_get(map, key);
    if (item || !map) return item;
    item = carom_node_create(arena, kind, text, map->place);
    if (!carom_node_append(arena, map, item)) return NULL;
    item->key = key;
    item->is_default = true;
    return item;
}

void carom_node_remove(carom_node *parent, int index) {
    parent->count--;
    for (int k = index; k < parent->count; k++) parent->items[k] = parent->items[k + 1];
}

int carom_node_find(const carom_node *map, const char *key) {
    for (int k = 0; map && map->kind == NODE_MAP && k < map->count; k++)
        if (strcmp(map->items[k]->key, key) == 0) return k;
    return -1;
}

carom_node *carom_node_get(const carom_node *map, const char *key) {
    const int index = carom_node_find(map, key);
    return index < 0 ? NULL : map->items[index];
}

const char *carom_node_describe(const carom_node *node) {
    static const char *const names[] = {"nothing", "a single value", "a list", "a map"};
    return node->count == 1 && carom_node_get(node, "file") ? "an array or a file" : names[node->kind];
}

void carom_place_prefix(carom_place place, carom_error *err) {
    if (place.line > 0)
        carom_error_prefix(err, "%s:%d:%d: ", place.file, place.line, place.column);
    else
        carom_error_prefix(err, "%.200s: ", place.file);
}

bool carom_node_own_strings(carom_arena *arena, carom_node *node, const char *scene_path, const char *own_path) {
    const char **strings[] = {&node->text, &node->key, &node->place.file, &node->key_place.file};
    for (size_t k = 0; k < COUNT_OF(strings); k++) {
        if (!*strings[k]) continue;
        *strings[k] = *strings[k] == scene_path ? own_path : carom_arena_print(arena, "%s", *strings[k]);
        if (!*strings[k]) return false;
    }
    for (int k = 0; k < node->count; k++)
        if (!carom_node_own_strings(arena, node->items[k], scene_path, own_path)) return false;
    return true;
}

bool carom_node_has_key(const carom_node *node, const char *key) {
    for (int k = 0; node && k < node->count; k++) {
        const char *own = node->items[k]->key, *dot = own ? strrchr(own, '.') : NULL;
        if ((own && strcmp(dot ? dot + 1 : own, key) == 0) || carom_node_has_key(node->items[k], key)) return true;
    }
    return false;
}
