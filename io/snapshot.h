/* io/snapshot.h: one frame of particles as a file gave it, with what the file did and did not say. */
#pragma once

#include "core/frame.h"
#include "forces/pairs.h"

enum { TYPE_NAME_SIZE = 64 };

typedef struct {
    carom_frame frame; /* in the order of the file's ids; its `type` indexes `type_names` */
    char type_names[CAROM_MOST_TYPES][TYPE_NAME_SIZE];
    int type_count;
    double time;
    bool has_time, has_box, has_masses, has_diameters;
    bool holds_momenta; /* in place of velocities */
    bool was_rotated;   /* to bring the box's first edge along x and its second into the xy plane */
    bool has_unnamed_columns, lacks_final_newline;
} carom_snapshot;

/* A type's name must be one word in every format. */
#define TYPE_NAME_RULE "use one word of under 64 characters, with no quotes"

static inline bool carom_is_type_name(const char *name) {
    size_t length = 0;
    while ((unsigned char)name[length] > ' ' && name[length] != '"') length++;
    return length > 0 && length < TYPE_NAME_SIZE && !name[length];
}
