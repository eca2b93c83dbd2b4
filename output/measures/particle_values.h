/* output/measures/particle_values.h: what a trajectory's `with` adds to each particle of a frame. */
#pragma once

#include "output/writer.h"

#define CAROM_PARTICLE_VALUES(X) X(force) X(energy) X(stress) X(order) X(cluster) X(coordination)
#define ENUMERATE(name) WITH_##name,
enum { CAROM_PARTICLE_VALUES(ENUMERATE) };
#undef ENUMERATE

/* On the host, for all the particles of all ranks, in the order of a frame. A zeroed one is empty. */
typedef struct {
    carom_measured_column columns[MAX_MEASURED_COLUMNS];
    int count;
    size_t particles;
    carom_arena arena;
} carom_particle_values;

/* `wanted` gets a bit for each name in the list. */
carom_status carom_particle_values_read(const carom_node *list, unsigned *wanted, carom_error *err);
/* Fails if the stages that the output covers cannot give them. */
carom_status carom_particle_values_check(const carom_model *model, const carom_output *output, unsigned wanted,
                                         carom_error *err);
/* Fills zeroed ones. Destroy their arena after a failure too. */
carom_status carom_particle_values_measure(carom_output_run *output, unsigned wanted, carom_particle_values *values,
                                           carom_error *err);
