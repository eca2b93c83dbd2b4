#include "model/yaml/keys.h"

#include "core/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

carom_status carom_read_number(carom_reader *reader, const carom_node *node, const char *name, carom_range range,
                               double *value, carom_error *err) {
    TRY(carom_formula_number(&reader->scope, node, value, err));
    if (range == POSITIVE && *value <= 0)
        return node_fail(err, node, "'%s' is %g, and must be positive; give a value above 0", name, *value);
    if (range == NOT_NEGATIVE && *value < 0)
        return node_fail(err, node, "'%s' is %g, and cannot be negative; give 0 or more", name, *value);
    if (range == FRACTION && (*value < 0 || *value > 1))
        return node_fail(err, node, "'%s' is %g; give a value from 0 to 1", name, *value);
    if (fabs(*value) > LARGEST_IN_SCENE || (range != ANY_VALUE && *value != 0 && *value < 1 / LARGEST_IN_SCENE))
        return node_fail(err, node, "'%s' is %g, which is out of range; choose units in which it is nearer to 1", name,
                         *value);
    return CAROM_OK;
}

carom_status carom_read_integer(carom_reader *reader, const carom_node *node, const char *name, carom_range range,
                                int64_t *value, carom_error *err) {
    double number;
    TRY(carom_read_number(reader, node, name, range, &number, err));
    if (fabs(number) >= 0x1p53)
        return node_fail(err, node, "'%s' is %g, which is too large; keep it below 2^53", name, number);
    /* A formula such as 1000^(1/3) misses its whole value by rounding. */
    if (fabs(number - rint(number)) > 1e-14 * fabs(number))
        return node_fail(err, node, "'%s' is %.15g, and must be a whole number; give one, or use round()", name,
                         number);
    *value = (int64_t)rint(number);
    return CAROM_OK;
}

carom_status carom_expect_list(const carom_node *node, const char *name, int count, carom_error *err) {
    if (node->kind != NODE_LIST)
        return node_fail(err, node, "'%s' is %s; give a list of %d in brackets", name, carom_node_describe(node),
                         count);
    if (node->count == count) return CAROM_OK;
    return node_fail(err, node, "'%s' needs %d entries, and has %d; give %d%s", name, count, node->count, count,
                     node->count > count ? ", with decimals written as 1.5 and formulas in quotes" : "");
}

static carom_status expect_vector(const carom_reader *reader, const carom_node *node, const char *name,
                                  carom_error *err) {
    if (node->kind == NODE_LIST && node->count == 3 && reader->dimensions == 2)
        return node_fail(
            err, node,
            "'%s' needs 2 entries, and has 3; give 2, as the scene has two dimensions, with decimals written as 1.5",
            name);
    return carom_expect_list(node, name, reader->dimensions, err);
}

carom_status carom_read_numbers(carom_reader *reader, const carom_node *node, const char *name, carom_range range,
                                int count, double *values, carom_error *err) {
    TRY(carom_expect_list(node, name, count, err));
    for (int k = 0; k < count; k++) TRY(carom_read_number(reader, node->items[k], name, range, &values[k], err));
    return CAROM_OK;
}

carom_status carom_read_formulas(carom_reader *reader, const carom_node *node, const char *name,
                                 const char *const *variables, carom_formula formulas[3], carom_error *err) {
    if (!node) return CAROM_OK;
    TRY(expect_vector(reader, node, name, err));
    for (int k = 0; k < reader->dimensions; k++)
        TRY(carom_formula_compile(&reader->scope, node->items[k], variables, &formulas[k], err));
    return CAROM_OK;
}

carom_status carom_read_boolean(const carom_node *node, const char *name, bool *value, carom_error *err) {
    *value = strcasecmp(node->text, "true") == 0;
    if (*value || strcasecmp(node->text, "false") == 0) return CAROM_OK;
    return node_fail(err, node, "'%s' is a switch; write true or false", name);
}

static carom_status read_counts(carom_reader *reader, const carom_node *node, const carom_key *key, double *counts,
                                carom_error *err) {
    TRY(expect_vector(reader, node, key->name, err));
    counts[2] = 1;
    for (int k = 0; k < reader->dimensions; k++) {
        int64_t count;
        TRY(carom_read_integer(reader, node->items[k], key->name, key->range, &count, err));
        counts[k] = (double)count;
    }
    return CAROM_OK;
}

carom_status carom_read_choice(const carom_node *node, const char *name, const char *const *choices, int *index,
                               carom_error *err) {
    for (*index = 0; choices[*index]; ++*index)
        if (strcmp(node->text, choices[*index]) == 0) return CAROM_OK;
    carom_spelling spelling = {.word = node->text};
    carom_spelling_offer_all(&spelling, choices);
    return node_fail(err, node, "'%s' cannot be '%.80s'; %s", name,
                     node->kind == NODE_TEXT ? node->text : carom_node_describe(node),
                     carom_spelling_advice(&spelling, ""));
}

static carom_status expect_kind(const carom_node *node, const char *name, carom_node_kind kind, carom_error *err) {
    static const char *const remedies[] = {[NODE_TEXT] = "give a word or a name",
                                           [NODE_LIST] = "give a list, in brackets or with a dash before each entry",
                                           [NODE_MAP] = "give a map, as {key: value}"};
    return node->kind == kind ? CAROM_OK
                              : node_fail(err, node, "'%s' is %s; %s", name, carom_node_describe(node), remedies[kind]);
}

static carom_status read_value(carom_reader *reader, carom_node *node, const carom_key *key, void *out,
                               carom_error *err) {
    void *to = (char *)out + key->offset;
    node->is_used = true;
    switch (key->kind) {
    case KEY_NUMBER: return carom_read_number(reader, node, key->name, key->range, to, err);
    case KEY_INTEGER: return carom_read_integer(reader, node, key->name, key->range, to, err);
    case KEY_BOOLEAN: return carom_read_boolean(node, key->name, to, err);
    case KEY_CHOICE: return carom_read_choice(node, key->name, key->choices, to, err);
    case KEY_VECTOR:
        TRY(expect_vector(reader, node, key->name, err));
        return carom_read_numbers(reader, node, key->name, key->range, reader->dimensions, to, err);
    case KEY_COUNTS: return read_counts(reader, node, key, to, err);
    case KEY_TEXT: *(const char **)to = node->text; return expect_kind(node, key->name, NODE_TEXT, err);
    case KEY_LIST: TRY(expect_kind(node, key->name, NODE_LIST, err)); break;
    case KEY_MAP: TRY(expect_kind(node, key->name, NODE_MAP, err)); break;
    case KEY_OTHER: break;
    }
    *(carom_node **)to = node;
    return CAROM_OK;
}

static const char *hint_for(const carom_section *section, const char *key, const char *otherwise) {
    for (const carom_hint *hint = section->hints; hint && hint->key; hint++)
        if (strcmp(hint->key, key) == 0) return hint->advice;
    return otherwise;
}

static carom_status check_known(const carom_node *item, const carom_section *section, carom_error *err) {
    const char *noun = section->noun;
    for (const carom_section *s = section; s; s = s->beside)
        for (size_t k = 0; k < s->count; k++)
            if (strcmp(item->key, s->keys[k].name) == 0) return CAROM_OK;
    carom_spelling spelling = {.word = item->key};
    for (const carom_section *s = section; s; s = s->beside)
        for (size_t k = 0; k < s->count; k++) carom_spelling_offer(&spelling, s->keys[k].name);
    /* Between braces, a comma inside a value starts a new key. */
    const bool is_bare = item->kind == NODE_NULL && !*item->text;
    if (is_bare && isdigit((unsigned char)*item->key) && !strchr(item->key, ')'))
        return key_fail(err, item, "a comma makes a key of '%.40s'; write decimals with a point, as 1.5", item->key);
    if (is_bare && strchr(item->key, ')'))
        return key_fail(err, item, "a comma makes a key of '%.40s'; put the formula in quotes", item->key);
    if (is_bare && strchr(item->key, ':'))
        return key_fail(err, item, "'%.40s' reads as one word; put a space after the colon", item->key);

    return key_fail(err, item, "unknown key '%.80s' in %s; %s", item->key, noun,
                    hint_for(section, item->key, carom_spelling_advice(&spelling, "")));
}

static carom_status check_items(carom_node *map, const carom_section *section, carom_error *err) {
    if (map->kind != NODE_MAP)
        return node_fail(err, map, "%s stands where %s should; give a map, as {key: value}", carom_node_describe(map),
                         section->noun);
    for (int k = 0; k < map->count; k++) TRY(check_known(map->items[k], section, err));
    for (int k = map->count - 1; k >= 0; k--) {
        const carom_node *item = map->items[k];
        if (item->kind != NODE_NULL) continue;
        if (!*item->text)
            return key_fail(err, item, "'%s' has no value; give one, in quotes if it begins with #, or remove the key",
                            item->key);
        carom_node_remove(map, k);
    }
    return CAROM_OK;
}

/* Checks the group of a key, and finds the row of the member that is given, or -1. */
static carom_status check_group(const carom_node *map, const carom_section *section, const carom_key *key, int *given,
                                carom_error *err) {
    carom_spelling members = {.word = ""};
    *given = -1;
    for (int k = 0; k < (int)section->count; k++) {
        if (section->keys[k].group != key->group) continue;
        carom_spelling_offer(&members, section->keys[k].name);
        const carom_node *item = carom_node_get(map, section->keys[k].name);
        if (item && *given >= 0)
            return key_fail(
                err, item, "'%s' and '%s' exclude each other in %s; keep one (with --set or `set`, null removes a key)",
                section->keys[*given].name, item->key, section->noun);
        if (item) *given = k;
    }
    return *given >= 0 || !key->required
               ? CAROM_OK
               : node_fail(err, map, "%s lacks a key; add one of %s", section->noun, members.known);
}

/* Leaves of each [text](target) its text. */
static const char *without_links(const char *doc, char *plain, size_t room) {
    size_t length = 0;
    for (const char *at = doc; *at && length + 1 < room; at++) {
        if (at[0] == ']' && at[1] == '(')
            at += strcspn(at, ")");
        else if (*at != '[' || strncmp(at + strcspn(at, "]"), "](", 2) != 0)
            plain[length++] = *at;
    }
    plain[length] = '\0';
    return plain;
}

static carom_status read_key(carom_reader *reader, carom_node *map, const carom_section *section, const carom_key *key,
                             void *out, carom_error *err) {
    if (key->fallback && !carom_node_put(reader->scope.arena, map, key->name, NODE_TEXT, key->fallback))
        return carom_out_of_memory(err);
    carom_node *item = carom_node_get(map, key->name);
    if (item) return read_value(reader, item, key, out, err);
    if (!key->required || key->group) return CAROM_OK;
    char doc[512];
    return node_fail(err, map, "%s lacks '%s'; add it. %s", section->noun, key->name,
                     without_links(key->doc, doc, sizeof doc));
}

carom_status carom_keys_read(carom_reader *reader, carom_node *map, const carom_section *section, void *out,
                             carom_error *err) {
    TRY(check_items(map, section, err));
    int variant = 0;
    for (size_t k = 0; k < section->count; k++) {
        const carom_key *key = &section->keys[k];
        const carom_node *item = carom_node_get(map, key->name);
        if (section->variants && key->only && !(key->only >> variant & 1)) {
            /* A default that was filled in under another variant asks for nothing. */
            if (!item || section->keeps_idle_keys || (key->fallback && strcmp(item->text, key->fallback) == 0))
                continue;
            return key_fail(err, item, "'%s' has no use with '%s'; %s", key->name, section->variants[variant],
                            hint_for(section, key->name, "remove it"));
        }
        int given = -1;
        if (key->group) TRY(check_group(map, section, key, &given, err));
        TRY(read_key(reader, map, section, key, out, err));
        if (k == 0 && section->variants) variant = key->group ? given : *(const int *)((const char *)out + key->offset);
    }
    return CAROM_OK;
}

carom_status carom_keys_check_used(const carom_node *map, const carom_section *section, carom_error *err) {
    for (size_t k = 0; k < section->count; k++) {
        const carom_node *item = carom_node_get(map, section->keys[k].name);
        if (!item || item->is_used || !section->keys[k].only) continue;
        return key_fail(err, item, "no stage uses '%s', which is for `%s`; %s", item->key,
                        section->variants[__builtin_ctz(section->keys[k].only)],
                        hint_for(section, item->key, "remove it"));
    }
    return CAROM_OK;
}

carom_node *carom_keys_left_over(carom_arena *arena, const carom_node *map, const carom_section *section) {
    carom_node *rest = carom_node_copy(arena, map, false);
    for (size_t k = 0; k < section->count && rest; k++) {
        const int index = carom_node_find(rest, section->keys[k].name);
        if (index >= 0) carom_node_remove(rest, index);
    }
    return rest;
}
