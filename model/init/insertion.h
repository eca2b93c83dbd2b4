/* model/init/insertion.h: the sources that add particles as the run goes on.
 * Adding some takes time with the number that there are, so they come in batches of up to a two-hundredth of that. */
#pragma once

#include "engine/particle_view.h"
#include "model/walls/displacement.h"

/* A source's state. A zeroed one is a valid start. */
typedef struct {
    double rate, since, earned; /* by the time `since`, it had earned so many */
    double added, batches;
    double next; /* the count that it will have earned at its next batch */
} carom_insertion;

void carom_insertion_set_rate(carom_insertion *insertion, double rate, double time);
/* Sets `next`, for a run that has so many particles. `dt` is 0 under `events`. */
void carom_insertion_schedule_batch(carom_insertion *insertion, const carom_source *source, double time,
                                    double particles, double dt);
/* Infinite if it has no rate. */
double carom_insertion_next_time(const carom_insertion *insertion);

/* One moment at which sources may add particles. */
typedef struct {
    const carom_model *model;
    carom_insertion *insertions; /* one for each source */
    const carom_stage_time *stage;
    double time;
    bool ends_stage; /* so that all add what they owe, and not only those whose batch has come */
    /* Only for placing. */
    carom_device *device;
    carom_particle_view present;
} carom_insertion_pass;

bool carom_insertion_pass_is_due(const carom_insertion_pass *pass);
/* Fills `newcomers`, whose box and attributes are set, with those that are owed and find room. It plans the next
 * batches. */
carom_status carom_insertion_pass_place(const carom_insertion_pass *pass, carom_frame *newcomers, carom_error *err);
