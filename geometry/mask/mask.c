#include "geometry/mask/mask.h"

#include <stdlib.h>

carom_status carom_mask_allocate(carom_mask *mask, carom_error *err) {
    mask->words_in_row = ((size_t)mask->size[0] + VOXELS_IN_WORD - 1) / VOXELS_IN_WORD;
    mask->bits = calloc(mask->words_in_row * (size_t)mask->size[1] * (size_t)mask->size[2], sizeof *mask->bits);
    return mask->bits ? CAROM_OK : carom_out_of_memory(err);
}

void carom_mask_destroy(carom_mask *mask) {
    free(mask->bits);
    *mask = (carom_mask){0};
}

/* All that lies beyond the image is one layer on each side: that at -1, and that at its size. */
static int voxel_along(const carom_mask *mask, int axis, double at) {
    const int size = mask->size[axis];
    const double from_corner = at / mask->spacing[axis] + size / 2.0;
    return from_corner < 0 ? -1 : from_corner < size ? (int)from_corner : size;
}

static bool is_solid(const carom_mask *mask, const int voxel[3]) {
    for (int k = 0; k < 3; k++)
        if (voxel[k] < 0 || voxel[k] >= mask->size[k]) return false;
    return mask_row(mask, voxel[1], voxel[2])[voxel[0] / VOXELS_IN_WORD] >> voxel[0] % VOXELS_IN_WORD & 1;
}

bool carom_mask_contains(const carom_mask *mask, dvec point, double rounding) {
    int voxel[3];
    for (int k = 0; k < 3; k++) voxel[k] = voxel_along(mask, k, dvec_along(point, k) + rounding);
    return is_solid(mask, voxel);
}

typedef struct {
    bool has_solid, has_empty;
} contents;

static void look_at_row(const uint64_t *row, int first, int last, contents *seen) {
    for (int word = first / VOXELS_IN_WORD; word <= last / VOXELS_IN_WORD; word++) {
        uint64_t within = UINT64_MAX;
        if (word == first / VOXELS_IN_WORD) within &= UINT64_MAX << first % VOXELS_IN_WORD;
        if (word == last / VOXELS_IN_WORD) within &= UINT64_MAX >> (VOXELS_IN_WORD - 1 - last % VOXELS_IN_WORD);
        seen->has_solid |= (row[word] & within) != 0;
        seen->has_empty |= (~row[word] & within) != 0;
    }
}

/* A mixed block is soon seen to be so, and a traversal does not divide the others. So it needs no pyramid. */
carom_csg_state carom_mask_state_in_ball(const carom_mask *mask, dvec center, double radius) {
    contents seen = {0};
    int first[3], last[3];
    for (int k = 0; k < 3; k++) {
        first[k] = voxel_along(mask, k, dvec_along(center, k) - radius);
        last[k] = voxel_along(mask, k, dvec_along(center, k) + radius);
        seen.has_empty |= first[k] < 0 || last[k] == mask->size[k];
        first[k] += first[k] < 0;
        last[k] -= last[k] == mask->size[k];
        if (first[k] > last[k]) return CSG_EMPTY;
    }
    for (int z = first[2]; z <= last[2]; z++)
        for (int y = first[1]; y <= last[1]; y++) {
            look_at_row(mask_row(mask, y, z), first[0], last[0], &seen);
            if (seen.has_solid && seen.has_empty) return CSG_MIXED;
        }
    return seen.has_solid ? CSG_FULL : CSG_EMPTY;
}

/* The fraction of the way at which it leaves a layer of voxels. */
static double exit_along(const carom_mask *mask, int axis, int voxel, double start, double way) {
    const int plane = voxel + (way > 0);
    return way == 0 || plane < 0 || plane > mask->size[axis] ? HUGE_VAL : (mask_plane(mask, axis, plane) - start) / way;
}

/* It steps from voxel to voxel, through whichever face comes first (a 3D DDA). */
double carom_mask_next_crossing(const carom_mask *mask, carom_segment segment, double after, double last,
                                double rounding) {
    double start[3], way[3], exits[3];
    int voxel[3];
    for (int k = 0; k < 3; k++) {
        start[k] = dvec_along(segment.start, k) + rounding;
        way[k] = dvec_along(segment.way, k);
        voxel[k] = voxel_along(mask, k, start[k] + after * way[k]);
        exits[k] = exit_along(mask, k, voxel[k], start[k], way[k]);
    }
    for (bool was_solid = is_solid(mask, voxel);;) {
        const int k = exits[0] <= smaller(exits[1], exits[2]) ? 0 : exits[1] <= exits[2] ? 1 : 2;
        if (exits[k] > last) return HUGE_VAL;
        voxel[k] += way[k] > 0 ? 1 : -1;
        if (is_solid(mask, voxel) != was_solid) {
            if (exits[k] > after) return exits[k];
            was_solid = !was_solid;
        }
        exits[k] = exit_along(mask, k, voxel[k], start[k], way[k]);
    }
}

int carom_mask_faces_at(const carom_mask *mask, dvec point, double tolerance, double inset,
                        carom_corner faces[MAX_FACES_AT_POINT]) {
    int low[3], count = 0;
    unsigned on_planes = 0;
    for (int k = 0; k < 3; k++) {
        low[k] = voxel_along(mask, k, dvec_along(point, k) - tolerance);
        on_planes |= (unsigned)(voxel_along(mask, k, dvec_along(point, k) + tolerance) > low[k]) << k;
    }
    /* Each of the voxels that meet there is compared with those above it. */
    for (unsigned octant = 0; octant < 8; octant++)
        for (int axis = 0; axis < 3 && !(octant & ~on_planes); axis++) {
            if (!((on_planes & ~octant) >> axis & 1)) continue;
            int below[3], above[3];
            double shift[3];
            for (int k = 0; k < 3; k++) {
                below[k] = low[k] + (int)(octant >> k & 1);
                above[k] = below[k] + (k == axis);
                shift[k] = k == axis || !(on_planes >> k & 1) ? 0 : octant >> k & 1 ? inset : -inset;
            }
            if (is_solid(mask, below) != is_solid(mask, above))
                faces[count++] = (carom_corner){.at = dvec_add_scaled(point, dvec_from(shift), 1),
                                                .normal = dvec_of(axis == 0, axis == 1, axis == 2)};
        }
    return count;
}
