#include "viz/gl/gl.h"

#include "embedded_arrows_shader.h"
#include "embedded_canvas_shader.h"
#include "embedded_common_shader.h"
#include "embedded_hits_shader.h"
#include "embedded_isosurface_shader.h"
#include "embedded_layer_shader.h"
#include "embedded_lines_shader.h"
#include "embedded_marching_shader.h"
#include "embedded_relief_shader.h"
#include "embedded_shadows_shader.h"
#include "embedded_sheet_shader.h"
#include "embedded_spheres_shader.h"
#include "embedded_volume_shader.h"
#include "embedded_vortices_shader.h"
#include "embedded_walls_shader.h"

static const char *const SOURCES[PROGRAMS] = {
    HITS_SHADER,  RELIEF_SHADER, SPHERES_SHADER, VORTICES_SHADER, ISOSURFACE_SHADER, VOLUME_SHADER, SHADOWS_SHADER,
    WALLS_SHADER, LAYER_SHADER,  SHEET_SHADER,   ARROWS_SHADER,   LINES_SHADER,      CANVAS_SHADER};

carom_status carom_gl_refuse(const char *version, const char *renderer, carom_error *err) {
    static const char REMEDY[] =
        "update the graphics driver, or install Mesa (libegl1, libgl1, libgl1-mesa-dri) and set "
        "LIBGL_ALWAYS_SOFTWARE=1 to draw with the CPU";
    if (!version) return carom_fail(err, CAROM_BAD_INPUT, "drawing needs OpenGL, and no driver gives it; %s", REMEDY);
    return carom_fail(err, CAROM_BAD_INPUT, "drawing needs OpenGL %d.%d, and %.100s gives only %.60s; %s", GL_MAJOR,
                      GL_MINOR, renderer, version, REMEDY);
}

carom_status carom_gl_check(carom_error *err) {
    const GLenum fault = glGetError();
    if (fault == GL_NO_ERROR) return CAROM_OK;
    return fault == GL_OUT_OF_MEMORY
               ? carom_fail(err, CAROM_RUN_FAILED,
                            "OpenGL is out of memory; draw a smaller picture, or a smaller scene")
               : carom_fail(err, CAROM_RUN_FAILED, "OpenGL failed with the code %#x; please report this", fault);
}

bool carom_gl_has_wide_atomics(void) {
    return epoxy_has_gl_extension("GL_NV_shader_atomic_int64") && epoxy_has_gl_extension("GL_ARB_gpu_shader_int64");
}

static void attach(carom_programs *p, carom_program program, GLenum kind, const char *stage) {
    const char *const parts[] = {"#version 450 core\n",
                                 stage,
                                 program == PROGRAM_HITS && carom_gl_has_wide_atomics() ? "#define WIDE_ATOMICS\n" : "",
                                 COMMON_SHADER,
                                 program >= PROGRAM_VORTICES && program <= PROGRAM_WALLS ? MARCHING_SHADER : "",
                                 "#line 1\n",
                                 SOURCES[program]};
    const GLuint shader = glCreateShader(kind);
    glShaderSource(shader, COUNT_OF(parts), parts, NULL);
    glCompileShader(shader);
    GLint is_compiled;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &is_compiled);
    if (!is_compiled && !*p->failure.message)
        glGetShaderInfoLog(shader, sizeof p->failure.message, NULL, p->failure.message);
    glAttachShader(p->names[program], shader);
    glDeleteShader(shader);
}

static void build(carom_programs *p, carom_program program) {
    const GLuint name = p->names[program] = glCreateProgram();
    if (program < PROGRAM_WALLS) {
        attach(p, program, GL_COMPUTE_SHADER, "#define COMPUTE\n");
    } else {
        attach(p, program, GL_VERTEX_SHADER, "#define VERTEX\n");
        attach(p, program, GL_FRAGMENT_SHADER, "#define FRAGMENT\n");
    }
    glLinkProgram(name);
    GLint is_linked;
    glGetProgramiv(name, GL_LINK_STATUS, &is_linked);
    if (!is_linked && !*p->failure.message)
        glGetProgramInfoLog(name, sizeof p->failure.message, NULL, p->failure.message);
}

void carom_programs_use(carom_programs *p, carom_program program) {
    if (!p->names[program]) build(p, program);
    glUseProgram(p->current = p->names[program]);
}

void carom_programs_set(const carom_programs *p, const char *name, int count, const double *values) {
    float floats[4] = {0};
    for (int k = 0; k < count && k < 4; k++) floats[k] = (float)values[k];
    (count == 1   ? glUniform1fv
     : count == 2 ? glUniform2fv
     : count == 3 ? glUniform3fv
                  : glUniform4fv)(glGetUniformLocation(p->current, name), 1, floats);
}

void carom_programs_set_int(const carom_programs *p, const char *name, int value) {
    glUniform1i(glGetUniformLocation(p->current, name), value);
}

void carom_programs_destroy(carom_programs *p) {
    glUseProgram(0);
    for (int k = 0; k < PROGRAMS; k++) glDeleteProgram(p->names[k]);
}

GLuint carom_gl_texture(GLenum target, GLenum format, const int size[3], int levels) {
    GLuint name;
    glCreateTextures(target, 1, &name);
    if (target == GL_TEXTURE_3D)
        glTextureStorage3D(name, levels, format, size[0], size[1], size[2]);
    else
        glTextureStorage2D(name, levels, format, size[0], size[1]);
    glTextureParameteri(name, GL_TEXTURE_MIN_FILTER, levels > 1 ? GL_LINEAR_MIPMAP_LINEAR : GL_LINEAR);
    const GLenum wraps[] = {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T, GL_TEXTURE_WRAP_R};
    for (size_t k = 0; k < COUNT_OF(wraps); k++) glTextureParameteri(name, wraps[k], GL_CLAMP_TO_EDGE);
    return name;
}

void carom_gl_each_pixel(int width, int height) {
    glDispatchCompute((GLuint)(width + 7) / 8, (GLuint)(height + 7) / 8, 1);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
}

void carom_gl_attribute(GLuint vertex_array, GLuint attribute, int floats, size_t offset) {
    glEnableVertexArrayAttrib(vertex_array, attribute);
    glVertexArrayAttribFormat(vertex_array, attribute, floats, GL_FLOAT, GL_FALSE, (GLuint)offset);
    glVertexArrayAttribBinding(vertex_array, attribute, 0);
}
