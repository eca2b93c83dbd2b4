/* model/model.h: all that a scene asks for, read and checked for every stage before anything runs. It is constant in a
 * run, whose state lies apart (state/state.h). It holds what engines share; each keeps its own settings as a part. */
#pragma once

#include "core/particles/census.h"
#include "engine/engine.h"
#include "io/trajectory.h"
#include "model/memory_estimate.h"
#include "model/source.h"
#include "model/stage.h"
#include "model/view_keys.h"
#include "model/warnings.h"
#include "model/yaml/scene.h"

#include <string.h>

typedef struct {
    double mass, density, diameter; /* each is negative unless given */
    double attribute[ATTRIBUTES];
    unsigned attributes; /* those that are given */
    bool fixed, rigid;
    const carom_node *node; /* NULL unless the scene declares the type */
    bool is_used;           /* by some source */
} carom_type;

/* One entry of `output`. */
typedef struct carom_output {
    const struct carom_writer *writer;
    void *settings; /* the writer's own */
    const carom_node *node;
    const char *file;
    const char *stage;   /* the name of those to which it is narrowed, or NULL */
    carom_format format; /* if it writes particles */
    double *points;      /* at which it reads fields, if any: three numbers each */
    size_t point_count;
    bool *recorded_walls, needs_times; /* if it takes the photons that those receive */
    double host_bytes_a_particle, host_bytes_a_cell, device_bytes;
    /* Optional: called whenever the stages have been read. */
    carom_status (*check_stages)(const carom_model *model, struct carom_output *output, carom_error *err);
} carom_output;

struct carom_model {
    carom_arena arena;
    carom_warnings *warnings;           /* where they go; it is the caller's */
    const carom_engine *const *engines; /* that a stage may choose from; it ends with NULL */
    const char *path;
    carom_node *root;        /* a copy of the scene, with its defaults filled in */
    bool keeps_1_0_defaults; /* as in carom_scene */
    carom_inputs inputs;
    int64_t given_seed;
    uint64_t seed; /* of every random number: the given one, mixed with the states that files bring */
    carom_box box;
    carom_wall_set walls; /* the faces, the ports, and then the other named ones; each stage has their surfaces */
    int face_count, opening_count; /* the latter takes in the ports */
    carom_part *settings;

    const char *type_names[CAROM_MAX_TYPES + 1];
    carom_type types[CAROM_MAX_TYPES];
    carom_type_set fixed;
    carom_source *sources;
    int type_count, source_count;
    carom_census census;
    carom_topology topology;        /* its types from the start, and its members once the particles are placed */
    carom_contact_history *history; /* that checkpoints bring, once the particles are placed; or NULL */

    bool has_grid, has_flow, has_photons, has_magnetic_field;
    bool has_viscosity_formula; /* in some stage */
    carom_grid grid;
    carom_grid_field *fields; /* on the grid */
    int field_count;
    const char *scalar_names[MAX_SCALARS + 1];

    carom_member_set members;

    carom_node *run; /* from which the stages were read */
    carom_stage *stages;
    int stage_count;
    int *last_use;      /* for each parameter, the number of the last stage that uses it, from 1; or 0 */
    int *last_live_use; /* the same, but what a stage does as it begins counts for the one before */
    carom_columns columns;
    carom_output *outputs; /* at least one is thermo */
    int output_count;
    carom_section scene_section, output_section; /* which depend on the engines and the writers */
    carom_view view;
};

void carom_model_destroy(carom_model *model);
#define carom_model_warn(model, ...) carom_warn((model)->warnings, __VA_ARGS__)
/* NULL if none claims the scene. */
const carom_engine *carom_model_engine_for(const carom_model *model, const carom_node *scene);
/* Whether a stage is the first that its engine runs. */
bool carom_stage_brings_engine(const carom_model *model, const carom_stage *stage);

carom_status carom_source_read_positions(carom_model *model, carom_reader *reader, carom_source *source,
                                         carom_error *err);
/* What that calls, to fill the source's snapshot. */
carom_status carom_source_read_arrays(carom_model *model, carom_reader *reader, carom_source *source,
                                      carom_arena *scratch, carom_error *err);

/* Fills a zeroed source with a data file's coefficients alone. */
carom_status carom_model_read_coefficients(carom_model *model, carom_node *file, carom_source *source,
                                           carom_error *err);

/* The parts of reading a model, in their order. Files come first, as they may decide the dimensions and the types. */
carom_status carom_model_open_sources(carom_model *model, carom_reader *reader, carom_node *particles,
                                      carom_error *err);
carom_status carom_model_find_dimensions(carom_model *model, carom_reader *reader, carom_error *err);
carom_status carom_model_read_types(carom_model *model, carom_reader *reader, carom_error *err);
carom_status carom_model_read_sources(carom_model *model, carom_reader *reader, carom_error *err);
carom_status carom_model_check_types(carom_model *model, carom_error *err);
carom_status carom_model_read_box(carom_model *model, carom_reader *reader, carom_error *err);
carom_status carom_model_read_walls(carom_model *model, carom_reader *reader, carom_error *err);
/* The box and the walls of a scene without particles, whose engine has that section. */
carom_status carom_model_read_space(carom_model *model, carom_reader *reader, const carom_node *section,
                                    carom_error *err);
/* Lays out the grid by one of the two. */
carom_status carom_model_read_cells(carom_model *model, carom_reader *reader, const carom_node *cells,
                                    const carom_node *spacing, carom_error *err);
void carom_model_take_census(carom_model *model);
/* It may be called again, with a list of as many stages. What the earlier ones hold stays valid. */
carom_status carom_model_read_stages(carom_model *model, carom_node *run, carom_error *err);

/* What those call. */
carom_status carom_model_find_type(const carom_model *model, const char *name, carom_place place, int *type,
                                   carom_error *err);
carom_status carom_model_read_type(const carom_model *model, const carom_node *name, int *type, carom_error *err);
carom_status carom_model_read_shape(carom_reader *reader, carom_node *node, carom_shape *shape, carom_error *err);
/* `root` is the scene as the stage before had it, and becomes the scene as this one has it. */
carom_status carom_model_apply_changes(carom_model *model, const carom_node *stage, carom_node **root,
                                       carom_error *err);
/* Once all stages are read: fails if one sets a parameter that none uses from there on. */
carom_status carom_model_check_changes_matter(const carom_model *model, carom_error *err);
/* The same for a map of changes to a stage that has begun. */
carom_status carom_model_check_live_changes(const carom_model *model, const carom_node *set, int stage,
                                            carom_error *err);
carom_status carom_model_read_schedules(carom_model *model, carom_reader *reader, carom_node *outputs,
                                        carom_stage *stage, carom_error *err);

static inline carom_frame_view carom_model_frame_view(const carom_model *model, const carom_frame *frame,
                                                      carom_moment now) {
    return (carom_frame_view){.frame = frame,
                              .topology = &model->topology,
                              .type_names = model->type_names,
                              .type_count = model->type_count,
                              .step = now.step,
                              .time = now.time,
                              .numbers_data_anew = model->keeps_1_0_defaults};
}

/* The attributes that a type or a source has keys for. */
static inline unsigned attributes_given(const carom_node *map) {
    unsigned attributes = 0;
    for (int k = 0; k < ATTRIBUTES; k++)
        if (carom_node_get(map, carom_attributes[k].name)) attributes |= 1U << k;
    return attributes;
}

/* Whether the forces of any stage may have an entry with that key. */
static inline bool model_has_force(const carom_model *model, const char *key) {
    return carom_node_has_key(carom_node_get(model->root, "forces"), key) ||
           carom_node_has_key(carom_node_get(model->root, "run"), key);
}

/* By hand, in the run. */
static inline bool model_was_changed(const carom_model *model) {
    return model->run != carom_node_get(model->root, "run");
}

static inline bool model_has_members(const carom_model *model) { return model->members.count > 0; }
static inline bool model_has_particles(const carom_model *model) { return model->source_count > 0; }

/* The diameter that a particle of a type has, unless its source or file says otherwise. */
static inline double type_diameter(const carom_type *type) { return type->diameter < 0 ? 1 : type->diameter; }

static inline bool output_covers(const carom_output *output, const carom_stage *stage) {
    return !output->stage || strcmp(output->stage, stage->name) == 0;
}

static inline bool model_absorbs(const carom_model *model) {
    bool absorbs = false;
    for (int k = 0; k < model->stage_count; k++) absorbs |= stage_absorbs(&model->stages[k]);
    return absorbs;
}

static inline bool model_inserts(const carom_model *model) {
    bool insertions = false;
    for (int k = 0; k < model->source_count; k++) insertions |= source_has(&model->sources[k], "rate");
    return insertions;
}

static inline double model_duration(const carom_model *model) {
    double duration = 0;
    for (int k = 0; k < model->stage_count; k++) duration += model->stages[k].duration;
    return duration;
}
