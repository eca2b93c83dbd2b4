/* viewer/replay.h: playing what a run has saved. */
#pragma once

#include "io/trajectory.h"
#include "viz/renderer.h"

typedef struct viewer viewer;

typedef struct {
    carom_trajectory file;
    carom_snapshot snapshot;
    const char *type_names[CAROM_MAX_TYPES];
    carom_box box; /* for frames that have none */
    size_t frame, frame_count;
    double duration;
    carom_device cpu;
    carom_model model;       /* of the run that wrote the file, if that is known */
    carom_warnings warnings; /* of that, which nobody is told */
    bool has_plan;
    carom_renderer renderer;
} viewer_replay;

carom_status viewer_replay_open(viewer *v, carom_error *err);
carom_status viewer_replay_begin(viewer *v, carom_error *err);
carom_status viewer_replay_seek(viewer *v, double fraction, carom_error *err);
void viewer_replay_close(viewer *v);
