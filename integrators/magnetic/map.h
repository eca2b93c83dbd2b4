/* integrators/magnetic/map.h: a scene's magnetic field as outputs and pictures read it, with particles or without. */
#pragma once

#include "integrators/magnetic/field.h"
#include "state/state.h"

/* A zeroed one is a valid start. */
typedef struct {
    carom_state *state;
    carom_magnetic_field field;
    bool has_cells; /* for the field as it is set */
    int line_count; /* of the lines for that field, plus 1; or 0 */
    carom_array vectors, sizes, probed;
    carom_field_lines lines;
} carom_field_map;

extern const carom_key carom_field_map_key;
extern const carom_section carom_field_map_section;

/* As an engine's `read_scene`. It declares the field and its cells if the scene has one. */
carom_status carom_field_map_read(carom_model *model, carom_reader *reader, carom_error *err);
/* Makes it the state's fields. */
void carom_field_map_lend(carom_field_map *map, carom_state *state);
void carom_field_map_destroy(carom_field_map *map);

/* integrators/magnetic/lines.c. It replaces what `lines` hold. */
carom_status carom_field_lines_trace(carom_field_lines *lines, carom_magnetic_field *field, const carom_box *box,
                                     int count, carom_error *err);
