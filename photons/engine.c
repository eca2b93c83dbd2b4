/* Photon transport as an engine. A step is one photon. */
#include "photons/run.h"

#include <inttypes.h>
#include <jansson.h>

/* Each share is followed by its error. The media follow the whole. */
enum { COLUMN_ABSORBED = FIRST_ENGINE_COLUMN, COLUMN_LOST = COLUMN_ABSORBED + 2, COLUMN_OF_MEDIA = COLUMN_LOST + 2 };

static bool claims(const carom_node *scene) { return carom_node_get(scene, carom_photons_key.name); }

static void declare_share(carom_column_list *list, int wall, int key, const char *owner, const char *name) {
    for (int k = 0; k < 2; k++)
        carom_column_declare(list, (carom_column){.wall = wall, .key = key + k, .is_count = true}, "%s%s%s%s", owner,
                             *owner ? "." : "", name, k ? ".error" : "");
}

static void declare_columns(const carom_model *model, carom_column_list *list) {
    const carom_optics *optics = optics_of(model);
    declare_share(list, OF_NO_WALL, COLUMN_ABSORBED, "", "absorbed");
    declare_share(list, OF_NO_WALL, COLUMN_LOST, "", "lost");
    for (int k = 1; k < optics->medium_count; k++)
        declare_share(list, OF_NO_WALL, COLUMN_OF_MEDIA + 2 * k, optics->names[k], "absorbed");
    for (int k = 0; k < model->walls.count; k++)
        declare_share(list, k, WALL_ABSORBED, model->walls.each[k].name, "received");
    list->headline = "absorbed";
}

/* The mean of some tallies over the photons, and its standard error from the means of the batches. */
static void fill_share(const carom_photon_run *run, int first, int count, int wall, int key) {
    const uint64_t *totals = run->totals.data;
    const int64_t photons = run->next - run->first;
    double sums[BATCHES] = {0}, whole = 0, squares = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        for (int k = first; k < first + count; k++)
            sums[batch] += (double)totals[batch * run->job.tally_count + k] / WEIGHT_UNITS;
        whole += sums[batch];
    }
    const double mean = photons > 0 ? whole / (double)photons : 0;
    for (int k = 0; k < BATCHES && k < photons; k++) {
        const int64_t members = (photons - k + BATCHES - 1) / BATCHES;
        squares += pow(sums[(run->first + k) % BATCHES] - (double)members * mean, 2) / (double)members;
    }
    *state_column(run->state, wall, key) = mean;
    *state_column(run->state, wall, key + 1) =
        photons > 1 ? sqrt(squares / (fmin(BATCHES, (double)photons) - 1) / (double)photons) : 1;
}

static carom_status observe(void *self, const carom_mark *since, carom_error *err) {
    (void)since;
    carom_photon_run *run = self;
    const int media = run->job.medium_count;
    TRY(carom_photon_run_total(run, err));
    fill_share(run, FIRST_MEDIUM_TALLY, media, OF_NO_WALL, COLUMN_ABSORBED);
    fill_share(run, TALLY_LOST, 1, OF_NO_WALL, COLUMN_LOST);
    for (int k = 1; k < media; k++) fill_share(run, FIRST_MEDIUM_TALLY + k, 1, OF_NO_WALL, COLUMN_OF_MEDIA + 2 * k);
    for (int k = 0; k < run->state->model->walls.count; k++)
        fill_share(run, FIRST_MEDIUM_TALLY + media + k, 1, k, WALL_ABSORBED);
    return CAROM_OK;
}

static void describe(const void *self, FILE *stream) {
    const carom_model *model = ((const carom_photon_run *)self)->state->model;
    const carom_optics *optics = optics_of(model);
    const int *cells = model->grid.size;
    for (int k = 0; k < optics->medium_count; k++) {
        const carom_medium m = photon_stage_of(model->stages)->media[k];
        fprintf(stream, "medium     %s: absorption %g, scattering %g (reduced %g), index %g\n",
                k ? optics->names[k] : "the box", (double)m.absorption, (double)m.scattering,
                (double)(m.scattering * (1 - m.anisotropy)), (double)m.index);
    }
    if (model->has_grid)
        fprintf(stream, "fluence    in %d x %d x %d cells, of side %g\n", cells[0], cells[1], cells[2],
                model->grid.spacing);
}

static void describe_stage(const void *self, const carom_stage *stage, FILE *stream) {
    (void)self;
    fprintf(stream, "stage      %s: %s%" PRId64 " photons\n", stage->name, stage_may_end_early(stage) ? "up to " : "",
            stage->steps);
}

static void summarise(const carom_stage *stage, const carom_stage_record *record, json_t *object) {
    (void)stage;
    json_object_set_new(object, "photons_per_second", json_real(record_rate(record, COUNT_PHOTONS)));
}

static const carom_named_section SECTIONS[] = {SECTION(photons) SECTION(medium) SECTION(labelled_image)
                                                   SECTION(light_source){0}};

const carom_engine carom_photons_engine = {.name = "photons",
                                           .work_unit = "photons",
                                           .work_count = COUNT_PHOTONS,
                                           .key = &carom_photons_key,
                                           .sections = SECTIONS,
                                           .has_grid = true,
                                           .runs_on_ranks = true,
                                           .self_bytes = sizeof(carom_photon_run),
                                           .claims = claims,
                                           .read_scene = carom_photons_read_scene,
                                           .read_stage = carom_photons_read_stage,
                                           .is_initial_key = carom_photons_is_initial_key,
                                           .declare_columns = declare_columns,
                                           .prepare = carom_photon_run_prepare,
                                           .revise = carom_photon_run_check_sources,
                                           .begin_stage = carom_photon_run_begin_stage,
                                           .reconfigure = carom_photon_run_restart,
                                           .advance = carom_photon_run_advance,
                                           .observe = observe,
                                           .archive = carom_photon_run_archive,
                                           .hash = carom_photon_run_hash,
                                           .destroy = carom_photon_run_destroy,
                                           .memory = carom_photon_run_memory,
                                           .describe = describe,
                                           .describe_stage = describe_stage,
                                           .summarise = summarise};
