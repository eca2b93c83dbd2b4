#include "model/init/sizes.h"

#include "core/periodic.h"
#include "model/sections.h"

/* In standard deviations. Boxes and lists need a largest diameter. */
static const double LOGNORMAL_CUT = 3;

typedef struct {
    carom_node *uniform, *lognormal, *sieve;
} diameter_keys;

static const carom_key DIAMETER_KEYS[] = {
    {KEY(diameter_keys, uniform, KEY_LIST), .form = "`[low, high]`", .required = true, .group = 1, .doc = "By number."},
    {KEY(diameter_keys, lognormal, KEY_MAP), .form = "[map](#lognormal)", .required = true, .group = 1,
     .doc = "By number. It is cut off at three standard deviations."},
    {KEY(diameter_keys, sieve, KEY_LIST), .form = "list of `[size, share]`", .required = true, .group = 1,
     .doc = "The share of the mass that passes each sieve, from 0 at the finest to 1, or to 100, at the coarsest. "
            "Between two it is straight in the logarithm of the size."},
};
const carom_section carom_diameter_section = {
    .title = "diameter",
    .noun = "'diameter'",
    .doc = "N particles get one diameter from each of N equally likely parts of the distribution, in a random order; "
           "so it is met closely, and `packing` too.",
    KEYS(DIAMETER_KEYS)};

static const carom_key LOGNORMAL_KEYS[] = {
    {KEY(carom_sizes, median, KEY_NUMBER), .range = POSITIVE, .required = true, .doc = "Of the diameter."},
    {KEY(carom_sizes, sigma, KEY_NUMBER), .range = NOT_NEGATIVE, .required = true,
     .doc = "The standard deviation of its natural logarithm."},
};
const carom_section carom_lognormal_section = {
    .title = "lognormal", .noun = "'lognormal'", .doc = NULL, KEYS(LOGNORMAL_KEYS)};

/* The number of particles above a size falls as this does, within one class. */
static double per_volume(const carom_sizes *sizes, double size) {
    return pow(size / sizes->sieves->size, -sizes->dimensions);
}

static void count_classes(carom_sizes *sizes) {
    carom_sieve *s = sizes->sieves;
    const int last = sizes->sieve_count - 1;
    for (int k = 1; k <= last; k++)
        s[k].below = s[k - 1].below + (s[k].passing - s[k - 1].passing) / log(s[k].size / s[k - 1].size) *
                                          (per_volume(sizes, s[k - 1].size) - per_volume(sizes, s[k].size));
    for (int k = 1; k <= last; k++) s[k].below /= s[last].below;
    sizes->range[0] = carom_sizes_quantile(sizes, 0);
    sizes->range[1] = carom_sizes_quantile(sizes, 1);
}

static carom_status read_sieves(carom_reader *reader, carom_arena *arena, const carom_node *list, carom_sizes *sizes,
                                carom_error *err) {
    if (list->count < 2)
        return node_fail(err, list,
                         "a sieve curve needs two points or more; write it like [[0.5, 0], [1, 0.4], [2, 1]]");
    TRY_TAKE(arena, sizes->sieves, list->count, err);
    sizes->sieve_count = list->count;
    carom_sieve *s = sizes->sieves;
    for (int k = 0; k < list->count; k++) {
        double pair[2];
        TRY(carom_read_numbers(reader, list->items[k], "sieve", NOT_NEGATIVE, 2, pair, err));
        s[k] = (carom_sieve){.size = pair[0], .passing = pair[1]};
        if (s[k].size == 0)
            return node_fail(err, list->items[k],
                             "a sieve has a size of 0; begin with the smallest grain to be simulated");
        if (k > 0 && (s[k].size <= s[k - 1].size || s[k].passing < s[k - 1].passing))
            return node_fail(err, list->items[k],
                             "the sieve curve is out of order: [%g, %g] follows [%g, %g]; list the sieves from the "
                             "finest to the coarsest, each with the whole share that passes it",
                             s[k].size, s[k].passing, s[k - 1].size, s[k - 1].passing);
    }
    const double whole = s[list->count - 1].passing;
    if (s->passing != 0)
        return node_fail(err, list->items[0],
                         "%g passes the finest sieve, and has no size; begin with [SIZE, 0] for the smallest grain",
                         s->passing);
    if (fabs(whole - 1) > 1e-6 && fabs(whole - 100) > 1e-4)
        return node_fail(err, list->items[list->count - 1],
                         "%g passes the coarsest sieve; end with one that all pass, at a share of 1, or of 100", whole);
    count_classes(sizes);
    return CAROM_OK;
}

carom_status carom_sizes_read(carom_reader *reader, carom_arena *arena, carom_node *node, carom_sizes *sizes,
                              carom_error *err) {
    *sizes = (carom_sizes){.dimensions = reader->dimensions};
    if (node->kind != NODE_MAP) {
        TRY(carom_read_number(reader, node, "diameter", NOT_NEGATIVE, &sizes->range[0], err));
        sizes->range[1] = sizes->range[0];
        return CAROM_OK;
    }
    diameter_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_diameter_section, &keys, err));
    if (keys.sieve) return read_sieves(reader, arena, keys.sieve, sizes, err);
    if (keys.lognormal) {
        TRY(carom_keys_read(reader, keys.lognormal, &carom_lognormal_section, sizes, err));
        for (int end = 0; end < 2; end++)
            sizes->range[end] = sizes->median * exp((2 * end - 1) * LOGNORMAL_CUT * sizes->sigma);
        return CAROM_OK;
    }
    TRY(carom_read_numbers(reader, keys.uniform, "uniform", NOT_NEGATIVE, 2, sizes->range, err));
    return sizes->range[0] <= sizes->range[1]
               ? CAROM_OK
               : node_fail(err, keys.uniform, "the range of diameters runs downward; write [low, high]");
}

static double normal_below(double z) { return erfc(-z / sqrt(2)) / 2; }

/* Newton's method, which from the middle never overshoots. */
static double normal_quantile(double share) {
    double z = 0, step = 1;
    while (fabs(step) > 1e-7) {
        step = (share - normal_below(z)) * sqrt(2 * CAROM_PI) * exp(z * z / 2);
        z += step;
    }
    return z;
}

double carom_sizes_quantile(const carom_sizes *sizes, double share) {
    if (sizes_are_uniform(sizes)) return sizes->range[0] + share * (sizes->range[1] - sizes->range[0]);
    if (!sizes->sieves) {
        const double tail = normal_below(-LOGNORMAL_CUT);
        return sizes->median * exp(sizes->sigma * normal_quantile(tail + share * (1 - 2 * tail)));
    }
    const carom_sieve *s = sizes->sieves;
    while (s + 2 < sizes->sieves + sizes->sieve_count && (s[1].below < share || s[1].below == 0)) s++;
    const double within = (share - s->below) / (s[1].below - s->below);
    return sizes->sieves->size * pow((1 - within) * per_volume(sizes, s->size) + within * per_volume(sizes, s[1].size),
                                     -1.0 / sizes->dimensions);
}

double carom_sizes_mean_volume(const carom_sizes *sizes) {
    const int d = sizes->dimensions;
    double power = 0;
    if (sizes->sigma > 0) {
        const double shift = d * sizes->sigma;
        power = pow(sizes->median, d) * exp(shift * shift / 2) *
                (normal_below(LOGNORMAL_CUT - shift) - normal_below(-LOGNORMAL_CUT - shift)) /
                (1 - 2 * normal_below(-LOGNORMAL_CUT));
    }
    for (const carom_sieve *s = sizes->sieves; s && s + 1 < sizes->sieves + sizes->sieve_count; s++)
        power += (s[1].below - s->below) * d * log(s[1].size / s->size) / (pow(s->size, -d) - pow(s[1].size, -d));
    /* In a form that holds when the range is a point. */
    for (int k = 0; k <= d && sizes_are_uniform(sizes); k++)
        power += pow(sizes->range[0], k) * pow(sizes->range[1], d - k) / (d + 1);
    return power * carom_ball_volume(d, 1);
}
