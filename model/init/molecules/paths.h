/* model/init/molecules/paths.h: the angles and dihedrals that follow from a molecule's bonds, and types for them that
 * are named by their beads, as A-B or A-A-B. */
#pragma once

#include "model/model.h"

/* How many kinds the scene's molecules are given: dihedrals only if some force has a use for them. */
int carom_path_kinds_of(const carom_model *model);
/* Appends every path of one kind along the topology's bonds, with a type of 0. */
carom_status carom_paths_add(carom_topology *topology, size_t particles, int kind, carom_error *err);
/* Adds the name of a group with those beads to `groups`, unless it is there. It has one name from either end. */
carom_status carom_path_find_type(const carom_model *model, const carom_source *source, int kind, const int32_t *beads,
                                  carom_groups *groups, uint32_t *type, carom_error *err);
/* Gives each of some paths the type that its beads have in `groups`. */
carom_status carom_paths_name(const carom_model *model, const carom_source *source, int kind, const int32_t *beads,
                              carom_group *paths, size_t count, carom_groups *groups, carom_error *err);
