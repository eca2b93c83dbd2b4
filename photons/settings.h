/* photons/settings.h: what a scene says of its photons. */
#pragma once

#include "model/model.h"
#include "photons/transport.h"

extern const carom_engine carom_photons_engine;
extern const carom_key carom_photons_key;
extern const carom_section carom_photons_section, carom_medium_section, carom_light_source_section,
    carom_labelled_image_section;

/* What no stage changes. The media are that of the box, those of the voxels, and those of the regions. */
typedef struct {
    const carom_node *node;
    carom_shape *regions, *source_regions;
    int region_count, source_count, medium_count;
    const char **names;       /* of the media; the first has none */
    carom_voxel_image voxels; /* on the host */
} carom_optics;

typedef struct {
    const carom_node *node;
    carom_medium *media;
    carom_photon_source *sources; /* but for their regions */
    carom_photon_wall *walls;
    double outside_index, speed, max_time; /* each is 0 unless given */
} carom_photon_stage;

carom_status carom_photons_read_scene(carom_model *model, carom_reader *reader, carom_error *err);
carom_status carom_photons_read_stage(carom_model *model, carom_reader *reader, const carom_node *scene,
                                      carom_stage *stage, carom_error *err);
bool carom_photons_is_initial_key(const char *path);

/* voxels.c. It counts and names their media. */
carom_status carom_photons_read_voxels(carom_model *model, carom_reader *reader, carom_node *node, carom_optics *optics,
                                       carom_error *err);

static inline carom_optics *optics_of(const carom_model *model) {
    return part_of(model->settings, &carom_photons_engine);
}
static inline carom_photon_stage *photon_stage_of(const carom_stage *stage) {
    return part_of(stage->settings, &carom_photons_engine);
}

static inline carom_node *source_node(const carom_node *photons, int source) {
    return carom_node_get(photons, "sources")->items[source];
}
