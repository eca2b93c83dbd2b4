/* forces/magnetic/coils.h: the magnetic field of thin wires, by the law of Biot and Savart. Straight segments and
 * circular loops are both exact. Kernels measure from the middle of the box, in a unit near its size. */
#pragma once

#include "core/particles/coordinates.h"

typedef struct CAROM_ALIGNED {
    vec3 end;
    real length2;
    vec3 edge;             /* from its start to its end */
    real needs_care_below; /* a sum of a point's distances from both ends */
} carom_wire_segment;

typedef struct {
    vec3 start; /* of its first segment, or the centre of a loop */
    vec3 axis;
    real radius;      /* 0 unless it is a loop */
    int first, count; /* of its segments */
    int current;      /* which of some vectors begins with that */
    double strength;  /* the permeability over 4 pi and over the unit */
} carom_coil;

typedef struct {
    int count;
    const carom_coil *each;
    const carom_wire_segment *segments;
    dvec middle;
    double per_unit;
} carom_coils;

CAROM_INLINE vec3 coils_point(const carom_coils *coils, dvec point) {
    return vec3_of_dvec(dvec_scale(dvec_sub(point, coils->middle), coils->per_unit));
}

/* From an end of a segment to a point. */
typedef struct {
    vec3 r;
    real length, inverse;
} coil_arm;

CAROM_INLINE coil_arm coil_arm_of(vec3 point, vec3 end) {
    coil_arm arm;
    arm.r = vec3_add_scaled(point, end, -1);
    const real r2 = vec3_dot(arm.r, arm.r) + (real)1e-24;
    arm.inverse = real_inverse_sqrt(r2);
    arm.length = r2 * arm.inverse;
    return arm;
}

/* Half a segment's field, by Hanson and Hirshman, Phys. Plasmas 9, 4410 (2002). Their denominator cancels beside the
 * wire, and `is_careful` finds it another way. On the wire the field is then 0. */
CAROM_INLINE vec3 segment_field(const carom_wire_segment *s, coil_arm from, coil_arm to, bool is_careful) {
    const vec3 normal = vec3_cross(s->edge, to.r);
    const real around = from.length + to.length;
    real gap = around * around - s->length2;
    if (is_careful) {
        const real lengths = from.length * to.length, dot = vec3_dot(from.r, to.r);
        const real sum = lengths + real_abs(dot), beside = 2 * vec3_dot(normal, normal) * real_inverse(sum);
        gap = real_max(dot < 0 ? beside : 2 * sum, (real)1e-20);
    }
    return vec3_scale(normal, (from.inverse + to.inverse) * real_inverse(gap));
}

/* Of segments that follow each other. It moves `from` to their end, and says whether any needed care. */
CAROM_INLINE vec3 path_field(const carom_wire_segment *segments, int count, vec3 point, bool is_careful, coil_arm *from,
                             bool *is_beside) {
    vec3 sum = {0, 0, 0};
    for (int k = 0; k < count; k++) {
        const carom_wire_segment segment = segments[k];
        const coil_arm to = coil_arm_of(point, segment.end);
        sum = vec3_add_scaled(sum, segment_field(&segment, *from, to, is_careful), 1);
        *is_beside |= from->length + to.length < segment.needs_care_below;
        *from = to;
    }
    return sum;
}

/* By elliptic integrals (Simpson et al., NASA/TM-2013-217919), from the arithmetic-geometric mean. The terms that would
 * cancel near the axis and far away have been taken out by hand. */
CAROM_INLINE vec3 loop_field(const carom_coil *loop, vec3 point) {
    enum { MEANS = sizeof(real) > sizeof(float) ? 9 : 7 };
    const vec3 r = vec3_add_scaled(point, loop->start, -1);
    const real a = loop->radius, z = vec3_dot(r, loop->axis);
    const vec3 outward = vec3_add_scaled(r, loop->axis, -z);
    const real rho = real_sqrt(vec3_dot(outward, outward));
    const real near2 = real_max((rho - a) * (rho - a) + z * z, (real)1e-14 * a * a),
               far2 = (rho + a) * (rho + a) + z * z;
    const real m = 4 * a * rho / far2;
    real geometric = real_sqrt(near2 / far2), mean = (1 + geometric) / 2, excess = 1 / (4 * mean);
    real series = excess * excess, weight = 1; /* the sum of 2^(n - 1) c_n^2, over m^2 */
    geometric = real_sqrt(geometric);
    UNROLLED
    for (int n = 1; n < MEANS; n++) {
        const real next = (mean + geometric) / 2;
        geometric = real_sqrt(mean * geometric);
        mean = next;
        excess = real_max(excess * excess * m / (4 * mean), (real)1e-12);
        weight *= 2;
        series += weight * excess * excess;
    }
    const real scale = (real)CAROM_PI / (mean * near2 * real_sqrt(far2));
    const real radial = 16 * a * a * z / far2 * ((real)0.25 - (1 - m / 2) * series);
    const real axial = 2 * a * a * (1 - 2 * rho * (a + rho) / far2) + (rho * rho + z * z - a * a) * m * m * series;
    return vec3_scale(vec3_add_scaled(vec3_scale(outward, radial), loop->axis, axial), scale);
}

/* For one point. The CPU takes several at once. */
CAROM_INLINE dvec coils_field(const carom_coils *coils, const dvec *currents, vec3 point) {
    enum { AT_ONCE = 8 };
    dvec field = {0, 0, 0};
    for (const carom_coil *coil = coils->each; coil < coils->each + coils->count; coil++) {
        vec3 sum = {0, 0, 0};
        coil_arm from = coil_arm_of(point, coil->start);
        const carom_wire_segment *segments = coils->segments + coil->first;
        for (int done = 0; done < coil->count; done += AT_ONCE) {
            const int left = coil->count - done;
            const coil_arm start = from;
            bool needs_care = left < AT_ONCE;
            vec3 part = {0, 0, 0};
            if (!needs_care) part = path_field(segments + done, AT_ONCE, point, false, &from, &needs_care);
            if (needs_care) {
                from = start;
                part = path_field(segments + done, left < AT_ONCE ? left : AT_ONCE, point, true, &from, &needs_care);
            }
            sum = vec3_add_scaled(sum, part, 1);
        }
        const vec3 own = coil->radius > 0 ? loop_field(coil, point) : vec3_scale(sum, 2);
        field = dvec_add_scaled(field, dvec_of_vec3(own), coil->strength * currents[coil->current].x);
    }
    return field;
}
