/* core/mpi/comm.h: the processes that share one run, and what they tell each other. NULL stands for a process alone.
 *
 * Every rank makes the same calls, in the same order. Each call opens with an allreduce of the status, and a rank that
 * has failed joins whichever such allreduce comes next by calling carom_ranks_agree. So a rank may return an error from
 * anywhere, and none waits for it in vain. From then on, every call on every rank repeats that failure, and passes
 * nothing. */
#pragma once

#include "core/error.h"

CAROM_BEGIN_C

typedef struct {
    int peer, tag;
    bool is_sent; /* or else received */
    void *data;
    size_t bytes;
} carom_message;

typedef enum { SUM_INT, MAX_INT, MAX_REAL } carom_reduction;

/* What MPI does for us. It is reached through this table, so that only libcarom-mpi links it. */
typedef struct {
    void (*reduce)(carom_reduction reduction, void *values, size_t count); /* of eight bytes each */
    void (*gather)(const void *own, size_t bytes, void *all);
    void (*transpose)(const int64_t *to_each, int64_t *from_each);
    void (*broadcast)(int from, void *data, size_t bytes);
    void (*post)(carom_message message);
    void (*finish)(void); /* all that has been posted */
    void (*stop)(void);
} carom_mpi_calls;

struct carom_ranks {
    int own, count;
    int own_here, count_here; /* among those on this host */
    bool reaches_gpus;        /* messages may lie in device memory */
    const carom_mpi_calls *mpi;
    carom_status status;
    carom_error failure;
};

/* The number of processes that a launcher has started, or RANKS_UNTOLD if only MPI can say; 0 without a launcher, or
 * with CAROM_NO_MPI set. */
enum { RANKS_UNTOLD = -1 };
int carom_ranks_launched(void);
/* What libcarom-mpi gives: carom_ranks_start, for so many processes. */
carom_status carom_mpi_start(const char *device, int launched, carom_ranks **ranks, carom_error *err);

/* If some have failed, all get the status and the message of the first of those. */
carom_status carom_ranks_agree(carom_ranks *ranks, carom_status own, carom_error *err);

/* These leave the same values on every rank. Real numbers are added in the order of the ranks. */
carom_status carom_allreduce_sum(carom_ranks *ranks, double *values, size_t count, carom_error *err);
carom_status carom_allreduce_sum_int(carom_ranks *ranks, void *words, size_t count, carom_error *err);
carom_status carom_allreduce_max(carom_ranks *ranks, double *values, size_t count, carom_error *err);
carom_status carom_allreduce_max_int(carom_ranks *ranks, int64_t *values, size_t count, carom_error *err);
carom_status carom_allreduce_minmax(carom_ranks *ranks, double *low, double *high, carom_error *err);
carom_status carom_allreduce_any(carom_ranks *ranks, bool *holds, carom_error *err);
carom_status carom_broadcast(carom_ranks *ranks, void *data, size_t bytes, carom_error *err);
/* `all` has room for so many bytes of each rank's. */
carom_status carom_allgather(carom_ranks *ranks, const void *own, size_t bytes, void *all, carom_error *err);
/* Replaces a block from malloc by those of all ranks, end to end. */
carom_status carom_allgatherv(carom_ranks *ranks, void **block, size_t *bytes, carom_error *err);
/* Of some things that each rank has: how many the earlier ranks have, and the later. */
carom_status carom_exscan(carom_ranks *ranks, size_t own, size_t *before, size_t *after, carom_error *err);

/* The rest need several ranks. From how many items this one has for each, how many each has for it. */
carom_status carom_alltoall(carom_ranks *ranks, const int64_t *to_each, int64_t *from_each, carom_error *err);
/* Passes those items, which lie on the host in the order of the ranks. */
carom_status carom_alltoallv(carom_ranks *ranks, size_t item_bytes, const void *sent, const int64_t *to_each,
                             void *received, const int64_t *from_each, carom_error *err);

/* The bytes of every rank, on their way through the first, a piece at a time. */
typedef struct {
    size_t bytes, piece;
    void (*give)(void *context, size_t first, size_t bytes, void *piece);
    void (*take)(void *context, size_t first_of_all, size_t bytes, void *piece);
    void *context;
} carom_rank_stream;

carom_status carom_gather_stream(carom_ranks *ranks, carom_rank_stream f, carom_error *err);

CAROM_END_C

static inline int ranks_count(const carom_ranks *ranks) { return ranks ? ranks->count : 1; }
static inline int ranks_own(const carom_ranks *ranks) { return ranks ? ranks->own : 0; }
/* The first rank writes the files, and speaks to the user. */
static inline bool ranks_is_first(const carom_ranks *ranks) { return ranks_own(ranks) == 0; }

/* Where a rank's share begins, if so many things are shared evenly. */
static inline size_t share_start(size_t total, int ranks, int rank) { return total * (size_t)rank / (size_t)ranks; }
static inline size_t ranks_share(const carom_ranks *ranks, size_t total) {
    return share_start(total, ranks_count(ranks), ranks_own(ranks) + 1) -
           share_start(total, ranks_count(ranks), ranks_own(ranks));
}
