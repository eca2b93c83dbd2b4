#include "io/snapshot.h"

#include "core/hash.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

carom_status carom_snapshot_find_type(carom_snapshot *snapshot, const char *name, int32_t *type, carom_error *err) {
    for (*type = 0; *type < snapshot->type_count; ++*type)
        if (strcmp(name, snapshot->type_names[*type]) == 0) return CAROM_OK;
    if (!carom_is_type_name(name))
        return carom_fail(err, CAROM_BAD_INPUT, "'%.80s' cannot name a type; " TYPE_NAME_RULE, name);
    if (*type == CAROM_MAX_TYPES)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "the file has more than %d species; see that this column holds types, not ids",
                          CAROM_MAX_TYPES);
    snprintf(snapshot->type_names[snapshot->type_count++], TYPE_NAME_SIZE, "%s", name);
    return CAROM_OK;
}

carom_status carom_snapshot_set_attribute(carom_snapshot *snapshot, int k, size_t i, double value, carom_error *err) {
    carom_frame *frame = &snapshot->frame;
    if (value == carom_attributes[k].fallback) return CAROM_OK;
    if (carom_attributes[k].is_whole && !snapshot->takes_only_ids &&
        (value != rint(value) || fabs(value) > LARGEST_WHOLE))
        return carom_fail(err, CAROM_BAD_INPUT, "the %s %.17g is out of range; give a whole number of at most %g",
                          carom_attributes[k].name, value, LARGEST_WHOLE);
    TRY(carom_frame_set_attributes(frame, frame->attributes | 1U << k, err));
    frame->attribute[k][i] = value;
    return CAROM_OK;
}

bool carom_attribute_columns_add(carom_attribute_columns *columns, int format, const char *name, int column) {
    FOR_ATTRIBUTES(k, ~columns->attributes)
    for (const char *const *known = carom_attributes[k].columns[format]; *known; known++) {
        if (strcmp(name, *known) != 0) continue;
        columns->attributes |= 1U << k;
        columns->of[k] = column;
        return true;
    }
    return false;
}

carom_status carom_snapshot_read_attributes(carom_snapshot *snapshot, size_t i, const carom_attribute_columns *columns,
                                            const carom_lines *lines, char **words, carom_error *err) {
    FOR_ATTRIBUTES(k, columns->attributes & (snapshot->takes_only_ids ? ATTRIBUTE_BIT(user_id) : ~0U)) {
        double value;
        TRY(carom_lines_value(lines, words[columns->of[k]], &value, err));
        TRY_AT(lines, words[columns->of[k]], carom_snapshot_set_attribute(snapshot, k, i, value, err), err);
    }
    return CAROM_OK;
}

void carom_snapshot_note_unused(carom_snapshot *snapshot, const char *what) {
    char *list = snapshot->file.unused;
    const size_t used = strlen(list), length = strlen(what), room = sizeof snapshot->file.unused - used;
    for (const char *at = list; length > 0 && (at = strstr(at, what)); at++)
        if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ',')) return;
    if (!strstr(list, "...")) snprintf(list + used, room, room > 60 ? "%s%.40s" : "%s...", used ? ", " : "", what);
}

void carom_snapshot_guess_dimensions(carom_snapshot *snapshot) {
    carom_frame *frame = &snapshot->frame;
    carom_box *box = &frame->box;
    bool is_flat = box->size[2] <= 1 && box->origin[2] == -box->size[2] / 2 && box->tilt[1] == 0 && box->tilt[2] == 0;
    for (size_t i = 0; i < frame->count && is_flat; i++)
        is_flat = frame->position[3 * i + 2] == 0 && frame->velocity[3 * i + 2] == 0;
    snapshot->file.seems_flat = is_flat;
    if (is_flat) {
        box->dimensions = 2;
        box->size[2] = 1;
        box->origin[2] = 0;
        box->periodic[2] = false;
    }
}

static int by_id(const void *a, const void *b, void *ids) {
    const uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
    const double *of = ids;
    return (of[i] != of[j] ? of[i] < of[j] : i < j) ? -1 : 1;
}

carom_status carom_snapshot_order(carom_snapshot *snapshot, carom_lines *lines, carom_error *err) {
    carom_frame given = snapshot->frame, *frame = &snapshot->frame;
    double *ids = given.attribute[ATTRIBUTE_user_id];
    bool is_sorted = true;
    for (size_t i = 1; i < given.count && ids; i++) is_sorted &= ids[i - 1] < ids[i];
    if (is_sorted) return CAROM_OK;
    uint32_t *rows = malloc(given.count * sizeof *rows);
    if (!rows) return carom_out_of_memory(err);
    for (uint32_t i = 0; i < given.count; i++) rows[i] = i;
    qsort_r(rows, given.count, sizeof *rows, by_id, ids);
    *frame = (carom_frame){.box = given.box, .attributes = given.attributes};
    carom_status status = carom_frame_resize(frame, given.count, err);
    for (size_t i = 0; i < given.count && status == CAROM_OK; i++) {
        carom_frame_copy_particle(frame, i, &given, rows[i]);
        if (i == 0 || ids[rows[i]] != ids[rows[i - 1]]) continue;
        lines->number -= (int64_t)(given.count - 1 - rows[i]);
        status = lines_fail(err, lines, NULL, "the id %.0f is given twice; give each particle its own", ids[rows[i]]);
    }
    free(rows);
    carom_frame_destroy(&given);
    return status;
}

/* A stored group is its type and its members, with room for three at least. */
static void archive_groups(carom_archive *a, carom_groups *groups, int kind) {
    const size_t width = members_of(kind) > 3 ? 1 + (size_t)members_of(kind) : 4;
    char name[64];
    snprintf(name, sizeof name, "%ss.type_and_members", carom_group_kinds[kind].noun);
    /* Every checkpoint has these two. */
    if (kind != BONDS && kind != ANGLES && !carom_archive_holds(a, name, groups->list.count > 0)) return;
    const size_t count = a->is_loading ? a->length_of(a, name) / width : groups->list.count;
    uint32_t *words = calloc(count + 1, width * sizeof *words);
    if (!words) {
        a->status = carom_out_of_memory(&a->error);
        return;
    }
    for (size_t k = 0; k < groups->list.count; k++)
        memcpy(words + k * width, &groups->list.items[k], width * sizeof *words);
    ARCHIVE_SOME(a, name, words, count * width);
    for (size_t k = 0; k < count && a->is_loading && a->status == CAROM_OK; k++) {
        carom_group group = {0};
        memcpy(&group, words + k * width, width * sizeof *words);
        if (!APPEND(groups->list, group)) a->status = carom_out_of_memory(&a->error);
    }
    free(words);
    snprintf(name, sizeof name, "%ss.type_names", carom_group_kinds[kind].noun);
    ARCHIVE_LIST(a, name, ITEM_BYTE, groups->types);
}

void carom_face_places_archive(carom_archive *a, carom_face_places *faces) {
    bool is_any_displaced = false;
    for (int face = 0; face < 6; face++) is_any_displaced |= faces->is_displaced[face];
    if (!carom_archive_holds(a, "faces.is_displaced", is_any_displaced)) return;
    ARCHIVE_SOME(a, "faces.is_displaced", faces->is_displaced, 6);
    ARCHIVE_SOME(a, "faces.origin", faces->box.origin, 3);
    ARCHIVE_SOME(a, "faces.size", faces->box.size, 3);
}

void carom_frame_view_save(carom_archive *a, const carom_frame_view *frame_view) {
    carom_frame frame = *frame_view->frame;
    carom_topology topology = *frame_view->topology;
    carom_name names[CAROM_MAX_TYPES] = {0};
    double time = frame_view->time;
    for (int k = 0; k < frame_view->type_count; k++)
        snprintf(names[k].text, TYPE_NAME_SIZE, "%s", frame_view->type_names[k]);
    carom_archive_values(a, "particles.type_names", ITEM_BYTE, names, (size_t)frame_view->type_count * TYPE_NAME_SIZE);
    ARCHIVE(a, "particles.time", time);
    carom_frame_archive(a, "particles", &frame);
    for (int kind = 0; kind < GROUP_KINDS; kind++) archive_groups(a, &topology.of[kind], kind);
}

static bool groups_are_sound(carom_groups *groups, int kind, size_t particles) {
    bool is_sound = true;
    for (size_t k = 0; k < groups->types.count; k++) groups->types.items[k].text[TYPE_NAME_SIZE - 1] = '\0';
    for (size_t k = 0; k < groups->list.count; k++) {
        is_sound &= groups->list.items[k].type < groups->types.count;
        for (int m = 0; m < members_of(kind); m++) is_sound &= groups->list.items[k].member[m] < particles;
    }
    return is_sound;
}

void carom_snapshot_load(carom_archive *a, carom_snapshot *snapshot) {
    const size_t bytes = a->length_of(a, "particles.type_names");
    if (a->status != CAROM_OK)
        a->status = carom_fail(&a->error, CAROM_BAD_INPUT, "it holds no particles; a fluid goes on with --resume");
    if (!carom_archive_expect(a, bytes <= sizeof snapshot->type_names, "particles.type_names")) return;
    carom_archive_values(a, "particles.type_names", ITEM_BYTE, snapshot->type_names, bytes);
    snapshot->type_count = (int)(bytes / TYPE_NAME_SIZE);
    for (int k = 0; k < snapshot->type_count; k++) snapshot->type_names[k][TYPE_NAME_SIZE - 1] = '\0';
    snapshot->file = (carom_snapshot_facts){
        .has_time = true, .has_box = true, .has_masses = true, .has_diameters = true, .has_velocities = true};
    ARCHIVE(a, "particles.time", snapshot->file.time);
    carom_frame *frame = &snapshot->frame;
    carom_frame_archive(a, "particles", frame);
    for (int kind = 0; kind < GROUP_KINDS; kind++) archive_groups(a, &snapshot->topology.of[kind], kind);
    bool is_sound = true;
    for (size_t i = 0; i < frame->count; i++) is_sound &= frame->type[i] >= 0 && frame->type[i] < snapshot->type_count;
    for (int kind = 0; kind < GROUP_KINDS; kind++)
        is_sound &= groups_are_sound(&snapshot->topology.of[kind], kind, frame->count);
    carom_archive_expect(a, is_sound, "list of types or of bonds");
    carom_contact_history_load(a, frame, &snapshot->history);
    carom_error err;
    const bool shows_serials = frame->has_serials && !(frame->attributes & ATTRIBUTE_BIT(user_id));
    for (size_t i = 0; i < frame->count && shows_serials; i++)
        carom_archive_keep_error(
            a, carom_snapshot_set_attribute(snapshot, ATTRIBUTE_user_id, i, frame->serial[i], &err), &err);
    carom_face_places faces = {.box = frame->box};
    carom_face_places_archive(a, &faces);
    frame->box = faces.box;
    for (int face = 0; face < 6; face++) snapshot->file.is_undisplaced[face] = !faces.is_displaced[face];
}

static uint64_t hash_numbers(uint64_t array, const double *values, size_t count) {
    uint64_t sum = 0;
    for (size_t k = 0; k < count; k++) {
        const double value = values[k] == 0 ? 0 : values[k]; /* files differ in the sign that they give 0 */
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        sum += hash_entry(array, k, bits);
    }
    return sum;
}

uint64_t carom_snapshot_hash(const carom_snapshot *snapshot) {
    const carom_frame *f = &snapshot->frame;
    uint64_t sum = hash_numbers(0, f->box.size, 3) + hash_numbers(1, f->position, 3 * f->count) +
                   hash_numbers(2, f->velocity, 3 * f->count) + hash_numbers(3, f->mass, f->count) +
                   hash_numbers(4, f->diameter, f->count) + hash_numbers(5, f->spin, f->has_spins ? 3 * f->count : 0);
    for (size_t i = 0; i < f->count; i++) sum += hash_entry(6, i, (uint64_t)f->type[i]);
    return sum;
}

void carom_snapshot_clear(carom_snapshot *snapshot) {
    carom_frame_resize(&snapshot->frame, 0, NULL);
    carom_frame_set_attributes(&snapshot->frame, 0, NULL);
    snapshot->frame.has_spins = false;
    carom_topology_destroy(&snapshot->topology);
    carom_contact_history_destroy(&snapshot->history);
    snapshot->file = (carom_snapshot_facts){0};
}

void carom_snapshot_destroy(carom_snapshot *snapshot) {
    free(snapshot->coefficients.rows.items);
    snapshot->coefficients = (carom_coefficient_set){0};
    carom_frame_destroy(&snapshot->frame);
    carom_contact_history_destroy(&snapshot->history);
    carom_topology_destroy(&snapshot->topology);
}
