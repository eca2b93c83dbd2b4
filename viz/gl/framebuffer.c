#include "viz/gl/framebuffer.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLES_IN_PIXEL = 4, LONGEST_WHOLE = 8192, LONGEST_TILE = 4000 };
/* Tiles overlap, as a pixel's shading reads its neighbours. */
enum { OVERLAP = 2 };

static size_t channels_of(const carom_picture *p) { return p->has_alpha ? 4 : 3; }
static size_t bytes_of(const carom_picture *p) { return channels_of(p) * (size_t)p->size[0] * (size_t)p->size[1]; }

void carom_picture_destroy(carom_picture *p) {
    const GLuint framebuffers[] = {p->multisampled, p->finished};
    const GLuint textures[] = {p->samples,      p->sample_depths, p->colors, p->depths,
                               p->layer_colors, p->layer_depths,  p->relief, p->counts};
    glDeleteFramebuffers(COUNT_OF(framebuffers), framebuffers);
    glDeleteTextures(COUNT_OF(textures), textures);
    glDeleteBuffers(1, &p->hits);
    free(p->pixels);
    *p = (carom_picture){.has_alpha = p->has_alpha, .scale = p->scale, .other_scale = p->other_scale};
}

static GLuint attach_samples(const carom_picture *p, GLenum attachment, GLenum format) {
    GLuint name;
    glCreateTextures(GL_TEXTURE_2D_MULTISAMPLE, 1, &name);
    glTextureStorage2DMultisample(name, SAMPLES_IN_PIXEL, format, p->tile[0], p->tile[1], GL_TRUE);
    glNamedFramebufferTexture(p->multisampled, attachment, name, 0);
    return name;
}

GLuint carom_picture_multisampled(carom_picture *p) {
    if (p->multisampled) return p->multisampled;
    glCreateFramebuffers(1, &p->multisampled);
    p->samples = attach_samples(p, GL_COLOR_ATTACHMENT0, GL_RGBA8);
    p->sample_depths = attach_samples(p, GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24);
    return p->multisampled;
}

carom_status carom_picture_resize(carom_picture *p, const int size[2], carom_error *err) {
    if (size[0] == p->size[0] && size[1] == p->size[1]) return CAROM_OK;
    carom_picture_destroy(p);
    GLint64 max_bytes;
    glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &max_bytes);
    const bool is_whole = size[0] <= LONGEST_WHOLE && size[1] <= LONGEST_WHOLE &&
                          (GLint64)sizeof(uint64_t) * size[0] * size[1] <= max_bytes;
    for (int k = 0; k < 2; k++) {
        p->size[k] = size[k];
        p->tile[k] = is_whole || size[k] < LONGEST_TILE ? size[k] : LONGEST_TILE;
    }
    if (!is_whole) p->pixels = malloc(bytes_of(p));
    if (!is_whole && !p->pixels)
        return carom_fail(err, CAROM_RUN_FAILED,
                          "the host has no room for a picture of %d by %d; give a smaller `size`", size[0], size[1]);
    glCreateFramebuffers(1, &p->finished);
    const int whole[3] = {p->tile[0], p->tile[1]};
    p->colors = carom_gl_texture(GL_TEXTURE_2D, GL_RGBA8, whole, 1);
    glNamedFramebufferTexture(p->finished, GL_COLOR_ATTACHMENT0, p->colors, 0);
    p->depths = carom_gl_texture(GL_TEXTURE_2D, GL_DEPTH_COMPONENT24, whole, 1);
    glNamedFramebufferTexture(p->finished, GL_DEPTH_ATTACHMENT, p->depths, 0);
    p->layer_colors = carom_gl_texture(GL_TEXTURE_2D, GL_RGBA8, whole, 1);
    p->layer_depths = carom_gl_texture(GL_TEXTURE_2D, GL_R32F, whole, 1);
    /* Each level must halve exactly, or they would not lie over each other. */
    enum { LEVELS = 8, GRAIN = 1 << LEVELS };
    const int half[3] = {(whole[0] + GRAIN - 1) / GRAIN * GRAIN / 2, (whole[1] + GRAIN - 1) / GRAIN * GRAIN / 2};
    p->relief = carom_gl_texture(GL_TEXTURE_2D, GL_RG32F, half, LEVELS);
    glClearTexImage(p->relief, 0, GL_RG, GL_FLOAT, NULL);
    glCreateBuffers(1, &p->hits);
    glNamedBufferStorage(p->hits, (GLsizeiptr)sizeof(uint64_t) * whole[0] * whole[1], NULL, 0);
    return carom_gl_check(err);
}

/* Into its place among pixels whose rows run upward. */
static void read_tile(const carom_picture *p, uint8_t *pixels) {
    int skip[2], span[2];
    for (int k = 0; k < 2; k++) {
        skip[k] = p->origin[k] > 0 ? OVERLAP : 0;
        span[k] = (p->origin[k] + p->tile[k] < p->size[k] ? p->tile[k] : p->size[k] - p->origin[k]) - skip[k];
    }
    const size_t first =
        channels_of(p) * ((size_t)(p->origin[1] + skip[1]) * (size_t)p->size[0] + (size_t)(p->origin[0] + skip[0]));
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glPixelStorei(GL_PACK_ROW_LENGTH, p->size[0]);
    glGetTextureSubImage(p->colors, 0, skip[0], skip[1], 0, span[0], span[1], 1, p->has_alpha ? GL_RGBA : GL_RGB,
                         GL_UNSIGNED_BYTE, INT32_MAX, pixels + first);
    glPixelStorei(GL_PACK_ROW_LENGTH, 0);
}

bool carom_picture_next_tile(carom_picture *p) {
    if (!picture_is_tiled(p)) return false;
    read_tile(p, p->pixels);
    for (int k = 0; k < 2; k++) {
        const bool goes_on = p->origin[k] + p->tile[k] < p->size[k];
        p->origin[k] = goes_on ? p->origin[k] + p->tile[k] - 2 * OVERLAP : 0;
        if (goes_on) return true;
    }
    return false;
}

/* OpenGL blends colours that are multiplied by their opacity, and files hold them plain. */
static void divide_by_opacity(uint8_t *pixels, size_t bytes) {
    for (uint8_t *pixel = pixels; pixel < pixels + bytes; pixel += 4)
        for (int k = 0; k < 3 && pixel[3] > 0 && pixel[3] < 255; k++)
            pixel[k] = (uint8_t)(pixel[k] < pixel[3] ? (255 * pixel[k] + pixel[3] / 2) / pixel[3] : 255);
}

uint8_t *carom_picture_read(const carom_picture *p) {
    const size_t row = channels_of(p) * (size_t)p->size[0], rows = (size_t)p->size[1];
    uint8_t *pixels = malloc(row * (rows + 1));
    if (!pixels) return NULL;
    if (picture_is_tiled(p))
        memcpy(pixels, p->pixels, row * rows);
    else
        read_tile(p, pixels);
    if (p->has_alpha) divide_by_opacity(pixels, row * rows);
    uint8_t *spare = pixels + row * rows;
    for (size_t k = 0; k < rows / 2; k++) {
        uint8_t *top = pixels + k * row, *bottom = pixels + (rows - 1 - k) * row;
        memcpy(spare, top, row);
        memcpy(top, bottom, row);
        memcpy(bottom, spare, row);
    }
    return pixels;
}
