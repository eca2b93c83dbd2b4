/* Changing a scene's parameters by hand. */
#include "simulation/steering.h"
#include "viewer/viewer.h"

enum { ASSIGNMENT = 256 };

const carom_node *viewer_parameters(const viewer *v) {
    const carom_node *parameters = v->run.sim ? carom_node_get(v->run.sim->model.root, "parameters") : NULL;
    return parameters && parameters->count > 0 ? parameters : NULL;
}

/* A whole number that shapes the initial state is likely to be one. */
bool viewer_parameter_is_count(const viewer *v, int parameter, double value) {
    return value == rint(value) && value >= 2 && v->run.sim->model.last_use[parameter] == 0;
}

static void word_assignment(const viewer *v, int parameter, double value, char assignment[ASSIGNMENT]) {
    snprintf(assignment, ASSIGNMENT, "%.200s=%.15g", viewer_parameters(v)->items[parameter]->key, value);
}

/* The last value then stands for both, from the time of the first. */
static void join_last_changes(carom_state *state) {
    carom_change *last = &state->changes.items[--state->changes.count];
    last->time = last[-1].time;
    last[-1] = *last;
}

carom_status viewer_parameter_change(viewer *v, int parameter, double value, bool goes_on, carom_error *err) {
    carom_simulation *sim = v->run.sim;
    const size_t listed = sim->state.changes.count;
    char assignment[ASSIGNMENT];
    word_assignment(v, parameter, value, assignment);
    TRY(carom_simulation_change(sim, &(const char *){assignment}, 1, true, err));
    if (goes_on && listed > 0 && sim->state.changes.count > listed) join_last_changes(&sim->state);
    v->run.changes++;
    *v->trouble.message = '\0';
    v->is_picture_stale = true;
    return carom_scene_set(v->run.scene, assignment, err);
}

void viewer_parameter_tell(viewer *v, int parameter) {
    char assignment[ASSIGNMENT];
    word_assignment(v, parameter, carom_simulation_parameter(v->run.sim, parameter), assignment);
    viewer_tell(v, "%s from time %g", assignment, v->time);
}

static carom_status start_again(viewer *v, int parameter, double value, carom_error *err) {
    carom_scene *scene = v->run.scene;
    carom_node *earlier = scene->root;
    char assignment[ASSIGNMENT];
    word_assignment(v, parameter, value, assignment);
    TRY(carom_scene_set(scene, assignment, err));
    const carom_status status = viewer_run_start(v, scene, true, err);
    if (status == CAROM_BAD_INPUT) scene->root = earlier;
    if (status == CAROM_OK) viewer_tell(v, "Started again with %s, into %s", assignment, v->run.folder);
    return status;
}

carom_status viewer_parameter_set(viewer *v, int parameter, double value, carom_error *err) {
    if (!carom_simulation_can_change(v->run.sim, parameter)) return start_again(v, parameter, value, err);
    TRY(viewer_parameter_change(v, parameter, value, false, err));
    viewer_parameter_tell(v, parameter);
    return CAROM_OK;
}
