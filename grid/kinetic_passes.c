#include "grid/kinetic_passes.h"

enum { POINTS = 16, LONGEST = 2048 };

/* Of a block. Lines across x lie side by side, and should fill a line of the cache. */
static int lines_of(const carom_pde_system *s, int axis) {
    const int length = s->model->grid.size[axis], words = s->pde->is_double ? 2 : 1;
    const double wanted = fmax(axis == 0 ? 1 : 16.0 / words, 128.0 * POINTS / length);
    return (int)fmin(fmin(wanted, 8192.0 / words / length), (double)grid_cells(&s->model->grid) / length);
}

static size_t shared_bytes_of(const carom_pde_system *s, int axis) {
    const size_t length = (size_t)s->model->grid.size[axis];
    return (length + (size_t)lines_of(s, axis) * (length + length / POINTS)) * 2 * pde_number_bytes(s->pde);
}

bool carom_kinetic_passes_suit(const carom_pde_system *s, const carom_device *dev) {
    enum { RESERVED_BYTES = 2048 };
    bool suit = dev->is_gpu && s->pde->is_quantum;
    for (int axis = 0; axis < pde_dimensions(s) && suit; axis++) {
        const int length = s->model->grid.size[axis];
        suit = length >= POINTS && length <= LONGEST && count_bits((uint32_t)length) == 1 &&
               shared_bytes_of(s, axis) + RESERVED_BYTES <= dev->shared_bytes;
    }
    return suit;
}

carom_kernel_def carom_kinetic_pass_define(const carom_pde_system *s, int axis, carom_arena *arena) {
    const int length = s->model->grid.size[axis], threads = lines_of(s, axis) * length / POINTS;
    const int at_once = (s->pde->is_double ? 256 : 512) / threads;
    return (carom_kernel_def){
        .path = "grid/runtime/kinetic_pass.cu",
        .example = "grid/runtime/example_potential.h",
        .generated = carom_arena_print(
            arena,
            "#define AXIS %d\n#define LOG_LENGTH %d\n#define LINES %d\n#define TAKES_POTENTIAL %d\n"
            "#define LAUNCH_BOUNDS __launch_bounds__(%d, %d)\n%s",
            axis, lowest_bit((uint32_t)length), lines_of(s, axis), axis == 0 && kinetic_pass_takes_potential(s),
            threads, (int)fmax(1, fmin(at_once, 8)), s->stepping.text),
        .is_uncontracted = true,
        .block = threads,
        .shared_bytes = shared_bytes_of(s, axis)};
}

carom_status carom_kinetic_passes_provide(carom_kinetic_passes *passes, const carom_pde_system *s,
                                          carom_kernels *kernels, carom_device *dev, carom_error *err) {
    carom_arena scratch = {0};
    carom_status status = CAROM_OK;
    passes->suit = carom_kinetic_passes_suit(s, dev);
    for (int axis = 0; axis < pde_dimensions(s) && passes->suit && status == CAROM_OK; axis++) {
        const carom_kernel_def def = carom_kinetic_pass_define(s, axis, &scratch);
        status = def.generated ? carom_kernel_provide(kernels, dev, def, &passes->along[axis], err)
                               : carom_out_of_memory(err);
    }
    carom_arena_destroy(&scratch);
    return status;
}

void carom_kinetic_pass_launch(const carom_kinetic_passes *passes, const carom_pde_system *s, int axis,
                               carom_split_job *job, carom_device *dev) {
    const carom_kernel *kernel = &passes->along[axis];
    job->spans = (uint32_t)(job->grid.cells / POINTS / (size_t)kernel->block);
    job->runs_backward = axis == 1;
    carom_kernel_launch(dev, kernel, job->grid.cells / POINTS * (size_t)s->pde->field_count, job);
}
