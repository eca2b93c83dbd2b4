#include "analysis/structure_factor.h"

#include <stdlib.h>

static carom_status provide_shells(carom_structure_factor *f, carom_error *err) {
    if (!f->shells) f->shells = calloc((size_t)f->def.bins, sizeof *f->shells);
    return f->shells ? CAROM_OK : carom_out_of_memory(err);
}

/* For each type, the modes are followed by a word for the number of its particles. */
static size_t words_of_type(const carom_structure_factor *f) { return 2 * f->vectors.count + 1; }

static carom_status sum_modes(carom_structure_factor *f, const carom_particle_view *view, int types, carom_error *err) {
    carom_device *dev = f->device;
    const size_t words = words_of_type(f), bytes = (size_t)types * words * sizeof(int64_t);
    if (!f->device_vectors.data)
        TRY(carom_array_upload(dev, &f->device_vectors, f->vectors.items, f->vectors.count * sizeof *f->vectors.items,
                               err));
    TRY(carom_array_fit(dev, CAROM_DEVICE, ((size_t)view->count + 1) * sizeof(carom_turns), &f->sites, err));
    TRY(carom_array_reserve(dev, bytes, &f->sums, err));
    TRY(carom_array_fit(dev, CAROM_PINNED, bytes, &f->fetched, err));
    carom_clear(dev, f->sums.data, bytes);
    for (int k = 0; k < types; k++) {
        int64_t *sums = (int64_t *)f->sums.data + (size_t)k * words;
        carom_density_modes_sum(dev, &(carom_density_modes){.particles = *view,
                                                            .type = f->def.between[k],
                                                            .vector_count = (int)f->vectors.count,
                                                            .vectors = f->device_vectors.data,
                                                            .sites = f->sites.data,
                                                            .site_count = (int *)(sums + words - 1),
                                                            .sums = sums});
    }
    TRY(carom_download(dev, f->fetched.data, f->sums.data, bytes, err));
    return carom_allreduce_sum_int(dev->ranks, f->fetched.data, (size_t)types * words, err);
}

/* A vector counts in the shell of its present length, which follows the box. */
static void add_to_shells(carom_structure_factor *f, const carom_periodic_box *pbc, const int64_t *a,
                          const int64_t *b) {
    const size_t last = words_of_type(f) - 1;
    const double norm = ldexp(sqrt((double)a[last] * (double)b[last]), 2 * MODE_BITS);
    for (size_t k = 0; k < f->vectors.count && norm > 0; k++) {
        const double q = carom_wave_vector_length(pbc, f->vectors.items[k]), bin = q / f->def.q_max * f->def.bins;
        if (!(bin < f->def.bins)) continue;
        struct carom_shell *shell = &f->shells[(int)bin];
        shell->count++;
        shell->q += q;
        shell->s += ((double)a[2 * k] * (double)b[2 * k] + (double)a[2 * k + 1] * (double)b[2 * k + 1]) / norm;
    }
}

carom_status carom_structure_factor_sample(carom_structure_factor *f, const carom_particle_view *view,
                                           carom_error *err) {
    const carom_structure_factor_def *def = &f->def;
    TRY(provide_shells(f, err));
    if (f->vectors.count == 0)
        TRY(carom_wave_vectors_choose(&view->pbc, def->q_max, def->bins, def->most_vectors, &f->vectors, err));
    if (f->vectors.count == 0)
        return carom_fail(
            err, CAROM_RUN_FAILED,
            "the box has shrunk until no wave fits it within the `q_max` of a structure factor; give more than %g",
            carom_wave_vectors_shortest(&view->pbc));
    const int types = def->between[0] == def->between[1] ? 1 : 2;
    TRY(sum_modes(f, view, types, err));
    const int64_t *first = f->fetched.data;
    add_to_shells(f, &view->pbc, first, first + (size_t)(types - 1) * words_of_type(f));
    return CAROM_OK;
}

void carom_structure_factor_print(FILE *stream, const carom_structure_factor *f) {
    fputs("q,s\n", stream);
    for (int bin = 0; bin < f->def.bins && f->shells; bin++) {
        const struct carom_shell shell = f->shells[bin];
        if (shell.count > 0) fprintf(stream, "%.15g,%.15g\n", shell.q / shell.count, shell.s / shell.count);
    }
}

void carom_structure_factor_archive(carom_structure_factor *f, carom_archive *archive, int index) {
    char name[64];
    carom_error err;
    carom_archive_keep_error(archive, provide_shells(f, &err), &err);
    if (!f->shells) return;
    carom_archive_values(archive, carom_item_name(name, "outputs", index, "shells"), ITEM_DOUBLE, f->shells,
                         (size_t)f->def.bins * (sizeof *f->shells / sizeof(double)));
    ARCHIVE_LIST(archive, carom_item_name(name, "outputs", index, "wave_vectors"), ITEM_INT32, f->vectors);
}

void carom_structure_factor_destroy(carom_structure_factor *f) {
    carom_array *arrays[] = {&f->device_vectors, &f->sites, &f->sums, &f->fetched};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    free(f->vectors.items);
    free(f->shells);
}
