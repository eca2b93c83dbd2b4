#include "model/init/properties.h"

#include "core/exact_random.h"

#include <stdlib.h>
#include <string.h>

/* Fisher and Yates. */
static void shuffle(const carom_model *model, carom_purpose purpose, int index, void *values, size_t count,
                    size_t size) {
    char *bytes = values, held[sizeof(double)];
    for (size_t i = 1; i < count; i++) {
        carom_random stream = random_stream(model->seed, purpose, index, (uint32_t)i);
        const random_bits bits = random_draw(&stream);
        const size_t j = ((uint64_t)bits.word[1] << 32 | bits.word[2]) % (i + 1);
        memcpy(held, bytes + i * size, size);
        memmove(bytes + i * size, bytes + j * size, size);
        memcpy(bytes + j * size, held, size);
    }
}

/* Rounding the running total keeps every count within one of its share, and their sum exact. */
static void deal_types(const carom_model *model, int index, int32_t *types, size_t count) {
    const double *shares = model->sources[index].shares;
    double total = 0;
    size_t dealt = 0;
    for (int type = 0; type < model->type_count; type++) {
        total += shares[type];
        const size_t end = (size_t)fmin(round(total * (double)count), (double)count);
        while (dealt < end) types[dealt++] = type;
    }
    if (count > 0 && types[0] != types[count - 1]) shuffle(model, RANDOM_TYPE, index, types, count, sizeof *types);
}

static void repeat_sequence(const carom_source *source, int32_t *types, size_t count) {
    for (size_t i = 0; i < count;) {
        if (source->given.arms > 0 && i % (size_t)chain_beads(&source->given) == 0) types[i++] = source->blocks->type;
        for (int k = 0; k < source->given.sequence->count; k++)
            for (int64_t bead = 0; bead < source->blocks[k].length; bead++) types[i++] = source->blocks[k].type;
    }
}

/* A long tail holds much of the mass in few particles, so there chance would upset the curve. */
static void draw_diameters(const carom_model *model, int index, double *diameters, size_t count) {
    const carom_sizes *sizes = &model->sources[index].sizes;
    const double low = sizes->range[0], width = sizes->range[1] - low;
    for (size_t i = 0; i < count; i++) {
        carom_random stream = random_stream(model->seed, RANDOM_DIAMETER, index, (uint32_t)i);
        diameters[i] = !sizes_are_uniform(sizes) ? carom_sizes_quantile(sizes, ((double)i + 0.5) / (double)count)
                       : width > 0
                           ? low + width * ((double)i + random_uniform(random_draw(&stream).word[0])) / (double)count
                           : low;
    }
    if (width > 0) shuffle(model, RANDOM_DIAMETER, index, diameters, count, sizeof *diameters);
}

void carom_properties_orient(uint64_t seed, int64_t occasion, double number, carom_frame *frame, size_t i) {
    if ((frame->attributes & ORIENTATION_BITS) != ORIENTATION_BITS) return;
    double *const *parts = frame->attribute + ATTRIBUTE_orientation_x;
    dvec heading = dvec_of(parts[0][i], parts[1][i], frame->box.dimensions == 3 ? parts[2][i] : 0);
    carom_random stream = random_stream(seed, RANDOM_ORIENTATION, occasion, (uint32_t)fmod(number, 0x1p32));
    while (!(dvec_length(heading) > 0)) heading = exact_normal_vector(&stream, frame->box.dimensions);
    for (int k = 0; k < 3; k++) parts[k][i] = dvec_along(heading, k) / dvec_length(heading);
}

static void apply_keys(const carom_source *source, const carom_type *type, carom_frame *frame, size_t i) {
    const unsigned listed = source->given.charges ? ATTRIBUTE_BIT(charge) : 0;
    FOR_ATTRIBUTES(k, (source->attributes | type->attributes) & frame->attributes & ~listed)
    frame->attribute[k][i] = source->attributes >> k & 1 ? source->given.attribute[k] : type->attribute[k];
}

static void complete(const carom_model *model, const carom_source *source, carom_frame *frame, size_t first) {
    const carom_snapshot *given = source->snapshot;
    for (size_t i = first; i < frame->count; i++) {
        if (!source->shares) frame->type[i] = source->type_of_species[frame->type[i]];
        const carom_type *type = &model->types[frame->type[i]];
        apply_keys(source, type, frame, i);
        if (!source->given.diameter && !source->given.diameters &&
            (type->diameter >= 0 || !given || !given->file.has_diameters))
            frame->diameter[i] = type_diameter(type);
        if (source->given.masses) continue;
        if (type->density > 0)
            frame->mass[i] = type->density * carom_ball_volume(model->box.dimensions, frame->diameter[i]);
        else if (type->mass > 0 || !given || !given->file.has_masses)
            frame->mass[i] = type->mass > 0 ? type->mass : 1;
        for (size_t k = 0; k < 3 && given && given->file.holds_momenta; k++)
            frame->velocity[3 * i + k] /= frame->mass[i];
    }
}

void carom_properties_assign(const carom_model *model, int index, carom_frame *frame, size_t first) {
    const carom_source *source = &model->sources[index];
    if (first == frame->count) return;
    if (source->blocks)
        repeat_sequence(source, frame->type + first, frame->count - first);
    else if (source->shares)
        deal_types(model, index, frame->type + first, frame->count - first);
    if (source->given.diameter) draw_diameters(model, index, frame->diameter + first, frame->count - first);
    complete(model, source, frame, first);
}

/* A shuffle cannot be made in parts, so where the particles differ, each rank makes all of it, and keeps its own. */
carom_status carom_properties_assign_slice(const carom_model *model, int index, carom_frame *frame, carom_error *err) {
    const carom_source *source = &model->sources[index];
    int types = 0;
    for (int type = 0; type < model->type_count; type++) types += source->shares[type] > 0;
    if (frame->count == 0 || (types == 1 && source->sizes.range[0] == source->sizes.range[1])) {
        carom_properties_assign(model, index, frame, 0);
        return CAROM_OK;
    }
    void *all = calloc(frame_total(frame), sizeof(double));
    if (!all) return carom_out_of_memory(err);
    deal_types(model, index, all, frame_total(frame));
    memcpy(frame->type, (int32_t *)all + frame->before, frame->count * sizeof *frame->type);
    if (source->given.diameter) {
        draw_diameters(model, index, all, frame_total(frame));
        memcpy(frame->diameter, (double *)all + frame->before, frame->count * sizeof *frame->diameter);
    }
    free(all);
    complete(model, source, frame, 0);
    return CAROM_OK;
}

/* Multiples of an irrational number fill a range evenly, however few of them there are. */
void carom_properties_assign_next(const carom_model *model, const carom_source *source, double number,
                                  carom_frame *frame, size_t i) {
    double share = fmod((number + 0.5) * 0.7548776662466927, 1);
    for (int type = 0; type < model->type_count && share >= 0; type++) {
        if (source->shares[type] > 0) frame->type[i] = type;
        share -= source->shares[type];
    }
    const carom_type *type = &model->types[frame->type[i]];
    apply_keys(source, type, frame, i);
    FOR_ATTRIBUTES(k, frame->attributes & ORIENTATION_BITS) frame->attribute[k][i] = 0;
    carom_properties_orient(model->seed, 1 + (source - model->sources), number, frame, i);
    const double size = fmod((number + 0.5) * 0.5698402909980532, 1);
    frame->diameter[i] = source->given.diameter ? carom_sizes_quantile(&source->sizes, size) : type_diameter(type);
    frame->mass[i] = type->density > 0 ? type->density * carom_ball_volume(model->box.dimensions, frame->diameter[i])
                     : type->mass > 0  ? type->mass
                                       : 1;
}

double carom_source_largest_diameter(const carom_model *model, const carom_source *source) {
    if (source->given.diameter) return source->sizes.range[1];
    double largest = 0;
    for (int type = 0; type < model->type_count; type++)
        if (source->shares[type] > 0) largest = fmax(largest, type_diameter(&model->types[type]));
    return largest;
}
