/* Prints the JSON Schema of scenes, from the tables that the scene reader uses. It knows the keys and their forms; what
 * depends on other keys is left to `carom check`. */
#include "tools/sections.h"

#include <jansson.h>
#include <string.h>

/* The keys whose maps are sections of their own, other than the section that has the key's name. */
static const struct {
    const char *key, *section;
    enum { SINGLE, LISTED, NAMED } how;
} NESTINGS[] = {
    {"types", "type", NAMED},          {"walls", "wall", NAMED},     {"particles", "source", LISTED},
    {"forces", "pair", LISTED},        {"run", "stage", LISTED},     {"stages", "stage", LISTED},
    {"output", "output", LISTED},      {"union", "shape", LISTED},   {"minus", "shape", LISTED},
    {"region", "shape", SINGLE},       {"within", "shape", SINGLE},  {"rotate", "rotation", SINGLE},
    {"until", "steady", SINGLE},       {"scalars", "scalar", NAMED}, {"vary", "varied", NAMED},
    {"reactions", "reaction", LISTED}, {"fields", "field", NAMED},   {"sources", "light_source", LISTED},
};

static json_t *reference(const char *section) { return json_pack("{ss+}", "$ref", "#/definitions/", section); }

static json_t *any_force(json_t *pair) {
    static const char *const OTHERS[] = {
        "mix",     "bond",  "angle",     "dihedral",   "improper", "coefficients", "contact",    "wall_force",
        "gravity", "force", "potential", "trap_entry", "electric", "magnetic",     "coil_entry", "active_entry"};
    json_t *entries = json_pack("[o]", pair);
    for (size_t k = 0; k < COUNT_OF(OTHERS); k++) json_array_append_new(entries, reference(OTHERS[k]));
    return json_pack("{so}", "anyOf", entries);
}

static json_t *nesting_of(const carom_named_section *all, const carom_key *key) {
    /* The `voxels` of photons are no shape, and so are not among its group of kinds. */
    if (strcmp(key->name, "voxels") == 0 && !key->group)
        return json_pack("{s[o]}", "allOf", reference("labelled_image"));
    /* A source's `type` names types, and describes none; and a wall's `scalars` and `fields` are only values. */
    const bool may_nest = key->kind == KEY_LIST || key->kind == KEY_MAP || key->kind == KEY_OTHER;
    if (!may_nest || strcmp(key->name, "type") == 0 || strcmp(key->name, "potential") == 0 ||
        strcmp(key->name, "electric") == 0 || strcmp(key->name, "magnetic") == 0 ||
        ((strcmp(key->name, "scalars") == 0 || strcmp(key->name, "fields") == 0) && key->form))
        return json_object();
    for (size_t k = 0; k < COUNT_OF(NESTINGS); k++) {
        if (strcmp(key->name, NESTINGS[k].key) != 0) continue;
        json_t *inner = reference(NESTINGS[k].section);
        if (strcmp(key->name, "forces") == 0) inner = any_force(inner);
        return NESTINGS[k].how == SINGLE   ? json_pack("{s[o]}", "allOf", inner)
               : NESTINGS[k].how == LISTED ? json_pack("{so}", "items", inner)
                                           : json_pack("{so}", "additionalProperties", inner);
    }
    for (size_t k = 0; all[k].name && key->kind != KEY_LIST; k++)
        if (strcmp(key->name, all[k].name) == 0) return json_pack("{s[o]}", "allOf", reference(key->name));
    return json_object();
}

/* A formula may stand for any number, and null for an absent key. */
static json_t *schema_of_key(const carom_named_section *all, const carom_key *key) {
    static const char *const TYPES[] = {[KEY_NUMBER] = "number", [KEY_INTEGER] = "number", [KEY_BOOLEAN] = "boolean",
                                        [KEY_VECTOR] = "array",  [KEY_COUNTS] = "array",   [KEY_LIST] = "array",
                                        [KEY_MAP] = "object",    [KEY_OTHER] = NULL};
    json_t *schema = nesting_of(all, key);
    json_object_set_new(schema, "description", json_string(key->doc));
    if (TYPES[key->kind])
        json_object_set_new(schema, "type",
                            json_pack("[ss*s]", TYPES[key->kind],
                                      key->kind == KEY_NUMBER || key->kind == KEY_INTEGER ? "string" : NULL, "null"));
    if (!key->choices) return schema;
    json_t *choices = json_array();
    for (int k = 0; key->choices[k]; k++) json_array_append_new(choices, json_string(key->choices[k]));
    json_object_set_new(schema, "enum", choices);
    return schema;
}

static json_t *schema_of_section(const carom_named_section *all, const carom_section *section) {
    json_t *properties = json_object();
    for (const carom_section *part = section; part; part = part->beside)
        for (const carom_key *key = part->keys; key < part->keys + part->count; key++)
            json_object_set_new(properties, key->name, schema_of_key(all, key));
    return json_pack("{so sb}", "properties", properties, "additionalProperties", false);
}

int main(void) {
    const carom_named_section *all = all_sections();
    if (!all) return 1;
    json_t *definitions = json_object();
    for (size_t k = 0; all[k].name; k++)
        json_object_set_new(definitions, all[k].name, schema_of_section(all, all[k].section));
    json_t *schema = json_pack("{ss ss s[o] so}", "$schema", "http://json-schema.org/draft-07/schema#", "title",
                               "A Carom scene", "allOf", reference("scene"), "definitions", definitions);
    const int status = json_dumpf(schema, stdout, JSON_INDENT(1));
    json_decref(schema);
    return status != 0 || putchar('\n') == EOF;
}
