/* Slots are numbered brick by brick, so that the neighbours of consecutive ones are few, and in the cache. */
#include "lattice/sparse/storage.h"

#include <stdlib.h>

/* A brick is a word of the index long, and so many rows and layers across. */
enum { BRICK = 8 };

double carom_sparse_bytes(const carom_grid *layout, const carom_voxels *voxels, bool is_gpu) {
    const carom_cells held = grid_held(layout);
    const size_t of_back_end =
        is_gpu ? sizeof(carom_sparse_lane) * 9 / 8 : (size_t)directions_in(held.dimensions) * sizeof(uint16_t);
    const size_t each = sizeof(carom_cell) + (1 + voxels->has_memories) * sizeof(uint32_t) + of_back_end;
    if (layout->has_second_phase)
        return (double)(grid_slot_words(&held) * sizeof(carom_slot_word) + voxels->stored_cells * sizeof(carom_cell));
    return (double)(grid_slot_words(&held) * sizeof(carom_slot_word) + voxels->stored_cells * each +
                    voxels->has_memories * voxels->link_count * (sizeof(carom_bend) + sizeof(carom_curved_link)));
}

static size_t words_in_row(const carom_cells *held) { return (size_t)(held->size[0] + SLOT_WORD - 1) / SLOT_WORD; }

static carom_cell first_of_word(const carom_cells *held, size_t word) {
    const size_t row = word / words_in_row(held);
    return cell_of((int)(word % words_in_row(held)) * SLOT_WORD, (int)(row % (size_t)held->size[1]),
                   (int)(row / (size_t)held->size[1]));
}

static void mark_stored(const carom_cells *held, const carom_voxels *voxels, int threads, carom_slot_word *words) {
#pragma omp parallel for schedule(static) num_threads(threads)
    for (size_t word = 0; word < grid_slot_words(held); word++) {
        const carom_cell first = first_of_word(held, word);
        for (int k = 0; k < SLOT_WORD && first.x + k < held->size[0]; k++)
            words[word].is_stored |= (uint32_t)voxels_stores(voxels, cell_index(held->size, first) + (size_t)k) << k;
    }
}

/* Within a brick, the rows follow a Morton curve. Returns the slot after the last. */
static uint64_t number_layers(const carom_cells *held, int begin, int end, uint64_t next, carom_slot_word *words) {
    const int rows = held->dimensions == 3 ? held->size[1] : 1;
    for (int band = 0; band < rows; band += BRICK)
        for (size_t column = 0; column < words_in_row(held); column++)
            for (int k = 0; k < BRICK * BRICK; k++) {
                const int row = band + ((k & 1) | (k >> 1 & 2) | (k >> 2 & 4));
                const int layer = begin + ((k >> 1 & 1) | (k >> 2 & 2) | (k >> 3 & 4));
                if (row >= rows || layer >= end) continue;
                carom_slot_word *word =
                    words + ((size_t)layer * (size_t)rows + (size_t)row) * words_in_row(held) + column;
                word->first = (uint32_t)next;
                next += (uint64_t)count_bits(word->is_stored);
            }
    return (next + GROUP - 1) / GROUP * GROUP;
}

static void list_places(const carom_cells *held, uint32_t count, int threads, carom_cell *places) {
    for (uint32_t slot = 0; slot < count; slot++) places[slot].x = -1;
#pragma omp parallel for schedule(static) num_threads(threads)
    for (size_t word = 0; word < grid_slot_words(held); word++) {
        const carom_cell first = first_of_word(held, word);
        carom_cell *place = places + held->slots[word].first;
        for (uint32_t bits = held->slots[word].is_stored; bits; bits &= bits - 1)
            *place++ = cell_of(first.x + lowest_bit(bits), first.y, first.z);
    }
}

carom_status carom_sparse_number(carom_sparse *s, carom_device *dev, const carom_grid *layout,
                                 const carom_voxels *voxels, carom_error *err) {
    carom_cells *held = &s->host_cells;
    *held = grid_held(layout);
    const int layers = held->size[grid_axis(layout)], inner_end = held->end - layout->slab.halo;
    TRY(carom_array_create(dev, CAROM_HOST, grid_slot_words(held) * sizeof *held->slots, &s->host_index, err));
    held->slots = s->host_index.data;
    s->layer_starts = calloc((size_t)layers + 1, sizeof *s->layer_starts);
    if (!s->layer_starts) return carom_out_of_memory(err);
    mark_stored(held, voxels, dev->threads, s->host_index.data);
    uint64_t next = SLOT_WORD;
    for (int layer = 0, end; layer < layers; layer = end) {
        const bool is_inner = layer >= held->begin + layout->slab.halo && layer < inner_end;
        end = !is_inner ? layer + 1 : layer + BRICK < inner_end ? layer + BRICK : inner_end;
        s->layer_starts[layer] = (uint32_t)next;
        next = number_layers(held, layer, end, next, s->host_index.data);
    }
    if (next > INT32_MAX)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "sparse storage holds %d cells, and there are %.3g; use fewer, or more ranks", INT32_MAX,
                          (double)next);
    s->count = s->layer_starts[layers] = (uint32_t)next;
    held->slot_begin = s->layer_starts[held->begin];
    held->slot_end = s->layer_starts[held->end];
    TRY(carom_array_create(dev, CAROM_HOST, s->count * sizeof(carom_cell), &s->host_places, err));
    list_places(held, s->count, dev->threads, s->host_places.data);
    s->step.places = s->host_places.data;
    if (!dev->is_gpu) return CAROM_OK;
    TRY(carom_array_upload(dev, &s->index, s->host_index.data, s->host_index.width, err));
    TRY(carom_array_upload(dev, &s->places, s->host_places.data, s->host_places.width, err));
    s->step.places = s->places.data;
    return CAROM_OK;
}

/* Copies between an array in groups and the list of its own cells. Returns the length of that, which may be NULL. */
static size_t rearrange(const carom_cells *held, char *grouped, char *listed, size_t words, size_t word, bool to_list) {
    const size_t in_layer = grid_slot_words(held) / (size_t)held->size[held->dimensions - 1];
    size_t bytes = 0;
    for (const carom_slot_word *w = held->slots + in_layer * (size_t)held->begin;
         w < held->slots + in_layer * (size_t)held->end; w++)
        for (size_t slot = w->first; slot < w->first + (size_t)count_bits(w->is_stored); slot++, bytes += words * word)
            for (size_t k = 0; k < words && listed; k++) {
                char *stored = grouped + ((slot / GROUP * words + k) * GROUP + slot % GROUP) * word;
                memcpy(to_list ? listed + bytes + k * word : stored, to_list ? stored : listed + bytes + k * word,
                       word);
            }
    return bytes;
}

void carom_sparse_archive(const carom_sparse *s, carom_archive *a, const char *name, carom_item_type type,
                          const carom_array *array, int words) {
    carom_device *dev = array->device;
    const size_t word = array->width / s->count / (size_t)words;
    carom_array grouped = {0}, listed = {.device = dev};
    carom_error err;
    carom_status status = carom_array_create(dev, CAROM_HOST, array->width, &grouped, &err);
    if (status == CAROM_OK)
        status = carom_array_create(dev, CAROM_HOST, rearrange(&s->host_cells, NULL, NULL, (size_t)words, word, true),
                                    &listed, &err);
    if (status == CAROM_OK && !a->is_loading)
        status = carom_download(dev, grouped.data, array->data, array->width, &err);
    status = carom_ranks_agree(dev->ranks, status, &err);
    if (status == CAROM_OK) {
        if (!a->is_loading) rearrange(&s->host_cells, grouped.data, listed.data, (size_t)words, word, true);
        carom_archive_parts(a, name, type, &listed, 1);
    }
    if (status == CAROM_OK && a->is_loading) {
        rearrange(&s->host_cells, grouped.data, listed.data, (size_t)words, word, false);
        carom_array_copy(array, &grouped);
        status = carom_device_wait(dev, &err);
    }
    carom_archive_keep_error(a, status, &err);
    carom_array_destroy(&grouped);
    carom_array_destroy(&listed);
}

void carom_sparse_destroy(carom_sparse *s) {
    carom_array *const arrays[] = {&s->host_index,  &s->host_places, &s->index,  &s->places,     &s->flags,
                                   &s->first_links, &s->bends,       &s->curved, &s->left_cells, &s->rings,
                                   &s->ring_starts, &s->sources,     &s->lanes};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    free(s->layer_starts);
}
