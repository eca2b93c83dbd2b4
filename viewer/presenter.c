#include "viewer/presenter.h"

/* Framebuffers are not shared between contexts, so this one has its own for the texture. */
static void show_frame(const viewer_presenter *p, GLuint framebuffer) {
    const int *size = p->size;
    glNamedFramebufferTexture(framebuffer, GL_COLOR_ATTACHMENT0, p->texture, 0);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    /* Mesa notices a window's new size only here. */
    glViewport(0, 0, size[0], size[1]);
    glBlitFramebuffer(0, 0, size[0], size[1], 0, 0, size[0], size[1], GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glfwSwapBuffers(p->window);
    glFinish();
}

static void *present(void *context) {
    viewer_presenter *p = context;
    glfwMakeContextCurrent(p->window);
    glfwSwapInterval(1);
    GLuint framebuffer;
    glCreateFramebuffers(1, &framebuffer);
    pthread_mutex_lock(&p->lock);
    while (!p->is_dismissed) {
        if (!p->has_frame) {
            pthread_cond_wait(&p->changed, &p->lock);
            continue;
        }
        pthread_mutex_unlock(&p->lock);
        show_frame(p, framebuffer);
        pthread_mutex_lock(&p->lock);
        if (p->is_awaited) glfwPostEmptyEvent();
        p->has_frame = p->is_awaited = false;
    }
    pthread_mutex_unlock(&p->lock);
    glDeleteFramebuffers(1, &framebuffer);
    glfwMakeContextCurrent(NULL);
    return NULL;
}

carom_status viewer_presenter_start(viewer_presenter *p, GLFWwindow *window, carom_error *err) {
    *p = (viewer_presenter){.window = window, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    glCreateFramebuffers(1, &p->framebuffer);
    p->is_running = pthread_create(&p->thread, NULL, present, p) == 0;
    return p->is_running
               ? CAROM_OK
               : carom_fail(err, CAROM_RUN_FAILED, "cannot start a thread for the window; use fewer --threads");
}

bool viewer_presenter_is_free(viewer_presenter *p) {
    pthread_mutex_lock(&p->lock);
    const bool is_busy = p->is_awaited = p->has_frame;
    pthread_mutex_unlock(&p->lock);
    return !is_busy;
}

GLuint viewer_presenter_begin_frame(viewer_presenter *p, const int size[2]) {
    if (size[0] != p->size[0] || size[1] != p->size[1]) {
        glDeleteTextures(1, &p->texture);
        p->size[0] = size[0];
        p->size[1] = size[1];
        p->texture = carom_gl_texture(GL_TEXTURE_2D, GL_RGBA8, (const int[3]){size[0], size[1]}, 1);
        glNamedFramebufferTexture(p->framebuffer, GL_COLOR_ATTACHMENT0, p->texture, 0);
    }
    glBindFramebuffer(GL_FRAMEBUFFER, p->framebuffer);
    return p->framebuffer;
}

static void signal_with(viewer_presenter *p, bool *flag) {
    pthread_mutex_lock(&p->lock);
    *flag = true;
    pthread_cond_signal(&p->changed);
    pthread_mutex_unlock(&p->lock);
}

void viewer_presenter_end_frame(viewer_presenter *p) {
    glFinish();
    signal_with(p, &p->has_frame);
}

void viewer_presenter_stop(viewer_presenter *p) {
    if (!p->is_running) return;
    signal_with(p, &p->is_dismissed);
    pthread_join(p->thread, NULL);
    glDeleteFramebuffers(1, &p->framebuffer);
    glDeleteTextures(1, &p->texture);
    p->is_running = false;
}
