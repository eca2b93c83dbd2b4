/* model/yaml/node.h: a scene as a tree of text, in which every node knows where it was written. Nodes live in an arena.
 */
#pragma once

#include "core/arena.h"

typedef struct {
    const char *file;
    int line, column; /* from 1; the line is 0 in a command's option */
} carom_place;

typedef enum { NODE_NULL, NODE_TEXT, NODE_LIST, NODE_MAP } carom_node_kind;

typedef struct carom_node carom_node;
struct carom_node {
    carom_node_kind kind;
    const char *text; /* empty in a list or a map */
    const char *key;  /* in its map; NULL elsewhere */
    carom_place place, key_place;
    bool is_used;    /* it has been read for its meaning */
    bool is_default; /* the reader has put it in */
    carom_node **items;
    int count, capacity;
};

/* Each returns NULL or false if memory runs out. A node borrows its strings. */
carom_node *carom_node_create(carom_arena *arena, carom_node_kind kind, const char *text, carom_place place);
bool carom_node_append(carom_arena *arena, carom_node *parent, carom_node *item);
/* A shallow copy shares the items, but has its own list of them. A deep one shares only the strings. */
carom_node *carom_node_copy(carom_arena *arena, const carom_node *node, bool is_deep);
/* Copies the strings of a tree into the arena, but puts `own_path` for each that is `scene_path` itself. */
bool carom_node_own_strings(carom_arena *arena, carom_node *node, const char *scene_path, const char *own_path);
/* Adds a key to a map, unless it is there, and returns its node. */
carom_node *carom_node_put(carom_arena *arena, carom_node *map, const char *key, carom_node_kind kind,
                           const char *text);
void carom_node_remove(carom_node *parent, int index);

/* -1 and NULL if the key is absent, or if `map` is NULL or no map. */
int carom_node_find(const carom_node *map, const char *key);
carom_node *carom_node_get(const carom_node *map, const char *key);
/* Whether some map within a node, which may be NULL, has that key, or a path that ends with it. */
bool carom_node_has_key(const carom_node *node, const char *key);
/* Such as "a list", for messages. */
const char *carom_node_describe(const carom_node *node);

void carom_place_prefix(carom_place place, carom_error *err);
#define place_fail(err, place, ...) \
    (carom_error_set(err, __VA_ARGS__), carom_place_prefix(place, err), (carom_status)CAROM_BAD_INPUT)
#define node_fail(err, node, ...) place_fail(err, (node)->place, __VA_ARGS__)
#define key_fail(err, node, ...) place_fail(err, (node)->key_place, __VA_ARGS__)
