/* state/stored_fields.h: reading the fields of an engine whose view has them `stored`. Its `self` begins with a
 * carom_stored_fields, and its carom_field_access takes these functions. */
#pragma once

#include "geometry/csg/build.h"
#include "state/state.h"

typedef struct {
    carom_state *state;
    const carom_csg *solid;             /* or NULL */
    struct carom_stored_probes *probes; /* one for each output */
} carom_stored_fields;

/* Queues the rank's own cells of one, into a packed tensor that the device can write. */
void carom_stored_fields_copy(carom_state *state, const carom_stored_field *field, carom_number_type type, void *to);
carom_status carom_stored_fields_read(void *self, float *values, carom_error *err);
carom_status carom_stored_fields_probe(void *self, int output, carom_error *err);
void carom_stored_fields_probed(void *self, int output, size_t point, double *values);
/* A slice through the middle, and the first field. */
void carom_stored_fields_choose_view(void *self, carom_view *view);
void carom_stored_fields_destroy(carom_stored_fields *fields);
