/* tests/fields.h: looking at a simulation's fluid. */
#pragma once

#include "tests/support.h"

/* Destroy it with free_fields. */
typedef struct {
    size_t count;
    float *velocity, *pressure, *scalars;
} fields;

typedef void (*exact_velocity)(const double point[3], double time, double velocity[3]);

fields fields_of(carom_simulation *sim);
void free_fields(fields f);
/* The relative L2 error over the fluid's cells. */
double velocity_error(carom_simulation *sim, exact_velocity exact);
/* The largest change of a velocity's component between two sets of fields. A NaN gives NaN. */
double largest_difference(fields a, fields b);
/* Quantities 0 to 2 are the velocity, 3 the pressure, and the rest the scalars. */
double probe(carom_simulation *sim, double x, double y, double z, int quantity);
uint64_t fluid_hash(carom_simulation *sim);
void take_steps(carom_simulation *sim, int64_t steps);
/* A simulation of a scene in scenes/, with assignments as for --set, which end with NULL. */
carom_simulation *simulate_shipped(const char *name, ...) __attribute__((sentinel));
/* For its arguments; each call's text lasts for the next seven. */
const char *assignment(const char *format, ...) CAROM_PRINTF(1, 2);
/* Whether to run the larger cases: on a GPU, or if CAROM_THOROUGH is set; never if `is_brief`. */
bool is_thorough(void);
