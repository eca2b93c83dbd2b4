#include "core/walls.h"

#include "core/arena.h"

/* A few pieces are quicker to test than to cross cells for. */
enum { FEW_PIECES = 12, CELLS_PER_PIECE = 4, MOST_CELLS_ALONG = 4096 };

typedef struct {
    const carom_box *box;
    carom_torus torus;
    carom_walls walls;
    double reach;              /* from the centre of a cell to the farthest that a particle in it can touch */
    int *ends;                 /* of each cell's entries so far */
    carom_wall_entry *entries; /* NULL while they are only counted */
} filing;

static bool has_images(const carom_piece *piece) { return piece->kind != PIECE_HALF_SPACE && !piece->contains; }

static void plan_cells(filing *f, size_t pieces, double largest_radius) {
    const carom_box *box = f->box;
    const double side = fmax(4 * largest_radius,
                             pow(carom_box_volume(box) / (CELLS_PER_PIECE * (double)pieces), 1.0 / box->dimensions));
    bool is_flat = true;
    for (size_t k = 0; k < pieces; k++)
        is_flat &= f->walls.pieces[k].kind == PIECE_HALF_SPACE && !f->walls.pieces[k].contains;
    double cells[3] = {1, 1, 1}, has_faces[3] = {0}, half[3] = {0};
    for (int axis = 0; axis < box->dimensions; axis++) {
        if (pieces > FEW_PIECES)
            cells[axis] = fmax(1, fmin(floor(carom_box_width(box, axis) / side), MOST_CELLS_ALONG));
        has_faces[axis] = cells[axis] > 1 || (box->periodic[axis] && !is_flat);
        half[axis] = (0.5 + WALL_CELL_MARGIN) / cells[axis];
        f->walls.scale = fmax(f->walls.scale, box->size[axis]);
    }
    f->walls.cells = dvec_from(cells), f->walls.has_faces = dvec_from(has_faces);
    f->walls.least_radius = 1e-9 * f->walls.scale;
    for (int corner = 0; corner < 4; corner++) {
        const dvec to_corner = dvec_of(corner & 1 ? half[0] : -half[0], corner & 2 ? half[1] : -half[1], half[2]);
        f->reach = fmax(f->reach, dvec_length(dmatrix_apply(f->torus.from_edges, to_corner)));
    }
    f->reach += largest_radius + 2 * f->walls.least_radius;
}

/* Of a ball about its centre that holds a piece. */
static double bounding_radius(const carom_piece *p, int dimensions) {
    if (!has_images(p)) return HUGE_VAL;
    if (p->kind == PIECE_BLOCK) return dvec_length(dvec_of(p->size.x, p->size.y, dimensions == 3 ? p->size.z : 0));
    return fmax(p->size.x, p->size.y) + p->size.z;
}

/* The cells along an axis that a piece may reach, numbered on through the periodic images of the box. */
static void cells_near(const filing *f, const carom_piece *piece, int axis, int64_t range[2]) {
    const double cells = dvec_along(f->walls.cells, axis),
                 at = dvec_along(dmatrix_apply(f->torus.to_edges, piece->center), axis);
    const double radius = bounding_radius(piece, f->box->dimensions) + f->reach;
    const double edges = fmin(radius / carom_box_width(f->box, axis), 1e6);
    double low = floor((at - edges) * cells), high = floor((at + edges) * cells);
    if (f->box->periodic[axis] && has_images(piece))
        low = fmax(low, (floor(at) - 2) * cells), high = fmin(high, (floor(at) + 3) * cells - 1);
    else
        low = fmax(low, 0), high = fmin(high, cells - 1);
    range[0] = (int64_t)fmin(low, 1e15), range[1] = (int64_t)fmax(high, -1e15);
}

static void file_in_cell(filing *f, int index, dvec cell) {
    const carom_piece *piece = &f->walls.pieces[index];
    const dvec n = f->walls.cells, turns = dvec_of(floor(cell.x / n.x), floor(cell.y / n.y), floor(cell.z / n.z));
    const dvec middle =
        dvec_of((cell.x + 0.5) / n.x, (cell.y + 0.5) / n.y, f->box->dimensions == 3 ? (cell.z + 0.5) / n.z : 0);
    const dvec offset = dvec_less(dmatrix_apply(f->torus.from_edges, middle), piece->center);
    if (!piece->contains && piece_probe(piece, offset).distance > f->reach) return;
    /* An endless rod is its own image along its axis. */
    const dvec shift = dmatrix_apply(f->torus.from_edges, turns);
    if (piece->kind != PIECE_BLOCK && isinf(piece->size.z) &&
        fabs(dvec_dot(shift, piece->axis)) > (1 - 1e-12) * dvec_length(shift))
        return;
    int *end =
        &f->ends[(size_t)(((cell.z - turns.z * n.z) * n.y + cell.y - turns.y * n.y) * n.x + cell.x - turns.x * n.x)];
    if (f->entries) f->entries[*end] = (carom_wall_entry){dvec_less(piece->center, shift), index};
    ++*end;
}

static void file_pieces(filing *f, size_t pieces) {
    for (size_t k = 0; k < pieces; k++) {
        int64_t range[3][2] = {{0}};
        for (int axis = 0; axis < (f->box->dimensions == 2 ? 2 : 3); axis++)
            cells_near(f, &f->walls.pieces[k], axis, range[axis]);
        for (int64_t z = range[2][0]; z <= range[2][1]; z++)
            for (int64_t y = range[1][0]; y <= range[1][1]; y++)
                for (int64_t x = range[0][0]; x <= range[0][1]; x++)
                    file_in_cell(f, (int)k, dvec_of((double)x, (double)y, (double)z));
    }
}

static carom_status fill(carom_wall_table *table, carom_device *dev, carom_wall_set set, filing *f,
                         double largest_radius, carom_arena *scratch, carom_error *err) {
    const size_t count = carom_wall_pieces(set, f->box, NULL);
    carom_piece *pieces;
    carom_surface *surfaces;
    TRY_TAKE(scratch, pieces, count, err);
    TRY_TAKE(scratch, surfaces, set.count, err);
    carom_wall_pieces(set, f->box, pieces);
    for (int k = 0; k < set.count; k++) surfaces[k] = set.each[k].surface;
    f->walls.pieces = pieces;
    plan_cells(f, count, largest_radius);

    const size_t cells = (size_t)(f->walls.cells.x * f->walls.cells.y * f->walls.cells.z);
    int *starts;
    TRY_TAKE(scratch, starts, cells + 1, err);
    TRY_TAKE(scratch, f->ends, cells, err);
    file_pieces(f, count);
    for (size_t cell = 0; cell < cells; cell++)
        starts[cell + 1] = starts[cell] + f->ends[cell], f->ends[cell] = starts[cell];
    TRY_TAKE(scratch, f->entries, starts[cells], err);
    file_pieces(f, count);

    TRY(carom_array_upload(dev, &table->pieces, pieces, count * sizeof *pieces, err));
    TRY(carom_array_upload(dev, &table->surfaces, surfaces, (size_t)set.count * sizeof *surfaces, err));
    TRY(carom_array_upload(dev, &table->entries, f->entries, (size_t)starts[cells] * sizeof *f->entries, err));
    TRY(carom_array_upload(dev, &table->starts, starts, (cells + 1) * sizeof *starts, err));
    table->walls = f->walls;
    table->walls.pieces = table->pieces.data, table->walls.surfaces = table->surfaces.data;
    table->walls.entries = table->entries.data, table->walls.starts = table->starts.data;
    return CAROM_OK;
}

carom_status carom_wall_table_fill(carom_wall_table *table, carom_device *dev, carom_wall_set set, const carom_box *box,
                                   double largest_radius, carom_error *err) {
    table->walls = (carom_walls){0};
    if (set.count == 0) return CAROM_OK;
    carom_arena scratch = {0};
    filing f = {.box = box, .torus = carom_torus_of(box)};
    const carom_status status = fill(table, dev, set, &f, largest_radius, &scratch, err);
    carom_arena_destroy(&scratch);
    return status;
}

void carom_wall_table_destroy(carom_wall_table *table) {
    carom_array *arrays[] = {&table->pieces, &table->surfaces, &table->entries, &table->starts};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
}

double carom_walls_clearance(const carom_walls *walls, const carom_box *box, const double point[3], int *wall) {
    double clearance = HUGE_VAL;
    if (!walls->starts) return clearance;
    const carom_torus torus = carom_torus_of(box);
    const wall_place place = walls_locate(walls, &torus, dvec_less(dvec_from(point), dvec_from(box->origin)));
    for (int k = walls->starts[place.cell]; k < walls->starts[place.cell + 1]; k++) {
        const carom_piece *piece = &walls->pieces[walls->entries[k].piece];
        const double distance =
            piece_probe(piece, walls_offset(&torus, &walls->entries[k], piece, place.point)).distance;
        if (distance < clearance && wall) *wall = piece->wall;
        clearance = fmin(clearance, distance);
    }
    return clearance;
}
