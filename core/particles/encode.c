/* Making particles from a frame. */
#include "core/particles/particles_internal.h"

/* Of some values, and of so many others that have a common value or none. */
static carom_status find_common(carom_ranks *ranks, const double *values, size_t count, double others, int other_count,
                                double *common, carom_error *err) {
    double low = other_count > 0 ? others : HUGE_VAL, high = other_count > 0 ? others : -HUGE_VAL;
    for (size_t i = 0; i < count; i++) {
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
    }
    TRY(carom_allreduce_minmax(ranks, &low, &high, err));
    *common = low > high ? 1 : low == high ? low : -1;
    return CAROM_OK;
}

carom_status carom_particles_describe(carom_ranks *ranks, const carom_frame *frame, carom_particles *p,
                                      carom_error *err) {
    TRY(find_common(ranks, frame->mass, frame->count, p->common_mass, p->count, &p->common_mass, err));
    TRY(find_common(ranks, frame->diameter, frame->count, p->common_diameter, p->count, &p->common_diameter, err));
    if (p->has.growing_diameters) p->common_diameter = -1;
    p->attributes |= frame->attributes;
    p->count += (int)frame->count;
    p->total += (int)frame_total(frame);
    return CAROM_OK;
}

static void encode(const carom_frame *frame, size_t id, const carom_particles *p, int i) {
    coord fine;
    for (size_t k = 0; k < 3; k++) p->image[i].along[k] = frame->image[3 * id + k];
    carom_coordinates_encode(&frame->box, frame->position + 3 * id, &p->pos[i], &fine, &p->image[i]);
    p->pos[i].tag = (coord)frame->type[id];
    p->ref_pos[i] = p->pos[i];
    p->vel[i] = vel4_of(frame_velocity(frame, id), fine);
    if (p->mass) p->mass[i] = frame->mass[id];
    if (p->diameter) p->diameter[i] = frame->diameter[id];
    if (p->spin) p->spin[i] = vel4_of(vec3_from(frame->spin + 3 * id, 1), 0);
#define ENCODE(X, name, type, ...) \
    if (p->name) p->name[i] = (type)frame_attribute(frame, ATTRIBUTE_##name, id);
    CAROM_ATTRIBUTES(ENCODE, )
#undef ENCODE
}

carom_status carom_particles_upload(carom_device *dev, const carom_frame *frame, size_t first_id, carom_particles to,
                                    carom_error *err) {
    carom_staging stage = {0};
    carom_status status = carom_staging_create(dev, to, &stage, err);
    for (int first = 0; first < to.count && status == CAROM_OK; first += STAGED_PARTICLES) {
        const int count = piece_from(&to, first);
#pragma omp parallel for num_threads(dev->threads) if (count > 10000)
        for (int i = 0; i < count; i++) {
            encode(frame, (size_t)first + (size_t)i, &stage.host, i);
            stage.host.id[i] = (uint32_t)(first_id + (size_t)first + (size_t)i);
        }
        status = carom_particles_transfer(dev, &to, first, &stage.host, 0, count, err);
    }
    carom_array_destroy(&stage.storage);
    return status;
}

carom_status carom_particles_create(carom_device *dev, const carom_frame *frame, carom_extras extras,
                                    carom_particles *p, carom_array *storage, carom_error *err) {
    *p = (carom_particles){.has = extras};
    TRY(carom_particles_describe(dev->ranks, frame, p, err));
    TRY(carom_particles_allocate(dev, CAROM_DEVICE, p, storage, err));
    return carom_particles_upload(dev, frame, frame->before, *p, err);
}

/* The arrays of masses and diameters may come or go. */
static carom_status replace_through(carom_device *dev, const carom_frame *frame, carom_particles *p,
                                    carom_array *storage, carom_array on_host[2], carom_error *err) {
    carom_particles earlier, later = {.has = p->has, .attributes = p->attributes};
    TRY(carom_particles_fetch(dev, p, &earlier, &on_host[0], err));
    TRY(carom_particles_describe(NULL, frame, &later, err));
    TRY(carom_particles_allocate(dev, CAROM_HOST, &later, &on_host[1], err));
    earlier.mass = earlier.diameter = NULL;
#pragma omp parallel for num_threads(dev->threads) if (later.count > 10000)
    for (int i = 0; i < later.count; i++) {
        particles_copy(&later, i, &earlier, i);
        encode(frame, later.id[i], &later, i);
    }
    if (!later.mass != !p->mass || !later.diameter != !p->diameter || later.attributes != p->attributes) {
        carom_array_destroy(storage);
        *p = later;
        TRY(carom_particles_allocate(dev, CAROM_DEVICE, p, storage, err));
    }
    p->common_mass = later.common_mass;
    p->common_diameter = later.common_diameter;
    return carom_particles_transfer(dev, p, 0, &later, 0, later.count, err);
}

carom_status carom_particles_replace(carom_device *dev, const carom_frame *frame, carom_particles *p,
                                     carom_array *storage, carom_error *err) {
    carom_array on_host[2] = {0};
    const carom_status status = replace_through(dev, frame, p, storage, on_host, err);
    carom_array_destroy(&on_host[0]);
    carom_array_destroy(&on_host[1]);
    return status;
}
