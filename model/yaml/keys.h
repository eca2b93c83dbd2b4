/* model/yaml/keys.h: reading a map of a scene by a table with one row for each key.
 * The row feeds the parser, the default, the range check, the "did you mean" hint and the reference page. */
#pragma once

#include "model/yaml/formula.h"
#include "model/yaml/inputs.h"

typedef enum {
    KEY_NUMBER,  /* into a double */
    KEY_INTEGER, /* int64_t */
    KEY_BOOLEAN, /* bool */
    KEY_TEXT,    /* const char * */
    KEY_CHOICE,  /* int, the index among `choices` */
    KEY_VECTOR,  /* double[3], with an entry for each dimension */
    KEY_COUNTS,  /* the same, of whole numbers */
    KEY_LIST,    /* carom_node *, as are the two below */
    KEY_MAP,
    KEY_OTHER, /* of several forms, which the caller tells apart */
} carom_key_kind;

/* Products of a few such values stay well within double precision. */
#define LARGEST_IN_SCENE 1e60

typedef enum { ANY_VALUE, NOT_NEGATIVE, POSITIVE, FRACTION } carom_range;

typedef struct carom_key {
    const char *name;
    size_t offset; /* in the struct that is filled */
    carom_key_kind kind;
    carom_range range;
    const char *const *choices; /* ends with NULL */
    const char *form;           /* how the value is written, if the kind does not say */
    const char *fallback;       /* the default, which is added to the map when the key is absent */
    bool required;
    int group;     /* of the keys in one nonzero group, at most one may be given; exactly one, if they are required */
    unsigned only; /* a bit for each variant that has the key; 0 for all */
    const char *doc;
} carom_key;

/* Advice for a key that users look for in a map which does not take it. */
typedef struct {
    const char *key, *advice;
} carom_hint;

typedef struct carom_section {
    const char *title; /* of its part of the reference page */
    const char *noun;  /* for one such map in messages */
    const char *doc;
    const carom_key *keys;
    size_t count;
    /* A map's variant is the value of its first key, if that is a choice in no group. Otherwise it is the row of the
     * key that it has from group 1. */
    const char *const *variants;
    bool keeps_idle_keys; /* those of other variants, which some stage must use: see carom_keys_check_used */
    const struct carom_section *beside; /* whose keys the map may have too, for the caller to read */
    const carom_hint *hints;            /* NULL, or ending with an empty one */
} carom_section;

/* With its name in the JSON Schema. */
typedef struct carom_named_section {
    const char *name;
    const carom_section *section;
} carom_named_section;
#define SECTION(section_name) {.name = #section_name, .section = &carom_##section_name##_section},

#define KEY(type, member, key_kind) .name = #member, .offset = offsetof(type, member), .kind = (key_kind)
#define KEYS(table) .keys = (table), .count = COUNT_OF(table)

typedef struct carom_reader {
    carom_scope scope;
    int dimensions;
    bool reads_walls;
    carom_inputs *inputs; /* NULL where no file may be named */
    bool allows_line;     /* a box of one dimension */
    bool needs_closed_meshes, has_particles, has_second_phase, has_magnetic_field;
    bool leaves_meshes_unwelded; /* in a run of release 1.0 */
    /* For a view: which of the colours that not every scene has this one does, and its types' names or NULL. */
    uint64_t optional_colors;
    const char *const *type_names;
} carom_reader;

/* Fills `out`, and leaves its members for absent keys. It adds defaults to the map, and drops keys set to null. */
carom_status carom_keys_read(carom_reader *reader, carom_node *map, const carom_section *section, void *out,
                             carom_error *err);

/* A copy of a map without the keys of a section, or NULL if memory runs out. */
carom_node *carom_keys_left_over(carom_arena *arena, const carom_node *map, const carom_section *section);
/* Fails if a map has a key that belongs to one variant, and was never read. */
carom_status carom_keys_check_used(const carom_node *map, const carom_section *section, carom_error *err);

/* For the values that a caller reads itself. `name` is for messages. */
carom_status carom_read_number(carom_reader *reader, const carom_node *node, const char *name, carom_range range,
                               double *value, carom_error *err);
carom_status carom_read_integer(carom_reader *reader, const carom_node *node, const char *name, carom_range range,
                                int64_t *value, carom_error *err);
carom_status carom_read_numbers(carom_reader *reader, const carom_node *node, const char *name, carom_range range,
                                int count, double *values, carom_error *err);
/* One for each dimension. Without a node they are left as they are. */
carom_status carom_read_formulas(carom_reader *reader, const carom_node *node, const char *name,
                                 const char *const *variables, carom_formula formulas[3], carom_error *err);
/* `choices` ends with NULL. */
carom_status carom_read_choice(const carom_node *node, const char *name, const char *const *choices, int *index,
                               carom_error *err);
carom_status carom_read_boolean(const carom_node *node, const char *name, bool *value, carom_error *err);
carom_status carom_expect_list(const carom_node *node, const char *name, int count, carom_error *err);
