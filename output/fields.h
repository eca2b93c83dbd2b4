/* output/fields.h: what the two forms of `fields` share: the present values, and their averages. */
#pragma once

#include "output/outputs.h"

typedef struct {
    bool average;
    const carom_grid_field *fields; /* of a frame */
    int field_count;
} carom_fields_settings;

/* Makes a `fields` one of averages. */
carom_status carom_field_averages_read(carom_model *model, carom_output *output, carom_error *err);
/* Waits for the last frame, and makes a buffer for the next unless there is one. The device can write it. */
carom_status carom_fields_ready_buffer(carom_output_run *output, carom_array *buffer, carom_error *err);
/* With `room` for the kinds of the cells, moving walls are solid where they stand. It may be NULL. */
carom_status carom_fields_write_frame(carom_output_run *output, const carom_array *buffer, carom_array *room,
                                      carom_error *err);
double carom_fields_seconds(const carom_output_run *output);
