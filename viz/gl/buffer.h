/* viz/gl/buffer.h: a buffer or a texture of OpenGL's that a gathering pass fills. On the GPU that draws, the two share
 * it; from anywhere else it is copied through the host. A zeroed bridge is a valid start. */
#pragma once

#include "core/device/array.h"
#include "viz/gather/gather.h"
#include "viz/gl/gl.h"

typedef struct {
    carom_device *device;
    bool shares;
    char description[256]; /* of the way, and of what draws */
} carom_route;

/* For the current context. */
carom_route carom_route_from(carom_device *dev);

typedef struct {
    GLuint name;
    GLenum target; /* 0 for a buffer */
    int size[3];
    size_t bytes;
    void *resource; /* CUDA's, if it is shared */
    carom_array staging, pinned;
} carom_gl_buffer;

carom_status carom_gl_buffer_fill_buffer(carom_gl_buffer *b, const carom_route *route, carom_gather gather,
                                         size_t bytes, carom_error *err);
/* With a carom_texel for each item. A texture of two dimensions has a depth of 1. */
carom_status carom_gl_buffer_fill_texture(carom_gl_buffer *b, const carom_route *route, carom_gather gather,
                                          GLenum target, const int size[3], carom_error *err);
void carom_gl_buffer_destroy(carom_gl_buffer *b, const carom_route *route);
