/* The box of a scene without particles, and the cells that fill it. */
#include "model/model.h"

enum { LONGEST_SIDE = 1 << 24 };
static const double MAX_ROWS = INT32_MAX, ROUNDING = 1e-6;

static carom_status read_spacing(carom_reader *reader, const carom_node *cells, const carom_node *spacing,
                                 carom_grid *layout, carom_error *err) {
    const double *sides = layout->box.size;
    if (!cells) return carom_read_number(reader, spacing, "spacing", POSITIVE, &layout->spacing, err);
    TRY(carom_expect_list(cells, "cells", reader->dimensions, err));
    for (int k = 0; k < reader->dimensions; k++) {
        int64_t count;
        TRY(carom_read_integer(reader, cells->items[k], "cells", POSITIVE, &count, err));
        if (k == 0) layout->spacing = sides[0] / (double)count;
        if (fabs(sides[k] / layout->spacing - (double)count) > ROUNDING * (double)count)
            return node_fail(err, cells->items[k],
                             "the cells would be %.7g along x and %.7g along %c, and must be cubes; give counts in "
                             "the proportions of the box, or make that side %.7g",
                             layout->spacing, sides[k] / (double)count, "xyz"[k], layout->spacing * (double)count);
    }
    return CAROM_OK;
}

carom_status carom_model_read_cells(carom_model *model, carom_reader *reader, const carom_node *cells,
                                    const carom_node *spacing, carom_error *err) {
    carom_grid *layout = &model->grid;
    *layout = (carom_grid){.box = model->box, .size = {1, 1, 1}};
    const carom_node *at = cells ? cells : spacing;
    TRY(read_spacing(reader, cells, spacing, layout, err));
    for (int k = 0; k < reader->dimensions; k++) {
        const double exact = layout->box.size[k] / layout->spacing, count = fmax(1, round(exact));
        if (count > LONGEST_SIDE)
            return node_fail(err, at,
                             "that is %.3g cells along %c; use at most %d, and see that all lengths are in one unit",
                             count, "xyz"[k], LONGEST_SIDE);
        if (exact < 0.5)
            return node_fail(
                err, at,
                "a cell of %g is wider than the box, which is %g along %c; see that all lengths are in one unit",
                layout->spacing, layout->box.size[k], "xyz"[k]);
        if (fabs(exact - count) > ROUNDING * count)
            return node_fail(err, at,
                             "the box is %.7g cells along %c; make that side %.7g, or choose a spacing that divides "
                             "every side",
                             exact, "xyz"[k], count * layout->spacing);
        layout->size[k] = (int)count;
    }
    if ((double)layout->size[1] * layout->size[2] > MAX_ROWS)
        return node_fail(err, at, "that is %.3g cells; use fewer",
                         (double)layout->size[0] * layout->size[1] * layout->size[2]);
    return CAROM_OK;
}

carom_status carom_model_read_space(carom_model *model, carom_reader *reader, const carom_node *section,
                                    carom_error *err) {
    const carom_node *box = carom_node_get(model->root, "box");
    if (!carom_node_get(box, "size"))
        return key_fail(err, box ? box : section, "nothing gives the box its size; add `box: {size: [...]}`");
    TRY(carom_model_find_dimensions(model, reader, err));
    TRY(carom_model_read_box(model, reader, err));
    if (carom_box_is_tilted(&model->box))
        return key_fail(err, carom_node_get(box, "tilt"),
                        "the box of `%s` cannot tilt; remove `tilt`, and tilt the walls", section->key);
    return carom_model_read_walls(model, reader, err);
}
