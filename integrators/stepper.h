/* integrators/stepper.h: the engine for time-stepped particles. It owns their state, on one device.
 * Its course depends on the steps at which it is configured, and not on how its advance is divided or observed. */
#pragma once

#include "core/archive.h"
#include "core/stir.h"
#include "core/tally.h"
#include "core/totals.h"
#include "integrators/rounds.h"

typedef struct {
    double dt;
    carom_pair_set pairs; /* borrowed during the call only */
    carom_thermostat_method thermostat;
    double tau;
    uint64_t seed;
    double gravity[3];
    carom_wall_set walls; /* the faces first; borrowed during the call only */
    bool has_only_plain_faces;
} carom_stepper_def;

/* Gives the thermostat's temperature at a step. */
typedef struct {
    carom_status (*at)(void *context, int64_t step, double *temperature, carom_error *err);
    void *context;
    bool varies;
} carom_temperature;

/* Other files may read these members, but only the stepper's own write them. */
typedef struct {
    carom_device *device;
    carom_box box;
    carom_stepper_def def;
    int64_t population[CAROM_MOST_TYPES + 1];
    double mass; /* of all particles */
    double largest_diameter;

    carom_wall_table walls;
    carom_tallies *tallies;
    carom_verlet verlet;
    carom_pair_table pairs;
    carom_list list;
    carom_rounds rounds;
    carom_clock *clock; /* the host's copy, up to date between calls */
    int64_t configured_at;
    carom_tick reviewed;     /* the clock at the last review of the skin */
    bool is_observed;        /* the sums and the spare array describe the present state */
    double bath_filled_with; /* the temperature of every row of the bath; negative if they differ */
    carom_array particles, device_clock, host_clock, device_bath, host_bath, scaling, kicks, partials, sums;
} carom_stepper;

/* A new stepper is at `step`, and must be configured before anything else. It borrows the tallies. On failure *stepper
 * is NULL. */
carom_status carom_stepper_create(carom_device *dev, const carom_frame *frame, int64_t step, carom_tallies *tallies,
                                  carom_stepper **stepper, carom_error *err);
/* The cutoffs must not exceed half the width of a periodic axis. */
carom_status carom_stepper_configure(carom_stepper *stepper, const carom_stepper_def *def, carom_error *err);
/* After a failure the stepper can only be destroyed. */
carom_status carom_stepper_advance(carom_stepper *stepper, int64_t target, carom_temperature temperature,
                                   carom_error *err);
carom_status carom_stepper_observe(carom_stepper *stepper, carom_totals *totals, carom_error *err);
/* Lends the particles on the device, with their present velocities, until the stepper is next used. */
carom_status carom_stepper_expose(carom_stepper *stepper, carom_particles *particles, carom_error *err);
/* The absorbed are left out. */
carom_status carom_stepper_read(carom_stepper *stepper, carom_frame *frame, carom_error *err);
/* None may have been absorbed. */
carom_status carom_stepper_set_velocities(carom_stepper *stepper, const carom_frame *frame, carom_error *err);
void carom_stepper_stir(carom_stepper *stepper, carom_stir stir);
void carom_stepper_destroy(carom_stepper *stepper); /* accepts NULL */

void carom_stepper_save(carom_stepper *stepper, carom_archive *archive);
/* Gives one that is configured. Load the tallies after it. Destroy it after a failure too. */
carom_stepper *carom_stepper_load(carom_device *dev, const carom_box *box, const carom_stepper_def *def,
                                  carom_tallies *tallies, carom_archive *archive);

/* What the stepper's own files share: all but the particles' arrays; all of a definition but the list; and a list for
 * the anchors as they are. */
carom_status carom_stepper_allocate(carom_stepper *stepper, int64_t step, carom_error *err);
carom_status carom_stepper_adopt(carom_stepper *stepper, const carom_stepper_def *def, carom_error *err);
carom_status carom_stepper_list_anchors(carom_stepper *stepper, const carom_stepper_def *def, double skin,
                                        carom_error *err);

static inline int64_t stepper_step(const carom_stepper *stepper) { return stepper->clock->tick[0].step; }

/* d (N - 1) where momentum is conserved, else d N. */
double carom_stepper_degrees(const carom_box *box, const carom_stepper_def *def, double particles);
/* The device memory that a stepper is expected to take. */
double carom_stepper_bytes(const carom_box *box, const carom_stepper_def *def, double particles);
