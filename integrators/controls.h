/* integrators/controls.h: the values of a stage that may change with time. The host reads them ahead, into rings. */
#pragma once

#include "geometry/sdf/moving_walls.h"

/* Each is read only where it is needed, as a formula may be out of range just beyond its stage. */
enum {
    READ_BATHS = 1,
    READ_FORCES = 2,
    READ_SHIFTS = 4,
    READ_SCALE = 8,
    READ_SHEAR = 16,
    READ_SPINS = 32,
    READ_SERVOS = 64
};

#define LARGEST_STEP_STRAIN 0.02

typedef struct {
    dvec force;
    double max_speed; /* 0 leaves it to the engine */
} carom_servo_setting;

typedef struct {
    double temperature, pressure; /* the baths */
    double max_force, shear_rate;
    double scale[3];
    dvec *fields;
    double *constants; /* of the compiled formulas */
    carom_wall_setpoint
        *walls; /* for each driven group: its `shift` but for any travel, its `velocity` and its `spin` */
    carom_servo_setting *servos; /* by wall */
} carom_control_values;

typedef struct {
    /* `step` may lie between two. */
    carom_status (*read)(const void *context, double step, unsigned parts, carom_control_values *settings,
                         carom_error *err);
    const void *context;
    bool varies;
    carom_wall_state *wall_states; /* by wall, for the engine to keep up; NULL if none turns or travels */
} carom_controls;

typedef struct {
    carom_array setpoints, fields, constants, walls; /* pinned; the walls have one row more, to look ahead in */
    carom_array on_device; /* the set points; the other rings belong to the forces and the walls */
    bool are_steady;       /* every row holds the values of controls that do not vary */
} carom_setpoint_rings;
