/* viz/gl/gl.h: what all drawing shares of OpenGL 4.5. Everything in viz/ that draws needs its context to be current.
 * libepoxy loads OpenGL at its first use, so Carom starts on a host that lacks it. */
#pragma once

#include "core/error.h"

#include <epoxy/gl.h>

enum { GL_MAJOR = 4, GL_MINOR = 5 };

/* `version` is what a context of any version gave, or NULL if none could be made. */
carom_status carom_gl_refuse(const char *version, const char *renderer, carom_error *err);
carom_status carom_gl_check(carom_error *err);

/* A file of viz/shaders is one program. It has a compute shader, or else a vertex and a fragment shader. */
typedef enum {
    PROGRAM_HITS,
    PROGRAM_RELIEF,
    PROGRAM_SPHERES,
    PROGRAM_VORTICES, /* from here to the walls, they begin with marching.glsl */
    PROGRAM_ISOSURFACE,
    PROGRAM_VOLUME,
    PROGRAM_SHADOWS,
    PROGRAM_WALLS,
    PROGRAM_LAYER,
    PROGRAM_SHEET,
    PROGRAM_ARROWS,
    PROGRAM_LINES,
    PROGRAM_CANVAS,
    PROGRAMS
} carom_program;

/* Each is built when it is first used. The first failure is kept. A zeroed set is a valid start. */
typedef struct {
    GLuint names[PROGRAMS], current;
    carom_error failure;
} carom_programs;

void carom_programs_use(carom_programs *programs, carom_program program);
/* Sets a float, a vector of floats or an int of the program in use. */
void carom_programs_set(const carom_programs *programs, const char *name, int count, const double *values);
void carom_programs_set_int(const carom_programs *programs, const char *name, int value);
#define SET_UNIFORM(programs, name, ...) \
    carom_programs_set(programs, name, (int)COUNT_OF(((const double[]){__VA_ARGS__})), (const double[]){__VA_ARGS__})
void carom_programs_destroy(carom_programs *programs);

/* It filters linearly, and holds its edges. */
GLuint carom_gl_texture(GLenum target, GLenum format, const int size[3], int levels);
/* Runs the compute shader in use, whose groups are 8 by 8, once for each pixel. */
void carom_gl_each_pixel(int width, int height);
/* Has an attribute of floats read the vertex array's one buffer. */
void carom_gl_attribute(GLuint vertex_array, GLuint attribute, int floats, size_t offset);
/* Whether the nearest sphere at a pixel can be found with one 64-bit atomic. */
bool carom_gl_has_wide_atomics(void);
