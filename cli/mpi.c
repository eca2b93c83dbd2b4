#include "cli/mpi.h"

#include <stdio.h>

static carom_ranks *world;

carom_status cli_world_start(const char *device, carom_error *err) {
    TRY(carom_ranks_start(device, &world, err));
    if (cli_speaks() || freopen("/dev/null", "w", stdout)) return CAROM_OK;
    return carom_fail(err, CAROM_RUN_FAILED, "cannot open /dev/null; see that the host has it");
}

carom_ranks *cli_world(void) { return world; }

carom_status cli_world_match(const cli_options *o, carom_error *err) {
    if (!world) return CAROM_OK;
    char flags[128];
    snprintf(flags, sizeof flags, "%d %d %d %d %d %d %d %d %d", (int)o->command, o->operand_count, o->assignment_count,
             o->variation_count, o->resume, o->no_checkpoint, o->overwrite, o->help, o->version);
    TRY(carom_ranks_match(world, flags, "commands", err));
    for (int k = 0; k < o->operand_count; k++) TRY(carom_ranks_match(world, o->operands[k], "operands", err));
    for (int k = 0; k < o->assignment_count; k++) TRY(carom_ranks_match(world, o->assignments[k], "settings", err));
    for (int k = 0; k < o->variation_count; k++) TRY(carom_ranks_match(world, o->variations[k], "settings", err));
    return carom_ranks_match(world, o->folder ? o->folder : "", "folders", err);
}

int cli_world_stop(int status, carom_error *err) {
    status = carom_ranks_conclude(world, status, err);
    if (status != 0 && cli_speaks()) fprintf(stderr, "%s\n", err->message);
    fflush(stdout);
    carom_ranks_stop(world);
    return status;
}

bool cli_speaks(void) { return carom_ranks_index(world) == 0; }
