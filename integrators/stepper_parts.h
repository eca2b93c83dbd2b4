/* integrators/stepper_parts.h: what the stepper's own files share. */
#pragma once

#include "integrators/stepper.h"

/* stepper.c */
/* All but the particles' arrays, and what depends on their number. */
carom_status carom_stepper_allocate(carom_stepper *stepper, int64_t tick, carom_error *err);
carom_status carom_stepper_fetch_clock(carom_stepper *stepper, carom_error *err);
/* A new list, with the springs of `kept`, or without it those of the list that there is. A negative skin is chosen. */
carom_status carom_stepper_renew_list(carom_stepper *stepper, double skin, const carom_kept_contacts *kept,
                                      bool keeps_anchors, carom_error *err);

/* stepper_setup.c */
carom_extras carom_stepper_extras(const carom_stepper_def *def, bool has_spins);
/* Makes what the kernels read, all but the list, from the definition and the particles that the stepper has. */
carom_status carom_stepper_adopt(carom_stepper *stepper, carom_error *err);
/* The part of that which depends on the box. */
carom_status carom_stepper_fit_box(carom_stepper *stepper, carom_error *err);
carom_list_def carom_stepper_list_def(const carom_stepper *stepper);
/* Tabulates the script from the present up to a tick, less than CUE_STEPS ahead. */
carom_status carom_stepper_fill_cues(carom_stepper *stepper, int64_t end, carom_error *err);

/* stepper_observe.c */
/* Stores the closing kick, so that what follows may change the forces, the time step or the velocities. */
carom_status carom_stepper_close_step(carom_stepper *stepper, carom_error *err);
