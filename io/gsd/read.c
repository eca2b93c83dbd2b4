/* Reading a frame of the schema "hoomd". A chunk that a frame lacks comes from frame 0, if it fits, or has its default.
 */
#include "core/arena.h"
#include "core/particles/particles.h"
#include "core/periodic.h"
#include "io/gsd/gsd.h"

#include <string.h>

typedef struct {
    FILE *stream;
    const carom_gsd_index *index;
    size_t frame;
    carom_snapshot *snapshot;
    carom_arena scratch;
} reader;

static const carom_gsd_entry *find_in(const reader *r, size_t frame, const char *name) {
    const carom_gsd_entry *entries = r->index->entries.items;
    size_t low = 0, high = r->index->entries.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (entries[middle].frame < frame)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < r->index->entries.count && entries[low].frame == frame; low++)
        if (strcmp(r->index->names.items[entries[low].name], name) == 0) return &entries[low];
    return NULL;
}

static const carom_gsd_entry *find(const reader *r, const char *name) {
    const carom_gsd_entry *own = find_in(r, r->frame, name);
    return own ? own : find_in(r, 0, name);
}

static double number_of(int type, const void *bytes) {
    const size_t size = gsd_type_bytes(type);
    union {
        uint64_t whole;
        float single;
        double twofold;
    } value = {0};
    memcpy(&value, bytes, size);
    if (type >= GSD_FLOAT)
        return type == GSD_FLOAT ? (double)value.single : type == GSD_DOUBLE ? value.twofold : (double)NAN;
    const bool is_negative = type >= GSD_INT8 && value.whole >> (8 * size - 1);
    return is_negative ? -(double)(~value.whole & (UINT64_MAX >> (64 - 8 * size))) - 1 : (double)value.whole;
}

static carom_status unreadable(const char *name, carom_error *err) {
    return carom_fail(err, CAROM_BAD_INPUT,
                      "%s is missing, or has the wrong size or a value out of range; write the file again", name);
}

/* Leaves the values if the chunk has its default. `found` may be NULL. */
static carom_status read_chunk(const reader *r, const char *name, size_t rows, size_t columns, double *values,
                               bool *found, carom_error *err) {
    const carom_gsd_entry *entry = find(r, name);
    if (entry && entry->frame != r->frame && entry->rows != rows) entry = NULL;
    if (found) *found = entry;
    if (!entry) return CAROM_OK;
    if (entry->rows != rows || entry->columns != columns || fseeko(r->stream, entry->at, SEEK_SET) != 0)
        return unreadable(name, err);
    for (size_t k = 0; k < rows * columns; k++) {
        char bytes[sizeof(double)];
        if (fread(bytes, gsd_type_bytes(entry->type), 1, r->stream) != 1) return unreadable(name, err);
        values[k] = number_of(entry->type, bytes);
        if (!isfinite(values[k])) return unreadable(name, err);
    }
    return CAROM_OK;
}

/* Into new memory. They must lie from `low` up to `end`, as must the default, 0. */
static carom_status read_whole(reader *r, const char *name, size_t rows, size_t columns, double low, double end,
                               double **values, carom_error *err) {
    TRY_TAKE(&r->scratch, *values, rows * columns, err);
    TRY(read_chunk(r, name, rows, columns, *values, NULL, err));
    for (size_t k = 0; k < rows * columns; k++)
        if ((*values)[k] < low || (*values)[k] >= end || (*values)[k] != rint((*values)[k]))
            return unreadable(name, err);
    return CAROM_OK;
}

/* A count is believed only if the file holds that many rows of `witness`. */
static carom_status read_count(reader *r, const char *name, const char *witness, size_t *count, carom_error *err) {
    double *value;
    TRY(read_whole(r, name, 1, 1, 0, CAROM_MAX_PARTICLES, &value, err));
    const carom_gsd_entry *entry = find(r, witness);
    *count = (size_t)*value;
    return *count <= 1 || (entry && entry->rows == *count && entry->columns > 0) ? CAROM_OK : unreadable(witness, err);
}

static carom_status read_names(reader *r, const char *name, size_t most, carom_name **names, size_t *count,
                               carom_error *err) {
    const carom_gsd_entry *entry = find(r, name);
    *count = entry ? entry->rows : 1;
    if (*count > most) return carom_fail(err, CAROM_BAD_INPUT, "Carom takes up to %zu %s; use fewer", most, name);
    TRY_TAKE(&r->scratch, *names, *count + 1, err);
    (*names)[0].text[0] = 'A';
    for (size_t k = 0; entry && k < *count; k++) {
        char text[TYPE_NAME_SIZE + 1] = "";
        const size_t bytes = entry->columns < TYPE_NAME_SIZE ? entry->columns : TYPE_NAME_SIZE;
        if (gsd_type_bytes(entry->type) != 1 ||
            fseeko(r->stream, entry->at + (off_t)(k * entry->columns), SEEK_SET) != 0 ||
            fread(text, 1, bytes, r->stream) != bytes)
            return unreadable(name, err);
        if (!carom_is_type_name(text))
            return carom_fail(err, CAROM_BAD_INPUT, "'%s' cannot name a type; " TYPE_NAME_RULE, text);
        memcpy((*names)[k].text, text, TYPE_NAME_SIZE);
    }
    return CAROM_OK;
}

/* `center` gets where the file's point 0 lies in the box. Our own files say where their box was. */
static carom_status read_box(reader *r, double center[3], carom_error *err) {
    double sides[6] = {1, 1, 1}, dimensions = 3, periodic[3] = {1, 1, 1};
    carom_box *box = &r->snapshot->frame.box;
    TRY(read_chunk(r, "configuration/box", 6, 1, sides, NULL, err));
    TRY(read_chunk(r, "configuration/dimensions", 1, 1, &dimensions, NULL, err));
    TRY(read_chunk(r, "log/carom/periodic", 3, 1, periodic, NULL, err));
    TRY(read_chunk(r, "log/carom/center", 3, 1, center, NULL, err));
    const bool is_flat = dimensions == 2 || sides[2] == 0;
    *box = (carom_box){.dimensions = is_flat ? 2 : 3,
                       .size = {sides[0], sides[1], is_flat ? 1 : sides[2]},
                       .origin = {0},
                       .tilt = {sides[3], is_flat ? 0 : sides[4], is_flat ? 0 : sides[5]},
                       .periodic = {periodic[0] != 0, periodic[1] != 0, !is_flat && periodic[2] != 0}};
    for (int k = 0; k < 3; k++)
        if (!(box->size[k] > 1e-60 && box->size[k] < 1e60 && fabs(box->tilt[k]) <= 100))
            return unreadable("configuration/box", err);
    carom_box_from_edges(box, (const double[3]){-0.5, -0.5, is_flat ? 0 : -0.5}, box->origin);
    for (int k = 0; k < 3; k++) box->origin[k] += center[k];
    r->snapshot->file.has_box = true;
    return read_chunk(r, "log/time", 1, 1, &r->snapshot->file.time, &r->snapshot->file.has_time, err);
}

static carom_status read_particles(reader *r, const double center[3], carom_error *err) {
    carom_snapshot *snapshot = r->snapshot;
    carom_frame *frame = &snapshot->frame;
    size_t count, type_count;
    carom_name *names;
    double *types, *images;
    int32_t known[CAROM_MAX_TYPES];
    TRY(read_count(r, "particles/N", "particles/position", &count, err));
    TRY(read_names(r, "particles/types", CAROM_MAX_TYPES, &names, &type_count, err));
    for (size_t k = 0; k < type_count; k++) TRY(carom_snapshot_find_type(snapshot, names[k].text, &known[k], err));
    TRY(carom_frame_resize(frame, count, err));
    TRY(read_chunk(r, "particles/position", count, 3, frame->position, NULL, err));
    TRY(read_chunk(r, "particles/velocity", count, 3, frame->velocity, &snapshot->file.has_velocities, err));
    TRY(read_chunk(r, "particles/mass", count, 1, frame->mass, &snapshot->file.has_masses, err));
    TRY(read_chunk(r, "particles/diameter", count, 1, frame->diameter, &snapshot->file.has_diameters, err));
    TRY(read_whole(r, "particles/typeid", count, 1, 0, (double)type_count, &types, err));
    TRY(read_whole(r, "particles/image", count, 3, -1e9, 1e9, &images, err));
    for (size_t i = 0; i < count; i++) {
        frame->type[i] = known[(size_t)types[i]];
        for (size_t k = 0; k < 3; k++) {
            frame->image[3 * i + k] = (int32_t)images[3 * i + k];
            frame->position[3 * i + k] += center[k];
        }
        if (frame->diameter[i] < 0) return unreadable("particles/diameter", err);
        if (snapshot->file.has_masses && frame->mass[i] <= 0) return unreadable("particles/mass", err);
    }
    return CAROM_OK;
}

/* `angmom` is twice the orientation times the angular momentum in the body's frame, both as quaternions. */
static carom_status read_spins(reader *r, carom_error *err) {
    carom_frame *frame = &r->snapshot->frame;
    double *momenta, *turns, *inertia;
    bool has_turns = false;
    if (!find(r, "particles/angmom")) return CAROM_OK;
    TRY_TAKE(&r->scratch, momenta, 4 * frame->count, err);
    TRY_TAKE(&r->scratch, turns, 4 * frame->count, err);
    TRY_TAKE(&r->scratch, inertia, 3 * frame->count, err);
    TRY(read_chunk(r, "particles/angmom", frame->count, 4, momenta, &frame->has_spins, err));
    TRY(read_chunk(r, "particles/orientation", frame->count, 4, turns, &has_turns, err));
    TRY(read_chunk(r, "particles/moment_inertia", frame->count, 3, inertia, NULL, err));
    for (size_t i = 0; i < frame->count; i++) {
        const double *p = momenta + 4 * i, *own = inertia + 3 * i, scalar = has_turns ? turns[4 * i] : 1;
        const dvec u = dvec_from(turns + 4 * i + 1), v = dvec_from(p + 1);
        const dvec twice = dvec_add_scaled(dvec_add_scaled(dvec_cross(u, v), v, scalar), u, -p[0]);
        if (frame->box.dimensions == 3 && (own[0] != own[2] || own[1] != own[2]))
            carom_snapshot_note_unused(r->snapshot, "unequal moments of inertia");
        else if (own[2] > 0)
            dvec_store(dvec_scale(twice, 0.5 / own[2]), frame->spin + 3 * i);
    }
    return CAROM_OK;
}

/* A log of another shape is not ours. */
static carom_status read_attribute(reader *r, int k, carom_error *err) {
    const char *name = carom_attributes[k].gsd;
    const carom_gsd_entry *entry = name && !r->snapshot->takes_only_ids ? find(r, name) : NULL;
    const size_t count = r->snapshot->frame.count;
    if (!entry || entry->rows != count || entry->columns != 1) return CAROM_OK;
    double *values;
    TRY_TAKE(&r->scratch, values, count, err);
    TRY(read_chunk(r, name, count, 1, values, NULL, err));
    for (size_t i = 0; i < count; i++) TRY(carom_snapshot_set_attribute(r->snapshot, k, i, values[i], err));
    return CAROM_OK;
}

static carom_status read_groups(reader *r, int kind, carom_error *err) {
#define ROW(kind, members, noun, ...) {noun "s/N", noun "s/group", noun "s/types", noun "s/typeid"},
    static const char *const CHUNKS[GROUP_KINDS][4] = {CAROM_GROUP_KINDS(ROW)};
    carom_groups *groups = &r->snapshot->topology.of[kind];
    const size_t width = (size_t)members_of(kind);
    size_t count, type_count;
    carom_name *names;
    double *members, *types;
    TRY(read_count(r, CHUNKS[kind][0], CHUNKS[kind][1], &count, err));
    if (count == 0) return CAROM_OK;
    TRY(read_whole(r, CHUNKS[kind][1], count, width, 0, (double)r->snapshot->frame.count, &members, err));
    TRY(read_names(r, CHUNKS[kind][2], MAX_GROUP_TYPES, &names, &type_count, err));
    TRY(read_whole(r, CHUNKS[kind][3], count, 1, 0, (double)type_count, &types, err));
    for (size_t k = 0; k < type_count; k++)
        if (!APPEND(groups->types, names[k])) return carom_out_of_memory(err);
    for (size_t k = 0; k < count; k++) {
        carom_group group = {.type = (uint32_t)types[k]};
        for (size_t m = 0; m < width; m++) group.member[m] = (uint32_t)members[k * width + m];
        if (!APPEND(groups->list, group)) return carom_out_of_memory(err);
    }
    return CAROM_OK;
}

/* Writers leave out what has its default. */
static void note_unused(const reader *r) {
    static const char *const UNUSED[][2] = {{"particles/body", "rigid bodies"},
                                            {"particles/orientation", "orientations"},
                                            {"particles/type_shapes", "shapes"},
                                            {"pairs/group", "special pairs"},
                                            {"constraints/group", "constraints"}};
    for (size_t k = 0; k < COUNT_OF(UNUSED); k++) {
        const carom_gsd_entry *entry = find(r, UNUSED[k][0]);
        if (entry && entry->rows > 0) carom_snapshot_note_unused(r->snapshot, UNUSED[k][1]);
    }
}

carom_status carom_gsd_read(FILE *stream, const char *path, const carom_gsd_index *index, size_t frame,
                            carom_snapshot *snapshot, carom_error *err) {
    reader r = {.stream = stream, .index = index, .frame = frame, .snapshot = snapshot};
    double center[3] = {0};
    carom_status status = read_box(&r, center, err);
    if (status == CAROM_OK) status = read_particles(&r, center, err);
    if (status == CAROM_OK) status = read_spins(&r, err);
    for (int k = 0; k < ATTRIBUTES && status == CAROM_OK; k++) status = read_attribute(&r, k, err);
    for (int kind = 0; kind < GROUP_KINDS && status == CAROM_OK; kind++) status = read_groups(&r, kind, err);
    note_unused(&r);
    carom_arena_destroy(&r.scratch);
    if (status != CAROM_OK) carom_error_prefix(err, "%s: in frame %zu, ", path, frame);
    return status;
}
