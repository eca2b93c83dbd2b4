/* core/particles/attributes.h: the plain attributes of a particle, each one number that goes with it through a run.
 * A row gives an array in frames and on the device, in the scenes that have the attribute; and a place in checkpoints,
 * the state hash, every file format that names it, and carom_simulation_read. */
#pragma once

#include "core/portable.h"

/* Who reads an array of the device's, beside the particle's own rank and step. */
enum { FOR_FRAMES = 1, FOR_GHOSTS = 2 };

/* Its name in the code and in checkpoints, its type on the device, who reads it, and its carom_attribute. Frames hold
 * doubles. The state hash counts the rows, so a new one goes last. ROW is handed X, to make a row of another table. */
#define CAROM_ATTRIBUTES(ROW, X)                                                                             \
    ROW(X, user_id, int64_t, FOR_FRAMES, .name = "id", .offset_key = "id_offset", .gsd = "log/particles/id", \
        .columns = {{"id"}, {"id"}}, .data = 'n')                                                            \
    ROW(X, molecule, int64_t, FOR_FRAMES, .name = "molecule", .offset_key = "molecule_offset",               \
        .gsd = "log/particles/molecule", .columns = {{"molecule", "mol", "mol-id"}, {"mol"}}, .data = 'm')   \
    ROW(X, charge, double, FOR_FRAMES | FOR_GHOSTS, .name = "charge", .gsd = "particles/charge",             \
        .columns = {{"charge", "charges", "initial_charges"}, {"q"}}, .data = 'q')                           \
    ROW(X, rigid, int32_t, FOR_FRAMES, .name = "rigid", .gsd = "log/particles/rigid",                        \
        .columns = {{"rigid"}, {"i_rigid"}})                                                                 \
    ROW(X, orientation_x, real, FOR_FRAMES, .name = "orientation_x", .gsd = "log/particles/orientation_x",   \
        .columns = {{"orientation_x"}, {"mux"}})                                                             \
    ROW(X, orientation_y, real, FOR_FRAMES, .name = "orientation_y", .gsd = "log/particles/orientation_y",   \
        .columns = {{"orientation_y"}, {"muy"}})                                                             \
    ROW(X, orientation_z, real, FOR_FRAMES, .name = "orientation_z", .gsd = "log/particles/orientation_z",   \
        .columns = {{"orientation_z"}, {"muz"}})

#define NUMBER(X, name, ...) ATTRIBUTE_##name,
enum { CAROM_ATTRIBUTES(NUMBER, ) ATTRIBUTES };
#undef NUMBER

enum { IN_XYZ, IN_DUMP, TEXT_FORMATS };

/* A format for which it has no name does not hold it. */
typedef struct {
    const char *name;       /* that users see, also as a key of types and sources */
    double fallback;        /* its default */
    const char *offset_key; /* of a source, if the values name things, and so must differ between copies and files */
    const char *gsd;        /* its chunk */
    const char *columns[TEXT_FORMATS][4]; /* the name that is written, others that are read, and NULL */
    char data;                            /* its letter in carom_atom_style_columns, or 0 */
    const char *stored;                   /* these two follow from the row's name and type */
    bool is_whole;
} carom_attribute;

CAROM_BEGIN_C
extern const carom_attribute carom_attributes[ATTRIBUTES];
CAROM_END_C

/* Of a whole attribute. A double holds each such number, with room above for the particles that a run adds. */
#define LARGEST_WHOLE 9e15

/* For qsort and bsearch. */
static inline int compare_doubles(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* A set of attributes has a bit for each. */
#define ATTRIBUTE_BIT(name) (1U << ATTRIBUTE_##name)
#define ORIENTATION_BITS (7U << ATTRIBUTE_orientation_x)
#define FOR_ATTRIBUTES(k, set)                                                        \
    for (int k = 0; (k) < ATTRIBUTES; (k)++) /* NOLINT(bugprone-macro-parentheses) */ \
        if ((set) >> (k) & 1)
