#include "geometry/sdf/walls.h"

#include "core/arena.h"

#include <stdlib.h>
#include <string.h>

/* A few primitives are quicker to test than to cross cells for. */
enum { FEW_PRIMITIVES = 12, CELLS_PER_PRIMITIVE = 4, MAX_CELLS_ALONG = 4096 };

typedef struct {
    const carom_box *box;
    carom_periodic_box pbc;
    carom_walls walls;
    bool is_driven; /* the primitives may come from beyond the box, whose outermost cells then go on for ever */
    int *ends;      /* of each cell's entries so far */
    carom_wall_entry *entries; /* NULL while they are only counted */
    bool *marks;               /* in place of those two, for a map */
} binning;

static bool has_images(const carom_sdf_primitive *primitive) {
    return primitive->kind != SDF_HALF_SPACE && primitive->kind != SDF_CLIPPED && !primitive->is_container;
}

static void find_free_space(carom_walls *walls, size_t count) {
    double low[3] = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, high[3] = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
    walls->free_radius = HUGE_VAL;
    for (const carom_sdf_primitive *p = walls->primitives; p < walls->primitives + count; p++) {
        if (p->kind == SDF_AROUND_ROD && p->size.z == 0 && walls->free_radius == HUGE_VAL) {
            walls->free_center = p->center;
            walls->free_radius = 0.99 * p->size.x; /* a flight that grazes it is followed in several pieces */
            continue;
        }
        const int axis = fabs(p->axis.x) == 1 ? 0 : fabs(p->axis.y) == 1 ? 1 : 2;
        const double sense = dvec_along(p->axis, axis), level = dvec_along(p->center, axis) + sense * p->size.x;
        if (p->kind != SDF_HALF_SPACE || fabs(p->axis.x) + fabs(p->axis.y) + fabs(p->axis.z) != 1 || fabs(sense) != 1)
            return;
        low[axis] = sense > 0 ? fmax(low[axis], level) : low[axis];
        high[axis] = sense < 0 ? fmin(high[axis], level) : high[axis];
    }
    walls->free_low = dvec_from(low);
    walls->free_high = dvec_from(high);
}

static void plan_cells(binning *f, size_t count, double largest_radius) {
    const carom_box *box = f->box;
    size_t primitives = 0;
    for (size_t k = 0; k < count; k++) {
        primitives += !f->walls.primitives[k].is_bound;
        f->walls.has_compounds |= sdf_is_compound(&f->walls.primitives[k]);
    }
    const double side = fmax(2 * largest_radius, pow(carom_box_volume(box) / (CELLS_PER_PRIMITIVE * (double)primitives),
                                                     1.0 / box->dimensions));
    bool is_flat = true;
    for (size_t k = 0; k < count; k++)
        is_flat &= f->walls.primitives[k].kind == SDF_HALF_SPACE && !f->walls.primitives[k].is_container;
    double cells[3] = {1, 1, 1}, has_faces[3] = {0};
    for (int axis = 0; axis < box->dimensions; axis++) {
        if (primitives > FEW_PRIMITIVES)
            cells[axis] = fmax(1, fmin(floor(carom_box_width(box, axis) / side), MAX_CELLS_ALONG));
        has_faces[axis] = cells[axis] > 1 || (box->periodic[axis] && !is_flat);
        f->walls.scale = fmax(f->walls.scale, box->size[axis]);
    }
    f->walls.cells = dvec_from(cells);
    f->walls.has_faces = dvec_from(has_faces);
    f->walls.wraps = f->pbc.wraps;
    f->walls.min_radius = 1e-9 * f->walls.scale;
    f->walls.reach = largest_radius + 2 * f->walls.min_radius;
}

/* Cells, from the first to the last along each axis, numbered on through the periodic images of the box. */
typedef struct {
    int64_t first[3], last[3];
} cell_range;

static cell_range cells_near(const binning *f, const carom_sdf_primitive *primitive) {
    const carom_extent e = carom_sdf_extent(primitive, f->walls.reach);
    const dmatrix m = f->pbc.to_edges;
    const double rows[3][3] = {{m.xx, m.xy, m.xz}, {0, m.yy, m.yz}, {0, 0, m.zz}};
    cell_range range = {.first = {0}, .last = {0}};
    for (int axis = 0; axis < (f->box->dimensions == 2 ? 2 : 3); axis++) {
        const double cells = dvec_along(f->walls.cells, axis);
        const double at = floor(dvec_dot(dvec_from(rows[axis]), primitive->center));
        double low = 0, high = 0;
        for (int k = 0; k < 3; k++) {
            if (rows[axis][k] == 0) continue;
            low += rows[axis][k] * (rows[axis][k] > 0 ? e.low : e.high)[k];
            high += rows[axis][k] * (rows[axis][k] > 0 ? e.high : e.low)[k];
        }
        low = floor(low * cells - WALL_CELL_MARGIN);
        high = floor(high * cells + WALL_CELL_MARGIN);
        if (f->box->periodic[axis] && has_images(primitive)) {
            low = fmax(low, (at - 2) * cells);
            high = fmin(high, (at + 3) * cells - 1);
        } else {
            low = fmax(low, 0);
            high = fmin(high, cells - 1);
        }
        if (f->is_driven && !f->box->periodic[axis]) {
            low = fmin(low, cells - 1);
            high = fmax(high, 0);
        }
        range.first[axis] = (int64_t)fmin(low, 1e15);
        range.last[axis] = (int64_t)fmax(high, -1e15);
    }
    return range;
}

/* A point beyond the box belongs to its nearest cell. What lies within the box is nearer to that cell than to the
 * point. */
static bool may_leave_box(const binning *f, const carom_sdf_primitive *primitive, int axis) {
    if (!f->is_driven || f->box->periodic[axis]) return false;
    const carom_extent e = carom_sdf_extent(primitive, 0);
    return carom_box_is_tilted(f->box) || !(e.low[axis] >= 0 && e.high[axis] <= f->box->size[axis]);
}

static bool may_touch(const binning *f, const carom_sdf_primitive *primitive, const cell_range *range) {
    double middle[3] = {0}, half[3] = {0}, reach = 0;
    for (int k = 0; k < (f->box->dimensions == 2 ? 2 : 3); k++) {
        const double cells = dvec_along(f->walls.cells, k);
        const double first = (double)range->first[k];
        const double end = (double)range->last[k] + 1;
        if ((first == 0 || end == cells) && may_leave_box(f, primitive, k)) return true;
        middle[k] = (first + end) / 2 / cells;
        half[k] = ((end - first) / 2 + WALL_CELL_MARGIN) / cells;
    }
    for (int corner = 0; corner < 4; corner++) {
        const dvec to_corner = dvec_of(corner & 1 ? half[0] : -half[0], corner & 2 ? half[1] : -half[1], half[2]);
        reach = fmax(reach, f->walls.reach + dvec_length(dmatrix_apply(f->pbc.from_edges, to_corner)));
    }
    const dvec offset = dvec_sub(dmatrix_apply(f->pbc.from_edges, dvec_from(middle)), primitive->center);
    if (primitive->kind == SDF_CLIPPED) return !clipped_is_beyond(primitive, offset, reach);
    /* A container's distance jumps where its nearest image changes, which is far from any particle in it. */
    const bool is_cell = !memcmp(range->first, range->last, sizeof range->first);
    if (primitive->is_container && f->pbc.nearest2 < HUGE_VAL && !(f->marks && is_cell)) return true;
    return sdf_evaluate(primitive,
                        primitive->is_container ? dvec_sub(offset, minimum_image_shift(&f->pbc, offset)) : offset, true)
               .distance <= reach;
}

static carom_wall_entry entry_of(const binning *f, int index, dvec center) {
    const carom_sdf_primitive *p = &f->walls.primitives[index];
    carom_wall_entry entry = {.center = center, .primitive = index};
    if (p->kind != SDF_TRIANGLE) return entry;
    entry.normal = vec3_of_dvec(p->size);
    entry.level = (real)dvec_dot(p->size, dvec_add_scaled(center, p->first, 1));
    return entry;
}

static void bin_in_cell(binning *f, int index, dvec cell) {
    const carom_sdf_primitive *primitive = &f->walls.primitives[index];
    const dvec n = f->walls.cells, turns = dvec_of(floor(cell.x / n.x), floor(cell.y / n.y), floor(cell.z / n.z));
    const dvec shift = dmatrix_apply(f->pbc.from_edges, turns);
    if (sdf_is_own_image(primitive, shift)) return;
    const size_t at =
        (size_t)(((cell.z - turns.z * n.z) * n.y + cell.y - turns.y * n.y) * n.x + cell.x - turns.x * n.x);
    if (f->marks) {
        f->marks[at] = true;
        return;
    }
    int *end = &f->ends[at];
    if (f->entries) f->entries[*end] = entry_of(f, index, dvec_sub(primitive->center, shift));
    ++*end;
}

/* Halving the range takes time with a primitive's own size, however it lies in its block. */
static void bin_in_range(binning *f, int index, cell_range range) {
    int longest = 0;
    for (int k = 0; k < 3; k++) {
        if (range.last[k] < range.first[k]) return;
        if (range.last[k] - range.first[k] > range.last[longest] - range.first[longest]) longest = k;
    }
    if (!may_touch(f, &f->walls.primitives[index], &range)) return;
    if (range.last[longest] == range.first[longest]) {
        bin_in_cell(f, index, dvec_of((double)range.first[0], (double)range.first[1], (double)range.first[2]));
        return;
    }
    cell_range low = range;
    low.last[longest] = range.first[longest] + (range.last[longest] - range.first[longest]) / 2;
    range.first[longest] = low.last[longest] + 1;
    bin_in_range(f, index, low);
    bin_in_range(f, index, range);
}

static void bin_primitives(binning *f, size_t primitives) {
    for (size_t k = 0; k < primitives; k++)
        if (!f->walls.primitives[k].is_bound) bin_in_range(f, (int)k, cells_near(f, &f->walls.primitives[k]));
}

static carom_status fill(carom_wall_table *table, carom_device *dev, carom_wall_set set, binning *f, size_t count,
                         double largest_radius, carom_arena *scratch, carom_error *err) {
    const carom_sdf_primitive *primitives = f->walls.primitives;
    carom_surface *surfaces;
    TRY_TAKE(scratch, surfaces, set.count, err);
    for (int k = 0; k < set.count; k++) surfaces[k] = set.each[k].surface;
    plan_cells(f, count, largest_radius);
    if (dvec_length(f->walls.has_faces) == 0) find_free_space(&f->walls, count);

    const size_t cells = (size_t)(f->walls.cells.x * f->walls.cells.y * f->walls.cells.z);
    int *starts;
    TRY_TAKE(scratch, starts, cells + 1, err);
    TRY_TAKE(scratch, f->ends, cells, err);
    bin_primitives(f, count);
    for (size_t cell = 0; cell < cells; cell++) {
        starts[cell + 1] = starts[cell] + f->ends[cell];
        f->ends[cell] = starts[cell];
    }
    TRY_TAKE(scratch, f->entries, starts[cells], err);
    bin_primitives(f, count);

    TRY(carom_array_upload(dev, &table->primitives, primitives, count * sizeof *primitives, err));
    TRY(carom_array_upload(dev, &table->surfaces, surfaces, (size_t)set.count * sizeof *surfaces, err));
    TRY(carom_array_upload(dev, &table->entries, f->entries, (size_t)starts[cells] * sizeof *f->entries, err));
    TRY(carom_array_upload(dev, &table->starts, starts, (cells + 1) * sizeof *starts, err));
    table->walls = f->walls;
    table->walls.primitives = table->primitives.data;
    table->walls.surfaces = table->surfaces.data;
    table->walls.entries = table->entries.data;
    table->walls.starts = table->starts.data;
    return CAROM_OK;
}

carom_status carom_wall_table_fill(carom_wall_table *table, carom_device *dev, carom_wall_set set, const carom_box *box,
                                   double largest_radius, carom_error *err) {
    table->walls = (carom_walls){0};
    if (set.count == 0) return CAROM_OK;
    carom_arena scratch = {0};
    carom_sdf_primitives primitives = {0};
    carom_status status = carom_wall_primitives(set, box, &primitives, err);
    binning f = {.box = box,
                 .pbc = carom_periodic_box_of(box),
                 .walls = {.primitives = primitives.items},
                 .is_driven = set.is_driven};
    if (status == CAROM_OK && primitives.items)
        status = fill(table, dev, set, &f, primitives.count, largest_radius, &scratch, err);
    free(primitives.items);
    carom_arena_destroy(&scratch);
    return status;
}

static carom_status fill_map(carom_wall_table *table, carom_device *dev, binning *f, size_t count, double max_cells,
                             carom_error *err) {
    const carom_box *box = f->box;
    const double side = fmax(f->walls.reach, pow(carom_box_volume(box) / max_cells, 1.0 / box->dimensions));
    double cells[3] = {1, 1, 1}, finest = HUGE_VAL;
    for (int axis = 0; axis < box->dimensions; axis++) {
        cells[axis] = fmax(1, fmin(floor(carom_box_width(box, axis) / side), MAX_CELLS_ALONG));
        finest = fmin(finest, carom_box_width(box, axis) / cells[axis]);
    }
    const size_t bytes = (size_t)(cells[0] * cells[1] * cells[2]) * sizeof *f->marks;
    f->walls.cells = dvec_from(cells);
    f->marks = calloc(bytes, 1);
    if (!f->marks) return carom_out_of_memory(err);
    bin_primitives(f, count);
    const carom_status status = carom_array_upload(dev, &table->marks, f->marks, bytes, err);
    free(f->marks);
    table->walls.map = (carom_wall_map){.is_near = table->marks.data,
                                        .cells = {(int)cells[0], (int)cells[1], (int)cells[2]},
                                        .leeway = 0.9 * WALL_CELL_MARGIN * finest};
    return status;
}

carom_status carom_wall_table_map(carom_wall_table *table, carom_device *dev, carom_wall_set set, const carom_box *box,
                                  double largest_radius, double max_cells, carom_error *err) {
    if (!table->walls.starts) return CAROM_OK;
    carom_sdf_primitives primitives = {0};
    carom_status status = carom_wall_primitives(set, box, &primitives, err);
    binning f = {.box = box,
                 .pbc = carom_periodic_box_of(box),
                 .walls = {.primitives = primitives.items, .reach = largest_radius + 2 * table->walls.min_radius},
                 .is_driven = set.is_driven};
    if (status == CAROM_OK && primitives.items) status = fill_map(table, dev, &f, primitives.count, max_cells, err);
    free(primitives.items);
    return status;
}

void carom_wall_table_destroy(carom_wall_table *table) {
    carom_array *arrays[] = {&table->primitives, &table->surfaces, &table->entries, &table->starts, &table->marks};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
}

double carom_walls_clearance(const carom_walls *walls, const carom_box *box, const double point[3], int *wall) {
    double clearance = HUGE_VAL;
    if (!walls->starts) return clearance;
    const carom_periodic_box pbc = carom_periodic_box_of(box);
    const wall_place place = walls_locate(walls, &pbc, dvec_sub(dvec_from(point), dvec_from(box->origin)));
    for (int k = walls->starts[place.cell]; k < walls->starts[place.cell + 1]; k++) {
        const carom_sdf_primitive *primitive = &walls->primitives[walls->entries[k].primitive];
        const double distance =
            sdf_evaluate(primitive, walls_offset(&pbc, &walls->entries[k], primitive, place.point), true).distance;
        if (distance < clearance && wall) *wall = primitive->wall;
        clearance = fmin(clearance, distance);
    }
    return clearance;
}
