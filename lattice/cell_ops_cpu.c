#include "lattice/cell_ops.h"

enum { MIN_IN_PART = 4096 };

void carom_sweep_cpu(const carom_sweep *sweep, int threads) {
    const size_t useful = sweep->count / MIN_IN_PART + 1;
    const int parts = useful < SWEEP_PARTS ? (int)useful : SWEEP_PARTS;
#pragma omp parallel for schedule(static) num_threads(threads) if (parts > 1)
    for (int part = 0; part < parts; part++) {
        const size_t begin = sweep_part_start(sweep, parts, part), end = sweep_part_start(sweep, parts, part + 1);
        carom_sweep_result own = sweep_result_empty();
        if (sweep->job == SWEEP_TOTALS)
            WITH_STORAGE(sweep->cells, sweep_part, SWEEP_TOTALS, sweep, begin, end, 1, &own);
        else
            WITH_STORAGE(sweep->cells, sweep_part, sweep->job, sweep, begin, end, 1, &own);
        memcpy(sweep->partials + (size_t)part * SWEPT_SUMS, own.sums, sizeof own.sums);
        sweep_result_add(sweep->result, &own);
    }
    for (int k = 0; k < parts * SWEPT_SUMS; k++) sweep->result->sums[k % SWEPT_SUMS] += sweep->partials[k];
}
