/* neighbour/rebuild_check.h: a Verlet list is rebuilt once any particle has moved by half the skin. */
#pragma once

#include "neighbour/rows.h"

/* `ref_pos` is where the particle was when the list was built. */
CAROM_INLINE bool outruns_list(const carom_rows *rows, carom_matrix to_length, carom_pos_type pos,
                               carom_pos_type ref_pos) {
    const vec3 moved = pos_separation(to_length, pos, ref_pos, true);
    return vec3_dot(moved, moved) > rows->half_skin2;
}

/* Under a strain since the build, no distance shrinks by a share of over half that strain, which comes off the skin.
 * `reach` is the list's longest. */
CAROM_INLINE bool outruns_sheared_list(const carom_rows *rows, carom_matrix to_length, real reach, real strain,
                                       carom_pos_type pos, carom_pos_type ref_pos) {
    const vec3 moved = pos_separation(to_length, pos, ref_pos, true);
    const real allowed = real_sqrt(rows->half_skin2) - reach * real_abs(strain) / 4;
    return (allowed < 0) | (vec3_dot(moved, moved) > allowed * allowed);
}
