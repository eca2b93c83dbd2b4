/* geometry/csg/block_traversal.h: visiting the cells in blocks, each with the part of the solid that is within a
 * link of it. */
#pragma once

#include "core/grid/grid.h"
#include "geometry/csg/tree.h"

typedef struct {
    int low[3], end[3];
} carom_cell_block;

static inline size_t block_cells(carom_cell_block b) {
    size_t cells = 1;
    for (int k = 0; k < 3; k++) cells *= b.end[k] > b.low[k] ? (size_t)(b.end[k] - b.low[k]) : 0;
    return cells;
}

/* They count with x running fastest. */
static inline carom_cell block_cell(carom_cell_block b, size_t index) {
    const carom_cell at = cell_at_index((const int[]){b.end[0] - b.low[0], b.end[1] - b.low[1], 0}, index);
    return cell_of(b.low[0] + at.x, b.low[1] + at.y, b.low[2] + at.z);
}

/* Returns false if it runs out of memory. */
typedef bool (*carom_block_visitor)(void *context, const carom_csg_tree *tree, carom_cell_block block);

/* Visits once each cell that the rank holds, and maybe others, from any of the threads. A block is small, unless its
 * tree is all fluid or all solid. Returns false if memory runs out. */
bool carom_traverse_blocks(const carom_grid *layout, const carom_csg_tree *whole, int threads,
                           carom_block_visitor visit, void *context);
/* The same for the cells of one block. */
bool carom_traverse_block(const carom_grid *layout, const carom_csg_tree *whole, carom_cell_block block, int threads,
                          carom_block_visitor visit, void *context);
/* Prunes a tree to what the links of a block's cells can reach. */
void carom_csg_prune_to_block(const carom_grid *layout, const carom_csg_tree *whole, carom_cell_block block,
                              carom_csg_tree *part);
