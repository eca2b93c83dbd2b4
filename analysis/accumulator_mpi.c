/* What a curve needs of other ranks. All passes through the host, as samples are few. */
#include "analysis/accumulator.h"
#include "core/mpi/redistribute.h"

#include <string.h>

carom_status carom_accumulator_share_exponents(const carom_accumulator *a, carom_error *err) {
    if (!a->device->ranks) return CAROM_OK;
    int exponents[MSD_LAGS];
    int64_t wide[MSD_LAGS];
    TRY(carom_download(a->device, exponents, a->exponents.data, sizeof exponents, err));
    for (int k = 0; k < MSD_LAGS; k++) wide[k] = exponents[k];
    TRY(carom_allreduce_max_int(a->device->ranks, wide, MSD_LAGS, err));
    for (int k = 0; k < MSD_LAGS; k++) exponents[k] = (int)wide[k];
    carom_copy(a->device, a->exponents.data, exponents, sizeof exponents);
    return carom_device_wait(a->device, err);
}

static carom_status share_rows(carom_accumulator *a, carom_sampling *s, carom_arena *scratch, carom_error *err) {
    const size_t length = (size_t)s->rows.row_length, words = length * (size_t)(s->rows.row_mask + 1);
    int64_t *rows;
    TRY_TAKE(scratch, rows, words, err);
    TRY(carom_download(a->device, rows, s->rows.rows, words * sizeof *rows, err));
    for (size_t k = length; k < words; k++) {
        rows[k % length] += rows[k];
        rows[k] = 0;
    }
    TRY(carom_allreduce_sum_int(a->device->ranks, rows, length, err));
    return carom_array_upload(a->device, &a->rows, rows, words * sizeof *rows, err);
}

typedef struct {
    carom_pos_type pos;
    int role;
} visitor;

/* Counts them for each rank, and with room for them lists them too. */
static void find_visitors(const carom_particle_view *particle_view, const carom_ranks *ranks, const carom_box *box,
                          double range, const visitor *own, int64_t *to_each, visitor *listed) {
    const carom_subdomain home = carom_subdomain_widened(
        carom_subdomain_of(particle_view->cuts, ranks->count, ranks->own), box, particle_view->stray);
    for (int k = 0; k < ranks->count; k++) {
        const carom_subdomain subdomain = carom_subdomain_widened(
            carom_subdomain_of(particle_view->cuts, ranks->count, k), box, range + particle_view->stray);
        to_each[k] = 0;
        for (int i = 0; i < particle_view->count && k != ranks->own && carom_subdomains_meet(home, subdomain); i++) {
            if (!(own[i].role & 2) || !subdomain_holds(&subdomain, own[i].pos)) continue;
            if (listed) *listed++ = own[i];
            to_each[k]++;
        }
    }
}

/* A visitor is only ever the second of a pair, so that each pair is counted where its first is. */
static carom_status seat_visitors(carom_accumulator *a, carom_sampling *s, const visitor *all, size_t count,
                                  carom_arena *scratch, carom_error *err) {
    carom_pos_type *sites;
    int *roles;
    TRY_TAKE(scratch, sites, 2 * count, err);
    TRY_TAKE(scratch, roles, 2 * count, err);
    for (size_t i = 0; i < count; i++) {
        sites[i] = all[i].pos;
        roles[i] = i < (size_t)s->particles.count ? all[i].role : 2;
    }
    TRY(carom_array_upload(a->device, &a->sites, sites, 2 * count * sizeof *sites, err));
    TRY(carom_array_upload(a->device, &a->roles, roles, 2 * count * sizeof *roles, err));
    s->sites = a->sites.data;
    s->roles = a->roles.data;
    s->particles.count = (int)count;
    return CAROM_OK;
}

static carom_status invite(carom_accumulator *a, carom_sampling *s, const carom_box *box, carom_arena *scratch,
                           carom_error *err) {
    carom_ranks *ranks = a->device->ranks;
    const size_t count = (size_t)s->particles.count;
    carom_pos_type *sites;
    int *roles;
    int64_t *to_each, *from_each, sent = 0, received = 0;
    visitor *own, *listed, *all;
    TRY_TAKE(scratch, sites, count, err);
    TRY_TAKE(scratch, roles, count, err);
    TRY_TAKE(scratch, own, count, err);
    TRY_TAKE(scratch, to_each, ranks->count, err);
    TRY_TAKE(scratch, from_each, ranks->count, err);
    carom_copy(a->device, sites, s->sites, count * sizeof *sites);
    TRY(carom_download(a->device, roles, s->roles, count * sizeof *roles, err));
    for (size_t i = 0; i < count; i++) own[i] = (visitor){.pos = sites[i], .role = roles[i]};
    find_visitors(&s->particles, ranks, box, s->def.high, own, to_each, NULL);
    TRY(carom_alltoall(ranks, to_each, from_each, err));
    for (int k = 0; k < ranks->count; k++) {
        sent += to_each[k];
        received += from_each[k];
    }
    TRY_TAKE(scratch, listed, sent, err);
    TRY_TAKE(scratch, all, count + (size_t)received, err);
    find_visitors(&s->particles, ranks, box, s->def.high, own, to_each, listed);
    memcpy(all, own, count * sizeof *own);
    TRY(carom_alltoallv(ranks, sizeof *all, listed, to_each, all + count, from_each, err));
    return seat_visitors(a, s, all, count + (size_t)received, scratch, err);
}

static carom_status slice_positions(carom_accumulator *a, const carom_sampling *s, carom_arena *scratch,
                                    carom_error *err) {
    const size_t count = (size_t)s->particles.count;
    const size_t sliced = ranks_share(a->device->ranks, (size_t)s->particles.packed.total);
    uint32_t *ids;
    dvec *held, *slice;
    carom_redistribution redistribution;
    TRY_TAKE(scratch, ids, count, err);
    TRY_TAKE(scratch, held, count, err);
    TRY_TAKE(scratch, slice, sliced, err);
    carom_copy(a->device, ids, s->particles.packed.id, count * sizeof *ids);
    TRY(carom_download(a->device, held, s->present, count * sizeof *held, err));
    TRY(carom_redistribution_create(&redistribution, a->device->ranks, ids, count, sliced, scratch, err));
    TRY(carom_redistribution_collect(&redistribution, sizeof *held, held, slice, err));
    return carom_array_upload(a->device, &a->present, slice, sliced * sizeof *slice, err);
}

static carom_status releasing(carom_arena *scratch, carom_status status) {
    carom_arena_destroy(scratch);
    return status;
}

carom_status carom_accumulator_share_rows(carom_accumulator *a, carom_sampling *s, carom_error *err) {
    carom_arena scratch = {0};
    return a->device->ranks ? releasing(&scratch, share_rows(a, s, &scratch, err)) : CAROM_OK;
}

carom_status carom_accumulator_invite(carom_accumulator *a, carom_sampling *s, const carom_box *box, carom_error *err) {
    carom_arena scratch = {0};
    return a->device->ranks ? releasing(&scratch, invite(a, s, box, &scratch, err)) : CAROM_OK;
}

carom_status carom_accumulator_slice(carom_accumulator *a, const carom_sampling *s, carom_error *err) {
    carom_arena scratch = {0};
    return a->device->ranks ? releasing(&scratch, slice_positions(a, s, &scratch, err)) : CAROM_OK;
}
