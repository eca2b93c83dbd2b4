/* analysis/structure_factor.h: S(q), averaged over shells of wave vectors and over samples. */
#pragma once

#include "analysis/density_modes.h"
#include "core/device/archive.h"

#include <stdio.h>

typedef struct {
    int bins, most_vectors, between[2];
    double q_max;
} carom_structure_factor_def;

/* A zeroed one with a `def` and a device is a valid start. */
typedef struct {
    carom_structure_factor_def def;
    carom_device *device;
    carom_wave_vectors vectors; /* chosen for the box of the first sample */
    struct carom_shell {
        double count, q, s; /* summed over its vectors in all samples */
    } *shells;
    carom_array device_vectors, sites, sums, fetched;
} carom_structure_factor;

carom_status carom_structure_factor_sample(carom_structure_factor *f, const carom_particle_view *view,
                                           carom_error *err);
void carom_structure_factor_print(FILE *stream, const carom_structure_factor *f);
/* Its items are named outputs.INDEX.shells and so on. */
void carom_structure_factor_archive(carom_structure_factor *f, carom_archive *archive, int index);
void carom_structure_factor_destroy(carom_structure_factor *f);
