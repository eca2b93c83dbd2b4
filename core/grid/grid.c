#include "core/grid/grid.h"

#include <stdlib.h>

carom_status carom_kinds_upload(carom_device *dev, const uint8_t *kinds, size_t cells, carom_array *array,
                                carom_error *err) {
    /* Moving walls change them a word at a time. */
    const size_t bytes = (cells / KINDS_IN_BYTE / sizeof(uint32_t) + 1) * sizeof(uint32_t);
    uint8_t *packed = calloc(bytes, 1);
    if (!packed) return carom_out_of_memory(err);
#pragma omp parallel for schedule(static) num_threads(dev->threads)
    for (size_t byte = 0; byte < bytes; byte++)
        for (size_t k = 0; k < KINDS_IN_BYTE && byte * KINDS_IN_BYTE + k < cells; k++)
            packed[byte] |= (uint8_t)(kinds[byte * KINDS_IN_BYTE + k] << 2 * k);
    const carom_status status = carom_array_upload(dev, array, packed, bytes, err);
    free(packed);
    return status;
}

carom_status carom_kinds_download(carom_device *dev, const uint8_t *packed, size_t cells, uint8_t *kinds,
                                  carom_error *err) {
    TRY(carom_download(dev, kinds, packed, (cells + KINDS_IN_BYTE - 1) / KINDS_IN_BYTE, err));
    for (size_t k = cells; k-- > 0;) kinds[k] = kinds[k / KINDS_IN_BYTE] >> k % KINDS_IN_BYTE * 2 & 3;
    return CAROM_OK;
}
