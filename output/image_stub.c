#include "output/outputs.h"

#include <stdlib.h>

carom_status carom_image_writer_provide(carom_outputs *run, carom_error *err) {
    for (int k = 0; k < run->count; k++) {
        const carom_output *output = run->each[k].def;
        if (output_is_picture(output))
            return node_fail(err, output->node, "cannot draw '%s': " WITHOUT_OPENGL ", or remove this output",
                             output->file);
    }
    return CAROM_OK;
}

void carom_image_writer_destroy(carom_image_writer *p) { (void)p; }

bool carom_image_can_draw(carom_device *dev, carom_error *what) {
    (void)dev;
    carom_error_set(what, WITHOUT_OPENGL);
    return false;
}

/* NOLINTBEGIN(misc-unused-parameters): without an image writer, all but the first cannot be reached. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
carom_status carom_image_draw(carom_outputs *run, const carom_view *view, const int size[2], uint8_t *pixels,
                              carom_error *err) {
    return carom_fail(err, CAROM_BAD_INPUT, "cannot draw: " WITHOUT_OPENGL);
}
carom_status carom_image_writer_draw(carom_image_writer *p, int output, carom_error *err) { abort(); }
double carom_image_writer_next_trail_time(const carom_image_writer *p, double picture) { abort(); }
carom_status carom_image_writer_record_trails(carom_image_writer *p, carom_error *err) { abort(); }
carom_status carom_image_writer_flush(carom_image_writer *p, carom_error *err) { abort(); }
void carom_image_writer_archive(carom_image_writer *p, carom_archive *archive) { abort(); }
carom_status carom_image_writer_cut_back(carom_image_writer *p, carom_error *err) { abort(); }
carom_status carom_image_writer_finish(carom_image_writer *p, carom_error *err) { abort(); }
const char *carom_image_writer_describe(const carom_image_writer *p) { abort(); }
/* NOLINTEND(misc-unused-parameters) */
