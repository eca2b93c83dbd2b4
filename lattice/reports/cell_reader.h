/* lattice/reports/cell_reader.h: the values of the same cells of fluid, time after time, on the host. */
#pragma once

#include "lattice/lbm.h"
#include "lattice/reports/cell_set.h"

/* A cell's values begin with the three of its velocity. */
enum { VALUE_OF_PRESSURE = 3, VALUE_OF_FIRST_SCALAR };

typedef struct {
    size_t count;
    int values; /* of each cell */
    carom_array listed, samples;
} carom_cell_reader;

/* Takes a numbered set of the cells that are held. Fills a zeroed reader; destroy it after a failure too. */
carom_status carom_cell_reader_create(carom_cell_reader *reader, const carom_lbm *fluid, const carom_cell_set *cells,
                                      carom_error *err);
/* Halos must have been refreshed, if it has cells in them. */
carom_status carom_cell_reader_fetch(carom_cell_reader *reader, carom_lbm *fluid, carom_error *err);
void carom_cell_reader_destroy(carom_cell_reader *reader);

static inline float cell_reader_value(const carom_cell_reader *reader, size_t place, int value) {
    const float *samples = reader->samples.data;
    return samples[value < VALUE_OF_PRESSURE ? 3 * place + (size_t)value : (size_t)value * reader->count + place];
}
