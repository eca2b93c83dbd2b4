/* simulation/schedule.h: the steps at which an output is due during one stage. */
#pragma once

#include <stdint.h>

typedef enum { AT_ENDS_ONLY, EVERY_OF_RUN, EVERY_OF_TIME, EVERY_OF_STAGE, EVERY_LOG } carom_schedule_kind;

typedef struct {
    carom_schedule_kind kind;
    int64_t every; /* steps; for EVERY_LOG, outputs a decade */
} carom_schedule;

/* When a stage began. */
typedef struct {
    int64_t step;
    double time;
} carom_moment;

/* The first step after `step` at which it is due, or INT64_MAX. */
int64_t carom_schedule_next(carom_schedule schedule, carom_moment start, double dt, int64_t step);
