/* io/lammps.h: the data files and text dumps of LAMMPS. */
#pragma once

#include "io/lines.h"
#include "io/snapshot.h"

enum {
    STYLE_UNSAID = -1,
    STYLE_ATOMIC,
    STYLE_CHARGE,
    STYLE_BOND,
    STYLE_ANGLE,
    STYLE_MOLECULAR,
    STYLE_FULL,
    STYLE_SPHERE
};
extern const char *const carom_atom_styles[]; /* ends with NULL */

/* A data file that opens so also says which axes are periodic, and names its types in comments. */
#define OWN_DATA_TITLE "LAMMPS data file from Carom"

/* These are as those for XYZ. */
carom_status carom_dump_skip(carom_lines *lines, size_t frame, carom_frame_extent *extent, carom_error *err);
carom_status carom_dump_read(carom_lines *lines, carom_snapshot *snapshot, carom_error *err);
carom_status carom_data_read(carom_lines *lines, int style, carom_snapshot *snapshot, carom_error *err);

void carom_dump_write(FILE *stream, const carom_portrait *portrait);
/* Returns false if there is no memory. */
bool carom_data_write(FILE *stream, const carom_portrait *portrait);
/* Whether a data file can hold the masses and diameters. One with bonds has a mass for each type, and no diameters. */
bool carom_data_can_hold(const carom_portrait *portrait);

/* From the bounds of its edges, and its tilts as lengths. Returns false unless it has a volume. */
bool carom_lammps_box(const double low[3], const double high[3], const double tilts[3], carom_box *box);
