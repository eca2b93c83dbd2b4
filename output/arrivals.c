#include "output/arrivals.h"

#include "output/analyses.h"
#include "output/measures/curve_file.h"

#include <inttypes.h>
#include <stdlib.h>

static carom_status read_walls(carom_model *model, const carom_node *names, carom_output *output, carom_error *err) {
    if (model->walls.count == 0 || (names && names->count == 0))
        return node_fail(err, output->node,
                         "no wall receives photons for it; add one under `walls`, or give the box `periodic: false`");
    return carom_output_read_walls(model, names, output, err);
}

typedef struct {
    carom_node *walls;
} hit_keys;

static const carom_key HIT_KEYS[] = {WALLS_KEY(hit_keys)};

static carom_status read_hits(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    (void)reader;
    for (const char *const *key = (const char *const[]){"every", "interval", NULL}; *key; key++)
        if (carom_node_get(output->node, *key))
            return key_fail(err, carom_node_get(output->node, *key), "every hit is written as it comes; remove '%s'",
                            *key);
    output->needs_times = carom_node_get(carom_node_get(model->root, "photons"), "speed");
    return read_walls(model, ((const hit_keys *)output->settings)->walls, output, err);
}

static carom_status write_heading(carom_output_run *output, carom_error *err) {
    carom_records *records = &output->file->records;
    if (records->committed > 0) return CAROM_OK;
    fprintf(records->stream, "photon,wall,weight,x,y,z,direction_x,direction_y,direction_z,path%s\n",
            output->def->needs_times ? ",time" : "");
    return carom_records_commit(records, err);
}

static int by_photon(const void *a, const void *b) {
    const int64_t first = ((const carom_arrival *)a)->photon, second = ((const carom_arrival *)b)->photon;
    return (first > second) - (first < second);
}

/* Threads format a part each. */
static carom_status write_hits(carom_output_run *output, carom_arrivals arrivals, carom_error *err) {
    enum { PART = 4096, LONGEST_ROW = 320 };
    carom_records *records = &output->file->records;
    if (!records->stream) return CAROM_OK;
    qsort(arrivals.each, arrivals.count, sizeof *arrivals.each, by_photon);
    int failures = 0;
#pragma omp parallel for ordered schedule(dynamic) num_threads(output -> state->device->threads)
    for (size_t first = 0; first < arrivals.count; first += PART) {
        char *text = malloc((size_t)PART * LONGEST_ROW), *end = text;
        if (!text) atomic_increment(&failures);
        for (const carom_arrival *a = arrivals.each + first;
             text && a < arrivals.each + first + PART && a < arrivals.each + arrivals.count; a++) {
            if (!output->def->recorded_walls[a->wall]) continue;
            end += snprintf(end, LONGEST_ROW, "%" PRId64 ",%s,%.7g,%.9g,%.9g,%.9g,%.7g,%.7g,%.7g,%.7g", a->photon,
                            output->state->model->walls.each[a->wall].name, (double)a->weight, a->position[0],
                            a->position[1], a->position[2], (double)a->direction[0], (double)a->direction[1],
                            (double)a->direction[2], (double)a->path);
            if (output->def->needs_times) end += snprintf(end, 32, ",%.7g", (double)a->path / arrivals.speed);
            *end++ = '\n';
        }
#pragma omp ordered
        if (text) fwrite(text, 1, (size_t)(end - text), records->stream);
        free(text);
    }
    return failures ? carom_out_of_memory(err) : carom_records_commit(records, err);
}

static carom_status write_nothing(carom_output_run *output, carom_error *err) {
    (void)output;
    (void)err;
    return CAROM_OK;
}

const carom_writer carom_hits_output = {.name = "hits",
                                        .form = "`NAME.csv`",
                                        .doc = "Each photon that [a wall receives](photons.md#arrivals).",
                                        .ending = ".csv",
                                        .needs = NEEDS_PHOTONS,
                                        .grows = true,
                                        .takes_stage = true,
                                        WRITER_KEYS(HIT_KEYS, hit_keys),
                                        .read = read_hits,
                                        .open = write_heading,
                                        .write = write_nothing,
                                        .take_arrivals = write_hits};

/* The weights in each bin, and then that of all, in these units. After them comes the number of photons launched. */
static const double PER_WEIGHT = 0x1p22;

static carom_status bin_times(carom_output_run *output, carom_arrivals arrivals, carom_error *err) {
    (void)err;
    const carom_analysis_def *def = analysis_of(output->def);
    uint64_t *weights = output->own;
    weights[def->bins + 1] += arrivals.launched;
    for (const carom_arrival *a = arrivals.each; a < arrivals.each + arrivals.count; a++) {
        const double bin = ((double)a->path / arrivals.speed - def->low) / (def->high - def->low) * def->bins;
        const uint64_t weight = output->def->recorded_walls[a->wall] ? (uint64_t)((double)a->weight * PER_WEIGHT) : 0;
        if (bin >= 0 && bin < def->bins) weights[(int)bin] += weight;
        weights[def->bins] += weight;
    }
    return CAROM_OK;
}

static bool print_histogram(FILE *stream, const void *content) {
    const carom_output_run *output = content;
    const carom_analysis_def *def = analysis_of(output->def);
    const uint64_t *weights = output->own;
    const double width = (def->high - def->low) / def->bins, launched = (double)weights[def->bins + 1];
    fputs("value,density,received\n", stream);
    for (int bin = 0; bin < def->bins; bin++)
        fprintf(stream, "%.15g,%.15g,%.15g\n", def->low + (bin + 0.5) * width,
                (double)weights[bin] / (fmax(1, (double)weights[def->bins]) * width),
                (double)weights[bin] / (PER_WEIGHT * fmax(1, launched)));
    return !ferror(stream);
}

static void archive_histogram(carom_output_run *output, carom_archive *a) {
    char name[64];
    ARCHIVE_SOME(a, carom_item_name(name, "outputs", output->index, "weights"), (uint64_t *)output->own,
                 analysis_of(output->def)->bins + 2);
}

carom_status carom_arrival_histogram_read(carom_model *model, carom_output *output, carom_error *err) {
    carom_writer *writer;
    TRY_TAKE(&model->arena, writer, 1, err);
    *writer = (carom_writer){.name = output->writer->name,
                             .own_bytes = ((size_t)analysis_of(output)->bins + 2) * sizeof(uint64_t),
                             .write = carom_curve_write,
                             .take_arrivals = bin_times,
                             .finish = carom_curve_write,
                             .print_curve = print_histogram,
                             .archive = archive_histogram};
    output->writer = writer;
    output->needs_times = true;
    return read_walls(model, ((const carom_analysis_settings *)output->settings)->walls, output, err);
}
