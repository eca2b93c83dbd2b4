/* core/particles/topology.h: bonded groups, on the host. Members are places in a frame. A zeroed topology is an empty
 * one. */
#pragma once

#include "core/dynarray.h"
#include "core/mpi/comm.h"

enum { TYPE_NAME_SIZE = 64, MAX_GROUP_TYPES = 4096, MAX_MEMBERS = 4 };

/* A kind of group: its members; its noun, of which GSD and checkpoints take the plural; and its title in LAMMPS's data
 * files. */
#define CAROM_GROUP_KINDS(X)                \
    X(BONDS, 2, "bond", "Bond")             \
    X(ANGLES, 3, "angle", "Angle")          \
    X(DIHEDRALS, 4, "dihedral", "Dihedral") \
    X(IMPROPERS, 4, "improper", "Improper")

#define NUMBER(kind, ...) kind,
enum { CAROM_GROUP_KINDS(NUMBER) GROUP_KINDS };
#undef NUMBER
/* The first so many are paths along bonds, whose two ends a pair force may exclude. */
enum { PATH_KINDS = DIHEDRALS + 1 };

typedef struct {
    int members;
    const char *noun, *title;
} carom_group_kind;

typedef struct {
    char text[TYPE_NAME_SIZE];
} carom_name;

/* An angle has its vertex in the middle. */
typedef struct {
    uint32_t type, member[MAX_MEMBERS];
} carom_group;

typedef struct {
    DYNARRAY(carom_group) list;
    DYNARRAY(carom_name) types;
} carom_groups;

typedef struct {
    carom_groups of[GROUP_KINDS];
} carom_topology;

CAROM_BEGIN_C

extern const carom_group_kind carom_group_kinds[GROUP_KINDS];

static inline int members_of(int kind) { return carom_group_kinds[kind].members; }

/* Those of its largest group; 0 if it has none. */
int carom_topology_most_members(const carom_topology *topology);
static inline bool group_repeats_member(const carom_group *group, int kind) {
    for (int k = 1; k < members_of(kind); k++)
        for (int j = 0; j < k; j++)
            if (group->member[j] == group->member[k]) return true;
    return false;
}

static inline bool topology_is_empty(const carom_topology *t) { return carom_topology_most_members(t) == 0; }

/* Adds the name unless it is there. */
carom_status carom_groups_find_type(carom_groups *groups, const char *name, uint32_t *type, carom_error *err);
/* Numbers the sets of bonded particles from 1, in the order of their first members. */
void carom_topology_molecules(const carom_topology *topology, size_t particles, uint32_t *molecules);
/* Replaces that of the other ranks by the first one's. */
carom_status carom_topology_broadcast(carom_topology *topology, carom_ranks *ranks, carom_error *err);
void carom_topology_destroy(carom_topology *topology);

CAROM_END_C
