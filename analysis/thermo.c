#include "analysis/thermo.h"

#define NAME(name, doc) #name,
const char *const carom_thermo_names[THERMO_COLUMNS + 1] = {CAROM_THERMO_COLUMNS(NAME) NULL};

carom_status carom_thermo_measure(carom_stepper *stepper, double time, double row[THERMO_COLUMNS], carom_error *err) {
    carom_totals totals;
    TRY(carom_stepper_observe(stepper, &totals, err));
    const double degrees = stepper->verlet.thermostat.degrees;
    row[THERMO_step] = (double)stepper_step(stepper);
    row[THERMO_time] = time;
    row[THERMO_particles] = stepper->verlet.particles.count;
    row[THERMO_temperature] = degrees > 0 ? 2 * totals.kinetic_energy / degrees : 0;
    row[THERMO_kinetic_energy] = totals.kinetic_energy;
    row[THERMO_potential_energy] = totals.potential_energy;
    row[THERMO_total_energy] = totals.kinetic_energy + totals.potential_energy;
    row[THERMO_pressure] = (totals.pressure[0] + totals.pressure[1] + totals.pressure[2]) / stepper->box.dimensions;
    row[THERMO_volume] = carom_box_volume(&stepper->box);
    for (int k = 0; k < 3; k++) row[THERMO_momentum_x + k] = totals.momentum[k];
    for (int k = 0; k < 6; k++) row[THERMO_pressure_xx + k] = totals.pressure[k];
    return CAROM_OK;
}
