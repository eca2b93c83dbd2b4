/* viz/drawables.h: what is drawn, lent by a run or a frame, and the few values that the host asks of it. */
#pragma once

#include "state/state.h"
#include "viz/gather/gather.h"

/* Valid until its source changes. */
typedef struct {
    carom_device *device;
    carom_box box;
    carom_wall_set shapes;     /* the walls as they stand, but for faces that are not displaced */
    const carom_stage *stage;  /* whose walls those are, or NULL */
    bool absorbs[3][2];        /* each face */
    const carom_groups *bonds; /* NULL if there are none */
    const char *const *type_names;
    int type_count;
    const char *clock; /* what the time is called */
    double time;
    const carom_grid *grid; /* NULL without a fluid */
    const char *const *scalar_names;
    /* As in carom_state; NULL without a magnetic field. */
    carom_status (*trace_lines)(void *self, int count, const carom_field_lines **lines, carom_error *err);
    void *line_owner;

    carom_gather gather; /* with all that the jobs share */
} carom_drawables;

/* The run must have begun, and not have failed. `walls` is room for those of the model. */
carom_status carom_drawables_of_run(carom_state *state, carom_wall *walls, carom_view_need need,
                                    carom_drawables *drawables, carom_error *err);
/* The device must be the CPU. The caller adds the names, the walls and the time. */
carom_drawables carom_drawables_of_frame(carom_device *cpu, const carom_frame *frame);
void carom_drawables_set_walls(carom_drawables *drawables, const carom_model *model);
/* The caller adds the view of the fields. */
void carom_drawables_set_grid(carom_drawables *drawables, const carom_grid *grid, const char *const *scalar_names);
/* Whether a fluid is at rest on one of the shapes. Asked in their order, with one cursor from 0, all take one pass. */
bool carom_shape_holds_fluid_still(const carom_drawables *drawables, const carom_wall *shape, int *cursor);
carom_unit_space carom_unit_space_of(const carom_box *box);

/* Room for a report, on the device and on the host. A zeroed one is a valid start. */
typedef struct {
    carom_array on_device, on_host;
    int64_t serial;
} carom_survey;

/* Runs a job that reports. The report stands until the next. */
carom_status carom_survey_take(carom_survey *survey, carom_device *dev, carom_gather gather,
                               const carom_report **report, carom_error *err);
void carom_survey_destroy(carom_survey *survey);
