#include "state/particle_columns.h"

#define NAME(name, doc) #name,
static const char *const NAMES[] = {CAROM_THERMO_COLUMNS(NAME) CAROM_EVENT_COLUMNS(NAME) CAROM_GRAIN_COLUMNS(NAME)
                                        CAROM_BODY_COLUMNS(NAME) CAROM_SHEAR_COLUMNS(NAME)};

void carom_particle_columns_declare_set(carom_column_list *columns, unsigned keys, const carom_engine *mean_under) {
    for (int key = 0; key < (int)COUNT_OF(NAMES); key++) {
        if (!(keys >> key & 1)) continue;
        const bool is_count = key == THERMO_collisions || key == THERMO_wall_collisions || key == THERMO_strain;
        const carom_column column = {.wall = OF_NO_WALL, .key = key, .is_count = is_count, .mean_under = mean_under};
        carom_column_declare(columns, column, "%s", NAMES[key]);
    }
}

static bool wall_ever_absorbs(const carom_model *model, int wall) {
    for (int k = 0; k < model->stage_count; k++)
        if (model->stages[k].walls.each[wall].surface.absorbs) return true;
    return false;
}

void carom_particle_columns_declare(const carom_model *model, carom_column_list *columns) {
    carom_particle_columns_declare_set(
        columns, COLUMN_SET(CAROM_THERMO_COLUMNS) & ~(1U << THERMO_step | 1U << THERMO_time), NULL);
    if (!columns->headline) columns->headline = NAMES[THERMO_temperature];
    for (int wall = 0; wall < model->walls.count; wall++) {
        const char *name = model->walls.each[wall].name;
        carom_column_declare_vector(columns, (carom_column){.wall = wall, .key = WALL_FORCE, .is_mean = true}, name);
        if (!wall_ever_absorbs(model, wall)) continue;
        carom_column absorbed = {.wall = wall, .key = WALL_ABSORBED, .is_count = true};
        carom_column_declare(columns, absorbed, "%s.absorbed", name);
        for (int type = 0; type < model->type_count; type++) {
            absorbed.key++;
            carom_column_declare(columns, absorbed, "%s.absorbed.%s", name, model->type_names[type]);
        }
    }
}

static void fill_wall(carom_state *state, int wall, const double *loads, const carom_mark *since) {
    const int types = state->model->type_count, first = TALLY_WALLS + wall * (3 + types);
    const double *tallies = state->tallies.totals + first;
    const double elapsed = state->now.time - since->time;
    for (int k = 0; k < WALL_LOAD_SUMS; k++) {
        const double impacts = k < 3 && elapsed > 0 ? (tallies[k] - since->tallies[first + k]) / elapsed : 0;
        *state_column(state, wall, WALL_FORCE + k) = impacts + (loads ? loads[wall * WALL_LOAD_SUMS + k] : 0);
    }
    double absorbed = 0;
    for (int type = 0; type < types; type++) {
        *state_column(state, wall, WALL_ABSORBED + 1 + type) = tallies[3 + type];
        absorbed += tallies[3 + type];
    }
    *state_column(state, wall, WALL_ABSORBED) = absorbed;
}

static double temperature_of(double energy, double degrees) { return degrees > 0 ? 2 * fmax(0, energy) / degrees : 0; }

void carom_particle_columns_fill(carom_state *state, const carom_totals *totals, dvec insets, bool pressure_is_mean,
                                 const carom_mark *since) {
    const double *tallies = state->tallies.totals;
    const double elapsed = state->now.time - since->time;
    const double volume = carom_box_volume(&state->frame.box) * share_between_faces(insets);
    double *row = state->row, *tensor = row + THERMO_pressure_xx;
    for (int k = 0; k < 6; k++) {
        tensor[k] = state->kinetic_pressure[k] = totals->pressure[k];
        if (pressure_is_mean && elapsed > 0)
            tensor[k] = (tensor[k] + since->kinetic_pressure[k]) / 2 +
                        (tallies[TALLY_VIRIAL + k] - since->tallies[TALLY_VIRIAL + k]) / (elapsed * volume);
    }
    const double heat = totals->kinetic_energy - totals->fixed_energy - totals->drift_energy + totals->body_spin;
    row[THERMO_particles] = totals->particles;
    row[THERMO_temperature] = temperature_of(heat, totals->degrees);
    *state_column(state, OF_NO_WALL, THERMO_translational_temperature) =
        temperature_of(heat - totals->body_turning, totals->degrees - totals->body_rotations);
    *state_column(state, OF_NO_WALL, THERMO_rotational_temperature) =
        temperature_of(totals->body_turning, totals->body_rotations);
    row[THERMO_kinetic_energy] = totals->kinetic_energy;
    row[THERMO_potential_energy] = totals->potential_energy;
    row[THERMO_total_energy] = totals->kinetic_energy + totals->potential_energy + totals->rotational_energy;
    row[THERMO_pressure] = (tensor[0] + tensor[1] + tensor[2]) / state->frame.box.dimensions;
    row[THERMO_volume] = volume;
    for (int k = 0; k < 3; k++) {
        row[THERMO_momentum_x + k] = totals->momentum[k];
        *state_column(state, OF_NO_WALL, THERMO_angular_momentum_x + k) = totals->angular_momentum[k];
    }
    *state_column(state, OF_NO_WALL, THERMO_strain) = totals->strain;
    *state_column(state, OF_NO_WALL, THERMO_packing) = totals->filled_volume / volume;
    *state_column(state, OF_NO_WALL, THERMO_collisions) = tallies[TALLY_PAIR_HALVES] / 2;
    *state_column(state, OF_NO_WALL, THERMO_wall_collisions) = tallies[TALLY_WALL_COLLISIONS];
    *state_column(state, OF_NO_WALL, THERMO_rotational_energy) = totals->rotational_energy;
    for (int wall = 0; wall < state->model->walls.count; wall++) fill_wall(state, wall, totals->wall_loads, since);
}
