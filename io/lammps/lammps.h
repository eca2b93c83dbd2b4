/* io/lammps/lammps.h: the data files and text dumps of LAMMPS. */
#pragma once

#include "io/box_edges.h"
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
    STYLE_SPHERE,
    STYLE_HYBRID
};
extern const char *const carom_atom_styles[]; /* ends with NULL */

typedef struct {
    int name; /* one of those above */
    /* A letter for each column that a hybrid's sub-styles add after the position, if they are known. */
    char added[16];
    bool knows_substyles;
    bool takes_8_columns_as_atomic; /* whatever their values, as release 1.0 did */
} carom_atom_style;

/* Returns false if Carom does not know its columns. */
bool carom_atom_style_add(carom_atom_style *hybrid, const char *substyle);

/* After the row of an atom, in a data file of our own. */
#define DATA_RIGID_COMMENT " rigid"

/* A data file that opens so also says which axes are periodic, and names its types in comments. */
#define OWN_DATA_TITLE "LAMMPS data file from Carom"

/* These are as those for XYZ. */
carom_status carom_dump_skip(carom_lines *lines, size_t frame, carom_frame_extent *extent, carom_error *err);
carom_status carom_dump_read(carom_lines *lines, carom_snapshot *snapshot, carom_error *err);
carom_status carom_data_read(carom_lines *lines, carom_atom_style style, carom_snapshot *snapshot, carom_error *err);

/* The lines of a frame that come before the names of its columns. `noun` is what it counts. */
void carom_dump_write_heading(FILE *stream, int64_t step, const char *noun, size_t count, const carom_box *box);
void carom_dump_write(FILE *stream, const carom_frame_view *frame_view);
/* Returns false if there is no memory. */
bool carom_data_write(FILE *stream, const carom_frame_view *frame_view);
/* Whether a data file can hold the masses and diameters. One with bonds has a mass for each type, and no diameters. */
bool carom_data_can_hold(const carom_frame_view *frame_view);

/* From the bounds of its edges, and its tilts as lengths. Returns false unless it has a volume. */
bool carom_lammps_box(const double low[3], const double high[3], const double tilts[3], carom_box *box);
/* From a general triclinic box, which is turned about its origin, as LAMMPS turns it. */
carom_status carom_lammps_general_box(const carom_lines *lines, const double edges[9], const double origin[3],
                                      carom_box *box, carom_turn *turn, carom_error *err);
