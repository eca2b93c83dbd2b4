#include "model/init/molecules/paths.h"

#include <stdio.h>

int carom_path_kinds_of(const carom_model *model) {
    static const char *const NAMES[] = {"dihedrals", NULL};
    const bool excludes = carom_formula_mentions(NULL, carom_node_get(model->root, "forces"), NAMES) ||
                          carom_formula_mentions(NULL, carom_node_get(model->root, "run"), NAMES);
    return excludes || model_has_force(model, "dihedral") || model_has_force(model, "scale_14") ? PATH_KINDS
                                                                                                : DIHEDRALS;
}

typedef struct {
    size_t *starts;
    uint32_t *neighbours;
} bond_graph;

static carom_status make_graph(const carom_groups *bonds, size_t particles, carom_arena *scratch, bond_graph *g,
                               carom_error *err) {
    TRY_TAKE(scratch, g->starts, particles + 2, err);
    TRY_TAKE(scratch, g->neighbours, 2 * bonds->list.count, err);
    for (size_t k = 0; k < 2 * bonds->list.count; k++) g->starts[bonds->list.items[k / 2].member[k % 2] + 2]++;
    for (size_t i = 0; i < particles; i++) g->starts[i + 2] += g->starts[i + 1];
    for (size_t k = 0; k < 2 * bonds->list.count; k++) {
        const uint32_t *ends = bonds->list.items[k / 2].member;
        g->neighbours[g->starts[ends[k % 2] + 1]++] = ends[1 - k % 2];
    }
    return CAROM_OK;
}

static bool add_angles(const bond_graph *g, size_t particles, carom_groups *angles) {
    for (uint32_t vertex = 0; vertex < particles; vertex++)
        for (size_t first = g->starts[vertex]; first < g->starts[vertex + 1]; first++)
            for (size_t last = first + 1; last < g->starts[vertex + 1]; last++) {
                carom_group angle = {.member = {g->neighbours[first], vertex, g->neighbours[last]}};
                if (!group_repeats_member(&angle, ANGLES) && !APPEND(angles->list, angle)) return false;
            }
    return true;
}

static bool add_dihedrals(const bond_graph *g, const carom_groups *bonds, carom_groups *dihedrals) {
    for (size_t k = 0; k < bonds->list.count; k++) {
        const uint32_t *axis = bonds->list.items[k].member;
        for (size_t first = g->starts[axis[0]]; first < g->starts[axis[0] + 1]; first++)
            for (size_t last = g->starts[axis[1]]; last < g->starts[axis[1] + 1] && g->neighbours[first] != axis[1];
                 last++) {
                carom_group dihedral = {.member = {g->neighbours[first], axis[0], axis[1], g->neighbours[last]}};
                if (!group_repeats_member(&dihedral, DIHEDRALS) && !APPEND(dihedrals->list, dihedral)) return false;
            }
    }
    return true;
}

carom_status carom_paths_add(carom_topology *topology, size_t particles, int kind, carom_error *err) {
    carom_arena scratch = {0};
    bond_graph g;
    carom_status status = make_graph(&topology->of[BONDS], particles, &scratch, &g, err);
    if (status == CAROM_OK && !(kind == ANGLES ? add_angles(&g, particles, &topology->of[ANGLES])
                                               : add_dihedrals(&g, &topology->of[BONDS], &topology->of[DIHEDRALS])))
        status = carom_out_of_memory(err);
    carom_arena_destroy(&scratch);
    return status;
}

carom_status carom_path_find_type(const carom_model *model, const carom_source *source, int kind, const int32_t *beads,
                                  carom_groups *groups, uint32_t *type, carom_error *err) {
    const int last = kind == BONDS ? 1 : kind == ANGLES ? 2 : 3, deciding = beads[0] == beads[last];
    const bool is_reversed = beads[deciding] > beads[last - deciding];
    char name[MAX_MEMBERS * TYPE_NAME_SIZE];
    int length = 0;
    for (int k = 0; k <= last; k++)
        length += snprintf(name + length, sizeof name - (size_t)length, k > 0 ? "-%s" : "%s",
                           model->type_names[beads[is_reversed ? last - k : k]]);
    if (length >= TYPE_NAME_SIZE)
        return node_fail(err, source->node,
                         "the types' names are too long to name %s by; shorten them to %d characters",
                         kind == DIHEDRALS ? "dihedrals" : "bonds and angles", kind == DIHEDRALS ? 15 : 20);
    const carom_status status = carom_groups_find_type(groups, name, type, err);
    if (status == CAROM_BAD_INPUT) carom_place_prefix(source->node->place, err);
    return status;
}

carom_status carom_paths_name(const carom_model *model, const carom_source *source, int kind, const int32_t *beads,
                              carom_group *paths, size_t count, carom_groups *groups, carom_error *err) {
    int32_t own[MAX_MEMBERS] = {0};
    uint32_t type = 0;
    for (carom_group *path = paths; path < paths + count; path++) {
        bool is_as_before = path > paths;
        for (int m = 0; m < MAX_MEMBERS; m++) {
            const int32_t bead = beads[path->member[m < members_of(kind) ? m : 0]];
            is_as_before &= own[m] == bead;
            own[m] = bead;
        }
        if (!is_as_before) TRY(carom_path_find_type(model, source, kind, own, groups, &type, err));
        path->type = type;
    }
    return CAROM_OK;
}
