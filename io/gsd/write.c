#include "io/gsd/gsd.h"

#include "core/periodic.h"
#include "io/fast_rows.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_INDEX_ROOM = 128, NAMES_ROOM = 16, PIECE = 4096 };

/* The most that a later frame has, but for the attributes and what is measured. */
enum { USUAL_CHUNKS = 25 };
/* Every file opens with these. Other names join them when they are first used, as the gsd package wants each log that
 * is named in every frame, and OVITO each property of the particles. */
static const char NAMES[NAMES_ROOM * GSD_NAME_UNIT] =
    "configuration/step\0configuration/dimensions\0configuration/box\0particles/N\0particles/types\0particles/typeid\0"
    "particles/mass\0particles/diameter\0particles/position\0particles/velocity\0particles/image\0"
    "log/time\0log/carom/center\0log/carom/periodic";

typedef struct {
    FILE *stream;
    uint64_t frame;
    carom_ordered_write *ordered_write;
    char names[sizeof NAMES]; /* as the file has them */
    carom_gsd_entry entries[USUAL_CHUNKS + ATTRIBUTES + MAX_MEASURED_COLUMNS + 4 * GROUP_KINDS];
    size_t count;
} writer;

static carom_status write_at(carom_records *file, const void *bytes, size_t count, uint64_t at, carom_error *err) {
    if (pwrite(fileno(file->stream), bytes, count, (off_t)at) == (ssize_t)count) return CAROM_OK;
    return carom_fail(err, CAROM_RUN_FAILED, "cannot write %s: %s; make room, or choose another folder with -o",
                      file->path, strerror(errno));
}

static carom_status write_header(carom_records *file, const carom_gsd_progress *p, carom_error *err) {
    const carom_gsd_header header = {.magic = GSD_MAGIC,
                                     .index_at = p->index_at,
                                     .index_room = p->index_room,
                                     .names_at = sizeof header,
                                     .names_room = NAMES_ROOM,
                                     .schema_version = 1 << 16 | 4,
                                     .version = 2 << 16,
                                     .application = "Carom",
                                     .schema = "hoomd"};
    return write_at(file, &header, sizeof header, 0, err);
}

static void append_zeros(FILE *stream, size_t bytes) {
    while (bytes-- > 0) putc_unlocked(0, stream);
}

carom_status carom_gsd_begin(carom_records *file, carom_gsd_progress *p, carom_error *err) {
    static const carom_gsd_entry NONE[FIRST_INDEX_ROOM];
    if (p->index_room == 0) {
        *p = (carom_gsd_progress){.index_at = sizeof(carom_gsd_header) + sizeof NAMES, .index_room = FIRST_INDEX_ROOM};
        append_zeros(file->stream, sizeof(carom_gsd_header));
        fwrite(NAMES, 1, sizeof NAMES, file->stream);
        fwrite(NONE, 1, sizeof NONE, file->stream);
        TRY(carom_records_commit(file, err));
    }
    for (uint64_t k = p->entries; k < p->index_room; k += FIRST_INDEX_ROOM)
        TRY(write_at(file, NONE,
                     (p->index_room - k < FIRST_INDEX_ROOM ? p->index_room - k : FIRST_INDEX_ROOM) * sizeof *NONE,
                     p->index_at + k * sizeof *NONE, err));
    return write_header(file, p, err);
}

/* Adds the name unless it is there. */
static uint16_t number_of_name(writer *w, const char *name) {
    char *at = w->names;
    uint16_t number = 0;
    for (; *at && strcmp(at, name) != 0; number++) at += strlen(at) + 1;
    snprintf(at, (size_t)(w->names + sizeof w->names - 1 - at), "%s", name);
    return number;
}

/* Without values, the caller writes them. A log must be there even in a frame without particles. */
static void add(writer *w, const char *name, carom_gsd_type type, size_t rows, size_t columns, const void *values) {
    if (rows == 0 && !strstr(name, "log/particles/")) return;
    w->entries[w->count++] = (carom_gsd_entry){.frame = w->frame,
                                               .rows = rows,
                                               .at = ftello(w->stream),
                                               .columns = (uint32_t)columns,
                                               .name = number_of_name(w, name),
                                               .type = (uint8_t)type};
    if (values) fwrite(values, gsd_type_bytes((int)type) * columns, rows, w->stream);
}

/* The caller writes a row for each of its particles, and ends the ordered write's part. */
static void begin_particles(writer *w, const char *name, carom_gsd_type type, const carom_frame *frame,
                            size_t columns) {
    add(w, name, type, frame_total(frame), columns, NULL);
    carom_ordered_write_begin(w->ordered_write);
}

static void add_integers(writer *w, const char *name, carom_gsd_type type, const carom_frame *frame, size_t columns,
                         const void *values) {
    begin_particles(w, name, type, frame, columns);
    if (frame->count > 0) fwrite(values, columns * sizeof(int32_t), frame->count, w->stream);
    carom_ordered_write_end(w->ordered_write, w->stream);
}

static void write_floats(writer *w, size_t length, const double *values) {
    float piece[PIECE];
    for (size_t first = 0, count; first < length; first += count) {
        count = length - first < PIECE ? length - first : PIECE;
        for (size_t k = 0; k < count; k++) piece[k] = (float)values[first + k];
        fwrite(piece, sizeof *piece, count, w->stream);
    }
}

static void add_floats(writer *w, const char *name, const carom_frame *frame, size_t columns, const double *values) {
    begin_particles(w, name, GSD_FLOAT, frame, columns);
    write_floats(w, frame->count * columns, values);
    carom_ordered_write_end(w->ordered_write, w->stream);
}

typedef struct {
    const carom_frame *frame;
    double most[3]; /* from the middle, as a fraction of each edge */
} centring;

static char *put_position(const void *context, size_t i, char *at) {
    const centring *c = context;
    const carom_box *box = &c->frame->box;
    double x[3];
    carom_box_to_fractions(box, c->frame->position + 3 * i, x);
    for (int k = 0; k < (box->dimensions == 2 ? 2 : 3); k++) {
        const double most = c->most[k], from_middle = x[k] - 0.5;
        const bool is_outside = !box->periodic[k] && fabs(from_middle) > 0.5 + 1e-6;
        x[k] = is_outside ? from_middle : from_middle > most ? most : from_middle < -most ? -most : from_middle;
    }
    carom_box_from_edges(box, x, x);
    return mempcpy(at, (const float[3]){(float)x[0], (float)x[1], (float)x[2]}, sizeof(float[3]));
}

/* HOOMD-blue wants every particle inside a box about the point 0, so one that rounding would put on a face is kept a
 * rounding within. One that lies outside, as a run of release 1.0 may have it, stays there. */
static void add_positions(writer *w, const carom_frame *frame, int threads) {
    const carom_box *box = &frame->box;
    const double longest = fmax(box->size[0], fmax(box->size[1], box->dimensions == 3 ? box->size[2] : 0));
    const double shear = (fabs(box->tilt[0]) + fabs(box->tilt[1]) + fabs(box->tilt[2])) * longest;
    centring c = {.frame = frame};
    for (int k = 0; k < (box->dimensions == 2 ? 2 : 3); k++) c.most[k] = 0.5 - 0x1p-23 * (1 + 2 * shear / box->size[k]);
    begin_particles(w, "particles/position", GSD_FLOAT, frame, 3);
    carom_fast_rows_print(w->stream, (carom_fast_rows){.count = frame->count,
                                                       .longest = sizeof(float[3]),
                                                       .put = put_position,
                                                       .context = &c,
                                                       .threads = threads});
    carom_ordered_write_end(w->ordered_write, w->stream);
}

/* With no orientation, the quaternion of GSD is 0 and twice the angular momentum. */
static void add_spins(writer *w, const carom_frame *frame) {
    begin_particles(w, "particles/moment_inertia", GSD_FLOAT, frame, 3);
    for (size_t i = 0; i < frame->count; i++) {
        const float inertia = (float)frame_inertia(frame, i), across = frame->box.dimensions == 3 ? inertia : 0;
        fwrite((const float[3]){across, across, inertia}, sizeof(float[3]), 1, w->stream);
    }
    carom_ordered_write_end(w->ordered_write, w->stream);
    begin_particles(w, "particles/angmom", GSD_FLOAT, frame, 4);
    for (size_t i = 0; i < frame->count; i++) {
        const dvec twice = dvec_scale(dvec_from(frame->spin + 3 * i), 2 * frame_inertia(frame, i));
        fwrite((const float[4]){0, (float)twice.x, (float)twice.y, (float)twice.z}, sizeof(float[4]), 1, w->stream);
    }
    carom_ordered_write_end(w->ordered_write, w->stream);
}

static void add_groups(writer *w, const carom_groups *groups, int kind) {
#define ROW(kind, members, noun, ...) {noun "s/N", noun "s/types", noun "s/typeid", noun "s/group"},
    static const char *const CHUNKS[GROUP_KINDS][4] = {CAROM_GROUP_KINDS(ROW)};
    const size_t count = groups->list.count, width = (size_t)members_of(kind);
    if (count == 0) return;
    add(w, CHUNKS[kind][0], GSD_UINT32, 1, 1, &(const uint32_t){(uint32_t)count});
    add(w, CHUNKS[kind][1], GSD_INT8, groups->types.count, TYPE_NAME_SIZE, groups->types.items);
    add(w, CHUNKS[kind][2], GSD_UINT32, count, 1, NULL);
    for (size_t k = 0; k < count; k++) fwrite(&groups->list.items[k].type, sizeof(uint32_t), 1, w->stream);
    add(w, CHUNKS[kind][3], GSD_UINT32, count, width, NULL);
    for (size_t k = 0; k < count; k++) fwrite(groups->list.items[k].member, sizeof(uint32_t), width, w->stream);
}

static void add_attribute(writer *w, const carom_frame *frame, int k) {
    const char *name = carom_attributes[k].gsd;
    if (!name) return;
    if (!carom_attributes[k].is_whole) {
        add_floats(w, name, frame, 1, frame->attribute[k]);
        return;
    }
    begin_particles(w, name, GSD_INT64, frame, 1);
    for (size_t i = 0; i < frame->count; i++)
        fwrite(&(int64_t){(int64_t)frame->attribute[k][i]}, sizeof(int64_t), 1, w->stream);
    carom_ordered_write_end(w->ordered_write, w->stream);
}

static void add_measured(writer *w, const carom_frame *frame, const carom_measured_column *column) {
    char name[GSD_NAME_UNIT];
    snprintf(name, sizeof name, "log/particles/%s", column->name);
    if (!column->is_whole) {
        add_floats(w, name, frame, (size_t)column->width, column->values);
        return;
    }
    begin_particles(w, name, GSD_INT32, frame, (size_t)column->width);
    for (size_t k = 0; k < frame->count * (size_t)column->width; k++)
        fwrite(&(int32_t){(int32_t)column->values[k]}, sizeof(int32_t), 1, w->stream);
    carom_ordered_write_end(w->ordered_write, w->stream);
}

/* What cannot change is in the first frame alone. */
static void add_frame(writer *w, const carom_frame_view *p) {
    const carom_frame *frame = p->frame;
    const carom_box *box = &frame->box;
    const bool is_first = w->frame == 0, is_flat = box->dimensions == 2;
    carom_name names[CAROM_MAX_TYPES] = {0};
    for (int k = 0; k < p->type_count; k++) snprintf(names[k].text, TYPE_NAME_SIZE, "%s", p->type_names[k]);
    double center[3];
    carom_box_from_fractions(box, (const double[3]){0.5, 0.5, is_flat ? 0 : 0.5}, center);
    add(w, "configuration/step", GSD_UINT64, 1, 1, &p->step);
    add(w, "configuration/dimensions", GSD_UINT8, is_first, 1, &(const uint8_t){(uint8_t)box->dimensions});
    add(w, "configuration/box", GSD_FLOAT, 6, 1, NULL);
    write_floats(w, 6,
                 (const double[6]){box->size[0], box->size[1], is_flat ? 0 : box->size[2], box->tilt[0], box->tilt[1],
                                   box->tilt[2]});
    add(w, "particles/N", GSD_UINT32, 1, 1, &(const uint32_t){(uint32_t)frame_total(frame)});
    add(w, "particles/types", GSD_INT8, is_first ? (size_t)p->type_count : 0, TYPE_NAME_SIZE, names);
    add_integers(w, "particles/typeid", GSD_UINT32, frame, 1, frame->type);
    add_floats(w, "particles/mass", frame, 1, frame->mass);
    add_floats(w, "particles/diameter", frame, 1, frame->diameter);
    add_positions(w, frame, p->threads);
    add_floats(w, "particles/velocity", frame, 3, frame->velocity);
    add_integers(w, "particles/image", GSD_INT32, frame, 3, frame->image);
    for (int kind = 0; kind < GROUP_KINDS && is_first; kind++) add_groups(w, &p->topology->of[kind], kind);
    add(w, "log/time", GSD_DOUBLE, 1, 1, &p->time);
    add(w, "log/carom/center", GSD_DOUBLE, 3, 1, center);
    add(w, "log/carom/periodic", GSD_UINT8, is_first ? 3 : 0, 1, box->periodic);
    if (frame->has_spins) add_spins(w, frame);
    if (frame->has_serials && !(frame->attributes & ATTRIBUTE_BIT(user_id)))
        add_integers(w, carom_attributes[ATTRIBUTE_user_id].gsd, GSD_UINT32, frame, 1, frame->serial);
    FOR_ATTRIBUTES(k, frame->attributes) add_attribute(w, frame, k);
    for (int k = 0; k < p->measured_count; k++) add_measured(w, frame, &p->measured[k]);
}

static int by_name(const void *a, const void *b) {
    return ((const carom_gsd_entry *)a)->name - ((const carom_gsd_entry *)b)->name;
}

static carom_status read_back(carom_records *file, void *bytes, size_t count, uint64_t at, carom_error *err) {
    if (pread(fileno(file->stream), bytes, count, (off_t)at) == (ssize_t)count) return CAROM_OK;
    return carom_fail(err, CAROM_RUN_FAILED, "%s was changed while the run wrote it; run again", file->path);
}

static carom_status move_index(carom_records *file, carom_gsd_progress *p, carom_error *err) {
    const size_t room = 2 * p->index_room, used = p->entries * sizeof(carom_gsd_entry);
    carom_gsd_entry *entries = calloc(room, sizeof *entries);
    if (!entries) return carom_out_of_memory(err);
    const carom_status status = read_back(file, entries, used, p->index_at, err);
    const uint64_t at = (uint64_t)file->committed;
    if (status == CAROM_OK) fwrite(entries, sizeof *entries, room, file->stream);
    free(entries);
    TRY(status);
    TRY(carom_records_commit(file, err));
    p->index_at = at;
    p->index_room = room;
    return write_header(file, p, err);
}

carom_status carom_gsd_write(carom_records *file, carom_gsd_progress *progress, const carom_frame_view *frame_view,
                             carom_error *err) {
    const size_t most =
        USUAL_CHUNKS + (size_t)(__builtin_popcount(frame_view->frame->attributes) + frame_view->measured_count);
    if (progress->entries + most >= progress->index_room) TRY(move_index(file, progress, err));
    writer w = {.stream = file->stream, .frame = progress->frames, .ordered_write = frame_view->ordered_write};
    /* Zeros end the list, whatever the file holds. */
    TRY(read_back(file, w.names, sizeof w.names - 3, sizeof(carom_gsd_header), err));
    add_frame(&w, frame_view);
    /* Readers search a frame's entries by name. */
    qsort(w.entries, w.count, sizeof *w.entries, by_name);
    TRY(carom_ranks_agree(frame_view->frame->ranks, CAROM_OK, err));
    TRY(carom_records_commit(file, err));
    TRY(write_at(file, w.names, sizeof w.names, sizeof(carom_gsd_header), err));
    TRY(write_at(file, w.entries, w.count * sizeof *w.entries,
                 progress->index_at + progress->entries * sizeof *w.entries, err));
    progress->entries += w.count;
    progress->frames++;
    return CAROM_OK;
}

carom_status carom_gsd_contribute(const carom_frame_view *frame_view, carom_error *err) {
    add_frame(
        &(writer){.stream = frame_view->ordered_write->stream, .frame = 1, .ordered_write = frame_view->ordered_write},
        frame_view);
    return carom_ranks_agree(frame_view->ordered_write->ranks, CAROM_OK, err);
}
