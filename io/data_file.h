/* io/data_file.h: a LAMMPS data file while it is read. data_header.c reads its counts and its box, and data_read.c its
 * sections. */
#pragma once

#include "io/lammps.h"

/* Bonds and angles are numbered as in core/topology.h. */
enum { ATOMS = GROUP_KINDS, COUNTED_KINDS };

typedef struct {
    carom_lines *lines;
    carom_snapshot *snapshot;
    char *comment; /* of the present line, which has been cut from it; empty if it has none */
    bool has_line; /* false at the end of the file */
    bool is_our_own;
    int dimensions; /* 0 unless it says */
    int64_t counts[COUNTED_KINDS];
    GROWING(carom_name) types[COUNTED_KINDS];
    bool has_bond_types; /* or any others that only molecules have */
} carom_data_file;

/* Moves to the next line that has more than a comment. */
bool carom_data_next(carom_data_file *file);
/* Ends at the first section's name. */
carom_status carom_data_read_header(carom_data_file *file, carom_error *err);
carom_status carom_data_name_type(carom_data_file *file, int kind, char *number, const char *name, carom_error *err);
