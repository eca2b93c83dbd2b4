#include "viewer/command.h"

#include "viewer/viewer.h"

#include <stdlib.h>

static void loop(viewer *v) {
    cli_catch_signals();
    while (!glfwWindowShouldClose(v->window) && !cli_should_stop(v->options, v->run.sim)) viewer_turn(v);
}

static int replay(viewer *v, carom_error *err) {
    carom_status status = viewer_replay_open(v, err);
    if (status == CAROM_OK) status = viewer_find_display(err);
    if (status == CAROM_OK) status = viewer_replay_begin(v, err);
    if (status == CAROM_OK) loop(v);
    viewer_replay_close(v);
    return (int)status;
}

static int watch(viewer *v, carom_error *err) {
    TRY(viewer_find_display(err));
    const carom_status began = viewer_run_begin(v, err);
    /* A run that has begun shows its failure in the window. */
    if (v->run.sim) {
        viewer_mind(v, began, err);
        loop(v);
    }
    const int status = v->show ? viewer_run_end(v, err) : (int)began;
    carom_scene_destroy(v->run.scene);
    return status;
}

int viewer_command(const cli_options *options, carom_error *err) {
    viewer *v = calloc(1, sizeof *v);
    if (!v) return carom_out_of_memory(err);
    v->options = options;
    const int status = viewer_replay_recognise(options->operands[0]) ? replay(v, err) : watch(v, err);
    const carom_status saved = carom_encoder_wait(&v->screenshots, err);
    viewer_close(v);
    free(v);
    return saved != CAROM_OK ? (int)saved : status;
}
