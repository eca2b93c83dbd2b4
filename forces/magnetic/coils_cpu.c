#include "core/device/simd.h"
#include "forces/magnetic/passes.h"

typedef struct {
    real x[LANES], y[LANES], z[LANES];
} vec3_lanes;

CAROM_INLINE vec3 lanes_vec3(const vec3_lanes *lanes, int lane) {
    return vec3_of(lanes->x[lane], lanes->y[lane], lanes->z[lane]);
}

CAROM_INLINE void lanes_set_vec3(vec3_lanes *lanes, int lane, vec3 v) {
    lanes->x[lane] = v.x;
    lanes->y[lane] = v.y;
    lanes->z[lane] = v.z;
}

CAROM_INLINE vec3_lanes path_in_lanes(const carom_coils *coils, const carom_coil *coil, const vec3_lanes *points) {
    vec3_lanes sums = {0};
    real lengths[LANES], inverses[LANES];
    vec3 start = coil->start;
    for (int lane = 0; lane < LANES; lane++) {
        const coil_arm arm = coil_arm_of(lanes_vec3(points, lane), start);
        lengths[lane] = arm.length;
        inverses[lane] = arm.inverse;
    }
    for (int k = coil->first; k < coil->first + coil->count; k++) {
        const carom_wire_segment segment = coils->segments[k];
#pragma GCC unroll 1
        for (int lane = 0; lane < LANES; lane++) {
            const vec3 point = lanes_vec3(points, lane);
            const coil_arm from = {vec3_add_scaled(point, start, -1), lengths[lane], inverses[lane]},
                           to = coil_arm_of(point, segment.end);
            lanes_set_vec3(&sums, lane,
                           vec3_add_scaled(lanes_vec3(&sums, lane), segment_field(&segment, from, to, true), 2));
            lengths[lane] = to.length;
            inverses[lane] = to.inverse;
        }
        start = segment.end;
    }
    return sums;
}

static void field_in_lanes(const carom_coils *coils, const dvec *currents, vec3_lanes points, dvec fields[LANES]) {
    memset(fields, 0, sizeof(dvec[LANES]));
    for (int k = 0; k < coils->count; k++) {
        const carom_coil coil = coils->each[k];
        vec3_lanes own;
        if (coil.radius > 0) {
#pragma GCC unroll 1
            for (int lane = 0; lane < LANES; lane++)
                lanes_set_vec3(&own, lane, loop_field(&coil, lanes_vec3(&points, lane)));
        } else {
            own = path_in_lanes(coils, &coil, &points);
        }
        for (int lane = 0; lane < LANES; lane++)
            fields[lane] = dvec_add_scaled(fields[lane], dvec_of_vec3(lanes_vec3(&own, lane)),
                                           coil.strength * currents[coil.current].x);
    }
}

void SIMD_NAME(carom_coils_sample)(carom_device *dev, const carom_coil_samples *s) {
#pragma omp parallel for schedule(static) num_threads(dev->threads) if (s->count > CHUNK)
    for (size_t first = 0; first < s->count; first += LANES) {
        const int count = s->count - first < LANES ? (int)(s->count - first) : LANES;
        vec3_lanes points = {0};
        dvec fields[LANES];
        for (int lane = 0; lane < count; lane++) lanes_set_vec3(&points, lane, samples_point(s, first + (size_t)lane));
        field_in_lanes(&s->coils, s->currents, points, fields);
        for (int lane = 0; lane < count; lane++) samples_store(s, first + (size_t)lane, fields[lane]);
    }
}

void SIMD_NAME(carom_table_check)(carom_device *dev, const carom_field_table *table) {
#pragma omp parallel for schedule(static) num_threads(dev->threads)
    for (ptrdiff_t k = 0; k < table_stride(table, 2) * table->size[2]; k++) table_check(table, (size_t)k);
}

static void find_in_range(const carom_gyration_job *job, const carom_force_args *now, int begin, int end) {
    vec3_lanes points = {0};
    int waiting[LANES], count = 0;
    for (int i = begin; i < end; i++) {
        vec3 point;
        dvec fields[LANES];
        if (gyration_needs_coils(job, now, i, &point, fields)) {
            lanes_set_vec3(&points, count, point);
            waiting[count++] = i;
        } else {
            gyration_store(job, now, i, fields[0]);
        }
        if (count == 0 || (count < LANES && i + 1 < end)) continue;
        field_in_lanes(&job->coils, gyration_vectors(job, now->step), points, fields);
        for (; count > 0; count--) gyration_store(job, now, waiting[count - 1], fields[count - 1]);
    }
}

void SIMD_NAME(carom_gyrations_find)(carom_device *dev, const carom_gyration_job *job) {
    const carom_force_args now = gyration_args(job, job->now.clock->tick[0].step);
    const int count = now.particles.count;
    if (job->moment) *job->moment = (carom_formula_moment){.now = now, .is_due = true};
#pragma omp parallel for schedule(dynamic) num_threads(threads_for(dev, count))
    for (int chunk = 0; chunk < chunks_of(count); chunk++)
        find_in_range(job, &now, chunk * CHUNK, chunk_end(chunk, count));
}
