/* io/snapshot.h: one frame of particles as a file gave it, with what the file did and did not say; and one as it is
 * given to a writer. */
#pragma once

#include "core/device/archive.h"
#include "core/particles/frame.h"
#include "core/particles/topology.h"
#include "core/particles/types.h"
#include "io/lines.h"
#include "io/ordered_write.h"
#include "neighbour/stored_history.h"

typedef struct {
    double time;
    bool has_time, has_box, has_masses, has_diameters, has_velocities;
    bool holds_momenta; /* in place of velocities */
    bool was_rotated;   /* to bring the box's first edge along x and its second into the xy plane */
    bool seems_flat;    /* it has two dimensions by its looks, not by its word */
    bool has_unnamed_columns, lacks_final_newline;
    bool is_undisplaced[6]; /* each face that is known to be where its scene put it */
    char unused[320];       /* what it holds that Carom has no use for, as a list */
} carom_snapshot_facts;

/* A row of one of a data file's sections of coefficients. Its kind is that of a group, or PAIR_COEFFICIENTS. */
enum { PAIR_COEFFICIENTS = GROUP_KINDS, COEFFICIENT_KINDS, MAX_COEFFICIENTS = 28 };
typedef struct {
    int kind, count;
    char types[2][TYPE_NAME_SIZE]; /* a group has only the first */
    char style[TYPE_NAME_SIZE];    /* the comment after the section's name, or in a hybrid the row's own */
    double values[MAX_COEFFICIENTS];
} carom_coefficients;

typedef struct {
    DYNARRAY(carom_coefficients) rows;
} carom_coefficient_set;

/* A zeroed one is a valid start. */
typedef struct {
    carom_frame frame; /* in the order of the file's ids; its `type` indexes `type_names` */
    carom_topology topology;
    carom_contact_history history; /* of a checkpoint */
    char type_names[CAROM_MAX_TYPES][TYPE_NAME_SIZE];
    int type_count;
    bool takes_only_ids;     /* and those unchecked, as release 1.0 did; the caller may set it */
    bool takes_coefficients; /* the same; otherwise their sections are noted as unused */
    carom_coefficient_set coefficients;
    carom_snapshot_facts file;
} carom_snapshot;

/* Something that was measured of each particle, and is written with a frame. */
typedef struct {
    const char *name;    /* in XYZ, and in GSD under log/particles */
    const char *in_dump; /* a name for each of its numbers */
    int width;
    bool is_whole;
    const double *values; /* so many for each particle of the frame, or of the rank's slice */
} carom_measured_column;

enum { MAX_MEASURED_COLUMNS = 8, MAX_MEASURED_WIDTH = 6 };

typedef struct {
    const carom_frame *frame;
    const carom_topology *topology;
    const char *const *type_names;
    int type_count;
    int64_t step;
    double time;
    int threads;                           /* that may print it; 0 is 1 */
    bool numbers_data_anew;                /* a data file leaves no gaps for the absorbed, as in release 1.0 */
    carom_ordered_write *ordered_write;    /* if the frame is a slice */
    const carom_measured_column *measured; /* a data file holds none */
    int measured_count;
} carom_frame_view;

/* A type's name must be one word in every format. */
#define TYPE_NAME_RULE "use one word of under 64 characters, with no quotes"

static inline bool carom_is_type_name(const char *name) {
    size_t length = 0;
    while ((unsigned char)name[length] > ' ' && name[length] != '"') length++;
    return length > 0 && length < TYPE_NAME_SIZE && !name[length];
}

/* For the readers. Their messages name no place. */
/* Adds the name unless it is there. */
carom_status carom_snapshot_find_type(carom_snapshot *snapshot, const char *name, int32_t *type, carom_error *err);
/* The frame gains the attribute with the first value that is not its default. */
carom_status carom_snapshot_set_attribute(carom_snapshot *snapshot, int k, size_t i, double value, carom_error *err);
void carom_snapshot_note_unused(carom_snapshot *snapshot, const char *what);
/* Takes a box with the conventions of LAMMPS for two dimensions, and particles that keep to its plane, to be flat. */
void carom_snapshot_guess_dimensions(carom_snapshot *snapshot);

/* Where the rows of a text have attributes. */
typedef struct {
    unsigned attributes;
    int of[ATTRIBUTES];
} carom_attribute_columns;

/* Notes the column if it is the first that names an attribute in that format. */
bool carom_attribute_columns_add(carom_attribute_columns *columns, int format, const char *name, int column);
/* Its messages name the place. */
carom_status carom_snapshot_read_attributes(carom_snapshot *snapshot, size_t i, const carom_attribute_columns *columns,
                                            const carom_lines *lines, char **words, carom_error *err);

/* Sorts the particles by their ids, if they have any. `lines` is at the last of their rows. */
carom_status carom_snapshot_order(carom_snapshot *snapshot, carom_lines *lines, carom_error *err);

/* Where the faces of a box stand. */
typedef struct {
    carom_box box; /* between them */
    bool is_displaced[6];
} carom_face_places;

/* It saves nothing unless one is displaced, and then loading leaves them as they are. */
void carom_face_places_archive(carom_archive *archive, carom_face_places *faces);

/* The particles of a checkpoint, which every release reads. */
void carom_frame_view_save(carom_archive *archive, const carom_frame_view *frame_view);
void carom_snapshot_load(carom_archive *archive, carom_snapshot *snapshot);

/* Of the particles' state. It leaves out their images, which only count the faces that they have crossed, and the
 * attributes, which not every format has. */
uint64_t carom_snapshot_hash(const carom_snapshot *snapshot);

/* Empties it, but for its types, which keep their numbers in the next frame. */
void carom_snapshot_clear(carom_snapshot *snapshot);
void carom_snapshot_destroy(carom_snapshot *snapshot);
