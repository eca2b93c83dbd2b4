#include "lattice/boundary/voxelise.h"

#include "geometry/csg/block_traversal.h"
#include "lattice/boundary/developed.h"
#include "lattice/boundary/inflow.h"
#include "lattice/boundary/link_cuts.h"
#include "lattice/boundary/pockets.h"

#include <omp.h>
#include <stdlib.h>

typedef struct {
    carom_cutter cutter;
    carom_voxels *voxels;
    carom_cut_lists *lists; /* one for each thread */
    int threads;
} survey;

/* What becomes of each cell that a solid holds. All but the layout may be NULL. */
typedef struct {
    const carom_grid *layout;
    uint8_t *kinds;
    uint16_t *solids, wall;
    uint64_t *layer_counts; /* of the rank's own layers, from which they are taken */
} marking;

static bool mark_solids(void *context, const carom_csg_tree *tree, carom_cell_block block) {
    const marking *m = context;
    const carom_grid *layout = m->layout;
    for (int z = block.low[2]; z < block.end[2] && tree->state != CSG_EMPTY; z++)
        for (int y = block.low[1]; y < block.end[1]; y++) {
            const int layer = grid_axis(layout) == 2 ? z : y;
            if (!grid_holds(layout, layer)) continue;
            const size_t row = grid_held_index(layout, cell_index(layout->size, cell_of(0, y, z)));
            uint64_t count = 0;
            for (int x = block.low[0]; x < block.end[0]; x++) {
                double center[3];
                grid_point(layout, x, y, z, center);
                if (tree->state != CSG_FULL && !carom_csg_tree_contains(tree, center)) continue;
                count++;
                if (m->kinds) m->kinds[row + (size_t)x] = CELL_SOLID;
                if (m->solids) m->solids[row + (size_t)x] = m->wall;
            }
            if (m->layer_counts && grid_is_near(layout, layer, 0)) atomic_add(m->layer_counts + layer, -count);
        }
    return true;
}

carom_status carom_count_fluid(const carom_grid *layout, const carom_csg *csg, int threads, uint64_t *layers,
                               carom_error *err) {
    for (int k = 0; k < grid_own_layers(layout); k++) layers[layout->slab.below + k] = grid_layer_cells(layout);
    marking counting = {.layout = layout, .layer_counts = layers};
    return carom_traverse_blocks(layout, &csg->whole, threads, mark_solids, &counting) ? CAROM_OK
                                                                                       : carom_out_of_memory(err);
}

static carom_status mark_walls_of_solids(const carom_voxels_def *def, int threads, carom_voxels *o, carom_error *err) {
    const carom_grid *layout = def->layout;
    o->solids = calloc(grid_held_cells(layout), sizeof *o->solids);
    carom_status status = o->solids ? CAROM_OK : carom_out_of_memory(err);
    for (int wall = 0; wall < def->walls.count && status == CAROM_OK; wall++) {
        if (def->walls.each[wall].is_face) continue;
        carom_csg alone;
        marking m = {.layout = layout, .solids = o->solids, .wall = (uint16_t)(wall + 1)};
        status = carom_csg_create(&layout->box, layout->spacing,
                                  (carom_wall_set){.each = def->walls.each + wall, .count = 1}, 0, &(const bool){false},
                                  FLUID_SKIN, &alone, err);
        if (status == CAROM_OK && !carom_traverse_blocks(layout, &alone.whole, threads, mark_solids, &m))
            status = carom_out_of_memory(err);
        carom_csg_destroy(&alone);
    }
    return status;
}

static bool is_outermost(const carom_grid *layout, int axis, int coordinate) {
    return axis < layout->box.dimensions && (coordinate == 0 || coordinate == layout->size[axis] - 1);
}

/* Where there is only fluid, only the cells at the box's faces can have a cut link. */
static bool cut_links(void *context, const carom_csg_tree *tree, carom_cell_block block) {
    const survey *s = context;
    const carom_grid *layout = s->cutter.def->layout;
    if (tree->state == CSG_FULL) return true;
    carom_csg_tree near;
    bool has_memory = carom_csg_tree_reserve(tree, &near);
    for (int z = block.low[2]; z < block.end[2]; z++)
        for (int y = block.low[1]; y < block.end[1]; y++) {
            if (!grid_is_near(layout, grid_axis(layout) == 2 ? z : y, layout->slab.halo)) continue;
            const bool is_at_face = is_outermost(layout, 1, y) || is_outermost(layout, 2, z);
            for (int x = block.low[0]; x < block.end[0] && has_memory; x++) {
                if (tree->state == CSG_EMPTY && !is_at_face && !is_outermost(layout, 0, x)) x = layout->size[0] - 1;
                if (x >= block.end[0] || voxels_is_solid(s->voxels, layout, cell_index(layout->size, cell_of(x, y, z))))
                    continue;
                carom_csg_prune_to_block(layout, tree,
                                         (carom_cell_block){.low = {x, y, z}, .end = {x + 1, y + 1, z + 1}}, &near);
                has_memory = carom_cut_cell(&s->cutter, &near, cell_of(x, y, z), &s->lists[omp_get_thread_num()]);
            }
        }
    carom_csg_tree_destroy(&near);
    return has_memory;
}

/* A cell in the lists of one of the threads. */
typedef struct {
    size_t index;
    uint32_t list, place;
} found_cell;

static int by_index(const void *a, const void *b) {
    const size_t first = ((const found_cell *)a)->index, second = ((const found_cell *)b)->index;
    return (first > second) - (first < second);
}

static void append_cell(carom_voxels *o, const carom_cut_lists *from, size_t place, carom_cell held) {
    const carom_boundary_cell cell = from->cells.items[place];
    const size_t end_patch =
        place + 1 < from->cells.count ? from->cells.items[place + 1].first_patch : from->patches.count;
    o->cells[o->cell_count++] = (carom_boundary_cell){
        .at = held, .cut = cell.cut, .first_link = (uint32_t)o->link_count, .first_patch = (uint32_t)o->patch_count};
    for (int k = 0; k < __builtin_popcount(cell.cut); k++)
        o->links[o->link_count++] = from->links.items[cell.first_link + (size_t)k];
    for (size_t k = cell.first_patch; k < end_patch; k++) o->patches[o->patch_count++] = from->patches.items[k];
}

size_t carom_voxels_cells_below(const carom_voxels *o, const carom_grid *layout, int layer) {
    size_t count = 0;
    while (count < o->cell_count && (grid_axis(layout) == 2 ? o->cells[count].at.z : o->cells[count].at.y) < layer)
        count++;
    return count;
}

/* In the order of the cells, neighbouring threads of a GPU read neighbouring memory. */
static carom_status merge_lists(const survey *s, carom_error *err) {
    const carom_grid *layout = s->cutter.def->layout;
    const carom_cells held = grid_held(layout);
    size_t cells = 0, links = 0, patches = 0;
    for (const carom_cut_lists *list = s->lists; list < s->lists + s->threads; list++) {
        cells += list->cells.count;
        links += list->links.count;
        patches += list->patches.count;
    }
    if (links > INT32_MAX)
        return carom_fail(err, CAROM_BAD_INPUT, "the walls cut %.3g links, and at most %d fit; use fewer cells",
                          (double)links, INT32_MAX);
    carom_voxels *o = s->voxels;
    o->cells = calloc(cells + 1, sizeof *o->cells);
    o->links = calloc(links + 1, sizeof *o->links);
    o->patches = calloc(patches + 1, sizeof *o->patches);
    found_cell *order = o->cells && o->links && o->patches ? calloc(cells + 1, sizeof *order) : NULL, *next = order;
    if (!order) return carom_out_of_memory(err);
    for (uint32_t list = 0; list < (uint32_t)s->threads; list++)
        for (uint32_t place = 0; place < s->lists[list].cells.count && next < order + cells; place++)
            *next++ = (found_cell){
                .index = grid_held_index(layout, cell_index(layout->size, s->lists[list].cells.items[place].at)),
                .list = list,
                .place = place};
    qsort(order, cells, sizeof *order, by_index);
    for (size_t k = 0; k < cells; k++) {
        append_cell(o, &s->lists[order[k].list], order[k].place, cell_at_index(held.size, order[k].index));
        o->kinds[order[k].index] = CELL_BOUNDARY;
    }
    free(order);
    return CAROM_OK;
}

static carom_status survey_cells(survey *s, const carom_csg *csg, carom_error *err) {
    const carom_voxels_def *def = s->cutter.def;
    int *precedences = calloc((size_t)def->walls.count, sizeof *precedences);
    s->lists = calloc((size_t)s->threads, sizeof *s->lists);
    for (int k = 0; precedences && k < def->walls.count; k++)
        precedences[k] = carom_surface_precedence(def->surfaces[k]);
    s->cutter.precedences = precedences;
    const bool is_found = precedences && s->lists &&
                          carom_traverse_blocks(def->layout, &csg->whole, s->threads, mark_solids,
                                                &(marking){.layout = def->layout, .kinds = s->voxels->kinds}) &&
                          carom_traverse_blocks(def->layout, &csg->whole, s->threads, cut_links, s);
    const carom_status status = is_found ? merge_lists(s, err) : carom_out_of_memory(err);
    for (int k = 0; s->lists && k < s->threads; k++) {
        free(s->lists[k].cells.items);
        free(s->lists[k].links.items);
        free(s->lists[k].patches.items);
    }
    free(s->lists);
    free(precedences);
    return status;
}

static int by_place(const void *a, const void *b) {
    const carom_cell first = ((const carom_boundary_cell *)a)->at, second = ((const carom_boundary_cell *)b)->at;
    return first.z != second.z ? first.z - second.z : first.y != second.y ? first.y - second.y : first.x - second.x;
}

const carom_boundary_cell *carom_voxels_find(const carom_voxels *o, carom_cell at) {
    return bsearch(&(carom_boundary_cell){.at = at}, o->cells, o->cell_count, sizeof *o->cells, by_place);
}

static bool has_room_behind(const carom_voxels *o, const int size[3], const carom_boundary_cell *cell, int i) {
    const uint32_t way = 1U << direction_opposite(i);
    const carom_cell behind = cell_beside(size, cell->at, i);
    if (cell->cut & way) return false;
    if (o->kinds[cell_index(size, behind)] == CELL_BULK) return true;
    const carom_boundary_cell *next = carom_voxels_find(o, behind);
    return next && !(next->cut & way);
}

static void finish_links(const carom_voxels_def *def, carom_voxels *o) {
    const carom_cells held = grid_held(def->layout);
    for (const carom_boundary_cell *cell = o->cells + o->own_first; cell < o->cells + o->own_end; cell++) {
        carom_link *link = o->links + cell->first_link;
        bool bounces = false;
        for (int left = __builtin_popcount(cell->cut); left > 0; left--, link++) {
            const int i = link->direction;
            const carom_surface_kind kind = def->surfaces[link->wall].kind;
            const bool is_straight = vec3_dot(direction_vector(i), direction_vector(i)) == 1;
            o->extents[link->wall].links++;
            o->extents[link->wall].straight_links += is_straight;
            bounces |= link_bounces(*link, kind);
            link->has_room = kind == SURFACE_NO_SLIP && link->value != 0 && has_room_behind(o, held.size, cell, i);
            o->looks_back |= link->has_room;
            o->has_memories |=
                link->has_room || kind == SURFACE_OPEN || (kind == SURFACE_SLIP && link->patch != NO_PATCH);
            o->cells_at_open_faces += kind == SURFACE_OPEN && is_straight;
        }
        o->cells_at_solids += bounces && !o->links[cell->first_link].is_sealed;
    }
}

static carom_status add_up_ranks(const carom_voxels_def *def, size_t solids, carom_voxels *o, carom_error *err) {
    uint64_t counts[] = {solids,        o->cells_at_solids, o->cells_at_open_faces,
                         o->cell_count, o->has_memories,    o->looks_back};
    TRY(carom_allreduce_sum_int(def->ranks, counts, COUNT_OF(counts), err));
    o->fluid_cells -= counts[0];
    o->cells_at_solids = counts[1];
    o->cells_at_open_faces = counts[2];
    o->has_cells = counts[3] > 0;
    o->has_memories = counts[4] > 0;
    o->looks_back = counts[5] > 0;
    for (carom_wall_extent *extent = o->extents; extent < o->extents + def->walls.count; extent++) {
        double sums[] = {(double)extent->links, (double)extent->straight_links, extent->inflow_rate,
                         extent->sealed_inflow_rate};
        TRY(carom_allreduce_sum(def->ranks, sums, COUNT_OF(sums), err));
        *extent = (carom_wall_extent){.links = (size_t)sums[0],
                                      .straight_links = (size_t)sums[1],
                                      .inflow_rate = sums[2],
                                      .sealed_inflow_rate = sums[3]};
    }
    return CAROM_OK;
}

carom_status carom_voxels_create(const carom_voxels_def *def, const carom_csg *csg, int threads, carom_voxels *voxels,
                                 carom_error *err) {
    const carom_box *box = &def->layout->box;
    const size_t cells = grid_own_cells(def->layout);
    int face_count = 0;
    for (int k = 0; k < 3; k++) {
        voxels->faces[k] = k < box->dimensions && !box->periodic[k] ? face_count : -1;
        if (voxels->faces[k] >= 0) face_count += 2;
    }
    voxels->fluid_cells = grid_cells(def->layout);
    voxels->stored_cells = cells;
    voxels->surfaces = def->surfaces;
    if (def->walls.count == 0) return CAROM_OK;
    voxels->kinds = calloc(grid_held_cells(def->layout), 1);
    voxels->extents = calloc((size_t)def->walls.count, sizeof *voxels->extents);
    if (!voxels->kinds || !voxels->extents) return carom_out_of_memory(err);
    survey s = {.cutter = {.def = def, .csg = csg, .voxels = voxels}, .voxels = voxels, .threads = threads};
    TRY(survey_cells(&s, csg, err));
    const carom_cells held = grid_held(def->layout);
    voxels->own_first = carom_voxels_cells_below(voxels, def->layout, held.begin);
    voxels->own_end = carom_voxels_cells_below(voxels, def->layout, held.end);
    bool conducts = false;
    for (int wall = 0; wall < def->walls.count; wall++) conducts |= def->surfaces[wall].conducts;
    if (conducts) TRY(mark_walls_of_solids(def, threads, voxels, err));
    const size_t first = grid_held_index(def->layout, grid_own_start(def->layout));
    size_t solids = 0, stored = 0;
#pragma omp parallel for reduction(+ : solids, stored) num_threads(threads)
    for (size_t k = first; k < first + cells; k++) {
        solids += voxels->kinds[k] == CELL_SOLID;
        stored += voxels_stores(voxels, k);
    }
    voxels->stored_cells = stored;
    if (def->walls.count > face_count) TRY(carom_pockets_mark(def, voxels, err));
    finish_links(def, voxels);
    for (int wall = 0; wall < def->walls.count; wall++) {
        if (def->surfaces[wall].kind != SURFACE_INFLOW) continue;
        TRY(def->surfaces[wall].is_developed ? carom_inflow_develop(def, wall, voxels, err)
                                             : carom_inflow_prescribe(def, csg, wall, voxels, err));
    }
    return add_up_ranks(def, solids, voxels, err);
}

void carom_voxels_destroy(carom_voxels *voxels) {
    free(voxels->kinds);
    free(voxels->solids);
    free(voxels->cells);
    free(voxels->links);
    free(voxels->patches);
    free(voxels->extents);
    *voxels = (carom_voxels){0};
}
