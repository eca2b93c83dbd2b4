#include "io/lammps/data_file.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    carom_data_file file;
    carom_atom_style style;
    char columns[32]; /* of the style */
    double masses[CAROM_MAX_TYPES];

    char style_of_section[TYPE_NAME_SIZE];
    unsigned sections_read; /* a bit for each */
} reader;

typedef struct section section;
struct section {
    const char *name;
    int kind;
    bool is_of_types; /* it has a row for each type of its kind */
    carom_status (*read_row)(reader *r, const section *s, char **words, int count, carom_error *err);
};

static carom_status expect_columns(const reader *r, int count, int wanted, carom_error *err) {
    if (count == wanted) return CAROM_OK;
    return lines_fail(err, r->file.lines, NULL, "the row has %d columns, and should have %d; %s", count, wanted,
                      r->file.lines->has_newline ? "mend it" : "the file is cut off, so copy it again");
}

static carom_status find_type(const reader *r, int kind, char *word, uint32_t *type, carom_error *err) {
    if (carom_data_find_type(&r->file, kind, word, type)) return CAROM_OK;
    return lines_fail(err, r->file.lines, word,
                      "'%.40s' is none of the %zu types; see the header's count, and give the source the right `style`",
                      word, r->file.types[kind].count);
}

static carom_status find_atom(const reader *r, char *word, uint32_t *atom, carom_error *err) {
    double id;
    TRY(carom_lines_value(r->file.lines, word, &id, err));
    const carom_frame *frame = &r->file.snapshot->frame;
    const double *ids = frame->attribute[ATTRIBUTE_user_id];
    const double *found = ids && id != 0 ? bsearch(&id, ids, frame->count, sizeof id, compare_doubles) : NULL;
    if (!found)
        return lines_fail(err, r->file.lines, word,
                          "there is no atom %.0f; see that it is in Atoms, and that Atoms comes first", id);
    *atom = (uint32_t)(found - ids);
    return CAROM_OK;
}

static carom_status read_label(reader *r, const section *s, char **words, int count, carom_error *err) {
    TRY(expect_columns(r, count, 2, err));
    return carom_data_name_type(&r->file, s->kind, words[0], words[1], err);
}

static carom_status read_mass(reader *r, const section *s, char **words, int count, carom_error *err) {
    uint32_t type;
    TRY(expect_columns(r, count, 2, err));
    TRY(find_type(r, s->kind, words[0], &type, err));
    TRY(carom_lines_value(r->file.lines, words[1], &r->masses[type], err));
    r->file.snapshot->file.has_masses = true;
    return r->masses[type] > 0 ? CAROM_OK
                               : lines_fail(err, r->file.lines, words[1], "a mass must be positive; give one");
}

static bool has_spheres(const reader *r) { return strchr(r->columns, 'd'); }

static bool has_unknown_columns(const reader *r) { return r->style.name == STYLE_HYBRID && !r->style.knows_substyles; }

static carom_status read_column(reader *r, char column, char *word, size_t i, carom_error *err) {
    carom_snapshot *snapshot = r->file.snapshot;
    carom_frame *frame = &snapshot->frame;
    if (column == 't') return find_type(r, ATOMS, word, (uint32_t *)&frame->type[i], err);
    double value;
    TRY(carom_lines_value(r->file.lines, word, &value, err));
    if (strchr("xyz", column)) frame->position[3 * i + (size_t)(column - 'x')] = value;
    if (column == 'm' && value != rint(value))
        return lines_fail(err, r->file.lines, word, "%g is no molecule's id; give the source the right `style`", value);
    for (int k = 0; k < ATTRIBUTES; k++)
        if (carom_attributes[k].data == column)
            TRY_AT(r->file.lines, word, carom_snapshot_set_attribute(snapshot, k, i, value, err), err);
    if (strchr("uvw", column) && value != 0) carom_snapshot_note_unused(snapshot, "dipoles");
    if (column == 'd') frame->diameter[i] = value;
    if (column == 'r') frame->mass[i] = value * (frame->diameter[i] > 0 ? carom_ball_volume(3, frame->diameter[i]) : 1);
    if ((column != 'd' || value >= 0) && (column != 'r' || (frame->mass[i] > 0 && isfinite(frame->mass[i]))))
        return CAROM_OK;
    return lines_fail(err, r->file.lines, word,
                      "a density must be positive, and a diameter 0 or more; mend it, or give the right `style`");
}

static carom_status find_images(const reader *r, int count, bool *has_images, carom_error *err) {
    const int own = 1 + (int)strlen(r->columns);
    *has_images = count == own + 3;
    if (has_unknown_columns(r) && count >= own) {
        *has_images = r->file.is_from_write_data && count >= own + 3;
        if (count > own + 3 * *has_images)
            carom_snapshot_note_unused(r->file.snapshot, "hybrid columns (give `substyles`)");
        return CAROM_OK;
    }
    if (count == own || *has_images) return CAROM_OK;
    return lines_fail(err, r->file.lines, NULL,
                      "the row has %d columns, and the style %s has %d, or %d with image flags; %s", count,
                      carom_atom_styles[r->style.name], own, own + 3,
                      !r->file.lines->has_newline     ? "the file is cut off, so copy it again"
                      : r->style.name == STYLE_HYBRID ? "mend it, or give the source the right `substyles`"
                                                      : "mend it, or give the source the right `style`");
}

static carom_status read_atom(reader *r, const section *s, char **words, int count, carom_error *err) {
    (void)s;
    const carom_lines *lines = r->file.lines;
    carom_frame *frame = &r->file.snapshot->frame;
    bool has_images;
    TRY(find_images(r, count, &has_images, err));
    const size_t i = frame->count;
    TRY(carom_frame_resize(frame, i + 1, err));

    TRY(read_column(r, 'n', words[0], i, err));
    for (int k = 0; r->columns[k]; k++) TRY(read_column(r, r->columns[k], words[1 + k], i, err));
    for (int k = 0; k < 3 && has_images; k++) {
        double image;
        TRY(carom_lines_value(lines, words[count - 3 + k], &image, err));
        TRY(carom_lines_check_image(lines, image, frame->image + 3 * i + k, err));
    }
    if (r->file.is_our_own && strncmp(r->file.comment, DATA_RIGID_COMMENT, strlen(DATA_RIGID_COMMENT)) == 0)
        TRY(carom_snapshot_set_attribute(r->file.snapshot, ATTRIBUTE_rigid, i, 1, err));

    if ((int64_t)frame->count == r->file.counts[ATOMS]) TRY(carom_snapshot_order(r->file.snapshot, r->file.lines, err));
    return CAROM_OK;
}

static carom_status read_velocity(reader *r, const section *s, char **words, int count, carom_error *err) {
    (void)s;
    carom_snapshot *snapshot = r->file.snapshot;
    uint32_t atom;
    double values[6] = {0};
    const int own = has_spheres(r) ? 7 : 4;
    if (has_unknown_columns(r) && count > own) count = own;
    TRY(expect_columns(r, count, own, err));
    TRY(find_atom(r, words[0], &atom, err));
    for (int k = 1; k < count && k < 7; k++) TRY(carom_lines_value(r->file.lines, words[k], &values[k - 1], err));
    memcpy(snapshot->frame.velocity + 3 * (size_t)atom, values, sizeof(double[3]));
    snapshot->file.has_velocities = true;
    memcpy(snapshot->frame.spin + 3 * (size_t)atom, values + 3, sizeof(double[3]));
    snapshot->frame.has_spins |= values[3] != 0 || values[4] != 0 || values[5] != 0;
    return CAROM_OK;
}

static carom_status read_group(reader *r, const section *s, char **words, int count, carom_error *err) {
    carom_group group = {0};
    TRY(expect_columns(r, count, 2 + members_of(s->kind), err));
    TRY(find_type(r, s->kind, words[1], &group.type, err));
    for (int k = 0; k < members_of(s->kind); k++) TRY(find_atom(r, words[2 + k], &group.member[k], err));
    return APPEND(r->file.snapshot->topology.of[s->kind].list, group) ? CAROM_OK : carom_out_of_memory(err);
}

static carom_status read_coefficients(reader *r, const section *s, char **words, int count, carom_error *err) {
    const int types = s->kind == ATOMS && !s->is_of_types ? 2 : 1;
    carom_coefficients row = {.kind = s->kind};
    if (count < types) return expect_columns(r, count, types, err);
    for (int k = 0; k < 2; k++) {
        uint32_t type;
        TRY(find_type(r, s->kind, words[k % types], &type, err));
        snprintf(row.types[k], TYPE_NAME_SIZE, "%s", r->file.types[s->kind].items[type].text);
    }
    const bool has_own_style = count > types && isalpha((unsigned char)*words[types]);
    snprintf(row.style, TYPE_NAME_SIZE, "%s", has_own_style ? words[types] : r->style_of_section);
    if (count - types - has_own_style > MAX_COEFFICIENTS)
        return lines_fail(err, r->file.lines, NULL, "the row has over %d coefficients; give this force in the scene",
                          MAX_COEFFICIENTS);
    for (int k = types + has_own_style; k < count; k++)
        TRY(carom_lines_value(r->file.lines, words[k], &row.values[row.count++], err));
    return APPEND(r->file.snapshot->coefficients.rows, row) ? CAROM_OK : carom_out_of_memory(err);
}

static_assert((int)PAIR_COEFFICIENTS == (int)ATOMS, "a row of coefficients has the kind of its section");

#define COEFFICIENTS(kind, members, noun, title) {title " Coeffs", kind, true, read_coefficients},
#define GROUPS(kind, members, noun, title) {title "s", kind, false, read_group},
#define LABELS(kind, members, noun, title) {title " Type Labels", kind, true, read_label},
/* Up to Atoms, a section's place is its kind. Any other section is passed over. */
static const section SECTIONS[] = {CAROM_GROUP_KINDS(GROUPS){"Atoms", ATOMS, false, read_atom},
                                   {"Velocities", ATOMS, false, read_velocity},
                                   {"Masses", ATOMS, true, read_mass},
                                   {"Atom Type Labels", ATOMS, true, read_label},
                                   {"Pair Coeffs", ATOMS, true, read_coefficients},
                                   {"PairIJ Coeffs", ATOMS, false, read_coefficients},
                                   CAROM_GROUP_KINDS(LABELS) CAROM_GROUP_KINDS(COEFFICIENTS)};

/* Whether the present line names a section: it has words, and no numbers. `name` gets them, with single spaces. */
static bool is_heading(const reader *r, char name[TYPE_NAME_SIZE]) {
    const char *text = r->file.lines->text + strspn(r->file.lines->text, " \t");
    size_t length = 0;
    if (!isalpha((unsigned char)*text)) return false;
    for (; *text && length + 1 < TYPE_NAME_SIZE; text++) {
        const bool is_blank = isblank((unsigned char)*text);
        if (is_blank && text[1] && strchr("0123456789+-.", text[1])) return false;
        if (!is_blank || (text[1] && !isblank((unsigned char)text[1]))) name[length++] = is_blank ? ' ' : *text;
    }
    name[length] = '\0';
    return true;
}

static const section *section_named(const char *name) {
    for (const section *s = SECTIONS; s < SECTIONS + COUNT_OF(SECTIONS); s++)
        if (strcasecmp(name, s->name) == 0) return s;
    return NULL;
}

/* Ends at the next section's name. */
static carom_status read_section(reader *r, const section *s, carom_error *err) {
    carom_data_file *f = &r->file;
    const unsigned bit = 1U << (s - SECTIONS);
    const int64_t types = (int64_t)f->types[s->kind].count;
    const int64_t rows = s->is_of_types                     ? types
                         : s->read_row == read_coefficients ? types * (types + 1) / 2
                                                            : f->counts[s->kind];
    const char *style = f->comment + strspn(f->comment, " \t");
    snprintf(r->style_of_section, TYPE_NAME_SIZE, "%.*s", (int)strcspn(style, " \t"), style);
    if (r->sections_read & bit)
        return lines_fail(err, f->lines, NULL, "the section %s is there twice; keep one", s->name);
    r->sections_read |= bit;
    if (s->read_row == read_atom && rows > 0) {
        TRY(carom_data_find_style(f, &r->style, err));
        carom_atom_style_columns(&r->style, r->columns);
    }
    for (int64_t row = 0; row < rows; row++) {
        char *words[MAX_DATA_COLUMNS], name[TYPE_NAME_SIZE];
        if (!carom_data_next(f) || is_heading(r, name))
            return lines_fail(err, f->lines, NULL, "%s ends after %" PRId64 " of its %" PRId64 " rows; %s", s->name,
                              row, rows,
                              f->has_line ? "see the header's count" : "the file is cut off, so copy it again");
        TRY(s->read_row(r, s, words, carom_lines_words(f->lines->text, MAX_DATA_COLUMNS, words), err));
    }
    carom_data_next(f);
    return CAROM_OK;
}

static carom_status read_sections(reader *r, carom_error *err) {
    carom_data_file *f = &r->file;
    while (f->has_line) {
        char name[TYPE_NAME_SIZE];
        if (!is_heading(r, name))
            return lines_fail(err, f->lines, NULL, "a section's name should stand here; see the header's counts");
        const section *s = section_named(name);
        if (s && (s->read_row != read_coefficients || f->snapshot->takes_coefficients)) {
            TRY(read_section(r, s, err));
            continue;
        }
        carom_snapshot_note_unused(f->snapshot, name);
        while (carom_data_next(f) && !is_heading(r, name)) continue;
    }
    for (int kind = 0; kind < COUNTED_KINDS; kind++)
        if (f->counts[kind] > 0 && !(r->sections_read >> kind & 1))
            return lines_fail(
                err, f->lines, NULL,
                "the file lacks the section %s, which its header counts; it may be cut off, so copy it again",
                SECTIONS[kind].name);
    return CAROM_OK;
}

static carom_status finish(reader *r, carom_error *err) {
    carom_data_file *f = &r->file;
    carom_snapshot *snapshot = f->snapshot;
    carom_frame *frame = &snapshot->frame;
    int32_t types[CAROM_MAX_TYPES] = {0};
    for (size_t k = 0; k < f->types[ATOMS].count; k++)
        TRY(carom_snapshot_find_type(snapshot, f->types[ATOMS].items[k].text, &types[k], err));
    for (size_t i = 0; i < frame->count; i++) {
        carom_turn_particle(&f->turn, frame, i);
        if (!has_spheres(r)) frame->mass[i] = r->masses[frame->type[i]];
        frame->type[i] = types[frame->type[i]];
    }
    for (int kind = 0; kind < GROUP_KINDS; kind++)
        for (size_t k = 0; k < f->types[kind].count; k++)
            if (!APPEND(snapshot->topology.of[kind].types, f->types[kind].items[k])) return carom_out_of_memory(err);
    /* Molecule ids of 0 would otherwise be written as the sets that the bonds connect. */
    if (strchr(r->columns, 'm') && !topology_is_empty(&snapshot->topology))
        TRY(carom_frame_set_attributes(frame, frame->attributes | ATTRIBUTE_BIT(molecule), err));
    snapshot->file.was_rotated = f->turn.is_needed;
    if (has_spheres(r)) snapshot->file.has_masses = snapshot->file.has_diameters = true;
    if (f->dimensions != 3) carom_snapshot_guess_dimensions(snapshot);
    snapshot->file.seems_flat &= !f->is_our_own;
    return CAROM_OK;
}

carom_status carom_data_read(carom_lines *lines, carom_atom_style style, carom_snapshot *snapshot, carom_error *err) {
    reader r = {.file = {.lines = lines, .snapshot = snapshot}, .style = style};
    carom_status status = carom_data_read_header(&r.file, err);
    if (status == CAROM_OK) status = read_sections(&r, err);
    if (status == CAROM_OK) status = finish(&r, err);
    for (int kind = 0; kind < COUNTED_KINDS; kind++) free(r.file.types[kind].items);

    return status;
}
