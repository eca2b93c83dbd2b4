#include "core/particles.h"

enum { ARRAY_ALIGNMENT = 256, PIECE = 1 << 20 };

static double common_value(const double *values, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[0]) return -1;
    return count ? values[0] : 1;
}

carom_particles carom_particles_describe(const carom_frame *frame, bool reflects) {
    return (carom_particles){.count = (int)frame->count,
                             .reflects = reflects,
                             .common_mass = common_value(frame->mass, frame->count),
                             .common_diameter = common_value(frame->diameter, frame->count)};
}

static void *carve(void *base, size_t *used, size_t bytes) {
    void *at = base ? (char *)base + *used : NULL;
    /* At least one spare block follows each array, so that a kernel may read a few elements past the end. */
    *used += (bytes / ARRAY_ALIGNMENT + 2) * ARRAY_ALIGNMENT;
    return at;
}

size_t carom_particles_lay_out(carom_particles *p, void *base) {
    size_t used = 0, count = (size_t)p->count;
#define CARVE(name, type, needed) p->name = (needed) ? carve(base, &used, count * sizeof(type)) : NULL;
    CAROM_PARTICLE_ARRAYS(CARVE)
#undef CARVE
    p->next_site = carve(base, &used, count * sizeof(carom_site));
    return used;
}

/* Transfers go through a host copy of at most PIECE particles, so that they need little memory of their own. */
typedef struct {
    carom_particles host;
    carom_array storage;
} staging;

static carom_status staging_create(carom_device *dev, carom_particles p, staging *stage, carom_error *err) {
    stage->host = p;
    stage->host.count = p.count < PIECE ? p.count : PIECE;
    size_t bytes = carom_particles_lay_out(&stage->host, NULL);
    TRY(carom_array_create(dev, p.count > PIECE ? CAROM_PINNED : CAROM_HOST, bytes, &stage->storage, err));
    carom_particles_lay_out(&stage->host, stage->storage.data);
    return CAROM_OK;
}

static int piece_from(const carom_particles *p, int first) {
    return p->count - first < PIECE ? p->count - first : PIECE;
}

static carom_status transfer(carom_device *dev, const carom_particles *to, int to_first, const carom_particles *from,
                             int from_first, int count, carom_error *err) {
#define COPY(name, type, needed) \
    if (from->name) carom_copy(dev, to->name + to_first, from->name + from_first, (size_t)count * sizeof(type));
    CAROM_PARTICLE_ARRAYS(COPY)
#undef COPY
    return carom_device_wait(dev, err);
}

static vec3 frame_velocity(const carom_frame *frame, size_t id) {
    const double *v = frame->velocity + 3 * id;
    return vec3_of((real)v[0], (real)v[1], (real)v[2]);
}

static void encode(const carom_frame *frame, size_t id, const carom_particles *p, int i) {
    coord fine;
    for (size_t k = 0; k < 3; k++) p->image[i].along[k] = frame->image[3 * id + k];
    carom_coordinates_encode(&frame->box, frame->position + 3 * id, &p->site[i], &fine, &p->image[i]);
    p->site[i].tag = (coord)frame->type[id];
    p->anchor[i] = p->site[i];
    p->motion[i] = motion_of(frame_velocity(frame, id), fine);
    p->id[i] = (uint32_t)id;
    if (p->mass) p->mass[i] = frame->mass[id];
    if (p->diameter) p->diameter[i] = frame->diameter[id];
}

static void decode(const carom_particles *p, int i, carom_frame *frame) {
    size_t id = p->id[i];
    carom_motion motion = p->motion[i];
    carom_coordinates_decode(&frame->box, p->site[i], motion.fine, frame->position + 3 * id);
    double *v = frame->velocity + 3 * id;
    v[0] = motion.x, v[1] = motion.y, v[2] = motion.z;
    for (size_t k = 0; k < 3; k++) frame->image[3 * id + k] = p->image[i].along[k];
    frame->type[id] = (int32_t)p->site[i].tag;
    frame->mass[id] = particle_mass(p, i);
    frame->diameter[id] = particle_diameter(p, i);
}

carom_status carom_particles_create(carom_device *dev, const carom_frame *frame, bool reflects, carom_particles *p,
                                    carom_array *storage, carom_error *err) {
    *p = carom_particles_describe(frame, reflects);
    TRY(carom_array_create(dev, CAROM_DEVICE, carom_particles_lay_out(p, NULL), storage, err));
    carom_particles_lay_out(p, storage->data);
    staging stage = {0};
    carom_status status = staging_create(dev, *p, &stage, err);
    for (int first = 0; first < p->count && status == CAROM_OK; first += PIECE) {
        int count = piece_from(p, first);
#pragma omp parallel for num_threads(dev->threads)
        for (int i = 0; i < count; i++) encode(frame, (size_t)first + (size_t)i, &stage.host, i);
        status = transfer(dev, p, first, &stage.host, 0, count, err);
    }
    carom_array_destroy(&stage.storage);
    return status;
}

carom_status carom_particles_download(carom_device *dev, carom_particles p, carom_frame *frame, carom_error *err) {
    TRY(carom_frame_resize(frame, (size_t)p.count, err));
    staging stage = {0};
    carom_status status = staging_create(dev, p, &stage, err);
    for (int first = 0; first < p.count && status == CAROM_OK; first += PIECE) {
        int count = piece_from(&p, first);
        status = transfer(dev, &stage.host, 0, &p, first, count, err);
        if (status != CAROM_OK) break;
#pragma omp parallel for num_threads(dev->threads)
        for (int i = 0; i < count; i++) decode(&stage.host, i, frame);
    }
    carom_array_destroy(&stage.storage);
    return status;
}

carom_status carom_particles_capture(carom_device *dev, carom_particles p, carom_capture *capture, carom_error *err) {
    capture->raw = p, capture->is_raw = true;
    const size_t bytes = carom_particles_lay_out(&capture->raw, NULL);
    if (capture->storage.width < bytes) {
        carom_array_destroy(&capture->storage);
        TRY(carom_array_create(dev, CAROM_PINNED, bytes, &capture->storage, err));
    }
    carom_particles_lay_out(&capture->raw, capture->storage.data);
    p.anchor = NULL, p.bounce = NULL;
    return transfer(dev, &capture->raw, 0, &p, 0, p.count, err);
}

carom_status carom_particles_drop_absorbed(carom_frame *frame, coord absorbed_tag, carom_error *err) {
    if (absorbed_tag == (coord)-1) return CAROM_OK;
    for (size_t i = 0; i < frame->count; i++)
        if ((coord)frame->type[i] == absorbed_tag) frame->mass[i] = 0;
    return carom_frame_drop_massless(frame, err);
}

carom_status carom_capture_develop(carom_capture *capture, carom_error *err) {
    if (!capture->is_raw) return CAROM_OK;
    TRY(carom_frame_resize(&capture->frame, (size_t)capture->raw.count, err));
    for (int i = 0; i < capture->raw.count; i++) decode(&capture->raw, i, &capture->frame);
    return carom_particles_drop_absorbed(&capture->frame, capture->absorbed_tag, err);
}

void carom_capture_destroy(carom_capture *capture) {
    carom_frame_destroy(&capture->frame);
    carom_array_destroy(&capture->storage);
}

carom_status carom_particles_upload_velocities(carom_device *dev, carom_particles p, const carom_frame *frame,
                                               carom_error *err) {
    staging stage = {0};
    carom_status status = staging_create(dev, p, &stage, err);
    for (int first = 0; first < p.count && status == CAROM_OK; first += PIECE) {
        int count = piece_from(&p, first);
        status = transfer(dev, &stage.host, 0, &p, first, count, err);
        if (status != CAROM_OK) break;
        for (int i = 0; i < count; i++)
            stage.host.motion[i] = motion_of(frame_velocity(frame, stage.host.id[i]), stage.host.motion[i].fine);
        status = transfer(dev, &p, first, &stage.host, 0, count, err);
    }
    carom_array_destroy(&stage.storage);
    return status;
}
