/* model/source.h: one entry of a scene's `particles`. */
#pragma once

#include "core/random.h"
#include "geometry/shape.h"
#include "io/snapshot.h"
#include "model/init/sizes.h"
#include "model/yaml/formula.h"

typedef enum {
    SOURCE_LATTICE,
    SOURCE_RANDOM,
    SOURCE_POSITIONS,
    SOURCE_FILE,
    SOURCE_CHAINS,
    SOURCE_MOLECULES,
    SOURCE_KINDS
} carom_source_kind;

/* A part of the box, in fractions of its edges. Along a periodic axis it may reach past a face. */
typedef struct {
    double low[3], high[3];
} carom_span;

/* The source's keys, as they were given. */
typedef struct {
    int lattice, style, arrange;
    double cells[3], density, packing, spacing, replicate[3], temperature, speed, rate, bond_length;
    double attribute[ATTRIBUTES];
    int64_t random, frame, chains, length, arms, molecules, offset[ATTRIBUTES];
    const char *file, *graft;
    bool resize, rigid, overlap, ring;
    carom_node *pattern;
    carom_node *positions, *velocities, *region, *type, *diameter, *velocity, *angular_velocity, *sequence, *substyles;
    carom_node *types, *masses, *diameters, *charges, *groups[GROUP_KINDS];
} carom_source_keys;

/* Of a chain's sequence. */
typedef struct {
    int type;
    int64_t length;
} carom_block;

typedef struct {
    carom_node *node;
    carom_source_kind kind;
    carom_source_keys given;
    bool needs_molecule_ids;
    unsigned attributes;                /* those that are given */
    carom_snapshot *snapshot;           /* of a file, of `positions`, or of a template */
    carom_coefficient_set coefficients; /* of a data file, which outlast its snapshot */
    int *type_of_species;               /* for a file that keeps its own types: the scene's type for each */
    double *shares;                     /* otherwise: of each type, adding up to 1 */
    carom_sizes sizes;                  /* that `diameter` gives */
    const carom_shape *region;          /* or NULL */
    carom_formula flow[3];              /* `velocity`, of x, y and z */
    double spin[3];
    carom_block *blocks;        /* NULL without a sequence */
    double room;                /* about how many of its particles the region could hold */
    carom_span span;            /* holds all that it may place */
    double cell[3], cells[3];   /* of a lattice: one cell as fractions of the box, and how many */
    double reach[3];            /* in cells: sites further from the low corner stay empty */
    bool may_have_displaced[6]; /* each face whose place its file gives, if a displacement may be in that */
    double expected;            /* about how many particles it gives */
} carom_source;

static inline bool source_has(const carom_source *source, const char *key) { return carom_node_get(source->node, key); }

/* Of one of `chains`. A star has a core, and then its arms. */
static inline double chain_beads(const carom_source_keys *given) {
    return given->arms > 0 ? 1 + (double)given->arms * (double)given->length : (double)given->length;
}
