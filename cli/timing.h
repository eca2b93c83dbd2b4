/* cli/timing.h: timing the melt, in Carom and in LAMMPS. docs/performance.md gives the method. */
#pragma once

#include "core/device.h"

enum { TIMING_REPEATS = 5 };

/* In particle-steps a second. */
typedef struct {
    double median, least, most;
} cli_rate;

typedef struct {
    char device[sizeof((carom_device){0}).name];
    int threads;
    size_t particles;
    cli_rate rate;
    double drift;    /* of the energy of a particle, in 1,000 steps */
    double pressure; /* the mean */
    bool passes;     /* those two are what the melt should give */
    double bytes_per_particle, steps_per_list, skin;
} cli_timing;

cli_rate cli_rate_of(double rates[TIMING_REPEATS]);
carom_status cli_time_melt(int cells, const char *device, int threads, cli_timing *timing, carom_error *err);
/* On one core, with checked lists. Returns false if no `lmp` on the PATH completes the run. */
bool cli_time_lammps(int cells, double skin, cli_rate *rate);
