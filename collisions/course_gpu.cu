#include "collisions/course.h"
#include "core/reduce.cuh"

static __global__ void flight_sums_kernel(const __grid_constant__ carom_rules rules, const carom_flight *flights,
                                          int count, double t, double *partials) {
    double sums[FLIGHT_SUMS] = {};
    if (thread_index() < count) add_flight_to_sums(&rules, &flights[thread_index()], t, sums);
    store_partials(sums, partials);
}

void carom_course_sums_gpu(const carom_course *course, double *partials, double *sums) {
    const size_t count = (size_t)course->count;
    launch(course->device, flight_sums_kernel, count, course->rules, (const carom_flight *)course->flights,
           course->count, course->now, partials);
    carom_total_partials(course->device, partials, blocks_for(count), FLIGHT_SUMS, sums);
}
