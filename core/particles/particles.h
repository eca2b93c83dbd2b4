/* core/particles/particles.h: the particles of a time-stepped run, on the device, in whatever order the neighbour list
 * chose. The table below drives allocation, reordering and passage between ranks: a new array is one row. One
 * that users see is a row of core/particles/attributes.h. */
#pragma once

#include "core/device/array.h"
#include "core/dynarray.h"
#include "core/particles/coordinates.h"
#include "core/particles/frame.h"

/* How far through its last step a particle bounced off a face of each axis; 0 if it did not. */
typedef struct {
    real at[3];
} carom_bounce;

enum { MAX_WALL_CONTACTS = 6 };

/* What a grain's contacts with walls remember, in the scene's units. A contact is known again by its normal. */
typedef struct {
    uint32_t holds_at, count; /* a step, and how many there are at that step */
    struct {
        vec3 normal, springs[2];
    } each[MAX_WALL_CONTACTS];
} carom_wall_springs;

/* What a resolved sphere remembers from one step of the fluid to the next, in the scene's units: see
 * coupling/spheres.h. */
typedef struct {
    dvec credit, spin_credit;
    dvec force, torque;
    uint64_t has_met_fluid;
} carom_hydro_state;

/* Which of the arrays that not every run needs a set of particles has. */
typedef struct {
    bool bounces, spins, contact_history, wall_springs, hydro_states;
    bool growing_diameters; /* even if all are equal */
} carom_extras;

/* Name, type, whether a set of particles `p` needs the array, its name in checkpoints, and who else reads it. One that
 * is not needed stays NULL. Ghosts have what the forces and the search read of a neighbour. */
#define ATTRIBUTE_ARRAY(X, name, type, readers, ...) \
    X(name, type, p->attributes &ATTRIBUTE_BIT(name), "stepper." #name, readers)
#define CAROM_PLAIN_PARTICLE_ARRAYS(X)                                                                               \
    X(pos, carom_pos_type, true, "stepper.site", FOR_FRAMES | FOR_GHOSTS)                                            \
    X(ref_pos, carom_pos_type, true, "stepper.anchor", FOR_GHOSTS) /* where the neighbour list was built */          \
    X(vel, carom_vel4, true, "stepper.motion", FOR_FRAMES | FOR_GHOSTS)                                              \
    X(image, carom_image, true, "stepper.image", FOR_FRAMES)                                                         \
    X(bounce, carom_bounce, p->has.bounces, "stepper.bounce", 0)                                                     \
    X(id, uint32_t, true, "stepper.id", FOR_FRAMES | FOR_GHOSTS)                                                     \
    X(mass, double, p->common_mass < 0, "stepper.mass", FOR_FRAMES | FOR_GHOSTS)                                     \
    X(diameter, double, p->common_diameter < 0, "stepper.diameter", FOR_FRAMES | FOR_GHOSTS)                         \
    X(spin, carom_vel4, p->has.spins, "stepper.spin", FOR_FRAMES | FOR_GHOSTS) /* in radians per time */             \
    X(saved_history, uint64_t, p->has.contact_history, "stepper.stash", 0)     /* see neighbour/contact_history.h */ \
    X(hydro_state, carom_hydro_state, p->has.hydro_states, "stepper.wake", 0)                                        \
    CAROM_ATTRIBUTES(ATTRIBUTE_ARRAY, X)
/* particles_copy assigns the elements of the plain ones whole, and has a line for each of the others. */
#define CAROM_PARTICLE_ARRAYS(X) \
    CAROM_PLAIN_PARTICLE_ARRAYS(X) X(wall_springs, carom_wall_springs, p->has.wall_springs, "stepper.wall_springs", 0)

enum { CAROM_MAX_PARTICLES = 2000000000 };

typedef struct {
    int count, total; /* on this rank, and on all */
    int room;         /* in the arrays, where it is above `count`. Ghosts follow the rank's own particles */
    carom_extras has;
    unsigned attributes;
    double common_mass, common_diameter;    /* negative where the particles differ */
#define MEMBER(name, type, ...) type *name; /* NOLINT(bugprone-macro-parentheses) */
    CAROM_PARTICLE_ARRAYS(MEMBER)
#undef MEMBER
    /* A step reads every `pos` while it writes the next ones here; the two change roles on odd steps. */
    carom_pos_type *next_pos;
} carom_particles;

CAROM_BEGIN_C

/* Lays the table's arrays out from `base`, and returns the bytes that they take. With a NULL base it only counts. */
size_t carom_particles_lay_out(carom_particles *p, void *base);

/* `storage` owns the arrays of `p`. */
carom_status carom_particles_create(carom_device *dev, const carom_frame *frame, carom_extras extras,
                                    carom_particles *p, carom_array *storage, carom_error *err);

/* Gives each particle what the frame has for its id, and keeps the rest. For a rank alone. */
carom_status carom_particles_replace(carom_device *dev, const carom_frame *frame, carom_particles *p,
                                     carom_array *storage, carom_error *err);

/* Keeps the first `count`. */
carom_status carom_particles_make_room(carom_device *dev, int64_t wanted, carom_particles *p, carom_array *storage,
                                       carom_error *err);
/* With only the arrays that are FOR_FRAMES, or FOR_GHOSTS. */
carom_particles carom_particles_for(carom_particles p, int reader);
/* Those from an index on. */
carom_particles carom_particles_from(carom_particles p, int first, int count);

#define NO_ID UINT32_MAX

/* Fills a frame, or the rank's slice of it, whose box must be set. */
carom_status carom_particles_download(carom_device *dev, carom_particles p, carom_frame *frame, carom_error *err);

/* The particles on the host, as they were at one moment: in the frame, or as the device had them. A zeroed capture is
 * a valid start. */
typedef struct {
    carom_frame frame; /* its box is set */
    bool is_raw;
    carom_particles raw;
    coord absorbed_tag;
    carom_array storage;
} carom_capture;

/* A plain copy into pinned memory, which takes little of the run's time. */
carom_status carom_particles_capture(carom_device *dev, carom_particles p, carom_capture *capture, carom_error *err);
/* Fills the frame, and leaves out the absorbed. Any thread may call it. */
carom_status carom_capture_decode(carom_capture *capture, int threads, carom_error *err);
void carom_capture_destroy(carom_capture *capture);
/* Leaves out those whose type is the tag. */
carom_status carom_particles_drop_absorbed(carom_frame *frame, coord absorbed_tag, carom_error *err);

carom_status carom_particles_upload_velocities(carom_device *dev, carom_particles p, const carom_frame *frame,
                                               carom_error *err);

CAROM_END_C

static inline int particles_room(const carom_particles *p) { return p->room > p->count ? p->room : p->count; }

CAROM_INLINE carom_particles particles_at(carom_particles p, int64_t step) {
    carom_pos_type *even = p.pos, *odd = p.next_pos;
    p.pos = step & 1 ? odd : even;
    p.next_pos = step & 1 ? even : odd;
    return p;
}

/* Few grains touch a wall, and their unused springs would be most of the bytes that a reordering moves. */
CAROM_INLINE void wall_springs_copy(carom_wall_springs *to, const carom_wall_springs *from) {
    const uint32_t count = from->count;
    to->holds_at = from->holds_at;
    to->count = count;
    for (uint32_t k = 0; k < count; k++) to->each[k] = from->each[k];
}

CAROM_INLINE void particles_copy(const carom_particles *to, int i, const carom_particles *p, int j) {
#define COPY(name, ...) \
    if (p->name) to->name[i] = p->name[j];
    CAROM_PLAIN_PARTICLE_ARRAYS(COPY)
#undef COPY
    if (p->wall_springs) wall_springs_copy(&to->wall_springs[i], &p->wall_springs[j]);
}

CAROM_INLINE double particle_mass(const carom_particles *p, int i) { return p->mass ? p->mass[i] : p->common_mass; }

CAROM_INLINE double particle_diameter(const carom_particles *p, int i) {
    return p->diameter ? p->diameter[i] : p->common_diameter;
}

CAROM_INLINE double particle_charge(const carom_particles *p, int i) { return p->charge ? p->charge[i] : 0; }

CAROM_INLINE vec3 particle_orientation(const carom_particles *p, int i) {
    return vec3_of(p->orientation_x[i], p->orientation_y[i], p->orientation_z[i]);
}
