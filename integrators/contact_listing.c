#include "integrators/contact_listing.h"

#include "integrators/md.h"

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

carom_status carom_md_list_contacts(carom_md *md, carom_array *contacts, size_t *count, carom_error *err) {
    *count = 0;
    if (!contacts_act(&md->step.forces.contacts)) return CAROM_OK;
    /* That brings the ghosts up to date. */
    TRY(carom_md_expose(md, &(carom_particles){0}, err));
    /* The counter lies behind the contacts. */
    TRY(carom_array_reserve(md->device, sizeof(int), contacts, err));
    carom_contact_listing listing = {.count = contacts->data, .units = md->units, .step = md_tick(md)};
    int found;
    TRY(run(md, &listing, &found, err));
    TRY(carom_array_reserve(md->device, (size_t)found * sizeof *listing.found + sizeof(int), contacts, err));
    listing.found = contacts->data;
    listing.count = (int *)(listing.found + found);
    *count = (size_t)found;
    return run(md, &listing, &found, err);
}
