#include "cli/commands.h"
#include "cli/progress.h"

carom_status cli_prepare(const cli_options *options, carom_simulation **simulation, carom_error *err) {
    carom_scene *scene;
    *simulation = NULL;
    TRY(carom_scene_open(options->operands[0], &scene, err));
    carom_status status = CAROM_OK;
    for (int k = 0; k < options->assignment_count && status == CAROM_OK; k++)
        status = carom_scene_set(scene, options->assignments[k], err);
    if (status == CAROM_OK)
        status = carom_simulation_prepare(scene, options->device, options->threads, simulation, err);
    carom_scene_destroy(scene);
    TRY(status);
    cli_print_warnings(&(*simulation)->plan, 0);
    return CAROM_OK;
}
