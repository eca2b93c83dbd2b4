/* neighbour/rebuild_check.h: a Verlet list is rebuilt once any particle has moved by half the skin. */
#pragma once

#include "neighbour/rows.h"

/* `ref_pos` is where the particle was when the list was built. */
CAROM_INLINE bool outruns_list(const carom_rows *rows, carom_matrix to_length, carom_pos_type pos,
                               carom_pos_type ref_pos) {
    const vec3 moved = pos_separation(to_length, pos, ref_pos, true);
    return vec3_dot(moved, moved) > rows->half_skin2;
}
