/* collisions/epoch.h: one epoch of a run, as a scheduler sees it, and the schedulers. */
#pragma once

#include "collisions/rules.h"
#include "core/particles/coordinates.h"
#include "neighbour/size_classes.h"

typedef struct {
    carom_device *device;
    carom_box box;
    carom_rules rules;
    carom_flight *flights; /* on the device, in any order */
    int count;
    int *slots, ids;     /* on the device, where a GPU reorders the flights: room for the place of each id */
    double length;       /* of the epoch */
    double now;          /* every event before it has been run, and none after it */
    double reach;        /* the largest distance at which two particles meet during the epoch */
    carom_levels levels; /* of the diameters at its start */
    double crossing;     /* about the time in which the fastest particle moves by a diameter */
    bool is_stuck;       /* events go on, and time does not */
} carom_epoch;

/* A run is stuck when many events pass within this share of the crossing time. */
#define STUCK_SHARE 1e-9

typedef struct {
    /* It borrows the epoch. *self must be destroyed after a failure too. */
    carom_status (*create)(carom_epoch *epoch, void **self, carom_error *err);
    /* Advances the epoch's `now` toward the target. It stops short if it is stuck, or soon after carom_host_seconds
     * has passed the deadline. */
    carom_status (*advance)(void *self, double target, double deadline, carom_error *err);
    void (*destroy)(void *self); /* accepts NULL */
} carom_scheduler;

/* Sums over the particles that remain. The tensor runs xx, yy, zz, xy, xz, yz. */
enum {
    FLIGHT_SUM_COUNT,
    FLIGHT_SUM_VOLUME,
    FLIGHT_SUM_FALL,
    FLIGHT_SUM_MOMENTUM,
    FLIGHT_SUM_KINETIC = FLIGHT_SUM_MOMENTUM + 3,
    FLIGHT_SUMS = FLIGHT_SUM_KINETIC + 6
};

CAROM_BEGIN_C

extern const carom_scheduler carom_calendar_scheduler; /* one event at a time, on the CPU */
extern const carom_scheduler carom_window_scheduler;   /* for the GPU; on the CPU, for testing */
extern const carom_scheduler carom_points_scheduler;   /* for particles that never meet, on either */

/* The skin for lists of about `neighbours` entries, if particles that meet at `reach` are spread evenly. */
double carom_epoch_skin(const carom_epoch *epoch, double reach, double neighbours);
double carom_epoch_widest_skin(const carom_epoch *epoch);
/* `partials` is device memory with room for FLIGHT_SUMS for each 128 flights and one more. `sums` is mapped. */
void carom_epoch_sums(const carom_epoch *epoch, double *partials, double *sums);
void carom_epoch_sums_gpu(const carom_epoch *epoch, double *partials, double *sums);

CAROM_END_C

/* The volume is in diameters^d at the start of the epoch, and the fall is the work that gravity has done from the point
 * 0. */
CAROM_INLINE void add_flight_to_sums(const carom_rules *r, const carom_flight *f, double t, double *sums) {
    if (flight_is_over(r, f)) return;
    const carom_body body = rules_body(r, f->id);
    const dvec v = flight_velocity(r, f, t), p = dvec_scale(v, body.mass);
    const double terms[FLIGHT_SUMS] = {
        1,
        body.diameter * body.diameter * (r->pbc.dimensions == 3 ? body.diameter : 1),
        body.mass * dvec_dot(r->gravity, dvec_add_scaled(r->origin, flight_position(r, f, t), 1)),
        p.x,
        p.y,
        p.z,
        p.x * v.x,
        p.y * v.y,
        p.z * v.z,
        p.x * v.y,
        p.x * v.z,
        p.y * v.z};
    for (int k = 0; k < FLIGHT_SUMS; k++) sums[k] += terms[k];
}

/* The place of a point in the coordinates of neighbour lists, to within two of their steps. */
CAROM_INLINE carom_pos_type pos_of_point(const carom_periodic_box *pbc, dvec point) {
    const dvec f = dmatrix_apply(pbc->to_edges, point);
    carom_pos_type pos = {coord_of_fraction(f.x, pbc->wraps.x), coord_of_fraction(f.y, pbc->wraps.y),
                          coord_of_fraction(f.z, pbc->wraps.z), 0};
    return pos;
}

/* More than such coordinates, and arithmetic on them in single precision, can be out by over the given distance. */
static inline double epoch_slack(const carom_box *box, double distance) {
    const double shear = 1 + fabs(box->tilt[0]) + fabs(box->tilt[1]) + fabs(box->tilt[2]);
    return shear *
           (1e-5 * distance + 0x1p-28 * (box->size[0] + box->size[1] + (box->dimensions == 3 ? box->size[2] : 0)));
}

/* The farthest that a flight meets another of its size during the epoch. */
CAROM_INLINE double epoch_reach_of(const carom_epoch *c, int i) {
    const double diameter = rules_body(&c->rules, c->flights[i].id).diameter;
    return larger(diameter, rules_grown(&c->rules, diameter, c->length)) * larger(1, c->rules.well_range);
}
