/* Particles. Compute shaders draw them, as a GPU made for computing has little hardware for triangles: see
 * shaders/hits.glsl and shaders/spheres.glsl. */
#include "viz/draw/drawing.h"

enum { THREADS = 64, GROUPS_IN_ROW = 32768, MAX_TILES = 1 << 21 };

/* In pixels, as if all of it lay at the depth of the camera's centre. */
static double box_area(const carom_drawing *d) {
    const carom_projection *projection = &d->picture->projection;
    const double *side = d->drawables->box.size;
    const double area = d->is_flat ? side[0] * side[1]
                                   : fabs(projection->forward.x) * side[1] * side[2] +
                                         fabs(projection->forward.y) * side[0] * side[2] +
                                         fabs(projection->forward.z) * side[0] * side[1];
    return area / pow(projection_pixel(projection, projection->distance), 2);
}

/* Points, and what is too small to see, are drawn so large that together they cover a little of the picture, or of the
 * fluid in it. In pixels. */
static double min_radius(const carom_drawing *d) {
    const int *size = d->picture->size;
    const double room = fmin((double)size[0] * size[1], d->view->has_fields ? box_area(d) : HUGE_VAL);
    return fmax(0.75, fmin(sqrt(0.04 * room / (CAROM_PI * (double)d->spheres)), 2.2 * picture_stroke(d->picture)));
}

/* Dots so many that they would hide the fluid are a haze, which is thicker where more of them cover a pixel. */
static double opacity_of_dots(const carom_drawing *d) {
    static const double MEAN_HAZE = 0.3, LARGEST_DOT = 1.5;
    const carom_projection *projection = &d->picture->projection;
    const double radius =
        fmax(min_radius(d), d->scale->diameter / 2 / projection_pixel(projection, projection->distance));
    if (!d->view->has_fields || radius > LARGEST_DOT * picture_stroke(d->picture)) return 1;
    return fmin(1, MEAN_HAZE * box_area(d) / (CAROM_PI * radius * radius * (double)d->spheres));
}

bool carom_spheres_are_haze(const carom_drawing *d) { return d->spheres > 0 && opacity_of_dots(d) < 1; }

static void use(const carom_drawing *d, carom_program program) {
    carom_programs_use(d->programs, program);
    carom_programs_set_int(d->programs, "sphere_count", (int)d->spheres);
    SET_UNIFORM(d->programs, "least_radius", min_radius(d) / (d->is_overview ? drawing_overview_scale(d) : 1));
    SET_UNIFORM(d->programs, "dot_opacity", opacity_of_dots(d));
}

static void clear_counts(carom_picture *p) {
    if (!p->counts) {
        p->counts = carom_gl_texture(GL_TEXTURE_2D, GL_R32UI, (const int[3]){p->tile[0], p->tile[1]}, 1);
        /* A texture of integers that filters is incomplete, even as an image. */
        glTextureParameteri(p->counts, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
        glTextureParameteri(p->counts, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    }
    glClearTexImage(p->counts, 0, GL_RED_INTEGER, GL_UNSIGNED_INT, NULL);
    glBindImageTexture(3, p->counts, 0, GL_FALSE, 0, GL_READ_WRITE, GL_R32UI);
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
    carom_gl_each_pixel((p->tile[0] + 1) / 2, (p->tile[1] + 1) / 2);
    glGenerateTextureMipmap(p->relief);
}

carom_status carom_gather_places(const carom_drawing *d, carom_gather *gather, carom_error *err) {
    carom_gather placing = d->gather;
    placing.job = GATHER_PLACES;
    placing.count = (size_t)placing.particles.count;
    TRY(carom_array_reserve(d->drawables->device, placing.count * sizeof(int), &d->renderer->places, err));
    gather->sticks.places = placing.sticks.places = d->renderer->places.data;
    carom_gather_run(d->drawables->device, &placing);
    return CAROM_OK;
}

static carom_status prepare_sticks(const carom_drawing *d, carom_gather *gather, carom_error *err) {
    /* Among very many bonds each is a pixel or two long. */
    enum { MAX_BEADS = 1 << 22, SMOOTH_BEADS = 6 };
    carom_renderer *r = d->renderer;
    carom_device *dev = d->drawables->device;
    const carom_group *bonds = d->drawables->bonds->list.items;
    const size_t count = d->drawables->bonds->list.count;
    if (r->bonds_from != bonds || !dev->is_gpu)
        TRY(carom_array_upload(dev, &r->bonds, bonds, count * sizeof *bonds, err));
    r->bonds_from = bonds;
    gather->sticks = (carom_sticks){.bonds = r->bonds.data,
                                    .beads = (int)fmax(1, fmin(SMOOTH_BEADS, MAX_BEADS / (2 * (double)count)))};
    gather->count += 2 * count * (size_t)gather->sticks.beads;
    return carom_gather_places(d, gather, err);
}

carom_status carom_gather_spheres(carom_drawing *d, carom_error *err) {
    const size_t bytes_each = sizeof(carom_vertex) + sizeof(float) + (d->view->orientations ? sizeof(uint32_t) : 0);
    carom_renderer *r = d->renderer;
    carom_gather gather = d->gather;
    gather.count = (size_t)gather.particles.count;
    if (d->view->bonds && d->drawables->bonds && d->drawables->bonds->list.count > 0)
        TRY(prepare_sticks(d, &gather, err));
    gather.job = GATHER_SPHERES;
    d->spheres = gather.count;
    GLint64 max_bytes;
    glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &max_bytes);
    if (gather.count > (size_t)max_bytes / bytes_each)
        return carom_fail(err, CAROM_RUN_FAILED,
                          "%.100s draws at most %zu particles; use fewer, or a GPU that holds more",
                          (const char *)glGetString(GL_RENDERER), (size_t)max_bytes / bytes_each);
    if (!r->tiles) {
        glCreateBuffers(1, &r->tiles);
        glNamedBufferData(r->tiles, MAX_TILES * sizeof(GLuint[2]), NULL, GL_DYNAMIC_COPY);
    }
    /* The buffer is read as whole vertices too. */
    return carom_gl_buffer_fill_buffer(&r->spheres, &r->route, gather, (gather.count + 3) / 4 * 4 * bytes_each, err);
}

void carom_shade_spheres(const carom_drawing *d) {
    const carom_renderer *r = d->renderer;
    const carom_picture *p = d->picture;
    glClearNamedBufferData(p->hits, GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT, &(const GLuint){UINT32_MAX});
    glBindBuffersBase(GL_SHADER_STORAGE_BUFFER, 0, 3, (const GLuint[]){r->spheres.name, p->hits, r->tiles});
    glBindBuffer(GL_DISPATCH_INDIRECT_BUFFER, r->tiles);
    if (carom_spheres_are_haze(d)) clear_counts(d->picture);
    use(d, PROGRAM_HITS);
    find_hits(d, false);
    if (!carom_gl_has_wide_atomics()) find_hits(d, true);
    if (!d->is_flat && d->is_overview == picture_is_tiled(p)) survey_relief(d);
    if (d->is_overview) return;
    use(d, PROGRAM_SPHERES);
    SET_UNIFORM(d->programs, "diameter", d->scale->diameter / d->gather.space.radius);
    SET_UNIFORM(d->programs, "opacity",
                drawing_follows_points(d) && !carom_spheres_are_haze(d)
                    ? fmax(0.22, fmin(1, 3000.0 / d->gather.particles.count))
                    : 1);
    carom_programs_set_int(d->programs, "is_flat", d->is_flat);
    carom_programs_set_int(d->programs, "has_orientations", d->view->orientations);
    glBindTextureUnit(1, p->relief);
    carom_gl_each_pixel(p->tile[0], p->tile[1]);
}
