#include "forces/bonded/links.h"

#include <string.h>

/* One pass counts, and the next fills. Meanwhile the starts are shifted. */
static void add_link(carom_link_lists *l, uint32_t id, const uint32_t *link) {
    if (l->words)
        memcpy(l->words + l->stride * l->starts[id + 1]++, link, l->stride * sizeof *link);
    else
        l->starts[id + 2]++;
}

static void add_group(carom_link_lists *l, const carom_group *group, int members) {
    const int last = members - 1;
    for (int own = 0; own <= last; own++) {
        const bool is_reversed = own > last - own;
        uint32_t link[MAX_MEMBERS] = {0};
        for (int k = 0, others = 0; k <= last; k++) {
            const int other = is_reversed ? last - k : k;
            if (other != own) link[others++] = group->member[other];
        }
        link[last] = group->type;
        link[l->stride - 1] |= (uint32_t)(is_reversed ? last - own : own) << LINK_RANK_SHIFT;
        add_link(l, group->member[own], link);
    }
}

static void add_ends(carom_link_lists *l, const carom_group *group, int kind) {
    const uint32_t first = group->member[0], last = group->member[members_of(kind) - 1];
    const uint32_t relation = 1U << (RELATION_SHIFT + kind);
    add_link(l, first, &(uint32_t){last | relation});
    add_link(l, last, &(uint32_t){first | relation});
}

static void add_links(carom_link_lists *l, const carom_topology *topology, int wanted) {
    for (int kind = 0; kind < GROUP_KINDS; kind++)
        for (size_t k = 0; k < topology->of[kind].list.count; k++) {
            if (wanted == kind) add_group(l, &topology->of[kind].list.items[k], members_of(kind));
            if (wanted == RELATIONS && kind < PATH_KINDS) add_ends(l, &topology->of[kind].list.items[k], kind);
        }
}

carom_status carom_links_make(carom_link_lists *l, carom_force_setting *s, int kind, carom_error *err) {
    const size_t particles = (size_t)s->particles->total;
    TRY_TAKE(&s->scratch, l->starts, particles + 2, err);
    add_links(l, s->set->bonds.topology, kind);
    for (size_t id = 0; id < particles; id++) l->starts[id + 2] += l->starts[id + 1];
    TRY_TAKE(&s->scratch, l->words, l->starts[particles + 1] * l->stride, err);
    add_links(l, s->set->bonds.topology, kind);
    return CAROM_OK;
}
