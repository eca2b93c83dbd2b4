/* viz/gl/framebuffer.h: the framebuffers of a picture, and what it remembers of the last state drawn in it. */
#pragma once

#include "viz/camera.h"
#include "viz/colormap.h"
#include "viz/gl/gl.h"

/* A zeroed one is a valid start. One that is too large for OpenGL is drawn in tiles. */
typedef struct {
    int size[2];
    int tile[2], origin[2];        /* the size of the framebuffers, and where in the picture they lie */
    uint8_t *pixels;               /* the tiles so far, if there are several */
    bool has_alpha;                /* its background is transparent */
    GLuint finished, multisampled; /* framebuffers */
    GLuint colors, depths, samples, sample_depths, layer_colors, layer_depths, relief; /* textures */
    GLuint counts;                  /* a texture, made when it is first needed */
    GLuint hits;                    /* a buffer */
    carom_scale scale, other_scale; /* of what takes the view's colour; and of the particles or the fluid beside it */
    carom_scale level_scale;        /* of what the isosurface is a level of */
    carom_projection projection;
} carom_picture;

carom_status carom_picture_resize(carom_picture *picture, const int size[2], carom_error *err);
/* Returns the framebuffer with several samples a pixel, which is made when it is first needed. */
GLuint carom_picture_multisampled(carom_picture *picture);
/* Keeps the tile that has been drawn, and moves on. Returns false after the last, and is then at the first. */
bool carom_picture_next_tile(carom_picture *picture);
/* Returns red, green, blue and any opacity for each pixel, from the top row down, for the caller to free; NULL without
 * memory. */
uint8_t *carom_picture_read(const carom_picture *picture);
void carom_picture_destroy(carom_picture *picture);

static inline bool picture_is_tiled(const carom_picture *picture) { return picture->pixels != NULL; }

/* The width in pixels of a fine line. Everything that is sized in pixels grows with it. */
static inline double picture_stroke(const carom_picture *picture) {
    return fmax(1, fmin(picture->size[1], 0.75 * picture->size[0]) / 640);
}
