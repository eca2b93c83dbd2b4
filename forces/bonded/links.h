/* forces/bonded/links.h: for each id, the bonded groups of which it is a member, on the host. */
#pragma once

#include "forces/forces.h"

/* In place of a kind: the far ends of all paths, each a word as in forces/bonded/special_pairs.h. */
enum { RELATIONS = GROUP_KINDS };
static_assert((int)RELATIONS < LINK_KINDS, "the neighbour list must know the partners in every kind of group");

typedef struct {
    uint32_t *starts; /* by id, in links */
    uint32_t *words;
    size_t stride; /* the words of a link */
} carom_link_lists;

/* In the setting's scratch. The caller sets the stride. */
carom_status carom_links_make(carom_link_lists *lists, carom_force_setting *s, int kind, carom_error *err);
