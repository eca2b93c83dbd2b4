/* Uses every function of carom.h. Each stored release has a copy, with the header that it was written against.
 * Two particles fly free, so the right values are exact. */
#include <carom.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

static int failures;
static carom_error error;

#define EXPECT(condition) \
    (failures += (condition) ? 0 : (fprintf(stderr, "line %d: %s; %s\n", __LINE__, #condition, error.message), 1))

static int is_near(const double *got, const double *want, int count) {
    int near = 1;
    for (int k = 0; k < count; k++) near &= fabs(got[k] - want[k]) < 1e-6;
    return near;
}

static void write_scene(void) {
    FILE *file = fopen("pair.yaml", "w");
    EXPECT(file);
    if (!file) return;
    fputs("carom: 1\nparameters: {v: 0}\nbox: {size: [9, 9]}\n"
          "particles: [{positions: [[1, 2], [3, 4]], velocities: [[v, 0], [0, -1]]}]\n"
          "dynamics: {method: verlet, dt: 0.125}\nrun: [{steps: 16}]\n",
          file);
    EXPECT(fclose(file) == 0);
}

static void look_after_a_second(carom_simulation *simulation) {
    double values[6] = {0}, time = 0;
    EXPECT(carom_simulation_advance(simulation, 8, &error) == CAROM_OK && !carom_simulation_ended(simulation));
    EXPECT(carom_simulation_measure(simulation, "time", &time, &error) == CAROM_OK && time == 1);
    EXPECT(carom_simulation_read(simulation, "position", values, 6, &error) == CAROM_OK);
    EXPECT(is_near(values, (const double[]){3, 2, 0, 3, 3, 0}, 6));
    EXPECT(carom_simulation_read(simulation, "velocity", values, 6, &error) == CAROM_OK);
    EXPECT(is_near(values, (const double[]){2, 0, 0, 0, -1, 0}, 6));
    EXPECT(carom_simulation_read(simulation, "id", values, 2, &error) == CAROM_OK);
    EXPECT(is_near(values, (const double[]){1, 2}, 2));
    EXPECT(carom_simulation_read(simulation, "position", values, 5, NULL) == CAROM_BAD_INPUT);
}

int main(void) {
    carom_scene *scene = NULL;
    carom_simulation *whole = NULL, *stopped = NULL;
    write_scene();
    EXPECT(strchr(carom_version(), '.'));
    EXPECT(carom_scene_open("absent.yaml", &scene, &error) == CAROM_BAD_INPUT && strstr(error.message, "absent.yaml"));
    EXPECT(carom_scene_open("pair.yaml", &scene, &error) == CAROM_OK);
    if (!scene) return 1;
    EXPECT(carom_scene_set(scene, "v=2", &error) == CAROM_OK);
    EXPECT(carom_simulation_create(scene, "cpu", &whole, &error) == CAROM_OK);
    EXPECT(carom_simulation_create(scene, NULL, &stopped, &error) == CAROM_OK);
    carom_scene_destroy(scene);
    if (!whole || !stopped) return 1;

    EXPECT(carom_simulation_record(whole, "finished", &error) == CAROM_OK);
    EXPECT(carom_simulation_record(stopped, "stopped", &error) == CAROM_OK);
    look_after_a_second(whole), look_after_a_second(stopped);
    EXPECT(carom_simulation_advance(whole, 100, &error) == CAROM_OK && carom_simulation_ended(whole));
    EXPECT(carom_simulation_stop(whole, &error) == CAROM_OK);
    EXPECT(carom_simulation_stop(stopped, &error) == CAROM_OK && carom_simulation_ended(stopped));
    carom_simulation_destroy(whole), carom_simulation_destroy(stopped);
    return failures != 0;
}
