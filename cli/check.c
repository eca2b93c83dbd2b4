#include "cli/commands.h"
#include "cli/progress.h"

#include <inttypes.h>

static void print_box(const carom_box *box) {
    printf("box        ");
    for (int k = 0; k < box->dimensions; k++)
        printf("%s%.6g%s", k ? " x " : "", box->size[k], box->periodic[k] ? "" : " (reflecting)");
    printf("%s; volume %.6g\n", carom_box_is_tilted(box) ? ", tilted" : "", carom_box_volume(box));
}

static void print_particles(const carom_plan *plan, const carom_frame *frame) {
    size_t population[CAROM_MOST_TYPES] = {0};
    double filled = 0;
    for (size_t i = 0; i < frame->count; i++) {
        population[frame->type[i]]++;
        filled += carom_ball_volume(frame->box.dimensions, frame->diameter[i]);
    }
    printf("particles  %zu", frame->count);
    for (int type = 0; type < plan->type_count; type++)
        printf("%s%s: %zu", type ? ", " : " (", plan->type_names[type], population[type]);
    const double volume = carom_box_volume(&frame->box);
    printf(")\ndensity    %.6g; packing %.6g\n", (double)frame->count / volume, filled / volume);
}

static void print_stage(const carom_stage *stage) {
    if (stage->method == METHOD_EVENTS) {
        printf("stage      %s: events for a time of %s%g\n", stage->name, stage->until.node ? "up to " : "",
               stage->duration);
        return;
    }
    const double cutoff = carom_pair_longest_cutoff(stage->def.pairs);
    printf("stage      %s: %s%" PRId64 " steps of %g, time %g", stage->name, stage->until.node ? "up to " : "",
           stage->steps, stage->def.dt, (double)stage->steps * stage->def.dt);
    if (cutoff > 0) printf(", cutoff %g", cutoff);
    if (stage->bath.node) printf(", thermostat at %s", stage->bath.node->text);
    putchar('\n');
}

int cli_check(const cli_options *options, carom_error *err) {
    carom_simulation *sim;
    TRY(cli_prepare(options, &sim, err));
    const carom_plan *plan = &sim->plan;
    const carom_needs needs = carom_initial_needs(plan, sim->device.is_gpu);
    printf("%s is valid.\n", plan->path);
    print_particles(plan, &sim->engines.frame);
    print_box(&plan->box);
    for (int k = 0; k < plan->walls.count; k++)
        printf("%s%s%s", k ? ", " : "walls      ", plan->walls.each[k].name, k + 1 < plan->walls.count ? "" : "\n");
    for (int k = 0; k < plan->stage_count; k++) print_stage(&plan->stages[k]);
    printf("output     ");
    for (int k = 0; k < plan->output_count; k++) printf("%s, ", plan->outputs[k].file);
    printf("summary.json, scene.yaml\ndevice     ");
    cli_print_device(stdout, &sim->device);
    if (sim->device.is_gpu)
        printf("\nmemory     about %.0f MB on the GPU, and %.0f MB on the host\n", ceil(1e-6 * needs.device_bytes),
               ceil(1e-6 * needs.host_bytes));
    else
        printf("\nmemory     about %.0f MB\n", ceil(1e-6 * (needs.device_bytes + needs.host_bytes)));
    carom_simulation_destroy(sim);
    return 0;
}
