/* engine/field_lines.h: wires and the lines of their field, for drawing. */
#pragma once

#include "core/dynarray.h"
#include "core/periodic.h"

/* Points on the host. One that is not a number parts two lines. */
typedef DYNARRAY(dvec) carom_line_points;

typedef struct {
    carom_line_points wires, lines;
} carom_field_lines;
