#include "neighbour/pair_list.h"

#include "core/device/scan.h"

static void search_levels(const carom_nlist *list, carom_pair_search search) {
    carom_device *dev = list->device;
    for (int level = 0; level < list->rebuild.levels; level++) {
        const carom_rows rows = search.rows = list->rebuild.level[level].rows;
#ifdef CAROM_WITH_CUDA
        if (dev->is_gpu) {
            carom_pair_search_gpu(dev, &search);
            continue;
        }
#endif
#pragma omp parallel for schedule(static) num_threads(dev->threads) if (rows.count > 1000)
        for (int i = rows.first; i < rows.first + rows.count; i++) search_pairs(&search, i);
    }
}

carom_status carom_pair_list_fill(carom_pair_list *pairs, const carom_nlist *list, carom_pair_search search,
                                  carom_error *err) {
    carom_device *dev = list->device;
    double entries = 0;
    for (int level = 0; level < list->rebuild.levels; level++)
        entries += (double)list->rebuild.level[level].rows.count * list->rebuild.level[level].rows.capacity;
    if (entries > INT32_MAX)
        return carom_fail(err, CAROM_BAD_INPUT, "there may be over %d pairs; shorten the cutoff", INT32_MAX);

    const int ends = search.index_count + 1;
    TRY(carom_array_reserve(dev, (size_t)ends * sizeof(int), &pairs->lengths, err));
    TRY(carom_array_reserve(dev, (size_t)ends * sizeof(int), &pairs->starts, err));
    TRY(carom_array_reserve(dev, carom_scan_scratch_bytes(dev, ends), &pairs->scan_scratch, err));
    search.lengths = pairs->lengths.data;
    search_levels(list, search);
    carom_scan(dev, search.lengths, pairs->starts.data, ends, pairs->scan_scratch.data);
    search.starts = pairs->starts.data;
    TRY(carom_download(dev, &pairs->count, search.starts + search.index_count, sizeof pairs->count, err));

    const size_t count = (size_t)pairs->count + 1;
    TRY(carom_array_fit(dev, CAROM_DEVICE, count * sizeof(int64_t), &pairs->firsts, err));
    TRY(carom_array_fit(dev, CAROM_DEVICE, count * sizeof(int64_t), &pairs->seconds, err));
    TRY(carom_array_fit(dev, CAROM_DEVICE, count * (size_t)search.dimensions * sizeof(double), &pairs->separations,
                        err));
    search.firsts = pairs->firsts.data;
    search.seconds = pairs->seconds.data;
    search.separations = pairs->separations.data;
    search_levels(list, search);
    return CAROM_OK;
}

void carom_pair_list_destroy(carom_pair_list *pairs) {
    carom_array *const arrays[] = {&pairs->firsts,  &pairs->seconds, &pairs->separations,
                                   &pairs->lengths, &pairs->starts,  &pairs->scan_scratch};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
}
