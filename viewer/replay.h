/* viewer/replay.h: playing what a run has saved. */
#pragma once

#include "io/trajectory.h"
#include "io/vtk_read/collection.h"
#include "viewer/replay_cells.h"
#include "viewer/replay_walls.h"
#include "viz/renderer.h"

typedef struct viewer viewer;

/* A kind of file. */
typedef struct {
    /* Finds `frame_count` and `duration`, reads the first frame and completes the view. */
    carom_status (*open)(viewer *v, carom_error *err);
    /* Sets the viewer's time. A frame that cannot be read is shown empty. */
    carom_status (*read)(viewer *v, size_t frame, carom_error *err);
    void (*lend)(viewer *v);
    /* What a frame holds, such as "5 particles". */
    void (*describe)(const viewer *v, FILE *stream);
    void (*close)(viewer *v); /* after a failure to open too */
} viewer_replay_format;

typedef struct {
    carom_trajectory file;
    carom_snapshot snapshot;
    const char *type_names[CAROM_MAX_TYPES + 1];
    carom_box box; /* for frames that have none */
} viewer_saved_particles;

typedef struct {
    carom_pvd series;
    replay_cells cells;
    replay_walls walls;
    int64_t walls_version; /* of the solid cells, where those stand for the walls */
    bool has_time;
} viewer_saved_fields;

typedef struct {
    const viewer_replay_format *format;
    viewer_saved_particles particles;
    viewer_saved_fields fields;
    size_t frame, frame_count;
    double duration;
    carom_device cpu;
    carom_scene *scene;      /* of the run that wrote the file, or else an empty one */
    carom_model model;       /* of that, if `has_model` */
    carom_warnings warnings; /* of that, which nobody is told */
    bool has_model;
    carom_renderer renderer;
} viewer_replay;

bool viewer_replay_recognise(const char *path);
carom_status viewer_replay_open(viewer *v, carom_error *err);
carom_status viewer_replay_begin(viewer *v, carom_error *err);
carom_status viewer_replay_seek(viewer *v, double fraction, carom_error *err);
void viewer_replay_close(viewer *v);

/* What the replay's own files share. */
extern const viewer_replay_format viewer_particle_format, viewer_field_format;

/* replay_scene.c. The first finds whether the scene beside the file has an output, of this kind, that writes it. */
carom_status viewer_replay_open_scene(viewer *v, const char *output, bool *is_found, carom_error *err);
/* Reads the model from the scene without its view, and with some assignments, which end with NULL. */
carom_status viewer_replay_read_model(viewer *v, const char *const *changes, carom_error *err);
/* What a file can show, as carom_view_read takes it. */
typedef struct {
    const carom_box *box;
    bool has_flow, has_second_phase;
    const char *const *scalar_names; /* NULL for particles */
    const char *const *type_names;   /* these two are as in carom_reader */
    uint64_t optional_colors;
} viewer_replay_content;
/* As much of the scene's view as the content serves, with the command's --set, and a pace. */
carom_status viewer_replay_read_view(viewer *v, viewer_replay_content content, carom_view *view, carom_error *err);
/* Takes a key out of the scene's view. With `color` go its map and its range. */
void viewer_replay_drop_view_key(viewer *v, const char *key);
