/* MPI is loaded only under a launcher, so libcarom can serve a program that has another, or a host that has none. */
#include "core/arguments.h"
#include "core/library.h"
#include "core/mpi/comm.h"

#include <dlfcn.h>

carom_status carom_ranks_start(const char *device, carom_ranks **ranks, carom_error *error) {
    REFUSE_NULL(ranks, error);
    *ranks = NULL;
    const int launched = carom_ranks_launched();
    if (launched == 0 || launched == 1) return CAROM_OK;
    /* Open MPI's own plugins look for its symbols among the global ones. */
    void *library = carom_library_open(".", "libcarom-mpi.so", RTLD_NOW | RTLD_GLOBAL);
    __typeof__(&carom_mpi_start) start;
    if (library && carom_library_find(library, "carom_mpi_start", (void *)&start))
        return start(device ? device : "auto", launched, ranks, error);
    return carom_fail(error, CAROM_BAD_INPUT,
                      "this Carom was built without MPI, or cannot load it (%.500s), so the ranks would each do the "
                      "whole run; install libopenmpi-dev and build it again, or for separate runs set CAROM_NO_MPI=1",
                      dlerror());
}

int carom_ranks_index(const carom_ranks *ranks) { return ranks_own(ranks); }

void carom_ranks_stop(carom_ranks *ranks) {
    if (ranks) ranks->mpi->stop();
}
