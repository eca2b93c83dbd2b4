/* The keys of `photons`. */
#include "core/vector.h"
#include "model/sections.h"
#include "model/surface_keys.h"
#include "model/view_choices.h"
#include "photons/settings.h"

const carom_key carom_photons_key = {
    .name = "photons", .kind = KEY_MAP, .doc = "See [photons](#photons). They take no particles."};

typedef struct {
    carom_node *medium, *regions, *voxels, *sources, *cells, *spacing;
    double outside_index, speed, max_time;
} photon_keys;

static const carom_key PHOTON_KEYS[] = {
    {KEY(photon_keys, medium, KEY_MAP), .doc = "The [medium](#medium) that fills the box. Default: a vacuum."},
    {KEY(photon_keys, voxels, KEY_MAP), .doc = "A [labelled image](#labelled-image), which lies over that."},
    {KEY(photon_keys, regions, KEY_MAP),
     .doc =
         "From each name to the keys of a [shape](#shapes) and of a [medium](#medium). Each lies over all before it."},
    {KEY(photon_keys, sources, KEY_LIST), .required = true, .doc = "The [sources](#light-source) of the light."},
    {KEY(photon_keys, outside_index, KEY_NUMBER), .range = POSITIVE,
     .doc = "Of what lies around the box, whose faces then refract and reflect. Without it they do neither."},
    {KEY(photon_keys, speed, KEY_NUMBER), .range = POSITIVE, .doc = "Of light in a vacuum, for times of flight."},
    {KEY(photon_keys, max_time, KEY_NUMBER), .range = POSITIVE, .doc = "A photon that is still flying then is `lost`."},
    {KEY(photon_keys, cells, KEY_LIST), .form = "vector of whole numbers", .group = 1,
     .doc = "Along each axis, in which the field `fluence` is tallied. They must be cubes."},
    {KEY(photon_keys, spacing, KEY_OTHER), .form = "number", .range = POSITIVE, .group = 1,
     .doc = "The side of such a cell."},
};
static const carom_hint PHOTON_HINTS[] = {{"detectors", "make each a wall, under `walls` at the top level"},
                                          {"count", "give it to a stage, as in `run: [{photons: 1e6}]`"},
                                          {0}};
const carom_section carom_photons_section = {.title = "photons",
                                             .noun = "'photons'",
                                             .doc = "Light that is scattered and absorbed, in a box of three "
                                                    "dimensions: see [the guide](photons.md). A stage may set "
                                                    "anything but the shapes, the image and the cells.",
                                             KEYS(PHOTON_KEYS),
                                             .hints = PHOTON_HINTS};

typedef struct {
    double absorption, scattering, anisotropy, index;
} medium_keys;

static const carom_key MEDIUM_KEYS[] = {
    {KEY(medium_keys, absorption, KEY_NUMBER), .range = NOT_NEGATIVE,
     .doc = "The coefficient, per length. Default: 0."},
    {KEY(medium_keys, scattering, KEY_NUMBER), .range = NOT_NEGATIVE,
     .doc = "The same; not the reduced one. Default: 0."},
    {KEY(medium_keys, anisotropy, KEY_NUMBER),
     .doc = "The mean cosine of the Henyey-Greenstein phase function, between -1 and 1. Default: 0."},
    {KEY(medium_keys, index, KEY_NUMBER), .range = POSITIVE, .doc = "Of refraction. Default: 1."},
};
static const carom_hint MEDIUM_HINTS[] = {{"mua", "write `absorption`"},
                                          {"mus", "write `scattering`"},
                                          {"reduced_scattering", "divide it by 1 - anisotropy, and write `scattering`"},
                                          {"g", "write `anisotropy`"},
                                          {"n", "write `index`"},
                                          {0}};
const carom_section carom_medium_section = {.title = "medium",
                                            .noun = "a medium",
                                            .doc = "What a region or a voxel leaves out is that of the box's `medium`.",
                                            KEYS(MEDIUM_KEYS),
                                            .hints = MEDIUM_HINTS};
static const carom_section REGION_SECTION = {
    .noun = "a region", KEYS(MEDIUM_KEYS), .beside = &carom_shape_section, .hints = MEDIUM_HINTS};

typedef struct {
    double position[3], direction[3], cone, weight;
    carom_node *region;
} source_keys;

static const carom_key SOURCE_KEYS[] = {
    {KEY(source_keys, position, KEY_VECTOR), .group = 1, .required = true,
     .doc = "On a face, its light starts inside the box. It may lie outside."},
    {KEY(source_keys, region, KEY_MAP), .group = 1, .required = true,
     .doc = "A [shape](#shapes), which shines evenly. A block may be flat."},
    {KEY(source_keys, direction, KEY_VECTOR), .doc = "Default: all."},
    {KEY(source_keys, cone, KEY_NUMBER), .range = NOT_NEGATIVE,
     .doc = "The half angle about that, in degrees, within which all directions are alike. Default: 0."},
    {KEY(source_keys, weight, KEY_NUMBER), .range = NOT_NEGATIVE, .fallback = "1",
     .doc = "Its power, relative to the others'."},
};
static const carom_hint SOURCE_HINTS[] = {{"radius", "for a wide beam, give a `region` such as a thin `cylinder`"},
                                          {0}};
const carom_section carom_light_source_section = {
    .title = "light source", .noun = "a source", KEYS(SOURCE_KEYS), .hints = SOURCE_HINTS};

bool carom_photons_is_initial_key(const char *path) {
    const char *last = strrchr(path, '.');
    int depth = 1;
    for (const char *letter = path; *letter; letter++) depth += *letter == '.';
    bool is_of_medium = false;
    for (size_t k = 0; k < COUNT_OF(MEDIUM_KEYS) && last; k++)
        is_of_medium |= strcmp(last + 1, MEDIUM_KEYS[k].name) == 0;
    if (strncmp(path, "regions", strlen("regions")) == 0) return depth != 3 || !is_of_medium;
    if (strncmp(path, "voxels", strlen("voxels")) == 0) return depth != 4 || !is_of_medium;
    if (strncmp(path, "sources", strlen("sources")) == 0) return depth < 3 || strstr(path, ".region");
    return strncmp(path, "cells", strlen("cells")) == 0 || strcmp(path, "spacing") == 0;
}

static carom_status read_region(carom_model *model, carom_reader *reader, carom_node *node, carom_optics *optics,
                                carom_error *err) {
    if (!carom_is_identifier(node->key))
        return key_fail(
            err, node,
            "'%.80s' cannot name a region, as it heads thermo columns; use a letter, and then letters, digits and '_'",
            node->key);
    TRY(carom_keys_read(reader, node, &REGION_SECTION, &(medium_keys){0}, err));
    carom_node *shape = carom_keys_left_over(&model->arena, node, &carom_medium_section);
    if (!shape) return carom_out_of_memory(err);
    optics->names[optics->medium_count++] = node->key;
    return carom_model_read_shape(reader, shape, &optics->regions[optics->region_count++], err);
}

static carom_status read_source_regions(carom_model *model, carom_reader *reader, const carom_node *sources,
                                        carom_optics *optics, carom_error *err) {
    if (sources->count == 0)
        return node_fail(err, sources, "there is no source; add one, such as {position: [0, 0, 0]}");
    optics->source_count = sources->count;
    TRY_TAKE(&model->arena, optics->source_regions, sources->count, err);
    for (int k = 0; k < sources->count; k++) {
        source_keys keys = {0};
        TRY(carom_keys_read(reader, sources->items[k], &carom_light_source_section, &keys, err));
        if (keys.region) TRY(carom_model_read_shape(reader, keys.region, &optics->source_regions[k], err));
    }
    return CAROM_OK;
}

static carom_status read_cells(carom_model *model, carom_reader *reader, photon_keys keys, carom_error *err) {
    static carom_grid_field FLUENCE = {.name = "fluence", .components = 1};
    model->has_grid = keys.cells || keys.spacing;
    if (!model->has_grid) return CAROM_OK;
    TRY(carom_model_read_cells(model, reader, keys.cells, keys.spacing, err));
    if (grid_cells(&model->grid) > UINT32_MAX || box_longest_side(&model->box) > 1e6 * model->grid.spacing)
        return node_fail(err, keys.cells ? keys.cells : keys.spacing,
                         "the fluence has at most 4e9 cells, and 1e6 along a side; use fewer");
    model->fields = &FLUENCE;
    model->field_count = 1;
    model->scalar_names[model->grid.scalars++] = FLUENCE.name;
    model->scalar_names[model->grid.scalars++] = "log_fluence";
    return CAROM_OK;
}

carom_status carom_photons_read_scene(carom_model *model, carom_reader *reader, carom_error *err) {
    enum { MAX_MEDIA = 10000 };
    carom_optics *optics = carom_part_add(&model->arena, &model->settings, &carom_photons_engine, sizeof *optics);
    if (!optics) return carom_out_of_memory(err);
    carom_node *node = carom_node_get(model->root, carom_photons_key.name);
    photon_keys keys = {0};
    model->has_photons = true;
    TRY(carom_model_read_space(model, reader, node, err));
    if (model->box.dimensions != 3)
        return node_fail(err, carom_node_get(model->root, "box"),
                         "photons fly in three dimensions; give the box a third side, which may be periodic");
    TRY(carom_keys_read(reader, node, &carom_photons_section, &keys, err));
    const carom_node *of_voxels = carom_node_get(keys.voxels, "media");
    const int regions = keys.regions ? keys.regions->count : 0,
              media = 1 + regions + (of_voxels ? of_voxels->count : 0);
    if (media > MAX_MEDIA)
        return node_fail(err, node, "there are over %d media; gather regions with `union`", MAX_MEDIA);
    *optics = (carom_optics){.node = node, .medium_count = 1};
    TRY_TAKE(&model->arena, optics->names, media, err);
    TRY_TAKE(&model->arena, optics->regions, regions, err);
    if (keys.voxels) TRY(carom_photons_read_voxels(model, reader, keys.voxels, optics, err));
    for (int k = 0; k < regions; k++) TRY(read_region(model, reader, keys.regions->items[k], optics, err));
    TRY(read_source_regions(model, reader, keys.sources, optics, err));
    return read_cells(model, reader, keys, err);
}

static carom_status read_medium(carom_reader *reader, carom_node *node, const carom_section *section, medium_keys *keys,
                                carom_medium *medium, carom_error *err) {
    if (node) TRY(carom_keys_read(reader, node, section, keys, err));
    if (node && fabs(keys->anisotropy) > 0.99999)
        return node_fail(err, carom_node_get(node, "anisotropy"),
                         "the anisotropy is %g; give one from -0.99999 to 0.99999", keys->anisotropy);
    if (node && fmax(keys->index, fmax(keys->absorption, keys->scattering)) > 1e30)
        return node_fail(err, node, "the medium has a number above 1e30; use other units");
    *medium = (carom_medium){.absorption = (real)keys->absorption,
                             .scattering = (real)keys->scattering,
                             .anisotropy = (real)keys->anisotropy,
                             .index = (real)keys->index,
                             .free_path = (real)fmin(1e30, 1 / keys->scattering)};
    return CAROM_OK;
}

static carom_status read_media(carom_reader *reader, photon_keys keys, carom_medium *media, carom_error *err) {
    medium_keys base = {.index = 1};
    TRY(read_medium(reader, keys.medium, &carom_medium_section, &base, media++, err));
    const carom_node *const maps[] = {carom_node_get(keys.voxels, "media"), keys.regions};
    for (int map = 0; map < 2; map++)
        for (int k = 0; maps[map] && k < maps[map]->count; k++) {
            medium_keys own = base;
            TRY(read_medium(reader, maps[map]->items[k], map ? &REGION_SECTION : &carom_medium_section, &own, media++,
                            err));
        }
    return CAROM_OK;
}

static carom_status read_source(carom_reader *reader, carom_node *node, carom_photon_source *source, carom_error *err) {
    source_keys keys = {.direction = {0, 0, 1}};
    TRY(carom_keys_read(reader, node, &carom_light_source_section, &keys, err));
    const carom_node *direction = carom_node_get(node, "direction"), *cone = carom_node_get(node, "cone");
    if (!vector_normalise(keys.direction))
        return node_fail(err, direction, "'direction' has none; give a vector that is not zero");
    if (cone && (!direction || keys.cone > 180))
        return key_fail(err, cone,
                        "'cone' is a half angle of up to 180 degrees about a `direction`; give both so, or remove it");
    *source = (carom_photon_source){.low = {keys.position[0], keys.position[1], keys.position[2]},
                                    .direction = vec3_from(keys.direction, 1),
                                    .spread = direction ? (real)(2 * pow(sin(keys.cone * CAROM_PI / 360), 2)) : 2,
                                    .share = keys.weight};
    return CAROM_OK;
}

static carom_status read_sources(carom_reader *reader, const carom_node *list, carom_photon_source *sources,
                                 carom_error *err) {
    double total = 0;
    for (int k = 0; k < list->count; k++) {
        TRY(read_source(reader, list->items[k], &sources[k], err));
        sources[k].share = total += sources[k].share;
    }
    for (int k = 0; k < list->count; k++) sources[k].share /= total;
    return total > 0 ? CAROM_OK : node_fail(err, list, "every source has a weight of 0; give one more");
}

static carom_status read_walls(const carom_model *model, carom_reader *reader, const carom_node *named,
                               carom_photon_wall *walls, carom_error *err) {
    for (int k = 0, cursor = 0; k < model->walls.count; k++) {
        carom_wall_keys keys = {0};
        TRY(carom_wall_keys_read(model, reader, carom_next_wall_node(named, &model->walls.each[k], &cursor), &keys,
                                 err));
        walls[k].reflectance = (real)keys.reflectance;
    }
    return CAROM_OK;
}

static carom_status check_ends(const carom_model *model, const carom_photon_stage *s, carom_error *err) {
    bool ends = s->max_time > 0;
    for (int k = 0; k < optics_of(model)->medium_count; k++) ends |= s->media[k].absorption > 0;
    for (int k = 0; k < model->walls.count; k++) ends |= s->walls[k].reflectance < 1;
    if (ends) return CAROM_OK;
    return node_fail(err, s->node,
                     "nothing ever ends a photon: no medium absorbs, and no wall receives; give an `absorption`, "
                     "a `max_time`, or a box with `periodic: false`");
}

static carom_status check_clock(const carom_model *model, const carom_node *scene, const carom_stage *stage,
                                carom_error *err) {
    const carom_photon_stage *s = photon_stage_of(stage);
    const carom_node *outputs = carom_node_get(scene, "output");
    if (carom_node_get(stage->node, "time"))
        return key_fail(
            err, carom_node_get(stage->node, "time"),
            "a stage launches so many photons; write `photons: 1e6`, and limit their flight with `max_time`");
    if (s->max_time > 0 && s->speed == 0)
        return key_fail(err, carom_node_get(s->node, "max_time"),
                        "a time needs the `speed` of light in the scene's units; add it");
    for (int k = 0; outputs && k < outputs->count && k < model->output_count; k++) {
        if (carom_node_get(outputs->items[k], "interval"))
            return key_fail(err, carom_node_get(outputs->items[k], "interval"),
                            "a run of photons has no time; use `every`, which counts them");
        if (model->outputs[k].needs_times && s->speed == 0)
            return node_fail(err, outputs->items[k],
                             "times of arrival need the `speed` of light in the scene's units; give `photons` that");
    }
    return CAROM_OK;
}

carom_status carom_photons_read_stage(carom_model *model, carom_reader *reader, const carom_node *scene,
                                      carom_stage *stage, carom_error *err) {
    enum { TESTS_A_STAGE = 100, MOST_BETWEEN_TESTS = 10000000 };
    const carom_optics *optics = optics_of(model);
    carom_photon_stage *s = carom_part_add(&model->arena, &stage->settings, &carom_photons_engine, sizeof *s);
    if (!s) return carom_out_of_memory(err);
    carom_node *node = carom_node_get(scene, carom_photons_key.name);
    photon_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_photons_section, &keys, err));
    *s = (carom_photon_stage){
        .node = node, .outside_index = keys.outside_index, .speed = keys.speed, .max_time = keys.max_time};
    TRY_TAKE(&model->arena, s->media, optics->medium_count, err);
    TRY_TAKE(&model->arena, s->sources, optics->source_count, err);
    TRY_TAKE(&model->arena, s->walls, model->walls.count + 1, err);
    TRY(read_media(reader, keys, s->media, err));
    for (int k = 0; k < optics->medium_count; k++)
        s->media[k].transmission = (real)exp(-(double)s->media[k].absorption * model->grid.spacing);
    TRY(read_sources(reader, keys.sources, s->sources, err));
    TRY(read_walls(model, reader, carom_node_get(scene, "walls"), s->walls, err));
    if (keys.outside_index > 0 && model->face_count == 0)
        return key_fail(err, carom_node_get(node, "outside_index"),
                        "a periodic box has no outside; give it `periodic: false`");
    stage->test_period = (int64_t)fmax(1000, fmin(MOST_BETWEEN_TESTS, (double)stage->steps / TESTS_A_STAGE));
    /* Each row waits for the longest life among its photons. */
    stage->least_row_period = (int64_t)fmin(MOST_BETWEEN_TESTS, (double)stage->steps / 10);
    stage->reconfigures = carom_node_get(stage->node, "set");
    TRY(check_clock(model, scene, stage, err));
    return check_ends(model, s, err);
}
