/* viewer/presenter.h: a thread that puts frames on the screen, so that the run waits neither for the screen's refresh
 * nor for a remote display. It has the window's own context; frames are drawn in one that shares with it. */
#pragma once

#include "viz/gl/gl.h"

#include <GLFW/glfw3.h>
#include <pthread.h>

typedef struct {
    GLFWwindow *window;
    GLuint framebuffer, texture;
    int size[2];
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_running, has_frame, is_awaited, is_dismissed;
} viewer_presenter;

carom_status viewer_presenter_start(viewer_presenter *presenter, GLFWwindow *window, carom_error *err);
/* If it is not, it wakes the event loop when it is. */
bool viewer_presenter_is_free(viewer_presenter *presenter);
/* For a free one: binds the framebuffer of the next frame, and returns it. */
GLuint viewer_presenter_begin_frame(viewer_presenter *presenter, const int size[2]);
void viewer_presenter_end_frame(viewer_presenter *presenter);
void viewer_presenter_stop(viewer_presenter *presenter); /* accepts a zeroed one */
