#include "core/device/launch.cuh"
#include "integrators/contact_listing.h"

static __global__ void list_kernel(const __grid_constant__ carom_md_step c, const carom_contact_listing listing) {
    if (thread_index() < c.particles.count) list_contacts_of(&c, &listing, thread_index());
}

void carom_contact_listing_run_gpu(carom_device *dev, const carom_md_step *c, const carom_contact_listing *listing) {
    launch(dev, list_kernel, (size_t)c->particles.count, *c, *listing);
}
