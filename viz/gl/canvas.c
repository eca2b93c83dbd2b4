#include "viz/gl/canvas.h"

#include "core/dynarray.h"
#include "embedded_font.h"

#include <freetype/freetype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The atlas holds glyphs on shelves, to the right of a corner in which one texel is white. */
enum { ATLAS = 2048, CORNER = 4, SLOTS = 2048 };
/* Larger letters are magnified, and the shader sharpens them. */
enum { LARGEST_GLYPH = 128 };
static const float WHITE_TEXEL = 1.5F;

typedef struct {
    uint32_t letter;
    int size; /* 0 in a free slot */
    int x, y, width, height, left, top;
    double advance;
} glyph;

typedef struct {
    float x, y, u, v;
    carom_rgba color;
} vertex;

struct carom_canvas {
    FT_Library library;
    FT_Face face;
    GLuint atlas, buffer, vertex_array;
    glyph glyphs[SLOTS];
    int glyph_count, shelf_x, shelf_y, shelf_height;
    int corner[2];
    DYNARRAY(vertex) vertices;
    bool is_out_of_memory;
};

static void empty_atlas(carom_canvas *c) {
    memset(c->glyphs, 0, sizeof c->glyphs);
    c->glyph_count = c->shelf_y = 0;
    c->shelf_x = c->shelf_height = CORNER;
    glClearTexImage(c->atlas, 0, GL_RED, GL_UNSIGNED_BYTE, NULL);
    glClearTexSubImage(c->atlas, 0, 1, 1, 0, 1, 1, 1, GL_RED, GL_UNSIGNED_BYTE, &(const uint8_t){255});
}

carom_status carom_canvas_create(carom_canvas **canvas, carom_error *err) {
    carom_canvas *c = *canvas = calloc(1, sizeof *c);
    if (!c || FT_Init_FreeType(&c->library) ||
        FT_New_Memory_Face(c->library, (const FT_Byte *)FONT, sizeof FONT - 1, 0, &c->face))
        return carom_out_of_memory(err);
    c->atlas = carom_gl_texture(GL_TEXTURE_2D, GL_R8, (const int[3]){ATLAS, ATLAS}, 1);
    empty_atlas(c);
    glCreateBuffers(1, &c->buffer);
    glCreateVertexArrays(1, &c->vertex_array);
    glVertexArrayVertexBuffer(c->vertex_array, 0, c->buffer, 0, sizeof(vertex));
    carom_gl_attribute(c->vertex_array, 0, 4, 0);
    carom_gl_attribute(c->vertex_array, 1, 4, offsetof(vertex, color));
    return CAROM_OK;
}

void carom_canvas_destroy(carom_canvas *c) {
    if (!c) return;
    glDeleteTextures(1, &c->atlas);
    glDeleteBuffers(1, &c->buffer);
    glDeleteVertexArrays(1, &c->vertex_array);
    if (c->library) FT_Done_FreeType(c->library);
    free(c->vertices.items);
    free(c);
}

static glyph glyph_of(carom_canvas *c, uint32_t letter, int size) {
    if (size > LARGEST_GLYPH) size = LARGEST_GLYPH;
    size_t slot = ((size_t)letter * 31 + (size_t)size * 977) % SLOTS;
    while (c->glyphs[slot].size && (c->glyphs[slot].letter != letter || c->glyphs[slot].size != size))
        slot = (slot + 1) % SLOTS;
    if (c->glyphs[slot].size || c->glyph_count == SLOTS - 1) return c->glyphs[slot];
    if (FT_Set_Pixel_Sizes(c->face, 0, (FT_UInt)size) ||
        FT_Load_Char(c->face, letter, FT_LOAD_RENDER | FT_LOAD_TARGET_LIGHT))
        return (glyph){0};
    const FT_GlyphSlotRec *drawn = c->face->glyph;
    const int width = (int)drawn->bitmap.width, height = (int)drawn->bitmap.rows;
    if (c->shelf_x + width > ATLAS) {
        c->shelf_y += c->shelf_height;
        c->shelf_x = c->shelf_height = 0;
    }
    if (c->shelf_y + height > ATLAS) return (glyph){0};
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    if (width > 0)
        glTextureSubImage2D(c->atlas, 0, c->shelf_x, c->shelf_y, width, height, GL_RED, GL_UNSIGNED_BYTE,
                            drawn->bitmap.buffer);
    c->glyphs[slot] = (glyph){.letter = letter,
                              .size = size,
                              .x = c->shelf_x,
                              .y = c->shelf_y,
                              .width = width,
                              .height = height,
                              .left = drawn->bitmap_left,
                              .top = drawn->bitmap_top,
                              .advance = (double)drawn->advance.x / 64};
    c->glyph_count++;
    c->shelf_x += width + 1;
    if (height + 1 > c->shelf_height) c->shelf_height = height + 1;
    return c->glyphs[slot];
}

/* The corners run as a Z does. */
static void add_quad(carom_canvas *c, const vertex corners[4]) {
    static const int ORDER[] = {0, 1, 2, 2, 1, 3};
    for (size_t k = 0; k < COUNT_OF(ORDER); k++) {
        const vertex next = corners[ORDER[k]];
        c->is_out_of_memory |= !APPEND(c->vertices, next);
    }
}

static void add_area(carom_canvas *c, carom_rectangle area, carom_rectangle in_atlas, carom_rgba color) {
    vertex corners[4];
    for (int k = 0; k < 4; k++)
        corners[k] = (vertex){.x = (float)round(area.x + (k & 1) * area.width),
                              .y = (float)round(area.y + (k >> 1) * area.height),
                              .u = (float)(in_atlas.x + (k & 1) * in_atlas.width),
                              .v = (float)(in_atlas.y + (k >> 1) * in_atlas.height),
                              .color = color};
    add_quad(c, corners);
}

void carom_canvas_fill(carom_canvas *c, carom_rectangle area, carom_rgba color) {
    add_area(c, area, (carom_rectangle){.x = WHITE_TEXEL, .y = WHITE_TEXEL}, color);
}

/* It spans the white texel and its black neighbours, which softens its edges. */
void carom_canvas_line(carom_canvas *c, const double from[2], const double to[2], double width, carom_rgba color) {
    const double per_length = width / fmax(1e-9, hypot(to[0] - from[0], to[1] - from[1]));
    vertex corners[4];
    for (int k = 0; k < 4; k++) {
        const double *end = k & 2 ? to : from, side = k & 1 ? 1 : -1;
        corners[k] = (vertex){.x = (float)(end[0] + side * per_length * (to[1] - from[1])),
                              .y = (float)(end[1] - side * per_length * (to[0] - from[0])),
                              .u = WHITE_TEXEL + (float)side,
                              .v = WHITE_TEXEL,
                              .color = color};
    }
    add_quad(c, corners);
}

static uint32_t next_letter(const char **text) {
    uint32_t letter = (unsigned char)*(*text)++;
    if (letter < 0xc0) return letter;
    letter &= letter < 0xe0 ? 0x1f : letter < 0xf0 ? 0x0f : 0x07;
    while (((unsigned char)**text & 0xc0) == 0x80) letter = letter << 6 | ((unsigned char)*(*text)++ & 0x3f);
    return letter;
}

static double magnification_of(int size) { return fmax(1, (double)size / LARGEST_GLYPH); }

double carom_canvas_measure(carom_canvas *c, int size, const char *text, size_t bytes) {
    double width = 0;
    for (const char *end = text + bytes; text < end;) width += glyph_of(c, next_letter(&text), size).advance;
    return width * magnification_of(size);
}

double carom_canvas_text(carom_canvas *c, double x, double y, carom_lettering lettering, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const double width = carom_canvas_measure(c, lettering.size, text, strlen(text));
    const double base = round(y + 0.36 * lettering.size), scale = magnification_of(lettering.size);
    x = round(x - lettering.align * width);
    for (const char *at = text; *at;) {
        const glyph g = glyph_of(c, next_letter(&at), lettering.size);
        add_area(c,
                 (carom_rectangle){.x = x + scale * g.left,
                                   .y = base - scale * g.top,
                                   .width = scale * g.width,
                                   .height = scale * g.height},
                 (carom_rectangle){.x = g.x, .y = g.y, .width = g.width, .height = g.height}, lettering.color);
        x += scale * g.advance;
    }
    return width;
}

void carom_canvas_set_corner(carom_canvas *c, int x, int y) {
    c->corner[0] = x;
    c->corner[1] = y;
}

carom_status carom_canvas_flush(carom_canvas *c, carom_programs *programs, const int size[2], carom_error *err) {
    if (c->is_out_of_memory) return carom_out_of_memory(err);
    glViewport(0, 0, size[0], size[1]);
    glDisable(GL_DEPTH_TEST);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
    carom_programs_use(programs, PROGRAM_CANVAS);
    SET_UNIFORM(programs, "canvas_size", size[0], size[1]);
    SET_UNIFORM(programs, "corner", c->corner[0], c->corner[1]);
    glNamedBufferData(c->buffer, (GLsizeiptr)(c->vertices.count * sizeof(vertex)), c->vertices.items, GL_STREAM_DRAW);
    glBindTextureUnit(1, c->atlas);
    glBindVertexArray(c->vertex_array);
    glDrawArrays(GL_TRIANGLES, 0, (GLsizei)c->vertices.count);
    c->vertices.count = 0;
    /* Resizing a window leaves letters of every size behind. */
    if (c->glyph_count > SLOTS / 2 || c->shelf_y > ATLAS / 2) empty_atlas(c);
    return CAROM_OK;
}
