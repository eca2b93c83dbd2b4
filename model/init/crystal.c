#include "model/init/crystal.h"

#define ROOT_3 1.7320508075688772
/* Lets a lattice that fits exactly survive rounding. */
static const double SLACK = 1e-9;

const char *const carom_crystal_names[] = {"sc", "bcc", "fcc", "square", "hex", NULL};
const carom_crystal carom_crystals[] = {
    {3, 1, 1, 1, {{0.5, 0.5, 0.5}}},
    {3, 2, 1, ROOT_3 / 2, {{0.25, 0.25, 0.25}, {0.75, 0.75, 0.75}}},
    {3, 4, 1, M_SQRT1_2, {{0.25, 0.25, 0.25}, {0.75, 0.75, 0.25}, {0.75, 0.25, 0.75}, {0.25, 0.75, 0.75}}},
    {2, 1, 1, 1, {{0.5, 0.5, 0}}},
    {2, 2, ROOT_3, 1, {{0.25, 0.25, 0}, {0.75, 0.75, 0}}},
};

static bool has_own_scale(const carom_source_keys *given) {
    return given->density > 0 || given->packing > 0 || given->spacing > 0;
}

carom_status carom_crystal_check(const carom_source *source, int dimensions, carom_error *err) {
    const carom_node *name = carom_node_get(source->node, "lattice");
    if (carom_crystals[source->given.lattice].dimensions != dimensions)
        return node_fail(err, name, "'%s' does not suit a box of %d dimensions; use %s", name->text, dimensions,
                         dimensions == 2 ? "square or hex" : "sc, bcc or fcc");
    if (has_own_scale(&source->given) || source_has(source, "cells")) return CAROM_OK;
    return node_fail(err, source->node,
                     "nothing sets the lattice's scale; add `density`, `packing`, `spacing` or `cells`");
}

static double mean_particle_volume(const carom_model *model, const carom_source *source) {
    const int d = model->box.dimensions;
    double volume = 0;
    if (source->given.diameter) return carom_sizes_mean_volume(&source->sizes);
    for (int type = 0; type < model->type_count; type++)
        volume += source->shares[type] * carom_ball_volume(d, type_diameter(&model->types[type]));
    return volume;
}

carom_status carom_crystal_cell(const carom_model *model, const carom_source *source, double edges[3],
                                carom_error *err) {
    const carom_source_keys *given = &source->given;
    const carom_crystal *lattice = &carom_crystals[given->lattice];
    double width = given->spacing / lattice->nearest;
    if (given->spacing == 0) {
        const double per_particle =
            given->density > 0 ? 1 / given->density : mean_particle_volume(model, source) / given->packing;
        if (per_particle == 0)
            return node_fail(err, source->node, "particles of diameter 0 have no packing; give a `density`");
        const double measure = lattice->sites * per_particle / lattice->aspect;
        width = lattice->dimensions == 3 ? cbrt(measure) : sqrt(measure);
    }
    edges[0] = width;
    edges[1] = width * lattice->aspect;
    edges[2] = lattice->dimensions == 3 ? width : 1;
    return CAROM_OK;
}

/* Sets how many cells fill the span along an axis. Across a periodic seam, whole cells fit as they do anywhere; the
 * sites of a part of a cell are kept only if they stay a neighbour's distance from the first layer. */
static void fill_axis(carom_model *model, carom_source *source, int axis) {
    const carom_crystal *lattice = &carom_crystals[source->given.lattice];
    const double covering = (source->span.high[axis] - source->span.low[axis]) / source->cell[axis];
    const double in_box = 1 / source->cell[axis], whole = floor(in_box * (1 + SLACK));
    source->cells[axis] = source->reach[axis] = fmax(0, ceil(covering - SLACK));
    if (!model->box.periodic[axis] || source->cells[axis] <= whole) return;
    const double nearest = lattice->nearest / (axis == 1 ? lattice->aspect : 1);
    source->reach[axis] = fmax(whole, in_box + lattice->basis[0][axis] - nearest + SLACK);
    source->cells[axis] = ceil(source->reach[axis]);
    if (in_box - whole > 0.005 * in_box)
        carom_model_warn(model, source->node->place,
                         "the box is %.4g cells long in %c, which leaves a gap at its faces and lowers the density; "
                         "make it a multiple of %.8g, or give `cells` alone",
                         in_box, "xyz"[axis], source->cell[axis] * model->box.size[axis]);
}

carom_status carom_crystal_lay_out(carom_model *model, carom_source *source, carom_error *err) {
    const carom_box *box = &model->box;
    const carom_node *cells = carom_node_get(source->node, "cells");
    double edges[3] = {0};
    if (has_own_scale(&source->given)) TRY(carom_crystal_cell(model, source, edges, err));
    source->cell[2] = source->cells[2] = source->reach[2] = 1;
    for (int axis = 0; axis < box->dimensions; axis++) {
        source->cell[axis] = edges[axis] > 0 ? edges[axis] / box->size[axis] : 1 / source->given.cells[axis];
        source->cells[axis] = source->reach[axis] = source->given.cells[axis];
        if (!cells) fill_axis(model, source, axis);
        const double length = source->cells[axis] * source->cell[axis];
        if (cells && length > 1 + SLACK)
            return node_fail(err, cells,
                             "the lattice is %.10g long in %c, and the box %.10g; enlarge the box, or leave out its "
                             "size or these cells",
                             length * box->size[axis], "xyz"[axis], box->size[axis]);
        /* Cells that span the box stay with it, and a region only cuts them. */
        if (cells && length > 1 - SLACK) source->span.low[axis] = 0;
        source->span.high[axis] = source->span.low[axis] + length;
    }
    return CAROM_OK;
}
