/* core/particles/frame.h: the particles at one moment, on the host, in double precision and in the order of their ids.
 * Sources, files and engines exchange particles as frames. Among ranks, each has a slice: a run of the ids. */
#pragma once

#include "core/box.h"
#include "core/mpi/comm.h"
#include "core/particles/attributes.h"

CAROM_BEGIN_C

struct carom_archive;

/* The arrays that are no plain attributes: name, element type, elements a particle, and whether a frame `f` uses it.
 * The order is part of the state hash. */
#define CAROM_STATE_FRAME_ARRAYS(X) \
    X(position, double, 3, true)    \
    X(velocity, double, 3, true)    \
    X(image, int32_t, 3, true)      \
    X(type, int32_t, 1, true)       \
    X(mass, double, 1, true)        \
    X(diameter, double, 1, true)    \
    X(spin, double, 3, f->has_spins)
/* Ids close up when particles are absorbed. Serial numbers, from 1, stay with them, and are the `id` that users see
 * unless files gave others. */
#define CAROM_FRAME_ARRAYS(X) CAROM_STATE_FRAME_ARRAYS(X) X(serial, uint32_t, 1, f->has_serials)

typedef struct {
    carom_box box;
    size_t count, capacity;
    bool has_spins;                         /* otherwise they are all 0, and are not written anywhere */
    bool has_serials;                       /* otherwise none can be absorbed, and they follow from the ids */
#define MEMBER(name, type, ...) type *name; /* NOLINT(bugprone-macro-parentheses) */
    CAROM_FRAME_ARRAYS(MEMBER)
#undef MEMBER
    unsigned attributes; /* those that it has arrays for */
    double *attribute[ATTRIBUTES];
    carom_ranks *ranks;   /* if it is a slice */
    size_t before, after; /* the particles in the slices of earlier ranks, and of later ones */
} carom_frame;

static inline size_t frame_total(const carom_frame *frame) { return frame->before + frame->count + frame->after; }

static inline size_t frame_serial(const carom_frame *frame, size_t i) {
    return frame->has_serials ? frame->serial[i] : frame->before + i + 1;
}

static inline double frame_attribute(const carom_frame *frame, int k, size_t i) {
    if (frame->attributes >> k & 1) return frame->attribute[k][i];
    return k == ATTRIBUTE_user_id ? (double)frame_serial(frame, i) : carom_attributes[k].fallback;
}

/* Those that a file needs to be told. */
static inline unsigned frame_written_attributes(const carom_frame *frame) {
    return frame->attributes | (frame->has_serials ? ATTRIBUTE_BIT(user_id) : 0);
}

/* Of the arrays that every frame uses. */
size_t carom_frame_bytes_per_particle(void);
/* Drops the others. Those that it lacked get their defaults. */
carom_status carom_frame_set_attributes(carom_frame *frame, unsigned attributes, carom_error *err);
/* The attributes of the frame that was saved with that prefix. */
unsigned carom_frame_stored_attributes(struct carom_archive *archive, const char *prefix);
carom_status carom_frame_reserve(carom_frame *frame, size_t capacity, carom_error *err);
/* Keeps the particles that remain; new ones are zeroed, but for their defaults. A zeroed frame is an empty one. */
carom_status carom_frame_resize(carom_frame *frame, size_t count, carom_error *err);
/* `to` must have the attributes of `from`. Appending gives it them. */
void carom_frame_copy_particle(carom_frame *to, size_t i, const carom_frame *from, size_t j);
carom_status carom_frame_append(carom_frame *to, const carom_frame *from, size_t j, carom_error *err);
carom_status carom_frame_copy(carom_frame *to, const carom_frame *from, carom_error *err);
/* Gives the particles the serial numbers that follow `last`. */
void carom_frame_number(carom_frame *frame, size_t last);
/* Engines mark an absorbed particle with a mass of 0. The others keep their order. */
carom_status carom_frame_drop_massless(carom_frame *frame, carom_error *err);
/* Among the particles from `first` up to `end`; 0 if there are none. */
/* Adds a shear flow along x to the velocities. Under shear, an engine counts them from that. */
void carom_frame_add_flow(carom_frame *frame, double shear_rate);
double carom_frame_largest_diameter(const carom_frame *frame, size_t first, size_t end);
/* Its items are named PREFIX.position and so on. Slices can only be saved. */
void carom_frame_archive(struct carom_archive *archive, const char *prefix, carom_frame *frame);
/* Makes the ranks' frames the slices of one, in their order. */
carom_status carom_frame_make_slice(carom_frame *frame, carom_ranks *ranks, carom_error *err);
/* The same, and makes them even. They must have no serial numbers yet. */
carom_status carom_frame_scatter(carom_frame *frame, carom_ranks *ranks, carom_error *err);
/* Gives each rank the particles of all, as a whole frame. */
carom_status carom_frame_allgather(carom_frame *frame, carom_ranks *ranks, carom_error *err);
/* A solid sphere's or disk's moment of inertia, over its mass and the square of its radius. */
CAROM_INLINE double inertia_ratio(int dimensions) { return dimensions == 2 ? 0.5 : 0.4; }
#ifndef __CUDACC__
static inline double frame_inertia(const carom_frame *frame, size_t i) {
    return inertia_ratio(frame->box.dimensions) * frame->mass[i] * frame->diameter[i] * frame->diameter[i] / 4;
}
#endif
void carom_frame_destroy(carom_frame *frame);
/* A wrapping sum of hashes of (array, id, value), so any order of work and any split gives the same. */
uint64_t carom_frame_hash(const carom_frame *frame);

CAROM_END_C
