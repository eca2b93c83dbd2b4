/* Particles: see shaders/hits.glsl and shaders/spheres.glsl. */
#include "viz/renderer.h"

enum { THREADS = 64, GROUPS_IN_ROW = 32768, MOST_TILES = 1 << 21 };

static void use(const carom_drawing *d, carom_program program) {
    const int count = (int)d->spheres, *size = d->picture->size;
    /* Points, and what is too small to see, are drawn so large that together they cover a little of the picture. */
    const double least = sqrt(0.04 * size[0] * size[1] / (CAROM_PI * count));
    carom_programs_use(d->programs, program);
    carom_programs_set_int(d->programs, "sphere_count", count);
    SET_UNIFORM(d->programs, "least_radius", fmax(0.75, fmin(least, 2.2 * picture_stroke(d->picture))));
}

static void find_hits(const carom_drawing *d, bool finds_owners) {
    static const GLuint NO_TILES[] = {0, 1, 1, 0};
    const GLuint groups = ((GLuint)d->spheres + THREADS - 1) / THREADS;
    glNamedBufferSubData(d->renderer->tiles, 0, sizeof NO_TILES, NO_TILES);
    carom_programs_set_int(d->programs, "finds_owners", finds_owners);
    carom_programs_set_int(d->programs, "draws_tiles", false);
    glDispatchCompute(groups < GROUPS_IN_ROW ? groups : GROUPS_IN_ROW, (groups + GROUPS_IN_ROW - 1) / GROUPS_IN_ROW, 1);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    carom_programs_set_int(d->programs, "draws_tiles", true);
    glDispatchComputeIndirect(0);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
}

static void survey_relief(const carom_drawing *d) {
    const carom_picture *p = d->picture;
    carom_programs_use(d->programs, PROGRAM_RELIEF);
    glBindImageTexture(2, p->relief, 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RG32F);
    carom_gl_each_pixel((p->size[0] + 1) / 2, (p->size[1] + 1) / 2);
    glGenerateTextureMipmap(p->relief);
}

static carom_status prepare_sticks(const carom_drawing *d, carom_gather *gather, carom_error *err) {
    /* Among very many bonds each is a pixel or two long. */
    enum { MOST_BEADS = 1 << 22, SMOOTH_BEADS = 6 };
    carom_renderer *r = d->renderer;
    carom_device *dev = d->subject->device;
    const carom_group *bonds = d->subject->bonds->list.items;
    const size_t count = d->subject->bonds->list.count;
    if (r->bonds_from != bonds || !dev->is_gpu)
        TRY(carom_array_upload(dev, &r->bonds, bonds, count * sizeof *bonds, err));
    TRY(carom_array_reserve(dev, gather->count * sizeof(int), &r->places, err));
    r->bonds_from = bonds;
    gather->sticks = (carom_sticks){r->bonds.data, r->places.data,
                                    (int)fmax(1, fmin(SMOOTH_BEADS, MOST_BEADS / (2 * (double)count)))};
    gather->job = GATHER_PLACES;
    carom_gather_run(dev, gather);
    gather->count += 2 * count * (size_t)gather->sticks.beads;
    return CAROM_OK;
}

carom_status carom_gather_spheres(carom_drawing *d, carom_error *err) {
    enum { BYTES_EACH = sizeof(carom_vertex) + sizeof(float) };
    carom_renderer *r = d->renderer;
    carom_gather gather = d->gather;
    gather.count = (size_t)gather.crowd.count;
    if (d->view->bonds && d->subject->bonds && d->subject->bonds->list.count > 0) TRY(prepare_sticks(d, &gather, err));
    gather.job = GATHER_SPHERES, d->spheres = gather.count;
    GLint64 most_bytes;
    glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &most_bytes);
    if (gather.count > (size_t)most_bytes / BYTES_EACH)
        return carom_fail(err, CAROM_RUN_FAILED,
                          "%.100s draws at most %zu particles; use fewer, or a GPU that holds more",
                          (const char *)glGetString(GL_RENDERER), (size_t)most_bytes / BYTES_EACH);
    if (!r->tiles) {
        glCreateBuffers(1, &r->tiles);
        glNamedBufferData(r->tiles, MOST_TILES * sizeof(GLuint[2]), NULL, GL_DYNAMIC_COPY);
    }
    /* The buffer is read as whole vertices too. */
    return carom_bridge_fill_buffer(&r->spheres, &r->route, gather, (gather.count + 3) / 4 * 4 * BYTES_EACH, err);
}

void carom_draw_spheres(const carom_drawing *d) {
    const carom_renderer *r = d->renderer;
    const carom_picture *p = d->picture;
    glClearNamedBufferData(p->hits, GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT, &(const GLuint){UINT32_MAX});
    glBindBuffersBase(GL_SHADER_STORAGE_BUFFER, 0, 3, (const GLuint[]){r->spheres.name, p->hits, r->tiles});
    glBindBuffer(GL_DISPATCH_INDIRECT_BUFFER, r->tiles);
    use(d, PROGRAM_HITS);
    find_hits(d, false);
    if (!carom_gl_has_wide_atomics()) find_hits(d, true);
    if (!d->is_flat) survey_relief(d);
    use(d, PROGRAM_SPHERES);
    SET_UNIFORM(d->programs, "diameter", p->scale.diameter / d->gather.space.radius);
    SET_UNIFORM(d->programs, "opacity",
                drawing_follows_points(d) ? fmax(0.22, fmin(1, 3000.0 / d->gather.crowd.count)) : 1);
    carom_programs_set_int(d->programs, "is_flat", d->is_flat);
    glBindTextureUnit(1, p->relief);
    carom_gl_each_pixel(p->size[0], p->size[1]);
    carom_draw_layer(d);
}
