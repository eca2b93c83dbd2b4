/* Prints docs/scene-reference.md, from the tables that the scene reader uses. */
#include "lattice/case/columns.h"
#include "state/particle_columns.h"
#include "tools/sections.h"

#include <stdio.h>

static const char INTRODUCTION[] =
    "# Scene reference\n\n"
    "<!-- Generated from the key tables: build/write_reference > docs/scene-reference.md -->\n\n"
    "A scene is a YAML map. An unknown or repeated key is an error. Units are any consistent set, with Boltzmann's\n"
    "constant 1. A vector has an entry for each dimension.\n\n"
    "Wherever a number stands, a [formula](formulas.md) of the `parameters` may stand. `t` counts from the start of\n"
    "the run, and `t_stage` from the start of the stage.\n\n"
    "| In formulas | |\n|---|---|\n"
    "| Operators | `+ - * / ^`, `< <= > >= == !=`, `&&`, `\\|\\|`, `a ? b : c` |\n"
    "| Constant | `pi` |\n"
    "| Functions; `log` and `ln` are natural, and angles in radians |";

static void print_form(const carom_key *key) {
    static const char *const KINDS[] = {[KEY_NUMBER] = "number",
                                        [KEY_INTEGER] = "whole number",
                                        [KEY_BOOLEAN] = "`true` or `false`",
                                        [KEY_TEXT] = "text",
                                        [KEY_CHOICE] = "",
                                        [KEY_VECTOR] = "vector",
                                        [KEY_COUNTS] = "vector of whole numbers",
                                        [KEY_LIST] = "list",
                                        [KEY_MAP] = "map",
                                        [KEY_OTHER] = ""};
    static const char *const RANGES[] = {
        [ANY_VALUE] = "", [NOT_NEGATIVE] = " ≥ 0", [POSITIVE] = " > 0", [FRACTION] = " from 0 to 1"};
    printf("%s%s", key->form ? key->form : KINDS[key->kind], RANGES[key->range]);
    for (int k = 0; key->choices && key->choices[k]; k++) printf("%s`%s`", k ? ", " : "", key->choices[k]);
}

static void print_key(const carom_section *section, const carom_key *key) {
    printf("| `%s` | ", key->name);
    print_form(key);
    if (key->fallback)
        printf(" | `%s` | ", key->fallback);
    else
        printf(" | %s | ", key->required && !key->group ? "required" : "");
    for (int variant = 0, named = 0; key->only >> variant; variant++)
        if (key->only >> variant & 1)
            printf("%s`%s`%s", named++ ? ", " : "For ", section->variants[variant],
                   key->only >> variant == 1 ? ". " : "");
    printf("%s |\n", key->doc);
}

/* Returns false if the section has no such group. */
static bool print_group(const carom_section *section, int group) {
    int members = 0;
    for (const carom_key *key = section->keys; key < section->keys + section->count; key++) {
        if (key->group != group) continue;
        if (members++ == 0)
            printf("%s%s one of", group == 1 ? "\n" : " ", key->required ? "Give exactly" : "Give at most");
        printf("%s `%s`", members > 1 ? "," : "", key->name);
    }
    if (members > 0) putchar('.');
    return members > 0;
}

static void print_section(const carom_section *section) {
    printf("\n## %s\n", section->title);
    if (section->doc) printf("\n%s\n", section->doc);
    int group = 1;
    while (print_group(section, group)) group++;
    printf("%s\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n", group > 1 ? "\n" : "");
    for (size_t k = 0; k < section->count; k++) print_key(section, &section->keys[k]);
}

int main(void) {
    fputs(INTRODUCTION, stdout);
    for (const char *const *name = carom_function_names; *name; name++) printf(" `%s`", *name);
    puts(" |");
    const carom_named_section *each = all_sections();
    if (!each) return 1;
    for (; each->name; each++) print_section(each->section);
    puts("\n## Thermo columns\n\nEvery run has `step` and `time`. With particles:\n\n| Column | Meaning |\n|---|---|");
#define PRINT_COLUMN(name, doc) printf("| `%s` | %s |\n", #name, doc);
    CAROM_THERMO_COLUMNS(PRINT_COLUMN)
    puts("\nIf any stage uses `events`:\n\n| Column | Meaning |\n|---|---|");
    CAROM_EVENT_COLUMNS(PRINT_COLUMN)
    puts("\nWith contacts or resolved spheres, `packing` and:\n\n| Column | Meaning |\n|---|---|");
    CAROM_GRAIN_COLUMNS(PRINT_COLUMN)
    puts("\nWith rigid bodies, the angular momentum and:\n\n| Column | Meaning |\n|---|---|");
    CAROM_BODY_COLUMNS(PRINT_COLUMN)
    puts("\nUnder shear:\n\n| Column | Meaning |\n|---|---|");
    CAROM_SHEAR_COLUMNS(PRINT_COLUMN)
    puts("\nWith a fluid:\n\n| Column | Meaning |\n|---|---|");
    CAROM_FLUID_COLUMNS(PRINT_COLUMN)
    puts(
        "| `permeability` | [By Darcy's law](fluid.md#permeability), where a uniform fluid is driven through solids |\n"
        "| `NAME.total`, `.min`, `.max` | Of each scalar: its integral over the fluid and the solids that conduct, and "
        "its extremes |\n"
        "| `second.volume`, `.center_x`, `.velocity_x`, ... | Of a [second phase](droplets.md#what-it-gives) |");
    puts("\nWith an ensemble:\n\n| Column | Meaning |\n|---|---|\n"
         "| `members` | Those that are still running |\n"
         "| `stopped` | Those that have met the `stop`, if there is one |\n"
         "| `failed` | Those that have blown up, or run out of steps |\n"
         "| `NAME.mean`, `NAME.std` | Of each variable, observable and exponent, over the members that have not "
         "failed; and of `stop_time`, over the stopped. The deviation divides by their number |");
    puts("\nWith a grid:\n\n| Column | Meaning |\n|---|---|\n"
         "| `NAME.total`, `.min`, `.max` | Of each field: its integral over the cells that are not solid, and its "
         "extremes |\n"
         "| `NAME` | The integral of each formula under `observe` |\n"
         "| `NAME.norm` | Of a wave function: the integral of its density |\n"
         "| `NAME.energy`, `.chemical_potential` | Its energy in the turning frame, and the mean of its Hamiltonian |\n"
         "| `NAME.angular_momentum` | About z through the middle of the box |");
    puts("\nWith photons, as shares of the light launched. Each has its standard error, such as `absorbed.error`.\n\n"
         "| Column | Meaning |\n|---|---|\n"
         "| `absorbed` | In all media |\n"
         "| `REGION.absorbed`, `label_N.absorbed` | In that region, or in the voxels of that label |\n"
         "| `WALL.received` | By that wall or face |\n"
         "| `lost` | Still flying at `max_time`, or never in the box |");
    puts("\nFor each wall, the faces of the box too:\n\n| Column | Meaning |\n|---|---|\n"
         "| `NAME.force_x`, `_y`, `_z` | The force on it. From particles that it reflects or absorbs, the mean since "
         "the last row, and 0 in the "
         "first; from contacts, wall forces and a fluid, the present one |\n"
         "| `NAME.torque_x`, `_y`, `_z` | The torque of contacts, wall forces or the fluid, unless it is a plane that "
         "does not turn. Each "
         "copy's is about its own centre |\n"
         "| `NAME.flow_rate` | At an inflow or an open face: the mass that leaves per time, over the density |\n"
         "| `NAME.pressure` | There too: the fluid's pressure, as a mean over the part of the face that it touches |\n"
         "| `NAME.absorbed`, `NAME.absorbed.TYPE` | Since the start of the run, if it absorbs in any stage |\n"
         "| `NAME.SCALAR_flux` | Where it holds that scalar, or lets fluid through: the amount that leaves per time, "
         "carried and diffused |");
    return 0;
}
