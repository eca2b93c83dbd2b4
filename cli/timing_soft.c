/* Timing polymers and grains. */
#include "cli/timing.h"

#include "embedded_chute_scene.h"
#include "embedded_polymer_scene.h"
#include "simulation/simulation.h"

enum { ROW_STEPS = 100, WARM_UP_STEPS = 2000 };

/* Sums over the timed rows. */
typedef struct {
    double rows, temperature, pressure, pressure_zz;
} means;

static carom_status time_last_stage(carom_simulation *sim, cli_timing *timing, means *m, carom_error *err) {
    double rates[TIMING_REPEATS];
    while (sim->stage + 1 < sim->plan.stage_count) TRY(carom_simulation_run(sim, ROW_STEPS, err));
    TRY(carom_simulation_run(sim, WARM_UP_STEPS, err));
    for (int k = 0; k < TIMING_REPEATS; k++) {
        const double began = carom_host_seconds(), rows_before = m->rows;
        while (carom_host_seconds() < began + 1) {
            TRY(carom_simulation_run(sim, ROW_STEPS, err));
            TRY(carom_simulation_thermo(sim, err));
            m->rows++, m->temperature += sim->row[THERMO_temperature], m->pressure += sim->row[THERMO_pressure];
            m->pressure_zz += sim->row[THERMO_pressure_zz];
        }
        rates[k] = (m->rows - rows_before) * ROW_STEPS * (double)sim->particles / (carom_host_seconds() - began);
    }
    *timing = cli_timing_of(sim, rates);
    timing->pressure = m->pressure / m->rows;
    return CAROM_OK;
}

carom_status cli_time_polymers(int chains, const char *device, int threads, cli_timing *timing, carom_error *err) {
    /* That of LAMMPS's log for its own benchmark, of the same model. */
    static const double PRESSURE = 4.66;
    const char *const overrides[] = {"beads=100", "run.2.steps=1e12", "output=[{thermo: thermo.csv, every: 100}]",
                                     NULL};
    carom_simulation *sim;
    means m = {0};
    carom_status status = cli_timing_create(POLYMER_SCENE, "chains", chains, overrides, device, threads, &sim, err);
    if (status == CAROM_OK) status = time_last_stage(sim, timing, &m, err);
    timing->checked = "temperature", timing->error = m.temperature / m.rows - 1;
    timing->passes = fabs(timing->error) < 0.04 && fabs(timing->pressure / PRESSURE - 1) < 0.04;
    carom_simulation_destroy(sim);
    return status;
}

/* Each level bears the weight of all above it, so the stress, summed over the layer, is the weight times its height. */
static carom_status check_weight(carom_simulation *sim, const means *m, cli_timing *timing, carom_error *err) {
    const carom_frame *frame = &sim->engines.frame;
    double height = 0, speed = 0, base = 0, fixed = 0;
    TRY(carom_simulation_fetch(sim, err));
    for (size_t i = 0; i < frame->count; i++) {
        const bool is_fixed = type_set_has(&sim->plan.fixed, frame->type[i]);
        *(is_fixed ? &base : &height) += frame->position[3 * i + 2], fixed += is_fixed, speed += frame->velocity[3 * i];
    }
    const double grains = (double)frame->count - fixed, gravity = -present_stage(sim)->def.gravity[2];
    timing->checked = "weight";
    timing->error =
        m->pressure_zz / m->rows * carom_box_volume(&frame->box) / (gravity * (height - grains * base / fixed)) - 1;
    timing->passes = fabs(timing->error) < 0.15 && speed > grains;
    return CAROM_OK;
}

carom_status cli_time_grains(int width, const char *device, int threads, cli_timing *timing, carom_error *err) {
    const char *const overrides[] = {"run.1.time=1e8", "output=[{thermo: thermo.csv, every: 100}]", NULL};
    carom_simulation *sim;
    means m = {0};
    carom_status status = cli_timing_create(CHUTE_SCENE, "width", width, overrides, device, threads, &sim, err);
    if (status == CAROM_OK) status = time_last_stage(sim, timing, &m, err);
    if (status == CAROM_OK) status = check_weight(sim, &m, timing, err);
    if (status == CAROM_OK && !sim->device.is_gpu && threads == 1) cli_time_lammps_grains(sim, timing->peers);
    carom_simulation_destroy(sim);
    return status;
}
