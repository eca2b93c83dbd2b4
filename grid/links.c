#include "grid/links.h"

#include "geometry/csg/block_traversal.h"

#include <stdlib.h>

typedef struct {
    size_t index;
    carom_wall_cell cell;
} found_cell;

typedef struct {
    const carom_model *model;
    carom_grid_links *links;
    int faces[MAX_LINKS]; /* the wall at each, or -1 */
    int *precedences;
    DYNARRAY(found_cell) found;
} survey;

static carom_grid_link link_to(const carom_csg_tree *tree, carom_hit hit, const double point[3], int axis,
                               double fraction) {
    /* Nearer than this, a wall's pull would lose its digits. */
    static const double NEAREST = 1e-3;
    double normal[3];
    const bool has_normal = carom_csg_tree_normal(tree, point, normal);
    return (carom_grid_link){.wall = (float)(hit.primitive->wall + 1),
                             .fraction = (float)fmax(NEAREST, fmin(1, fraction)),
                             .area = has_normal ? (float)fabs(normal[axis]) : 1};
}

/* A link that is cut from one end is cut from the other, or what leaves one cell would not enter its neighbour. */
static carom_grid_link cut_link(const survey *s, const carom_csg_tree *tree, const int at[3], int link) {
    static const double BEYOND = 1e-4;
    const carom_grid *grid = &s->model->grid;
    const int axis = link / 2;
    const bool is_at_face = s->faces[link] >= 0 && at[axis] == (link % 2 ? grid->size[axis] - 1 : 0);
    const double step = (link % 2 ? 1 : -1) * grid->spacing, reach = is_at_face ? 0.5 - BEYOND : 1;
    double point[3], way[3] = {0};
    grid_point(grid, at[0], at[1], at[2], point);
    const double start = point[axis];
    for (int attempt = 0; attempt < (is_at_face ? 1 : 3) && tree->state == CSG_MIXED; attempt++) {
        carom_hit hit;
        point[axis] = start + step;
        if (attempt == 1 && !carom_csg_tree_contains(tree, point)) continue;
        point[axis] = attempt < 2 ? start : start + step;
        way[axis] = step * (attempt == 0 ? reach : attempt == 1 ? 1 + BEYOND : -1);
        if (!carom_csg_tree_cast(tree, point, way, s->precedences, &hit)) continue;
        point[axis] += hit.fraction * way[axis];
        return link_to(tree, hit, point, axis, (point[axis] - start) / step);
    }
    return is_at_face ? (carom_grid_link){.wall = (float)(s->faces[link] + 1), .fraction = 0.5F, .area = 1}
                      : (carom_grid_link){.fraction = 1};
}

static bool survey_cell(survey *s, const carom_csg_tree *tree, const int at[3]) {
    const carom_grid *grid = &s->model->grid;
    found_cell found = {.index = grid_held_index(grid, cell_index(grid->size, cell_of(at[0], at[1], at[2])))};
    double center[3];
    grid_point(grid, at[0], at[1], at[2], center);
    if (found.index >= grid_held_cells(grid)) return true;
    if (carom_csg_tree_contains(tree, center)) {
        s->links->kinds[found.index] = CELL_SOLID;
        return true;
    }
    bool is_cut = false, has_memory = true;
    for (int link = 0; link < 2 * grid->box.dimensions; link++) {
        found.cell.links[link] = cut_link(s, tree, at, link);
        is_cut |= found.cell.links[link].wall > 0;
    }
    if (is_cut) {
#pragma omp critical(carom_grid_links)
        has_memory = APPEND(s->found, found);
    }
    return has_memory;
}

static bool is_outermost(const survey *s, int axis, int at) {
    return s->faces[2 * (size_t)axis] >= 0 && (at == 0 || at == s->model->grid.size[axis] - 1);
}

/* Where there is no solid, only the cells at the faces have cut links. */
static bool survey_block(void *context, const carom_csg_tree *tree, carom_cell_block block) {
    survey *s = context;
    bool has_memory = true;
    int at[3];
    for (at[2] = block.low[2]; at[2] < block.end[2]; at[2]++)
        for (at[1] = block.low[1]; at[1] < block.end[1]; at[1]++) {
            const bool has_all = tree->state != CSG_EMPTY || is_outermost(s, 1, at[1]) || is_outermost(s, 2, at[2]);
            for (at[0] = block.low[0]; at[0] < block.end[0];
                 at[0] += has_all ? 1 : (int)fmax(1, block.end[0] - 1 - at[0]))
                has_memory &= survey_cell(s, tree, at);
        }
    return has_memory;
}

static int by_index(const void *a, const void *b) {
    const size_t first = ((const found_cell *)a)->index, second = ((const found_cell *)b)->index;
    return (first > second) - (first < second);
}

static carom_status upload(const survey *s, carom_device *dev, carom_arena *scratch, carom_error *err) {
    carom_grid_links *links = s->links;
    const size_t cells = grid_held_cells(&s->model->grid), count = cells / CELLS_A_CHUNK + 1;
    carom_wall_chunk *chunks;
    carom_wall_cell *wall_cells;
    TRY_TAKE(scratch, chunks, count, err);
    TRY_TAKE(scratch, wall_cells, s->found.count + 1, err);
    if (s->found.count > 0) qsort(s->found.items, s->found.count, sizeof *s->found.items, by_index);
    for (size_t k = 0; k < s->found.count; k++) {
        carom_wall_chunk *chunk = &chunks[s->found.items[k].index / CELLS_A_CHUNK];
        if (!chunk->at_wall) chunk->first = (uint32_t)k;
        chunk->at_wall |= 1U << s->found.items[k].index % CELLS_A_CHUNK;
        wall_cells[k] = s->found.items[k].cell;
    }
    for (size_t k = 0; k < cells && links->kinds; k++)
        chunks[k / CELLS_A_CHUNK].solid |= (uint32_t)(links->kinds[k] == CELL_SOLID) << k % CELLS_A_CHUNK;
    TRY(carom_array_upload(dev, &links->chunks, chunks, count * sizeof *chunks, err));
    TRY(carom_array_upload(dev, &links->wall_cells, wall_cells, (s->found.count + 1) * sizeof *wall_cells, err));
    return links->kinds ? carom_kinds_upload(dev, links->kinds, cells, &links->packed_kinds, err) : CAROM_OK;
}

/* A wall that meets no cell would be passed over in silence. */
static carom_status check_walls_are_met(const survey *s, carom_ranks *ranks, carom_arena *scratch, carom_error *err) {
    const carom_model *model = s->model;
    const carom_grid *grid = &model->grid;
    uint64_t *counts;
    TRY_TAKE(scratch, counts, model->walls.count + 1, err);
    for (size_t k = 0; k < s->found.count; k++)
        for (int link = 0; link < MAX_LINKS; link++) counts[(int)s->found.items[k].cell.links[link].wall]++;
    counts[0] = 0;
    for (size_t k = 0, first = grid_held_index(grid, grid_own_start(grid)); k < grid_own_cells(grid) && s->links->kinds;
         k++)
        counts[0] += s->links->kinds[first + k] == CELL_SOLID;
    TRY(carom_allreduce_sum_int(ranks, counts, (size_t)model->walls.count + 1, err));
    s->links->open_cells -= counts[0];
    const carom_node *walls = carom_node_get(model->root, "walls");
    if (s->links->open_cells == 0)
        return key_fail(err, walls, "the walls fill every cell; for a container, make its shape `hollow: true`");
    for (int k = model->face_count; k < model->walls.count; k++)
        if (counts[k + 1] == 0)
            carom_model_warn(model, carom_node_get(walls, model->walls.each[k].name)->key_place,
                             "the wall '%s' meets no cell; see that it lies in the box, and is a cell wide",
                             model->walls.each[k].name);
    return CAROM_OK;
}

static carom_status survey_walls(survey *s, carom_device *dev, carom_arena *scratch, carom_error *err) {
    const carom_model *model = s->model;
    bool *turns;
    TRY_TAKE(scratch, turns, model->walls.count, err);
    TRY_TAKE(scratch, s->precedences, model->walls.count, err);
    for (int link = 0; link < MAX_LINKS; link++) s->faces[link] = -1;
    for (int k = 0; k < model->walls.count; k++) {
        s->precedences[k] = k;
        if (k < model->face_count) s->faces[model->walls.each[k].face] = k;
    }
    TRY(carom_csg_create(&model->box, model->grid.spacing, model->walls, model->face_count, turns, FLUID_SKIN,
                         &s->links->solid, err));
    if (model->walls.count > model->face_count) {
        s->links->kinds = calloc(grid_held_cells(&model->grid), 1);
        if (!s->links->kinds) return carom_out_of_memory(err);
    }
    if (!carom_traverse_blocks(&model->grid, &s->links->solid.whole, dev->threads, survey_block, s))
        return carom_out_of_memory(err);
    TRY(check_walls_are_met(s, dev->ranks, scratch, err));
    return upload(s, dev, scratch, err);
}

carom_status carom_grid_links_create(carom_grid_links *links, const carom_model *model, carom_device *dev,
                                     carom_error *err) {
    links->open_cells = grid_cells(&model->grid);
    if (model->walls.count == 0) return CAROM_OK;
    survey s = {.model = model, .links = links};
    carom_arena scratch = {0};
    const carom_status status = survey_walls(&s, dev, &scratch, err);
    carom_arena_destroy(&scratch);
    free(s.found.items);
    return status;
}

void carom_grid_links_destroy(carom_grid_links *links) {
    carom_csg_destroy(&links->solid);
    free(links->kinds);
    carom_array_destroy(&links->chunks);
    carom_array_destroy(&links->wall_cells);
    carom_array_destroy(&links->packed_kinds);
}
