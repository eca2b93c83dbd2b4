#include "analysis/thermo.h"

#include "forces/wall_forces.h"
#include "lattice/step.h"

#include <string.h>

#define NAME(name, doc) #name,
const char *const carom_thermo_names[THERMO_COLUMNS + 1] = {CAROM_THERMO_COLUMNS(NAME) NULL};
static const char *const EVENT_NAMES[] = {CAROM_EVENT_COLUMNS(NAME)};
static const char *const GRAIN_NAMES[] = {CAROM_GRAIN_COLUMNS(NAME)};
static const char *const FLUID_NAMES[] = {CAROM_FLUID_COLUMNS(NAME)};

static bool add_column(carom_columns *columns, int tally, bool is_rate, const char *name) {
    columns->names[columns->count] = name;
    columns->sources[columns->count++] = (carom_column_source){tally, is_rate, -1};
    return name;
}

static bool add_fluid_columns(carom_arena *arena, const carom_columns_def *def, carom_columns *columns) {
    static const char *const LOAD_NAMES[LOADS] = {"force_x",  "force_y",  "force_z",  "torque_x",
                                                  "torque_y", "torque_z", "flow_rate"};
    bool ok = true;
    for (int k = 0; k <= THERMO_time; k++) add_column(columns, NOT_TALLIED, false, carom_thermo_names[k]);
    for (int k = 0; k < FLUID_COLUMNS; k++) add_column(columns, k, false, FLUID_NAMES[k]);
    for (int wall = 0; wall < def->walls.count; wall++)
        for (int k = 0; k < LOADS; k++)
            if (k < LOAD_TORQUE || (k == LOAD_FLOW ? def->of_walls[wall].has_flow : def->of_walls[wall].has_torque))
                ok &= add_column(columns, FLUID_COLUMNS + wall * LOADS + k, false,
                                 carom_arena_print(arena, "%s.%s", def->walls.each[wall].name, LOAD_NAMES[k]));
    return ok;
}

carom_status carom_columns_create(carom_arena *arena, const carom_columns_def *def, carom_columns *columns,
                                  carom_error *err) {
    const int most =
        THERMO_COLUMNS + (int)(COUNT_OF(EVENT_NAMES) + COUNT_OF(GRAIN_NAMES)) + def->walls.count * (LOADS + def->types);
    *columns = (carom_columns){.has_events = def->has_events, .has_grains = def->has_grains};
    TRY_TAKE(arena, columns->names, most + 3, err);
    TRY_TAKE(arena, columns->sources, most, err);
    if (def->has_fluid) return add_fluid_columns(arena, def, columns) ? CAROM_OK : carom_out_of_memory(err);
    bool ok = true;
    for (int k = 0; k < THERMO_COLUMNS; k++) add_column(columns, NOT_TALLIED, false, carom_thermo_names[k]);
    for (size_t k = 0; k < (def->has_events ? COUNT_OF(EVENT_NAMES) : def->has_grains); k++)
        add_column(columns, NOT_TALLIED, false, EVENT_NAMES[k]);
    columns->first_of_grains = columns->count;
    for (size_t k = 0; k < COUNT_OF(GRAIN_NAMES) && def->has_grains; k++)
        add_column(columns, NOT_TALLIED, false, GRAIN_NAMES[k]);
    for (int wall = 0; wall < def->walls.count; wall++) {
        const char *name = def->walls.each[wall].name;
        const int first = TALLY_WALLS + wall * (3 + def->types);
        for (int k = 0; k < (def->of_walls[wall].has_torque ? WALL_LOAD_SUMS : 3); k++) {
            ok &= add_column(columns, k < 3 ? first + k : NOT_TALLIED, k < 3,
                             carom_arena_print(arena, "%s.%s_%c", name, k < 3 ? "force" : "torque", "xyz"[k % 3]));
            columns->sources[columns->count - 1].load = wall * WALL_LOAD_SUMS + k;
        }
        if (!def->of_walls[wall].absorbs) continue;
        ok &= add_column(columns, SUM_OF_NEXT, false, carom_arena_print(arena, "%s.absorbed", name));
        for (int type = 0; type < def->types; type++)
            ok &= add_column(columns, first + 3 + type, false,
                             carom_arena_print(arena, "%s.absorbed.%s", name, def->type_names[type]));
    }
    return ok ? CAROM_OK : carom_out_of_memory(err);
}

static void fill_tallied(const carom_columns *columns, const double *tallies, const carom_mark *since, double elapsed,
                         double *row) {
    double following = 0;
    for (int k = columns->count - 1; k >= THERMO_COLUMNS; k--) {
        const carom_column_source source = columns->sources[k];
        if (source.tally == SUM_OF_NEXT) row[k] = following;
        if (source.tally >= 0 && !source.is_rate) row[k] = tallies[source.tally];
        if (source.is_rate) row[k] = elapsed > 0 ? (tallies[source.tally] - since->tallies[source.tally]) / elapsed : 0;
        following = source.tally >= 0 && !source.is_rate ? following + row[k] : 0;
    }
}

void carom_thermo_fill(const carom_columns *columns, const carom_reading *now, const carom_mark *since, double *row) {
    const carom_totals *totals = &now->totals;
    const double elapsed = now->time - since->time, volume = carom_box_volume(now->box);
    double *tensor = row + THERMO_pressure_xx;
    for (int k = 0; k < 6; k++) {
        tensor[k] = totals->pressure[k];
        if (now->is_of_events && elapsed > 0)
            tensor[k] = (tensor[k] + since->kinetic_pressure[k]) / 2 +
                        (now->tallies[TALLY_VIRIAL + k] - since->tallies[TALLY_VIRIAL + k]) / (elapsed * volume);
    }
    row[THERMO_step] = (double)now->step;
    row[THERMO_time] = now->time;
    row[THERMO_particles] = totals->particles;
    row[THERMO_temperature] =
        totals->degrees > 0 ? 2 * fmax(0, totals->kinetic_energy - totals->fixed_energy) / totals->degrees : 0;
    row[THERMO_kinetic_energy] = totals->kinetic_energy;
    row[THERMO_potential_energy] = totals->potential_energy;
    row[THERMO_total_energy] = totals->kinetic_energy + totals->potential_energy + totals->rotational_energy;
    row[THERMO_pressure] = (tensor[0] + tensor[1] + tensor[2]) / now->box->dimensions;
    row[THERMO_volume] = volume;
    for (int k = 0; k < 3; k++) row[THERMO_momentum_x + k] = totals->momentum[k];
    fill_tallied(columns, now->tallies, since, elapsed, row);
    for (int k = THERMO_COLUMNS; k < columns->count; k++) {
        const carom_column_source source = columns->sources[k];
        if (source.load >= 0)
            row[k] = (source.is_rate ? row[k] : 0) + (totals->wall_loads ? totals->wall_loads[source.load] : 0);
    }
    if (columns->has_events || columns->has_grains) row[THERMO_packing] = totals->filled_volume / volume;
    if (columns->has_grains) row[columns->first_of_grains] = totals->rotational_energy;
    for (int k = 0; k < 3 && columns->has_grains; k++)
        row[columns->first_of_grains + 1 + k] = totals->angular_momentum[k];
    if (!columns->has_events) return;
    row[THERMO_collisions] = now->tallies[TALLY_PAIR_HALVES] / 2;
    row[THERMO_wall_collisions] = now->tallies[TALLY_WALL_COLLISIONS];
}

void carom_thermo_fill_fluid(const carom_columns *columns, int64_t step, double time, const double *values,
                             double *row) {
    row[THERMO_step] = (double)step, row[THERMO_time] = time;
    for (int k = THERMO_time + 1; k < columns->count; k++) row[k] = values[columns->sources[k].tally];
}

bool carom_thermo_is_mean(const carom_columns *columns, bool is_of_events, int column) {
    const bool is_pressure =
        column == THERMO_pressure || (column >= THERMO_pressure_xx && column <= THERMO_pressure_yz);
    return columns->sources[column].is_rate || (is_pressure && is_of_events);
}

void carom_mark_set(carom_mark *mark, const carom_reading *now, int tally_length) {
    mark->time = now->time;
    memcpy(mark->kinetic_pressure, now->totals.pressure, sizeof mark->kinetic_pressure);
    memcpy(mark->tallies, now->tallies, (size_t)tally_length * sizeof *mark->tallies);
}
