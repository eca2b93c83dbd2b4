/* The keys of `rdf`, `msd`, `scattering`, `histogram` and `profile`, and their writers. */
#include "output/analyses.h"
#include "output/arrivals.h"
#include "output/measures/curve_file.h"
#include "output/measures/shared_keys.h"

#define NAME(name) #name,
static const char *const QUANTITIES[] = {CAROM_QUANTITIES(NAME) NULL};

#define QUOTED(name) "`" #name "`, "
#define QUANTITY_FORM \
    CAROM_QUANTITIES(QUOTED) "a column of an ensemble's `members`, or the `time` at which photons arrive"

static const carom_key RDF_KEYS[] = {BINS_KEY(carom_analysis_settings),
                                     {KEY(carom_analysis_settings, r_max, KEY_NUMBER), .range = POSITIVE,
                                      .doc = "At most half the box's width. Default: that, or five mean spacings."},
                                     BETWEEN_KEY(carom_analysis_settings),
                                     TYPE_KEY(carom_analysis_settings)};
static const carom_key MSD_KEYS[] = {{KEY(carom_analysis_settings, remove_drift, KEY_BOOLEAN), .fallback = "false",
                                      .doc = "Takes out the mean displacement of its particles."},
                                     TYPE_KEY(carom_analysis_settings)};
static const carom_key SCATTERING_KEYS[] = {
    {KEY(carom_analysis_settings, q, KEY_NUMBER), .range = POSITIVE, .required = true,
     .doc = "The wavenumber, such as that of the structure factor's first peak."},
    TYPE_KEY(carom_analysis_settings)};
static const carom_key HISTOGRAM_KEYS[] = {
    BINS_KEY(carom_analysis_settings),
    {KEY(carom_analysis_settings, of, KEY_OTHER), .form = QUANTITY_FORM,
     .doc = "What is counted. Required, but for photons. For `correlation`, a thermo column or a list of them."},
    {KEY(carom_analysis_settings, range, KEY_LIST), .form = "[low, high]",
     .doc = "Required, but a position's default is the box."},
    WALLS_KEY(carom_analysis_settings),
    TYPE_KEY(carom_analysis_settings)};
static const carom_key PROFILE_KEYS[] = {BINS_KEY(carom_analysis_settings),
                                         {KEY(carom_analysis_settings, axis, KEY_CHOICE), .choices = carom_axis_names,
                                          .required = true, .doc = "The slabs divide the box along it."},
                                         TYPE_KEY(carom_analysis_settings)};

static carom_status read_range(const carom_model *model, carom_reader *reader, const carom_node *entry,
                               carom_analysis_def *def, carom_error *err) {
    const carom_node *range = carom_node_get(entry, "range");
    double ends[2];
    const int axis = !model_has_particles(model) ? -1
                     : def->of == OF_x           ? 0
                     : def->of == OF_y           ? 1
                     : def->of == OF_z           ? 2
                                                 : -1;
    if ((def->of == OF_z || def->of == OF_velocity_z) && model->box.dimensions == 2)
        return node_fail(err, carom_node_get(entry, "of"), "the scene has two dimensions; choose x or y");
    if (!range && axis < 0) return node_fail(err, entry, "the histogram lacks 'range'; add it, as [low, high]");
    if (range)
        TRY(carom_read_numbers(reader, range, "range", ANY_VALUE, 2, ends, err));
    else {
        ends[0] = model->box.origin[axis];
        ends[1] = ends[0] + model->box.size[axis];
    }
    def->low = ends[0];
    def->high = ends[1];
    return ends[0] < ends[1]
               ? CAROM_OK
               : node_fail(err, range ? range : entry, "the range is empty, or runs downward; write [low, high]");
}

static carom_status read_reach(const carom_model *model, const carom_node *entry, carom_analysis_def *def,
                               carom_error *err) {
    enum { SPACINGS = 5 };
    const double half = carom_box_narrowest_period(&model->box) / 2;
    def->may_shorten = def->high == 0;
    if (def->high == 0) def->high = fmin(half, SPACINGS * carom_model_mean_spacing(model));
    if (def->high <= half * (1 + 1e-9)) return CAROM_OK;
    return node_fail(err, carom_node_get(entry, "r_max"), "r_max is %g, over half the box's width; give %g or less",
                     def->high, half);
}

static bool changes_particles(const carom_model *model, const carom_stage *stage) {
    bool changes = stage_absorbs(stage);
    for (int k = 0; k < model->source_count; k++) changes |= stage->rates[k] > 0;
    return changes;
}

static carom_status find_period(const carom_model *model, carom_output *output, carom_error *err) {
    const ptrdiff_t index = output - model->outputs;
    carom_analysis_def *def = analysis_of(output);
    const char *noun = def->wavenumber > 0 ? "a scattering function" : "an msd", *bare_noun = strchr(noun, ' ') + 1;
    const carom_stage *first = NULL;
    double covered = 0;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        if (!output_covers(output, stage) || stage_is_empty(stage)) continue;
        if (changes_particles(model, stage))
            return node_fail(err, output->node,
                             "%s follows the same particles throughout, and the stage '%s' adds or absorbs some; "
                             "narrow it with `stage`",
                             noun, stage->name);
        covered += stage->duration;
        if (!first) first = stage;
    }
    TRY(carom_output_find_period(model, output, noun, &def->period, err));
    def->counts_steps = first && covered == 0 &&
                        (carom_node_has_key(model->root, "shear_step") || carom_node_has_key(model->run, "shear_step"));
    if (first && first->schedules[index].kind == AT_ENDS_ONLY)
        carom_model_warn(model, output->node->place,
                         "the %s has only the first and the last sample; give it an `interval`", bare_noun);
    if (def->period > covered * (1 + 1e-9))
        carom_model_warn(
            model, output->node->place,
            "the %s will have no row, as its samples are a time of %g apart and it covers only %g; sample more often",
            bare_noun, def->period, covered);
    return CAROM_OK;
}

static carom_status check_stages(const carom_model *model, carom_output *output, carom_error *err) {
    if (analysis_of(output)->kind == ANALYSIS_MSD) TRY(find_period(model, output, err));
    output->device_bytes = carom_accumulator_bytes(analysis_of(output), model->census.count, model_duration(model));
    return CAROM_OK;
}

static carom_status read_analysis(const carom_model *model, carom_output *output, carom_analysis_kind kind,
                                  carom_error *err) {
    enum { MAX_BINS = 100000 };
    carom_analysis_settings *s = output->settings;
    if (s->bins > MAX_BINS)
        return node_fail(err, carom_node_get(output->node, "bins"), "that is over %d bins; give fewer", MAX_BINS);
    s->def = (carom_analysis_def){.kind = kind,
                                  .bins = (int)s->bins,
                                  .axis = s->axis,
                                  .high = s->r_max,
                                  .wavenumber = s->q,
                                  .first_lean = model->box.tilt[0] * model->box.size[1] / model->box.size[0],
                                  .removes_drift = s->remove_drift};
    output->check_stages = check_stages;
    TRY(carom_output_read_types(model, s->type, s->between, s->def.between, err));
    if (kind != ANALYSIS_PROFILE || s->axis < model->box.dimensions) return CAROM_OK;
    return node_fail(err, carom_node_get(output->node, "axis"), "the scene has two dimensions; choose x or y");
}

static carom_status read_rdf(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    (void)reader;
    TRY(read_analysis(model, output, ANALYSIS_RDF, err));
    return read_reach(model, output->node, analysis_of(output), err);
}

static carom_status read_msd(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    (void)reader;
    return read_analysis(model, output, ANALYSIS_MSD, err);
}

static carom_status read_scattering(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    return read_msd(model, reader, output, err);
}

static carom_status read_histogram(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    const carom_analysis_settings *s = output->settings;
    const bool is_of_members = model_has_members(model);
    if (s->type && !model_has_particles(model))
        return key_fail(err, s->type, "%s no types; remove 'type'", is_of_members ? "an ensemble has" : "photons have");
    if (s->walls && !model->has_photons)
        return key_fail(err, s->walls, "'walls' is for photons, and the scene has none; remove it");
    TRY(read_analysis(model, output, ANALYSIS_HISTOGRAM, err));
    const char *const *names = is_of_members        ? model->members.names
                               : model->has_photons ? (const char *const[]){"time", NULL}
                                                    : QUANTITIES;
    if (s->of) TRY(carom_read_choice(s->of, "of", names, &analysis_of(output)->of, err));
    if (!s->of && !model->has_photons)
        return node_fail(err, output->node, "the histogram lacks 'of'; add it, to say what is counted");
    TRY(read_range(model, reader, output->node, analysis_of(output), err));
    return model->has_photons ? carom_arrival_histogram_read(model, output, err) : CAROM_OK;
}

static carom_status read_profile(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    (void)reader;
    return read_analysis(model, output, ANALYSIS_PROFILE, err);
}

#define ANALYSIS(kind, table, subjects)                                                                        \
    .name = #kind, .form = "`NAME.csv`", .ending = ".csv", .needs = (subjects), .takes_stage = true,           \
    WRITER_KEYS(table, carom_analysis_settings), .own_bytes = sizeof(carom_analysis_run), .read = read_##kind, \
    .skips = carom_analysis_skips, .write = carom_analysis_sample, .end_stage = carom_curve_end_stage,         \
    .finish = carom_analysis_finish, .print_curve = carom_analysis_print, .archive = carom_analysis_archive,   \
    .destroy = carom_analysis_destroy

const carom_writer carom_rdf_output = {
    ANALYSIS(rdf, RDF_KEYS, NEEDS_PARTICLES),
    .doc = "The pair correlation: `r,g`. This and the next three are [averaged over their samples](analysis.md)."};
const carom_writer carom_msd_output = {ANALYSIS(msd, MSD_KEYS, NEEDS_PARTICLES),
                                       .doc = "The mean square displacement: `time,msd`."};
const carom_writer carom_scattering_output = {
    ANALYSIS(scattering, SCATTERING_KEYS, NEEDS_PARTICLES),
    .doc = "The self part of the [intermediate scattering function](analysis.md#scattering-function): `time,fs`."};
const carom_writer carom_histogram_output = {
    ANALYSIS(histogram, HISTOGRAM_KEYS, NEEDS_PARTICLES | NEEDS_MEMBERS | NEEDS_PHOTONS),
    .doc = "A probability density: `value,density`."};
const carom_writer carom_profile_output = {
    ANALYSIS(profile, PROFILE_KEYS, NEEDS_PARTICLES),
    .doc = "Slabs across an axis: `position,density,velocity_x,velocity_y,velocity_z,temperature`."};
