#include "io/data_file.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *const carom_atom_styles[] = {"atomic", "charge", "bond", "angle", "molecular", "full", "sphere", NULL};
/* What stands between an atom's id and its position: its molecule, type, charge, diameter and density. */
static const char *const STYLE_COLUMNS[] = {"t", "tq", "mt", "mt", "mt", "mtq", "tdr"};
enum { MOST_COLUMNS = 16 };

typedef struct {
    carom_data_file file;
    int style;
    double masses[CAROM_MOST_TYPES];
    GROWING(carom_numbered_row) ids;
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
    const size_t count = r->file.types[kind].count;
    double number;
    if (carom_lines_number(word, &number) && number >= 1 && number <= (double)count && number == rint(number)) {
        *type = (uint32_t)number - 1;
        return CAROM_OK;
    }
    for (*type = 0; *type < count; ++*type)
        if (strcmp(word, r->file.types[kind].items[*type].text) == 0) return CAROM_OK;
    return lines_fail(err, r->file.lines, word,
                      "'%.40s' is none of the %zu types; see the header's count, and give the source the right `style`",
                      word, count);
}

static int by_id(const void *id, const void *row) {
    const double other = ((const carom_numbered_row *)row)->id;
    return (*(const double *)id > other) - (*(const double *)id < other);
}

static carom_status find_atom(const reader *r, char *word, uint32_t *atom, carom_error *err) {
    double id;
    TRY(carom_lines_value(r->file.lines, word, &id, err));
    const carom_numbered_row *found =
        r->ids.count && id != 0 ? bsearch(&id, r->ids.items, r->ids.count, sizeof *found, by_id) : NULL;
    if (!found)
        return lines_fail(err, r->file.lines, word,
                          "there is no atom %.0f; see that it is in Atoms, and that Atoms comes first", id);
    *atom = (uint32_t)(found - r->ids.items);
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

/* Only molecules have bonds, and spheres have no Masses. */
static carom_status guess_style(reader *r, int count, carom_error *err) {
    const int own = count > 7 ? count - 3 : count;
    const bool is_molecular = r->file.has_bond_types;
    r->style = own == 5                                                          ? STYLE_ATOMIC
               : own == 6 && is_molecular                                        ? STYLE_MOLECULAR
               : own == 7 && (is_molecular || r->file.snapshot->file.has_masses) ? STYLE_FULL
                                                                                 : STYLE_UNSAID;
    if (r->style != STYLE_UNSAID) return CAROM_OK;
    return lines_fail(
        err, r->file.lines, NULL, "the file does not say its atom style, and %d columns %s", count,
        own == 6   ? "fit several; give the source `style: charge` or `style: molecular`"
        : own == 7 ? "fit several; give the source `style: full` or `style: sphere`"
                   : "fit none that Carom has; write it as atomic, charge, bond, angle, molecular, full or sphere");
}

static carom_status read_trait(reader *r, char column, char *word, size_t i, carom_error *err) {
    carom_snapshot *snapshot = r->file.snapshot;
    carom_frame *frame = &snapshot->frame;
    if (column == 't') return find_type(r, ATOMS, word, (uint32_t *)&frame->type[i], err);
    double value;
    TRY(carom_lines_value(r->file.lines, word, &value, err));
    if (column == 'm' && value != rint(value))
        return lines_fail(err, r->file.lines, word, "%g is no molecule's id; give the source the right `style`", value);
    if (column == 'm' && value != 0 && !r->file.is_our_own) carom_snapshot_note_unused(snapshot, "molecule ids");
    if (column == 'q' && value != 0) carom_snapshot_note_unused(snapshot, "charges");
    if (column == 'd') frame->diameter[i] = value;
    if (column == 'r') frame->mass[i] = value * (frame->diameter[i] > 0 ? carom_ball_volume(3, frame->diameter[i]) : 1);
    if ((column != 'd' || value >= 0) && (column != 'r' || (frame->mass[i] > 0 && isfinite(frame->mass[i]))))
        return CAROM_OK;
    return lines_fail(err, r->file.lines, word,
                      "a density must be positive, and a diameter 0 or more; mend it, or give the right `style`");
}

static carom_status read_atom(reader *r, const section *s, char **words, int count, carom_error *err) {
    (void)s;
    const carom_lines *lines = r->file.lines;
    carom_frame *frame = &r->file.snapshot->frame;
    if (r->style == STYLE_UNSAID) TRY(guess_style(r, count, err));
    const char *traits = STYLE_COLUMNS[r->style];
    const int first = 1 + (int)strlen(traits);
    if (count != first + 3 && count != first + 6)
        return lines_fail(err, lines, NULL,
                          "the row has %d columns, and the style %s has %d, or %d with image flags; %s", count,
                          carom_atom_styles[r->style], first + 3, first + 6,
                          lines->has_newline ? "mend it, or give the source the right `style`"
                                             : "the file is cut off, so copy it again");
    carom_numbered_row number = {.row = frame->count};
    const size_t i = number.row;
    TRY(carom_lines_value(lines, words[0], &number.id, err));
    TRY(carom_frame_resize(frame, i + 1, err));
    if (!APPEND(r->ids, number)) return carom_out_of_memory(err);
    for (int k = 1; k < first; k++) TRY(read_trait(r, traits[k - 1], words[k], i, err));
    for (int k = 0; k < 3; k++) {
        double image = 0;
        TRY(carom_lines_value(lines, words[first + k], frame->position + 3 * i + k, err));
        if (count == first + 6) TRY(carom_lines_value(lines, words[first + 3 + k], &image, err));
        TRY(carom_lines_check_image(lines, image, frame->image + 3 * i + k, err));
    }
    size_t twice;
    if ((int64_t)frame->count == r->file.counts[ATOMS])
        TRY_AT(lines, NULL, carom_snapshot_order(r->file.snapshot, r->ids.items, &twice, err), err);
    return CAROM_OK;
}

static carom_status read_velocity(reader *r, const section *s, char **words, int count, carom_error *err) {
    (void)s;
    carom_snapshot *snapshot = r->file.snapshot;
    uint32_t atom;
    double values[6] = {0};
    TRY(expect_columns(r, count, r->style == STYLE_SPHERE ? 7 : 4, err));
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

/* The first three are in the order of their kinds. Those that end in Coeffs are passed over too. */
static const section SECTIONS[] = {{"Bonds", BONDS, false, read_group},
                                   {"Angles", ANGLES, false, read_group},
                                   {"Atoms", ATOMS, false, read_atom},
                                   {"Velocities", ATOMS, false, read_velocity},
                                   {"Masses", ATOMS, true, read_mass},
                                   {"Atom Type Labels", ATOMS, true, read_label},
                                   {"Bond Type Labels", BONDS, true, read_label},
                                   {"Angle Type Labels", ANGLES, true, read_label},
                                   {"Dihedral Type Labels"},
                                   {"Improper Type Labels"},
                                   {"Dihedrals"},
                                   {"Impropers"},
                                   {"Ellipsoids"},
                                   {"Lines"},
                                   {"Triangles"},
                                   {"Bodies"},
                                   {"CMAP"},
                                   {"Coeffs"}};

/* NULL unless the present line names a section. `name` gets its words, with single spaces. */
static const section *section_named(const reader *r, char name[TYPE_NAME_SIZE]) {
    const char *text = r->file.lines->text + strspn(r->file.lines->text, " \t");
    size_t length = 0;
    *name = '\0';
    if (!isalpha((unsigned char)*text)) return NULL;
    for (; *text && length + 1 < TYPE_NAME_SIZE; text++)
        if (!isblank((unsigned char)*text) || (text[1] && !isblank((unsigned char)text[1])))
            name[length++] = isblank((unsigned char)*text) ? ' ' : *text;
    name[length] = '\0';
    const char *last = strrchr(name, ' ');
    for (const section *s = SECTIONS; s < SECTIONS + COUNT_OF(SECTIONS); s++)
        if (strcmp(name, s->name) == 0 || (last && !s->read_row && strcmp(last + 1, s->name) == 0)) return s;
    return NULL;
}

static carom_status take_style(reader *r, carom_error *err) {
    static const char LACKED[] = " body bpm/sphere dielectric dipole dpd edpd electron ellipsoid hybrid line mdpd peri "
                                 "smd sph spin tdpd template tri ";
    char *cursor = r->file.comment, *word = carom_lines_word(&cursor), spaced[40];
    if (!word || r->style != STYLE_UNSAID) return CAROM_OK;
    snprintf(spaced, sizeof spaced, " %s ", word);
    if (*word && strstr(LACKED, spaced))
        return lines_fail(
            err, r->file.lines, word,
            "Carom lacks the atom style %s; write the file as atomic, charge, bond, angle, molecular, full or sphere",
            word);
    /* An accelerated style has a suffix. */
    word[strcspn(word, "/")] = '\0';
    for (int k = 0; carom_atom_styles[k]; k++)
        if (strcmp(word, carom_atom_styles[k]) == 0) r->style = k;
    return CAROM_OK;
}

/* Ends at the next section's name. */
static carom_status read_section(reader *r, const section *s, carom_error *err) {
    carom_data_file *f = &r->file;
    const unsigned bit = 1U << (s - SECTIONS);
    const int64_t rows = s->is_of_types ? (int64_t)f->types[s->kind].count : f->counts[s->kind];
    if (r->sections_read & bit)
        return lines_fail(err, f->lines, NULL, "the section %s is there twice; keep one", s->name);
    r->sections_read |= bit;
    if (s->read_row == read_atom) TRY(take_style(r, err));
    for (int64_t row = 0; row < rows; row++) {
        char *words[MOST_COLUMNS], name[TYPE_NAME_SIZE];
        if (!carom_data_next(f) || section_named(r, name))
            return lines_fail(err, f->lines, NULL, "%s ends after %" PRId64 " of its %" PRId64 " rows; %s", s->name,
                              row, rows,
                              f->has_line ? "see the header's count" : "the file is cut off, so copy it again");
        int count = 0;
        for (char *cursor = f->lines->text; count < MOST_COLUMNS && (words[count] = carom_lines_word(&cursor));)
            count++;
        TRY(s->read_row(r, s, words, count, err));
    }
    carom_data_next(f);
    return CAROM_OK;
}

static carom_status read_sections(reader *r, carom_error *err) {
    carom_data_file *f = &r->file;
    while (f->has_line) {
        char name[TYPE_NAME_SIZE];
        const section *s = section_named(r, name);
        if (!s)
            return lines_fail(err, f->lines, NULL,
                              *name ? "Carom lacks the section '%s'; remove it"
                                    : "%sa section's name should stand here; see the header's counts",
                              name);
        if (s->read_row) {
            TRY(read_section(r, s, err));
            continue;
        }
        carom_snapshot_note_unused(f->snapshot, name);
        while (carom_data_next(f) && !section_named(r, name)) continue;
    }
    for (int kind = 0; kind < COUNTED_KINDS; kind++)
        if (f->counts[kind] > 0 && !(r->sections_read >> kind & 1))
            return lines_fail(
                err, f->lines, NULL,
                "the file lacks the section %s, which its header counts; it may be cut off, so copy it again",
                SECTIONS[kind].name);
    return CAROM_OK;
}

static carom_status name_types(reader *r, carom_error *err) {
    carom_data_file *f = &r->file;
    carom_snapshot *snapshot = f->snapshot;
    carom_frame *frame = &snapshot->frame;
    int32_t types[CAROM_MOST_TYPES] = {0};
    for (size_t k = 0; k < f->types[ATOMS].count; k++)
        TRY(carom_snapshot_find_type(snapshot, f->types[ATOMS].items[k].text, &types[k], err));
    for (size_t i = 0; i < frame->count; i++) {
        if (r->style != STYLE_SPHERE) frame->mass[i] = r->masses[frame->type[i]];
        frame->type[i] = types[frame->type[i]];
    }
    for (int kind = 0; kind < GROUP_KINDS; kind++)
        for (size_t k = 0; k < f->types[kind].count; k++)
            if (!APPEND(snapshot->topology.of[kind].types, f->types[kind].items[k])) return carom_out_of_memory(err);
    if (r->style == STYLE_SPHERE) snapshot->file.has_masses = snapshot->file.has_diameters = true;
    if (f->dimensions != 3) carom_snapshot_guess_dimensions(snapshot);
    snapshot->file.seems_flat &= !f->is_our_own;
    return CAROM_OK;
}

carom_status carom_data_read(carom_lines *lines, int style, carom_snapshot *snapshot, carom_error *err) {
    reader r = {{lines, snapshot}, style};
    carom_status status = carom_data_read_header(&r.file, err);
    if (status == CAROM_OK) status = read_sections(&r, err);
    if (status == CAROM_OK) status = name_types(&r, err);
    for (int kind = 0; kind < COUNTED_KINDS; kind++) free(r.file.types[kind].items);
    free(r.ids.items);
    return status;
}
