#include "io/contacts.h"

#include "io/fast_rows.h"
#include "io/lammps/lammps.h"

enum { MOST_COLUMNS = 20 };

static char *put_contact(const carom_contact_frame *frame, size_t row, char *at, char between) {
    const carom_contact_load *c = &frame->contacts[row];
    const dvec place = dvec_add_scaled(frame->origin, c->position, 1);
    const double distance = dvec_length(c->branch);
    const double pressing = distance > 0 ? -dvec_dot(c->force, c->branch) / distance : 0;
    const double values[] = {distance, c->overlap, pressing, c->force.x,  c->force.y,  c->force.z,
                             place.x,  place.y,    place.z,  c->branch.x, c->branch.y, c->branch.z};
    at = carom_put_integer(at, frame->user_ids[c->id], between);
    at = carom_put_integer(at, frame->user_ids[c->other], between);
    for (size_t k = 0; k < COUNT_OF(values); k++) at = carom_put_real(at, values[k], 15, between);
    at[-1] = '\n';
    return at;
}

static char *put_csv_row(const void *context, size_t row, char *at) {
    const carom_contact_frame *frame = context;
    at = carom_put_integer(at, frame->step, ',');
    return put_contact(frame, row, carom_put_real(at, frame->time, 15, ','), ',');
}

static char *put_dump_row(const void *frame, size_t row, char *at) { return put_contact(frame, row, at, ' '); }

static void print_rows(FILE *stream, const carom_contact_frame *frame, char *(*put)(const void *, size_t, char *)) {
    carom_fast_rows_print(stream, (carom_fast_rows){.count = frame->count,
                                                    .longest = (size_t)MOST_COLUMNS * LONGEST_NUMBER,
                                                    .put = put,
                                                    .context = frame,
                                                    .threads = frame->threads});
}

void carom_contacts_write_csv_heading(FILE *stream) {
    fputs("step,time,id,other,distance,overlap,normal_force,force_x,force_y,force_z,x,y,z,branch_x,branch_y,branch_z\n",
          stream);
}

void carom_contacts_write_csv(FILE *stream, const carom_contact_frame *frame) {
    print_rows(stream, frame, put_csv_row);
}

/* OVITO knows the ids and the distance by LAMMPS's names. */
void carom_contacts_write_dump(FILE *stream, const carom_contact_frame *frame) {
    carom_dump_write_heading(stream, frame->step, "ENTRIES", frame->count, frame->box);
    fputs("ITEM: ENTRIES batom1 batom2 dist overlap normal_force force_x force_y force_z x y z branch_x branch_y "
          "branch_z\n",
          stream);
    print_rows(stream, frame, put_dump_row);
}
