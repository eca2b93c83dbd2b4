/* core/particles/serials.h: the serial number of each id, kept on the host while the particles are on a device. Every
 * rank has it whole. A zeroed one is not kept, and leaves frames without serial numbers. */
#pragma once

#include "core/device/archive.h"
#include "core/particles/turnover.h"

typedef struct {
    bool is_kept;
    DYNARRAY(uint32_t) of_id;
} carom_serials;

CAROM_BEGIN_C

/* It is kept if the frame has serial numbers. */
carom_status carom_serials_create(carom_serials *serials, const carom_frame *frame, carom_error *err);
/* Follows a carom_particle_changes. */
carom_status carom_serials_insert_remove(carom_serials *serials, const carom_removed *removed,
                                         const carom_frame *newcomers, carom_error *err);
/* The frame, or slice, must have a place for every id: the absorbed are dropped afterwards. */
void carom_serials_fill(const carom_serials *serials, carom_frame *frame);
void carom_serials_archive(carom_serials *serials, carom_archive *archive, const char *name, size_t ids);
void carom_serials_destroy(carom_serials *serials);

CAROM_END_C
