#include "lattice/boundary/boundary_gpu.cuh"

template <int D, bool HALF, bool NOISY, bool SPARSE>
static __global__ void __launch_bounds__(BLOCK, 4)
    boundary_kernel(carom_lbm_step_args step, carom_boundaries boundaries) {
    await_last_kernel();
    if (is_stored_so(step, SPARSE) && !(step.halt && *step.halt))
        step_boundaries<D, HALF, NOISY>(step, boundaries, thread_index());
}

template <int D, bool HALF>
static __global__ void loads_kernel(carom_lbm_step_args step, carom_boundaries boundaries, carom_loads loads) {
    const int index = thread_index();
    if (index < boundaries.count && !(step.halt && *step.halt))
        load_walls(D, HALF, &step, &boundaries, index, loads, index);
}

#define BOUNDARY_KERNEL(d, half, step)                                       \
    ((step).cells.slots           ? boundary_kernel<d, half, false, true>    \
     : (step).noise.amplitude > 0 ? boundary_kernel<d, half, !(half), false> \
                                  : boundary_kernel<d, half, false, false>)
#define LOADS_KERNEL(d, half, unused) loads_kernel<d, half>

void carom_boundary_gpu(carom_device *dev, carom_lbm_step_args step, carom_boundaries boundaries) {
    launch_early(dev, WITH_STORAGE(step.cells, BOUNDARY_KERNEL, step), (size_t)boundaries.count, step, boundaries);
}

void carom_loads_gpu(carom_device *dev, carom_lbm_step_args step, carom_boundaries boundaries, carom_loads loads) {
    launch(dev, WITH_STORAGE(step.cells, LOADS_KERNEL, 0), (size_t)boundaries.count, step, boundaries, loads);
}
