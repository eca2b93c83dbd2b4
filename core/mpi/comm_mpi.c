/* libcarom-mpi: the only file that knows MPI. A failure of MPI's own ends the job, as is its default. */
#include "core/device/device.h"
#include "core/dynarray.h"
#include "core/mpi/comm.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

/* NOLINTBEGIN(bugprone-casting-through-void): Open MPI's constants are such casts. */

/* MPI counts in an int. */
enum { MAX_AT_ONCE = 1 << 30 };

/* MPI is one to a process. */
static carom_ranks world;
static DYNARRAY(MPI_Request) pending;

static int piece_of(size_t left) { return left < MAX_AT_ONCE ? (int)left : MAX_AT_ONCE; }

static void reduce(carom_reduction reduction, void *values, size_t count) {
    MPI_Datatype type = reduction == MAX_REAL ? MPI_DOUBLE : reduction == SUM_INT ? MPI_UINT64_T : MPI_INT64_T;
    for (size_t first = 0; first < count; first += MAX_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, (uint64_t *)values + first, piece_of(count - first), type,
                      reduction == SUM_INT ? MPI_SUM : MPI_MAX, MPI_COMM_WORLD);
}

static void gather(const void *own, size_t bytes, void *all) {
    MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static void transpose(const int64_t *to_each, int64_t *from_each) {
    MPI_Alltoall(to_each, 1, MPI_INT64_T, from_each, 1, MPI_INT64_T, MPI_COMM_WORLD);
}

static void broadcast(int from, void *data, size_t bytes) {
    for (size_t first = 0; first < bytes; first += MAX_AT_ONCE)
        MPI_Bcast((char *)data + first, piece_of(bytes - first), MPI_BYTE, from, MPI_COMM_WORLD);
}

static void post(carom_message m) {
    for (size_t first = 0; first < m.bytes; first += MAX_AT_ONCE) {
        MPI_Request none = MPI_REQUEST_NULL;
        if (!carom_append((void *)&pending.items, &pending.count, &pending.capacity, (const void *)&none,
                          sizeof(MPI_Request)))
            MPI_Abort(MPI_COMM_WORLD, CAROM_RUN_FAILED);
        MPI_Request *request = &pending.items[pending.count - 1];
        char *data = (char *)m.data + first;
        if (m.is_sent)
            MPI_Isend(data, piece_of(m.bytes - first), MPI_BYTE, m.peer, m.tag, MPI_COMM_WORLD, request);
        else
            MPI_Irecv(data, piece_of(m.bytes - first), MPI_BYTE, m.peer, m.tag, MPI_COMM_WORLD, request);
    }
}

static void finish(void) {
    MPI_Waitall((int)pending.count, pending.items, MPI_STATUSES_IGNORE);
    pending.count = 0;
}

/* Open MPI can be asked. MPICH and MVAPICH take device memory when these variables tell them to. */
static bool reaches_gpus(void) {
    if (carom_host_has_switch("CAROM_NO_GPU_MPI")) return false;
#ifdef OMPI_HAVE_MPI_EXT_CUDA
    return MPIX_Query_cuda_support() == 1;
#else
    const char *mpich = getenv("MPICH_GPU_SUPPORT_ENABLED"), *mvapich = getenv("MV2_USE_CUDA");
    return (mpich && strcmp(mpich, "1") == 0) || (mvapich && strcmp(mvapich, "1") == 0);
#endif
}

/* An MPI may tie itself to the GPU that is current as it starts, when only the launcher can tell a rank its turn.
 * Slurm's variable comes last, as the other launchers inherit it. */
static void choose_gpu_early(const char *device) {
    static const char *const TURNS[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                        "PALS_LOCAL_RANKID", "SLURM_LOCALID"};
    const char *turn = NULL;
    for (size_t k = 0; k < COUNT_OF(TURNS) && !turn; k++) turn = getenv(TURNS[k]);
    if (turn) carom_device_anticipate((int)strtol(turn, NULL, 10), device);
}

static void stop(void) {
    free((void *)pending.items);
    MPI_Finalize();
}

carom_status carom_mpi_start(const char *device, int launched, carom_ranks **ranks, carom_error *err) {
    static const carom_mpi_calls MPI_CALLS = {.reduce = reduce,
                                              .gather = gather,
                                              .transpose = transpose,
                                              .broadcast = broadcast,
                                              .post = post,
                                              .finish = finish,
                                              .stop = stop};
    int threading;
    MPI_Comm here;
    choose_gpu_early(device);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    world = (carom_ranks){.reaches_gpus = reaches_gpus(), .mpi = &MPI_CALLS};
    MPI_Comm_rank(MPI_COMM_WORLD, &world.own);
    MPI_Comm_size(MPI_COMM_WORLD, &world.count);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, world.own, MPI_INFO_NULL, &here);
    MPI_Comm_rank(here, &world.own_here);
    MPI_Comm_size(here, &world.count_here);
    MPI_Comm_free(&here);
    if (world.count > 1) {
        *ranks = &world;
        if (threading >= MPI_THREAD_FUNNELED) return CAROM_OK;
        return carom_fail(err, CAROM_BAD_INPUT,
                          "this MPI allows no threads in a process; build Carom with one that gives "
                          "MPI_THREAD_FUNNELED");
    }
    MPI_Finalize();
    if (launched == RANKS_UNTOLD) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT,
                      "%d processes were launched, but MPI does not join them; use the mpirun of the MPI that Carom "
                      "was built with, or `srun --mpi=pmix`",
                      launched);
}

/* NOLINTEND(bugprone-casting-through-void) */
