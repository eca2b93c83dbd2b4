#include "lattice/reports/cell_reader.h"

#include <stdlib.h>

carom_status carom_cell_reader_create(carom_cell_reader *reader, const carom_lbm *fluid, const carom_cell_set *cells,
                                      carom_error *err) {
    reader->count = cells->count;
    reader->values = VALUE_OF_FIRST_SCALAR + fluid->layout.scalars;
    TRY(carom_array_create(fluid->device, CAROM_PINNED, (cells->count + 1) * (size_t)reader->values * sizeof(float),
                           &reader->samples, err));
    size_t *listed = calloc(cells->count + 1, sizeof *listed);
    if (!listed) return carom_out_of_memory(err);
    for (size_t k = 0; k < cells->count; k++) listed[k] = carom_cell_set_next(cells, k > 0 ? listed[k - 1] + 1 : 0);
    const carom_status status =
        carom_array_upload(fluid->device, &reader->listed, listed, (cells->count + 1) * sizeof *listed, err);
    free(listed);
    return status;
}

carom_status carom_cell_reader_fetch(carom_cell_reader *reader, carom_lbm *fluid, carom_error *err) {
    float *samples = reader->samples.data;
    return carom_lbm_read(fluid, reader->listed.data, reader->count, samples, samples + 3 * reader->count, err);
}

void carom_cell_reader_destroy(carom_cell_reader *reader) {
    carom_array_destroy(&reader->listed);
    carom_array_destroy(&reader->samples);
}
