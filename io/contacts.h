/* io/contacts.h: writing the contacts between grains at one moment, as CSV or as a frame of LAMMPS's `dump local`. */
#pragma once

#include "core/particles/loads.h"

#include <stdio.h>

typedef struct {
    const carom_contact_load *contacts;
    size_t count;
    const int64_t *user_ids; /* by the ids that the contacts have */
    dvec origin;             /* of their positions */
    const carom_box *box;
    int64_t step;
    double time;
    int threads; /* that may print it */
} carom_contact_frame;

/* A failure is left in the stream. */
void carom_contacts_write_csv_heading(FILE *stream);
void carom_contacts_write_csv(FILE *stream, const carom_contact_frame *frame);
void carom_contacts_write_dump(FILE *stream, const carom_contact_frame *frame);
