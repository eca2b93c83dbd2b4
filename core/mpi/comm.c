#include "core/mpi/comm.h"

#include "core/device/device.h"
#include "core/hash.h"

#include <stdlib.h>
#include <string.h>

/* An allreduce of the status takes the largest of each of these. A few values can ride along, which saves them a
 * message. */
enum { STATUS_FAILURE, STATUS_CALL, STATUS_MINUS_CALL, STATUS_RIDERS, STATUS_WORDS = 8 };
typedef enum {
    TO_AGREE,
    TO_REDUCE,
    TO_GATHER,
    TO_BROADCAST,
    TO_ALLTOALL,
    TO_ALLTOALLV,
    TO_STREAM,
    CALLS
} collective_call;

int carom_ranks_launched(void) {
    if (carom_host_has_switch("CAROM_NO_MPI")) return 0;
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    if (!size) size = getenv("PMI_SIZE");
    if (!size) size = getenv("MV2_COMM_WORLD_SIZE");
    /* Without PMIx, Slurm's tasks are each on their own. PMIX_RANK alone says nothing, as a program that has loaded MPI
     * hands it on to whatever it starts. */
    if (!size && getenv("PMIX_RANK")) size = getenv("SLURM_STEP_NUM_TASKS");
    return size ? (int)strtol(size, NULL, 10) : getenv("PALS_RANKID") || getenv("PMI_ID") ? RANKS_UNTOLD : 0;
}

static carom_status standing(const carom_ranks *r, carom_error *err) {
    if (r->status != CAROM_OK && err) *err = r->failure;
    return r->status;
}

static carom_status vote_with(carom_ranks *r, carom_status own, int64_t what, int64_t words[STATUS_WORDS],
                              carom_error *err) {
    if (r->status != CAROM_OK) return standing(r, err);
    words[STATUS_FAILURE] = own == CAROM_OK ? 0 : r->count - r->own;
    words[STATUS_CALL] = what;
    words[STATUS_MINUS_CALL] = -what;
    r->mpi->reduce(MAX_INT, words, STATUS_WORDS);
    if (words[STATUS_FAILURE] > 0) {
        const int first = r->count - (int)words[STATUS_FAILURE];
        r->status = own;
        if (err) r->failure = *err;
        r->mpi->broadcast(first, &r->status, sizeof r->status);
        r->mpi->broadcast(first, &r->failure, sizeof r->failure);
    } else if (words[STATUS_CALL] != -words[STATUS_MINUS_CALL]) {
        r->status = carom_fail(&r->failure, CAROM_RUN_FAILED,
                               "the ranks are out of step; see that all run one build of Carom, and read the same "
                               "files, and if they do, please report this");
    }
    return standing(r, err);
}

/* `size` is one that all ranks must have in common. */
static carom_status agree_on_call(carom_ranks *r, collective_call what, size_t size, carom_error *err) {
    return vote_with(r, CAROM_OK, what + CALLS * (int64_t)size, (int64_t[STATUS_WORDS]){0}, err);
}

carom_status carom_ranks_agree(carom_ranks *r, carom_status own, carom_error *err) {
    if (!r || (own != CAROM_OK && r->status != CAROM_OK)) return own;
    return vote_with(r, own, TO_AGREE, (int64_t[STATUS_WORDS]){0}, err);
}

int carom_ranks_conclude(carom_ranks *r, int status, carom_error *err) {
    if (!r) return status;
    status = (int)carom_ranks_agree(r, (carom_status)status, err);
    r->mpi->broadcast(0, &status, sizeof status);
    return status;
}

/* For a caller that may have no way to return the failure, which the next call then finds. */
static carom_status run_out_of_memory(carom_ranks *r, carom_error *err) {
    carom_error own;
    carom_ranks_agree(r, carom_out_of_memory(&own), &own);
    return carom_out_of_memory(err);
}

static carom_status reduce(carom_ranks *r, carom_reduction reduction, void *values, size_t count, carom_error *err) {
    if (!r) return CAROM_OK;
    TRY(agree_on_call(r, TO_REDUCE, count, err));
    r->mpi->reduce(reduction, values, count);
    return CAROM_OK;
}

carom_status carom_allreduce_sum_int(carom_ranks *r, void *words, size_t count, carom_error *err) {
    return reduce(r, SUM_INT, words, count, err);
}

carom_status carom_allreduce_max(carom_ranks *r, double *values, size_t count, carom_error *err) {
    return reduce(r, MAX_REAL, values, count, err);
}

carom_status carom_allreduce_max_int(carom_ranks *r, int64_t *values, size_t count, carom_error *err) {
    if (!r || count > STATUS_WORDS - STATUS_RIDERS) return reduce(r, MAX_INT, values, count, err);
    int64_t words[STATUS_WORDS] = {0};
    memcpy(words + STATUS_RIDERS, values, count * sizeof *values);
    TRY(vote_with(r, CAROM_OK, TO_AGREE + CALLS * (int64_t)count, words, err));
    memcpy(values, words + STATUS_RIDERS, count * sizeof *values);
    return CAROM_OK;
}

carom_status carom_allreduce_minmax(carom_ranks *r, double *low, double *high, carom_error *err) {
    double ends[2] = {-*low, *high};
    TRY(carom_allreduce_max(r, ends, 2, err));
    *low = -ends[0];
    *high = ends[1];
    return CAROM_OK;
}

carom_status carom_allreduce_any(carom_ranks *r, bool *holds, carom_error *err) {
    int64_t word = *holds;
    TRY(carom_allreduce_max_int(r, &word, 1, err));
    *holds = word != 0;
    return CAROM_OK;
}

carom_status carom_ranks_match(carom_ranks *r, const char *text, const char *what, carom_error *err) {
    uint64_t hash = 0;
    for (const char *letter = text; *letter; letter++) hash = hash_mix(hash ^ (unsigned char)*letter);
    int64_t ends[2] = {(int64_t)(hash >> 1), -(int64_t)(hash >> 1)};
    TRY(carom_allreduce_max_int(r, ends, 2, err));
    if (ends[0] == -ends[1]) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT,
                      "the ranks share one run, but were given different %s; give all the same, or for separate runs "
                      "use `carom sweep`, or set CAROM_NO_MPI=1",
                      what);
}

carom_status carom_allgather(carom_ranks *r, const void *own, size_t bytes, void *all, carom_error *err) {
    if (!r) {
        memcpy(all, own, bytes);
        return CAROM_OK;
    }
    TRY(agree_on_call(r, TO_GATHER, bytes, err));
    r->mpi->gather(own, bytes, all);
    return CAROM_OK;
}

/* Free *all, after a failure too. */
static carom_status gather_anew(carom_ranks *r, const void *own, size_t bytes, void **all, carom_error *err) {
    *all = calloc((size_t)r->count, bytes + 1);
    return *all ? carom_allgather(r, own, bytes, *all, err) : run_out_of_memory(r, err);
}

carom_status carom_allreduce_sum(carom_ranks *r, double *values, size_t count, carom_error *err) {
    if (!r) return CAROM_OK;
    double *all;
    const carom_status status = gather_anew(r, values, count * sizeof *values, (void **)&all, err);
    for (size_t k = 0; k < count * (size_t)r->count && status == CAROM_OK; k++)
        values[k % count] = k < count ? all[k] : values[k % count] + all[k];
    free(all);
    return status;
}

carom_status carom_exscan(carom_ranks *r, size_t own, size_t *before, size_t *after, carom_error *err) {
    *before = *after = 0;
    if (!r) return CAROM_OK;
    size_t *all;
    const carom_status status = gather_anew(r, &own, sizeof own, (void **)&all, err);
    for (int k = 0; k < r->count && status == CAROM_OK; k++)
        if (k != r->own) *(k < r->own ? before : after) += all[k];
    free(all);
    return status;
}

carom_status carom_broadcast(carom_ranks *r, void *data, size_t bytes, carom_error *err) {
    if (!r) return CAROM_OK;
    TRY(agree_on_call(r, TO_BROADCAST, bytes, err));
    r->mpi->broadcast(0, data, bytes);
    return CAROM_OK;
}

static carom_status join_known(carom_ranks *r, const size_t *lengths, void **block, size_t *bytes, carom_error *err) {
    size_t total = 0;
    for (int k = 0; k < r->count; k++) total += lengths[k];
    char *all = malloc(total + 1);
    const carom_status status = all ? agree_on_call(r, TO_BROADCAST, total, err) : run_out_of_memory(r, err);
    if (status != CAROM_OK) {
        free(all);
        return status;
    }
    char *next = all;
    for (int k = 0; k < r->count; next += lengths[k++]) {
        if (k == r->own && *bytes > 0) memcpy(next, *block, *bytes);
        r->mpi->broadcast(k, next, lengths[k]);
    }
    free(*block);
    *block = all;
    *bytes = total;
    return CAROM_OK;
}

carom_status carom_allgatherv(carom_ranks *r, void **block, size_t *bytes, carom_error *err) {
    if (!r) return CAROM_OK;
    size_t *lengths;
    carom_status status = gather_anew(r, bytes, sizeof *bytes, (void **)&lengths, err);
    if (status == CAROM_OK) status = join_known(r, lengths, block, bytes, err);
    free(lengths);
    return status;
}

carom_status carom_alltoall(carom_ranks *r, const int64_t *to_each, int64_t *from_each, carom_error *err) {
    TRY(agree_on_call(r, TO_ALLTOALL, 0, err));
    r->mpi->transpose(to_each, from_each);
    return CAROM_OK;
}

carom_status carom_alltoallv(carom_ranks *r, size_t item_bytes, const void *sent, const int64_t *to_each,
                             void *received, const int64_t *from_each, carom_error *err) {
    TRY(agree_on_call(r, TO_ALLTOALLV, item_bytes, err));
    carom_message out = {.is_sent = true, .data = (void *)sent}, in = {.data = received};
    for (int k = 0; k < r->count; k++) {
        out.peer = in.peer = k;
        out.data = (char *)out.data + out.bytes;
        out.bytes = (size_t)to_each[k] * item_bytes;
        in.data = (char *)in.data + in.bytes;
        in.bytes = (size_t)from_each[k] * item_bytes;
        r->mpi->post(in);
        r->mpi->post(out);
    }
    r->mpi->finish();
    return CAROM_OK;
}

typedef struct {
    size_t bytes, piece;
} extent;

static void pour(carom_ranks *r, carom_rank_stream f, const extent *extents, void *piece) {
    size_t poured = 0;
    for (int k = 0; k < r->count; k++)
        for (size_t first = 0; first < extents[k].bytes && (r->own == 0 || r->own == k); first += extents[k].piece) {
            const size_t left = extents[k].bytes - first, bytes = left < extents[k].piece ? left : extents[k].piece;
            if (k == r->own) f.give(f.context, first, bytes, piece);
            if (k > 0)
                r->mpi->post((carom_message){
                    .peer = r->own ? 0 : k, .tag = 0, .is_sent = r->own > 0, .data = piece, .bytes = bytes});
            r->mpi->finish();
            if (r->own == 0) {
                f.take(f.context, poured, bytes, piece);
                poured += bytes;
            }
        }
}

carom_status carom_gather_stream(carom_ranks *r, carom_rank_stream f, carom_error *err) {
    const extent own = {.bytes = f.bytes, .piece = f.piece < f.bytes ? f.piece : f.bytes};
    extent *extents;
    carom_status status = gather_anew(r, &own, sizeof own, (void **)&extents, err);
    size_t largest = 1;
    for (int k = 0; k < r->count && status == CAROM_OK; k++)
        if (extents[k].piece > largest) largest = extents[k].piece;
    void *piece = malloc(largest);
    if (status == CAROM_OK) status = piece ? agree_on_call(r, TO_STREAM, 0, err) : run_out_of_memory(r, err);
    if (status == CAROM_OK) pour(r, f, extents, piece);
    free(piece);
    free(extents);
    return status;
}
