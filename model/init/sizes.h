/* model/init/sizes.h: the distribution of diameters that a source gives. */
#pragma once

#include "model/yaml/keys.h"

typedef struct {
    double size, passing; /* by mass */
    double below;         /* the same share, by number */
} carom_sieve;

typedef struct {
    double range[2]; /* over which it is uniform, without either of the next */
    double median, sigma;
    carom_sieve *sieves;
    int sieve_count, dimensions;
} carom_sizes;

carom_status carom_sizes_read(carom_reader *reader, carom_arena *arena, carom_node *node, carom_sizes *sizes,
                              carom_error *err);
/* The diameter below which this share of the particles lies, by number. */
double carom_sizes_quantile(const carom_sizes *sizes, double share);
double carom_sizes_mean_volume(const carom_sizes *sizes);

static inline bool sizes_are_uniform(const carom_sizes *sizes) { return sizes->sigma == 0 && !sizes->sieves; }
