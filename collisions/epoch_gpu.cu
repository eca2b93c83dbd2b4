#include "collisions/epoch.h"
#include "core/device/reduce.cuh"

static __global__ void find_slots_kernel(const carom_flight *flights, int count, int *slots) {
    if (thread_index() < count) slots[flights[thread_index()].id] = thread_index();
}

/* The flights' order follows the outputs and the restarts, and the sums must not; so they go by id. The slot of one
 * that has left holds another's. */
static __global__ void flight_sums_kernel(const __grid_constant__ carom_epoch c, double *partials) {
    double sums[FLIGHT_SUMS] = {};
    const int id = thread_index(), slot = c.slots && id < c.ids ? c.slots[id] : id;
    if (slot < c.count && (!c.slots || c.flights[slot].id == (uint32_t)id))
        add_flight_to_sums(&c.rules, &c.flights[slot], c.now, sums);
    store_partials(sums, partials, gridDim.x);
}

void carom_epoch_sums_gpu(const carom_epoch *epoch, double *partials, double *sums) {
    const size_t count = (size_t)(epoch->slots ? epoch->ids : epoch->count);
    if (epoch->slots)
        launch(epoch->device, find_slots_kernel, (size_t)epoch->count, (const carom_flight *)epoch->flights,
               epoch->count, epoch->slots);
    launch(epoch->device, flight_sums_kernel, count, *epoch, partials);
    carom_total_partials(epoch->device, partials, blocks_for(count), FLIGHT_SUMS, sums);
}
