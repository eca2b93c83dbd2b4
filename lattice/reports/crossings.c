#include "lattice/reports/crossings.h"

#include "core/vector.h"
#include "geometry/csg/block_traversal.h"
#include "lattice/boundary/link_cuts.h"

#include <stdlib.h>

size_t carom_periodic_cell_index(const carom_grid *layout, carom_cell at) {
    int inside[3] = {at.x, at.y, at.z};
    for (int k = 0; k < 3; k++) {
        const int size = layout->size[k];
        if (inside[k] >= 0 && inside[k] < size) continue;
        if (!layout->box.periodic[k]) return SIZE_MAX;
        inside[k] = (inside[k] % size + size) % size;
    }
    return cell_index(layout->size, cell_of(inside[0], inside[1], inside[2]));
}

carom_crossing_range carom_crossings_of(const carom_crossings *c, carom_cell at) {
    const size_t index = carom_periodic_cell_index(c->def.layout, at);
    if (index == SIZE_MAX || !cell_set_has(&c->cells, index)) return (carom_crossing_range){c->each, c->each};
    const size_t *first = &c->firsts[cell_set_place(&c->cells, index)];
    return (carom_crossing_range){.first = c->each + first[0], .end = c->each + first[1]};
}

/* -1 for a diagonal. A link's direction is that from the wall. */
static int side_of(const carom_link *link) {
    const vec3 c = direction_vector(link->direction);
    if (vec3_dot(c, c) != 1) return -1;
    const int axis = c.x != 0 ? 0 : c.y != 0 ? 1 : 2;
    return 2 * axis + (vec3_along(c, axis) < 0);
}

/* As a face of the box has it: half way, and square to the link. */
static carom_crossing crossing_of(const carom_crossings_def *def, const carom_voxels *voxels,
                                  const carom_boundary_cell *cell, const carom_link *link) {
    const carom_cells held = grid_held(def->layout);
    return (carom_crossing){.cell = whole_index(held.dimensions, &held, cell->at),
                            .side = side_of(link),
                            .wall = link->wall,
                            .bounces = link_bounces(*link, def->surfaces[link->wall].kind),
                            .fraction = 0.5,
                            .normal = dvec_of_vec3(direction_vector(link->direction)),
                            .arm = link->patch == NO_PATCH
                                       ? dvec_of(0, 0, 0)
                                       : dvec_of_vec3(voxels->patches[cell->first_patch + link->patch].arm)};
}

static carom_status list_own(carom_crossings *c, const carom_voxels *voxels, carom_error *err) {
    DYNARRAY(carom_crossing) list = {0};
    bool has_memory = true;
    for (size_t k = voxels->own_first; k < voxels->own_end && has_memory; k++) {
        const carom_boundary_cell *cell = &voxels->cells[k];
        const carom_link *link = voxels->links + cell->first_link;
        for (int left = count_bits(cell->cut); left > 0 && has_memory; left--, link++) {
            if (side_of(link) < 0) continue;
            const carom_crossing crossing = crossing_of(&c->def, voxels, cell, link);
            has_memory = APPEND(list, crossing);
        }
    }
    c->each = list.items;
    c->count = list.count;
    return has_memory ? CAROM_OK : carom_out_of_memory(err);
}

static carom_status index_by_cell(carom_crossings *c, carom_error *err) {
    carom_cell_set_destroy(&c->cells);
    TRY(carom_cell_set_create(&c->cells, grid_cells(c->def.layout), err));
    for (size_t k = 0; k < c->count; k++) cell_set_add(&c->cells, c->each[k].cell);
    carom_cell_set_number(&c->cells);
    free(c->firsts);
    c->firsts = calloc(c->cells.count + 1, sizeof *c->firsts);
    if (!c->firsts) return carom_out_of_memory(err);
    for (size_t k = 0; k < c->count; k++) c->firsts[cell_set_place(&c->cells, c->each[k].cell) + 1] = k + 1;
    return CAROM_OK;
}

/* The links keep no normal, and in a narrow gap not even the true fraction. */
static void cast_again(const carom_crossings *c, const carom_csg_tree *tree, carom_cell at, carom_crossing *crossing) {
    const carom_grid *layout = c->def.layout;
    double start[3], way[3], point[3], normal[3];
    grid_point(layout, at.x, at.y, at.z, start);
    dvec_store(dvec_scale(side_vector(crossing->side), layout->spacing), way);
    carom_hit hit;
    if (!carom_csg_tree_cast(tree, start, way, c->precedences, &hit) || hit.primitive->wall != crossing->wall) return;
    crossing->fraction = hit.fraction;
    dvec_store(dvec_add_scaled(dvec_from(start), dvec_from(way), hit.fraction), point);
    if (!carom_csg_tree_normal(tree, point, normal)) return;
    if (layout->box.dimensions == 2) normal[2] = 0;
    if (vector_normalise(normal)) crossing->normal = dvec_from(normal);
}

static bool cast_in_block(void *context, const carom_csg_tree *tree, carom_cell_block block) {
    const carom_crossings *c = context;
    for (int z = block.low[2]; z < block.end[2] && tree->state == CSG_MIXED; z++)
        for (int y = block.low[1]; y < block.end[1]; y++)
            for (int x = block.low[0]; x < block.end[0]; x++) {
                const carom_crossing_range range = carom_crossings_of(c, cell_of(x, y, z));
                for (ptrdiff_t k = range.first - c->each; k < range.end - c->each; k++)
                    cast_again(c, tree, cell_of(x, y, z), &c->each[k]);
            }
    return true;
}

static carom_status gather(carom_crossings *c, carom_error *err) {
    if (!c->def.device->ranks) return CAROM_OK;
    void *all = c->each;
    size_t bytes = c->count * sizeof *c->each;
    TRY(carom_allgatherv(c->def.device->ranks, &all, &bytes, err));
    c->each = all;
    c->count = bytes / sizeof *c->each;
    return index_by_cell(c, err);
}

carom_status carom_crossings_create(carom_crossings *c, const carom_crossings_def *def, const carom_voxels *voxels,
                                    carom_error *err) {
    c->def = *def;
    c->precedences = calloc((size_t)def->wall_count + 1, sizeof *c->precedences);
    if (!c->precedences) return carom_out_of_memory(err);
    for (int k = 0; k < def->wall_count; k++) c->precedences[k] = carom_surface_precedence(def->surfaces[k]);
    TRY(list_own(c, voxels, err));
    TRY(index_by_cell(c, err));
    if (!carom_traverse_blocks(def->layout, &def->solid->whole, def->device->threads, cast_in_block, c))
        return carom_out_of_memory(err);
    return gather(c, err);
}

void carom_crossings_destroy(carom_crossings *c) {
    free(c->each);
    free(c->firsts);
    free(c->precedences);
    carom_cell_set_destroy(&c->cells);
}
