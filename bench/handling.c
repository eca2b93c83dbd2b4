/* Grains in a turning drum, grains that are poured, and clumps. */
#include "bench/bench.h"
#include "embedded_drum_scene.h"

static void print_triangle(FILE *file, dvec a, dvec b, dvec c) {
    fprintf(file, "facet normal 0 0 0\nouter loop\n");
    const dvec corners[] = {a, b, c};
    for (int k = 0; k < 3; k++) fprintf(file, "vertex %.9g %.9g %.9g\n", corners[k].x, corners[k].y, corners[k].z);
    fprintf(file, "endloop\nendfacet\n");
}

/* A tube of 40,000 triangles, as long as the box. */
static carom_status write_drum(const char *path, double radius, double length, carom_error *err) {
    enum { AROUND = 200, ALONG = 100 };
    FILE *file = fopen(path, "w");
    if (!file) return carom_fail(err, CAROM_RUN_FAILED, "cannot write %s; make room on its disk", path);
    const double step = length / ALONG;
    fputs("solid drum\n", file);
    for (int k = 0; k < AROUND; k++) {
        const double from = 2 * CAROM_PI * k / AROUND, to = 2 * CAROM_PI * ((k + 1) % AROUND) / AROUND;
        dvec a = dvec_of(radius * cos(from), 0, radius * sin(from));
        dvec b = dvec_of(radius * cos(to), 0, radius * sin(to));
        for (int ring = 1; ring <= ALONG; ring++) {
            const dvec c = dvec_of(b.x, ring * step, b.z), d = dvec_of(a.x, c.y, a.z);
            print_triangle(file, a, c, b);
            print_triangle(file, a, d, c);
            a = d;
            b = c;
        }
    }
    fputs("endsolid\n", file);
    return fclose(file) == 0 ? CAROM_OK
                             : carom_fail(err, CAROM_RUN_FAILED, "cannot write %s; make room on its disk", path);
}

/* It is as full as the shipped one. Once the grains have fallen, the drum must bear their weight, less what
 * goes into their momentum. */
static carom_status time_drum(bench_run *run, const char *overrides, bench_timing *t, carom_error *err) {
    const int grains = run->spec->size[0];
    const double radius = 1e-3 * run->spec->size[1], length = 0.016 * grains / 2600 * pow(0.05 / radius, 2);
    char wall[256] = "", path[BENCH_PATH];
    if (run->spec->has_mesh) {
        TRY(bench_scratch_path(run, "drum.stl", path, err));
        TRY(write_drum(path, 0.998 * radius, length, err));
        snprintf(wall, sizeof wall,
                 "walls.drum.cylinder=null;walls.drum.hollow=null;walls.drum.mesh={file: %s};particles.0.region="
                 "{cylinder: {center: [0, 0, 0], axis: [0, 1, 0], radius: 0.99*R}}",
                 path);
    }
    TRY(bench_create(run, err, DRUM_SCENE, "R=%g;box.size.1=%g;particles.0.random=%d;turns=1e6;output=null;%s%s",
                     radius, length, grains, overrides, wall));
    TRY(carom_simulation_run(run->sim, (int64_t)(1.5 * sqrt(2 * radius / 9.81) / 1e-5), err));
    TRY(carom_simulation_thermo(run->sim, err));
    const double momentum = bench_column(run, "momentum_z");
    run->averaged = "drum.force_z";
    TRY(bench_time_steps(run, run->sim->state.particle_count, t, err));
    const double mass = grains * 2500 * CAROM_PI / 6 * (pow(0.004, 3) + 3 * pow(0.0024, 3)) / 4;
    t->checked = "weight";
    t->error =
        (t->mean + (bench_column(run, "momentum_z") - momentum) / (t->rows * ROW_STEPS * 1e-5)) / (-9.81 * mass) - 1;
    t->passes = fabs(t->error) < 0.1;
    return CAROM_OK;
}

carom_status bench_drum(bench_run *run, carom_error *err) {
    bench_timing t;
    TRY(time_drum(run, "", &t, err));
    return bench_report_particles(run, &t, "particle_steps_per_second", err);
}

/* A pivot makes even a round drum turn. */
carom_status bench_rotor(bench_run *run, carom_error *err) {
    bench_timing sliding, t;
    TRY(time_drum(run, "", &sliding, err));
    TRY(time_drum(run, "walls.drum.pivot=[0, 0, 0];", &t, err));
    TRY(bench_report_particles(run, &t, "particle_steps_per_second", err));
    bench_report_share(run, t.rate.median / sliding.rate.median, "a mesh that slides");
    return CAROM_OK;
}

/* A bed some ten clumps deep, once it has fallen. The floor must bear its weight, less what goes into its momentum. */
carom_status bench_clumps(bench_run *run, carom_error *err) {
    static const char BED[] =
        "carom: 1\n"
        "parameters: {n: 1000, w: sqrt(n/5.5)}\n"
        "box: {size: [w, w, 40], periodic: [true, true, false]}\n"
        "types: {A: {density: 1}}\n"
        "particles: [{molecules: n, rigid: true, template: {positions: [[0, 0, 0], [0.5, 0, 0], [0.25, 0.43, 0]]}}]\n"
        "forces: [{gravity: [0, 0, -1]}, {contact: hertz, young: 2e4, restitution: 0.2, friction: 0.5}]\n"
        "dynamics: {method: verlet, dt: 0.002}\n"
        "run: [{steps: 1e12}]\n";
    const size_t clumps = (size_t)run->spec->size[0];
    TRY(bench_create(run, err, BED, "n=%zu", clumps));
    TRY(carom_simulation_run(run->sim, 6000, err));
    TRY(carom_simulation_thermo(run->sim, err));
    const double momentum = bench_column(run, "momentum_z");
    const double mass = bench_column(run, "packing") * bench_column(run, "volume");
    bench_timing t;
    run->averaged = "z_min.force_z";
    TRY(bench_time_steps(run, clumps, &t, err));
    t.checked = "weight";
    t.error = (t.mean + (bench_column(run, "momentum_z") - momentum) / (t.rows * ROW_STEPS * 0.002)) / -mass - 1;
    t.passes = fabs(t.error) < 0.1;
    return bench_report_particles(run, &t, "particle_steps_per_second", err);
}

/* A bed ten grains deep grows by a hundred-thousandth at each step. All that are owed must have come, but for a batch.
 */
carom_status bench_pouring(bench_run *run, carom_error *err) {
    const double side = round(sqrt(run->spec->size[0] / 10.0)), each_step = 1e-5 * run->spec->size[0];
    TRY(bench_create(run, err, "carom: 1\ndynamics: {method: verlet, dt: 0.0015}\nrun: [{steps: 1e12}]",
                     "parameters={w: %g};box={size: [w, w, 40], periodic: [true, true, false]};particles=["
                     "{lattice: sc, spacing: 1, speed: 0.2, diameter: {uniform: [0.9, 1]}, "
                     "region: {block: {min: [0, 0, 0], max: [w, w, 10.4]}}}, "
                     "{random: 0, rate: %g/0.0015, diameter: {uniform: [0.9, 1]}, velocity: [0, 0, -2], "
                     "region: {block: {min: [0, 0, 24], max: [w, w, 34]}}}];forces=[{gravity: [0, 0, -1]}, "
                     "{contact: hertz, young: 2e4, poisson: 0.3, restitution: 0.2, friction: 0.6}]",
                     side, each_step));
    const carom_state *state = &run->sim->state;
    TRY(carom_simulation_thermo(run->sim, err));
    const double bed = bench_column(run, "particles");
    TRY(carom_simulation_run(run->sim, 4000, err));
    /* The rate counts only those that there were at the start of the timing. */
    bench_timing t;
    TRY(bench_time_steps(run, state->particle_count, &t, err));
    t.checked = "count";
    t.error = bench_column(run, "particles") / (bed + each_step * (double)state->now.step) - 1;
    t.passes = fabs(t.error) < 0.006;
    return bench_report_particles(run, &t, "particle_steps_per_second", err);
}
