#include "core/particles/topology.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROW(kind, count, name, lammps_name) {.members = (count), .noun = (name), .title = (lammps_name)},
const carom_group_kind carom_group_kinds[GROUP_KINDS] = {CAROM_GROUP_KINDS(ROW)};

int carom_topology_most_members(const carom_topology *topology) {
    int most = 0;
    for (int kind = 0; kind < GROUP_KINDS; kind++)
        if (topology->of[kind].list.count > 0 && members_of(kind) > most) most = members_of(kind);
    return most;
}

carom_status carom_groups_find_type(carom_groups *groups, const char *name, uint32_t *type, carom_error *err) {
    for (*type = 0; *type < groups->types.count; ++*type)
        if (strcmp(name, groups->types.items[*type].text) == 0) return CAROM_OK;
    if (*type == MAX_GROUP_TYPES)
        return carom_fail(err, CAROM_BAD_INPUT, "there are over %d types of one kind of bonded group; use fewer",
                          MAX_GROUP_TYPES);
    carom_name added = {""};
    snprintf(added.text, sizeof added.text, "%s", name);
    return APPEND(groups->types, added) ? CAROM_OK : carom_out_of_memory(err);
}

static uint32_t root_of(uint32_t *parents, uint32_t i) {
    while (parents[i] != i) i = parents[i] = parents[parents[i]];
    return i;
}

/* A parent never comes after its child, so one pass turns parents into numbers. */
void carom_topology_molecules(const carom_topology *topology, size_t particles, uint32_t *molecules) {
    const carom_groups *bonds = &topology->of[BONDS];
    for (uint32_t i = 0; i < particles; i++) molecules[i] = i;
    for (size_t k = 0; k < bonds->list.count; k++) {
        const uint32_t a = root_of(molecules, bonds->list.items[k].member[0]);
        const uint32_t b = root_of(molecules, bonds->list.items[k].member[1]);
        molecules[a > b ? a : b] = a < b ? a : b;
    }
    for (uint32_t i = 0, count = 0; i < particles; i++)
        molecules[i] = molecules[i] == i ? ++count : molecules[molecules[i]];
}

static carom_status broadcast_list(carom_ranks *ranks, void **items, size_t *count, size_t *capacity, size_t size,
                                   carom_error *err) {
    size_t bytes = ranks_is_first(ranks) ? *count * size : 0;
    TRY(carom_allgatherv(ranks, items, &bytes, err));
    *count = *capacity = bytes / size;
    return CAROM_OK;
}

carom_status carom_topology_broadcast(carom_topology *topology, carom_ranks *ranks, carom_error *err) {
    for (carom_groups *g = topology->of; g < topology->of + GROUP_KINDS; g++) {
        TRY(broadcast_list(ranks, (void **)&g->list.items, &g->list.count, &g->list.capacity, sizeof(carom_group),
                           err));
        TRY(broadcast_list(ranks, (void **)&g->types.items, &g->types.count, &g->types.capacity, sizeof(carom_name),
                           err));
    }
    return CAROM_OK;
}

void carom_topology_destroy(carom_topology *topology) {
    for (int kind = 0; kind < GROUP_KINDS; kind++) {
        free(topology->of[kind].list.items);
        free(topology->of[kind].types.items);
    }
    *topology = (carom_topology){0};
}
