/* One formula of the fluid's, with a slot or a point in each lane. */
#ifdef CAROM_DOUBLE
#define LANES_OF_DOUBLE
#endif
#include "lattice/runtime/example_formula.h"
#include "lattice/runtime/job.h"

CAROM_INLINE number load_input(const carom_map_input *input, uint32_t first, uint32_t end) {
    number values;
    UNROLLED
    EACH_LANE (lane) {
        const uint32_t item = first + (uint32_t)lane < end ? first + (uint32_t)lane : first;
        LANE(values, lane) = *(const real *)(input->data + item * input->stride);
    }
    return values * input->scale + input->offset;
}

CAROM_INLINE void store_result(const carom_map_job *job, uint32_t item, real value) {
    char *to = job->results + (job->targets ? job->targets[item] : item) * job->stride;
    if (job->weights) value *= job->weights[item];
    if (job->is_float)
        *(float *)to = (float)value + (job->adds ? *(float *)to : (float)job->offset);
    else
        *(real *)to = value + job->offset;
}

KERNEL(carom_map_job, job, thread) {
    const uint32_t begin = (uint32_t)thread * job->each,
                   end = begin + job->each < job->count ? begin + job->each : job->count;
    const bool is_plain = !job->targets && !job->weights && !job->is_float && job->stride == sizeof(real);
    for (uint32_t first = begin; first < end; first += LANES) {
        number in[INPUTS + 1], out;
        UNROLLED
        for (int k = 0; k < INPUTS; k++) in[k] = load_input(&job->inputs[k], first, end);
        formula(job->constants, in, &out);
        out *= job->scale;
        if (LANES > 1 && is_plain && first + LANES <= end) {
            out += job->offset;
            memcpy((real *)job->results + first, &out, sizeof out);
            continue;
        }
        EACH_LANE (lane)
            if (first + (uint32_t)lane < end) store_result(job, first + (uint32_t)lane, LANE(out, lane));
    }
}
