/* lattice/formulas/map.h: one of a fluid's formulas as a compiled kernel, which maps arrays of its variables to an
 * array of results. What depends on time alone is worked out by the host, for each step. */
#pragma once

#include "core/device/array.h"
#include "formula/kernel.h"
#include "lattice/formulas/variables.h"
#include "lattice/runtime/job.h"

typedef enum { MAPS_OF_FLOW, MAPS_OF_INFLOWS, MAPS_OF_WALLS, MAPS_OF_SOURCES, MAPS_OF_PLACE } carom_map_kind;

/* A zeroed one is a valid start. */
typedef struct {
    carom_map_kind kind; /* says when it runs. The last kind does so only once */
    double delay;        /* of the time that it sees, in steps from a step's start */
    carom_tree *tree, own_tree;
    carom_kernel kernel;
    carom_terms constants;
    int variables[MAX_MAP_INPUTS], input_count;
    carom_array rows, host_rows; /* of the constants, one for each row of the drives */
    carom_array points, targets; /* empty for a map of slots; else rows of x, y, z and a weight */
    carom_map_job job;           /* the owner fills in all but its constants and `each` */
} carom_map;

/* Destroy the map after a failure too. It borrows the formula's tree, and adds to it. */
carom_status carom_map_compile(carom_map *map, carom_kernels *kernels, carom_device *dev, const carom_formula *formula,
                               int rows, carom_error *err);
void carom_map_set_time(carom_map *map, int row, const double times[2]);
void carom_map_send_rows(carom_map *map, int first, int count);
void carom_map_queue(const carom_map *map, int row);
void carom_map_destroy(carom_map *map);
