/* integrators/magnetic/field.h: a stage's whole magnetic field, at any points. A zeroed one is a valid start. */
#pragma once

#include "integrators/keys/stage.h"

typedef struct {
    carom_device *device;
    const carom_stage *stage;
    double times[2];            /* t and t_stage */
    const carom_coil_def *defs; /* from which the set was filled */
    carom_coil_set set;
    carom_array currents, points, added, results;
    dvec uniform;
} carom_magnetic_field;

carom_status carom_magnetic_field_set(carom_magnetic_field *field, carom_device *dev, const carom_box *box,
                                      const carom_stage *stage, const double times[2], carom_error *err);
/* Both arrays are on the host. */
carom_status carom_magnetic_field_at(carom_magnetic_field *field, const dvec *points, size_t count, dvec *vectors,
                                     carom_error *err);
/* At the centres of the cells, into the device's memory: three numbers for each, and their length. */
carom_status carom_magnetic_field_map(carom_magnetic_field *field, const carom_grid *grid, float *vectors, float *sizes,
                                      carom_error *err);
void carom_magnetic_field_destroy(carom_magnetic_field *field);

bool carom_stage_field_varies(const carom_stage *stage);
/* Refuses a step that is too long for the gyration of the first frame's charges, or warns of one. */
carom_status carom_model_check_gyration(const carom_model *model, const carom_frame *frame, int threads,
                                        carom_error *err);
