#include "io/lammps/data_file.h"

#include "io/fast_rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Types are numbered. Names that are all numbers stay as they are; others count from 1 in their order. */
typedef struct {
    int of[CAROM_MAX_TYPES], highest;
} numbering;

static numbering number_types(const carom_frame_view *view) {
    numbering n = {0};
    bool are_numbers = true;
    for (int k = 0; k < view->type_count && are_numbers; k++) {
        const char *name = view->type_names[k];
        n.of[k] =
            *name != '0' && strlen(name) <= 3 && !name[strspn(name, "0123456789")] ? (int)strtol(name, NULL, 10) : 0;
        are_numbers = n.of[k] > 0 && n.of[k] <= CAROM_MAX_TYPES;
    }
    for (int k = 0; k < view->type_count; k++) {
        if (!are_numbers) n.of[k] = k + 1;
        if (n.of[k] > n.highest) n.highest = n.of[k];
    }
    return n;
}

typedef struct {
    double low[3], high[3], tilts[3];
    char boundary[9];
} lammps_box;

static lammps_box box_of(const carom_box *box) {
    lammps_box b = {.tilts = {box->tilt[0] * box->size[1], box->tilt[1] * box->size[2], box->tilt[2] * box->size[2]},
                    .boundary = "pp pp pp"};
    for (size_t k = 0; k < 3; k++) {
        const bool is_flat = k == 2 && box->dimensions == 2;
        b.low[k] = is_flat ? -0.5 : box->origin[k];
        b.high[k] = b.low[k] + box->size[k];
        if (!box->periodic[k] && !is_flat) b.boundary[3 * k] = b.boundary[3 * k + 1] = 'f';
    }
    return b;
}

static int64_t id_of(const carom_frame *frame, size_t i) {
    return (int64_t)frame_attribute(frame, ATTRIBUTE_user_id, i);
}

/* What the rows of one section are printed from. */
typedef struct {
    const carom_frame *frame;
    const numbering *types;
    bool has_spins;
    unsigned attributes;
    const char *columns;  /* of a data file's atoms */
    const uint32_t *sets; /* stand in for molecule ids, unless they are NULL */
    const carom_measured_column *measured;
    int measured_count;
} section;

static char *put_image(char *at, const carom_frame *frame, size_t i) {
    for (size_t k = 0; k < 3; k++) at = carom_put_integer(at, frame->image[3 * i + k], ' ');
    return at;
}

static char *end_row(const section *s, size_t i, char *at) {
    if (s->has_spins) at = put_reals(at, s->frame->spin + 3 * i, 3);
    FOR_ATTRIBUTES(k, s->attributes) at = put_reals(at, s->frame->attribute[k] + i, 1);
    for (int k = 0; k < s->measured_count; k++)
        at = put_reals(at, s->measured[k].values + i * (size_t)s->measured[k].width, s->measured[k].width);
    at[-1] = '\n';
    return at;
}

static void print_section(FILE *stream, const carom_frame_view *view, char *(*put)(const void *, size_t, char *),
                          section s) {
    enum { MOST_COLUMNS = 32 + ATTRIBUTES + MAX_MEASURED_COLUMNS * MAX_MEASURED_WIDTH };
    s.frame = view->frame;
    carom_ordered_write_begin(view->ordered_write);
    carom_fast_rows_print(stream, (carom_fast_rows){.count = view->frame->count,
                                                    .longest = (size_t)MOST_COLUMNS * LONGEST_NUMBER,
                                                    .put = put,
                                                    .context = &s,
                                                    .threads = view->threads});
    carom_ordered_write_end(view->ordered_write, stream);
}

static char *put_dump_row(const void *context, size_t i, char *at) {
    const section *s = context;
    const carom_frame *frame = s->frame;
    at = carom_put_integer(at, id_of(frame, i), ' ');
    at = carom_put_integer(at, s->types->of[frame->type[i]], ' ');
    at = put_reals(at, frame->position + 3 * i, 3);
    at = put_image(at, frame, i);
    at = put_reals(at, frame->velocity + 3 * i, 3);
    at = put_reals(at, (const double[]){frame->diameter[i], frame->mass[i]}, 2);
    return end_row(s, i, at);
}

void carom_dump_write_heading(FILE *stream, int64_t step, const char *noun, size_t count, const carom_box *box) {
    const lammps_box b = box_of(box);
    const bool is_tilted = carom_box_is_tilted(box);
    /* LAMMPS allows an ITEM: TIME too, but MDAnalysis and MDTraj count on a heading of nine lines. */
    fprintf(stream, "ITEM: TIMESTEP\n%" PRId64 "\nITEM: NUMBER OF %s\n%zu\nITEM: BOX BOUNDS %s%s\n", step, noun, count,
            is_tilted ? "xy xz yz " : "", b.boundary);
    /* A dump gives the bounds of the whole tilted box. */
    const double leans[3][2] = {{b.tilts[0], b.tilts[1]}, {b.tilts[2], 0}, {0, 0}};
    for (int k = 0; k < 3; k++) {
        fprintf(stream, "%.17g %.17g", b.low[k] + fmin(0, leans[k][0]) + fmin(0, leans[k][1]),
                b.high[k] + fmax(0, leans[k][0]) + fmax(0, leans[k][1]));
        if (is_tilted) fprintf(stream, " %.17g", b.tilts[k]);
        fputc('\n', stream);
    }
}

void carom_dump_write(FILE *stream, const carom_frame_view *view) {
    const carom_frame *frame = view->frame;
    const numbering types = number_types(view);
    carom_dump_write_heading(stream, view->step, "ATOMS", frame_total(frame), &frame->box);
    fprintf(stream, "ITEM: ATOMS id type x y z ix iy iz vx vy vz diameter mass%s",
            frame->has_spins ? " omegax omegay omegaz" : "");
    unsigned appended = 0;
    FOR_ATTRIBUTES(k, frame->attributes & ~ATTRIBUTE_BIT(user_id)) {
        if (!carom_attributes[k].columns[IN_DUMP][0]) continue;
        fprintf(stream, " %s", carom_attributes[k].columns[IN_DUMP][0]);
        appended |= 1U << k;
    }
    for (int k = 0; k < view->measured_count; k++) fprintf(stream, " %s", view->measured[k].in_dump);
    fputc('\n', stream);
    print_section(stream, view, put_dump_row,
                  (section){.types = &types,
                            .has_spins = frame->has_spins,
                            .attributes = appended,
                            .measured = view->measured,
                            .measured_count = view->measured_count});
}

/* Gives each type's mass, which is 1 for one that has no particle. */
static bool are_plain(const carom_frame *frame, double masses[CAROM_MAX_TYPES]) {
    bool differ = frame->has_spins;
    for (int k = 0; k < CAROM_MAX_TYPES; k++) masses[k] = 0;
    for (size_t i = 0; i < frame->count; i++) masses[frame->type[i]] = frame->mass[i];
    carom_allreduce_max(frame->ranks, masses, CAROM_MAX_TYPES, NULL);
    for (int k = 0; k < CAROM_MAX_TYPES; k++) masses[k] += masses[k] == 0;
    for (size_t i = 0; i < frame->count; i++)
        differ |= frame->diameter[i] != 1 || frame->mass[i] != masses[frame->type[i]];
    carom_allreduce_any(frame->ranks, &differ, NULL);
    return !differ;
}

bool carom_data_can_hold(const carom_frame_view *view) {
    double masses[CAROM_MAX_TYPES];
    return topology_is_empty(view->topology) || are_plain(view->frame, masses);
}

static void write_header(FILE *stream, const carom_frame_view *view, const numbering *types) {
    const lammps_box b = box_of(&view->frame->box);
    fprintf(stream, OWN_DATA_TITLE ", timestep = %" PRId64 ", time = %.15g, dimension = %d, boundary = %s\n\n",
            view->step, view->time, view->frame->box.dimensions, b.boundary);
    fprintf(stream, "%zu atoms\n%d atom types\n", frame_total(view->frame), types->highest);
    for (int k = 0; k < view->type_count; k++)
        fprintf(stream, "# atom type %d is %s\n", types->of[k], view->type_names[k]);
    for (int kind = 0; kind < GROUP_KINDS; kind++) {
        const carom_groups *groups = &view->topology->of[kind];
        const char *noun = carom_group_kinds[kind].noun;
        if (groups->list.count == 0) continue;
        fprintf(stream, "%zu %ss\n%zu %s types\n", groups->list.count, noun, groups->types.count, noun);
        for (size_t k = 0; k < groups->types.count; k++)
            fprintf(stream, "# %s type %zu is %s\n", noun, k + 1, groups->types.items[k].text);
    }
    fputc('\n', stream);
    for (int k = 0; k < 3; k++) fprintf(stream, "%.17g %.17g %clo %chi\n", b.low[k], b.high[k], "xyz"[k], "xyz"[k]);
    if (carom_box_is_tilted(&view->frame->box))
        fprintf(stream, "%.17g %.17g %.17g xy xz yz\n", b.tilts[0], b.tilts[1], b.tilts[2]);
}

/* The plainest that holds the particles. `name` gets the comment after `Atoms`. */
static carom_atom_style choose_style(const carom_frame_view *view, bool is_plain, char name[32]) {
    const int members = carom_topology_most_members(view->topology);
    const bool has_molecules = members > 0 || view->frame->attributes & ATTRIBUTE_BIT(molecule);
    carom_atom_style style = {.name = members == 2    ? STYLE_BOND
                                      : members == 3  ? STYLE_ANGLE
                                      : has_molecules ? STYLE_MOLECULAR
                                                      : STYLE_ATOMIC};
    if (view->frame->attributes & ATTRIBUTE_BIT(charge)) style.name = has_molecules ? STYLE_FULL : STYLE_CHARGE;
    const bool needs_spheres = !is_plain && members == 0, is_hybrid = needs_spheres && style.name != STYLE_ATOMIC;
    if (needs_spheres && !is_hybrid) style.name = STYLE_SPHERE;
    snprintf(name, 32, "%s%s", is_hybrid ? "hybrid sphere " : "", carom_atom_styles[style.name]);
    if (is_hybrid) {
        carom_atom_style_add(&style, "sphere");
        carom_atom_style_add(&style, carom_atom_styles[style.name]);
        style.name = STYLE_HYBRID;
    }
    return style;
}

static double column_value(const carom_frame *frame, size_t i, char column) {
    const double d = frame->diameter[i];
    for (int k = 0; k < ATTRIBUTES; k++)
        if (carom_attributes[k].data == column) return frame_attribute(frame, k, i);
    /* LAMMPS weighs a disk as a sphere too, and takes a point's density for its mass. */
    if (column == 'r') return frame->mass[i] / (d > 0 ? carom_ball_volume(3, d) : 1);
    return column == 'd' ? d : frame->position[3 * i + (size_t)(column - 'x')];
}

static char *put_atom(const void *context, size_t i, char *at) {
    const section *s = context;
    const carom_frame *frame = s->frame;
    at = carom_put_integer(at, id_of(frame, i), ' ');
    for (const char *column = s->columns; *column; column++)
        at = *column == 't'              ? carom_put_integer(at, s->types->of[frame->type[i]], ' ')
             : *column == 'm' && s->sets ? carom_put_integer(at, s->sets[frame->before + i], ' ')
                                         : carom_put_real(at, column_value(frame, i, *column), 17, ' ');
    at = put_image(at, frame, i);
    if (frame_attribute(frame, ATTRIBUTE_rigid, i) != 0) at = stpcpy(at, "#" DATA_RIGID_COMMENT " ");
    return end_row(s, i, at);
}

static char *put_velocity(const void *context, size_t i, char *at) {
    const section *s = context;
    at = carom_put_integer(at, id_of(s->frame, i), ' ');
    return end_row(s, i, put_reals(at, s->frame->velocity + 3 * i, 3));
}

static void write_atoms(FILE *stream, const carom_frame_view *view, const numbering *types,
                        const carom_atom_style *style, const uint32_t *sets) {
    char columns[32];
    carom_atom_style_columns(style, columns);
    print_section(stream, view, put_atom, (section){.types = types, .columns = columns, .sets = sets});
    fputs("\nVelocities\n\n", stream);
    print_section(stream, view, put_velocity, (section){.has_spins = strchr(columns, 'd')});
}

/* The first rank writes them all, and so needs the ids of every slice. */
static bool write_groups(FILE *stream, const carom_frame_view *view) {
    size_t bytes = view->frame->count * sizeof(int64_t);
    int64_t *ids = malloc(bytes + 1);
    for (size_t i = 0; i < view->frame->count && ids; i++) ids[i] = id_of(view->frame, i);
    const bool has_ids = ids && carom_allgatherv(view->frame->ranks, (void **)&ids, &bytes, NULL) == CAROM_OK;
    for (int kind = 0; kind < GROUP_KINDS && has_ids && ranks_is_first(view->frame->ranks); kind++) {
        const carom_groups *groups = &view->topology->of[kind];
        if (groups->list.count > 0) fprintf(stream, "\n%ss\n\n", carom_group_kinds[kind].title);
        for (size_t k = 0; k < groups->list.count; k++) {
            fprintf(stream, "%zu %" PRIu32, k + 1, groups->list.items[k].type + 1);
            for (int m = 0; m < members_of(kind); m++)
                fprintf(stream, " %" PRId64, ids[groups->list.items[k].member[m]]);
            fputc('\n', stream);
        }
    }
    free(ids);
    return has_ids;
}

bool carom_data_write(FILE *stream, const carom_frame_view *frame_view) {
    carom_frame frame = *frame_view->frame;
    carom_frame_view own = *frame_view, *view = &own;
    frame.has_serials &= !own.numbers_data_anew;
    own.frame = &frame;
    const numbering types = number_types(view);
    double masses[CAROM_MAX_TYPES];
    char style_name[32];
    const carom_atom_style style = choose_style(view, are_plain(view->frame, masses), style_name);
    const bool is_bonded = !topology_is_empty(view->topology);
    uint32_t *sets = NULL;
    if (is_bonded && !(view->frame->attributes & ATTRIBUTE_BIT(molecule))) {
        sets = malloc(frame_total(view->frame) * sizeof *sets);
        if (!sets) return false;
        carom_topology_molecules(view->topology, frame_total(view->frame), sets);
    }
    write_header(stream, view, &types);
    if (style.name != STYLE_SPHERE) fputs("\nMasses\n\n", stream);
    for (int number = 1; number <= types.highest && style.name != STYLE_SPHERE; number++) {
        double mass = 1;
        for (int k = 0; k < view->type_count; k++)
            if (types.of[k] == number) mass = masses[k];
        fprintf(stream, "%d %.17g\n", number, mass);
    }
    if (frame_total(view->frame) > 0) {
        fprintf(stream, "\nAtoms # %s\n\n", style_name);
        write_atoms(stream, view, &types, &style, sets);
    }
    free(sets);
    return (!is_bonded || write_groups(stream, view)) && ordered_write_is_sound(view->ordered_write);
}
