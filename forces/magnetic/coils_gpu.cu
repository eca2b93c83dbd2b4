#include "core/particles/step_turns.cuh"
#include "forces/magnetic/passes.h"

static __global__ void __launch_bounds__(BLOCK) sample_kernel(const __grid_constant__ carom_coil_samples s) {
    const size_t k = (size_t)blockIdx.x * BLOCK + threadIdx.x;
    if (k < s.count) samples_store(&s, k, coils_field(&s.coils, s.currents, samples_point(&s, k)));
}

void carom_coils_sample_gpu(carom_device *dev, const carom_coil_samples *samples) {
    launch(dev, sample_kernel, samples->count, *samples);
}

static __global__ void __launch_bounds__(BLOCK) check_kernel(const __grid_constant__ carom_field_table table) {
    if (thread_index() < table_stride(&table, 2) * table.size[2]) table_check(&table, (size_t)thread_index());
}

void carom_table_check_gpu(carom_device *dev, const carom_field_table *table) {
    launch(dev, check_kernel, (size_t)table->size[0] * table->size[1] * table->size[2], *table);
}

static __global__ void __launch_bounds__(BLOCK) gyration_kernel(const __grid_constant__ carom_gyration_job job) {
    await_last_kernel();
    int64_t step;
    const bool is_due = is_due_at_turn(job.now.clock, job.turn, &step);
    const carom_force_args now = gyration_args(&job, step);
    const int i = thread_index();
    if (i == 0 && job.moment) *job.moment = {now, is_due};
    if (!is_due || i >= now.particles.count) return;
    vec3 point;
    dvec field;
    if (gyration_needs_coils(&job, &now, i, &point, &field))
        field = coils_field(&job.coils, gyration_vectors(&job, step), point);
    gyration_store(&job, &now, i, field);
}

void carom_gyrations_find_gpu(carom_device *dev, const carom_gyration_job *job) {
    launch_early(dev, gyration_kernel, (size_t)job->now.particles.count, *job);
}
