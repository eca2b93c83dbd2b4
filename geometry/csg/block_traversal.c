#include "geometry/csg/block_traversal.h"

#include "core/vector.h"

enum { SMALL_SIDE = 2, TASK_SIDE = 16 };

typedef struct {
    const carom_grid *layout;
    carom_block_visitor visit;
    void *context;
    int failures;
} traversal;

void carom_csg_prune_to_block(const carom_grid *layout, const carom_csg_tree *whole, carom_cell_block block,
                              carom_csg_tree *part) {
    static const double LONGEST_LINK = 1.42;
    double middle[3], half[3], center[3];
    for (int k = 0; k < 3; k++) {
        middle[k] = (block.low[k] + block.end[k] - 1) / 2.0;
        half[k] = (block.end[k] - block.low[k] - 1) / 2.0;
    }
    grid_point(layout, middle[0], middle[1], middle[2], center);
    carom_csg_prune(whole, center, (vector_length(half) + LONGEST_LINK) * layout->spacing, part);
}

static void traverse(traversal *d, const carom_csg_tree *outer, carom_cell_block block);

static void traverse_into_halves(traversal *d, const carom_csg_tree *tree, carom_cell_block block, int longest) {
    for (int octant = 0; octant < 8; octant++) {
        carom_cell_block part = block;
        bool is_empty = false;
        for (int k = 0; k < 3; k++) {
            const int side = block.end[k] - block.low[k];
            const int middle = 2 * side > longest ? block.low[k] + side / 2 : block.low[k];
            *(octant >> k & 1 ? &part.low[k] : &part.end[k]) = middle;
            is_empty |= part.low[k] == part.end[k];
        }
        if (is_empty) continue;
#pragma omp task if (longest > TASK_SIDE)
        traverse(d, tree, part);
    }
#pragma omp taskwait
}

static void traverse(traversal *d, const carom_csg_tree *outer, carom_cell_block block) {
    const int axis = grid_axis(d->layout);
    int layer = block.low[axis];
    while (layer < block.end[axis] && !grid_holds(d->layout, layer)) layer++;
    if (layer == block.end[axis]) return;
    carom_csg_tree tree;
    bool has_memory = carom_csg_tree_reserve(outer, &tree);
    int longest = 0;
    for (int k = 0; k < 3; k++)
        if (block.end[k] - block.low[k] > longest) longest = block.end[k] - block.low[k];
    if (has_memory) carom_csg_prune_to_block(d->layout, outer, block, &tree);
    if (has_memory && tree.state == CSG_MIXED && longest > SMALL_SIDE)
        traverse_into_halves(d, &tree, block, longest);
    else if (has_memory)
        has_memory = d->visit(d->context, &tree, block);
    if (!has_memory) atomic_increment(&d->failures);
    carom_csg_tree_destroy(&tree);
}

bool carom_traverse_block(const carom_grid *layout, const carom_csg_tree *whole, carom_cell_block block, int threads,
                          carom_block_visitor visit, void *context) {
    if (block_cells(block) == 0) return true;
    traversal d = {.layout = layout, .visit = visit, .context = context};
#pragma omp parallel num_threads(threads)
#pragma omp single
    traverse(&d, whole, block);
    return d.failures == 0;
}

bool carom_traverse_blocks(const carom_grid *layout, const carom_csg_tree *whole, int threads,
                           carom_block_visitor visit, void *context) {
    const carom_cell_block all = {.end = {layout->size[0], layout->size[1], layout->size[2]}};
    return carom_traverse_block(layout, whole, all, threads, visit, context);
}
