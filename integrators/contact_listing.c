#include "integrators/contact_listing.h"

#include "integrators/md.h"

#include <stdlib.h>

static carom_status run(carom_md *md, const carom_contact_listing *listing, int *count, carom_error *err) {
    carom_clear(md->device, listing->count, sizeof *listing->count);
#ifdef CAROM_WITH_CUDA
    if (md->device->is_gpu) carom_contact_listing_run_gpu(md->device, &md->step, listing);
#endif
    const int on_host = md->device->is_gpu ? 0 : md->step.particles.count;
#pragma omp parallel for schedule(static) num_threads(md->device->threads)
    for (int i = 0; i < on_host; i++) list_contacts_of(&md->step, listing, i);
    return carom_download(md->device, count, listing->count, sizeof *count, err);
}

static int by_ids(const void *a, const void *b) {
    const carom_contact_load *first = a, *second = b;
    if (first->id != second->id) return first->id < second->id ? -1 : 1;
    return (first->other > second->other) - (first->other < second->other);
}

static carom_status list(carom_md *md, carom_array *counter, carom_array *found, carom_contact_loads *contacts,
                         carom_error *err) {
    TRY(carom_array_create(md->device, CAROM_DEVICE, sizeof(int), counter, err));
    carom_contact_listing listing = {.count = counter->data, .units = md->units, .step = md_tick(md)};
    int count;
    TRY(run(md, &listing, &count, err));
    if (count == 0) return CAROM_OK;
    const size_t bytes = (size_t)count * sizeof *contacts->items;
    TRY(carom_array_create(md->device, CAROM_DEVICE, bytes, found, err));
    listing.found = found->data;
    TRY(run(md, &listing, &count, err));
    for (int k = 0; k < count; k++)
        if (!APPEND(*contacts, (carom_contact_load){0})) return carom_out_of_memory(err);
    TRY(carom_download(md->device, contacts->items, found->data, bytes, err));
    qsort(contacts->items, contacts->count, sizeof *contacts->items, by_ids);
    return CAROM_OK;
}

carom_status carom_md_list_contacts(carom_md *md, carom_contact_loads *contacts, carom_error *err) {
    contacts->count = 0;
    if (!contacts_act(&md->step.forces.contacts)) return CAROM_OK;
    /* That brings the ghosts up to date. */
    TRY(carom_md_expose(md, &(carom_particles){0}, err));
    carom_array counter = {0}, found = {0};
    const carom_status status = list(md, &counter, &found, contacts, err);
    carom_array_destroy(&counter);
    carom_array_destroy(&found);
    return status;
}
