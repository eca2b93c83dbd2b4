/* The output `structure_factor`. */
#include "analysis/structure_factor.h"
#include "output/measures/curve_file.h"
#include "output/measures/shared_keys.h"

typedef struct {
    carom_structure_factor_def def;
    int64_t bins, vectors;
    double q_max;
    carom_node *between, *type;
} settings;

typedef struct {
    carom_structure_factor factor;
    double written_at;
} run;

static const carom_key KEYS[] = {
    BINS_KEY(settings),
    {KEY(settings, q_max, KEY_NUMBER), .range = POSITIVE,
     .doc = "The bins divide the wavenumbers up to it. Default: 20 over the mean spacing."},
    {KEY(settings, vectors, KEY_INTEGER), .range = POSITIVE, .fallback = "2000",
     .doc = "The most wave vectors, which the bins share. The cost is in proportion."},
    BETWEEN_KEY(settings),
    TYPE_KEY(settings)};

static carom_status check_reach(const carom_model *model, const carom_output *output, const settings *s,
                                carom_error *err) {
    /* Choosing the vectors visits each row of the reciprocal lattice, for every bin. */
    static const double MOST_ROWS = 4e9, MOST_WAVES = 1e6;
    const carom_periodic_box pbc = carom_periodic_box_of(&model->box);
    const double shortest = carom_wave_vectors_shortest(&pbc);
    const carom_node *at = s->q_max > 0 ? carom_node_get(output->node, "q_max") : output->node;
    if (isinf(shortest))
        return node_fail(err, output->node,
                         "a structure factor takes waves along periodic axes, and the box has none; make one periodic, "
                         "or write an `rdf`");
    if (s->def.q_max <= shortest)
        return node_fail(err, at, "q_max is %g, and the longest wave that fits the box has %g; give more than that",
                         s->def.q_max, shortest);
    const double row_axes = pbc.wraps.x + pbc.wraps.y + pbc.wraps.z - 1;
    const double most = shortest * fmin(MOST_WAVES, pow(MOST_ROWS / s->def.bins, 1 / fmax(1, row_axes)));
    if (s->def.q_max <= most) return CAROM_OK;
    return node_fail(err, at, "q_max is %g, which is %.3g waves across the box; check its units, and give %.3g or less",
                     s->def.q_max, s->def.q_max / shortest, 0.99 * most);
}

static carom_status read_keys(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    enum { MOST_VECTORS = 10000000, DEFAULT_REACH = 20 };
    (void)reader;
    settings *s = output->settings;
    if (s->vectors > MOST_VECTORS)
        return node_fail(err, carom_node_get(output->node, "vectors"), "that is over %d wave vectors; give fewer",
                         MOST_VECTORS);
    if (s->bins > s->vectors)
        return node_fail(err, output->node,
                         "each bin needs a wave vector, and there are %g for %g; give more `vectors` or fewer `bins`",
                         (double)s->vectors, (double)s->bins);
    s->def = (carom_structure_factor_def){.bins = (int)s->bins,
                                          .most_vectors = (int)s->vectors,
                                          .q_max = s->q_max > 0 ? s->q_max
                                                                : DEFAULT_REACH / carom_model_mean_spacing(model)};
    output->device_bytes = model->census.count * sizeof(carom_turns) +
                           (double)s->vectors * (sizeof(carom_wave_vector) + sizeof(int64_t[4]));
    TRY(carom_output_read_types(model, s->type, s->between, s->def.between, err));
    return check_reach(model, output, s, err);
}

static carom_structure_factor *factor_of(const carom_output_run *output) {
    carom_structure_factor *factor = &((run *)output->own)->factor;
    factor->def = ((const settings *)output->def->settings)->def;
    factor->device = output->state->device;
    return factor;
}

static carom_status sample(carom_output_run *output, carom_error *err) {
    carom_state *state = output->state;
    carom_particle_view view;
    TRY(state->particles->view(state->particle_owner, NEEDS_PLACES_ALONE, &view, err));
    TRY(carom_structure_factor_sample(factor_of(output), &view, err));
    return carom_curve_refresh(output, &((run *)output->own)->written_at, err);
}

static bool print(FILE *stream, const void *output) {
    carom_structure_factor_print(stream, factor_of(output));
    return !ferror(stream);
}

static void archive(carom_output_run *output, carom_archive *a) {
    carom_structure_factor_archive(factor_of(output), a, output->index);
}

static void destroy(carom_output_run *output) { carom_structure_factor_destroy(&((run *)output->own)->factor); }

const carom_writer carom_structure_factor_output = {
    CURVE_WRITER(structure_factor),
    .doc = "The static [structure factor](analysis.md#structure-factor): `q,s`.",
    .needs = NEEDS_PARTICLES,
    WRITER_KEYS(KEYS, settings),
    .own_bytes = sizeof(run),
    .read = read_keys,
    .write = sample,
    .finish = carom_curve_write,
    .print_curve = print,
    .archive = archive,
    .destroy = destroy};
