/* Runs a scene through the C interface, and prints its temperature as it goes:
 *     carom_example scenes/melt.yaml [KEY=VALUE...] */
#include <carom.h>

#include <stdio.h>

static carom_status create(int argc, char **argv, carom_simulation **simulation, carom_error *error) {
    carom_scene *scene = NULL;
    carom_status status = carom_scene_open(argv[1], &scene, error);
    for (int k = 2; k < argc && status == CAROM_OK; k++) status = carom_scene_set(scene, argv[k], error);
    if (status == CAROM_OK) status = carom_simulation_create(scene, "auto", simulation, error);
    carom_scene_destroy(scene);
    return status;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: %s SCENE [KEY=VALUE...]\n", argv[0]);
        return CAROM_BAD_INPUT;
    }
    carom_error error;
    carom_simulation *simulation = NULL;
    carom_status status = create(argc, argv, &simulation, &error);
    while (status == CAROM_OK && !carom_simulation_ended(simulation)) {
        double step, temperature;
        status = carom_simulation_advance(simulation, 100, &error);
        if (status == CAROM_OK) status = carom_simulation_measure(simulation, "step", &step, &error);
        if (status == CAROM_OK) status = carom_simulation_measure(simulation, "temperature", &temperature, &error);
        if (status == CAROM_OK) printf("step %.0f: temperature %.4f\n", step, temperature);
    }
    if (status != CAROM_OK) fprintf(stderr, "%s\n", error.message);
    carom_simulation_destroy(simulation);
    return (int)status;
}
