#include "io/xyz/xyz.h"

#include "io/fast_rows.h"

#include <inttypes.h>
#include <string.h>

static void write_box(FILE *stream, const carom_box *box) {
    double edges[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    fputs("Lattice=\"", stream);
    for (int axis = 0; axis < 3; axis++) {
        double *edge = edges[axis];
        carom_box_from_edges(box, edge, edge);
        fprintf(stream, "%.17g %.17g %.17g%s", edge[0], edge[1], edge[2], axis < 2 ? " " : "\"");
    }
    fprintf(stream, " Origin=\"%.17g %.17g %.17g\" pbc=\"%c %c %c\"", box->origin[0], box->origin[1], box->origin[2],
            box->periodic[0] ? 'T' : 'F', box->periodic[1] ? 'T' : 'F', box->periodic[2] ? 'T' : 'F');
    if (box->dimensions == 2) fputs(" Dimensions=2", stream);
}

typedef struct {
    const carom_frame_view *view;
    bool has_masses;
    unsigned attributes;
} layout;

static char *put_row(const void *context, size_t i, char *at) {
    const layout *l = context;
    const carom_frame *frame = l->view->frame;
    at = stpcpy(at, l->view->type_names[frame->type[i]]);
    *at++ = ' ';
    at = put_reals(at, frame->position + 3 * i, 3);
    at = put_reals(at, frame->velocity + 3 * i, 3);
    at = put_reals(at, &(double){frame->diameter[i] / 2}, 1);
    for (size_t k = 0; k < 3; k++) at = carom_put_integer(at, frame->image[3 * i + k], ' ');
    at = carom_put_integer(at, 0, ' ');
    if (l->has_masses) at = put_reals(at, frame->mass + i, 1);
    if (frame->has_spins) at = put_reals(at, frame->spin + 3 * i, 3);
    FOR_ATTRIBUTES(k, l->attributes) at = put_reals(at, &(double){frame_attribute(frame, k, i)}, 1);
    for (int k = 0; k < l->view->measured_count; k++) {
        const carom_measured_column *column = &l->view->measured[k];
        at = put_reals(at, column->values + i * (size_t)column->width, column->width);
    }
    at[-1] = '\n';
    return at;
}

void carom_xyz_write(FILE *stream, const carom_frame_view *view) {
    const carom_frame *frame = view->frame;
    bool has_masses = false;
    for (size_t i = 0; i < frame->count; i++) has_masses |= frame->mass[i] != 1;
    carom_allreduce_any(frame->ranks, &has_masses, NULL);
    fprintf(stream, "%zu\n", frame_total(frame));
    write_box(stream, &frame->box);
    /* With a column of atomic numbers, all 0, ASE accepts species that are not elements. */
    fprintf(stream,
            " Time=%.15g Step=%" PRId64 " Properties=species:S:1:pos:R:3:velo:R:3:radius:R:1:map_shift:I:3:Z:I:1%s%s",
            view->time, view->step, has_masses ? ":masses:R:1" : "", frame->has_spins ? ":angular_velocity:R:3" : "");
    unsigned written = 0;
    FOR_ATTRIBUTES(k, frame_written_attributes(frame)) {
        if (!carom_attributes[k].columns[IN_XYZ][0]) continue;
        fprintf(stream, ":%s:%c:1", carom_attributes[k].columns[IN_XYZ][0], carom_attributes[k].is_whole ? 'I' : 'R');
        written |= 1U << k;
    }
    for (int k = 0; k < view->measured_count; k++)
        fprintf(stream, ":%s:%c:%d", view->measured[k].name, view->measured[k].is_whole ? 'I' : 'R',
                view->measured[k].width);
    fputc('\n', stream);
    carom_ordered_write_begin(view->ordered_write);
    carom_fast_rows_print(
        stream,
        (carom_fast_rows){.count = frame->count,
                          .longest = TYPE_NAME_SIZE +
                                     (16 + ATTRIBUTES + MAX_MEASURED_COLUMNS * MAX_MEASURED_WIDTH) * LONGEST_NUMBER,
                          .put = put_row,
                          .context = &(layout){.view = view, .has_masses = has_masses, .attributes = written},
                          .threads = view->threads});
    carom_ordered_write_end(view->ordered_write, stream);
}
